"""Rewrite programs so that every weight is finite, every forced zero is known, and no number is tiny."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .low_rank import Factors, factor
from .program import Goal, Indices, Mask, Program, Statement, take
from .region import Region, Tie, regions

NEVER = -1e4  # added to a log-probability, it gives exactly 0, but unlike −∞ its product with 0 is no NaN
HUGE_RADIUS = 1e18  # no finite divergence at any allowed weight is larger, and its square is still a float
OFF_BOUNDARY = 0.02  # the share of the uniform distribution in a first candidate


@dataclass(frozen=True)
class Layout:
    """What is left of a statement once some sequences have infinite weight, and perhaps the radius is 0."""

    goal: Goal
    exact: bool  # the radius is 0, so the types equal the candidates' outputs
    sources: int
    table: Indices  # (T, S), renumbered
    sequences: Indices  # the original number of each sequence that is left
    origins: Indices  # and the source that it is drawn from
    candidates: Indices  # the original number of each candidate that is left
    ties: tuple[tuple[int, int, int], ...]  # two distributions that agree wherever a sequence has weight

    @cached_property
    def first(self) -> int:
        """The first term that depends on a candidate or has a free multiplier. Those from it on are the C others."""
        return 0 if self.goal == "balanced" else 1

    @cached_property
    def free_multipliers(self) -> int:
        """The number of multipliers that the iteration must find."""
        return 0 if self.goal == "fit" or self.exact else len(self.table) - self.first

    @cached_property
    def places(self) -> list[tuple[tuple[int, ...], int]]:
        """Each (term, sequence) with its entry of the table."""
        return [(place, int(position)) for place, position in np.ndenumerate(self.table)]

    @cached_property
    def incidence(self) -> Array:
        """(C, S, V): 1 where a term explains a sequence by that candidate."""
        positions = self.sources + np.arange(len(self.candidates))
        return (self.table[self.first :, :, None] == positions).astype(float)

    @cached_property
    def pair_incidence(self) -> Array:
        """(V·V·S, C·C): 1 where two terms explain a sequence by those two candidates."""
        pairs = np.einsum("csv,dsw->vwscd", self.incidence, self.incidence)
        return pairs.reshape(-1, len(self.incidence) ** 2)


@lru_cache(maxsize=64)
def layout_of(statement: Statement, infinite: tuple[bool, ...], exact: bool) -> Layout:
    """Turn the sequences of infinite weight, and a second constraint at radius 0, into ties."""
    known, table = len(statement.sources), statement.table
    sequences = np.flatnonzero(~np.array(infinite))
    ties = [(table[0, s], other, s) for s in np.flatnonzero(infinite) for other in table[1:, s]]
    if exact and len(table) == 3:
        ties += [(table[1, s], table[2, s], s) for s in sequences]
        table = table[:2]
    table = table[:, sequences]

    # A candidate that is in no term, and in one tie only, can always equal its partner.
    tied = [end for *ends, _ in ties for end in ends]
    positions = range(known, known + len(statement.candidates))
    needed = [position for position in positions if position in table or tied.count(position) > 1]
    number = {old: new for new, old in enumerate([*range(known), *needed])}
    return Layout(
        goal=statement.goal,
        exact=exact,
        sources=known,
        table=np.array([[number[position] for position in term] for term in table]),
        sequences=sequences,
        origins=statement.origins[sequences],
        candidates=np.array(needed, np.intp) - known,
        ties=tuple((number[i], number[j], int(s)) for i, j, s in ties if i != j and i in number and j in number),
    )


class Support(NamedTuple):
    """What the zeros among the outputs rule out."""

    barred: Array | None  # (S, K, L, n): NEVER on outputs that some term cannot produce, else 0
    impossible: Mask  # (n,): no type has a finite cost
    holds_truth: Mask  # (n,): the sources' own outputs are among the types with a finite cost


@dataclass
class Reduced:
    """Programs of one layout, ready for the iteration.

    An output is Y = scale · (candidate @ channels + padding). Each column of `channels` has a largest entry of 1, so
    the bracket is never tiny, and whatever is tiny about Y stays in the logarithm of its scale. A source has no
    bracket. An output that cannot occur has a scale of 0, a `padding` of 1, and 0 for its logarithm.
    """

    layout: Layout
    channels: Array  # (V or 1, K, M, L, n)
    padding: Array | None  # (V or 1, K, L, n)
    scale: Array  # (F + V, K, L, n)
    log_scale: Array
    weights: Array  # (S, K, n)
    radius: Array  # (n,)
    start: Array  # (V, M, n)
    ceiling: Array  # (n,): no finite value of the first term is larger
    support: Support
    region: Region | None
    factors: Factors | None

    def take(self, index: Indices) -> "Reduced":
        """Some of the programs."""
        names = ("channels", "padding", "scale", "log_scale", "weights", "radius", "start", "ceiling")
        return replace(
            self,
            support=Support(*(take(field, index) for field in self.support)),  # type: ignore[arg-type]
            region=self.region and self.region.take(index),
            **{name: take(getattr(self, name), index) for name in names},
        )

    def in_true_units(self, candidates: Array) -> Array:
        """Candidates (V, M, n) as probabilities."""
        if self.region is None:
            return candidates
        return candidates * np.exp(self.region.log_unit).reshape(*candidates.shape[:2], -1)


def structures(program: Program) -> Iterator[tuple[Indices, Reduced]]:
    """Split a batch by which sequences have infinite weight and by whether the radius is 0, and reduce each part."""
    infinite = program.weights.max(1) == np.inf
    exact = (program.radius == 0) & (program.statement.goal == "constrained")
    if not infinite.any() and not exact.any():
        yield np.arange(program.size), _reduce(program, layout_of(program.statement, (False,) * len(infinite), False))
        return
    codes = np.broadcast_to((2 << np.arange(len(infinite))) @ infinite + exact, program.size)
    for code in np.unique(codes):
        index = np.flatnonzero(codes == code)
        layout = layout_of(program.statement, tuple(take(infinite, index)[:, 0].tolist()), bool(code & 1))
        yield index, _reduce(program.take(index), layout)


def _reduce(program: Program, layout: Layout) -> Reduced:
    weights, count = program.weights[layout.sequences], len(layout.candidates)
    log_truth = program.log_known[layout.origins]
    region = _region_of(program, layout)
    if region is None:
        start = _blend(program.sources[layout.origins], weights, layout)
        column_scale = program.channels.max(1)[None]
        channels, log_column_scale = program.channels / column_scale[:, :, None], np.log(column_scale)
    else:
        start = region.start.reshape(count, program.channels.shape[1], -1)
        log_channels = np.log(program.channels) + region.log_unit.reshape(count, 1, start.shape[1], 1, -1)
        log_column_scale = log_channels.max(2)
        channels = np.exp(log_channels - log_column_scale[:, :, None])

    log_scale = np.empty((layout.sources + count, *log_truth.shape[1:3], max(log_truth.shape[3], channels.shape[4])))
    log_scale[: layout.sources], log_scale[layout.sources :] = program.log_known, log_column_scale
    scale, padding = np.exp(log_scale), None
    support = Support(None, np.zeros(1, bool), np.ones(1, bool))
    if log_scale.min() == -np.inf:
        support = _support(log_scale[layout.table] > -np.inf, weights > 0, layout)
        padding = (log_column_scale == -np.inf).astype(float)
        channels = np.where(padding[:, :, None], 0, channels)
        log_scale[log_scale == -np.inf] = 0
        log_truth = log_scale[layout.origins]
    if region is not None:
        support = support._replace(impossible=support.impossible | region.empty)

    # D(Q ‖ P) ≤ −ln min P, with room for rounding.
    ceiling = 1e-6 - 1.001 * (weights * log_truth.min(2)).sum((0, 1))
    return Reduced(
        layout=layout,
        channels=channels,
        padding=padding,
        scale=scale,
        log_scale=log_scale,
        weights=weights,
        radius=np.minimum(program.radius, HUGE_RADIUS),
        start=start if start.shape[2] == program.size else start.repeat(program.size, 2),
        ceiling=ceiling,
        support=support,
        region=region,
        factors=factor(channels, scale[layout.sources :]) if region is None else None,
    )


def _region_of(program: Program, layout: Layout) -> Region | None:
    """The candidates' polytopes, unless they are whole simplexes."""
    if not len(layout.candidates) or not (layout.ties or layout.exact):
        return None
    allowed = np.ones((len(layout.candidates), program.channels.shape[1], 1), bool)
    if layout.exact:  # a type that equals a candidate's outputs must stay where its source can go
        used = program.weights[layout.sequences, :, None] > 0
        forbidden = (program.log_known[layout.origins] == -np.inf) & used
        leaks = np.einsum("kmln,skln->smn", program.channels > 0, forbidden, dtype=float)
        allowed = np.einsum("sv,smn->vmn", layout.incidence[0], leaks) == 0
    if not layout.ties and allowed.all():
        return None
    ties = [Tie(one, other, program.weights[s] > 0) for one, other, s in layout.ties]
    return regions(program.sources, program.channels, ties, allowed)


def _support(positive: Mask, used: Mask, layout: Layout) -> Support:
    """From which outputs (T, S, K, L, n) each term can produce, and which blocks (S, K, n) have weight."""
    shared = np.asarray(positive.all(0))
    has_some = np.asarray(shared.any(2))

    def loses_outputs(term: int) -> Mask:
        return np.asarray(((positive[term] & ~shared).any(2) & used).any((0, 1)))

    holds_truth = ~loses_outputs(0)
    impossible = ~holds_truth if layout.goal == "fit" else (used & ~has_some).any((0, 1))
    if layout.exact:
        impossible = impossible | loses_outputs(1)
    barred = np.where(shared | ~has_some[:, :, None], 0, NEVER)
    return Support(barred, np.asarray(impossible), holds_truth)


def _blend(truths: Array, weights: Array, layout: Layout) -> Array:
    """Start each candidate at the weighted mean of the sources that it must explain, off the boundary."""
    totals = weights.sum(1)
    blend = np.einsum("csv,smn->vmn", layout.incidence, truths * totals[:, None])
    blend += OFF_BOUNDARY / truths.shape[1]
    return blend / blend.sum(1, keepdims=True)
