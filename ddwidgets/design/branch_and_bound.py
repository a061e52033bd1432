"""Branch and bound over the one multiplier, for the best proportions of a binary exponent.

Write t for the share of the multipliers that the objective has, and Ψ(t) for the saddle value of
t·D_0 + (1 − t)·D_1 over weights and candidates. The best f_α is the largest (Ψ(t) − (1 − t)λ) / t, and the best
Bayes exponent is the largest Ψ(t). A node is a value of t that has been solved. docs/findings.md derives the bound
on Ψ between two nodes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..exponents import programs
from ..model.batch import Batch
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.minimax import Vertices, best_weights
from ..solver.newton import EXACT_SHARE
from ..solver.program import Indices
from ..solver.reduction import Reduced, structures
from .choices import Choices, tidy

MOST_NODES = 1500  # ends a search that cannot close
LARGEST_NODE = 1 - 1e-9  # nearer to 1, the constraint's multiplier is lost in rounding
CLOSEST_NODES = 1e-7  # relatively; nearer ones give the same bound
# A round of small programs costs little more than one does, so it may as well have many nodes. This many, divided
# by the square of a program's unknowns, double its cost.
ROUND_NUMBERS = 3000
ROUND_WIDTHS = (9, 48)
DESIGNS_A_ROUND = 4  # the best nodes, whose designs are solved exactly
PIECES = 8  # of a Bézier curve; their control points lie closer to it than its own do


class Promise(NamedTuple):
    """The value that a node's saddle point says its designs will reach."""

    value: float
    a: Array
    b: Array


class Nodes(NamedTuple):
    """The solved values of t, in order, and the divergences (2, S, K, n) at their saddle points."""

    shares: Array
    divergences: Array

    def joined(self, shares: Array, divergences: Array) -> "Nodes":
        """With more nodes."""
        every_share = np.append(self.shares, shares)
        order = np.argsort(every_share)
        return Nodes(every_share[order], np.concatenate([self.divergences, divergences], -1)[..., order])


def refine(
    problem: Problem, choices: Choices, bayes: bool, attained: Callable[[], float], slack: Callable[[float], float]
) -> Iterator[tuple[Array, Array, float]]:
    """Yield promising designs (a, b) and an upper bound on all designs, until that is close to `attained()`.

    A bound is close to a value when it is within `slack(value)` of it. The caller has to solve each design, so none
    is yielded until the bound is close to what the nodes themselves promise.
    """
    program = _program(problem, choices, bayes)
    polytopes = [choices.a] if problem.alpha == np.inf else [choices.a, problem.alpha * choices.b]
    vertices = Vertices.of(polytopes)
    if program.layout.exact:  # at λ = 0 one node's types are feasible for every design at once
        saddle = best_weights(program, vertices, np.array([EXACT_SHARE]))
        yield *_designs(choices, saddle.mixtures), float(_support(polytopes, saddle.divergences[0])[0])
        return

    unknowns = len(problem.symbols) + len(vertices.sequence)
    width = int(np.clip(ROUND_NUMBERS / unknowns**2, *ROUND_WIDTHS))
    fresh: Array = 0.01 + 0.96 * np.linspace(0, 1, width) ** 1.3  # closer together where t is small, as optima are
    nodes = Nodes(np.empty(0), np.empty((2, len(polytopes), len(problem.channels), 0)))
    promises: list[Promise] = []
    trusts_promises = True

    def next_nodes(value: float) -> Array:
        more = _split(nodes.shares, np.flatnonzero(ceilings > value + slack(value)), width)
        return more if len(nodes.shares) + len(more) <= MOST_NODES else more[:0]

    while len(fresh):
        saddle = best_weights(program, vertices, fresh)  # whose bounds are on Ψ(t) / t
        values = saddle.lower * fresh if bayes else saddle.lower - (1 - fresh) / fresh * problem.lam
        for i in np.argsort(-values)[:DESIGNS_A_ROUND]:
            promises.append(Promise(values[i], *_designs(choices, saddle.mixtures[:, [i]])))
        nodes = nodes.joined(fresh, saddle.divergences)
        ceilings = _ceilings(polytopes, nodes, None if bayes else problem.lam)

        promised, a, b = zip(*promises, strict=True)
        fresh = next_nodes(max(attained(), *promised)) if trusts_promises else fresh[:0]
        if not len(fresh):
            yield np.vstack(a), np.vstack(b), float(ceilings.max())
            promises, trusts_promises = [], False
            fresh = next_nodes(attained())


def _program(problem: Problem, choices: Choices, bayes: bool) -> Reduced:
    """The program of f_α, at a design that uses every channel. For Bayes, any positive radius will do."""
    a, b = choices.centre()
    program = programs.type_two(Batch.of(problem, {"a": a, "b": b}).chunk(0, 1))
    with np.errstate(all="ignore"):
        ((_, reduced),) = structures(replace(program, radius=np.ones(1)) if bayes else program)
    return reduced


def _designs(choices: Choices, mixtures: Array) -> tuple[Array, Array]:
    """The designs that (P, n) mixtures of the vertices suggest, with and without their tiny shares."""
    of_a, of_b = np.split(mixtures, [len(choices.a)])
    a = np.vstack([tidy(of_a, choices.a), of_a.T @ choices.a])
    if len(of_b):
        return a, np.vstack([tidy(of_b, choices.b), of_b.T @ choices.b])
    everywhere = choices.centre()[1].repeat(len(a), 0)
    if len(choices.b) == 1:
        return a, everywhere
    # Unlimited training need only cover the channels of a.
    stays_within = (a == 0).astype(float) @ (choices.b > 0).T == 0  # (designs, vertices of b)
    counts = stays_within.sum(1, keepdims=True)
    b = np.where(counts > 0, stays_within @ choices.b / np.maximum(counts, 1), everywhere)
    return np.vstack([a, a]), np.vstack([b, everywhere])


def _support(polytopes: list[Array], costs: Array) -> Array:
    """The largest weighted sum of (S, K, n) costs over all designs."""
    return np.sum([(rows @ cost).max(0) for rows, cost in zip(polytopes, costs, strict=True)], 0)


def _ceilings(polytopes: list[Array], nodes: Nodes, lam: float | None) -> Array:
    """An upper bound on the objective in each interval. The ends 0 and 1 borrow their neighbours' types."""
    t = np.concatenate([[0], nodes.shares, [1]])
    cost, statistic = nodes.divergences[..., [0, *range(len(nodes.shares)), -1]]

    def mixed(share: Array, ends: slice) -> Array:
        return share * cost[..., ends] + (1 - share) * statistic[..., ends]

    # The control points of a quadratic Bézier curve that lies above Ψ.
    left, right = slice(None, -1), slice(1, None)
    ends = _support(polytopes, mixed(t, slice(None)))
    middle = _support(polytopes, (mixed(t[right], left) + mixed(t[left], right)) / 2)
    heights = _subdivided(ends[left], middle, ends[right])
    if lam is None:
        return heights.max(0)
    shares = _subdivided(t[left], (t[left] + t[right]) / 2, t[right])
    excess = heights - (1 - shares) * lam
    return np.divide(excess, shares, where=shares > 0, out=np.where(excess > 0, np.inf, 0)).max(0)


def _subdivided(first: Array, middle: Array, last: Array) -> Array:
    """The control points of a quadratic Bézier curve's pieces: its blossom at each knot, and at each pair of them."""
    knots = np.linspace(0, 1, PIECES + 1)[:, None]
    u, v = np.vstack([knots, knots[:-1]]), np.vstack([knots, knots[1:]])
    return (1 - u) * (1 - v) * first + (u + v - 2 * u * v) * middle + u * v * last


def _split(shares: Array, intervals: Indices, width: int) -> Array:
    """About `width` new nodes inside the open intervals: geometric towards the ends, where the optimum may be."""
    t = np.concatenate([[0], shares, [1]])
    low, high = t[intervals], t[intervals + 1]
    pieces = 2 if len(intervals) >= 12 else max(4, width // max(1, len(intervals)))
    steps = np.arange(1, pieces)[:, None] / pieces
    inside = low ** (1 - steps) * high**steps
    towards_zero, towards_one = high / 1000**steps, 1 - (1 - low) / 100**steps
    fresh = np.where(low == 0, towards_zero, np.where(high == 1, towards_one, inside))
    is_useful = (fresh >= EXACT_SHARE) & (fresh <= LARGEST_NODE) & (high - low > CLOSEST_NODES * low)
    return np.setdiff1d(fresh[is_useful], shares)
