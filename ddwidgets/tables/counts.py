"""The ways that people lay out counts, reduced to one: the columns label, channel, symbol and count."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import limits
from ..model import validation as check
from ..model.names import CHANNELS, HYPOTHESES, Lookup, listed, name_list, refuse_near_repeats, refuse_repeats, sort_key
from ..model.parsing import as_number
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from .columns import Column
from .table import ROLES, Table, heading

COUNT_NAMES, READING_NAMES = ("count", "counts", "n"), ("freq", "frequency")  # the latter may name either
CHANNEL_NAMES = ("channel", "sensor")
LABEL_NAMES = ("label", "class", "state", "status", "condition", "target", "diagnosis", "y")
FEW_NUMBERS = 16  # distinct ones, for a column to be codes and not readings
LARGEST_COUNT = 1e15  # whole numbers are exact up to about here


def as_counts(table: Table, is_training: bool, label: Hashable = None) -> Table | None:
    """The table with its columns named by their roles, if it holds counts or symbols, and not raw readings.

    It has `symbol`, and any of `label`, `channel` and `count`. Other columns keep their names. `label` names that
    column, if it is known.
    """
    count = count_column(table)
    if count is None and not table.has("symbol"):
        is_across = _is_contingency_table(table, is_training) and label in (None, table.names[0])
        return _from_contingency_table(table) if is_across else None
    if table.grid.has_header:
        roles = _roles_by_name(table, count, is_training, label)
    else:  # a test sample needs no class, and one channel needs no name
        optional = ["label", "channel"] if is_training or len(table.names) == len(ROLES) else ["channel"]
        roles = dict(enumerate([*optional[: len(table.names) - 2], "symbol", "count"]))
    if "symbol" not in roles.values() or _has_readings_beside(table, roles):
        return None
    return _tidy(table, table.grid.frame.set_axis([roles.get(j, own) for j, own in enumerate(table.names)], axis=1))


def _has_readings_beside(table: Table, roles: dict[int, str]) -> bool:
    """Whether a column that is called `symbol` is one reading among others, whose numbers cannot be counts."""
    has_numbers = any(
        own.holds_numbers and not own.is_bookkeeping for j, own in enumerate(table.columns) if j not in roles
    )
    return (
        has_numbers and "count" not in roles.values() and bool(table.grid.frame.iloc[:, list(roles)].duplicated().any())
    )


def _roles_by_name(table: Table, count: int | None, is_training: bool, label: Hashable) -> dict[int, str]:
    """By the places of the columns. One or two with other names fill the roles of label and symbol."""
    names = [heading(name) for name in table.names]
    roles = {j: name for j, name in enumerate(names) if name in ROLES}
    known = {
        "label": [j for j, name in enumerate(table.names) if name == label],
        "channel": [j for j, name in enumerate(names) if name in CHANNEL_NAMES],
        "count": [j for j, name in enumerate(names) if name in COUNT_NAMES + READING_NAMES]
        if count is None
        else [count],
    }
    roles |= {places[0]: role for role, places in known.items() if len(places) == 1 and role not in roles.values()}
    spare = [j for j, own in enumerate(table.columns) if j not in roles and own.name != ""]
    spare.sort(key=lambda j: names[j] not in LABEL_NAMES)
    vacant = [role for role in ("label", "symbol") if role not in roles.values()]
    if vacant == ["label"]:
        is_label = is_training and len(spare) == 1 and (names[spare[0]] in LABEL_NAMES or _leads(table, spare[0]))
        return roles | {spare[0]: "label"} if is_label else roles
    return roles | dict(zip(spare[::-1], vacant[::-1], strict=False)) if len(spare) <= len(vacant) else roles


def count_column(table: Table) -> int | None:
    """The column that says how often each combination of the others occurs, if one does.

    Unless it was declared, it has a name such as `count` and whole numbers, and the others are few categories whose
    combinations never repeat. So a reading that happens to be called `frequency` is not taken for it.
    """
    columns = table.columns
    if declared := [j for j, own in enumerate(columns) if own.declared == "count"]:
        return declared[0]
    named = [j for j, own in enumerate(columns) if heading(own.name) in COUNT_NAMES + READING_NAMES]
    if not table.grid.has_header and len(columns) <= len(ROLES):
        named = [] if any(own.holds_numbers for own in columns[:-1][:2]) else [len(columns) - 1]
    if len(named) != 1 or (count := columns[named[0]]).declared or not _is_whole(count):
        return None
    others = [own for own in columns if own is not count and own.name != ""]
    if not others or any(own.is_bookkeeping for own in others):
        return None
    codes = pd.DataFrame({j: own.written[0] for j, own in enumerate(others)})
    distinct = codes.nunique()
    is_plain = heading(count.name) in COUNT_NAMES and any(heading(own.name) in CHANNEL_NAMES for own in others)
    are_few = all(distinct[j] <= (FEW_NUMBERS if own.holds_numbers else limits.BARS) for j, own in enumerate(others))
    are_crossed = (distinct > 1).sum() < 2 or distinct.max() < len(table)
    return named[0] if (is_plain or (are_few and are_crossed)) and not codes.duplicated().any() else None


def whole_counts(column: Column) -> Indices:
    """A column of counts."""
    values = replace(column, declared="count").numbers.values
    require(_are_counts(values), column, "Use a whole number, 0 or more.")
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
    classes = column.decode(Lookup(names, HYPOTHESES, by_position=False).find)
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


def by_channel(tidy: Table, channels: Sequence[Hashable]) -> Table:
    """A row for each sample, and a column of categories for each of some channels."""
    symbols, which = tidy.column("symbol"), np.zeros(len(tidy), int)
    require(symbols.decode(bool) > 0, symbols, "Name the symbol.")
    if len(channels) > 1 or tidy.has("channel"):
        which = tidy.column("channel").decode(Lookup(name_list(channels, "channels"), CHANNELS, by_position=False).find)
        require(which >= 0, tidy.column("channel"), f"That is not a channel. Use {listed(channels)}.")
    if tidy.has("label"):
        require_labels(tidy)
    codes, texts = symbols.written
    cells = np.array(texts, object)[codes]
    frame = tidy.grid.frame[[name for name in ("label", "count") if tidy.has(name)]].copy()
    for k, name in enumerate(channels):
        own = pd.Series(cells).where(which == k)
        frame[name] = pd.Categorical(own, in_written_order(cells[which == k]), ordered=True)
    return expanded(tidy.with_frame(frame), "count") if tidy.has("count") else tidy.with_frame(frame)


def require_labels(tidy: Table) -> None:
    """Counts with no label are more likely under a merged cell than of no class, unless the user has said so."""
    column = tidy.column("label")
    has_label = column.labels.codes >= 0
    if not has_label.any() or (tidy.has("count") and not tidy.conventions.missing):
        mend = "Name its class, or leave such rows out with read_table(..., missing=[...])."
        require(has_label, column, mend)


def in_written_order(symbols: Iterable[str]) -> list[str]:
    """Numbers by value, and words as they first come, so that low, mid, high stay in that order."""
    names = list(dict.fromkeys(filter(None, symbols)))
    return sorted(names, key=sort_key) if all(as_number(name) is not None for name in names) else names


def _tidy(table: Table, frame: pd.DataFrame) -> Table:
    tidy = table.with_frame(frame)
    return replace(tidy, types=(("count", "count"),) * tidy.has("count"))


def _leads(table: Table, j: int) -> bool:
    return j == 0 and table.columns[j].kind == "category"


def _is_whole(column: Column) -> bool:
    """Whether it holds counts, under either decimal mark."""
    if not column.is_text:
        return column.cells.dtype.kind in "iuf" and bool(
            _are_counts(column.cells.to_numpy(float, na_value=np.nan)).all()
        )
    return any(_are_counts(values[column.written[0]]).all() for values in column.spellings.values.values())


def _are_counts(values: Array) -> Mask:
    return (values >= 0) & (values < LARGEST_COUNT) & (values == values.round())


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
    tidy = {"symbol": np.tile(counts.columns, len(frame)), "count": counts.to_numpy().ravel()}
    if is_named:
        tidy["label"] = frame.iloc[:, 0].to_numpy().repeat(counts.shape[1])
    return _tidy(table, pd.DataFrame(tidy, frame.index.repeat(counts.shape[1])))
