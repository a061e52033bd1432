"""What the best single channel achieves when both distributions are known."""

from typing import Any

import numpy as np

from ..model.batch import Chunk
from ..model.divergences import comparable, relative_entropy
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.backends import Backend, solve
from ..solver.linear import forward
from ..solver.program import Solution
from . import programs
from .results import Limit
from .sweep import binary_batch, sweep


def chernoff_solution(p: Array, q: Array, backend: Backend = "newton") -> Solution:
    """The Chernoff information of checked (n, L) distributions; `multipliers[0]` is the best power of p."""
    return solve(programs.chernoff(p.T, q.T), backend)[0]


def chernoff_information(p: Any, q: Any) -> Any:
    """C(p, q) = max over 0 ≤ s ≤ 1 of −ln Σ p^s q^(1 − s), along the last axis.

    >>> print(chernoff_information([0.9, 0.1], [0.1, 0.9]).round(6))
    0.510826
    """
    p, q = comparable(p=p, q=q)
    if not p.size:
        return np.zeros(p.shape[:-1])
    rows = (-1, p.shape[-1])
    return chernoff_solution(p.reshape(rows), q.reshape(rows)).value.reshape(p.shape[:-1])[()]


def chernoff_limit(problem: Problem, *, backend: Backend = "newton", **overrides: Any) -> Limit:
    """The best exponent of the Bayesian error, max_k C(P_1 W_k, P_2 W_k) (Corollary 7).

    >>> problem = Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], [[[1, 0], [1, 0], [0, 1]], np.eye(3)])
    >>> limit = chernoff_limit(problem)
    >>> limit, int(limit.channel)
    (<chernoff_limit = 0.281933>, 1)
    """

    def work(chunk: Chunk) -> tuple[np.ndarray, ...]:
        p, q = _outputs(chunk)
        found = chernoff_solution(p.reshape(-1, p.shape[-1]), q.reshape(-1, p.shape[-1]), backend)
        return _best(*(x.reshape(p.shape[:2]) for x in found[:3]))

    batch = binary_batch("chernoff_limit", problem, overrides)
    return Limit("chernoff_limit", batch.names, *sweep(batch, work))


def stein_limit(problem: Problem, *, backend: Backend = "newton", **overrides: Any) -> Limit:
    """The best type-II exponent as λ → 0, max_k D(P_1 W_k ‖ P_2 W_k) (Corollary 6).

    It has a closed form, so the bracket is the value and the backends agree.

    >>> stein_limit(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    <stein_limit = 1.10187>
    """

    def work(chunk: Chunk) -> tuple[np.ndarray, ...]:
        values = relative_entropy(*_outputs(chunk))
        values[values < 1e-28] = 0  # outputs that differ by rounding only
        return _best(values, values, values)

    batch = binary_batch("stein_limit", problem, overrides)
    return Limit("stein_limit", batch.names, *sweep(batch, work))


def _outputs(chunk: Chunk) -> Array:
    return forward(chunk.channels, chunk.distributions).transpose(0, 1, 3, 2)


def _best(value: Array, lower: Array, upper: Array) -> tuple[np.ndarray, ...]:
    return value.max(0), lower.max(0), upper.max(0), value.argmax(0), value
