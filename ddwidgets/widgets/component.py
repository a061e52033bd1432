"""What the editors of an array share: a value that is never invalid, and gestures that edit it."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

import ipywidgets as w
import numpy as np
import traitlets

from ..model import validation as check
from ..model.alignment import Nested, labels_along, read_distribution
from ..model.names import SYMBOLS, Kind, Lookup, name_list
from ..model.parsing import is_number, parse_number
from ..model.results import Numbers
from ..model.validation import Array, InputError
from .base import Message, Pictured
from .control import HOLDING, Control, Edit
from .live import LivePlot
from .pasting import parse_block, parse_row
from .rebalancing import TypedRow, gave_way, rebalance, typed_run
from .theme import stylesheet
from .traits import Proposed, Proposing, Traits, is_same


class Linkable(np.ndarray):
    """An array that `traitlets.link` accepts: it asks for the truth of `value != value`."""

    def __ne__(self, other: object) -> Numbers:
        return np.False_ if other is self else np.asarray(self) != other

    def __array_wrap__(self, array: np.ndarray, context: object = None, return_scalar: bool = False) -> Numbers:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Component(Proposing, Pictured, w.ValueWidget):
    """An editor of an array that is never invalid.

    Alone, it holds its own value. Inside an explorer it has an `editor`, to which it passes each checked change,
    and it shows only what it is then told to `show`. It tells `paused` when a hand rests or lets go.
    """

    canvas: LivePlot  # the figure that the control lies over, if it has one
    MODULE: str  # the control's ES module
    KIND: Kind = SYMBOLS  # what its labels name
    HOLDS_SHARES = True  # so that 1,000 can only mean 1

    value = Proposed(help="The current value, a read-only float array. Labelled values are lined up with `labels`.")
    labels = Proposed(help="A name for each entry, or row, of the value.", dependent=True)
    description = Proposed(help="A title.")
    dragging = traitlets.Bool(help="Whether the user holds this widget now.")

    def __init__(self, styled: bool, **options: object) -> None:
        self._shown: Traits = {"description": "", "labels": ()}
        self._given = {name: options.pop(name) for name in self.proposed() if name in options}
        super().__init__(kind="dd dd-component", **options)
        self.editor: Callable[[Traits, Hashable], None] | None = None
        self.paused: Callable[[str], None] = lambda kind: None
        self.message = Message()
        self.control = Control(self.MODULE, self.message, self._handle)
        self._footer = [self.message, stylesheet()] if styled else [self.message]
        self._gesture: Hashable = None
        self._start = np.empty(0)

    def start(self, value: Nested, labels: Iterable[object] | None, description: str, *children: w.Widget) -> None:
        """Finish construction: lay out, and take the first value."""
        self.children = (*children, *self._footer)
        try:
            names = None if labels is None else Lookup(name_list(labels, "labels"), self.KIND)
            first = self.read(value, names)
            if names:
                first["labels"] = self.KIND.names(names.names, len(first["value"]), "labels")
            self._shown |= self.defaults(first["value"]) | _stored(first) | {"description": str(description)}
            self.redraw()
            with self.hold_trait_notifications():  # validators see the finished widget, and observers a valid one
                for name, given in self._given.items():
                    self.set_trait(name, given)
        except (InputError, traitlets.TraitError):
            self.close()
            raise

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        """The checked `value`, lined up with some names, and any other traits that change with it."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Make the screen show the traits."""
        raise NotImplementedError

    def dragged(self, start: Array, edit: Edit) -> Array:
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
        return self._shown[name]

    def checked(self, name: str, value: Nested) -> Traits:
        """The traits that change if one is assigned."""
        if name == "value":
            return self.read(value, self.lookup(value))
        if name == "labels":
            return {name: self.KIND.names(value, len(self.value), "labels")}
        return {name: str(value)}

    def lookup(self, value: Nested) -> Lookup | None:
        """The names to line a value up with. None lets a labelled value bring its own, if there are none yet."""
        own = Lookup(self.labels, self.KIND)
        axis = -self.value.ndim
        is_known = all(own.knows(part.values) for part in labels_along(value, axis) if part)
        return own if is_known or self.KIND.is_named(self.labels) else None

    def propose(self, name: str, value: Nested) -> None:
        self.commit(self.checked(name, value))

    def checkpoint(self) -> Callable[[], None]:
        before = dict(self._shown)
        return lambda: self._apply({name: old for name, old in before.items() if not is_same(old, self._shown[name])})

    def commit(self, changes: Traits) -> None:
        """Make checked changes, as a subclass's validators would have them."""
        for name, value in self.validated(changes).items():
            again = self.checked(name, value)
            is_resized = name == "value" and again[name].shape != changes[name].shape
            changes = again if is_resized else changes | {name: again[name]}
        self._apply(changes)

    def _apply(self, changes: Traits) -> None:
        """Show some changes, or pass them to the editor. The title is always the component's own."""
        if self.editor and (edits := {name: new for name, new in changes.items() if name != "description"}):
            self.editor(edits, self._gesture if self.dragging else None)
            changes = {name: new for name, new in changes.items() if name not in edits}
        self.show(**changes)

    def show(self, **traits: Any) -> None:
        """Display checked traits, and tell the observers of those that changed."""
        if "value" in traits and len(traits["value"]) != len(self.labels):
            traits = self.defaults(traits["value"]) | traits
        changed = {name: new for name, new in traits.items() if not is_same(self._shown[name], new)}
        if not changed:
            return
        self._shown |= _stored(changed)
        if "value" in changed:
            self.message.say()
        try:
            self.redraw()
        finally:
            self.announce()

    def enlarge(self, large: bool) -> None:
        """Make room, or not, for the large type of the lecture view."""
        if self.canvas.enlarge(large):
            self.redraw()

    def defaults(self, value: Array) -> Traits:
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


def _stored(traits: Traits) -> Traits:
    """Some traits, with the value in the form that can be linked."""
    return {name: new.view(Linkable) if name == "value" else new for name, new in traits.items()}


class ShareEditor(Component):
    """A component whose value is one distribution."""

    MOST: int  # entries

    def __init__(self, styled: bool, **options: object) -> None:
        super().__init__(styled, **options)
        self._typing = TypedRow()

    def fixed(self) -> Collection[int]:
        """The entries that do not move when others do."""
        return ()

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        value, names = read_distribution(value, "value", names, self.KIND)
        checked = check.probabilities(value, "value", batched=False)
        check.at_most(len(checked), self.MOST, "value", self.KIND.plural)
        return {"value": checked} | ({"labels": names.names} if names and len(names.names) == len(checked) else {})

    def set(self, index: int | str, probability: float) -> None:
        """Give one entry, by position or by name, an exact value. The others keep their ratios."""
        position = Lookup(self.labels, self.KIND).choice(index, "index")
        self.value = rebalance(self.value, position, probability, self.fixed())

    def typed(self, row: int, column: int, number: float) -> None:
        self.value = self._typing.type(self.value, column, number, self.fixed())
        self.message.say(gave_way(self._typing, self.labels), "note")

    def pasted(self, row: int, column: int, text: str) -> None:
        block = parse_block(text, "The paste")
        numbers = [number for line in block for number in line] if block and 1 in (len(block), len(block[0])) else []
        if 0 < len(numbers) < len(self.value) and column + len(numbers) <= len(self.value):
            self.value = typed_run(self.value, column, numbers, self.fixed())
            return
        pasted = parse_row(text, "The paste")
        (shares,) = pasted._replace(row_names=None).labelled()
        if not pasted.column_names and len(shares) != len(self.value):
            raise InputError(f"The paste has {len(shares)} numbers for {len(self.value)} boxes. Paste one for each.")
        self.value = shares
        self.message.say(pasted.note(), "note")
