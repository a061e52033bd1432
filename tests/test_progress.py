"""Long work shows signs of life, on standard output or on screen, and short work shows none."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ddwidgets as dd
from ddwidgets.model import progress

from .gestures import upload

PROBLEM = dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05)
FILE = b"state,x\n" + b"ok,1\nok,2\nworn,3\nworn,4\nworn,2\n" * 20


@pytest.fixture
def impatient(monkeypatch):
    """All work counts as long."""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0)


@pytest.mark.parametrize(
    "work",
    [
        lambda: dd.f_alpha(PROBLEM, lam=[0.1, 0.2]),
        lambda: dd.best_proportions(dd.preset("three sensors")),
        lambda: dd.exact_errors(PROBLEM, 10, level=0.05),
        lambda: dd.sampled_errors(PROBLEM, 10),
        lambda: dd.sensors_needed(PROBLEM, 0.1, 0.1),
        lambda: dd.best_levels_at(PROBLEM, 10),
        lambda: dd.Detector([np.eye(2)]).fit([[[9, 1]]]).decide([[3, 3]]),
        lambda: dd.from_readings(FILE, "state").held_out_errors([2]),
    ],
)
def test_work_reports_and_stops_when_interrupted(work, impatient):
    def interrupt(text):
        raise KeyboardInterrupt(text)

    with pytest.raises(KeyboardInterrupt, match=r"\(\d+ s\)"), progress.shown_by(interrupt) as run:
        work()
    assert run.tasks == []


def test_an_upload_shows_its_progress_and_then_clears_it(impatient):
    explorer, shown = dd.DetectorExplorer(), []
    explorer.message.observe(lambda change: shown.append(change.new), "value")
    upload(explorer.controls.extras[1].uploads["training"], FILE)
    assert any("Reading the table" in text for text in shown)
    assert (explorer.message.text, explorer.result.labels) == ("", ("ok", "worn"))


@pytest.mark.parametrize(("seconds", "is_shown"), [(0, True), (100, False)])
def test_progress_goes_to_standard_output(seconds, is_shown):
    code = f"import ddwidgets.model.progress as p, ddwidgets as dd; p.QUIET_SECONDS = {seconds}; "
    code += "dd.f_alpha(dd.preset('gutman'), lam=[0.1, 0.2])"
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True)
    assert (b"Solving" in done.stdout, done.stderr) == (is_shown, b"")
