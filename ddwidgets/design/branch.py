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

SMALLEST = 1e-14
MOST_NODES = 1500
# A round of small programs costs little more than one does, so it may as well have many nodes. This many, divided
# by the square of a program's unknowns, double its cost.
ROUND_NUMBERS = 3000
DESIGNS_A_ROUND = 4  # the best nodes, whose designs are solved exactly


def refine(
    problem: Problem, choices: Choices, bayes: bool, attained: Callable[[], float], slack: Callable[[float], float]
) -> Iterator[tuple[Array, Array, float]]:
    """Yield promising designs (a, b) and an upper bound on all designs, until that is close to `attained()`.

    A bound is close to a value when it is within `slack(value)` of it. The caller has to solve each design, so none
    is yielded until the bound is close to what the nodes themselves promise.
    """
    centre = choices.centre()
    statement = programs.type_two(Batch.of(problem, {"a": centre[0], "b": centre[1]}).chunk(0, 1))
    with np.errstate(all="ignore"):
        _, program = next(structures(replace(statement, level=np.ones(1)) if bayes else statement))
    vertices = [choices.a] if problem.alpha == np.inf else [choices.a, problem.alpha * choices.b]
    nodes: Array = np.empty(0)
    blocks: Array = np.empty((2, len(vertices), len(problem.channels), 0))
    unknowns = len(problem.symbols) + sum(map(len, vertices))
    width = int(np.clip(ROUND_NUMBERS / unknowns**2, 9, 48))
    fresh = np.array([SMALLEST]) if program.exact else 0.01 + 0.96 * np.linspace(0, 1, width) ** 1.3

    promising: list[tuple[float, Array, Array]] = []
    trusts_promises = not program.exact

    while len(fresh):
        found, mixes, saddle = best_weights(program, vertices, fresh)
        promises = saddle * fresh if bayes else saddle - (1 - fresh) / fresh * problem.lam  # saddle is Ψ(t) / t
        for i in np.argsort(-promises)[:DESIGNS_A_ROUND]:
            promising.append((promises[i], *_designs(choices, [mix[:, [i]] for mix in mixes])))
        order = np.argsort(np.append(nodes, fresh))
        nodes, blocks = np.append(nodes, fresh)[order], np.concatenate([blocks, found], -1)[..., order]
        if program.exact:  # at λ = 0 the types are feasible for every design at once
            ceilings = _support(vertices, blocks[0])
        else:
            ceilings = _ceilings(vertices, nodes, blocks, None if bayes else problem.lam)

        def next_nodes(value: float, nodes: Array = nodes, ceilings: Array = ceilings) -> Array:
            more = _split(nodes, np.flatnonzero(ceilings > value + slack(value)), width)
            return more[:0] if program.exact or len(nodes) + len(more) > MOST_NODES else more

        promised, a, b = zip(*promising, strict=True)
        fresh = next_nodes(max(attained(), *promised)) if trusts_promises else fresh[:0]
        if not len(fresh):
            yield np.vstack(a), np.vstack(b), float(ceilings.max())
            promising, trusts_promises, fresh = [], False, next_nodes(attained())


def _designs(choices: Choices, mixes: list[Array]) -> tuple[Array, Array]:
    """The designs that mixtures of the vertices suggest, with and without their tiny shares."""
    a = np.vstack([tidy(mixes[0], choices.a), mixes[0].T @ choices.a])
    if len(mixes) > 1:
        return a, np.vstack([tidy(mixes[1], choices.b), mixes[1].T @ choices.b])
    everywhere = choices.centre()[1].repeat(len(a), 0)
    if len(choices.b) == 1:
        return a, everywhere
    covering = (choices.b > 0).astype(float) @ (a == 0).T == 0  # unlimited training need only cover the channels of a
    b = np.where(covering.any(0)[:, None], (covering / np.maximum(covering.sum(0), 1)).T @ choices.b, everywhere)
    return np.vstack([a, a]), np.vstack([b, everywhere])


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


def _split(nodes: Array, intervals: np.ndarray, width: int) -> Array:
    """About `width` new nodes inside the open intervals: geometric towards the ends, where the optimum may be."""
    t = np.concatenate([[0], nodes, [1]])
    low, high = t[intervals], t[intervals + 1]
    pieces = 2 if len(intervals) >= 12 else max(4, width // max(1, len(intervals)))
    steps = np.arange(1, pieces)[:, None] / pieces
    fresh = low * (high / np.maximum(low, 1e-300)) ** steps
    fresh = np.where(low == 0, high * 1e-3**steps, np.where(high == 1, 1 - (1 - low) * 1e-2**steps, fresh))
    return np.setdiff1d(fresh[(fresh >= SMALLEST) & (fresh <= 1 - 1e-9) & (high - low > 1e-7 * low)], nodes)
