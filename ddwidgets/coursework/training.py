"""Assignment 2: Gutman's statistic, and how much training data it takes."""

import numpy as np

from ..exponents.training import alpha_0, required_alpha
from ..model.divergences import gjs, kl, renyi
from ..model.problem import Problem
from .marking import Exercise, compare, compare_function, distribution


def draw(rng: np.random.RandomState) -> Exercise | None:
    """A threshold at which α_0 is finite and well away from 1, where a swap would not show."""
    p, q, other = (distribution(rng, 3) for _ in range(3))
    if not 0.3 < kl(q, p) < 1.5:
        return None
    problem = Problem([p, q], lam=round(kl(q, p) * rng.uniform(0.15, 0.3), 3))
    least, share = float(alpha_0(problem)), float(rng.choice([0.7, 0.75, 0.8, 0.85, 0.9]))

    def statistic(answer: object, hidden: bool) -> None:
        slips = {
            "The test and training types are swapped.": lambda x, y, alpha: gjs(y, x, alpha),
            "That is per sample of both kinds. Divide by n alone.": lambda x, y, alpha: gjs(x, y, alpha) / (1 + alpha),
            "That fixes R at the training type. R can do better.": lambda x, y, alpha: kl(y, x),
        }
        cases = (
            [(other, p, 0.2), (np.array([0.5, 0.5, 0]), q, 7), (p, p, 3)] if hidden else [(p, q, 3), (q, other, 0.5)]
        )
        compare_function(answer, gjs, cases, slips, "The best R is a weighted mean of the two types. Which weights?")

    def threshold(answer: object, hidden: bool) -> None:
        slips = {
            "H1 and H2 are swapped: training comes from P1.": alpha_0(problem, distributions=[q, p]),
            "That is 1/α. α counts training samples per test sample.": 1 / least,
            "That solves the equation in bits. Use natural logarithms.": alpha_0(problem, lam=problem.lam * np.log(2)),
        }
        compare(answer, least, slips, "Under H2 the statistic tends to a limit. Set that equal to λ.", exponent=False)

    def at_zero(answer: object, hidden: bool) -> None:
        slips = {
            "The powers of P1 and P2 are swapped.": lambda x, y, alpha: renyi(y, x, alpha / (1 + alpha)),
            "The factor in front of the logarithm is missing.": lambda x, y, a: renyi(x, y, a / (1 + a)) / (1 + a),
            "That is the limit for α = ∞.": lambda x, y, alpha: kl(x, y),
        }
        cases = [(other, p, 0.3), (q, p, 25)] if hidden else [(p, q, 3)]
        hint = "At λ = 0 both types equal R. The best R is a geometric mean."
        compare_function(answer, lambda x, y, alpha: renyi(x, y, alpha / (1 + alpha)), cases, slips, hint)

    def budget(answer: object, hidden: bool) -> None:
        slips = {"That is α₀, where the exponent only leaves 0.": least}
        hint = "Find f_∞ first, then solve for the α at which f_α is the given share of it."
        compare(answer, required_alpha(problem, share=share), slips, hint, exponent=False)

    parts = {"statistic": statistic, "alpha_0": threshold, "exponent_at_zero": at_zero, "budget": budget}
    return Exercise(problem, {"share": share}, dict(parts))
