"""Read the labelled fields of a problem: work out its names, and line every field up with them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import limits
from . import validation as check
from .alignment import TALLY_NAMES, Labels, Nested, align, arrange, common_names, depth, is_pandas, labels_along, split
from .names import CHANNELS, HYPOTHESES, OUTPUTS, SYMBOLS, Kind, Lookup, Names, match_key, name_list, refuse_repeats
from .validation import Array, InputError


class Fields(NamedTuple):
    """Checked arrays, and the names of their axes."""

    distributions: Array
    channels: tuple[Array, ...]
    a: Array
    b: Array
    names: Names


def read_fields(fields: Mapping[str, Nested], *, batched: bool) -> Fields:
    """Check the arrays and names among the arguments of `Problem`. If `batched`, arrays may have leading axes."""
    distributions = fields["distributions"]
    channel_names, matrices = _channel_items(fields["channels"], fields["channel_names"])
    hypotheses = _given(fields["hypotheses"], HYPOTHESES, "hypotheses") or own_hypotheses(distributions)
    symbols = _given(fields["symbols"], SYMBOLS, "symbols") or _own_symbols(distributions, matrices)

    table = check.distribution_table(align(distributions, "distributions", hypotheses, symbols), batched=batched)
    classes, size = table.shape[-2:]
    if matrices is None:
        matrices = [np.eye(size)]
    channels, outputs = _channel_matrices(matrices, symbols, channel_names, fields["output_names"], batched)
    channel_names = _final(channel_names, CHANNELS, len(channels), "channel_names")
    uniform = np.full(len(channels), 1 / len(channels))
    a, b = (uniform if fields[name] is None else align(fields[name], name, channel_names) for name in "ab")
    a, b = check.probabilities(a, "a", batched=batched), check.probabilities(b, "b", batched=batched)
    check.check_sizes(table, channels, a, b)

    symbol_names = SYMBOLS.names(symbols and symbols.names, size, "symbols")
    hypotheses = _final(hypotheses, HYPOTHESES, classes, "hypotheses")
    names = Names(hypotheses.names, symbol_names, channel_names.names, _output_names(channels, outputs, symbol_names))
    return Fields(table, channels, a, b, names)


def read_channels(channels: Nested) -> tuple[tuple[Array, ...], Names]:
    """Checked channels that come with no distributions, and their names."""
    if channels is None:
        raise InputError("channels is None. Give a list of matrices, such as [dd.identity(3)].")
    channel_names, matrices = _channel_items(channels, None)
    assert matrices is not None
    rows = [labels for matrix in matrices for labels in labels_along(matrix, -2)]
    symbols = common_names({"channels": rows}, SYMBOLS, lambda: None in rows)
    checked, outputs = _channel_matrices(matrices, symbols, channel_names, None, batched=False)
    for k, matrix in enumerate(checked):
        if len(matrix) != len(checked[0]):
            raise InputError(
                f"channels[{k}] has {len(matrix)} rows and channels[0] has {len(checked[0])}. "
                "Give each one row for every symbol."
            )
    check.at_most(len(checked[0]), limits.SYMBOLS, "channels", "rows")
    symbol_names = SYMBOLS.names(symbols and symbols.names, len(checked[0]), "symbols")
    channel_names = _final(channel_names, CHANNELS, len(checked), "channels")
    return checked, Names((), symbol_names, channel_names.names, _output_names(checked, outputs, symbol_names))


def read_matrix(
    value: Nested, field: str, symbols: Lookup | None = None, outputs: Lookup | None = None
) -> tuple[Nested, Lookup | None, Lookup | None]:
    """One channel, lined up with some names or else with its own labels, and the names that it then has."""
    symbols = symbols or common_names({field: labels_along(value, -2)}, SYMBOLS)
    outputs = outputs or common_names({field: labels_along(value, -1)}, OUTPUTS)
    return align(value, field, symbols, outputs), symbols, outputs


def own_hypotheses(distributions: Nested) -> Lookup | None:
    """The names that distributions bring: a dict's keys, a DataFrame's index, or the names of some Series."""
    labels = labels_along(distributions, -2)[0]
    if labels and not labels.automatic:
        return Lookup(labels.names, HYPOTHESES)
    if isinstance(distributions, list | tuple) and distributions:
        titles = [_series_title(row) for row in distributions]
        if all(title and isinstance(title, str) for title in titles) and len(set(titles)) == len(titles):
            return Lookup(name_list(titles, "distributions"), HYPOTHESES)
    return None


def _series_title(row: Nested) -> object:
    """A Series' name. `value_counts` moves that of the readings to its index."""
    name = getattr(row, "name", None)
    return row.index.name if is_pandas(row) and isinstance(name, str) and name in TALLY_NAMES else name


def _given(names: object, kind: Kind, field: str) -> Lookup | None:
    return None if names is None else Lookup(name_list(names, field), kind)


def _final(names: Lookup | None, kind: Kind, count: int, field: str) -> Lookup:
    if names:
        refuse_repeats(names.names, field)
    return Lookup(kind.names(names and names.names, count, field), kind)


def _channel_items(channels: Nested, names: object) -> tuple[Lookup | None, list[Nested] | None]:
    """The channels' names, and their matrices in that order, with any labels still on them."""
    lookup = _given(names, CHANNELS, "channel_names")
    if channels is None:
        return lookup, None
    if not isinstance(channels, Mapping):
        return lookup, check.channel_items(channels)
    labels, matrices = split(channels)
    assert labels is not None
    lookup = lookup or Lookup(labels.names, CHANNELS)
    refuse_repeats(lookup.names, "channels")
    return lookup, check.channel_items(arrange(labels, matrices, lookup, "channels"))


def _own_symbols(distributions: Nested, matrices: Sequence[Nested] | None) -> Lookup | None:
    columns = labels_along(distributions, -1)
    rows = [labels_along(matrix, -2) for matrix in matrices or ()]

    def order_matters() -> bool:
        plain = (matrix for matrix, parts in zip(matrices or (), rows, strict=True) if any(map(_is_plain, parts)))
        return any(map(_is_plain, columns)) or not all(map(_treats_symbols_alike, plain))

    sources = {"distributions": columns, "channels": [labels for parts in rows for labels in parts]}
    _refuse_missing_rows(columns, rows)
    return common_names(sources, SYMBOLS, order_matters)


def _refuse_missing_rows(columns: list[Labels | None], rows: list[list[Labels | None]]) -> None:
    """A channel lists every symbol, so a symbol that it lacks is a mistake and not a probability of 0."""
    for k, (labels, *_) in enumerate(rows):
        if labels and not labels.automatic:
            known = Lookup(labels.names, Kind(f"rows of channels[{k}]", SYMBOLS.letter))
            for part in columns:
                if part and not part.automatic:
                    known.positions(part.values, "distributions")


def _is_plain(labels: Labels | None) -> bool:
    return labels is None or labels.automatic


def _treats_symbols_alike(matrix: Nested) -> bool:
    """Whether reordering a channel's rows only reorders its columns. A swap and a shift generate every order."""
    channel = check.numbers(align(matrix, "channels", None, None), "channels")
    if channel.ndim != 2:
        return False
    swapped = np.concatenate([channel[1::-1], channel[2:]])
    columns = [sorted(rows.T.tolist()) for rows in (channel, swapped, np.roll(channel, 1, axis=0))]
    return columns[0] == columns[1] == columns[2]


def _channel_matrices(
    matrices: Sequence[Nested], symbols: Lookup | None, names: Lookup | None, output_names: Nested, batched: bool
) -> tuple[tuple[Array, ...], list[Lookup | None]]:
    """The checked channels, and the names that were given for the outputs of each."""
    given: list[Nested] = [None] * len(matrices)
    if output_names is not None:
        lookup = names or Lookup(CHANNELS.defaults(len(matrices)), CHANNELS)
        is_list = np.iterable(output_names) and not isinstance(output_names, str)
        given = arrange(*split(output_names), lookup, "output_names", fill=()) if is_list else []
        if len(given) != len(matrices):
            raise InputError(f"output_names must hold a list of names for each of the {len(matrices)} channels.")
    plain, outputs = [], []
    for k, (matrix, own) in enumerate(zip(matrices, given, strict=True)):
        stated = (
            None if own is None or (isinstance(own, tuple) and not own) else _given(own, OUTPUTS, f"output_names[{k}]")
        )
        if depth(matrix) < 2:
            raise InputError(f"channels[{k}] is one row, not a matrix. For one channel, write channels=[W].")
        matrix, _, found = read_matrix(matrix, f"channels[{k}]", symbols, stated)
        plain.append(matrix)
        outputs.append(found)
    return check.channel_list(plain, batched=batched), outputs


def _output_names(
    channels: Sequence[Array], given: Sequence[Lookup | None], symbols: tuple[str, ...]
) -> tuple[tuple[str, ...], ...]:
    """Each channel's output names. A channel that changes nothing passes the symbols' names on."""
    passed_on = SYMBOLS.is_named(symbols) and len(set(map(match_key, symbols))) == len(symbols)
    names = []
    for k, (channel, own) in enumerate(zip(channels, given, strict=True)):
        if own is None and passed_on and np.array_equal(channel, np.eye(len(symbols))):
            names.append(symbols)
        else:
            names.append(_final(own, OUTPUTS, channel.shape[-1], f"output_names[{k}]").names)
    return tuple(names)
