"""Nothing typed or saved is lost, in JupyterLab, Notebook 7 and Voilà. The page is the only witness."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ddwidgets as dd
from ddwidgets.explorers.app import EXPLORERS

from .lab import Notebook, Server, cells, choose_file, new_page, press, settle, texts

APP = "from ddwidgets.explorers.app import app; app()"
ROUTES = {"jupyterlab": "lab/tree", "notebook": "notebooks"}
SCREEN = """node => [...node.querySelectorAll('.dd-cell, select, .dd-readout, .dd-caption, .mod-active, .dd-code')]
  .map(part => part.value || part.textContent)"""


@pytest.fixture(params=[*ROUTES, "voila"])
def front_end(request, chromium, tmp_path):
    """A server of its own, and a page with a tab for each explorer."""
    server = Server(tmp_path)
    if request.param == "voila":
        with server.running("ddwidgets", "app"), new_page(chromium) as page:
            page.goto(server.url)
            cells(page).first.wait_for(timeout=90_000)
            settle(page)
            yield server, page
    else:
        with server.running(request.param, "--allow-root"):
            notebook = Notebook(server, chromium, APP, route=ROUTES[request.param])
            yield server, notebook.page
            notebook.close()


def settled(page):
    """What the explorer shows, once Python has answered everything."""
    settle(page)
    return page.locator(".dd-explorer").evaluate(SCREEN)


def type_row(page, row, delay):
    for text in row:
        page.keyboard.type(text, delay=delay)
        page.keyboard.press("Tab")


def check_typing_at_speed(page):
    cells(page).first.click()
    type_row(page, ["40%", "25%", "1/5", "0.15"], delay=0)
    settle(page)
    assert texts(cells(page))[:4] == ["0.4", "0.25", "0.2", "0.15"]
    page.locator(".dd-cells .dd-cell").first.click()
    type_row(page, ["0.2", "0.3", "0.5"], delay=25)
    problem = dd.preset("three sensors")
    right = dd.f_alpha(problem, distributions=[[0.4, 0.25, 0.2, 0.15], problem.distributions[1]], a=[0.2, 0.3, 0.5])
    expect(page.locator(".dd-values b")).to_have_text(f"{right:.6g}")


def check_quick_undo(page):
    alpha = page.get_by_label("α", exact=True)
    alpha.click()
    page.keyboard.type("7\n35\n125\n600\n")
    expect(alpha).to_have_attribute("title", "600")
    for name, value in (("Undo", "7"), ("Redo", "600")):
        page.locator(f".dd-{name.lower()}").click(click_count=3, delay=30)
        settle(page)
        assert alpha.input_value() == value


def check_keys_stay_in_the_widget(page):
    before = page.locator(".jp-CodeCell").count()
    for target in (page.get_by_label("Preset"), page.locator(".dd-track").first, page.locator(".dd-undo")):
        target.focus()
        page.keyboard.type("x3rbdd")
    settle(page)
    assert page.locator(".jp-CodeCell").count() == before


def check_save_and_restore(page, title):
    press(page, title)
    settle(page)
    if title == "Quantizers":
        page.get_by_label("Preset").select_option(label="Lifetimes")
    if title in ("Finite n", "The test on data"):
        page.get_by_label("n", exact=True).fill("57")
    page.locator(".dd-lock").first.click()
    if title == "The test on data":
        table = b"label,symbol,count\nnew,0,80\nnew,1,9\nold,2,80\n"
        choose_file(page, "Training file", {"name": "mine.csv", "mimeType": "text/csv", "buffer": table})
    press(page, "bits")
    press(page, "Save")
    mine = settled(page)
    with page.expect_download() as download:
        page.get_by_text("Download problem").click()
    press(page, "Reset")
    assert settled(page) != mine
    choose_file(page, "Upload", download.value.path())
    page.get_by_text("Opened.").wait_for()
    assert settled(page) == mine


def check_large_uploads(page, folder):
    (folder / "large.csv").write_bytes(b"symbol,count\n" + b"2,1\n" * 3_000_000)
    choose_file(page, "Test file", folder / "large.csv")
    page.get_by_text("Your 3,000,000 test samples").wait_for(timeout=60_000)
    with open(folder / "huge.csv", "wb") as file:
        file.truncate(101_000_000)
    choose_file(page, "Test file", folder / "huge.csv")
    page.get_by_text("huge.csv has 101 MB, and the limit is 100 MB").wait_for()


def test_quick_typing_and_a_saved_file_on_the_shared_page(run):
    page = run(APP).page
    check_typing_at_speed(page)
    check_quick_undo(page)
    check_keys_stay_in_the_widget(page)
    check_save_and_restore(page, "The test on data")


@pytest.mark.long
def test_nothing_is_lost(front_end, tmp_path):
    server, page = front_end
    check_typing_at_speed(page)
    check_quick_undo(page)
    check_keys_stay_in_the_widget(page)
    for title in EXPLORERS:
        check_save_and_restore(page, title)
    check_large_uploads(page, tmp_path)

    server.stop()
    notice = page.locator(".dd-explorer .dd-notice")
    expect(notice).to_contain_text("The connection to Python is lost")
    page.get_by_label("level", exact=True).fill("0.01")
    page.keyboard.press("Enter")
    expect(notice).to_contain_text("The connection to Python is lost")
    expect(page.locator(".dd-readout")).to_have_css("filter", "grayscale(1)")


def test_the_quick_start_shows_its_names_and_the_right_number(run):
    notebook = json.loads((Path(__file__).parents[2] / "notebooks" / "quickstart.ipynb").read_text(encoding="utf-8"))
    first = "".join(next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")["source"])
    page = run(f"exec({first!r}); dd.ExponentExplorer(problem)").page
    channels = [dd.quantizer([0, 1, 1]), dd.quantizer([0, 0, 1]), [[0.9, 0.1], [0.8, 0.2], [0.1, 0.9]]]
    right = dd.f_alpha(dd.Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], channels, alpha=4, lam=0.05))
    assert page.locator(".dd-values b").inner_text() == f"{right:.6g}"
    assert page.get_by_label("worn high", exact=True).input_value() == "0.6"
    assert page.get_by_label("Test shares a noisy").is_visible()
