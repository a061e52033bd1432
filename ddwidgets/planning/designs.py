"""The design that misses least at a given n and false-alarm level, by the formula. Nothing here is certified."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..design.proportions import best_proportions
from ..design.quantizers import design_quantizer
from ..detection.rules import Event
from ..detection.settings import checked_levels
from ..errors import outcomes
from ..errors.approximate import LOW_THRESHOLD, approximate_errors, rests_on_proof
from ..errors.expansion import Plan
from ..errors.experiment import Conditions, apportion
from ..errors.results import Errors
from ..exponents.sweep import binary_batch
from ..model import limits
from ..model import validation as check
from ..model.problem import Problem
from ..model.progress import task, tracked
from ..model.results import Numeric
from ..model.validation import Array

STEPS = (0.5, 0.25, 0.1, 0.04)  # the shares that the search moves from one channel to another, in turn
FEWEST = 5  # samples on a channel that is used; with fewer the search would follow the formula's own errors
LEAST_GAIN = 0.01  # nats; less is within the formula's error
MOST_MOVES = 10  # at one step


@dataclass(frozen=True, eq=False, repr=False)
class FiniteDesign(Numeric):
    """An approximate optimum. Its `value` is the miss probability; confirm it with `exact_errors` or `sampled_errors`.

    Attributes:
        problem, errors: the design, and its approximate errors at the level.
        asymptotic, asymptotic_errors: the same for the design with the best exponent, at λ = −ln(level) / n.
    """

    problem: Problem
    errors: Errors
    asymptotic: Problem
    asymptotic_errors: Errors

    @property
    def value(self) -> float:
        """The miss probability."""
        return float(self.errors.type_two)

    @property
    def gain(self) -> float:
        """How many times as often the asymptotic design misses."""
        ours, theirs = float(self.errors.type_two.log), float(self.asymptotic_errors.type_two.log)
        return 1.0 if ours == theirs else math.exp(min(theirs - ours, math.log(np.finfo(float).max)))

    def __repr__(self) -> str:
        def described(problem: Problem, errors: Errors) -> str:
            shares = f"a={problem.a.round(3).tolist()}, b={problem.b.round(3).tolist()}"
            return (
                f"{shares if len(problem.a) > 1 else f'{problem.channels[0].shape[1]} levels'} misses {errors.type_two}"
            )

        ours, theirs = described(self.problem, self.errors), described(self.asymptotic, self.asymptotic_errors)
        return f"<FiniteDesign at n={self.errors.n}, approximate: {ours}; the asymptotic {theirs}>"


@task("Designing")
def best_proportions_at(problem: Problem, n: int, level: float = 0.05) -> FiniteDesign:
    """The a and b with which `Detector(level=level)` misses least at n test samples, by a local search.

    Each tested channel adds degrees of freedom, and so raises the threshold. An exponent does not see that.

    >>> from ddwidgets import preset
    >>> best_proportions_at(preset("three sensors"), 50).problem.a
    array([1., 0., 0.])
    """
    problem, n = _at_level("best_proportions_at", problem, n, level)
    count = len(problem.a)
    check.at_most(count, limits.FINITE_DESIGN_CHANNELS, "The problem", "channels")
    best, conditions, corners = best_proportions(problem), Conditions.of(problem, {"level": level}), np.eye(count)
    conditions = conditions.with_guarantee(rests_on_proof(conditions, np.array([n]), np.array([level]))[0])
    trained = n if conditions.is_unlimited else int(conditions.training_sizes(n)[0])

    tried: set[bytes] = set()

    def least_of(designs: Array) -> tuple[Array, float]:
        """Of (designs, 2, K) shares, in whole samples. Those that were tried before cannot beat the best so far."""
        rounded = np.stack([_whole(designs[:, 0], n), _whole(designs[:, 1], max(1, trained))], 1)
        rounded = np.array([own for own in np.unique(rounded, axis=0) if own.tobytes() not in tried])
        if not len(rounded):
            return designs[0], math.inf
        tried.update(own.tobytes() for own in rounded)
        plan = Plan.of(conditions, np.full(len(rounded), n), a=rounded[:, 0], b=rounded[:, 1])
        thresholds = outcomes.thresholds(plan, np.full(len(rounded), level), truths=[1])
        logs = outcomes.unions(plan, thresholds, [(1, [Event(fitting=(0,))])]).log[0]
        logs[thresholds[:, 0, 0] < LOW_THRESHOLD] = 0  # training hides what is tested, and the formula fails
        return rounded[logs.argmin()], logs.min()

    every_corner = [[a, b] for a in corners for b in corners]
    groups = ([[best.a, best.b]], [[problem.a, problem.b]], every_corner)  # a batch costs as its widest design does
    design, log_miss = min((least_of(np.array(starts)) for starts in groups), key=lambda found: found[1])
    transfers = np.array([corners[to] - corners[away] for to, away in permutations(range(count), 2)]).reshape(-1, count)
    moves = np.concatenate([transfers[:, None] * sides for sides in np.array([[1, 0], [0, 1], [1, 1]])[..., None]])
    for step in tracked(STEPS if count > 1 else (), "Steps"):
        for _ in range(MOST_MOVES):
            better, log_better = least_of((design + step * moves).clip(min=0))
            if not log_better < log_miss - LEAST_GAIN:
                break
            design, log_miss = better, log_better
    return _compared([problem.replace(a=design[0], b=design[1]), problem.replace(a=best.a, b=best.b)], n, level)


@task("Designing")
def best_levels_at(problem: Problem, n: int, level: float = 0.05, most: int = 12) -> FiniteDesign:
    """The quantizer, with up to `most` outputs, with which `Detector(level=level)` misses least at n test samples.

    Each number of outputs has its `best_quantizer`. An exponent never falls with more, but the threshold rises.

    >>> table = np.array([np.arange(8, 0, -1), np.arange(1, 9)]) / 36
    >>> best_levels_at(Problem(table, alpha=2), 30).problem.channels[0].shape
    (8, 3)
    """
    problem, n = _at_level("best_levels_at", problem, n, level)
    most = min(check.whole_number(most, "most", 2, limits.LEVELS), max(2, len(problem.symbols)))
    designs = [design_quantizer(problem, levels).problem for levels in tracked(range(2, most + 1), "Quantizers")]
    return _compared(designs, n, level)


def _at_level(name: str, problem: Problem, n: int, level: float) -> tuple[Problem, int]:
    """The problem at the λ for which e^(−nλ) is the level."""
    binary_batch(name, problem, {})
    n, level = check.whole_number(n, "n", 1, limits.TEST_SIZE), check.scalar(checked_levels(level), "level")
    return problem.replace(lam=-math.log(level) / n), n


def _whole(shares: Array, total: int) -> Array:
    """Shares (designs, K) that are whole samples, and that give no channel just a few."""
    is_kept = (shares * total >= FEWEST * shares.sum(1, keepdims=True)) | (shares == shares.max(1, keepdims=True))
    kept = shares * is_kept
    return apportion(total, kept / kept.sum(1, keepdims=True)) / total


def _compared(designs: list[Problem], n: int, level: float) -> FiniteDesign:
    """The best of some designs, beside the last, which is the asymptotic one."""
    errors = [approximate_errors(design, n, level=level) for design in designs]
    best = int(np.argmin([each.type_two.log for each in errors]))
    return FiniteDesign(designs[best], errors[best], designs[-1], errors[-1])
