"""The second backend: one program as an exponential-cone problem, for CVXPY and Clarabel."""

import warnings
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from .linear import forward
from .program import Program

# Clarabel stalls on some exponential cones at tight tolerances, and a shorter step then usually gets through.
ATTEMPTS = (
    {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10},
    {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10, "max_step_fraction": 0.8},
    {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12, "max_step_fraction": 0.9},
    {"max_step_fraction": 0.8},
)


def build(program: Program) -> cp.Problem:
    """The first program of a batch, written out term by term with none of the Newton method's reductions.

    The variables are `type_g_k`, for each group and channel of finite positive weight, and `candidate_v`.
    """
    known = forward(program.channels, program.sources) if program.observed is None else program.observed
    channels, weights, level = program.channels[..., 0], program.weights[..., 0], program.level[0]
    candidates = [cp.Variable(channels.shape[1], nonneg=True, name=f"candidate_{v}") for v in range(program.candidates)]
    constraints = [cp.sum(candidate) == 1 for candidate in candidates]
    totals: list[Any] = [cp.Constant(0)] * len(program.terms)
    exact = program.goal == "constrained" and level == 0
    for (g, k), weight in np.ndenumerate(weights):
        if weight == 0:
            continue
        outputs = [
            known[x, k, :, 0] if x < len(known) else candidates[x - len(known)] @ channels[k]
            for x in program.terms[:, g]
        ]
        if weight == np.inf:
            constraints += [cp.Constant(0) + outputs[0] == other for other in outputs[1:]]
            continue
        possible = np.all([y > 0 if isinstance(y, np.ndarray) else channels[k].any(0) for y in outputs], 0)
        if program.goal == "fit":
            observed = cp.Constant(outputs[0])
        else:
            observed = cp.Variable(len(possible), nonneg=True, name=f"type_{g}_{k}")
            constraints.append(cp.sum(observed) == 1)
        if not possible.all():
            constraints.append(observed[~possible] == 0)
        for t, output in enumerate(outputs):
            if exact and t > 0:  # a divergence of at most 0 has no interior, which a cone solver needs
                constraints.append(observed == output)
            elif possible.any():
                totals[t] = totals[t] + weight * cp.sum(cp.rel_entr(observed[possible], output[possible]))
    if program.goal == "constrained":
        return cp.Problem(cp.Minimize(totals[0]), constraints + [total <= level for total in totals[1:]])
    return cp.Problem(cp.Minimize(totals[1] if program.goal == "fit" else cp.maximum(*totals)), constraints)


def optima(program: Program) -> Iterator[float]:
    """Clarabel's own optimum of one program, `inf` if infeasible, from each attempt that claims success."""
    for settings in ATTEMPTS:
        problem = build(program)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the status says the same
            try:
                problem.solve(solver=cp.CLARABEL, **settings)
            except cp.SolverError:
                continue
        if problem.status in (cp.OPTIMAL, cp.INFEASIBLE):
            yield float(problem.solution.opt_val)
