"""Exact error probabilities, by going through every combination of types."""

import math
from functools import reduce
from itertools import chain, combinations
from typing import Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb, gammaln, logsumexp, xlogy

from ..detection.rules import REJECT, TIE
from ..detection.statistics import misfit, shares
from ..model.problem import Problem
from ..model.progress import task, tracked
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from .experiment import Conditions, Experiment, Given
from .results import Errors, Probability

MOST_COMBINATIONS = 30_000_000  # a few seconds of work
MOST_NUMBERS = 6_000_000  # in the list of pooled types, each of which needs a fit
MOST_DRAWS = 100_000_000  # that calibrate the pooled types at a level, which take about a minute
FIT_DRAWS = 30  # plain draws that cost as much as one that needs a fit
BLOCK = 500_000  # combinations at a time, which keeps memory flat


@task("Enumerating")
def exact_errors(problem: Problem, n: int, **conditions: Unpack[Given]) -> Errors:
    """The error and rejection probabilities of a `Detector` with n test samples; by default, at `problem.lam`.

    Each class has ⌈αn⌉ training samples, and the shares a and b are rounded to whole samples. Past 30 million
    combinations of types it refuses at once.

    Args:
        conditions: any of these keywords.

            - `lam`, `level`, `guarantee`, `rule`, `priors`: as for `Detector`.
            - `truth`: (m, M), what the test samples follow under each hypothesis, if the training samples, which
              follow the problem's distributions, are out of date.
            - `training_size`: in place of αn, a number of training samples, or one for each class.
            - `class_alpha`, `class_b`: (m,) and (m, K), an α and a b for each class's training.

    >>> exact_errors(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), 100)
    <Errors at n=100: type I 0.001717, type II 1.325e-8>
    """
    experiment = Experiment.of(Conditions.of(problem, conditions), n)
    if (work := effort(experiment)) > 1:
        raise InputError(
            f"n = {n} gives too many types to enumerate: {min(work, 1e99):.2g} times the limit. "
            "Use sampled_errors, or a smaller n."
        )
    return enumerated(experiment)


def enumerated(experiment: Experiment) -> Errors:
    """The errors of an experiment whose `effort` is small enough."""
    logs = _enumerate(experiment)
    m = len(logs)
    error = logsumexp(np.where(np.eye(m), -np.inf, logs[:, :m]), 1).clip(max=0)
    rejection = logs[:, REJECT].clip(max=0)
    wrong, rejected = (Probability(log, log, log) for log in (error, rejection))
    return experiment.errors(wrong, rejected)


def effort(experiment: Experiment) -> float:
    """The work of enumerating, as a share of the most that is allowed."""
    outputs = experiment.channels.any(1).sum(1)

    def types(sizes: Indices) -> float:
        return float(np.log(comb(sizes + outputs - 1, outputs - 1)).sum())

    test, *training = experiment.sizes
    together = types(test) + sum(map(types, training[: experiment.settings.classes_read]))
    pooled = max(types(test + own) for own in training or [np.zeros_like(test)])
    loads = [together - math.log(MOST_COMBINATIONS), pooled + math.log(experiment.channels[:, 0].size / MOST_NUMBERS)]
    if experiment.settings.is_calibrated:
        draws = max(own.draws * (FIT_DRAWS if own.has_transfer else 1) for own in experiment.calibrations)
        loads.append(pooled + math.log(max(1, draws) / MOST_DRAWS))
    return math.exp(min(600, max(loads)))


def _compositions(total: int, parts: int) -> Indices:
    """Every way to split a total, in the order of `_rank`."""
    bars = np.fromiter(chain.from_iterable(combinations(range(total + parts - 1), parts - 1)), int)
    bars = bars.reshape(math.comb(total + parts - 1, parts - 1), parts - 1)
    counts = np.diff(bars, prepend=-1, append=total + parts - 1) - 1
    return counts[np.argsort(_rank(counts, np.zeros((1, parts), int))[:, 0])]


def _rank(one: Indices, other: Indices) -> NDArray[np.int32]:
    """The place of each sum of a row of `one` and a row of `other`, in the combinatorial number system."""
    ranks, total = np.zeros((len(one), len(other)), np.int32), one[0].sum() + other[0].sum()
    for i, (x, y) in enumerate(zip(one.cumsum(1).T[:-1], other.cumsum(1).T[:-1], strict=True)):
        ranks += comb(np.arange(total + 1) + i, i + 1).round().astype(np.int32)[x[:, None] + y]
    return ranks


class _Types:
    """Every table of counts with given sizes on the channels."""

    def __init__(self, channels: Array, sizes: Indices) -> None:
        possible = np.asarray(channels.any(1))
        self.each = [_compositions(int(size), int(row.sum())) for size, row in zip(sizes, possible, strict=True)]
        picks = np.unravel_index(
            np.arange(math.prod(map(len, self.each))), [len(x) for x in self.each if len(x) > 1] or [1]
        )
        self.counts = np.zeros((len(picks[0]), *possible.shape))
        varying = iter(picks)
        for k, options in enumerate(self.each):
            self.counts[:, k, possible[k]] = options[next(varying) if len(options) > 1 else 0]
        self.ways = gammaln(sizes + 1).sum() - gammaln(self.counts + 1).sum((1, 2))

    def log_probability(self, outputs: Array) -> Array:
        return self.ways + xlogy(self.counts, outputs).sum((1, 2))

    def likelihood(self) -> Array:
        """The log-likelihood of each table at its own types."""
        return xlogy(self.counts, shares(self.counts)).sum((1, 2))


class _Class:
    """One class's training tables, and how each compares with each test table."""

    def __init__(self, experiment: Experiment, j: int, test: _Types) -> None:
        channels, sizes = experiment.channels, experiment.sizes[1 + j]
        self.types, pooled = _Types(channels, sizes), _Types(channels, experiment.sizes[0] + sizes)
        self.misfits, self._pooled_misfits = misfit(channels, self.types.counts), misfit(channels, pooled.counts)
        self._place = _pooled_places(test, self.types, pooled)
        self._likelihoods = test.likelihood(), self.types.likelihood(), pooled.likelihood()
        if experiment.settings.is_calibrated:
            own = experiment.calibrations[j]
            self._room = experiment.critical_values_of(j, pooled.counts) - own.pooled_misfit(pooled.counts)
            self._credit = own.training_misfit(self.types.counts)

    def joint(self, rows: slice) -> Array:
        """(rows, tables): the misfit of the best candidate that both share."""
        return self._g(rows) + self._pooled_misfits[self._place[rows]]

    def fits_at_level(self, rows: slice) -> Mask:
        """(rows, tables)."""
        return self._g(rows) <= self._room[self._place[rows]] + self._credit + TIE

    def _g(self, rows: slice) -> Array:
        """The likelihood at each table's own types, less that at the pooled types."""
        test, training, pooled = self._likelihoods
        return test[rows, None] + training - pooled[self._place[rows]]


def _enumerate(experiment: Experiment) -> Array:
    """(m, m + 1): the log-probability of each decision, with rejection last, under each hypothesis."""
    (test_sizes, *sizes), settings = experiment.sizes, experiment.settings
    test = _Types(experiment.channels, test_sizes)
    log_test_chances = np.array([test.log_probability(experiment.truth(j)[0]) for j in range(experiment.classes)])
    if not sizes:
        counts = test.counts[:, None]
        thresholds = experiment.critical_values(counts) if settings.is_calibrated else experiment.thresholds
        chosen = experiment.choose(*experiment.scores(counts), thresholds)
        given = np.where(chosen[:, None] == [*range(experiment.classes), REJECT], 0, -np.inf)
        return logsumexp(log_test_chances[:, :, None] + given, 1)

    keys, trained = [tuple(own) for own in sizes[: settings.classes_read]], experiment.truth(0)[1:]
    built = {key: _Class(experiment, keys.index(key), test) for key in set(keys)}
    classes = [built[key] for key in keys]
    chances = [own.types.log_probability(outputs) for own, outputs in zip(classes, trained, strict=False)]
    stride = max(1, BLOCK // math.prod(map(len, chances)))
    parts = tracked([slice(start, start + stride) for start in range(0, len(test.counts), stride)], "Adding up")
    if settings.rule.is_binary and not settings.is_calibrated:
        second = _second_misfit(experiment)
        blocks = [_binary(experiment, second, classes[0], chances[0], rows) for rows in parts]
    else:
        blocks = [_any_rule(experiment, classes, chances, rows) for rows in parts]
    return logsumexp(log_test_chances[:, :, None] + np.concatenate(blocks), 1)


def _pooled_places(test: _Types, training: _Types, pooled: _Types) -> NDArray[np.int32]:
    """For each test table and each training table, where their sum is among the pooled ones."""
    place = np.zeros((1, 1), np.int32)
    for one, other, both in zip(test.each, training.each, pooled.each, strict=True):
        place = place[:, None, :, None] * len(both) + _rank(one, other)[:, None]
        place = place.reshape(place.shape[0] * place.shape[1], -1)
    return place


def _second_misfit(experiment: Experiment) -> tuple[Array, Array, Array]:
    """The values of H2's training misfit in order, and the log-probabilities of being before and from each place."""
    misfits: Array = np.zeros(1)
    chances: Array = np.zeros(1)
    if experiment.settings.rule.counts_other_classes:
        types = _Types(experiment.channels, experiment.sizes[2])
        misfits, chances = misfit(experiment.channels, types.counts), types.log_probability(experiment.truth(0)[2])
    order = np.argsort(misfits)
    below = np.append(-np.inf, np.logaddexp.accumulate(chances[order]))
    above = np.append(np.logaddexp.accumulate(chances[order][::-1])[::-1], -np.inf)
    return misfits[order], below, above


def _binary(
    experiment: Experiment, second: tuple[Array, Array, Array], first: _Class, chances: Array, rows: slice
) -> Array:
    """Each decision's log-probability given the test type. H2's training enters only through its misfit."""
    misfits, *tails = second
    cut = np.searchsorted(misfits, experiment.thresholds[0] + TIE - first.joint(rows), side="right")
    sides = [logsumexp(chances + tail[cut], 1) for tail in tails]
    return np.column_stack([*sides, np.full(len(cut), -np.inf)])


def _any_rule(experiment: Experiment, classes: list[_Class], chances: list[Array], rows: slice) -> Array:
    """The same, with one axis for the training type of each class that the rule reads."""
    shapes = np.array([*map(len, chances)]) ** np.eye(len(classes), dtype=int)

    def side_by_side(tables: list[np.ndarray]) -> np.ndarray:
        spread = (table.reshape(-1, *shape) for table, shape in zip(tables, shapes, strict=True))
        return np.stack(np.broadcast_arrays(*spread), -1)

    statistics = side_by_side([own.joint(rows) for own in classes])
    if experiment.settings.rule.counts_other_classes:
        misfits = side_by_side([own.misfits for own in classes])
        statistics += misfits.sum(-1, keepdims=True) - misfits
    if experiment.settings.is_calibrated:
        fits = side_by_side([own.fits_at_level(rows) for own in classes])
    else:
        fits = statistics <= experiment.thresholds + TIE
    chosen = experiment.settings.choose(statistics, fits).reshape(len(fits), -1)
    weights, decisions = reduce(np.add.outer, chances).ravel(), (*range(experiment.classes), REJECT)
    return np.column_stack([logsumexp(np.where(chosen == d, weights, -np.inf), 1) for d in decisions])
