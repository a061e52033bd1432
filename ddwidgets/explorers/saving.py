"""The page that gets work out of a notebook, and back in."""

import base64
from html import escape
from typing import TYPE_CHECKING, Any

import ipywidgets as w

from ..model.problem import Problem
from ..widgets.base import Composite, Message, row
from ..widgets.fields import Upload, button

if TYPE_CHECKING:
    from .base import Explorer

FORMATS = {"pdf": "application/pdf", "svg": "image/svg+xml", "png": "image/png", "csv": "text/csv"}


def download(name: str, kind: str, content: bytes, text: str) -> str:
    """A link that holds its own file, so that it works with no server behind it."""
    address = f"data:{kind};base64,{base64.b64encode(content).decode()}"
    return f'<a class="dd-link" download="{escape(name)}" href="{address}">{escape(text)}</a>'


class SavePage(Composite):
    """Download and upload the problem, copy the code that rebuilds it, and export a plot."""

    def __init__(self, explorer: "Explorer") -> None:
        self._explorer = explorer
        self.message = Message()
        self.link, self.code, self.exported = w.HTML(), w.HTML(), w.HTML()
        self.upload = Upload("Upload", ".json", self.message, self._open)
        self.panel = w.Dropdown(tooltip="The plot to export", _dom_classes=["dd-grow"])
        self.format = w.Dropdown(options=[(kind.upper(), kind) for kind in FORMATS], tooltip="The file's format")
        self.export = button("Export", "Make the file", self.message.guarded(self._export))
        tools = row(self.panel, self.format, self.export)
        super().__init__([row(self.link, self.upload), self.message, tools, self.exported, self.code], "dd-stack")
        for menu in (self.panel, self.format):
            menu.observe(lambda _: setattr(self.exported, "value", ""), "value")

    def show(self, problem: Problem) -> None:
        """Display a problem."""
        self.link.value = download("problem.json", "application/json", problem.to_json().encode(), "Download problem")
        self.code.value = f'<pre class="dd-code">{escape(self._explorer.code())}</pre>'
        self.exported.value = ""
        if self.panel.options != (names := self._explorer.stage.plot_names(problem)):
            self.panel.options = names
            self.panel.index = 0 if names else None

    def _open(self, content: bytes) -> None:
        self._explorer.problem = Problem.from_json(content)
        self.message.say("Opened. Undo brings the last problem back.", "note")

    def _export(self) -> None:
        from ..panels import paper  # imports matplotlib, which is slow

        name, kind = self.panel.value, self.format.value
        if kind == "csv":
            content = spreadsheet(self._explorer.table(name))
        else:
            content = paper.encode(self._explorer.figure(name), kind)
        file = f"{name.replace(' ', '-')}.{kind}"
        self.exported.value = download(file, FORMATS[kind], content, f"Download {file}")


def spreadsheet(table: Any) -> bytes:
    """A DataFrame as CSV that spreadsheets open as UTF-8, with no text that they would run as a formula."""
    safe = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell)
    return safe.to_csv(index=False).encode("utf-8-sig")
