"""Saving, exporting, and the notebooks and docs as a reader gets them."""

import base64
import doctest
import io
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import ddwidgets as dd
from ddwidgets.explorers.app import EXPLORERS
from ddwidgets.explorers.saving import spreadsheet

from .gestures import upload

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("notebooks/tutorials/*.ipynb")])
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def linked(html):
    return base64.b64decode(re.search(r'base64,([^"]*)', html.value)[1])


@pytest.mark.parametrize("kind", EXPLORERS.values())
def test_every_explorer_saves_and_exports(kind):
    explorer = kind()
    explorer.edit(alpha=np.inf)
    explorer.controls.tabs.menu.value = "save"
    page, problem = explorer.controls.tabs.current, explorer.problem
    saved = linked(page.link)
    explorer.reset()
    upload(page.upload, saved)
    assert explorer.problem == problem
    upload(page.upload, saved[:-9])
    assert explorer.problem == problem
    assert "not valid JSON" in page.message.text

    *setup, call = explorer.code().strip().splitlines()
    exec("\n".join(setup), scope := {})
    assert eval(call, scope).readout.value == explorer.readout.value
    assert list(page.panel.options) == list(explorer.plots())
    for name, (form, start) in zip(
        page.panel.options, [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")] * 2, strict=False
    ):
        page.panel.value, page.format.value = name, form
        page.export.click()
        assert linked(page.exported).startswith(start)
        page.format.value = "csv"
        page.export.click()
        assert pd.read_csv(io.BytesIO(linked(page.exported))).shape == explorer.table(name).shape
    explorer.close()


def test_paper_screen_and_table_hold_the_same_numbers():
    explorer = dd.ExponentExplorer(unit="bits")
    mark, table = explorer.stage.main["alpha"].canvas.marks["f_alpha"], explorer.table("alpha")
    (line,) = (x for x in explorer.figure("alpha").axes[0].lines if x.get_label().startswith("f"))
    assert line.get_ydata().tolist() == mark.y.tolist() == table["f_alpha (bits)"][:-1].tolist()
    assert table["f_alpha (bits)"].to_numpy() == pytest.approx(
        dd.f_alpha(explorer.problem, alpha=table.alpha).value / np.log(2)
    )


def test_text_stays_text():
    assert spreadsheet(pd.DataFrame({"class": ["=1+1"], "x": [-1.5]})).decode("utf-8-sig").split()[1] == "'=1+1,-1.5"
    slider = dd.DistributionSlider([0.5, 0.5], labels=[r"$\bad$", "<b>"], description=r"<i>my_p</i> $\bad$")
    assert "&lt;i&gt;my_p" in slider.canvas.caption.value
    assert "image/png" in slider._repr_mimebundle_()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebooks_read_well_with_no_kernel(path):
    text, notebook = path.read_text(), nbformat.read(path, 4)
    assert len(text.encode()) < 400_000
    assert "jupyter.widget" not in text
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr"
            assert "Explorer(" not in output.get("data", {}).get("text/plain", "") or "image/png" in output.data
        for target in re.findall(r"\]\(([^)]+\.ipynb)\)", cell.source):
            assert (path.parent / target).exists()


@pytest.mark.parametrize("path", [page for page in PAGES if page.name != "api.md"], ids=lambda path: path.name)
def test_docs_examples_and_links(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = path.read_text()
    for target in re.findall(r"\]\((?!#)([^)#]+)", text):
        assert (path.parent / target).exists()
    examples = "\n\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {"dd": dd, "np": np}, path.name, None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


def test_the_api_reference_is_current():
    made = subprocess.run(
        [sys.executable, ROOT / "tools/api_reference.py", "-"], capture_output=True, text=True, check=True
    )
    assert made.stdout == (ROOT / "docs/api.md").read_text(), "run `make notebooks`"
