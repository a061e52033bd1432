"""Which change would help most, and how far a distribution can be misjudged.

The derivatives choose each change. Its effect is then solved for, so that no number here is a linear guess.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..exponents.quantities import quantity_named
from ..exponents.sensitivities import Sensitivities, sensitivities
from ..model import limits
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.program import ACCURACY
from .curves import cached, curve, exponent_axis, level
from .palette import hypothesis
from .plot import Axis, Layer, Line, Plot, Text, boxes, joined, linear_axis, number
from .scene import Scene

STEP = 0.1  # the share of α, of λ or of a row that a change moves
MOST_MISJUDGED = 0.2  # in total variation
DISTANCES = np.linspace(0, MOST_MISJUDGED, 21)
LONGEST_NAME = 14  # characters of a user's name that fit beside a bar

_slopes = cached()(sensitivities)


def best_changes(scene: Scene, quantity: str) -> Plot:
    """What the exponent gains from the best small change of each kind."""
    slopes = _slopes(scene.problem, quantity)
    if not 0 < slopes.value < np.inf:
        return _flat("Which change helps most", slopes.value, "so it has no slope to follow")
    changes = _changes(slopes, uses_lam=quantity != "bayes_exponent")
    gains = np.array([_least(quantity, scene.problem, **change) for change in changes.values()]) - slopes.value
    gains = np.where(np.abs(gains) > 2 * ACCURACY * max(1, slopes.value), gains, 0) * scene.unit.per_nat

    order = np.argsort(gains, kind="stable")
    texts, gains, rows = [list(changes)[i] for i in order], gains[order], np.arange(len(order))
    x = linear_axis(gains, f"gain in the exponent ({scene.unit.name})")
    if (held := _held(scene)) and x.high <= held.x.high:
        x = held.x
    amounts = [f"{text}: {'+' * (gain > 0)}{number(gain, 2)}" for text, gain in zip(texts, gains.tolist(), strict=True)]
    layers: dict[str, Layer] = {
        "bars": Line(*joined(*boxes(0, gains.clip(0, x.high), rows + 0.08, rows + 0.92)), "accent", 0, fill=0.3),
        "names": Text(np.zeros(len(rows)), rows + 0.5, amounts, align="start", dx=6),
    }
    table = {"change": texts[::-1], f"gain ({scene.unit.name})": gains[::-1]}
    return Plot("Which change helps most", x, Axis(0, len(rows)), layers, table)


def _held(scene: Scene) -> Plot | None:
    """The plot whose axes should stay, unless it was a note with none."""
    return scene.held if scene.held and scene.held.x.ticks else None


def _flat(title: str, value: float, consequence: str) -> Plot:
    note = Text([0.5, 0.5], [0.6, 0.45], [f"The exponent is {number(value)} here,", f"{consequence}."], "muted")
    return Plot(title, Axis(0, 1), Axis(0, 1), {"note": note}, {"exponent": [value]})


def _changes(slopes: Sensitivities, uses_lam: bool) -> dict[str, dict[str, ArrayLike]]:
    """Each change in words, and as fields of the problem."""
    problem, percent = slopes.problem, f"{STEP:.0%}"
    channels, symbols = ([text[:LONGEST_NAME] for text in texts] for texts in (problem.channel_names, problem.symbols))
    changes: dict[str, dict[str, ArrayLike]] = {}
    if problem.alpha * (1 + STEP) <= limits.ALPHA:
        changes[f"{percent} more training data"] = {"alpha": problem.alpha * (1 + STEP)}
    if uses_lam:
        changes[f"λ {percent} lower"] = {"lam": problem.lam * (1 - STEP)}
    for field, samples in (("a", "tests"), ("b", "training")) if len(channels) > 1 else ():
        k = int(getattr(slopes, field).argmax())
        changes[f"{percent} of {samples} moved to {channels[k]}"] = {field: _towards(getattr(problem, field), k)}

    k = int(np.argmax([matrix.max() for matrix in slopes.channels]))
    x, z = np.unravel_index(slopes.channels[k].argmax(), slopes.channels[k].shape)
    matrices = [matrix.copy() for matrix in problem.channels]
    matrices[k][x] = _towards(matrices[k][x], int(z))
    output = problem.names.outputs[k][z][:LONGEST_NAME]
    changes[f"{channels[k]} sends {percent} of {symbols[x]} to {output}"] = {"channels": matrices}
    return changes


def _towards(row: Array, entry: int) -> Array:
    return (1 - STEP) * row + STEP * np.eye(len(row))[entry]


def misjudged(scene: Scene, quantity: str) -> Plot:
    """The exponent as one distribution at a time moves in the direction that costs most at first."""
    problem, unit = scene.problem, scene.unit
    slopes = _slopes(problem, quantity)
    if not 0 < slopes.value < np.inf:
        return _flat("If a distribution is misjudged", slopes.value, "so no direction is the worst")
    tables = np.tile(problem.distributions, (len(problem.hypotheses), len(DISTANCES), 1, 1))
    for j, row in enumerate(problem.distributions):
        tables[j, :, j] = _steepest_descent(row, slopes.distributions[j])
    values = _least(quantity, problem, distributions=tables) * unit.per_nat
    half = slopes.value * unit.per_nat / 2

    x = Axis(0, MOST_MISJUDGED, "probability misplaced", (0, 0.05, 0.1, 0.15, 0.2))
    y = exponent_axis(scene._replace(held=_held(scene)), values[:, 0], 2 * half)
    layers: dict[str, Layer] = {"half": level(half, x, "half the exponent")}
    for j, label in enumerate(problem.hypotheses):
        layers |= curve(f"H{j + 1}", DISTANCES, values[j], y, colour=hypothesis(j), label=label)
    table = {"misplaced": DISTANCES} | {
        f"{label} ({unit.name})": values[j] for j, label in enumerate(problem.hypotheses)
    }
    return Plot("If a distribution is misjudged", x, y, layers, table)


def _steepest_descent(row: Array, slopes: Array) -> Array:
    """(distances, M): probability moves to the symbol of the lowest slope, from the highest ones first."""
    *givers, taker = np.argsort(-slopes, kind="stable")
    held = row[givers]
    given = np.clip(DISTANCES[:, None] - (np.cumsum(held) - held), 0, held)
    moved = np.tile(row, (len(DISTANCES), 1))
    moved[:, givers] -= given
    moved[:, taker] += given.sum(1)
    return moved


def _least(quantity: str, problem: Problem, **fields: ArrayLike) -> Array:
    """A quantity's values, or for rejection the smallest exponent's."""
    values = quantity_named(quantity, "quantity").certified(problem, **fields).value
    return values.min(-1) if quantity == "rejection_exponents" else values


PLOTS = {"changes": best_changes, "misjudged": misjudged}
