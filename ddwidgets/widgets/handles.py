"""Invisible markers that turn bqplot's drag messages into clean gestures.

What the user sees belongs to Python and cannot be dragged, so it never jitters and never leaves its range.
The handles lie on top of it, follow the pointer freely, and go home when it lets go.
"""

from collections.abc import Callable
from typing import Any

import bqplot as bq
import numpy as np

from .base import Component
from .live import LivePlot


class Handles:
    """Calls `move(snapshot, index, dx, dy)`, where `snapshot` is the owner's value when the drag began."""

    def __init__(self, owner: Component, canvas: LivePlot, move: Callable[[Any, int, float, float], None]) -> None:
        self.mark = bq.Scatter(
            x=[0.0],
            y=[0.0],
            scales=canvas.scales,
            opacities=[0.0],
            marker="rectangle",
            apply_clip=False,
            enable_move=True,
            update_on_move=True,
            drag_size=1,
        )
        canvas.overlays.append(self.mark)
        self._owner, self._move = owner, owner.message.guarded(move)
        self._home = np.zeros((2, 1))
        self._index, self._snapshot = 0, np.empty(0)
        self.origin = self._last = (0.0, 0.0)
        self._placing = False
        self.mark.on_drag_start(self._start)
        self.mark.on_drag_end(self._end)
        self.mark.observe(self._moved, ["x", "y"])  # latest wins here, whereas `on_drag` would queue up

    def place(self, x: Any, y: Any, width: float, height: float) -> None:
        """Put a handle at each point. Its size is in pixels, and at most ten times as tall as wide."""
        self._home = np.array([x, y], float)
        if not self._owner.dragging:
            self.mark.default_skew = float(np.clip(np.log10(height / width), 0, 1))
            self.mark.default_size = int(width**2 * 10**self.mark.default_skew)
            self._go_home()

    def _go_home(self) -> None:
        self._placing = True
        try:
            with self.mark.hold_sync():
                for name, home in zip("xy", self._home, strict=True):
                    if not np.array_equal(getattr(self.mark, name), home):
                        setattr(self.mark, name, home.copy())
        finally:
            self._placing = False

    def _start(self, _: bq.Scatter, event: dict[str, Any]) -> None:
        if self.mark.visible and event["index"] < self._home.shape[1]:
            self._index, self._snapshot = event["index"], self._owner.value
            self.origin = self._last = (event["point"]["x"], event["point"]["y"])
            self._owner.dragging = True

    def _moved(self, _: Any) -> None:
        if self._placing:
            return
        if not self._owner.dragging:  # a throttled move can arrive after the drag's end
            self._go_home()
        elif self._index < min(len(self.mark.x), len(self.mark.y)):
            self._follow(self.mark.x[self._index], self.mark.y[self._index])

    def _end(self, _: bq.Scatter, event: dict[str, Any]) -> None:
        try:
            if self._owner.dragging:
                self._follow(event["point"]["x"], event["point"]["y"])
        finally:
            self._owner.dragging = False
            self._owner.redraw()

    def _follow(self, x: float | None, y: float | None) -> None:
        if x is None or y is None or not np.isfinite([x, y]).all():
            return
        if (x, y) != self._last and self._snapshot.shape == self._owner.value.shape:
            self._last = (x, y)
            self._move(self._snapshot, self._index, x - self.origin[0], y - self.origin[1])
