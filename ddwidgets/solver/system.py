"""The Newton equations for the candidates and the multipliers together, which docs/solver.md writes out.

Both kinds of unknown are positive, so the equations are for the relative change of each. A system is an array
(rows, columns + 2, n). Its unknowns are the candidates, then the free multipliers, then one multiplier for each
equality. Its two right-hand sides are those for no barrier and for a unit barrier, so that the barrier can be chosen
after solving.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from . import low_rank
from .lagrangian import Evaluation, Iterate
from .linear import (
    add_gram,
    backward,
    backward_sum,
    is_batched,
    matrices,
    sandwich,
    scale_into,
    solve_pivoted,
    solve_symmetric,
)
from .low_rank import Factors
from .reduction import Reduced
from .region import Region

REGULARISATION = 1 + 4e-16  # of the diagonal: keeps directions that no channel sees from going singular in rounding
LEAST_ROOT_FACTOR = 0.2  # see `_violations`; with less, a far too slack constraint would hardly be felt


class Method(NamedTuple):
    """How to store and solve a system. The default is one dense LAPACK solve for each program, with pivoting."""

    factors: Factors | None = None  # equations for the outputs' degrees of freedom only
    batched: bool = False  # upper triangles, and elimination over the whole batch


DENSE = Method()


def fastest_method(program: Reduced, point: Iterate) -> Method:
    """The method that suits these programs' sizes and number."""
    if program.factors or program.region or program.layout.goal == "balanced":
        return Method(factors=program.factors)
    return Method(batched=is_batched(len(point.complementarity) + len(point.candidates), point.shares.shape[1]))


def newton_system(program: Reduced, point: Iterate, state: Evaluation, estimate: Array, method: Method) -> Array:
    """The linearised optimality conditions. With factors, the candidates' part is as `low_rank.solve` wants it."""
    layout, (factors, batched) = program.layout, method
    channels = factors.channels if factors else program.channels
    count, width, size = len(point.candidates), channels.shape[2], point.candidates.shape[2]
    candidates = slice(0, count * width)
    multipliers = slice(candidates.stop, candidates.stop + layout.free_multipliers)
    sums = 0 if program.region else count
    order = multipliers.stop + sums + (layout.goal == "balanced")
    system = matrices(order, order + 2, size, batched=batched)
    system[: multipliers.stop, -1] = 1

    values = point.candidates.reshape(-1, size)
    mass = state.types * program.weights[:, :, None]
    if factors:
        system[candidates, candidates] = _hessian(program, point, state, mass, channels, batched)
    elif count:
        scale_into(system[candidates, candidates], _hessian(program, point, state, mass, channels, batched), values)
        system[candidates, -2] = -values * state.gradient.reshape(-1, size)

    if layout.free_multipliers:
        own = state.multipliers[layout.first :]
        deviations = state.log_likelihood_ratios[layout.first :] - state.divergences[layout.first :, :, :, None]
        weighted_deviations = deviations * mass
        # ∂D_t/∂μ_u is minus the covariance of the two log-likelihood ratios under the types, over Σ μ.
        covariance = np.einsum("cskln,dskln->cdn", weighted_deviations, deviations)
        system[multipliers, multipliers] = covariance * own[:, None] * point.shares[layout.first :]
        system[multipliers, -2] = own * _violations(program, point, state, estimate)
        if count:
            coupling = _coupling(program, point, state, weighted_deviations, channels)
            if not factors:
                coupling *= values
            system[candidates, multipliers] = coupling.transpose(1, 0, 2)
            system[multipliers, candidates] = -coupling
        if layout.goal == "balanced":  # the multipliers keep their sum
            system[multipliers, order - 1] = system[order - 1, multipliers] = own

    with_barrier = slice(candidates.stop if factors else 0, multipliers.stop)
    diagonal = np.einsum("iin->in", system[with_barrier, with_barrier])
    diagonal *= REGULARISATION
    diagonal += point.complementarity[len(point.complementarity) - len(diagonal) :]
    for v in range(sums):  # each candidate keeps its sum
        entries = v * width if factors else slice(v * width, (v + 1) * width)
        system[multipliers.stop + v, entries] = system[entries, multipliers.stop + v] = (
            1 if factors else values[entries]
        )
    return system


def solve_system(
    program: Reduced, point: Iterate, state: Evaluation, system: Array, method: Method
) -> tuple[Array, Array]:
    """For the positive unknowns: the two solutions (unknowns, 2, n), and the right-hand side with no barrier."""
    if factors := method.factors:
        slope = state.gradient - (state.gradient * point.candidates).sum(1, keepdims=True)  # vanishes at the optimum
        of_multipliers = system[len(slope) * factors.basis.shape[1] :, -2][: program.layout.free_multipliers]
        residual = np.concatenate([(-point.candidates * slope).reshape(-1, system.shape[2]), of_multipliers])
        return low_rank.solve(system, factors.basis, point.candidates, point.complementarity, residual), residual
    residual = system[: len(point.complementarity), -2].copy()
    if program.region:
        solved = solve_within(program.region, point.candidates.reshape(len(program.region.start), -1), system)
    elif not method.batched:
        solved = solve_pivoted(system)
    else:
        system[point.candidates[..., 0].size : len(residual)] *= -1  # the multipliers' rows, to make it symmetric
        solved = solve_symmetric(system)
    return solved[: len(residual)], residual


def solve_within(region: Region, candidates: Array, system: Array) -> Array:
    """Solve along a region's directions, rescaled so that the barrier is round in them."""
    entries, rank, _ = region.directions.shape
    order, _, size = system.shape
    relative = (region.directions * np.where(region.movable, 1 / candidates, 0)[:, None]).transpose(2, 0, 1)
    unused = np.eye(rank) * ~relative.any(1, keepdims=True)  # a unit diagonal for the columns of zeros
    triangle = np.linalg.qr(np.hstack([relative, unused]), mode="r")
    basis = np.zeros((size, order, order - entries + rank))
    basis[:, :entries, :rank] = relative @ np.linalg.inv(triangle)
    basis[:, entries:, rank:] = np.eye(order - entries)

    projected = basis.transpose(0, 2, 1) @ system.transpose(2, 0, 1)
    reduced = np.concatenate([projected[..., :order] @ basis, projected[..., order:]], -1)
    reduced[:, :rank, :rank] += unused
    solved = solve_pivoted(reduced.transpose(1, 2, 0))
    return (basis @ solved.transpose(2, 0, 1)).transpose(1, 2, 0)


def _violations(program: Reduced, point: Iterate, state: Evaluation, estimate: Array) -> Array:
    """How far each term with a free multiplier is above where it should be."""
    first = program.layout.first
    terms, shares = state.terms[first:], point.shares[first:]
    if program.layout.goal == "balanced":
        return terms - estimate
    # A divergence is nearly a square, so Newton's method does better on √D = √radius. Its step is the plain one times
    # 2√D / (√D + √radius). Using the mean D for both constraints keeps the step an ascent.
    root = np.sqrt(np.abs((shares * terms).sum(0)) / shares.sum(0))
    root_factor = np.maximum(2 * root / (root + np.sqrt(program.radius)), LEAST_ROOT_FACTOR)
    return (terms - program.radius) * root_factor


def _hessian(program: Reduced, point: Iterate, state: Evaluation, mass: Array, channels: Array, batched: bool) -> Array:
    """The Lagrangian's second derivative in the candidates, on steps that keep their sums.

    In the outputs Y_t and Y_u of one block it is diag(μ_t (δ_tu − share_u) · weight · Q / (Y_t Y_u)), and one term
    of rank one that comes from normalising the type.
    """
    layout, shares = program.layout, point.shares
    count, size = len(point.candidates), shares.shape[1]
    if len(layout.incidence) == 1:
        mixing = state.multipliers[1:] * shares[0]
    else:
        terms = np.arange(len(layout.incidence))
        mixing = -shares[None, layout.first :].repeat(len(terms), 0)
        mixing[terms, terms] = (1 - np.eye(len(shares))[layout.first :]) @ shares  # 1 − share, without cancellation
        mixing = (mixing * state.multipliers[layout.first :, None]).reshape(-1, size)
    by_pair = (layout.pair_incidence @ mixing).reshape(count, count, -1, size)
    diagonals = np.einsum("vwsn,skln->vwkln", by_pair, mass)
    diagonals /= state.outputs[:, None] * state.outputs
    hessian = sandwich(channels, diagonals, batched=batched)

    if layout.goal != "fit":
        block_weights = program.weights * state.multipliers.sum(0)
        norms = np.sqrt(block_weights + (block_weights == 0))
        pulls = block_pulls(program, state, channels) / norms[:, None, :, None]
        add_gram(hessian, pulls.swapaxes(1, 2).reshape(-1, len(hessian), size), batched=batched)
    return hessian


def block_pulls(program: Reduced, state: Evaluation, channels: Array) -> Array:
    """(S, V, K, M, n): minus the gradient in each candidate of each block's part of the Lagrangian."""
    residuals = np.einsum("csv,cskln->svkln", program.layout.incidence, state.residuals)
    return backward(channels, residuals / state.outputs)


def _coupling(
    program: Reduced, point: Iterate, state: Evaluation, weighted_deviations: Array, channels: Array
) -> Array:
    """(C, V·M, n): the gradient in the candidates of each μ_t D_t, directly and as the types follow them."""
    layout = program.layout
    pull_on_types = np.einsum("dsv,dn->svn", layout.incidence, point.shares[layout.first :])
    through_types = np.einsum("svn,cskln->cvkln", pull_on_types, weighted_deviations)
    through_types *= state.multipliers[layout.first :, None, None, None]
    directly = np.einsum("csv,cskln->cvkln", layout.incidence, state.residuals)
    coupling = backward_sum(channels, (through_types - directly) / state.outputs)
    return coupling.reshape(len(coupling), -1, coupling.shape[-1])
