"""The controls that all explorers share."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as w
import numpy as np

from ..model import editing
from ..model.problem import Problem
from ..panels.plot import UNITS, Unit
from ..widgets.base import Composite, close_all, reveal, row, stack
from ..widgets.channel import ChannelEditor
from ..widgets.distribution import MAX_BARS, DistributionSlider
from ..widgets.fields import LogSlider, button, choose
from ..widgets.simplex import MAX_SHARES
from .saving import SavePage
from .tabs import Tabs

if TYPE_CHECKING:
    from .base import Explorer

CONTROLS = ("presets", "alpha", "lam", "distributions", "channels", "save")


def edit_button(explorer: "Explorer", text: str, tooltip: str, change: Callable[[Problem], Problem]) -> w.Button:
    """A button that changes the problem."""
    return button(
        text,
        tooltip,
        explorer.message.guarded(lambda: setattr(explorer, "problem", change(explorer.problem))),
    )


class DistributionsPage(Composite):
    """A slider for each hypothesis."""

    def __init__(self, explorer: "Explorer") -> None:
        self._explorer = explorer
        self.sliders: list[DistributionSlider] = []
        self._stack = stack()
        self.buttons = {
            "add symbol": edit_button(explorer, "+ symbol", "Split the last symbol in two", editing.add_symbol),
            "remove symbol": edit_button(explorer, "− symbol", "Merge the last two symbols", editing.remove_symbol),
            "add hypothesis": edit_button(explorer, "+ class", "Add a hypothesis", editing.add_hypothesis),
            "remove hypothesis": edit_button(
                explorer, "− class", "Remove the last hypothesis", editing.remove_hypothesis
            ),
        }
        super().__init__([self._stack, row(*self.buttons.values(), kind="dd-tight")], "dd-stack")
        for name in ("add hypothesis", "remove hypothesis"):
            reveal(self.buttons[name], explorer.HYPOTHESES > 2)

    def show(self, problem: Problem) -> None:
        """Display a problem."""
        m, symbols = problem.distributions.shape
        height = 112 if self._explorer.HYPOTHESES == 2 else 74
        for j in range(len(self.sliders), m):
            slider = DistributionSlider(description=f"H{j + 1}", hypothesis=j, height=height, styled=False)
            self._explorer.bind(slider, partial(self._commit, j))
            self.sliders.append(slider)
        surplus, self.sliders = self.sliders[m:], self.sliders[:m]
        self._stack.children = tuple(self.sliders)
        close_all(surplus)
        for slider, distribution, name in zip(self.sliders, problem.distributions, problem.hypotheses, strict=True):
            slider.value, slider.labels, slider.description = distribution, problem.symbols, name
        ends = (symbols >= MAX_BARS, symbols <= 2, m >= self._explorer.HYPOTHESES, m <= 2)
        for control, at_end in zip(self.buttons.values(), ends, strict=True):
            control.disabled = at_end

    def _commit(self, j: int, value: np.ndarray) -> None:
        rows = list(self._explorer.problem.distributions)
        self._explorer.edit(distributions=[*rows[:j], value, *rows[j + 1 :]])


class ChannelsPage(Composite):
    """One editor, for whichever channel is chosen."""

    def __init__(self, explorer: "Explorer") -> None:
        self._explorer, self._index = explorer, 0
        self.menu = w.Dropdown(description="Edit", _dom_classes=["dd-grow"])
        self.editor = ChannelEditor(fixed_inputs=True, styled=False)
        self.buttons = {
            "add": button("+ channel", "Add a channel", explorer.message.guarded(self._add)),
            "remove": edit_button(explorer, "− channel", "Remove this channel", self._remove),
        }
        super().__init__([row(self.menu, *self.buttons.values()), self.editor], "dd-stack")
        explorer.bind(self.editor, self._commit)
        explorer.quiet.watch(self.menu, self._pick)

    def show(self, problem: Problem) -> None:
        """Display a problem."""
        count = len(problem.channels)
        self._index = min(self._index, count - 1)
        choose(self.menu, problem.channel_names, self._index)
        self.editor.value, self.editor.labels = problem.channels[self._index], problem.symbols
        self.buttons["add"].disabled, self.buttons["remove"].disabled = count >= MAX_SHARES, count == 1

    def _pick(self, index: int) -> None:
        self._index = index
        with self._explorer.quiet():
            self.show(self._explorer.problem)

    def _add(self) -> None:
        self._explorer.problem = editing.add_channel(self._explorer.problem)
        self._pick(len(self._explorer.problem.channels) - 1)

    def _remove(self, problem: Problem) -> Problem:
        return editing.remove_channel(problem, self._index)

    def _commit(self, value: np.ndarray) -> None:
        channels = list(self._explorer.problem.channels)
        channels[self._index] = value
        self._explorer.edit(channels=channels)


PAGES: dict[str, tuple[str, Any]] = {
    "distributions": ("Distributions", DistributionsPage),
    "channels": ("Channels", ChannelsPage),
    "save": ("Save", SavePage),
}


class Controls(Composite):
    """The column of controls: sliders for α and λ above tabs for the rest."""

    def __init__(self, explorer: "Explorer", names: Sequence[str]) -> None:
        self._explorer = explorer
        scales = {
            "alpha": ("α", "Training samples per test sample; the right end is ∞", (-2, 3), math.inf),
            "lam": ("λ", "The threshold, and the type-I exponent; the left end is 0", (-3, 0), 0),
        }
        self.sliders = {
            name: LogSlider(*scale, explorer.message, partial(self._commit, name))
            for name, scale in scales.items()
            if name in names
        }
        pages = {name: (title, partial(page, explorer)) for name, (title, page) in PAGES.items() if name in names}
        self.tabs = Tabs(pages, explorer.message, self._switched, "dd-scroll") if pages else None
        super().__init__(
            [*self.sliders.values(), *explorer.extra_controls(), *([self.tabs] if self.tabs else [])],
            "dd-stack dd-controls",
        )

    def show(self, problem: Problem, unit: Unit) -> None:
        """Display a problem on the controls that are in view."""
        for name, slider in self.sliders.items():
            slider.show(problem.alpha if name == "alpha" else problem.lam * unit.per_nat)
        if self.tabs:
            self.tabs.current.show(problem)

    def _switched(self) -> None:
        with self._explorer.quiet():
            self.show(self._explorer.problem, UNITS[self._explorer.unit])

    def _commit(self, name: str, value: float, sliding: bool = False) -> None:
        with self._explorer.sliding(name if sliding else None):
            self._explorer.edit(**{name: value if name == "alpha" else value / UNITS[self._explorer.unit].per_nat})
