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
HUGE = 1e6  # stands for an infinite value, which SLSQP cannot take
LEAST_SCALE = 1e-9  # for a start whose exponent is 0
SLSQP_OPTIONS = {"maxiter": 40, "ftol": 1e-9}  # a climb that takes longer is on a ridge, which shaking follows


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
    """Two designs near a local maximum, with and without the tiny shares. `start` mixes the vertices of a and b.

    The exponent is the least of the pairs' values. So SLSQP maximises a height, which is the last unknown, and keeps
    it below each of them.
    """
    split, size = len(choices.a), len(start)
    cache: dict[bytes, tuple[Array, Array]] = {}

    def mixtures(unknowns: Array) -> list[Array]:
        parts = np.split(np.maximum(unknowns[:size], 0) + INSIDE, [split])
        return [part / part.sum() for part in parts]

    def solved(unknowns: Array) -> tuple[Array, Array]:
        if (key := unknowns[:size].tobytes()) not in cache:
            cache[key] = _values_and_gradients(problem, choices, hypothesis, *mixtures(unknowns))
        return cache[key]

    scale = float(np.clip(solved(start)[0].min(), LEAST_SCALE, HUGE))  # so that the height starts at 1

    def room(unknowns: Array) -> Array:
        return np.minimum(solved(unknowns)[0] / scale, HUGE) - unknowns[-1]

    def room_gradient(unknowns: Array) -> Array:
        gradients = solved(unknowns)[1] / scale
        return np.column_stack([gradients, -np.ones(len(gradients))])

    sums = np.zeros((2, size + 1))
    sums[0, :split] = sums[1, split:size] = 1
    minimize(  # type: ignore[call-overload]
        lambda unknowns: (-unknowns[-1], -np.eye(size + 1)[-1]),
        np.append(start, 1),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * size + [(0, None)],
        constraints=[
            {"type": "ineq", "fun": room, "jac": room_gradient},
            {"type": "eq", "fun": lambda unknowns: sums @ unknowns - 1, "jac": lambda _: sums},
        ],
        options=SLSQP_OPTIONS,
    )
    best_seen = max(cache, key=lambda key: cache[key][0].min())
    of_a, of_b = mixtures(np.frombuffer(best_seen))
    a = np.vstack([tidy(of_a[:, None], choices.a), of_a @ choices.a])
    b = np.vstack([tidy(of_b[:, None], choices.b), of_b @ choices.b])
    return a, b


def _values_and_gradients(
    problem: Problem, choices: Choices, hypothesis: int | None, of_a: Array, of_b: Array
) -> tuple[Array, Array]:
    """Each pair's value and, by the envelope theorem, its gradient in the mixtures of the vertices."""
    found = pair_solutions(problem, hypothesis, of_a @ choices.a, of_b @ choices.b)
    in_b = found.marginals[1:].sum(0) * (problem.alpha if problem.alpha < np.inf else 0)
    gradients = np.vstack([choices.a @ found.marginals[0], choices.b @ in_b]).T
    return found.value, np.where(np.isfinite(found.value)[:, None], gradients, 0)
