"""What composite widgets share: closing completely, an array value, and showing refused input."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as w
import numpy as np
import traitlets

from ..model.names import SYMBOLS
from ..model.validation import Array, InputError
from ..panels.plot import Plot
from .theme import stylesheet


def close_all(item: Any) -> None:
    """Close a widget and all that it refers to, or every widget in a collection."""
    if isinstance(item, dict):
        close_all(list(item.values()))
    elif isinstance(item, list | tuple):
        for part in item:
            close_all(part)
    elif isinstance(item, Composite):
        item.close()
    elif isinstance(item, w.Widget) and item.comm is not None:
        parts = [getattr(item, key) for key in item.keys]
        item.close()
        close_all(parts)


def row(*children: w.Widget, kind: str = "") -> w.HBox:
    """Widgets side by side, each as wide as it needs unless it has the class `dd-grow`."""
    return w.HBox(children, _dom_classes=["dd-row", *kind.split()])


def stack(*children: w.Widget, kind: str = "") -> w.VBox:
    """Widgets one above another."""
    return w.VBox(children, _dom_classes=["dd-stack", *kind.split()])


def reveal(widget: w.DOMWidget, shown: Any) -> None:
    """Show or hide a widget."""
    if bool(shown) == ("dd-gone" in widget._dom_classes):
        (widget.remove_class if shown else widget.add_class)("dd-gone")


class Composite(w.VBox):
    """A box whose `close` frees its children, their layouts and styles, and whatever it `owns` off screen."""

    children: Any

    def __init__(self, children: Iterable[w.Widget] = (), kind: str = "") -> None:
        self.owns: list[Any] = []
        super().__init__(tuple(children), _dom_classes=kind.split())

    def close(self) -> None:
        """Free this widget and every widget in it."""
        if getattr(self, "comm", None) is not None:
            parts = [self.children, self.layout, self.owns]
            super().close()
            close_all(parts)
            self.unobserve_all()


class Pictured(Composite):
    """A widget that is displayed together with a picture of its plots, for readers who have no kernel."""

    def _snapshot(self) -> tuple[list[Plot], str]:
        """The plots to picture, and a heading."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        from ..panels import paper  # imports matplotlib, which is slow

        plots, heading = self._snapshot()
        picture = paper.thumbnail(paper.figure(plots, heading=heading))
        return super()._repr_mimebundle_(**options) | {"text/plain": repr(self), "image/png": picture}


class Message(w.HTML):
    """A line that says why something was refused. It takes no room while empty."""

    def __init__(self) -> None:
        super().__init__(_dom_classes=["dd-gone"])
        self.text = ""

    def say(self, text: str = "", kind: str = "error") -> None:
        """Show plain text, or nothing."""
        self.text = text
        role = "alert" if kind == "error" else "status"
        self.value = f'<div class="dd-{kind}" role="{role}">{escape(text)}</div>' if text else ""
        reveal(self, text)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Run a user's action. Refused input is shown here; anything else is shown and raised."""
        self.say()
        try:
            yield
        except InputError as error:
            self.say(str(error))
        except Exception as error:
            self.say(f"{type(error).__name__}: {error}")
            raise

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """An action that runs under `reporting`."""

        def run(*arguments: Any) -> None:
            with self.reporting():
                action(*arguments)

        return run


class Linkable(np.ndarray):
    """An array that `traitlets.link` accepts: it asks for the truth of `value != value`."""

    def __ne__(self, other: object) -> Any:
        return np.False_ if other is self else np.asarray(self) != other

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class ArrayValue(traitlets.TraitType):
    """A read-only float array, checked by its owner's `check`. Assigning an equal one fires nothing."""

    def set(self, obj: Any, value: Any) -> None:
        checked = obj.check(value)
        if not (obj.trait_has_value(self.name) and np.array_equal(checked, obj.value)):
            obj._trait_values.setdefault(self.name, np.empty(0))
            super().set(obj, checked.view(Linkable))


class Component(Pictured, w.ValueWidget):
    """An editor of an array that is never invalid."""

    canvas: Any  # the LivePlot that shows the value
    value = ArrayValue(help="The current value, a read-only float array.")
    description = traitlets.Unicode(help="A title.")
    labels = traitlets.Tuple(help="A name for each entry, or row, of the value.")
    dragging = traitlets.Bool(help="Whether the pointer holds this widget now.")

    def __init__(self, description: str, styled: bool) -> None:
        super().__init__(kind="dd dd-component")
        self.description = description
        self.message = Message()
        self._footer = [self.message, stylesheet()] if styled else [self.message]

    def start(self, value: Any, *children: w.Widget) -> None:
        """Finish construction: lay out, take the first value, and draw."""
        self.children = (*children, *self._footer)
        try:
            self.value = value
        except InputError:
            self.close()
            raise
        self.redraw()
        self.observe(lambda _: self.redraw(), ["value", "description"])
        self.observe(lambda _: self.message.say(), "value")

    def check(self, value: Any) -> Array:
        """The checked, read-only form of a value."""
        raise NotImplementedError

    @traitlets.validate("labels")
    def _check_labels(self, proposal: Any) -> tuple[str, ...]:
        return SYMBOLS.names(proposal.value, len(self.value), "labels")

    def redraw(self) -> None:
        """Make the screen show the value."""
        raise NotImplementedError

    def _snapshot(self) -> tuple[list[Plot], str]:
        return [self.canvas.plot], ""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({np.round(self.value, 6).tolist()})"
