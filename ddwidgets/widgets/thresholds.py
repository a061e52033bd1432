"""Thresholds that can be dragged across a plot."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..model.sensors import threshold_list
from ..model.validation import Array, InputError, frozen
from ..panels.plot import Axis, Dots, Layer, Line, Plot, Text, joined
from .base import Component
from .fields import ShareCells
from .handles import Handles
from .live import LivePlot


class ThresholdSlider(Component):
    """Sorted positions on the x axis of a `backdrop`. With `stops`, they may lie only there."""

    def __init__(self, height: int, styled: bool = True) -> None:
        super().__init__("", styled)
        self.backdrop = Plot("", Axis(0, 1), Axis(0, 1), {})
        self.stops: Array | None = None
        self.active = 0  # the threshold that moved last
        self._height = height
        self.canvas = LivePlot(height)
        self.cells = ShareCells(self.message, self.set, labelled=True)
        self.handles = Handles(self, self.canvas, self._drag)
        self.add_class("dd-wide")
        self.start([], self.canvas, self.cells)

    def check(self, value: Any) -> Array:
        return frozen(threshold_list(value, "value"))

    def set(self, index: int, position: float) -> None:
        """Move one threshold, as typing does."""
        others = np.delete(self.value, index)
        if self.stops is not None and position not in self.stops:
            raise InputError(f"{position:g} is not between two symbols. Use 0.5, 1.5, … up to {self.stops[-1]:g}.")
        if position in others:
            raise InputError(f"Another threshold is at {position:g}. Choose a different place, or remove one.")
        self._move(others, position)

    def redraw(self) -> None:
        x, y = self.backdrop.x, self.backdrop.y
        cuts = self.value.clip(x.low, x.high)
        self.active = min(self.active, max(0, len(cuts) - 1))
        bounds = np.concatenate([[x.low], cuts, [x.high]])
        wide = np.flatnonzero(np.diff(bounds) > 0.05 * (x.high - x.low))
        middles = (bounds[wide] + bounds[wide + 1]) / 2
        lines = joined(np.column_stack([cuts, cuts]), np.tile([y.low, y.high], (len(cuts), 1)))
        layers: dict[str, Layer] = {
            "levels": Text(middles, np.full(len(wide), y.at(0.94)), [f"z{z + 1}" for z in wide], "muted"),
            "thresholds": Line(*lines, "accent", 2),
            "knobs": Dots(cuts, np.full(len(cuts), y.at(0.5)), "accent", 14),
        }
        self.canvas.show(replace(self.backdrop, layers=self.backdrop.layers | layers))
        self.cells.show(self.value, [f"t{i + 1}" for i in range(len(cuts))])
        self.handles.mark.visible = bool(len(cuts))
        if len(cuts):
            self.handles.place(cuts, np.full(len(cuts), y.at(0.5)), 24, self._height - 44)

    def _move(self, others: Array, position: float) -> None:
        self.active = int((others < position).sum())
        self.value = np.append(others, position)

    def _drag(self, snapshot: Array, index: int, dx: float, _: float) -> None:
        x, others = self.backdrop.x, np.delete(snapshot, index)
        position = float(np.clip(self.handles.origin[0] + dx, x.low, x.high))
        if self.stops is None:
            position = round(position, int(np.ceil(-np.log10((x.high - x.low) / 500))))
        else:
            position = self.stops[np.abs(self.stops - position).argmin()]
        if position not in others:
            self._move(others, snapshot[index] if dx == 0 else position)
