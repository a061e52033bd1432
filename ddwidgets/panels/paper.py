"""Draw plots with matplotlib, for print and for readers who have no kernel."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from .palette import PAPER
from .plot import SUBSCRIPTED, Axis, Dots, Layer, Line, Plot, Raster, Text

POINTS = 0.75  # points in a CSS pixel
MARKERS = {"circle": "o", "diamond": "D", "square": "s", "triangle-up": "^"}
ALIGN = {"start": "left", "middle": "center", "end": "right"}


def figure(plots: Sequence[Plot], columns: int = 2, heading: str = "") -> Figure:
    """A figure with one set of axes for each plot. It is not registered with pyplot, so nothing leaks."""
    columns = max(1, min(columns, len(plots)))
    rows = max(1, math.ceil(len(plots) / columns))
    result = Figure(figsize=(4.4 * columns, 3.2 * rows + 0.3 * bool(heading)), layout="constrained")
    for index, plot in enumerate(plots):
        draw(
            plot,
            result.add_subplot(rows, columns, (index + 1, rows * columns if index == len(plots) - 1 else index + 1)),
        )
    if heading:
        result.suptitle(_typeset(heading), fontsize=12, color=PAPER["ink"])
    return result


def encode(drawing: Figure, kind: str, dpi: int = 200) -> bytes:
    """The bytes of a "png", "svg" or "pdf" file."""
    buffer = io.BytesIO()
    drawing.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


def thumbnail(drawing: Figure) -> str:
    """A small PNG in base 64, as notebooks store pictures."""
    buffer = io.BytesIO()
    Image.open(io.BytesIO(encode(drawing, "png", dpi=90))).convert("RGB").quantize(256).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def draw(plot: Plot, axes: Axes) -> None:
    """Draw one plot on matplotlib axes."""
    handles = []
    for depth, layer in enumerate(plot.layers.values()):
        if np.size(layer[0]):
            handle = _layer(layer, axes, 2 + depth)
            if handle is not None and isinstance(layer, Line | Dots) and layer.label:
                handle.set_label(_typeset(layer.label))
                handles.append(handle)
    _axis(plot.x, axes, "x", "bottom")
    _axis(plot.y, axes, "y", "left")
    axes.spines[["top", "right"]].set_visible(False)
    pad = 6 + 14 * math.ceil(len(handles) / 4)
    axes.set_title(_typeset(plot.title), loc="left", fontsize=11, fontweight="bold", color=PAPER["ink"], pad=pad)
    if handles:
        axes.legend(
            handles=handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize=8.5,
            borderaxespad=0, borderpad=0.2, handlelength=1.6, columnspacing=1.1, handletextpad=0.5,
        )  # fmt: skip


def _typeset(text: str) -> str:
    return SUBSCRIPTED.sub(r"\1$_{\\mathrm{\2}}$", text.replace("$", r"\$"))


def _axis(axis: Axis, axes: Axes, name: str, side: str) -> None:
    axes.set(**{f"{name}scale": "log" if axis.log else "linear"})
    scale = getattr(axes, f"{name}axis")
    scale.set_ticks(axis.ticks, axis.texts(), parse_math=False) if axis.ticks else scale.set_ticks([])
    scale.set_ticks([], minor=True)
    scale.set_tick_params(labelsize=9, colors=PAPER["muted"], length=3)
    scale.set_label_text(axis.label, fontsize=10, color=PAPER["ink"], parse_math=False)
    axes.spines[side].set(visible=bool(axis.ticks), color=PAPER["muted"])
    axes.set(**{f"{name}lim": (axis.low, axis.high)})
    if axis.grid:
        scale.grid(color=PAPER["grid"], linewidth=0.6)


def _layer(layer: Layer, axes: Axes, depth: int) -> Artist | None:
    if isinstance(layer, Raster):
        smoothing = "bilinear" if layer.smooth else "nearest"
        image = layer.palette[layer.pixels]
        return axes.imshow(image, extent=(*layer.x, *layer.y), aspect="auto", interpolation=smoothing, zorder=depth)
    colour = PAPER[layer.colour]
    if isinstance(layer, Text):
        for x, y, text in zip(layer.x, layer.y, layer.text, strict=True):
            axes.annotate(
                text, (x, y), (layer.dx * POINTS, layer.dy * POINTS), textcoords="offset points", color=colour,
                ha=ALIGN[layer.align], va="center", fontsize=layer.size * 0.8, zorder=depth, parse_math=False,
            )  # fmt: skip
        return None
    if isinstance(layer, Dots):
        size = layer.size * POINTS * (0.8 if layer.marker == "diamond" else 1)
        edge = "black" if layer.colour == "white" else "white"
        return axes.plot(
            layer.x,
            layer.y,
            MARKERS[layer.marker],
            color=colour,
            ms=size,
            mec=edge,
            zorder=depth,
            clip_on=False,
        )[0]
    xs, ys = np.atleast_2d(layer.x, layer.y)
    for x, y, opacity in zip(xs, ys, np.broadcast_to(layer.opacity, len(xs)), strict=True):
        if layer.fill:
            axes.fill(x, y, color=colour, alpha=layer.fill, lw=0, zorder=depth)
        (line,) = axes.plot(x, y, color=colour, lw=layer.width * POINTS, ls=layer.dash, alpha=opacity, zorder=depth)
    return Patch(color=colour, alpha=layer.fill, lw=0) if layer.fill else line
