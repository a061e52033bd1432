"""The one reader: files as people and loggers save them, the types of their columns, and the one number grammar."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddwidgets as dd
from ddwidgets.model import limits
from ddwidgets.model.parsing import as_number, parse_number

from .cases import seeds

SAVED = Path(__file__).parent / "data" / "libreoffice"


def read(text, **options):
    return dd.read_table(text.encode() if isinstance(text, str) else text, **options)


def cells(table):
    """Each column that is a reading, with None where it is missing."""
    found = {}
    for column in table.columns:
        if column.kind == "number":
            found[column.name] = [None if np.isnan(x) else x for x in column.numbers.values]
        elif column.kind == "category":
            found[column.name] = [[*column.categories.names, None][code] for code in column.categories.codes]
    return found


def pump(size=120, seed=0):
    rng = np.random.default_rng(seed)
    is_worn = rng.random(size) < 0.4
    columns = {"heat": rng.normal(60 + 6 * is_worn, 4).round(1), "rpm": rng.normal(1000, 90, size).round()}
    return pd.DataFrame(columns | {"state": np.where(is_worn, "worn", "ok")})


ROWS = {"state": ["ok", "worn", "ok"], "heat": [20.5, 31, 22]}
PLAIN = "state,heat\nok,20.5\nworn,31\nok,22\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state;rpm;t\nok;950;1,6\nworn;1.100;1,7", {"state": ["ok", "worn"], "rpm": [950, 1100], "t": [1.6, 1.7]}),
        ("a b\n1 5\n3 2", {"a": [1, 3], "b": [5, 2]}),
        ("a b\n1 500\n3 200", {"a": [1, 3], "b": [500, 200]}),
        ("  state   heat\n     ok   20.5\n   worn     31\n     ok     22\n", ROWS),
        ("oil heat   flow rate\n20,5       1\n31         2\n", {"oil heat": [20.5, 31], "flow rate": [1, 2]}),
        ("1.5,7\n2.5,3\n0.5,9", {"column 1": [1.5, 2.5, 0.5], "column 2": [7, 3, 9]}),
        ("ok,1.5\nworn,2.5\nok,3", {"column 1": ["ok", "worn", "ok"], "column 2": [1.5, 2.5, 3]}),
        ("0,1\n1.5,7\n2.5,3", {"0": [1.5, 2.5], "1": [7, 3]}),
        ("state,400,410\nok,1.5,7\nok,2.5,3\nworn,2,2\nworn,1,1", None),
        ("heat,state\nr1,20.5,ok\nr2,31,worn\nr3,22,ok", ROWS),
        ('"state" "heat"\n"1" "ok" 20.5\n"2" "worn" 31\n"3" "ok" 22', ROWS),
        ("state,heat\nok,20.5,\nworn,31,\nok,22,", ROWS),
        (PLAIN.replace("\n", ",,\n"), ROWS),
        (PLAIN.replace("heat\n", "heat\n,°C\n"), ROWS),
        (PLAIN.replace("heat\n", "heat\n[-],[deg C]\n-----,-----\n"), ROWS),
        ('"TOA5","Hall B","CR1000","1234"\n' + PLAIN.replace("heat\n", 'heat\n"","Deg C"\n"Smp","Avg"\n'), ROWS),
        ("t,heat\nseconds,degrees\n5,20\n3,21", {"t": [5, 3], "heat": [20, 21]}),
        ("Logger 7\nSerial,A-113\nInterval,10\n\n" + PLAIN, ROWS),
        ("# made on Monday, by the night shift\n# " + PLAIN + "# end", ROWS),
        ("sep=;\n" + PLAIN.replace(",", ";"), ROWS),
        (PLAIN + "\nTotal,73.5\n", ROWS),
        (PLAIN.replace("worn", "state,heat\nworn"), ROWS),
        (PLAIN.replace("\n", "\r"), ROWS),
        (PLAIN.replace("state,heat", "'state','heat'"), ROWS),
        (f"```csv\n{PLAIN}```", ROWS),
        ("x,y\n5-,1\n１２,2", {"x": [-5, 12], "y": [1, 2]}),
        (",state\n0,ok\n1,worn\n2,ok", {"state": ROWS["state"]}),
        ("worn,1\nok,2\nok,3", {"column 1": ["worn", "ok", "ok"], "column 2": [1, 2, 3]}),
        (PLAIN.replace("heat", '"oil\nheat"'), {"state": ROWS["state"], "oil heat": ROWS["heat"]}),
        ("fault,x\nok,1\nfault,2\nok,3", {"fault": ["ok", "fault", "ok"], "x": [1, 2, 3]}),
        ("heat\n20,5\n31,25\n22,0", {"heat": [20.5, 31.25, 22]}),
        ("heat\n20,5\n31,25\n22", {"heat": [20.5, 31.25, 22]}),
        ("oil heat\n20.5 °C\n31 °C\n22 °C", {"oil heat": [20.5, 31, 22]}),
        ('price,x\n"$2,013.45",1\n-$5,2\n($7.50),3', {"price": [2013.45, -5, -7.5], "x": [1, 2, 3]}),
        ("share;x\n25%;1\n7,5 %;2", {"share": [0.25, 0.075], "x": [1, 2]}),
        ("sign,gene\n+,AA\n-,Aa\n+,aa\n-,AA\n+,aa", {"sign": [*"+-+-+"], "gene": ["AA", "Aa", "aa", "AA", "aa"]}),
        ("mode,x\nRun,1\nrun,2\nidle,NA\nn/a,#DIV/0!", {"mode": ["Run", "Run", "idle", None], "x": [1, 2, None, None]}),
        ("x,y\n1.5,7\n-200,-9999\n2.5,-3", {"x": [1.5, None, 2.5], "y": [7, None, -3]}),
        ("x,y\n-150,1\n-200,2\n90,3", {"x": [-150, -200, 90], "y": [1, 2, 3]}),
    ],
)
def test_layouts_and_cells(text, expected):
    table = read(text)
    assert cells(table) == expected if expected else table.names == ["state", "400", "410"]


def in_memory(write):
    write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: rows.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        lambda rows: rows.to_csv(index=False, sep="\t").encode("utf-16"),
        lambda rows: gzip.compress(rows.to_csv().encode()),
        lambda rows: rows.to_string(index=False, col_space=12).encode(),
        lambda rows: in_memory(lambda file: rows.to_excel(file, startrow=3, startcol=1)),
        lambda rows: in_memory(lambda file: rows.to_csv(file, compression="zip")),
        lambda rows: rows.to_parquet(),
        lambda rows: io.StringIO(rows.to_csv()),
        lambda rows: rows.assign(tags=[[i] for i in rows.index]),
        pl.from_pandas,
        lambda rows: pl.from_pandas(rows).lazy(),
        pa.Table.from_pandas,
        lambda rows: rows.to_dict("list"),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.astype(object),
    ],
)
def test_every_format_gives_the_same_sensors(saved):
    rows = pump().rename(columns={"heat": "heat °C"})
    clean, other = (dd.from_readings(source, "state") for source in (rows, saved(rows)))
    assert other.problem == clean.problem
    assert other.counts(saved(rows[:20])).counts.tolist() == clean.counts(rows[:20]).counts.tolist()
    explorer = dd.DetectorExplorer(training=dd.read_table(saved(rows)))
    assert explorer.sensors.columns == ("heat °C",)


@pytest.mark.parametrize("path", sorted(SAVED.glob("saved*")), ids=lambda path: path.name)
def test_files_that_libreoffice_saved(path):
    sensors, clean = dd.from_readings(path, "Zustand"), dd.from_readings(SAVED / "clean.csv", "Zustand")
    assert sensors.columns == ("Öl °C", "Drehzahl", "Last", "Kosten")
    assert np.concatenate(sensors.thresholds) == pytest.approx(np.concatenate(clean.thresholds))
    assert sensors.training.counts.tolist() == clean.training.counts.tolist()
    assert sensors.report.table().type[["Datum", "Uhrzeit"]].tolist() == ["time", "time"]
    assert dd.DetectorExplorer(training=path).result.labels == ("gut", "verschlissen")


COUNT = 120
SHUFFLED = np.random.default_rng(0).permutation(COUNT)
DAYS = pd.date_range("2024-03-01", periods=COUNT, freq="h")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("when", DAYS, "times"),
        ("when", DAYS.strftime("%d.%m.%Y"), "times"),
        ("when", DAYS.strftime("%H.%M.%S"), "times"),
        ("when", DAYS.strftime("%a %d %b %Y %I:%M %p"), "times"),
        ("when", DAYS.tz_localize("UTC").strftime("%Y-%m-%dT%H:%M:%S%z"), "times"),
        ("when", DAYS.date, "times"),
        ("t", 1_700_000_000 + np.arange(COUNT) // 2, "times"),
        ("t", 1_700_000_000.25 + SHUFFLED / 2, "times"),
        ("t", np.arange(COUNT) // 24, "rises"),
        ("t", np.arange(COUNT)[::-1] / 10, "falls"),
        ("t", np.arange(COUNT) % 40, "rises"),
        ("t", pd.to_timedelta(np.arange(COUNT), "s"), "rises"),
        ("unit", SHUFFLED + 5000, "twice"),
        ("unit", SHUFFLED // 4, "groups"),
        ("unit", [f"pump {i}" for i in SHUFFLED // 4], "groups"),
        ("Unit ID", SHUFFLED**2 % 97, "numbers the rows"),
        ("Unnamed: 0", SHUFFLED * 1000, "numbers the rows"),
        ("load", np.sort(np.random.default_rng(1).normal(size=COUNT)), "sorted by"),
        ("notes", [f"checked by {i}" for i in SHUFFLED], "notes"),
        ("fixed", 1.5, "one value"),
        ("gap", np.nan, "empty"),
    ],
)
@pytest.mark.parametrize("saved", [lambda rows: rows, lambda rows: rows.to_csv(index=False).encode()])
def test_what_is_no_reading_is_left_out_with_the_reason(name, values, reason, saved):
    sensors = dd.from_readings(saved(pump(COUNT).assign(**{name: values})), "state")
    assert sensors.columns == ("heat", "rpm")
    assert reason in sensors.report.table()["left out"][name] or "times" in sensors.report.table()["left out"][name]
    assert name in repr(sensors)


@given(seeds)
def test_ordinary_readings_are_never_left_out(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(30, 400))
    columns = {
        "walk": rng.normal(size=size).cumsum(),
        "whole": rng.integers(10 ** rng.integers(1, 9), size=size),
        "rare": np.arange(size) == rng.integers(size),
        "step": np.arange(size) * 3 // size,
        "valid": rng.poisson(3, size),
    }
    assert dd.from_readings(pd.DataFrame(columns).to_csv(index=False).encode(), None).columns == tuple(columns)


def test_missing_cells_are_named_and_can_be_overruled():
    rows = pump().astype(object)
    rows.loc[3, "heat"], rows.loc[[5, 6], "rpm"], rows.loc[7, "state"], rows.loc[8, "state"] = "#DIV/0!", -200, "NA", ""
    file = rows.to_csv(index=False).encode()
    sensors = dd.from_readings(file, "state", every_column=True)
    assert (sensors.labels, sensors.training.sum((0, 2)).tolist()) == (("ok", "worn"), [117, 116])
    for named in ("'#DIV/0!' is taken as missing in line 5", "'-200'", "lines 7, 8", "'NA'", "empty cell"):
        assert named in repr(sensors.report)
        assert named in repr(sensors)
    later = sensors.counts(b"heat,rpm\n60,-9999\n61,-200\n")
    assert later.counts.sum(1).tolist() == [2, 0]
    assert "-9999" in repr(sensors.detector().decide(later))

    overruled = dd.from_readings(read(file, keep=["NA", -200], missing=[rows.heat[0]]), "state", every_column=True)
    assert overruled.labels == ("NA", "ok", "worn")
    assert overruled.training.sum((0, 2)).tolist() == [118 - (rows.heat == rows.heat[0]).sum(), 119]
    assert overruled.counts(b"heat,rpm\n60,-200\n").counts.sum() == 2


def test_the_user_overrules_layout_and_types():
    assert cells(read("1,2\n3,4\n5,7", header=1)) == {"1": [3, 5], "2": [4, 7]}
    assert len(read(PLAIN.replace("heat", "7"), header=False)) == 4
    assert cells(read("a,b\nc,d\n" + PLAIN, header=3)) == ROWS
    assert cells(read(PLAIN.replace(",", ":"), delimiter=":")) == ROWS
    assert cells(read("x;y\n950;1\n1.100;2", decimal=","))["x"] == [950, 1100]
    assert cells(read("x,y\n1,1\nERR,2\n3,3\n4,4", missing="ERR"))["x"] == [1, None, 3, 4]
    rows = pump().assign(cycle=range(120))
    table = dd.read_table(rows, types={"cycle": "number", "RPM": "identifier"})
    assert dd.from_readings(table, "state").columns == ("heat", "cycle")
    explorer = dd.DetectorExplorer(training=table, sensors=["cycle"])
    again = dd.DetectorExplorer()
    again.state.restore(explorer.state.to_json())
    assert "declared" in again.state.settings.training.table.report.table()["left out"]["rpm"]


def test_a_typed_number_is_never_in_doubt():
    rows = pd.DataFrame({"x": [1.234, "1,6", 2.125], "y": ["2,5", "3,5", "1"]})
    for source in (rows, in_memory(lambda file: rows.to_excel(file, index=False)), dd.read_table(rows).as_file()[0]):
        assert cells(dd.read_table(source))["x"] == [1.234, 1.6, 2.125]


def test_a_total_is_left_out_and_named_but_an_average_class_is_not():
    detector = dd.Detector([pd.DataFrame(np.eye(2), columns=["lo", "hi"])])
    detector.fit(b"state,lo,hi\ngood,9,1\naverage,5,5\nTotal,14,6\n")
    assert (detector.labels, detector.notes) == (("average", "good"), ("Left out as totals or remarks: line 4.",))


def test_the_largest_sheet_is_read_unless_another_is_named():
    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"about": ["a pump"]}).to_excel(book, sheet_name="Read me", index=False)
            pump().to_excel(book, sheet_name="Log", index=False)

    assert "'Log' was read, and not 'Read me'" in repr(read(in_memory(write)))
    assert read(in_memory(write), sheet="Read me").names == ["about"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("y;x\na;950\nb;1.100", r"line 3, x is 1\.100, whose mark could be for decimals or thousands"),
        ("y\tx\na\t950\nb\t1,200", "decimals or thousands"),
        ("y,x\na,1\nb,oops\na,3\nb,4", r"line 3, x is oops.*missing=\['oops'\]"),
        ("y,x\na,11\nb,1O\na,12\nb,14", "line 3, x is 1O"),
        ("y,x\na,1\nb,inf\na,3", "finite"),
        ("y,x\na,1\nb,2,5\na,3", "line 3"),
        ("y,x,x\na,1,2\nb,2,1\na,3,3", "2 columns named 'x'"),
        ("y,x\na,1\n,2\n,3\nb,4\n,5\n,6", "Fill the labels down"),
        ("y,x\nfault,1\nfault,2\n,3", "line 4, y is empty"),
        (
            "y," + ",".join(f"x{i}" for i in range(200)) + ("\na" + ",1" * 200 + "\nb" + ",2" * 200) * 2,
            "over 128 columns",
        ),
        ("y,x\n", "no rows"),
        (" \n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (gzip.compress(PLAIN.encode())[:-12], "damaged"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(source, message):
    with pytest.raises(dd.InputError, match=message):
        dd.from_readings(source.encode() if isinstance(source, str) else source, "y")


def test_later_rows_are_read_as_the_training_was():
    german = dd.from_readings(b"x;y\n950;1,5\n1.100;2,5\n1.300;2\n800;1", None, {"x": [1000]})
    assert german.counts(b"x;y\n1.200;1\n").counts.tolist() == [[0, 1]]
    with pytest.raises(dd.InputError, match="several units"):
        dd.from_readings("x\n20 °C\n30 °C".encode(), None).counts("x\n70 °F\n".encode())
    bare = dd.from_readings(b"ok,1.5,7.5\nworn,2.5,3.5\nok,1,8\nworn,3,2", 0, 2, every_column=True)
    assert bare.counts(b"3.5,1\n").counts.tolist() == bare.counts(b"ok,3.5,1\n").counts.tolist() == [[0, 1], [1, 0]]


def test_a_declared_type_is_respected():
    rng = np.random.default_rng(0)
    codes = dd.from_readings(pd.DataFrame({"code": pd.Categorical(rng.integers(8, size=800))}), None)
    assert codes.detector().decide(codes.counts(pd.DataFrame({"code": 2 * rng.integers(4, size=100)}))).p_values < 1e-3
    waits = pd.Series(pd.to_timedelta(rng.integers(1000, size=200), "ms"), name="wait")
    sensors = dd.from_readings(waits.dt.as_unit("ms").to_frame(), None)
    assert sensors.counts(waits.dt.as_unit("ns").to_frame()).counts.tolist() == sensors.training.counts[0].tolist()


def test_labels_may_come_beside_the_rows():
    rows = pump()
    clean, readings = dd.from_readings(rows, "state"), rows[["heat", "rpm"]]
    for table, labels in (
        (readings, rows.state),
        (readings, rows.state[::-1]),
        (rows, rows.state),
        (readings.to_numpy(), list(rows.state)),
        (pl.from_pandas(readings), pl.from_pandas(rows)["state"]),
    ):
        assert dd.from_readings(table, labels).training.counts.tolist() == clean.training.counts.tolist()
    with pytest.raises(dd.InputError, match="one name for each row"):
        dd.from_readings(readings, rows.state[:5])


@pytest.mark.parametrize(
    ("training", "test"),
    [
        (
            "State,Sensor,Reading,N\nok,eye,lo,70\nok,eye,hi,30\nworn,eye,lo,20\nworn,eye,hi,80",
            "Sensor,Reading,N\neye,lo,2\neye,hi,18",
        ),
        ("State,eye,count\nok,lo,70\nok,hi,30\nworn,lo,20\nworn,hi,80", "eye,count\nhi,18\nlo,2"),
        ("State,lo,hi\nok,70,30\nworn,20,80", "hi,lo\n18,2"),
    ],
)
def test_counts_mean_the_same_to_every_caller(training, test):
    training, test = training.encode(), test.encode()
    detector = dd.Detector({"eye": pd.DataFrame(np.eye(2), columns=["lo", "hi"])}).fit(training)
    sensors, explorer = dd.from_readings(training, "State"), dd.DetectorExplorer(training=training, test=test)
    for counts in (detector.training, sensors.training, explorer.counts()[0]):
        assert counts.tolist() == [[[70, 30]], [[20, 80]]]
    expected = detector.statistics([[2, 18]]).tolist()
    assert detector.statistics(test).tolist() == detector.statistics(pl.DataFrame({"hi": [18], "lo": [2]})).tolist()
    assert detector.statistics(test).tolist() == detector.statistics(sensors.counts(test)).tolist() == expected
    assert explorer.result.statistics.tolist() == expected


def test_a_reading_called_frequency_is_no_count():
    training = pump().rename(columns={"rpm": "frequency"}).to_csv(index=False).encode()
    test = b"heat,frequency\n60,49\n61,50\n62,51\n"
    assert dd.from_readings(training, "state").counts(test).counts.sum() == 3
    assert dd.DetectorExplorer(training=training, test=test, sensors=["heat"]).counts()[1].sum() == 3
    assert dd.from_readings(b"time,frequency\n10:00,49\n10:01,50\n10:02,52\n", None).sizes.tolist() == [3]


def test_a_reading_called_symbol_is_one_among_others():
    assert "heat" in dd.DetectorExplorer(training=pump().assign(symbol=["A", "B", "B"] * 40)).sensors.columns


def test_sorted_counts_under_another_name_are_not_taken_for_a_counter():
    table = pd.DataFrame({"symbol": range(30), "total": range(60, 30, -1)})
    with pytest.raises(dd.InputError, match="would be ignored"):
        dd.Detector([np.eye(30)]).fit(table)


@given(st.from_regex(r"-?[0-9]{1,4}([., '][0-9]{1,4}){0,2}(e-?[0-9])?%?", fullmatch=True))
def test_a_text_is_one_number_wherever_it_stands(text):
    def attempt(parse):
        try:
            return parse()
        except dd.InputError:
            return None

    typed = attempt(lambda: parse_number(text, "x"))
    table = read(f'x,y\n"{text}",1\n', types={"x": "number"}, header=1, delimiter=",")
    assert typed == as_number(text) == attempt(lambda: table.column("x").numbers.values[0])


def test_a_file_with_too_many_cells_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILE_CELLS", 5)
    with pytest.raises(dd.InputError, match=r"has 6 cells, and the limit is 5\. Use fewer cells\.$"):
        read("state,heat\nok,20.5\nworn,31\nok,22\n")


@pytest.mark.long
def test_a_file_of_ten_million_samples_is_counted(tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("label,channel,symbol\n" + "0,0,0\n0,0,1\n1,0,1\n1,0,1\n" * 2_500_000)
    counts = dd.Detector([np.eye(2)]).fit(path).training.counts
    assert counts.tolist() == [[[2_500_000, 2_500_000]], [[0, 5_000_000]]]
