"""What an explorer says while its kernel is busy, and after it has gone. `test_front_ends` stops the server."""

from playwright.sync_api import expect

from ddwidgets.widgets.control import module

from .lab import choose, until

EXPLORER = "e = dd.ExponentExplorer(); e"
LOST = "The connection to Python is lost"


def type_alpha(page, text):
    field = page.get_by_label("α", exact=True)
    field.fill(text)
    field.press("Enter")


def expect_notice(page, words):
    expect(page.locator(".dd-notice")).to_contain_text(words)
    expect(page.locator(".dd-readout")).to_have_css("filter", "grayscale(1)")


def test_the_link_uses_nothing_that_anywidget_means_to_remove():
    assert "widget_manager" not in module("link")


def test_an_edit_waits_for_a_busy_kernel_and_is_not_lost(run, tmp_path):
    notebook, signal = run(EXPLORER), tmp_path / "go on"
    # The lock also holds up the front ends that handle widgets on a thread of their own.
    notebook.client.execute(f"""
import os, time
from ddwidgets.widgets.traits import EDITING
with EDITING:
    open({str(signal)!r}, "x").close()
    while os.path.exists({str(signal)!r}):
        time.sleep(0.05)
""")
    until(signal.exists)
    try:
        type_alpha(notebook.page, "7")
        expect_notice(notebook.page, "Waiting for Python")
    finally:
        signal.unlink()
    notebook.settle()
    expect(notebook.page.locator(".dd-notice")).to_be_empty()
    assert notebook.page.locator(".dd-values b").inner_text() == notebook.ask("f'{dd.f_alpha(e.problem, alpha=7):.6g}'")


def test_the_notice_lasts_while_a_proxy_cannot_reach_the_server(run):
    page = run(EXPLORER).page
    with page.route("**/static/lab/main.*", lambda route: route.fulfill(status=503)):
        expect_notice(page, LOST)
    expect(page.locator(".dd-notice")).to_be_empty()


def test_a_kernel_that_is_restarted_or_shut_down_is_lost(run):
    notebook = run(EXPLORER)
    page = notebook.page
    choose(page, "Kernel", "kernelmenu:restart")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect_notice(page, LOST)

    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
    notebook.rerun(EXPLORER)
    expect(page.locator(".dd-notice")).to_be_empty()
    choose(page, "Kernel", "kernelmenu:shutdown")
    page.locator(".jp-Toolbar-kernelName", has_text="No Kernel").wait_for()
    type_alpha(page, "7")
    expect_notice(page, LOST)


SLOW = """
import time
from ddwidgets.model.progress import tracked
class Slow(dd.ExponentExplorer):
    def solve(self, settings):
        for _ in tracked(range(600 * (settings.problem.alpha == 7)), "Pondering"):
            time.sleep(0.1)
        return super().solve(settings)
e = Slow(); e"""


def test_long_work_shows_its_progress_and_can_be_interrupted(run):
    notebook = run(f"exec({SLOW[:-3]!r}); e")
    page = notebook.page
    type_alpha(page, "7")
    expect(page.locator(".dd-progress")).to_contain_text("Pondering")
    choose(page, "Kernel", "kernelmenu:interrupt")
    expect(page.get_by_text("Interrupted")).to_be_visible(timeout=10_000)
    type_alpha(page, "8")
    notebook.settle()
    assert notebook.ask("e.result == dd.f_alpha(e.problem, alpha=8)")
