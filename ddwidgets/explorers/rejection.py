"""The explorer of the rejection exponents."""

from dataclasses import dataclass
from typing import Any

import ipywidgets as w
import numpy as np

from ..exponents.binary import f_alpha
from ..exponents.rejection import rejection_exponents
from ..exponents.results import Rejection
from ..model.presets import menu
from ..model.problem import Problem
from ..model.validation import InputError
from ..panels import rejection
from ..panels.palette import hypothesis
from ..panels.plot import Unit
from ..widgets.base import row
from ..widgets.fields import choose
from .base import MAX_HYPOTHESES, Explorer, Figure
from .proportions import Proportions
from .stage import main, tab

MAX_SIZE = 40_000


@dataclass(frozen=True)
class Chosen:
    """One rejection exponent for a map, or with None the smallest."""

    hypothesis: int | None

    def __call__(self, problem: Problem, **shares: Any) -> Any:
        values = rejection_exponents(problem, **shares).value
        return values.min(-1) if self.hypothesis is None else values[..., self.hypothesis]


class RejectionMap(Proportions):
    """The proportions, with a choice of which exponent to map over a."""

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(Chosen(None), explorer, mapped="a")
        self.menu = w.Dropdown(description="Map over a of")
        self.children = (*self.children, row(self.menu))
        explorer.quiet.watch(self.menu, explorer.message.guarded(lambda _: explorer.refresh()))

    def follow(self, problem: Problem) -> None:
        m = len(problem.distributions)
        index = self.menu.index if self.menu.index and self.menu.index <= m else 0
        choose(self.menu, ["the smallest exponent", *(f"the exponent of {name}" for name in problem.hypotheses)], index)
        self.quantity, self.cost = Chosen(index - 1 if index else None), m**2 * (m - 1)
        super().follow(problem)


class RejectionExplorer(Explorer):
    """The rejection exponents of up to six hypotheses. `result` is `rejection_exponents(problem)`.

    Its panels are "lam", "alpha", "proportions" and "types". The arguments are those of `Explorer`.
    """

    TITLE = "Rejection exponents E_j"
    PRESETS = menu("three classes", "no overlap", "close pair", "three sensors")
    HYPOTHESES = MAX_HYPOTHESES
    PANELS = {
        "lam": main(rejection.against_lambda),
        "alpha": main(rejection.against_alpha),
        "proportions": ("Proportions", RejectionMap),
        "types": tab("Where rejections come from", rejection.ambiguous_types),
    }

    @classmethod
    def admit(cls, problem: Any) -> Problem:
        m, symbols = super().admit(problem).distributions.shape
        outputs = len(problem.channels) * max(channel.shape[1] for channel in problem.channels)
        if (size := m**2 * (m - 1) // 2 * symbols * max(symbols, outputs)) > MAX_SIZE:
            raise InputError(
                f"m²(m − 1)/2 × M × max(M, K·L) is {size:,}, and this explorer's limit is {MAX_SIZE:,}. "
                "Use fewer hypotheses or symbols, or call rejection_exponents."
            )
        return problem

    def solve(self, problem: Problem) -> Rejection:
        return rejection_exponents(problem)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        figures = []
        for j, (value, pair) in enumerate(zip(self.result.value, self.result.pair, strict=True)):
            binding = (
                "–".join(self.problem.hypotheses[i] for i in pair)
                if value < np.inf and len(self.result.value) > 2
                else ""
            )
            figures.append(
                Figure(rejection.exponent_name(self.problem.hypotheses, j), unit.show(value, 4), hypothesis(j), binding)
            )
        if len(figures) == 2:
            figures.append(Figure("f_α", unit.show(float(f_alpha(self.problem)), 4), "accent"))
        figures.append(Figure(unit.name, ""))
        return figures, rejection.meaning(self.problem, self.result, unit)
