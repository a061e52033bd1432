"""Drive a real Jupyter server on loopback with Playwright."""

import ast
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_client import BlockingKernelClient

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PRELUDE = "import numpy as np, ddwidgets as dd; "
SETTLE = Path(__file__).with_name("settle.js").read_text(encoding="utf-8")
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none", "kernelShutdown": True},
}


def launch(playwright):
    """The Chromium on PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return playwright.chromium.launch(executable_path=found, args=QUIET)


def new_page(browser, **context):
    """A page with a context of its own, on which `settle` works."""
    page = browser.new_page(**context)
    page.add_init_script(SETTLE)
    return page


def settle(page, request=None):
    """Wait until Python has finished all that the page asked, and any other `request`, and the result is drawn."""
    page.evaluate("request => ddSettle(request)", request)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=30):
    """Poll for a true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


class Server:
    """A Jupyter process with settings and files of its own."""

    def __init__(self, home):
        self.home, self.port, self.token = Path(home), free_port(), secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.port}"
        self.root = self.home / "root"
        self.root.mkdir(exist_ok=True)
        for name, values in SETTINGS.items():
            self.configure(name, values)

    def configure(self, plugin, values):
        path = self.home / "settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")

    def api(self, path, method="GET"):
        request = urllib.request.Request(f"{self.url}/{path}?token={self.token}", method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return reply.read()

    @contextmanager
    def running(self, *command):
        """Start `python -m` with these arguments; by default, JupyterLab."""
        environment = os.environ | {
            "JUPYTER_TOKEN": self.token,
            "JUPYTER_RUNTIME_DIR": str(self.home / "runtime"),
            "JUPYTER_CONFIG_DIR": str(self.home / "config"),
            "JUPYTERLAB_SETTINGS_DIR": str(self.home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(self.home / "workspaces"),
            "IPYTHONDIR": str(self.home / "ipython"),
        }
        command = command or ("jupyterlab", "--allow-root", "--LabApp.extension_manager=readonly")
        with open(self.home / "log", "w", encoding="utf-8") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", *command, "--no-browser", f"--port={self.port}"],
                cwd=self.root, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL,
            )  # fmt: skip
            self.process = process
            try:
                until(lambda: self._listening(process), 90)
                yield self
            finally:
                self.stop()

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def _listening(self, process):
        assert process.poll() is None, (self.home / "log").read_text(encoding="utf-8")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Notebook:
    """One cell, run in a browser page, with a second line to its kernel."""

    def __init__(self, server, browser, source, theme="Light", route="lab/tree", size=(1366, 768), url=None, script=""):
        self.server, self.name = server, f"{secrets.token_hex(4)}.ipynb"
        nbformat.write(self.compose(source), server.root / self.name)
        server.configure("@jupyterlab/apputils-extension/themes", {"theme": f"JupyterLab {theme}"})
        self.page = new_page(browser, viewport={"width": size[0], "height": size[1]})
        self.page.add_init_script(script)
        self.errors, self._asked = [], None
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(f"{url or server.url}/{route}/{self.name}?token={server.token}&reset")
        self.session = until(self._session, 60)
        self.client = BlockingKernelClient()
        self.client.load_connection_file(server.home / "runtime" / f"kernel-{self.session['kernel']['id']}.json")
        self.client.start_channels()
        self.page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(state="attached")
        self.run()

    def compose(self, source):
        cell = nbformat.v4.new_code_cell(PRELUDE + source)
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        return nbformat.v4.new_notebook(cells=[cell], metadata=kernel)

    def run(self):
        self.page.locator(".jp-Cell .cm-content").first.click()
        self.page.keyboard.press("Control+Enter")
        self.page.locator(".dd :is(.dd-cell, .svg-figure path)").first.wait_for(state="attached", timeout=60_000)
        self.page.locator(".dd").first.evaluate("node => node.scrollIntoView()")
        self.settle()

    def rerun(self, source):
        """Replace the cell and run it, which is several times quicker than loading a page and starting a kernel."""
        self.page.mouse.up()
        choose(self.page, "Edit", "editmenu:clear-all")
        self.page.locator(".dd").first.wait_for(state="detached")
        self.ask("__import__('ipywidgets').Widget.close_all()")
        self.page.locator(".jp-Cell .cm-content").first.fill(PRELUDE + source)
        self.run()

    def _session(self):
        return next((s for s in json.loads(self.server.api("api/sessions")) if s["path"] == self.name), None)

    def ask(self, expression):
        """The value of an expression in the kernel."""
        wrapped = f"__import__('json').dumps(({expression}), default=lambda x: x.tolist())"
        reply = self.client.execute("", silent=True, user_expressions={"x": wrapped}, reply=True, timeout=60)
        self._asked = reply["parent_header"]["msg_id"]
        answer = reply["content"]["user_expressions"]["x"]
        assert answer["status"] == "ok", answer
        return json.loads(ast.literal_eval(answer["data"]["text/plain"]))

    def settle(self):
        settle(self.page, self._asked)

    def drag(self, target, dx, dy, release=True):
        x, y = centre(target)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=12)
        if release:
            self.page.mouse.up()
        self.settle()

    def type(self, field, text):
        field.fill(text)
        field.press("Enter")
        self.settle()

    def is_open(self):
        """Whether the notebook still has its kernel."""
        return self.server.process.poll() is None and self._session() is not None

    def close(self):
        self.client.stop_channels()
        self.page.close()
        if self.is_open():
            self.server.api(f"api/sessions/{self.session['id']}", "DELETE")


class Worksheet(Notebook):
    """A copy of a whole notebook, on which the user has chosen Run All."""

    def compose(self, source):
        return source if isinstance(source, dict) else nbformat.read(source, 4)

    def run(self):
        choose(self.page, "Run", "runmenu:run-all")
        self.page.locator(".dd .dd-cell").first.wait_for(state="attached", timeout=90_000)
        self.page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(timeout=90_000)
        self.settle()
        self.look_at(0)

    def look_at(self, index):
        """Scroll to the output of a cell with widgets, and make it the `widget` that is worked on."""
        self.widget = self.page.locator(".jp-OutputArea:has(.dd)").nth(index)
        self.widget.evaluate("node => node.scrollIntoView({block: 'center'})")
        self.settle()


def choose(page, menu, command):
    """Pick a command from JupyterLab's menu bar."""
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(f'.lm-Menu [data-command="{command}"]').click()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def dot_height(figure, colour):
    """The value that a reader would take from the vertical axis for the last round dot of a colour."""
    return height_on_axis(figure, figure.locator(f'.svg-figure path.line[style*="{colour}"]').last)


def height_on_axis(figure, marker):
    """The value that a reader would take from the vertical axis for a marker."""
    ticks = figure.locator(".axis").nth(1).locator(".tick")
    (low, low_y), (high, high_y) = (
        (float(tick.text_content()), tick.evaluate("node => node.getScreenCTM().f"))
        for tick in (ticks.first, ticks.last)
    )
    y = marker.evaluate("node => new DOMPoint(0, node.getBBox().y).matrixTransform(node.getScreenCTM()).y")
    return low + (high - low) * (y - low_y) / (high_y - low_y)


def cells(page):
    """The number cells of the distributions, in order."""
    return page.locator(".dd-bars .dd-cell:visible")


def texts(inputs):
    return inputs.evaluate_all("nodes => nodes.map(node => node.value)")


def press(page, name):
    page.locator(".dd").get_by_role("button", name=name, exact=True).first.click()


def choose_file(page, button, files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(files)


def pull_first_bar(page):
    """Drag a bar of the explorer on the page, and wait for the value to follow."""
    value, track = page.locator(".dd-values b").first, page.locator(".dd-track").first
    track.wait_for(timeout=90_000)
    track.scroll_into_view_if_needed()
    settle(page)
    before, (x, y) = value.inner_text(), centre(track)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 15, steps=5)
    page.mouse.up()
    value.filter(has_not_text=before).wait_for()
