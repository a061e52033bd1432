"""Exact error probabilities, by going through every combination of types."""

import math
from functools import reduce
from itertools import chain, combinations

import numpy as np
from scipy.special import comb, gammaln, logsumexp, xlogy

from ..model.problem import Problem
from ..model.validation import Array, InputError
from . import rules
from .experiment import Errors, Experiment, Probability
from .statistics import misfit, shares

MOST_COMBINATIONS = 30_000_000  # a few seconds of work
MOST_NUMBERS = 6_000_000  # in the list of pooled types, each of which needs a fit
BLOCK = 500_000  # combinations at a time, which keeps memory flat


def exact_errors(problem: Problem, n: int, *, rule: str | None = None, guarantee: bool = False) -> Errors:
    """The error and rejection probabilities of the paper's test with n test samples and threshold `problem.lam`.

    Each class has ⌈αn⌉ training samples, and the shares a and b are rounded to whole samples. `rule` and
    `guarantee` are as for `Detector`. Past 30 million combinations of types it refuses at once.

    >>> exact_errors(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), 100)
    <Errors at n=100: type I 0.001717, type II 1.325e-8>
    """
    experiment = Experiment.of(problem, n, rule, guarantee)
    if (work := effort(experiment)) > 1:
        raise InputError(
            f"n = {n} gives too many types to enumerate: {min(work, 1e99):.2g} times the limit. "
            "Use sampled_errors, or a smaller n."
        )
    logs = _enumerate(experiment)
    m = len(logs)
    error = logsumexp(np.where(np.eye(m), -np.inf, logs[:, :m]), 1).clip(max=0)
    rejection = logs[:, rules.REJECT].clip(max=0)
    wrong, rejected = (Probability(log, log, log) for log in (error, rejection))
    return Errors(experiment.n, problem.hypotheses, wrong, rejected)


def effort(experiment: Experiment) -> float:
    """The work of enumerating, as a share of the most that is allowed."""
    outputs = experiment.channels.any(1).sum(1)

    def types(sizes: np.ndarray) -> float:
        return float(np.log(comb(sizes + outputs - 1, outputs - 1)).sum())

    test, *training = experiment.sizes
    together = types(test) + sum(map(types, training[:1] if experiment.rule == "gutman" else training))
    pooled = types(experiment.sizes[:2].sum(0)) + math.log(experiment.channels[:, 0].size)
    return math.exp(min(600, max(together - math.log(MOST_COMBINATIONS), pooled - math.log(MOST_NUMBERS))))


def _compositions(total: int, parts: int) -> np.ndarray:
    """Every way to split a total, in the order of `_rank`."""
    bars = np.fromiter(chain.from_iterable(combinations(range(total + parts - 1), parts - 1)), int)
    bars = bars.reshape(math.comb(total + parts - 1, parts - 1), parts - 1)
    counts = np.diff(bars, prepend=-1, append=total + parts - 1) - 1
    return counts[np.argsort(_rank(counts, np.zeros((1, parts), int))[:, 0])]


def _rank(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The place of each sum of a row of `one` and a row of `other`, in the combinatorial number system."""
    ranks, total = np.zeros((len(one), len(other)), np.int32), one[0].sum() + other[0].sum()
    for i, (x, y) in enumerate(zip(one.cumsum(1).T[:-1], other.cumsum(1).T[:-1], strict=True)):
        ranks += comb(np.arange(total + 1) + i, i + 1).round().astype(np.int32)[x[:, None] + y]
    return ranks


class _Types:
    """Every table of counts with given sizes on the channels."""

    def __init__(self, channels: Array, sizes: np.ndarray) -> None:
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


def _enumerate(experiment: Experiment) -> Array:
    """(m, m + 1): the log-probability of each decision, with rejection last, under each hypothesis."""
    channels, sizes, m = experiment.channels, experiment.sizes, len(experiment.problem.distributions)
    test = _Types(channels, sizes[0])
    log_test_chances = np.array([test.log_probability(experiment.truth(j)[0]) for j in range(m)])
    if len(sizes) == 1:
        chosen = rules.apply(experiment.rule, experiment.statistics(test.counts[:, None]), experiment.threshold)
        given = np.where(chosen[:, None] == [*range(m), rules.REJECT], 0, -np.inf)
        return logsumexp(log_test_chances[:, :, None] + given, 1)

    training, pooled = _Types(channels, sizes[1]), _Types(channels, sizes[0] + sizes[1])
    chances = [training.log_probability(outputs) for outputs in experiment.truth(0)[1:]]
    misfits = misfit(channels, training.counts)
    pooled_fit = pooled.likelihood() - misfit(channels, pooled.counts)
    place = _pooled_places(test, training, pooled)
    test_part, training_part = test.likelihood(), training.likelihood()
    binary = experiment.rule == "gutman"
    stride = max(1, BLOCK // len(misfits) ** (1 if binary else m))
    blocks = []
    for start in range(0, len(test_part), stride):
        rows = slice(start, start + stride)
        # The joint fit's cost: the likelihood at each table's own types, less that at the best shared candidate.
        joint = test_part[rows, None] + training_part - pooled_fit[place[rows]]
        blocks.append((_binary if binary else _several)(experiment, joint, misfits, chances))
    return logsumexp(log_test_chances[:, :, None] + np.concatenate(blocks), 1)


def _pooled_places(test: _Types, training: _Types, pooled: _Types) -> np.ndarray:
    """For each test table and each training table, where their sum is among the pooled ones."""
    place = np.zeros((1, 1), np.int32)
    for one, other, both in zip(test.each, training.each, pooled.each, strict=True):
        place = place[:, None, :, None] * len(both) + _rank(one, other)[:, None]
        place = place.reshape(place.shape[0] * place.shape[1], -1)
    return place


def _binary(experiment: Experiment, joint: Array, misfits: Array, chances: list[Array]) -> Array:
    """Each decision's log-probability given the test type. H2's training enters only through its misfit."""
    order = np.argsort(misfits)
    below = np.append(-np.inf, np.logaddexp.accumulate(chances[1][order]))
    above = np.append(np.logaddexp.accumulate(chances[1][order][::-1])[::-1], -np.inf)
    cut = np.searchsorted(misfits[order], experiment.threshold + rules.TIE - joint, side="right")
    sides = [logsumexp(chances[0] + side[cut], 1) for side in (below, above)]
    return np.column_stack([*sides, np.full(len(joint), -np.inf)])


def _several(experiment: Experiment, joint: Array, misfits: Array, chances: list[Array]) -> Array:
    """The same for a rule that reads every statistic, with one axis for each class's training type."""
    m = len(chances)
    spread, weights = reduce(np.add.outer, [misfits] * m), reduce(np.add.outer, chances).ravel()
    shapes = len(misfits) ** np.eye(m, dtype=int)
    values = np.stack([(joint - misfits).reshape(len(joint), *shape) + spread for shape in shapes], -1)
    chosen = rules.apply(experiment.rule, values, experiment.threshold).reshape(len(joint), -1)
    return np.column_stack([logsumexp(np.where(chosen == d, weights, -np.inf), 1) for d in (*range(m), rules.REJECT)])
