"""A problem with some fields overridden by arrays: many problems at once."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import limits
from . import validation as check
from .alignment import Nested, align, align_batches
from .channels import stack_channels
from .labelling import read_fields
from .names import CHANNELS, Lookup, Names
from .problem import Problem, refuse_unknown, require_problem
from .validation import Array


class Chunk(NamedTuple):
    """Some problems of a batch, on the last axis. A field that they share has length 1 there."""

    distributions: Array  # (m, M, n)
    channels: Array  # (K, M, L, n), padded with outputs that never occur
    a: Array  # (K, n)
    b: Array  # (K, n)
    alpha: Array  # (n,)
    lam: Array  # (n,)

    @property
    def size(self) -> int:
        """The number of problems."""
        return max(field.shape[-1] for field in self)

    def take(self, index: np.ndarray) -> "Chunk":
        """Some of the problems, in any order and with any repeats."""
        return Chunk(*(x if x.shape[-1] == 1 else x.take(index, -1) for x in self))


CORE_AXES = (2, 3, 1, 1, 0, 0)  # the axes that each field of one problem has
OWN_AXES = dict(zip(Chunk._fields, CORE_AXES, strict=True))


@dataclass(frozen=True)
class Batch:
    """Checked fields, whose leading axes broadcast to `shape`."""

    fields: tuple[Array, ...]
    shape: tuple[int, ...]
    names: Names

    @classmethod
    def of(cls, problem: Problem, overrides: dict[str, Nested]) -> "Batch":
        """Check the overrides, and only those."""
        require_problem(problem)
        refuse_unknown(overrides)
        overrides = align_batches(overrides, OWN_AXES)
        if overrides.keys() <= {"a", "b", "alpha", "lam"}:  # the usual sweep, in which no name can change
            table, stack, names = problem.distributions, problem.channel_stack, problem.names
            a, b = (_shares(problem, name, overrides) for name in "ab")
            check.check_sizes(table, problem.channels, a, b)
        else:
            table, channels, a, b, names = read_fields(problem.arguments(overrides), batched=True)
            stack = stack_channels(channels)
        alpha = check.training_ratio(overrides["alpha"]) if "alpha" in overrides else np.array(problem.alpha)
        lam = check.numbers(overrides["lam"], "lam") if "lam" in overrides else np.array(problem.lam)
        fields = (table, stack, a, b, alpha, lam)
        leading = (x.shape[: x.ndim - core] for x, core in zip(fields, CORE_AXES, strict=True))
        batch = cls(fields, check.common_shape(dict(zip(Chunk._fields, leading, strict=True))), names)
        check.at_most(batch.size, limits.BATCH, "The batch", "problems")
        count, symbols, outputs = batch.channel_shape
        kept = batch.size * batch.hypotheses * (count * outputs + symbols)
        check.at_most(kept, limits.NUMBERS, "The batch's result", "numbers")
        return batch

    @property
    def size(self) -> int:
        """The number of problems."""
        return math.prod(self.shape)

    @property
    def hypotheses(self) -> int:
        """m."""
        return self.fields[0].shape[-2]

    @property
    def channel_shape(self) -> tuple[int, ...]:
        """(K, M, L), where L is the largest number of outputs."""
        return self.fields[1].shape[-3:]

    def chunk(self, start: int, stop: int) -> Chunk:
        """Problems `start` to `stop` in C order, with no field expanded beyond them."""
        parts = []
        for field, core in zip(self.fields, CORE_AXES, strict=True):
            leading, inner = field.shape[: field.ndim - core], field.shape[field.ndim - core :]
            count = math.prod(leading)
            rows = field.reshape(count, math.prod(inner))
            if leading == self.shape:
                rows = rows[start:stop]
            elif count > 1:
                rows = rows[np.broadcast_to(np.arange(count).reshape(leading), self.shape).flat[start:stop]]
            parts.append(np.ascontiguousarray(rows.T).reshape(*inner, len(rows)))
        return Chunk(*parts)

    def stand_in(self) -> Chunk:
        """One trivial problem of this batch's sizes."""
        inner = (x.shape[x.ndim - core :] for x, core in zip(self.fields, CORE_AXES, strict=True))
        return Chunk(*(np.full((*shape, 1), 1 / (shape[-1] if shape else 1)) for shape in inner))


def _shares(problem: Problem, name: str, overrides: dict[str, Nested]) -> Array:
    if name not in overrides:
        return getattr(problem, name)
    if overrides[name] is None:
        return getattr(problem.without(name), name)
    return check.probabilities(align(overrides[name], name, Lookup(problem.channel_names, CHANNELS)), name)
