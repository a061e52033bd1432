"""Dragging in a real JupyterLab, beside bare bqplot: `python -m benchmarks.browser [part of a case's name ...]`.

A control is swung along a sine from inside the page, once a frame. Its lag is the phase of what is drawn, which no
offset biases; the time to paint that frame is not in it. Each case runs directly, and through a relay of 100 ms.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from playwright.sync_api import sync_playwright

from tests.browser.lab import Notebook, Server, launch

from .peer import unit
from .relay import relay

SECONDS, PERIOD = 4.5, 1.5
SWING = Path(__file__).with_name("swing.js").read_text(encoding="utf-8").strip().removesuffix(";")
COUNT_MESSAGES = """window.messages = 0;
window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); this.addEventListener("message", () => window.messages++); }
  send(data) { window.messages++; super.send(data); }
};"""
TIME_FRAMES = """import time
from ddwidgets.widgets.control import Control
spent, receive = [], Control._receive
def timed(*arguments):
    start = time.thread_time(); receive(*arguments); spent.append(time.thread_time() - start)
Control._receive = timed
"""
BARE = """import bqplot as bq
scales = {"x": bq.LinearScale(min=0, max=1), "y": bq.LinearScale(min=0, max=1)}
bar = bq.Lines(x=[0.3, 0.7], y=[0.5, 0.5], scales=scales, colors=["#0072B2"])
handle = bq.Scatter(x=[0.5], y=[0.5], scales=scales, opacities=[0.0], default_size=900, enable_move=True)
handle.update_on_move = True
handle.observe(lambda _: setattr(bar, "y", handle.y.repeat(2)), "y")
bq.Figure(marks=[bar, handle]).add_class("dd")"""
UP, RIGHT = (0, 1), (1, 0)


class Case(NamedTuple):
    source: str
    handle: str = ".dd-track"
    drawn: str = ".dd-bar"
    direction: tuple = UP
    amplitude: int = 24
    curve: str = ".dd-stage"
    has_number: bool = True  # whether the readout changes with each frame, as a bare decision does not


def knob(source, selector, direction=RIGHT, amplitude=40):
    return Case(source, f"{selector} .dd-knob", f"{selector} .dd-knob", direction, amplitude)


KINDS = ("Exponent", "Chernoff", "Rejection", "Design", "FiniteSample", "Detector")
CASES = {
    "bare bqplot": Case(BARE, "path.dot", "path.line", curve=".dd"),
    **{
        f"{kind}, a bar": Case(f"dd.{kind}Explorer()", amplitude=24 if kind not in ("Rejection", "Detector") else 15)
        for kind in KINDS
    },
    "Quantizer, a threshold": knob("dd.QuantizerExplorer()", ".dd-threshold", amplitude=80),
    "Exponent, α": knob("dd.ExponentExplorer()", ".dd-rail"),
    "Exponent, λ": knob("dd.ExponentExplorer()", '.dd-rail[aria-label^="λ"]', amplitude=25),
    "Exponent, a point": knob("dd.ExponentExplorer()", ".dd-pad")._replace(has_number=False),
    "Exponent, a channel": Case(
        "dd.ExponentExplorer(page='channels', channel=2)", *["tr:nth-child(3) .dd-cell"] * 2, amplitude=22
    ),
    "Detector, n": knob("dd.DetectorExplorer()", '.dd-rail[aria-label^="n"]', amplitude=25),
    "Detector, the test type": knob("dd.DetectorExplorer(test=[[14, 13, 13]])", ".dd-pad")._replace(has_number=False),
}


def measure(notebook, case):
    """Frames a second and lag of the control; frames a second of the plots; messages a frame; settling time."""
    arguments = case._asdict() | {"seconds": SECONDS, "period": PERIOD}
    found = notebook.page.evaluate(SWING, arguments)
    time, drawn, redrawn = np.array(found["frames"]).T
    angle = 2 * np.pi * time / PERIOD
    late = time > 0.5
    sine, cosine, _ = np.linalg.lstsq(
        np.column_stack([np.sin(angle), np.cos(angle), 0 * angle + 1])[late], drawn[late]
    )[0]
    plots = min(redrawn.sum(), found["readouts"] or np.inf) if case.has_number else redrawn.sum()
    return {
        "frames": len(time) / SECONDS,
        "moves": np.count_nonzero(np.diff(drawn)) / SECONDS,
        "lag": 1000 * PERIOD * np.arctan2(-cosine, sine) / (2 * np.pi),
        "plots": plots / SECONDS,
        "messages": found["messages"] / max(1, notebook.ask("len(spent)") or plots),
        "kernel": notebook.ask("np.mean(spent[1:-1] or [0])"),
        "settled": found["settled"],
    }


def run(server, browser, case, url=None):
    notebook = Notebook(server, browser, TIME_FRAMES + case.source, url=url, script=COUNT_MESSAGES, size=(1366, 900))
    try:
        runs = []
        for _ in range(3 if url is None else 1):
            notebook.ask("spent.clear()")
            runs.append(measure(notebook, case))
        return {name: np.median([each[name] for each in runs]) for name in runs[0]}
    finally:
        notebook.close()


def main(wanted):
    peer = unit()
    with tempfile.TemporaryDirectory() as home, Server(home).running() as server, sync_playwright() as playwright:
        browser, bare = launch(playwright), None
        print(f"One peer solve is {1e3 * peer:.2f} ms. Control: frames (moves) a second, lag in ms; then 100 ms away.")
        with relay(server.port, 0.1) as far_away:
            for name, case in CASES.items():
                if bare and wanted and not any(part in name for part in wanted):
                    continue
                near, far = run(server, browser, case), run(server, browser, case, far_away)
                bare = bare or near["plots"]
                controls = "; ".join(f"{x['frames']:2.0f} ({x['moves']:2.0f}), {x['lag']:3.0f}" for x in (near, far))
                print(
                    f"{name:24} control {controls} | plots {near['plots']:4.1f}/s = {near['plots'] / bare:.2f}"
                    f" | {near['messages']:4.1f} messages | kernel {near['kernel'] / peer:4.1f} peer solves"
                    f" | settled {near['settled']:3.0f} ms",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:])
