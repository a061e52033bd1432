"""How many sensors a pair of error probabilities takes."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from ..detection.conditions import Conditions
from ..detection.errors import Errors
from ..exponents.binary import f_alpha
from ..exponents.rejection import rejection_exponents
from ..model import limits
from ..model import validation as check
from ..model.alignment import align
from ..model.names import Kind, Lookup
from ..model.problem import Problem
from ..model.results import Numeric
from ..model.validation import Array, InputError
from .confirmation import confirmed
from .rows import supported
from .search import Targets, approximate_n, least_n

LOG_ALPHAS = (math.log(0.01), math.log(1000))  # that costs may choose from
ALPHA_ACCURACY = 0.1  # of ln α; the cost is flat at its minimum


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Numeric):
    """`n` test samples and the threshold `lam` meet the targets, with these exact or sampled `errors`.

    Attributes:
        training_size: (m,), each class's training samples; `inf` where α is.
        exponent_n: the cruder answer from the exponents alone; None if they give none.
        lower, upper: for a problem from a table, the n at the ends of the held-out interval; `upper` is `inf` if the
            rows may be too few for any n. Otherwise both are n.
        cost: the total, if costs were given.
    """

    n: int
    lam: float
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
        text = f"n={self.n} with lam={self.lam:.3g}"
        if self.cost is not None:
            text += f" and {self.training_size[0]:,.0f} training samples of each class, at a cost of {self.cost:,.6g}"
        if self.lower < self.upper:
            return f"<SampleSize: {text}; held-out rows allow {self.lower:.0f} to {self.upper:.0f}>"
        return f"<SampleSize: {text}; the exponents alone say n={self.exponent_n}>"


def sensors_needed(
    problem: Problem, type_one: float, type_two: float, *, training_size: Any = None, costs: Any = None, seed: int = 0
) -> SampleSize:
    """The number of test samples at which some threshold keeps both errors within their targets.

    The formula of `approximate_errors` finds n. It then moves until exact errors, or the upper ends of sampled 95%
    intervals, meet the targets. Errors do not fall smoothly, so a slightly smaller n may happen to do. λ is ignored.

    For a problem from `from_readings`, the classes differ as held-out rows confirm, the training is the rows that
    exist, and sizes count rows, which allows for their dependence.

    Args:
        type_one, type_two: the largest chances of a false alarm and of a miss. With three classes or more, those of a
            wrong answer and of a rejection, under any class.
        training_size: a fixed number of training samples, or one for each class, in place of αn.
        costs: the price of one test sample and of one training sample. α is then chosen to make the total least.

    >>> sensors_needed(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2), 0.01, 0.01)
    <SampleSize: n=33 with lam=0.109; the exponents alone say n=49>
    """
    targets = Targets(math.log(checked_target(type_one, "type_one")), math.log(checked_target(type_two, "type_two")))
    given, seed = Conditions.of(problem, training_size=training_size), check.whole_number(seed, "seed", 0, 2**63)
    counts = (len(problem.hypotheses) + 1) * problem.channel_stack[:, 0].size
    check.at_most(counts, limits.SAMPLED_CELLS, "The problem", "counts ((m + 1) × K × L)")
    if costs is not None and training_size is not None:
        raise InputError("costs chooses the amount of training, and training_size fixes it. Give only one.")
    prices = None if costs is None else _prices(costs)

    hardest, conditions, easiest, inflation = supported(given)
    if prices is not None:
        alpha = _cheapest_alpha(conditions, targets, prices)
        hardest, conditions, easiest = (_at_alpha(each, alpha) for each in (hardest, conditions, easiest))
    guess = approximate_n(conditions, targets)
    errors = None if guess is None else confirmed(conditions, targets, guess, seed)
    if errors is None:
        raise InputError(_why_not(conditions, targets, inflation))

    def in_rows(samples: int | None) -> Any:
        return math.inf if samples is None else math.ceil(inflation * samples)

    n, crude = in_rows(errors.n), _by_exponents(conditions, targets)
    ends = [in_rows(approximate_n(each, targets)) for each in (easiest, hardest) if problem.origin]
    trained = _training_rows(given, conditions, n)
    return SampleSize(
        n=n,
        lam=float(errors.lam),
        errors=errors,
        training_size=trained,
        exponent_n=crude and in_rows(crude),
        lower=min([n, *ends]),
        upper=max([n, *ends]),
        cost=None if prices is None else float(prices @ [n, trained.sum()]),
    )


def _training_rows(given: Conditions, planned: Conditions, n: int) -> Array:
    """(m,), before any allowance for dependence."""
    if planned.training_size is None:
        return planned.alpha if planned.is_unlimited else planned.training_sizes(n)
    return given.problem.origin.rows if given.training_size is None else given.training_size


def checked_target(target: Any, field: str) -> float:
    """A target for an error probability."""
    if not 0 < (value := check.scalar(check.numbers(target, field), field)) < 1:
        raise InputError(f"{field} is {target}. Use a probability between 0 and 1, such as 0.01.")
    return value


def _prices(costs: Any) -> Array:
    kinds = Lookup(("test", "training"), Kind("kinds of sample", "kind"))
    prices = check.numbers(align(costs, "costs", kinds, fill=None), "costs")
    if prices.shape != (2,) or not prices.all():
        raise InputError(f"costs is {costs}. Give two prices above 0, for a test sample and a training sample.")
    return prices


def _at_alpha(conditions: Conditions, alpha: float) -> Conditions:
    return replace(conditions, alpha=np.full(len(conditions.alpha), alpha), training_size=None)


def _cheapest_alpha(conditions: Conditions, targets: Targets, prices: Array) -> float:
    def log_cost(log_alpha: float) -> float:
        alpha = math.exp(log_alpha)
        hopeless = (limits.TEST_SIZE / alpha) ** 2  # dearer than any real n, and leads the search to more training
        n = approximate_n(_at_alpha(conditions, alpha), targets) or hopeless
        return math.log(n * prices @ [1, len(conditions.alpha) * alpha])

    return math.exp(minimize_scalar(log_cost, bounds=LOG_ALPHAS, options={"xatol": ALPHA_ACCURACY}).x)


def _by_exponents(conditions: Conditions, targets: Targets) -> int | None:
    """The n at which e^(−nλ) and e^(−n · exponent) meet the targets."""
    problem, fixed = conditions.problem, conditions.training_size

    def shortfall(sizes: np.ndarray) -> Array:
        changes = {
            "lam": -targets.first / sizes,
            "alpha": conditions.alpha[0] if fixed is None else fixed.min() / sizes,
        }
        if len(problem.hypotheses) == 2:
            return -sizes * f_alpha(problem, **changes).value - targets.second
        return -sizes * rejection_exponents(problem, **changes).value.min(1) - targets.second

    return least_n(shortfall)


def _why_not(conditions: Conditions, targets: Targets, inflation: float) -> str:
    balanced = None if conditions.training_size is None else approximate_n(_at_alpha(conditions, 1), targets)
    if balanced:
        return (
            "No n meets the targets, since there are too few training samples. "
            f"About {inflation * balanced:,.0f} of each class would do, with as many test samples. Or relax a target."
        )
    return (
        f"No n up to {limits.TEST_SIZE:,} meets the targets: on these channels the hypotheses are too alike. "
        "Raise alpha, change a and b, or relax a target."
    )
