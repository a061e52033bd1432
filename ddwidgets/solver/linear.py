"""Small linear algebra over a batch on the last axis.

With small matrices and many of them, whole-batch array operations beat one BLAS or LAPACK call for each matrix. The
functions here choose by size, and the rest of the solver does not know. `channels` is always (V, K, M, L, n): one
set of channels for each candidate, or with V = 1 one for all.
"""

import numpy as np

from ..model.validation import Array

LARGEST_BATCHED = 28  # the order of matrix past which LAPACK wins, however many there are
MANY = 8  # programs for each row of a matrix, from which whole-batch operations win
MOST_PRODUCTS = 200_000  # in a table of products that still fits the cache


def is_batched(order: int, size: int) -> bool:
    """Whether whole-batch operations suit `size` matrices of this order."""
    return order <= LARGEST_BATCHED and size >= MANY * order


def matrices(rows: int, columns: int, size: int, *, batched: bool) -> Array:
    """Zeros (rows, columns, n). Unless `batched`, they lie in memory one matrix after another, as LAPACK wants."""
    if batched:
        return np.zeros((rows, columns, size))
    return np.zeros((size, rows, columns)).transpose(1, 2, 0)


def scale_into(target: Array, square: Array, scale: Array) -> None:
    """Write diag(scale) · square · diag(scale) into `target`. Overwrites `square`."""
    if not square.flags.c_contiguous:
        scale = np.asfortranarray(scale)
    square *= scale
    np.multiply(square, scale[:, None], out=target)


def forward(channels: Array, inputs: Array) -> Array:
    """Send (V, M, n) inputs through the channels: (V, K, L, n)."""
    if channels.shape[-1] == 1:
        return channels[..., 0].swapaxes(2, 3) @ inputs[:, None]
    return np.einsum("vkmln,vmn->vkln", channels, inputs)


def backward(channels: Array, values: Array) -> Array:
    """Σ_z W_k(z | x) · values(k, z) on each channel, from (..., V, K, L, n) to (..., V, K, M, n)."""
    if channels.shape[-1] == 1:
        return channels[..., 0] @ values
    return np.einsum("vkmln,...vkln->...vkmn", channels, values)


def backward_sum(channels: Array, values: Array) -> Array:
    """The same, summed over the channels: (..., V, M, n)."""
    if channels.shape[-1] == 1:
        *leading, count, outputs, size = values.shape
        return _side_by_side(channels)[0] @ values.reshape(*leading, count * outputs, size)
    return np.einsum("vkmln,...vkln->...vmn", channels, values)


def _side_by_side(channels: Array) -> Array:
    """(n, V, M, K·L): the channels as one wide matrix."""
    sets, count, symbols, outputs, size = channels.shape
    return channels.transpose(4, 0, 2, 1, 3).reshape(size, sets, symbols, count * outputs)


def sandwich(channels: Array, diagonals: Array, *, batched: bool) -> Array:
    """Σ_k W_k diag(d_k) W_kᵀ for each pair of candidates, from (V, V, K, L, n) diagonals to (V·M, V·M, n)."""
    wide = _side_by_side(channels)
    distinct, sets, symbols, outputs = wide.shape
    count, size = len(diagonals), diagonals.shape[-1]
    flat = diagonals.reshape(count, count, outputs, size)
    if distinct == sets == 1 and symbols <= size and symbols**2 * outputs <= MOST_PRODUCTS:
        blocks = weighted_gram(wide[0, 0], flat, batched=batched)
    else:
        scaled = wide[:, :, None] * flat.transpose(3, 0, 1, 2)[:, :, :, None]
        blocks = (scaled @ wide[:, None].swapaxes(3, 4)).transpose(1, 2, 3, 4, 0)
    if count == 1:
        return blocks[0, 0]
    whole = matrices(count * symbols, count * symbols, size, batched=batched)
    whole.reshape(count, symbols, count, symbols, size, copy=False)[:] = blocks.transpose(0, 2, 1, 3, 4)
    return whole


def weighted_gram(matrix: Array, weights: Array, *, batched: bool) -> Array:
    """A · diag(w) · Aᵀ for one (d, c) matrix and (..., c, n) weights, as one large product: (..., d, d, n)."""
    order, (*leading, columns, size) = len(matrix), weights.shape
    products = (matrix[:, None] * matrix).reshape(order**2, columns)
    if batched:
        return (products @ weights).reshape(*leading, order, order, size)
    rows = np.ascontiguousarray(np.moveaxis(weights, -1, 0)).reshape(-1, columns)
    return np.moveaxis((rows @ products.T).reshape(size, *leading, order, order), 0, -1)


def add_gram(square: Array, vectors: Array, *, batched: bool) -> None:
    """Add Σ v vᵀ over (B, d, n) vectors to (d, d, n) matrices; if `batched`, only to their upper triangles."""
    if batched:
        for i, row in enumerate(square):
            row[i:] += np.einsum("bn,bjn->jn", vectors[:, i], vectors[:, i:])
    else:
        rows = np.ascontiguousarray(vectors.transpose(2, 0, 1))
        square += (rows.transpose(0, 2, 1) @ rows).transpose(1, 2, 0)


def solve_symmetric(system: Array) -> Array:
    """Solve symmetric (d, d + r, n) systems whose last r columns are right-hand sides, by LDLᵀ over the whole batch.

    There is no pivoting, so the matrices must be quasi-definite. Reads and overwrites the upper triangle.
    """
    order, _, size = system.shape
    inverse_pivots = np.empty((order, size))
    for i in range(order):  # row i becomes row i of D·Lᵀ
        if i:
            system[i, i:] -= np.einsum("kn,kjn->jn", system[:i, i] * inverse_pivots[:i], system[:i, i:])
        np.reciprocal(system[i, i], out=inverse_pivots[i])
    answer = system[:, order:]
    for i in reversed(range(order)):  # back substitution
        answer[i] -= np.einsum("kn,kjn->jn", system[i, i + 1 : order], answer[i + 1 :])
        answer[i] *= inverse_pivots[i]
    return answer


def solve_pivoted(system: Array) -> Array:
    """The same for any matrices, with one LAPACK call each."""
    return _solve_each(system.transpose(2, 0, 1), len(system)).transpose(1, 2, 0)


def _solve_each(stack: Array, order: int) -> Array:
    try:
        return np.linalg.solve(stack[..., :order], stack[..., order:])
    except np.linalg.LinAlgError:  # one exactly singular system must not stop the others
        stack[np.linalg.slogdet(stack[..., :order]).sign == 0] = np.nan
        return np.linalg.solve(stack[..., :order], stack[..., order:])
