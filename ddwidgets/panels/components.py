"""The pictures of one distribution and of one channel."""

import numpy as np

from ..model.validation import Array
from . import palette
from .plot import Axis, Layer, Line, Plot, Raster, Text, boxes, joined, number, sparse_ticks

MOST_ARROWS = 80
MOST_NAMES = 8  # down the side of a diagram


def bars(values: Array, labels: tuple[str, ...], colour: str, title: str) -> Plot:
    """A bar for each symbol."""
    x = np.arange(len(values), dtype=float)
    top = axis_top(values)
    layers: dict[str, Layer] = {"bars": Line(*joined(*boxes(x - 0.36, x + 0.36, 0, values)), colour, 1.5, fill=0.85)}
    across = Axis(-0.5, len(x) - 0.5, "", *sparse_ticks(labels, 8), grid=False)
    return Plot(title, across, Axis(0, top, "", (0, top / 2, top)), layers, {"symbol": labels, "probability": values})


def axis_top(values: Array) -> float:
    """The probability at the top of the bars. Many symbols have small probabilities, which need a closer look."""
    return next((top for top in (0.2, 0.4) if len(values) > 6 and 1.3 * values.max() < top), 1.0)


def _centres(count: int) -> Array:
    """The middles of some equal rows, from the top down."""
    return 1 - (np.arange(count) + 0.5) / count


def _names(names: tuple[str, ...], x: float, align: str, dx: int) -> Text:
    positions, texts = sparse_ticks(names, MOST_NAMES, 14 * min(MOST_NAMES, len(names)))
    heights = _centres(len(names))[[int(i) for i in positions]]
    return Text(np.full(len(texts), x), heights, texts, "muted", align, dx)


def matrix(channel: Array, inputs: tuple[str, ...], outputs: tuple[str, ...], title: str) -> Plot:
    """The channel as a shaded table."""
    x, y = (z.ravel() for z in np.meshgrid(1 - _centres(len(outputs)), _centres(len(inputs))))
    layers: dict[str, Layer] = {"shade": Raster((channel * 255).astype(np.uint8), palette.shade(), smooth=False)}
    if len(inputs) <= 12 and len(outputs) <= 8:
        layers["numbers"] = Text(x, y, [number(p, 2) if p < 0.99 else number(p, 4) for p in channel.ravel().tolist()])
    layers["inputs"] = _names(inputs, 0, "end", -5)
    columns, texts = sparse_ticks(outputs, 8)
    layers["outputs"] = Text(x[[int(z) for z in columns]], np.ones(len(texts)), texts, "muted", dy=9)
    table = {"symbol": inputs} | dict(zip(outputs, channel.T, strict=True))
    return Plot(title, Axis(-0.25, 1.01), Axis(-0.02, 1.15), layers, table)


def arrows(channel: Array, inputs: tuple[str, ...], outputs: tuple[str, ...]) -> Plot:
    """A line from each input to each output that it can give, stronger the likelier that is."""
    left, right = 0.28, 0.72
    likeliest = np.sort(np.argsort(-channel, axis=None)[:MOST_ARROWS])
    i, z = np.unravel_index(likeliest, channel.shape)
    x, y = np.tile([left, right], (len(i), 1)), np.column_stack([_centres(len(inputs))[i], _centres(len(outputs))[z]])
    strength = np.where(channel[i, z] > 0, 0.12 + 0.88 * channel[i, z], 0).round(2)
    layers: dict[str, Layer] = {
        "arrows": Line(x, y, "accent", 2, opacity=strength),
        "inputs": _names(inputs, left, "end", -6),
        "outputs": _names(outputs, right, "start", 6),
    }
    return Plot("", Axis(0, 1), Axis(0, 1), layers)
