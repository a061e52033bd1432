"""The best types for given candidates and multipliers, and the bounds that they prove.

For multipliers μ_t the type that minimises Σ μ_t D_t is the geometric mean Q ∝ Π_t Y_t^(μ_t / Σμ) of the
terms' outputs Y_t. Divergences are summed as Q ln(Q/Y) − Q + Y, whose entries are of second order in Q − Y,
so that a weight of 1e8 does not magnify rounding into the answer.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .linear import backward, forward
from .program import Indices, take
from .reduction import Reduced, join

TINY = 1e-300


class Point(NamedTuple):
    """An iterate."""

    candidates: Array  # (V, M, n)
    mixture: Array  # (T, n): the multipliers, scaled to sum to 1
    pressure: Array  # (V·M + steered, n): each unknown times the multiplier of its bound at 0
    log_ratios: Array | None = None  # ln(Y_t / Y_last) carried from the last iterate; see `tilt`

    def take(self, index: Indices) -> "Point":
        """The iterates of some of the programs."""
        return Point(*(take(x, index) for x in self))


class Tilt(NamedTuple):
    """What a point implies."""

    multipliers: Array  # (T, n)
    outputs: Array  # (T, G, K, L, n): Y
    log_ratios: Array  # (T − 1, G, K, L, n): ln(Y_t / Y_last)
    types: Array  # (G, K, L, n): Q
    surprise: Array  # (T, G, K, L, n): ln(Q / Y)
    blocks: Array  # (T, G, K, n): D(Q ‖ Y)
    totals: Array  # (T, n): D_t
    pulls: Array  # (T − first, G, K, M, n): minus each block's gradient of μ_t D_t in its candidate
    slopes: Array  # (T − first, V, M, n): the gradient of each μ_t D_t at fixed types
    gradient: Array  # (V, M, n), of Σ μ_t D_t

    def take(self, index: Indices) -> "Tilt":
        """The tilts of some of the programs."""
        return Tilt(*(take(x, index) for x in self))


def tilt(program: Reduced, point: Point) -> Tilt:
    """Evaluate a point."""
    mixture, first = point.mixture, program.first
    stack = join(program.known, forward(program.channels, point.candidates), mixture.shape[1])
    outputs = np.maximum(stack, TINY, out=stack)[program.terms]
    log_ratios = np.log(outputs[:-1] / outputs[-1])
    if point.log_ratios is not None:
        # A heavy weight needs the candidates to more digits than a float holds. Ratios updated by each
        # step keep those digits, and are used wherever they agree with fresh ones to rounding.
        agree = np.abs(point.log_ratios - log_ratios) < 4e-15 * (1 + np.abs(log_ratios))
        np.copyto(log_ratios, point.log_ratios, where=agree)
    exponent = np.einsum("tn,tgkln->gkln", mixture[:-1], log_ratios)
    if program.barred is not None:
        exponent += program.barred
    types = np.exp(exponent)
    types *= outputs[-1]
    norm = types.sum(2, keepdims=True)
    types /= norm
    surprise = np.empty_like(outputs)
    np.subtract(exponent, np.log(norm), out=surprise[-1])
    np.subtract(surprise[-1], log_ratios, out=surprise[:-1])
    excess = np.expm1(surprise)
    blocks = np.einsum("gkln,tgkln->tgkn", types, surprise) - np.einsum("tgkln,tgkln->tgkn", outputs, excess)
    totals = np.einsum("tgkn,gkn->tn", blocks, program.weights)

    if program.goal == "constrained":
        multipliers = mixture / mixture[0]
    else:
        multipliers = mixture if program.goal == "balanced" else mixture[::-1]
    excess[first:] *= (multipliers[first:, None, None] * program.weights)[..., None, :]
    pulls = backward(program.channels, excess[first:])
    slopes = -np.einsum("tgv,tgmn->tvmn", program.incidence[first:], pulls.sum(2))
    return Tilt(multipliers, outputs, log_ratios, types, surprise, blocks, totals, pulls, slopes, slopes.sum(0))


def bounds(program: Reduced, point: Point, state: Tilt) -> tuple[Array, Array, Array]:
    """The Lagrangian, which estimates the optimum to second order, and a lower and an upper bound.

    The upper bound is the objective where the point is feasible, and infinite elsewhere. The lower bound
    is weak duality: the Lagrangian is convex in the candidates, so its tangent plane lies below it.
    """
    totals, multipliers = state.totals, state.multipliers
    if program.goal == "constrained":
        slack = program.level - totals[1:]
        estimate = totals[0] - (multipliers[1:] * slack).sum(0)
        upper = totals[0] if program.exact else np.where(slack.min(0) >= 0, totals[0], np.inf)
    else:
        estimate = (multipliers * totals).sum(0)
        upper = totals.max(0) if program.goal == "balanced" else totals[1]
    return estimate, estimate - _descent(program, point, state.gradient), upper


def _descent(program: Reduced, point: Point, gradient: Array) -> Array:
    """The most that the tangent plane can fall anywhere in the candidates' region."""
    region = program.region
    if region is None:
        return np.einsum("vmn,vmn->n", gradient - gradient.min(1, keepdims=True), point.candidates)
    size = len(region.start)
    position = point.candidates.reshape(size, -1) / region.ceiling
    push = region.movable * point.pressure[:size] / np.maximum(position, TINY)
    rest = region.movable * gradient.reshape(size, -1) * region.ceiling - push
    along = np.einsum("irn,in->rn", region.hidden, rest)
    slope = push + np.einsum("irn,rn->in", region.hidden, along)  # agrees with the gradient inside the region
    return (slope * position + np.maximum(-slope, 0)).sum(0)


def costless(program: Reduced, state: Tilt) -> Array:
    """Where the sources' own outputs are feasible with room for rounding, so that the optimum is 0."""
    gaps = state.surprise[1:] - state.surprise[0]
    blocks = np.einsum("gkln,tgkln->tgkn", state.outputs[0], gaps) + 1e-14
    return program.whole & (np.einsum("tgkn,gkn->tn", blocks, program.weights).max(0) <= program.level)
