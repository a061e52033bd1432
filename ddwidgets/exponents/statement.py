"""Hand a quantity's program to users as a CVXPY problem."""

from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from ..model.batch import Batch
from ..model.names import HYPOTHESES, Lookup
from ..model.problem import Problem
from ..model.validation import InputError
from ..solver import conic
from . import programs
from .quantities import QUANTITIES, quantity_named
from .sweep import binary_batch

STATED = [name for name, quantity in QUANTITIES.items() if quantity.program]


def cvxpy_problem(
    problem: Problem, quantity: str = "f_alpha", *, hypothesis: int | str = 0, pair: Sequence[int | str] = (0, 1)
) -> cp.Problem:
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
    state = quantity_named(quantity, "quantity", STATED).program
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
