"""The solver's shortcuts give what its plain path gives."""

from dataclasses import replace

import numpy as np
import pytest

import ddwidgets as dd
from benchmarks.peer import random_problem
from ddwidgets.exponents import programs
from ddwidgets.model.batch import Batch
from ddwidgets.solver import newton, step
from ddwidgets.solver.system import DENSE


def shares(problem, count):
    a, b = np.random.default_rng(0).dirichlet(np.ones(len(problem.a)), (2, count))
    return {"a": a, "b": b}


@pytest.mark.parametrize("sizes", [(4, 3, 3), (16, 4, 8), (40, 3, 2)], ids=["batched", "larger", "low rank"])
@pytest.mark.parametrize("quantity", [dd.f_alpha, dd.g_alpha, dd.bayes_exponent, dd.rejection_exponents])
def test_every_linear_method_agrees_with_dense_pivoting(monkeypatch, quantity, sizes):
    problem = random_problem(1, *sizes)
    fields = shares(problem, 20 if quantity is dd.rejection_exponents and sizes[0] > 4 else 200)
    monkeypatch.setattr(newton, "SCHEDULES", (step.BOLD,))  # so that no second try can hide a wrong step
    fast = quantity(problem, **fields).value
    monkeypatch.setattr(step, "fastest_method", lambda *_: DENSE)
    assert fast == pytest.approx(quantity(problem, **fields).value, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("margin", [newton.FORECAST_MARGIN, 0.01], ids=["usual", "forecasts far too low"])
def test_setting_rivals_aside_never_loses_the_least(monkeypatch, margin):
    problem = random_problem(2, 4, 3, 3, 4)
    fields = shares(problem, 10)
    program = programs.rejection(Batch.of(problem, fields).chunk(0, 10))
    least = newton.solve(replace(program, rivals=1)).value.reshape(10, 4, -1).min(2)
    monkeypatch.setattr(newton, "FORECAST_MARGIN", margin)
    assert dd.rejection_exponents(problem, **fields).value == pytest.approx(least, rel=1e-8, abs=1e-8)


def test_a_warm_start_takes_fewer_steps_to_the_same_values(monkeypatch):
    problem, steps = random_problem(3, 4, 3, 3, 3), []
    before, after = (programs.rejection(Batch.of(problem, {"alpha": alpha}).chunk(0, 1)) for alpha in (10, 10.2))
    warm = newton.no_warm_start(before)
    newton.solve(before, warm)
    monkeypatch.setattr(newton, "advance", lambda *arguments: steps.append(1) or step.advance(*arguments))
    cold_values, cold_steps = newton.solve(after).upper.reshape(3, 3).min(1), len(steps)
    assert newton.solve(after, warm).upper.reshape(3, 3).min(1) == pytest.approx(cold_values, abs=1e-8)
    assert len(steps) - cold_steps < cold_steps
