"""The explorers, without a browser: set state, then read marks."""

import subprocess
import sys
import threading

import ipywidgets as w
import numpy as np
import pytest
import traitlets
from hypothesis import given, settings
from ipywidgets.widgets.widget import _instances
from scipy import stats

import ddwidgets as dd
from ddwidgets.panels import batching
from ddwidgets.panels.plot import Raster

from .cases import mild_problem, seeds
from .gestures import bar, drag, hold, send, type_in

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


def sliders(explorer):
    return explorer.controls.tabs.page("distributions").sliders


def drawn(explorer, panel):
    return explorer.stage.view(panel).canvas.plot


def landscape(explorer, part):
    return explorer.stage.view("proportions").maps[part]


@pytest.mark.parametrize(("kind", "quantity"), KINDS)
def test_every_preset_draws_and_everything_closes(kind, quantity):
    before = set(_instances)
    explorer = kind()
    assert np.all((explorer.result.value > 0) & (explorer.result.value < np.inf))
    for index, name in reversed(list(enumerate(kind.PRESETS, 1))):
        explorer.header.presets.index = index
        assert explorer.problem == dd.preset(name)
        assert np.array_equal(explorer.result.value, quantity(explorer.problem).value)
        for plot in explorer.plots().values():
            for layer in plot.layers.values():
                assert not np.isinf(np.asarray(layer.y, float)).any()
    for explorer.lecture in (False, True):
        for tabs in (explorer.controls.tabs, explorer.stage.tabs):
            for index in range(len(tabs.menu.options)):
                tabs.menu.index = index
    assert len(explorer.stage.names_in_view(explorer.state.scene)) == 1
    explorer.close()
    assert set(_instances) <= before


def test_a_drag_reaches_result_and_marks_and_undoes_as_one_step(explorer):
    first = explorer.problem
    drag(sliders(explorer)[0], bar(0.6), bar(0.7), bar(0.8))
    assert explorer.problem.distributions[0, 0] == 0.8
    curve, lines = drawn(explorer, "alpha").layers["f_alpha"], explorer.stage.view("alpha").canvas.lines
    assert lines.y[-1, 0] == explorer.result.value == dd.f_alpha(explorer.problem).value
    assert lines.y[-3, : len(curve.x)] == pytest.approx(dd.f_alpha(explorer.problem, alpha=curve.x).value, abs=1e-8)
    table = explorer.table("proportions b").to_numpy()
    assert table[:, 3] == pytest.approx(dd.f_alpha(explorer.problem, b=table[:, :3]).value, abs=1e-8)
    moved = explorer.problem
    explorer.undo()
    assert explorer.problem == first
    drag(sliders(explorer)[0], bar(0.6), bar(0.55))
    hold(sliders(explorer)[1], bar(0.3))(bar(0.3), "cancel")
    assert (explorer.problem, len(explorer.state.history.past)) == (first, 0)
    explorer.redo()
    explorer.reset()
    explorer.undo()
    assert explorer.problem == moved


@pytest.mark.parametrize(("kind", "quantity"), KINDS)
@settings(max_examples=6)
@given(seeds)
def test_drafts_are_right_to_a_pixel_and_keep_their_axes(kind, quantity, seed):
    explorer = kind(mild_problem(seed, 2 + (kind is dd.RejectionExplorer)))
    axis, start = drawn(explorer, "alpha").x, explorer.problem.distributions[0, 0]
    go = hold(sliders(explorer)[0])
    for value in np.linspace(start, 0.5, 5)[1:]:
        go(bar(value))
        plot = drawn(explorer, "alpha")
        curve = next(plot.layers[name] for name in ("f_alpha", "bayes", "E0") if name in plot.layers)
        expected = quantity(explorer.problem, alpha=curve.x).value.reshape(len(curve.x), -1)[:, 0]
        assert (plot.x, explorer.result.value.tolist()) == (axis, quantity(explorer.problem).value.tolist())
        assert np.minimum(curve.y, plot.y.high) == pytest.approx(
            np.minimum(expected, plot.y.high), abs=plot.y.high / 150
        )
    explorer.close()


def test_a_drafts_closed_form_for_hoeffding(explorer):
    hold(sliders(explorer)[0], bar(0.7))
    known = drawn(explorer, "lam").layers["hoeffding"]
    assert known.y == pytest.approx(dd.hoeffding_exponent(explorer.problem, lam=known.x).value, abs=1e-3)


def test_maps_take_turns_and_catch_up_when_the_hand_rests(explorer):
    go, seen = hold(sliders(explorer)[0]), []
    for value in (0.6, 0.65, 0.7, 0.75, 0.8):
        before = [landscape(explorer, part).canvas.plot for part in "ab"]
        go(bar(value))
        seen.append([landscape(explorer, part).canvas.plot is not old for part, old in zip("ab", before, strict=True)])
    assert np.sum(seen, 1).max() == np.sum(seen, 0).min() == 1
    go(bar(0.8), "rest")
    other = dd.ExponentExplorer(explorer.problem.replace(alpha=1))
    hold(other.controls.sliders["alpha"], {"value": 3})({"value": 3}, "rest")
    for part in "ab":
        one, fresh = (landscape(each, part).canvas.plot.layers["heat"].pixels.astype(int) for each in (explorer, other))
        assert np.abs(one - fresh).max() <= 2


def test_sliders_units_and_sentences(explorer):
    alpha, lam = explorer.controls.sliders.values()
    drag(alpha, {"value": 20}, {"value": "inf"})
    drag(lam, {"value": 0})
    assert (explorer.problem.alpha, explorer.problem.lam, len(explorer.state.history.past)) == (np.inf, 0, 2)
    explorer.header.units.label = "bits"
    type_in(lam, 0, "1/4")
    type_in(alpha, 0, "0.1")
    assert explorer.problem.lam == pytest.approx(np.log(2) / 4)
    assert f"needs α &gt; {dd.alpha_0(explorer.problem):.3g}" in explorer.readout.value
    type_in(alpha, 0, "-2")
    assert explorer.problem.alpha == alpha.view["value"] == 0.1
    assert "alpha is negative" in explorer.message.text
    for _ in range(3):
        explorer.undo()
    assert explorer.unit == explorer.header.units.label == "nats"


def test_resizing_keeps_locks_and_reset_takes_them_back():
    explorer = dd.RejectionExplorer()
    tabs = explorer.controls.tabs
    send(sliders(explorer)[1], kind="lock", index=0)
    for name, shape in (("add symbol", (3, 4)), ("add hypothesis", (4, 4)), ("remove hypothesis", (3, 4))):
        tabs.current.buttons[name].click()
        assert (explorer.problem.distributions.shape, sliders(explorer)[1].locked) == (shape, (0,))
    explorer.reset()
    assert sliders(explorer)[1].control.view["locked"] == []
    explorer.undo()
    assert sliders(explorer)[1].control.view["locked"] == [0]
    tabs.menu.label = "Channels"
    for name, count in (("add", 4), ("remove", 3), ("remove", 2), ("remove", 1), ("add", 2)):
        tabs.current.buttons[name].click()
        assert (len(explorer.problem.channels), explorer.message.text) == (count, "")


def test_merging_symbols_merges_the_channels_rows():
    explorer = dd.ExponentExplorer(dd.Problem([[0.4, 0.3, 0.3], [0.8, 0, 0.2]], [dd.quantizer([0, 0, 1])]))
    explorer.controls.tabs.current.buttons["remove symbol"].click()
    assert explorer.problem.channels[0] == pytest.approx(np.array([[1, 0], [3 / 8, 5 / 8]]))


def test_a_presets_note_stays_and_a_refused_one_changes_nothing():
    explorer = dd.DetectorExplorer()
    explorer.header.presets.index = 2
    drag(sliders(explorer)[0], bar(0.6))
    assert "Gutman" in explorer.header.note.value
    explorer.use(test=[[3, 7, 10]])
    settings, steps = explorer.state.settings, len(explorer.state.history.past)
    explorer.header.presets.index = 3
    assert "Press Clear" in explorer.message.text
    assert (explorer.state.settings, len(explorer.state.history.past), explorer.header.presets.index) == (
        settings,
        steps,
        0,
    )


def test_names_reach_the_screen_and_the_tables():
    frames = {"eye": dd.quantizer({"low": "off", "high": "on"}), "ear": dd.symmetric_channel(2, 0.1), "nose": np.eye(2)}
    explorer = dd.ExponentExplorer(
        dd.Problem({"new": {"low": 0.8, "high": 0.2}, "old": {"low": 0.3, "high": 0.7}}, frames)
    )
    drag(sliders(explorer)[1], bar(0.1))
    assert (sliders(explorer)[1].description, sliders(explorer)[1].labels) == ("old", ("low", "high"))
    assert "missing old" in explorer.readout.value
    assert list(explorer.table("proportions a")) == ["share of eye", "share of ear", "share of nose", "f_α (nats)"]
    assert explorer.table("types").loc[1, ["channel", "output", "old"]].tolist() == ["eye", "on", 0.9]


def test_the_diamond_is_a_true_maximum_where_edges_are_lower():
    explorer = dd.ExponentExplorer(dd.preset("three sensors").replace(alpha=np.inf, lam=0, a=[0.6, 0.2, 0.2]))
    simplex, top = landscape(explorer, "b"), explorer.result.value
    assert f"tied max {top:.3g}" in simplex.canvas.caption.value
    pixels = simplex.canvas.plot.layers["heat"].pixels
    assert pixels[-2, 128] < pixels[-20, 128] - 20
    drag(simplex, {"point": simplex.control.view["magnets"][0]})
    assert explorer.result.value == pytest.approx(top, abs=1e-7)


def test_rejection_curves_run_to_their_zeros_and_advice_is_true():
    explorer = dd.RejectionExplorer()
    plot = drawn(explorer, "lam")
    zeros = plot.layers["zeros"].x
    assert len(zeros) == 3
    assert np.diag(dd.rejection_exponents(explorer.problem, lam=0.999 * zeros).value).min() > 0
    assert np.diag(dd.rejection_exponents(explorer.problem, lam=1.001 * zeros).value).max() == 0
    explorer.edit(alpha=0.05)
    assert "raise α" in explorer.readout.value
    explorer.edit(alpha=np.inf, lam=1)
    assert "lower λ" in explorer.readout.value
    assert "raise α" not in explorer.readout.value


def test_best_thresholds_never_lower_the_exponent_and_edited_bars_are_explained():
    explorer = dd.QuantizerExplorer()
    view = explorer.stage.view("thresholds")
    type_in(view.slider, 0, "-0.22")
    typed = explorer.result
    for _ in range(2):
        view.buttons["best"].click()
        assert explorer.result >= typed
    assert "no better" in explorer.message.text
    drag(sliders(explorer)[0], bar(0.7))
    assert "dd-gone" not in view.note._dom_classes
    explorer.undo()
    assert drawn(explorer, "thresholds").y.label == "density"
    discrete = dd.QuantizerExplorer(densities={"few": stats.hypergeom(20, 7, 5), "many": stats.Binomial(n=6, p=0.6)})
    assert (discrete.problem.hypotheses, discrete.result > 0) == (("few", "many"), True)


def test_linked_explorers_stay_in_step_and_share_a_drag(explorer):
    other = dd.ChernoffExplorer()
    w.link((explorer, "problem"), (other, "problem"))
    go = hold(landscape(explorer, "a"), {"point": [0.2, 0.2]}, {"point": [0, 0]})
    assert other.state.scene.draft
    go({"point": [0, 0]}, "release")
    assert (other.problem.a.tolist(), other.state.scene.draft) == ([1, 0, 0], False)
    assert other.result.value == dd.bayes_exponent(explorer.problem).value
    other.undo()
    assert explorer.problem == dd.preset("three sensors")


def test_edits_from_two_threads_leave_nothing_stale(explorer):
    other, failures = dd.ChernoffExplorer(panels="alpha"), []
    w.link((explorer, "problem"), (other, "problem"))

    def work(action, values):
        try:
            for value in values:
                action(value)
        except Exception as error:
            failures.append(error)

    jobs = [
        (lambda x: drag(sliders(explorer)[0], bar(x)), np.linspace(0.3, 0.8, 8)),
        (lambda x: other.edit(alpha=x), range(1, 9)),
    ]
    threads = [threading.Thread(target=work, args=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert (failures, explorer.problem.alpha, explorer.problem.distributions[0, 0]) == ([], 8, 0.8)
    assert drawn(explorer, "alpha").layers["now"].y[0] == explorer.result == dd.f_alpha(other.problem)


def test_a_refused_problem_changes_nothing(explorer):
    first = explorer.problem
    for bad, message in ((dd.preset("three classes"), "RejectionExplorer"), (dd.Problem(np.eye(2, 99)), "limit is 64")):
        with pytest.raises(dd.InputError, match=message):
            explorer.problem = bad
    assert explorer.problem is first


def test_hidden_panels_are_not_built():
    explorer = dd.ExponentExplorer(panels=["lam", "types", "proportions"], controls=["lam"])
    explorer.edit(alpha=7)
    assert set(explorer.stage.tabs.pages) == {"lam", "types"}


@pytest.mark.parametrize("in_panel", [False, True])
@pytest.mark.parametrize("error", [dd.CertificationError("no bracket"), KeyboardInterrupt()])
def test_a_failure_shows_and_leaves_nothing_stale(explorer, monkeypatch, error, in_panel):
    def fail(*_, **__):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(*((batching.Batcher, "draw") if in_panel else (explorer.state, "_solve")), fail)
        if isinstance(error, KeyboardInterrupt):
            with pytest.raises(KeyboardInterrupt):
                explorer.edit(lam=0.0123)
        else:
            explorer.edit(lam=0.0123)
    if in_panel:
        assert f"{dd.f_alpha(explorer.problem):.6g}" in explorer.readout.value
    else:
        assert (explorer.result, explorer.readout.value) == (None, "")
    assert explorer.message.text
    assert not any(explorer.stage.view(name).canvas.lines.visible for name in ("alpha", "lam"))
    assert not landscape(explorer, "a").canvas.marks["heat", Raster].visible
    explorer.undo()
    assert drawn(explorer, "lam").layers["now"].y[0] == explorer.result.value
    assert not explorer.message.text


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("dd.f_alpha(dd.preset('gutman'))", {"ipywidgets", "bqplot", "cvxpy", "matplotlib", "pandas"}),
        ("import ddwidgets.frame.state, ddwidgets.frame.exports", {"ipywidgets", "bqplot", "anywidget"}),
    ],
)
def test_lower_layers_load_no_screen_library(code, absent):
    code = f"import sys, ddwidgets as dd; {code}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True
    ).stdout.split()
    assert not absent & set(loaded)


@pytest.mark.parametrize("kind", [dd.ExponentExplorer, dd.FiniteSampleExplorer, dd.DetectorExplorer])
def test_held_notifications_come_once_or_roll_back(kind):
    explorer, changes = kind(), []
    explorer.observe(changes.append, ["problem", "result", "unit"])
    first, result, readout = explorer.problem, explorer.result, explorer.readout.value

    def assign(*problems):
        with explorer.hold_trait_notifications():
            explorer.unit = "bits"
            for problem in problems:
                explorer.problem = problem
                assert (explorer.problem, explorer.result is result, changes) == (problem, False, [])

    with pytest.raises(traitlets.TraitError, match="problem is a str"):
        assign(first.replace(alpha=2.5), "no problem")
    assert (explorer.problem, explorer.unit, explorer.readout.value, changes) == (first, "nats", readout, [])
    assert (explorer.result is result, len(explorer.state.history.past)) == (True, 0)

    assign(first.replace(alpha=2.5), first.replace(alpha=3.5))
    assert [change.name for change in changes] == ["problem", "result", "unit"]
    assert (changes[0].old, changes[0].new) == (first, first.replace(alpha=3.5))
    assert changes[1].new is explorer.trait_values()["result"]
    with pytest.raises(traitlets.TraitError, match="result is read-only"):
        explorer.result = result
    explorer.close()


def test_a_subclass_validates_code_controls_and_files(tmp_path):
    class Capped(dd.ExponentExplorer):
        @traitlets.validate("problem")
        def _little_training(self, proposal):
            if proposal.value.lam > 1:
                raise traitlets.TraitError("λ is too large.")
            return proposal.value.replace(alpha=min(proposal.value.alpha, 2))

    problem = mild_problem(0).replace(alpha=5, lam=0.01)
    explorer = Capped(problem)
    assert (explorer.problem.alpha, len(explorer.state.history.past)) == (2, 0)
    explorer.edit(alpha=7, lam=0.02)
    assert explorer.result.value == dd.f_alpha(problem, alpha=2, lam=0.02).value
    problem.replace(lam=3).save(tmp_path / "problem.json")
    with pytest.raises(traitlets.TraitError, match="too large"):
        explorer.open(tmp_path / "problem.json")
    with pytest.raises(traitlets.TraitError, match="too large"), explorer.hold_trait_notifications():
        explorer.edit(lam=3)
    type_in(explorer.controls.sliders["lam"], 0, "3")
    assert (explorer.problem.lam, explorer.message.text) == (0.02, "λ is too large.")
    with explorer.hold_trait_notifications():
        explorer.edit(lam=3)
        explorer.problem = problem
    assert explorer.problem == problem.replace(alpha=2)
    explorer.close()
