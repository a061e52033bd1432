"""A detector's data in any of its forms, as checked samples."""

import io
import os
import sys

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.alignment import Nested, arrange, as_pandas, depth, has_labels, is_frame, is_pandas, named_items, split
from ..model.names import HYPOTHESES, is_missing
from ..model.validation import Array, InputError
from ..solver.program import Indices
from .network import Network
from .samples import Sample, Samples, has_samples, samples_in
from .statistics import tally


def read_training(
    network: Network, training: object, sequences: object, groups: object, labels: list[object] | None
) -> tuple[Samples, list[object] | None]:
    """A sample for each class, and the classes' names if there are any."""
    _check_form(training := as_pandas(training), sequences, groups)
    if sequences is not None:
        items, labels = named_items(sequences, "sequences", labels, HYPOTHESES)
        recordings = [None] * len(items) if groups is None else named_items(groups, "groups", labels, HYPOTHESES)[0]
        if len(recordings) != len(items):
            raise InputError(f"groups has {len(recordings)} entries for {len(items)} classes. Give one for each.")
        pairs = enumerate(zip(items, recordings, strict=True))
        training = [_from_sequences(network, own, recording, f"[{j}]") for j, (own, recording) in pairs]
    elif is_table(training):
        from .tables import samples_of  # imports pandas, which is slow

        training, found = samples_of(training, network, labels, groups, is_training=True)
        labels = found or labels
    elif has_labels(training):
        items, labels = named_items(training, "training", labels, HYPOTHESES)
        training = [samples_in(own, network.counts(own, f"training[{j}]"))[()] for j, own in enumerate(items)]
    counts = network.counts(training, "training")
    if counts.ndim != 3 or not len(counts):
        raise InputError(f"training has shape {counts.shape}. Give counts (m, K, L), with one table for each class.")
    return Samples(samples_in(training, counts)), labels


def read_test(network: Network, test: object, sequences: object, groups: object) -> tuple[Array, list[Sample] | None]:
    """Counts (..., K, L), and unless they are plain counts, the sample behind each."""
    _check_form(test := as_pandas(test), sequences, groups)
    if sequences is not None:
        test = _from_sequences(network, sequences, groups, "")
    elif is_table(test):
        from .tables import samples_of  # imports pandas, which is slow

        found, _ = samples_of(test, network, None, groups, is_training=False)
        test = found[0] if len(found) == 1 else found
    counts = network.counts(test, "test")
    if (empty := counts.sum((-1, -2)) == 0).any():
        raise InputError(f"{check.entry('test', check.first(empty))} has no samples. Give at least one.")
    return counts, list(samples_in(test, counts).flat) if has_samples(test) else None


def is_table(data: Nested) -> bool:
    """Whether data is a file or a table with named columns, as opposed to counts with an entry for each output."""
    if not is_pandas(data):
        reader = sys.modules.get("ddwidgets.tables.table")  # whoever has a `Table` has loaded it
        return isinstance(data, str | bytes | os.PathLike | io.IOBase) or (
            reader is not None and isinstance(data, reader.Table)
        )
    if not is_frame(data):
        return data.index.nlevels > 1
    headings = {str(name).strip().casefold() for name in (*data.columns, *data.index.names)}
    return "symbol" in headings or any(dtype.kind not in "biuf" for dtype in data.dtypes)


def _check_form(data: object, sequences: object, groups: object) -> None:
    if (data is None) == (sequences is None):
        raise InputError("Give the data once: as counts or a table, or as sequences=....")
    if groups is not None and sequences is None and not is_table(data):
        raise InputError("groups needs each sample's recording, which counts do not hold. Give sequences or a table.")


def _from_sequences(network: Network, sequences: object, groups: object, index: str) -> Sample:
    """From one raw sequence for each channel. `index` follows "sequences" or "groups" in a message."""
    given = _for_each_channel(network, sequences, f"sequences{index}")
    symbols = [_symbols(network, sequence, k, f"sequences{index}[{k}]") for k, sequence in enumerate(given)]
    width = max(network.sizes)
    if groups is None:
        return Sample.of_sequences(symbols, width)

    if depth(groups) == 1:
        groups = [groups if len(own) else () for own in symbols]
    names = [_flat(own, f"groups{index}") for own in _for_each_channel(network, groups, f"groups{index}")]
    for k, (own, name) in enumerate(zip(symbols, names, strict=True)):
        if len(own) != len(name):
            raise InputError(
                f"groups{index} has {len(name)} entries for the {len(own)} samples of sequences{index}[{k}]. "
                "Name the recording of each sample."
            )
    distinct, which = _distinct(np.concatenate([name for name in names if len(name)] or names))
    if any(map(is_missing, distinct)):
        raise InputError(f"groups{index} has a missing entry. Name the recording of each sample.")
    check.at_most(
        len(distinct) * network.possible.size, limits.TABLE_CELLS, f"groups{index}", "counts (recordings × K × L)"
    )
    places = np.split(which, np.cumsum([len(own) for own in symbols])[:-1])
    tables = [tally(own[:, None], place, (len(distinct), width)) for own, place in zip(symbols, places, strict=True)]
    return Sample.of_recordings(np.concatenate(tables, 1))


def _for_each_channel(network: Network, sequences: object, field: str) -> list[object]:
    if is_frame(sequences := as_pandas(sequences)):
        sequences = dict(sequences.items())
    sequences = arrange(*split(sequences), network.channels, field, fill=()) if np.iterable(sequences) else []
    if len(sequences) != len(network.sizes):
        raise InputError(f"{field} must hold {len(network.sizes)} sequences, one for each channel; use [] for none.")
    return sequences


def _flat(sequence: Nested, field: str) -> np.ndarray:
    if np.ma.is_masked(sequence):
        raise InputError(f"{field}[{sequence.mask.argmax()}] is masked. Pass {field}.compressed() to leave it out.")
    raw = np.asarray(sequence)
    if raw.ndim != 1:
        raise InputError(f"{field} has shape {raw.shape}. Give a flat sequence of symbols.")
    if raw.dtype.kind in "US" and not isinstance(sequence, np.ndarray):
        return np.array(sequence, object)  # or else a NaN among words would become the word "nan"
    return raw


def _symbols(network: Network, sequence: object, k: int, field: str) -> Indices:
    """The position of each output in a sequence."""
    raw = _flat(sequence, field)
    distinct, which = _distinct(raw)
    symbols = np.array([network.outputs[k].find(label) for label in distinct], np.intp)[which]
    if (bad := (symbols < 0) | ~network.possible[k, symbols]).any():
        i = int(bad.argmax())
        label = raw[i : i + 1].tolist()[0]
        if is_missing(label):
            raise InputError(f"{field}[{i}] is missing. Drop the missing samples first, as with dropna().")
        raise InputError(f"{field}[{i}] is {label!r}, {network.complaint(k)}")
    return symbols


def _distinct(labels: np.ndarray) -> tuple[list[object], Indices]:
    """Some values that include every label, and where each label is among them."""
    if labels.dtype.kind in "iu" and len(labels) and 0 <= labels.min() <= labels.max() < limits.OUTPUTS:
        return list(range(int(labels.max()) + 1)), labels.astype(np.intp)  # the usual codes, which need no sorting
    if labels.dtype.kind == "O":
        places: dict[object, int] = {}
        which = np.array([places.setdefault(label, len(places)) for label in labels], np.intp)
        return list(places), which
    values, which = np.unique(labels, return_inverse=True)
    return list(values), which
