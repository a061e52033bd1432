"""What DetectorExplorer shows."""

import numpy as np

from ..detection import rules
from ..detection.decision import Decision
from ..detection.statistics import shares, statistics
from ..model.problem import Problem
from ..model.validation import Array
from . import palette
from .lattice import lattice
from .plot import Axis, Dots, Layer, Line, Plot, Raster, Unit, boxes, joined, linear_axis, number
from .types import grouped_bars

AMBIGUOUS, NO_CLASS = len(palette.HYPOTHESES), len(palette.HYPOTHESES) + 1


def against_threshold(problem: Problem, decision: Decision, unit: Unit) -> Plot:
    """A bar for each class's statistic, and the threshold across them."""
    values, limit = decision.statistics * unit.per_nat, decision.threshold[0] * unit.per_nat
    x, y = np.arange(len(values), dtype=float), linear_axis([*values, limit], f"statistic ({unit.name})", 1.15)
    layers: dict[str, Layer] = {}
    for j, value in enumerate(values):
        shape = joined(*boxes(j - 0.33, j + 0.33, 0, value))
        layers[f"H{j + 1}"] = Line(*shape, palette.hypothesis(j), 1.5, fill=0.85 if decision.fits[j] else 0.3)
    layers["threshold"] = Line([-0.5, x[-1] + 0.5], [limit, limit], "ink", 1.5, "dashed", "threshold λ")
    names = tuple(f"{decision.labels[j]}" + f": {number(value, 2)}" * (len(x) < 4) for j, value in enumerate(values))
    across = Axis(-0.5, x[-1] + 0.5, "a class fits below the line", tuple(x.tolist()), names, grid=False)
    return Plot("Statistics", across, y, layers, {"class": decision.labels, f"statistic ({unit.name})": values})


def observed_types(problem: Problem, training: Array, test: Array, labels: tuple[str, ...]) -> Plot:
    """The training types as bars, and the test type as dots."""
    types = {"test": (shares(test), test.sum(1), "circle", "ink")}
    return grouped_bars("Types", problem.names._replace(hypotheses=labels), shares(training), types, room=4)


def regions(problem: Problem, training: Array, test: Array, k: int, rule: str, steps: int) -> dict[str, Layer]:
    """The decision for each type on the three-output channel k, while the other channels keep their counts."""
    channels, grid = problem.channel_stack, lattice("triangle", steps)
    tests = np.tile(test, (len(grid.u), 1, 1))
    tests[:, k, :3] = np.column_stack([np.maximum(1 - grid.u - grid.v, 0), grid.u, grid.v]) * test[k].sum()
    roots = np.sqrt(statistics(channels, tests, training)).astype(np.float32)  # nearly linear, unlike the statistics
    values, threshold = (grid.spread @ roots) ** 2, problem.lam * test.sum()
    chosen = rules.apply(rule, values, threshold)
    fitting = (values <= threshold + rules.TIE).any(1)
    codes = np.where(chosen == rules.REJECT, AMBIGUOUS, chosen + NO_CLASS * ~fitting).reshape(grid.inside.shape)
    layers: dict[str, Layer] = {"heat": Raster(np.where(grid.inside, codes, 255).astype(np.uint8), palette.decisions())}
    own = shares(training[:, k, :3])
    for j, point in enumerate(own):
        where = ([point[1] + point[2] / 2], [point[2]]) if point.any() else ([], [])
        layers[f"H{j + 1}"] = Dots(*where, palette.hypothesis(j), 10, "diamond")
    return layers
