"""The least n at which a test meets two targets: by the formula, and then confirmed by exact or sampled errors."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..errors import outcomes
from ..errors.approximate import approximated
from ..errors.exact import effort, enumerated
from ..errors.expansion import Plan
from ..errors.experiment import Conditions, Experiment
from ..errors.results import Errors
from ..errors.sampled import sampled
from ..model import limits
from ..model.progress import task
from ..model.validation import ARITHMETIC_ERROR, Array
from ..solver.program import Indices, Mask

GRID = 12  # sizes tried together; the first round spans seven decades
CLOSE = 0.01  # as a share of n; neither the formula nor a sample is more accurate
FIRST_STEP = 0.04  # from a guess, as a share of it; the formula is seldom further off, and each step doubles
BISECTIONS = 6  # of a threshold between the targets
CHEAP = 0.02  # of the limit on enumeration: up to here, exact errors cost less than sampled ones
SAMPLES, PRECISION = 40_000, 0.1  # for each error at each n; that many usually reach that precision
MARGIN = 0.1  # nats below a target at which to aim, so that the upper end of a sampled interval passes
TRIES = 6  # thresholds at one n, or steps of Newton's method
SLACK = 0.2  # nats below its target, within which a sampled error cannot be told from it
INSIDE = 0.06  # nats below a target at which Newton's method aims the upper end of an interval
NUDGE, LONGEST_STEP = 0.1, 0.5  # in ln n and in the threshold's logarithm: for the formula's slopes, and for one step


def least_n(is_enough: Callable[[Indices], Mask], guess: int | None = None) -> int | None:
    """An n that is enough while the next below, or one that is 1% less, is not. None if none up to the limit is.

    With no guess it tries a grid of sizes at once, and keeps the start of the last run that is enough, since errors
    do not fall smoothly at small n. From a guess it steps outwards, one size at a time, and then bisects.
    """
    beyond = limits.TEST_SIZE + 1
    low, high, step = 0, beyond, FIRST_STEP
    while high - low > max(1, CLOSE * high) or (high == beyond and low < limits.TEST_SIZE):
        if guess is None:
            wanted = np.geomspace(low + 1, high - 1, GRID)
        elif low == 0 and high == beyond:
            wanted = np.array([guess])
        elif low == 0 or high == beyond:
            wanted, step = np.array([low * (1 + step) if low else high / (1 + step)]), 2 * step
        else:
            wanted = np.array([(low + high) / 2])
        sizes = np.unique(wanted.round().clip(low + 1, high - 1)).astype(int)
        passing = is_enough(sizes)
        last = sizes[passing].max() if passing.any() and (high == beyond or passing[-1]) else high
        low = sizes[~passing & (sizes < last)].max(initial=low)
        high = sizes[passing & (sizes > low)].min(initial=high)
    return None if high == beyond else int(high)


class Targets(NamedTuple):
    """Logarithms. `first` bounds a false alarm or any wrong answer, and `second` a miss or any rejection."""

    first: float
    second: float


class Goal(NamedTuple):
    """Targets for a test. If `is_tuned`, its λ is free, and is chosen for each n."""

    conditions: Conditions
    targets: Targets
    is_tuned: bool = True

    @property
    def is_about_two_errors(self) -> bool:
        """Whether the targets are for false alarms and misses."""
        rule, m = self.conditions.settings.rule, len(self.conditions.alpha)
        return m == 2 and not any(own.rejection for own in rule.events(m, "sensors_needed"))

    @property
    def which(self) -> Indices:
        """(m, 2): the target, 0 or 1, of a wrong answer and of a rejection under each class."""
        return np.array([[0, 0], [1, 1]] if self.is_about_two_errors else [[0, 1]] * len(self.conditions.alpha))

    def at(self, lam: Array) -> Conditions:
        """With some λ, if that is free."""
        return self.conditions.with_threshold(lam) if self.is_tuned else self.conditions

    def shortfalls(self, wrong: Array, rejected: Array) -> tuple[Array, Array]:
        """By how many nats (..., m) log-probabilities miss the first target, and the second."""
        logs = np.stack([wrong, rejected], -1)
        first, second = (logs[..., self.which == i].max(-1) - target for i, target in enumerate(self.targets))
        return np.minimum(first, 0) if self.level_meets_first else first, second

    @property
    def level_meets_first(self) -> bool:
        """Whether the level does so by construction, since those errors all need the true class not to fit."""
        settings, m = self.conditions.settings, len(self.conditions.alpha)
        if not settings.is_calibrated or self.conditions.has_drifted:
            return False
        each = settings.rule.events(m, "sensors_needed")[: 1 if self.is_about_two_errors else m]
        is_implied = all(j in event.unfitting for j, own in enumerate(each) for event in own.wrong_answer)
        return is_implied and math.log(settings.one_threshold) <= self.targets.first + ARITHMETIC_ERROR


def tuned(goal: Goal, sizes: Indices) -> tuple[Array, Array]:
    """For each n, a whole-sample threshold that meets one target, and by how many nats the other is then missed."""
    plan, settings = Plan.of(goal.conditions, sizes), goal.conditions.settings
    each, level = (
        settings.rule.events(len(goal.conditions.alpha), "the formula"),
        np.full(len(sizes), goal.targets.first),
    )
    high = np.max([outcomes.quantiles(plan, level, j) for j in range(settings.classes_read)], 0)
    if settings.rule.is_binary:
        return high, outcomes.unions(plan, high[:, None, None], [(1, each[1].wrong_answer)]).log[
            0
        ] - goal.targets.second

    def worst(kind: str, threshold: Array) -> Array:
        wanted = [(j, getattr(own, kind)) for j, own in enumerate(each)]
        return outcomes.unions(plan, threshold[:, None, None], wanted).log.max(0)

    # A wrong answer needs the true class not to fit, so a higher threshold than this is never needed.
    low = np.zeros(len(sizes))
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        rejects_too_often = worst("rejection", middle) > goal.targets.second
        low, high = np.where(rejects_too_often, low, middle), np.where(rejects_too_often, middle, high)
    return low, worst("wrong_answer", low) - goal.targets.first


def _largest_n(conditions: Conditions) -> int:
    is_free = conditions.training_size is not None or conditions.is_unlimited
    return (
        limits.TEST_SIZE
        if is_free
        else min(limits.TEST_SIZE, int(limits.TRAINING_SIZE / conditions.alpha.max(initial=1)) or 1)
    )


@task("Searching by the formula")
def approximate_n(goal: Goal) -> int | None:
    """The least n at which the formula meets both."""
    conditions = goal.conditions
    most = _largest_n(conditions)

    def is_enough(sizes: Indices) -> Mask:
        if goal.is_tuned:
            return tuned(goal, np.minimum(sizes, most))[1] <= 0
        errors = approximated(conditions, np.minimum(sizes, most))
        return np.maximum(*goal.shortfalls(errors.error.log, errors.rejection.log)) <= 0

    return least_n(is_enough)


def confirmed(goal: Goal, guess: int, seed: int) -> Errors | None:
    """The errors at the least n near a guess that meets both targets, as far as they can be told; None if none does."""
    if not _is_cheap(goal, guess):
        found, guess = _by_newton(goal, guess, np.random.default_rng(seed))
        if found is not None:
            return found

    @cache
    def attempt(n: int) -> Errors | None:
        return _meeting(goal, n, np.random.default_rng([seed, n]))

    n = least_n(lambda sizes: np.array([attempt(size) is not None for size in sizes.tolist()]), guess)
    return None if n is None else attempt(n)


def _is_cheap(goal: Goal, n: int) -> bool:
    return effort(Experiment.of(goal.conditions, n)) < CHEAP


def _measured(goal: Goal, n: int, threshold: float, rng: np.random.Generator) -> tuple[Errors, Array]:
    """Exact or sampled errors, and by how many nats their upper ends miss the two targets."""
    trial = Experiment.of(goal.at(np.array(threshold / n)), n)
    targets = np.take(goal.targets, goal.which).ravel().tolist()
    with task(f"Confirming n = {n:,}"):
        errors = enumerated(trial) if _is_cheap(goal, n) else sampled(trial, rng, PRECISION, SAMPLES, targets=targets)
    return errors, np.array(goal.shortfalls(errors.error.log_upper, errors.rejection.log_upper))


def _aimed(goal: Goal, n: int) -> float:
    """A first whole-sample threshold, if that is free."""
    aim = goal if _is_cheap(goal, n) else goal._replace(targets=Targets(*np.subtract(goal.targets, MARGIN)))
    return float(tuned(aim, np.array([n]))[0][0]) if goal.is_tuned else 1


def _by_newton(goal: Goal, n: int, rng: np.random.Generator) -> tuple[Errors | None, int]:
    """Errors that meet the targets with no room to spare, if they are found; and the last n that was tried.

    The formula's values may be off by a factor, but its slopes are good. So they steer, and sampled errors correct.
    """
    threshold, most = _aimed(goal, n), _largest_n(goal.conditions)
    for _ in range(TRIES):
        errors, missed = _measured(goal, n, threshold, rng)
        binding = [0, 1] if goal.is_tuned else [1 if goal.level_meets_first else int(missed.argmax())]
        if missed.max() <= 0 and missed[binding].min() >= -SLACK:
            return errors, n
        sizes = np.array([n, min(most, math.ceil(n * math.exp(NUDGE))), n])
        formula = approximated(goal.at(threshold * np.exp([0, 0, NUDGE]) / sizes), sizes)
        values = np.array(goal.shortfalls(formula.error.log, formula.rejection.log))[binding]
        if sizes[1] == n or not np.isfinite([*values.flat, *missed[binding]]).all():
            break
        slopes = (values[:, 1:] - values[:, :1]) / [math.log(sizes[1] / n), NUDGE]
        step = np.linalg.lstsq(slopes, -(missed[binding] + INSIDE))[0]
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        n, threshold = min(most, math.ceil(n * math.exp(step[0]))), threshold * math.exp(step[1])
    return None, n


def _meeting(goal: Goal, n: int, rng: np.random.Generator) -> Errors | None:
    """The errors at n if they meet both targets. A free threshold moves until they do, or until both are missed."""
    low, threshold, high = 0.0, _aimed(goal, n), math.inf
    for attempt in range(TRIES if goal.is_tuned else 1):
        errors, (first, second) = _measured(goal, n, threshold, rng)
        if max(first, second) <= 0:
            return errors
        if min(first, second) > 0 or (errors.samples and -2 * MARGIN < first <= 0):
            return None
        low, high = (threshold, high) if first > 0 else (low, threshold)
        # The first error falls by about a nat for each nat of the threshold, or less, so steps grow until they bracket.
        threshold += (first + math.copysign(MARGIN, first)) * 2**attempt
        threshold = threshold if low < threshold < high else (low + high) / 2
    return None
