"""How much less some readings tell than as many independent samples would.

Residuals are measured as in Pearson's χ², so that independent samples give each direction a variance of 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..model.validation import Array
from .statistics import UNREAD, Outputs, shares

SHORTEST = 8  # samples; fewer cannot show dependence
RARE = 5  # occurrences of a symbol, below which its autocorrelation is far from Gaussian; many such average out
MOST_BINS = 4096  # a longer sequence is summed in bins, which keeps the long-run variance and bounds the work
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
    sequences = [_without_strays(column[column != UNREAD]) for column in seen.T]
    sequences = [symbols for symbols in sequences if len(symbols) >= SHORTEST and symbols.min() < symbols.max()]
    if all(map(_is_sorted, sequences)):
        return Dependence(across=across, score=score)

    residuals = [_binned_residuals(symbols) for symbols in sequences]
    in_time_score = _serial_score(residuals)
    if in_time_score < SUSPECT:
        return Dependence(across=across, score=score)
    times, reaches = np.array([_memory(z) for z in residuals]).T
    rows_in_a_bin = len(seen) / np.array([len(z) for z in residuals])
    return Dependence(
        in_time=float(times.max()),
        across=across,
        block=math.ceil((np.maximum(1, reaches / VARIANCE_MISSED) * rows_in_a_bin).max()),
        freedom=max(1, len(sequences[times.argmax()]) / (WINDOW_TIMES * times.max())),
        score=max(score, in_time_score),
    )


def _without_strays(symbols: np.ndarray) -> np.ndarray:
    """With a few rare symbols counted as the commonest, since two of one side by side would pass for dependence."""
    counts = np.bincount(symbols, minlength=1)
    is_rare = (counts > 0) & (counts < RARE)
    return np.where(is_rare[symbols], counts.argmax(), symbols) if 0 < is_rare.sum() < RARE else symbols


def _is_sorted(symbols: np.ndarray) -> bool:
    """Whether each symbol comes in one run."""
    return bool(np.count_nonzero(np.diff(symbols)) < np.count_nonzero(np.bincount(symbols)))


def _pearson_residuals(tables: Array) -> Array:
    """(count − expected) / √(expected in a unit of average size), for (units, L) counts, on the outputs that occur."""
    tables = tables[:, tables.any(0)]
    p, sizes = shares(tables.sum(0)), tables.sum(1, keepdims=True)
    return (tables - sizes * p) / np.sqrt(sizes.mean() * p)


def _binned_residuals(symbols: np.ndarray) -> Array:
    bins, width = min(len(symbols), MOST_BINS), int(symbols.max()) + 1
    places = np.arange(len(symbols)) * bins // len(symbols) * width + symbols
    return _pearson_residuals(np.bincount(places, minlength=bins * width).reshape(bins, width).astype(float))


def _autocovariances(residuals: Array) -> Array:
    """At lags 0, 1, …, summed over the columns."""
    length = fft.next_fast_len(2 * len(residuals), real=True)
    power = np.abs(fft.rfft(residuals, length, axis=0)) ** 2
    return fft.irfft(power.sum(1), length)[: len(residuals)] / len(residuals)


def _serial_score(residuals: list[Array]) -> float:
    """How far the autocovariances, summed up to lag 1, 2, 4, …, are from those of independent samples."""
    doublings = math.ceil(math.log2(MOST_BINS))
    scores = np.empty((len(residuals), doublings))
    for k, z in enumerate(residuals):
        bins, directions = len(z), z.shape[1] - 1
        covariances = _autocovariances(z) / directions
        lags = np.minimum(2 ** np.arange(doublings), max(1, int(LONGEST_LAG * bins)))
        excess = (covariances[0] - 1) / 2 + np.cumsum(covariances[1:] + 1 / bins)[lags - 1]
        scores[k] = excess * np.sqrt(bins * directions / (lags + (bins == MOST_BINS) / 2))
    together = scores.sum(0) / math.sqrt(len(scores))
    return float(max(together.max(), np.abs(scores).max() - ONE_OF_MANY))


def _memory(residuals: Array) -> tuple[float, float]:
    """The autocorrelation time, and the reach in bins: on average, or along the slowest direction if that is more."""
    neighbours = residuals[1:].T @ residuals[:-1]
    slowest = np.linalg.eigh(neighbours + neighbours.T).eigenvectors[:, -1:]
    average = _autocovariances(residuals) / (residuals.shape[1] - 1)
    times, reaches = zip(*map(_geyer_sums, (average, _autocovariances(residuals @ slowest))), strict=True)
    return max(times), max(reaches)


def _geyer_sums(covariances: Array) -> tuple[float, float]:
    """τ = γ_0 + 2 Σ γ_h and the reach 2 Σ h γ_h / τ.

    A block of b samples misses about the share reach / b of the long-run variance. Far lags are mostly noise, so
    the sums of pairs of lags are made to fall, and to stop at 0 (Geyer, 1992).
    """
    pairs = covariances[: len(covariances) // 2 * 2].reshape(-1, 2).sum(1)
    kept = np.minimum.accumulate(pairs).clip(min=0)
    time = max(1, 2 * kept.sum() - covariances[0])
    odd_lags = covariances[1 : 2 * len(pairs) : 2].clip(0, kept)
    return time, 2 * float(2 * np.arange(len(kept)) @ kept + odd_lags.sum()) / time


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
        z = _pearson_residuals(counts[counts.any(1)]) if counts.any() else np.empty((0, 0))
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
