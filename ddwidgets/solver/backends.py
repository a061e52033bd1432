"""Solve programs with a named backend, and say which answers keep the promise."""

from typing import Literal, NamedTuple

import numpy as np

from ..model.validation import Array, InputError
from . import newton
from .program import ACCURACY, CertificationError, Indices, Mask, Program, Solution, is_within

Backend = Literal["newton", "cvxpy"]

STIFF = 1e13  # weight × multiplier, past which rounding sets the limit
STIFF_ACCURACY = 1e-6  # the promise there
INFINITE_WEIGHT = 1e10  # what an equality counts as, in that product
CONIC_ACCURACY = 1e-4  # the promise of the second backend, which has neither our scaling nor our tolerances


class Solved(NamedTuple):
    """The least of each set of rivals, which rival that is, and whether its bracket is as narrow as promised."""

    solution: Solution
    winners: Indices
    certified: Mask


def check_backend(backend: object) -> None:
    """Refuse an unknown backend."""
    if backend not in ("newton", "cvxpy"):
        raise InputError(f'backend is {backend!r}. Use "newton" or "cvxpy".')


def solve_each(program: Program, backend: Backend = "newton", warm: Array | None = None) -> Solution:
    """A true bracket for every program, however wide. Only Newton's method uses a `warm` start."""
    check_backend(backend)
    if backend == "newton":
        return newton.solve(program, warm)
    from . import clarabel  # imports CVXPY, which is slow

    return clarabel.solve(program)


def solve(program: Program, backend: Backend = "newton", warm: Array | None = None) -> Solved:
    """Solve, and keep the least of each set of rivals."""
    solution, rivals = solve_each(program, backend, warm), program.rivals
    places = np.arange(0, program.size, rivals)
    if rivals > 1:
        places = places + solution.upper.reshape(-1, rivals).argmin(1)
        lower = solution.lower.reshape(-1, rivals).min(1)
        solution = Solution(*(field.take(places, -1) for field in solution))._replace(lower=lower)
    certified = is_within(solution.lower, solution.upper, ACCURACY if backend == "newton" else CONIC_ACCURACY)
    if not certified.all():
        heaviest = np.where(np.isinf(program.weights), INFINITE_WEIGHT, program.weights).max((0, 1))
        is_stiff = np.broadcast_to(heaviest, program.size)[places] * solution.multipliers.sum(0) > STIFF
        certified |= is_stiff & is_within(solution.lower, solution.upper, STIFF_ACCURACY)
    return Solved(solution, places % rivals, certified)


def solve_certified(program: Program, backend: Backend = "newton", warm: Array | None = None) -> Solution:
    """The same, for a caller that can use only narrow brackets."""
    solution, _, certified = solve(program, backend, warm)
    if not certified.all():
        i = int(certified.argmin())
        raise open_bracket(float(solution.lower[i]), float(solution.upper[i]), backend)
    return solution


def open_bracket(lower: float, upper: float, backend: Backend) -> CertificationError:
    """The error for a bracket that is wider than promised."""
    cause = "The bracket did not close" if backend == "newton" else 'Clarabel is inaccurate here; use backend="newton"'
    return CertificationError(f"{cause}. The value lies in [{lower:.10g}, {upper:.10g}].", lower, upper)
