"""Values computed elsewhere: by an 80-bit barrier method, by others in print, and by Clarabel."""

import warnings

import numpy as np
import pytest

import ddwidgets as dd
from benchmarks import campaign
from ddwidgets.solver import clarabel, newton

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


@pytest.fixture
def broken_newton(monkeypatch):
    def fail(*arguments):
        raise AssertionError("the second backend used the first")

    for name in ("solve", "evaluate", "advance", "bounds"):
        monkeypatch.setattr(newton, name, fail)


@pytest.mark.usefixtures("broken_newton")
@pytest.mark.parametrize("case", CASES[::3], ids=lambda case: f"{case['quantity']}: {case['name']}")
def test_cvxpy_backend_is_right_or_raises_with_the_bracket(case):
    problem, expected = dd.Problem(**case["input"]), np.array(case["value"], float)
    try:
        found = getattr(dd, case["quantity"])(problem, backend="cvxpy")
    except dd.CertificationError as error:
        found = error
    holds = (found.lower - 2e-10 <= expected) & (expected <= found.upper + 2e-10)
    if isinstance(found, dd.CertificationError):
        assert problem.alpha >= 1e4
        assert holds.any()
    else:
        assert np.all(holds)
        assert found.value == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.usefixtures("broken_newton")
def test_cvxpy_backend_returns_clarabels_own_value_and_point():
    problem = dd.preset("three sensors")
    direct = dd.cvxpy_problem(problem)
    value = direct.solve("CLARABEL", **clarabel.TIGHT)
    found = dd.f_alpha(problem, backend="cvxpy")
    assert found.value == pytest.approx(value, abs=1e-8)
    assert found.candidate == pytest.approx(direct.var_dict["candidate_0"].value, abs=1e-5)
    assert found.upper - found.lower < 1e-7


def test_cvxpy_backend_refuses_a_point_that_proves_little(monkeypatch):
    monkeypatch.setattr(clarabel, "ATTEMPTS", [{"tol_gap_abs": 0.1, "tol_gap_rel": 0.1, "tol_feas": 0.1}])
    with pytest.raises(dd.CertificationError, match="Clarabel is inaccurate") as caught:
        dd.f_alpha(dd.preset("gutman"), backend="cvxpy")
    assert caught.value.lower <= dd.f_alpha(dd.preset("gutman")) <= caught.value.upper


@pytest.mark.parametrize("seed", [seed for seed in range(90) if seed % 11 != 8])  # α_0 takes Clarabel too long
def test_the_two_backends_brackets_overlap_on_hard_problems(seed):
    name, problem = campaign.case(seed)
    quantity = getattr(dd, name.split()[0])
    with warnings.catch_warnings(action="ignore", category=dd.CertificationWarning):
        ours, theirs = (quantity(problem, lam=[problem.lam], backend=backend) for backend in ("newton", "cvxpy"))
    assert np.all(np.maximum(ours.lower, theirs.lower) <= np.minimum(ours.upper, theirs.upper) * (1 + 1e-9) + 1e-9)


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
    for quantity in (dd.rejection_exponents, dd.lambda_0):
        assert quantity(problem).value == pytest.approx(quantity(problem, backend="cvxpy").value, rel=1e-6, abs=1e-6)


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
