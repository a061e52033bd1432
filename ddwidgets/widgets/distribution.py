"""A distribution as bars that can be dragged."""

from dataclasses import replace
from typing import Any

import numpy as np
import traitlets

from ..model import validation as check
from ..model.editing import headroom, rebalance
from ..model.names import SYMBOLS
from ..model.validation import Array
from ..panels import components, palette
from .base import Component
from .fields import ShareCells
from .handles import Handles
from .live import LivePlot

MAX_BARS = 64
MARGIN = {"top": 6, "right": 4, "bottom": 20, "left": 28}


class DistributionSlider(Component):
    """Drag a bar, or type its value, and the unlocked others rebalance in proportion.

    Args:
        value: the probabilities, at most 64.
        labels: a name for each symbol. Default: a Series' index, else x1, x2, ….
        description: a title.
        hypothesis: which hypothesis's colour to use, counting from 0.
        height: of the plot, in pixels.

    >>> slider = DistributionSlider([0.5, 0.3, 0.2])
    >>> slider.locked = [2]
    >>> slider.set(0, 0.1)
    >>> slider
    DistributionSlider([0.1, 0.7, 0.2])
    """

    locked = traitlets.Tuple(help="The positions of the bars that stay still while others move.")

    def __init__(
        self,
        value: Any = (0.5, 0.3, 0.2),
        *,
        labels: Any = None,
        description: str = "",
        hypothesis: int = 0,
        height: int = 150,
        styled: bool = True,
    ) -> None:
        size = len(self.check(value))
        if labels is None and getattr(getattr(value, "index", None), "inferred_type", "") == "string":
            labels = value.index
        labels = SYMBOLS.names(labels, size, "labels")
        super().__init__(description, styled)
        self._colour, self._height = palette.hypothesis(hypothesis), height - MARGIN["top"] - MARGIN["bottom"]
        self.canvas = LivePlot(height, MARGIN)
        self.cells = ShareCells(self.message, self.set, self._lock)
        self.handles = Handles(self, self.canvas, self._drag)
        self._focus: int | None = None
        self._top = 1.0
        self.add_class("dd-under-bars")
        self.start(value, self.canvas, self.cells)
        self.observe(lambda _: self.redraw(), ["labels", "locked"])
        self.labels = labels

    def check(self, value: Any) -> Array:
        checked = check.probabilities(value, "value", batched=False)
        check.at_most(len(checked), MAX_BARS, "value", "symbols")
        return checked

    @traitlets.validate("locked")
    def _check_locked(self, proposal: Any) -> tuple[int, ...]:
        return tuple(sorted({check.whole_number(i, "locked", 0, len(self.value) - 1) for i in proposal.value}))

    def set(self, index: int, probability: float) -> None:
        """Give one symbol an exact probability, as typing does."""
        index = check.whole_number(index, "index", 0, len(self.value) - 1)
        self.value = rebalance(self.value, index, probability, self.locked)

    def redraw(self) -> None:
        size = len(self.value)
        if len(self.labels) != size:  # another alphabet, whose symbols are neither named nor locked yet
            with self.hold_trait_notifications():
                self.labels, self.locked = SYMBOLS.defaults(size), ()
        if not self.dragging:  # many symbols have small probabilities, which need a closer look
            self._top = next((top for top in (0.2, 0.4) if size > 8 and 1.3 * self.value.max() < top), 1.0)
        plot = components.bars(self.value, self.labels, self.locked, self._colour, self._top)
        self.canvas.show(replace(plot, title=self.description))
        self.cells.show(self.value, self.labels, self.locked, self._focus)
        self._focus = None
        width = 240 / size
        height = np.clip(self._height + 12, width, 10 * width)
        reach = min(0.5, (height - 12) / self._height / 2)  # a thin handle is short, so it rides on its bar's top
        self.handles.place(
            np.arange(size),
            self.value.clip(reach * self._top, (1 - reach) * self._top),
            min(width, self._height),
            height,
        )

    def _lock(self, index: int, on: bool) -> None:
        self.locked = tuple({*self.locked, index} if on else set(self.locked) - {index})

    def _drag(self, snapshot: Array, index: int, _: float, rise: float) -> None:
        if index in self.locked:
            self.message.say(f"{self.labels[index]} is locked. Unlock it to drag it.", "note")
        elif abs(rise) < 0.004 * self._top:
            self.value = snapshot
        else:
            self._focus = index
            target = np.clip(
                round(snapshot[index] + rise, 2 if self._top == 1 else 3), 0, headroom(snapshot, index, self.locked)
            )
            self.value = rebalance(snapshot, index, float(target), self.locked)
