"""The one table of quantities, for every function that takes a quantity's name."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Chunk
from ..model.problem import Problem
from ..model.validation import InputError
from ..solver.program import Program
from . import programs
from .binary import bayes_exponent, f_alpha, g_alpha, hoeffding_exponent
from .limits import chernoff_limit, stein_limit
from .rejection import rejection_exponents
from .results import Result, reported


class Quantity(NamedTuple):
    """The function that computes a quantity, and its program if it is one on the problem's own channels."""

    compute: Callable[..., Result]
    program: Callable[[Chunk], Program] | None = None

    def certified(self, problem: Problem, **overrides: ArrayLike) -> Result:
        """The same as `compute`, for a caller that builds on every value of a batch. Any open bracket raises."""
        result = self.compute(problem, **overrides)
        return reported(result, "newton", own_axes=np.ndim(result.value))


QUANTITIES = {
    "f_alpha": Quantity(f_alpha, programs.type_two),
    "bayes_exponent": Quantity(bayes_exponent, programs.bayes),
    "hoeffding_exponent": Quantity(hoeffding_exponent, programs.hoeffding),
    "g_alpha": Quantity(g_alpha, programs.separation),
    "rejection_exponents": Quantity(rejection_exponents, programs.rejection),
    "chernoff": Quantity(chernoff_limit),
    "stein": Quantity(stein_limit),
}


def quantity_named(name: object, field: str, allowed: Collection[str]) -> Quantity:
    """The quantity that an argument names, among those that a function can use."""
    if not isinstance(name, str) or name not in allowed:
        raise InputError(f"{field} is {name!r}. Use one of: {', '.join(allowed)}.")
    return QUANTITIES[name]
