"""The Newton equations for the candidates and the multipliers together, and their solution.

Both kinds of unknown are positive, so the equations are written for the relative change of each.
"""

import numpy as np

from ..model.validation import Array
from .linear import backward, gram, matrices, sandwich, scale_into, solve_augmented
from .reduction import Reduced
from .region import Region
from .tilt import TINY, Point, Tilt


def newton_system(program: Reduced, point: Point, state: Tilt, estimate: Array) -> Array:
    """The linearised optimality conditions, with two right-hand sides: no barrier, and a unit barrier.

    The unknowns are the candidates, the steered multipliers, and one multiplier for each equality.
    """
    count, symbols, size = point.candidates.shape
    first, steered, region = program.first, program.steered, program.region
    free = count * symbols
    positive = free + steered
    order = positive + (0 if region else count) + (program.goal == "balanced")
    system = matrices(order, order + 2, size)
    diagonal = np.einsum("iin->in", system[:, :order])
    scale = point.candidates.reshape(free, size)

    mass = state.types * program.weights[:, :, None]
    if free:
        scale_into(system[:free, :free], _hessian(program, point, state, mass), scale)
    system[:free, -2] = -scale * state.gradient.reshape(free, size)
    system[:positive, -1] = 1
    if steered:
        multipliers, shares, totals = state.multipliers[first:], point.mixture[first:], state.totals[first:]
        centred = state.surprise[first:] - state.blocks[first:, :, :, None]
        spread = centred * mass
        covariance = np.einsum("cgkln,dgkln->cdn", spread, centred)
        system[free:positive, free:positive] = covariance * multipliers[:, None] * shares
        if free:
            coupling = _coupling(program, point, state, spread) * scale
            system[:free, free:positive] = coupling.transpose(1, 0, 2)
            system[free:positive, :free] = -coupling
        if program.goal == "balanced":
            shortfall = totals - estimate
            system[free:positive, order - 1] = system[order - 1, free:positive] = multipliers
        else:  # A divergence is nearly a square, so aim root at root. One factor for both keeps it an ascent.
            root = np.sqrt(np.abs((shares * totals).sum(0)) / shares.sum(0))
            shortfall = (totals - program.level) * np.maximum(2 * root / (root + np.sqrt(program.level)), 0.2)
        system[free:positive, -2] = multipliers * shortfall
    diagonal[:positive] *= 1 + 4e-16  # keeps directions that no channel sees from going singular in rounding
    diagonal[:positive] += point.pressure

    if not region:
        for v in range(count):
            own = slice(v * symbols, (v + 1) * symbols)
            system[positive + v, own] = system[own, positive + v] = scale[own]
    return system


def solve_within(region: Region, candidates: Array, system: Array) -> Array:
    """Solve along a region's hidden directions, rescaled so that the barrier is round in them."""
    free, rank, _ = region.hidden.shape
    order, _, size = system.shape
    relative = (region.hidden * (region.ceiling / np.maximum(candidates, TINY))[:, None]).transpose(2, 0, 1)
    padding = np.eye(rank) * ~relative.any(1, keepdims=True)
    basis = np.zeros((size, order, order - free + rank))
    basis[:, free:, rank:] = np.eye(order - free)
    basis[:, :free, :rank] = relative @ np.linalg.inv(np.linalg.qr(np.hstack([relative, padding]), mode="r"))
    finite = np.where(np.isfinite(system), system, 0)  # what overflows belongs to a probability that is pinned
    projected = basis.transpose(0, 2, 1) @ finite.transpose(2, 0, 1)
    reduced = np.concatenate([projected[..., :order] @ basis, projected[..., order:]], -1)
    reduced[:, :rank, :rank] += padding
    solved = solve_augmented(reduced.transpose(1, 2, 0), pivot=True)
    return (basis @ solved.transpose(2, 0, 1)).transpose(1, 2, 0)


def _hessian(program: Reduced, point: Point, state: Tilt, mass: Array) -> Array:
    """The Lagrangian's second derivative in the candidates, on steps that keep their sums."""
    count, symbols, size = point.candidates.shape
    first, mixture = program.first, point.mixture
    incidence, outputs = program.incidence[first:], state.outputs[first:]
    terms = np.arange(len(incidence))
    mixing = -mixture[None, first:].repeat(len(terms), 0)
    mixing[terms, terms] = (1 - np.eye(len(mixture))[first:]) @ mixture  # 1 − mixture, without cancellation
    mixing *= state.multipliers[first:, None]
    curvature = (mass / outputs)[:, None] / outputs * mixing[:, :, None, None, None]
    if program.region:  # a pinned probability can be so small that its inverse square overflows
        curvature = np.nan_to_num(curvature).clip(-1e290, 1e290)
    pairs = np.einsum("cgv,dgw->vwcdg", incidence, incidence).reshape(count**2, -1)
    diagonals = (pairs @ curvature.reshape(pairs.shape[1], -1)).reshape(count**2, *mass.shape[1:])
    hessian = sandwich(program.channels, diagonals).reshape(count, count, symbols, symbols, size)
    if count == 1:
        hessian = hessian[0, 0]
    else:
        blocks, hessian = hessian, matrices(count * symbols, count * symbols, size)
        hessian.reshape(count, symbols, count, symbols, size, copy=False)[:] = blocks.transpose(0, 2, 1, 3, 4)
    if program.goal != "fit":  # normalising each type adds a term of rank one
        pulls = np.einsum("tgv,tgkmn->gkvmn", incidence, state.pulls)
        pulls /= np.sqrt(program.weights * state.multipliers.sum(0) + TINY)[:, :, None, None]
        hessian += gram(pulls.reshape(-1, count * symbols, size))
    return hessian


def _coupling(program: Reduced, point: Point, state: Tilt, spread: Array) -> Array:
    """The gradient in the candidates of each steered μ_t D_t, as the types follow them: (steered, V·M, n)."""
    first, incidence = program.first, program.incidence[program.first :]
    shifts = spread[:, None] * (point.mixture[first:, None, None, None] / state.outputs[first:])
    through_types = np.einsum("dgv,cdgkln->cvkln", incidence, shifts)
    coupling = backward(program.channels, through_types).sum(2) * state.multipliers[first:, None, None]
    coupling += state.slopes
    return coupling.reshape(len(coupling), -1, coupling.shape[-1])
