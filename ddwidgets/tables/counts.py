"""The ways that people lay out counts, reduced to one: the columns label, channel, symbol and count."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import limits
from ..model import validation as check
from ..model.names import CHANNELS, HYPOTHESES, Lookup, listed, name_list, refuse_near_repeats, refuse_repeats, sort_key
from ..model.parsing import as_number
from ..model.validation import InputError
from ..solver.program import Indices, Mask
from .columns import Column
from .table import ROLES, Table, heading

COUNT_NAMES = ("count", "counts", "n", "freq", "frequency")
CHANNEL_NAMES = ("channel", "sensor")
LABEL_NAMES = ("label", "class", "state", "status", "condition", "target", "diagnosis", "y")
LARGEST_COUNT = 1e15  # whole numbers are exact up to about here


def as_counts(table: Table, is_training: bool, label: Hashable = None) -> Table | None:
    """The table with its columns named by their roles, if it holds counts or symbols, and not raw readings.

    It has `symbol`, and any of `label`, `channel` and `count`. Other columns keep their names. `label` names that
    column, if it is known.
    """
    names = [heading(name) for name in table.names]
    count = count_column(table)
    if count is None and "symbol" not in names:
        return _from_contingency_table(table) if _is_contingency_table(table, is_training) else None
    for synonyms in (CHANNEL_NAMES, COUNT_NAMES):
        places = [j for j, name in enumerate(names) if name in synonyms]
        if len(places) == 1 and (synonyms is CHANNEL_NAMES or "symbol" in names):
            names[places[0]] = synonyms[0]
    if count is not None:
        names[count] = "count"
    if label is not None and "label" not in names and table.grid.has_header:
        names[table.names.index(label)] = "label"

    spare = [j for j, name in enumerate(names) if name and name not in ROLES]
    if not table.grid.has_header:  # from the left: a class, if this is training; a channel, if there is room; a symbol
        roles = ["label", "channel"][not is_training and len(spare) < 3 :][: len(spare) - 1] + ["symbol"]
    elif "symbol" in names:
        roles = ["label"] * (is_training and "label" not in names and len(spare) == 1 and _may_label(table, spare[0]))
    else:
        roles = ["label"] * ("label" not in names and len(spare) == 2) + ["symbol"]
        spare.sort(key=lambda j: names[j] not in LABEL_NAMES)
    if len(roles) == len(spare):
        for j, role in zip(spare, roles, strict=True):
            names[j] = role
    if "symbol" not in names:
        return None
    kept = [role if role in ROLES else name for role, name in zip(names, table.names, strict=True)]
    return _tidy(table, table.grid.frame.set_axis(kept, axis=1))


def count_column(table: Table) -> int | None:
    """The column that says how often each combination of the others occurs, if one does.

    Unless it was declared, it has a name such as `count` and whole numbers, and the others are few categories whose
    combinations never repeat. So a reading that happens to be called `frequency` is not taken for it.
    """
    columns = table.columns
    if declared := [j for j, own in enumerate(columns) if own.declared == "count"]:
        return declared[0]
    named = [j for j, own in enumerate(columns) if heading(own.name) in COUNT_NAMES]
    if not table.grid.has_header and len(columns) <= len(ROLES):
        named = [len(columns) - 1] * (not any(own.holds_numbers for own in columns[:-1][:2]))
    if len(named) != 1 or columns[named[0]].declared or not _is_whole(columns[named[0]]):
        return None
    others = [own for own in columns if own is not columns[named[0]] and own.name != ""]
    codes = [own.written[0] for own in others]
    varying = [own for own in codes if own.max() > own.min()]
    is_crossed = len(varying) < 2 or all(len(np.unique(own)) < len(table) for own in varying)
    has_roles = any(heading(own.name) in CHANNEL_NAMES for own in others)
    is_discrete = all(
        not own.holds_numbers or len(own.written[1]) <= 1 + limits.HYPOTHESES or has_roles for own in others
    )
    is_distinct = bool(others) and not pd.DataFrame(dict(enumerate(codes))).duplicated().any()
    return named[0] if (is_crossed or has_roles) and is_discrete and is_distinct else None


def whole_counts(column: Column) -> Indices:
    """A column of counts."""
    values = replace(column, declared="count").numbers.values
    require((values >= 0) & (values % 1 == 0) & (values < LARGEST_COUNT), column, "Use a whole number, 0 or more.")
    return values.astype(int)


def require(is_good: Mask, column: Column, mend: str) -> None:
    """Refuse the first cell that is not good."""
    if not is_good.all():
        raise InputError(f"{column.place(int(is_good.argmin()))}. {mend}")


def classes_of(column: Column, labels: Iterable[object] | None) -> tuple[list[object], Indices]:
    """The classes, and each row's position among them; −1 where its label is missing.

    The order is that of `labels`, or else of an ordered categorical, or else sorted, with numbers by value.
    """
    found = column.labels
    check.at_most(len(found.values), limits.TABLE_LABELS, f"The column {column.name!r}", "distinct labels")
    if labels is None:
        refuse_near_repeats(found.names, f"the column {column.name!r}")
        return found.values, found.codes
    names = name_list(labels := list(labels), "labels")
    refuse_repeats(names, "labels")
    lookup, (codes, texts) = Lookup(names, HYPOTHESES, by_position=False), column.written
    classes = np.array([lookup.find(text) for text in texts])[codes]
    require((classes >= 0) | (found.codes < 0), column, f"Give it one of the labels {listed(names)}, or drop the row.")
    return labels, classes


def recordings_of(column: Column) -> Indices:
    """Each row's recording, as a number from 0."""
    require(column.labels.codes >= 0, column, "Name the recording of each row.")
    return column.labels.codes


def expanded(table: Table, count: Hashable) -> Table:
    """Each row as often as it occurs, shuffled, since counts have no order."""
    repeats, frame = whole_counts(table.column(count)), table.grid.frame.drop(columns=count)
    check.at_most(int(repeats.sum()) * frame.shape[1], limits.TABLE_CELLS, "The table", "cells once rows are repeated")
    if not repeats.any():
        raise InputError(f"Every cell of the column {count!r} is 0. Give some counts.")
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(frame)), repeats))
    return table.with_frame(frame.iloc[rows], "The table holds counts, so each row stands for so many readings.")


def by_channel(tidy: Table, channels: Sequence[Hashable] | None) -> Table:
    """A row for each sample, and a column of categories for each channel; by default, for each that it names."""
    symbols, named = (
        tidy.column("symbol"),
        tidy.column("channel") if tidy.has("channel") or not channels or len(channels) > 1 else None,
    )
    codes, texts = symbols.written
    require(np.array([*map(bool, texts)])[codes], symbols, "Name the symbol.")
    channels = channels or named.categories.names
    which = np.zeros(len(tidy), int)
    if named:
        lookup = Lookup(name_list(channels, "channels"), CHANNELS, by_position=False)
        which = np.array([lookup.find(text) for text in named.written[1]])[named.written[0]]
        require(which >= 0, named, f"That is not a channel. Use {listed(channels)}.")
    frame = tidy.grid.frame[[name for name in ("label", "count") if tidy.has(name)]].copy()
    for k, name in enumerate(channels):
        own = np.where(which == k, np.array(texts, object)[codes], None)
        frame[name] = pd.Categorical(own, in_written_order(own[which == k]), ordered=True)
    table = tidy.with_frame(frame)
    if table.has("label") and table.has("count") and "" not in table.conventions.missing:
        require(table.column("label").labels.codes >= 0, table.column("label"), "Name its class.")
    return expanded(table, "count") if tidy.has("count") else table


def in_written_order(symbols: Iterable[str]) -> list[str]:
    """Numbers by value, and words as they first come, so that low, mid, high stay in that order."""
    names = list(dict.fromkeys(filter(None, symbols)))
    return sorted(names, key=sort_key) if all(as_number(name) is not None for name in names) else names


def _tidy(table: Table, frame: pd.DataFrame) -> Table:
    tidy = table.with_frame(frame)
    return replace(tidy, types=(("count", "count"),) * tidy.has("count"))


def _may_label(table: Table, j: int) -> bool:
    return heading(table.names[j]) in LABEL_NAMES or (j == 0 and table.columns[j].kind == "category")


def _is_whole(column: Column) -> bool:
    """Whether it holds counts, under either decimal mark."""
    if column.cells.dtype.kind in "iuf":
        return bool(((column.cells >= 0) & (column.cells % 1 == 0)).all())
    spelled = (own[np.unique(column.written[0])] for own in column.spellings.values.values())
    return any(((own >= 0) & (own % 1 == 0)).all() for own in spelled)


def _is_contingency_table(table: Table, is_training: bool) -> bool:
    """Whether it has a column of counts for each symbol, and a row for each class or else the one row of a test."""
    first, *rest = table.columns
    if not table.grid.has_header or len(table) > (limits.HYPOTHESES if is_training else 1) or not rest:
        return False
    is_named = not first.holds_numbers and first.cells.is_unique and len(rest) > 1
    return all(map(_is_whole, rest)) and (is_named or (not is_training and _is_whole(first)))


def _from_contingency_table(table: Table) -> Table:
    frame, is_named = table.grid.frame, not table.columns[0].holds_numbers
    counts = frame.iloc[:, int(is_named) :]
    tidy = {"label": frame.iloc[:, 0].to_numpy().repeat(counts.shape[1])} if is_named else {}
    tidy |= {"symbol": np.tile(counts.columns, len(frame)), "count": counts.to_numpy().ravel()}
    return _tidy(table, pd.DataFrame(tidy, frame.index.repeat(counts.shape[1])))
