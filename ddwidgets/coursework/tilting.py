"""Assignment 1: derive Hoeffding's and Chernoff's exponents by tilting."""

import numpy as np

from ..exponents.binary import hoeffding_exponent
from ..exponents.limits import chernoff_information
from ..model.divergences import kl, renyi
from ..model.problem import Problem
from ..model.validation import Array
from .marking import Exercise, compare, compare_function, distribution

SWAPPED = "The arguments of D are swapped."


def _tilt(p: Array, q: Array, s: float) -> Array:
    mean = np.power(p, s) * np.power(q, 1 - s)
    return mean / mean.sum()


def draw(rng: np.random.RandomState) -> Exercise | None:
    """A pair that is far enough from symmetric for each slip to show."""
    p, q, other = (distribution(rng, 4) for _ in range(3))
    forward, backward, chernoff = kl(p, q), kl(q, p), chernoff_information(p, q)
    halfway = renyi(p, q, 0.5) / 2
    if not (0.3 < backward < 1.5 and 1.08 < forward / backward < 1.35 and chernoff > 1.0015 * halfway):
        return None
    problem = Problem([p, q], lam=round(backward * rng.uniform(0.05, 0.15), 3))
    sparse = np.array([0.6, 0.4, 0, 0])

    def divergence(answer: object, hidden: bool) -> None:
        cases = [(other, p), (sparse, q), (q, sparse), (sparse, sparse)] if hidden else [(p, q), (q, other)]
        hint = "Sum p · ln(p / q) over the symbols. What should a symbol with p = 0, or with q = 0, add?"
        compare_function(answer, kl, cases, {SWAPPED: lambda x, y: kl(y, x)}, hint)

    def tilt(answer: object, hidden: bool) -> None:
        slips = {
            "The roles of s and 1 − s are swapped.": lambda x, y, s: _tilt(y, x, s),
            "That does not sum to 1.": lambda x, y, s: x**s * y ** (1 - s),
            "That is the arithmetic mean. Differentiate with respect to Q.": lambda x, y, s: s * x + (1 - s) * y,
        }
        cases = [(other, q, 0.9), (sparse, p, 0.4)] if hidden else [(p, q, 0.3)]
        compare_function(answer, _tilt, cases, slips, "Set the Lagrangian's derivative in Q(x) to 0.", exponent=False)

    def hoeffding(answer: object, hidden: bool) -> None:
        slips = {
            "H1 and H2 are swapped: λ bounds the distance from P1.": hoeffding_exponent(problem, distributions=[q, p]),
            "That is Stein's exponent, the limit at λ = 0.": forward,
            "That is λ, the distance from P1. Give the distance from P2.": problem.lam,
        }
        compare(answer, hoeffding_exponent(problem), slips, "Find the s at which D(Q_s ‖ P1) = λ.")

    def balance(answer: object, hidden: bool) -> None:
        slips = {"That is the value at s = 1/2, and the best s is elsewhere.": halfway}
        compare(answer, chernoff, slips, "Find the s at which Q_s is equally far from P1 and from P2.")

    return Exercise(problem, {}, {"divergence": divergence, "tilt": tilt, "hoeffding": hoeffding, "chernoff": balance})
