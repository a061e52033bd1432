"""Best proportions, best quantizers, sensors and the training budget."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from scipy import stats

import ddwidgets as dd
from benchmarks.hard_problems import hard_distribution
from ddwidgets.design import counterexamples, quantizers

from .cases import hard, mild_problem, seeds
from .gestures import bar, drag


@given(hard, seeds)
def test_no_design_passes_the_bound(problem, seed):
    rng, count = np.random.default_rng(seed), len(problem.channels)
    costs = rng.random(count)
    options = [{}, {"a": problem.a}, {"b": problem.b}, {"costs": costs, "budget": costs.mean()}][seed % 4]
    criterion, quantity = [("f_alpha", dd.f_alpha), ("bayes_exponent", dd.bayes_exponent)][seed // 4 % 2]
    best = dd.best_proportions(problem, criterion, **options)
    assert best.certified
    assert best.corner.value - 1e-6 <= best.value <= best.upper <= best.value + 1e-6 * max(1, best.value / 20)
    assert quantity(best.problem).value == pytest.approx(best.value, rel=1e-8, abs=1e-8)
    a, b = rng.dirichlet(np.full(count, 0.3), (2, 300))
    a, b = np.vstack([a, 0.99 * best.a + 0.01 * a]), np.vstack([b, 0.99 * best.b + 0.01 * b])
    if "costs" in options:
        assert max(best.a @ costs, best.b @ costs) <= costs.mean() + 1e-12
        a, b = (x[np.maximum(a @ costs, b @ costs) <= costs.mean()] for x in (a, b))
    for name in {"a", "b"} & options.keys():
        assert getattr(best, name) == pytest.approx(options[name], abs=1e-14)
    assert np.all(quantity(problem, a=options.get("a", a), b=options.get("b", b)).lower <= best.upper + 1e-10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1, 2, 3]}, "both"),
        ({"costs": [1, 2], "budget": 2}, "each of the 3"),
        ({"costs": [2, 2, 3], "budget": 1}, "cheapest"),
        ({"costs": [1, 2, 3], "budget": 2, "a": [0, 0, 1]}, "over the budget"),
        ({"criterion": "stein"}, "Use one of"),
        ({"hypothesis": 1}, "rejection"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(dd.InputError, match=message):
        dd.best_proportions(dd.preset("three sensors"), **options)


@pytest.mark.parametrize("hypothesis", [None, 2])
def test_rejection_design_beats_a_random_search_and_says_it_is_not_certified(hypothesis):
    problem = dd.preset("three classes")
    best = dd.best_proportions(problem, "rejection_exponents", hypothesis=hypothesis)
    a, b = np.random.default_rng(1).dirichlet(np.ones(3), (2, 500))
    values = dd.rejection_exponents(problem, a=a, b=b).value
    assert (values.min(1) if hypothesis is None else values[:, hypothesis]).max() < best.value <= best.upper
    assert "not certified" in repr(best)


@given(seeds)
def test_best_quantizer_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    levels, criterion = 2 + seed % 2, list(quantizers.CRITERIA)[seed // 2 % 4]
    table = [hard_distribution(rng, 5), hard_distribution(rng, 5)]
    problem = dd.Problem(table, alpha=10 ** rng.uniform(-1, 2), lam=10 ** rng.uniform(-3, -0.5))
    every = np.eye(levels)[list(product(range(levels), repeat=5))][:, None]
    best = dd.best_quantizer(problem, levels, criterion)
    assert best.certified
    expected = quantizers.QUANTITIES[criterion].compute(problem, channels=every).value.max()
    assert best.value == pytest.approx(expected, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("criterion", quantizers.CRITERIA)
def test_a_search_too_large_to_finish_is_labelled(criterion, monkeypatch):
    problem = mild_problem(3, symbols=24)
    exact = dd.best_quantizer(problem, 4, criterion)
    monkeypatch.setattr(quantizers, "MOST_PARTITIONS", 0)
    local = dd.best_quantizer(problem, 4, criterion)
    assert local.certified == (criterion == "stein_limit")
    assert 0.995 * exact.value <= local.value <= exact.value + 1e-8 <= local.upper + 2e-8


def test_sensor_problems_are_exact():
    pair, tail = [stats.norm(-1), stats.norm(1)], stats.norm.sf
    expected = -0.5 * np.log(4 * tail(1) * tail(-1))
    problem = dd.sensor_problem(pair, [[0], [12, -0.5]])
    assert dd.chernoff_limit(problem).per_channel[0] == pytest.approx(expected, abs=1e-10)
    assert (problem.distributions @ problem.channels[1])[:, 2] == pytest.approx(tail([13, 11]), rel=1e-12, abs=0)
    counts = dd.sensor_problem([stats.poisson(1), stats.poisson(3)], [[1]])
    assert counts.distributions[0, 0] == pytest.approx(2 / np.e)
    for densities, thresholds in (([stats.norm(0, -1), pair[0]], [[0]]), (pair, [-1, 1]), (pair, [[np.nan]])):
        with pytest.raises(dd.InputError):
            dd.sensor_problem(densities, thresholds)


@given(seeds)
def test_required_alpha_reaches_its_target(seed):
    problem, shares = mild_problem(seed), np.array([0.1, 0.5, 0.99])
    limit = dd.f_alpha(problem, alpha=np.inf).value
    if limit > 1e-4:
        needed = dd.required_alpha(problem, share=shares).value
        assert dd.f_alpha(problem, alpha=needed).value == pytest.approx(shares * limit, abs=1e-8)
        assert dd.required_alpha(problem, shares * limit).value == pytest.approx(needed, rel=1e-6)
    assert dd.required_alpha(problem, [0, limit + 0.1]).value.tolist() == [0, np.inf]


def test_the_search_replays_on_any_executor():
    found = dd.search_counterexamples(3, seed=5, noisy=True, progress=False)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert dd.search_counterexamples(3, seed=5, noisy=True, executor=pool, progress=False) == found
    assert found
    for problem in found:
        corners = dd.f_alpha(problem, a=np.eye(2)[:, None], b=np.eye(2))
        assert dd.f_alpha(problem).lower > corners.upper.max()
        assert all(map(dd.in_class_vi, problem.channels))


def test_an_interrupted_search_keeps_its_finds(monkeypatch, capsys):
    def trial(family, seed, number):
        if number == 2:
            raise KeyboardInterrupt
        return dd.preset("mixing wins")

    monkeypatch.setattr(counterexamples, "trial", trial)
    assert len(dd.search_counterexamples(10)) == 2
    assert "2/10" in capsys.readouterr().out


def test_design_explorer_moves_to_the_optimum():
    explorer = dd.DesignExplorer()
    view = explorer.stage.view("proportions")
    view.buttons["optimum"].click()
    assert dd.f_alpha(explorer.problem).value == pytest.approx(0.750001439, abs=1e-6)
    shown = view.maps["ab"].control.view
    assert shown["magnets"][0] == shown["point"]


def test_quantizer_explorer_on_densities_and_on_symbols():
    explorer = dd.QuantizerExplorer(densities=[stats.norm(0), stats.norm(2)])
    view = explorer.stage.view("thresholds")
    drag(view.slider, bar(0.5))
    assert explorer.problem.distributions[:, 0] == pytest.approx(stats.norm.cdf([0.5, -1.5]))
    view.buttons["add"].click()
    view.buttons["best"].click()
    grid = np.linspace(-1, 3, 21)
    rivals = [dd.sensor_problem([stats.norm(0), stats.norm(2)], [[x, y]]) for x in grid for y in grid if x < y]
    assert (
        explorer.result.value
        >= dd.f_alpha(rivals[0], distributions=[x.distributions for x in rivals]).value.max() - 1e-3
    )
    explorer.undo()
    explorer.undo()
    assert explorer.thresholds.tolist() == [0.5]
    explorer.problem = dd.preset("three sensors")
    drag(view.slider, bar(1.5))
    assert explorer.problem.channels[0].argmax(1).tolist() == [0, 0, 1, 1]
    view.chooser.index = 2
    assert len(explorer.thresholds) == 0
    view.buttons["add"].click()
    assert dd.in_class_vi(explorer.problem.channels[2])


@pytest.mark.parametrize(("name", "short"), [("chernoff_limit", "chernoff"), ("stein_limit", "stein")])
def test_a_limit_goes_by_its_functions_name(name, short):
    problem = mild_problem(3)
    best = dd.best_quantizer(problem, 2, name)
    assert best.value == getattr(dd, name)(best.problem).value == dd.best_quantizer(problem, 2, short).value
    slopes = dd.sensitivities(problem, name)
    assert slopes.value == getattr(dd, name)(problem).value
    assert slopes.distributions.tolist() == dd.sensitivities(problem, short).distributions.tolist()
    with pytest.raises(dd.InputError, match=f"criterion is 'best'.*{name}"):
        dd.best_quantizer(problem, 2, "best")
