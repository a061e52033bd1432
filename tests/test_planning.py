"""The formula for errors at finite n, and the plans that rest on it."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import norm

import ddwidgets as dd
from benchmarks import approximation
from ddwidgets.errors import outcomes
from ddwidgets.model import limits, progress

from .cases import hard, hard_triples, seeds
from .test_readings import table

BINARY = dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05)
CLOSE = dd.Problem([[0.5, 0.3, 0.2], [0.3, 0.3, 0.4]], [np.eye(3), dd.symmetric_channel(3, 0.1)], alpha=2)
THREE = dd.Problem([[0.8, 0.2], [0.2, 0.8], [0.5, 0.5]], alpha=1, lam=0.02)


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(name, marks=[pytest.mark.long] * (name == "level"))
        for name in approximation.FAMILIES
        if name != "three classes"
    ],
)
def test_the_formula_is_within_its_factor_wherever_it_is_not_doubtful(family):
    cases = [(family, seed) for seed in range(500, 506)]
    found = approximation.compare(cases, map(approximation.measured, cases)).query("known and not flagged")
    assert len(found) >= 3
    assert found.within.all()


@pytest.mark.parametrize("alpha", [np.inf, 1])
def test_a_false_alarm_that_no_counts_can_give_is_doubtful(alpha):
    problem = dd.Problem([[0.46, 0.54], [0.82, 0.18]], alpha=alpha, lam=0.8 if alpha == np.inf else 1.4)
    assert dd.exact_errors(problem, 10).type_one.value == 0
    assert dd.approximate_errors(problem, 10).type_one.doubtful


def test_pairs_that_are_skipped_add_nothing_and_the_order_of_classes_does_not_matter(monkeypatch):
    problem = dd.Problem(np.random.default_rng(0).dirichlet(np.ones(3), 7), alpha=3, lam=0.03)
    sizes, alphas = [40, 400], np.arange(1, 8)
    found = dd.approximate_errors(problem, sizes, class_alpha=alphas)
    turned = problem.replace(distributions=problem.distributions[::-1])
    assert dd.approximate_errors(turned, sizes, class_alpha=alphas[::-1]).error.log[:, ::-1] == pytest.approx(
        found.error.log, abs=0.02
    )
    monkeypatch.setattr(outcomes, "WAVES", ())
    whole = dd.approximate_errors(problem, sizes, class_alpha=alphas)
    assert found.rejection.log == pytest.approx(whole.rejection.log, abs=outcomes.NEGLIGIBLE)


@pytest.mark.parametrize(
    ("problem", "n", "conditions"),
    [
        (BINARY, 1400, {}),
        (BINARY, 300, {"guarantee": True}),
        (CLOSE.replace(lam=0.03), 300, {"rule": "gamma-vi"}),
        (CLOSE.replace(lam=0.03), 300, {"training_size": [200, 50]}),
        (CLOSE, 150, {"rule": "nearest"}),
        (THREE, 100, {"rule": "gutman-m-ary"}),
        (THREE, 120, {"class_alpha": [0.5, 1, 2]}),
    ],
)
def test_every_rule_and_condition(problem, n, conditions):
    ours, theirs = (errors(problem, n, **conditions) for errors in (dd.approximate_errors, dd.sampled_errors))
    assert ours.error.log == pytest.approx(theirs.error.log, abs=np.log(1.6))
    assert ours.rejection.log == pytest.approx(theirs.rejection.log, abs=np.log(1.6))


def test_errors_at_a_level_are_those_of_the_detector():
    rng, problem = np.random.default_rng(0), CLOSE.replace(a=[0.2, 0.8], b=[0.9, 0.1])
    first, second = problem.output_distributions
    detector = dd.Detector(problem)
    misses = [
        detector.fit([rng.multinomial([180, 20], first)]).decide(rng.multinomial([20, 80], second)) == 0
        for _ in range(400)
    ]
    for errors in (dd.approximate_errors, dd.sampled_errors):
        assert errors(problem, 100, level=0.05).value == pytest.approx([0.05, np.mean(misses)], rel=0.2)


@settings(max_examples=60)
@given(hard, seeds)
def test_hard_problems_give_probabilities(problem, seed):
    conditions = [{}, {"level": 0.01}, {"rule": "nearest"}, {"training_size": 7}][seed % 4]
    sizes = np.array([1, 30, 5000])
    is_allowed = (problem.alpha * sizes <= limits.TRAINING_SIZE) | np.isinf(problem.alpha) | (seed % 4 == 3)
    if not is_allowed.all():
        with pytest.raises(dd.InputError, match="Use alpha=np.inf"):
            dd.approximate_errors(problem, sizes, **conditions)
        problem = problem.replace(alpha=limits.TRAINING_SIZE / sizes.max())
    logs = dd.approximate_errors(problem, sizes, **conditions).error.log
    assert logs.shape == (3, 2)
    assert np.all(logs <= 0)


@settings(max_examples=12)
@given(hard_triples)
def test_hard_problems_with_rejection_give_probabilities(problem):
    found = dd.approximate_errors(problem.replace(alpha=problem.alpha if problem.alpha < 1e6 else np.inf), [2, 200])
    assert np.all(np.maximum(found.error.log, found.rejection.log) <= 0)


def test_arrays_broadcast_and_the_result_says_what_it_is():
    found = dd.approximate_errors(CLOSE, [[5], [400]], lam=[0.01, 0.02, 0.04])
    assert found.type_two.log[1, 2] == pytest.approx(
        dd.approximate_errors(CLOSE.replace(lam=0.04), 400).type_two.log, rel=1e-4
    )
    assert found.doubtful.all((1, 2)).tolist() == [True, False]
    assert (found.lower[0].max(), found.upper[0].min()) == (0, 1)
    assert found.approximate
    assert "approximate" in repr(found)
    assert found.table().n.tolist() == [5] * 6 + [400] * 6
    for arguments, message in (
        ({"n": [3, 0]}, r"n\[1\] is 0"),
        ({"n": 3, "lam": 1, "level": 0.1}, "only one"),
        ({"n": 3, "lvl": 1}, "no option"),
    ):
        with pytest.raises(dd.InputError, match=message):
            dd.approximate_errors(CLOSE, **arguments)


def test_the_roc_runs_from_one_corner_to_the_other():
    curve = dd.roc(CLOSE, 100)
    assert np.all(np.diff(curve.type_one.value) <= 0)
    assert np.all(np.diff(curve.type_two.value) >= 0)
    assert curve.value[[0, -1]] == pytest.approx(np.eye(2), abs=0.01)
    assert curve.value[14] == pytest.approx(dd.sampled_errors(CLOSE.replace(lam=curve.lam[14]), 100).value, rel=0.2)


@given(seeds)
def test_one_clear_channel_has_the_dispersion_of_zhou_tan_and_motani(seed):
    rng = np.random.default_rng(seed)
    (p, q), alpha = rng.dirichlet(np.full(4, 2), 2), rng.uniform(0.2, 20)

    def variance(own):
        density = np.log((1 + alpha) * own / (alpha * p + q))
        return own @ density**2 - (own @ density) ** 2

    found = dd.normal_approximation(dd.Problem([p, q], alpha=alpha), 10**6, 0.2)
    assert found.dispersion == pytest.approx(alpha * variance(p) + variance(q), rel=1e-4)
    assert found.value == pytest.approx(dd.gjs(p, q, alpha) + np.sqrt(found.dispersion / 1e6) * norm.ppf(0.2), abs=1e-8)


def test_the_normal_approximation_gives_its_miss_probability_on_noisy_channels():
    lam = dd.normal_approximation(CLOSE, 100_000, 0.2).value
    assert dd.sampled_errors(CLOSE.replace(lam=lam), 100_000).type_two.value == pytest.approx(0.2, abs=0.03)


def test_sensors_needed():
    needed = dd.sensors_needed(BINARY, 1e-3, 1e-5)
    assert np.all(dd.exact_errors(BINARY.replace(lam=needed.lam), needed.n).value <= [1e-3, 1e-5])
    for lam in np.linspace(0.03, 0.2, 30):
        assert np.any(dd.exact_errors(BINARY.replace(lam=lam), int(0.9 * needed.n)).error.value > [1e-3, 1e-5])
    n = needed.exponent_n
    assert n * dd.f_alpha(BINARY, lam=np.log(1e3) / n).value >= np.log(1e5)
    with pytest.raises(dd.InputError, match="too alike"):
        dd.sensors_needed(dd.Problem([[0.5, 0.5]] * 2), 0.01, 0.01)


def test_a_fixed_amount_of_training():
    needed = dd.sensors_needed(CLOSE, 0.05, 0.05, training_size=300)
    errors = dd.sampled_errors(CLOSE.replace(lam=needed.lam), needed.n, training_size=300, seed=1, precision=0.03)
    assert np.all((errors.value > 0.03) & (errors.value <= 0.05))
    with pytest.raises(dd.InputError, match=r"too few training samples. About \d+"):
        dd.sensors_needed(CLOSE, 0.05, 0.05, training_size=20)


def test_a_sampled_search_at_a_level_leaves_little_to_spare():
    needed = dd.sensors_needed(CLOSE, 0.05, 0.1, level=0.05)
    assert needed.errors.samples
    assert 0.07 < dd.sampled_errors(CLOSE, needed.n, level=0.05, seed=1, precision=0.04).type_two.value <= 0.1


def test_a_search_shows_progress_and_stops_on_an_interrupt(monkeypatch):
    def display(text):
        if "Confirming" in text:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0)
    with progress.shown_by(display) as run:
        run.due = 0
        with pytest.raises(KeyboardInterrupt):
            dd.sensors_needed(CLOSE, 0.05, 0.05)


def test_costs_choose_alpha():
    needed = dd.sensors_needed(BINARY, 1e-3, 1e-3, costs={"training": 1, "test": 20})
    errors = dd.exact_errors(BINARY.replace(lam=needed.lam), needed.n, training_size=needed.training_size)
    assert np.all(errors.value <= 1e-3)
    assert needed.cost == 20 * needed.n + needed.training_size.sum()
    for alpha in (0.5, 1, 20):
        assert needed.cost < dd.sensors_needed(BINARY.replace(alpha=alpha), 1e-3, 1e-3).n * (20 + 2 * alpha)


def test_three_classes():
    needed = dd.sensors_needed(THREE, 0.01, 0.05)
    errors = dd.sampled_errors(THREE.replace(lam=needed.lam), needed.n, seed=1, precision=0.03)
    assert errors.error.value.max() <= 0.01
    assert 0.03 < errors.rejection.value.max() <= 0.05


def test_advice_from_a_table_holds_on_fresh_rows_with_the_rows_that_exist():
    sensors = dd.from_readings(table(600, shift=0.6), "state", {"heat": 3})
    needed = dd.sensors_needed(sensors, 0.05, 0.05)
    assert needed.lower < needed.n < needed.upper
    assert needed.training_size.tolist() == sensors.sizes.tolist()
    fresh = sensors.counts(table(100_000, shift=0.6, seed=1).query("state == 'worn'"), size=needed.n)
    assert np.mean(sensors.detector().decide(fresh[:400]).label != "worn") < 0.1
    noise = dd.from_readings(table(200, shift=0), "state", {"heat": 32})
    with pytest.raises(dd.InputError, match="no evidence of a difference"):
        dd.sensors_needed(noise, 0.05, 0.05)
    for problem in (noise.problem, dd.best_quantizer(noise, 2).problem):
        with pytest.raises(dd.InputError, match="too alike"):
            dd.sensors_needed(problem, 0.05, 0.05)


def test_a_coarse_channel_wins_at_small_n_and_not_in_the_limit():
    ramp = dd.Problem(np.array([np.arange(8, 0, -1), np.arange(1, 9)]) / 36, alpha=2)
    levels = dd.best_levels_at(ramp, 30)
    shares = dd.best_proportions_at(ramp.replace(channels=[np.eye(8), levels.problem.channels[0]]), 30)
    assert (shares.problem.a.tolist(), shares.asymptotic.a.tolist()) == ([0, 1], [1, 0])
    ours, theirs = (dd.sampled_errors(each, 30, level=0.05).type_two for each in (levels.problem, levels.asymptotic))
    assert ours.upper < theirs.lower
    assert levels.gain == pytest.approx(theirs / ours, rel=0.4)
    assert dd.best_levels_at(ramp, 3000).problem.channels[0].shape == (8, 8)
    assert "approximate" in repr(shares)
