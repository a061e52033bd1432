"""Each explorer in a 1366-pixel JupyterLab window."""

import numpy as np
import pytest

from .lab import drawn, height_on_axis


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
