"""What the simplex and the square share: a point that can be dragged over a map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model.validation import Array
from ..panels import maps
from ..panels.lattice import RIM
from ..panels.plot import Dots, Plot
from ..panels.slices import Region
from .component import Component
from .control import Edit


class Landscape(Component):
    """A component whose value is a point of a `region`. Its `canvas` holds the map."""

    MODULE = "point"

    def region(self, value: Array) -> Region:
        """The region through a value."""
        raise NotImplementedError

    def cells(self) -> dict[str, Any]:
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
