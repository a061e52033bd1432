"""Parts that the plots of an exponent against α or λ have in common."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..model import limits
from ..model.problem import Problem
from ..model.validation import Array
from .plot import Axis, Dots, Layer, Line, Text, linear_axis, log_axis, number
from .scene import Scene

T = TypeVar("T")
ALPHA_LABEL = "training ratio α"
INFINITY_AT = 0.97  # the share of an axis at which ∞ is drawn


def cached(*ignored: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Keep a function's last few results, whatever the problem's `ignored` fields are."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        stored = lru_cache(maxsize=16)(function)

        @wraps(function)
        def call(problem: Problem, *arguments: object) -> T:
            return stored(problem.without(*ignored), *arguments)

        return call

    return decorate


def alpha_axis(scene: Scene, landmark: float = 1) -> Axis:
    """A log axis from 0.01 to 1000, or wider to hold α and a landmark. Its end stands for an infinite α."""
    if scene.held:
        return scene.held.x
    alpha = scene.problem.alpha
    shown = [x for x in (alpha, landmark) if 1e-6 <= x <= limits.ALPHA]
    axis = log_axis(min([0.01, *shown]), max([1000, *shown]), ALPHA_LABEL)
    if alpha == np.inf and axis.ticks[-1] == axis.high:
        return axis._replace(names=(*axis.texts()[:-1], "→ ∞"))
    return axis


def lambda_axis(scene: Scene, reach: Callable[[], list[float]]) -> Axis:
    """An axis from 0 that holds λ and some other thresholds, in nats, which a draft has no need of."""
    now = scene.problem.lam * scene.unit.per_nat
    if scene.held and now <= scene.held.x.high:
        return scene.held.x
    headroom = 1.5 if scene.held else 1  # a λ that is being dragged out of the plot will go further
    return linear_axis(
        [now * headroom, *np.multiply(reach(), scene.unit.per_nat)], f"threshold λ ({scene.unit.name})", 1
    )


def exponent_axis(scene: Scene, values: ArrayLike, now: ArrayLike, headroom: float = 1.12) -> Axis:
    """An axis from 0 that holds some values. In a draft it stays as it is, unless the value `now` would leave it."""
    if scene.held and np.max(now, where=np.isfinite(now), initial=0) <= scene.held.y.high:
        return scene.held.y
    return linear_axis(np.append(values, now), f"exponent ({scene.unit.name})", 1.5 if scene.held else headroom)


@lru_cache(maxsize=32)
def _spread(axis: Axis, count: int) -> Array:
    return np.geomspace(axis.low, axis.high, count) if axis.log else axis.high * np.linspace(0, 1, count) ** 2


def samples(axis: Axis, count: int, *landmarks: float) -> Array:
    """Points along an axis: crowded near 0 on a linear one, where exponents fall like a root."""
    inside = [x for x in landmarks if axis.low < x < axis.high]
    return np.union1d(_spread(axis, count), inside) if inside else _spread(axis, count).copy()


def curve(name: str, x: Array, y: Array, axis: Axis, **style: Any) -> dict[str, Layer]:
    """A curve. Where it is infinite, it runs dotted along the top of the plot under the sign ∞."""
    infinite, top = np.isinf(y), axis.at(INFINITY_AT)
    if not infinite.any():
        return {name: Line(x, y, **style)}
    middle = np.flatnonzero(infinite)[infinite.sum() // 2]
    line = Line([], [], **style) if infinite.all() else Line(x, np.where(infinite, np.nan, y), **style)
    label = line.label if infinite.all() else ""
    return {
        name: line,
        f"{name} infinite": Line(x, np.where(infinite, top, np.nan), line.colour, line.width, "dotted", label),
        f"{name} sign": Text([x[middle]], [top], ["∞"], dy=-11, size=15),
    }


def marker(x: float, y: float, across: Axis, up: Axis, colour: str) -> Dots:
    """The current point, held at the edge of the plot when it lies beyond."""
    height = up.at(INFINITY_AT) if y == np.inf else min(y, up.high)
    return Dots([min(max(x, across.low), across.high)], [height], colour, 11)


def valued(scene: Scene, name: str, value: float, digits: int = 3) -> str:
    """A legend's entry with its number, which a draft knows too roughly to print."""
    return name if scene.draft else f"{name}: {number(value, digits)}"


def level(value: float, across: Axis, label: str) -> Line:
    """A horizontal line, or nothing if it is infinite."""
    count = 2 * int(np.isfinite(value))
    return Line([across.low, across.high][:count], [value] * count, "muted", 1.2, "dashed", label)


def threshold(name: str, value: float, across: Axis, up: Axis, label: str) -> dict[str, Layer]:
    """A vertical line, with the part of the plot before it shaded."""
    start, end = across.low, min(max(value, across.low), across.high)
    count = 2 * (across.low < value < across.high)
    return {
        f"{name} band": Line([start, end, end, start], [up.low, up.low, up.high, up.high], "muted", 0, fill=0.1),
        name: Line([value] * count, [up.low, up.high][:count], "muted", 1.2, "dotted", label),
    }
