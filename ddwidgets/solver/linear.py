"""Small linear algebra over a batch on the last axis.

With small matrices and many of them, whole-batch array operations beat one BLAS or LAPACK call for each
matrix. The functions here choose by size, and the rest of the solver does not know.
"""

import numpy as np

from ..model.validation import Array

SMALL = 12  # matrices of a higher order are stored one after another, as LAPACK wants them


def matrices(rows: int, columns: int, size: int) -> Array:
    """Zeros (rows, columns, n), laid out in memory to suit their order."""
    return np.zeros((rows, columns, size)) if rows <= SMALL else np.zeros((size, rows, columns)).transpose(1, 2, 0)


def scale_into(target: Array, square: Array, scale: Array) -> None:
    """Write diag(scale) · square · diag(scale) into `target`."""
    scale = scale if len(scale) <= SMALL else np.asfortranarray(scale)
    square *= scale
    np.multiply(square, scale[:, None], out=target)


def forward(channels: Array, inputs: Array) -> Array:
    """Send (V, M, n) inputs through (K, M, L, n) channels: (V, K, L, n)."""
    if channels.shape[-1] == 1:
        return channels[..., 0].transpose(0, 2, 1) @ inputs[:, None]
    return np.einsum("kmln,vmn->vkln", channels, inputs)


def backward(channels: Array, values: Array) -> Array:
    """Average (..., K, L, n) values over each input's outputs: (..., K, M, n)."""
    if channels.shape[-1] == 1:
        return channels[..., 0] @ values
    return np.einsum("kmln,...kln->...kmn", channels, values)


def sandwich(channels: Array, diagonals: Array) -> Array:
    """Σ_k W_k diag(d_k) W_kᵀ for (P, K, L, n) diagonals: (P, M, M, n)."""
    count, symbols, outputs, distinct = channels.shape
    pairs, size = len(diagonals), diagonals.shape[-1]
    columns = channels.transpose(3, 1, 0, 2).reshape(distinct, symbols, count * outputs)
    flat = diagonals.reshape(pairs, count * outputs, size)
    if distinct == 1 and symbols <= size and symbols**2 * count * outputs <= 200_000:
        products = (columns[0, :, None] * columns[0]).reshape(symbols**2, -1)
        if symbols**2 * pairs <= SMALL**2:
            return (products @ flat).reshape(pairs, symbols, symbols, size)
        stacked = np.ascontiguousarray(flat.transpose(2, 0, 1)).reshape(size * pairs, -1) @ products.T
        return stacked.reshape(size, pairs, symbols, symbols).transpose(1, 2, 3, 0)
    scaled = columns * flat.transpose(0, 2, 1)[:, :, None]
    return (scaled @ columns.transpose(0, 2, 1)).transpose(0, 2, 3, 1)


def gram(vectors: Array) -> Array:
    """Σ v vᵀ over (B, d, n) vectors: (d, d, n)."""
    if vectors.shape[1] <= SMALL:
        return np.einsum("bin,bjn->ijn", vectors, vectors)
    rows = np.ascontiguousarray(vectors.transpose(2, 0, 1))
    return (rows.transpose(0, 2, 1) @ rows).transpose(1, 2, 0)


def solve_augmented(system: Array, *, pivot: bool) -> Array:
    """Solve (d, d + r, n) systems whose last r columns are right-hand sides. Overwrites `system`.

    Without `pivot` the leading minors must be well away from singular, as in a quasi-definite matrix.
    """
    order, _, size = system.shape
    if pivot or order > SMALL or size < 12 * order:
        stack = system.transpose(2, 0, 1)
        try:
            return np.linalg.solve(stack[..., :order], stack[..., order:]).transpose(1, 2, 0)
        except np.linalg.LinAlgError:  # one exactly singular system must not stop the others
            stack[np.linalg.slogdet(stack[..., :order]).sign == 0] = np.nan
            return np.linalg.solve(stack[..., :order], stack[..., order:]).transpose(1, 2, 0)
    for i in range(order):
        row = system[i, i + 1 :]
        row /= system[i, i]
        system[i + 1 :, i + 1 :] -= system[i + 1 :, i, None] * row
    answer = system[:, order:]
    for i in range(order - 1, 0, -1):
        answer[:i] -= system[:i, i, None] * answer[i]
    return answer
