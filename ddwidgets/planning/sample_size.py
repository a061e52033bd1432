"""How many sensors a pair of error probabilities takes."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from ..detection.settings import HIGHEST_LEVEL, states_threshold
from ..errors.experiment import Conditions, Given
from ..errors.results import Errors
from ..exponents.binary import f_alpha
from ..exponents.rejection import rejection_exponents
from ..model import limits
from ..model import validation as check
from ..model.alignment import align
from ..model.names import Kind, Lookup
from ..model.problem import Problem
from ..model.progress import task
from ..model.results import Numeric
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from .search import Goal, Targets, approximate_n, confirmed, least_n

LOG_ALPHAS = (math.log(0.01), math.log(1000))  # that costs may choose from
ALPHA_ACCURACY = 0.1  # of ln α; the cost is flat at its minimum


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Numeric):
    """`n` test samples and the threshold `lam` meet the targets, with these exact or sampled `errors`.

    Attributes:
        lam: with a guarantee, before it is raised. None if the test has a `level`.
        training_size: (m,), each class's training samples; `inf` where α is.
        exponent_n: the cruder answer from the exponents alone; None if they give none.
        lower, upper: for `Sensors`, the n at the ends of the held-out interval; `upper` is `inf` if the
            rows may be too few for any n. Otherwise both are n.
        cost: the total, if costs were given.
    """

    n: int
    lam: float | None
    level: float | None
    errors: Errors
    training_size: Array
    exponent_n: int | None
    lower: float
    upper: float
    cost: float | None = None

    @property
    def value(self) -> int:
        """n."""
        return self.n

    def __index__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        text = f"n={self.n} with " + (f"level={self.level:.3g}" if self.lam is None else f"lam={self.lam:.3g}")
        if self.cost is not None:
            text += f" and {self.training_size[0]:,.0f} training samples of each class, at a cost of {self.cost:,.6g}"
        if self.lower < self.upper:
            return f"<SampleSize: {text}; held-out rows allow {self.lower:.0f} to {self.upper:.0f}>"
        return f"<SampleSize: {text}; the exponents alone say n={self.exponent_n}>"


class Uncertainty(NamedTuple):
    """What is known of distributions that were estimated, and of the samples behind them.

    Attributes:
        hardest, easiest: the problems at the ends of an interval.
        training_size: (m,), the training samples that exist.
        inflations: (m,), the samples of each class that are worth one independent sample.
    """

    hardest: Problem
    easiest: Problem
    training_size: Array
    inflations: Array


@task("Finding n")
def sample_size(
    problem: Problem, targets: Targets, given: Given, costs: object, seed: int, uncertainty: Uncertainty | None = None
) -> SampleSize:
    """What `sensors_needed` describes."""
    goal, seed = _goal(problem, targets, given), check.whole_number(seed, "seed", 0, 2**63)
    counts = (len(problem.hypotheses) + 1) * problem.channel_stack[:, 0].size
    check.at_most(counts, limits.SAMPLED_CELLS, "The problem", "counts ((m + 1) × K × L)")
    if costs is not None and (given.get("training_size") is not None or given.get("class_alpha") is not None):
        raise InputError("costs chooses the amount of training, and training_size or class_alpha fixes it. Give one.")
    prices, trained, inflation = None if costs is None else _prices(costs), goal.conditions.training_size, 1.0
    if uncertainty:
        inflation = float(uncertainty.inflations.max())
    if prices is not None:
        goal = _at_alpha(goal, _cheapest_alpha(goal, prices))
    elif uncertainty and given.get("class_alpha") is None:
        trained = uncertainty.training_size if trained is None else trained
        goal = goal._replace(
            conditions=replace(goal.conditions, training_size=np.ceil(trained / uncertainty.inflations))
        )

    guess = approximate_n(goal)
    errors = None if guess is None else confirmed(goal, guess, seed)
    if errors is None:
        raise InputError(_why_not(goal, inflation))

    def inflated(samples: int | None) -> float:
        return math.inf if samples is None else math.ceil(inflation * samples)

    n, crude, conditions = math.ceil(inflation * errors.n), _by_exponents(goal), goal.conditions
    ends: list[float] = [n]
    for end in uncertainty[:2] if uncertainty else ():
        truth = conditions.truth if conditions.has_drifted else end.distributions
        ends.append(inflated(approximate_n(goal._replace(conditions=replace(conditions, problem=end, truth=truth)))))
    if trained is None:
        trained = conditions.alpha if conditions.is_unlimited else conditions.training_sizes(n)
    threshold = float(errors.lam) if goal.is_tuned else conditions.settings.one_threshold
    return SampleSize(
        n=n,
        lam=None if conditions.settings.has_level else threshold,
        level=threshold if conditions.settings.has_level else None,
        errors=errors,
        training_size=trained,
        exponent_n=crude and math.ceil(inflation * crude),
        lower=min(ends),
        upper=max(ends),
        cost=None if prices is None else float(prices @ [n, trained.sum()]),
    )


def _goal(problem: Problem, targets: Targets, given: Given) -> Goal:
    """With no λ or level, λ is free. A guarantee then proves the first target."""
    if given.get("guarantee") and not states_threshold(given):
        given = {**given, "level": min(math.exp(targets.first), HIGHEST_LEVEL)}
    conditions = Conditions.of(problem, given)
    _ = conditions.settings.one_threshold
    return Goal(conditions, targets, is_tuned=conditions.settings.rule.has_threshold and not states_threshold(given))


def checked_targets(type_one: object, type_two: object) -> Targets:
    """From two error probabilities."""
    return Targets(math.log(checked_target(type_one, "type_one")), math.log(checked_target(type_two, "type_two")))


def checked_target(target: object, field: str) -> float:
    """A target for an error probability."""
    if not 0 < (value := check.scalar(check.numbers(target, field), field)) < 1:
        raise InputError(f"{field} is {target}. Use a probability between 0 and 1, such as 0.01.")
    return value


def _prices(costs: object) -> Array:
    kinds = Lookup(("test", "training"), Kind("kinds of sample", "kind"))
    prices = check.numbers(align(costs, "costs", kinds, fill=None), "costs")
    if prices.shape != (2,) or not prices.all():
        raise InputError(f"costs is {costs}. Give two prices above 0, for a test sample and a training sample.")
    return prices


def _at_alpha(goal: Goal, alpha: float) -> Goal:
    return goal._replace(
        conditions=replace(goal.conditions, alpha=np.full(len(goal.conditions.alpha), alpha), training_size=None)
    )


def _cheapest_alpha(goal: Goal, prices: Array) -> float:
    def log_cost(log_alpha: float) -> float:
        alpha = math.exp(log_alpha)
        hopeless = (limits.TEST_SIZE / alpha) ** 2  # dearer than any real n, and leads the search to more training
        n = approximate_n(_at_alpha(goal, alpha)) or hopeless
        return math.log(n * prices @ [1, len(goal.conditions.alpha) * alpha])

    return math.exp(minimize_scalar(log_cost, bounds=LOG_ALPHAS, options={"xatol": ALPHA_ACCURACY}).x)


def _by_exponents(goal: Goal) -> int | None:
    """The n at which e^(−nλ) and e^(−n · exponent) meet the targets."""
    conditions, targets, _ = goal
    problem, fixed = conditions.problem, conditions.training_size

    def is_enough(sizes: Indices) -> Mask:
        changes = {
            "lam": -targets.first / sizes,
            "alpha": conditions.alpha[0] if fixed is None else fixed.min() / sizes,
        }
        if len(problem.hypotheses) == 2:
            return -sizes * f_alpha(problem, **changes).value <= targets.second
        return -sizes * rejection_exponents(problem, **changes).value.min(1) <= targets.second

    return least_n(is_enough)


def _why_not(goal: Goal, inflation: float) -> str:
    balanced = None if goal.conditions.training_size is None else approximate_n(_at_alpha(goal, 1))
    if balanced:
        return (
            "No n meets the targets, since there are too few training samples. "
            f"About {inflation * balanced:,.0f} of each class would do, with as many test samples. Or relax a target."
        )
    if not goal.is_tuned and goal.conditions.settings.rule.has_threshold:
        field = goal.conditions.settings.field
        return f"No n up to {limits.TEST_SIZE:,} meets the targets with this {field}. Leave it out, or relax a target."
    return (
        f"No n up to {limits.TEST_SIZE:,} meets the targets: on these channels the hypotheses are too alike. "
        "Raise alpha, change a and b, or relax a target."
    )
