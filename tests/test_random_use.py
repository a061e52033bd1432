"""Random actions on each explorer: the screen always equals a fresh solve, and nothing piles up.

DDWIDGETS_ACTIONS=1000 gives a longer run, and DDWIDGETS_SEED another sequence.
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
from ddwidgets.widgets.control import Control
from ddwidgets.widgets.live import LivePlot

from .gestures import hold, on_screen, send, upload

pytestmark = pytest.mark.long

ACTIONS = int(os.environ.get("DDWIDGETS_ACTIONS", 120))
TEXTS = [
    "0",
    "1",
    "1/3",
    "25%",
    "0,5",
    "1e-12",
    "1e9",
    "inf",
    "-1",
    "nan",
    "",
    "<b>x</b>",
    "=1+1",
    "7",
    "1/0",
    "0.5 0.5",
]
FRESH = {
    dd.ExponentExplorer: lambda e: dd.f_alpha(e.problem).value,
    dd.ChernoffExplorer: lambda e: dd.bayes_exponent(e.problem).value,
    dd.RejectionExplorer: lambda e: dd.rejection_exponents(e.problem).value,
    dd.QuantizerExplorer: lambda e: dd.f_alpha(e.problem).value,
    dd.DesignExplorer: lambda e: dd.best_proportions(e.problem).value,
}


def random_move(view, rng):
    """A move that the control with this view could send."""
    share = float(rng.choice([0, 1, *rng.random(3).round(2)]))
    if "decades" in view:
        value = 10 ** rng.uniform(*view["decades"] or (-1, 0))
        return {"value": round(value) if view["whole"] else view["end"] if share == 0 and view["decades"] else value}
    if "shape" in view:
        other = rng.random() * {"triangle": 1 - share, "square": 1, "segment": 0}[view["shape"]]
        return {"point": [share, other]}
    index = int(rng.integers(len(view["values"])))
    if "stops" in view:
        return {"index": index, "value": float(rng.choice(view["stops"] or rng.uniform(*view["frame"]["x"], 1)))}
    if "outputs" in view:
        return {
            "row": index,
            "column": int(rng.integers(len(view["outputs"]))),
            "value": share * (len(view["outputs"]) > 1) or view["values"][index][0],
        }
    return {"index": index, "value": share}


def use_control(control, rng):
    view, choice = control.view, rng.integers(4)
    if "accept" in view:
        problem = hard_problem(rng.integers(10**6), rng.choice([2, 2, 3]))
        text = problem.replace(symbols=["<b>x</b>", "=1+1", *problem.symbols[2:]]).to_json()
        upload(control, str(rng.choice([text, text, text[:40], "label,channel,symbol\na,0,0\nb,0,1"])).encode())
    elif view.get("values") == []:
        return
    elif choice == 0:
        send(control, kind=str(rng.choice(["type", "paste"])), row=0, column=0, text=str(rng.choice(TEXTS)))
    elif choice == 1 and "locked" in view:
        send(control, kind="lock", index=0)
    else:
        moves = [random_move(view, rng) for _ in range(2)]
        hold(control, *moves)(moves[-1], str(rng.choice(["release"] * 5 + ["cancel"])))


def act(explorer, rng):
    """One thing that a user could do now. The browser's controls are four times as likely as anything else."""
    usable = (Control, w.Button, w.ToggleButton, w.ToggleButtons, w.Dropdown)
    widgets = [x for x in on_screen(explorer) if isinstance(x, usable) and getattr(x, "description", "") != "Export"]
    odds = np.array([4 if isinstance(x, Control) else 1 for x in widgets])
    target = widgets[rng.choice(len(widgets), p=odds / odds.sum())]
    if isinstance(target, Control):
        use_control(target, rng)
    elif isinstance(target, w.Button):
        target.click()
    elif isinstance(target, w.ToggleButton):
        target.value = not target.value
    elif target.options:
        target.index = int(rng.integers(len(target.options)))


def check_screen(explorer):
    """Every control and mark shows what a new explorer, opened from this one's file, shows."""
    fresh = type(explorer)()
    fresh.state.restore(explorer.state.to_json())
    for one, other in zip(
        *([x for x in on_screen(each) if isinstance(x, LivePlot)] for each in (explorer, fresh)), strict=True
    ):
        assert (one.plot.x, one.plot.y, one.caption.value) == (other.plot.x, other.plot.y, other.caption.value)
        assert not np.isinf(one.lines.y).any()
        np.testing.assert_allclose(one.lines.y, other.lines.y, rtol=1e-6, atol=1e-8)
        assert {key for key, mark in one.marks.items() if mark.visible} == {
            key for key, mark in other.marks.items() if mark.visible
        }
        if "heat" in one.plot.layers:
            assert np.abs(one.plot.layers["heat"].pixels - other.plot.layers["heat"].pixels.astype(int)).max() <= 1
    views = [
        [x.view.get("values") for x in on_screen(each) if isinstance(x, Control) and "values" in x.view]
        for each in (explorer, fresh)
    ]
    assert views[0] == views[1]
    fresh.close()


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
        if step % 8 == 0:
            check_screen(explorer)
        sizes.append(len(_instances) - len(before))
    assert max(sizes) < 1500
    explorer.close()
    assert set(_instances) <= before


@pytest.mark.parametrize("kind", EXPLORERS.values())
def test_repeated_changes_leave_no_objects_behind(kind):
    explorer, counts = kind(), []
    for _ in range(4):
        for index in (1, 2, 3):
            explorer.header.presets.index = index
            explorer.controls.tabs.current.buttons["add symbol"].click()
        gc.collect()
        counts.append((len(_instances), len(gc.get_objects())))
    assert counts[-1][0] == counts[-2][0]
    assert counts[-1][1] < counts[-2][1] + 300
    explorer.close()
