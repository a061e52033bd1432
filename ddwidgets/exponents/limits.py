"""What the best single channel achieves when both distributions are known."""

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Chunk
from ..model.divergences import comparable, log_outputs, logarithm, relative_entropy_of_logs
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.backends import Backend, check_backend, solve, solve_certified
from ..solver.lagrangian import FEW_ROUNDINGS
from ..solver.program import Mask
from . import programs
from .results import Limit, Numbers, reported
from .sweep import binary_batch, sweep


def chernoff_information(p: ArrayLike, q: ArrayLike) -> Numbers:
    """C(p, q) = max over 0 ≤ s ≤ 1 of −ln Σ p^s q^(1 − s), along the last axis.

    >>> print(chernoff_information([0.9, 0.1], [0.1, 0.9]).round(6))
    0.510826
    """
    p, q = comparable(p=p, q=q)
    if not p.size:
        return np.zeros(p.shape[:-1])
    pairs = np.stack([p, q]).reshape(2, -1, p.shape[-1]).swapaxes(1, 2)
    return solve_certified(programs.chernoff(logarithm(pairs))).value.reshape(p.shape[:-1])[()]


def chernoff_limit(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Limit:
    """The best exponent of the Bayesian error, max_k C(P_1 W_k, P_2 W_k) (Corollary 7).

    >>> problem = Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], [[[1, 0], [1, 0], [0, 1]], np.eye(3)])
    >>> limit = chernoff_limit(problem)
    >>> limit, int(limit.channel)
    (<chernoff_limit = 0.281933>, 1)
    """

    def work(chunk: Chunk) -> tuple[np.ndarray, ...]:
        logs = log_outputs(chunk.channels, chunk.distributions)
        _, count, outputs, _ = logs.shape
        found, _, certified = solve(programs.chernoff(logs.swapaxes(1, 2).reshape(2, outputs, -1)), backend)
        value, lower, upper = (field.reshape(count, -1) for field in (found.value, found.lower, found.upper))
        return _best(value, lower, upper, certified.reshape(count, -1))

    batch = binary_batch("chernoff_limit", problem, overrides)
    return reported(Limit("chernoff_limit", batch.names, *sweep(batch, work)), backend)


def stein_limit(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Limit:
    """The best type-II exponent as λ → 0, max_k D(P_1 W_k ‖ P_2 W_k) (Corollary 6).

    It has a closed form, so the bracket is the value and the backends agree.

    >>> stein_limit(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    <stein_limit = 1.10187>
    """

    def work(chunk: Chunk) -> tuple[np.ndarray, ...]:
        log_p, log_q = log_outputs(chunk.channels, chunk.distributions).swapaxes(2, 3)
        upper = relative_entropy_of_logs(log_p, log_q)
        differ_by_rounding = np.isclose(log_p, log_q, rtol=FEW_ROUNDINGS, atol=FEW_ROUNDINGS).all(-1)
        value = np.where(differ_by_rounding, 0, upper)
        return _best(value, value, upper, np.ones(value.shape, bool))

    check_backend(backend)
    batch = binary_batch("stein_limit", problem, overrides)
    return Limit("stein_limit", batch.names, *sweep(batch, work))


def _best(value: Array, lower: Array, upper: Array, certified: Mask) -> tuple[np.ndarray, ...]:
    """The fields of a `Limit`, from those (K, n) of each channel."""
    return value.max(0), lower.max(0), upper.max(0), certified.min(0), value.argmax(0), value
