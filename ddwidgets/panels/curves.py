"""Parts that the plots of an exponent against α or λ have in common."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np

from ..model.problem import Problem
from ..model.validation import MAX_ALPHA, Array
from .plot import Axis, Dots, Layer, Line, Text, boxes, joined, log_axis

T = TypeVar("T")
ALPHA_LABEL = "training ratio α"
INFINITY_AT = 0.97  # the share of an axis at which ∞ is drawn
_CACHES: list[Any] = []


def forget() -> None:
    """Drop everything that is `remembered`."""
    for cached in _CACHES:
        cached.cache_clear()


def remembered(*ignored: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Keep a function's last few results, whatever the problem's `ignored` fields are."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        cached = lru_cache(maxsize=16)(function)
        _CACHES.append(cached)

        @wraps(function)
        def call(problem: Problem, *arguments: Any) -> T:
            return cached(problem.without(*ignored), *arguments)

        return call

    return decorate


def alpha_axis(alpha: float, landmark: float = 1) -> Axis:
    """A log axis from 0.01 to 1000, or wider to hold α and a landmark. Its end stands for an infinite α."""
    shown = [x for x in (alpha, landmark) if 1e-6 <= x <= MAX_ALPHA]
    axis = log_axis(min([0.01, *shown]), max([1000, *shown]), ALPHA_LABEL)
    if alpha == np.inf and axis.ticks[-1] == axis.high:
        return axis._replace(names=(*axis.texts()[:-1], "→ ∞"))
    return axis


def samples(axis: Axis, count: int, *landmarks: float) -> Array:
    """Points along an axis: crowded near 0 on a linear one, where exponents fall like a root."""
    spread = np.geomspace(axis.low, axis.high, count) if axis.log else axis.high * np.linspace(0, 1, count) ** 2
    return np.unique([*spread, *(x for x in landmarks if axis.low < x < axis.high)])


def curve(name: str, x: Array, y: Array, axis: Axis, **style: Any) -> dict[str, Layer]:
    """A curve. Where it is infinite, it runs dotted along the top of the plot under the sign ∞."""
    infinite, top = np.isinf(y), axis.at(INFINITY_AT)
    middle = np.flatnonzero(infinite)[infinite.sum() // 2 :][:1]
    line = Line(x, np.where(infinite, np.nan, y), **style)
    if infinite.all():
        line = line._replace(x=[], y=[])
    roof = (x, np.where(infinite, top, np.nan)) if infinite.any() else ([], [])
    return {
        name: line,
        f"{name} infinite": Line(*roof, line.colour, line.width, "dotted", line.label if infinite.all() else ""),
        f"{name} sign": Text(x[middle], np.full(len(middle), top), ["∞"] * len(middle), dy=-11, size=15),
    }


def marker(x: Any, y: Any, across: Axis, up: Axis, colour: str) -> Dots:
    """The current point, held at the edge of the plot when it lies beyond."""
    height = np.where(np.isinf(y), up.at(INFINITY_AT), np.minimum(y, up.high))
    return Dots(np.clip(x, across.low, across.high), height, colour, 11)


def level(name: str, value: float, across: Axis, text: str, colour: str = "muted") -> dict[str, Layer]:
    """A labelled horizontal line, or nothing if it is infinite."""
    n = int(np.isfinite(value))
    return {
        name: Line([across.low, across.high] * n, [value] * 2 * n, colour, 1.2, "dashed"),
        f"{name} text": Text([across.high] * n, [value] * n, [text] * n, colour, "end", -2, 9),
    }


def threshold(name: str, value: float, across: Axis, up: Axis, text: str) -> dict[str, Layer]:
    """A labelled vertical line with the part of the plot before it shaded."""
    n = int(across.low < value < across.high)
    end = min(value, across.high)
    late = value > across.at(0.6)
    band = joined(*boxes(across.low, end, up.low, up.high)) if value > across.low else ([], [])
    return {
        f"{name} band": Line(*band, "muted", 0, fill=0.1),
        name: Line([value] * 2 * n, [up.low, up.high] * n, "muted", 1.2, "dotted"),
        f"{name} text": Text(
            [value] * n, [up.at(0.93)] * n, [text] * n, "muted", "end" if late else "start", -4 if late else 4
        ),
    }
