"""Solve programs with a named backend, and refuse any answer that is not certified."""

from typing import Literal

import numpy as np

from ..model.validation import InputError
from . import newton
from .program import STIFF, STIFF_ACCURACY, CertificationError, Indices, Program, Solution, certified

Backend = Literal["newton", "cvxpy"]


def solve(program: Program, backend: Backend = "newton") -> tuple[Solution, Indices]:
    """The certified least of each set of rivals, and which rival that is."""
    if backend not in ("newton", "cvxpy"):
        raise InputError(f'backend is {backend!r}. Use "newton" or "cvxpy".')
    solution, rivals = newton.solve(program), program.rivals
    winners = np.arange(program.size)
    if rivals > 1:
        winners = winners[::rivals] + solution.upper.reshape(-1, rivals).argmin(1)
        lower = solution.lower.reshape(-1, rivals).min(1)
        solution = Solution(*(x.take(winners, -1) for x in solution))._replace(lower=lower)
    closed = certified(solution.lower, solution.upper)
    if not closed.all():
        weight = np.where(np.isinf(program.weights), 1e10, program.weights).max((0, 1))
        stiff = np.broadcast_to(weight, program.size)[winners] * solution.multipliers.sum(0) > STIFF
        closed |= stiff & (solution.upper <= solution.lower + STIFF_ACCURACY * np.maximum(1, solution.lower))
        if not closed.all():
            raise _failure("The bracket did not close", solution, int(np.argmin(closed)))
    if backend == "cvxpy":
        for i in range(len(winners)):
            solution.value[i] = _clarabel(program.take(winners[i : i + 1]), solution, i)
    return solution, winners % rivals


def _clarabel(program: Program, certificate: Solution, i: int) -> float:
    """Clarabel proves nothing about its answer, so it counts only if it lands on the certified bracket."""
    from . import conic  # imports CVXPY, which is slow

    value, lower, upper = (float(x[i]) for x in certificate[:3])
    margin = STIFF_ACCURACY * min(max(1, value), 1e300)
    cause = "Clarabel did not converge"
    for found in conic.optima(program):
        if lower - margin <= found <= upper + margin:
            return min(max(found, lower), upper) if value else 0.0
        cause = f"Clarabel's answer, {found:.10g}, is inaccurate"
    raise _failure(f'{cause}; use backend="newton"', certificate, i)


def _failure(cause: str, solution: Solution, i: int) -> CertificationError:
    lower, upper = float(solution.lower[i]), float(solution.upper[i])
    return CertificationError(f"{cause}. The value lies in [{lower:.10g}, {upper:.10g}] nats.", lower, upper)
