"""Compare an answer with the right one, and recognise the usual slips."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.problem import Problem
from ..model.validation import Array

TOLERANCE = 1e-3
UNIT_SLIPS = {
    "That is in bits. Use natural logarithms.": 1 / math.log(2),
    "That uses base-10 logarithms. Use natural ones.": 1 / math.log(10),
    "The sign is wrong.": -1.0,
}


class WrongAnswer(AssertionError):
    """An answer is not right. The message is a hint."""


@dataclass(frozen=True)
class Exercise:
    """One student's problem, the other numbers that they are given, and a check for each part.

    A check takes the answer and whether to use the harder, hidden cases.
    """

    problem: Problem
    given: dict[str, Any]
    parts: dict[str, Callable[[Any, bool], None]]


def distribution(rng: np.random.RandomState, symbols: int) -> Array:
    """Whole percentages, each at least 3."""
    return (3 + rng.multinomial(100 - 3 * symbols, rng.dirichlet(np.ones(symbols)))) / 100


def compare(answer: Any, right: Any, slips: Mapping[str, Any], fallback: str, *, exponent: bool = True) -> None:
    """Pass an answer within 0.1% of the right one. Otherwise name the slip that explains it, if one does."""
    if answer is None:
        raise WrongAnswer("The answer is None. Is a return statement missing?")
    try:
        value = np.asarray(answer, float)
    except (TypeError, ValueError):
        raise WrongAnswer(f"The answer is a {type(answer).__name__}, and should be numeric.") from None
    if value.shape != np.shape(right):
        raise WrongAnswer(f"The answer has shape {value.shape}, and should have shape {np.shape(right)}.")
    if np.isnan(value).any():
        raise WrongAnswer("The answer is NaN. Remember that 0 · ln 0 counts as 0.")

    def near(other: Any) -> bool:
        return np.shape(other) == value.shape and np.allclose(value, other, rtol=TOLERANCE, atol=1e-9)

    if near(right):
        return
    units = {hint: factor * np.asarray(right) for hint, factor in UNIT_SLIPS.items()} if exponent else {}
    if np.allclose(value, right, rtol=10 * TOLERANCE, atol=0):
        fallback = "That is close, but not within 0.1%. Keep more digits."
    raise WrongAnswer(next((hint for hint, wrong in {**slips, **units}.items() if near(wrong)), fallback))


def compare_function(
    answer: Any,
    right: Callable[..., Any],
    cases: Iterable[tuple[Any, ...]],
    slips: Mapping[str, Callable[..., Any]],
    fallback: str,
    *,
    exponent: bool = True,
) -> None:
    """`compare`, for a function on each of some cases."""
    if not callable(answer):
        raise WrongAnswer("Pass the function itself, without calling it.")
    for case in cases:
        with np.errstate(all="ignore"):  # a grader counts a warning as a failure, even with a right answer
            value = answer(*(np.array(x) if np.ndim(x) else x for x in case))
            wrongs = {hint: slip(*case) for hint, slip in slips.items()}
        compare(value, right(*case), wrongs, fallback, exponent=exponent)
