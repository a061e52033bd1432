"""Each of the paper's quantities, stated as a program for the solver."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ..model.batch import Chunk
from ..model.validation import Array
from ..solver.program import Goal, Program

NO_LEVEL = np.zeros(1)


def pairs(hypotheses: int) -> np.ndarray:
    """Every pair i < l, as rows."""
    return np.array(list(combinations(range(hypotheses), 2)))


def _weights(chunk: Chunk, trained: int) -> Array:
    """a for the test samples, then αb for each of `trained` training sequences. ∞ · 0 is 0 here."""
    training = np.where(chunk.b > 0, chunk.alpha, 0) * chunk.b
    weights = np.empty((1 + trained, len(training), max(training.shape[1], chunk.a.shape[1])))
    weights[0], weights[1:] = chunk.a, training
    return weights


def type_two(chunk: Chunk) -> Program:
    """f_α: test samples from P_2 and training samples from P_1, which one candidate explains within λ.

    The second training sequence is absent: at its own distribution it costs nothing on either side.
    """
    terms = np.array([[1, 0], [2, 2]])
    return Program("constrained", terms, chunk.distributions, chunk.channels, _weights(chunk, 1), chunk.lam)


def bayes(chunk: Chunk) -> Program:
    """The λ at which f_α(λ) = λ, where the cost of the types equals their statistic."""
    return replace(type_two(chunk), goal="balanced", level=NO_LEVEL)


def separation(chunk: Chunk) -> Program:
    """G_α: the first statistic, at the types that H2 expects."""
    return replace(type_two(chunk), goal="fit", level=NO_LEVEL)


def hoeffding(chunk: Chunk) -> Program:
    """Hoeffding's exponent: test samples from P_2 that lie within λ of a known P_1."""
    terms = np.array([[1], [0]])
    return Program("constrained", terms, chunk.distributions, chunk.channels, chunk.a[None], chunk.lam)


def rejection(chunk: Chunk) -> Program:
    """E_j for each j and each pair (i, l): types from P_j, P_i and P_l that both statistics accept.

    Statistic i explains the test samples and training sequence i with candidate 3, and sequence l with
    candidate 5. Statistic l explains the test samples and sequence l with 4, and sequence i with 6.
    """
    m = len(chunk.distributions)
    roles = np.array([(j, *pair) for j in range(m) for pair in pairs(m)])
    return _for_each(roles, chunk, "constrained", [[0, 1, 2], [3, 3, 5], [4, 6, 4]], chunk.lam)


def overlap(chunk: Chunk) -> Program:
    """λ_0 for each pair: the least λ at which one test type fits both classes, with unlimited training."""
    unlimited = chunk._replace(alpha=np.full(1, np.inf))
    return _for_each(pairs(len(chunk.distributions)), unlimited, "balanced", [[2, 0, 1], [3, 2, 3]], NO_LEVEL)


def _for_each(roles: np.ndarray, chunk: Chunk, goal: Goal, terms: list[list[int]], level: Array) -> Program:
    """One program for each problem and each row of hypotheses in `roles`; the pairs are rivals."""
    weights = _weights(chunk, 2)
    size = max(x.shape[-1] for x in (chunk.distributions, chunk.channels, weights, level))
    sources = chunk.distributions[roles].transpose(1, 2, 3, 0)
    sources = np.broadcast_to(sources, (*sources.shape[:2], size, len(roles))).reshape(*sources.shape[:2], -1)
    channels, weights, level = (
        x if x.shape[-1] == 1 else x.repeat(len(roles), -1) for x in (chunk.channels, weights, level)
    )
    rivals = len(pairs(len(chunk.distributions)))
    return Program(goal, np.array(terms), sources, channels, weights, level, rivals=rivals)


def chernoff(p: Array, q: Array) -> Program:
    """The Chernoff information of (L, n) distributions: the type that is as far from one as from the other."""
    unused = np.ones((1, 1, len(p), 1))  # with no candidate, nothing goes through a channel
    outputs = np.stack([p, q])[:, None]
    return Program("balanced", np.array([[0], [1]]), np.ones((2, 1, 1)), unused, np.ones((1, 1, 1)), NO_LEVEL, outputs)
