"""Probabilities down to the smallest float, against closed forms."""

import mpmath as mp
import numpy as np
import pytest
from scipy.stats import norm

import ddwidgets as dd
from benchmarks import closed_forms
from benchmarks.audit import exact
from benchmarks.hard_problems import extreme_problem
from ddwidgets.solver import newton, step


@pytest.mark.parametrize("seed", range(30))
def test_brackets_hold_the_closed_forms(seed):
    assert closed_forms.disagreements(extreme_problem(seed)) == []


@pytest.mark.parametrize(("distance", "threshold"), [(10, 4.3), (20, 1), (35, 17), (35, 34)])
def test_well_separated_gaussians(distance, threshold):
    problem = dd.sensor_problem([norm(0), norm(distance)], [[threshold]], alpha=np.inf)
    with mp.workdps(40):
        p, q = ([mp.ncdf(threshold - mean), mp.ncdf(mean - threshold)] for mean in (0, distance))
        truth = float(closed_forms.chernoff(p, q))
    for quantity in (dd.chernoff_limit, dd.lambda_0, dd.bayes_exponent):
        assert quantity(problem).value == pytest.approx(truth, rel=1e-8)


def test_values_at_the_edge_of_floats():
    assert dd.chernoff_limit(dd.Problem([[0.5, 0.5], [1, 1e-305]])).value == pytest.approx(0.685330, abs=1e-6)
    assert dd.gjs([1, 1e-310], [0.5, 0.5], 2) == pytest.approx(0.65854, abs=1e-5)
    assert dd.kl([0.5, 0.5], [1, 5e-324]) == pytest.approx(np.log(0.5) + 1074 * np.log(2) / 2)
    underflows = dd.Problem([[0, 1], [1, 1e-200]], [[[1, 0], [1, 1e-200]]])  # H2's output has probability 1e-400
    assert dd.stein_limit(underflows).upper < 1e-190


def test_unlimited_training_through_a_noisy_channel_pins_even_the_smallest_probabilities():
    noisy = [[0.06, 0.56, 0.375, 0.005], [0.09, 0.02, 3e-35, 0.89], [0.17, 4e-19, 0.46, 0.37]]
    problem = dd.Problem([[2e-104, 1, 4e-285], [0.5, 0.2, 0.3]], [np.eye(3), noisy], [1, 0], [0, 1], np.inf)
    assert dd.g_alpha(problem).value == pytest.approx(dd.kl(*problem.distributions[::-1]), rel=1e-9)


def test_quantizers_order_likelihood_ratios_past_1e16():
    best = dd.best_quantizer(dd.Problem([[1, 1e-17, 1e-40], [1e-40, 0.5, 0.5]]), 3, "chernoff")
    assert (best.value, best.certified) == (pytest.approx(27.009, abs=1e-3), True)


def test_every_quantizer_is_tried_up_to_the_stated_number():
    problem = dd.Problem(np.random.default_rng(0).dirichlet(np.ones(21), 2))
    assert dd.best_quantizer(problem, 9, "chernoff").certified


def test_a_share_of_an_infinite_exponent():
    assert dd.required_alpha(dd.Problem([[0.7, 0.2, 0.1], [0.4, 0.6, 0]]), share=0.9).value == np.inf
    disjoint = dd.Problem([[1, 0], [0, 1]])  # f_α jumps from 0 to ∞ at α_0
    assert dd.required_alpha(disjoint, share=0.9).value == pytest.approx(dd.alpha_0(disjoint).value, rel=1e-5)


def test_alpha_0_far_past_what_the_solver_can_weigh():
    problem, lam = dd.Problem([[0.99, 0.01, 0], [0.5, 0.49, 0.01]]), np.linspace(0, 4, 21)
    found = dd.alpha_0(problem, lam=lam)
    assert found.certified.all()
    assert found.value[-1] > 1e100
    with mp.workdps(150):
        for level, lower, upper in zip(lam[1:], found.lower[1:], found.upper[1:], strict=True):
            below, above = (closed_forms.gjs(*exact(problem.distributions), mp.mpf(x)) for x in (lower, upper))
            assert below <= level <= above


def test_an_open_bracket_leaves_the_rest_of_a_sweep(monkeypatch):
    problem, lam = dd.preset("three sensors"), [0.01, 5]
    truth = dd.f_alpha(problem, lam=lam).value
    monkeypatch.setattr(newton, "SCHEDULES", (step.BOLD._replace(steps=2),))
    with pytest.warns(dd.CertificationWarning, match="1 of 2 values of f_alpha"):
        found = dd.f_alpha(problem, lam=lam)
    assert found.certified.tolist() == [False, True]
    assert np.all((found.lower <= truth) & (truth <= found.upper))


@pytest.mark.parametrize("quantity", [dd.stein_limit, dd.chernoff_limit, dd.alpha_0, dd.lambda_0, dd.f_alpha])
def test_an_unknown_backend_is_refused(quantity):
    with pytest.raises(dd.InputError, match="backend is 'bogus'"):
        quantity(dd.preset("gutman"), backend="bogus")


@pytest.mark.filterwarnings("ignore::ddwidgets.CertificationWarning")
@pytest.mark.parametrize("design", [dd.best_proportions, lambda problem: dd.best_quantizer(problem, 2)])
def test_no_design_is_certified_from_open_brackets(monkeypatch, design):
    monkeypatch.setattr(newton, "SCHEDULES", (step.BOLD._replace(steps=2),))
    with pytest.raises(dd.CertificationError):
        design(dd.preset("three sensors"))
