"""The explorers, without a browser: set state, then read marks."""

import subprocess
import sys

import ipywidgets as w
import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

import ddwidgets as dd
from ddwidgets.explorers import exponent as explorer_module
from ddwidgets.panels import exponent as panel_module

from .gestures import drag

KINDS = [
    (dd.ExponentExplorer, dd.f_alpha),
    (dd.ChernoffExplorer, dd.bayes_exponent),
    (dd.RejectionExplorer, dd.rejection_exponents),
]


@pytest.fixture
def explorer():
    made = dd.ExponentExplorer()
    yield made
    made.close()


@pytest.mark.parametrize(("kind", "quantity"), KINDS)
def test_every_preset_draws_and_everything_closes(kind, quantity):
    before = set(_instances)
    explorer = kind()
    assert np.all((explorer.result.value > 0) & (explorer.result.value < np.inf))
    for name in kind.PRESETS:
        explorer.presets.value = name
        assert explorer.problem == dd.preset(name)
        assert np.array_equal(explorer.result.value, quantity(explorer.problem).value)
        for plot in explorer.plots().values():
            for layer in plot.layers.values():
                assert not np.isinf(np.asarray(layer.y, float)).any()
    for tabs in (explorer.controls.tabs, explorer.stage.tabs):
        for index in range(len(tabs.menu.options)):
            tabs.menu.index = index
    explorer.close()
    assert set(_instances) <= before


def test_a_drag_reaches_result_and_marks_and_undoes_as_one_step(explorer):
    first = explorer.problem
    drag(explorer.controls.tabs.current.sliders[0], 0, 0, 0.25)
    assert explorer.problem.distributions[0, 0] == 0.8
    marks = explorer.stage.main["alpha"].canvas.marks
    assert marks["now"].y[0] == explorer.result.value == dd.f_alpha(explorer.problem).value
    expected = dd.f_alpha(explorer.problem, alpha=10 ** marks["f_alpha"].x).value
    assert marks["f_alpha"].y == pytest.approx(expected, abs=1e-8)
    field = explorer.stage.view("proportions").maps["b"].field
    shares = np.column_stack([np.maximum(1 - field.u - field.v, 0), field.u, field.v])
    assert field.values == pytest.approx(dd.f_alpha(explorer.problem, b=shares).value, abs=1e-8)
    moved = explorer.problem
    explorer.undo()
    assert explorer.problem == first
    explorer.redo()
    explorer.reset()
    explorer.undo()
    assert explorer.problem == moved


def test_sliders_units_and_sentences(explorer):
    alpha, lam = explorer.controls.sliders.values()
    alpha.slider.value += 1e-12  # a browser's echo is not an edit
    assert explorer.problem.alpha == 3
    alpha.slider.value, lam.slider.value = alpha.slider.max, lam.slider.min
    assert (explorer.problem.alpha, explorer.problem.lam) == (np.inf, 0)
    explorer.units.value = "bits"
    lam.field.value, alpha.field.value = "1/4", "0.1"
    assert explorer.problem.lam == pytest.approx(np.log(2) / 4)
    assert f"needs α &gt; {dd.alpha_0(explorer.problem):.3g}" in explorer.readout.value
    alpha.field.value = "-2"
    assert (explorer.problem.alpha, alpha.field.value) == (0.1, "0.1")
    assert "alpha is negative" in explorer.message.text


def test_resizing():
    explorer = dd.RejectionExplorer()
    tabs = explorer.controls.tabs
    for name, shape in (("add symbol", (3, 4)), ("add hypothesis", (4, 4)), ("remove hypothesis", (3, 4))):
        tabs.current.buttons[name].click()
        assert explorer.problem.distributions.shape == shape
    tabs.menu.value = "channels"
    for name, count in (("add", 4), ("remove", 3), ("remove", 2), ("remove", 1), ("add", 2)):
        tabs.current.buttons[name].click()
        assert (len(explorer.problem.channels), explorer.message.text) == (count, "")


def test_linked_explorers_stay_in_step(explorer):
    other = dd.ChernoffExplorer()
    w.link((explorer, "problem"), (other, "problem"))
    drag(explorer.stage.view("proportions").maps["a"], 0, -3, -3)
    assert other.problem.a.tolist() == [1, 0, 0]
    assert other.result.value == dd.bayes_exponent(explorer.problem).value


def test_a_refused_problem_changes_nothing(explorer):
    first = explorer.problem
    for bad, message in (
        (dd.preset("three classes"), "RejectionExplorer"),
        (dd.Problem(np.eye(2, 99)), "limit is 64"),
    ):
        with pytest.raises(dd.InputError, match=message):
            explorer.problem = bad
    assert explorer.problem is first


def test_hidden_panels_are_not_computed(monkeypatch):
    explorer = dd.ExponentExplorer(panels=["lam", "types", "proportions"], controls=["lam"])
    monkeypatch.setattr(explorer_module, "f_alpha", lambda problem: dd.f_alpha(problem))  # takes no batch
    explorer.edit(alpha=7)
    assert list(explorer.stage.tabs.pages) == ["types"]


@pytest.mark.parametrize("error", [dd.CertificationError("no bracket"), KeyboardInterrupt()])
def test_a_failure_shows_and_leaves_nothing_stale(explorer, monkeypatch, error):
    def fail(*_, **__):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(panel_module, "f_alpha", fail)
        if isinstance(error, KeyboardInterrupt):
            with pytest.raises(KeyboardInterrupt):
                explorer.edit(lam=0.0123)
        else:
            explorer.edit(lam=0.0321)
    assert (explorer.result, explorer.readout.value) == (None, "")
    assert explorer.message.text
    assert not any(mark.visible for view in explorer.stage.main.values() for mark in view.canvas.marks.values())
    assert explorer.stage.view("proportions").maps["a"].field is None
    explorer.undo()
    assert explorer.stage.main["lam"].canvas.marks["now"].y[0] == explorer.result.value
    assert not explorer.message.text


def test_the_solver_loads_no_screen_library():
    code = "import sys, ddwidgets as dd; dd.f_alpha(dd.preset('gutman')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ipywidgets", "bqplot", "cvxpy", "matplotlib", "pandas"} & set(loaded)
