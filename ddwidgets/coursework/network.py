"""Assignment 4: share the sensors among channels, and decide among three classes."""

from typing import Any

import numpy as np

from ..exponents.binary import f_alpha
from ..exponents.limits import chernoff_information
from ..model.channels import quantizer
from ..model.divergences import kl
from ..model.problem import Problem
from ..model.validation import InputError
from .marking import Exercise, WrongAnswer, compare, distribution

CHANNELS = [quantizer(outputs) for outputs in ([0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1])]
GRID = np.array([(i, j, 12 - i - j) for i in range(13) for j in range(13 - i)]) / 12


def draw(rng: np.random.RandomState) -> Exercise | None:
    """A problem in which the best test shares beat both every corner and the even split, by a clear margin."""
    p, q, third = (distribution(rng, 4) for _ in range(3))
    if not 0.5 < kl(p, q) < 2:
        return None
    problem = Problem([p, q], CHANNELS, b=distribution(rng, 3), alpha=int(rng.randint(1, 3)), lam=0.01)
    values = f_alpha(problem, a=GRID).value
    easy, best = values[(GRID.max(1) == 1) | (np.ptp(GRID, axis=1) == 0)].max(), values.max()
    overlaps = np.sort(chernoff_information([p, p, q], [q, third, third]))
    if best < max(0.08, 1.06 * easy) or overlaps[0] < 0.02 or overlaps[1] < 1.1 * overlaps[0]:
        return None
    target = round(0.3 * easy + 0.7 * best, 4)
    outputs = np.array([problem.distributions @ channel for channel in CHANNELS])

    def stein(answer: Any, hidden: bool) -> None:
        each = kl(outputs[:, 0], outputs[:, 1])
        slips = {"The arguments of D are swapped.": kl(outputs[:, 1], outputs[:, 0])}
        compare(answer, each, slips, "Send each distribution through each channel first.")

    def shares(answer: Any, hidden: bool) -> None:
        try:
            chosen = problem.replace(a=answer)
        except InputError as error:
            raise WrongAnswer(f"Those are not shares of the three channels. {error}") from None
        if (value := f_alpha(chosen).value) < target:
            hint = (
                "One channel's training data cannot support all the tests."
                if chosen.a.max() > 0.95
                else "Map f_α over a."
            )
            raise WrongAnswer(f"That reaches {value / target:.1%} of the target. {hint}")

    def overlap(answer: Any, hidden: bool) -> None:
        slips = {
            "That is the last pair to overlap. One pair is enough for a rejection.": overlaps[2],
            "That pair is not the closest.": overlaps[1],
        }
        compare(answer, overlaps[0], slips, "Two balls of radius λ first touch at a type equally far from both.")

    return Exercise(problem, {"target": target, "third": third}, {"stein": stein, "shares": shares, "overlap": overlap})
