"""The one table of quantities, for every function that takes a quantity's name, and their programs for CVXPY."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Batch, Chunk
from ..model.names import HYPOTHESES, Lookup
from ..model.problem import Problem
from ..model.validation import InputError
from ..solver.program import Program
from . import programs
from .binary import bayes_exponent, chernoff_limit, f_alpha, g_alpha, hoeffding_exponent, stein_limit
from .rejection import rejection_exponents
from .results import Result, reported
from .sweep import binary_batch

if TYPE_CHECKING:
    import cvxpy as cp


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


def cvxpy_problem(
    problem: Problem, quantity: str = "f_alpha", *, hypothesis: int | str = 0, pair: Sequence[int | str] = (0, 1)
) -> "cp.Problem":
    """The unsolved `cvxpy.Problem` behind a quantity, to inspect or to constrain further.

    Its `var_dict` holds `type_0_k` (the test type on channel k), `type_1_k` (the training type) and
    `candidate_0`. For "rejection_exponents" it is the program of one `hypothesis` and one `pair`, whose
    training types are `type_1_k` and `type_2_k`. What you solve yourself carries no certificate.

    >>> import cvxpy as cp
    >>> base = cvxpy_problem(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    >>> extra = base.var_dict["type_0_0"][0] >= 0.7
    >>> print(f"{cp.Problem(base.objective, [*base.constraints, extra]).solve():.4f}")
    1.0559
    """
    from ..solver import conic  # imports CVXPY, which is slow

    state = quantity_named(quantity, "quantity", [name for name, own in QUANTITIES.items() if own.program]).program
    assert state is not None
    if quantity != "rejection_exponents":
        return conic.build(state(binary_batch(quantity, problem, {}).chunk(0, 1)))
    chunk = Batch.of(problem, {}).chunk(0, 1)
    hypotheses = Lookup(problem.hypotheses, HYPOTHESES)
    chosen = sorted(hypotheses.choice(member, "pair") for member in pair)
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"pair is {pair!r}. Use two different hypotheses.")
    roles = np.array([hypotheses.choice(hypothesis, "hypothesis"), *chosen])
    return conic.build(programs.one_rejection(chunk, roles))
