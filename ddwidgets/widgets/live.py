"""Draw a `Plot` with bqplot, and on later plots send the browser only what has changed."""

import io
from typing import Any

import bqplot as bq
import ipywidgets as w
import numpy as np
from PIL import Image

from ..panels.plot import Axis, Dots, Layer, Line, Plot, Raster, Text
from .base import Composite, reveal
from .theme import colour, typeset

AXES_MARGIN = {"top": 10, "right": 14, "bottom": 34, "left": 53}
NO_MARGIN = {"top": 1, "right": 1, "bottom": 1, "left": 1}
DASHES = {"solid": "none", "dashed": "5 3", "dotted": "2 2"}


class LivePlot(Composite):
    """A caption over a figure. `plot` is what it shows, and `marks` has the bqplot mark of each layer."""

    def __init__(self, height: int, margin: dict[str, int] = AXES_MARGIN) -> None:
        self.caption = w.HTML()
        self.scales = {"x": bq.LinearScale(allow_padding=False), "y": bq.LinearScale(allow_padding=False)}
        self.axes = {
            "x": bq.Axis(scale=self.scales["x"], visible=False, label_offset="29px"),
            "y": bq.Axis(scale=self.scales["y"], visible=False, side="left", label_offset="41px"),
        }
        self.figure = bq.Figure(
            axes=list(self.axes.values()),
            scale_x=self.scales["x"],
            scale_y=self.scales["y"],
            fig_margin=margin,
            padding_y=0,
            display_toolbar=False,
            min_aspect_ratio=0.01,
            max_aspect_ratio=100,
            layout=w.Layout(height=f"{height}px", width="100%"),
        )
        super().__init__([self.caption, self.figure], "dd-plot")
        self.plot: Plot | None = None
        self.marks: dict[str, bq.Mark] = {}
        self.overlays: list[bq.Mark] = []  # marks that others own, which stay on top
        self._spares: dict[str, w.Image] = {}
        self._drawn: dict[str, Any] = {}
        self.owns += [self.marks, self.overlays, self._spares]

    def show(self, plot: Plot | None) -> None:
        """Draw a plot, or with None, nothing."""
        self.plot = plot
        layers = plot.layers if plot else {}
        for name, axis in (("x", plot.x), ("y", plot.y)) if plot else ():
            if self._drawn.get(f"{name} axis") != axis:
                self._set_axis(name, axis)
                self._drawn[f"{name} axis"] = axis
        for name, layer in layers.items():
            if not _same(self._drawn.get(name), layer):
                self._drawn.pop(name, None)  # so that an interrupt here is made good next time
                self._set_layer(name, layer)
                self._drawn[name] = layer
        for name in self.marks.keys() - layers.keys():
            self.marks[name].visible = False
            self._drawn.pop(name, None)
        if len(self.figure.marks) != len(self.marks) + len(self.overlays):
            order = sorted(self.marks, key=lambda name: list(layers).index(name) if name in layers else -1)
            self.figure.marks = [*(self.marks[name] for name in order), *self.overlays]
        self.caption.value = _caption(plot) if plot else ""
        reveal(self.caption, self.caption.value)

    def _set_axis(self, name: str, axis: Axis) -> None:
        # Log axes are drawn as linear ones in log10, so that marks never have to change scale.
        low, high, *ticks = _along(axis, [axis.low, axis.high, *axis.ticks]).tolist()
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

    def _set_layer(self, name: str, layer: Layer) -> None:
        assert self.plot is not None
        traits: dict[str, Any] = {"visible": bool(np.size(layer[0]))}
        if isinstance(layer, Raster):
            kind = bq.Image
            if traits["visible"] or name not in self.marks:
                traits |= {"image": self._picture(name, layer), "pixelated": not layer.smooth}
        else:
            kind = {Line: bq.Lines, Dots: bq.Scatter, Text: bq.Label}[type(layer)]
            traits |= _style(layer)
        if traits["visible"] or name not in self.marks:
            x, y = (layer.x, layer.y) if np.size(layer.x) else ([1.0], [1.0])
            traits |= {"x": _along(self.plot.x, x), "y": _along(self.plot.y, y)}
        if name in self.marks:
            _update(self.marks[name], **traits)
        else:
            self.marks[name] = kind(scales=self.scales, apply_clip=isinstance(layer, Line), **traits)

    def _picture(self, name: str, layer: Raster) -> w.Image:
        """The layer as a PNG. A mark redraws only when it is handed another widget, so two take turns."""
        image = Image.fromarray(layer.pixels if layer.pixels.size else np.zeros((1, 1), np.uint8))
        image.putpalette(layer.palette.tobytes(), "RGBA")
        buffer = io.BytesIO()
        image.save(buffer, "png", compress_level=1)
        spare = self._spares.pop(name, None) or w.Image()
        spare.value = buffer.getvalue()
        if name in self.marks:
            self._spares[name] = self.marks[name].image
        return spare


def _along(axis: Axis, values: Any) -> np.ndarray:
    values = np.array(values, float, ndmin=1)
    return np.log10(values).round(9) if axis.log else values


def _js_key(tick: float) -> str:
    """A number as JavaScript prints it, which is how bqplot looks up a tick's text."""
    if 0 < abs(tick) < 1e-6:
        return np.format_float_scientific(tick, trim="-", exp_digits=1)
    return np.format_float_positional(tick + 0.0, trim="-")


def _style(layer: Line | Dots | Text) -> dict[str, Any]:
    paint = [colour(layer.colour)]
    if isinstance(layer, Line):
        style = {
            "stroke_width": layer.width,
            "line_style": layer.dash,
            "opacities": np.ravel(layer.opacity).tolist(),
        }
        if layer.fill:
            style |= {"fill": "inside", "fill_colors": paint, "fill_opacities": [layer.fill]}
        return {"colors": paint, "fill": "none", **style}
    if isinstance(layer, Dots):
        edge = {"white": "black", "black": "white"}.get(layer.colour, "paper")
        area = int(0.75 * layer.size**2)
        return {"colors": paint, "marker": layer.marker, "default_size": area, "stroke": colour(edge)}
    text = np.array(list(layer.text) or [""])
    offsets = {"x_offset": layer.dx, "y_offset": -layer.dy, "align": layer.align}
    return {"colors": paint, "text": text, "default_size": layer.size, "font_weight": "normal", **offsets}


def _equal(one: Any, other: Any) -> bool:
    if not isinstance(one, np.ndarray | np.generic) and not isinstance(other, np.ndarray | np.generic):
        return bool(one == other)
    one, other = np.asarray(one), np.asarray(other)
    return one is other or (one.shape == other.shape and one.dtype == other.dtype and one.tobytes() == other.tobytes())


def _same(old: Layer | None, new: Layer) -> bool:
    return old is not None and type(old) is type(new) and all(map(_equal, old, new))


def _update(widget: w.Widget, **traits: Any) -> None:
    with widget.hold_sync():
        for name, value in traits.items():
            if not _equal(getattr(widget, name), value):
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
        shape = f'<path d="M0 5h14" style="stroke:{paint};stroke-width:2;stroke-dasharray:{DASHES[layer.dash]}"/>'
    return f'<svg width="{width}" height="10">{shape}</svg>'
