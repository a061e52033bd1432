"""Random actions on each explorer: the screen always equals a fresh solve, and nothing piles up.

DDWIDGETS_ACTIONS=1000 gives the long run, and DDWIDGETS_SEED another sequence.
"""

import gc
import os

import ipywidgets as w
import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

import ddwidgets as dd
from benchmarks.hard_problems import hard_problem
from ddwidgets.explorers.app import EXPLORERS
from ddwidgets.panels import curves
from ddwidgets.panels.plot import Raster
from ddwidgets.widgets.base import Component
from ddwidgets.widgets.live import LivePlot

from .gestures import drag, upload

ACTIONS = int(os.environ.get("DDWIDGETS_ACTIONS", 120))
TEXTS = ["0", "1", "1/3", "25%", "0,5", "1e-12", "1e9", "inf", "-1", "nan", "", "<b>x</b>", "=1+1", "7", "1/0"]
FRESH = {
    dd.ExponentExplorer: lambda e: dd.f_alpha(e.problem).value,
    dd.ChernoffExplorer: lambda e: dd.bayes_exponent(e.problem).value,
    dd.RejectionExplorer: lambda e: dd.rejection_exponents(e.problem).value,
    dd.QuantizerExplorer: lambda e: dd.f_alpha(e.problem).value,
    dd.DesignExplorer: lambda e: dd.best_proportions(e.problem).value,
}


def on_screen(widget):
    if "dd-gone" not in widget._dom_classes and not getattr(widget, "disabled", False):
        yield widget
        for child in getattr(widget, "children", ()):
            yield from on_screen(child)


def act(explorer, rng):
    """One thing that a user could do now. Drags are four times as likely as anything else."""
    usable = (Component, w.Text, w.Button, w.ToggleButton, w.ToggleButtons, w.Dropdown, w.FloatSlider, w.FileUpload)
    widgets = [x for x in on_screen(explorer) if isinstance(x, usable) and getattr(x, "description", "") != "Export"]
    odds = np.array([4 if isinstance(x, Component | w.FileUpload) else 1 for x in widgets])
    target = widgets[rng.choice(len(widgets), p=odds / odds.sum())]
    if isinstance(target, Component):
        drag(target, rng.integers(len(target.handles.mark.x)), *rng.normal(0, rng.choice([0.1, 2]), 2), steps=1)
    elif isinstance(target, w.Text):
        target.value = str(rng.choice(TEXTS))
    elif isinstance(target, w.Button):
        target.click()
    elif isinstance(target, w.ToggleButton):
        target.value = not target.value
    elif isinstance(target, w.FloatSlider):
        target.value = rng.choice([target.min, target.max, *rng.uniform(target.min, target.max, 3)])
    elif isinstance(target, w.FileUpload):
        problem = hard_problem(rng.integers(10**6), rng.choice([2, 2, 3]))
        text = problem.replace(symbols=["<b>x</b>", "=1+1", *problem.symbols[2:]]).to_json()
        upload(target, str(rng.choice([text, text, text[:40], "label,channel,symbol\na,0,0\nb,0,1"])).encode())
    elif target.options:
        target.index = int(rng.integers(len(target.options)))


def check_marks(explorer):
    """Every mark holds its plot's data, and every plot is the one that a cold start would compute."""
    canvases = [x for x in on_screen(explorer) if isinstance(x, LivePlot)]
    shown = [canvas.plot for canvas in canvases]
    curves.forget()
    explorer.refresh()
    for canvas, before in zip(canvases, shown, strict=True):
        assert before.layers.keys() == canvas.plot.layers.keys()
        for name, layer in canvas.plot.layers.items():
            mark = canvas.marks[name]
            assert mark.visible == bool(np.size(layer[0]))
            if isinstance(layer, Raster):
                assert np.array_equal(layer.pixels, before.layers[name].pixels)
            elif mark.visible:
                assert not np.isinf(mark.y).any()
                np.testing.assert_array_equal(mark.y.ravel(), np.ravel(before.layers[name].y))
                np.testing.assert_array_equal(mark.y.ravel(), np.ravel(layer.y))


@pytest.mark.parametrize("kind", EXPLORERS.values())
def test_random_use(kind):
    before, rng = set(_instances), np.random.default_rng(int(os.environ.get("DDWIDGETS_SEED", 0)))
    explorer, sizes = kind(), []
    for step in range(ACTIONS):
        act(explorer, rng)
        assert explorer.result is not None, (explorer.message.text, explorer.code())
        assert not any("<b>x</b>" in x.value for x in on_screen(explorer) if isinstance(x, w.HTML))
        if kind in FRESH:
            assert explorer.result.value == pytest.approx(FRESH[kind](explorer), rel=1e-7, abs=1e-6)
        if step % 5 == 0:
            check_marks(explorer)
        sizes.append(len(_instances) - len(before))
    assert max(sizes) < 1500
    explorer.close()
    assert set(_instances) <= before


@pytest.mark.parametrize("kind", EXPLORERS.values())
def test_repeated_changes_leave_no_objects_behind(kind):
    explorer, counts = kind(), []
    for _ in range(4):
        for name in [*kind.PRESETS][:3]:
            explorer.presets.value = name
            explorer.controls.tabs.current.buttons["add symbol"].click()
        gc.collect()
        counts.append((len(_instances), len(gc.get_objects())))
    assert counts[-1][0] == counts[-2][0]
    assert counts[-1][1] < counts[-2][1] + 300
    explorer.close()
