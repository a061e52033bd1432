"""What the simplex and the square share: a point that can be dragged over a live heat map."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import traitlets

from ..model.validation import Array, InputError
from ..panels import maps
from ..panels.lattice import Field, Shape, survey
from ..panels.plot import Dots, Layer, Plot
from .base import Component
from .handles import Handles
from .live import LivePlot

SNAP = 0.025  # a share this close to 0 becomes exactly 0


class Flag(NamedTuple):
    """A value to mark on a map."""

    label: str
    marker: str
    value: Array


class Landscape(Component):
    """Subclasses say how the map's coordinates (u, v) correspond to values."""

    function: Any = traitlets.Callable(
        None,
        allow_none=True,
        help="Maps an array of values, one in each row, to the heights to paint. None: no map.",
    )

    def __init__(self, description: str, styled: bool, height: int, margin: dict[str, int]) -> None:
        super().__init__(description, styled)
        self.canvas = LivePlot(height, margin)
        self.handles = Handles(self, self.canvas, self._drag)
        self.field: Field | None = None
        self.flags: list[Flag] | None = None  # what to mark in place of the map's maximum
        self.steps, self.zooms = 24, 2
        self._surveyed: Any = None

    def start(self, value: Any, *children: Any) -> None:
        super().start(value, self.canvas, *children)
        self.canvas.marks["heat"].on_element_click(self.message.guarded(self._click))
        self.observe(lambda _: self.redraw(), "function")

    def paint(self, function: Callable[[Array], Any] | None, steps: int = 24, zooms: int = 2) -> None:
        """Map a function, sampled `steps` times along each side. Each zoom places its maximum more closely."""
        self.steps, self.zooms, self.function = steps, zooms, function
        self.redraw()

    def values_at(self, u: Array, v: Array) -> Array:
        """The value, along a new first axis, at each point of the map."""
        raise NotImplementedError

    def draw(self, shape: Shape, names: tuple[str, ...], context: Any) -> None:
        """Draw the map, and survey it again only if `context` or the function has changed."""
        key = (self.function, shape, context, self.steps, self.zooms)
        try:
            if key != self._surveyed:
                self.field = self._surveyed = None
                if self.function is not None:
                    steps = (
                        self.steps * 4
                        if shape == "segment"
                        else self.steps * 3 // 4
                        if shape == "square"
                        else self.steps
                    )
                    self.field = survey(shape, steps, self._heights, self.zooms)
                self._surveyed = key
        finally:  # a function that fails leaves no stale map
            table: dict[str, Any] = dict(zip(self.columns(), self.value.reshape(-1, 1), strict=True))
            if self.field:
                points = self.values_at(self.field.u, self.field.v).reshape(len(self.field.u), -1)
                table = dict(zip(self.columns(), points.T, strict=True)) | {"value": self.field.values}
            point = self.locate(self.value)
            plot = maps.landscape(shape, self.description, names, self.field, point, table, self._marks(shape))
            self.canvas.show(self.decorate(plot))
            x, y = maps.place(shape, *(point or (1 / 3, 1 / 3)))
            self.handles.place([x], [y], 44, 44)

    def decorate(self, plot: Plot) -> Plot:
        """The map as it is to be drawn. A subclass may add layers."""
        return plot

    def locate(self, value: Array) -> tuple[float, float] | None:
        """The point (u, v) that stands for a value, if any does."""
        raise NotImplementedError

    def columns(self) -> list[str]:
        """A name for each entry of the value."""
        raise NotImplementedError

    def move_to(self, x: float, y: float) -> None:
        """Go to the nearest point of the map to a position in the plot."""
        raise NotImplementedError

    def _marks(self, shape: Shape) -> dict[str, Layer] | None:
        if self.flags is None:
            return None
        marks: dict[str, Layer] = {}
        for label, marker, value in self.flags:
            point = self.locate(value) if value.shape == self.value.shape else None
            x, y = maps.place(shape, *point) if point else ([], [])
            marks[label] = Dots(x, y, "black", 12, marker, label)
        return marks

    def _heights(self, u: Array, v: Array) -> Array:
        heights = np.asarray(self.function(self.values_at(u, v)), float)
        if heights.shape != u.shape or not (heights > -np.inf).all():
            raise InputError(
                f"function gave shape {heights.shape} for {len(u)} points, or a NaN. "
                "Return one number, or inf, for each row."
            )
        return heights

    def _click(self, _: Any, event: dict[str, Any]) -> None:
        self.move_to(event["data"]["click_x"], event["data"]["click_y"])

    def _drag(self, snapshot: Array, _: int, dx: float, dy: float) -> None:
        if np.hypot(dx, dy) < 0.004:
            self.value = snapshot
        else:
            self.move_to(self.handles.origin[0] + dx, self.handles.origin[1] + dy)
