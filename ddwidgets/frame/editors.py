"""Where an explorer's problem is edited: pages for the distributions and the channels, and maps for a and b."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

import ipywidgets as w

from ..model import editing, limits
from ..model.problem import Problem
from ..model.validation import Array
from ..panels.panel import Panel
from ..panels.plot import Plot
from ..panels.proportions import SHARES, Maps, value_of
from ..panels.scene import Scene
from ..widgets.base import Message, close_all, reveal, row, stack
from ..widgets.channel import ChannelEditor
from ..widgets.distribution import DistributionSlider
from ..widgets.simplex import Landscape, ProportionSimplex, ProportionSquare
from ..widgets.traits import Traits
from .parts import Part, View
from .state import State

ONE_CHANNEL = '<div class="dd-note">One channel carries every sample. Add another to share them out.</div>'


def renamed(problem: Problem, field: str, changes: Traits) -> Problem:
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

    def _edit(self, j: int, changes: Traits, gesture: Hashable) -> None:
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

    def _edit(self, changes: Traits, gesture: Hashable) -> None:
        problem, k = self.state.settings.problem, self.state.settings.channel
        matrix, outputs = changes.get("value", problem.channels[k]), changes.get("outputs", problem.output_names[k])
        edited = editing.with_channel(problem, k, matrix, outputs)
        self.state.change(gesture, problem=renamed(edited, "symbols", changes))


class ProportionsView(View):
    """A point to drag on each of some `Maps`."""

    def __init__(self, state: State, message: Message, height: int, maps: Maps) -> None:
        self._parts = maps.parts
        super().__init__(state, message, height)

    def build(self) -> Iterable[w.Widget]:
        self.maps: dict[str, Landscape] = {}
        self.owns.append(self.maps)
        self._pair = w.HBox(_dom_classes=["dd-pair", "dd-maps"])
        self._note = w.HTML(ONE_CHANNEL)
        return [self._pair, self._note]

    def follow(self, scene: Scene) -> None:
        settings, parts = scene.settings, self._parts(scene.settings)
        for part in parts:
            if part not in self.maps:
                self.maps[part] = self._make(part, value_of(settings, part))
            corners = {} if part == "ab" else {"corners": settings.corners}
            self.maps[part].enlarge(settings.lecture)
            self.maps[part].show(value=value_of(settings, part), labels=scene.problem.channel_names, **corners)
        if self._pair.children != (shown := tuple(self.maps[part] for part in parts)):
            self._pair.children = shown
        reveal(self._note, not parts)

    def paint(self, part: str, plot: Plot | None) -> None:
        if part in self.maps:  # it is not, if `follow` was interrupted
            self.maps[part].paint(plot)

    def _make(self, part: str, value: Array) -> Landscape:
        title = SHARES[part].capitalize()
        if part == "ab":
            made: Landscape = ProportionSquare(value, description=title, height=self.height + 20)
        else:
            made = ProportionSimplex(value, description=title, height=self.height, styled=False)
        self.bind(made, partial(self._edit, part))
        return made

    def _edit(self, part: str, changes: Traits, gesture: Hashable) -> None:
        problem = self.state.settings.problem
        if "value" in changes:
            shares = changes["value"] if part == "ab" else [changes["value"]]
            problem = problem.replace(**dict(zip(part, shares, strict=True)))
        corners = {"corners": changes["corners"]} if "corners" in changes else {}
        self.state.change(gesture, problem=renamed(problem, "channel_names", changes), **corners)


def proportions_panel(maps: Maps, view: type[ProportionsView] = ProportionsView) -> Panel:
    """The panel of some maps."""
    return Panel(
        "Proportions", maps.draw, height=170, view=partial(view, maps=maps), parts=maps.parts, depends=maps.depends
    )
