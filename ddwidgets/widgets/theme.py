"""The stylesheet, and text set as HTML."""

from html import escape
from importlib.resources import files

import ipywidgets as w

from ..panels.plot import SUBSCRIPTED
from . import strokes

SHEETS = ("base", "controls", "plots", "explorer")
CSS = "".join(files(__package__).joinpath("css", f"{name}.css").read_text(encoding="utf-8") for name in SHEETS)


def typeset(text: str) -> str:
    """HTML for plain text, with f_α and E_j set properly."""
    return SUBSCRIPTED.sub(r"\1<sub>\2</sub>", escape(text))


def stylesheet() -> w.HTML:
    """An invisible widget that styles every widget on the page that has the class `dd`."""
    return w.HTML(f"<style>{CSS}{strokes.rules()}</style>", _dom_classes=["dd-sheet"])
