"""Thresholds that can be dragged across a plot."""

import numpy as np

from ..model.alignment import Nested
from ..model.names import Kind, Lookup
from ..model.thresholds import threshold_list
from ..model.validation import Array, InputError, frozen
from ..panels.plot import Axis
from .component import Component
from .control import Edit
from .live import LivePlot
from .traits import Proposed, Traits


class ThresholdSlider(Component):
    """Sorted positions along the `axis` of whatever its `canvas` shows. With `stops`, they may lie only there."""

    MODULE = "thresholds"
    KIND = Kind("thresholds", "t")
    HOLDS_SHARES = False

    axis = Proposed(help="The line that the thresholds cut.")
    stops = Proposed(help="The positions that are allowed, or None for any.")

    def __init__(self, height: int) -> None:
        super().__init__(styled=False)
        self._shown |= {"axis": Axis(0, 1), "stops": None}
        self.canvas = LivePlot(height)
        self.add_class("dd-wide")
        self.start([], None, "", self.canvas, self.control)

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        return {"value": frozen(threshold_list(value, "value"))}

    def dragged(self, start: Array, edit: Edit) -> Array:
        return np.append(np.delete(start, edit["index"]), edit["value"])

    def typed(self, row: int, column: int, number: float) -> None:
        others = np.delete(self.value, column)
        if self.stops is not None and number not in self.stops:
            raise InputError(f"{number:g} is not between two symbols. Use 0.5, 1.5, … up to {self.stops[-1]:g}.")
        if number in others:
            raise InputError(f"Another threshold is at {number:g}. Choose a different place, or remove one.")
        self.value = np.append(others, number)

    def redraw(self) -> None:
        self.control.show(values=self.value.tolist(), stops=self.stops, frame=self.canvas.frame(self.axis, Axis(0, 1)))
