"""The explorer of the type-II exponent."""

from functools import partial
from typing import Any

from ..exponents.binary import f_alpha
from ..exponents.results import Exponent
from ..model.presets import menu
from ..model.problem import Problem
from ..panels import exponent, types
from ..panels.plot import Unit
from .base import Explorer, Figure, accuracy
from .proportions import Proportions
from .stage import main, tab

BINARY_PRESETS = menu(
    "three sensors",
    "gutman",
    "too little training",
    "untrained channel",
    "mixing wins",
    "noise or erasure",
    "impossible symbol",
)


def values(problem: Problem, **shares: Any) -> Any:
    """f_α for a map."""
    return f_alpha(problem, **shares).value


class ExponentExplorer(Explorer):
    """f_α against α, against λ and over the proportions. `result` is `f_alpha(problem)`.

    Its panels are "alpha", "lam", "proportions" and "types". The arguments are those of `Explorer`.

    >>> explorer = ExponentExplorer(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    >>> explorer.edit(alpha=1)
    >>> explorer.result
    <f_alpha = 0.417352>
    """

    TITLE = "Type-II exponent f_α"
    PRESETS = BINARY_PRESETS
    PANELS = {
        "alpha": main(exponent.against_alpha),
        "lam": main(exponent.trade_off),
        "proportions": ("Proportions", partial(Proportions, values)),
        "types": tab("Where errors come from", types.error_types),
    }

    def solve(self, problem: Problem) -> Exponent:
        return f_alpha(problem)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        result = self.result
        figure = Figure("f_α =", unit.show(result.value, 6), "accent", accuracy(result.lower, result.upper, unit))
        return [figure], exponent.meaning(self.problem, result, unit)
