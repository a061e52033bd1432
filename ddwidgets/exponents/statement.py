"""Hand a quantity's program to users as a CVXPY problem."""

from typing import Any

import numpy as np

from ..model.batch import Batch
from ..model.problem import Problem
from ..model.validation import InputError, whole_number
from ..solver import conic
from . import programs
from .sweep import binary_batch

BINARY = {
    "f_alpha": programs.type_two,
    "bayes_exponent": programs.bayes,
    "hoeffding_exponent": programs.hoeffding,
    "g_alpha": programs.separation,
}


def cvxpy_problem(
    problem: Problem, quantity: str = "f_alpha", *, hypothesis: int = 0, pair: tuple[int, int] = (0, 1)
) -> Any:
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
    if quantity in BINARY:
        return conic.build(BINARY[quantity](binary_batch(quantity, problem, {}).chunk(0, 1)))
    if quantity != "rejection_exponents":
        raise InputError(f"quantity is {quantity!r}. Use one of: {', '.join(BINARY)}, rejection_exponents.")
    batch = Batch.of(problem, {})
    pairs = programs.pairs(batch.hypotheses).tolist()
    if sorted(pair) not in pairs:
        raise InputError(f"pair is {pair!r}. Use two different hypotheses below {batch.hypotheses}.")
    number = whole_number(hypothesis, "hypothesis", 0, batch.hypotheses - 1) * len(pairs) + pairs.index(sorted(pair))
    return conic.build(programs.rejection(batch.chunk(0, 1)).take(np.array([number])))
