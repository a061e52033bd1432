"""Counts of each channel's outputs, from counts or from raw sequences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.alignment import align, arrange, depth, has_labels, is_frame, split
from ..model.channels import stack_channels
from ..model.labelling import read_channels
from ..model.names import CHANNELS, OUTPUTS, Lookup, Names, is_missing, listed
from ..model.problem import Problem
from ..model.validation import Array, InputError


class DependenceWarning(UserWarning):
    """Samples that should be independent plainly are not, so no level or exponent holds."""


@dataclass(frozen=True)
class Network:
    """Checked channels, with the names that data may use for them and their outputs."""

    matrices: Array  # (K, M, L)
    names: Names

    @classmethod
    def of(cls, channels: Any) -> "Network":
        """From a problem, a list of matrices, or a dict of them by name."""
        if isinstance(channels, Problem):
            return cls(channels.channel_stack, channels.names)
        checked, names = read_channels(channels)
        return cls(stack_channels(checked), names)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Each channel's number of outputs."""
        return tuple(map(len, self.names.outputs))

    @cached_property
    def channels(self) -> Lookup:
        """Finds a channel."""
        return Lookup(self.names.channels, CHANNELS)

    @cached_property
    def outputs(self) -> tuple[Lookup, ...]:
        """For each channel, finds an output."""
        return tuple(Lookup(names, OUTPUTS) for names in self.names.outputs)

    @property
    def possible(self) -> np.ndarray:
        """(K, L): the outputs that each channel can emit."""
        return np.asarray(self.matrices.any(1))

    def counts(self, value: Any, field: str) -> Array:
        """Checked (..., K, L) counts. A narrower channel's row may be padded with zeros or left short."""
        counts = check.whole_numbers(self._lined_up(value, field), field, "Give whole counts, not frequencies.")
        if counts.shape[-2:] != self.possible.shape:
            raise InputError(
                f"{field} has shape {counts.shape}, but counts must end in (K, L) = {self.possible.shape}. "
                "For raw symbols, pass sequences=... instead."
            )
        if (bad := (counts > 0) & ~self.possible).any():
            *_, k, z = index = check.first(bad)
            output = self.names.outputs[k][z] if z < self.sizes[k] else f"an output past its {self.sizes[k]}"
            raise InputError(
                f"{check.entry(field, index)} is {counts[index]:g}, but {self.names.channels[k]} cannot emit {output}. "
                "Correct the count or the channel."
            )
        check.at_most(int(counts.sum((-1, -2)).max(initial=0)), limits.SAMPLES, field, "samples")
        return counts

    def _lined_up(self, value: Any, field: str) -> Any:
        """Counts without their labels, and with every channel's row at full length."""
        may_be_ragged = len(set(self.sizes)) > 1 and isinstance(value, list | tuple)
        if not has_labels(value) and not may_be_ragged:
            return value
        labels, items = split(value)
        if len(self.sizes) == 1:  # the one channel need not be mentioned
            if depth(value) == 1:
                labels, items = None, [value]
            elif is_frame(value):
                return [self._row(0, items[0], field)] if len(items) == 1 else [[self._row(0, x, field)] for x in items]
        if depth(value) > 2:
            return [self._lined_up(item, f"{field}[{i}]") for i, item in enumerate(items)]
        rows = arrange(labels, items, self.channels, field, fill={})
        if len(rows) != len(self.sizes) or any(depth(row) != 1 for row in rows):
            return rows
        return [self._row(k, row, f"{field}[{k}]") for k, row in enumerate(rows)]

    def _row(self, k: int, counts: Any, field: str) -> list[Any]:
        row = list(align(counts, field, self.outputs[k]))
        return row + [0] * (max(self.sizes) - len(row)) if len(row) == self.sizes[k] else row

    def tally(self, sequences: Any, field: str) -> tuple[Array, list[str]]:
        """(K, L) counts from one sequence of symbols for each channel, and any notes on dependence."""
        if is_frame(sequences):
            sequences = dict(sequences.items())
        sequences = arrange(*split(sequences), self.channels, field, fill=()) if np.iterable(sequences) else []
        if len(sequences) != len(self.sizes):
            raise InputError(f"{field} must hold {len(self.sizes)} sequences, one for each channel; use [] for none.")
        counts, notes = np.zeros(self.possible.shape), []
        for k, sequence in enumerate(sequences):
            symbols = self._symbols(sequence, k, f"{field}[{k}]")
            counts[k] = np.bincount(symbols, minlength=max(self.sizes))
            notes += dependence(symbols, f"{field}[{k}]")
        return counts, notes

    def _symbols(self, sequence: Any, k: int, field: str) -> np.ndarray:
        """The position of each output in a sequence."""
        if np.ma.is_masked(sequence):
            raise InputError(f"{field}[{sequence.mask.argmax()}] is masked. Pass {field}.compressed() to leave it out.")
        raw = np.asarray(sequence)
        if raw.ndim != 1:
            raise InputError(f"{field} has shape {raw.shape}. Give a flat sequence of symbols.")
        if raw.dtype.kind in "US" and not isinstance(sequence, np.ndarray):
            raw = np.array(sequence, object)  # or else a NaN among words would become the word "nan"
        distinct, which = _distinct(raw)
        symbols = np.array([self.outputs[k].find(label) for label in distinct], np.intp)[which]
        if (bad := (symbols < 0) | ~self.possible[k, symbols]).any():
            i = int(bad.argmax())
            label = raw[i : i + 1].tolist()[0]
            if is_missing(label):
                raise InputError(f"{field}[{i}] is missing. Drop the missing samples first, as with dropna().")
            raise InputError(f"{field}[{i}] is {label!r}, {self.complaint(k)}")
        return symbols

    def complaint(self, k: int) -> str:
        """The rest of a message about a symbol that channel k cannot emit."""
        emitted = np.flatnonzero(self.possible[k])
        known = listed(self.names.outputs[k][z] for z in emitted)
        numbers = "" if OUTPUTS.is_named(self.names.outputs[k]) else ", or their positions from 0"
        return f"which {self.names.channels[k]} cannot emit. Its symbols are {known}{numbers}."


def _distinct(labels: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """Some values that include every label, and where each label is among them."""
    if labels.dtype.kind in "iu" and len(labels) and 0 <= labels.min() <= labels.max() < limits.OUTPUTS:
        return list(range(int(labels.max()) + 1)), labels  # the usual codes, which need no sorting
    if labels.dtype.kind == "O":
        places: dict[Any, int] = {}
        which = np.array([places.setdefault(label, len(places)) for label in labels], np.intp)
        return list(places), which
    values, which = np.unique(labels, return_inverse=True)
    return list(values), which


def dependence(symbols: np.ndarray, where: str) -> list[str]:
    """A note if neighbours are equal far more or less often than in a shuffled sequence (a runs test)."""
    if len(symbols) < 50:
        return []
    counts = np.bincount(symbols)
    p, repeats = counts / len(symbols), np.count_nonzero(symbols[1:] == symbols[:-1])
    expected = (counts * (counts - 1.0)).sum() / len(symbols)
    variance = len(symbols) * ((p**2).sum() + (p**2).sum() ** 2 - 2 * (p**3).sum())
    if abs(repeats - expected) < 4.5 * np.sqrt(max(variance, 0)) + 4:
        return []
    return [
        f"The samples in {where} are not independent: {repeats / len(symbols):.0%} repeat the one before, against "
        f"{expected / len(symbols):.0%} by chance. Errors will not follow the level or λ. Keep only every few samples."
    ]
