"""Values computed elsewhere: by an 80-bit barrier method, by others in print, and by Clarabel."""

import numpy as np
import pytest

import ddwidgets as dd
from ddwidgets.exponents import programs
from ddwidgets.model.batch import Batch
from ddwidgets.solver import conic

from .cases import PUBLISHED, REFERENCE, mild_problem

CASES = [case for case in REFERENCE if case["quantity"] != "statistics"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['quantity']}: {case['name']}")
def test_reference_value(case):
    result = getattr(dd, case["quantity"])(dd.Problem(**case["input"]))
    expected = np.array(case["value"], float)
    assert np.array_equal(result.value == 0, expected == 0)
    if case["quantity"] == "alpha_0":
        assert result.value == pytest.approx(expected, rel=1e-6)
        return
    assert result.value == pytest.approx(expected, rel=1e-8, abs=1e-8)
    assert np.all(result.lower <= expected + 2e-10)
    assert np.all(expected <= result.upper + 2e-10)
    assert np.all(result.upper <= result.lower + 1e-8 * np.maximum(1, result.value))


@pytest.mark.parametrize("case", CASES[::3], ids=lambda case: f"{case['quantity']}: {case['name']}")
def test_cvxpy_backend_is_right_or_raises_with_the_bracket(case):
    problem, expected = dd.Problem(**case["input"]), np.array(case["value"], float)
    try:
        value = getattr(dd, case["quantity"])(problem, backend="cvxpy").value
    except dd.CertificationError as error:
        value, refusal = None, error
    if value is None:
        assert problem.alpha >= 1e4 or 0 < problem.distributions.min() < 1e-6
        assert np.any((refusal.lower - 2e-10 <= expected) & (expected <= refusal.upper + 2e-10))
    else:
        assert value == pytest.approx(expected, rel=1e-6 if case["quantity"] == "alpha_0" else 1e-8, abs=1e-8)


def test_cvxpy_backend_refuses_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(conic, "optima", lambda program: iter([0.123]))
    with pytest.raises(dd.CertificationError, match="0.123, is inaccurate"):
        dd.f_alpha(dd.preset("gutman"), backend="cvxpy")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("changes", [{}, {"alpha": np.inf, "b": [1, 0, 0]}, {"lam": 0}], ids=str)
def test_clarabel_alone_agrees(seed, changes):
    problem = mild_problem(seed).replace(**changes)
    for name in ("f_alpha", "bayes_exponent", "hoeffding_exponent", "g_alpha"):
        expected = dd.cvxpy_problem(problem, name).solve(solver="CLARABEL")
        assert getattr(dd, name)(problem).value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("changes", [{}, {"alpha": np.inf, "b": [1, 0, 0]}, {"lam": 0, "a": [1, 0, 0]}], ids=str)
def test_clarabel_alone_agrees_on_rejection(seed, changes):
    problem = mild_problem(seed, 3).replace(**changes)
    chunk = Batch.of(problem, {}).chunk(0, 1)
    for result, program in (
        (dd.rejection_exponents(problem), programs.rejection(chunk)),
        (dd.lambda_0(problem), programs.overlap(chunk)),
    ):
        each = [next(conic.optima(program.take(np.array([i])))) for i in range(program.size)]
        assert np.ravel(result.value) == pytest.approx(np.reshape(each, (-1, 3)).min(1), abs=1e-6)


def test_published_values():
    bayes, gjs, _, *divergences = PUBLISHED
    found = dd.bayes_exponent(dd.Problem([bayes["P1"], bayes["P2"]]), alpha=bayes["alpha"]).value
    assert found == pytest.approx(bayes["value"], abs=bayes["tolerance"])
    assert dd.gjs(gjs["P1"], gjs["P2"], gjs["alpha"]) == pytest.approx(gjs["value"], abs=gjs["tolerance"])
    for case in divergences:
        assert dd.kl(case["P"], case["Q"]) / np.log(2) == pytest.approx(case["value"], abs=case["tolerance"])


def test_published_g_test_is_a_gjs():
    case = PUBLISHED[2]
    training, test = (np.divide(case[name], sum(case[name])) for name in ("training", "test"))
    assert 120 * dd.gjs(training, test, 40 / 60) == pytest.approx(case["value"], abs=case["tolerance"])
