"""What DesignExplorer shows."""

import numpy as np

from ..design.proportions import Design, best_proportions
from ..exponents.binary import f_alpha
from ..model.problem import Problem
from ..model.validation import Array
from .curves import curve, level, marker, remembered
from .plot import Axis, Layer, Line, Plot, Text, Unit, boxes, joined, linear_axis, number, sparse_ticks


@remembered("a", "b")
def optimum(problem: Problem) -> Design:
    """The best proportions."""
    return best_proportions(problem)


@remembered()
def current(problem: Problem) -> float:
    """f_α at the problem's own proportions."""
    return float(f_alpha(problem))


def corner_name(design: Design) -> str:
    """The best corner, in words."""
    test, training = (design.problem.channel_names[shares.argmax()] for shares in (design.corner.a, design.corner.b))
    return test if test == training else f"{test}, trained on {training}"


def meaning(problem: Problem, design: Design, unit: Unit) -> str:
    """One sentence on whether mixing pays."""
    if design.value == 0:
        return "0: no proportions give a positive exponent; lower λ or raise α."
    if design.gain == 0:
        return f"Mixing gains nothing here: the best design puts every sample on {corner_name(design)}."
    if design.corner.value == 0 or design.value == np.inf:
        return "Only a mixture of channels reaches this exponent."
    share = number(100 * design.gain / design.corner.value, 2)
    return f"Mixing gains {unit.show(design.gain)} {unit.name} ({share}%) over the best corner, {corner_name(design)}."


@remembered("a", "b")
def _alone(problem: Problem) -> Array:
    single = np.eye(len(problem.channels))
    return f_alpha(problem, a=single, b=single).value


@remembered("a", "b")
def _path(problem: Problem) -> tuple[Array, Array]:
    """f_α on the straight line from the best corner, or if that is the optimum from the centre, to the optimum."""
    design, along = optimum(problem), np.linspace(0, 1, 41)
    start = (design.corner.a, design.corner.b) if design.gain else (problem.a, problem.b)
    a, b = (np.outer(1 - along, x) + np.outer(along, y) for x, y in zip(start, (design.a, design.b), strict=True))
    return along, f_alpha(problem, a=a, b=b).value


def comparison(problem: Problem, design: Design, unit: Unit) -> Plot:
    """A bar for each channel used alone, for the present design and for the optimum."""
    values = np.append(_alone(problem), [current(problem), design.value]) * unit.per_nat
    names = (*problem.channel_names, "now", "best")
    y = linear_axis(values, f"exponent ({unit.name})", 1.15)
    x, heights = np.arange(len(values), dtype=float), np.where(np.isinf(values), y.at(0.9), values)
    layers: dict[str, Layer] = {}
    for name, part, colour, fill in (
        ("alone", slice(-2), "muted", 0.45),
        ("now", slice(-2, -1), "accent", 0.4),
        ("best", slice(-1, None), "accent", 0.9),
    ):
        layers[name] = Line(*joined(*boxes(x[part] - 0.36, x[part] + 0.36, 0, heights[part])), colour, 0, fill=fill)
    shown = np.isinf(values) | (len(values) <= 6)
    layers["values"] = Text(x[shown], heights[shown], [number(value) for value in values[shown]], dy=8)
    ticks, texts = sparse_ticks(names[::-1], 7)
    across = Axis(-0.5, x[-1] + 0.5, "design", tuple(x[-1].item() - tick for tick in ticks), texts, grid=False)
    return Plot("Alone or mixed", across, y, layers, {"design": names, f"f_alpha ({unit.name})": values})


def ascent(problem: Problem, design: Design, unit: Unit) -> Plot:
    """The exponent along the way to the optimum."""
    along, values = _path(problem)
    values = values * unit.per_nat
    x = Axis(-0.1, 1.05, "straight line in (a, b)", (0, 1), ("corner" if design.gain else "uniform", "best"))
    y = linear_axis(values, f"exponent ({unit.name})", 1.12)
    finite = values[np.isfinite(values)]
    if len(finite) and 1e-4 * finite.max() < np.ptp(finite) < 0.3 * finite.max():  # a small gain needs a close look
        step = 2 * linear_axis(np.ptp(finite), "", 1.2).ticks[1]
        steps = range(int(finite.min() // step), int((finite.max() + 0.2 * np.ptp(finite)) // step) + 2)
        ticks = tuple(float(f"{i * step:.6g}") for i in steps)
        y = Axis(ticks[0], ticks[-1], y.label, ticks)
    layers = level("corner", design.corner.value * unit.per_nat, x, "best corner")
    layers |= curve("f_alpha", along, values, y, colour="accent", width=2.5)
    layers["best"] = marker(1, values[-1], x, y, "accent")
    return Plot("The way to the optimum", x, y, layers, {"along": along, f"f_alpha ({unit.name})": values})
