"""Distributions of counts to sample from, each with its exact probability mass."""

from typing import Protocol

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.special import gammaln, ndtr, rel_entr

from ..model.divergences import logarithm
from ..model.validation import Array
from ..solver.program import Indices
from .experiment import Experiment

LOG_ZERO = -1e200  # finite, so that a count of 0 times it is 0
LOG_NEGLIGIBLE = -700  # the exponential of less is subnormal, which is slow
LEAST_VARIANCE = 0.1  # of a rounded Gaussian's count, so that it can still reach the next whole number
RIDGE = 1e-6  # keeps the covariance of a nearly certain count invertible
HIDDEN = 1e-9  # a fit does not absorb a direction whose singular value is less

# A proposal changes only the variance of an estimate, never its mean. `benchmarks.detection` measures these.
WIDTHS = ((1.2, 1.2), (2, 1), (2.2, 1.5), (6, 3), (30, 20))  # variances: where a statistic sees, and a fit absorbs
RAY_SPARSITIES = (0.1, 0.7)  # the Dirichlet parameters of the types that rays point to
RAY_FOCUS = (1, 8)  # the powers that make a ray move all channels, or mostly one
OTHERS_MOVE = 0.3  # the share of rays that also move the other classes' training types
LONGEST_RAY = 1.5  # as a root of the distance to the type that it points to
RAY_BISECTIONS = 7
LEAST_KEPT = 0.02  # the share of each true probability that stays in a ray's type
EFFECTIVE_HITS = 250  # that a learned proposal should rest on
FLATTENING = 0.7 ** np.arange(30)  # the powers of the weights that are tried, to get that many
MOST_TILTS = 400  # in a learned cloud
HITS_A_COORDINATE = 3  # that it takes to estimate a covariance
INFLATION = 1.3  # of a learned covariance, since a proposal that is too narrow does more harm than one too wide


def log_sum(logs: Array) -> Array:
    """ln Σ exp over the first axis. SciPy's version spends most of its time on cases that never arise here."""
    top = np.maximum(logs.max(0, initial=-np.inf), np.finfo(float).min)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(np.maximum(logs - top, LOG_NEGLIGIBLE)).sum(0))


class Proposal(Protocol):
    """A law on (sequences, K, L) counts. Masses are divided by the number of orderings of the counts."""

    def draw(self, rng: np.random.Generator, size: int) -> Array: ...

    def log_mass(self, counts: Array) -> Array: ...


class Tilted:
    """Independent samples from given (sequences, K, L) types, or from one of several picked at random."""

    def __init__(self, sizes: Indices, types: Array) -> None:
        self.sizes, self.types = sizes, (types / types.sum(-1, keepdims=True)).reshape(-1, *types.shape[-3:])
        logs = np.maximum(logarithm(self.types), LOG_ZERO)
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
        ridge = LEAST_VARIANCE + RIDGE**2 * covariance.trace()
        self._root = np.linalg.cholesky(covariance + ridge * np.eye(len(mean)))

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
    at = Coordinates(experiment, j)
    covariance = _multinomial_covariance(at)
    if not covariance.size:
        return []
    root = np.linalg.cholesky(covariance + RIDGE * np.eye(len(covariance)))
    absorbed = _absorbed_by_fits(experiment, j, at, root)
    seen = np.eye(len(root)) - absorbed
    mean = (at.truth * at.sizes[..., None])[at.free]
    stretch = threshold / max(1, seen.trace())  # the trace is the statistic's degrees of freedom
    shapes = [max(1, along * stretch) * seen + across * absorbed for along, across in WIDTHS]
    gaussians = [Rounded(at, mean, root @ shape @ root.T) for shape in shapes]
    return [*gaussians, *_rays(experiment, j, threshold, rng, count)]


def _multinomial_covariance(at: Coordinates) -> Array:
    """The covariance of the free counts: N (diag(p) − p pᵀ) for each sequence and channel."""
    outputs = at.truth.shape[-1]
    blocks = zip(at.truth.reshape(-1, outputs), at.free.reshape(-1, outputs), at.sizes.flat, strict=True)
    return block_diag(*(size * (np.diag(p[free]) - np.outer(p[free], p[free])) for p, free, size in blocks))


def _absorbed_by_fits(experiment: Experiment, j: int, at: Coordinates, root: Array) -> Array:
    """The projection, in whitened counts, on the ways that the mean counts move with the classes' distributions."""
    if len(at.sizes) == 1:  # the distributions are known, so nothing is fitted
        return np.zeros(root.shape)
    owners = np.array([j, *range(len(at.sizes) - 1)])
    moves = []
    for i, p in enumerate(experiment.conditions.problem.distributions):
        shifts = (np.sqrt(p)[:, None] * (np.eye(len(p)) - p)) @ experiment.channels
        sizes = at.sizes * (owners == i)[:, None]
        moves.append((shifts.transpose(1, 0, 2)[:, None] * sizes[..., None])[:, at.free])
    whitened = solve_triangular(root, np.concatenate(moves).T, lower=True)
    directions, singular_values, _ = np.linalg.svd(whitened, full_matrices=False)
    basis = directions[:, singular_values > HIDDEN]
    return basis @ basis.T


def _rays(experiment: Experiment, j: int, threshold: float, rng: np.random.Generator, count: int) -> list[Proposal]:
    """Tilts to where random rays reach the threshold most cheaply. They find rare outputs, as a Gaussian cannot."""
    at = Coordinates(experiment, j)
    directions = _ray_directions(at, j, rng, count)
    low, high = np.zeros((count, 1, 1, 1)), np.full((count, 1, 1, 1), LONGEST_RAY)
    for _ in range(RAY_BISECTIONS):
        middle = (low + high) / 2
        types = np.maximum(at.truth + middle**2 * directions, LEAST_KEPT * at.truth)
        types /= types.sum(-1, keepdims=True)
        is_short = experiment.compared(types * at.sizes[..., None])[:, j, None, None, None] < threshold
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    cost = (rel_entr(types, at.truth) * at.sizes[..., None]).sum((1, 2, 3))
    never_reaches = high.ravel() == LONGEST_RAY
    cheapest = types[np.lexsort((cost, never_reaches))]
    return [Tilted(at.sizes, cheapest[: max(1, count // 16)]), Tilted(at.sizes, cheapest[: max(1, count // 2)])]


def _ray_directions(at: Coordinates, j: int, rng: np.random.Generator, count: int) -> Array:
    """Random changes (count, sequences, K, L) to the true types."""
    draws = rng.gamma(rng.choice(RAY_SPARSITIES, (count, 1, 1, 1)), size=(count, *at.truth.shape))
    targets = np.where(at.truth > 0, np.maximum(draws, np.finfo(float).tiny), 0)
    targets /= targets.sum(-1, keepdims=True)
    speeds = rng.random((count, *at.sizes.shape)) ** rng.choice(RAY_FOCUS, (count, 1, 1))
    others = [s for s in range(1, len(at.sizes)) if s != 1 + j]
    speeds[:, others] *= rng.random((count, 1, 1)) < OTHERS_MOVE
    speeds /= speeds.max((1, 2), keepdims=True)
    directions = (targets - at.truth) * speeds[..., None]
    if len(at.sizes) > 1:  # the partner sequence makes up the difference, so that the fit stays at the truth
        pair = [0, 1 + j]
        size_ratios = at.sizes[pair] / np.maximum(at.sizes[pair[::-1]], 1)
        directions[:, pair] -= (directions[:, pair] * size_ratios[..., None])[:, ::-1]
    return directions


def learned(experiment: Experiment, j: int, hits: Array, weights: Array, rng: np.random.Generator) -> list[Proposal]:
    """Proposals that resemble some weighted hits: their mean and covariance, and a cloud of tilts at them."""
    for power in FLATTENING:
        mass = np.exp(power * (weights - weights.max()))
        if mass.sum() ** 2 / (mass**2).sum() >= min(EFFECTIVE_HITS, len(mass) / 3):
            break
    mass /= mass.sum()
    at = Coordinates(experiment, j)
    chosen = hits[rng.choice(len(hits), min(MOST_TILTS, 2 * len(hits)), p=mass)]
    proposals: list[Proposal] = [Tilted(at.sizes, chosen + at.truth / 2)]  # half a sample keeps every output possible
    if len(hits) > HITS_A_COORDINATE * at.free.sum() > 0:
        mean = mass @ hits[:, at.free]
        centred = hits[:, at.free] - mean
        proposals.append(Rounded(at, mean, INFLATION * (centred.T * mass) @ centred))
    return proposals
