"""With two channels, both sets of proportions as one point on a square."""

from typing import Any

from ..model import validation as check
from ..model.alignment import Nested
from ..model.names import CHANNELS, Lookup
from ..model.rebalancing import rebalance
from ..model.validation import Array
from ..panels.slices import Square
from .landscape import Landscape
from .live import LivePlot
from .traits import Traits

MARGIN = {"top": 4, "right": 1, "bottom": 34, "left": 53}


class ProportionSquare(Landscape):
    """The value is [a, b], of shape (2, 2), and the point is (a[0], b[0]). The labels name the channels."""

    KIND = CHANNELS

    def __init__(self, value: Nested, *, description: str, height: int) -> None:
        super().__init__(styled=False)
        self.canvas = LivePlot(height, MARGIN)
        self.add_class("dd-map").add_class("dd-square")
        self.start(value, None, description, self.canvas, self.control)

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        return {"value": check.probabilities(value, "value", 2, batched=False)}

    def region(self, value: Array) -> Square:
        return Square(self.labels)

    def cells(self) -> dict[str, Any]:
        return {"names": [self.cell_name(0, side) for side in (0, 1)], "values": self.value[:, 0].tolist()}

    def cell_name(self, row: int, column: int) -> str:
        return f"{'ab'[column]} of {self.labels[0]}"

    def typed(self, row: int, column: int, number: float) -> None:
        self.value = [rebalance(shares, 0, number) if i == column else shares for i, shares in enumerate(self.value)]

    def redraw(self) -> None:
        self.show_point()
