"""The best way to share samples among the channels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..exponents.quantities import QUANTITIES, quantity_named
from ..exponents.sweep import binary_batch
from ..model.names import HYPOTHESES, Lookup
from ..model.problem import Problem, require_problem
from ..model.progress import task
from ..model.results import Numeric, frame
from ..model.validation import Array, InputError
from ..solver.program import CertificationError
from . import branch_and_bound
from .choices import Choices

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = ("f_alpha", "bayes_exponent", "rejection_exponents")
TOLERANCE = 1e-6  # of a certified design, for values up to `LARGE`; past that it grows in proportion
LARGE = 20
BOUND_SHARE = 0.3  # of the tolerance, for the search's bound; the rest is for solving and tidying its design
TIE_SHARE = 0.1  # of the tolerance, within which a simpler design wins

# The search for a rejection design. These keep it to about a second on a small problem.
RANDOM_STARTS = 120
CLIMBS = 4
SHAKE_SIZES = np.geomspace(0.5, 0.003, 12)
SHAKES = 30  # of each size
SPARSITY = 0.3  # the Dirichlet parameter of a shake, which favours few channels


@dataclass(frozen=True, eq=False)
class Allocation(Numeric):
    """One pair of proportions and its certified value."""

    a: Array
    b: Array
    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, repr=False)
class Design(Numeric):
    """The best proportions found.

    Attributes:
        a, b: the proportions.
        value: the criterion there, and `lower` a proved lower bound on it.
        upper: a proved upper bound on the criterion over every allowed design.
        certified: whether `upper` is within 1e-6 of `value` (5e-8 of it, for values over 20).
        corner: the best design that uses one channel for each free side: `.a`, `.b`, `.value`.
        problem: the problem at these proportions.
    """

    a: Array
    b: Array
    value: float
    lower: float
    upper: float
    certified: bool
    corner: Allocation
    problem: Problem

    @property
    def gain(self) -> float:
        """What mixing channels adds to the best corner."""
        return self.value - self.corner.value if self.value > self.corner.value else 0.0

    def table(self) -> "pd.DataFrame":
        """The shares of each channel."""
        return frame({"a": self.a, "b": self.b}, {"channel": self.problem.channel_names})

    def __repr__(self) -> str:
        a, b = (", ".join(f"{share:.3g}" for share in shares.round(3)) for shares in (self.a, self.b))
        status = "certified" if self.certified else "not certified"
        return f"<Design: {self.value:.5g} at a=[{a}], b=[{b}] ({status})>"


@task("Designing")
def best_proportions(
    problem: Problem,
    criterion: str = "f_alpha",
    *,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    costs: ArrayLike | None = None,
    budget: ArrayLike | None = None,
    hypothesis: int | str | None = None,
    **changes: ArrayLike,
) -> Design:
    """The proportions (a, b) with the largest exponent.

    For "f_alpha" and "bayes_exponent" the result is the global maximum, and is always certified. For
    "rejection_exponents" it is the best that a seeded search finds, and `certified` says whether the bound
    `upper` proves it best.

    Args:
        criterion: "f_alpha", "bayes_exponent" or "rejection_exponents".
        a, b: proportions to hold fixed. By default both are free.
        costs, budget: the cost of one sample on each channel, and the most that a sample may cost on
            average. A pair of budgets is for test and for training samples.
        hypothesis: for "rejection_exponents", whose exponent to maximise. By default, the worst.
        changes: other fields of the problem, such as `alpha=3`.

    >>> from ddwidgets import preset
    >>> best = best_proportions(preset("mixing wins"))
    >>> print(f"{best.value:.5f} against {best.corner.value:.5f} at the best corner")
    0.75000 against 0.72202 at the best corner
    """
    quantity_named(criterion, "criterion", CRITERIA)
    problem = require_problem(problem).replace(**changes)
    if criterion != "rejection_exponents":
        binary_batch(f'the criterion "{criterion}"', problem, {})
    if hypothesis is not None:
        if criterion != "rejection_exponents":
            raise InputError('hypothesis needs criterion="rejection_exponents". Pass that, or drop hypothesis.')
        hypothesis = Lookup(problem.hypotheses, HYPOTHESES).choice(hypothesis, "hypothesis")
    choices = Choices.of(problem, a, b, costs, budget)
    evaluate = partial(_evaluate, problem, criterion, hypothesis)
    a, b = (np.vstack(designs) for designs in zip(choices.corners(), choices.centre(), strict=True))
    bracket = evaluate(a, b)
    corner, best, upper = _pick(a[:-1], b[:-1], bracket[:, :-1]), _pick(a, b, bracket), np.inf

    if best.value < np.inf and criterion == "rejection_exponents":
        best, upper = _search(problem, choices, hypothesis, best, evaluate)
    elif best.value < np.inf:
        is_bayes = criterion == "bayes_exponent"
        rounds = branch_and_bound.refine(
            problem, choices, is_bayes, lambda: best.value, lambda value: BOUND_SHARE * _tolerance(value)
        )
        for found_a, found_b, bound in rounds:
            best, upper = _better(best, evaluate, found_a, found_b), min(upper, bound)
    upper = max(upper, best.upper)
    certified = bool(upper <= best.value + _tolerance(best.value))
    if not certified and criterion != "rejection_exponents":
        message = f"The search did not close. The best {criterion} lies in [{best.lower:.10g}, {upper:.10g}] nats."
        raise CertificationError(message, best.lower, upper)
    chosen = problem.replace(a=best.a, b=best.b)
    return Design(
        a=chosen.a,
        b=chosen.b,
        value=best.value,
        lower=best.lower,
        upper=upper,
        certified=certified,
        corner=corner,
        problem=chosen,
    )


def _tolerance(value: float) -> float:
    return TOLERANCE * max(1, value / LARGE)


def _evaluate(problem: Problem, criterion: str, hypothesis: int | None, a: Array, b: Array) -> Array:
    """The value, lower and upper bound (3, n) of some designs."""
    result = QUANTITIES[criterion].certified(problem, a=a, b=b)
    bracket = np.array([result.value, result.lower, result.upper])
    if criterion != "rejection_exponents":
        return bracket
    return bracket.min(-1) if hypothesis is None else bracket[..., hypothesis]


def _better(best: Allocation, evaluate: Callable[..., Array], a: Array, b: Array) -> Allocation:
    """The best of `best` and some new designs."""
    bracket = np.column_stack([[best.value, best.lower, best.upper], evaluate(a, b)])
    return _pick(np.vstack([best.a, a]), np.vstack([best.b, b]), bracket)


def _pick(a: Array, b: Array, bracket: Array) -> Allocation:
    """The best of some designs, given their (3, n) brackets. Near-ties go to the one that uses fewest channels."""
    used = np.count_nonzero(a, 1) + np.count_nonzero(b, 1) + 0.5 * (a != b).any(1)
    values = np.nan_to_num(bracket[0])  # so that ∞ ties with ∞
    near = np.flatnonzero(values >= values.max() - TIE_SHARE * _tolerance(values.max()))
    i = min(near, key=lambda i: (used[i], -round(float(values[i]), 9)))
    return Allocation(a[i], b[i], *bracket[:, i].tolist())


def _search(
    problem: Problem, choices: Choices, hypothesis: int | None, best: Allocation, evaluate: Callable[..., Array]
) -> tuple[Allocation, float]:
    """Climb from the best of some random designs, then shake the result, since an exponent can jump to ∞."""
    from . import ascent  # imports scipy.optimize, which is slow

    upper = ascent.ceiling(problem, choices, hypothesis)

    def is_proven() -> bool:
        return upper <= best.value + _tolerance(best.value)

    if is_proven():
        return best, upper
    rng = np.random.default_rng(0)
    of_a, of_b = (rng.dirichlet(np.full(len(rows), min(1, 2 / len(rows))), RANDOM_STARTS) for rows in choices)
    if len(choices.a) == len(choices.b):
        of_b[::2] = of_a[::2]  # training where one tests is usually good
    starts = (of_a @ choices.a, of_b @ choices.b)
    best = _better(best, evaluate, *starts)
    for i in np.argsort(-evaluate(*starts)[0])[:CLIMBS]:
        if not is_proven():
            best = _better(best, evaluate, *ascent.climb(problem, choices, hypothesis, np.append(of_a[i], of_b[i])))
    for size in SHAKE_SIZES:
        if not is_proven():
            pull = size * rng.random((SHAKES, 1))
            a, b = (rng.dirichlet(np.full(len(rows), SPARSITY), SHAKES) @ rows for rows in choices)
            best = _better(best, evaluate, (1 - pull) * best.a + pull * a, (1 - pull) * best.b + pull * b)
    return best, upper
