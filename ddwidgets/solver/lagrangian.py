"""The Lagrangian Σ_t μ_t D_t at an iterate, with the best types put in, and the bounds that it proves."""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .linear import backward_sum, forward
from .program import Indices, Mask, take
from .reduction import Reduced
from .region import Region

LOG_OVERFLOW = 600  # the exponential of more than this could overflow in a product
FEW_ROUNDINGS = 4e-15  # how far two ways to compute one logarithm may differ, relatively

ROUNDING_ROOM = 1e-14  # in a divergence that is summed to first order


class Iterate(NamedTuple):
    """A point of the iteration."""

    candidates: Array  # (V, M, n)
    shares: Array  # (T, n): the multipliers, scaled to sum to 1
    complementarity: Array  # (V·M + free multipliers, n): each unknown times the multiplier of its bound at 0
    log_ratios: Array | None = None  # carried from the last iterate; see `_log_ratios`

    def take(self, index: Indices) -> "Iterate":
        """The iterates of some of the programs."""
        return Iterate(*(take(field, index) for field in self))  # type: ignore[arg-type]


class Evaluation(NamedTuple):
    """What an iterate implies. Y_t is the output distribution of term t, and Q is the best type."""

    multipliers: Array  # (T, n): μ
    outputs: Array  # (V, K, L, n): each candidate's outputs, without their scale
    log_ratios: Array  # (T − 1, S, K, L, n): ln(Y_t / Y_last)
    types: Array  # (S, K, L, n): Q
    log_likelihood_ratios: Array  # (T, S, K, L, n): ln(Q / Y_t)
    residuals: Array  # (C, S, K, L, n): μ_t · weight · (Q − Y_t)
    divergences: Array  # (T, S, K, n): D(Q ‖ Y_t)
    terms: Array  # (T, n): D_t
    gradient: Array  # (V, M, n), of the Lagrangian in the candidates

    def take(self, index: Indices) -> "Evaluation":
        """The evaluations of some of the programs."""
        return Evaluation(*(take(field, index) for field in self))


def evaluate(program: Reduced, point: Iterate) -> Evaluation:
    """Find the best types for an iterate, and the divergences and the gradient that they give."""
    layout = program.layout
    outputs = forward(program.channels, point.candidates)
    if program.padding is not None:
        outputs += program.padding
    probabilities, logarithms = _term_outputs(program, outputs)
    log_ratios = _log_ratios(logarithms, point.log_ratios)
    types, log_likelihood_ratios = _tilt(log_ratios, logarithms[-1], point.shares, program.support.barred)
    differences = _differences(types, probabilities, log_likelihood_ratios)

    # D(Q ‖ Y) = Σ Q ln(Q/Y) − (Q − Y). Each summand is of second order in Q − Y, so that a weight of 1e8 does not
    # magnify rounding into the answer.
    divergences = np.einsum("skln,tskln->tskn", types, log_likelihood_ratios) - differences.sum(3)
    terms = np.einsum("tskn,skn->tn", divergences, program.weights)

    # ∂D(Q ‖ R W)/∂R(x) = −Σ_z W(z | x) (Q − Y)(z) / Y(z). The types are optimal, so their own change adds nothing.
    multipliers = _multipliers(program, point.shares)
    residuals = differences[layout.first :]
    residuals *= (multipliers[layout.first :, None, None] * program.weights)[..., None, :]
    gradient = backward_sum(program.channels, by_candidate(layout.incidence, residuals) / -outputs)
    return Evaluation(
        multipliers, outputs, log_ratios, types, log_likelihood_ratios, residuals, divergences, terms, gradient
    )


def by_candidate(incidence: Array, values: Array) -> Array:
    """Sum (C, S, K, L, n) values over the terms and sequences that each candidate explains: (V, K, L, n)."""
    pairs = incidence.shape[0] * incidence.shape[1]
    sums = incidence.reshape(pairs, -1).T @ values.reshape(pairs, -1)
    return sums.reshape(incidence.shape[2], *values.shape[2:])


def _term_outputs(program: Reduced, outputs: Array) -> tuple[Array, Array]:
    """Y_t and ln Y_t, each (T, S, K, L, n)."""
    known = program.layout.sources
    table = program.layout.table
    probabilities, logarithms = np.empty((2, *table.shape, *outputs.shape[1:]))
    every_probability = [*program.scale[:known], *(program.scale[known:] * outputs)]
    every_logarithm = [*program.log_scale[:known], *(program.log_scale[known:] + np.log(outputs))]
    for place, position in program.layout.places:
        probabilities[place], logarithms[place] = every_probability[position], every_logarithm[position]
    return probabilities, logarithms


def _log_ratios(logarithms: Array, carried: Array | None) -> Array:
    """ln(Y_t / Y_last).

    A heavy weight needs the candidates to more digits than a float holds. Ratios that each step has updated keep
    those digits, and are used wherever they agree with fresh ones to rounding.
    """
    fresh = logarithms[:-1] - logarithms[-1]
    if carried is not None:
        rounding = FEW_ROUNDINGS * (1 - logarithms[:-1] - logarithms[-1])
        np.copyto(fresh, carried, where=np.abs(carried - fresh) < rounding)
    return fresh


def _tilt(log_ratios: Array, log_last: Array, shares: Array, barred: Array | None) -> tuple[Array, Array]:
    """The type that minimises Σ μ_t D(Q ‖ Y_t), and ln(Q / Y_t). It is the geometric mean Q ∝ Π_t Y_t^(share_t)."""
    log_tilt = np.einsum("tn,tskln->skln", shares[:-1], log_ratios)
    if barred is not None:
        log_tilt += barred
    types = log_tilt + log_last
    largest = types.max(2, keepdims=True)
    types -= largest  # so that the sum cannot underflow
    np.exp(types, out=types)
    total = types.sum(2, keepdims=True)
    types /= total

    log_likelihood_ratios = np.empty((len(shares), *types.shape))
    np.subtract(log_tilt, np.log(total) + largest, out=log_likelihood_ratios[-1])
    np.subtract(log_likelihood_ratios[-1], log_ratios, out=log_likelihood_ratios[:-1])
    return types, log_likelihood_ratios


def _differences(types: Array, probabilities: Array, log_likelihood_ratios: Array) -> Array:
    """Q − Y = Y · (Q/Y − 1), which keeps its digits when the two are close."""
    differences = np.expm1(log_likelihood_ratios)
    differences *= probabilities
    if log_likelihood_ratios.max() > LOG_OVERFLOW:
        np.copyto(differences, types, where=log_likelihood_ratios > LOG_OVERFLOW)  # Y is nothing beside Q
    return differences


def _multipliers(program: Reduced, shares: Array) -> Array:
    """μ: the objective's is 1, or for a balanced goal they sum to 1."""
    if program.layout.goal == "constrained":
        return shares / shares[0]
    return shares if program.layout.goal == "balanced" else shares[::-1]


class Bounds(NamedTuple):
    """The Lagrangian, which estimates the optimum to second order, and a bracket on the optimum."""

    estimate: Array
    lower: Array
    upper: Array


def bounds(program: Reduced, point: Iterate, state: Evaluation) -> Bounds:
    """The bounds that any iterate proves, however it was found.

    The upper bound is the objective where the iterate is feasible, and infinite elsewhere.

    The lower bound is weak duality. The optimum is at least the Lagrangian's minimum over the candidates. The
    Lagrangian is convex in them, so that minimum is at least the lowest point of its tangent plane.
    """
    goal, terms = program.layout.goal, state.terms
    if goal == "constrained":
        slack = program.radius - terms[1:]
        estimate = terms[0] - (state.multipliers[1:] * slack).sum(0)
        upper = terms[0] if program.layout.exact else np.where(slack.min(0) >= 0, terms[0], np.inf)
    else:
        estimate = (state.multipliers * terms).sum(0)
        upper = terms.max(0) if goal == "balanced" else terms[1]

    if program.region is None:
        lower = estimate - _fall_on_simplexes(point.candidates, state.gradient)
    else:
        lower = estimate - _fall_in_region(program.region, point, state.gradient)
    if goal == "constrained":
        lower[lower > program.ceiling] = np.inf  # no feasible point costs that much, so there is none
        if estimate.min() <= 0:  # as it must be, if the truth is feasible
            upper = np.where(_is_truth_feasible(program, state), 0, upper)
    return Bounds(estimate, lower, upper)


def _fall_on_simplexes(candidates: Array, gradient: Array) -> Array:
    """A plane is lowest at a vertex, so it falls by at most g·R − min_x g(x) on each simplex."""
    return np.einsum("vmn,vmn->n", gradient - gradient.min(1, keepdims=True), candidates)


def _fall_in_region(region: Region, point: Iterate, gradient: Array) -> Array:
    """The most that a plane can fall in a region.

    Any slope that agrees with the gradient along the region's directions gives the same plane there, and the region
    lies in the unit cube. The slope nearest to the bounds' own multipliers falls least on that cube.
    """
    size = len(region.start)
    position = point.candidates.reshape(size, -1)
    bound_multipliers = np.where(region.movable, point.complementarity[:size] / position, 0)
    rest = region.movable * gradient.reshape(size, -1) - bound_multipliers
    along = np.einsum("irn,in->rn", region.directions, rest)
    slope = bound_multipliers + np.einsum("irn,rn->in", region.directions, along)
    return (slope * position + np.maximum(-slope, 0)).sum(0)


def _is_truth_feasible(program: Reduced, state: Evaluation) -> Mask:
    """Where the sources' own outputs satisfy the constraints at these candidates, so that the optimum is 0."""
    truth = program.scale[program.layout.origins]
    log_ratios = state.log_likelihood_ratios[1:] - state.log_likelihood_ratios[0]  # ln(Y_0 / Y_t)
    divergences = np.einsum("skln,tskln->tskn", truth, log_ratios) + ROUNDING_ROOM
    largest = np.einsum("tskn,skn->tn", divergences, program.weights).max(0)
    return program.support.holds_truth & (largest <= program.radius)
