"""What QuantizerExplorer shows."""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..design.quantizers import best_cuts, scorer
from ..exponents.binary import bayes_exponent
from ..model.densities import Density
from ..model.thresholds import Readings
from ..model.validation import Array
from . import chernoff, exponent
from .curves import curve, exponent_axis, marker
from .palette import hypothesis
from .plot import Axis, Layer, Line, Plot, Text, boxes, joined, linear_axis, sparse_ticks
from .scene import Figure, Readout, Scene, Settings

SWEPT = {"chernoff_limit": ("Chernoff", "muted", 2, "dashed"), "bayes_exponent": ("Bayes", "muted", 2, "solid")}
SWEPT["f_alpha"] = ("f_α", "accent", 3, "solid")


def readings_of(settings: Settings) -> Readings:
    """The problem's symbols as positions on a line."""
    return Readings.of(settings.problem, settings.densities)


def thresholds_of(settings: Settings) -> Array:
    """The thresholds of the channel on show; none if it is not a threshold quantizer."""
    found = readings_of(settings).thresholds(settings.channel)
    return np.empty(0) if found is None else found


def readout(scene: Scene) -> Readout:
    """f_α beside the Bayes exponent and the two limits."""
    unit = scene.unit
    figures = [Figure("f_α", unit.show(scene.result.value, 5), "accent", unit.name)]
    others = (bayes_exponent(scene.problem), *chernoff.limits(scene.problem))
    for name, result in zip(("Bayes", "Chernoff", "Stein"), others, strict=True):
        figures.append(Figure(name, unit.show(result.value)))
    return Readout(figures, exponent.meaning(scene))


@lru_cache(maxsize=8)
def _window(densities: tuple[Density, ...]) -> tuple[Axis, Array, Array]:
    """An axis that holds nearly all of both densities, and their heights along it."""
    low, high = np.sort([density.quantile([0.003, 0.997]) for density in densities], axis=None)[[0, -1]]
    quartiles = np.array([density.quantile([0.25, 0.75]) for density in densities])
    reach = 4 * np.ptp(quartiles) or 1.0  # heavy tails must not squeeze the middle
    low, high = max(low, quartiles.min() - reach), min(high, quartiles.max() + reach)
    if any(density.discrete for density in densities):
        low, high = low - 0.5, high + 0.5
    step = linear_axis((high - low) * 0.6, "", 1).ticks[1]
    ticks = tuple(float(f"{i * step:.6g}") + 0.0 for i in range(int(low // step), int(high // step) + 2))
    edges = np.linspace(ticks[0], ticks[-1], 301)
    heights = np.diff([density.cdf(edges) for density in densities])
    heights /= 1 if all(density.discrete for density in densities) else edges[1] - edges[0]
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


def backdrop_depends(scene: Scene, _: str) -> Hashable:
    """What lies under the thresholds, which the browser draws."""
    return (
        readings_of(scene.settings).densities or scene.problem.distributions.tobytes(),
        axis(readings_of(scene.settings)),
        scene.problem.hypotheses,
    )


def backdrop(scene: Scene) -> Plot:
    """The two densities, or the two distributions as bars, under one channel's thresholds."""
    readings, cuts, names = readings_of(scene.settings), thresholds_of(scene.settings), scene.problem.hypotheses
    if readings.densities:
        _, x, heights = _window(readings.densities)
        shapes = [(np.concatenate([x[:1], x, x[-1:]]), np.pad(row, 1)) for row in heights]
    else:
        x, heights = np.arange(len(scene.problem.symbols), dtype=float), scene.problem.distributions
        shapes = [joined(*boxes(x - 0.4 + 0.4 * j, x + 0.4 * j, 0, row)) for j, row in enumerate(heights)]
    is_density = readings.densities and not all(density.discrete for density in readings.densities)
    height = "density" if is_density else "probability"
    y = scene.held.y if scene.held and scene.held.y.label == height and heights.max() <= scene.held.y.high else None
    y = y or linear_axis(heights, height, 1.15)
    layers: dict[str, Layer] = {}
    for j, shape in enumerate(shapes):
        layers[f"H{j + 1}"] = Line(*shape, hypothesis(j), 2, label=names[j], fill=0.3)
    layers["thresholds"] = Line(
        *joined(np.column_stack([cuts, cuts]), np.tile([0, y.high], (len(cuts), 1))), "accent", 2
    )
    table: dict[str, ArrayLike] = {"reading": x} if readings.densities else {"symbol": scene.problem.symbols}
    table |= {f"{height} of {name}": row for name, row in zip(names, heights, strict=True)}
    table |= {f"threshold {i + 1}": np.full(len(x), cut) for i, cut in enumerate(cuts)}
    return Plot("Drag a threshold", axis(readings), y, layers, table, overlaid=("thresholds",))


def best_thresholds(readings: Readings, count: int) -> Array:
    """The `count` thresholds that give the largest f_α on their channel alone, to a thousandth of the first grid."""
    score, positions = scorer(readings.problem, "f_alpha"), stops(readings, 241)
    best = positions[best_cuts(readings.outputs(positions[None])[0], count + 1, score)[0] - 1]
    for zoom in range(5 if readings.densities else 0):
        offsets = (positions[1] - positions[0]) / 4**zoom * np.linspace(-1, 1, 9)
        for i in range(len(best)):
            trials = np.sort(best + np.outer(offsets, np.arange(len(best)) == i))
            best = trials[score(readings.outputs(trials)).argmax()]
    return best


def sweep(scene: Scene) -> Plot:
    """The exponents of one channel alone, as the threshold that moved last crosses the axis and the others stay."""
    readings, thresholds, unit = readings_of(scene.settings), thresholds_of(scene.settings), scene.unit
    x = axis(readings)
    if not len(thresholds):
        note = Text([x.at(0.5)], [0.5], ["Add a threshold to make this channel a threshold quantizer."], "muted")
        return Plot("", x, Axis(0, 1), {"note": note})
    moving = min(scene.settings.moved, len(thresholds) - 1)
    others = tuple(np.delete(thresholds, moving).tolist())
    positions = stops(readings, 81)
    values = _exponents_along(readings.unquantized(), tuple(positions.tolist()), others)
    if len(scene.problem.channels) == 1:
        now = scene.result.value * unit.per_nat
    else:
        now = scorer(scene.problem, "f_alpha")(readings.outputs(thresholds[None]))[0] * unit.per_nat
    y = exponent_axis(scene, np.multiply(values, unit.per_nat), now, 1.08)
    layers: dict[str, Layer] = {}
    table = {"threshold": positions}
    for row, (name, (label, colour, width, dash)) in zip(values, SWEPT.items(), strict=True):
        layers |= curve(name, positions, row * unit.per_nat, y, colour=colour, width=width, dash=dash, label=label)
        table[f"{name} ({unit.name})"] = row * unit.per_nat
    layers["now"] = marker(thresholds[moving], now, x, y, "accent")
    return Plot(f"This channel alone, as threshold {moving + 1} moves", x, y, layers, table)


@lru_cache(maxsize=8)
def _exponents_along(readings: Readings, positions: tuple[float, ...], others: tuple[float, ...]) -> list[Array]:
    """Each of `SWEPT` with one threshold at each position. It stays the same while that threshold is dragged."""
    outputs = readings.outputs(np.sort([(position, *others) for position in positions]))
    return [scorer(readings.problem, name)(outputs) for name in SWEPT]
