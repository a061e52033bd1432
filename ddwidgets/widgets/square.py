"""With two channels, both sets of proportions as one point on a square."""

from typing import Any

import numpy as np

from ..model import validation as check
from ..model.editing import rebalance
from ..model.validation import Array
from .fields import ShareCells
from .landscape import SNAP, Landscape

MARGIN = {"top": 4, "right": 1, "bottom": 34, "left": 53}


class ProportionSquare(Landscape):
    """The value is [a, b], of shape (2, 2), and the point is (a[0], b[0])."""

    def __init__(self, value: Any, *, description: str, height: int, styled: bool = True) -> None:
        super().__init__(description, styled, height, MARGIN)
        self.cells = ShareCells(self.message, self._set, labelled=True)
        self.add_class("dd-square")
        self.start(value, self.cells)

    def check(self, value: Any) -> Array:
        return check.probabilities(value, "value", 2, batched=False)

    def values_at(self, u: Array, v: Array) -> Array:
        return np.array([[u, 1 - u], [v, 1 - v]]).transpose(2, 0, 1)

    def locate(self, value: Array) -> tuple[float, float]:
        return value[0, 0], value[1, 0]

    def columns(self) -> list[str]:
        return ["a1", "a2", "b1", "b2"]

    def move_to(self, x: float, y: float) -> None:
        point = np.array([x, y]).clip(0, 1)
        point = np.where(np.abs(point - point.round()) < SNAP, point.round(), point.round(3))
        self.value = self.values_at(point[:1], point[1:])[0]

    def redraw(self) -> None:
        self.cells.show(self.value[:, 0], ("a₁", "b₁"))
        self.draw("square", ("test share a₁ on W1", "training share b₁"), None)

    def _set(self, which: int, share: float) -> None:
        self.value = [rebalance(row, 0, share) if i == which else row for i, row in enumerate(self.value)]
