"""Channel proportions as a point that is dragged over a map: a triangle, a segment or a square."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import ipywidgets as w
import numpy as np
from numpy.typing import ArrayLike

from ..model import limits
from ..model import validation as check
from ..model.alignment import Nested
from ..model.names import CHANNELS, Lookup
from ..model.validation import Array, InputError
from ..panels import maps, survey
from ..panels.maps import Region, Slice, Square, checked_corners, largest_corners
from ..panels.plot import Dots, Plot
from ..panels.survey import RIM
from .base import reveal, row
from .component import Component, ShareEditor
from .control import Edit
from .inputs import Menu
from .live import NO_MARGIN, LivePlot
from .rebalancing import rebalance
from .traits import Proposed, Traits

STEPS = {"triangle": 24, "segment": 96}  # intervals along a side of the map
PLACES = ("Left corner", "Right corner", "Top corner")

SQUARE_MARGIN = {"top": 4, "right": 1, "bottom": 34, "left": 53}


class Landscape(Component):
    """A component whose value is a point of a `region`. Its `canvas` holds the map."""

    MODULE = "point"

    def region(self, value: Array) -> Region:
        """The region through a value."""
        raise NotImplementedError

    def cells(self) -> dict[str, object]:
        """The `names` and `values` of the cells, and what the browser needs to preview them."""
        raise NotImplementedError

    def dragged(self, start: Array, edit: Edit) -> Array:
        u, v = edit["point"]
        return self.region(start).values_at(np.array([u], float), np.array([v], float))[0]

    def paint(self, plot: Plot | None) -> None:
        """Show a map of the region, or with None only its outline."""
        self.canvas.show(plot or maps.landscape(self.region(self.value), self.value, self.description, None))
        self.show_point()

    def show_point(self) -> None:
        """Have the browser draw the point and the cells."""
        region = self.region(self.value)
        self.control.show(
            shape=region.shape,
            point=region.locate(self.value),
            frame=self.canvas.frame(*maps.axes(region)),
            magnets=self._magnets(region),
            snap=RIM,
            title=self.description,
            **self.cells(),
        )

    def _magnets(self, region: Region) -> Sequence[Sequence[float]]:
        """The marked points (u, v), on which a drag lands exactly. Those drawn last lie on top, and come first."""
        layers = reversed(self.canvas.plot.layers.values()) if self.canvas.plot else ()
        marks = [layer for layer in layers if isinstance(layer, Dots) and layer.colour == "black" and len(layer.x)]
        return [maps.unplace(region.shape, float(mark.x[0]), float(mark.y[0])) for mark in marks]

    def _snapshot(self) -> tuple[list[Plot], str]:
        return [self.canvas.plot] if self.canvas.plot else [], ""


class ProportionSimplex(Landscape, ShareEditor):
    """Drag the point, click the map, or type a share. The point snaps to edges, corners and the maximum.

    Two shares make a segment. With more than three, the triangle is the slice in which the three `corners`
    trade with one another and the other shares stay as they are.

    Args:
        value: the shares, at most 32.
        function: maps (n, K) shares to the (n,) heights of the heat map. 0 and `inf` are hatched.
        labels: a name for each share. Default: the labels of a Series or a dict, else W1, W2, ….
        description: a title.
        height: of the plot, in pixels.
        options: what any ipywidgets box takes, such as `layout`.

    >>> simplex = ProportionSimplex([0.2, 0.3, 0.5], function=lambda shares: shares.prod(1))
    >>> simplex.set(2, 0)
    >>> simplex
    ProportionSimplex([0.4, 0.6, 0.0])
    """

    KIND = CHANNELS
    MOST = limits.SHARES

    corners = Proposed(help="The positions of the shares at the left, right and top corners.", dependent=True)
    function = Proposed(help="Maps an array of values, one in each row, to the heights to paint. None: no map.")

    def __init__(
        self,
        value: Nested = (1 / 3, 1 / 3, 1 / 3),
        *,
        function: Callable[[Array], ArrayLike] | None = None,
        labels: Iterable[object] | None = None,
        description: str = "",
        height: int = 290,
        styled: bool = True,
        **options: object,
    ) -> None:
        super().__init__(styled, **options)
        self._shown["function"] = None
        self._given["function"] = function
        self.canvas = LivePlot(height, NO_MARGIN)
        self.field: survey.Field | None = None
        self._surveyed: object = None
        self.pickers = [
            Menu(place, self.message.guarded(partial(self._pick, slot)), labelled=False)
            for slot, place in enumerate(PLACES)
        ]
        self._picker_row = row(w.HTML('<span class="dd-note">Corners</span>'), *self.pickers)
        self.add_class("dd-map")
        self.start(value, labels, description, self.canvas, self.control, self._picker_row)

    def defaults(self, value: Array) -> Traits:
        return super().defaults(value) | {"corners": largest_corners(value)}

    def checked(self, name: str, value: Nested) -> Traits:
        if name == "corners":
            return {name: checked_corners(value, self.labels)}
        if name == "function":
            if value is not None and not callable(value):
                raise InputError(f"function is a {type(value).__name__}. Give a function of (n, K) shares, or None.")
            return {name: value}
        return super().checked(name, value)

    def region(self, value: Array) -> Slice:
        return Slice.through(value, self.labels, self.corners)

    def cells(self) -> dict[str, object]:
        region = self.region(self.value)
        return {"names": list(self.labels), "values": self.value.tolist(), "corners": self.corners, "free": region.free}

    def redraw(self) -> None:
        reveal(self._picker_row, len(self.value) > 3)
        if len(self.value) > 3:
            for picker, corner in zip(self.pickers, self.corners, strict=True):
                picker.show(self.labels, corner)
        if self.editor:
            self.show_point()  # the explorer paints the map
            return
        region = self.region(self.value)
        try:
            if (self.function, region) != self._surveyed:
                self.field = self._surveyed = None
                if self.function is not None:
                    asking = survey.survey(region.shape, STEPS[region.shape])
                    self.field = survey.run(asking, partial(self._heights, region))
                self._surveyed = (self.function, region)
        finally:  # a function that fails leaves no stale map
            self.paint(maps.landscape(region, self.value, self.description, self.field))

    def _heights(self, region: Slice, u: Array, v: Array) -> Array:
        heights = np.asarray(self.function(region.values_at(u, v)), float)
        if heights.shape != u.shape or not (heights > -np.inf).all():
            raise InputError(
                f"function gave shape {heights.shape} for {len(u)} points, or a NaN. "
                "Return one number, or inf, for each row."
            )
        return heights

    def _pick(self, slot: int, channel: int) -> None:
        """Put a channel at one corner. If it is at another already, the two swap."""
        old = self.corners[slot]
        self.corners = tuple(channel if k == old else old if k == channel else k for k in self.corners)


class ProportionSquare(Landscape):
    """With two channels, both sets of shares: the value is [a, b], and the point is (a[0], b[0])."""

    KIND = CHANNELS

    def __init__(self, value: Nested, *, description: str, height: int) -> None:
        super().__init__(styled=False)
        self.canvas = LivePlot(height, SQUARE_MARGIN)
        self.add_class("dd-map").add_class("dd-square")
        self.start(value, None, description, self.canvas, self.control)

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        return {"value": check.probabilities(value, "value", 2, batched=False)}

    def region(self, value: Array) -> Square:
        return Square(self.labels)

    def cells(self) -> dict[str, object]:
        return {"names": [self.cell_name(0, side) for side in (0, 1)], "values": self.value[:, 0].tolist()}

    def cell_name(self, row: int, column: int) -> str:
        return f"{'ab'[column]} of {self.labels[0]}"

    def typed(self, row: int, column: int, number: float) -> None:
        self.value = [rebalance(shares, 0, number) if i == column else shares for i, shares in enumerate(self.value)]

    def redraw(self) -> None:
        self.show_point()
