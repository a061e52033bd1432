"""Each explorer in JupyterLab."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from .lab import cells, centre, choose_file, dot_height, press

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
ACCENT, BLUE = "--dd-accent", "#0072B2"


def assert_fits(notebook):
    frame = notebook.page.locator(".dd-explorer")
    assert frame.bounding_box()["height"] < 640
    assert frame.evaluate("node => node.parentElement.scrollWidth <= node.parentElement.clientWidth + 1")


def assert_accessible(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run('.dd-explorer').then(found => found.violations)")
    assert [(each["id"], each["nodes"][0]["html"][:200], each["nodes"][0]["failureSummary"]) for each in found] == []


def axis_top(figure):
    return float(figure.locator(".axis").nth(1).locator(".tick").last.text_content())


@pytest.mark.parametrize(
    ("kind", "quantity", "plot", "colour"),
    [
        ("Exponent", "f_alpha", 0, ACCENT),
        ("Chernoff", "bayes_exponent", 1, ACCENT),
        ("Rejection", "rejection_exponents", 0, BLUE),
    ],
)
def test_plots_follow_the_pointer(run, kind, quantity, plot, colour, theme):
    notebook = run(f"e = dd.{kind}Explorer(); first = e.problem; e", theme=theme)
    page = notebook.page
    figure = page.locator(".dd-stage .bqplot").nth(plot)
    assert_fits(notebook)
    assert notebook.ask("e.problem is first")
    seen = set()

    def check():
        value = np.ravel(notebook.ask(f"dd.{quantity}(e.problem).value"))[0]
        assert value not in seen
        seen.add(value)
        assert float(page.locator(".dd-values b").first.inner_text()) == pytest.approx(value, rel=1e-3)
        assert dot_height(figure, colour) == pytest.approx(value, abs=0.015 * axis_top(figure))

    check()
    notebook.drag(page.locator(".dd-track").first, 0, -8, release=False)
    check()
    page.mouse.up()
    notebook.drag(page.locator(".dd-rail .dd-knob").first, 20, 0)
    check()
    press(page, "Proportions")
    notebook.settle()
    notebook.drag(page.locator(".dd-point").first, -25, 5)
    check()
    assert_accessible(page)
    press(page, "Channels")
    notebook.settle()
    notebook.drag(page.locator(".dd-matrix .dd-cell").first, 0, 25)
    check()
    assert_accessible(page)
    for _ in range(4):
        page.locator(".dd-rail").first.press("Control+z")
    press(page, "Save")
    notebook.settle()
    assert notebook.ask("e.problem == first")
    assert_accessible(page)


def test_design_explorer(run):
    notebook = run("e = dd.DesignExplorer(); e")
    page = notebook.page
    assert_fits(notebook)
    notebook.drag(page.locator(".dd-track").first, 0, 10)
    press(page, "Go to the optimum")
    notebook.settle()
    best = notebook.ask("dd.best_proportions(e.problem).value")
    assert notebook.ask("dd.f_alpha(e.problem).value") == pytest.approx(best, abs=1e-6)
    assert float(page.locator(".dd-values b").first.inner_text()) == pytest.approx(best, abs=1e-6)
    assert centre(page.locator(".dd-point")) == pytest.approx(centre(page.locator("path.dot").last), abs=1)
    page.get_by_label("Preset").select_option(index=2)
    notebook.settle()
    names = page.locator(".dd-stage .axis").first.locator(".tick text").all_text_contents()
    assert sorted(names) == ["W1", "W2", "W3", "best", "now"]


def test_quantizer_explorer(run, theme):
    notebook = run("e = dd.QuantizerExplorer(); e", theme=theme)
    top, sweep = notebook.page.locator(".dd-stage .bqplot").all()
    assert_fits(notebook)
    width = top.locator(".plotarea_events").bounding_box()["width"]
    threshold = notebook.page.locator(".dd-threshold")
    notebook.drag(threshold, -width / 8, 20, release=False)
    assert notebook.ask("e.thresholds") == pytest.approx([-0.5], abs=0.02)
    assert centre(sweep.locator("path.line").last)[0] == pytest.approx(centre(threshold)[0], abs=1)
    assert dot_height(sweep, ACCENT) == pytest.approx(notebook.ask("dd.f_alpha(e.problem).value"), abs=0.015)
    assert_accessible(notebook.page)


def test_finite_sample_explorer(run):
    notebook = run("e = dd.FiniteSampleExplorer(dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), n=40); e")
    page = notebook.page
    assert_fits(notebook)
    notebook.drag(page.locator(".dd-track").first, 0, -8)
    notebook.drag(page.locator(".dd-rail .dd-knob").nth(2), 8, 0)
    n, miss = notebook.ask("e.n, dd.exact_errors(e.problem, e.n).type_two.value")
    assert n > 40
    assert float(page.locator(".dd-values b").last.inner_text()) == pytest.approx(miss, rel=0.01)
    assert notebook.ask("e.table('rates').set_index('n').loc[e.n, 'rate of type II (nats)']") == -np.log(miss) / n
    notebook.type(page.get_by_label("n", exact=True), "1234")
    assert (page.get_by_label("n", exact=True).input_value(), notebook.ask("e.n")) == ("1234", 1234)


def test_detector_explorer(run, theme):
    notebook = run("e = dd.DetectorExplorer(); e", theme=theme)
    page = notebook.page
    point, target = page.locator(".dd-point"), page.locator("path.dot").last
    notebook.drag(point, *np.subtract(centre(target), centre(point)))
    assert centre(point) == pytest.approx(centre(target), abs=5)
    assert page.locator(".dd-values b").inner_text() == notebook.ask("e.result.label") == "H3"
    table = b"label;symbol;count\r\n<b>x_1</b>;2;80\r\n0;0;80\r\n"
    choose_file(page, "Training file", {"name": "mine.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_text("against your 160 for training").wait_for()
    assert notebook.ask("e.counts()[0]") == [[[80, 0, 0]], [[0, 0, 80]]]
    assert_accessible(page)


def test_detector_explorer_on_a_strangers_file(run):
    notebook = run("e = dd.DetectorExplorer(); e")
    page, rng = notebook.page, np.random.default_rng(0)

    def sheet(kinds):
        is_ripe = np.array(kinds) == "reif"
        columns = {
            "Zucker": rng.normal(9 + 2 * is_ripe),
            "Gewicht": rng.normal(150, 9, len(kinds)),
            "Kiste": rng.choice(list("AB"), len(kinds)),
        }
        text = pd.DataFrame(columns | {"Sorte": kinds}).round(1).to_csv(index=False, sep=";", decimal=",")
        return {"name": "Äpfel.csv", "mimeType": "text/csv", "buffer": text.encode("utf-8-sig")}

    page.get_by_text("What a file looks like").click()
    assert page.get_by_text("Example training file").is_visible()
    choose_file(page, "Training file", sheet(["grün", "reif"] * 100))
    page.get_by_text("simulated from grün").wait_for()
    page.get_by_label("Class in").select_option("Kiste")
    page.get_by_text("simulated from A").wait_for()
    page.get_by_label("Class in").select_option("Sorte")
    page.get_by_text("simulated from grün").wait_for()
    page.get_by_label("Gewicht (no evidence)").check()
    choose_file(page, "Test file", sheet(["reif"] * 25))
    page.get_by_text("Your 50 test readings").wait_for()
    shown = page.locator(".dd-values b").all_inner_texts()
    assert shown == ["reif", "≤ 0.001", f"{notebook.ask('e.result.p_values')[1]:.2g}"]
    assert notebook.ask("e.sensors.columns") == ["Zucker", "Gewicht"]
    for gone in ("Distributions", "Channels", "Preset", "Draw again", "Network"):
        assert not page.locator(".dd").first.get_by_text(gone, exact=True).is_visible()
    assert page.locator(".dd-scale:visible .dd-name").all_inner_texts() == ["level"]
    assert_accessible(page)


@pytest.mark.parametrize("size", [(1024, 768), (768, 1024), (700, 800)])
def test_the_control_and_the_main_plot_are_in_view_together(run, size):
    page = run("dd.ExponentExplorer()", size=size).page
    view = page.locator(".jp-WindowedPanel-outer").bounding_box()
    for part in (page.locator(".dd-track").first, page.locator(".bqplot").first):
        box = part.bounding_box()
        assert view["y"] <= box["y"] < box["y"] + box["height"] <= view["y"] + view["height"]
        assert box["x"] + box["width"] <= view["x"] + view["width"]


@pytest.mark.long
def test_random_drags_leave_the_screen_equal_to_a_fresh_solve(run):
    notebook = run("e = dd.ExponentExplorer(); e")
    page, rng = notebook.page, np.random.default_rng(0)
    figure = page.locator(".dd-stage .bqplot").nth(1)
    for step in range(24):
        if step % 6 == 5:
            press(page, str(rng.choice(["Undo", "+ symbol"])))
            notebook.settle()
        elif step % 6 == 2:
            notebook.type(cells(page).nth(rng.integers(8)), str(rng.choice(["1/7", "<b>x</b>", "-3"])))
        else:
            handles = page.locator(".dd-track, .dd-knob")
            handle = handles.nth(rng.integers(handles.count()))
            handle.scroll_into_view_if_needed()
            notebook.drag(handle, *rng.normal(0, 40, 2))
        value = notebook.ask("min(dd.f_alpha(e.problem).value, 1e300)")
        shown = page.locator(".dd-values b").inner_text()
        assert (1e300 if shown == "∞" else float(shown)) == pytest.approx(value, rel=1e-5)
        if shown != "∞":
            assert dot_height(figure, ACCENT) == pytest.approx(value, abs=0.015 * axis_top(figure))
