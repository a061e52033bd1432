"""Pointer-to-paint lag in a real JupyterLab, beside bare bqplot: `python -m benchmarks.browser`.

The pointer rises at a steady speed, at 60 moves a second. At each repaint of a mark that Python moves, the
lag is how long ago the pointer was where the mark now is.
"""

import tempfile
import time

import numpy as np
from playwright.sync_api import sync_playwright

from tests.browser.lab import Notebook, Server, centre, launch

BARE = """import bqplot as bq
scales = {"x": bq.LinearScale(min=0, max=1), "y": bq.LinearScale(min=0, max=1)}
bar = bq.Lines(x=[0.3, 0.7], y=[0.5, 0.5], scales=scales, colors=["#0072B2"])
handle = bq.Scatter(x=[0.5], y=[0.5], scales=scales, opacities=[0.0], default_size=900, enable_move=True)
handle.update_on_move = True
handle.observe(lambda _: setattr(bar, "y", handle.y.repeat(2)), "y")
bq.Figure(marks=[bar, handle]).add_class("dd")"""
SOURCES = {"bare bqplot": BARE} | {
    name: f"dd.{name}()" for name in ("DistributionSlider", "ExponentExplorer", "ChernoffExplorer", "RejectionExplorer")
}
WATCH = """() => {
  const bar = document.querySelector('.dd .svg-figure path.line[style*="0, 114, 178"]');
  window.moves = []; window.paints = []; window.last = 0;
  addEventListener('mousemove', event => moves.push([event.timeStamp, event.clientY]), true);
  addEventListener('mouseup', event => { window.released = event.timeStamp }, true);
  const top = () => bar.getBoundingClientRect().top, first = top();
  new MutationObserver(() => requestAnimationFrame(() => paints.push([performance.now(), first - top()])))
    .observe(bar, {attributeFilter: ['d']});
  new MutationObserver(() => { last = performance.now() })
    .observe(document.querySelector('.dd'), {subtree: true, attributeFilter: ['d', 'href'], childList: true});
}"""


def lag(notebook, seconds=1.5):
    """The median lag and the time from release to the last change, in ms."""
    page = notebook.page
    pixels = min(33, 0.28 * page.locator(".plotarea_events").first.bounding_box()["height"])  # the bar stays below 1
    x, y = centre(notebook.handles().first)
    page.mouse.move(x, y)
    page.evaluate(WATCH)
    page.mouse.down()
    start = time.perf_counter()
    for i in range(1, int(60 * seconds) + 1):
        time.sleep(max(0, start + i / 60 - time.perf_counter()))
        page.mouse.move(x, y - pixels * i / (60 * seconds))
    page.mouse.up()
    page.wait_for_timeout(2500)
    moves, paints, settled = page.evaluate("[moves, paints, last - released]")
    times, heights = np.array(moves).T
    lags = [
        when - times[np.abs(heights[0] - heights - rise).argmin()] for when, rise in paints if 2 < rise < pixels - 3
    ]
    notebook.drag(notebook.handles().first, 0, pixels)
    return np.median(lags), settled


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home).running() as server, sync_playwright() as playwright:
        browser, bare = launch(playwright), None
        for name, source in SOURCES.items():
            notebook = Notebook(server, browser, source)
            median, settled = np.median([lag(notebook) for _ in range(5)], 0)
            bare = bare or median
            print(
                f"{name:18} lag {median:4.0f} ms ({median / bare:.1f} times), settled {settled:4.0f} ms after release"
            )
            notebook.close()
