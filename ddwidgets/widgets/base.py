"""What composite widgets share: closing completely, a picture for readers with no kernel, and showing refusals."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as w
from IPython.display import display

from ..model.progress import shown_by
from ..model.validation import InputError
from ..panels.plot import Plot
from .theme import asleep
from .traits import EDITING


def close_all(item: object) -> None:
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


def toggle_class(widget: w.DOMWidget, name: str, wanted: object) -> None:
    """Give a widget a CSS class, or take it away."""
    (widget.add_class if wanted else widget.remove_class)(name)


def reveal(widget: w.DOMWidget, shown: object) -> None:
    """Show or hide a widget."""
    toggle_class(widget, "dd-gone", not shown)


class Composite(w.VBox):
    """A box whose `close` frees its children, their layouts and styles, and whatever it `owns` off screen."""

    children: object

    def __init__(self, children: Iterable[w.Widget] = (), kind: str = "", **options: object) -> None:
        if unknown := [name for name in options if name not in self.class_trait_names()]:
            raise TypeError(f"{type(self).__name__} takes no argument {unknown[0]!r}.")
        self.owns: list[Any] = []
        super().__init__(tuple(children), _dom_classes=kind.split(), **options)
        if not isinstance(options.get("layout"), w.Layout):  # one that was passed in may be shared
            self.owns.append(self.layout)

    def close(self) -> None:
        """Free this widget and every widget in it."""
        if getattr(self, "comm", None) is not None:
            parts = [self.children, self.owns]
            super().close()
            close_all(parts)
            self.unobserve_all()


class Pictured(Composite):
    """A widget that is displayed together with a picture of its plots, for readers who have no kernel."""

    def _snapshot(self) -> tuple[list[Plot], str]:
        """The plots to picture, and a heading."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: object) -> dict[str, Any]:
        from ..panels import paper  # imports matplotlib, which is slow

        plots, heading = self._snapshot()
        picture = paper.thumbnail(paper.figure(plots, heading=heading))
        return super()._repr_mimebundle_(**options) | {"text/plain": repr(self), "image/png": picture}

    def _ipython_display_(self) -> None:
        bundle = self._repr_mimebundle_()
        display(bundle, raw=True)
        if "JPY_SESSION_NAME" in os.environ:  # a Jupyter server's, whose notebook may be saved with this output
            display({"text/html": asleep(self.model_id, bundle["image/png"]), "text/plain": ""}, raw=True)


class Message(w.HTML):
    """A line that says why something was refused. It takes no room while empty."""

    def __init__(self) -> None:
        super().__init__(_dom_classes=["dd-gone"])
        self.text = self._kind = ""

    def say(self, text: str = "", kind: str = "error") -> None:
        """Show plain text, or nothing."""
        if not text and not self.text:
            return
        self.text, self._kind = text, kind
        role = "alert" if kind == "error" else "status"
        self.value = f'<div class="dd-{kind}" role="{role}">{escape(text)}</div>' if text else ""
        reveal(self, text)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Run a user's action. Its progress and refused input are shown here; any other error is shown and raised."""
        self.say()
        try:
            with shown_by(lambda text: self.say(text, "progress")):
                yield
        except InputError as error:
            self.say(str(error))
        except Exception as error:
            self.say(f"{type(error).__name__}: {error}")
            raise
        except KeyboardInterrupt:
            if self._kind == "progress":
                self.say("Interrupted, so nothing has changed.", "note")
            raise
        finally:
            if self._kind == "progress":
                self.say()

    def guarded(self, action: Callable[..., object]) -> Callable[..., None]:
        """An action that runs under `reporting`."""

        def run(*arguments: object) -> None:
            with EDITING, self.reporting():
                action(*arguments)

        return run
