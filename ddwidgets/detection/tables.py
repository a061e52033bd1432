"""Samples from a table of counts or of symbols."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..model import limits
from ..model import validation as check
from ..model.names import CHANNELS, OUTPUTS, Names, listed
from ..model.validation import InputError
from ..solver.program import Indices
from ..tables.counts import (
    as_counts,
    classes_of,
    in_written_order,
    recordings_of,
    require,
    require_labels,
    whole_counts,
)
from ..tables.table import ROLES, Table, heading, read_table
from .network import Network
from .samples import Sample

MOST_SPELLINGS = 20 * limits.OUTPUTS  # in the column of symbols; more can only be raw readings


def samples_of(
    source: object, network: Network, labels: Iterable[object] | None, groups: object, is_training: bool
) -> tuple[list[Sample], list[object] | None]:
    """A sample for each label, and the labels in order; None if the table has no such column."""
    if groups is not None and (np.iterable(groups) and not isinstance(groups, str) or heading(groups) in ROLES):
        raise InputError("groups must name the table's column that holds each row's recording. Add one of its own.")
    table, recording = read_table(source), None
    if groups is not None:
        recording = table.column(groups)
        table = table.with_frame(table.grid.frame.drop(columns=[recording.name]))
    table = _tidy(table, is_training)
    weight = whole_counts(table.column("count")) if table.has("count") else np.ones(len(table), int)
    channel = _channels(table, network)
    symbol = _symbols(table, network, channel, weight)

    found, label = None, np.zeros(len(table), int)
    notes = table.grid.omissions
    if table.has("label"):
        require_labels(table)
        found, label = classes_of(table.column("label"), labels)
        notes += tuple(f"In the column label, {note}." for note in table.column("label").missing_notes(label < 0))
    shape, kept = (len(found or [0]), *network.possible.shape), label >= 0
    check.at_most(size := int(np.prod(shape)), limits.TABLE_CELLS, "The table", "counts (labels × K × L)")
    sequence, symbol, weight = (label * shape[1] + channel)[kept], symbol[kept], weight[kept]
    places = sequence * shape[2] + symbol.clip(0)

    if recording is not None:
        which = recordings_of(recording)[kept]
        check.at_most(cells := (which.max() + 1) * size, limits.TABLE_CELLS, "The table", "counts of all recordings")
        each = np.bincount(which * size + places, weight, cells).reshape(-1, *shape)
        samples = [Sample.of_recordings(own) for own in each.swapaxes(0, 1)]
    elif (weight == 1).all():
        order = np.argsort(sequence.astype(np.min_scalar_type(sequence.max())), kind="stable")
        parts = np.split(symbol[order], np.cumsum(np.bincount(sequence, minlength=shape[0] * shape[1]))[:-1])
        samples = [Sample.of_sequences(parts[i : i + shape[1]], shape[2]) for i in range(0, len(parts), shape[1])]
    else:
        samples = [Sample(own) for own in np.bincount(places, weight, size).reshape(shape)]
    return [replace(own, notes=notes) if notes else own for own in samples], found


def _tidy(table: Table, is_training: bool) -> Table:
    """With its columns named by their roles, once it is sure that no number would be ignored."""
    found = as_counts(table, is_training)
    if found is None and len(table.columns) == 1:
        found = table.with_frame(table.grid.frame.set_axis(["symbol"], axis=1))
    if found is None:
        cause = "has a column of numbers that would be ignored" if table.has("symbol") else "has no column named symbol"
        mend = "Give it the columns label,channel,symbol,count. For raw readings, use from_readings."
        raise InputError(f"The table {cause}. {mend}")
    for column in found.columns:
        if (
            column.name not in ROLES
            and column.holds_numbers
            and not column.is_bookkeeping
            and column.cells.notna().any()
        ):
            mend = "Drop it, since count holds the counts" if found.has("count") else "Rename it count, or drop it"
            raise InputError(f"The table has a column {column.name!r} of numbers that would be ignored. {mend}.")
    return found


def own_network(table: Table) -> Network:
    """A clear channel, with a source of its own, for each that a tidy table names."""
    codes, texts = table.column("symbol").written
    channels = table.column("channel").categories if table.has("channel") else None
    names = tuple(channels.names) if channels and channels.names else CHANNELS.defaults(1)
    check.at_most(len(names), limits.CHANNELS, "The table", "channels")
    which = channels.codes if channels else np.zeros(len(table))
    written = [in_written_order(texts[code] for code in pd.unique(codes[which == k])) for k in range(len(names))]
    outputs = [tuple(own) or OUTPUTS.defaults(1) for own in written]
    check.at_most(width := max(map(len, outputs)), limits.BARS, "The column symbol", "distinct values on one channel")
    matrices = np.array([np.eye(width)[np.minimum(np.arange(width), len(own) - 1)] for own in outputs])
    return Network(matrices, Names((), (), names, tuple(outputs)), tuple(range(len(outputs))))


def _channels(table: Table, network: Network) -> Indices:
    if len(network.sizes) == 1 and not table.has("channel"):
        return np.zeros(len(table), int)
    column, names = table.column("channel"), network.names.channels
    channel = column.decode(network.channels.find)
    offered = listed(names) + ("" if CHANNELS.is_named(names) else ", or 0, 1, …")
    require(channel >= 0, column, f"That is not a channel. Use {offered}.")
    return channel


def _symbols(table: Table, network: Network, channel: Indices, weight: Indices) -> Indices:
    """The output in each row; −1 for one that is unknown, but has a count of 0."""
    column = table.column("symbol")
    codes, texts = column.written
    if len(texts) > MOST_SPELLINGS:
        raise InputError("The symbol column has thousands of values. For raw readings, use from_readings.")
    symbol = np.array([[outputs.find(text) for text in texts] for outputs in network.outputs])[channel, codes]
    is_good = ((symbol >= 0) & network.possible[channel, symbol]) | ((weight == 0) & (column.decode(bool) > 0))
    if not is_good.all():
        row = int(is_good.argmin())
        raise InputError(f"{column.place(row)}, {network.complaint(channel[row])}")
    return symbol
