"""An explorer's plots, tables and code, made from its state alone."""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from ..model.validation import InputError
from ..panels.batching import Batcher
from ..panels.panel import Panel, plot_names
from ..panels.plot import Plot
from ..widgets.traits import EDITING
from .state import State

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Exports:
    """What can be taken out of an explorer of the class `kind`, which was built with some `options`."""

    def __init__(self, state: State, panels: Mapping[str, Panel], kind: type, options: Mapping[str, object]) -> None:
        self._state, self._panels, self._kind, self._options = state, panels, kind, options
        self.batcher = Batcher()

    def names(self) -> list[str]:
        """The name of every plot."""
        return list(plot_names(self._panels, self._state.settings))

    def plots(self, names: Iterable[str] | None = None) -> dict[str, Plot]:
        """Some plots, or all, at full detail. There are none while there is no result."""
        with EDITING:
            scene, known = self._state.scene._replace(draft=False), plot_names(self._panels, self._state.settings)
            drawings = {}
            for name in (known if names is None else names) if scene.result is not None else ():
                if name not in known:
                    raise InputError(f"panel has {name!r}. Choose from: {', '.join(known)}.")
                panel, part = known[name]
                drawings[name] = self._panels[panel].drawing(scene, part)
            return self.batcher.draw(drawings, draft=False)

    def figure(self, name: str | None) -> "Figure":
        """A matplotlib figure of one plot, or of all."""
        from ..panels import paper  # imports matplotlib, which is slow

        return paper.figure(self._required(name))

    def table(self, name: str) -> pd.DataFrame:
        """The numbers behind one plot."""
        return pd.DataFrame(self._required(name)[0].table)

    def code(self) -> str:
        """Python that rebuilds the explorer as it is now."""
        with EDITING:
            problem, arguments = self._state.settings.problem, dict(self._options) | self._state.written()
        if arguments.get("page") == "save":  # where one goes to copy this
            del arguments["page"]
        imports, name = _reference(self._kind)
        keywords = "".join(f"    {keyword}={value!r},\n" for keyword, value in arguments.items())
        call = f"{name}(\n    problem,\n{keywords})" if len(keywords) > 60 else f"{name}({_inline(arguments)})"
        return f"import ddwidgets as dd\n{imports}\nproblem = {problem.to_code()}\n{call}\n"

    def _required(self, name: str | None) -> list[Plot]:
        if self._state.result is None:
            raise InputError("There is no result to export. Change the problem first.")
        return list(self.plots(None if name is None else [name]).values())


def _inline(arguments: Mapping[str, object]) -> str:
    return ", ".join(["problem", *(f"{keyword}={value!r}" for keyword, value in arguments.items())])


def _reference(kind: type) -> tuple[str, str]:
    """Any import that code needs to name a class, and that name. One made inside a function goes by its base."""
    module = kind.__module__
    if module.startswith("ddwidgets."):
        return "", f"dd.{kind.__name__}"
    if getattr(sys.modules.get(module), kind.__name__, None) is kind:
        return f"from {module} import {kind.__name__}\n", kind.__name__
    base = kind.__mro__[1]
    return ("", kind.__name__) if "solve" in vars(kind) or "PANELS" in vars(kind) else _reference(base)
