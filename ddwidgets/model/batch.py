"""A problem with some fields overridden by arrays: many problems at once."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import validation as check
from .problem import FIELDS, Problem, is_uniform, refuse_unknown
from .validation import Array, InputError

MAX_BATCH = 10_000_000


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


CORE_AXES = (2, 3, 1, 1, 0, 0)


@dataclass(frozen=True)
class Batch:
    """Checked fields, whose leading axes broadcast to `shape`."""

    fields: tuple[Array, ...]
    shape: tuple[int, ...]

    @classmethod
    def of(cls, problem: Problem, overrides: dict[str, Any]) -> "Batch":
        """Check the overrides, and only those."""
        if not isinstance(problem, Problem):
            raise InputError(f"problem is a {type(problem).__name__}. Build one with Problem(distributions, channels).")
        refuse_unknown(overrides, FIELDS[:-1])
        table, channels, shares = problem.distributions, problem.channels, {"a": problem.a, "b": problem.b}
        if "distributions" in overrides:
            table = check.distribution_table(overrides["distributions"])
        if "channels" in overrides:
            channels = check.channel_list(overrides["channels"])
            uniform = np.full(len(channels), 1 / len(channels))
            shares = {name: uniform if is_uniform(old) else old for name, old in shares.items()}
        a, b = (check.probabilities(overrides[n], n) if n in overrides else shares[n] for n in "ab")
        check.check_sizes(table, channels, a, b)
        alpha = check.training_ratio(overrides["alpha"]) if "alpha" in overrides else np.array(problem.alpha)
        lam = check.numbers(overrides["lam"], "lam") if "lam" in overrides else np.array(problem.lam)
        fields = (table, stack_channels(channels), a, b, alpha, lam)
        leading = (x.shape[: x.ndim - core] for x, core in zip(fields, CORE_AXES, strict=True))
        batch = cls(fields, common_shape(dict(zip(Chunk._fields, leading, strict=True))))
        check.at_most(batch.size, MAX_BATCH, "The batch", "problems")
        count, symbols, outputs = batch.channel_shape
        kept = batch.size * batch.hypotheses * (count * outputs + symbols)
        check.at_most(kept, check.MAX_NUMBERS, "The batch's result", "numbers")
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


def common_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Broadcast named shapes, or say which of them disagree."""
    try:
        return np.broadcast_shapes(*shapes.values()) if any(shapes.values()) else ()
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise InputError(
            f"The leading axes do not broadcast: {listed}. Make them equal, or add an axis for a grid."
        ) from None


def stack_channels(channels: tuple[Array, ...]) -> Array:
    """One (..., K, M, L) array, where narrower channels gain outputs that never occur."""
    leading = common_shape({f"channels[{k}]": channel.shape[:-2] for k, channel in enumerate(channels)})
    widest = max(channel.shape[-1] for channel in channels)
    stack = np.zeros((*leading, len(channels), channels[0].shape[-2], widest))
    for k, channel in enumerate(channels):
        stack[..., k, :, : channel.shape[-1]] = channel
    return stack
