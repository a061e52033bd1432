"""An answer made by dragging, which outlives the kernel."""

import json
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w

from ..model.files import write_whole
from ..model.validation import Array
from ..panels.plot import Plot
from ..widgets.base import Message, Pictured
from ..widgets.component import Component

FORMAT = {"format": "ddwidgets.answer", "version": 1}


class KeptAnswer(Pictured):
    """A component, the file that mirrors its value, and that value as a line of code to paste."""

    def __init__(self, name: str, component: Component, path: Path) -> None:
        self.component, self._name, self._path = component, name, path
        self.note, self.message = w.HTML(), Message()
        super().__init__([component, self.message, self.note], "dd dd-stack")
        self._describe("Not changed yet.")
        if path.exists():
            try:
                saved = json.loads(path.read_bytes())
                if {key: saved[key] for key in FORMAT} != FORMAT:
                    raise ValueError("it has another format or version")
                component.value = saved["value"]
                self._describe(f"Restored from {path.name}.")
            except (ValueError, KeyError, TypeError) as error:
                aside = path.replace(path.with_suffix(".damaged"))
                self.message.say(f"{path.name} could not be read ({error}). It is now {aside.name}; answer again.")
        component.observe(self.message.guarded(self._save), "value")

    @property
    def value(self) -> Array:
        """The answer."""
        return self.component.value

    def _save(self, _: Any) -> None:
        write_whole(self._path, json.dumps(FORMAT | {"value": self.value.tolist()}))
        self._describe(f"Saved in {self._path.name}.")

    def _describe(self, status: str) -> None:
        advice = "If you hand in the notebook alone, or work on Binder, paste this line into your answer:"
        code = escape(f"{self._name} = {self.value.tolist()}")
        self.note.value = f'<div class="dd-note">{escape(status)} {advice}</div><pre class="dd-code">{code}</pre>'

    def _snapshot(self) -> tuple[list[Plot], str]:
        return self.component._snapshot()

    def __repr__(self) -> str:
        return f"KeptAnswer({self.component!r})"
