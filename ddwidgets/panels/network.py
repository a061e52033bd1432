"""A diagram of the network: the source, the sensors behind each channel, and the fusion centre."""

import numpy as np

from .plot import Axis, Layer, Line, Plot, Text, boxes, joined, number, shortened
from .scene import Scene

MOST_ROWS = 6  # past this, the least used channels share the last row
SOURCE, SENSORS, CENTRE = (0.0, 0.17), (0.33, 0.67), (0.83, 1.0)  # the left and right of each column of boxes
FULL_BAND = 0.15  # the thickness of a band that carries every sample
_ALONG = np.linspace(0, 1, 13)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


def diagram(scene: Scene) -> Plot:
    """Bands as thick as the shares a and b run from the source, through each channel, to the fusion centre."""
    problem = scene.problem
    names, shares = _rows(problem.channel_names, np.array([problem.a, problem.b * (problem.alpha > 0)]))
    middles = 1 - (np.arange(len(names)) + 0.5) / len(names)
    half = min(0.17, 0.42 / len(names))
    layers: dict[str, Layer] = {}
    test, training = shares * FULL_BAND
    tops = (
        0.5 + (test + training).sum() / 2 - np.cumsum(test + training) + test + training
    )  # where they leave the source
    label = f"training samples, b (α = {number(problem.alpha)})"
    layers["test"] = Line(*_bands(tops - test, middles, test), "accent", 0, label="test samples, a", fill=0.65)
    layers["training"] = Line(*_bands(tops - test, middles, -training), "muted", 0, label=label, fill=0.35)
    ends = boxes([SOURCE[0], CENTRE[0]], [SOURCE[1], CENTRE[1]], 0.3, 0.7)
    layers["ends"] = Line(*joined(*ends), "muted", 1.5, fill=0.08)
    layers["sensors"] = Line(*joined(*boxes(*SENSORS, middles - half, middles + half)), "muted", 1.5, fill=0.08)

    choices = " or ".join(problem.hypotheses) if len(problem.hypotheses) == 2 else f"{len(problem.hypotheses)} classes"
    source, centre = np.mean(SOURCE), np.mean(CENTRE)
    layers["titles"] = Text([source, centre, centre], [0.5, 0.55, 0.45], ["Source", "Fusion", "centre"], size=12)
    layers["choices"] = Text([SOURCE[0]], [0.23], [shortened(choices, 22)], "muted", "start", size=10)
    texts = [f"{shortened(name, 12)}: {a:.0%}, {b:.0%}" for name, a, b in zip(names, *shares, strict=True)]
    layers["names"] = Text(np.full(len(names), np.mean(SENSORS)), middles, texts)
    table = {"channel": problem.channel_names, "test share a": problem.a, "training share b": problem.b}
    return Plot("Shares of the sensors on each channel", Axis(-0.01, 1.01), Axis(0, 1), layers, table)


def _rows(names: tuple[str, ...], shares: np.ndarray) -> tuple[list[str], np.ndarray]:
    if len(names) <= MOST_ROWS:
        return list(names), shares
    busiest = np.sort(np.argsort(-shares.sum(0), kind="stable")[: MOST_ROWS - 1])
    rest = np.delete(shares, busiest, 1).sum(1)
    return [*(names[k] for k in busiest), f"{len(names) - len(busiest)} more"], np.column_stack(
        [shares[:, busiest], rest]
    )


def _bands(starts: np.ndarray, middles: np.ndarray, thickness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a band in from the source and one out to the centre, on one side of the line to its box."""
    edge = starts[:, None] * (1 - _EASED) + middles[:, None] * _EASED
    y = np.hstack([edge, edge[:, ::-1] + thickness[:, None]])
    there_and_back = np.append(_ALONG, _ALONG[::-1])
    inward = SOURCE[1] + (SENSORS[0] - SOURCE[1]) * there_and_back
    outward = CENTRE[0] + (SENSORS[1] - CENTRE[0]) * there_and_back
    return joined(np.repeat([inward, outward], len(y), axis=0), np.vstack([y, y]))
