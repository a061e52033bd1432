"""Derivatives against finite differences, and the panel that uses them."""

import numpy as np
import pytest
from hypothesis import given

import ddwidgets as dd
from benchmarks.hard_problems import extreme_problem, hard_problem
from ddwidgets.exponents.quantities import QUANTITIES

from .cases import mild_problem, seeds

STEP = 2e-4


def direction(rng, rows):
    """A change that keeps each row's sum and its zeros."""
    change = rows * rng.standard_normal(rows.shape)
    return change - rows * change.sum(-1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("changes", [{}, {"alpha": np.inf, "b": [1, 0, 0]}, {"lam": 0}], ids=str)
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_derivatives_match_finite_differences(quantity, changes, seed):
    problem = mild_problem(seed, 3 if quantity == "rejection_exponents" else 2).replace(**changes)
    slopes, rng = dd.sensitivities(problem, quantity), np.random.default_rng(seed)

    def check(predicted, fields):
        low, high = (np.min(QUANTITIES[quantity].compute(problem, **fields(h)).value) for h in (-STEP, STEP))
        measured = 0 if low == high else (high - low) / (2 * STEP)
        assert predicted == pytest.approx(measured, rel=2e-3, abs=5e-5)

    for name in ("alpha", "lam"):
        if 0 < (now := getattr(problem, name)) < np.inf:
            check(getattr(slopes, name) * now, lambda h, name=name, now=now: {name: now * (1 + h)})
    for name in ("a", "b", "distributions"):
        now = getattr(problem, name)
        change = direction(rng, now)
        check(
            (getattr(slopes, name) * change).sum(),
            lambda h, name=name, now=now, change=change: {name: now + h * change},
        )
    moves = [direction(rng, channel) for channel in problem.channels]
    predicted = sum((own * move).sum() for own, move in zip(slopes.channels, moves, strict=True))
    check(predicted, lambda h: {"channels": [w + h * move for w, move in zip(problem.channels, moves, strict=True)]})


def test_kinks_and_edges():
    problem = dd.Problem([[0.7, 0.2, 0.1], [0.4, 0.6, 0]], lam=0.15)
    assert dd.sensitivities(problem).distributions[1, 2] == -np.inf
    assert dd.sensitivities(dd.preset("gutman"), lam=0).lam == -np.inf
    assert not dd.sensitivities(problem, lam=50).table()["derivative"].any()
    twins = dd.preset("gutman")
    twins = dd.Problem(twins.distributions, [twins.channels[0]] * 2)
    named, other = dd.sensitivities(twins, "chernoff").channels
    assert named.any()
    assert not other.any()


@given(seeds)
def test_no_nan_and_the_right_signs_on_hard_problems(seed):
    quantity = list(QUANTITIES)[seed % len(QUANTITIES)]
    slopes = dd.sensitivities((hard_problem if seed % 2 else extreme_problem)(seed), quantity)
    assert not slopes.table()["derivative"].isna().any()
    assert slopes.alpha >= -1e-9
    assert slopes.lam <= 0


@pytest.mark.parametrize("kind", [dd.ExponentExplorer, dd.ChernoffExplorer, dd.RejectionExplorer])
def test_the_panel_draws_every_preset(kind):
    explorer = kind(panels=["sensitivity"])
    for name in kind.PRESETS:
        explorer.problem = dd.preset(name)
        changes, misjudged = (explorer.table(f"sensitivity {part}") for part in ("changes", "misjudged"))
        assert not changes.isna().any(axis=None)
        if 0 < (value := np.min(explorer.result.value)) < np.inf:
            assert misjudged.iloc[0, 1] == pytest.approx(value, abs=1e-7)
    explorer.close()


def test_the_panel_shows_solved_gains():
    explorer = dd.ExponentExplorer(panels=["sensitivity"])
    gains, problem = explorer.table("sensitivity changes").set_index("change").iloc[:, 0], explorer.problem
    assert gains.is_monotonic_decreasing
    assert gains["λ 10% lower"] == pytest.approx(dd.f_alpha(problem, lam=0.9 * problem.lam) - explorer.result)
    explorer.close()
