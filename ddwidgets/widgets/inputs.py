"""Inputs of one value. Each shows what it is told, and reports only what the user does."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import ipywidgets as w

from ..model import limits
from ..model.parsing import parse_number
from ..model.validation import InputError
from .base import Composite, Message
from .control import Control, Edit
from .traits import EDITING


def button(text: str, tooltip: str, action: Callable[[], object]) -> w.Button:
    """A button."""
    result = w.Button(description=text, tooltip=tooltip)
    result.on_click(lambda _: action())
    return result


class Choice:
    """A selection widget that calls `choose(index)`. If that does not `show` the choice, the choice is taken back."""

    index: Any
    options: Any

    def _follow(self, choose: Callable[[int], object]) -> None:
        self._index: int | None = None
        self._is_showing = False

        def chosen(change: Any) -> None:
            with EDITING:
                if not self._is_showing and change.new is not None:
                    try:
                        choose(change.new)
                    finally:
                        self.show([name for name, _ in self.options], self._index)

        self.observe(chosen, "index")  # type: ignore[attr-defined]

    def show(self, names: Sequence[str], index: int | None) -> None:
        """Display the entries and the choice."""
        options = tuple((name, i) for i, name in enumerate(names))
        self._index = index
        if (self.options, self.index) == (options, index):
            return
        self._is_showing = True
        try:
            with self.hold_sync():  # type: ignore[attr-defined]
                if self.options != options:
                    self.options = options
                self.index = index
        finally:
            self._is_showing = False


class Menu(Choice, w.Dropdown):
    """A drop-down menu. One that is not `labelled` keeps its name for screen readers."""

    def __init__(self, name: str, choose: Callable[[int], object], labelled: bool = True) -> None:
        super().__init__(description=name, _dom_classes=[] if labelled else ["dd-grow", "dd-unlabelled"])
        self._follow(choose)


class Toggles(Choice, w.ToggleButtons):
    """A row of buttons, of which one is down."""

    def __init__(self, choose: Callable[[int], object]) -> None:
        super().__init__()
        self._follow(choose)


class Checklist(Composite):
    """Boxes to tick, which call `tick(index, value)`. If that does not `show` the change, it is taken back."""

    def __init__(self, tick: Callable[[int, bool], object]) -> None:
        super().__init__(kind="dd-checklist")
        self._tick = tick
        self._ticked: Sequence[bool] = ()

    def show(self, names: Sequence[str], ticked: Sequence[bool]) -> None:
        """Display the entries, and which are ticked."""
        while len(self.owns) - 1 < len(names):  # the first that it owns is its layout
            box = w.Checkbox(indent=False)
            box.observe(partial(self._changed, len(self.owns) - 1), "value")
            self.owns.append(box)
        self._ticked = ticked
        self.children = tuple(self.owns[1 : 1 + len(names)])
        for box, name, value in zip(self.children, names, ticked, strict=True):
            box.description, box.value = name, value

    def _changed(self, index: int, change: Any) -> None:
        with EDITING:
            if index < len(self._ticked) and change.new != self._ticked[index]:
                try:
                    self._tick(index, change.new)
                finally:
                    change.owner.value = self._ticked[index]


class Scale(Control):
    """A box for a number, and with `decades`, a slider over them, whose one `end` may stand for 0 or ∞.

    It calls `commit(value, gesture)`, where the gesture is None unless the slider is held, and `paused(kind)` when
    the hand rests or lets go.
    """

    def __init__(
        self,
        message: Message,
        commit: Callable[[float, Hashable], object],
        paused: Callable[[str], object] = lambda kind: None,
        *,
        hint: str = "",
        decades: tuple[int, int] | None = None,
        end: float | None = None,
        whole: bool = False,
    ) -> None:
        super().__init__("scale", message, self._edit)
        self._commit, self._paused = commit, paused
        self._fixed = {"hint": hint, "decades": decades and list(decades), "end": _for_json(end), "whole": whole}
        self.show("", 1)

    def show(self, label: str, value: float) -> None:  # type: ignore[override]
        """Display a name and a number."""
        super().show(label=label, value=_for_json(value), **self._fixed)

    def _edit(self, edit: Edit) -> None:
        if "gesture" not in edit:
            self._commit(parse_number(edit["text"], self.view["label"]), None)
            return
        try:
            self._commit(float(edit["value"]), edit["gesture"])
        finally:
            if edit["kind"] != "move":
                self._paused(edit["kind"])


def _for_json(value: float | None) -> float | str | None:
    return "inf" if value == math.inf else value


class Upload(Control):
    """A button that hands a chosen file's bytes to `use`."""

    def __init__(self, label: str, accept: str, message: Message, use: Callable[[bytes], object]) -> None:
        super().__init__("upload", message, self._edit)
        self._use = use
        self._received = bytearray()
        self.show(label=label, accept=accept, limit=limits.UPLOAD)

    def _edit(self, edit: Edit) -> None:
        name = edit["name"]
        if edit["kind"] == "unreadable":
            raise InputError(f"The browser could not read {name}. Close it in other programs, and choose it again.")
        if edit["size"] > limits.UPLOAD:
            megabytes = math.ceil(edit["size"] / 1e6)
            raise InputError(f"{name} has {megabytes:,} MB, and the limit is {limits.UPLOAD // 10**6} MB. Split it.")
        if edit["start"] == 0:
            self._received.clear()
        if edit["start"] != len(self._received):
            raise InputError(f"Part of {name} was lost on the way. Choose it again.")
        self._received += b"".join(edit["buffers"])
        if len(self._received) >= edit["size"]:
            content, self._received = bytes(self._received), bytearray()
            self._use(content)
