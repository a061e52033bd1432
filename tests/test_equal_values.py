"""Saving, pickling or copying an argument changes no answer, and nor does what the caller does to it later."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import ddwidgets as dd
from benchmarks.dependence import autoregressive

from .cases import seeds

COPIES = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


def log(seed, size=400, shift=1.2):
    """Dependent readings in ten recordings, with a gap and a column of noise."""
    rng = np.random.default_rng(seed)
    is_worn = np.arange(size) >= size // 2
    heat = autoregressive(rng.choice([0, 0.6]), rng, size) + shift * is_worn
    columns = {"heat": np.where(rng.random(size) < 0.05, np.nan, heat), "hum": rng.normal(size=size)}
    return pd.DataFrame(columns | {"run": np.arange(size) * 10 // size, "state": np.where(is_worn, "worn", "ok")})


def build(rows, seed, **options):
    cuts, groups = ["quantiles", "labels"][seed % 2], [None, "run"][seed // 2 % 2]
    return dd.from_readings(rows, "state", {"heat": 3, "hum": 2}, cuts=cuts, groups=groups, **options)


def answers(sensors, test):
    return (
        sensors.problem,
        sensors.ranking().to_dict(),
        float(sensors.held_out_exponent(30)),
        float(dd.best_quantizer(sensors, 2)),
        sensors.detector().decide(sensors.counts(test)).p_values.tolist(),
        repr(sensors),
    )


@settings(max_examples=8)
@given(seeds)
def test_sensors_hold_all_that_they_answer_from(seed):
    test, expected = log(seed + 1)[:40], answers(build(log(seed), seed, a=[0.7, 0.3]), log(seed + 1)[:40])
    for duplicate in COPIES:
        assert answers(duplicate(build(log(seed), seed, a=[0.7, 0.3])), test) == expected
        assert answers(build(duplicate(dd.read_table(log(seed))), seed, a=[0.7, 0.3]), duplicate(test)) == expected

    rows, shares = log(seed), np.array([0.7, 0.3])
    table = dd.read_table(rows)
    sensors = build(rows, seed, a=shares)
    rows["heat"] += 100
    rows.loc[:, "hum"] = np.sort(rows.hum)
    rows.loc[:, "state"] = "ok"
    shares[:] = 0.5
    assert answers(sensors, test) == answers(build(table, seed, a=[0.7, 0.3]), test) == expected


@settings(max_examples=8)
@given(seeds)
def test_samples_and_detectors_keep_their_order_and_recordings(seed):
    sensors = build(log(seed), seed)
    training, tests = sensors.training, sensors.counts(log(seed + 1)[:120], size=60)
    expected = sensors.detector().decide(tests).p_values.tolist()
    for same in (
        *COPIES,
        lambda x: x.astype(int),
        lambda x: x.copy(),
        list,
        lambda x: np.stack(list(x)),
        lambda x: x[:],
    ):
        assert dd.Detector(sensors.problem).fit(same(training)).decide(same(tests)).p_values.tolist() == expected
    for duplicate in COPIES:
        assert duplicate(sensors.detector()).decide(tests).p_values.tolist() == expected
        assert duplicate(sensors.detector().decide(tests)).p_values.tolist() == expected
    named = dict(zip(sensors.labels, training, strict=True))
    assert dd.Detector(sensors.problem).fit(named).decide(tests[1]).p_values.tolist() == expected[1]

    explorer, again = dd.DetectorExplorer(sensors.problem, training=training, test=tests[0]), dd.DetectorExplorer()
    again.state.restore(explorer.state.to_json())
    assert explorer.result.p_values.tolist() == again.result.p_values.tolist() == expected[0]


def test_a_saved_problem_needs_the_same_n():
    problem = dd.from_readings(log(1), "state", {"heat": 3}).problem
    twins = [dd.Problem.from_json(problem.to_json()), *(duplicate(problem) for duplicate in COPIES)]
    assert len({repr(dd.sensors_needed(each, 0.05, 0.05)) for each in (problem, *twins)}) == 1
    assert len({dd.FiniteSampleExplorer(each).readout.value for each in (problem, twins[0])}) == 1


def test_arithmetic_gives_the_order_up_visibly():
    rows = pd.DataFrame({"x": autoregressive(0.95, np.random.default_rng(0), 2000)})
    training = dd.from_readings(rows, None).training
    assert training[0].order.shape == (2000, 1)
    for change in (lambda x: x + 0, np.round, lambda x: x.reshape(1, 1, 4), lambda x: x.sum(0)):
        with pytest.warns(dd.DependenceWarning, match="lost their order"):
            assert type(change(training)) is np.ndarray
    with pytest.raises(ValueError, match="read-only"):
        training[0].counts[0, 0] = 1
    with pytest.raises(dd.InputError, match="add up"):
        dd.Sample(training[0].counts + 1, training[0].order)


def test_a_detector_keeps_its_own_arguments():
    priors, counts = [0.999, 0.001], np.array([[[50, 30, 20]], [[30, 30, 40]]])
    detector = dd.Detector([np.eye(3)], rule="nearest", priors=priors)
    priors.reverse()
    detector.fit(counts)
    counts[:] = counts[::-1].copy()
    assert detector.decide([[[3, 3, 4]], [[0, 0, 40]]]).label.tolist() == ["H1", "H2"]


def test_sensors_keep_no_reading():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(2000, 53))).add_prefix("secret ").assign(state=rng.integers(2, size=2000))
    saved = pickle.dumps(dd.from_readings(rows, "state", ["secret 0"]))
    assert b"secret 1" not in saved
    assert rows.iloc[5, 0].tobytes() not in saved
    assert len(saved) < rows.memory_usage().sum() / 10


@pytest.mark.parametrize("seed", range(4))
def test_noise_has_no_exponent_alone_or_beside_a_signal(seed):
    rows = log(seed, 100, shift=3)
    noise = dd.from_readings(rows, "state", {"hum": 16}).problem
    assert dd.stein_limit(noise).value == pytest.approx(0, abs=1e-12)
    assert dd.best_levels_at(noise, 100, most=4).value > 0.9
    both = dd.from_readings(rows, "state", {"heat": 4, "hum": 16}).problem
    heat, hum = dd.stein_limit(both).table().value
    assert heat > 0.5
    assert hum == pytest.approx(0, abs=1e-12)


def test_a_column_that_is_there_twice_is_no_more_evidence():
    rows = log(0, 2000).assign(twin=lambda rows: rows.heat).dropna()
    once, twice = (dd.from_readings(rows, "state", names).problem for names in (["heat"], ["heat", "twin"]))
    assert dd.kl(*twice.distributions) == pytest.approx(dd.kl(*once.distributions), rel=0.02)


def test_a_decision_equals_the_name_of_its_class():
    detector = dd.Detector([np.eye(2)]).fit([[[90, 10]], [[10, 90]]])
    decision = detector.decide([[18, 2]])
    assert (decision == "H1", decision != "H1", decision == "H2", decision == 0) == (True, False, False, True)
    assert (detector.decide([[[18, 2]], [[2, 18]]]) == "H2").tolist() == [False, True]
