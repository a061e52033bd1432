"""The paper's claims about the best proportions, whichever way they fall. docs/findings.md explains them."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import linprog

import ddwidgets as dd
from ddwidgets.design.ascent import pair_solutions

from .cases import hard, mild_problem, seeds


def test_conjecture_5_is_false():
    problem, corners = dd.preset("mixing wins"), np.eye(2)
    assert all(map(dd.in_class_vi, problem.channels))
    for backend in ("newton", "cvxpy"):
        alone = dd.f_alpha(problem, a=corners[:, None], b=corners, backend=backend)
        assert dd.f_alpha(problem, backend=backend).lower > alone.upper.max() + 0.018
    clarabel = [dd.cvxpy_problem(problem.replace(a=a, b=b)).solve("CLARABEL") for a in corners for b in corners]
    assert clarabel == pytest.approx([0.722019139, 0, 0.086007121, 0.722019139], abs=1e-6)
    assert dd.cvxpy_problem(problem).solve("CLARABEL") == pytest.approx(0.740329678, abs=1e-6)
    best = dd.best_proportions(problem)
    assert best.value - 1e-8 <= 0.750001439 <= best.upper


@given(hard)
def test_corollary_3_one_channel_is_best_with_unlimited_training(problem):
    single = np.eye(len(problem.channels))
    alone = dd.f_alpha(problem, alpha=np.inf, a=single, b=single).value.max()
    assert dd.best_proportions(problem, alpha=np.inf).upper == pytest.approx(alone, rel=1e-7, abs=1e-6)


@given(seeds)
def test_corollary_10_one_channel_is_best_for_binary_rejection(seed):
    problem, single = mild_problem(seed).replace(alpha=np.inf), np.eye(3)
    problem = problem.replace(lam=1.2 * dd.chernoff_limit(problem).value)  # every exponent is then finite
    alone = dd.rejection_exponents(problem, a=single, b=single).value.max(0)
    a, b = np.random.default_rng(seed).dirichlet(np.full(3, 0.5), (2, 50))
    assert np.all(dd.rejection_exponents(problem, a=a, b=b).lower <= alone + 1e-8)
    best = dd.best_proportions(problem, "rejection_exponents", hypothesis=seed % 2)
    assert best.certified
    assert best.value == pytest.approx(alone[seed % 2], abs=1e-6)


def test_section_2e2_at_fixed_b_the_best_a_need_not_be_a_corner():
    noisy = [0.9 * dd.quantizer(row) + 0.05 for row in ([0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1])]
    problem = dd.preset("three sensors").replace(channels=noisy)
    best = dd.best_proportions(problem, b=[1 / 3] * 3)
    assert best.lower > best.corner.upper + 0.01


@pytest.mark.parametrize("seed", range(20))
def test_one_rejection_exponent_never_needs_four_channels(seed):
    """From any design, the linear program of its multipliers gives one as good on at most three channels."""
    problem = mild_problem(seed, 3, 8, channels=4).replace(alpha=np.inf)
    furthest = dd.lambda_0(problem, distributions=problem.distributions[[[0, 1], [0, 2], [1, 2]]]).value.max()
    problem = problem.replace(lam=1.05 * furthest)  # every pair then has finite multipliers
    found = pair_solutions(problem, seed % 3, problem.a, problem.b)
    slopes = (found.marginals[0] - problem.lam * found.multipliers[1:].sum(0) * (found.value > 0)).T
    assert np.all(slopes @ problem.a >= found.value.min() - 1e-7)
    vertex = linprog([0, 0, 0, 0, -1], np.c_[-slopes, np.ones(3)], np.zeros(3), [[1, 1, 1, 1, 0]], [1]).x[:4]
    assert np.count_nonzero(vertex) <= 3
    assert dd.rejection_exponents(problem, a=vertex, b=vertex).value[seed % 3] >= found.value.min() - 1e-7


def test_the_worst_rejection_exponent_can_need_all_four():
    rows = np.array([[0.01, 0.56, 0.03], [0.56, 0.01, 0.03], [0.66, 0.97, 0.11], [0.97, 0.66, 0.11]])
    problem = dd.Problem(np.eye(3), np.stack([rows, 1 - rows], -1), alpha=np.inf, lam=0.62)
    assert dd.rejection_exponents(problem, a=[0.31, 0.31, 0.19, 0.19]).lower.min() > 0.035

    # Each pair's value is convex in a, so on a triangle it is at most its largest value at a vertex.
    triangles = [np.eye(4)[list(face)] for face in combinations(range(4), 3)]
    while triangles:
        x, y, z = corners = triangles.pop()
        if np.max([pair_solutions(problem, None, a, problem.b).upper for a in corners], 0).min() > 0.03:
            assert np.abs(x - y).max() > 1e-3
            u, v, w = (x + y) / 2, (y + z) / 2, (z + x) / 2
            triangles += [(x, u, w), (u, y, v), (w, v, z), (u, v, w)]
