"""Line labelled input up with names. Every public function reads Series, DataFrames and dicts through here.

Labelled input is aligned by name, and unlabelled input stays where it is. Axes are counted from the end, so that
leading axes are free to be a batch. pandas and narwhals are slow to import, and load only once a frame is seen.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np

from .names import (
    SYMBOLS,
    Kind,
    Lookup,
    has_evident_order,
    is_missing,
    listed,
    match_key,
    name_list,
    name_of,
    refuse_near_repeats,
    refuse_repeats,
    sort_key,
)
from .validation import InputError

if TYPE_CHECKING:
    import pandas as pd

Nested = Any  # numbers or labels at any depth of lists, dicts, arrays, Series and frames, not yet checked
TALLY_NAMES = ("count", "proportion")  # what `value_counts` calls its result
FRAME_MARKS = ("columns", "__arrow_c_stream__", "__arrow_c_array__")  # every library's frames and Series have one
NO_INDEX = "(no index)"  # the name of the index that a frame gets when its library has none


class Labels(NamedTuple):
    """The labels along one axis of one argument.

    Attributes:
        automatic: they are pandas' own 0, 1, 2, …, which count as names only beside the same numbers.
        tallied: they come from `value_counts` or a `Counter`, whose order says nothing about the symbols.
        categories: those of an ordered categorical, which state an order however the labels are listed.
        natural: the same labels in ascending order, if they are intervals or times.
    """

    values: tuple[object, ...]
    automatic: bool = False
    tallied: bool = False
    categories: tuple[object, ...] = ()
    natural: tuple[object, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The labels as text."""
        return tuple(map(name_of, self.values))

    @property
    def keys(self) -> tuple[str, ...]:
        """The labels in the form in which they are compared."""
        return tuple(map(match_key, self.values))


def as_pandas(value: Nested) -> Nested:
    """A data frame or Series of another library, such as polars or pyarrow, as pandas' own. Anything else as it is.

    Categories and their order, times and missing values are kept. A lazy frame is collected.
    """
    kind: type = type(value)
    if not _is_foreign(kind):
        return value
    if kind.__module__ == "pyarrow.lib" and hasattr(value, "to_pandas"):  # narwhals takes no single array or batch
        return value.to_pandas(date_as_object=False)
    import narwhals as nw

    wrapped = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        return as_pandas(wrapped.collect().to_native())
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else value


@lru_cache(maxsize=256)
def _is_foreign(kind: type) -> bool:
    """Whether a type may be another library's frame or Series."""
    libraries = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return not libraries & {"pandas", "ddwidgets"} and any(hasattr(kind, mark) for mark in FRAME_MARKS)


def _indexed(value: Nested) -> Nested:
    """The same as `as_pandas`, for a library with no index, in which labels can only be a column.

    A first column that holds no numbers names the rows, and the two columns of a `value_counts` are one Series.
    """
    table = as_pandas(value)
    if table is value or not _index_labels(table.index).automatic:
        return table
    if table.ndim == 2 and table.shape[1] == 2 and table.columns[1] in TALLY_NAMES:
        return table.set_index(table.columns[0]).iloc[:, 0].sort_values(ascending=False)
    if table.ndim == 2 and table.shape[1] > 1 and table.dtypes.iloc[0].kind not in "biuf":
        first, rest = table.iloc[:, 0], table.iloc[:, 1:]
        if all(dtype.kind in "biuf" for dtype in rest.dtypes):
            return rest.set_index(first)
    return table.rename_axis(NO_INDEX)


def is_pandas(value: object) -> bool:
    """Whether this is a Series or a DataFrame of pandas."""
    return hasattr(value, "iloc")


def is_frame(value: Nested) -> TypeGuard[pd.DataFrame]:
    """Whether this is a DataFrame of pandas."""
    return is_pandas(value) and value.ndim == 2


def has_labels(value: object) -> bool:
    """Whether there is a Series, a data frame or a dict anywhere in a value."""
    if isinstance(value, list | tuple):
        return bool(value) and not np.isscalar(value[0]) and any(map(has_labels, value))
    return isinstance(value, Mapping) or is_pandas(as_pandas(value))


def split(value: Nested) -> tuple[Labels | None, list[Nested]]:
    """The labels of the first axis, if it has any, and the items along it."""
    if isinstance(value, Mapping):
        return Labels(tuple(value), tallied=isinstance(value, Counter)), list(value.values())
    value = _indexed(value)
    if not is_pandas(value):
        return None, list(value)
    labels = _stated_labels(value.index)
    if value.ndim == 2:
        return labels, [value.iloc[i] for i in range(len(value))]
    tallied = value.name in TALLY_NAMES and value.is_monotonic_decreasing
    return labels and labels._replace(tallied=tallied), value.tolist()


def depth(value: Nested) -> int:
    """The number of axes, where rows may differ in length."""
    value = _indexed(value)
    if is_frame(value):
        return 2
    if isinstance(value, Mapping | list | tuple) or (is_pandas(value) and value.dtype == object):
        items = split(value)[1]
        return 1 + max(map(depth, items[:1] if items and np.isscalar(items[0]) else items), default=0)
    return int(np.ndim(value))


def labels_along(value: Nested, axis: int) -> list[Labels | None]:
    """The labels of every part of a value along an axis counted from the end; None for a part that has none."""
    value = _indexed(value)
    if not has_labels(value):
        return [None]
    if is_frame(value):
        return [_stated_labels(value.axes[axis])] if axis >= -2 else [None]
    labels, items = split(value)
    if depth(value) > -axis:
        return [found for item in items for found in labels_along(item, axis)]
    return [labels if depth(value) == -axis else None]


def _stated_labels(index: pd.Index) -> Labels | None:
    return None if index.name == NO_INDEX else _index_labels(index)


def _index_labels(index: pd.Index) -> Labels:
    return Labels(
        tuple(index),
        automatic=type(index).__name__ == "RangeIndex" and list(index) == list(range(len(index))),
        categories=tuple(getattr(index, "categories", ())) if getattr(index.dtype, "ordered", False) else (),
        natural=tuple(index.sort_values()) if index.inferred_type in ("interval", "datetime64", "timedelta64") else (),
    )


def arrange(
    labels: Labels | None, items: Sequence[Nested], names: Lookup | None, field: str, fill: object = None
) -> list[Nested]:
    """The items in the order of the names. A name with no item gets `fill`, or without one is refused."""
    if labels is None or names is None:
        return list(items)
    if labels.automatic and not set(labels.keys) <= set(map(match_key, names.names)):
        return list(items)
    pairs = list(zip(labels.values, items, strict=True))
    if fill is not None:  # a count of 0 says nothing, whatever it is called
        pairs = [(label, item) for label, item in pairs if names.find(label) >= 0 or not _is_zero(item)]
    _refuse_missing([label for label, _ in pairs], field)
    positions = names.positions([label for label, _ in pairs], field)
    placed = {position: item for position, (_, item) in zip(positions, pairs, strict=True)}
    lacking = [name for i, name in enumerate(names.names) if i not in placed]
    if lacking and fill is None:
        raise InputError(f"{field} lacks {listed(lacking)}. Give an entry for each of the {names.kind.plural}.")
    return [placed.get(i, fill) for i in range(len(names.names))]


def align(value: Nested, field: str, *axes: Lookup | None, fill: float | None = 0) -> Nested:
    """A value without its labels, whose last axes are in the order of some names. None leaves an axis as it is.

    A name that the last axis lacks gets `fill`. One that another axis lacks is refused.

    >>> align({"b": 0.25, "a": 0.75}, "p", Lookup("abc", SYMBOLS))
    [0.75, 0.25, 0]
    """
    value = _indexed(value) if axes else value
    if not axes or not has_labels(value):
        return value
    if is_frame(value):
        zeros = None if fill is None else np.full(len(value), fill)
        columns = arrange(_index_labels(value.columns), list(value.to_numpy().T), axes[-1], field, zeros)
        rows = np.transpose(columns)
        return rows if len(axes) == 1 else arrange(_stated_labels(value.index), list(rows), axes[-2], field)
    labels, items = split(value)
    is_batch = depth(value) > len(axes)
    inner = axes if is_batch else axes[1:]
    places = labels.values if labels else range(len(items))
    items = [align(item, f"{field}[{at!r}]", *inner, fill=fill) for at, item in zip(places, items, strict=True)]
    return items if is_batch else arrange(labels, items, axes[0], field, None if inner else fill)


def align_batches(values: Mapping[str, Nested], own_axes: Mapping[str, int]) -> dict[str, Nested]:
    """Put the rows of labelled arguments that are batches, with one more axis than `own_axes`, in one order."""
    aligned = {field: _indexed(value) if field in own_axes else value for field, value in values.items()}
    batches = [
        field
        for field, value in aligned.items()
        if is_pandas(value)
        and value.ndim == own_axes.get(field, -1) + 1
        and len(value) > 1
        and value.index.name != NO_INDEX
    ]
    for field in batches[1:]:
        first, index = aligned[batches[0]].index, aligned[field].index
        automatic = _index_labels(first).automatic or _index_labels(index).automatic
        if not index.equals(first) and not (automatic and set(index) != set(first)):
            rows = Lookup(_index_labels(first).names, Kind(f"rows of {batches[0]}", "row"))
            order = arrange(_index_labels(index), range(len(index)), rows, field)
            aligned[field] = aligned[field].iloc[order]
    return aligned


def common_names(
    sources: dict[str, list[Labels | None]], kind: Kind, order_matters: Callable[[], bool] = lambda: False
) -> Lookup | None:
    """The names that some arguments use between them, in one order; None if none has labels.

    The order is the one that the labels state, or else sorted if they are such as numbers. Other words come as first
    written, or sorted if tallied. That is only a guess, so it is refused if `order_matters()` for unlabelled input.
    """
    labelled = {field: [part for part in parts if part and not part.automatic] for field, parts in sources.items()}
    labelled = {field: parts for field, parts in labelled.items() if parts}
    if not labelled:
        return None
    every = [part for parts in labelled.values() for part in parts]
    where = " and ".join(labelled)
    for field, parts in labelled.items():
        for part in parts:
            _refuse_missing(part.values, field)
            refuse_repeats(part.names, field)
    names = {key: name for part in every for key, name in zip(part.keys, part.names, strict=True)}
    refuse_near_repeats(names, where)
    _refuse_strangers(every, where, kind)

    order = _stated_order(set(names), list(labelled.values()))
    if order is None:
        order = sorted(names, key=sort_key)
        is_guess = not has_evident_order(order)
        if is_guess and order_matters():
            unlabelled = " and ".join(field for field, parts in sources.items() if None in parts) or "the rest"
            raise InputError(
                f"The {kind.plural} {listed(order)} come in no one order in {where}, and {unlabelled} goes by "
                f"position. Label {unlabelled} too, or state the order, as Problem's {kind.plural}=[...] does."
            )
        if is_guess and not any(part.tallied for part in every):
            order = list(names)
    return Lookup([names[key] for key in order], kind)


def _stated_order(keys: set[str], arguments: list[list[Labels]]) -> Sequence[str] | None:
    """The order that some arguments state for the keys, if they do.

    It is that of ordered categories, or else the one in which an argument lists them all, or else that of intervals
    or times, or else the only one that agrees with every partial list.
    """

    def covering(orders: Iterable[Sequence[object]]) -> list[str] | None:
        kept = ([key for key in map(match_key, order) if key in keys] for order in orders)
        return next((order for order in kept if set(order) == keys), None)

    every = [part for parts in arguments for part in parts]
    written = [[part.keys for part in parts if not part.tallied] for parts in arguments]
    complete = [{order for order in orders if set(order) == keys} for orders in written]
    return (
        covering(part.categories for part in every)
        or covering(orders.pop() for orders in complete if len(orders) == 1)
        or covering(part.natural for part in every)
        or _chained(keys, [order for orders in written for order in orders])
    )


def _chained(keys: set[str], orders: list[tuple[str, ...]]) -> list[str] | None:
    """The one order of the keys that agrees with some partial ones, if there is just one.

    >>> _chained({"low", "mid", "high"}, [("mid", "high"), ("low", "mid")])
    ['low', 'mid', 'high']
    """
    earlier: dict[str, set[str]] = {key: set() for key in keys}
    for order in orders:
        for before, after in pairwise(order):
            earlier[after].add(before)
    chain: list[str] = []
    while earlier:
        first = [key for key, others in earlier.items() if others.isdisjoint(earlier)]
        if len(first) != 1:
            return None
        chain += first
        del earlier[first[0]]
    return chain


def _refuse_strangers(parts: list[Labels], where: str, kind: Kind) -> None:
    """Refuse labels that share nothing with the others. Only tallies of data can do that on purpose."""
    if kind is not SYMBOLS or len(parts) < 2 or all(part.tallied for part in parts):
        return
    keys = [set(part.keys) for part in parts]
    if sum(map(len, keys)) == len(set.union(*keys)):
        raise InputError(
            f"In {where}, {listed(parts[0].values)} and {listed(parts[1].values)} have no name in common. "
            "Use the same names, and give 0 to a symbol that cannot occur."
        )


def _refuse_missing(labels: Sequence[object], field: str) -> None:
    if any(map(is_missing, labels)):
        raise InputError(f"{field} has a missing value among its labels. Give it a name, or drop it.")


def _is_zero(item: Nested) -> bool:
    values = np.asarray(item)
    return values.dtype.kind in "biuf" and not values.any()


def read_distribution(value: Nested, field: str, names: Lookup | None, kind: Kind) -> tuple[Nested, Lookup | None]:
    """A value along one axis, lined up with `names` or else with its own labels, and the names that it then has."""
    names = names or common_names({field: labels_along(value, -1)}, kind)
    return align(value, field, names), names


def named_items(value: Nested, field: str, names: Nested, kind: Kind) -> tuple[list[Nested], Nested]:
    """The items of a list or a dict, in the order of `names` if those are given, and the names that they then have."""
    value = _indexed(value)
    if not np.iterable(value):
        raise InputError(f"{field} must be a list or a dict, with one entry for each of the {kind.plural}.")
    labels, items = split(value)
    if names is None:
        return items, labels.values if labels and not labels.automatic else None
    return arrange(labels, items, Lookup(name_list(names, kind.plural), kind), field), names
