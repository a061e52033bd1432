"""How widgets look: the colours of roles, the stylesheet, and text set as HTML."""

from html import escape
from importlib.resources import files

import ipywidgets as w

from ..panels.palette import PAPER
from ..panels.plot import SUBSCRIPTED

THEMED = ("ink", "muted", "grid", "paper", "accent")  # the roles that follow the notebook's theme
WIDEST = 18  # pixels, of a line
DASHES = {"dashed": "6 5", "dotted": "0.5 4"}


def colour(role: str) -> str:
    """The CSS colour of a role."""
    return f"var(--dd-{role})" if role in THEMED else PAPER[role]


def text_colour(role: str) -> str:
    """The same, drawn towards the ink until it can be read on a light page and on a dark one."""
    return colour(role) if role in THEMED else f"color-mix(in srgb, {PAPER[role]} 76%, var(--dd-ink))"


def _sheet(name: str) -> str:
    return files(__package__).joinpath("css", f"{name}.css").read_text(encoding="utf-8")


CSS = "".join(map(_sheet, ("base", "controls", "plots", "explorer")))
ASLEEP = _sheet("asleep")


def typeset(text: str) -> str:
    """HTML for plain text, with f_α and E_j set properly."""
    return SUBSCRIPTED.sub(r"\1<sub>\2</sub>", escape(text))


def stylesheet() -> w.HTML:
    """An invisible widget that styles every widget on the page that has the class `dd`."""
    return w.HTML(f"<style>{CSS}{_stroke_rules()}</style>", _dom_classes=["dd-sheet"])


def _stroke_rules() -> str:
    """The CSS that turns the names in the colour of a row of `live.Strokes` into its width and dashes."""
    widths = (
        f'.dd path.line[style*="--w{halves},"] {{ stroke-width: calc({halves / 2}px * var(--dd-zoom)) !important; }}'
        for halves in range(2 * WIDEST + 1)
    )
    dashes = (
        f'.dd path.line[style*="--{name},"] {{ stroke-dasharray: {d} !important; }}' for name, d in DASHES.items()
    )
    return "\n".join([*widths, *dashes])


def asleep(name: str, picture: str) -> str:
    """An invisible output that shows a base-64 PNG in place of the widget above it, once that one's kernel is gone."""
    rules = ASLEEP.replace("dd-asleep", f"dd-asleep-{name}").replace("PICTURE", f"data:image/png;base64,{picture}")
    return f'<style class="dd-asleep-{name}">{rules}</style>'
