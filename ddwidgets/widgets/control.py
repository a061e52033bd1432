"""The Python end of a control that runs in the browser. `js/link.js` is the other end.

The browser owns a gesture and shows it at once. It sends each edit with a serial number: moves through the trait
`move`, where the latest wins, and everything else as messages, which keep their order. Python answers with a `view`
that says which edit it has `seen`, and the browser draws no view that is older than the user's last edit.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from ..model.locking import EDITING
from .base import Message

Edit = dict[str, Any]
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
    move = traitlets.Dict(help="The last move of a drag.").tag(sync=True, echo_update=False)

    def __init__(self, name: str, message: Message, handle: Callable[[Edit], None]) -> None:
        super().__init__(_esm=module(name), view={"seen": 0}, _dom_classes=["dd-control"])
        self._message, self._handle = message, handle
        self._wanted: dict[str, Any] = {}
        self._latest = 0
        self._is_handling = False
        self.observe(lambda change: self._receive(change.new), "move")
        self.on_msg(lambda _, edit, buffers: self._receive(edit, buffers))

    def show(self, **view: Any) -> None:
        """Have the browser draw a view. While an edit is being handled, the view waits to go with the answer."""
        self._wanted = view
        if not self._is_handling:
            self.view = view | {"seen": self.view["seen"]}

    def _receive(self, edit: Edit, buffers: Sequence[memoryview] = ()) -> None:
        with EDITING:
            is_move = edit["kind"] == "move"
            if is_move and edit["serial"] <= self._latest:
                return  # the release overtook it
            self._latest, self._is_handling = edit["serial"], True
            try:
                with self._message.reporting():
                    self._handle(edit | {"buffers": buffers})
            finally:
                self._is_handling = False
                if not is_move:  # the hand that moves is already ahead of any answer
                    self.view = self._wanted | {"seen": edit["serial"]}

    def close(self) -> None:
        """Free this widget, and let go of its owner."""
        super().close()
        self.unobserve_all()
