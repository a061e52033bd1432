"""The `ddwidgets` command, through a real browser."""

import os
import subprocess
import sys

import psutil
import pytest

from ddwidgets.__main__ import main

from .lab import Server, choose, new_page, pull_first_bar, until


@pytest.mark.long
def test_lab_copies_without_overwriting_and_opens_the_index(chromium, tmp_path):
    server = Server(tmp_path)
    mine = server.root / "work" / "tutorials" / "1-types.ipynb"
    mine.parent.mkdir(parents=True)
    mine.write_text("my edits", encoding="utf-8")
    with server.running("ddwidgets", "lab", "work"), new_page(chromium) as page:
        page.goto(f"{server.url}/?token={server.token}")
        page.get_by_role("link", name="quick start").click(timeout=60_000)
        page.get_by_role("heading", name="Quick start").wait_for()
        panel = page.locator(".jp-NotebookPanel", has_text="Describe a problem")
        panel.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(timeout=60_000)
        choose(page, "Run", "runmenu:run-all")
        page.locator(".dd-explorer").nth(2).wait_for(timeout=90_000)
        pull_first_bar(page)
    assert mine.read_text(encoding="utf-8") == "my edits"
    assert not any("SOLUTION" in path.read_text(encoding="utf-8") for path in server.root.rglob("*.ipynb"))


def test_course_copies_the_sources(tmp_path):
    subprocess.run([sys.executable, "-m", "ddwidgets", "course", tmp_path], check=True)
    assert "BEGIN SOLUTION" in (tmp_path / "source/1-tilting/tilting.ipynb").read_text(encoding="utf-8")


def test_app_shows_no_code_and_stops_the_kernel_of_a_page_that_is_reloaded(chromium, tmp_path):
    with Server(tmp_path).running("ddwidgets", "app") as server, new_page(chromium) as page:
        page.goto(server.url)
        pull_first_bar(page)
        assert "import" not in page.locator("body").inner_text()
        (first,) = psutil.Process(server.process.pid).children()
        page.reload()
        pull_first_bar(page)
        until(lambda: not first.is_running())
        assert "0.0.0.0" not in (tmp_path / "log").read_text(encoding="utf-8")


def test_lab_inside_its_own_folder_opens_that_folder(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execv", lambda _, command: started.append(command) or sys.exit())
    for place, words in ((".", ["mine"]), ("mine", []), ("mine/tutorials", [])):
        monkeypatch.chdir(tmp_path / place)
        with pytest.raises(SystemExit):
            main(["lab", *words])
        assert f"--ServerApp.root_dir={tmp_path / 'mine'}" in started[-1]
    assert len(list(tmp_path.rglob("index.ipynb"))) == 1
