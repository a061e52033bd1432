"""Problems, their files, and what people type."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddwidgets as dd
from benchmarks.hard_problems import hard_distribution
from ddwidgets.model import editing
from ddwidgets.model.parsing import parse_number
from ddwidgets.widgets.pasting import parse_matrix
from ddwidgets.widgets.rebalancing import rebalance

from .cases import agree, hard, seeds

P = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
W = [[0.9, 0.1], [0.8, 0.2], [0.1, 0.9]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"distributions": [P[0], [0.1, 0.3, 0.5]]}, r"distributions\[1\] sums to 0.9, not 1. Divide"),
        ({"distributions": [P[0], [0.5, -0.1, 0.6]]}, r"distributions\[1\]\[1\] is negative"),
        ({"distributions": [P[0], [0.5, np.nan, 0.5]]}, r"distributions\[1\]\[1\] is NaN"),
        ({"distributions": [P[0], [0.5, 0.5]]}, "distributions has rows of different lengths"),
        ({"distributions": [P[0]]}, "at least two hypotheses"),
        ({"distributions": [P[0], ["a", 0, 1]]}, "not a number"),
        ({"channels": [np.transpose(W)]}, r"channels\[0\] looks transposed"),
        ({"channels": [W[:2]]}, r"channels\[0\] has 2 rows, but distributions has 3 symbols"),
        ({"channels": W}, r"write channels=\[W\]"),
        ({"channels": np.array(W)}, r"write channels=\[W\]"),
        ({"a": [0.5, 0.5]}, "a has 2 entries, but channels has 1"),
        ({"alpha": -1}, "alpha is negative"),
        ({"alpha": 1e15}, "Use np.inf"),
        ({"lam": np.inf}, "lam is infinite"),
        ({"lam": None}, "lam is NaN or missing"),
        ({"lamda": 1}, "no field 'lamda'"),
        ({"distributions": np.full((2, 600), 1 / 600)}, "the limit is 512"),
    ],
)
def test_bad_input_names_field_and_mend(changes, message):
    problem = dd.Problem(P, [W])
    for attempt in (problem.replace, lambda **fields: dd.f_alpha(problem, **fields)):
        with pytest.raises(dd.InputError, match=message):
            attempt(**changes)


def test_other_refusals():
    with pytest.raises(dd.InputError, match="3 hypotheses, but f_alpha compares two"):
        dd.f_alpha(dd.preset("three classes"))
    with pytest.raises(dd.InputError, match=r"alpha \(3,\), lam \(2,\)"):
        dd.f_alpha(dd.Problem(P), alpha=[1, 2, 3], lam=[0.1, 0.2])
    with pytest.raises(dd.InputError, match="The batch has 100,000,000 problems"):
        dd.f_alpha(dd.Problem(P), alpha=np.ones((10_000, 1)), lam=np.ones(10_000))
    with pytest.raises(dd.InputError, match="backend"):
        dd.f_alpha(dd.Problem(P), backend="scs")


def test_lists_arrays_fractions_and_pandas_are_the_same():
    fractions = [[Fraction(str(p)) for p in row] for row in P]
    plain = dd.Problem(P, [W], alpha=0.5)
    assert dd.Problem(fractions, np.array([W]), alpha=Fraction(1, 2)) == plain
    assert dd.Problem(pd.DataFrame(P), [pd.DataFrame(W)], pd.Series([1.0]), alpha=0.5) == plain
    assert dd.Problem(pd.DataFrame(P, columns=list("abc"))).symbols == ("a", "b", "c")
    assert dd.Problem(np.float32(P)).distributions.sum(1) == pytest.approx(1, abs=1e-15)


def test_a_problem_is_immutable_and_owns_its_arrays():
    source = np.array(P)
    problem = dd.Problem(source)
    source[0] = 0
    assert problem.distributions.tolist() == P
    with pytest.raises(AttributeError):
        problem.alpha = 1
    for copy in (problem, pickle.loads(pickle.dumps(problem))):
        with pytest.raises(ValueError, match="read-only"):
            copy.distributions[0, 0] = 1


@given(hard)
def test_files_and_code_round_trip_exactly(problem):
    problem = problem.replace(symbols=["<b>'\"\\\n", *problem.symbols[1:]])
    assert dd.Problem.from_json(problem.to_json()) == problem == eval(problem.to_code())


def test_saving(tmp_path, monkeypatch):
    problem, path = dd.preset("no overlap"), tmp_path / "p.json"
    problem.save(path)
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert dd.Problem.from_json(path.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding)) == problem
    monkeypatch.setattr(type(path), "replace", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dd.preset("gutman").save(path)
    assert dd.Problem.load(path) == problem
    assert list(tmp_path.iterdir()) == [path]


def test_format_version_1_opens():
    text = """{"format": "ddwidgets.problem", "version": 1, "distributions": [[1, 0], [0.25, 0.75]],
        "channels": [[[1, 0], [0, 1]]], "a": [1], "b": [1], "alpha": "inf", "lam": 0.5, "symbols": ["u", "v"]}"""
    expected = dd.Problem([[1, 0], [0.25, 0.75]], alpha=np.inf, lam=0.5, symbols="uv")
    assert dd.Problem.from_json(text) == expected
    for old, new, message in (
        ('"version": 1', '"version": 3', "Upgrade"),
        ('"lam": 0.5,', "", "lacks lam"),
        ("}", "", "not valid JSON"),
        ("ddwidgets.problem", "other", "format"),
    ):
        with pytest.raises(dd.InputError, match=message):
            dd.Problem.from_json(text.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "0.9\t0.1\r\n0.25\t0.75\r\n",
        "0,9\t0,1\n0,25\t0,75",
        "90%\t10%\n25 %\t75 %",
        "\tz1\tz2\nx1\t0.9\t0.1\nx2\t0.25\t0.75\n",
        "0,9;0,1\n0,25;0,75\n",
        "0,9 0,1\n0,25 0,75\n",
        '\ufeff"0.9","0.1"\n"0.25","0.75"',
        '"0,9","0,1"\n"0,25","0,75"',
        "[[0.9, 0.1], [0.25, 0.75]]",
        "array([[0.9 , 0.1 ],\n       [0.25, 0.75]], dtype=float32)",
        "W = np.array([[9e-1, 1e-1], [1/4, 3 / 4]])",
        "[[0.9  0.1 ]\n [0.25 0.75]]",
        "W = [0.9, 0.1; 0.25, 0.75];",
        "[.9 ...\n .1\n .25 .75]",
        "0.9 0.1; 0.25 0.75",
        "0.9 0.1;\n0.25 0.75;",
        "ans =\n\n    0.9000    0.1000\n    0.2500    0.7500\n",
        "0.9\u00a00.1\n¼ ¾",
    ],
)
def test_pasted_matrices(text):
    assert parse_matrix(text).matrix == pytest.approx(np.array([[0.9, 0.1], [0.25, 0.75]]), abs=1e-15)


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1\t\n0.5\t0.5\n\t1", None, None),
        ("1,\n0.5,0.5\n,1", None, None),
        ("1,000\t0,000\n0,500\t0,500\n0,000\t1,000", None, None),
        ("1,000 0,000\n0,500 0,500\n0,000 1,000", None, None),
        ("\t0\t1\n0\t1\t0\n1\t0.5\t0.5\n2\t0\t1", ["0", "1", "2"], ["0", "1"]),
        ("     0    1\n0  1.0  0.0\n1  0.5  0.5\n2  0.0  1.0", ["0", "1", "2"], ["0", "1"]),
        ("very low 1 0\nmid 0.5 0.5\nvery high 0 1", ["very low", "mid", "very high"], None),
        ('s,u,v\n"a\nb",1,0\nc;,.5,.5\nd,0,1', ["a b", "c;", "d"], ["u", "v"]),
        ("level 1 1 0\nlevel 2 0.5 0.5\nlevel 3 0 1", ["level 1", "level 2", "level 3"], None),
        (",all off,on\nvery low,1,\nmid,.5,.5\nvery high,,1", ["very low", "mid", "very high"], ["all off", "on"]),
        ("My channel\n\nsymbol;off;on\na;1;0\nb;0,5;0,5\nc;0;1\n;;\n", ["a", "b", "c"], ["off", "on"]),
        ("output  off  on\nsymbol\na  1.0  0.0\nb  0.5  0.5\nc  0.0  1.0", ["a", "b", "c"], ["off", "on"]),
    ],
)
def test_pasted_blanks_and_headings(text, rows, columns):
    pasted = parse_matrix(text)
    assert pasted.matrix.tolist() == [[1, 0], [0.5, 0.5], [0, 1]]
    assert (pasted.row_names, pasted.column_names) == (rows, columns)


def test_a_pasted_first_line_that_could_be_pandas_header():
    text = "0\t1\n0.9\t0.1\n0.2\t0.8"
    assert parse_matrix(text, rows=2).matrix.tolist() == [[0.9, 0.1], [0.2, 0.8]]
    assert len(parse_matrix(text, rows=3).matrix) == 3
    with pytest.raises(dd.InputError, match="a heading or a row"):
        parse_matrix(text)
    assert parse_matrix("0 1\n1 0").matrix.tolist() == [[0, 1], [1, 0]]
    assert parse_matrix("0\t1\t2\n0.5\t0.5\t0").matrix.tolist() == [[0.5, 0.5, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.8 0.1 0.11", "more than rounding. Correct the typo"),
        ("0.80 0.10 0.11", "more than rounding"),
        ("O.9 O.1\n0.2 0.8", "row 1, column 1"),
        ("#N/A\t#N/A\n0.2\t0.8", "row 1, column 1"),
        ("", "no numbers"),
        ("0.9 0.1\n1", "row 2 has 1 entries"),
        ("0.5 0.49", "sums to 0.99"),
        ("0.9 0.2\n0.1 0.8", "transpose"),
        ("1.5 -0.5", "negative"),
        ("0.5 x\n0.5 0.5", "row 1, column 2"),
    ],
)
def test_bad_pastes(text, message):
    with pytest.raises(dd.InputError, match=message):
        parse_matrix(text)


def test_rounded_rows_are_rescaled():
    assert "row 2" in parse_matrix("1 0 0\n0.33 0.33 0.33").note()
    assert parse_matrix("0.3333 0.3333 0.3333").matrix[0] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("text", ["", "nan", "1/0", "1e999", "1,000", "1½", "10²", "2+2", "1 2"])
def test_nonsense_is_not_a_number(text):
    with pytest.raises(dd.InputError, match="^α: "):
        parse_number(text, "α")


@given(seeds, st.floats(0, 1))
def test_rebalancing_keeps_the_sum_the_locks_and_the_ratios(seed, share):
    start = hard_distribution(np.random.default_rng(seed), 4)
    target = share * (1 - start[3])
    result = rebalance(start, 0, target, [3])
    assert (result[0], result[3]) == (target, start[3])
    assert result.min() >= 0
    assert result.sum() == pytest.approx(1, abs=1e-14)
    assert result[1] * start[2] == pytest.approx(result[2] * start[1], abs=1e-14)


@given(hard)
def test_splitting_a_symbol_changes_no_exponent(problem):
    split = editing.add_symbol(problem)
    assert agree(dd.f_alpha(split), dd.f_alpha(problem))
    assert editing.remove_symbol(split) == problem


def test_textbook_channels():
    assert dd.z_channel(2, 0.25).tolist() == [[1, 0], [0.25, 0.75]]
    assert dd.symmetric_channel(3, 0.5)[1].tolist() == [0.25, 0.5, 0.25]
    assert dd.randomised_response(3, np.inf).tolist() == dd.identity(3).tolist()
    assert not dd.in_class_vi(dd.erasure_channel(2, 0.5))
    assert dd.in_class_vi([[1, 0], [0.5, 0.5], [0, 1]])
