"""Good proportions for a rejection exponent, by local ascent, and a bound on how good any can be."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from ..exponents import programs
from ..model.batch import Batch
from ..model.problem import Problem
from ..model.validation import Array
from ..solver import newton
from ..solver.program import Solution
from .choices import Choices, tidy

INSIDE = 1e-7  # the ascent keeps this much on every vertex, so that every channel has a gradient


def pair_solutions(problem: Problem, hypothesis: int | None, a: Array, b: Array) -> Solution:
    """Every program whose least value is the exponent, for one design, with none pruned."""
    program = programs.rejection(Batch.of(problem, {"a": a, "b": b}).chunk(0, 1))
    if hypothesis is not None:
        program = program.take(hypothesis * program.rivals + np.arange(program.rivals))
    return newton.solve(replace(program, rivals=1))


def ceiling(problem: Problem, choices: Choices, hypothesis: int | None) -> float:
    """No design beats this. With unlimited training each pair's value is convex in a, so a vertex attains it."""
    unlimited, covered = problem.replace(alpha=np.inf), choices.centre()[1][0]
    if len(choices.a) > 1 and (covered[choices.a.any(0)] == 0).any():
        covered = np.full(len(covered), 1 / len(covered))  # convexity needs every test channel trained
    return float(np.max([pair_solutions(unlimited, hypothesis, a, covered).upper for a in choices.a], 0).min())


def climb(problem: Problem, choices: Choices, hypothesis: int | None, start: Array) -> tuple[Array, Array]:
    """Two designs near a local maximum, with and without the tiny shares. `start` mixes the vertices of a and b."""
    split, size = len(choices.a), len(start)
    cache: dict[bytes, tuple[Array, Array]] = {}

    def mixes(x: Array) -> list[Array]:
        return [part / part.sum() for part in np.split(np.maximum(x[:size], 0) + INSIDE, [split])]

    def pairs(x: Array) -> tuple[Array, Array]:
        """Each pair's value and, by the envelope theorem, its gradient."""
        if (key := x[:size].tobytes()) not in cache:
            p, q = mixes(x)
            found = pair_solutions(problem, hypothesis, p @ choices.a, q @ choices.b)
            training = found.marginals[1:].sum(0) * (problem.alpha if problem.alpha < np.inf else 0)
            gradient = np.vstack([choices.a @ found.marginals[0], choices.b @ training]).T
            finite = np.isfinite(found.value)
            cache[key] = (np.where(finite, found.value, 1e6 * scale), np.where(finite[:, None], gradient, 0))
        return cache[key]

    scale = 1.0
    scale = max(float(pairs(start)[0].min()), 1e-9)
    sums = np.array([np.arange(size + 1) < split, (np.arange(size + 1) >= split) & (np.arange(size + 1) < size)], float)
    below = {
        "type": "ineq",
        "fun": lambda x: pairs(x)[0] / scale - x[-1],
        "jac": lambda x: np.column_stack([pairs(x)[1] / scale, -np.ones(len(pairs(x)[0]))]),
    }
    constraints = [below, {"type": "eq", "fun": lambda x: sums @ x - 1, "jac": lambda _: sums}]
    minimize(  # type: ignore[call-overload]
        lambda x: (-x[-1], -np.eye(size + 1)[-1]),
        np.append(start, 1),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * size + [(0, None)],
        constraints=constraints,
        options={"maxiter": 40, "ftol": 1e-9},
    )
    p, q = mixes(np.frombuffer(max(cache, key=lambda key: cache[key][0].min())))
    return np.vstack([tidy(p[:, None], choices.a), p @ choices.a]), np.vstack(
        [tidy(q[:, None], choices.b), q @ choices.b]
    )
