"""Draw a `Plot` with bqplot, and on later plots send the browser only what has changed."""

import io
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np
from PIL import Image

from ..panels.plot import Axis, Dots, Layer, Line, Plot, Raster, Text
from . import strokes
from .base import Composite, reveal
from .colours import colour
from .strokes import position
from .theme import typeset

AXES_MARGIN = {"top": 10, "right": 16, "bottom": 34, "left": 53}
NO_MARGIN = {"top": 1, "right": 1, "bottom": 1, "left": 1}
LABEL_OFFSETS = {"x": 29, "y": 41}  # pixels from an axis to its label
LECTURE_ZOOM = 1.5  # as `--dd-zoom` is in the stylesheet
DEPTHS = {bq.Image: 0, strokes.Strokes: 1, bq.Scatter: 2, bq.Label: 3}
SWATCH_DASHES = {"solid": "none", "dashed": "5 3", "dotted": "2 2"}


class LivePlot(Composite):
    """A caption over a figure. It shows `plot`, with the one mark `lines` and other `marks` as needed."""

    def __init__(self, height: int, margin: dict[str, int] = AXES_MARGIN) -> None:
        self.caption = w.HTML()
        self.scales = {"x": bq.LinearScale(allow_padding=False), "y": bq.LinearScale(allow_padding=False)}
        self.axes = {
            "x": bq.Axis(scale=self.scales["x"], visible=False),
            "y": bq.Axis(scale=self.scales["y"], visible=False, side="left"),
        }
        self.lines = strokes.Strokes(
            scales=self.scales, fill="inside", apply_clip=False, visible=False, enable_hover=False
        )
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

    def frame(self, across: Axis, up: Axis) -> dict[str, Any]:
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
            stroked = [layer for layer in layers.values() if strokes.is_stroked(layer)]
            _update(self.lines, **strokes.traits(stroked, plot.x, plot.y), visible=True)
            for name, layer in layers.items():
                if not strokes.is_stroked(layer) and np.size(layer[0]):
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


def _style(layer: Layer) -> dict[str, Any]:
    if isinstance(layer, Dots):
        edge = "white" if layer.colour == "black" else "paper"
        area = int(0.75 * layer.size**2)
        return {"colors": [colour(layer.colour)], "marker": layer.marker, "default_size": area, "stroke": colour(edge)}
    assert isinstance(layer, Text)
    offsets = {"x_offset": layer.dx, "y_offset": -layer.dy, "align": layer.align}
    text = {"text": np.array(list(layer.text)), "default_size": layer.size, "font_weight": "normal"}
    return {"colors": [colour(layer.colour)], **text, **offsets}


def _equal(one: Any, other: Any) -> bool:
    if not isinstance(one, np.ndarray | np.generic) and not isinstance(other, np.ndarray | np.generic):
        return bool(one == other)
    one, other = np.asarray(one), np.asarray(other)
    return one is other or (one.shape == other.shape and one.dtype == other.dtype and one.tobytes() == other.tobytes())


def _update(widget: w.Widget, **traits: Any) -> None:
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
