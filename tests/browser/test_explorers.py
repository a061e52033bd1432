"""Each explorer in a 1366-pixel JupyterLab window."""

import numpy as np
import pytest

from .lab import centre, drawn, height_on_axis


def assert_fits(notebook):
    frame = notebook.page.locator(".dd-explorer")
    assert frame.bounding_box()["height"] < 640
    assert frame.evaluate("node => node.parentElement.scrollWidth <= node.parentElement.clientWidth + 1")


@pytest.mark.parametrize(
    ("kind", "quantity", "plot", "colour", "theme"),
    [
        ("Exponent", "f_alpha", 0, "fill: var(--dd-accent)", "Light"),
        ("Chernoff", "bayes_exponent", 1, "fill: var(--dd-accent)", "Dark"),
        ("Rejection", "rejection_exponents", 0, "fill: rgb(0, 114, 178)", "Light"),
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
        top = float(figure.locator(".axis").nth(1).locator(".tick").last.text_content())
        assert height_on_axis(figure, drawn(figure, colour)) == pytest.approx(value, abs=0.015 * top)

    check()
    notebook.drag(notebook.handles().first, 0, -12, release=False)
    check()
    page.mouse.up()
    notebook.drag(page.locator(".dd .noUi-handle").first, 20, 0)
    check()
    page.get_by_role("button", name="Proportions").click()
    notebook.settle()
    notebook.drag(notebook.handles(page.locator(".dd-stage")).first, -25, 5)
    check()
    page.get_by_role("button", name="Channels").click()
    notebook.settle()
    notebook.drag(notebook.handles(page.locator(".dd-controls")).first, 0, 25)
    check()
    for _ in range(4):
        page.get_by_role("button", name="Undo", exact=True).click()
    notebook.settle()
    assert notebook.ask("e.problem == first")


def test_design_explorer(run):
    notebook = run("e = dd.DesignExplorer(); e")
    page = notebook.page
    assert_fits(notebook)
    notebook.drag(notebook.handles().first, 0, 10)
    page.get_by_role("button", name="Go to the optimum").click()
    notebook.settle()
    best = notebook.ask("dd.best_proportions(e.problem).value")
    assert notebook.ask("dd.f_alpha(e.problem).value") == pytest.approx(best, abs=1e-6)
    assert float(page.locator(".dd-values b").first.inner_text()) == pytest.approx(best, abs=1e-6)
    optimum, point = drawn(page, "fill: rgb(0, 0, 0)").last, drawn(page, "fill: rgb(255, 255, 255)")
    assert centre(point) == pytest.approx(centre(optimum), abs=1)
    page.locator(".dd select").first.select_option(index=2)
    notebook.settle()
    names = page.locator(".dd-stage .axis").first.locator(".tick text").all_text_contents()
    assert sorted(names) == ["W1", "W2", "W3", "best", "now"]


def test_quantizer_explorer(run):
    notebook = run("e = dd.QuantizerExplorer(); e", theme="Dark")
    top, sweep = notebook.page.locator(".dd-stage .bqplot").all()
    assert_fits(notebook)
    width = top.locator(".plotarea_events").bounding_box()["width"]
    notebook.drag(notebook.handles(top), -width / 8, 20, release=False)
    assert notebook.ask("e.thresholds") == pytest.approx([-0.5], abs=0.02)
    dot = drawn(sweep, "fill: var(--dd-accent)")
    assert centre(dot)[0] == pytest.approx(centre(drawn(top, "fill: var(--dd-accent)"))[0], abs=1)
    assert height_on_axis(sweep, dot) == pytest.approx(notebook.ask("dd.f_alpha(e.problem).value"), abs=0.015)


def test_finite_sample_explorer(run):
    notebook = run("e = dd.FiniteSampleExplorer(dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), n=40); e")
    page = notebook.page
    assert_fits(notebook)
    notebook.drag(notebook.handles().first, 0, -8)
    notebook.drag(page.locator(".dd .noUi-handle").nth(2), 8, 0)
    n, miss = notebook.ask("e.n, dd.exact_errors(e.problem, e.n).type_two.value")
    assert n > 40
    assert float(page.locator(".dd-values b").last.inner_text()) == pytest.approx(miss, rel=0.01)
    rates = page.locator(".dd-stage .bqplot").last
    dot = drawn(rates, "fill: rgb(213, 94, 0)").last
    assert height_on_axis(rates, dot) == pytest.approx(-np.log(miss) / n, abs=0.015)


def test_detector_explorer(run):
    notebook = run("e = dd.DetectorExplorer(); e", theme="Dark")
    page = notebook.page
    assert_fits(notebook)
    point, target = drawn(page, "fill: rgb(255, 255, 255)"), drawn(page, "fill: rgb(0, 158, 115)")
    notebook.drag(point, *np.subtract(centre(target), centre(point)))
    assert centre(point) == pytest.approx(centre(target), abs=5)
    assert page.locator(".dd-values b").inner_text() == notebook.ask("e.result.label") == "H3"
    table = b"label;symbol;count\r\n<b>x_1</b>;2;80\r\n0;0;80\r\n"
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Training CSV").click()
    chooser.value.set_files({"name": "mine.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_text("160 for training: <b>x_1</b>").wait_for()
    assert notebook.ask("e.counts()[0]") == [[[80, 0, 0]], [[0, 0, 80]]]


def test_random_drags_leave_the_screen_equal_to_a_fresh_solve(run):
    notebook = run("e = dd.ExponentExplorer(); e")
    page, rng = notebook.page, np.random.default_rng(0)
    figure = page.locator(".dd-stage .bqplot").nth(1)
    for step in range(24):
        if step % 6 == 5:
            page.locator(".dd").get_by_role("button", name=str(rng.choice(["Undo", "+ symbol"])), exact=True).click()
            notebook.settle()
        elif step % 6 == 2:
            notebook.type(
                page.locator(".dd input:visible").nth(rng.integers(8)), str(rng.choice(["1/7", "<b>x</b>", "-3"]))
            )
        else:
            handles = notebook.handles()
            notebook.drag(handles.nth(rng.integers(handles.count())), *rng.normal(0, 50, 2))
        value = notebook.ask("min(dd.f_alpha(e.problem).value, 1e300)")
        shown = page.locator(".dd-values b").inner_text()
        assert (1e300 if shown == "∞" else float(shown)) == pytest.approx(value, rel=1e-5)
        if shown != "∞":
            top = float(figure.locator(".axis").nth(1).locator(".tick").last.text_content())
            height = height_on_axis(figure, drawn(figure, "fill: var(--dd-accent)"))
            assert height == pytest.approx(min(value, top), abs=0.015 * top)
