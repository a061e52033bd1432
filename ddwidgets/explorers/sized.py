"""Explorers that also have a number of test samples."""

from typing import Any

import traitlets

from ..model.problem import Problem
from ..model.validation import whole_number
from ..panels.plot import Unit
from ..widgets.fields import LogSlider
from .base import Explorer

MAX_N = 100_000


class SizedExplorer(Explorer):
    """An explorer with a slider for n beside those for α and λ."""

    n = traitlets.Any(help="The number of test samples.")

    def __init__(self, problem: Problem | None = None, *, n: int = 100, **options: Any) -> None:
        self._first_n = whole_number(n, "n", 1, MAX_N)
        super().__init__(problem, **options)
        self.observe(lambda _: self.refresh(), "n")

    @traitlets.default("n")
    def _start_n(self) -> int:
        return self._first_n

    @traitlets.validate("n")
    def _check_n(self, proposal: Any) -> int:
        return whole_number(proposal.value, "n", 1, MAX_N)

    def extra_controls(self) -> list[Any]:
        def commit(value: float, sliding: bool = False) -> None:
            self.n = round(value) if sliding or value.is_integer() else value

        self.size = LogSlider("n", "The number of test samples", (0, 3), None, self.message, commit)
        return [self.size]

    def show_controls(self, unit: Unit) -> None:
        super().show_controls(unit)
        self.size.show(self.n)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"n": self.n}

    def reset(self) -> None:
        self.n = self._first_n
        super().reset()
