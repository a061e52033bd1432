"""The explorer of error probabilities at finite n."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..detection.experiment import Errors, scientific
from ..model import validation as check
from ..model.presets import menu
from ..model.problem import Problem
from ..model.validation import InputError
from ..panels import finite
from ..panels.palette import hypothesis
from ..panels.plot import Plot, Unit
from .base import Figure
from .exponent import values
from .proportions import Proportions
from .sized import SizedExplorer
from .stage import MAIN_HEIGHT, TAB_HEIGHT, PlotView, View

SAMPLES = 6000
MOST_OUTPUTS = 48
MOST_ALPHA = 1e4


def curve_view(make: Callable[..., Plot], height: int, explorer: SizedExplorer) -> View:
    """A plot along n, which has fewer points while something is being dragged."""
    return PlotView(lambda *shown: make(*shown, rough=explorer.dragged is not None), height, explorer)


class FiniteSampleExplorer(SizedExplorer):
    """Both error probabilities against n. `result` is the `Errors` at the trait `n`, exact or sampled.

    Its panels are "errors", "rates" and "proportions". The other arguments are those of `Explorer`.
    """

    TITLE = "Errors at finite n"
    PRESETS = menu("gutman", "three sensors", "too little training", "untrained channel", "noise or erasure")
    PANELS = {
        "errors": ("", partial(curve_view, finite.against_n, MAIN_HEIGHT)),
        "rates": ("Rates", partial(curve_view, finite.rates, TAB_HEIGHT)),
        "proportions": ("Proportions", partial(Proportions, values)),
    }

    @classmethod
    def admit(cls, problem: Any) -> Problem:
        super().admit(problem)
        outputs = len(problem.channels) * max(channel.shape[1] for channel in problem.channels)
        check.at_most(outputs, MOST_OUTPUTS, "A problem for this explorer", "outputs (K × L)")
        if MOST_ALPHA < problem.alpha < np.inf:
            raise InputError(f"alpha is {problem.alpha:g}, and this explorer's limit is {MOST_ALPHA:g}. Use ∞.")
        return problem

    def solve(self, problem: Problem) -> Errors:
        return finite.errors_at(problem, self.n, SAMPLES)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        figures = []
        for j, name in enumerate(finite.NAMES):
            error = self.result.error[j]
            if error.log_lower == error.log_upper:
                figures.append(Figure(name, scientific(error.log, 3), hypothesis(j)))
            elif error.log_lower == -np.inf:
                figures.append(Figure(name, f"≤ {scientific(error.log_upper)}", hypothesis(j), "too rare to sample"))
            else:
                interval = f"{scientific(error.log_lower)} to {scientific(error.log_upper)}"
                figures.append(Figure(name, scientific(error.log), hypothesis(j), interval))
        return figures, finite.meaning(self.problem, self.result)
