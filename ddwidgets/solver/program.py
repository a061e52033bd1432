"""The statement that both backends solve, and what they return.

docs/solver.md follows one solve through these modules. Arrays have the batch on their last axis, which has length 1
where a whole batch shares them. The other axes are named by these letters:

    T terms    S sequences    F known sources    V candidates    K channels    M symbols    L outputs    n programs
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..model.divergences import log_outputs
from ..model.validation import Array

Indices = NDArray[np.intp]
Sizes = Array | Indices  # numbers of samples, which a smooth curve does not round
Mask = NDArray[np.bool_]
Goal = Literal["constrained", "balanced", "fit"]
Batched = TypeVar("Batched", bound=np.ndarray | None)

ACCURACY = 1e-8  # the widest bracket that counts as solved, relative to max(1, value)


class CertificationError(ArithmeticError):
    """A solve did not reach the promised accuracy. `lower` and `upper` hold the bracket that it reached."""

    def __init__(self, message: str, lower: float = 0.0, upper: float = np.inf) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper


@dataclass(frozen=True)
class Statement:
    """A quantity, by the names of its distributions.

    There is one unknown type Q[s, k] for each sequence s of samples and each channel k. A term names one distribution
    X[s] for each sequence, and stands for

        D = Σ_s Σ_k weight[s, k] · D(Q[s, k] ‖ X[s] W_k).

    A name is one of the known `sources`, or else an unknown candidate distribution. The goal is one of:

    - "constrained": minimise the first term, with the one or two others at most a radius;
    - "balanced": minimise the larger of two terms;
    - "fit": minimise the second term with the first at 0, which fixes the types.

    An infinite weight makes all terms agree on that sequence and channel.
    """

    goal: Goal
    sources: tuple[str, ...]
    terms: tuple[tuple[str, ...], ...]

    @cached_property
    def candidates(self) -> tuple[str, ...]:
        """The unknown distributions, in the order in which the terms first name them."""
        named = dict.fromkeys(name for term in self.terms for name in term)
        return tuple(name for name in named if name not in self.sources)

    @cached_property
    def table(self) -> Indices:
        """(T, S): the terms as positions among the sources and then the candidates."""
        order = self.sources + self.candidates
        return np.array([[order.index(name) for name in term] for term in self.terms])

    @cached_property
    def origins(self) -> Indices:
        """(S,): the source that each sequence is drawn from. Where the first term has a candidate, the last source."""
        return np.minimum(self.table[0], len(self.sources) - 1)


@dataclass(frozen=True)
class Program:
    """A statement with numbers in it, for a batch."""

    statement: Statement
    sources: Array  # (F, M, n)
    channels: Array  # (K, M, L, n)
    weights: Array  # (S, K, n)
    radius: Array  # (n,): the bound on each constrained term
    log_observed: Array | None = None  # (F, K, L, n) in place of the sources' outputs; those then only seed the search
    rivals: int = 1  # only the least of this many consecutive programs is wanted

    @cached_property
    def size(self) -> int:
        """The number of programs."""
        arrays = (self.sources, self.channels, self.weights, self.radius, self.log_observed)
        return max(array.shape[-1] for array in arrays if array is not None)

    @cached_property
    def log_known(self) -> Array:
        """(F, K, L, n): the logarithms of the sources' output distributions."""
        return log_outputs(self.channels, self.sources) if self.log_observed is None else self.log_observed

    def take(self, index: Indices) -> "Program":
        """Some of the programs."""
        names = ("sources", "channels", "weights", "radius", "log_observed")
        return replace(self, **{name: take(getattr(self, name), index) for name in names})


class Solution(NamedTuple):
    """Values with their brackets, and the point that attains each upper bound."""

    value: Array  # (n,)
    lower: Array
    upper: Array
    types: Array  # (S, K, L, n)
    candidates: Array  # (V, M, n)
    multipliers: Array  # (T, n)
    marginals: Array  # (S, K, n): the derivative of the value in each finite weight

    @classmethod
    def blank(cls, program: Program) -> "Solution":
        """What is known before solving: the bracket [0, ∞], and types and candidates that equal the sources."""
        table, origins = program.statement.table, program.statement.origins
        known, size = len(program.sources), program.size
        types = np.empty((len(origins), *program.log_known.shape[1:3], size))
        types[:] = np.exp(program.log_known[origins])
        candidates = np.empty((len(program.statement.candidates), program.channels.shape[1], size))
        for (_, sequence), position in np.ndenumerate(table):
            if position >= known:
                candidates[position - known] = program.sources[origins[sequence]]
        return cls(
            value=np.zeros(size),
            lower=np.zeros(size),
            upper=np.full(size, np.inf),
            types=types,
            candidates=candidates,
            multipliers=np.zeros((len(table), size)),
            marginals=np.zeros((*types.shape[:2], size)),
        )


def take(array: Batched, index: Indices) -> Batched:
    """Select along the batch axis, leaving shared data shared."""
    if array is None or array.shape[-1] == 1:
        return array
    return array.take(index, -1)  # type: ignore[return-value]


def is_within(lower: Array, upper: Array, accuracy: float | Array = ACCURACY) -> Mask:
    """Which brackets are no wider than an accuracy, relative to max(1, value)."""
    return upper <= lower + accuracy * np.maximum(1, lower)


def distinct(rows: np.ndarray) -> tuple[Indices, Indices]:
    """Along the first axis: where each distinct entry first is, and which of those each entry equals."""
    flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
    _, first, which = np.unique(flat.view(f"V{flat[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    return first, which
