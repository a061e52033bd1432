"""The polytopes in which candidates lie when equalities bind them: at infinite weight, or at radius 0.

An exponent depends on the logarithm of a small probability, so "nearly zero" will not do. Each unknown is therefore
measured in a unit of its own, about the most that the equalities allow it, which is kept as a logarithm.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .program import Indices, Mask, distinct, take

RANK_TOLERANCE = 1e-13  # what is this small beside the numbers that it came from is rounding
SOLVED = 100 * RANK_TOLERANCE  # a scaled equality holds to this, with room for logarithms of up to 745
THIN = 1e-6  # an unknown below this share of its unit must either grow or get a smaller unit
HEADROOM = 100  # of a smaller unit, over the largest value that is known to need it
WIDE = 1e-3  # with a unit this small, scaling could hide an equality in the rounding of another


class Tie(NamedTuple):
    """Two distributions, numbered as in `Statement.table`, have the same outputs on the marked channels."""

    one: int
    other: int
    channels: Mask  # (K, n)


class Region(NamedTuple):
    """The fields of a `Polytope` for each program. Its d = V·M unknowns are the candidates' probabilities."""

    log_unit: Array  # (d, n)
    start: Array  # (d, n)
    movable: Array  # (d, n)
    directions: Array  # (d, r, n)
    empty: Mask  # (n,)

    def take(self, index: Indices) -> Region:
        """The regions of some of the programs."""
        return Region(*(take(field, index) for field in self))  # type: ignore[arg-type]


def regions(sources: Array, channels: Array, ties: list[Tie], allowed: Mask) -> Region:
    """The region of each program, worked out once for each distinct one. `allowed` is (V, M, n)."""
    data: list[np.ndarray] = [sources, channels, allowed, *(tie.channels for tie in ties)]
    examples, which = _distinct_programs(data)
    found = []
    for i in examples:
        known, matrices, support, *marks = (array[..., min(i, array.shape[-1] - 1)] for array in data)
        own_ties = [(tie.one, tie.other, matrices[mark]) for tie, mark in zip(ties, marks, strict=True)]
        found.append(_polytope(known, own_ties, support))
    region = Region(*(np.stack(field, -1) for field in zip(*found, strict=True)))
    in_use = region.directions.any((0, 2))
    return region._replace(directions=region.directions[:, in_use]).take(which)


def _distinct_programs(data: list[np.ndarray]) -> tuple[Indices, Indices]:
    """One program of each kind, and the kind of each program."""
    varying = [array.reshape(-1, array.shape[-1]) for array in data if array.shape[-1] > 1]
    if not varying:
        return np.zeros(1, np.intp), np.zeros(1, np.intp)
    return distinct(np.concatenate(varying).T)


def _polytope(sources: Array, ties: list[tuple[int, int, Array]], allowed: Mask) -> Polytope:
    """One program's region. The columns of its equalities are the candidates, then the sources, then the number 1."""
    (count, symbols), known = allowed.shape, len(sources)

    def columns(position: int) -> slice:
        first = (position - known) % (count + known) * symbols
        return slice(first, first + symbols)

    sums = np.zeros((count, (count + known) * symbols + 1))
    sums[:, : allowed.size], sums[:, -1] = np.eye(count).repeat(symbols, 1), -1
    equalities = [sums]
    log_sources = np.log(sources)
    log_unit = np.where(allowed, 0, -np.inf)
    log_guess = np.log(np.tile(allowed.all(0) / max(1, allowed.all(0).sum()), (count, 1)))
    for *ends, matrices in ties:
        first, second = sorted(ends)
        outputs = matrices.transpose(0, 2, 1).reshape(-1, symbols)
        outputs = outputs[outputs.any(1)]
        outputs /= outputs.max(1, keepdims=True)
        rows = np.zeros((len(outputs), sums.shape[1]))
        rows[:, columns(first)], rows[:, columns(second)] = -outputs, outputs
        equalities.append(rows)
        if first < known:  # R(x) W(z | x) ≤ (P W)(z)
            log_totals = np.logaddexp.reduce(np.log(outputs) + log_sources[first], axis=1, keepdims=True)
            ceilings = np.where(outputs > 0, log_totals - np.log(outputs), 0).min(0)
            log_unit[second - known] = np.minimum(log_unit[second - known], ceilings)
            log_guess[second - known] = log_sources[first]
            # Write Σ R = Σ P, whose large terms cancel exactly, unlike those of Σ R = 1.
            sums[second - known, allowed.size :] = 0
            sums[second - known, columns(first)] = -1
    return describe(np.concatenate(equalities), log_unit.ravel(), np.append(log_sources, 0), log_guess.ravel())


class Polytope(NamedTuple):
    """The set {x ≥ 0, equalities}. Its d unknowns lie from 0 to about 1, each in its own unit."""

    log_unit: Array  # (d,); −∞ for an unknown that is forced to 0
    start: Array  # (d,), in the relative interior
    movable: Array  # (d,), 1 where an unknown is not the same all over the polytope
    directions: Array  # (d, d): orthonormal directions that keep every equality, then columns of zeros
    empty: np.bool_


def describe(matrix: Array, log_unit: Array, log_constants: Array, log_guess: Array) -> Polytope:
    """The polytope of some equalities, from ceilings on the unknowns and a point that may lie in it.

    The equalities are the rows of a matrix, whose product with the unknowns and then some constants is 0.
    """
    size = len(log_unit)
    while True:
        equations = _scaled(matrix, log_unit, log_constants)
        usable = np.append(log_unit > -np.inf, True)
        guess = np.where(usable, np.append(np.exp(log_guess - log_unit), 1), 0)
        is_inside = np.abs(equations @ guess).max() <= SOLVED
        solid = guess * (is_inside & (guess > THIN))
        point = solid.copy()
        point[usable] = _interior(equations[:, usable], solid[usable])
        stuck = (usable & (point == 0))[:-1]
        if not is_inside or not (log_guess[stuck] > -np.inf).any():
            break
        log_unit = log_unit + stuck * np.log(max(HEADROOM * guess[:-1][stuck].max(), SOLVED))

    directions = np.zeros((size, size))
    if point[-1] == 0:
        return Polytope(np.zeros(size), np.ones(size), np.zeros(size), directions, np.True_)
    point += is_inside * (guess - solid)
    start = point[:-1] / point[-1]
    support = start > 0
    free = _null_space(equations[:, :-1][:, support])
    directions[support, : free.shape[1]] = free
    movable = np.abs(directions).max(1) > 10 * RANK_TOLERANCE
    directions[~movable] = 0
    return Polytope(np.where(support, log_unit, -np.inf), start, movable.astype(float), directions, np.False_)


def _scaled(matrix: Array, log_unit: Array, log_constants: Array) -> Array:
    """The equalities in the unknowns' units, each with a largest term of 1, and with one column for the constants."""
    if log_unit.min(where=log_unit > -np.inf, initial=0) < np.log(WIDE):
        matrix = _eliminate(matrix, log_unit)
    log_terms = np.log(np.abs(matrix)) + np.concatenate([log_unit, log_constants])
    largest = log_terms.max(1, keepdims=True)
    terms = (np.sign(matrix) * np.exp(log_terms - largest))[largest[:, 0] > -np.inf]
    constants = terms[:, len(log_unit) :].sum(1)
    return np.column_stack([terms[:, : len(log_unit)], np.where(np.abs(constants) > RANK_TOLERANCE, constants, 0)])


def _eliminate(matrix: Array, log_unit: Array) -> Array:
    """Gaussian elimination that pivots on the largest term, so that equalities among small terms come to light.

    Each entry carries the size of the numbers that it came from, which tells a small entry from a cancelled one.
    """
    rows, sizes = matrix.copy(), np.abs(matrix)
    for done in range(len(rows)):
        log_terms = np.log(np.abs(rows[done:, : len(log_unit)])) + log_unit
        if log_terms.max() == -np.inf:
            break
        row, column = divmod(int(log_terms.argmax()), log_terms.shape[1])
        for array in (rows, sizes):
            array[[done, done + row]] = array[[done + row, done]]
        rest, pivot = slice(done + 1, None), rows[done, column]
        factors, factor_sizes = rows[rest, column, None] / pivot, sizes[rest, column, None] / abs(pivot)
        inherited = np.maximum(np.abs(factors) * sizes[done], factor_sizes * np.abs(rows[done]))
        sizes[rest] = np.maximum(sizes[rest], inherited)
        rows[rest] -= factors * rows[done]
        rows[rest, column] = 0
        rows[rest][np.abs(rows[rest]) <= RANK_TOLERANCE * sizes[rest]] = 0
    return rows


def _null_space(matrix: Array) -> Array:
    _, singular_values, directions = np.linalg.svd(matrix, full_matrices=len(matrix) < matrix.shape[1])
    rank = (singular_values > RANK_TOLERANCE * max(1, singular_values.max(initial=0))).sum()
    return directions[rank:].T


def _interior(equations: Array, point: Array) -> Array:
    """Move a point of the cone {x ≥ 0, equations · x = 0} until as many entries as possible are positive."""
    while not (inside := point > 0).all():
        from scipy.optimize import nnls  # slow to import, and needed only with exact zeros

        # Positive entries may move either way, so only the equations that they cannot repair bind the rest.
        binding = _null_space(equations[:, inside].T).T if inside.any() else np.eye(len(equations))
        matrix = np.vstack([binding @ equations[:, ~inside], np.ones((~inside).sum())])
        growth, miss = nnls(matrix, np.eye(len(matrix))[-1], maxiter=50 * len(point))
        if miss > 10 * RANK_TOLERANCE:
            break
        direction = np.zeros(len(point))
        direction[~inside] = np.where(growth > 100 * RANK_TOLERANCE, growth, 0)
        direction[inside] = np.linalg.lstsq(equations[:, inside], -equations @ direction, RANK_TOLERANCE)[0]
        direction[np.abs(direction) < RANK_TOLERANCE] = 0
        steepest_fall = np.max(-direction[inside] / point[inside], initial=0)
        point = point + direction / max(1, 2 * steepest_fall)  # no positive entry loses more than half
    return point
