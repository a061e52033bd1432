"""The explorer of the Bayesian error."""

from functools import partial
from typing import Any

from ..exponents.binary import bayes_exponent
from ..exponents.results import Exponent
from ..model.problem import Problem
from ..panels import chernoff
from ..panels.plot import Unit
from .base import Explorer, Figure, accuracy
from .exponent import BINARY_PRESETS
from .proportions import Proportions
from .stage import main, tab


def values(problem: Problem, **shares: Any) -> Any:
    """The Bayes exponent for a map."""
    return bayes_exponent(problem, **shares).value


class ChernoffExplorer(Explorer):
    """The Bayes exponent and its limits. `result` is `bayes_exponent(problem)`.

    Its panels are "curves", "alpha", "crossing" and "proportions". The arguments are those of `Explorer`.
    """

    TITLE = "Bayes exponent and the Chernoff limit"
    PRESETS = {name: preset for name, preset in BINARY_PRESETS.items() if name != "too little training"}
    PANELS = {
        "curves": main(chernoff.channel_curves),
        "alpha": main(chernoff.against_alpha),
        "crossing": tab("Balancing the errors", chernoff.crossing),
        "proportions": ("Proportions", partial(Proportions, values, cost=2)),
    }

    def solve(self, problem: Problem) -> Exponent:
        return bayes_exponent(problem)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        result = self.result
        figures = [Figure("Bayes", unit.show(result.value, 6), "accent", accuracy(result.lower, result.upper, unit))]
        for name, limit in zip(("Chernoff", "Stein"), chernoff.limits(self.problem), strict=True):
            figures.append(
                Figure(name, unit.show(limit.value, 4), small=f"on {self.problem.channel_names[limit.channel]}")
            )
        return figures, chernoff.meaning(self.problem, result, unit)
