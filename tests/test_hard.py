"""A slice of the campaign in `benchmarks.campaign`, and the limits."""

import subprocess
import sys

import numpy as np
import pytest

import ddwidgets as dd
from benchmarks import campaign
from benchmarks.hard_problems import hard_problem


@pytest.mark.parametrize("start", [0, *(pytest.param(n, marks=pytest.mark.long) for n in range(500, 3000, 500))])
def test_every_bracket_closes(start):
    outcomes = {seed: campaign.outcome(seed) for seed in range(start, start + 500)}
    assert {s: x for s, x in outcomes.items() if x not in campaign.FINE} == {}


def test_sweeps_close_too():
    assert set().union(*map(campaign.sweep_outcomes, range(120))) <= set(campaign.FINE)


def test_mpmath_confirms_brackets():
    checks = [campaign.audited(seed) for seed in range(90)]
    assert False not in checks
    assert checks.count(True) > 15


@pytest.mark.parametrize(
    ("seed", "hypotheses"),
    [(80, 2), (338, 2), (600, 2), (2562, 2), (7472, 2), (192, 2), (2663, 3)],
    ids=["thin region", "flat dual", "one active", "infeasible", "vanishing symbols", "stiff", "slow valley"],
)
def test_kinds_of_problem_that_are_hard_for_newton(seed, hypotheses):
    result = dd.rejection_exponents(hard_problem(seed, hypotheses))
    assert all(result.upper <= result.lower * (1 + 1e-8) + 1e-8)


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_refusals_come_before_any_large_allocation():
    script = """
import resource, numpy as np, ddwidgets as dd
p = dd.preset("three sensors")
dd.f_alpha(p), dd.exact_errors, dd.sampled_errors, dd.best_quantizer
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
for attempt in (
    lambda: dd.Problem(np.full((2, 10**5), 1e-5)),
    lambda: dd.Problem(np.full((1000, 2), 0.5)),
    lambda: p.replace(channels=[np.eye(4)] * 10**5),
    lambda: dd.f_alpha(p, alpha=np.ones((10**5, 1)), lam=np.ones(10**5)),
    lambda: dd.f_alpha(p, a=np.broadcast_to(p.a, (10**10, 3))),
    lambda: dd.rejection_exponents(dd.Problem(np.eye(16, 512))),
    lambda: dd.quantizer([0, 10**9]),
    lambda: dd.identity(10**6),
    lambda: dd.best_quantizer(p, 10**6),
    lambda: dd.exact_errors(p, 10**6),
    lambda: dd.sampled_errors(p, 10**12),
):
    try:
        attempt()
    except dd.InputError:
        print("refused")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.stdout.split() == ["refused"] * 11, done.stderr


def test_far_tails_and_huge_thresholds():
    problem = dd.Problem([[1, 1e-290], [1e-200, 1]], alpha=np.inf)
    assert dd.f_alpha(problem).value == pytest.approx(dd.hoeffding_exponent(problem).value, rel=1e-8)
    assert dd.rejection_exponents(dd.preset("three classes"), lam=1e300).value.tolist() == [0, 0, 0]


@pytest.mark.parametrize("seed", [17964, 31516, 70918, 82143])
def test_stiff_rejection_programs(seed):
    assert campaign.outcome(seed) in (("closed", "stiff") if seed == 82143 else ("closed",))
