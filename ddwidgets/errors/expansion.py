"""Statistics to second order around given types, and the chance of inequalities on them. See docs/findings.md."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..detection.statistics import fit, shares
from ..model.progress import pulse
from ..model.training import training_weights
from ..model.validation import Array
from ..solver.program import Indices, Sizes
from . import saddlepoint
from .experiment import Conditions
from .fits import Fit, Point, bartlett_excess

TEST = 0  # the sequence; class i trains in sequence i + 1

Members = tuple[int, ...]  # the sequences that share a candidate

MOST_MOVE = 7  # the factor by which an entry of a type may change, from one expansion to the next

PASSES = 2  # the boundary's degrees of freedom depend a little on the saddlepoint, which depends on them
HIGHEST_TILT = 0.7  # at which those are taken; nearer the pole at 1, a far face would count as a near one
ROUNDING = 1e-9  # a smaller eigenvalue is 0
LEAST_FREEDOM = 0.1  # the share that is left, however empty the cells are


class Inequality(NamedTuple):
    """Σ coefficient · fit ≤ bound, in nats for the whole sample. The bound is (N,)."""

    fits: Mapping[Members, float]
    bound: Array

    def reversed(self) -> "Inequality":
        """Its opposite."""
        return Inequality({members: -c for members, c in self.fits.items()}, -self.bound)


@dataclass(frozen=True, eq=False)
class Plan:
    """N experiments on the same channels.

    Attributes:
        n: (N,).
        weights: (B, 1 + m, K), samples for each test sample, where B is N or 1. They may be infinite.
        sizes: (N, 1 + m, K), the samples that there are; 0 where they are unlimited.
        known, tested: (B, m, M), what each class's training samples follow, and its test samples.
        penalties: (B, m), as in the settings.
    """

    conditions: Conditions
    n: Sizes
    weights: Array
    sizes: Array
    known: Array
    tested: Array
    penalties: Array

    @classmethod
    def of(cls, conditions: Conditions, n: Sizes, *, a: Array | None = None, b: Array | None = None) -> "Plan":
        """In whole samples. With shares `a` and `b` (N, K) in place of the problem's, sizes are not rounded."""
        alpha = conditions.alpha[None] if conditions.training_size is None else conditions.training_size / n[:, None]
        tested = conditions.problem.a[None] if a is None else a
        trained = conditions.b[None] if b is None else b[:, None]
        training = training_weights(alpha[..., None], trained)
        batch = max(len(tested), len(training))
        weights = np.concatenate([np.broadcast_to(x, (batch, *x.shape[1:])) for x in (tested[:, None], training)], 1)
        sizes = n[:, None, None].astype(float) * np.where(weights < np.inf, weights, 0)
        if a is None and b is None:
            whole = conditions.sample_sizes(n)
            sizes[:, : whole.shape[1]] = whole
        classes = conditions.problem.distributions, conditions.truth, conditions.settings.penalties
        return cls(conditions, n, weights, sizes, *(own[None] for own in classes))

    def reordered(self, rows: Indices, classes: Indices) -> "Plan":
        """Some of the experiments, each with the classes in its own order (rows, m)."""

        def picked(values: Array, columns: Indices) -> Array:
            return values[rows[:, None] % len(values), columns]

        sequences = np.insert(classes + 1, 0, TEST, 1)
        by_sequence = (picked(own, sequences) for own in (self.weights, self.sizes))
        by_class = (picked(own, classes) for own in (self.known, self.tested, self.penalties))
        return Plan(self.conditions, self.n[rows], *by_sequence, *by_class)

    @property
    def channels(self) -> Array:
        """(K, M, L)."""
        return self.conditions.problem.channel_stack

    def fitting(self, j: int, bound: Array) -> Inequality:
        """That what class j compares with its threshold is at most a bound."""
        settings = self.conditions.settings
        if not settings.is_calibrated:
            return Inequality(self._statistic(j), bound)
        is_whole = settings.guarantee or self.conditions.is_unlimited
        return Inequality({(TEST, j + 1): 1} | ({} if is_whole else {(j + 1,): -1}), bound)

    def nearer(self, i: int, j: int) -> Inequality:
        """That class i's statistic is at most class j's, once the priors are counted."""
        one, other, penalties = self._statistic(i), self._statistic(j), np.nan_to_num(self.penalties, posinf=0)
        difference = {key: one.get(key, 0) - other.get(key, 0) for key in (*one, *other)}
        bound = np.broadcast_to(penalties[:, j] - penalties[:, i], len(self.n))
        return Inequality({members: c for members, c in difference.items() if c}, bound)

    def _statistic(self, j: int) -> dict[Members, float]:
        conditions = self.conditions
        has_others = conditions.settings.rule.counts_other_classes and not conditions.is_unlimited
        return {(TEST, j + 1): 1} | {(i + 1,): 1 for i in range(len(conditions.alpha)) if i != j and has_others}

    def outputs(self, distributions: Array) -> Array:
        """(..., K, L), of (..., M) distributions."""
        return np.tensordot(distributions, self.channels, (-1, 1))

    @cached_property
    def training_fits(self) -> list[Fit]:
        """That of each class's training alone, where its types are its outputs."""
        batch = max(len(self.known), len(self.weights))
        known, weights = (np.broadcast_to(own, (batch, *own.shape[1:])) for own in (self.known, self.weights[:, 1:]))
        points = (Point(self.outputs(known[:, [i]]), weights[:, [i]]) for i in range(known.shape[1]))
        return [Fit(self.channels, point, np.ones(1, bool), known[:, i]) for i, point in enumerate(points)]


@dataclass(frozen=True, eq=False)
class Expansion:
    """Some fits around types (B, S, K, L).

    Attributes:
        sequences: the S whose types move. Any other class's training stays near its truth, and only adds its misfit.
        truth: (B, S, K, L), their true outputs.
        wanted: the fits. The first holds the test sequence.
        candidates: those that are known already.
    """

    plan: Plan
    sequences: Members
    truth: Array
    types: Array
    wanted: tuple[Members, ...]
    candidates: Mapping[Members, Array]

    @cached_property
    def point(self) -> Point:
        """The types, with their weights."""
        weights = self.plan.weights[:, self.sequences]
        batch = max(len(weights), len(self.types))
        return Point(*(np.broadcast_to(x, (batch, *x.shape[1:])) for x in (self.types, weights)))

    @cached_property
    def fits(self) -> dict[Members, Fit]:
        """By their members."""
        still = self.plan.training_fits
        return {key: self._fit(key) if self._moves(key) else still[key[0] - 1] for key in self.wanted}

    @cached_property
    def cost(self) -> Array:
        """(N,): the divergence of the types from the truth, for the whole sample."""
        return self._total(self.point.divergences(self.truth))

    @cached_property
    def log_likelihood_ratio(self) -> Array:
        """(B, D): the gradient of that cost, which is exactly linear in the types."""
        return self.point.log_ratio(self.truth)

    def quadratic(self, inequality: Inequality) -> tuple[Array, Array, Array]:
        """The offset (N,), g (B, D) and H (B, D, D) of the left side less the bound, from the fits that move."""
        terms = [(c, self.fits[key]) for key, c in inequality.fits.items() if self._moves(key)]
        divergences, g, hessian = (
            np.sum([c * getattr(each, name) for c, each in terms], 0) for name in ("divergences", "gradient", "hessian")
        )
        return self._total(divergences) - inequality.bound, g, hessian

    def spectrum(self, inequality: Inequality) -> tuple[Array, Array, Array, Array]:
        """The same, with H as its eigenvalues and eigenvectors. A search for a bound needs those only once."""
        if (key := tuple(inequality.fits.items())) not in self._spectra:
            value, g, hessian = self.quadratic(inequality._replace(bound=np.zeros(1)))
            self._spectra[key] = value, g, *np.linalg.eigh(hessian)
        value, g, h, basis = self._spectra[key]
        return value - inequality.bound, g, h, basis

    @cached_property
    def _spectra(self) -> dict[tuple[tuple[Members, float], ...], tuple[Array, Array, Array, Array]]:
        return {}

    def loadings(self, inequalities: Iterable[Inequality]) -> Array:
        """(inequalities, fits): their coefficients."""
        return np.array([[each.fits.get(key, 0) for key in self.wanted] for each in inequalities], float)

    @cached_property
    def still_freedoms(self) -> Array:
        """(B, fits): the degrees of freedom of the fits that do not move, which are χ²; 0 for the others."""
        traces = (each.diagonal.sum(1) * (not self._moves(key)) for key, each in self.fits.items())
        return np.transpose(np.broadcast_arrays(*traces))

    def boundary_freedoms(self, tilts: Array) -> Array:
        """(N, fits): what the simplex's boundary adds to each, under its tilt."""
        pairs = zip(self.fits.values(), tilts.T, strict=True)
        return np.transpose([each.box.freedom(self.plan.n, tilt) for each, tilt in pairs])

    @cached_property
    def excesses(self) -> Array:
        """(N, fits): Bartlett's corrections."""
        return np.transpose([bartlett_excess(self._expected(key), f.diagonal) for key, f in self.fits.items()])

    @cached_property
    def least_count(self) -> Array:
        """(N,): the least that a cell which can vary expects."""
        return np.where(self.point.packed(self.point.is_random), self._expected(self.wanted[0]), np.inf).min(1)

    def moved(self, mean: Array) -> "Expansion":
        """Around the types to which X = `mean` (N, D) leads. Entries fall in proportion, and stay positive."""
        point, shape = self.point, (len(mean), *self.types.shape[1:])
        counts = self.plan.n[:, None, None, None] * point.finite_weights[..., None] * point.types
        change = np.divide(point.unpacked(mean), np.sqrt(counts), out=np.zeros(shape), where=point.is_random)
        factors = np.minimum(1 + np.abs(change), MOST_MOVE) ** np.sign(change)
        return replace(self, types=shares(point.types * factors), candidates={})

    def _moves(self, members: Members) -> bool:
        return members[-1] in self.sequences

    def _fit(self, members: Members) -> Fit:
        plan, point, is_member = self.plan, self.point, np.array([s in members for s in self.sequences])
        if (candidate := self.candidates.get(members)) is None:
            counts = (point.finite_weights[..., None] * point.types)[:, is_member].sum(1)
            trained = members[-1]
            pinned = (plan.known[:, trained - 1], plan.weights[:, trained]) if plan.conditions.is_unlimited else None
            candidate = fit(plan.channels, counts, pinned)[1]
        return Fit(plan.channels, point, is_member, np.broadcast_to(candidate, (len(point.types), candidate.shape[1])))

    def _total(self, divergences: Array) -> Array:
        """(N,), over the whole samples that there are, which makes up for their rounding to first order."""
        sizes = self.plan.sizes[:, self.sequences]
        return (sizes * np.where(sizes > 0, divergences, 0)).sum((1, 2))

    def _expected(self, members: Members) -> Array:
        """(N, D): the counts that a fit's cells expect."""
        sizes = self.plan.sizes[:, self.sequences if self._moves(members) else members]
        point = self.fits[members].point
        return point.packed(sizes[..., None] * point.types)


def log_mode(sizes: Array, types: Array) -> Array:
    """The log-probability of the likeliest counts, for (..., K) sizes and (..., K, L) types, by Stirling's formula."""
    totals, cells = (np.log(np.maximum(1, 2 * np.pi * counts)) for counts in (sizes, sizes[..., None] * types))
    return np.minimum(0, totals - cells.sum(-1)).sum(-1) / 2


class Estimate(NamedTuple):
    """(N,) log-probabilities, and what bears on their accuracy."""

    log: Array
    least_count: Array  # expected in any cell, at the likeliest types
    boundary: Array  # the degrees of freedom that the simplex's boundary adds
    log_atom: Array  # the log-probability of the likeliest single outcome in the event
    slope: Array  # of the log-probability, as the bounds of the inequalities rise together


class Saddle(NamedTuple):
    """An estimate, its tilts (N, inequalities), and the mean (N, D) of X under them."""

    estimate: Estimate
    tilts: Array
    mean: Array


def estimate(expansion: Expansion, inequalities: Sequence[Inequality], start: Array) -> Saddle:
    """From a guess of the tilts."""
    pulse()
    log, boundary, tilts, mean = (_one if len(inequalities) == 1 else _two)(expansion, inequalities, start)
    atom = log_mode(expansion.plan.sizes[:, expansion.sequences], expansion.types).sum(1) - expansion.cost
    found = Estimate(np.minimum(0, log - expansion.cost), expansion.least_count, boundary, atom, -tilts.sum(1))
    return Saddle(found, tilts, mean)


def _one(expansion: Expansion, inequalities: Sequence[Inequality], start: Array) -> tuple[Array, Array, Array, Array]:
    """In the eigenbasis of H, with one more term for all the χ² that come from elsewhere.

    That term has the sign of the first fit, and a fit of the other sign only cancels some of it. Small counts that
    raise the mean make the term noncentral, and cells that are mostly empty take degrees of freedom away.
    """
    root_n, (loadings,), s = np.sqrt(expansion.plan.n)[:, None], expansion.loadings(inequalities), start[:, 0]
    offset, g, h, basis = expansion.spectrum(inequalities[0])
    g, ell = (root_n * (vector[:, None] @ basis)[:, 0] for vector in (g, expansion.log_likelihood_ratio))
    h = np.broadcast_to(np.where(np.abs(h) > ROUNDING, h, 0), g.shape)

    sign = loadings[0]
    excess, own_freedom = sign * expansion.excesses @ loadings, np.maximum(1, (sign * h).clip(min=0).sum(1))
    noncentrality = excess.clip(min=0)
    offset = offset + sign * noncentrality / 2
    g, ell = np.column_stack([g, sign * np.sqrt(noncentrality)]), np.column_stack([ell, np.zeros(len(s))])
    for _ in range(PASSES):
        boundary = sign * expansion.boundary_freedoms(np.minimum(np.outer(s, loadings), HIGHEST_TILT)) @ loadings
        added = (boundary + sign * expansion.still_freedoms @ loadings).clip(min=0) + excess.clip(max=0)
        kept = np.maximum(LEAST_FREEDOM, 1 + added.clip(max=0) / own_freedom)
        freedom = np.column_stack([np.broadcast_to(kept[:, None], h.shape), added.clip(min=0)])
        is_present = (added > ROUNDING) | (noncentrality > 0)
        form = saddlepoint.Diagonal(offset, g, np.column_stack([h, sign * is_present]), ell, freedom)
        s = saddlepoint.minimise(form, s)
    mean = (basis @ form.mean(s)[:, :-1, None])[..., 0] * (s < 0)[:, None]  # a likely event needs no better expansion
    return saddlepoint.log_expectation(form, s), boundary.clip(min=0), s[:, None], mean


def _two(expansion: Expansion, inequalities: Sequence[Inequality], start: Array) -> tuple[Array, Array, Array, Array]:
    root_n, loadings, s = np.sqrt(expansion.plan.n)[:, None], expansion.loadings(inequalities), start
    offset, g, hessians = (np.stack(part, 1) for part in zip(*map(expansion.quadratic, inequalities), strict=True))
    g, ell = root_n[..., None] * g, root_n * expansion.log_likelihood_ratio
    hessians = np.broadcast_to(hessians, (len(s), *hessians.shape[1:]))
    for _ in range(PASSES):
        boundary = expansion.boundary_freedoms(np.minimum(s @ loadings, HIGHEST_TILT))
        pair = saddlepoint.Pair(offset, g, hessians, ell, loadings, boundary + expansion.still_freedoms)
        log, s, mean = saddlepoint.joint_log_expectation(pair, s)
    return log, boundary.sum(1), s, mean
