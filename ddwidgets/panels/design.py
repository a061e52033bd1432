"""What DesignExplorer shows."""

import numpy as np

from ..design.proportions import Design, best_proportions
from ..exponents.binary import f_alpha
from ..model.problem import Problem
from .curves import cached, curve, exponent_axis, level, marker
from .plot import Axis, Layer, Line, Plot, Text, boxes, joined, linear_axis, number, sparse_ticks
from .scene import Drawing, Figure, Points, Readout, Scene, accuracy


@cached("a", "b")
def optimum(problem: Problem) -> Design:
    """The best proportions."""
    return best_proportions(problem)


@cached()
def current(problem: Problem) -> float:
    """f_α at the problem's own proportions."""
    return float(f_alpha(problem))


def readout(scene: Scene) -> Readout:
    """The best exponent, the best corner's, the present one, and whether mixing pays."""
    best, unit = scene.result, scene.unit
    figures = [
        Figure("Best f_α", unit.show(best.value, 6), "accent", accuracy(best.lower, best.upper, unit)),
        Figure("corner", unit.show(best.corner.value, 4)),
        Figure("now", unit.show(current(scene.problem), 4)),
    ]
    return Readout(figures, _meaning(scene))


def _meaning(scene: Scene) -> str:
    design, unit = scene.result, scene.unit
    test, training = (scene.problem.channel_names[shares.argmax()] for shares in (design.corner.a, design.corner.b))
    corner = test if test == training else f"{test}, trained on {training}"
    if design.value == 0:
        return "0: no proportions give a positive exponent; lower λ" + (
            " or raise α." if scene.problem.alpha < np.inf else "."
        )
    if design.gain == 0:
        return f"Mixing gains nothing here: the best design puts every sample on {corner}."
    if design.corner.value == 0 or design.value == np.inf:
        return "Only a mixture of channels reaches this exponent."
    share = number(100 * design.gain / design.corner.value, 2)
    return f"Mixing gains {unit.show(design.gain)} {unit.name} ({share}%) over the best corner, {corner}."


def comparison(scene: Scene) -> Drawing:
    """A bar for each channel used alone, for the present design and for the optimum."""
    problem, unit = scene.problem, scene.unit
    single = np.eye(len(problem.channels))
    alone = yield Points("f_alpha", problem, {"a": single, "b": single})
    values = np.append(alone, [current(problem), scene.result.value]) * unit.per_nat
    names = (*problem.channel_names, "now", "best")
    y = exponent_axis(scene, values, values, 1.15)
    x, heights = np.arange(len(values), dtype=float), np.where(np.isinf(values), y.at(0.9), values)
    layers: dict[str, Layer] = {}
    for name, part, colour, fill in (
        ("alone", slice(-2), "muted", 0.45),
        ("now", slice(-2, -1), "accent", 0.4),
        ("best", slice(-1, None), "accent", 0.9),
    ):
        layers[name] = Line(*joined(*boxes(x[part] - 0.36, x[part] + 0.36, 0, heights[part])), colour, 0, fill=fill)
    shown = np.isinf(values) | (len(values) <= 6 and not scene.draft)
    layers["values"] = Text(x[shown], heights[shown], [number(value) for value in values[shown]], dy=8)
    ticks, texts = sparse_ticks(names[::-1], 7)
    across = Axis(-0.5, x[-1] + 0.5, "design", tuple(x[-1].item() - tick for tick in ticks), texts, grid=False)
    return Plot("Alone or mixed", across, y, layers, {"design": names, f"f_alpha ({unit.name})": values})


def ascent(scene: Scene) -> Drawing:
    """f_α on the straight line to the optimum from the best corner, or if that is the optimum from the centre."""
    design, unit = scene.result, scene.unit
    along = np.linspace(0, 1, 21 if scene.draft else 41)
    start = design.corner if design.gain else scene.problem.without("a", "b")
    path = {name: np.outer(1 - along, getattr(start, name)) + np.outer(along, getattr(design, name)) for name in "ab"}
    values = (yield Points("f_alpha", scene.problem, path)) * unit.per_nat
    x = Axis(-0.1, 1.05, "straight line in (a, b)", (0, 1), ("corner" if design.gain else "uniform", "best"))
    best = design.value * unit.per_nat
    y = scene.held.y if scene.held and scene.held.y.low <= values.min() <= best <= scene.held.y.high else None
    y = y or _close_up(scene, values)
    layers: dict[str, Layer] = {"corner": level(design.corner.value * unit.per_nat, x, "best corner")}
    layers |= curve("f_alpha", along, values, y, colour="accent", width=2.5, label="f_α")
    layers["best"] = marker(1, best, x, y, "accent")
    return Plot("The way to the optimum", x, y, layers, {"along": along, f"f_alpha ({unit.name})": values})


def _close_up(scene: Scene, values: np.ndarray) -> Axis:
    """An axis from 0, or once nothing is held and the gain is small, one that shows only the gain."""
    y = linear_axis(values, f"exponent ({scene.unit.name})", 1.5 if scene.draft else 1.12)
    finite = values[np.isfinite(values)]
    if scene.draft or not len(finite) or not 1e-4 * finite.max() < np.ptp(finite) < 0.3 * finite.max():
        return y
    step = 2 * linear_axis(np.ptp(finite), "", 1.2).ticks[1]
    steps = range(int(finite.min() // step), int((finite.max() + 0.2 * np.ptp(finite)) // step) + 2)
    ticks = tuple(float(f"{i * step:.6g}") for i in steps)
    return Axis(ticks[0], ticks[-1], y.label, ticks)
