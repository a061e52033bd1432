"""Tables of raw readings, and what held-out rows say about them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer

import ddwidgets as dd

from .cases import seeds


def table(size, shift=1.0, seed=0, noise=0):
    rng = np.random.default_rng(seed)
    state = rng.integers(2, size=size)
    columns = {"heat": rng.normal(shift * state), "hum": rng.normal(0, 1 + shift * state)}
    columns |= {f"noise {i}": rng.normal(size=size) for i in range(noise)}
    return pd.DataFrame({"state": np.where(state, "worn", "new")} | columns)


def test_the_problem_and_the_counts_are_the_tables():
    rows = table(4000)
    sensors = dd.from_readings(rows[:3000], "state", [("heat", 4), ("hum", [-1, 1]), ("heat", [0.5])], alpha=3)
    worn = rows[:3000].query("state == 'worn'")
    new, outputs = rows[:3000].query("state == 'new'"), sensors.problem.output_distributions
    for k, is_output in ((1, lambda own: own.hum.between(-1, 1)), (2, lambda own: own.heat > 0.5)):
        frequencies = np.array([is_output(own).mean() for own in (new, worn)])
        assert outputs[:, k, 1].mean() == pytest.approx(frequencies.mean(), abs=1e-3)
        assert 0.97 < np.diff(outputs[:, k, 1]) / np.diff(frequencies) <= 1
    assert sensors.training[1].sum() == len(worn)
    held_out = sensors.counts(rows[3000:].query("state == 'worn'"), size=90)
    assert set(sensors.detector().decide(held_out).label) == {"worn"}
    on_the_product = dd.Detector(sensors.problem).fit(sensors.training)
    assert sensors.detector().statistics(held_out) == pytest.approx(on_the_product.statistics(held_out), abs=1e-8)


def test_ties_leave_as_many_levels_as_there_is_room_for():
    rows = pd.DataFrame({"x": np.repeat([0, 1, 0, 2], [80, 20, 80, 20]), "y": np.repeat([0, 1], 100)})
    sensors = dd.from_readings(rows, "y", {"x": 3})
    assert sensors.thresholds[0].tolist() == [0.5, 1.5]
    assert dd.f_alpha(sensors.problem).value == pytest.approx(0.509, abs=1e-3)


@given(seeds)
def test_quantile_cuts_leave_no_level_empty(seed):
    rng = np.random.default_rng(seed)
    values = np.append(rng.geometric(rng.uniform(0.05, 0.9), 60), [0, 1]) * 10.0 ** rng.integers(-200, 200)
    levels = int(rng.integers(2, 9))
    counts = dd.from_readings(pd.DataFrame({"x": values}), None, {"x": levels}).training
    assert np.count_nonzero(counts) == counts.size == min(levels, len(set(values)))


def test_samples_too_short_for_every_channel_take_turns():
    rows = table(100)
    assert dd.from_readings(rows, "state").counts(rows, size=1).sum((0, 2)).tolist() == [50, 50]
    assert np.all(dd.from_readings(rows, "state", every_column=True).counts(rows, size=1).sum(2) == 1)


def test_many_columns_need_no_product_alphabet():
    rows = table(3000, noise=62).assign(serial=range(3000), name=[f"unit {i}" for i in range(3000)], fixed=1)
    sensors = dd.from_readings(rows[:2000], "state", every_column=True)
    assert len(sensors.columns) == 64
    assert sensors.detector().decide(sensors.counts(rows[2000:].query("state == 'worn'"))).label == "worn"
    assert set(sensors.ranking().query("evidence").index) == set(sensors.best(5).columns) == {"heat", "hum"}
    assert dd.ExponentExplorer(sensors.best().problem).problem.channel_names == ("heat", "hum")
    with pytest.raises(dd.InputError, match=r"best\(3\)"):
        _ = sensors.problem


def test_categories_and_missing_values():
    rows = table(600)
    rows["mode"] = np.where(rows.heat > 0.5, "Run", "idle")
    rows["alarm"] = rows.hum.abs() > 1
    rows.loc[::3, "heat"], rows.loc[::5, "mode"] = np.nan, None
    sensors = dd.from_readings(rows, "state", ["heat", "mode", "alarm"], every_column=True)
    assert sensors.problem.output_names[1:] == (("idle", "Run"), ("False", "True"))
    assert sensors.training.sum((0, 2)).tolist() == [400, 480, 600]
    frequencies = sensors.training / sensors.training.sum(2, keepdims=True)
    assert sensors.problem.output_distributions.mean(0) == pytest.approx(frequencies.mean(0), abs=0.005)
    new = pd.DataFrame({"heat": [0, 0], "mode": [" run", "off"], "alarm": [True, None]})
    assert sensors.counts(new[:1])[1].tolist() == [0, 1, 0, 0]
    with pytest.raises(dd.InputError, match="In row 1, mode is off, which is none of 'idle', 'Run'"):
        sensors.counts(new)
    assert dd.from_readings(rows, "state", {"mode": ["Run", "other"]}).counts(new).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: rows.to_csv(index=False),
        lambda rows: "\ufeff" + rows.to_csv(lineterminator="\r\n", na_rep="n/a"),
        lambda rows: "Pump 7;;\n\n" + rows.to_csv(index=False, sep=";", decimal=",") + ";;\n",
        lambda rows: rows.to_csv(index=False, sep="\t", float_format="{:,.2f}".format),
        lambda rows: rows.to_csv(index=False, sep=";", float_format="{:,.2f}".format).translate({44: ".", 46: ","}),
    ],
)
def test_files_as_people_save_them(saved):
    rows = table(200).assign(heat=lambda rows: (900 * rows.heat).round(2), hum=lambda rows: rows.hum.round(2))
    rows.loc[3, "hum"] = np.nan
    clean, read = (dd.from_readings(source, "state") for source in (rows, saved(rows).encode()))
    assert read.problem == clean.problem


@pytest.mark.parametrize(
    ("cells", "message"),
    [("1;2;3;oops", "In line 5, x is oops"), ("1;2;inf;3", "finite"), ("950;1,200;3;4", "decimals or thousands")],
)
def test_a_bad_reading_is_named(cells, message):
    text = "y\tx\n" + "".join(f"{'ab'[i % 2]}\t{cell}\n" for i, cell in enumerate(cells.split(";")))
    with pytest.raises(dd.InputError, match=message):
        dd.from_readings(text.encode(), "y", ["x"])


def test_labels_choose_cuts_that_quantiles_miss():
    rows = pd.DataFrame({"x": np.random.default_rng(0).random(2000)}).assign(y=lambda rows: rows.x > 0.875)
    assert dd.from_readings(rows, "y", 2, cuts="labels").thresholds[0] == pytest.approx([0.875], abs=0.02)


@pytest.mark.parametrize("choice", ["labels", "quantizer"])
def test_the_level_survives_cuts_that_the_training_rows_chose(choice):
    alarms = []
    for seed in range(150):
        rows = table(400, shift=0, seed=seed)
        how = (
            dd.best_quantizer(dd.from_readings(rows[:200], "state", {"heat": 16}), 2, "stein_limit")
            if choice == "quantizer"
            else 2
        )
        sensors = dd.from_readings(rows[:200], "state", {"heat": how}, cuts="labels")
        alarms.append(sensors.detector().decide(sensors.counts(rows[200:])) != 0)
    assert np.mean(alarms) <= 0.06


def test_a_designed_quantizer_can_be_passed_back():
    rows = table(3000)
    designed = dd.best_quantizer(dd.from_readings(rows, "state", {"hum": 12}), 2)
    assert designed.outputs[0] == designed.outputs[-1] != designed.outputs[6]
    sensors = dd.from_readings(rows, "state", {"hum": designed})
    assert dd.f_alpha(sensors.problem).value == pytest.approx(designed.value, rel=0.02)
    assert designed.lower < designed.value == designed.held_out.value <= designed.held_out.plug_in < designed.upper
    for how, message in (
        ({"hum": designed.outputs}, "outputs"),
        ({"hum": dd.best_quantizer(dd.preset("gutman"), 2)}, "designed on"),
    ):
        with pytest.raises(dd.InputError, match=message):
            dd.from_readings(rows, "state", how)


def test_pure_noise_shows_no_evidence():
    found = []
    for seed in range(240):
        sensors = dd.from_readings(table(200, shift=0, seed=seed), "state", {"heat": 32})
        found.append(dd.best_quantizer(sensors, 2).held_out.evidence)
    assert np.mean(found) <= 0.05
    designed = dd.best_quantizer(pickle.loads(pickle.dumps(sensors)), 2)
    assert dd.f_alpha(designed.problem).value == designed.value == pytest.approx(0, abs=1e-9)
    assert all(
        "no evidence of a difference" in repr(each) for each in (sensors, designed, sensors.held_out_exponent(50))
    )
    with pytest.raises(dd.InputError, match="no evidence of a difference"):
        dd.from_readings(table(200, shift=0, noise=40), "state").best()


def test_the_interval_covers_the_exponent_of_the_truth_with_the_rows_that_exist():
    covered = []
    for seed in range(40):
        rows = table(400, shift=0.8, seed=seed)
        found = dd.from_readings(rows, "state", {"heat": [-0.5, 0.4, 1.3]}).held_out_exponent(100)
        assert found.problem.alpha == (rows.state == "new").sum() / 100
        truth = dd.f_alpha(dd.sensor_problem([norm(), norm(0.8)], [[-0.5, 0.4, 1.3]], alpha=found.problem.alpha))
        covered.append(found.lower <= truth <= found.upper)
    assert sum(covered) >= 37


def test_held_out_errors_are_those_of_fresh_rows():
    sensors, fresh = dd.from_readings(table(900), "state", {"heat": 3}), table(20_000, seed=1)
    errors = sensors.held_out_errors([1, 10])
    for n in (1, 10):
        samples = sensors.counts(fresh[fresh.state == "worn"], size=n)
        for rule, options in (("test", {}), ("nearest", {"rule": "nearest"})):
            rate = np.mean(sensors.detector(**options).decide(samples).label != "worn")
            assert errors.lower[rule, n, "worn"] <= rate <= errors.upper[rule, n, "worn"]
    with pytest.raises(dd.InputError, match="Use 1 to"):
        sensors.held_out_errors([500])


def test_the_nearest_class_is_as_good_as_the_likelihood_ratio_on_real_rows():
    sensors = dd.from_readings(load_breast_cancer(as_frame=True).frame, "target").best(2)
    errors = sensors.held_out_errors([3]).error.groupby("rule").mean()
    assert errors["nearest"] < errors["likelihood ratio"] + 0.01 < 0.05
