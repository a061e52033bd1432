"""The pages on which the distributions and the channels are edited."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

import ipywidgets as w

from ..model import editing, limits
from ..model.problem import Problem
from ..panels.scene import Scene
from ..widgets.base import Message, close_all, reveal, row, stack
from ..widgets.channel import ChannelEditor
from ..widgets.distribution import DistributionSlider
from .parts import Part
from .state import State


def renamed(problem: Problem, field: str, changes: dict[str, Any]) -> Problem:
    """The problem, with the names that a component has been given for one field."""
    names = changes.get("labels", getattr(problem, field))
    return problem if names == getattr(problem, field) else problem.replace(**{field: names})


class DistributionsPage(Part):
    """A slider for each of at most `most` hypotheses."""

    def __init__(self, state: State, message: Message, most: int) -> None:
        self._most = most
        super().__init__(state, message)

    def build(self) -> Iterable[w.Widget]:
        def editing_button(text: str, tooltip: str, change: Callable[[Problem], Problem]) -> w.Button:
            return self.button(text, tooltip, lambda: self.state.edit(change))

        self.sliders: list[DistributionSlider] = []
        self._stack = stack()
        self.buttons = {
            "add symbol": editing_button("+ symbol", "Split the last symbol in two", editing.add_symbol),
            "remove symbol": editing_button("− symbol", "Merge the last two symbols", editing.remove_symbol),
            "add hypothesis": editing_button("+ class", "Add a hypothesis", editing.add_hypothesis),
            "remove hypothesis": editing_button("− class", "Remove the last hypothesis", editing.remove_hypothesis),
        }
        for name in ("add hypothesis", "remove hypothesis"):
            reveal(self.buttons[name], self._most > 2)
        return [self._stack, row(*self.buttons.values(), kind="dd-tight")]

    def follow(self, scene: Scene) -> None:
        problem = scene.problem
        m, symbols = problem.distributions.shape
        if len(self.sliders) != m:
            self._resize(m)
        for j, slider in enumerate(self.sliders):
            shown = {"labels": problem.symbols, "description": problem.hypotheses[j], "locked": scene.settings.locks[j]}
            slider.show(value=problem.distributions[j], **shown)
        ends = (symbols >= limits.BARS, symbols <= 2, m >= self._most, m <= 2)
        for control, at_end in zip(self.buttons.values(), ends, strict=True):
            if control.disabled != at_end:
                control.disabled = at_end

    def _resize(self, count: int) -> None:
        for j in range(len(self.sliders), count):
            slider = DistributionSlider(hypothesis=j, height=120 if self._most == 2 else 82, styled=False)
            self.bind(slider, partial(self._edit, j))
            self.sliders.append(slider)
        surplus, self.sliders = self.sliders[count:], self.sliders[:count]
        self._stack.children = tuple(self.sliders)
        close_all(surplus)

    def _edit(self, j: int, changes: dict[str, Any], gesture: Hashable) -> None:
        settings = self.state.settings
        rows, locks = list(settings.problem.distributions), list(settings.locks)
        rows[j], locks[j] = changes.get("value", rows[j]), changes.get("locked", locks[j])
        problem = settings.problem.replace(distributions=rows, hypotheses=settings.problem.hypotheses)
        locking = {"locks": locks} if "locked" in changes else {}
        self.state.change(gesture, problem=renamed(problem, "symbols", changes), **locking)


class ChannelsPage(Part):
    """One editor, for whichever channel is chosen."""

    def build(self) -> Iterable[w.Widget]:
        self.chooser = self.menu("Channel to edit", lambda k: self.state.change(channel=k), labelled=False)
        self.editor = ChannelEditor(fixed_inputs=True, styled=False)
        self.buttons = {
            "add": self.button("+ channel", "Add a channel", self._add),
            "remove": self.button("− channel", "Remove this channel", self._remove),
        }
        self.bind(self.editor, self._edit)
        return [row(self.chooser, *self.buttons.values(), kind="dd-tight"), self.editor]

    def follow(self, scene: Scene) -> None:
        problem, k = scene.problem, scene.settings.channel
        self.chooser.show(problem.channel_names, k)
        self.editor.show(value=problem.channels[k], labels=problem.symbols, outputs=problem.output_names[k])
        self.buttons["add"].disabled = len(problem.channels) >= limits.SHARES
        self.buttons["remove"].disabled = len(problem.channels) == 1

    def _add(self) -> None:
        self.state.edit(editing.add_channel, channel=len(self.state.settings.problem.channels))

    def _remove(self) -> None:
        k = self.state.settings.channel
        self.state.edit(partial(editing.remove_channel, index=k), channel=max(0, k - 1))

    def _edit(self, changes: dict[str, Any], gesture: Hashable) -> None:
        problem, k = self.state.settings.problem, self.state.settings.channel
        matrix, outputs = changes.get("value", problem.channels[k]), changes.get("outputs", problem.output_names[k])
        edited = editing.with_channel(problem, k, matrix, outputs)
        self.state.change(gesture, problem=renamed(edited, "symbols", changes))
