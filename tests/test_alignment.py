"""Written orders stay, what goes with a name moves with it, and other libraries' frames are read by name."""

import datetime
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ddwidgets as dd
from ddwidgets.model.alignment import as_pandas

P = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
W = [[0.9, 0.1], [0.8, 0.2], [0.1, 0.9]]
SYMBOLS = ["low", "mid", "high"]
LIBRARIES = pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
ORDERS = [[1, 0], ["1", "0"], [1.0, 0.0], [True, False], ["b", "a"]]
ORDERS += [pd.interval_range(0, 2)[::-1], pd.date_range("2024", periods=2)[::-1]]


def network():
    channels = {"eye": pd.DataFrame(W, columns=["off", "on"]), "ear": np.eye(3), "nose": dd.quantizer([0, 1, 1])}
    return dd.Problem(P, channels, [0.6, 0.3, 0.1], [0.2, 0.1, 0.7], symbols=SYMBOLS, hypotheses=["well", "worn"])


def by_channel(problem):
    fields = zip(problem.channel_names, problem.channels, problem.a, problem.b, problem.output_names, strict=True)
    return {name: (matrix.tolist(), *rest) for name, matrix, *rest in fields}


@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_labels_stay_as_written(order):
    rows = [[0.9, 0.1], [0.3, 0.7]]
    as_dicts = [dict(zip(order, row, strict=True)) for row in rows]
    for channel in (pd.DataFrame(rows, columns=order), pd.DataFrame(rows, index=order), as_dicts):
        assert dd.Problem(rows, [channel]).channels[0].tolist() == rows
        assert dd.ChannelEditor(channel).value.tolist() == rows
    for table in (pd.DataFrame(rows, columns=order), as_dicts, [pd.Series(row, order) for row in rows]):
        assert dd.Problem(table, [rows]).distributions.tolist() == rows
    assert dd.kl(as_dicts[0], rows[0]) == 0
    assert dd.DistributionSlider(as_dicts[0]).value.tolist() == rows[0]


def test_unlabelled_counts_follow_the_written_outputs():
    detector = dd.Detector([pd.DataFrame(np.eye(2), columns=[1, 0])]).fit([[[18, 2]], [[2, 18]]])
    assert detector.statistics([[9, 1]])[0] == detector.statistics([{1: 9, 0: 1}])[0] == pytest.approx(0, abs=1e-12)


def test_partial_lists_that_allow_one_order_state_it():
    assert dd.Problem([{2: 0.5, 1: 0.5}, {1: 0.5, 0: 0.5}], [W]).symbols == ("2", "1", "0")
    assert dd.Problem([{"mid": 0.5, "high": 0.5}, {"low": 0.5, "mid": 0.5}], [W]).symbols == tuple(SYMBOLS)
    assert dd.Problem([{0: 0.5, 2: 0.5}, {1: 0.5, 2: 0.5}], [W]).symbols == ("0", "1", "2")


def test_a_quantizer_keeps_the_order_of_its_outputs():
    outputs = {"low": "quiet", "mid": "quiet", "high": "alarm"}
    assert list(dd.quantizer(outputs)) == ["quiet", "alarm"]
    graded = pd.Series(outputs, dtype=pd.CategoricalDtype(["alarm", "unused", "quiet"], ordered=True))
    assert list(dd.quantizer(graded)) == ["alarm", "quiet"]
    assert dd.Problem(P, [{name: {output: 1} for name, output in outputs.items()}]).output_names == (
        ("quiet", "alarm"),
    )


def test_a_tally_states_no_order():
    readings = pd.Series([1, 1, 1, 0])
    shares = Counter({1: 0.75, 0: 0.25})
    for tally in (readings.value_counts(normalize=True), pl.Series("x", readings).value_counts(normalize=True), shares):
        assert dd.kl(tally, [0.25, 0.75]) == 0
    assert dd.kl(readings.value_counts(normalize=True, bins=2), [0.25, 0.75]) == 0


@pytest.mark.parametrize("order", [[2, 1, 0], [1, 2, 0]])
def test_shares_move_with_their_channels(order):
    problem = network()
    channels, names = [problem.channels[k] for k in order], [problem.channel_names[k] for k in order]
    by_name = dict(zip(names, channels, strict=True))
    for changes in ({"channels": channels}, *({"channels": x, "channel_names": names} for x in (channels, by_name))):
        moved = problem.replace(**changes)
        assert (list(moved.channel_names), by_channel(moved)) == (names, by_channel(problem))
        result = dd.f_alpha(problem, **changes)
        assert (result.names, result.value) == (moved.names, pytest.approx(dd.f_alpha(problem).value))
    assert problem.replace(channels=channels, a=[1, 0, 0]).b.tolist() == problem.b[order].tolist()


def test_shares_stay_where_the_names_do():
    problem = network()
    plain = dd.Problem(P, problem.channels, problem.a, problem.b)
    for before, changes in ((plain, {}), (problem, {"channel_names": problem.channel_names})):
        after = before.replace(channels=before.channels[::-1], **changes)
        assert (after.channel_names, after.a.tolist()) == (before.channel_names, before.a.tolist())
    assert problem.replace(channel_names=problem.channel_names[::-1]).a.tolist() == problem.a.tolist()
    with_outputs = problem.replace(channel_names=None)
    assert by_channel(with_outputs.replace(channels=problem.channels[::-1])) == by_channel(with_outputs)


def test_symbols_take_both_rows_and_columns_with_them():
    problem, symbols = network(), SYMBOLS[::-1]
    for changes in (
        {"distributions": pd.DataFrame(P, columns=SYMBOLS)},
        {"distributions": problem.distributions[:, ::-1]},
        {"channels": [channel[::-1] for channel in problem.channels]},
    ):
        moved = problem.replace(symbols=symbols, **changes)
        assert moved.output_distributions == pytest.approx(problem.output_distributions)
        assert dd.f_alpha(problem, symbols=symbols, **changes).value == pytest.approx(dd.f_alpha(problem).value)
    assert problem.replace(symbols=symbols).distributions.tolist() == P


@LIBRARIES
def test_other_libraries_frames_are_read_by_name(frame):
    detector = dd.Detector([pd.DataFrame(np.eye(2), columns=["lo", "hi"])]).fit([[[18, 2]], [[2, 18]]])
    assert detector.statistics(frame({"hi": [2], "lo": [18]})).tolist() == detector.statistics([[18, 2]]).tolist()
    problem = network()
    columns = {"high": [0.1, 0.6], "low": [0.7, 0.1], "mid": [0.2, 0.3]}
    assert problem.replace(distributions=frame(columns)) == problem
    upside_down = frame({"state": ["worn", "well"]} | {name: column[::-1] for name, column in columns.items()})
    assert problem.replace(distributions=upside_down) == problem
    assert dd.Problem(upside_down).names[:2] == (("worn", "well"), ("high", "low", "mid"))
    assert dd.kl(frame(columns), pd.DataFrame(P, columns=SYMBOLS)).tolist() == [0, 0]
    channel = frame({"symbol": SYMBOLS[::-1], "on": [0.9, 0.2, 0.1], "off": [0.1, 0.8, 0.9]})
    assert problem.replace(channels=[channel, *problem.channels[1:]]) == problem
    shares = frame({"nose": [0.1, 1.0], "eye": [0.6, 0.0], "ear": [0.3, 0.0]})
    assert dd.f_alpha(problem, a=shares).value.tolist() == dd.f_alpha(problem, a=[problem.a, [0, 0, 1]]).value.tolist()
    with pytest.raises(dd.InputError, match="a has 'era', but the channels are"):
        dd.f_alpha(problem, a=frame({"eye": [0.5], "era": [0.5]}))


@pytest.mark.parametrize("series", [pl.Series, pa.array, lambda values: pa.chunked_array([values])])
def test_a_series_with_no_index_goes_by_position(series):
    problem = dd.Problem([series(row) for row in P], symbols=[2, 1, 0])
    assert (problem.distributions.tolist(), problem.hypotheses) == (P, ("H1", "H2"))
    assert dd.f_alpha(problem, alpha=series([1, 2])).value.tolist() == dd.f_alpha(problem, alpha=[1, 2]).value.tolist()
    assert dd.quantizer(series([0, 1, 1])).tolist() == dd.quantizer([0, 1, 1]).tolist()


def test_conversion_keeps_categories_times_and_nulls():
    day = datetime.date(2024, 3, 1)
    grade = pl.Series(["high", None], dtype=pl.Enum(SYMBOLS))
    frame = pl.DataFrame({"grade": grade, "day": [day, None], "wait": [datetime.timedelta(1), None], "n": [1, None]})
    # Arrow's own categories have signed codes. The oldest Arrow that we allow cannot give pandas those of polars.
    grades = frame.to_arrow()["grade"].cast(pa.dictionary(pa.int8(), pa.string(), ordered=True))
    for foreign in (frame, frame.lazy(), frame.to_arrow().set_column(0, "grade", grades)):
        table = as_pandas(foreign)
        assert (list(table.grade.cat.categories), table.grade.cat.ordered) == (SYMBOLS, True)
        assert [dtype.kind for dtype in table.dtypes[1:]] == ["M", "m", "f"]
        assert table.iloc[0].tolist() == ["high", pd.Timestamp(day), pd.Timedelta(1, "D"), 1]
        assert table.iloc[1].isna().all()
    assert as_pandas(frame["grade"]).equals(table.grade)
    assert as_pandas(pa.array([day])).dtype.kind == "M"
    for other in (table, table.n, np.eye(2), {"a": 1}, "file.csv", None, network()):
        assert as_pandas(other) is other


def test_a_plain_solve_loads_no_frame_library():
    code = f"import sys, ddwidgets as dd; dd.f_alpha(dd.Problem({P}), lam=[0.1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout.split()
    assert {"numpy", "narwhals", "pandas", "polars", "pyarrow"} & set(loaded) == {"numpy"}
