"""Types on each channel, set beside the hypotheses' true output distributions."""

import numpy as np
from numpy.typing import ArrayLike

from ..model.names import Names
from ..model.results import output_labels, output_positions
from ..model.validation import Array
from .palette import hypothesis
from .plot import Axis, Dots, Layer, Line, Plot, boxes, joined, linear_axis, sparse_ticks
from .scene import Scene

Types = dict[str, tuple[Array, Array, str, str]]  # name: (types, the channels' shares, marker, colour)


def beside_truth(title: str, scene: Scene, types: Types) -> Plot:
    """Some types, over bars for the true outputs P_j W_k."""
    return grouped_bars(title, scene, scene.problem.names, scene.problem.output_distributions, types)


def grouped_bars(title: str, scene: Scene, labels: Names, bars: Array, types: Types, room: int = 70) -> Plot:
    """Bars (m, K, L) for the classes, and dots for some types on the channels that they use.

    Outputs are named along the axis if that takes at most `room` characters, and otherwise only channels are.
    """
    owner, output = output_positions(labels)
    x = np.arange(len(owner)) + 0.7 * owner
    truth = bars[:, owner, output]
    width = 0.8 / len(truth)
    layers: dict[str, Layer] = {}
    table: dict[str, ArrayLike] = dict(output_labels(labels))
    for j, heights in enumerate(truth):
        left = x - 0.4 + j * width
        shapes = joined(*boxes(left, left + 0.92 * width, 0, heights))
        layers[f"H{j + 1}"] = Line(*shapes, hypothesis(j), 0, label=labels.hypotheses[j], fill=0.7)
        table[labels.hypotheses[j]] = heights
    for n, (name, (values, shares, marker, colour)) in enumerate(types.items()):
        used, heights = shares[owner] > 0, values[owner, output]
        shift = 0.8 / (len(types) + 0.5) * (n - (len(types) - 1) / 2)
        layers[f"type {n}"] = Dots(x[used] + shift, heights[used], colour, 10 if len(x) < 30 else 6, marker, name)
        table[name] = np.where(used, heights, np.nan)
    if len(labels.channels) == 1:
        ticks, names = sparse_ticks(labels.outputs[0], 10)
    elif sum(len(labels.channels[k] + labels.outputs[k][z]) + 2 for k, z in zip(owner, output, strict=True)) <= room:
        ticks, names = (
            tuple(x.round(3).tolist()),
            tuple(f"{labels.channels[k]}:{labels.outputs[k][z]}" for k, z in zip(owner, output, strict=True)),
        )
    else:
        shown, names = sparse_ticks(labels.channels, 12)
        ticks = tuple(round(float(x[owner == k].mean()), 3) for k in shown)
    across = Axis(-0.7, x[-1] + 0.7, "channel and output", ticks, names, grid=False)
    up = linear_axis([*truth.ravel(), *(values.max() for values, *_ in types.values())], "probability", 1.02)
    if scene.held and up.high <= scene.held.y.high:
        up = scene.held.y
    elif up.high >= 0.6:
        up = Axis(0, 1.04, up.label, (0, 0.25, 0.5, 0.75, 1))
    return Plot(title, across, up, layers, table)


def error_types(scene: Scene) -> Plot:
    """The most likely types behind a type-II error."""
    problem, result = scene.problem, scene.result
    first, second = problem.hypotheses
    if result.value == np.inf:
        return beside_truth(f"No sample from {second} is ever taken for {first}", scene, {})
    types = {
        f"training of {first}": (result.training_types, problem.b * (problem.alpha > 0), "diamond", hypothesis(0)),
        "test samples": (result.test_types, problem.a, "circle", "ink"),
    }
    return beside_truth(f"The likeliest way to take {second} for {first}", scene, types)
