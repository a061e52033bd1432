"""Branch and bound over the one multiplier, for the best proportions of a binary exponent.

Write t for the share of the multipliers that the objective has, and Ψ(t) for the saddle value of
t·D_0 + (1 − t)·D_1 over weights and candidates. The best f_α is the largest (Ψ(t) − (1 − t)λ) / t, and the best
Bayes exponent is the largest Ψ(t). docs/findings.md derives the bound on Ψ between two solved values of t.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..exponents import programs
from ..model.batch import Batch
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.minimax import best_weights
from ..solver.reduction import structures
from .choices import Choices, tidy

FIRST_NODES = np.array([0.01, 0.05, 0.15, 0.3, 0.42, 0.55, 0.7, 0.85, 0.97])
SMALLEST = 1e-14
MOST_NODES = 1500


def refine(
    problem: Problem, choices: Choices, bayes: bool, wanted: Callable[[], float]
) -> Iterator[tuple[Array, Array, float]]:
    """Yield promising designs (a, b) and an upper bound on all designs, until that is at most `wanted()`."""
    centre = choices.centre()
    statement = programs.type_two(Batch.of(problem, {"a": centre[0], "b": centre[1]}).chunk(0, 1))
    with np.errstate(all="ignore"):
        _, program = next(structures(replace(statement, level=np.ones(1)) if bayes else statement))
    vertices = [choices.a] if problem.alpha == np.inf else [choices.a, problem.alpha * choices.b]
    nodes: Array = np.empty(0)
    blocks: Array = np.empty((2, len(vertices), len(problem.channels), 0))
    fresh = np.array([SMALLEST]) if program.exact else FIRST_NODES

    while len(fresh) and len(nodes) + len(fresh) <= MOST_NODES:
        found, mixes = best_weights(program, vertices, fresh)
        order = np.argsort(np.append(nodes, fresh))
        nodes, blocks = np.append(nodes, fresh)[order], np.concatenate([blocks, found], -1)[..., order]
        if program.exact:  # at λ = 0 the types are feasible for every design at once
            ceilings = _support(vertices, blocks[0])
        else:
            ceilings = _ceilings(vertices, nodes, blocks, None if bayes else problem.lam)
        a = np.vstack([tidy(mixes[0], choices.a), mixes[0].T @ choices.a])
        b = np.vstack([tidy(mixes[1], choices.b), mixes[1].T @ choices.b]) if len(mixes) > 1 else centre[1]
        if len(mixes) == 1 and len(choices.b) > 1:  # unlimited training need only cover the channels of a
            covering = (choices.b > 0).astype(float) @ (a == 0).T == 0
            b = np.where(covering.any(0)[:, None], (covering / np.maximum(covering.sum(0), 1)).T @ choices.b, b)
            a, b = np.vstack([a, a]), np.vstack([b, centre[1].repeat(len(a), 0)])
        yield a, np.broadcast_to(b, a.shape), float(ceilings.max())
        fresh = np.empty(0) if program.exact else _split(nodes, np.flatnonzero(ceilings > wanted()))


def _support(vertices: list[Array], costs: Array) -> Array:
    """The largest weighted sum of (G, K, n) costs over all designs."""
    return np.sum([(rows @ cost).max(0) for rows, cost in zip(vertices, costs, strict=True)], 0)


def _ceilings(vertices: list[Array], nodes: Array, blocks: Array, lam: float | None) -> Array:
    """An upper bound on the objective in each interval. The ends 0 and 1 borrow their neighbours' types."""
    t = np.concatenate([[0], nodes, [1]])
    cost, statistic = blocks[..., [0, *range(len(nodes)), -1]]

    def mixed(share: Array, ends: slice) -> Array:
        return share * cost[..., ends] + (1 - share) * statistic[..., ends]

    left, right = slice(None, -1), slice(1, None)
    ends = _support(vertices, mixed(t, slice(None)))
    middle = _support(vertices, (mixed(t[right], left) + mixed(t[left], right)) / 2)
    curve = np.array([ends[left], middle, ends[right]])  # control points of a quadratic Bézier curve above Ψ
    shares = np.array([t[left], (t[left] + t[right]) / 2, t[right]])
    knots = np.linspace(0, 1, 9)  # the control points of its pieces hug it more closely
    u, v = np.append(knots, knots[:-1]), np.append(knots, knots[1:])
    pieces = np.column_stack([(1 - u) * (1 - v), u + v - 2 * u * v, u * v])
    curve, shares = pieces @ curve, pieces @ shares
    if lam is None:
        return curve.max(0)
    excess = curve - (1 - shares) * lam
    return np.where(shares > 0, excess / np.where(shares > 0, shares, 1), np.where(excess > 0, np.inf, 0)).max(0)


def _split(nodes: Array, intervals: np.ndarray) -> Array:
    """New nodes inside the open intervals: geometric towards the ends, where the optimum may lie very close."""
    t = np.concatenate([[0], nodes, [1]])
    low, high = t[intervals], t[intervals + 1]
    steps = np.array([1, 2, 3] if len(intervals) < 12 else [2])[:, None] / 4
    fresh = low * (high / np.maximum(low, 1e-300)) ** steps
    fresh = np.where(low == 0, high * 1e-3**steps, np.where(high == 1, 1 - (1 - low) * 1e-2**steps, fresh))
    return np.setdiff1d(fresh[(fresh >= SMALLEST) & (fresh <= 1 - 1e-9) & (high - low > 1e-7 * low)], nodes)
