"""Distributions of counts to sample from, each with its exact probability mass."""

from typing import Protocol

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.special import gammaln, ndtr, rel_entr

from ..model.validation import Array
from .experiment import Experiment


def log_sum(logs: Array) -> Array:
    """ln Σ exp over the first axis. SciPy's version spends most of its time on cases that never arise here."""
    top = np.maximum(logs.max(0, initial=-np.inf), -1e300)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(np.maximum(logs - top, -700)).sum(0))


class Proposal(Protocol):
    """A law on (sequences, K, L) counts. Masses are divided by the number of orderings of the counts."""

    def draw(self, rng: np.random.Generator, size: int) -> Array: ...

    def log_mass(self, counts: Array) -> Array: ...


class Tilted:
    """Independent samples from given (sequences, K, L) types, or from one of several picked at random."""

    def __init__(self, sizes: np.ndarray, types: Array) -> None:
        self.sizes, self.types = sizes, (types / types.sum(-1, keepdims=True)).reshape(-1, *types.shape[-3:])
        logs = np.where(self.types > 0, np.log(np.maximum(self.types, 1e-300)), -1e200)
        self._logs = logs.reshape(len(logs), -1)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        return rng.multinomial(self.sizes, self.types[rng.integers(len(self.types), size=size)]).astype(float)

    def log_mass(self, counts: Array) -> Array:
        return log_sum(self._logs @ counts.reshape(len(counts), self._logs.shape[1]).T) - np.log(len(self._logs))


class Coordinates:
    """The counts that are free under hypothesis j. On each channel, the likeliest output takes what is left."""

    def __init__(self, experiment: Experiment, j: int) -> None:
        self.truth, self.sizes = experiment.truth(j), experiment.sizes
        self.last = np.arange(self.truth.shape[-1]) == self.truth.argmax(-1)[..., None]
        self.free = (self.truth > 0) & ~self.last & (self.sizes[..., None] > 0)


class Rounded:
    """A Gaussian on the free counts, rounded one coordinate at a time. A draw may have a negative count."""

    def __init__(self, coordinates: Coordinates, mean: Array, covariance: Array) -> None:
        self._at, self._mean = coordinates, mean
        self._root = np.linalg.cholesky(covariance + (0.1 + 1e-12 * covariance.trace()) * np.eye(len(mean)))

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        values, scores = np.empty((len(self._mean), size)), np.empty((len(self._mean), size))
        for i, (mean, row) in enumerate(zip(self._mean, self._root, strict=True)):
            centre = mean + row[:i] @ scores[:i]
            values[i] = np.round(centre + row[i] * rng.standard_normal(size))
            scores[i] = (values[i] - centre) / row[i]
        counts = np.zeros((size, *self._at.free.shape))
        counts[:, self._at.free] = values.T
        return counts + self._at.last * (self._at.sizes - counts.sum(-1))[..., None]

    def log_mass(self, counts: Array) -> Array:
        scores = np.abs(solve_triangular(self._root, (counts[:, self._at.free] - self._mean).T, lower=True))
        half = 0.5 / np.diag(self._root)[:, None]
        orderings = gammaln(self._at.sizes + 1).sum() - gammaln(counts + 1).sum((1, 2, 3))
        with np.errstate(divide="ignore"):
            return np.log(ndtr(half - scores) - ndtr(-half - scores)).sum(0) - orderings


def unfit(experiment: Experiment, j: int, threshold: float, rng: np.random.Generator, count: int) -> list[Proposal]:
    """Proposals under which the statistic of the true class j is often near a threshold.

    A false alarm has no one likeliest type. The types at which the statistic reaches its threshold, while the
    fit stays at the truth, are all equally cheap, and they lie in a flat subspace. These are wide along it.
    """
    at, owners = Coordinates(experiment, j), np.array([j, *range(len(experiment.sizes) - 1)])
    width = at.truth.shape[-1]
    blocks = zip(at.truth.reshape(-1, width), at.free.reshape(-1, width), at.sizes.flat, strict=True)
    natural = block_diag(*(size * (np.diag(p[free]) - np.outer(p[free], p[free])) for p, free, size in blocks))
    if not natural.size:
        return []
    root = np.linalg.cholesky(natural + 1e-6 * np.eye(len(natural)))
    absorbed = np.zeros(natural.shape)
    if len(at.sizes) > 1:  # how the mean counts move with each class's distribution, which a fit absorbs
        moves = []
        for i, p in enumerate(experiment.problem.distributions):
            shifts = (np.sqrt(p)[:, None] * (np.eye(len(p)) - p)) @ experiment.channels
            sizes = at.sizes * (owners == i)[:, None]
            moves.append((shifts.transpose(1, 0, 2)[:, None] * sizes[..., None])[:, at.free])
        bases, strengths, _ = np.linalg.svd(solve_triangular(root, np.concatenate(moves).T, lower=True), False)
        absorbed = bases[:, strengths > 1e-9] @ bases[:, strengths > 1e-9].T
    seen, mean = np.eye(len(root)) - absorbed, (at.truth * at.sizes[..., None])[at.free]
    stretch = threshold / max(1, seen.trace())
    widths = ((1.2, 1.2), (2.2, 1.5), (6, 3), (30, 20))
    wide = [Rounded(at, mean, root @ (max(1, x * stretch) * seen + y * absorbed) @ root.T) for x, y in widths]
    return [*wide, *_rays(experiment, j, threshold, rng, count)]


def _rays(experiment: Experiment, j: int, threshold: float, rng: np.random.Generator, count: int) -> list[Proposal]:
    """Tilts to where random rays reach the threshold most cheaply. They find rare outputs, as a Gaussian cannot."""
    at = Coordinates(experiment, j)
    towards = (
        rng.gamma(rng.choice([0.1, 0.7], (count, 1, 1, 1)), size=(count, *at.truth.shape)) * (at.truth > 0)
        + 1e-200 * at.truth
    )
    moving = rng.random((count, *at.sizes.shape)) ** rng.choice([1, 8], (count, 1, 1))
    moving[:, [s for s in range(1, len(at.sizes)) if s != 1 + j]] *= rng.random((count, 1, 1)) < 0.3
    moving /= moving.max((1, 2), keepdims=True)
    shift = (towards / towards.sum(-1, keepdims=True) - at.truth) * moving[..., None]
    if len(at.sizes) > 1:  # the partner sequence makes up the difference, so that the fit stays at the truth
        pair = [0, 1 + j]
        shift[:, pair] -= (shift[:, pair] * (at.sizes[pair] / np.maximum(at.sizes[pair[::-1]], 1))[..., None])[:, ::-1]
    low, high = np.zeros((count, 1, 1, 1)), np.full((count, 1, 1, 1), 1.5)
    for _ in range(7):
        types = np.maximum(at.truth + ((low + high) / 2) ** 2 * shift, 0.02 * at.truth)
        types /= types.sum(-1, keepdims=True)
        short = experiment.statistics(types * at.sizes[..., None])[:, j, None, None, None] < threshold
        low, high = np.where(short, (low + high) / 2, low), np.where(short, high, (low + high) / 2)
    cost = (rel_entr(types, at.truth) * at.sizes[..., None]).sum((1, 2, 3)) + 1e9 * (high.ravel() == 1.5)
    cheapest = types[np.argsort(cost)]
    return [Tilted(at.sizes, cheapest[: max(1, count // 16)]), Tilted(at.sizes, cheapest[: max(1, count // 2)])]


def learned(experiment: Experiment, j: int, hits: Array, weights: Array, rng: np.random.Generator) -> list[Proposal]:
    """Proposals that resemble some weighted hits: their mean and covariance, and a cloud of tilts at them."""
    for power in 0.7 ** np.arange(30):  # flatten the weights until enough hits count
        mass = np.exp(power * (weights - weights.max()))
        if mass.sum() ** 2 >= min(250, len(mass) / 3) * (mass**2).sum():
            break
    mass /= mass.sum()
    at = Coordinates(experiment, j)
    proposals: list[Proposal] = [
        Tilted(at.sizes, hits[rng.choice(len(hits), min(400, 2 * len(hits)), p=mass)] + 0.5 * at.truth)
    ]
    if len(hits) > 3 * at.free.sum() > 0:
        mean = mass @ hits[:, at.free]
        centred = hits[:, at.free] - mean
        proposals.append(Rounded(at, mean, 1.3 * (centred.T * mass) @ centred))
    return proposals
