"""The pieces of an explorer's screen. Each edits the state and follows it, and knows of no other."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

import ipywidgets as w

from ..panels import network, sensitivity
from ..panels.panel import Panel
from ..panels.plot import Plot
from ..panels.scene import Scene
from ..widgets.base import Composite, Message
from ..widgets.component import Component
from ..widgets.inputs import Menu, button
from ..widgets.live import NO_MARGIN, LivePlot
from .state import State


class Part(Composite):
    """Some controls. `message` is where the explorer says why something was refused."""

    def __init__(self, state: State, message: Message) -> None:
        super().__init__(kind="dd-stack")
        self.state, self.message = state, message
        self.children = tuple(self.build())

    def build(self) -> Iterable[w.Widget]:
        """Make the children."""
        raise NotImplementedError

    def follow(self, scene: Scene) -> None:
        """Make the controls show the settings. This solves nothing, and the scene may have no result."""

    def button(self, text: str, tooltip: str, action: Callable[[], object]) -> w.Button:
        """A button whose refusals are shown."""
        return button(text, tooltip, self.message.guarded(action))

    def menu(self, name: str, choose: Callable[[int], object], labelled: bool = True) -> Menu:
        """A menu whose refusals are shown."""
        return Menu(name, self.message.guarded(choose), labelled)

    def bind(self, component: Component, edit: Callable[[dict[str, Any], Hashable], None]) -> None:
        """Have a component pass its changes, and the gesture that they belong to, to `edit`."""
        component.editor, component.paused = edit, self.state.pause


class View(Part):
    """Where a panel is painted. This one is a plain plot; others put controls on it."""

    def __init__(self, state: State, message: Message, height: int) -> None:
        self.height = height
        super().__init__(state, message)

    def build(self) -> Iterable[w.Widget]:
        self.canvas = LivePlot(self.height)
        return [self.canvas]

    def follow(self, scene: Scene) -> None:
        self.canvas.enlarge(scene.settings.lecture)

    def paint(self, part: str, plot: Plot | None) -> None:
        """Show one of the panel's plots, or with None, no numbers."""
        self.canvas.show(plot)


class PairView(View):
    """Two plots side by side, or one above the other where there is no room."""

    def __init__(self, state: State, message: Message, height: int, parts: tuple[str, ...]) -> None:
        self._parts = parts
        super().__init__(state, message, height)

    def build(self) -> Iterable[w.Widget]:
        self.canvases = {part: LivePlot(self.height) for part in self._parts}
        return [w.HBox(list(self.canvases.values()), _dom_classes=["dd-pair", "dd-plots"])]

    def follow(self, scene: Scene) -> None:
        for canvas in self.canvases.values():
            canvas.enlarge(scene.settings.lecture)

    def paint(self, part: str, plot: Plot | None) -> None:
        self.canvases[part].show(plot)


class DiagramView(View):
    """A plot with no axes to leave room for."""

    def build(self) -> Iterable[w.Widget]:
        self.canvas = LivePlot(self.height, NO_MARGIN)
        return [self.canvas.add_class("dd-diagram")]


NETWORK = Panel("Network", network.diagram, height=200, view=DiagramView)


def sensitivity_panel(quantity: str) -> Panel:
    """What matters most to a quantity."""
    return Panel(
        "What matters",
        lambda scene, part: sensitivity.PLOTS[part](scene, quantity),
        height=170,
        view=partial(PairView, parts=tuple(sensitivity.PLOTS)),
        parts=lambda settings: tuple(sensitivity.PLOTS),
        depends=lambda scene, part: (scene.problem, scene.unit),
    )
