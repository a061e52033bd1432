"""A map over channel proportions: the shares that its points (u, v) stand for, its colours and its marks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..model.names import CHANNELS, Lookup
from ..model.results import Numbers
from ..model.validation import Array, InputError
from . import palette
from .plot import Axis, Dots, Layer, Line, Plot, Raster, Text, number, shortened
from .survey import Field, Shape

OUTLINES = {
    "triangle": ([0, 1, 0.5, 0, 1], [0, 0, 1, 0, 0]),
    "square": ([0, 1, 1, 0, 0, 1], [0, 0, 1, 1, 0, 0]),
}
STRIP = (0.42, 0.58)  # the bottom and top of a segment's band
BAR = (1.12, 1.17)  # the left and right of the colour bar
GRADIENT = np.arange(palette.SHADES, dtype=np.uint8)[::-1, None]


class Slice(NamedTuple):
    """The shares in which two or three `corners` trade with one another, while the `rest` stay as they are."""

    names: tuple[str, ...]
    corners: tuple[int, ...]
    rest: tuple[float, ...]

    @classmethod
    def through(cls, shares: Array, names: tuple[str, ...], corners: tuple[int, ...]) -> "Slice":
        """The slice that holds some shares. If the corners have none, it is the corners' own face."""
        rest = np.array(shares)
        rest[list(corners)] = 0
        return cls(names, corners, tuple((rest if shares[list(corners)].any() else 0 * rest).tolist()))

    @property
    def shape(self) -> Shape:
        """What the slice looks like."""
        return "triangle" if len(self.corners) == 3 else "segment"

    @property
    def free(self) -> float:
        """What the corners have between them."""
        return max(0.0, 1 - sum(self.rest))

    def labels(self) -> tuple[str, ...]:
        """The names at the corners."""
        return tuple(self.names[k] for k in self.corners)

    def columns(self) -> list[str]:
        """A name for each entry of a value."""
        return [f"share of {name}" for name in self.names]

    def values_at(self, u: Array, v: Array) -> Array:
        """The shares (n, K) at some points."""
        left = np.where(1 - u - v > 1e-12, 1 - u - v, 0)
        weights = np.column_stack([left, u, v] if len(self.corners) > 1 else [np.ones(len(u))])
        shares = np.tile(np.array(self.rest, float), (len(u), 1))
        shares[:, list(self.corners)] = weights[:, : len(self.corners)] * self.free
        return shares

    def locate(self, shares: Array) -> tuple[float, float] | None:
        """The point that stands for some shares, if any does."""
        own = np.append(shares[list(self.corners)], [0, 0])
        return (float(own[1] / own.sum()), float(own[2] / own.sum())) if own.any() else None

    def describe(self, point: tuple[float, float]) -> str:
        """The corners' shares at a point."""
        shares = self.values_at(np.array(point[:1]), np.array(point[1:]))[0]
        return ", ".join(f"{shares[k]:.2g}" for k in self.corners)


class Square(NamedTuple):
    """With two channels, both a and b: a value has the shape (2, 2), and its point is (a[0], b[0])."""

    names: tuple[str, ...]
    shape: Shape = "square"

    def labels(self) -> tuple[str, ...]:
        """The names of the axes."""
        return f"test share a of {self.names[0]}", "training share b"

    def columns(self) -> list[str]:
        """A name for each entry of a value."""
        return [f"{field} of {name}" for field in "ab" for name in self.names]

    def values_at(self, u: Array, v: Array) -> Array:
        """The values (n, 2, 2) at some points."""
        return np.array([[u, 1 - u], [v, 1 - v]]).transpose(2, 0, 1)

    def locate(self, value: Array) -> tuple[float, float]:
        """The point that stands for a value."""
        return float(value[0, 0]), float(value[1, 0])

    def describe(self, point: tuple[float, float]) -> str:
        """The first channel's two shares at a point."""
        return f"a {point[0]:.2g}, b {point[1]:.2g}"


Region = Slice | Square


def largest_corners(shares: Array) -> tuple[int, ...]:
    """The default corners: the three largest shares, in order of position."""
    return tuple(sorted(np.argsort(-shares, kind="stable")[:3].tolist()))


def checked_corners(corners: Iterable[int | str], names: tuple[str, ...]) -> tuple[int, ...]:
    """The positions of the channels that are to be the corners."""
    positions = tuple(Lookup(names, CHANNELS).choice(corner, "corners") for corner in corners)
    if not len(positions) == len(set(positions)) == min(3, len(names)):
        raise InputError(f"corners is {positions}. Give {min(3, len(names))} different positions.")
    return positions


class Flag(NamedTuple):
    """A value to mark on a map."""

    label: str
    marker: str
    value: Array


def place(shape: Shape, u: Numbers, v: Numbers) -> tuple[Numbers, Numbers]:
    """Where the lattice's coordinates lie in the plot."""
    return (u + v / 2, v) if shape == "triangle" else (u, v if shape == "square" else u * 0 + 0.5)


def unplace(shape: Shape, x: float, y: float) -> tuple[float, float]:
    """The inverse of `place`."""
    return (max(0.0, round(x - y / 2, 15)), y) if shape == "triangle" else (x, y if shape == "square" else 0.0)


def axes(region: Region) -> tuple[Axis, Axis]:
    """The two axes of a map, with room for its labels and its colour bar."""
    if region.shape != "square":
        return Axis(-0.12, 1.3), Axis(-0.16, 1.16)
    across, up = region.labels()
    return Axis(-0.04, 1.3, across, (0, 0.5, 1), grid=False), Axis(-0.05, 1.05, up, (0, 0.5, 1), grid=False)


def landscape(
    region: Region,
    value: Array,
    title: str,
    field: Field | None,
    *,
    quantity: str = "value",
    unit: str = "",
    flags: Sequence[Flag] | None = None,
    draft: bool = False,
) -> Plot:
    """The map of a `quantity`, with the point for `value`. `flags` replace the marked maximum.

    A draft's colours span its own values, so its colour bar has no numbers.
    """
    shape = region.shape
    rows = STRIP if shape == "segment" else (0, 1)
    outline_x, outline_y = OUTLINES.get(shape, OUTLINES["square"])
    point = region.locate(value)
    layers: dict[str, Layer] = {}
    table = dict(zip(region.columns(), value.reshape(-1, 1), strict=True))
    if field:
        layers["heat"] = Raster(field.pixels, palette.heat(), y=rows)
        layers |= _colour_bar(field, unit, draft)
        if not draft:
            samples = region.values_at(field.u, field.v).reshape(len(field.u), -1)
            table = dict(zip(region.columns(), samples.T, strict=True))
            table[f"{quantity} ({unit})" if unit else quantity] = field.values
            layers["zero"] = _region_label(field, rows, palette.ZERO, "0", "ink")
            layers["infinite"] = _region_label(field, rows, palette.INFINITE, "∞", "black")
    layers["outline"] = Line(outline_x, np.take(rows, outline_y), "muted", 1.5, fill=0 if field else 0.08)
    if flags is None and field and field.best:
        label = f"{'tied max' if field.tied else 'max'} {number(field.high)} at {region.describe(field.best)}"
        layers["best"] = _dot(shape, field.best, "black", 12, "diamond", label)
    for flag in flags or ():
        layers[flag.label] = _dot(shape, region.locate(flag.value), "black", 12, flag.marker, flag.label)
    layers["point"] = _dot(shape, point, "white", 13, "circle", "")
    if shape != "square":
        names = [shortened(name, 13) for name in region.labels()]
        heights = [-0.09, -0.09, 1.09] if shape == "triangle" else [0.32, 0.32]
        across = [0.016 * len(names[0]), 0.97, 0.5]  # a long name on the left would leave the plot
        layers["corners"] = Text(across[: len(names)], heights[: len(names)], names, size=11)
    return Plot(title, *axes(region), layers, table, overlaid=("point",))


def _dot(shape: Shape, point: tuple[float, float] | None, colour: str, size: float, marker: str, label: str) -> Dots:
    x, y = place(shape, *(np.array([z]) for z in point)) if point else ([], [])
    return Dots(x, y, colour, size, marker, label)


def _colour_bar(field: Field, unit: str, draft: bool) -> dict[str, Layer]:
    if (field.low, field.high) == (0, 0):
        return {}
    digits = next((d for d in (2, 3, 4, 5) if number(field.low, d) != number(field.high, d)), 3)
    ends = ["low", "high"] if draft else [number(field.low, digits), number(field.high, digits)]
    texts = Text([np.mean(BAR)] * 3, [0.13, 0.87, 0.98], [*ends, unit], "muted", size=10)
    return {"bar": Raster(GRADIENT, palette.heat(), BAR, (0.2, 0.8)), "range": texts}


def _region_label(field: Field, rows: tuple[float, float], code: int, text: str, colour: str) -> Text:
    """Label a hatched region well inside it, but off its centre, where the point often is. A sliver gets no label."""
    layers = [np.isin(field.pixels[4::8, 4::8], (code, code + 1))]
    while layers[-1].any():
        padded = np.pad(layers[-1], 1)
        layers.append(layers[-1] & padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2])
    if len(layers) < 3:
        return Text([], [], [], colour, size=16)
    inner = layers[(len(layers) - 1) // 2]
    down, across = np.argwhere(inner)[0] + 0.5
    return Text([across / inner.shape[1]], [rows[1] - np.ptp(rows) * down / len(inner)], [text], colour, size=16)
