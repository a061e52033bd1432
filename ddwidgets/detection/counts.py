"""Counts of each channel's outputs, from counts or from raw sequences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import validation as check
from ..model.batch import stack_channels
from ..model.validation import Array, InputError

MAX_SAMPLES = 999_999_999 // 2  # NumPy splits at most a billion pooled samples


class DependenceWarning(UserWarning):
    """Samples that should be independent plainly are not, so no level or exponent holds."""


@dataclass(frozen=True)
class Network:
    """Checked channels, with the names that tables may use for them and their outputs."""

    matrices: Array  # (K, M, L)
    sizes: tuple[int, ...]
    names: tuple[str, ...]
    outputs: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, channels: Any) -> "Network":
        """From a list of matrices, or a dict of them by name. A DataFrame's columns name its outputs."""
        given = list(channels.values()) if isinstance(channels, Mapping) else channels
        checked = check.channel_list(given, batched=False)
        for k, matrix in enumerate(checked):
            if len(matrix) != len(checked[0]):
                raise InputError(
                    f"channels[{k}] has {len(matrix)} rows and channels[0] has {len(checked[0])}. "
                    "Give each one row for every symbol."
                )
        check.at_most(len(checked[0]), check.MAX_SYMBOLS, "channels", "rows")
        names = tuple(map(str, channels)) if isinstance(channels, Mapping) else ()
        outputs = tuple(tuple(map(str, getattr(matrix, "columns", ()))) for matrix in given)
        return cls(stack_channels(checked), tuple(matrix.shape[1] for matrix in checked), names, outputs)

    @property
    def possible(self) -> np.ndarray:
        """(K, L): the outputs that each channel can emit."""
        return np.asarray(self.matrices.any(1))

    def counts(self, value: Any, field: str) -> Array:
        """Checked (..., K, L) counts. A narrower channel's row may be padded with zeros or left short."""
        counts = check.numbers(self._padded(value), field)
        if counts.shape[-2:] != self.possible.shape:
            raise InputError(
                f"{field} has shape {counts.shape}, but counts must end in (K, L) = {self.possible.shape}. "
                "For raw symbols, pass sequences=... instead."
            )
        if (bad := counts != counts.round()).any():
            index = check.first(bad)
            raise InputError(f"{check.entry(field, index)} is {counts[index]:g}. Give whole counts, not frequencies.")
        if (bad := (counts > 0) & ~self.possible).any():
            *_, k, z = index = check.first(bad)
            raise InputError(
                f"{check.entry(field, index)} is {counts[index]:g}, but channel {k} cannot emit symbol {z}. "
                "Correct the count or the channel."
            )
        check.at_most(int(counts.sum((-1, -2)).max(initial=0)), MAX_SAMPLES, field, "samples")
        return counts

    def _padded(self, value: Any) -> Any:
        if len(set(self.sizes)) == 1 or not isinstance(value, list | tuple):
            return value
        lengths = tuple(len(row) if hasattr(row, "__len__") else -1 for row in value)
        if lengths == self.sizes and np.isscalar(value[0][0]):
            return [[*row, *[0] * (max(self.sizes) - len(row))] for row in value]
        return [self._padded(item) for item in value]

    def tally(self, sequences: Any, field: str) -> tuple[Array, list[str]]:
        """(K, L) counts from one sequence of symbols for each channel, and any notes on dependence."""
        sequences = list(sequences) if np.iterable(sequences) else []
        if len(sequences) != len(self.sizes):
            raise InputError(f"{field} must hold {len(self.sizes)} sequences, one for each channel; use [] for none.")
        counts, notes = np.zeros(self.possible.shape), []
        for k, sequence in enumerate(sequences):
            raw, name = np.asarray(sequence), f"{field}[{k}]"
            if raw.ndim != 1:
                raise InputError(f"{name} has shape {raw.shape}. Give a flat sequence of symbols.")
            symbols = self._symbols(raw, k, name)
            counts[k] = np.bincount(symbols, minlength=max(self.sizes))
            notes += dependence(symbols, name)
        return counts, notes

    def _symbols(self, raw: np.ndarray, k: int, field: str) -> np.ndarray:
        if raw.dtype.kind in "biuf":
            symbols = np.where((raw >= 0) & (raw < self.sizes[k]) & (np.floor(raw) == raw), raw, -1).astype(np.intp)
        else:
            texts, which = np.unique(raw.astype(str), return_inverse=True)
            symbols = np.array([position(text, self.outputs[k], "z", self.sizes[k]) for text in texts], np.intp)[which]
        if (bad := (symbols < 0) | ~self.possible[k, symbols]).any():
            i = int(bad.argmax())
            raise InputError(f"{field}[{i}] is {raw[i : i + 1].tolist()[0]!r}, {self.complaint(k)}")
        return symbols

    def complaint(self, k: int) -> str:
        """The rest of a message about a symbol that channel k cannot emit."""
        symbols = [self.outputs[k][z] if self.outputs[k] else str(z) for z in np.flatnonzero(self.possible[k])]
        return f"which channel {k} cannot emit. Its symbols are {', '.join(symbols[:12])}{', …' * (len(symbols) > 12)}."


def position(text: str, names: tuple[str, ...], prefix: str, count: int) -> int:
    """The position that a text means, or −1: a given name, a number from 0, or as on screen W1 or z1."""
    text = text.strip()
    for known, wanted in ((names, text), ([name.strip().casefold() for name in names], text.casefold())):
        if wanted in known:
            return known.index(wanted)
    screen = text[:1].lower() == prefix
    try:
        number = float(text[screen:].replace(",", ".")) - screen
    except ValueError:
        return -1
    if not screen and any(name.lstrip("-").isdigit() for name in names):  # numbers are names here, not positions
        return names.index(str(int(number))) if number.is_integer() and str(int(number)) in names else -1
    return int(number) if number.is_integer() and 0 <= number < count else -1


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
