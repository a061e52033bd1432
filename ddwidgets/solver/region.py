"""Where candidates may lie when equalities bind them: at infinite weight, or at level 0."""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .polytope import Polytope, describe
from .program import Indices, Mask, distinct, take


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

    def take(self, index: Indices) -> "Region":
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
