"""Rewrite programs so that every weight is finite and every forced zero is known in advance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.validation import Array
from .linear import forward
from .program import Goal, Indices, Mask, Program, take
from .region import Region, Tie, regions

NEVER = -5000.0  # a log-probability whose exponential is exactly 0, but whose product with 0 is not NaN


@dataclass
class Reduced:
    """Programs of one structure, ready for the iteration. See `Program` for the shared fields."""

    goal: Goal
    exact: bool  # the level is 0, so the types equal the candidates' outputs
    terms: Indices
    groups: Indices  # the original number of each group that is left
    kept: Indices  # the original number of each candidate that is left
    incidence: Array  # (T, G, V): 1 where a term of a group is that candidate
    channels: Array
    known: Array  # (F, K, L, n): the sources' outputs
    weights: Array
    level: Array
    start: Array  # (V, M, n)
    region: Region | None
    barred: Array | None  # (G, K, L, n): NEVER on outputs that some term cannot produce, else 0
    impossible: Mask  # (n,): no type has a finite cost
    whole: Mask  # (n,): the sources' own outputs are among the types with a finite cost
    ceiling: Array  # (n,): no finite D_0 is larger

    @property
    def first(self) -> int:
        """The first term that depends on a candidate or has a free multiplier."""
        return 0 if self.goal == "balanced" else 1

    @property
    def steered(self) -> int:
        """The number of multipliers that the iteration must find."""
        return 0 if self.goal == "fit" or self.exact else len(self.terms) - self.first

    def take(self, index: Indices) -> "Reduced":
        """Some of the programs."""
        names = ("channels", "known", "weights", "level", "start", "barred", "impossible", "whole", "ceiling")
        region = self.region and self.region.take(index)
        return replace(self, region=region, **{name: take(getattr(self, name), index) for name in names})


def structures(program: Program) -> Iterator[tuple[Indices, Reduced]]:
    """Split a batch by which groups have infinite weight and by whether the level is 0."""
    infinite = np.asarray(np.isinf(program.weights).any(1))
    exact = (program.level == 0) & (program.goal == "constrained")
    codes = (2 << np.arange(len(infinite))) @ infinite + exact
    size = program.size
    if (codes == codes[0]).all():
        yield np.arange(size), _reduce(program, infinite[:, 0], bool(exact[0]))
        return
    for code in np.unique(codes):
        index = np.flatnonzero(codes == code)
        yield index, _reduce(program.take(index), take(infinite, index)[:, 0], bool(code & 1))


def _reduce(program: Program, infinite: Mask, exact: bool) -> Reduced:
    sources, channels, size = program.sources, program.channels, program.size
    count, symbols = sources.shape[:2]
    known = forward(channels, sources) if program.observed is None else program.observed
    groups = np.flatnonzero(~infinite)
    terms, weights, ties = program.terms[:, groups], program.weights[groups], []
    for g in np.flatnonzero(infinite):
        ties += [Tie(program.terms[0, g], other, program.weights[g] > 0) for other in program.terms[1:, g]]
    if exact and len(terms) == 3:
        ties += [Tie(one, other, weights[g] > 0) for g, (one, other) in enumerate(terms[1:].T)]
        terms = terms[:2]

    # A candidate that is in no term and in one tie only can always equal its partner.
    mentions = [*terms.ravel(), *terms.ravel(), *(end for tie in ties for end in tie[:2])]
    kept = np.array([v for v in range(program.candidates) if mentions.count(count + v) > 1], np.intp)
    number = {old: new for new, old in enumerate([*range(count), *(kept + count)])}
    ties = [Tie(number[i], number[j], mark) for i, j, mark in ties if i != j and i in number and j in number]
    terms = np.array([[number[x] for x in row] for row in terms])
    incidence = (terms[..., None] == count + np.arange(len(kept))).astype(float)

    used, reference = weights > 0, known[np.minimum(terms[0], count - 1)]
    allowed = np.ones((len(kept), symbols, 1), bool)
    if exact and len(kept):  # a type equal to a candidate's outputs must stay where its source can go
        leaks = np.einsum("kmln,gkln->gmn", channels, (reference == 0) & used[:, :, None])
        allowed = np.einsum("gv,gmn->vmn", incidence[1], leaks) == 0
    region = regions(sources, channels, ties, allowed) if ties or not allowed.all() else None
    if region:
        start = region.start.reshape(len(kept), symbols, -1)
    else:
        start = _blend(sources[np.minimum(terms[0], count - 1)], weights, incidence)

    positive = join(known, forward(channels, start), size if region else 0)[terms] > 0
    live = np.asarray(positive.all(0))
    barred = None
    whole: Any = np.ones(1, bool)
    impossible: Any = np.zeros(1, bool)
    if not live.all():
        some = np.asarray(live.any(2))
        barred = np.where(live | ~some[:, :, None], 0, NEVER)
        whole = ~((positive[0] & ~live).any(2) & used).any((0, 1))
        impossible = ~whole if program.goal == "fit" else (used & ~some).any((0, 1))
        if exact:
            impossible = impossible | ((positive[1] & ~live).any(2) & used).any((0, 1))
    if region:
        impossible = impossible | region.empty
    ceiling = 1e-6 - 1.001 * (weights * np.log(np.where(reference > 0, reference, 1).min(2))).sum((0, 1))
    level = np.minimum(program.level, 1e18)  # no finite divergence at any allowed weight is larger
    return Reduced(
        program.goal, exact, terms, groups, kept, incidence, channels, known, weights, level,
        np.broadcast_to(start, (len(kept), symbols, size)), region, barred, impossible, whole, ceiling,
    )  # fmt: skip


def _blend(references: Array, weights: Array, incidence: Array) -> Array:
    """Start each candidate at the weighted mean of the sources that it must explain, off the boundary."""
    totals = weights.sum(1)
    blend = np.einsum("gv,gmn->vmn", incidence.sum(0), references * totals[:, None])
    blend += (0.02 * np.minimum(totals.sum(0), 1) + 1e-300) / references.shape[1]
    return blend / blend.sum(1, keepdims=True)


def join(known: Array, outputs: Array, size: int = 0) -> Array:
    """The outputs of the sources and then of the candidates, with one batch axis."""
    both = np.empty((len(known) + len(outputs), *known.shape[1:3], max(size, known.shape[3], outputs.shape[3])))
    both[: len(known)] = known
    both[len(known) :] = outputs
    return both
