"""The view in which a and b are dragged over maps of the explorer's quantity."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import ipywidgets as w

from ..panels.panel import Panel
from ..panels.plot import Plot
from ..panels.proportions import SHARES, Maps, value_of
from ..panels.scene import Scene
from ..widgets.base import Message, reveal
from ..widgets.landscape import Landscape
from ..widgets.simplex import ProportionSimplex
from ..widgets.square import ProportionSquare
from .pages import renamed
from .parts import View
from .state import State

ONE_CHANNEL = '<div class="dd-note">One channel carries every sample. Add another to share them out.</div>'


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

    def _make(self, part: str, value: Any) -> Landscape:
        title = SHARES[part].capitalize()
        if part == "ab":
            made: Landscape = ProportionSquare(value, description=title, height=self.height + 20)
        else:
            made = ProportionSimplex(value, description=title, height=self.height, styled=False)
        self.bind(made, partial(self._edit, part))
        return made

    def _edit(self, part: str, changes: dict[str, Any], gesture: Hashable) -> None:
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
