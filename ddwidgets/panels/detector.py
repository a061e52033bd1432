"""What DetectorExplorer shows."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..detection import rules
from ..detection.drawing import draw
from ..detection.statistics import shares, statistics
from ..model.problem import Problem
from ..model.validation import Array
from . import maps, palette
from .lattice import SIDE, lattice
from .plot import Axis, Dots, Layer, Line, Plot, Raster, boxes, joined, linear_axis, sparse_ticks
from .scene import Figure, Readout, Scene, Settings
from .slices import Slice
from .survey import DRAFT_SIDE
from .types import grouped_bars

AMBIGUOUS, NO_CLASS = len(palette.HYPOTHESES), len(palette.HYPOTHESES) + 1  # places in `palette.decisions`


class Data(NamedTuple):
    """The user's own counts as nested tuples, their classes if they are for training, and reasons to doubt them."""

    counts: tuple
    labels: tuple[object, ...] = ()
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=4)
def _drawn(problem: Problem, n: int, truth: int, seed: int) -> tuple[Array, Array]:
    return draw(problem, n, truth, seed)


def counts(settings: Settings) -> tuple[Array, Array]:
    """The training counts (m, K, L) and the test counts (K, L) on show."""
    own_test = settings.placed or settings.test
    if not (settings.training and own_test):
        training, test = _drawn(settings.problem.without("lam"), settings.n, settings.truth, settings.seed)
    return (
        np.array(settings.training.counts, float) if settings.training else training,
        np.array(own_test.counts, float) if own_test else test,
    )


def readout(scene: Scene) -> Readout:
    """The decision, and the data behind it."""
    settings, decision = scene.settings, scene.result
    training, test = counts(settings)
    chosen = int(decision)
    source = f"drawn from {scene.problem.hypotheses[settings.truth]}"
    source = "placed by hand" if settings.placed else "of your own" if settings.test else source
    sentence = f"{test.sum():,.0f} test samples {source}, and {training.sum():,.0f} for training: {decision.verdict()}."
    notes = [note for data in (settings.training, settings.test) if data for note in data.notes]
    if chosen == rules.REJECT:
        figure = Figure("Decision", "reject", "muted")
    else:
        figure = Figure("Decision", str(decision.label), palette.hypothesis(chosen))
    return Readout([figure], " ".join([sentence, *notes[:1]]))


def against_threshold(scene: Scene) -> Plot:
    """A bar for each class's statistic, and the threshold across them."""
    decision, unit = scene.result, scene.unit
    values, limit = decision.statistics * unit.per_nat, decision.threshold[0] * unit.per_nat
    x = np.arange(len(values), dtype=float)
    y = linear_axis([*values, limit], f"statistic ({unit.name})", 1.5 if scene.draft else 1.15)
    y = scene.held.y if scene.held and max(*values, limit) <= scene.held.y.high else y
    layers: dict[str, Layer] = {}
    for j, value in enumerate(values):
        shape = joined(*boxes(j - 0.33, j + 0.33, 0, value))
        layers[f"H{j + 1}"] = Line(*shape, palette.hypothesis(j), 1.5, fill=0.85 if decision.fits[j] else 0.3)
    layers["threshold"] = Line([-0.5, x[-1] + 0.5], [limit, limit], "ink", 1.5, "dashed", "threshold λ")
    names = tuple(map(str, decision.labels))
    across = Axis(-0.5, x[-1] + 0.5, "a class fits below the line", *sparse_ticks(names, len(names)), grid=False)
    table = {"class": names, f"statistic ({unit.name})": values, f"threshold ({unit.name})": np.full(len(x), limit)}
    return Plot("Statistics", across, y, layers, table)


def observed_types(scene: Scene) -> Plot:
    """The training types as bars, and the test type as dots."""
    training, test = counts(scene.settings)
    names = scene.problem.names._replace(hypotheses=tuple(map(str, scene.result.labels)))
    types = {"test": (shares(test), test.sum(1), "circle", "ink")}
    return grouped_bars("Types", scene, names, shares(training), types, room=30)


def drawable_channels(settings: Settings) -> list[int]:
    """The channels whose types fill a triangle: those that are tested and have three outputs."""
    tested = counts(settings)[1].sum(1) > 0
    return [k for k, w in enumerate(settings.problem.channels) if tested[k] and w.shape[1] == 3 and w.any(0).all()]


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
    return scene.problem, scene.result.labels, training.tobytes(), np.delete(test, k, 0).tobytes(), test[k].sum(), k


def regions(scene: Scene, _: str) -> Plot:
    """The decision for each type on one three-output channel, while the other channels keep their counts."""
    problem, k, labels = scene.problem, region_channel(scene.settings), scene.result.labels
    training, test = counts(scene.settings)
    region = Slice(problem.output_names[k], (0, 1, 2), (0, 0, 0))
    grid = lattice("triangle", *((12, DRAFT_SIDE) if scene.draft else (40, SIDE)))
    types = region.values_at(grid.u, grid.v)
    tests = np.tile(test, (len(types), 1, 1))
    tests[:, k, :3] = types * test[k].sum()
    sampled = statistics(problem.channel_stack, tests, training)
    rule, threshold = rules.rule_for(None, len(training)), problem.lam * test.sum()

    values = (grid.spread @ np.sqrt(sampled).astype(np.float32)) ** 2  # roots are nearly linear, unlike statistics
    values = np.asfortranarray(values)  # sums over the few classes are then whole-array operations
    chosen, fitting = rules.apply(rule, values, threshold), (values <= threshold + rules.TIE).any(1)
    codes = np.where(chosen == rules.REJECT, AMBIGUOUS, chosen + NO_CLASS * ~fitting).reshape(grid.inside.shape)
    pixels = np.where(grid.inside, codes, palette.CLEAR).astype(np.uint8)

    plot = maps.landscape(region, shares(test[k, :3]), "Decision regions", None)
    layers = {"heat": Raster(pixels, palette.decisions())} | plot.layers
    for j, own in enumerate(shares(training[:, k, :3])):
        where = ([own[1] + own[2] / 2], [own[2]]) if own.any() else ([], [])
        layers[f"H{j + 1}"] = Dots(*where, palette.hypothesis(j), 11, "diamond", str(labels[j]))
    layers["point"] = layers.pop("point")
    table = dict(zip(region.columns(), types.T, strict=True))
    table["decision"] = np.array([*map(str, labels), "reject"])[rules.apply(rule, sampled, threshold)]
    for label, column in zip(labels, sampled.T * scene.unit.per_nat / test.sum(), strict=True):
        table[f"statistic of {label} ({scene.unit.name})"] = column
    return replace(plot, layers=layers, table=table)
