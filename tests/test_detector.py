"""The tests on data, and the ways that data comes in."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.stats import chi2_contingency

import ddwidgets as dd

from .cases import PUBLISHED, REFERENCE, hard_triples, seeds

CLEAR = [np.eye(3)]
NOISY = [dd.symmetric_channel(3, 0.2), dd.symmetric_channel(3, 0.4)]
TRAINING = [[[70, 20, 10]], [[10, 30, 60]]]
MIXED = [np.eye(3), dd.quantizer([0, 1, 1])]
TABLE = "label,channel,symbol,count\nok,0,0,1200\nok,0,2,3\nok,1,1,5\nworn,0,1,4\nworn,1,0,6\n"
COUNTS = [[[1200, 0, 3], [0, 5, 0]], [[0, 4, 0], [6, 0, 0]]]


@pytest.mark.parametrize("case", [case for case in REFERENCE if case["quantity"] == "statistics"])
def test_reference_statistics(case):
    given = case["input"]
    found = dd.Detector(given["channels"]).fit(given["training"]).statistics(given["test"])
    assert found == pytest.approx(case["value"], abs=1e-10)


@given(seeds)
def test_one_identity_channel_is_the_g_test(seed):
    training, tests = (np.random.default_rng(seed).integers(1, 50, (n, 1, 3)) for n in (2, 4))
    found = dd.Detector(CLEAR).fit(training).statistics(tests)
    for test, row in zip(tests, found, strict=True):
        expected = [chi2_contingency([own[0], test[0]], False, "log-likelihood").statistic for own in training]
        assert 2 * test.sum() * row == pytest.approx(expected, abs=1e-9)


def test_published_g_test():
    case = PUBLISHED[2]
    found = dd.Detector(CLEAR).fit([[case["training"]]] * 2).statistics([case["test"]])
    assert 120 * found[0] == pytest.approx(case["value"], abs=case["tolerance"])


@given(hard_triples, seeds)
def test_batches_equal_single_decisions_on_hard_channels(problem, seed):
    rng = np.random.default_rng(seed)
    outputs = problem.output_distributions / problem.output_distributions.sum(-1, keepdims=True)
    training, tests = (
        rng.multinomial(rng.multinomial(size, p), outputs * (1 - 1e-15))
        for size, p in ((60, problem.b), (20, problem.a))
    )
    detector = dd.Detector(problem.channels, 0.1).fit(training)
    together = detector.decide(tests)
    assert np.isfinite(together.statistics).all()
    for i, test in enumerate(tests):
        assert detector.statistics(test) == pytest.approx(together.statistics[i], abs=1e-9)


def test_ambiguous_is_not_the_same_as_fitting_no_class():
    training = [[[60, 30, 10]], [[50, 40, 10]], [[10, 10, 80]]]
    tests = [[[55, 35, 10]], [[0, 100, 0]], [[10, 10, 80]]]
    decision = dd.Detector(CLEAR, 0.05, labels=["a", "b", "c"]).fit(training).decide(tests)
    assert decision.label.tolist() == [None, "b", "c"]
    assert decision.ambiguous.tolist() == [True, False, False]
    assert decision.fits_no_class.tolist() == [False, True, False]
    older = dd.Detector(CLEAR, 0.05, rule="gutman-m-ary").fit(training)
    assert older.decide(tests).hypothesis.tolist() == [-1, 0, 2]
    assert "fits no class" in repr(older.decide(tests[1]))


def test_the_guarantee_adds_the_papers_correction():
    threshold = dd.Detector(CLEAR, 0.1, guarantee=True).fit(TRAINING).decide([[5, 3, 2]]).threshold
    assert threshold == pytest.approx([0.1 + 3 * (np.log(11) + 2 * np.log(101)) / 10] * 2)


def test_gamma_vi_leaves_out_the_other_class():
    training, test = [[[50, 5, 5], [5, 5, 50]], [[5, 50, 5], [50, 5, 5]]], [[9, 1, 1], [1, 1, 9]]
    alone = [dd.Detector(NOISY).fit([own]).statistics(test)[0] for own in training]
    assert dd.Detector(NOISY, rule="gamma-vi").fit(training).statistics(test) == pytest.approx(alone)
    threshold = 1.1 * alone[0]
    assert [dd.Detector(NOISY, threshold, rule=rule).fit(training).decide(test) for rule in ("gamma-vi", None)] == [
        0,
        1,
    ]


def test_the_nearest_class_with_and_without_priors():
    training, tests = {"ok": [[50, 30, 20]], "worn": [[30, 30, 40]]}, [[[4, 3, 3]], [[3, 3, 4]], [[0, 0, 30]]]

    def labels(**options):
        return dd.Detector(CLEAR, **options).fit(training).decide(tests).label.tolist()

    assert labels() == ["ok", "ok", "worn"]
    assert labels(rule="nearest")[1:] == ["worn", "worn"]
    assert labels(rule="nearest", priors={"worn": 0.1, "ok": 0.9}) == ["ok", "ok", "worn"]
    assert labels(rule="nearest", priors=[1, 0]) == ["ok"] * 3
    for options, message in (({"priors": [0.5, 0.5]}, "nearest"), ({"rule": "nearest", "priors": [1]}, "1 entries")):
        with pytest.raises(dd.InputError, match=message):
            labels(**options)


def test_one_class_is_a_two_sample_test():
    decision = (
        dd.Detector(CLEAR, labels=["usual"]).fit([[[7000, 2000, 3000]]]).decide([[[7100, 2000, 2900]], [[1, 50, 3]]])
    )
    assert decision.label.tolist() == ["usual", None]
    assert decision.fits_no_class.tolist() == [False, True]
    expected = chi2_contingency([[7000, 2000, 3000], [7100, 2000, 2900]], False, "log-likelihood").pvalue
    assert decision.p_values[0] == pytest.approx([expected])
    assert dd.Detector(CLEAR).fit(pd.DataFrame({"symbol": [0, 1, 1]})).training.tolist() == [[[1, 2, 0]]]


def test_counts_sequences_and_tables_agree(tmp_path):
    frame, detector = pd.read_csv(io.StringIO(TABLE)), dd.Detector(MIXED)
    long = frame.loc[frame.index.repeat(frame["count"])].drop(columns="count").sample(frac=1, random_state=0)
    sequences = [[long.symbol[(long.label == j) & (long.channel == k)] for k in (0, 1)] for j in ("ok", "worn")]
    (tmp_path / "t.csv").write_text(TABLE, encoding="utf-8")
    ragged = [[row[0], row[1][:2]] for row in COUNTS]
    for data in (COUNTS, ragged, frame, frame[::-1], long, tmp_path / "t.csv"):
        assert detector.fit(data).training.tolist() == COUNTS
    assert detector.labels == ("ok", "worn")
    assert dd.Detector(MIXED).fit(sequences=sequences).training.tolist() == COUNTS
    assert detector.decide(frame).label.tolist() == ["ok", "worn"]
    assert dd.Detector(MIXED, labels=["worn", "ok"]).fit(frame).training.tolist() == COUNTS[::-1]
    named = {"eye": pd.DataFrame(np.eye(2), columns=["NA", "hot"])}
    assert dd.Detector(named).fit(b"label,channel,symbol\n2,eye,NA\n10,Eye,hot\n").training.tolist() == [
        [[1, 0]],
        [[0, 1]],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";").replace("1200", "1.200"),
        TABLE.replace(",", "\t").replace("1200", "1 200"),
        TABLE.replace(",", ", ").replace("label", " Label ").replace("1200", "1200.0"),
        'My "sensors, 2027\n\n' + TABLE.replace("worn,0", "\n,,,\nworn,0").replace("1200", '"1,200"') + "\n\n",
        TABLE.replace("count", "freq").replace("symbol", "value"),
        TABLE.replace("count\n", "count\n-,-,-,-\n"),
        TABLE.replace("\n", ",\n").replace(",0,0,", ",W1,z1,"),
    ],
)
def test_tables_as_people_save_them(text):
    assert dd.Detector(MIXED).fit(text.encode()).training.tolist() == COUNTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ok,1,1", "ok,1,2", "line 4, symbol is 2, which W2 cannot emit"),
        ("ok,1,1", "ok,2,1", "line 4, channel is 2. That is not a channel"),
        ("worn,0", ",0", "line 5, label is empty"),
        (",3\n", ",0.5\n", "line 3, count is 0.5"),
        ("1200", "1.000", "decimals or thousands"),
        ("count", "total", "Rename it count"),
        ("symbol,count", "value,total", "no column named symbol"),
        ("worn,1", "Worn,1", "differ only in case"),
        (",5\n", ",5,5\n", "line 4"),
    ],
)
def test_bad_tables_name_the_line_and_keep_the_last_fit(old, new, message):
    detector = dd.Detector(MIXED).fit(COUNTS)
    with pytest.raises(dd.InputError, match=message):
        detector.fit(TABLE.replace(old, new).encode("cp1252"))
    assert detector.training.tolist() == COUNTS


def test_other_refusals():
    detector = dd.Detector(MIXED).fit(COUNTS)
    for test, message in (
        ([[1, 0, 0], [0, 0, 1]], r"test\[1\]\[2\] is 1"),
        ([[0.5] * 3] * 2, "whole"),
        ([1, 2], "shape"),
    ):
        with pytest.raises(dd.InputError, match=message):
            detector.decide(test)
    with pytest.raises(dd.InputError, match=r"sequences\[1\]\[2\] is 2, which W2 cannot emit"):
        detector.decide(sequences=[[], [0, 1, 2]])
    with pytest.raises(dd.InputError, match="no samples"):
        detector.decide(np.zeros((2, 3)))
