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

SMALLEST_LEVEL = 1e-4
PLENTY = 1000  # with this many expected in every cell, the splits follow χ² closely


def margins(channels: Array, test: Array, training: Array, level: float, seed: int) -> Array:
    """For (n, K, L) test counts and one class's (K, L): how far its statistic may rise and still fit."""
    rows, which = distinct_rows(test)
    return np.array([_margin(channels, counts, training, level, seed) for counts in rows])[which]


def _margin(channels: Array, test: Array, training: Array, level: float, seed: int) -> float:
    tested, trained, pooled = test.sum(1), training.sum(1), test + training
    # Seeded by the data, so that a decision is the same alone and in any batch.
    rng = np.random.default_rng([seed, *pooled.astype(int).ravel(), *tested.astype(int)])
    if ((2 * trained < np.minimum(tested, 20)) & (2 * trained < trained.sum())).any():
        draws = math.ceil(25 / level) - 1
        outputs = shares(fit(channels, pooled[None])[1][0] @ channels)
        tests, trainings = (
            np.concatenate(
                [seen[None], rng.multinomial(seen.sum(1).astype(int), outputs, (draws, len(seen)))], dtype=float
            )
            for seen in (test, training)
        )
        ratios = two_sample_g(tests, trainings) + misfit(channels, tests + trainings) - misfit(channels, trainings)
        return _critical(ratios[1:], level) - ratios[0]

    shared = (tested > 0) & (trained > 0)
    test, training, pooled = test[shared], training[shared], pooled[shared]
    expected = shares(pooled) * np.minimum(tested, trained)[shared, None]
    if expected[pooled > 0].min(initial=np.inf) >= PLENTY:
        freedom = np.count_nonzero(pooled) - len(pooled)
        return (float(chdtri(freedom, level)) / 2 if freedom else 0) - float(two_sample_g(test, training))
    draws = math.ceil(50 / level) - 1
    splits = np.stack(
        [
            rng.multivariate_hypergeometric(row.astype(int), int(size), draws)
            for row, size in zip(pooled, test.sum(1), strict=True)
        ],
        1,
    ).astype(float)
    return _critical(two_sample_g(splits, pooled - splits), level) - float(two_sample_g(test, training))


def _critical(null: Array, level: float) -> float:
    """The value that one more draw from the same law exceeds with probability at most `level`."""
    rank = len(null) - math.floor(level * (len(null) + 1))
    return float(np.partition(null, rank)[rank])
