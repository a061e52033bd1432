"""Error probabilities at finite n."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import ddwidgets as dd
from ddwidgets.errors.sampled import Estimator

from .gestures import bar, hold, send

BINARY = dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05)
THREE = dd.Problem([[0.8, 0.2], [0.3, 0.7], [0.55, 0.45]], alpha=1, lam=0.02)
NOISY = BINARY.replace(channels=[dd.symmetric_channel(2, 0.1), dd.z_channel(2, 0.3)], alpha=1, lam=0.3)


@pytest.mark.parametrize(
    ("problem", "rule"),
    [
        *((NOISY, rule) for rule in ("gutman", "unnikrishnan", "gamma-vi", "nearest")),
        (THREE, None),
        (THREE, "gutman-m-ary"),
    ],
)
def test_enumeration_equals_running_the_detector_on_every_outcome(problem, rule):
    m, count = len(problem.distributions), len(problem.channels)
    size = 4 // count
    zeros = np.array(list(product(range(size + 1), repeat=count)))
    tables = np.stack([zeros, size - zeros], -1)
    chances = [binom.pmf(zeros, size, [p @ w[:, 0] for w in problem.channels]).prod(1) for p in problem.distributions]
    expected = np.zeros((m, m + 1))
    for picks in product(range(len(tables)), repeat=m):
        chosen = (
            dd.Detector(problem.channels, problem.lam, rule=rule).fit(tables[list(picks)]).decide(tables).hypothesis
        )
        weight = np.prod([chances[j][i] for j, i in enumerate(picks)])
        expected += weight * np.array(chances) @ np.eye(m + 1)[chosen]
    found = dd.exact_errors(problem, 4, rule=rule)
    assert found.error.value == pytest.approx(expected[:, :m].sum(1) - expected.diagonal(), abs=1e-12)
    assert found.rejection.value == pytest.approx(expected[:, m], abs=1e-12)


def test_known_distributions_give_a_binomial_tail_below_the_smallest_float():
    n, problem = 20_000, BINARY.replace(alpha=np.inf)
    zeros = np.arange(n + 1)
    fits = dd.kl(np.column_stack([zeros, n - zeros]) / n, [0.8, 0.2]) <= 0.05
    errors = dd.exact_errors(problem, n)
    assert errors.type_two.log == pytest.approx(np.logaddexp.reduce(binom.logpmf(zeros[fits], n, 0.3)), rel=1e-9)
    assert -errors.type_two.log / n == pytest.approx(dd.f_alpha(problem).value, abs=1e-3)


@pytest.mark.parametrize("n", [3, 10, 40])
def test_the_guarantee_holds(n):
    assert dd.exact_errors(NOISY, n, guarantee=True).type_one.log <= -n * NOISY.lam


def test_too_many_types_are_refused():
    for n in (300, 10**7):
        with pytest.raises(dd.InputError, match="sampled_errors"):
            dd.exact_errors(dd.preset("three sensors"), n)


@pytest.mark.parametrize(
    ("problem", "n", "rule"),
    [(BINARY, 1400, None), (NOISY, 40, None), (THREE, 30, None), (BINARY, 100, "unnikrishnan")],
)
def test_intervals_cover_the_exact_values(problem, n, rule):
    exact, covered = dd.exact_errors(problem, n, rule=rule), []
    for seed in range(20):
        found = dd.sampled_errors(problem, n, rule=rule, seed=seed)
        for truth, estimate in ((exact.error, found.error), (exact.rejection, found.rejection)):
            assert np.all(estimate.upper <= 1.1 * estimate.value)
            assert estimate.value == pytest.approx(truth.value, rel=0.25, abs=0)
            covered += list(((estimate.log_lower <= truth.log) & (truth.log <= estimate.log_upper))[truth.value > 0])
    assert np.mean(covered) >= 0.95 - 2.5 * np.sqrt(0.05 * 0.95 / len(covered))


@pytest.mark.parametrize(
    ("problem", "n"),
    [
        (dd.Problem([[0.6, 0.3, 0.1], [0.3, 0.3, 0.4]], alpha=1), 25),
        pytest.param(NOISY.replace(a=[0.8, 0.2], b=[0.2, 0.8]), 60, marks=pytest.mark.long),
    ],
    ids=["splits", "transfer"],
)
def test_intervals_cover_the_exact_values_at_a_level(problem, n):
    exact = dd.exact_errors(problem, n, level=0.05).value
    found = [dd.sampled_errors(problem, n, level=0.05, seed=seed) for seed in range(20)]
    covered = np.array([(own.lower <= exact) & (exact <= own.upper) for own in found])
    assert covered.mean() >= 0.95 - 2.5 * np.sqrt(0.05 * 0.95 / covered.size)
    assert np.mean([own.value for own in found], 0) == pytest.approx(exact, rel=0.04)


@pytest.mark.parametrize(
    ("problem", "conditions"),
    [
        (NOISY, {"rule": "gamma-vi"}),
        (NOISY, {"rule": "nearest", "training_size": [10, 30]}),
        (NOISY, {"class_alpha": [2, 0.5], "class_b": [[0.2, 0.8], [1, 0]]}),
        (NOISY, {"truth": [[0.6, 0.4], [0.4, 0.6]]}),
        (THREE, {"class_alpha": [0.5, 1, 3], "truth": [[0.7, 0.3], [0.3, 0.7], [0.5, 0.5]]}),
    ],
)
def test_sampling_and_enumeration_agree_under_any_conditions(problem, conditions):
    exact, found = (errors(problem, 16, **conditions) for errors in (dd.exact_errors, dd.sampled_errors))
    assert found.error.value == pytest.approx(exact.error.value, rel=0.2, abs=0)
    assert found.rejection.value == pytest.approx(exact.rejection.value, rel=0.2, abs=0)
    assert not np.allclose(exact.value, dd.exact_errors(problem, 16).value, rtol=0.05, atol=0)


def test_each_class_has_its_own_training():
    problem = dd.preset("three sensors")
    alphas, shares = [3, 0.7], [[0.2, 0.3, 0.5], [0.6, 0.4, 0]]
    own = dd.rejection_exponents(problem, class_alpha=alphas, class_b=shares, lam=[0.01, 0.02]).value
    turned = problem.replace(distributions=problem.distributions[::-1])
    assert dd.rejection_exponents(
        turned, class_alpha=alphas[::-1], class_b=shares[::-1], lam=0.02
    ).value == pytest.approx(own[1, ::-1])
    assert dd.rejection_exponents(problem, class_alpha=[3, 3]).value == pytest.approx(
        dd.rejection_exponents(problem, alpha=3).value
    )
    # With no training, H2 fits any sample, so a rejection under H2 is the binary test's miss.
    untrained = dd.rejection_exponents(problem.replace(channels=None, a=None, b=None), class_alpha=[3, 0])
    assert untrained.value[1] == pytest.approx(
        dd.f_alpha(problem, channels=None, a=None, b=None, alpha=3).value, abs=1e-7
    )


def test_sampling_is_seeded_and_survives_an_interrupt(monkeypatch):
    first, again = (dd.sampled_errors(BINARY, 200, seed=3) for _ in range(2))
    assert first.error.log.tolist() == again.error.log.tolist()
    extend = Estimator.extend

    def interrupted(event, *arguments):
        if event.draws > 8000:
            raise KeyboardInterrupt
        extend(event, *arguments)

    monkeypatch.setattr(Estimator, "extend", interrupted)
    stopped = dd.sampled_errors(BINARY, 200, precision=0, samples=10**9)
    assert stopped.error.value == pytest.approx(first.error.value, rel=0.3, abs=0)


def test_an_impossible_error_is_exactly_zero():
    assert dd.sampled_errors(dd.preset("impossible symbol"), 50).type_two.upper == 0


def test_finite_sample_explorer():
    explorer = dd.FiniteSampleExplorer(BINARY, n=30)
    explorer.n = 50
    assert explorer.result.error.log.tolist() == dd.exact_errors(BINARY, 50).error.log.tolist()
    assert explorer.stage.view("errors").canvas.plot.layers["now 1"].y[0] == pytest.approx(
        np.log10(explorer.result.type_two.value)
    )
    with pytest.raises(dd.InputError, match="n is 2.5"):
        explorer.n = 2.5
    assert explorer.n == 50


def test_a_drag_uses_the_formula_and_its_release_checks_it():
    explorer = dd.FiniteSampleExplorer(BINARY, n=200)
    go, view = hold(explorer.controls.tabs.current.sliders[0]), explorer.stage.view("errors")
    go(bar(0.7))
    assert explorer.result.error.log == pytest.approx(dd.approximate_errors(explorer.problem, 200).error.log)
    assert not len(view.canvas.plot.layers["dots 1"].x)
    go(bar(0.7), "release")
    assert explorer.result.error.log.tolist() == dd.exact_errors(explorer.problem, 200).error.log.tolist()
    assert len(view.canvas.plot.layers["dots 1"].x) == 3


def test_typed_targets_give_the_n_needed():
    explorer = dd.FiniteSampleExplorer(BINARY)
    controls = explorer.controls.extras[0]
    send(controls.boxes["type_one"], kind="type", text="1e-3")
    send(controls.boxes["type_two"], kind="type", text="5%")
    (shown,) = explorer.plots()["plan needed"].layers["needed"].x
    assert f"≈ {shown}" in explorer.readout.value
    controls.meet.click()
    assert explorer.n == pytest.approx(shown, rel=0.1)
    assert np.all(explorer.result.value <= [1e-3, 0.05])
    send(controls.boxes["type_two"], kind="type", text="2")
    assert (explorer.type_two, "between 0 and 1" in explorer.message.text) == (0.05, True)


@pytest.mark.parametrize("name", dd.FiniteSampleExplorer.PRESETS)
def test_no_preset_opens_on_a_tall_interval(name):
    plot = dd.FiniteSampleExplorer(dd.FiniteSampleExplorer.PRESETS[name].problem).plots()["errors"]
    for j in (0, 1):
        ends = plot.layers[f"interval {j}"].y.reshape(-1, 3)
        assert len(ends) >= 2
        assert np.all(ends[:, 1] - ends[:, 0] < -plot.y.low / 4)
