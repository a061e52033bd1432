"""DetectorExplorer, on simulated samples and on a user's files."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import ddwidgets as dd
from ddwidgets.explorers.detector.data import pump_readings

from .gestures import drag, on_screen, upload

COUNTS = "healthy,vibration,low,7000\nhealthy,vibration,mid,2000\nhealthy,vibration,high,1000\n" + (
    "worn,vibration,low,4500\nworn,vibration,mid,3000\nworn,vibration,high,2500\n"
)
TEST = "vibration,low,900\nvibration,mid,600\nvibration,high,500\n"


def opened(**options):
    explorer = dd.DetectorExplorer(**options)
    return explorer, *explorer.controls.extras


def test_simulated_samples_and_regions():
    explorer, _, data = opened(truth=1)
    assert explorer.result.fits[1]
    explorer.truth = 0
    simplex = explorer.stage.view("regions").simplex
    drag(simplex, {"point": [0.1, 0.8]})
    training, test = explorer.counts()
    assert (test.tolist(), explorer.result.label) == ([[4, 4, 32]], "H3")
    assert explorer.result.statistics == pytest.approx(dd.Detector([np.eye(3)]).fit(training).statistics(test))
    assert set(explorer.table("regions").decision) == {"H1", "H2", "H3", "reject"}
    assert len(np.unique(simplex.canvas.plot.layers["heat"].pixels)) > 5

    upload(data.uploads["training"], b"label,symbol,count\n<b>,0,50\n=1+1,2,50\n")
    for _ in range(2):
        drag(simplex, {"point": [0, 0]})
        upload(data.uploads["test"], b"symbol,count\n2,9\n")
        assert explorer.result.label == "=1+1"
    with pytest.raises(dd.InputError, match="Clear"):
        explorer.problem = dd.preset("three sensors")
    data.clear.click()
    explorer.problem = dd.preset("three sensors")
    assert explorer.counts()[1].sum(1).tolist() == [12, 20, 8]
    explorer.undo()
    explorer.undo()
    assert (explorer.result.label, explorer.counts()[1].tolist()) == ("=1+1", [[0, 0, 9]])


@pytest.mark.parametrize(
    ("training", "test"),
    [
        (COUNTS, TEST),
        ("label,channel,symbol,count\n" + COUNTS, "channel,symbol,count\n" + TEST),
        ("State,Sensor,Reading,N\n" + COUNTS, "Sensor,Reading,N\n" + TEST),
        (COUNTS.replace("vibration,", ""), TEST.replace("vibration,", "")),
        ("state,shake,count\n" + COUNTS.replace("vibration,", ""), "shake,count\n" + TEST.replace("vibration,", "")),
        ("state,low,mid,high\nhealthy,7000,2000,1000\nworn,4500,3000,2500\n", "low,mid,high\n900,600,500\n"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_counts_under_the_users_own_names(training, test, order):
    explorer, threshold, data = opened()
    for name, text in (("training", training), ("test", test))[::order]:
        upload(data.uploads[name], text.encode())
    assert (explorer.message.text, explorer.result.label) == ("", "worn")
    assert sorted(explorer.counts()[1][0]) == [500, 600, 900]
    assert explorer.result.p_values[0] <= 0.001 < 0.9 < explorer.result.p_values[1]
    assert "Your 2,000 test" in explorer.readout.value
    controls = {explorer.header.presets, threshold.level, *explorer.controls.sliders.values()}
    assert controls & set(on_screen(explorer)) == {threshold.level}


def test_readings_with_columns_picked_on_screen(tmp_path):
    rows = pump_readings({"healthy": 200, "worn": 200}, 0).assign(
        shift=["day", "night"] * 200, remark=[*range(399), "?!"]
    )
    explorer, _, data = opened(training=rows)
    columns = explorer.controls.tabs.current
    assert (explorer.state.settings.label, explorer.sensors.columns) == ("state", ("vibration", "temperature"))
    assert "simulated from healthy" in explorer.readout.value
    test = pump_readings({"worn": 60}, 1).drop(columns=["state", "pressure"])
    upload(data.uploads["test"], test.to_csv(index=False).encode())
    sensors = dd.from_readings(rows, "state", {"vibration": 3, "temperature": 3}, every_column=True)
    assert explorer.result.p_values.tolist() == sensors.detector().decide(sensors.counts(test)).p_values.tolist()

    boxes = {box.description.split()[0]: box for box in columns.sensors.children}
    boxes["remark"].value = True
    assert not boxes["remark"].value
    assert "remark" in explorer.message.text
    boxes["pressure"].value = True
    assert "kept, but not in use" in data.status.value
    assert "simulated" in explorer.readout.value
    boxes["pressure"].value = False
    boxes["vibration"].value = False
    assert (explorer.sensors.columns, explorer.result.label) == (("temperature",), "worn")

    explorer.save(tmp_path / "pump.json")
    again, space = dd.DetectorExplorer(), {}
    again.open(tmp_path / "pump.json")
    exec(explorer.code().replace("dd.DetectorExplorer", "built = dd.DetectorExplorer"), space)
    assert again.state.settings == space["built"].state.settings == explorer.state.settings
    columns.label.index = 1
    assert explorer.result.labels == ("day", "night")
    columns.label.index = len(columns.label.options) - 1
    assert explorer.result.labels == ("the training data",)
    assert len(explorer.plots()) == 3


def test_frames_of_numbers_alone():
    wine = load_wine(as_frame=True).frame
    explorer = dd.DetectorExplorer(training=wine.drop(index=range(70, 80)), test=wine[70:80])
    assert explorer.result.label == "1"
    explorer.use(
        training=pd.crosstab(wine.target.map({0: "a", 1: "b", 2: "c"}), np.where(wine.hue > 1, "pale", "deep"))
    )
    assert (explorer.result.labels, explorer.counts()[0].sum()) == (("a", "b", "c"), len(wine))


def test_a_bad_file_changes_nothing():
    explorer, _, data = opened()
    data.example.click()
    before = explorer.state.settings
    assert explorer.result.label == "worn"
    for name, content, message in (
        ("training", b"", "empty"),
        ("training", b"state,x\n", "at least one row"),
        ("training", b"state,x\na,1\nb,1\n", "no column of readings"),
        ("training", b"\x89PNG\r\n\x1a\n\0\0", "neither text"),
        ("test", b"speed\n1\n2\n", "no column"),
    ):
        upload(data.uploads[name], content)
        assert message in explorer.message.text
        assert explorer.state.settings == before
    with pytest.raises(dd.InputError, match="cannot emit"):
        dd.DetectorExplorer(test=pd.DataFrame({"symbol": ["lwo"]}))


def test_how_a_file_is_read_is_overruled_on_screen_and_saved():
    rng, (explorer, _, data) = np.random.default_rng(0), opened()
    rows = pd.DataFrame({"state": ["ok", "worn"] * 50, "load": rng.integers(50, size=100)})
    rows = rows.assign(flow=rng.integers(9, size=100), rpm=[f"1.{x}" for x in rng.integers(100, 999, 100)]).astype(str)
    rows.loc[3, "load"], rows.loc[4, "flow"] = "<b>ERR</b>", "-200"
    upload(data.uploads["training"], rows.to_csv(index=False, sep=";").encode())
    page = explorer.controls.tabs.current

    def left_out():
        return {box.description.split()[0] for box in page.sensors.children if "left out" in box.description}

    sentinel, stray = page.reading.missing.children
    assert (left_out(), sentinel.value, stray.value, explorer.counts()[0].sum()) == ({"load", "rpm"}, True, False, 99)
    assert "&lt;b&gt;ERR" in page.reading.report.value
    stray.value, sentinel.value, page.reading.decimal.index = True, False, 2
    assert (left_out(), explorer.counts()[0].sum()) == (set(), 100)
    explorer.edit(sensors=["rpm"])
    again = dd.DetectorExplorer()
    again.state.restore(explorer.state.to_json())
    assert again.state.settings == explorer.state.settings
    assert again.sensors.thresholds[0].min() > 1000
    for _ in range(4):
        explorer.undo()
    assert left_out() == {"load", "rpm"}
