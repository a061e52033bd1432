"""Line labelled input up with names. Every public function reads Series, DataFrames and dicts through here.

Labelled input is aligned by name, and unlabelled input stays where it is. Axes are counted from the end, so that
leading axes are free to be a batch. pandas is never imported: whoever passes its objects has loaded it already.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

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

TALLY_NAMES = ("count", "proportion")  # what `value_counts` calls its result


class Labels(NamedTuple):
    """The labels along one axis of one argument.

    Attributes:
        automatic: they are pandas' own 0, 1, 2, …, which count as names only beside the same numbers.
        tallied: they come from `value_counts`, in the order of frequency, which says nothing about the symbols.
        natural: the same labels in an order of their own, as ordered categories, intervals and times have.
    """

    values: tuple[object, ...]
    automatic: bool = False
    tallied: bool = False
    natural: tuple[object, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The labels as text."""
        return tuple(map(name_of, self.values))

    @property
    def keys(self) -> tuple[str, ...]:
        """The labels in the form in which they are compared."""
        return tuple(map(match_key, self.values))


def is_pandas(value: object) -> bool:
    """Whether this is a Series or a DataFrame."""
    return hasattr(value, "iloc")


def is_frame(value: Any) -> bool:
    """Whether this is a DataFrame."""
    return is_pandas(value) and value.ndim == 2


def has_labels(value: object) -> bool:
    """Whether there is a Series, a DataFrame or a dict anywhere in a value."""
    if isinstance(value, list | tuple):
        return bool(value) and not np.isscalar(value[0]) and any(map(has_labels, value))
    return isinstance(value, Mapping) or is_pandas(value)


def split(value: Any) -> tuple[Labels | None, list[Any]]:
    """The labels of the first axis, if it has any, and the items along it."""
    if isinstance(value, Mapping):
        return Labels(tuple(value)), list(value.values())
    if is_frame(value):
        return _index_labels(value.index), [value.iloc[i] for i in range(len(value))]
    if is_pandas(value):
        tallied = value.name in TALLY_NAMES and value.is_monotonic_decreasing
        return _index_labels(value.index)._replace(tallied=tallied), value.tolist()
    return None, list(value)


def depth(value: Any) -> int:
    """The number of axes, where rows may differ in length."""
    if is_frame(value):
        return 2
    if isinstance(value, Mapping | list | tuple) or (is_pandas(value) and value.dtype == object):
        items = split(value)[1]
        return 1 + max(map(depth, items[:1] if items and np.isscalar(items[0]) else items), default=0)
    return int(np.ndim(value))


def labels_along(value: Any, axis: int) -> list[Labels | None]:
    """The labels of every part of a value along an axis counted from the end; None for a part that has none."""
    if not has_labels(value):
        return [None]
    if is_frame(value):
        return [_index_labels(value.axes[axis])] if axis >= -2 else [None]
    labels, items = split(value)
    if depth(value) > -axis:
        return [found for item in items for found in labels_along(item, axis)]
    return [labels if depth(value) == -axis else None]


def _index_labels(index: Any) -> Labels:
    automatic = type(index).__name__ == "RangeIndex" and list(index) == list(range(len(index)))
    natural: Any = ()
    if getattr(index.dtype, "ordered", False):
        natural = index.categories
    elif index.inferred_type in ("interval", "datetime64", "timedelta64"):
        natural = index.sort_values()
    return Labels(tuple(index), automatic, natural=tuple(natural))


def arrange(labels: Labels | None, items: Sequence[Any], names: Lookup | None, field: str, fill: Any = None) -> list:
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


def align(value: Any, field: str, *axes: Lookup | None, fill: float | None = 0) -> Any:
    """A value without its labels, whose last axes are in the order of some names. None leaves an axis as it is.

    A name that the last axis lacks gets `fill`. One that another axis lacks is refused.

    >>> align({"b": 0.25, "a": 0.75}, "p", Lookup("abc", SYMBOLS))
    [0.75, 0.25, 0]
    """
    if not axes or not has_labels(value):
        return value
    if is_frame(value):
        zeros = None if fill is None else np.full(len(value), fill)
        columns = arrange(_index_labels(value.columns), list(value.to_numpy().T), axes[-1], field, zeros)
        rows = np.transpose(columns)
        return rows if len(axes) == 1 else arrange(_index_labels(value.index), list(rows), axes[-2], field)
    labels, items = split(value)
    is_batch = depth(value) > len(axes)
    inner = axes if is_batch else axes[1:]
    places = labels.values if labels else range(len(items))
    items = [align(item, f"{field}[{at!r}]", *inner, fill=fill) for at, item in zip(places, items, strict=True)]
    return items if is_batch else arrange(labels, items, axes[0], field, None if inner else fill)


def align_batches(values: dict[str, Any], own_axes: Mapping[str, int]) -> dict[str, Any]:
    """Put the rows of pandas arguments that are batches, with one more axis than `own_axes`, in one order."""
    batches = [
        field
        for field, value in values.items()
        if is_pandas(value) and value.ndim == own_axes.get(field, -1) + 1 and len(value) > 1
    ]
    aligned = dict(values)
    for field in batches[1:]:
        first, index = values[batches[0]].index, values[field].index
        automatic = _index_labels(first).automatic or _index_labels(index).automatic
        if not index.equals(first) and not (automatic and set(index) != set(first)):
            rows = Lookup(_index_labels(first).names, Kind(f"rows of {batches[0]}", "row"))
            order = arrange(_index_labels(index), range(len(index)), rows, field)
            aligned[field] = values[field].iloc[order]
    return aligned


def common_names(
    sources: dict[str, list[Labels | None]], kind: Kind, order_matters: Callable[[], bool] = lambda: False
) -> Lookup | None:
    """The names that some arguments use between them, in one order; None if none has labels.

    The order is the labels' natural one, or else the one in which the first argument that lists them all does so,
    or else sorted. Sorting words is only a guess, so it is refused if `order_matters()` for unlabelled input.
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
        if not has_evident_order(order) and order_matters():
            unlabelled = " and ".join(field for field, parts in sources.items() if None in parts) or "the rest"
            raise InputError(
                f"The {kind.plural} {listed(order)} come in no one order in {where}, and {unlabelled} goes by "
                f"position. Label {unlabelled} too, or state the order, as Problem's {kind.plural}=[...] does."
            )
    return Lookup([names[key] for key in order], kind)


def _stated_order(keys: set[str], arguments: list[list[Labels]]) -> Sequence[str] | None:
    positions = [str(i) for i in range(len(keys))]
    if keys == set(positions):
        return positions
    for parts in arguments:
        for part in parts:
            natural = [key for key in map(match_key, part.natural) if key in keys]
            if set(natural) == keys:
                return natural
    for parts in arguments:
        orders = {part.keys for part in parts if not part.tallied and set(part.keys) == keys}
        if len(orders) == 1:
            return orders.pop()
    return None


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


def _is_zero(item: Any) -> bool:
    values = np.asarray(item)
    return values.dtype.kind in "biuf" and not values.any()


def read_distribution(value: Any, field: str, names: Lookup | None, kind: Kind) -> tuple[Any, Lookup | None]:
    """A value along one axis, lined up with `names` or else with its own labels, and the names that it then has."""
    names = names or common_names({field: labels_along(value, -1)}, kind)
    return align(value, field, names), names


def named_items(value: Any, field: str, names: Any, kind: Kind) -> tuple[list[Any], Any]:
    """The items of a list or a dict, in the order of `names` if those are given, and the names that they then have."""
    if not np.iterable(value):
        raise InputError(f"{field} must be a list or a dict, with one entry for each of the {kind.plural}.")
    labels, items = split(value)
    if names is None:
        return items, labels.values if labels and not labels.automatic else None
    return arrange(labels, items, Lookup(name_list(names, kind.plural), kind), field), names
