"""Assignment 3: design a channel."""

from typing import Any

import numpy as np

from ..design.quantizers import best_quantizer
from ..exponents.binary import f_alpha
from ..model.channels import randomised_response, threshold_quantizer
from ..model.divergences import kl
from ..model.problem import Problem
from ..model.validation import InputError
from .marking import Exercise, WrongAnswer, compare, compare_function, distribution

SYMBOLS = 5


def draw(rng: np.random.RandomState) -> Exercise | None:
    """A pair for which cutting the symbols in their given order falls short of the target."""
    p, q = distribution(rng, SYMBOLS), distribution(rng, SYMBOLS)
    if not 0.4 < kl(p, q) < 1.5:
        return None
    problem = Problem([p, q], alpha=int(rng.randint(3, 9)), lam=0.02)
    target = round(0.95 * best_quantizer(problem, 2).value, 3)
    naive = np.array([[threshold_quantizer(SYMBOLS, [cut])] for cut in range(1, SYMBOLS)])
    if target < 0.1 or f_alpha(problem, channels=naive).value.max() > 0.9 * target:
        return None
    secret = rng.uniform(1, 3)
    kept = float(f"{kl(*(problem.distributions @ randomised_response(SYMBOLS, secret))):.4g}")

    def response(answer: Any, hidden: bool) -> None:
        slips = {
            "The rows do not sum to 1.": lambda m, e: np.where(np.eye(m), np.exp(e), 1),
            "The truth should be e^ε times as likely as each lie, not as all lies together.": (
                lambda m, e: np.where(np.eye(m), np.exp(e), 1 / (m - 1)) / (1 + np.exp(e))
            ),
        }
        cases = [(2, 0.0), (7, 4.0)] if hidden else [(3, 1.0)]
        hint = "The diagonal has one value and the rest another; their ratio and the row sum fix both."
        compare_function(answer, randomised_response, cases, slips, hint, exponent=False)

    def privacy(answer: Any, hidden: bool) -> None:
        slips = {"That is e^ε. Take its logarithm.": np.exp(secret)}
        hint = "Send both distributions through the channel, and solve D(P1 W ‖ P2 W) = the given exponent for ε."
        compare(answer, secret, slips, hint, exponent=False)

    def design(answer: Any, hidden: bool) -> None:
        try:
            (matrix,) = problem.replace(channels=[answer]).channels
        except InputError as error:
            raise WrongAnswer(f"That is not a channel for these symbols. {error}") from None
        if matrix.any(0).sum() > 2:
            raise WrongAnswer("The channel may use only two outputs.")
        if (value := f_alpha(problem, channels=[matrix]).value) < target:
            noisy = matrix.max(1).min() < 1
            hint = "Does a noisy row ever help?" if noisy else "Which symbols favour H1 most, and which H2?"
            raise WrongAnswer(f"That reaches {value / target:.1%} of the target. {hint}")

    parts = {"response": response, "privacy": privacy, "channel": design}
    return Exercise(problem, {"target": target, "stein": kept}, dict(parts))
