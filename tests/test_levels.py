"""A level holds, on sparse tables and on dependent readings, and costs no more power than it must."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.stats import hypergeom

import ddwidgets as dd
from benchmarks import dependence
from ddwidgets.detection.dependence import in_series, in_time_of_each
from ddwidgets.detection.permutations import split_g
from ddwidgets.detection.statistics import two_sample_g

from .cases import hard_triples, seeds

CLEAR = [np.eye(3)]
NOISY = [dd.symmetric_channel(3, 0.2), dd.symmetric_channel(3, 0.4)]
TWO_NOISY = [dd.symmetric_channel(2, 0.1), dd.symmetric_channel(2, 0.3)]

RUNS = 2000  # a true 5% then passes `assert_level` 99 times in 100, and a true 8% fails it 998 times in 1,000


def assert_level(alarms, least=0.0):
    assert len(alarms) >= RUNS
    assert least <= np.mean(alarms) < 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / len(alarms))


def alarms_of(channels, trained_on, tested_on, trained, tested, repeats):
    rng, detector = np.random.default_rng(0), dd.Detector(channels)
    seen, new = (np.array(p) @ np.array(channels) for p in (trained_on, tested_on))
    return [
        detector.fit([rng.multinomial(trained, seen)]).decide(rng.multinomial(tested, new)) != 0 for _ in range(repeats)
    ]


@pytest.mark.parametrize(
    ("channels", "truth", "tested", "trained", "least"),
    [
        (CLEAR, [0.7, 0.2, 0.1], [6], [8], 0.01),
        ([np.eye(2)], [0.7, 0.3], [200], [400], 0.03),
        (TWO_NOISY, [0.7, 0.3], [10, 10], [30, 30], 0.03),
        (TWO_NOISY, [1, 0], [16, 4], [4, 16], 0.02),
        (TWO_NOISY, [1, 0], [0, 12], [30, 0], 0.015),
    ],
    ids=["small", "plain", "noisy", "uneven", "untrained boundary"],
)
def test_a_level_is_honoured_over_every_outcome(channels, truth, tested, trained, least):
    n, size = sum(tested), sum(trained)
    problem = dd.Problem([truth] * 2, channels, np.divide(tested, n), np.divide(trained, size))
    # The draws are seeded, so each table's own level is off by their error. Over many tables 0.5 points remain.
    assert least <= dd.exact_errors(problem, n, training_size=size, level=0.05).type_one.value < 0.055


@pytest.mark.parametrize(
    ("channels", "truth", "tested", "trained", "least"),
    [
        pytest.param(*case, id=name, marks=[pytest.mark.long] * (name not in ("plain", "noisy")))
        for name, case in {
            "plain": (CLEAR, [0.7, 0.2, 0.1], [200], [400], 0.03),
            "small": (CLEAR, [0.7, 0.2, 0.1], [6], [8], 0.01),
            "noisy": (NOISY, [0.7, 0.2, 0.1], [10, 10], [30, 30], 0.03),
            "boundary": (NOISY, [1, 0, 0], [10, 10], [30, 30], 0.025),
            "large boundary": (NOISY, [1, 0, 0], [40_000, 20_000], [50_000, 50_000], 0.03),
            "untrained boundary": (NOISY, [1, 0, 0], [0, 20], [50, 0], 0.015),
            "sparse": ([np.eye(20)] * 2, [0.05] * 20, [0, 20], [20, 0], 0.02),
            "sparse and noisy": ([dd.symmetric_channel(12, 0.3), np.eye(12)], [1 / 12] * 12, [0, 12], [12, 0], 0.015),
            "uneven": (TWO_NOISY, [1, 0], [16, 4], [4, 16], 0.02),
        }.items()
    ],
)
def test_a_level_is_honoured(channels, truth, tested, trained, least):
    assert_level(alarms_of(channels, truth, truth, trained, tested, RUNS), least)


@pytest.mark.parametrize("trained", [0, 9, 10, 300])
def test_one_channels_training_serves_another(trained):
    channels = [np.eye(3), dd.symmetric_channel(3, 0.05)]
    assert all(alarms_of(channels, [0.5, 0.3, 0.2], [0.3, 0.3, 0.4], [2000, trained], [0, 200], 30))


@settings(max_examples=25)
@given(hard_triples, seeds)
def test_a_class_fits_just_when_its_p_value_passes_the_level(problem, seed):
    rng = np.random.default_rng(seed)
    outputs = problem.output_distributions / problem.output_distributions.sum(-1, keepdims=True) * (1 - 1e-15)
    training, tests = (rng.multinomial(rng.multinomial(n, p), outputs) for n, p in ((60, problem.b), (20, problem.a)))
    detector = dd.Detector(problem.channels, level=0.2).fit(training)
    decision = detector.decide(tests)
    assert np.all((decision.p_values > 0) & (decision.p_values <= 1))
    assert np.array_equal(decision.fits, decision.p_values > 0.2)
    assert detector.decide(tests[1]).p_values.tolist() == decision.p_values[1].tolist()


@pytest.mark.parametrize("rho", [0, 0.8])
def test_a_batch_decides_as_its_p_values_say(rho):
    rng = np.random.default_rng(0)
    seen, new = (pd.DataFrame({x: dependence.autoregressive(rho, rng, size) for x in "xy"}) for size in (600, 4000))
    sensors = dd.from_readings(seen, None, {"x": 3, "y": 3})
    decision = sensors.detector(level=0.3).decide(sensors.counts(new, size=20))
    assert np.array_equal(decision.hypothesis == 0, decision.p_values[:, 0] > 0.3)
    assert 0.5 < decision.fits.mean() < 0.9


@pytest.mark.parametrize("tested", [5, 40], ids=["listed", "dealt"])
def test_splits_follow_the_hypergeometric_law(tested):
    pooled, zeros = np.array([[30.0, 0, 60]]), np.arange(min(tested, 30) + 1)
    test = np.stack([zeros, 0 * zeros, tested - zeros], -1)[:, None]
    values, chances = two_sample_g(test, pooled - test), hypergeom.pmf(zeros, 90, 30, tested)
    drawn = split_g(pooled, np.array([tested]), 100_000, np.random.default_rng(0))
    assert (np.abs(drawn[:, None] - values) < 1e-10).mean(0) == pytest.approx(chances, abs=0.005)


def test_each_channels_own_dependence_comes_in_one_pass():
    columns = [chain(500, 1), np.random.default_rng(0).integers(5, size=500), np.sort(chain(500)), np.zeros(500)]
    seen = np.column_stack([*columns, np.where(np.arange(500) % 3, chain(500, 2), -1)]).astype(np.int16)
    found = in_time_of_each(seen)
    assert found == pytest.approx([in_series(own, own).in_time for own in seen.T[..., None]])
    assert (found > 1).tolist() == [True, False, False, False, True]


def test_memory_is_bounded_at_a_small_level():
    rng = np.random.default_rng(0)
    detector = dd.Detector([np.eye(64)] * 4, level=1e-4).fit(rng.multinomial(100, [1 / 64] * 64, (1, 4)))
    tracemalloc.start()
    decision = detector.decide(rng.multinomial(50, [1 / 64] * 64, 4))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert decision == 0
    assert peak < 100e6


@pytest.mark.parametrize("level", [0.3, 1e-3, 1e-12])
@pytest.mark.parametrize("n", [5, 60])
def test_the_tighter_bound_holds_at_every_n(level, n):
    problem = dd.Problem([[0.9, 0.1], [0.3, 0.7]], [dd.symmetric_channel(2, 0.1)], alpha=1)
    training, test = [[[n, 0]]], [[0, n]]
    ours = dd.Detector(problem, level=level, guarantee=level > 1e-4).fit(training).decide(test).threshold[0]
    assert dd.exact_errors(problem.replace(lam=ours), n, rule="gamma-vi").type_one.value <= level
    assert ours < dd.Detector(problem, -np.log(level) / n, guarantee=True).fit(training).decide(test).threshold[0]


@pytest.mark.parametrize(
    ("source", "route"),
    [
        ("repeats 0.6", "sequences"),
        pytest.param("repeats 0.9", "untrained", marks=pytest.mark.long),
        pytest.param("AR 0.9", "table", marks=pytest.mark.long),
        pytest.param("AR 0.95 in noise", "sequences", marks=pytest.mark.long),
        pytest.param("period 2", "table", marks=pytest.mark.long),
        pytest.param("period 700", "sequences", marks=pytest.mark.long),
        pytest.param("independent", "every column", marks=pytest.mark.long),
    ],
)
def test_a_level_allows_for_dependence(source, route):
    rng, run = np.random.default_rng(1), dependence.ROUTES[route]
    assert_level([run(rng, dependence.SOURCES[source], 200, 400, 0) != 0 for _ in range(RUNS)])
    assert np.mean([run(rng, dependence.SOURCES[source], 4000, 8000, 1) != 0 for _ in range(10)]) == 1


def test_order_costs_independent_samples_no_power():
    def power(route):
        rng = np.random.default_rng(0)
        return np.mean([route(rng, dependence.SOURCES["independent"], 200, 400, 0.3) != 0 for _ in range(400)])

    assert power(dependence.as_sequences) > power(dependence.as_counts) - 0.03 > 0.7


def chain(size, seed=0):
    return np.searchsorted(dependence.CUTS, dependence.markov(0.6, np.random.default_rng(seed), size))


def test_the_effective_size_is_reported():
    detector = dd.Detector(CLEAR).fit(sequences=[[chain(20_000, seed)] for seed in range(10)])
    assert detector.effective_sizes.mean() == pytest.approx(5000, rel=0.1)  # τ = (1 + 0.6) / (1 − 0.6)
    decision = detector.decide(pd.DataFrame({"symbol": chain(8000, 1)}))
    assert decision.effective_size == pytest.approx(2000, rel=0.15)
    assert "worth about" in repr(decision)
    with pytest.warns(dd.DependenceWarning, match="not independent"):
        dd.Detector(CLEAR, 0.1).fit(sequences=[[chain(400)]])
    assert dd.Detector(CLEAR).fit(sequences=[[np.sort(chain(400))]]).effective_sizes == [400]


def test_counts_from_sensors_keep_their_order():
    rows = pd.DataFrame({"x": dependence.autoregressive(0.9, np.random.default_rng(0), 3000)})
    sensors = dd.from_readings(rows[:2000], None, {"x": 3})
    detector, counts = sensors.detector(), sensors.counts(rows[2000:], size=500)
    expected = detector.decide(counts).p_values
    parts = [sensors.counts(rows[2000:2500]), sensors.counts(rows[2500:])]
    for same in (
        parts,
        list(counts),
        np.stack(parts),
        counts[:],
        copy.deepcopy(counts),
        pickle.loads(pickle.dumps(counts)),
    ):
        assert detector.decide(same).p_values.tolist() == expected.tolist()
    assert dd.Detector(CLEAR).fit(sensors.training).decide(counts).p_values.tolist() == expected.tolist()
    assert type(counts.counts) is type(counts[0, 0]) is np.ndarray
    with pytest.warns(dd.DependenceWarning, match="lost their order"):
        assert type(counts + 1) is type(counts.sum(0)) is np.ndarray
    with pytest.raises(TypeError, match="assignment"):
        counts[0, 0, 0] += 900
    with pytest.raises(ValueError, match="read-only"):
        counts.counts[0, 0, 0] += 900
    assert np.all(detector.decide(counts.counts).p_values != expected)


@pytest.mark.parametrize("recordings", [3, pytest.param(30, marks=pytest.mark.long)])
def test_whole_recordings_are_the_unit(recordings):
    assert_level(dependence.recording_alarms(recordings, 0, RUNS))
    assert np.mean(dependence.recording_alarms(recordings, 1.2, 300)) > 0.35


def test_groups_mean_the_same_in_every_form():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Run": np.repeat(list("abcdefgh"), 50), "symbol": np.sort(rng.integers(3, size=400))})
    counted = table.value_counts().reset_index()
    sensors = dd.from_readings(table, None, {"symbol": [0.5, 1.5]}, groups="Run")
    detectors = [
        dd.Detector(CLEAR).fit(table, groups="Run"),
        dd.Detector(CLEAR).fit(counted.to_csv(index=False).encode(), groups="run"),
        dd.Detector(CLEAR).fit(sequences=[[table.symbol]], groups=[table.Run]),
        sensors.detector(),
    ]
    p_values = [detector.decide([[40, 5, 5]]).p_values[0] for detector in detectors]
    assert p_values == pytest.approx([p_values[0]] * 4, abs=0.05)
    assert (
        min(p_values) > 0.2 > 1e-3 >= dd.Detector(CLEAR).fit(sensors.training.counts).decide([[40, 5, 5]]).p_values[0]
    )
    for arguments, message in (
        ({"training": [[[1, 2, 3]]], "groups": "run"}, "counts do not hold"),
        ({"sequences": [[[0, 1]]], "groups": [[1]]}, "1 entries for the 2 samples"),
        ({"sequences": [[[0, 1]]], "groups": [[1, 1]]}, "one recording"),
        ({"training": table, "groups": "day"}, "column named 'day'"),
    ):
        with pytest.raises(dd.InputError, match=message):
            dd.Detector(CLEAR).fit(**arguments)
