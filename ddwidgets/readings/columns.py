"""The quantizer on one column: its cells, and the output of each."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.quantizers import Quantizer
from ..detection.merging import Search
from ..detection.records import UNREAD, tally
from ..model import limits
from ..model import validation as check
from ..model.names import OUTPUTS, Lookup, listed, name_list
from ..model.thresholds import cells, named_edges, threshold_list
from ..model.validation import Array, InputError
from .cells import categories, holds_numbers, numbers, place

LEVELS = 4  # by default: enough to see a change of spread as well as a shift
MOST_CATEGORIES = 16  # by default; rarer ones would mostly add noise
CANDIDATES = 32  # the cells among whose edges the labels choose; more would gain little, and fit more noise
OTHER = "other"


@dataclass(frozen=True, eq=False)
class Column:
    """A reading falls in a cell, which is an interval between `edges` or one of `categories`.

    Attributes:
        merge: the output of each cell.
        search: what chose `merge` from the labels, if anything did.
    """

    name: Any
    edges: Array | None
    categories: tuple[str, ...]
    merge: np.ndarray
    search: Search | None = None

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

    def cells_of(self, column: pd.Series) -> np.ndarray:
        """The cell of each reading, or UNREAD where it is missing."""
        if self.edges is not None:
            values = numbers(column)
            return np.where(np.isnan(values), UNREAD, np.searchsorted(self.edges, values))
        names, codes = categories(column)
        known = Lookup(self.categories, OUTPUTS, by_position=False)
        places = np.array([*(found if (found := known.find(name)) >= 0 else known.find(OTHER) for name in names), 0])
        if (unknown := places[codes] < 0).any():
            raise InputError(
                f"{place(column, int(unknown.argmax()))}, which is none of {listed(self.categories)}. "
                f"Correct it, or list the column's categories in quantizers, with it or with {OTHER!r}."
            )
        return np.where(codes < 0, UNREAD, places[codes])

    def outputs_of(self, cells: np.ndarray) -> np.ndarray:
        """The output of each cell, or UNREAD."""
        return np.append(self.merge, UNREAD).astype(np.int16)[cells]

    def chosen_on(self, cells: np.ndarray, classes: np.ndarray) -> "Column":
        """With its search, if it has one, made on rows that have these cells and classes."""
        if self.search is None:
            return self
        counts = tally(cells[:, None], classes, (classes.max() + 1, len(self.merge)))[:, 0]
        return replace(self, merge=self.search.merge(counts))

    def __str__(self) -> str:
        if self.edges is None:
            return f"{self.name} as {listed(self.output_names())}"
        return f"{self.name} at {', '.join(f'{cut:g}' for cut in self.thresholds)}"


def design(column: pd.Series, how: Any, classes: np.ndarray | None) -> Column:
    """The quantizer that `how` asks for. With each row's class, a number of levels is cut where the labels say."""
    name, field = column.name, f"quantizers[{column.name!r}]"
    if isinstance(how, Quantizer):
        return _designed(column, how, field)
    if np.iterable(how) and not isinstance(how, str):
        is_named = any(isinstance(item, str) for item in how) and not holds_numbers(pd.Series(list(how)))
        return _plain(name, None, name_list(how, field)) if is_named else _plain(name, _thresholds(how, field))

    is_numeric = holds_numbers(column)
    default = LEVELS if is_numeric or classes is not None else MOST_CATEGORIES
    levels = check.whole_number(default if how is None else how, f"{field}, as a number of levels,", 2, limits.OUTPUTS)
    most = levels if classes is None else max(levels, CANDIDATES)
    fine = (
        _plain(name, quantile_cuts(numbers(column), most)) if is_numeric else _plain(name, None, _common(column, most))
    )
    if classes is None or len(fine.merge) <= levels:
        return fine
    return replace(fine, search=Search(levels, ordered=is_numeric)).chosen_on(fine.cells_of(column), classes)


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


def _plain(name: Any, edges: Array | None, names: tuple[str, ...] = ()) -> Column:
    """An output for each cell."""
    count = len(names) if edges is None else len(edges) + 1
    check.at_most(count, limits.OUTPUTS, f"quantizers[{name!r}]", "levels")
    return Column(name, edges, names, np.arange(count))


def _common(column: pd.Series, most: int) -> tuple[str, ...]:
    """A column's categories; past `most`, the rarest become one."""
    names, codes = categories(column)
    if len(names) <= most:
        return tuple(names)
    commonest = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: most - 1])
    return (*(names[i] for i in commonest if names[i].casefold() != OTHER), OTHER)


def _thresholds(given: Any, field: str) -> Array:
    cuts, raw = threshold_list(given, field), np.asarray(given)
    if raw.dtype.kind in "iu" and not np.array_equal(raw, cuts) and np.array_equal(cuts, np.arange(len(cuts))):
        raise InputError(
            f"{field} looks like a quantizer's outputs, and would be read as thresholds. "
            "Pass the result of best_quantizer itself, or thresholds that rise."
        )
    return cuts


def _designed(column: pd.Series, quantizer: Quantizer, field: str) -> Column:
    """From a quantizer that was designed on this column's cells."""
    edges, names = named_edges(quantizer.problem), quantizer.problem.symbols
    if edges is None and not set(names) & set(categories(column)[0]):
        raise InputError(
            f"{field} was designed on the symbols {listed(names)}, not on this column's intervals or categories. "
            "Design it on the problem of this one column."
        )
    merge = np.unique(quantizer.outputs, return_inverse=True)[1]
    search = Search(int(merge.max()) + 1, ordered=False) if quantizer.held_out is not None else None
    return Column(column.name, edges, names if edges is None else (), merge, search)
