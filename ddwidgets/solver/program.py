"""The statement that both backends solve, and what they return."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model.validation import Array

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Goal = Literal["constrained", "balanced", "fit"]

ACCURACY = 1e-8  # the widest bracket that counts as solved, relative to max(1, value)
STIFF_ACCURACY = 1e-6  # the same where weight × multiplier passes STIFF, and rounding sets the limit
STIFF = 1e13


class CertificationError(ArithmeticError):
    """A solve did not reach the promised accuracy. `lower` and `upper` hold the bracket that it reached."""

    def __init__(self, message: str, lower: Any = 0.0, upper: Any = np.inf) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper


@dataclass(frozen=True)
class Program:
    """A batch of weighted-KL programs. The batch is the last axis of each array, or has length 1 there.

    The unknowns are one type Q[g, k] for each group g of samples and channel k, and some candidate
    distributions. Number the sources first and the candidates after them, and call them X. Term t is

        D_t = Σ_g Σ_k weights[g, k] · D(Q[g, k] ‖ X[terms[t, g]] · channels[k]).

    The goal is one of:

    - "constrained": minimise D_0 subject to D_t ≤ level for the one or two other terms;
    - "balanced": minimise max(D_0, D_1);
    - "fit": minimise D_1 subject to D_0 = 0, which fixes the types.

    An infinite weight forces every term of its group to agree on that channel.
    """

    goal: Goal
    terms: Indices  # (T, G)
    sources: Array  # (F, M, n)
    channels: Array  # (K, M, L, n)
    weights: Array  # (G, K, n)
    level: Array  # (n,)
    observed: Array | None = None  # (F, K, L, n) replaces sources · channels; sources then only seed the search
    rivals: int = 1  # only the least of this many consecutive programs is wanted

    @property
    def size(self) -> int:
        """The number of programs."""
        arrays = (self.sources, self.channels, self.weights, self.level, self.observed)
        return max(x.shape[-1] for x in arrays if x is not None)

    @property
    def candidates(self) -> int:
        """The number of unknown distributions."""
        return max(0, int(self.terms.max()) + 1 - len(self.sources))

    def take(self, index: Indices) -> "Program":
        """Some of the programs."""
        arrays = {name: x for name, x in vars(self).items() if name != "terms" and isinstance(x, np.ndarray)}
        return replace(self, **{name: take(x, index) for name, x in arrays.items()})


class Solution(NamedTuple):
    """Certified values, and the point that attains each upper bound."""

    value: Array  # (n,)
    lower: Array
    upper: Array
    types: Array  # (G, K, L, n)
    candidates: Array  # (V, M, n)
    multipliers: Array  # (T, n)
    marginals: Array  # (G, K, n): the derivative of the value in each finite weight


def take(array: Any, index: Indices) -> Any:
    """Select along the batch axis, leaving shared data shared."""
    return array if array is None or array.shape[-1] == 1 else array.take(index, -1)


def certified(lower: Array, upper: Array) -> Mask:
    """Which brackets keep the promise."""
    return upper <= lower + ACCURACY * np.maximum(1, lower)
