"""The three components, without a browser."""

import ipywidgets as w
import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

import ddwidgets as dd
from ddwidgets.panels import palette
from ddwidgets.panels.lattice import survey

from .gestures import drag, grab, pull, release

VALUES = [
    (dd.DistributionSlider, [0.5, 0.3, 0.2], [0.1] * 10),
    (dd.ChannelEditor, [[1, 0], [0.5, 0.5]], np.eye(20)),
    (dd.ProportionSimplex, [0.5, 0.3, 0.2], [0.1] * 10),
]


@pytest.mark.parametrize(("kind", "first", "second"), VALUES)
def test_value_protocol(kind, first, second):
    before = set(_instances)
    one, other, changes = kind(first), kind(second), []
    one.observe(changes.append, "value")
    one.value = np.array(first)
    assert not changes
    with pytest.raises(ValueError, match="read-only"):
        one.value[0] = 0
    with pytest.raises(dd.InputError, match="sums to"):
        one.value = np.multiply(first, 2)
    with pytest.raises(dd.InputError, match="NaN"):
        kind(np.multiply(first, np.nan))
    assert one.value.tolist() == first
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


def test_dragging_a_bar_past_zero_and_back_restores_it():
    slider = dd.DistributionSlider([1 / 3, 1 / 2, 1 / 6])
    start = grab(slider, 0)
    pull(slider, 0, 0, start["y"] - 5)
    assert slider.value.tolist() == [0, 0.75, 0.25]
    pull(slider, 0, 0, start["y"] + 5)
    assert slider.value.tolist() == [1, 0, 0]
    release(slider, 0, 0, start["y"])
    assert slider.value.tolist() == [1 / 3, 1 / 2, 1 / 6]
    pull(slider, 0, 0, 9)  # a throttled move that comes too late
    assert (slider.value[0], slider.handles.mark.y[0]) == (1 / 3, start["y"])


def test_locks_and_typing():
    slider = dd.DistributionSlider([0.4, 0.4, 0.2])
    slider.cells.locks[2].value = True
    drag(slider, 0, 0, 2)
    assert slider.value == pytest.approx([0.8, 0, 0.2])
    drag(slider, 2, 0, 0.3)
    assert slider.value[2] == 0.2
    field = slider.cells.fields[0]
    for text, expected in (("1/3", 1 / 3), ("25%", 0.25), ("0.9", 0.25), ("<b>", 0.25)):
        field.value = text
        assert slider.value[0] == expected
        assert bool(slider.message.text) == (text in ("0.9", "<b>"))
    assert field.value == "0.25"
    assert "<b>" not in slider.message.value


def test_long_distributions_are_typed_a_page_at_a_time():
    slider = dd.DistributionSlider(np.full(20, 0.05))
    slider.cells.pages.index = 3
    slider.cells.fields[1].value = "0"
    assert slider.value[19] == 0


def test_channel_editor():
    editor = dd.ChannelEditor(np.eye(3), fixed_inputs=True)
    assert "V<sub>I" in editor.badge.value
    editor.presets.value = "symmetric"
    editor.parameter.value = "30%"
    assert editor.value == pytest.approx(dd.symmetric_channel(3, 0.3))
    assert "V<sub>I" not in editor.badge.value
    drag(editor, len(editor.handles.mark.x) - 1, 0, 3)
    assert editor.value[2].tolist() == [0, 0, 1]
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
    for name in editor.presets.options[1:]:
        editor.presets.value = name
        assert (editor.message.text, len(editor.value), editor.presets.value) == ("", 3, name)


def test_simplex_snaps_and_slices():
    simplex = dd.ProportionSimplex()
    drag(simplex, 0, 0, -0.32)
    assert simplex.value.tolist() == [0.5, 0.5, 0]
    drag(simplex, 0, 4, -2)
    assert simplex.value.tolist() == [0, 1, 0]
    simplex.value = [0.1, 0.2, 0.3, 0.15, 0.25]
    simplex.corners = (0, 2, 4)
    drag(simplex, 0, 0, 9)
    assert simplex.value == pytest.approx([0, 0.2, 0, 0.15, 0.65])
    simplex.value = [0.5, 0.5]
    drag(simplex, 0, 0.25, 0.3)
    assert simplex.value.tolist() == [0.25, 0.75]


def test_the_map_marks_its_maximum_and_its_regions():
    simplex = dd.ProportionSimplex(function=lambda a: (a ** [0.2, 0.3, 0.5]).prod(1))
    assert simplex.field.best == pytest.approx((0.3, 0.5), abs=0.005)
    simplex.function = lambda a: np.where(a[:, 0] > 0.6, np.inf, np.maximum(a[:, 0] - 0.2, 0))
    assert simplex.canvas.marks["zero"].visible
    assert simplex.canvas.marks["infinite"].visible
    with pytest.raises(dd.InputError, match="NaN"):
        simplex.function = lambda a: a[:, 0] * np.nan
    assert not simplex.canvas.marks["heat"].visible


def test_region_edges_fall_between_the_samples():
    field = survey("square", 12, lambda u, v: np.where(u > 0.83, np.inf, np.maximum(u - 0.37, 0) ** 2), zooms=2)
    assert np.isin(field.pixels, [palette.ZERO, palette.ZERO_STRIPE]).mean() == pytest.approx(0.37, abs=0.03)
    assert (field.pixels >= palette.INFINITE).mean() == pytest.approx(0.17, abs=0.015)
