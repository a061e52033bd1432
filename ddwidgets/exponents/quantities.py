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

    @property
    def name(self) -> str:
        """The function's own name, which arguments use."""
        return self.compute.__name__

    def certified(self, problem: Problem, **overrides: ArrayLike) -> Result:
        """The same as `compute`, for a caller that builds on every value of a batch. Any open bracket raises."""
        result = self.compute(problem, **overrides)
        return reported(result, "newton", own_axes=np.ndim(result.value))


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity(f_alpha, programs.type_two),
        Quantity(bayes_exponent, programs.bayes),
        Quantity(hoeffding_exponent, programs.hoeffding),
        Quantity(g_alpha, programs.separation),
        Quantity(rejection_exponents, programs.rejection),
        Quantity(chernoff_limit),
        Quantity(stein_limit),
    )
}
SHORT_NAMES = {"chernoff": "chernoff_limit", "stein": "stein_limit"}


def quantity_named(name: object, field: str, allowed: Collection[str] = QUANTITIES.keys()) -> Quantity:
    """The quantity that an argument names, among the functions' names that are `allowed`.

    The argument may be a short name, so compare the quantity's `name` and not the argument.
    """
    full_name = SHORT_NAMES.get(name, name) if isinstance(name, str) else None
    if full_name is None or full_name not in allowed:
        raise InputError(f"{field} is {name!r}. Use one of: {', '.join(allowed)}.")
    return QUANTITIES[full_name]
