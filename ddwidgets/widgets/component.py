"""What the editors of an array share: a value that is never invalid, and gestures that edit it."""

from collections.abc import Callable, Hashable
from typing import Any

import ipywidgets as w
import numpy as np
import traitlets

from ..model.alignment import labels_along
from ..model.locking import EDITING
from ..model.names import SYMBOLS, Kind, Lookup
from ..model.parsing import is_number, parse_number
from ..model.validation import Array, InputError
from .base import Message, Pictured
from .control import HOLDING, Control, Edit
from .live import LivePlot
from .theme import stylesheet


class Linkable(np.ndarray):
    """An array that `traitlets.link` accepts: it asks for the truth of `value != value`."""

    def __ne__(self, other: object) -> Any:
        return np.False_ if other is self else np.asarray(self) != other

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Proposed(traitlets.TraitType):
    """A trait that keeps nothing itself. Reading asks its owner's `current`, and assigning calls its `propose`."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj.current(self.name)

    def set(self, obj: Any, value: Any) -> None:
        with EDITING:
            obj.propose(self.name, value)


def announce(owner: traitlets.HasTraits, name: str, old: object, new: object) -> None:
    """Tell the observers of a `Proposed` trait that it has changed."""
    owner.notify_change(traitlets.Bunch(name=name, old=old, new=new, owner=owner, type="change"))


class Component(Pictured, w.ValueWidget):
    """An editor of an array that is never invalid.

    Alone, it holds its own value. Inside an explorer it has an `editor`, to which it passes each checked change,
    and it shows only what it is then told to `show`. It tells `paused` when a hand rests or lets go.
    """

    canvas: LivePlot  # the figure that the control lies over, if it has one
    MODULE: str  # the control's ES module
    KIND: Kind = SYMBOLS  # what its labels name
    HOLDS_SHARES = True  # so that 1,000 can only mean 1

    value = Proposed(help="The current value, a read-only float array. Labelled values are lined up with `labels`.")
    labels = Proposed(help="A name for each entry, or row, of the value.")
    description = Proposed(help="A title.")
    dragging = traitlets.Bool(help="Whether the user holds this widget now.")

    def __init__(self, styled: bool, **options: Any) -> None:
        self._shown: dict[str, Any] = {"description": "", "labels": ()}
        super().__init__(kind="dd dd-component", **options)
        self.editor: Callable[[dict[str, Any], Hashable], None] | None = None
        self.paused: Callable[[str], None] = lambda kind: None
        self.message = Message()
        self.control = Control(self.MODULE, self.message, self._handle)
        self._footer = [self.message, stylesheet()] if styled else [self.message]
        self._gesture: Hashable = None
        self._start = np.empty(0)

    def start(self, value: Any, labels: Any, description: str, *children: w.Widget) -> None:
        """Finish construction: lay out, and take the first value."""
        self.children = (*children, *self._footer)
        try:
            names = (
                None
                if labels is None
                else Lookup(self.KIND.names(labels := list(labels), len(labels), "labels"), self.KIND)
            )
            first = self.read(value, names)
            if names:
                first["labels"] = self.KIND.names(names.names, len(first["value"]), "labels")
            self.show(**first, description=str(description))
        except InputError:
            self.close()
            raise

    def read(self, value: Any, names: Lookup | None) -> dict[str, Any]:
        """The checked `value`, lined up with some names, and any other traits that change with it."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Make the screen show the traits."""
        raise NotImplementedError

    def dragged(self, start: Array, edit: Edit) -> Any:
        """The value that a gesture has made of the one at its start."""
        raise NotImplementedError

    def typed(self, row: int, column: int, number: float) -> None:
        """Take a number that was typed in a cell."""
        raise NotImplementedError

    def pasted(self, row: int, column: int, text: str) -> None:
        """Take several numbers that were pasted on a cell."""
        raise InputError("Paste one number in each box here.")

    def cell_name(self, row: int, column: int) -> str:
        """What a message calls a cell."""
        return self.labels[column]

    def current(self, name: str) -> Any:
        """The value of a trait."""
        return self._shown[name]

    def checked(self, name: str, value: Any) -> dict[str, Any]:
        """The traits that change if one is assigned."""
        if name == "value":
            return self.read(value, self.lookup(value))
        if name == "labels":
            return {name: self.KIND.names(value, len(self.value), "labels")}
        return {name: str(value)}

    def lookup(self, value: Any) -> Lookup | None:
        """The names to line a value up with. None lets a labelled value bring its own, if there are none yet."""
        own = Lookup(self.labels, self.KIND)
        axis = -self.value.ndim
        is_known = all(own.knows(part.values) for part in labels_along(value, axis) if part)
        return own if is_known or self.KIND.is_named(self.labels) else None

    def propose(self, name: str, value: Any) -> None:
        """Assign a trait."""
        self.commit(self.checked(name, value))

    def commit(self, changes: dict[str, Any]) -> None:
        """Make checked changes, or pass them to the editor."""
        if self.editor and "description" not in changes:
            self.editor(changes, self._gesture if self.dragging else None)
        else:
            self.show(**changes)

    def show(self, **traits: Any) -> None:
        """Display checked traits, and tell the observers of those that changed."""
        old = dict(self._shown)
        if "value" in traits and len(traits["value"]) != len(old["labels"]):
            traits = self.defaults(traits["value"]) | traits
        changed = [name for name, new in traits.items() if name not in old or not _equal(old[name], new)]
        for name in changed:
            self._shown[name] = traits[name].view(Linkable) if name == "value" else traits[name]
        if "value" in changed:
            self.message.say()
        try:
            if changed:
                self.redraw()
        finally:
            for name in changed:
                announce(self, name, old.get(name), self._shown[name])

    def enlarge(self, large: bool) -> None:
        """Make room, or not, for the large type of the lecture view."""
        if self.canvas.enlarge(large):
            self.redraw()

    def defaults(self, value: Array) -> dict[str, Any]:
        """The other traits for a value of a new size."""
        return {"labels": self.KIND.defaults(len(value))}

    def handle(self, edit: Edit) -> None:
        """Take an edit that is no gesture."""
        row, column, text = edit["row"], edit["column"], edit["text"]
        if row >= len(np.atleast_2d(self.value)) or column >= self.value.shape[-1]:
            raise InputError(f"“{text[:30]}” was typed in a box that has since been removed.")
        if edit["kind"] == "paste" and not is_number(text):
            self.pasted(row, column, text)
            return
        name = self.cell_name(row, column)
        number = parse_number(text, name, thousands=not self.HOLDS_SHARES)
        try:
            self.typed(row, column, number)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _handle(self, edit: Edit) -> None:
        if "gesture" not in edit:
            self.dragging = False
            self.handle(edit)
            return
        if edit["gesture"] != self._gesture:
            self._gesture, self._start = edit["gesture"], self.value
        self.dragging = True
        try:
            if self._start.shape == self.value.shape:
                self.value = self._start if edit["kind"] == "cancel" else self.dragged(self._start, edit)
        finally:
            if edit["kind"] not in HOLDING:
                self.dragging = False
                self.redraw()  # what stood still for the hand
            if edit["kind"] != "move":
                self.paused(edit["kind"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({np.round(self.value, 6).tolist()})"


def _equal(one: Any, other: Any) -> bool:
    return np.array_equal(one, other) if isinstance(other, np.ndarray) else bool(one == other)
