"""What QuantizerExplorer shows."""

from functools import lru_cache

import numpy as np

from ..design.quantizers import best_cuts, scorer
from ..model.densities import Density
from ..model.readings import Readings
from ..model.validation import Array
from .curves import curve, marker
from .palette import hypothesis
from .plot import Axis, Layer, Line, Plot, Text, Unit, boxes, joined, linear_axis, sparse_ticks


@lru_cache(maxsize=8)
def _window(densities: tuple[Density, ...]) -> tuple[Axis, Array, Array]:
    """An axis that holds nearly all of both densities, and their heights along it."""
    low, high = np.sort([density.quantile([0.003, 0.997]) for density in densities], axis=None)[[0, -1]]
    quartiles = np.array([density.quantile([0.25, 0.75]) for density in densities])
    reach = 4 * np.ptp(quartiles) or 1.0  # heavy tails must not squeeze the middle
    low, high = max(low, quartiles.min() - reach), min(high, quartiles.max() + reach)
    step = linear_axis((high - low) * 0.6, "", 1).ticks[1]
    ticks = tuple(float(f"{i * step:.6g}") + 0.0 for i in range(int(low // step), int(high // step) + 2))
    edges = np.linspace(ticks[0], ticks[-1], 301)
    heights = np.diff([density.cdf(edges) for density in densities]) / (edges[1] - edges[0])
    return Axis(ticks[0], ticks[-1], "reading", ticks), (edges[1:] + edges[:-1]) / 2, heights


def axis(readings: Readings) -> Axis:
    """The line that the thresholds cut."""
    if readings.densities:
        return _window(readings.densities)[0]
    symbols = readings.problem.symbols
    return Axis(-0.5, len(symbols) - 0.5, "symbol", *sparse_ticks(symbols, 10, 80), grid=False)


def stops(readings: Readings, count: int) -> Array:
    """About `count` positions for a threshold, or all that there are."""
    x = axis(readings)
    return np.linspace(x.low, x.high, count).round(9) if readings.densities else readings.edges


def backdrop(readings: Readings) -> Plot:
    """The two densities, or the two distributions as bars."""
    layers: dict[str, Layer] = {}
    if readings.densities:
        _, x, heights = _window(readings.densities)
        shapes = [(np.concatenate([x[:1], x, x[-1:]]), np.pad(row, 1)) for row in heights]
    else:
        x, heights = np.arange(len(readings.problem.symbols), dtype=float), readings.problem.distributions
        shapes = [joined(*boxes(x - 0.4 + 0.4 * j, x + 0.4 * j, 0, row)) for j, row in enumerate(heights)]
    for j, shape in enumerate(shapes):
        layers[f"H{j + 1}"] = Line(*shape, hypothesis(j), 1.8, label=readings.problem.hypotheses[j], fill=0.3)
    y = linear_axis(heights, "density" if readings.densities else "probability", 1.15)
    table = {"position": x} | dict(zip(readings.problem.hypotheses, heights, strict=True))
    return Plot("Drag a threshold", axis(readings), y, layers, table)


def best_thresholds(readings: Readings, count: int) -> Array:
    """The `count` thresholds, among 240 or so stops, that give the largest f_α on their channel alone."""
    positions = stops(readings, 241)
    table = readings.outputs(positions[None])[0]
    return positions[best_cuts(table, count + 1, scorer(readings.problem, "f_alpha"))[0] - 1]


def sweep(readings: Readings, thresholds: Array, moving: int, unit: Unit) -> Plot:
    """The exponents of one channel alone, as one of its thresholds moves and the others stay."""
    x = axis(readings)
    if not len(thresholds):
        note = Text([x.at(0.5)], [0.5], ["Add a threshold to make this channel a threshold quantizer."], "muted")
        return Plot("", x, Axis(0, 1), {"note": note})
    positions = np.union1d(stops(readings, 61), thresholds)
    trials = np.tile(thresholds, (len(positions), 1))
    trials[:, moving] = positions
    outputs = readings.outputs(np.sort(trials))
    values = {
        name: scorer(readings.problem, name)(outputs) * unit.per_nat
        for name in ("chernoff", "bayes_exponent", "f_alpha")
    }
    y = linear_axis(list(values.values()), f"exponent ({unit.name})")
    layers = curve("chernoff", positions, values["chernoff"], y, colour="muted", dash="dashed", label="Chernoff")
    layers |= curve("bayes", positions, values["bayes_exponent"], y, colour="muted", label="Bayes")
    layers |= curve("f_alpha", positions, values["f_alpha"], y, colour="accent", width=2.5, label="f_α")
    layers["now"] = marker(thresholds[moving], values["f_alpha"][positions == thresholds[moving]], x, y, "accent")
    table = {"threshold": positions} | {f"{name} ({unit.name})": row for name, row in values.items()}
    return Plot(f"This channel alone, as threshold {moving + 1} moves", x, y, layers, table)
