"""The Python end of a control that runs in the browser. `js/link.js` is the other end.

The browser owns a gesture and shows it at once. While Python is busy it drops all moves of a drag but the latest.
Every other edit is sent, in order, with a serial number. Python answers those with a `view` that says which edit it
has `seen`, and the browser draws no view that is older than the user's last edit.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from .base import Message
from .traits import EDITING

Edit = dict[str, Any]
HOLDING = ("move", "rest")  # a gesture is made of these kinds of edit, and then a "release" or a "cancel"
_IMPORT = re.compile(r'^import \{.*\} from "\./(\w+)\.js";\n', re.MULTILINE)


@cache
def module(name: str) -> str:
    """An ES module with its imports written in, since anywidget loads one text with no address to import from."""
    sources: dict[str, str] = {}

    def include(own: str) -> None:
        text = files(__package__).joinpath("js", f"{own}.js").read_text(encoding="utf-8")
        for imported in _IMPORT.findall(text):
            include(imported)
        sources.setdefault(own, _IMPORT.sub("", text))

    include(name)
    return "\n".join(sources.values())


class Control(anywidget.AnyWidget):
    """Runs the module `name`, and hands its edits to `handle`. Refusals appear in `message`."""

    _esm = traitlets.Unicode().tag(sync=True)
    view = traitlets.Dict(help="What the browser is to draw.").tag(sync=True)

    def __init__(self, name: str, message: Message, handle: Callable[[Edit], None]) -> None:
        super().__init__(_esm=module(name), view={"seen": 0}, _dom_classes=["dd-control"])
        self._message, self._handle = message, handle
        self._wanted: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self._is_handling = False
        self.on_msg(lambda _, edit, buffers: self._receive(edit, buffers))

    def show(self, **view: Any) -> None:
        """Have the browser draw a view. While an edit is being handled, the view waits to go with the answer."""
        self._wanted = view
        if not self._is_handling and view != self._sent:
            self._sent = view
            self.view = view | {"seen": self.view["seen"]}

    def _receive(self, edit: Edit, buffers: Sequence[memoryview] = ()) -> None:
        with EDITING:
            self._is_handling = True
            try:
                with self._message.reporting():
                    self._handle(edit | {"buffers": buffers})
            finally:
                self._is_handling = False
                if edit["kind"] not in HOLDING:  # the hand that moves is already ahead of any answer
                    self._sent = self._wanted
                    self.view = self._wanted | {"seen": edit["serial"]}
