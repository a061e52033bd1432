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
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model.progress import pulse
from ..model.validation import Array
from .statistics import fit, misfit, shares, two_sample_g

CHUNK_NUMBERS = 1_000_000  # drawn at a time, which bounds the memory at any level
PRIOR_COUNT = 2  # for each input; a fit to few samples is too uneven, and with 0.5 sparse tables gave 6.4% at 5%

ARRANGEMENTS_PAST = 4  # that must lie past the critical value, for permutations to have their power


def chunks(draws: int, numbers_each: int) -> Iterator[int]:
    """Sizes that add up to `draws`, each small enough to hold at once."""
    stride = max(1, CHUNK_NUMBERS // max(1, numbers_each))
    for start in range(0, draws, stride):
        pulse()
        yield min(stride, draws - start)


def split_g(pooled: Array, test_sizes: Array, draws: int, rng: np.random.Generator) -> Array:
    """Draws of G. Given X + Y, every way to split it is equally likely, so these are exact whatever the truth is."""
    values = np.zeros(draws)
    for own, tested in zip(pooled, test_sizes, strict=True):
        if 0 < tested < own.sum():
            seen = own[own > 0].astype(int)
            values += np.concatenate([_splits(seen, int(tested), size, rng) for size in chunks(draws, len(seen))])
    return values


def _splits(pooled: np.ndarray, tested: int, size: int, rng: np.random.Generator) -> Array:
    test = rng.multivariate_hypergeometric(pooled, tested, size)[:, None].astype(float)
    return two_sample_g(test, pooled - test)


def transfers(
    channels: Array, pooled: Array, test_sizes: Array, draws: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draws of the transfer on channels that read one source, and the G of each.

    A draw guesses the input behind each output, deals those inputs out afresh to the sequences and channels, and sends
    them through again. Unlike a draw from the fitted distribution, this keeps how sparse the table is. On clear or
    equal channels there is nothing to guess, and the draws are exact.
    """
    posterior, values, gs = _posterior(channels, pooled), [], []
    for size in chunks(draws, channels.size):
        tests, trainings = _dealt(channels, posterior, pooled, test_sizes, size, rng)
        values.append(misfit(channels, tests + trainings) - misfit(channels, trainings))
        gs.append(two_sample_g(tests, trainings))
    return np.concatenate(values), np.concatenate(gs)


def _posterior(channels: Array, pooled: Array) -> Array:
    """(K, L, M): the chance of each input, given a channel's output."""
    inputs = pooled.sum() * fit(channels, pooled[None])[1][0] + PRIOR_COUNT
    return shares(inputs * channels.swapaxes(1, 2))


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
        present = self.mean > 0
        lengths = directions**2 @ present - (directions @ self.mean) ** 2
        forms = ((directions @ self.residuals) ** 2).sum(1)  # the residuals are orthogonal to `mean` already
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
            forms = [each.squared(each.weights[order]) for each in contrasts]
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
