"""Thresholds that honour a false-alarm level.

The χ² limit fails for small samples and at the boundary, so it is not the default. If a class is true, then
given the sum of its training counts and the test counts, every way to split them is equally likely. That sum
fixes all of the statistic but `two_sample_g`, so simulating splits gives an exact test. It has no power on a
channel that training hardly covers; there the null is simulated from the fitted distribution instead.
"""

import math

import numpy as np
from scipy.special import chdtri

from ..model.validation import Array
from .statistics import distinct_rows, fit, misfit, shares, two_sample_g

SMALLEST_LEVEL = 1e-4  # a smaller one would take millions of draws for each decision
THIN = 10  # training samples on a channel, below which splits have little power there
SPLITS_PAST, FITS_PAST = 50, 25  # simulated draws that should pass the critical value; a fit costs more than a split
PLENTY = 1000  # with this many expected in every cell, the splits follow χ² closely


def margins(channels: Array, test: Array, training: Array, level: float, seed: int) -> Array:
    """For (n, K, L) test counts and one class's (K, L): how far its statistic may rise and still fit."""
    rows, which = distinct_rows(test)
    return np.array([_margin(channels, counts, training, level, seed) for counts in rows])[which]


def _margin(channels: Array, test: Array, training: Array, level: float, seed: int) -> float:
    tested, trained, pooled = test.sum(1), training.sum(1), test + training
    # Seeded by the data, so that a decision is the same alone and in any batch.
    rng = np.random.default_rng([seed, *pooled.astype(int).ravel(), *tested.astype(int)])
    is_thin = (trained < np.minimum(tested / 2, THIN)) & (trained < trained.sum() / 2)
    if is_thin.any():
        return _bootstrap_margin(channels, test, training, level, rng)
    shared = (tested > 0) & (trained > 0)
    return _critical_g(test[shared], training[shared], level, rng) - float(two_sample_g(test, training))


def _bootstrap_margin(channels: Array, test: Array, training: Array, level: float, rng: np.random.Generator) -> float:
    """The margin of the likelihood ratio, with the null simulated from the distribution that fits both samples."""
    draws = math.ceil(FITS_PAST / level) - 1
    _, fitted = fit(channels, (test + training)[None])
    outputs = shares(fitted[0] @ channels)

    def seen_then_simulated(seen: Array) -> Array:
        simulated = rng.multinomial(seen.sum(1).astype(int), outputs, (draws, len(seen)))
        return np.concatenate([seen[None], simulated], dtype=float)

    tests, trainings = seen_then_simulated(test), seen_then_simulated(training)
    ratios = two_sample_g(tests, trainings) + misfit(channels, tests + trainings) - misfit(channels, trainings)
    return _critical(ratios[1:], level) - ratios[0]


def _critical_g(test: Array, training: Array, level: float, rng: np.random.Generator) -> float:
    """The critical value of `two_sample_g`, over the ways to split the pooled counts."""
    pooled, tested = test + training, test.sum(1)
    expected = shares(pooled) * np.minimum(tested, training.sum(1))[:, None]
    if expected[pooled > 0].min(initial=np.inf) >= PLENTY:
        freedom = np.count_nonzero(pooled) - len(pooled)
        return float(chdtri(freedom, level)) / 2 if freedom else 0
    draws = math.ceil(SPLITS_PAST / level) - 1
    rows = zip(pooled.astype(int), tested.astype(int).tolist(), strict=True)
    splits = np.stack([rng.multivariate_hypergeometric(row, size, draws) for row, size in rows], 1).astype(float)
    return _critical(two_sample_g(splits, pooled - splits), level)


def _critical(null: Array, level: float) -> float:
    """The value that one more draw from the same law exceeds with probability at most `level`."""
    rank = len(null) - math.floor(level * (len(null) + 1))
    return float(np.partition(null, rank)[rank])
