"""A landscape over channel proportions: a heat map, its colour bar, and the marked points."""

from typing import Any

import numpy as np

from . import palette
from .lattice import Field, Shape
from .plot import Axis, Dots, Layer, Line, Plot, Raster, Text, number

OUTLINES = {
    "triangle": ([0, 1, 0.5, 0, 1], [0, 0, 1, 0, 0]),
    "square": ([0, 1, 1, 0, 0, 1], [0, 0, 1, 1, 0, 0]),
}
STRIP = (0.42, 0.58)  # the bottom and top of a segment's band
BAR = (1.12, 1.17)
GRADIENT = np.arange(palette.SHADES, dtype=np.uint8)[::-1, None]


def place(shape: Shape, u: Any, v: Any) -> tuple[Any, Any]:
    """Where the lattice's coordinates lie in the plot."""
    return (u + v / 2, v) if shape == "triangle" else (u, v if shape == "square" else u * 0 + 0.5)


def landscape(
    shape: Shape,
    title: str,
    names: tuple[str, ...],
    field: Field | None,
    point: tuple[float, float] | None,
    table: dict[str, Any],
    marks: dict[str, Layer] | None = None,
) -> Plot:
    """The map. `names` label the corners, or a square's axes; `marks` replace the marked maximum."""
    rows = STRIP if shape == "segment" else (0, 1)
    outline_x, outline_y = OUTLINES.get(shape, OUTLINES["square"])
    blank = Raster(np.empty((0, 0), np.uint8), palette.shade())
    scaled = field is not None and (field.low, field.high) != (0, 0)
    here: tuple[Any, Any] = place(shape, *point) if point else ([], [])
    layers: dict[str, Layer] = {
        "heat": Raster(field.pixels, palette.heat(), y=rows) if field else blank,
        "bar": Raster(GRADIENT, palette.heat(), BAR, (0.2, 0.8)) if scaled else blank,
        "outline": Line(outline_x, np.take(rows, outline_y), "muted", 1.5, fill=0 if field else 0.08),
        "range": Text([], [], []),
        "zero": _region_label(field, rows, here, palette.ZERO, "0", "ink"),
        "infinite": _region_label(field, rows, here, palette.INFINITE, "∞", "black"),
    }
    if field and scaled:
        digits = next((d for d in (2, 3, 4, 5) if number(field.low, d) != number(field.high, d)), 3)
        ends = [number(field.low, digits), number(field.high, digits)]
        layers["range"] = Text([np.mean(BAR)] * 2, [0.13, 0.87], ends, "muted", size=10)
    best: tuple[Any, Any] = place(shape, *field.best) if field and field.best else ([], [])
    layers |= {"best": Dots(*best, "black", 11, "diamond", "maximum")} if marks is None else marks
    layers["point"] = Dots(*here, "white", 13, label="" if marks else "current")
    if shape == "square":
        ticks = (0, 0.5, 1)
        x, y = Axis(-0.04, 1.3, names[0], ticks, grid=False), Axis(-0.05, 1.05, names[1], ticks, grid=False)
        return Plot(title, x, y, layers, table)
    heights = [-0.09, -0.09, 1.09] if shape == "triangle" else [0.32, 0.32]
    layers["corners"] = Text([0, 1, 0.5][: len(names)], heights, names, size=12)
    return Plot(title, Axis(-0.1, 1.3), Axis(-0.16, 1.16), layers, table)


def _region_label(field: Field | None, rows: tuple[float, float], here: Any, code: int, text: str, colour: str) -> Text:
    """Label a hatched region at the point that is deepest inside it and clear of the current point."""
    mask = np.isin(field.pixels[4::8, 4::8], (code, code + 1)) if field else np.zeros(0, bool)
    if mask.sum() < 3:
        return Text([], [], [], colour, size=16)
    down, across = np.indices(mask.shape) + 0.5
    x, y = across / mask.shape[1], rows[1] - np.ptp(rows) * down / len(mask)
    if np.size(here[0]) and (clear := mask & (np.hypot(x - here[0], y - here[1]) > 0.08)).any():
        mask = clear
    while True:
        padded = np.pad(mask, 1)
        inner = mask & padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
        if not inner.any():
            break
        mask = inner
    return Text([x[mask][0]], [y[mask][0]], [text], colour, size=16)
