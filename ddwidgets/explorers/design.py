"""The explorer of the best proportions."""

from typing import Any

import numpy as np

from ..design.proportions import Design
from ..model.presets import menu
from ..model.problem import Problem
from ..panels import design
from ..panels.plot import Unit
from ..widgets.base import row
from ..widgets.fields import button
from ..widgets.landscape import Flag
from .base import Explorer, Figure, accuracy
from .exponent import values
from .proportions import Proportions
from .stage import main


class Landscape(Proportions):
    """The maps of f_α, with the optimum and the best corner marked, and buttons that go to them."""

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(values, explorer)
        guarded = explorer.message.guarded
        self.buttons = {
            "optimum": button("Go to the optimum", "Set a and b", guarded(lambda: self._go(explorer.result))),
            "corner": button("Go to the best corner", "Set a and b", guarded(lambda: self._go(explorer.result.corner))),
        }
        self.children = (row(*self.buttons.values()), *self.children)

    def update(self) -> None:
        result = self._explorer.result
        for name in self._shown:
            places = [np.array([x.a, x.b]) if name == "ab" else getattr(x, name) for x in (result.corner, result)]
            self.maps[name].flags = [Flag("corner", "square", places[0]), Flag("optimum", "diamond", places[1])]
        super().update()
        for name in self._shown:
            self.maps[name].redraw()
        for control in self.buttons.values():
            control.disabled = False

    def clear(self) -> None:
        for landscape in self.maps.values():
            landscape.flags = []
        for control in self.buttons.values():
            control.disabled = True
        super().clear()

    def _go(self, place: Any) -> None:
        self._explorer.edit(a=place.a, b=place.b)


class DesignExplorer(Explorer):
    """The certified best proportions beside the best corner. `result` is `best_proportions(problem)`.

    Its panels are "comparison", "ascent" and "proportions". The arguments are those of `Explorer`.
    """

    TITLE = "Best proportions"
    PRESETS = menu("mixing wins", "three sensors", "too little training", "untrained channel", "noise or erasure")
    PANELS = {
        "comparison": main(design.comparison),
        "ascent": main(design.ascent),
        "proportions": ("Proportions", Landscape),
    }

    def solve(self, problem: Problem) -> Design:
        return design.optimum(problem)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        best = self.result
        figures = [
            Figure("Best f_α", unit.show(best.value, 6), "accent", accuracy(best.lower, best.upper, unit)),
            Figure("corner", unit.show(best.corner.value, 4)),
            Figure("now", unit.show(design.current(self.problem), 4)),
        ]
        return figures, design.meaning(self.problem, best, unit)
