"""The second-order normal approximation: the best type-I exponent that a fixed miss probability allows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ..exponents.binary import g_alpha
from ..exponents.sweep import binary_batch
from ..model import validation as check
from ..model.problem import Problem
from ..model.results import Numeric
from ..model.training import training_weights
from ..model.validation import InputError
from .approximate import checked_sizes
from .fits import Point


@dataclass(frozen=True, eq=False, repr=False)
class SecondOrder(Numeric):
    """The threshold `value`, from `g_alpha` and the `dispersion` V. It is an approximation, with no interval."""

    value: Any
    g_alpha: float
    dispersion: float

    def __repr__(self) -> str:
        value = np.array2string(np.asarray(self.value), threshold=12, formatter={"all": "{:.4g}".format})
        return f"<normal_approximation: λ ≈ {value}, from G_α = {self.g_alpha:.4g} and V = {self.dispersion:.4g}>"


def normal_approximation(problem: Problem, n: ArrayLike, type_two: ArrayLike) -> SecondOrder:
    """The λ at which the miss probability is `type_two`, to second order: G_α + √(V / n) Φ⁻¹(type_two), or 0.

    Under H2, H1's statistic is about normal, with mean G_α and variance V / n. V sums, over the test samples and H1's
    training samples, the variance of ln(true output / fitted output). For one clear channel it is the dispersion of
    Zhou, Tan and Motani (2020). `approximate_errors` is far more accurate in the tails.

    >>> normal_approximation(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2), 1000, 0.1)
    <normal_approximation: λ ≈ 0.3275, from G_α = 0.3598 and V = 0.6336>
    """
    binary_batch("normal_approximation", problem, {})
    sizes, chance = checked_sizes(n), check.numbers(type_two, "type_two")
    if (bad := (chance == 0) | (chance >= 1)).any():
        raise InputError(f"type_two has {chance[check.first(bad)]:g}. Use a probability between 0 and 1, such as 0.01.")
    check.common_shape({"n": sizes.shape, "type_two": chance.shape})
    separation = g_alpha(problem)
    weights = np.array([problem.a, training_weights(problem.alpha, problem.b)])
    point = Point(problem.output_distributions[None, ::-1], weights[None])
    dispersion = float((point.log_ratio(separation.candidate @ problem.channel_stack) ** 2).sum())
    value = np.maximum(0, separation.value + np.sqrt(dispersion / sizes) * ndtri(chance))
    return SecondOrder(value, float(separation), dispersion)
