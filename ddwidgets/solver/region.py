"""Where candidates may lie when equalities bind them: at infinite weight, or at level 0.

An exponent depends on the logarithm of a small probability, so "nearly zero" will not do for a symbol
that the equalities force to zero. Such symbols are found here, before the iteration, and never move.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .program import Indices, Mask, take

RANK_TOLERANCE = 1e-13  # a direction that the channels shrink by this much is hidden


class Tie(NamedTuple):
    """Two distributions, numbered as in `Program.terms`, have the same outputs on the marked channels."""

    one: int
    other: int
    channels: Mask  # (K, n)


class Region(NamedTuple):
    """Polytopes of flattened candidates. `hidden` is in units of `ceiling`."""

    start: Array  # (d, n), in the relative interior
    ceiling: Array  # (d, n), an upper bound on each probability
    movable: Array  # (d, n), 1 where a probability is not the same all over the polytope
    hidden: Array  # (d, r, n): orthonormal directions that keep every equality, then columns of zeros
    empty: Mask  # (n,)

    def take(self, index: Indices) -> "Region":
        """The regions of some of the programs."""
        return Region(*(take(x, index) for x in self))


def regions(sources: Array, channels: Array, ties: list[Tie], allowed: Mask) -> Region:
    """The region of each program, worked out once for each distinct one. `allowed` is (V, M, n)."""
    data: list[np.ndarray] = [sources, channels, allowed, *(tie.channels for tie in ties)]
    varying = [x.reshape(-1, x.shape[-1]) for x in data if x.shape[-1] > 1]
    samples, which = np.zeros(1, np.intp), np.zeros(1, np.intp)
    if varying:
        keys = np.ascontiguousarray(np.concatenate(varying).T)
        rows = keys.view(f"V{keys.shape[1] * keys.itemsize}").ravel()
        _, samples, which = np.unique(rows, return_index=True, return_inverse=True)
    found = []
    for i in samples:
        known, matrices, support, *marks = (x[..., min(i, x.shape[-1] - 1)] for x in data)
        links = [(tie.one, tie.other, matrices[mark]) for tie, mark in zip(ties, marks, strict=True)]
        found.append(_region(known, links, support))
    region = Region(*(np.stack(field, -1) for field in zip(*found, strict=True)))
    return region._replace(hidden=region.hidden[:, region.hidden.any((0, 2))]).take(which)


def _region(sources: Array, links: list[tuple[int, int, Array]], allowed: Mask) -> Region:
    count, symbols = allowed.shape
    known, size = len(sources), allowed.size
    guess = np.tile(allowed.all(0) / max(1, allowed.all(0).sum()), (count, 1))
    equations = [np.kron(np.eye(count), np.ones(symbols))]
    targets = [np.ones(count)]
    ceiling = allowed.ravel().astype(float)
    for one, other, matrices in links:
        columns = matrices.transpose(0, 2, 1).reshape(-1, symbols)
        rows, target = np.zeros((len(columns), count, symbols)), np.zeros(len(columns))
        for sign, index in ((-1, min(one, other)), (1, max(one, other))):
            if index >= known:
                rows[:, index - known] += sign * columns
            else:
                target -= sign * columns @ sources[index]
        equations.append(rows.reshape(-1, size))
        targets.append(target)
        if min(one, other) < known <= max(one, other):
            guess[max(one, other) - known] = sources[min(one, other)]
            bounds = np.where(equations[-1] > 0, target[:, None] / equations[-1], 1)
            ceiling = np.minimum(ceiling, bounds.min(0, initial=1))

    # Scale so that a probability of 1e-12 is held to the same relative accuracy as one of 0.5.
    system = np.column_stack([np.concatenate(equations) * ceiling, -np.concatenate(targets)])
    system = system[system.any(1)]
    system /= np.abs(system).max(1, keepdims=True)
    usable = np.append(ceiling > 0, True)
    ceiling = np.where(ceiling > 0, ceiling, 1)
    point = np.append(guess.ravel() / ceiling, 1) * usable
    if np.abs(system @ point).max() > RANK_TOLERANCE:
        point[:] = 0
    point[usable] = _interior(system[:, usable], point[usable])
    if point[-1] == 0:
        return Region(np.full(size, 1 / symbols), ceiling, np.zeros(size), np.zeros((size, size)), np.True_)  # type: ignore[arg-type]
    point = point[:-1] / point[-1]
    basis = np.zeros((size, size))
    if (support := point > 0).any():
        directions = _null_space(system[:, :-1][:, support])
        basis[support, : directions.shape[1]] = directions
    movable = np.abs(basis).max(1, initial=0) > 10 * RANK_TOLERANCE
    basis[~movable] = 0
    return Region(point * ceiling, ceiling, movable.astype(float), basis, np.False_)  # type: ignore[arg-type]


def _null_space(matrix: Array) -> Array:
    _, strengths, directions = np.linalg.svd(matrix, full_matrices=len(matrix) < matrix.shape[1])
    return directions[(strengths > RANK_TOLERANCE * max(1, strengths.max(initial=0))).sum() :].T


def _interior(system: Array, point: Array) -> Array:
    """Move a point of the cone {x ≥ 0, system · x = 0} until as many entries as possible are positive."""
    while not (inside := point > 0).all():
        # Positive entries may move either way, so only the equations that they cannot repair bind the rest.
        binding = _null_space(system[:, inside].T).T if inside.any() else np.eye(len(system))
        matrix = np.vstack([binding @ system[:, ~inside], np.ones((~inside).sum())])
        target = np.eye(len(matrix))[-1]
        from scipy.optimize import nnls  # slow to import, and needed only with exact zeros

        growth, miss = nnls(matrix, target, maxiter=50 * len(point))
        if miss > 10 * RANK_TOLERANCE:
            break
        direction = np.zeros(len(point))
        direction[~inside] = np.where(growth > 100 * RANK_TOLERANCE, growth, 0)
        direction[inside] = np.linalg.lstsq(system[:, inside], -system @ direction, RANK_TOLERANCE)[0]
        direction[np.abs(direction) < RANK_TOLERANCE] = 0
        point = point + direction / max(1, 2 * np.max(-direction[inside] / point[inside], initial=0))
    return point
