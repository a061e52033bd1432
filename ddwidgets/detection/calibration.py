"""The p-value of one class for one test sample, and the threshold that honours a level. docs/detection.md explains.

The statistic is calibrated given all the training data's own misfit, which the test sample cannot change.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, chdtri, gammaln

from ..model.progress import tracked
from ..model.validation import Array
from ..solver.program import Indices, Mask
from . import permutations
from .network import Network
from .rules import TIE
from .samples import Sample
from .statistics import are_equal, misfit, shares, two_sample_g

SMALLEST_SIMULATED = 1e-4  # a smaller level would take millions of draws
SPLITS, FITS = 999, 399  # the usual numbers of draws; one that needs a fit costs far more than a split
WANTED_PAST, FEWEST_PAST = 10, 4  # draws that lie past the critical value; with fewer, power suffers
WORK = 1e8  # draws × the numbers in each, which is about ten seconds
DRAW_OVERHEAD = 100  # what a draw costs before any of its numbers, in the same unit
MOST_UNITS = 300  # blocks or recordings on each side; more add time, and no accuracy
UNLIKE = 3.3  # the score past which a test sample is dependent in its own right, whatever the training shows
PLENTY = 1000  # with this many expected in every cell, the splits follow χ² closely
BALANCED = 0.95  # when G keeps this share of the likelihood ratio's evidence, the transfer adds under 2 points of power


class Bound(NamedTuple):
    """A bound on the true class's statistic that holds at every n, from d and the logarithm of the number of types.

    The statistic is at most Σ N·D(type ‖ truth) over some independent samples, of N draws on L outputs each. For one,
    E[e^(t·N·D)] ≤ (1 − t)^−(L − 1) (Agrawal, 2020). So with d = Σ (L − 1), Chernoff's bound gives
    P(statistic ≥ s) ≤ (e·s/d)^d · e^(−s) for s ≥ d. The method of types has the number of types in front of e^(−s),
    which is less only where samples are very few.
    """

    freedom: int
    log_types: float

    @classmethod
    def of(cls, sizes: Array, outputs: Indices) -> "Bound":
        """For samples of (..., K) sizes, on channels with (K,) outputs."""
        log_types = gammaln(sizes + outputs) - gammaln(sizes + 1) - gammaln(outputs)
        return cls(int(((sizes > 0) * (outputs - 1)).sum()), float(log_types.sum()))

    def log_tail(self, statistic: float) -> float:
        """The logarithm of the bound."""
        if statistic <= self.freedom:
            return min(0, self.log_types - statistic)
        agrawal = self.freedom * (1 + math.log(statistic / max(1, self.freedom)))
        return min(agrawal, self.log_types) - statistic

    def critical_value(self, level: float) -> float:
        """The statistic at which the bound equals a level.

        >>> round(Bound.of(np.array([[200], [1000]]), np.array([3])).critical_value(1e-9), 1)
        33.2
        """
        beyond = 1 + self.log_types - math.log(level)
        return float(brentq(lambda s: self.log_tail(s) - math.log(level), 0, beyond))


class Calibrated(NamedTuple):
    """How far the whole-sample statistic may rise and still fit, and its p-value."""

    margin: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """The test of one class at a level, for samples of given sizes (K,). The detector runs it, and planning studies it.

    The class fits when  G + pooled_misfit(test + training) − training_misfit(training)  is at most a critical value.
    For independent samples that value depends on the pooled counts alone.
    """

    network: Network
    test_sizes: Array
    training_sizes: Array
    level: float
    guarantee: bool
    seed: int = 0

    @cached_property
    def _sources(self) -> list[tuple[Indices, Array]]:
        """The channels of each source that has a transfer, and their matrices. Equal ones count as clear."""
        tested, trained, found = self.test_sizes, self.training_sizes, []
        for own in self.network.constrained(tested + trained > 0):
            kept = trained[own] / (tested + trained)[own]  # the share of a test sample's evidence that G keeps
            if kept[tested[own] > 0].min(initial=1) < BALANCED * kept.max():
                matrices = self.network.matrices[own]
                clear = np.tile(np.eye(matrices.shape[2]), (len(own), 1, 1))
                found.append((own, clear if are_equal(matrices) else matrices))
        return found

    @property
    def has_transfer(self) -> bool:
        """Whether each draw needs a fit."""
        return bool(self._sources)

    @cached_property
    def draws(self) -> int:
        """How many to simulate; 0 where the level rests on the bound, by request or since they would take too long."""
        if self.guarantee or self.level < SMALLEST_SIMULATED:
            return 0
        wanted = max(FITS if self._sources else SPLITS, math.ceil(WANTED_PAST / self.level) - 1)
        numbers = self.network.possible.size + sum(self.network.matrices[own].size for own, _ in self._sources)
        draws = min(wanted, int(WORK / (numbers + DRAW_OVERHEAD)))
        return draws if self.level * (draws + 1) >= FEWEST_PAST else 0

    @cached_property
    def bound(self) -> Bound:
        """That of the joint fit of the test and the training sample."""
        return Bound.of(np.array([self.test_sizes, self.training_sizes]), self.network.possible.sum(1))

    def pooled_misfit(self, pooled: Array) -> Array:
        """For (..., K, L) counts."""
        return self.training_misfit(pooled) if self.draws else self.network.misfit(pooled)

    def training_misfit(self, training: Array) -> Array:
        """For (..., K, L) counts. The bound is on the whole joint fit, so it takes nothing away."""
        parts = (misfit(matrices, training[..., own, :]) for own, matrices in self._sources if self.draws)
        return sum(parts, np.zeros(training.shape[:-2]))

    def statistic(self, test: Array, training: Array) -> Array:
        """For (..., K, L) counts."""
        return two_sample_g(test, training) + self.pooled_misfit(test + training) - self.training_misfit(training)

    def critical_values(self, pooled: Array) -> Array:
        """For independent samples with these (N, K, L) pooled counts."""
        if not self.draws:
            return np.full(len(pooled), self._proved_critical_value)
        freedoms = np.array([self._freedom_if_plenty(table) for table in pooled])
        found, drawn = chdtri(np.maximum(1, freedoms), self.level) / 2, np.flatnonzero(freedoms == 0)
        stride = max(1, permutations.CHUNK_NUMBERS // (self.draws * self.network.matrices.size))
        for start in tracked(range(0, len(drawn), stride), "Simulating"):
            part = drawn[start : start + stride]
            found[part] = self._quantile(self._nulls(pooled[part], [*map(self._generator, pooled[part])])[0])
        return np.minimum(found, self._beyond_draws)

    def fits_if_independent(self, test: Array, training: Array) -> bool:
        """For (K, L) counts. Dependence and optimism only raise the critical value, so a class that fits still will."""
        statistic = self.statistic(test, training) - TIE
        return bool(statistic <= self._beyond_draws and statistic <= self.critical_values((test + training)[None])[0])

    def calibrate(self, test: Sample, training: Sample) -> Calibrated:
        """For two samples, with any dependence that they show."""
        statistic, pooled = float(self.statistic(test.counts, training.counts)), test.counts + training.counts
        optimism, dependent = _optimism(test, training), is_dependent(test, training)

        def proved_p_value() -> float:
            return replace(self, guarantee=True).calibrate(test, training).p_value

        if not self.draws:
            inflation = _inflation(test, training) * optimism
            p_value = math.exp(self.bound.log_tail(statistic / inflation))
            return Calibrated(inflation * self._proved_critical_value - statistic, p_value)
        if not dependent and (freedom := self._freedom_if_plenty(pooled)):
            p_value = float(chdtrc(freedom, 2 * statistic / optimism))
            return Calibrated(optimism * float(chdtri(freedom, self.level)) / 2 - statistic, p_value)
        if not dependent and (margin := optimism * self._beyond_draws - statistic) < -TIE:
            return Calibrated(margin, proved_p_value())

        rng = self._generator(pooled)
        (null,), (transfer,) = self._nulls(pooled[None], [rng])
        if dependent:
            if freedom := self._freedom_if_plenty(pooled):  # as for independent samples
                null = chdtri(freedom, np.arange(self.draws, 0, -1) / (1 + self.draws)) / 2
            inflations = _inflations(test, training, self.draws, rng)
            by_blocks = _by_blocks(test, training, self.level, self.draws, rng)
            inflated = inflations * null if by_blocks is None else np.sort(by_blocks) + inflations * transfer
            null = np.maximum(null, np.sort(inflated))
        null *= optimism

        beyond = np.count_nonzero(null >= statistic - TIE)
        p_value = float(1 + beyond) / (1 + self.draws)
        if not beyond and not dependent:  # the draws can say no more, but the bound may
            p_value = min(p_value, proved_p_value())
        return Calibrated(float(self._quantile(null)) - statistic, p_value)

    @cached_property
    def _beyond_draws(self) -> float:
        """Where draws need fits, the statistic past which the bound gives a smaller p-value than they ever could."""
        return self.bound.critical_value(1 / (1 + self.draws)) if self.draws and self.has_transfer else math.inf

    @cached_property
    def _proved_critical_value(self) -> float:
        return self.bound.critical_value(self.level)

    def _generator(self, pooled: Array) -> np.random.Generator:
        """Seeded by the data, so that a decision is the same alone and in any batch."""
        high, low = divmod(self.seed, 2**32)  # NumPy reads an array of 32-bit words far faster than a list
        words = [low, high] if high else [low]
        return np.random.default_rng(np.concatenate([words, pooled.ravel(), self.test_sizes]).astype(np.uint32))

    def _quantile(self, null: Array) -> Array:
        """Among (..., draws) that are sorted, the one past which a p-value is at most the level."""
        return null[..., self.draws - math.floor(self.level * (self.draws + 1) + TIE)]

    def _nulls(self, pooled: Array, rngs: Sequence[np.random.Generator]) -> tuple[Array, Array]:
        """For N tables, (N, draws) of the statistic for independent samples, sorted, and their transfers in order of G.

        On a source with a transfer, each goes once with the G of its own draw, and once with the exact split of the
        same rank. The first can be too low on sparse tables and the second near the boundary, so the higher counts.
        """
        tested, (transfer, g) = self.test_sizes, np.zeros((2, len(pooled), self.draws))
        borrows = np.zeros(len(tested), bool)

        def split(own: Mask) -> Array:
            pairs = zip(pooled[:, own], rngs, strict=True)
            return np.array([permutations.split_g(table, tested[own], self.draws, rng) for table, rng in pairs])

        if not self._sources:
            return np.sort(split(~borrows)), transfer
        for own, matrices in self._sources:
            values, gs = permutations.transfers(matrices, pooled[:, own], tested[own], self.draws, rngs)
            transfer, g, borrows[own] = transfer + values, g + gs, True
        transfer = np.take_along_axis(transfer, np.argsort(g, kind="stable"), 1)
        higher = np.maximum(*(np.sort(np.sort(each) + transfer) for each in (g, split(borrows))))
        return np.sort(higher + split(~borrows)), transfer

    def _freedom_if_plenty(self, pooled: Array) -> int:
        """The degrees of freedom of G if χ² can stand in for the splits, and otherwise 0."""
        fewer = np.minimum(self.test_sizes, self.training_sizes)
        compared = pooled[fewer > 0]
        expected = shares(compared) * fewer[fewer > 0, None]
        is_plenty = not self._sources and expected[compared > 0].min(initial=np.inf) >= PLENTY
        return int(np.count_nonzero(compared)) - len(compared) if is_plenty else 0


def is_dependent(test: Sample, training: Sample) -> bool:
    """Whether the counts alone do not settle the calibration."""
    shows = any(s.dependence.inflation > 1 or s.dependence.block for s in (test, training))
    return shows or training.recordings is not None


def _optimism(test: Sample, training: Sample) -> float:
    """The factor on the variance of test less training, where the training rows also chose the channels."""
    own_share = test.counts.sum() / (test.counts.sum() + training.counts.sum())
    return 1 + (training.optimism - 1) * own_share


def _inflation(test: Sample, training: Sample) -> float:
    """The factor by which dependence raises the statistic, in the worst direction."""
    learnt = training.dependence.inflation
    if training.recordings is not None:  # a longer recording repeats its own quirk more often
        recordings = 1 if test.recordings is None else len(test.recordings)
        length_ratio = (test.counts.sum() / recordings) / (training.counts.sum() / len(training.recordings))
        learnt = 1 + (learnt - 1) * max(1, length_ratio)
    return max(learnt, test.dependence.inflation)


def _inflations(test: Sample, training: Sample, draws: int, rng: np.random.Generator) -> Array:
    """Draws of that factor, which allow for the error in its estimate as the denominator of an F ratio does."""
    measured = [s.dependence.freedom for s in (test, training) if s.dependence.in_time > 1]
    noise = sum(measured) / rng.chisquare(sum(measured), draws) if measured else np.ones(draws)
    return _inflation(test, training) * noise


def _by_blocks(test: Sample, training: Sample, level: float, draws: int, rng: np.random.Generator) -> Array | None:
    """Draws of G from whole units, or None if those of the training data could not stand for those of the test."""
    was_shuffled = test.dependence.score > UNLIKE and test.dependence.block and not training.dependence.block
    if training.recordings is not None:
        sides = (test.counts[None] if test.recordings is None else test.recordings, training.recordings)
        tested, trained = (side[:: math.ceil(len(side) / MOST_UNITS)] for side in sides)
    elif test.order is None or training.order is None or was_shuffled:
        return None
    else:
        lengths = len(test.order), len(training.order)
        block = max(test.dependence.block, training.dependence.block, math.ceil(max(lengths) / MOST_UNITS))
        block = min(block, *lengths)
        tested, trained = test.blocks(lengths[0] // block, MOST_UNITS), training.blocks(lengths[1] // block, MOST_UNITS)
    g = float(two_sample_g(test.counts, training.counts))
    return permutations.block_permutation(tested, trained, g, level, draws, rng)
