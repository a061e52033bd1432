import os

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from .lab import Notebook, Server, launch

expect.set_options(timeout=30_000)  # as long as Playwright's other waits


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def chromium(playwright):
    try:
        browser = launch(playwright)
    except Error as error:
        message = f"No Chromium. Install your system's, or run `playwright install chromium`. {error.message}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    yield browser
    browser.close()


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("lab")).running() as running:
        yield running


@pytest.fixture(scope="session")
def spare(server):
    """For each theme, a page that a test has finished with."""
    notebooks = {}
    yield notebooks
    for notebook in notebooks.values():
        notebook.close()


@pytest.fixture(params=["Light", pytest.param("Dark", marks=pytest.mark.long)])
def theme(request):
    return request.param


@pytest.fixture
def run(server, chromium, spare):
    """Run some code in a notebook, and check afterwards that the page threw nothing.

    A test gets a page of its own if it gives a kind of notebook.
    """
    opened = []

    def start(source, kind=None, theme="Light", size=(1366, 768)):
        is_shared = kind is None
        if is_shared and theme in spare:
            notebook = spare.pop(theme)
            notebook.page.set_viewport_size({"width": size[0], "height": size[1]})
            notebook.rerun(source)
        else:
            notebook = (kind or Notebook)(server, chromium, source, theme=theme, size=size)
        opened.append((notebook, theme if is_shared else None))
        return notebook

    yield start
    for notebook, theme in opened:
        if theme and not notebook.errors and notebook.is_open():
            spare[theme] = notebook
        else:
            notebook.close()
        assert notebook.errors == []
