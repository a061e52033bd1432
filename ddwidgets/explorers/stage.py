"""The plots of an explorer: two that are always in view, and tabs for the rest."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as w

from ..model.problem import Problem
from ..panels.plot import UNITS, Plot, Unit
from ..widgets.base import Composite
from ..widgets.live import LivePlot
from .tabs import Tabs

if TYPE_CHECKING:
    from .base import Explorer

MAIN_HEIGHT, TAB_HEIGHT = 180, 205


class View(Composite):
    """A panel. It is told of changes only while it is in view."""

    def follow(self, problem: Problem) -> None:
        """Move any controls that it has to match the problem. This solves nothing and cannot fail."""

    def parts(self, problem: Problem) -> tuple[str, ...]:
        """The keys of `plots` for a problem."""
        return ("",)

    def update(self) -> None:
        """Compute and draw for the explorer's present problem and result."""
        raise NotImplementedError

    def clear(self) -> None:
        """Show no numbers."""
        raise NotImplementedError

    def plots(self) -> dict[str, Plot | None]:
        """What is drawn, by a suffix for the panel's name."""
        raise NotImplementedError


class PlotView(View):
    """A panel that is one function of the problem, its result and the unit."""

    def __init__(self, make: Callable[[Problem, Any, Unit], Plot], height: int, explorer: "Explorer") -> None:
        self._make, self._explorer = make, explorer
        self.canvas = LivePlot(height)
        super().__init__([self.canvas])

    def update(self) -> None:
        explorer = self._explorer
        self.canvas.show(self._make(explorer.problem, explorer.result, UNITS[explorer.unit]))

    def clear(self) -> None:
        self.canvas.show(None)

    def plots(self) -> dict[str, Plot | None]:
        return {"": self.canvas.plot}


def main(make: Callable[[Problem, Any, Unit], Plot]) -> tuple[str, Callable[[Any], View]]:
    """A panel that is always in view."""
    return "", partial(PlotView, make, MAIN_HEIGHT)


def tab(
    title: str, make: Callable[[Problem, Any, Unit], Plot], height: int = TAB_HEIGHT
) -> tuple[str, Callable[[Any], View]]:
    """A panel on a tab."""
    return title, partial(PlotView, make, height)


class Stage(Composite):
    """The chosen panels. Those with no tab title stand side by side at the top."""

    def __init__(self, explorer: "Explorer", panels: dict[str, tuple[str, Callable[[Any], View]]]) -> None:
        self._explorer, self._names = explorer, tuple(panels)
        self.main = {name: make(explorer) for name, (title, make) in panels.items() if not title}
        rest = {name: (title, partial(make, explorer)) for name, (title, make) in panels.items() if title}
        self.tabs = Tabs(rest, explorer.message, self._switched) if rest else None
        top = w.HBox(list(self.main.values()), _dom_classes=["dd-pair"])
        super().__init__([top, *([self.tabs] if self.tabs else [])], "dd-stack")

    def view(self, name: str) -> View:
        """A panel, in view or not."""
        return self.tabs.page(name) if self.tabs and name not in self.main else self.main[name]

    def _visible(self) -> list[View]:
        return [*self.main.values(), *([self.tabs.current] if self.tabs else [])]

    def follow(self, problem: Problem) -> None:
        """See `View.follow`."""
        for view in self._visible():
            view.follow(problem)

    def update(self) -> None:
        """Draw the panels that are in view."""
        for view in self._visible():
            view.update()

    def clear(self) -> None:
        """Blank the panels that are in view."""
        for view in self._visible():
            view.clear()

    def plots_in_view(self) -> list[Plot]:
        """The plots on screen."""
        return [plot for view in self._visible() for plot in view.plots().values() if plot]

    def plot_names(self, problem: Problem) -> tuple[str, ...]:
        """The names that `plots` gives, without computing any."""
        return tuple(f"{name} {part}".strip() for name in self._names for part in self.view(name).parts(problem))

    def plots(self, *names: str) -> dict[str, Plot]:
        """Bring some panels, or all, up to date, and give their plots by name."""
        plots: dict[str, Plot] = {}
        for name in (names or self._names) if self._explorer.result is not None else ():
            view = self.view(name)
            with self._explorer.quiet():
                view.follow(self._explorer.problem)
            view.update()
            plots |= {f"{name} {suffix}".strip(): plot for suffix, plot in view.plots().items() if plot}
        return plots

    def _switched(self) -> None:
        self._explorer.refresh(solve=self._explorer.result is None)
