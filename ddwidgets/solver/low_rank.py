"""Newton steps whose cost is linear in the number of symbols.

A candidate R matters only through its outputs, and those have r = 1 + Σ_k (L_k − 1) degrees of freedom. Write the
channels as W = U B, where U is (M, r). The Newton equations are then built for the r numbers Uᵀ R, with B in the
place of W, and only the barrier, which is diagonal, knows of the M symbols.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .linear import solve_pivoted, weighted_gram

WORTHWHILE = 1.5  # symbols for each of the r, from which the smaller system repays the extra products


class Factors(NamedTuple):
    """W = U B. The first column of U is all ones, so the first of the r numbers is a candidate's sum."""

    basis: Array  # (M, r): U
    channels: Array  # (1, K, r, L, 1): B


def factor(channels: Array, scales: Array) -> Factors | None:
    """The factors of (1, K, M, L, n) channels with (V, K, L, n) scales, if they are shared and it is worthwhile."""
    _, count, symbols, outputs, distinct = channels.shape
    if distinct > 1 or not len(scales) or symbols < WORTHWHILE * (count + 1):
        return None
    matrices, scale = channels[0, ..., 0], scales[0, ..., 0]

    # Each channel's likeliest output is 1 less the others. For a rare one that difference would cancel.
    likeliest = (matrices.sum(1) * scale).argmax(1)
    channel, output = np.nonzero(matrices.any(1) & (np.arange(outputs) != likeliest[:, None]))
    rank = 1 + len(channel)
    if symbols < WORTHWHILE * rank:
        return None
    own, every = np.arange(1, rank), np.arange(count)
    reduced = np.zeros((count, rank, outputs))
    reduced[channel, own, output] = 1
    reduced[every, 0, likeliest] = 1 / scale[every, likeliest]
    reduced[channel, own, likeliest[channel]] = -scale[channel, output] / scale[channel, likeliest[channel]]
    basis = np.column_stack([np.ones(symbols), matrices[channel, :, output].T])
    return Factors(basis, reduced[None, ..., None])


def solve(system: Array, basis: Array, candidates: Array, complementarity: Array, residual: Array) -> Array:
    """The Newton solutions for all M symbols, from equations for the r numbers that still lack the barrier.

    Let J = diag(R) U and D = diag(complementarity). For a right-hand side c, the relative change of R has the form
    D⁻¹ (J u + c). It changes the r numbers by G u + h, where G = Jᵀ D⁻¹ J and h = Jᵀ D⁻¹ c. Putting that in gives
    equations for u. They need no inverse of G, which is singular in the limit.
    """
    count, symbols, size = candidates.shape
    entries, rank = count * symbols, basis.shape[1]
    changes = np.empty((len(complementarity), 2, size))
    own = changes[:entries].reshape(count, symbols, 2, size)
    own[:, :, 1] = 1 / complementarity[:entries].reshape(candidates.shape)
    own[:, :, 0] = own[:, :, 1] * residual[:entries].reshape(candidates.shape)  # D⁻¹ c, so far
    ratio = candidates * own[:, :, 1]
    gram = weighted_gram(basis.T, ratio * candidates, batched=False)
    shift = basis.T @ (own * candidates[:, :, None]).reshape(count, symbols, -1)

    stack = system.transpose(2, 0, 1)
    system[: count * rank, -2:] = 0
    for v in range(count):
        columns = stack[:, :, v * rank : (v + 1) * rank]
        stack[:, :, -2:] -= columns @ np.ascontiguousarray(shift[v].reshape(rank, 2, size).transpose(2, 0, 1))
        columns[:] = columns @ gram[v].transpose(2, 0, 1)
    np.einsum("iin->in", system[: count * rank, : count * rank])[:] += 1
    solved = solve_pivoted(system)

    through_basis = basis @ solved[: count * rank].reshape(count, rank, 2 * size)
    own += through_basis.reshape(own.shape) * ratio[:, :, None]
    changes[entries:] = solved[count * rank :][: len(changes) - entries]
    return changes
