"""Draw a `Plot` with bqplot, and on later plots send the browser only what has changed."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bqplot as bq
import ipywidgets as w
import numpy as np
import traitlets
from numpy.typing import ArrayLike
from PIL import Image

from ..panels.plot import Axis, Dots, Layer, Line, Plot, Raster, Text
from .base import Composite, reveal
from .theme import DASHES, WIDEST, colour, typeset

AXES_MARGIN = {"top": 10, "right": 16, "bottom": 34, "left": 53}
NO_MARGIN = {"top": 1, "right": 1, "bottom": 1, "left": 1}
LABEL_OFFSETS = {"x": 29, "y": 41}  # pixels from an axis to its label
LECTURE_ZOOM = 1.5  # as `--dd-zoom` is in the stylesheet
SWATCH_DASHES = {"solid": "none", "dashed": "5 3", "dotted": "2 2"}
HALO = 2  # pixels that the ring around a dot adds to its width


class Strokes(bq.Lines):
    """All the lines, fills and round dots of a plot as the rows of one mark, so that a frame is one message.

    A `Lines` mark has one width and one dash pattern, but a colour for each row. A row's colour is therefore written
    `var(--w5, var(--dashed, blue))`. Those variables are never set, so the browser falls through to the colour, and
    the stylesheet matches their names to give the row its width and dashes. ipywidgets' own check of colours does not
    know nested variables.
    """

    colors = traitlets.List(["none"]).tag(sync=True)
    fill_colors = traitlets.List(["none"]).tag(sync=True)


DEPTHS = {bq.Image: 0, Strokes: 1, bq.Scatter: 2, bq.Label: 3}


class LivePlot(Composite):
    """A caption over a figure. It shows `plot`, with the one mark `lines` and other `marks` as needed."""

    def __init__(self, height: int, margin: dict[str, int] = AXES_MARGIN) -> None:
        self.caption = w.HTML()
        self.scales = {"x": bq.LinearScale(allow_padding=False), "y": bq.LinearScale(allow_padding=False)}
        self.axes = {
            "x": bq.Axis(scale=self.scales["x"], visible=False),
            "y": bq.Axis(scale=self.scales["y"], visible=False, side="left"),
        }
        self.lines = Strokes(scales=self.scales, fill="inside", apply_clip=False, visible=False, enable_hover=False)
        self.figure = bq.Figure(
            marks=[self.lines],
            axes=list(self.axes.values()),
            scale_x=self.scales["x"],
            scale_y=self.scales["y"],
            padding_y=0,
            display_toolbar=False,
            min_aspect_ratio=0.01,
            max_aspect_ratio=100,
            layout=w.Layout(height=f"var(--dd-height, {height}px)", width="100%"),
        )
        super().__init__([self.caption, self.figure], "dd-plot")
        self.plot: Plot | None = None
        self.marks: dict[tuple[str, type], bq.Mark] = {}
        self._margin = margin
        self._is_large: bool | None = None
        self._spares: dict[str, w.Image] = {}
        self._drawn: dict[object, Any] = {}
        self.owns += [self.marks, self._spares]
        self.enlarge(False)

    def enlarge(self, large: bool) -> bool:
        """Make room, or not, for the large type of the lecture view. Returns whether that changed anything."""
        if large == self._is_large:
            return False
        self._is_large = large
        zoom = LECTURE_ZOOM if large else 1
        self.figure.fig_margin = {side: round(zoom * size) for side, size in self._margin.items()}
        for name, axis in self.axes.items():
            axis.label_offset = f"{zoom * LABEL_OFFSETS[name]:.0f}px"
        return True

    def frame(self, across: Axis, up: Axis) -> dict[str, object]:
        """What `js/overlay.js` needs to lie exactly over the plotting area."""
        ranges = {"x": [across.low, across.high], "y": [up.low, up.high]}
        return ranges | {"height": self.figure.layout.height, "margin": self.figure.fig_margin}

    def show(self, plot: Plot | None) -> None:
        """Draw a plot, or with None, nothing."""
        self.plot = plot
        shown = set()
        if plot:
            for name, axis in (("x", plot.x), ("y", plot.y)):
                if self._drawn.get(name) != axis:
                    self._set_axis(name, axis)
                    self._drawn[name] = axis
            layers = {name: layer for name, layer in plot.layers.items() if name not in plot.overlaid}
            stroked = [layer for layer in layers.values() if _is_stroked(layer)]
            _update(self.lines, **_stroke_traits(stroked, plot.x, plot.y), visible=True)
            for name, layer in layers.items():
                if not _is_stroked(layer) and np.size(layer[0]):
                    shown.add(self._set_layer(plot, name, layer))
        else:
            self.lines.visible = False
        for key in self.marks.keys() - shown:
            if self._drawn.pop(key, None) is not None:
                self.marks[key].visible = False
        if len(self.figure.marks) != 1 + len(self.marks):
            self.figure.marks = sorted([self.lines, *self.marks.values()], key=lambda mark: DEPTHS[type(mark)])
        caption = _caption(plot) if plot else ""
        if caption != self.caption.value:
            self.caption.value = caption
        reveal(self.caption, caption)

    def _set_axis(self, name: str, axis: Axis) -> None:
        low, high, *ticks = position(axis, [axis.low, axis.high, *axis.ticks]).tolist()
        # The texts go first: a new range or new ticks start a transition, which keeps the texts that it finds.
        _update(self.axes[name], tick_labels=dict(zip(map(_js_key, ticks), axis.texts(), strict=True)))
        _update(
            self.axes[name],
            visible=bool(ticks),
            label=axis.label,
            grid_lines="solid" if axis.grid else "none",
            tick_values=np.array(ticks) if ticks else None,
        )
        _update(self.scales[name], min=low, max=high)

    def _set_layer(self, plot: Plot, name: str, layer: Layer) -> tuple[str, type]:
        """Draw a picture, a text or a marker that is not round, unless it is there already. Returns its key."""
        key = (name, type(layer))
        old = self._drawn.get(key)
        if old is not None and all(map(_equal, old, layer)):
            return key
        self._drawn[key] = (None,)  # so that an interrupt here is made good next time
        traits = {"x": position(plot.x, layer.x), "y": position(plot.y, layer.y), "visible": True}
        if isinstance(layer, Raster):
            kind, style = bq.Image, {"image": self._picture(name, layer), "pixelated": not layer.smooth}
        else:
            kind, style = bq.Label if isinstance(layer, Text) else bq.Scatter, _style(layer)
        if key in self.marks:
            _update(self.marks[key], **traits, **style)
        else:
            self.marks[key] = kind(scales=self.scales, apply_clip=False, enable_hover=False, **traits, **style)
        self._drawn[key] = layer
        return key

    def _picture(self, name: str, layer: Raster) -> w.Image:
        """The layer as a PNG. A mark redraws only when it is handed another widget, so two take turns."""
        image = Image.fromarray(layer.pixels)
        image.putpalette(layer.palette.tobytes(), "RGBA")
        buffer = io.BytesIO()
        image.save(buffer, "png", compress_level=1)
        spare = self._spares.pop(name, None) or w.Image()
        spare.value = buffer.getvalue()
        if (name, Raster) in self.marks:
            self._spares[name] = self.marks[name, Raster].image
        return spare


def _js_key(tick: float) -> str:
    """A number as JavaScript prints it, which is how bqplot looks up a tick's text."""
    if 0 < abs(tick) < 1e-6:
        return np.format_float_scientific(tick, trim="-", exp_digits=1)
    return np.format_float_positional(tick + 0.0, trim="-")


def _style(layer: Layer) -> dict[str, object]:
    if isinstance(layer, Dots):
        edge = "white" if layer.colour == "black" else "paper"
        area = int(0.75 * layer.size**2)
        return {"colors": [colour(layer.colour)], "marker": layer.marker, "default_size": area, "stroke": colour(edge)}
    assert isinstance(layer, Text)
    offsets = {"x_offset": layer.dx, "y_offset": -layer.dy, "align": layer.align}
    text = {"text": np.array(list(layer.text)), "default_size": layer.size, "font_weight": "normal"}
    return {"colors": [colour(layer.colour)], **text, **offsets}


def _equal(one: object, other: object) -> bool:
    if not isinstance(one, np.ndarray | np.generic) and not isinstance(other, np.ndarray | np.generic):
        return bool(one == other)
    one, other = np.asarray(one), np.asarray(other)
    return one is other or (one.shape == other.shape and one.dtype == other.dtype and one.tobytes() == other.tobytes())


def _update(widget: w.Widget, **traits: object) -> None:
    changed = {name: value for name, value in traits.items() if not _equal(getattr(widget, name), value)}
    if changed:
        with widget.hold_sync():
            for name, value in changed.items():
                setattr(widget, name, value)


def _caption(plot: Plot) -> str:
    parts = [f"<b>{typeset(plot.title)}</b>"] if plot.title else []
    parts += [f"<span>{_swatch(layer)}{typeset(layer.label)}</span>" for layer in plot.legend()]
    return f'<div class="dd-caption">{"".join(parts)}</div>' if parts else ""


def _swatch(layer: Line | Dots) -> str:
    paint, width = colour(layer.colour), 10
    if isinstance(layer, Dots):
        outline = {"diamond": "M5 0l4 5l-4 5l-4-5z", "square": "M1 1h8v8h-8z", "triangle-up": "M5 1l4 8h-8z"}
        path = outline.get(layer.marker, "M1 5a4 4 0 1 0 8 0a4 4 0 1 0-8 0")
        edge = colour("muted") if layer.colour in ("white", "black") else paint
        shape = f'<path d="{path}" style="fill:{paint};stroke:{edge}"/>'
    elif layer.fill:
        shape = f'<path d="M0 0h10v10h-10z" style="fill:{paint};opacity:{layer.fill}"/>'
    else:
        width = 14
        shape = (
            f'<path d="M0 5h14" style="stroke:{paint};stroke-width:2;stroke-dasharray:{SWATCH_DASHES[layer.dash]}"/>'
        )
    return f'<svg viewBox="0 0 {width} 10" aria-hidden="true">{shape}</svg>'


class Stroke(NamedTuple):
    """One row of the mark."""

    x: np.ndarray
    y: np.ndarray
    paint: str
    opacity: float = 1.0
    fill: str = "none"
    fill_opacity: float = 0.0


def _is_stroked(layer: Layer) -> bool:
    """Whether a layer is drawn by the one mark."""
    return isinstance(layer, Line) or (isinstance(layer, Dots) and layer.marker == "circle")


def _stroke_traits(layers: Iterable[Layer], across: Axis, up: Axis) -> dict[str, object]:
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


def position(axis: Axis, values: ArrayLike) -> np.ndarray:
    """Where values lie on a scale. Log axes are linear ones in log10, so that marks never have to change scale."""
    array = np.array(values, float, ndmin=1)
    return np.log10(array).round(9) if axis.log else array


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
