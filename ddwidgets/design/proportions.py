"""The best way to share samples among the channels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..exponents.quantities import QUANTITIES, quantity_named
from ..exponents.sweep import binary_batch
from ..model.frames import frame
from ..model.names import HYPOTHESES, Lookup
from ..model.numeric import Numeric
from ..model.problem import Problem, require_problem
from ..model.validation import Array, InputError
from ..solver.program import CertificationError
from . import branch
from .choices import Choices

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = ("f_alpha", "bayes_exponent", "rejection_exponents")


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


def best_proportions(
    problem: Problem,
    criterion: str = "f_alpha",
    *,
    a: Any = None,
    b: Any = None,
    costs: Any = None,
    budget: Any = None,
    hypothesis: int | str | None = None,
    **changes: Any,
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
        rounds = branch.refine(problem, choices, is_bayes, lambda: best.value, lambda value: 0.3 * _tolerance(value))
        for found_a, found_b, bound in rounds:
            best, upper = _better(best, evaluate, found_a, found_b), min(upper, bound)
    upper = max(upper, best.upper)
    certified = bool(upper <= best.value + _tolerance(best.value))
    if not certified and criterion != "rejection_exponents":
        message = f"The search did not close. The best {criterion} lies in [{best.lower:.10g}, {upper:.10g}] nats."
        raise CertificationError(message, best.lower, upper)
    chosen = problem.replace(a=best.a, b=best.b)
    return Design(chosen.a, chosen.b, best.value, best.lower, upper, certified, corner, chosen)


def _tolerance(value: float) -> float:
    return 1e-6 * max(1, value / 20)


def _evaluate(problem: Problem, criterion: str, hypothesis: int | None, a: Array, b: Array) -> Array:
    """The value, lower and upper bound (3, n) of some designs."""
    result = QUANTITIES[criterion].compute(problem, a=a, b=b)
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
    values = np.minimum(bracket[0], 1e200)
    near = np.flatnonzero(values >= values.max() - 1e-7 * max(1, values.max() / 20))
    i = min(near, key=lambda i: (used[i], -round(values[i], 9)))
    return Allocation(a[i], b[i], *bracket[:, i].tolist())


def _search(
    problem: Problem, choices: Choices, hypothesis: int | None, best: Allocation, evaluate: Callable[..., Array]
) -> tuple[Allocation, float]:
    """Climb from the best of some random designs, then shake the result, since an exponent can jump to ∞."""
    from . import ascent  # imports scipy.optimize, which is slow

    upper = ascent.ceiling(problem, choices, hypothesis)
    if upper > best.value + _tolerance(best.value):
        rng = np.random.default_rng(0)
        p, q = (rng.dirichlet(np.full(len(rows), min(1, 2 / len(rows))), 120) for rows in choices)
        if len(choices.a) == len(choices.b):
            q[::2] = p[::2]  # training where one tests is usually good
        best = _better(best, evaluate, p @ choices.a, q @ choices.b)
        for i in np.argsort(-evaluate(p @ choices.a, q @ choices.b)[0])[:4]:
            if upper > best.value + _tolerance(best.value):
                best = _better(best, evaluate, *ascent.climb(problem, choices, hypothesis, np.append(p[i], q[i])))
        for size in np.geomspace(0.5, 0.003, 12):
            if upper > best.value + _tolerance(best.value):
                pull = size * rng.random((30, 1))
                a, b = (
                    (1 - pull) * now + pull * (rng.dirichlet(np.full(len(rows), 0.3), 30) @ rows)
                    for now, rows in zip((best.a, best.b), choices, strict=True)
                )
                best = _better(best, evaluate, a, b)
    return best, upper
