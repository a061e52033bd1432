"""Drag, type and paste in each component in a real JupyterLab, and check both the kernel and the drawing."""

import json
from pathlib import Path

import numpy as np
import pytest

from ddwidgets.widgets.control import module

from .lab import cells, centre, press, texts

PASTE = """(node, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  node.focus();
  node.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def call(page, name, function, cases):
    """One of a module's functions on each of some lists of arguments."""
    script = """async ([source, name, cases]) => {
      const loaded = await import(`data:text/javascript,${encodeURIComponent(source)}`);
      return cases.map((given) => loaded[name](...given));
    }"""
    return page.evaluate(script, [module(name), function, cases])


def test_the_browser_previews_pythons_rule_and_marks_rounding(chromium):
    table = json.loads((Path(__file__).parents[1] / "data" / "rebalancing.json").read_text(encoding="utf-8"))
    shown = {0.25: "0.25", 1234: "1234", 100000: "100000", 1 / 3: "≈0.333", 0.1 + 0.2: "0.3", 1e-9: "1e-9"}
    shown |= {0.99999: "≈1", 0.00012345: "≈1.2e-4", 1e12: "1e12", "inf": "∞", -0.22: "-0.22"}
    with chromium.new_page() as page:
        arguments = [[case[name] for name in ("shares", "index", "target", "locked")] for case in table]
        for found, case in zip(call(page, "grip", "rebalance", arguments), table, strict=True):
            assert found == pytest.approx(case["result"], abs=1e-15)
        assert call(page, "cells", "format", [[value] for value in shown]) == list(shown.values())


def test_distribution_slider(run):
    notebook = run("s = dd.DistributionSlider([0.5, 0.3, 0.2], labels=['<b>x</b>', '=1+1', 'c']); s")
    page = notebook.page
    track, bar = page.locator(".dd-track").first, page.locator('rect[fill="#0072B2"]').first
    full = track.bounding_box()["height"]
    notebook.drag(track, 15, -0.3 * full, release=False)
    assert notebook.ask("s.value") == pytest.approx([0.8, 0.12, 0.08], abs=0.011)
    notebook.ask("setattr(s, 'value', [0.1, 0.1, 0.8])")  # never rewritten while held
    notebook.settle()
    assert bar.bounding_box()["height"] == pytest.approx(0.8 * full, abs=1)
    page.keyboard.press("Escape")
    page.mouse.up()
    notebook.settle()
    assert notebook.ask("s.value") == [0.5, 0.3, 0.2]
    notebook.drag(track, 0, 250)
    assert texts(cells(page)) == ["0", "0.6", "0.4"]
    page.locator(".dd-lock").nth(2).click()
    notebook.type(cells(page).first, "1/3")
    assert notebook.ask("s.value") == pytest.approx([1 / 3, 0.6 - 1 / 3, 0.4])
    notebook.type(cells(page).first, "lots")
    assert "“lots” is not a number" in page.locator(".dd-error").inner_text()
    assert texts(cells(page)) == ["≈0.333", "≈0.267", "0.4"]
    assert page.locator(".dd-name").all_text_contents()[:2] == ["<b>x</b>", "=1+1"]
    for key in ("Home", "PageUp", "ArrowUp"):
        track.press(key)
    cells(page).nth(1).click()
    page.keyboard.type("0.9")
    page.keyboard.press("Escape")
    notebook.settle()
    assert notebook.ask("s.value") == pytest.approx([0.11, 0.49, 0.4])
    cells(page).nth(1).evaluate(PASTE, "0,2\t0,3\t0,5\r\n")
    notebook.settle()
    assert texts(cells(page)) == ["0.2", "0.3", "0.5"]


def test_channel_editor(run):
    notebook = run("c = dd.ChannelEditor([[0.9, 0.1, 0], [0.5, 0.5, 0]]); c")
    page = notebook.page
    grid = page.locator(".dd-matrix .dd-cell")
    notebook.drag(grid.nth(3), 0, -90)
    assert notebook.ask("c.value") == [[0.9, 0.1, 0], [1, 0, 0]]
    grid.first.click()
    for text, key in (("0.2", "Tab"), ("0.3", "ArrowRight"), ("0.5", "Enter"), ("25%", "ArrowUp")):
        page.keyboard.type(text)
        page.keyboard.press(key)
    notebook.settle()
    assert notebook.ask("c.value") == [[0.2, 0.3, 0.5], [0.75, 0, 0.25]]
    grid.first.evaluate(PASTE, "\t1\t\n0.1\t0.2\t0.7\n")
    notebook.settle()
    assert texts(grid) == ["0", "1", "0", "0.1", "0.2", "0.7"]
    press(page, "Paste…")
    page.locator(".dd textarea").fill("\toff\ton\nlow\t1\t0\nhigh\t25%\t75%")
    press(page, "Use this matrix")
    notebook.settle()
    assert page.get_by_label("high to on").input_value() == "0.75"


def test_proportion_simplex_by_mouse_keyboard_and_touch(run):
    notebook = run("p = dd.ProportionSimplex(function=lambda a: (a ** [2, 3, 5]).prod(1)); p")
    page = notebook.page
    point, box = page.locator(".dd-point"), page.locator(".svg-figure image").first.bounding_box()

    def check():
        _, right, top = notebook.ask("p.value")
        expected = (box["x"] + box["width"] * (right + top / 2), box["y"] + box["height"] * (1 - top))
        assert centre(point) == pytest.approx(expected, abs=2)

    start = centre(point)
    notebook.drag(point, 30, 20)
    assert centre(point) == pytest.approx(np.add(start, (30, 20)), abs=2)
    check()
    notebook.drag(point, -350, 200)
    assert notebook.ask("p.value") == [1, 0, 0]
    page.keyboard.press("ArrowRight")
    notebook.settle()
    assert notebook.ask("p.value") == [0.97, 0.03, 0]
    check()
    page.mouse.click(*np.add(centre(page.locator(".svg-figure path.dot")), 2))
    notebook.settle()
    assert notebook.ask("p.value[1:]") == pytest.approx(notebook.ask("p.field.best"), abs=1e-12)
    page.mouse.click(*start)
    notebook.settle()

    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, rise in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchEnd", None)):
        points = [] if rise is None else [{"x": start[0], "y": start[1] - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.detach()  # the page is shared
    notebook.settle()
    assert notebook.ask("p.value[2]") == pytest.approx(1 / 3 + 60 / box["height"], abs=0.02)
    check()
