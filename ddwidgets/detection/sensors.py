"""From raw labelled readings to quantizers, counts and a problem."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..model import limits
from ..model import validation as check
from ..model.names import name_of, ranks
from ..model.problem import Problem
from ..model.sensors import cells, threshold_list
from ..model.validation import Array, InputError
from .classes import classify
from .detector import Detector
from .experiment import apportion


@dataclass(frozen=True, eq=False, repr=False)
class Sensors:
    """Quantizers on the columns of a table, and what labelled rows say about them.

    Attributes:
        columns, thresholds: what each channel reads, and where it cuts.
        labels: the classes, in the order of the hypotheses.
        problem: the classes' frequencies on the cells that the quantizers cut, for any explorer.
        training: counts (m, K, L), in which each row has gone through one channel, in the shares b.
    """

    columns: tuple[Any, ...]
    thresholds: tuple[Array, ...]
    labels: tuple[Any, ...]
    problem: Problem
    training: Array

    def detector(self, lam: float | None = None, **options: Any) -> Detector:
        """A `Detector` fitted to the training counts."""
        return Detector(self.problem, lam, labels=self.labels, **options).fit(self.training)

    def counts(self, rows: pd.DataFrame, size: int | None = None) -> Array:
        """Test counts (K, L) of some rows, each through one channel, in the shares a.

        With `size`, counts (samples, K, L) of consecutive samples of that many rows; spare rows are left out.
        """
        if size is None:
            return _tally(_outputs(rows, self.columns, self.thresholds)[None], self.problem.a, self.problem)[0]
        size = check.whole_number(size, "size", 1, len(rows))
        outputs = _outputs(rows.iloc[: len(rows) // size * size], self.columns, self.thresholds)
        return _tally(outputs.reshape(-1, size, len(self.columns)), self.problem.a, self.problem)

    def __repr__(self) -> str:
        pairs = zip(self.columns, self.thresholds, strict=True)
        cuts = "; ".join(f"{column} at {', '.join(f'{cut:g}' for cut in each)}" for column, each in pairs)
        return f"<Sensors: {cuts}; classes {list(self.labels)}>"


def from_readings(rows: pd.DataFrame, label: Any, quantizers: Any, *, labels: Any = None, **fields: Any) -> Sensors:
    """Build channels, training counts and a `Problem` from a table of labelled readings.

    Each class gains one imaginary sample, spread over the cells, so that an output that was merely not seen
    does not make an exponent infinite. Other keywords, such as `alpha` and `lam`, go to `Problem`.

    Args:
        rows: one reading of every column in each row.
        label: the column that names each row's class.
        quantizers: a dict, or a list of pairs, from a column to a number of levels (cut at quantiles) or to a
            list of thresholds. Each pair is one channel.
        labels: the classes in order; the first is H1. Default: sorted, with numbers by value.

    >>> rows = pd.DataFrame({"heat": [1, 2, 3, 4, 5, 6, 7, 8], "state": ["ok"] * 4 + ["worn"] * 4})
    >>> from_readings(rows, "state", {"heat": 2})
    <Sensors: heat at 4.5; classes ['ok', 'worn']>
    """
    if not isinstance(rows, pd.DataFrame) or label not in rows or not len(rows):
        raise InputError(f"rows must be a DataFrame with some rows and the label column {label!r}.")
    pairs = list(quantizers.items() if isinstance(quantizers, Mapping) else quantizers)
    if not pairs or any(not isinstance(pair, tuple | list) or len(pair) != 2 for pair in pairs):
        raise InputError('quantizers must pair each column with its levels or thresholds, as in {"heat": 4}.')
    columns, thresholds = tuple(column for column, _ in pairs), tuple(_thresholds(rows, *pair) for pair in pairs)
    labels, classes = classify(rows[label], labels, f"the column {label!r}")
    check.at_most(len(labels), limits.HYPOTHESES, f"The column {label!r}", "classes")
    if (classes < 0).any():
        raise InputError(f"In row {rows.index[int(classes.argmin())]}, {label} is missing or not among {list(labels)}.")
    if not (sizes := np.bincount(classes, minlength=len(labels))).all():
        raise InputError(f"No row has the label {labels[sizes.argmin()]!r}. Remove it from labels.")

    read = list(dict.fromkeys(columns))
    grids = [cells([cuts for column, cuts in zip(columns, thresholds, strict=True) if column == c]) for c in read]
    shape = [len(names) for _, _, names in grids]
    check.at_most(math.prod(shape), limits.SYMBOLS, "quantizers", "cells in all")
    cell = np.ravel_multi_index(tuple(_outputs(rows, read, [edges for edges, _, _ in grids]).T), shape)
    table = np.bincount(classes * math.prod(shape) + cell, minlength=len(labels) * math.prod(shape))
    table = (table.reshape(len(labels), -1) + 1 / math.prod(shape)) / (sizes[:, None] + 1)
    places = np.indices(shape).reshape(len(shape), -1)
    channels = [grids[read.index(c)][1][columns[:k].count(c)][places[read.index(c)]] for k, c in enumerate(columns)]
    symbols = (
        grids[0][2] if len(read) == 1 else ["·".join(str(i + 1) for i in at) for at in product(*map(range, shape))]
    )
    names = {
        "symbols": symbols,
        "hypotheses": labels,
        "channel_names": _channel_names(columns),
        "output_names": [cells([cuts])[2] for cuts in thresholds],
    }
    problem = Problem(table, channels, **names | fields)
    outputs = _outputs(rows, columns, thresholds)
    training = np.concatenate([_tally(outputs[classes == j][None], problem.b, problem) for j in range(len(labels))])
    return Sensors(columns, thresholds, tuple(labels), problem, check.frozen(training))


def _channel_names(columns: tuple[Any, ...]) -> list[str]:
    """Each channel is named after its column, with a number if that column has several."""
    return [
        name_of(column) + (f" {columns[: k + 1].count(column)}" if columns.count(column) > 1 else "")
        for k, column in enumerate(columns)
    ]


def _readings(rows: pd.DataFrame, column: Any) -> Array:
    if column not in rows:
        raise InputError(f"rows has no column {column!r}. Use one of: {', '.join(map(str, rows.columns[:20]))}.")
    values = pd.to_numeric(rows[column], errors="coerce").to_numpy(float, na_value=np.nan)
    usable = np.isfinite(values) & rows[column].notna().to_numpy()  # as a number, NaT is the least integer
    if not usable.all():
        i = int(usable.argmin())
        raise InputError(f"In row {rows.index[i]}, {column} is {rows[column].iloc[i]}. Give a number, or drop the row.")
    return values


def _thresholds(rows: pd.DataFrame, column: Any, how: Any) -> Array:
    if np.iterable(how):
        return threshold_list(how, f"quantizers[{column!r}]")
    levels = check.whole_number(how, f"quantizers[{column!r}], as a number of levels,", 2, limits.OUTPUTS)
    values, counts = np.unique(_readings(rows, column), return_counts=True)
    if len(values) == 1:
        raise InputError(f"The column {column!r} holds one value only. Choose a column that varies.")
    below = counts.cumsum()[:-1] / counts.sum()  # cut between distinct values, as near each quantile as ties allow
    gaps = np.unique([np.abs(below - level / levels).argmin() for level in range(1, levels)])
    return values[gaps] / 2 + values[gaps + 1] / 2


def _outputs(rows: pd.DataFrame, columns: Any, thresholds: Any) -> np.ndarray:
    """(rows, K): how many of its thresholds each reading exceeds."""
    pairs = zip(columns, thresholds, strict=True)
    return np.column_stack([np.searchsorted(cuts, _readings(rows, column)) for column, cuts in pairs])


def _tally(outputs: np.ndarray, shares: Array, problem: Problem) -> Array:
    """Counts (samples, K, L) of (samples, rows, K) outputs. The channels take turns, so that a drift hits all alike."""
    samples, size, count = outputs.shape
    sizes, width = apportion(size, shares, problem.channel_names), problem.channel_stack.shape[-1]
    turns = np.concatenate([(np.arange(n) + 0.5) / n for n in sizes if n] or [np.empty(0)])
    channel = np.repeat(np.arange(count), sizes)
    channel = channel[np.lexsort((ranks(problem.channel_names)[channel], turns))]
    places = (np.arange(samples)[:, None] * count + channel) * width + outputs[:, np.arange(size), channel]
    return np.bincount(places.ravel(), minlength=samples * count * width).reshape(samples, count, width).astype(float)
