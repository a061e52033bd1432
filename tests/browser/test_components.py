"""Drag each component in a real JupyterLab, and check both the kernel and the drawing."""

import numpy as np
import pytest

from .lab import centre, drawn


def test_distribution_slider(run):
    notebook = run("s = dd.DistributionSlider([0.5, 0.3, 0.2], labels=['<b>x</b>', '=1+1', 'c']); s")
    page = notebook.page
    bars, full = drawn(page, "0, 114, 178", "line"), page.locator(".plotarea_events").bounding_box()["height"]
    notebook.drag(notebook.handles().nth(0), 15, -0.3 * full, release=False)
    assert notebook.ask("s.value") == pytest.approx([0.8, 0.12, 0.08], abs=0.011)
    assert bars.bounding_box()["height"] == pytest.approx(0.8 * full, abs=8)
    page.mouse.up()
    notebook.drag(notebook.handles().nth(0), 0, 250)
    assert notebook.ask("s.value") == pytest.approx([0, 0.6, 0.4])
    page.locator(".dd-lock").nth(2).click()
    notebook.type(page.locator(".dd input").nth(0), "1/3")
    assert notebook.ask("s.value") == pytest.approx([1 / 3, 0.6 - 1 / 3, 0.4])
    notebook.type(page.locator(".dd input").nth(0), "lots")
    assert "not a number" in page.locator(".dd-error").inner_text()
    assert page.locator(".dd input").nth(0).input_value() == "0.333"
    assert page.locator(".tick text").all_text_contents()[:2] == ["<b>x</b>", "=1+1"]


def test_channel_editor(run):
    notebook = run("c = dd.ChannelEditor([[0.9, 0.1], [0.5, 0.5]]); c")
    page = notebook.page
    notebook.drag(page.locator(".svg-figure text", has_text="0.5").first, 0, -90)
    assert notebook.ask("c.value") == [[0.9, 0.1], [1, 0]]
    assert page.locator(".svg-figure text", has_text="0.5").count() == 0
    assert drawn(page, "accent", "line").count() == 2  # the row's frame and its one arrow
    page.get_by_role("button", name="Paste…").click()
    page.locator(".dd textarea").fill("1\t0\t0\n0\t25%\t75%")
    page.get_by_role("button", name="Use this matrix").click()
    notebook.settle()
    assert notebook.ask("c.value") == [[1, 0, 0], [0, 0.25, 0.75]]
    assert page.locator(".svg-figure text", has_text="0.75").is_visible()


def test_proportion_simplex_by_mouse_and_touch(run):
    notebook = run("p = dd.ProportionSimplex(function=lambda a: a.prod(1)); p", has_touch=True)
    page = notebook.page
    point, box = (
        drawn(page, "fill: rgb(255, 255, 255)"),
        page.locator(".svg-figure image").first.bounding_box(),
    )

    def check():
        _, right, top = notebook.ask("p.value")
        expected = (box["x"] + box["width"] * (right + top / 2), box["y"] + box["height"] * (1 - top))
        assert centre(point) == pytest.approx(expected, abs=2)
        assert centre(notebook.handles()) == pytest.approx(expected, abs=2)

    start = centre(point)
    notebook.drag(point, 30, 20)
    assert centre(point) == pytest.approx(np.add(start, (30, 20)), abs=2)
    check()
    notebook.drag(point, -350, 200)
    assert notebook.ask("p.value") == [1, 0, 0]
    check()
    page.mouse.click(*start)
    notebook.settle()
    assert notebook.ask("p.value") == pytest.approx([1 / 3] * 3, abs=0.02)

    touch = page.context.new_cdp_session(page)
    for kind, rise in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchEnd", None)):
        points = [] if rise is None else [{"x": start[0], "y": start[1] - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    notebook.settle()
    assert notebook.ask("p.value[2]") == pytest.approx(1 / 3 + 60 / box["height"], abs=0.02)
    check()
