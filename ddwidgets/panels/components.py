"""The pictures of one distribution and of one channel."""

from collections.abc import Collection

import numpy as np

from ..model.validation import Array
from . import palette
from .plot import Axis, Layer, Line, Plot, Raster, Text, boxes, joined, number, sparse_ticks

MATRIX_WIDTH = 0.52  # the matrix spans x from 0 to this, and the arrow diagram lies to its right
ARROW_SPAN = (0.7, 0.93)
MOST_ARROWS = 80


def bars(values: Array, labels: tuple[str, ...], locked: Collection[int], colour: str, top: float) -> Plot:
    """A bar for each symbol, on a faint track that shows where to take hold of it."""
    x = np.arange(len(values), dtype=float)
    held = np.isin(x, list(locked))

    def shapes(which: np.ndarray, tops: Array) -> tuple[Array, Array]:
        return joined(*boxes(x[which] - 0.36, x[which] + 0.36, 0, tops[which]))

    layers: dict[str, Layer] = {
        "tracks": Line(*shapes(x >= 0, np.full(len(x), top)), "muted", 0, fill=0.09),
        "bars": Line(*shapes(~held, values), colour, 1.5, fill=0.85),
        "locked": Line(*shapes(held, values), colour, 1.5, fill=0.25),
    }
    across = Axis(-0.5, len(x) - 0.5, "", *sparse_ticks(labels, 8), grid=False)
    return Plot("", across, Axis(0, top, "", (0, top / 2, top)), layers, {"symbol": labels, "probability": values})


def cell_centres(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The x of each column of the matrix, and the y of each row."""
    return (np.arange(shape[1]) + 0.5) / shape[1] * MATRIX_WIDTH, 1 - (np.arange(shape[0]) + 0.5) / shape[0]


def output_names(count: int) -> tuple[str, ...]:
    """The labels of a channel's outputs."""
    return tuple(f"z{z + 1}" for z in range(count))


def channel(matrix: Array, labels: tuple[str, ...], row: int) -> Plot:
    """The shaded matrix beside its arrow diagram, with one input picked out in both."""
    inputs, outputs = matrix.shape
    x, y = cell_centres(matrix.shape)
    ends = cell_centres((outputs, 1))[1]
    half_x, half_y = MATRIX_WIDTH / outputs / 2, 0.5 / inputs
    grid_x, grid_y = (z.ravel() for z in np.meshgrid(x, y))
    legible = inputs <= 10 and outputs <= 5
    texts = [_short(p) for p in matrix.ravel().tolist()] if legible else []

    def ticks(names: tuple[str, ...], most: int, room: int) -> tuple[list[int], tuple[str, ...]]:
        positions, short = sparse_ticks(names, most, room * min(most, len(names)))
        return [int(i) for i in positions], short

    def arrows(mask: np.ndarray, colour: str) -> Line:
        strongest = np.argsort(-np.where(mask, matrix, 0), axis=None)[: min(MOST_ARROWS, mask.sum())]
        i, z = np.unravel_index(np.sort(strongest), matrix.shape)
        tail, tip = ARROW_SPAN[0] + 0.5j * y[i], ARROW_SPAN[1] + 0.5j * ends[z]  # y is half as long as x
        back = (tail - tip) / np.abs(tail - tip)
        tip = tip + 0.012 * back
        path = np.stack([tail, tip, tip + 0.025 * back * np.exp(0.4j), tip, tip + 0.025 * back / np.exp(0.4j)], 1)
        return Line(path.real, 2 * path.imag, colour, 1.6, opacity=(0.15 + 0.85 * matrix[i, z]).round(2))

    rows, row_names = ticks(labels, 10, 4)
    columns, column_names = ticks(output_names(outputs), 6, 3)
    levels, level_names = ticks(output_names(outputs), 10, 3)
    picked = (np.arange(inputs) == row)[:, None]
    cells = boxes(grid_x - half_x, grid_x + half_x, grid_y - half_y, grid_y + half_y)
    layers: dict[str, Layer] = {
        "shade": Raster((matrix * 255).astype(np.uint8), palette.shade(), (0, MATRIX_WIDTH), smooth=False),
        "cells": Line(*(joined(*cells) if matrix.size <= 256 else ([], [])), "paper", 2),
        "row": Line(*boxes(0, MATRIX_WIDTH, y[row] - half_y, y[row] + half_y), "accent", 1.5),
        "numbers": Text(grid_x[: len(texts)], grid_y[: len(texts)], texts),
        "rows": Text(np.zeros(len(rows)), y[rows], row_names, "muted", "end", dx=-5),
        "columns": Text(x[columns], np.ones(len(columns)), column_names, "muted", dy=9),
        "arrows": arrows((matrix > 0) & ~picked, "muted"),
        "picked arrows": arrows((matrix > 0) & picked, "accent"),
        "inputs": Text(np.full(len(rows), ARROW_SPAN[0]), y[rows], row_names, "muted", "end", dx=-4),
        "outputs": Text(np.full(len(levels), ARROW_SPAN[1]), ends[levels], level_names, "muted", "start", dx=2),
    }
    table = {"symbol": labels} | dict(zip(output_names(outputs), matrix.T, strict=True))
    return Plot("", Axis(-0.11, 1.01), Axis(-0.02, 1.15), layers, table)


def _short(probability: float) -> str:
    """Two decimals, but 0 and 1 only for exactly 0 and 1."""
    if 0 < probability < 0.005 or 0.995 <= probability < 1:
        return "≈" + number(round(probability))
    return number(round(probability, 2))
