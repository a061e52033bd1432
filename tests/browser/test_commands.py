"""The `ddwidgets` command, the other front ends, and files through a real browser."""

import subprocess
import sys

import pytest

import ddwidgets as dd

from .lab import Notebook, Server, centre


def pull_first_bar(page):
    """Drag a bar of the explorer on the page, and wait for the value to follow."""
    value = page.locator(".dd-values b").first
    value.wait_for(timeout=90_000)
    before, handle = value.inner_text(), page.locator('path.dot[style*="opacity: 0;"]').first
    handle.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)
    x, y = centre(handle)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 15, steps=5)
    page.mouse.up()
    value.filter(has_not_text=before).wait_for()


def test_lab_copies_without_overwriting_and_opens_the_index(chromium, tmp_path):
    server = Server(tmp_path)
    mine = server.root / "work" / "tutorials" / "1-types.ipynb"
    mine.parent.mkdir(parents=True)
    mine.write_text("my edits")
    with server.running("ddwidgets", "lab", "work"), chromium.new_page() as page:
        page.goto(f"{server.url}/?token={server.token}")
        page.get_by_role("link", name="quick start").click(timeout=60_000)
        page.get_by_role("heading", name="Quick start").wait_for()
        panel = page.locator(".jp-NotebookPanel", has_text="Describe a problem")
        panel.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(timeout=60_000)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        page.locator(".dd-explorer").nth(2).wait_for(timeout=90_000)
        pull_first_bar(page)
    assert mine.read_text() == "my edits"
    assert not any("SOLUTION" in path.read_text() for path in server.root.rglob("*.ipynb"))


def test_course_copies_the_sources(tmp_path):
    subprocess.run([sys.executable, "-m", "ddwidgets", "course", tmp_path], check=True)
    assert "BEGIN SOLUTION" in (tmp_path / "source/1-tilting/tilting.ipynb").read_text()


def test_app_shows_every_explorer_and_no_code(chromium, tmp_path):
    with Server(tmp_path).running("ddwidgets", "app") as server, chromium.new_page() as page:
        page.goto(server.url)
        pull_first_bar(page)
        for name, title in (("Quantizers", "Threshold quantizers"), ("Rejection", "Rejection exponents")):
            page.get_by_role("button", name=name, exact=True).click()
            page.locator(".dd-title", has_text=title).wait_for()
        assert "import" not in page.locator("body").inner_text()
        assert "0.0.0.0" not in (tmp_path / "log").read_text()


def test_notebook_7(chromium, tmp_path):
    with Server(tmp_path).running("notebook", "--allow-root") as server:
        notebook = Notebook(server, chromium, "e = dd.ExponentExplorer(); e", route="notebooks")
        pull_first_bar(notebook.page)
        notebook.settle()
        shown = float(notebook.page.locator(".dd-values b").inner_text())
        assert shown == pytest.approx(notebook.ask("dd.f_alpha(e.problem).value"), rel=1e-5)
        notebook.close()


def test_download_and_upload(run):
    notebook = run("e = dd.ExponentExplorer(dd.preset('untrained channel')); e")
    page = notebook.page
    page.locator(".dd").get_by_role("button", name="Save", exact=True).click()
    with page.expect_download() as download:
        page.get_by_text("Download problem").click()
    assert dd.Problem.load(download.value.path()) == dd.preset("untrained channel")
    for _ in range(2):  # the same file twice
        notebook.ask("e.edit(alpha=1)")
        with page.expect_file_chooser() as chooser:
            page.locator(".dd").get_by_role("button", name="Upload").click()
        chooser.value.set_files(download.value.path())
        page.wait_for_timeout(500)
        notebook.settle()
        assert notebook.ask("e.problem == dd.preset('untrained channel')")
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_text("Download alpha.pdf").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
