"""How much less some readings tell than as many independent samples would.

Residuals are measured as in Pearson's χ², so that independent samples give each direction a variance of 1.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..model.progress import pulse
from ..model.validation import Array
from ..solver.program import Indices, Mask
from .statistics import UNREAD, Outputs, shares, tally

SHORTEST = 8  # samples; fewer cannot show dependence
RARE = 5  # occurrences of a symbol, below which its autocorrelation is far from Gaussian; many such average out
MOST_BINS = 4096  # a longer sequence is summed in bins, which keeps the long-run variance and bounds the work
CHUNK_NUMBERS = 40_000  # residuals at a time; with more, their transforms fall out of the cache
LONGEST_LAG = 1 / 6  # of the sequence; past this, removing the mean biases the autocovariances
MOST_ROWS, MOST_CELLS = 2000, 1000  # that are used to compare the channels with each other
# Standard scores. Allowing for dependence that is not there costs little power, so the first is low.
SUSPECT, PLAIN = 2.2, 4.5
ONE_OF_MANY = 1.3  # what one channel's score must add to those, since the largest of many is large by chance
VARIANCE_MISSED = 0.05  # through the correlation of neighbouring blocks; this turns 5% false alarms into under 6%
WINDOW_TIMES = 4  # Geyer's sum spans about this many, which sets the degrees of freedom of its estimate


@dataclass(frozen=True)
class Dependence:
    """What the order or the recordings of a sample show.

    Attributes:
        in_time: the long-run variance over that of independent samples, in the worst direction.
        across: the further factor by which channels that are read together repeat each other.
        block: rows that make a nearly independent block; 0 if there is no sign of dependence in time.
        freedom: the degrees of freedom behind `in_time`.
        score: the evidence, as a standard score.
    """

    in_time: float = 1
    across: float = 1
    block: int = 0
    freedom: float = math.inf
    score: float = 0

    @property
    def inflation(self) -> float:
        """The number of samples that are worth one independent sample."""
        return self.in_time * self.across

    @property
    def is_plain(self) -> bool:
        """Whether it is beyond doubt, and so worth telling the user."""
        return self.score > PLAIN and self.inflation > 1


def in_series(counted: Outputs, seen: Outputs) -> Dependence:
    """From the outputs that are counted, and all that are known. Rows that were sorted by their readings show none."""
    if len(seen) < SHORTEST:
        return Dependence()
    across, score = _across_channels(counted[:MOST_ROWS])
    groups = list(_series_in(seen))
    if all(own.is_sorted.all() for own in groups):
        return Dependence(across=across, score=score)

    in_time_score = float(_serial_score(np.concatenate([own.scores() for own in groups])))
    if in_time_score < SUSPECT:
        return Dependence(across=across, score=score)
    times, reaches = np.concatenate([own.memories() for own in groups], 1)
    lengths = np.concatenate([np.full(len(own.channels), own.length) for own in groups])
    rows_in_a_bin = len(seen) / np.minimum(lengths, MOST_BINS)
    return Dependence(
        in_time=float(times.max()),
        across=across,
        block=math.ceil((np.maximum(1, reaches / VARIANCE_MISSED) * rows_in_a_bin).max()),
        freedom=max(1, lengths[times.argmax()] / (WINDOW_TIMES * times.max())),
        score=max(score, in_time_score),
    )


def in_time_of_each(seen: Outputs) -> Array:
    """(K,): the `in_time` that `in_series` finds for each channel alone."""
    found = np.ones(seen.shape[1])
    for own in _series_in(seen):
        is_suspect = (_serial_score(own.scores()[:, None]) >= SUSPECT) & ~own.is_sorted
        if is_suspect.any():
            found[own.channels[is_suspect]] = own.memories()[0, is_suspect]
    return found


@dataclass(frozen=True, eq=False)
class _Series:
    """C channels whose outputs vary, and that have the same number of readings.

    Attributes:
        residuals: (C, L, bins), which are 0 for an output that never occurs.
        directions: (C,), one less than the outputs that occur.
        is_sorted: (C,), whether each symbol comes in one run.
    """

    channels: Indices
    length: int
    residuals: Array
    directions: Indices
    is_sorted: Mask

    def autocovariances(self) -> Array:
        """(C, bins): at lags 0, 1, …, on average over the directions."""
        return _autocovariances(self.residuals) / self.directions[:, None]

    def scores(self) -> Array:
        """(C, lags): how far the autocovariances, summed up to lag 1, 2, 4, …, are from those of independence."""
        covariances, bins = self.autocovariances(), self.residuals.shape[2]
        lags = np.minimum(2 ** np.arange(math.ceil(math.log2(MOST_BINS))), max(1, int(LONGEST_LAG * bins)))
        excess = (covariances[:, :1] - 1) / 2 + np.cumsum(covariances[:, 1:] + 1 / bins, 1)[:, lags - 1]
        return excess * np.sqrt(bins * self.directions[:, None] / (lags + (bins == MOST_BINS) / 2))

    def memories(self) -> Array:
        """(2, C): the autocorrelation time, and the reach in bins; on average, or in the slowest direction if more."""
        neighbours = self.residuals[..., 1:] @ self.residuals[..., :-1].mT
        slowest = np.linalg.eigh(neighbours + neighbours.mT).eigenvectors[..., -1:].mT
        return np.maximum(_geyer_sums(self.autocovariances()), _geyer_sums(_autocovariances(slowest @ self.residuals)))


def _series_in(seen: Outputs) -> Iterator[_Series]:
    """The channels that can show dependence, in groups that are small enough to hold."""
    lengths, widths = (seen != UNREAD).sum(0), seen.max(0, initial=0) + 1
    for length in np.unique(lengths[lengths >= SHORTEST]).tolist():
        alike, bins = np.flatnonzero(lengths == length), min(length, MOST_BINS)
        stride = max(1, CHUNK_NUMBERS // (bins * int(widths[alike].max())))
        for channels in np.split(alike, range(stride, len(alike), stride)):
            pulse()
            columns, width = seen.T[channels], int(widths[channels].max())
            symbols = _without_strays(columns[columns != UNREAD].reshape(-1, length), width)
            varies = symbols.min(1) < symbols.max(1)
            if varies.any():
                tables = tally(symbols[varies].T, np.arange(length) * bins // length, (bins, width))
                tables = np.ascontiguousarray(tables.transpose(1, 2, 0)).mT  # time runs along memory, for the FFT
                directions = tables.any(1).sum(1) - 1
                is_sorted = np.count_nonzero(np.diff(symbols[varies]), axis=1) <= directions
                yield _Series(channels[varies], length, _pearson_residuals(tables).mT, directions, is_sorted)


def _without_strays(symbols: Outputs, width: int) -> Outputs:
    """(C, rows), with a few rare symbols counted as the commonest. Two side by side would pass for dependence."""
    counts = tally(symbols.T, np.zeros(symbols.shape[1], int), (1, width))[0]
    is_rare = (counts > 0) & (counts < RARE)
    is_stray = is_rare & (is_rare.sum(1, keepdims=True) < RARE)
    renamed = np.where(is_stray, counts.argmax(1, keepdims=True), np.arange(width)).astype(symbols.dtype)
    return np.take_along_axis(renamed, symbols, 1) if is_stray.any() else symbols


def _pearson_residuals(tables: Array) -> Array:
    """(count − expected) / √(expected in a unit of average size), for (..., units, L) counts; 0 where none is."""
    p, sizes = shares(tables.sum(-2, keepdims=True)), tables.sum(-1, keepdims=True)
    return (tables - sizes * p) / np.sqrt(sizes.mean(-2, keepdims=True) * np.where(p > 0, p, 1))


def _autocovariances(residuals: Array) -> Array:
    """(C, bins), from (C, L, bins): at lags 0, 1, …, summed over the outputs."""
    bins = residuals.shape[2]
    length = fft.next_fast_len(2 * bins, real=True)
    spectra = fft.rfft(residuals, length)
    return fft.irfft((spectra.real**2 + spectra.imag**2).sum(1), length)[:, :bins] / bins


def _serial_score(scores: Array) -> Array:
    """From (..., channels, lags) scores: that of all the channels together, or of one that stands out."""
    together = scores.sum(-2) / math.sqrt(scores.shape[-2])
    return np.maximum(together.max(-1), np.abs(scores).max((-2, -1)) - ONE_OF_MANY)


def _geyer_sums(covariances: Array) -> Array:
    """(2, C), from (C, lags): τ = γ_0 + 2 Σ γ_h and the reach 2 Σ h γ_h / τ.

    A block of b samples misses about the share reach / b of the long-run variance. Far lags are mostly noise, so
    the sums of pairs of lags are made to fall, and to stop at 0 (Geyer, 1992).
    """
    even_lags, odd_lags = covariances[:, :-1:2], covariances[:, 1::2]
    kept = np.minimum.accumulate(even_lags + odd_lags, 1).clip(min=0)
    time = np.maximum(1, 2 * kept.sum(1) - covariances[:, 0])
    return np.array([time, 2 * (2 * kept @ np.arange(kept.shape[1]) + odd_lags.clip(0, kept).sum(1)) / time])


def _across_channels(outputs: np.ndarray) -> tuple[float, float]:
    """The largest eigenvalue of the channels' correlations within a row, or 1 if they show none; and its score."""
    is_read = outputs != UNREAD
    if is_read.sum(1).max() < 2:
        return 1, 0
    indicators = (column[:, None] == np.unique(column[column != UNREAD]) for column in outputs.T)
    blocks = [_pearson_residuals(each.astype(float)) for each in indicators if each.shape[1] > 1]
    blocks = [z for z, end in zip(blocks, np.cumsum([z.shape[1] for z in blocks]), strict=True) if end <= MOST_CELLS]
    if len(blocks) < 2:
        return 1, 0
    z, channel = np.hstack(blocks), np.repeat(np.arange(len(blocks)), [z.shape[1] for z in blocks])
    products, is_cross = z.T @ z, channel[:, None] < channel
    # Under independence the rows' products add at random, so their squares add up to the square of their sum.
    chance = (z**2).T @ z**2
    directions = np.array([z.shape[1] - 1 for z in blocks])
    freedom = (directions.sum() ** 2 - (directions**2).sum()) / 2
    ratio = (products**2)[is_cross].sum() / max(chance[is_cross].sum(), np.finfo(float).tiny)
    score = _chi_square_score(ratio, freedom)
    return (max(1, float(np.linalg.eigvalsh(products / len(z))[-1])), score) if score > SUSPECT else (1, 0)


def between_recordings(tables: Array) -> Dependence:
    """The variance between recordings over that of independent samples: the design effect of survey sampling."""
    worst = Dependence()
    for counts in tables.swapaxes(0, 1):
        z = _pearson_residuals(counts[counts.any(1)][:, counts.any(0)]) if counts.any() else np.empty((0, 0))
        if min(z.shape) < 2:
            continue
        variances = np.linalg.svdvals(z) ** 2 / (len(z) - 1)
        directions = z.shape[1] - 1
        score = _chi_square_score(variances.sum() / directions, directions * (len(z) - 1))
        if score > SUSPECT and variances[0] > worst.in_time:
            worst = Dependence(in_time=float(variances[0]), freedom=len(z) - 1, score=score)
    return worst


def _chi_square_score(ratio: float, freedom: float) -> float:
    """The standard score of χ² / freedom, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return float((np.cbrt(ratio) - 1 + variance) / math.sqrt(variance))
