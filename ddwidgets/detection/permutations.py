"""What a class's statistic would be if the class were true, by dealing the samples out afresh.

With test counts Y and the class's training counts X, the part of the statistic that the test sample adds is

    T = G(Y, X) + [misfit(X + Y) − misfit(X)],

which is the likelihood ratio. G compares the two on each channel. The bracket, here called the `transfer`, is what one
channel's training says about the test samples of another.

Where only whole blocks or recordings are independent, those are dealt out. On each channel, Pearson's form of G is a
squared contrast of their types, and any other contrast of the same length is as likely to be large. All channels share
each draw, which keeps the correlation between them.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, kl_div

from ..model.progress import pulse
from ..model.validation import Array
from ..solver.program import Indices
from .statistics import fit, misfit, shares, two_sample_g

CHUNK_NUMBERS = 1_000_000  # drawn at a time, which bounds the memory at any level
PRIOR_COUNT = 2  # for each input; a fit to few samples is too uneven, and with 0.5 sparse tables gave 6.4% at 5%
POSTERIOR_DIGITS = 4  # of the fitted counts; the rest would differ between a fit that is alone and one in a batch
FEW_TESTED, FEW_WAYS = 12, 500  # with no more samples, and no more ways to pick them, listing beats dealing
LISTS_KEPT = 8192  # short test samples on one training sample meet the same few pooled counts again and again

ARRANGEMENTS_PAST = 4  # that must lie past the critical value, for permutations to have their power


def chunks(draws: int, numbers_each: int) -> Iterator[int]:
    """Sizes that add up to `draws`, each small enough to hold at once."""
    stride = max(1, CHUNK_NUMBERS // max(1, numbers_each))
    for start in range(0, draws, stride):
        pulse()
        yield min(stride, draws - start)


def split_g(pooled: Array, test_sizes: Array, draws: int, rng: np.random.Generator) -> Array:
    """Draws of G. Given X + Y, every way to split it is equally likely, so these are exact whatever the truth is."""
    values, is_split = np.zeros(draws), (test_sizes > 0) & (test_sizes < pooled.sum(1))
    for own, tested in zip(pooled[is_split].astype(int), test_sizes[is_split].astype(int).tolist(), strict=True):
        seen = own[own > 0]
        if tested <= FEW_TESTED and math.comb(tested + len(seen) - 1, tested) <= FEW_WAYS:
            listed, cumulative = _law_of_g(tuple(seen.tolist()), tested)
            values += listed[cumulative.searchsorted(rng.random(draws))]
        else:
            values += np.concatenate([_splits(seen, tested, size, rng) for size in chunks(draws, len(seen))])
    return values


def _cell_terms(test: Indices, pooled: Indices, tested: int) -> Array:
    """What each of (..., L) test counts adds to G."""
    expected = pooled * (tested / pooled.sum())
    return kl_div(test, expected) + kl_div(pooled - test, pooled - expected)


def _splits(pooled: Indices, tested: int, size: int, rng: np.random.Generator) -> Array:
    """The draws repeat few counts, so each count's term is worked out once."""
    test = np.ascontiguousarray(rng.multivariate_hypergeometric(pooled, tested, size).T)
    least = test.min(1)
    steps = test - least[:, None]
    if steps.max() >= size:
        return _cell_terms(test.T, pooled, tested).sum(1)
    table = _cell_terms(least + np.arange(steps.max() + 1)[:, None], pooled, tested)
    return table.take(steps * len(pooled) + np.arange(len(pooled))[:, None]).sum(0)


@lru_cache(LISTS_KEPT)
def _law_of_g(pooled: tuple[int, ...], tested: int) -> tuple[Array, Array]:
    """G for every split, and the cumulative probabilities of the splits."""
    counts, every = np.array(pooled), _ways(len(pooled), tested)
    test = every[(every <= counts).all(1)]
    logs = -(gammaln(test + 1) + gammaln(counts - test + 1)).sum(1)
    cumulative = np.exp(logs - logs.max()).cumsum()
    return _cell_terms(test, counts, tested).sum(1), cumulative / cumulative[-1]


@lru_cache(LISTS_KEPT)
def _ways(outputs: int, tested: int) -> Indices:
    picks = np.array(list(combinations_with_replacement(range(outputs), tested)))
    return (picks[..., None] == np.arange(outputs)).sum(1)


def transfers(
    channels: Array, pooled: Array, test_sizes: Array, draws: int, rngs: Sequence[np.random.Generator]
) -> tuple[Array, Array]:
    """(N, draws) of the transfer on channels that read one source, and the G of each, for N tables and generators.

    A draw guesses the input behind each output, deals those inputs out afresh to the sequences and channels, and sends
    them through again. Unlike a draw from the fitted distribution, this keeps how sparse the table is. On clear or
    equal channels there is nothing to guess, and the draws are exact.
    """
    tables, values, gs = list(zip(_posteriors(channels, pooled), pooled, rngs, strict=True)), [], []
    for size in chunks(draws, channels.size):
        dealt = [_dealt(channels, posterior, own, test_sizes, size, rng) for posterior, own, rng in tables]
        tests, trainings = np.swapaxes(dealt, 0, 1)
        values.append(misfit(channels, tests + trainings) - misfit(channels, trainings))
        gs.append(two_sample_g(tests, trainings))
    return np.hstack(values), np.hstack(gs)


def _posteriors(channels: Array, pooled: Array) -> Array:
    """(N, K, L, M): the chance of each input, given a channel's output."""
    inputs = (pooled[0].sum() * fit(channels, pooled)[1]).round(POSTERIOR_DIGITS) + PRIOR_COUNT
    return shares(inputs[:, None, None] * channels.swapaxes(1, 2))


def _dealt(
    channels: Array, posterior: Array, pooled: Array, test_sizes: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """`size` copies of the test and the training counts."""
    pooled = pooled.astype(int)
    pool = sum(_through(np.tile(row, (size, 1)), back, rng) for row, back in zip(pooled, posterior, strict=True))
    copies = np.zeros((2, size, *pooled.shape))
    for (side, k), count in np.ndenumerate([test_sizes, pooled.sum(1) - test_sizes]):
        if count:
            inputs = _without_replacement(np.asarray(pool), int(count), rng)
            pool = pool - inputs
            copies[side, :, k] = _through(inputs, channels[k], rng)
    return copies[0], copies[1]


def _through(counts: np.ndarray, channel: Array, rng: np.random.Generator) -> np.ndarray:
    """The outputs (n, L) of a channel (M, L) for counts (n, M) of its inputs."""
    is_certain = channel.max(1) == 1
    is_noisy = ~is_certain & counts.any(0)
    certain = (counts[:, is_certain] @ channel[is_certain]).astype(int)
    return certain + rng.multinomial(counts[:, is_noisy], shares(channel[is_noisy])).sum(1)


def _without_replacement(pools: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` items from each row of (n, M) counts. NumPy's own draw takes only one row."""
    taken, others, wanted = np.zeros_like(pools), pools.sum(1), np.full(len(pools), count)
    for x in np.flatnonzero(pools.any(0)):
        others = others - pools[:, x]
        taken[:, x] = rng.hypergeometric(pools[:, x], others, wanted)
        wanted = wanted - taken[:, x]
    return taken


class Contrast(NamedTuple):
    """One channel. G is about |weights · residuals|², and the weights are orthogonal to the unit vector `mean`."""

    weights: Array  # (units,)
    residuals: Array  # (units, L), each with the same variance; 0 for a unit with no sample on this channel
    mean: Array  # (units,)

    def squared(self, directions: Array) -> Array:
        """The same form for (draws, units) other weights, once they are made contrasts of the same length."""
        absent, projected = directions[:, self.mean == 0], np.vstack([self.mean, self.residuals.T]) @ directions.T
        lengths = np.vecdot(directions, directions) - np.vecdot(absent, absent) - projected[0] ** 2
        forms = (projected[1:] ** 2).sum(0)  # the residuals are orthogonal to `mean` already
        return forms * (self.weights @ self.weights) / np.maximum(lengths, np.finfo(float).eps)


def block_permutation(
    test: Array, training: Array, g: float, level: float, draws: int, rng: np.random.Generator
) -> Array:
    """Draws of G from the counts (units, K, L) of each side's units, on the scale of the observed `g`.

    Units are permuted, which is exact if they are alike. Too few of them could never reach the level, and are mixed by
    random rotations instead, which is Student's test and takes the units' types to be Gaussian.
    """
    pairs = zip(test.swapaxes(0, 1), training.swapaxes(0, 1), strict=True)
    contrasts = [_contrast(tested, trained) for tested, trained in pairs if tested.any() and trained.any()]
    count = len(test) + len(training)
    can_permute = math.comb(count, len(test)) >= ARRANGEMENTS_PAST / level
    values = []
    for size in chunks(draws, count):
        if can_permute:
            order = rng.random((size, count)).argsort(1)
            forms = [each.squared(each.weights.take(order)) for each in contrasts]
        else:
            directions = rng.standard_normal((size, count))
            forms = [each.squared(directions) for each in contrasts]
        values.append(sum(forms, np.zeros(size)))
    observed = sum(float(each.squared(each.weights[None])[0]) for each in contrasts)
    return np.concatenate(values) * (g / observed if min(g, observed) > np.finfo(float).eps else 1)


def _contrast(test: Array, training: Array) -> Contrast:
    """From one channel's (units, L) counts."""
    counts = np.concatenate([test, training])
    counts = counts[:, counts.any(0)]
    sizes, pooled = counts.sum(1), shares(counts.sum(0))
    types = shares(counts) / np.sqrt(pooled)
    present = sizes > 0
    spread = np.sqrt(_variance_between(test, training) + 1 / np.maximum(sizes, 1))
    mean = present / spread / np.linalg.norm(present / spread)
    standardised = types / spread[:, None]

    n, trained = test.sum(), training.sum()
    share_of_side = np.concatenate([sizes[: len(test)] / n, -sizes[len(test) :] / trained])
    weights = share_of_side * spread * math.sqrt(n * trained / (2 * (n + trained)))
    return Contrast(weights, standardised - np.outer(mean, mean @ standardised), mean)


def _variance_between(test: Array, training: Array) -> float:
    """The variance of the units' own distributions in each direction, by the one-way analysis of variance."""
    pooled = shares(test.sum(0) + training.sum(0))
    seen, directions = pooled > 0, max(1, np.count_nonzero(pooled) - 1)
    excess = weight = 0.0
    for side in (test, training):
        sizes = side.sum(1)
        deviations = (shares(side) - shares(side.sum(0)))[:, seen]
        excess += sizes @ (deviations**2 / pooled[seen]).sum(1) / directions - (np.count_nonzero(sizes) - 1)
        weight += sizes.sum() - sizes @ sizes / sizes.sum()
    return max(0, excess / weight) if weight else 0
