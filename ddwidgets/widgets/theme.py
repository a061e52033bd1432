"""How colour roles and text reach the browser. Greys and the accent follow the notebook's theme."""

from html import escape
from importlib.resources import files

import ipywidgets as w

from ..panels.palette import PAPER
from ..panels.plot import SUBSCRIPTED

THEMED = ("ink", "muted", "grid", "paper", "accent")
CSS = files(__package__).joinpath("style.css").read_text(encoding="utf-8")


def colour(role: str) -> str:
    """The CSS colour of a role."""
    return f"var(--dd-{role})" if role in THEMED else PAPER[role]


def typeset(text: str) -> str:
    """HTML for plain text, with f_α and E_j set properly."""
    return SUBSCRIPTED.sub(r"\1<sub>\2</sub>", escape(text))


def stylesheet() -> w.HTML:
    """An invisible widget that styles every widget on the page that has the class `dd`."""
    return w.HTML(f"<style>{CSS}</style>", _dom_classes=["dd-sheet"])
