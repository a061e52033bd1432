"""Counts together with what they forget, and a level needs: the order of the readings, or their recordings."""

import math
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from ..model import limits
from ..model import validation as check
from ..model.alignment import Nested
from ..model.validation import Array, InputError
from ..solver.program import Indices
from . import dependence
from .dependence import Dependence
from .statistics import UNREAD, Outputs, tally

Result = TypeVar("Result")


class DependenceWarning(UserWarning):
    """The samples are plainly dependent, and something was done that makes no allowance for that."""


class _ReadsAsCounts(NDArrayOperatorsMixin):
    """Lets NumPy read `counts`. What NumPy makes of them is a plain array, and a warning says when that matters."""

    counts: Array

    def each(self) -> list["Sample"]:
        """The single samples."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.counts)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.counts, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> object:
        options.pop("out", None)  # a sample never changes, so `+=` makes a new array
        return self._without_order(getattr(ufunc, method)(*map(counts_in, inputs), **options))

    def __array_function__(
        self, function: Callable[..., object], _: Collection[type], arguments: Sequence, options: Mapping
    ) -> object:
        axis = options.get("axis", arguments[1] if len(arguments) > 1 else 0)
        result = function(*map(counts_in, arguments), **{name: counts_in(x) for name, x in options.items()})
        if function in (np.stack, np.concatenate) and axis is not None and 0 <= axis < np.asarray(result).ndim - 2:
            return Samples(function([samples_in(part, np.asarray(counts_in(part))) for part in arguments[0]], axis))
        return self._without_order(result)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_") or name == "counts":
            raise AttributeError(name)
        found = getattr(self.counts, name)
        return (lambda *given, **options: self._without_order(found(*given, **options))) if callable(found) else found

    def astype(self, dtype: DTypeLike) -> "_ReadsAsCounts":
        """The same sample, since counts are whole numbers already. `np.array(sample, dtype)` gives them alone."""
        return self

    def copy(self) -> "_ReadsAsCounts":
        """The same sample, which never changes."""
        return self

    def _without_order(self, result: Result) -> Result:
        is_counts = (
            isinstance(result, np.ndarray) and result.dtype != bool and result.shape[-2:] == self.counts.shape[-2:]
        )
        if is_counts and any(own.dependence.is_plain for own in self.each()):
            warnings.warn(
                "These readings are not independent, and the result is a plain array that has lost their order. "
                "Give a detector the sample itself, or start from its .counts to give the order up on purpose.",
                DependenceWarning,
                stacklevel=3,
            )
        return result


@dataclass(frozen=True, eq=False, repr=False)
class Sample(_ReadsAsCounts):
    """One sample's counts, with the order or the recordings behind them if those are known. It never changes.

    It reads as an array of its counts. Copying, pickling and `np.stack` keep the other fields.

    Attributes:
        counts: (K, L).
        order: (rows, K), the counted outputs in time order, with −1 where a channel has none.
        seen: (rows, K), those and any other outputs that are known. They only help to measure the dependence.
        recordings: (R, K, L), the counts of whole recordings, which are independent of each other and of nothing less.
        optimism: the factor by which the counts' squared error is raised, if these same rows chose the channels.
        notes: what was left out on the way from a table.
    """

    counts: Array
    order: Outputs | None = None
    seen: Outputs | None = None
    recordings: Array | None = None
    optimism: float = 1
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, dtype in (("counts", float), ("order", np.int16), ("seen", np.int16), ("recordings", float)):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = check.frozen(np.array(value, dtype, order="F" if dtype is np.int16 else "C"))
        behind = [] if self.recordings is None else [self.recordings.sum(0)]
        behind += [] if self.order is None else [self.blocks(1, 1)[0]]
        if self.counts.ndim != 2 or not all(np.array_equal(total, self.counts) for total in behind):
            raise InputError("A sample's counts must be (K, L), and add up from its order or recordings. Drop those.")

    @classmethod
    def of_rows(
        cls, outputs: Outputs, width: int, *, seen: Outputs | None = None, recordings: Indices | None = None
    ) -> "Sample":
        """From (rows, K) outputs in time order, or with the number of each row's recording."""
        if recordings is None:
            return cls(tally(outputs, np.zeros(len(outputs), int), (1, width))[0], outputs, seen)
        distinct, which = np.unique(recordings, return_inverse=True)
        check.at_most(len(distinct) * outputs.shape[1] * width, limits.TABLE_CELLS, "groups", "counts (groups × K × L)")
        return cls.of_recordings(tally(outputs, which, (len(distinct), width)))

    @classmethod
    def of_recordings(cls, tables: Array) -> "Sample":
        """From their counts (R, K, L). Empty ones are dropped."""
        return cls(tables.sum(0), recordings=tables[tables.any((1, 2))])

    @classmethod
    def of_sequences(cls, sequences: Sequence[Indices], width: int) -> "Sample":
        """From one sequence for each channel. All are taken to span the same stretch of time."""
        rows = max(map(len, sequences))
        check.at_most(rows * len(sequences), limits.NUMBERS, "The data", "readings (longest sequence × K)")
        outputs = np.full((rows, len(sequences)), UNREAD, np.int16, order="F")
        for k, symbols in enumerate(sequences):
            outputs[np.arange(len(symbols)) * rows // max(1, len(symbols)), k] = symbols
        return cls.of_rows(outputs, width)

    @cached_property
    def dependence(self) -> Dependence:
        """What the order or the recordings show. Counts alone show nothing."""
        if self.recordings is not None:
            return dependence.between_recordings(self.recordings)
        if self.order is None:
            return Dependence()
        return dependence.in_series(self.order, self.order if self.seen is None else self.seen)

    def inflation_of_each(self) -> Array:
        """(K,): the readings that are worth one independent reading, on each channel alone."""
        if self.recordings is not None:
            return np.array(
                [dependence.between_recordings(own[:, None]).in_time for own in self.recordings.swapaxes(0, 1)]
            )
        seen = self.order if self.seen is None else self.seen
        return np.ones(len(self.counts)) if seen is None else dependence.in_time_of_each(seen)

    def blocks(self, count: int, most: int) -> Array:
        """Counts (blocks, K, L) of `count` stretches of equal length, or of `most` of them, evenly spaced."""
        assert self.order is not None
        rows, width = len(self.order), self.counts.shape[-1]
        block = np.arange(rows) * count // max(1, rows)
        if count <= most:
            return tally(self.order, block, (count, width))
        place = np.full(count, -1)
        place[np.arange(most) * count // most] = np.arange(most)
        kept = place[block] >= 0
        return tally(self.order[kept], place[block][kept], (most, width))

    def each(self) -> list["Sample"]:
        return [self]

    def __getitem__(self, index: Nested) -> Array:
        return self.counts[index]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Sample, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        known = "" if self.order is None else " in time order"
        known = known if self.recordings is None else f" in {len(self.recordings)} recordings"
        return f"<Sample of {self.counts.sum():,.0f}{known}: {self.counts.astype(int).tolist()}>"


class Samples(_ReadsAsCounts):
    """Several samples, which read as an array of counts (..., K, L). Indexing gives one of them, or some."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = samples.copy() if isinstance(samples, np.ndarray) else np.fromiter(samples, object)
        tables = np.array([own.counts for own in self._samples.flat])
        self.counts = check.frozen(tables.reshape(*self._samples.shape, *tables.shape[1:]))

    def each(self) -> list[Sample]:
        return list(self._samples.flat)

    def __getitem__(self, index: Nested) -> "Sample | Samples | Array":
        plain = self.counts[index]
        parts = index if isinstance(index, tuple) else (index,)
        leading = parts[: self._samples.ndim + sum(part is None for part in parts)]
        is_whole = all(isinstance(part, slice) and part == slice(None) for part in parts[len(leading) :])
        if not is_whole or any(part is Ellipsis for part in leading) or not plain.size:
            return self._without_order(plain)
        picked = self._samples[leading]
        return picked if isinstance(picked, Sample) else Samples(picked)

    def __iter__(self) -> Iterator["Sample | Samples | Array"]:
        return (self[i] for i in range(len(self)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Samples, (self._samples,)

    def __repr__(self) -> str:
        return f"<Samples, with these counts:\n{self.counts.astype(int)}>"


def counts_in(value: Nested) -> Nested:
    """A value in which each sample is replaced by its counts."""
    if isinstance(value, _ReadsAsCounts):
        return value.counts
    return [counts_in(item) for item in value] if has_samples(value) else value


def has_samples(value: object) -> bool:
    """Whether a value is a sample, or a list that holds one at any depth."""
    if isinstance(value, list | tuple):
        return bool(value) and not np.isscalar(value[0]) and any(map(has_samples, value))
    return isinstance(value, _ReadsAsCounts)


def samples_in(value: Nested, counts: Array) -> np.ndarray:
    """Objects (...): a `Sample` for each table in the (..., K, L) counts of a value; its own where it holds one."""
    if isinstance(value, _ReadsAsCounts) and value.counts.shape == counts.shape:
        found = value.each()
    elif has_samples(value) and counts.ndim > 2:
        found = [own for pair in zip(value, counts, strict=True) for own in samples_in(*pair).flat]
    else:
        found = [Sample(table) for table in counts.reshape(math.prod(counts.shape[:-2]), *counts.shape[-2:])]
    return np.fromiter(found, object).reshape(counts.shape[:-2])
