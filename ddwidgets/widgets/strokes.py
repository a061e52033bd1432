"""All the lines, fills and round dots of a plot as the rows of one bqplot mark, so that a frame is one message.

A `Lines` mark has one width and one dash pattern, but a colour for each row. A row's colour is therefore written
`var(--w5, var(--dashed, blue))`. Those variables are never set, so the browser falls through to the colour, and the
stylesheet's `rules` match their names to give the row its width and dashes.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bqplot as bq
import numpy as np
import traitlets

from ..panels.plot import Axis, Dots, Layer, Line
from .colours import colour

WIDEST = 18  # pixels
HALO = 2  # pixels that the ring around a dot adds to its width
DASHES = {"dashed": "6 5", "dotted": "0.5 4"}


class Strokes(bq.Lines):
    """The mark. ipywidgets' own check of colours does not know nested variables."""

    colors = traitlets.List(["none"]).tag(sync=True)
    fill_colors = traitlets.List(["none"]).tag(sync=True)


class Stroke(NamedTuple):
    """One row of the mark."""

    x: np.ndarray
    y: np.ndarray
    paint: str
    opacity: float = 1.0
    fill: str = "none"
    fill_opacity: float = 0.0


def is_stroked(layer: Layer) -> bool:
    """Whether a layer is drawn by the one mark."""
    return isinstance(layer, Line) or (isinstance(layer, Dots) and layer.marker == "circle")


def rules() -> str:
    """The CSS that turns the names in a row's colour into its width and dashes."""
    widths = (
        f'.dd path.line[style*="--w{halves},"] {{ stroke-width: calc({halves / 2}px * var(--dd-zoom)) !important; }}'
        for halves in range(2 * WIDEST + 1)
    )
    dashes = (
        f'.dd path.line[style*="--{name},"] {{ stroke-dasharray: {d} !important; }}' for name, d in DASHES.items()
    )
    return "\n".join([*widths, *dashes])


def traits(layers: Iterable[Layer], across: Axis, up: Axis) -> dict[str, Any]:
    """The mark's traits for some stroked layers."""
    strokes = [stroke for layer in layers for stroke in _strokes(layer, up)]
    points = np.full((2, max(2, len(strokes)), max([2, *(len(stroke.x) for stroke in strokes)])), np.nan)
    for row, stroke in enumerate(strokes):
        points[0, row, : len(stroke.x)], points[1, row, : len(stroke.x)] = stroke.x, stroke.y
    padded = strokes + [Stroke(np.empty(0), np.empty(0), "none")] * (2 - len(strokes))  # bqplot squeezes a single row
    return {
        "x": position(across, points[0]),
        "y": position(up, points[1]),
        "colors": [stroke.paint for stroke in padded],
        "opacities": [stroke.opacity for stroke in padded],
        "fill_colors": [stroke.fill for stroke in padded],
        "fill_opacities": [stroke.fill_opacity for stroke in padded],
    }


def position(axis: Axis, values: Any) -> np.ndarray:
    """Where values lie on a scale. Log axes are linear ones in log10, so that marks never have to change scale."""
    values = np.array(values, float, ndmin=1)
    return np.log10(values).round(9) if axis.log else values


def _strokes(layer: Layer, up: Axis) -> Iterator[Stroke]:
    if isinstance(layer, Dots):  # a dot is a line of no length with round ends
        x, y = np.full((2, np.size(layer.x), 2), np.nan)
        x[:, 0], y[:, 0] = layer.x, layer.y
        yield Stroke(x.ravel(), y.ravel(), _paint("paper", layer.size + HALO))
        yield Stroke(x.ravel(), y.ravel(), _paint(layer.colour, layer.size - 1))
        return
    assert isinstance(layer, Line)
    xs, ys = np.atleast_2d(layer.x, layer.y)
    opacities = layer.opacity if np.ndim(layer.opacity) else [layer.opacity] * len(xs)
    paint, fill = _paint(layer.colour, layer.width, layer.dash), colour(layer.colour) if layer.fill else "none"
    for x, y, opacity in zip(xs, ys, opacities, strict=True):
        x, y = (x, y) if layer.fill else _clipped(x, y, up)
        yield Stroke(x, y, paint, float(opacity), fill, layer.fill)


def _clipped(x: np.ndarray, y: np.ndarray, up: Axis) -> tuple[np.ndarray, np.ndarray]:
    """A curve cut where it leaves the plot's top or bottom. bqplot's own clipping would cut the dots too."""
    held = np.clip(y, up.low, up.high)
    outside = (y > up.high) | (y < up.low)
    if not outside.any():
        return x, y
    before = np.flatnonzero((outside[:-1] != outside[1:]) & np.isfinite(np.diff(y)))
    edge = np.where(outside[before], held[before], held[before + 1])
    crossing = x[before] + (edge - y[before]) / np.diff(y)[before] * np.diff(x)[before]
    return np.insert(x * 1.0, before + 1, crossing), np.insert(np.where(outside, np.nan, y), before + 1, edge)


def _paint(role: str, width: float, dash: str = "solid") -> str:
    dashed = f"var(--{dash}, {colour(role)})" if dash in DASHES else colour(role)
    return f"var(--w{round(2 * min(width, WIDEST))}, {dashed})"
