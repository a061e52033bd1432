"""Each of the paper's quantities, stated as a program for the solver.

A statement lists its terms, and a term names the distribution that it compares each sequence of samples with. Names
that start with P are the hypotheses' own distributions. The others are candidates, which the solver chooses.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ..model.batch import Chunk
from ..model.training import OwnTraining, training_weights
from ..model.validation import Array
from ..solver.program import Indices, Program, Statement

NO_RADIUS = np.zeros(1)
SHARED = OwnTraining()

# Theorem 1. The training samples of H2 are absent: at their own distribution they cost nothing in either term.
TYPE_TWO = Statement(
    goal="constrained",
    sources=("P_1", "P_2"),
    terms=(
        # test, training of H1
        ("P_2", "P_1"),  # the cost of the types under H2
        ("R", "R"),  # the statistic of H1, which must be at most λ
    ),
)
BAYES = replace(TYPE_TWO, goal="balanced")
SEPARATION = replace(TYPE_TWO, goal="fit")
HOEFFDING = Statement(goal="constrained", sources=("P_1", "P_2"), terms=(("P_2",), ("P_1",)))
CHERNOFF = Statement(goal="balanced", sources=("P_1", "P_2"), terms=(("P_1",), ("P_2",)))
STEIN = replace(CHERNOFF, goal="fit")

# Theorem 8, for a true hypothesis j and a pair (i, l) whose statistics are both at most λ.
REJECTION = Statement(
    goal="constrained",
    sources=("P_j", "P_i", "P_l"),
    terms=(
        # test, training of i, training of l
        ("P_j", "P_i", "P_l"),  # the cost of the types under H_j
        ("R_i", "R_i", "R_l"),  # statistic i: one candidate explains the test and the training of i
        ("S_l", "S_i", "S_l"),  # statistic l: one candidate explains the test and the training of l
    ),
)
# Corollary 9. The training sequences have infinite weight, which ties each candidate to its class.
OVERLAP = Statement(
    goal="balanced",
    sources=("P_i", "P_l"),
    terms=(
        # test, training of i, training of l
        ("R_i", "P_i", "P_l"),
        ("S_l", "R_i", "S_l"),
    ),
)


def type_two(chunk: Chunk) -> Program:
    """f_α: the cheapest types under H2 that the statistic of H1 accepts."""
    return Program(TYPE_TWO, chunk.distributions, chunk.channels, _weights(chunk, trained=1), chunk.lam)


def bayes(chunk: Chunk) -> Program:
    """The λ at which f_α(λ) = λ, where the cost of the types equals their statistic."""
    return Program(BAYES, chunk.distributions, chunk.channels, _weights(chunk, trained=1), NO_RADIUS)


def separation(chunk: Chunk) -> Program:
    """G_α: the statistic of H1, at the types that H2 expects."""
    return Program(SEPARATION, chunk.distributions, chunk.channels, _weights(chunk, trained=1), NO_RADIUS)


def hoeffding(chunk: Chunk) -> Program:
    """Hoeffding's exponent: test samples from P_2 that lie within λ of a known P_1."""
    return Program(HOEFFDING, chunk.distributions, chunk.channels, chunk.a[None], chunk.lam)


def chernoff(log_outputs: Array) -> Program:
    """The Chernoff information of (2, L, n) log-probabilities: the type that is equally far from both."""
    return Program(
        CHERNOFF,
        sources=np.ones((2, 1, 1)),  # with no candidate, nothing goes through a channel
        channels=np.ones((1, 1, log_outputs.shape[1], 1)),
        weights=np.ones((1, 1, 1)),
        radius=NO_RADIUS,
        log_observed=log_outputs[:, None],
    )


def rejection(chunk: Chunk, own: OwnTraining = SHARED) -> Program:
    """E_j, for each j and then each pair."""
    hypotheses = len(chunk.distributions)
    every_pair = pairs(hypotheses)
    roles = np.array([(j, *pair) for j in range(hypotheses) for pair in every_pair])
    return _for_each(roles, chunk, REJECTION, chunk.lam, own)


def one_rejection(chunk: Chunk, roles: Indices) -> Program:
    """Only the program of the hypotheses (j, i, l)."""
    return Program(REJECTION, chunk.distributions[roles], chunk.channels, _weights(chunk, trained=2), chunk.lam)


def overlap(chunk: Chunk) -> Program:
    """λ_0 for each pair: the least λ at which one test type fits both classes, with unlimited training."""
    unlimited = chunk._replace(alpha=np.full(1, np.inf))
    return _for_each(pairs(len(chunk.distributions)), unlimited, OVERLAP, NO_RADIUS, SHARED)


def pairs(hypotheses: int) -> Indices:
    """Every pair i < l, as rows."""
    return np.array(list(combinations(range(hypotheses), 2)))


def _weights(chunk: Chunk, trained: int) -> Array:
    """a for the test samples, then αb for each of `trained` training sequences."""
    training = training_weights(chunk.alpha, chunk.b)
    size = max(training.shape[1], chunk.a.shape[1])
    weights = np.empty((1 + trained, len(training), size))
    weights[0] = chunk.a
    weights[1:] = training
    return weights


def _for_each(roles: Indices, chunk: Chunk, statement: Statement, radius: Array, own: OwnTraining) -> Program:
    """One program for each problem and each row of hypotheses in `roles`. The pairs are rivals."""
    weights = _weights(chunk, trained=2)
    size = max(array.shape[-1] for array in (chunk.distributions, chunk.channels, weights, radius))
    sources = chunk.distributions[roles].transpose(1, 2, 3, 0)  # (F, M, n, roles)
    sources = np.broadcast_to(sources, (*sources.shape[:2], size, len(roles)))

    def repeated(array: Array) -> Array:
        return array if array.shape[-1] == 1 else array.repeat(len(roles), -1)

    return Program(
        statement,
        sources=sources.reshape(*sources.shape[:2], -1),
        channels=repeated(chunk.channels),
        weights=repeated(weights) if own.alpha is None and own.b is None else _own_weights(roles, chunk, own, size),
        radius=repeated(radius),
        rivals=len(pairs(len(chunk.distributions))),
    )


def _own_weights(roles: Indices, chunk: Chunk, own: OwnTraining, size: int) -> Array:
    """(3, K, size × roles), where the last two of each row of `roles` train with their own α and b."""
    each = []
    for i in range(len(chunk.distributions)):
        alpha = chunk.alpha if own.alpha is None else own.alpha[i, None]
        b = chunk.b if own.b is None else own.b[i, :, None]
        each.append(np.broadcast_to(_weights(chunk._replace(alpha=alpha, b=b), trained=1), (2, len(b), size)))
    weights = np.array([[each[0][0], each[one][1], each[other][1]] for *_, one, other in roles])
    return np.moveaxis(weights, 0, -1).reshape(3, len(chunk.b), -1)
