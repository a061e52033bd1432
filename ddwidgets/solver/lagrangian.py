"""The Lagrangian Σ_t μ_t D_t at given candidates and multipliers, with the best types put in."""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .linear import backward_sum, forward
from .program import Indices, take
from .reduction import Reduced

LOG_OVERFLOW = 600  # the exponential of more than this could overflow in a product
FEW_ROUNDINGS = 4e-15  # how far two ways to compute one logarithm may differ, relatively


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
