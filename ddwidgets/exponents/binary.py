"""Exponents of the test between two hypotheses, and their limits when both distributions are known."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Chunk
from ..model.divergences import comparable, log_outputs, logarithm, relative_entropy_of_logs
from ..model.problem import Problem
from ..model.results import Numbers
from ..model.validation import Array
from ..solver.backends import Backend, check_backend, solve, solve_certified
from ..solver.lagrangian import FEW_ROUNDINGS
from ..solver.program import Mask, Program
from . import programs
from .results import Exponent, Limit, reported
from .sweep import binary_batch, sweep


def f_alpha(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Exponent:
    """The best type-II exponent among tests whose type-I exponent is at least λ (Theorem 1).

        f_α = min  Σ_k a_k D(Q_k ‖ P_2 W_k) + α b_k D(Q̃_k ‖ P_1 W_k)
              s.t. Σ_k a_k D(Q_k ‖ R W_k)   + α b_k D(Q̃_k ‖ R W_k) ≤ λ  for some distribution R.

    Any field of the problem can be overridden by keyword, and leading axes broadcast.

    >>> problem = Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], alpha=10, lam=0.01)
    >>> f_alpha(problem)
    <f_alpha = 0.831461>
    >>> f_alpha(problem, alpha=[0.005, 1, np.inf])
    <f_alpha = [0 0.417352 0.917951]>
    """
    return reported(_exponent("f_alpha", programs.type_two, problem, backend, overrides), backend)


def bayes_exponent(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Exponent:
    """The λ with f_α(λ) = λ: the exponent of the total error when the threshold is tuned to the pair.

    At α = ∞, on the best channel, it is the Chernoff limit (Corollary 7). At finite α it is what this test
    attains; the paper does not prove that no other test does better. `lam` is ignored.

    >>> bayes_exponent(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], alpha=10))
    <bayes_exponent = 0.249797>
    """
    return reported(_exponent("bayes_exponent", programs.bayes, problem, backend, overrides), backend)


def hoeffding_exponent(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Exponent:
    """The type-II exponent when P_1 is known, which no amount of training data beats.

        min Σ_k a_k D(Q_k ‖ P_2 W_k)  s.t.  Σ_k a_k D(Q_k ‖ P_1 W_k) ≤ λ.

    `alpha` and `b` are ignored.

    >>> hoeffding_exponent(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], lam=0.01))
    <hoeffding_exponent = 0.917951>
    """
    return reported(_exponent("hoeffding_exponent", programs.hoeffding, problem, backend, overrides), backend)


def g_alpha(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Exponent:
    """The statistic that the test expects under H2. f_α is 0 exactly when λ ≥ G_α (Lemma 4).

        G_α = min over R of  Σ_k a_k D(P_2 W_k ‖ R W_k) + α b_k D(P_1 W_k ‖ R W_k).

    >>> g_alpha(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], alpha=10))
    <g_alpha = 0.876347>
    """
    return reported(_exponent("g_alpha", programs.separation, problem, backend, overrides), backend)


def _exponent(
    name: str,
    state: Callable[[Chunk], Program],
    problem: Problem,
    backend: Backend,
    overrides: dict[str, ArrayLike],
) -> Exponent:
    def work(chunk: Chunk) -> tuple[np.ndarray, ...]:
        program = state(chunk)
        found, _, certified = solve(program, backend)
        if len(found.candidates):
            training, candidate = found.types[1], found.candidates[0]
        else:  # P_1 is known
            training, candidate = np.exp(program.log_known[0]), chunk.distributions[0]
        multiplier = np.where(found.value > 0, found.multipliers[1], 0)
        return found.value, found.lower, found.upper, certified, found.types[0], training, candidate, multiplier

    batch = binary_batch(name, problem, overrides)
    return Exponent(name, batch.names, *sweep(batch, work))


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
