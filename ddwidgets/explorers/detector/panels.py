"""What DetectorExplorer shows."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from ...detection import rules
from ...detection.statistics import shares, statistics
from ...model.validation import Array
from ...panels import maps, palette
from ...panels.maps import Slice
from ...panels.plot import Axis, Dots, Layer, Line, Plot, Raster, boxes, joined, linear_axis, sparse_ticks
from ...panels.scene import Figure, Readout, Scene, Settings
from ...panels.survey import DRAFT_SIDE, SIDE, lattice
from ...panels.types import grouped_bars
from . import samples

AMBIGUOUS, NO_CLASS = len(palette.HYPOTHESES), len(palette.HYPOTHESES) + 1  # places in `palette.decisions`
SMALLEST_SHOWN = 0.001  # a p-value, below which the simulation only bounds it


def counts(settings: Settings) -> tuple[Array, Array]:
    """The training counts (m, K, L) and the test counts (K, L) on show."""
    return samples.training(settings).samples.counts, samples.test(settings).sample.counts


def readout(scene: Scene) -> Readout:
    """The decision, each class's p-value at a level, and the data behind them."""
    settings, decision = scene.settings, scene.result
    chosen, labels = int(decision), [str(label) for label in decision.labels]
    if chosen == rules.REJECT:
        figures = [Figure("Decision", "reject" if len(labels) > 1 else "does not fit", "muted")]
    else:
        figures = [Figure("Decision", labels[chosen], palette.hypothesis(chosen))]
    if samples.uses_level(settings):
        for j, (label, p_value) in enumerate(zip(labels, decision.p_values, strict=True)):
            text = f"{p_value:.2g}" if p_value > SMALLEST_SHOWN else f"≤ {SMALLEST_SHOWN}"
            figures.append(Figure("p", text, palette.hypothesis(j), f"for {label}"))
    return Readout(figures, " ".join([f"{_data(settings)}: {decision.verdict()}.", *decision.notes[-1:]]))


def _data(settings: Settings) -> str:
    """How much data there is, and whose."""
    (training, test), own = counts(settings), samples.training(settings)
    unit = "readings" if own.sensors else "samples"
    tested = {
        "own": f"Your {test.sum():,.0f} test {unit}",
        "placed": f"{test.sum():,.0f} test {unit} placed by hand",
        "simulated": f"{test.sum():,.0f} test {unit} simulated from {own.labels[settings.truth]}",
    }
    trained = f"your {training.sum():,.0f}" if settings.training else f"{training.sum():,.0f} simulated"
    return f"{tested[samples.test(settings).source]}, against {trained} for training"


def against_threshold(scene: Scene) -> Plot:
    """A bar for each class's statistic, and the threshold across them."""
    decision, unit = scene.result, scene.unit
    values, limits = decision.statistics * unit.per_nat, decision.threshold * unit.per_nat
    x = np.arange(len(values), dtype=float)
    y = linear_axis([*values, *limits], f"statistic ({unit.name})", 1.5 if scene.draft else 1.15)
    y = scene.held.y if scene.held and max(*values, *limits) <= scene.held.y.high else y
    layers: dict[str, Layer] = {}
    for j, value in enumerate(values):
        shape = joined(*boxes(j - 0.33, j + 0.33, 0, value))
        layers[f"H{j + 1}"] = Line(*shape, palette.hypothesis(j), 1.5, fill=0.85 if decision.fits[j] else 0.3)
    name = f"threshold at level {scene.settings.level:.3g}" if samples.uses_level(scene.settings) else "threshold λ"
    layers["threshold"] = Line(*joined(x[:, None] + [-0.5, 0.5], limits[:, None] + [0, 0]), "ink", 1.5, "dashed", name)
    names = tuple(map(str, decision.labels))
    across = Axis(-0.5, x[-1] + 0.5, "a class fits below the line", *sparse_ticks(names, len(names)), grid=False)
    table = {"class": names, f"statistic ({unit.name})": values, f"threshold ({unit.name})": limits}
    return Plot("Statistics", across, y, layers, table)


def observed_types(scene: Scene) -> Plot:
    """The training types as bars, and the test type as dots."""
    training, test = counts(scene.settings)
    names = samples.training(scene.settings).network.names._replace(hypotheses=tuple(map(str, scene.result.labels)))
    types = {"test": (shares(test), test.sum(1), "circle", "ink")}
    return grouped_bars("Types", scene, names, shares(training), types, room=30)


def drawable_channels(settings: Settings) -> list[int]:
    """The channels whose types fill a triangle: those that are tested and have three outputs."""
    tested, network = counts(settings)[1].sum(1) > 0, samples.training(settings).network
    return [k for k, size in enumerate(network.sizes) if tested[k] and size == network.possible[k].sum() == 3]


def network_parts(settings: Settings) -> tuple[str, ...]:
    """The diagram of the problem's channels, unless the data has its own."""
    return () if settings.training and not settings.training.on_problem else ("",)


def region_channel(settings: Settings) -> int:
    """The channel whose regions are on show."""
    drawable = drawable_channels(settings)
    return settings.channel if settings.channel in drawable else drawable[0]


def region_parts(settings: Settings) -> tuple[str, ...]:
    """The one map, if any channel can have it."""
    return ("",) if drawable_channels(settings) else ()


def regions_depend(scene: Scene, _: str) -> Hashable:
    """What the regions depend on. The test type on their own channel is not among that."""
    (training, test), k = counts(scene.settings), region_channel(scene.settings)
    others, thresholds = np.delete(test, k, 0).tobytes(), scene.result.threshold.tobytes()
    names = samples.training(scene.settings).network.names
    return scene.problem, names, scene.result.labels, training.tobytes(), others, thresholds, test[k].sum(), k


def regions(scene: Scene, _: str) -> Plot:
    """The decision for each type on one three-output channel, while the other counts and the thresholds stay."""
    network, k, labels = samples.training(scene.settings).network, region_channel(scene.settings), scene.result.labels
    training, test = counts(scene.settings)
    region = Slice(network.names.outputs[k], (0, 1, 2), (0, 0, 0))
    grid = lattice("triangle", *((12, DRAFT_SIDE) if scene.draft else (40, SIDE)))
    types = region.values_at(grid.u, grid.v)
    tests = np.tile(test, (len(types), 1, 1))
    tests[:, k, :3] = types * test[k].sum()
    sampled = statistics(network.misfit, tests, training)
    rule, threshold = rules.rule_for(None, len(training)), scene.result.threshold * test.sum()

    values = (grid.spread @ np.sqrt(sampled).astype(np.float32)) ** 2  # roots are nearly linear, unlike statistics
    values = np.asfortranarray(values)  # sums over the few classes are then whole-array operations
    fits = values <= threshold + rules.TIE
    chosen, fitting = rule.choose(values, fits), fits.any(1)
    chosen = chosen.clip(max=len(labels) - 1)  # where the only class does not fit, it is drawn pale
    codes = np.where(chosen == rules.REJECT, AMBIGUOUS, chosen + NO_CLASS * ~fitting).reshape(grid.inside.shape)
    pixels = np.where(grid.inside, codes, palette.CLEAR).astype(np.uint8)

    plot = maps.landscape(region, shares(test[k, :3]), "Decision regions", None)
    layers = {"heat": Raster(pixels, palette.decisions())} | plot.layers
    for j, own in enumerate(shares(training[:, k, :3])):
        where = ([own[1] + own[2] / 2], [own[2]]) if own.any() else ([], [])
        layers[f"H{j + 1}"] = Dots(*where, palette.hypothesis(j), 11, "diamond", str(labels[j]))
    layers["point"] = layers.pop("point")
    table = dict(zip(region.columns(), types.T, strict=True))
    table["decision"] = np.array([*map(str, labels), "reject"])[rule.choose(sampled, sampled <= threshold + rules.TIE)]
    for label, column in zip(labels, sampled.T * scene.unit.per_nat / test.sum(), strict=True):
        table[f"statistic of {label} ({scene.unit.name})"] = column
    return replace(plot, layers=layers, table=table)
