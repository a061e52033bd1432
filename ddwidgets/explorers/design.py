"""The explorer of the best proportions."""

from collections.abc import Iterable

import ipywidgets as w

from ..design.proportions import Allocation, Design
from ..frame.editors import ProportionsView, proportions_panel
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK
from ..model.presets import menu
from ..panels import design
from ..panels.panel import Panel
from ..panels.proportions import Maps
from ..panels.scene import Scene, Settings
from ..widgets.base import row


class DesignMaps(ProportionsView):
    """The maps, under buttons that go to the optimum and to the best corner."""

    def build(self) -> Iterable[w.Widget]:
        self.buttons = {
            "optimum": self.button("Go to the optimum", "Set a and b", lambda: self._go(self.state.result)),
            "corner": self.button("Go to the best corner", "Set a and b", lambda: self._go(self.state.result.corner)),
        }
        return [row(*self.buttons.values()), *super().build()]

    def follow(self, scene: Scene) -> None:
        super().follow(scene)
        for button in self.buttons.values():
            button.disabled = scene.result is None

    def _go(self, place: Design | Allocation) -> None:
        self.state.edit(lambda problem: problem.replace(a=place.a, b=place.b))


class DesignExplorer(Explorer):
    """The certified best proportions beside the best corner. `result` is `best_proportions(problem)`.

    Its panels are "comparison", "ascent", "proportions" and "network". The arguments are those of `Explorer`.
    """

    TITLE = "Best proportions"
    PRESETS = menu("mixing wins", "three sensors", "too little training", "untrained channel", "noise or erasure")
    PANELS = {
        "comparison": Panel("Alone or mixed", design.comparison, main=True, height=160),
        "ascent": Panel("The way to the optimum", design.ascent, main=True, height=160),
        "proportions": proportions_panel(Maps("f_alpha", "f_α", flagged=True), DesignMaps),
        "network": NETWORK,
    }

    describe = staticmethod(design.readout)

    def solve(self, settings: Settings) -> Design:
        return design.optimum(settings.problem)
