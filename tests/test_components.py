"""The three components, without a browser."""

import json
from pathlib import Path

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
import traitlets
from hypothesis import given
from ipywidgets.widgets.widget import _instances

import ddwidgets as dd
from benchmarks.hard_problems import hard_distribution
from ddwidgets.panels import palette, survey
from ddwidgets.widgets.rebalancing import nearest_allowed, rebalance

from .cases import seeds
from .gestures import bar, drag, hold, paste, send, type_in

REBALANCING = json.loads((Path(__file__).parent / "data" / "rebalancing.json").read_text(encoding="utf-8"))
VALUES = [
    (dd.DistributionSlider, [0.5, 0.3, 0.2], [0.1] * 10),
    (dd.ChannelEditor, [[1, 0], [0.5, 0.5]], np.eye(20)),
    (dd.ProportionSimplex, [0.5, 0.3, 0.2], [0.1] * 10),
]


@pytest.mark.parametrize(("kind", "first", "second"), VALUES)
def test_value_protocol(kind, first, second):
    before = set(_instances)
    one, other, changes = kind(first, layout={"width": "200px"}), kind(second), []
    one.observe(changes.append, "value")
    one.value = np.array(first)
    assert not changes
    with pytest.raises(ValueError, match="read-only"):
        one.value[0] = 0
    with pytest.raises(dd.InputError, match="sums to"):
        one.value = np.multiply(first, 2)
    with pytest.raises(dd.InputError, match="NaN"):
        kind(np.multiply(first, np.nan))
    assert (one.value.tolist(), one.layout.width) == (first, "200px")
    assert type(one.value * 2) is np.ndarray

    w.link((one, "value"), (other, "value"))
    other.value = second
    assert np.array_equal(one.value, second)
    assert len(changes) == 1
    one.close()
    other.close()
    assert set(_instances) <= before


@pytest.mark.parametrize(("kind", "first", "second"), VALUES)
def test_interact(kind, first, second):
    seen, control = [], kind(first)
    w.interactive(lambda p: seen.append(p), p=control)
    control.value = second
    assert np.array_equal(seen[-1], second)
    assert control.description == "p"


@pytest.mark.parametrize("kind", [dd.DistributionSlider, dd.ProportionSimplex])
def test_labelled_values_are_lined_up(kind):
    component = kind(pd.Series({"low": 0.7, "mid": 0.2, "high": 0.1}))
    component.value = {"high": 0.6, "low": 0.4}
    assert (component.labels, component.value.tolist()) == (("low", "mid", "high"), [0.4, 0, 0.6])
    assert kind({"b": 0.25, "a": 0.75}, labels="ab").value.tolist() == [0.75, 0.25]
    with pytest.raises(dd.InputError, match="'hgih'"):
        component.value = {"hgih": 1}
    unnamed = kind()
    unnamed.value = {"on": 0.5, "off": 0.5}
    assert unnamed.labels == ("on", "off")
    paste(component, 0, "high    0.5\nlow    0.3\nmid    0.2\nName: proportion, dtype: float64")
    assert component.value.tolist() == [0.3, 0.2, 0.5]


def test_a_labelled_channel_is_lined_up():
    frame = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]], ["low", "high"], ["off", "on"])
    editor = dd.ChannelEditor(frame)
    editor.value = frame.iloc[::-1, ::-1]
    assert (editor.value.tolist(), editor.outputs) == (frame.to_numpy().tolist(), ("off", "on"))
    editor.paste("\ton\toff\nhigh\t1\t\nlow\t0.25\t0.75")
    editor.set("low", "on", 0.5)
    assert editor.value.tolist() == [[0.5, 0.5], [0, 1]]


@pytest.mark.parametrize("case", REBALANCING)
def test_the_rule_that_the_browser_previews(case):
    shares, index, locked = np.array(case["shares"], float), case["index"], case["locked"]
    value = nearest_allowed(shares, index, case["target"], locked)
    assert rebalance(shares, index, value, locked) == pytest.approx(case["result"], abs=1e-15)


def test_a_drag_works_from_its_start_and_is_not_answered_until_it_ends():
    slider = dd.DistributionSlider([1 / 3, 1 / 2, 1 / 6])
    view = slider.control.view
    go = hold(slider, bar(0))
    assert slider.value.tolist() == [0, 0.75, 0.25]
    go(bar(1))
    assert (slider.value.tolist(), slider.dragging, slider.control.view) == ([1, 0, 0], True, view)
    go(bar(0.6), "cancel")
    assert (slider.value.tolist(), slider.dragging) == ([1 / 3, 1 / 2, 1 / 6], False)
    assert slider.control.view == view | {"seen": 1}


@given(seeds)
def test_typing_a_whole_row_gives_that_row(seed):
    rng = np.random.default_rng(seed)
    start = hard_distribution(rng, rng.integers(2, 7))
    components = [dd.DistributionSlider(start), dd.ProportionSimplex(start), dd.ChannelEditor([start])]
    for _ in range(3):
        wanted = rng.multinomial(20, rng.dirichlet(np.ones(len(start)))) / 20
        for component in components:
            for column in rng.permutation(len(start)).tolist():
                type_in(component, column, str(wanted[column]))
            assert component.value.ravel().tolist() == wanted.tolist()
            assert "dd-error" not in component.message.value
    for component in components:
        component.close()


def test_locks_and_refusals():
    slider = dd.DistributionSlider([0.4, 0.4, 0.2])
    send(slider, kind="lock", index=2)
    drag(slider, bar(2))
    assert slider.value == pytest.approx([0.8, 0, 0.2])
    for text, expected in (("1/3", 1 / 3), ("25%", 0.25), ("0.9", 0.25), ("<b>", 0.25)):
        type_in(slider, 0, text)
        assert slider.value[0] == slider.control.view["values"][0] == expected
        assert bool(slider.message.text) == (text in ("0.9", "<b>"))
    assert "<b>" not in slider.message.value
    slider = dd.DistributionSlider([0.1, 0.2, 0.3, 0.1, 1 - 0.1 - 0.2 - 0.3 - 0.1])
    slider.locked = range(4)
    type_in(slider, 4, "0.3")
    assert not slider.message.text


def test_a_typed_row_that_cannot_sum_to_one_says_what_gave_way():
    slider = dd.DistributionSlider()
    for column, text in enumerate(["0.2", "0.3", "0.6"]):
        type_in(slider, column, text)
    assert slider.value == pytest.approx([0.1, 0.3, 0.6])
    assert "x1 changed too" in slider.message.text


def test_pasting_on_cells():
    slider = dd.DistributionSlider([0.25] * 4)
    for text, expected in (
        ("0.1\t0.2\t0.3\t0.4\n", [1, 2, 3, 4]),
        ("0.4\n0.3\n0.2\n0.1", [4, 3, 2, 1]),
        ("25%,25%", [4, 2.5, 2.5, 1]),
    ):
        paste(slider, 1, text)
        assert slider.value == pytest.approx(np.divide(expected, 10))
    for text in ("0.8 0.1 0.11 0", "0.7 0.7", "0.2 " * 5):
        paste(slider, 0, text)
        assert "dd-error" in slider.message.value
        assert slider.value == pytest.approx([0.4, 0.25, 0.25, 0.1])
    editor = dd.ChannelEditor(np.eye(3))
    paste(editor, 0, "0.2\t0.3\t0.5\n0\t1\t0", row=1)
    paste(editor, 1, "0.1\t0.2", row=0)
    assert editor.value == pytest.approx(np.array([[0.7, 0.1, 0.2], [0.2, 0.3, 0.5], [0, 1, 0]]))


def test_channel_editor():
    editor = dd.ChannelEditor(np.eye(3), fixed_inputs=True)
    caption = editor.children[0]
    assert "V<sub>I" in caption.value
    editor.presets.label = "symmetric"
    type_in(editor.parameter, 0, "30%")
    assert editor.value == pytest.approx(dd.symmetric_channel(3, 0.3))
    assert "V<sub>I" not in caption.value
    drag(editor, {"row": 2, "column": 2, "value": 1})
    assert (editor.value[2].tolist(), editor.presets.index) == ([0, 0, 1], 0)
    editor.fewer.click()
    editor.more.click()
    assert editor.value[2].tolist() == [0, 1, 0]
    editor.clipboard.value = "[1 0; 0 1]"
    editor.use.click()
    assert "2 rows, but there are 3 symbols" in editor.message.text
    assert editor.clipboard.value == "[1 0; 0 1]"
    editor.clipboard.value = "[1 0; 0 1; .5 .5]"
    editor.use.click()
    assert editor.value.tolist() == [[1, 0], [0, 1], [0.5, 0.5]]
    for index in range(1, len(editor.presets.options)):
        editor.presets.index = index
        assert (editor.message.text, len(editor.value), editor.presets.index) == ("", 3, index)


def test_simplex_slices():
    simplex = dd.ProportionSimplex([0.1, 0.2, 0.3, 0.15, 0.25])
    simplex.corners = (0, 2, 4)
    drag(simplex, {"point": [0, 1]})
    assert simplex.value == pytest.approx([0, 0.2, 0, 0.15, 0.65])
    simplex.pickers[0].index = 4
    assert simplex.corners == (4, 2, 0)
    simplex.value = [0.5, 0.5]
    drag(simplex, {"point": [0.75, 0]})
    assert simplex.value.tolist() == [0.25, 0.75]


def test_the_map_marks_its_maximum_and_its_regions():
    simplex = dd.ProportionSimplex(function=lambda a: (a ** [0.2, 0.3, 0.5]).prod(1))
    assert simplex.control.view["magnets"][0] == pytest.approx((0.3, 0.5), abs=0.002)
    assert "at 0.2, 0.3, 0.5" in simplex.canvas.caption.value
    simplex.function = lambda a: np.where(a[:, 0] > 0.6, np.inf, np.maximum(a[:, 0] - 0.2, 0))
    assert [simplex.canvas.plot.layers[name].text for name in ("zero", "infinite")] == [["0"], ["∞"]]
    with pytest.raises(dd.InputError, match="NaN"):
        simplex.function = lambda a: a[:, 0] * np.nan
    assert not any(mark.visible for (name, _), mark in simplex.canvas.marks.items() if name == "heat")


def test_region_edges_fall_between_the_samples():
    field = survey.run(
        survey.survey("square", 12), lambda u, v: np.where(u > 0.83, np.inf, np.maximum(u - 0.37, 0) ** 2)
    )
    assert np.isin(field.pixels, [palette.ZERO, palette.ZERO_STRIPE]).mean() == pytest.approx(0.37, abs=0.03)
    assert (field.pixels >= palette.INFINITE).mean() == pytest.approx(0.17, abs=0.015)


@pytest.mark.parametrize(("kind", "first", "second"), VALUES)
def test_held_notifications_come_once_or_roll_back(kind, first, second):
    component, changes = kind(first, labels="abc"[: len(first)]), []
    component.observe(changes.append)
    before, view = component.trait_values(), component.control.view

    def assign(*values):
        with component.hold_trait_notifications():
            component.description = "held"
            for value in values:
                component.set_trait("value", value)
                assert (component.value.tolist(), changes) == (np.array(value).tolist(), [])

    with pytest.raises(traitlets.TraitError, match="sums to"):
        assign(second, np.multiply(first, 2))
    np.testing.assert_equal(component.trait_values(), before)
    assert (changes, component.control.view) == ([], view)

    assign(first[::-1], second)
    (change,) = (change for change in changes if change.name == "value")
    assert (change.old.tolist(), change.new is component.value) == (first, True)
    assert component.trait_has_value("value")


def test_labels_may_come_before_their_value_in_a_held_block():
    slider = dd.DistributionSlider(locked=[1])

    def assign(labels, value):
        with slider.hold_trait_notifications():
            slider.labels, slider.value = labels, value

    with pytest.raises(dd.InputError, match="labels has 5 labels for 2"):
        assign("vwxyz", [0.5, 0.5])
    assert (slider.labels, slider.locked) == (("x1", "x2", "x3"), (1,))
    assign("abcd", [0.25] * 4)
    assert slider.labels == tuple("abcd")


class Rounded(dd.DistributionSlider):
    @traitlets.validate("value")
    def _in_tenths(self, proposal):
        if proposal.value[0] > 0.8:
            raise traitlets.TraitError("The first bar is too high.")
        return proposal.value.round(1).tolist()


def test_a_subclass_validates_code_and_gestures_alike():
    before = set(_instances)
    with pytest.raises(traitlets.TraitError, match="too high"):
        Rounded([0.9, 0.1])
    assert set(_instances) <= before
    slider, changes = Rounded([0.52, 0.48]), []
    slider.observe(changes.append, "value")
    assert slider.value.tolist() == [0.5, 0.5]
    slider.value = [0.51, 0.49]
    with pytest.raises(traitlets.TraitError, match="too high"):
        slider.value = [0.9, 0.1]
    with pytest.raises(traitlets.TraitError, match="too high"), slider.hold_trait_notifications():
        slider.value = [0.9, 0.1]
    drag(slider, bar(0.95))
    assert (slider.value.tolist(), changes, slider.message.text) == ([0.5, 0.5], [], "The first bar is too high.")
    drag(slider, bar(0.33))
    with slider.hold_trait_notifications():
        slider.value = [0.9, 0.1]
        slider.value = [0.21, 0.79]
    assert [change.new.tolist() for change in changes] == [[0.3, 0.7], [0.2, 0.8]]
    assert not slider.value.flags.writeable


def test_a_channels_own_buttons_are_validated():
    class Binary(dd.ChannelEditor):
        @traitlets.validate("value")
        def _two_outputs(self, proposal):
            if proposal.value.shape[1] != 2:
                raise traitlets.TraitError("Keep two outputs.")
            return proposal.value

    editor = Binary(outputs=["off", "on"])
    editor.more.click()
    assert (editor.outputs, editor.message.text) == (("off", "on"), "Keep two outputs.")
