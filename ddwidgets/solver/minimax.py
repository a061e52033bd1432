"""With the multipliers held, find the weights that make a program's Lagrangian largest.

The Lagrangian is linear in the weights and convex in the candidates, so this is a saddle point. Each sequence's
weights are a mixture of the vertices of a polytope. The Newton system of a plain program is bordered by one unknown
for each vertex, and one equality for each mixture.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .lagrangian import Evaluation, Iterate, bounds, evaluate
from .linear import solve_pivoted
from .program import Indices
from .reduction import Reduced
from .step import BOLD, STEADY, Schedule, centred_direction, next_complementarity
from .system import DENSE, block_pulls, newton_system, solve_within

AIM = 2e-8  # a fiftieth of the accuracy that a design promises
FIRST_GAP = 0.3  # as a share of the first upper bound
GAP_SHARE = 0.3  # of the aim, for the barrier
PROBABILITY_FALL = 0.98  # a little more timid than for a plain program, since two players move at once


class Saddle(NamedTuple):
    """The saddle points for some multipliers."""

    divergences: Array  # (2, S, K, n), which bound the Lagrangian from above for all weights
    mixtures: Array  # (P, n) of the vertices, one sequence after another
    lower: Array  # (n,): a lower bound on the Lagrangian at those mixtures
    upper: Array  # (n,): the bound that the divergences give


class Vertices(NamedTuple):
    """The P vertices of all the sequences' polytopes."""

    weights: Array  # (P, S, K), zero but for a vertex's own sequence
    sequence: Indices  # (P,)
    starts: Indices  # (S,): each sequence's first vertex

    @classmethod
    def of(cls, polytopes: list[Array]) -> "Vertices":
        """From each sequence's (P_s, K) vertices."""
        sizes = [len(polytope) for polytope in polytopes]
        sequence = np.repeat(np.arange(len(sizes)), sizes)
        weights = np.zeros((len(sequence), len(sizes), polytopes[0].shape[1]))
        weights[np.arange(len(sequence)), sequence] = np.concatenate(polytopes)
        return cls(weights, sequence, np.cumsum([0, *sizes[:-1]]))


def best_weights(program: Reduced, vertices: Vertices, objective_shares: Array) -> Saddle:
    """Solve one program of two terms, for each share (n,) that the first term has of the multipliers."""
    size = len(objective_shares)
    saddle = Saddle(
        divergences=np.zeros((2, *vertices.weights.shape[1:], size)),
        mixtures=np.zeros((len(vertices.sequence), size)),
        lower=np.zeros(size),
        upper=np.full(size, np.inf),
    )
    held = replace(program, layout=replace(program.layout, exact=True), radius=np.zeros(1), ceiling=np.full(1, np.inf))
    shares = np.array([objective_shares, 1 - objective_shares])
    pending = np.arange(size)
    with np.errstate(all="ignore"):
        for schedule in (BOLD._replace(probability_fall=PROBABILITY_FALL), STEADY):
            if len(pending):
                pending = _iterate(held, vertices, shares, saddle, pending, schedule)
    return saddle


def _iterate(
    program: Reduced, vertices: Vertices, shares: Array, saddle: Saddle, index: Indices, schedule: Schedule
) -> Indices:
    """Tighten the saddle points at `index`, and return those that are still open."""
    mixtures = np.tile(1 / np.bincount(vertices.sequence)[vertices.sequence, None], len(index))
    candidates = program.start.repeat(len(index), -1)
    entries = candidates[..., 0].size
    complementarity: Array = np.zeros((entries + len(mixtures), len(index)))
    for age in range(schedule.steps):
        weighted = replace(program, weights=np.einsum("psk,pn->skn", vertices.weights, mixtures))
        point = Iterate(candidates, shares[:, index], complementarity[:entries])
        state = evaluate(weighted, point)
        marginals = np.einsum("tn,tskn->skn", state.multipliers, state.divergences)
        payoffs = np.tensordot(vertices.weights, marginals, 2)
        best_payoffs = np.maximum.reduceat(payoffs, vertices.starts)

        upper, lower = best_payoffs.sum(0), np.fmax(bounds(weighted, point, state).lower, 0)
        better = upper < saddle.upper[index]
        saddle.upper[index[better]] = upper[better]
        saddle.divergences[..., index[better]] = state.divergences[..., better]
        better = lower >= saddle.lower[index]
        saddle.lower[index[better]] = lower[better]
        saddle.mixtures[:, index[better]] = mixtures[:, better]
        aim = AIM * np.maximum(1, saddle.upper[index] / 10)
        going = saddle.upper[index] > saddle.lower[index] + aim
        if not going.any():
            return index[:0]

        if age == 0:
            complementarity[:] = FIRST_GAP * upper / len(complementarity)
        regrets = payoffs - best_payoffs[vertices.sequence]
        solutions, residual = _solve(weighted, point, state, vertices, mixtures, regrets, complementarity[entries:])
        barrier, change = centred_direction(complementarity, residual, solutions, GAP_SHARE * aim, schedule)
        excess = np.maximum(change.min(0) / -schedule.probability_fall, change.max(0) / schedule.rise)
        growth = 1 + change / np.maximum(1, excess)
        complementarity = next_complementarity(complementarity, barrier, change, growth, schedule)[:, going]
        candidates = (candidates * growth[:entries].reshape(candidates.shape))[..., going]
        mixtures = (mixtures * growth[entries:])[:, going]
        index = index[going]
    return index


def _solve(
    program: Reduced,
    point: Iterate,
    state: Evaluation,
    vertices: Vertices,
    mixtures: Array,
    regrets: Array,
    complementarity: Array,
) -> tuple[Array, Array]:
    """The two Newton solutions for the candidates and the mixtures, and the right-hand side of the first."""
    inner = newton_system(program, point, state, np.zeros(1), DENSE)
    base, entries = len(inner), len(point.complementarity)
    own = base + np.arange(len(mixtures))
    sums = base + len(mixtures) + vertices.sequence
    system = np.zeros((sums[-1] + 1, sums[-1] + 3, inner.shape[-1]))
    system[:base, :base], system[:base, -2:] = inner[:, :-2], inner[:, -2:]

    # The Lagrangian is linear in the weights, so its mixed derivative is each block's gradient for a unit weight.
    weights = program.weights + (program.weights == 0)
    slopes = -point.candidates[0] * block_pulls(program, state, program.channels)[:, 0] / weights[:, :, None]
    coupling = np.tensordot(vertices.weights, slopes, 2) * mixtures[:, None]
    system[own, :entries], system[:entries, own] = -coupling, coupling.transpose(1, 0, 2)
    system[own, own] = complementarity
    system[own, sums] = system[sums, own] = mixtures
    system[own, -2], system[own, -1] = mixtures * regrets, 1

    positive = np.concatenate([np.arange(entries), own])
    residual = system[positive, -2]
    if program.region:
        return solve_within(program.region, point.candidates[0], system)[positive], residual
    return solve_pivoted(system)[positive], residual
