"""The quantizer on one column of a table, and the symbols that several of them cut together."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import rel_entr

from ..design.quantizers import Quantizer
from ..detection.statistics import UNREAD, Outputs, shares, tally
from ..model import limits
from ..model import validation as check
from ..model.names import OUTPUTS, Lookup, listed, name_list, name_of
from ..model.parsing import as_number
from ..model.partitions import additive_cuts, run_totals
from ..model.thresholds import cells, named_edges, threshold_list
from ..model.validation import Array, InputError
from ..solver.program import Indices

if TYPE_CHECKING:  # the reader imports pandas, which is slow
    from ..tables.columns import Column, Numbers

LEVELS = 4  # by default: enough to see a change of spread as well as a shift
MOST_CATEGORIES = 16  # by default; rarer ones would mostly add noise
CANDIDATES = 32  # the cells among whose edges the labels choose; more would gain little, and fit more noise
OTHER = "other"


class Search(NamedTuple):
    """A search for `levels` outputs. If the cells are `ordered`, each output is a run of them."""

    levels: int
    ordered: bool

    def merge(self, counts: Array) -> Indices:
        """The output of each cell that tells most about the class, from counts (m, cells). Classes weigh the same."""
        table = smoothed(counts)
        order = np.arange(table.shape[1]) if self.ordered else _by_profile(table)
        runs = run_totals(table[:, order])
        information = rel_entr(runs, runs.mean(0)).sum(0)
        cuts = additive_cuts(information, min(self.levels, len(order)) - 1)
        return np.searchsorted(cuts, np.argsort(order), side="right")

    def matrix(self, counts: Array) -> Array:
        """The same as a channel (cells, levels)."""
        return np.eye(self.levels)[self.merge(counts)]


def smoothed(counts: Array) -> Array:
    """Frequencies after each class gains one imaginary sample, spread over the cells, so that none is impossible."""
    return shares(counts + 1 / counts.shape[-1])


def _by_profile(table: Array) -> Indices:
    """The cells along the first axis of a correspondence analysis. For two classes, that is by likelihood ratio."""
    mean = table.mean(0)
    axis = np.linalg.svd((table - mean) / np.sqrt(mean), full_matrices=False).U[:, 0]
    return np.argsort(np.copysign(1, axis[-1]) * axis @ table / mean, kind="stable")


@dataclass(frozen=True, eq=False)
class Sensor:
    """One channel. A reading falls in a cell, which is an interval between `edges` or one of `categories`.

    Attributes:
        merge: the output of each cell.
        search: what chose `merge` from the labels, if anything did.
        spelling: the unit, decimal mark and sentinels of the training's numbers, without the numbers.
    """

    name: Hashable
    edges: Array | None
    categories: tuple[str, ...]
    merge: Indices
    search: Search | None = None
    spelling: "Numbers | None" = None

    @property
    def channel(self) -> Array:
        """(cells, outputs)."""
        return np.eye(self.merge.max() + 1)[self.merge]

    @property
    def thresholds(self) -> Array:
        """The readings at which the output changes."""
        return np.empty(0) if self.edges is None else self.edges[np.diff(self.merge) != 0]

    def output_names(self) -> list[str]:
        """Each output's intervals or categories."""
        if self.edges is None:
            names, outputs = self.categories, self.merge
        else:
            names, outputs = cells([self.thresholds])[2], self.merge[np.append(True, np.diff(self.merge) != 0)]  # type: ignore[assignment]
        members = ([name for name, own in zip(names, outputs, strict=True) if own == z] for z in np.unique(outputs))
        return [" or ".join(own) if len(own) <= 3 else f"{own[0]} or {len(own) - 1} more" for own in members]

    def cells_of(self, column: "Column") -> tuple[Outputs, tuple[str, ...]]:
        """The cell of each reading, or UNREAD where it is missing; and notes on the latter."""
        if self.edges is not None:
            found = column.numbers_like(self.spelling) if self.spelling else column.numbers
            places = np.where(np.isnan(found.values), UNREAD, np.searchsorted(self.edges, found.values))
            return places.astype(np.int16), found.notes
        (codes, texts), known = column.written, Lookup(self.categories, OUTPUTS, by_position=False)
        places = np.array([known.find(text) for text in texts], np.int16)[codes]
        is_missing = (places < 0) & (column.labels.codes < 0)
        places[(places < 0) & ~is_missing] = known.find(OTHER)
        if (is_unknown := (places < 0) & ~is_missing).any():
            raise InputError(
                f"{column.place(int(is_unknown.argmax()))}, which is none of {listed(self.categories)}. "
                f"Correct it, or list the column's categories in quantizers, with it or with {OTHER!r}."
            )
        return places, column.missing_notes(is_missing)

    def trained_on(self, column: "Column") -> "Sensor":
        """The same, which reads later numbers as this column's were read."""
        return (
            self
            if self.edges is None
            else replace(self, spelling=column.numbers._replace(values=np.empty(0), notes=()))
        )

    def outputs_of(self, cells: Outputs) -> Outputs:
        """The output of each cell, or UNREAD."""
        return np.append(self.merge, UNREAD).astype(np.int16)[cells]

    def chosen_on(self, cells: Outputs, classes: Indices) -> "Sensor":
        """With its search, if it has one, made on rows that have these cells and classes."""
        if self.search is None:
            return self
        counts = tally(cells[:, None], classes, (classes.max() + 1, len(self.merge)))[:, 0]
        return replace(self, merge=self.search.merge(counts))

    def __str__(self) -> str:
        if self.edges is None:
            return f"{self.name} as {listed(self.output_names())}"
        return f"{self.name} at {', '.join(f'{cut:g}' for cut in self.thresholds)}"


def design(column: "Column", how: object, classes: Indices | None) -> Sensor:
    """The quantizer that `how` asks for. With each row's class, a number of levels is cut where the labels say."""
    name, field = column.name, f"quantizers[{column.name!r}]"
    if isinstance(how, Quantizer):
        return _designed(column, how, field)
    if not np.iterable(how) or isinstance(how, str):
        return _in_levels(column, how, field, classes)
    if any(isinstance(item, str) and as_number(item) is None for item in how):
        return _plain(name, None, name_list(how, field))
    return _plain(name, _thresholds(how, field))


def _in_levels(column: "Column", how: object, field: str, classes: Indices | None) -> Sensor:
    name, is_numeric = column.name, column.holds_numbers
    default = LEVELS if is_numeric or classes is not None else MOST_CATEGORIES
    levels = check.whole_number(default if how is None else how, f"{field}, as a number of levels,", 2, limits.OUTPUTS)
    most = levels if classes is None else max(levels, CANDIDATES)
    edges = quantile_cuts(column.numbers.values, most) if is_numeric else None
    fine = _plain(name, edges, () if is_numeric else _common(column, most))
    if len(fine.merge) < 2:
        raise InputError(f"The column {name!r} holds one value only. Choose a column that varies.")
    if classes is None or len(fine.merge) <= levels:
        return fine
    return replace(fine, search=Search(levels, ordered=is_numeric)).chosen_on(fine.cells_of(column)[0], classes)


def quantile_cuts(values: Array, levels: int) -> Array:
    """Cuts between distinct values, as near each quantile as ties allow, and as many as there is room for.

    >>> quantile_cuts(np.repeat([0, 1, 2], [160, 20, 20]), 3)
    array([0.5, 1.5])
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return np.empty(0)
    below = counts.cumsum()[:-1] / counts.sum()
    gaps = {int(np.abs(below - level / levels).argmin()) for level in range(1, levels)}
    while len(gaps) < min(
        levels - 1, len(below)
    ):  # ties made two cuts one, so add that which splits a cell most evenly
        taken = np.array([0, *below[sorted(gaps)], 1])
        after = np.searchsorted(taken, below)
        gaps.add(int(np.minimum(below - taken[after - 1], taken[after] - below).argmax()))
    return np.array([_between(*distinct[gap : gap + 2].tolist()) for gap in sorted(gaps)])


def _between(low: float, high: float) -> float:
    """About halfway, with no more digits than it takes, since cells are named after their edges."""
    middle = round(low / 2 + high / 2, max(1, 1 - math.floor(math.log10(min(high - low, 1)))))
    return middle if low <= middle < high else low


def _plain(name: Hashable, edges: Array | None, names: tuple[str, ...] = ()) -> Sensor:
    """An output for each cell."""
    count = len(names) if edges is None else len(edges) + 1
    check.at_most(count, limits.OUTPUTS, f"quantizers[{name!r}]", "levels")
    return Sensor(name, edges, names, np.arange(count))


def _common(column: "Column", most: int) -> tuple[str, ...]:
    """A column's categories; past `most`, the rarest become one."""
    names, codes = column.categories.names, column.categories.codes
    if len(names) <= most:
        return tuple(names)
    commonest = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: most - 1])
    return (*(names[i] for i in commonest if names[i].casefold() != OTHER), OTHER)


def _thresholds(given: object, field: str) -> Array:
    cuts, raw = threshold_list(given, field), np.asarray(given)
    if raw.dtype.kind in "iu" and not np.array_equal(raw, cuts) and np.array_equal(cuts, np.arange(len(cuts))):
        raise InputError(
            f"{field} looks like a quantizer's outputs, and would be read as thresholds. "
            "Pass the result of best_quantizer itself, or thresholds that rise."
        )
    return cuts


def _designed(column: "Column", quantizer: Quantizer, field: str) -> Sensor:
    """From a quantizer that was designed on this column's cells, and so presumably on these rows."""
    edges, names = named_edges(quantizer.problem), quantizer.problem.symbols
    if edges is None and not set(names) & set(column.labels.names):
        raise InputError(
            f"{field} was designed on the symbols {listed(names)}, not on this column's intervals or categories. "
            "Design it on the problem of this one column."
        )
    merge = np.unique(quantizer.outputs, return_inverse=True)[1]
    search = Search(int(merge.max()) + 1, ordered=False)
    return Sensor(column.name, edges, names if edges is None else (), merge, search)


@dataclass(frozen=True, eq=False)
class Alphabets:
    """A source for each column that is read, whose symbols are the cells that its quantizers cut together.

    Attributes:
        grids: for each source, a quantizer with an output for each symbol.
        sources: the source of each channel.
        channels: each channel's matrix, on the symbols of its own source.
    """

    grids: tuple[Sensor, ...]
    sources: tuple[int, ...]
    channels: tuple[Array, ...]

    @classmethod
    def of(cls, sensors: Sequence[Sensor]) -> "Alphabets":
        """For one channel to each of `sensors`."""
        names = list(dict.fromkeys(sensor.name for sensor in sensors))
        grids = tuple(_grid([sensor for sensor in sensors if sensor.name == name]) for name in names)
        sources = tuple(names.index(sensor.name) for sensor in sensors)
        return cls(grids, sources, tuple(_on_grid(c, grids[s]) for c, s in zip(sensors, sources, strict=True)))

    @property
    def shape(self) -> list[int]:
        """Each source's number of symbols."""
        return [len(grid.merge) for grid in self.grids]

    def padded_channels(self) -> list[Array]:
        """The channels with as many rows as the widest. Repeating a symbol changes no fit."""
        return [channel[np.minimum(np.arange(max(self.shape)), len(channel) - 1)] for channel in self.channels]

    def product_channels(self) -> list[Array]:
        """The channels on the product of the alphabets."""
        places = np.indices(self.shape).reshape(len(self.shape), -1)
        return [channel[places[source]] for channel, source in zip(self.channels, self.sources, strict=True)]

    def product_names(self) -> list[str]:
        """One column's cells by name; those of several by their numbers, as in 2·1."""
        if len(self.grids) == 1:
            return self.grids[0].output_names()
        return ["·".join(str(i + 1) for i in place) for place in product(*map(range, self.shape))]

    def symbols(self, sensors: Sequence[Sensor], cells: Outputs) -> Indices:
        """(rows, sources), from each channel's cells. An interval starts at the highest of its cells' lower edges."""
        found = np.full((len(cells), len(self.grids)), UNREAD)
        for sensor, source, own in zip(sensors, self.sources, cells.T, strict=True):
            edges, starts = self.grids[source].edges, np.arange(len(sensor.merge))
            if sensor.edges is not None and edges is not None:
                starts = np.append(0, np.searchsorted(edges, sensor.edges, side="right"))
            found[:, source] = np.maximum(found[:, source], np.append(starts, UNREAD)[own])
        return found

    def product_counts(self, symbols: Indices, folds: Indices, count: int) -> Array:
        """(count, M) from one class's (rows, sources) symbols. A missing reading is shared out as the others fall."""
        with_gaps = [size + 1 for size in self.shape]
        places = np.ravel_multi_index((folds, *(symbols % with_gaps).T), (count, *with_gaps))
        table = np.bincount(places, minlength=count * math.prod(with_gaps)).reshape(count, *with_gaps).astype(float)
        for own, size in zip(symbols.T, self.shape, strict=True):  # each contraction moves its axis to the end
            frequencies = smoothed(np.bincount(own[own != UNREAD], minlength=size).astype(float))
            table = np.tensordot(table, np.vstack([np.eye(size), frequencies]), (1, 0))
        return table.reshape(count, -1)


def channel_names(sensors: Sequence[Sensor]) -> list[str]:
    """Each channel is named after its column, with a number if that column has several."""
    names = [sensor.name for sensor in sensors]
    numbers = [f" {names[: k + 1].count(name)}" * (names.count(name) > 1) for k, name in enumerate(names)]
    return [name_of(name) + number for name, number in zip(names, numbers, strict=True)]


def _grid(sensors: list[Sensor]) -> Sensor:
    first = sensors[0]
    if all(sensor.edges is not None for sensor in sensors):
        edges = cells([sensor.thresholds for sensor in sensors])[0]
        return Sensor(first.name, edges, (), np.arange(len(edges) + 1))
    if any(sensor.categories != first.categories for sensor in sensors):
        raise InputError(
            f"quantizers reads the column {first.name!r} in two ways that share no cells. "
            f"Give both the categories {listed(first.categories)}, or keep one."
        )
    return Sensor(first.name, None, first.categories, np.arange(len(first.categories)))


def _on_grid(sensor: Sensor, grid: Sensor) -> Array:
    if sensor.edges is None or grid.edges is None:
        return sensor.channel
    return sensor.channel[np.searchsorted(sensor.edges, np.append(grid.edges, np.inf))]
