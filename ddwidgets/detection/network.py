"""The channels that a detector knows, and checked counts of their outputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.alignment import align, arrange, as_pandas, depth, has_labels, is_frame, split
from ..model.channels import stack_channels
from ..model.labelling import read_channels
from ..model.names import CHANNELS, OUTPUTS, Lookup, Names, listed
from ..model.problem import Problem
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from .samples import counts_in
from .statistics import is_unconstrained, misfit


@dataclass(frozen=True, eq=False)
class Network:
    """Checked channels, with the names that data may use for them and their outputs.

    In the paper every channel reads one source. Sensors that read different columns of a table have a source each,
    whose distribution says nothing about the others. That is a product alphabet, which is then never written out.
    """

    matrices: Array  # (K, M, L); a source with fewer than M symbols repeats its last
    names: Names
    sources: tuple[int, ...]  # which each channel reads

    @classmethod
    def of(cls, channels: object) -> "Network":
        """From a problem, a list of matrices, or a dict of them by name."""
        if isinstance(channels, Network):
            return channels
        if isinstance(channels, Problem):
            return cls(channels.channel_stack, channels.names, (0,) * len(channels.channels))
        checked, names = read_channels(channels)
        return cls(stack_channels(checked), names, (0,) * len(checked))

    @cached_property
    def _constraining(self) -> list[Indices]:
        """The channels of each source whose outputs cannot have just any distributions."""
        each = (np.flatnonzero(np.equal(self.sources, source)) for source in set(self.sources))
        return [channels for channels in each if not is_unconstrained(self.matrices[channels])]

    def constrained(self, is_used: Mask) -> list[Indices]:
        """For each source, the channels that are in use, if those can disagree with each other."""
        used = (channels[is_used[channels]] for channels in self._constraining)
        return [channels for channels in used if len(channels) > 1 and not is_unconstrained(self.matrices[channels])]

    def misfit(self, counts: Array) -> Array:
        """How badly (..., K, L) counts fit any distribution of the sources."""
        parts = (misfit(self.matrices[channels], counts[..., channels, :]) for channels in self._constraining)
        return sum(parts, np.zeros(counts.shape[:-2]))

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

    @cached_property
    def possible(self) -> Mask:
        """(K, L): the outputs that each channel can emit."""
        return np.asarray(self.matrices.any(1))

    def counts(self, value: object, field: str) -> Array:
        """Checked (..., K, L) counts. A narrower channel's row may be padded with zeros or left short."""
        counts = check.whole_numbers(
            self._lined_up(counts_in(value), field), field, "Give whole counts, not frequencies."
        )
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

    def _lined_up(self, value: object, field: str) -> object:
        """Counts without their labels, and with every channel's row at full length."""
        value = as_pandas(value) if len(self.sizes) == 1 else value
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

    def _row(self, k: int, counts: object, field: str) -> list[float]:
        row = list(align(counts, field, self.outputs[k]))
        return row + [0] * (max(self.sizes) - len(row)) if len(row) == self.sizes[k] else row

    def complaint(self, k: int) -> str:
        """The rest of a message about a symbol that channel k cannot emit."""
        emitted = np.flatnonzero(self.possible[k])
        known = listed(self.names.outputs[k][z] for z in emitted)
        numbers = "" if OUTPUTS.is_named(self.names.outputs[k]) else ", or their positions from 0"
        return f"which {self.names.channels[k]} cannot emit. Its symbols are {known}{numbers}."
