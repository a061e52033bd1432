"""The panel in which the test type is dragged across the decision regions."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ipywidgets as w
import numpy as np

from ..detection.experiment import apportion
from ..detection.statistics import shares
from ..model.problem import Problem
from ..model.validation import Array
from ..panels import detector
from ..panels.palette import HYPOTHESES
from ..panels.plot import Layer, Plot
from ..widgets.base import reveal, stack
from ..widgets.fields import choose
from ..widgets.simplex import ProportionSimplex
from .stage import View

if TYPE_CHECKING:
    from .detector import DetectorExplorer

KEY = (
    "<b>Drag the white point</b>, which is the test type. Each diamond is a class's training type.<br><br>"
    "Strong colour: that class fits, and is chosen.<br>Pale colour: it is chosen, but no class fits.<br>"
    "Grey: several fit, and the test rejects."
)


class TypeSimplex(ProportionSimplex):
    """A simplex with given layers under its point, in place of a heat map."""

    layers: dict[str, Layer] = {}

    def decorate(self, plot: Plot) -> Plot:
        nothing = {f"H{j + 1}": plot.layers["best"] for j in range(len(HYPOTHESES))}
        point = plot.layers.pop("point")._replace(label="")  # type: ignore[call-arg]
        return replace(plot, layers=plot.layers | nothing | self.layers | {"point": point})


class Regions(View):
    """The decision regions of one channel that has three outputs."""

    def __init__(self, explorer: "DetectorExplorer") -> None:
        self._explorer, self._channels = explorer, np.empty(0, int)
        self._painted: Any = None
        self.simplex = TypeSimplex(labels=["z1", "z2", "z3"], description="Decision regions", height=185, styled=False)
        self.menu = w.Dropdown(description="Channel")
        key = stack(w.HTML(f'<div class="dd-note">{KEY}</div>'), self.menu)
        self._pair = w.HBox([self.simplex, key], _dom_classes=["dd-pair", "dd-maps"])
        self._note = w.HTML('<div class="dd-note">Regions are drawn for a tested channel with three outputs.</div>')
        super().__init__([self._pair, self._note])
        explorer.bind(self.simplex, self._commit)
        explorer.quiet.watch(self.menu, explorer.message.guarded(lambda _: explorer.refresh()))

    def parts(self, problem: Problem) -> tuple[str, ...]:
        return ("",) if len(self._drawable(problem)) else ()

    def follow(self, problem: Problem) -> None:
        self._channels = self._drawable(problem)
        reveal(self._pair, len(self._channels))
        reveal(self._note, not len(self._channels))
        reveal(self.menu, len(self._channels) > 1)
        if len(self._channels):
            choose(
                self.menu,
                [problem.channel_names[k] for k in self._channels],
                min(self.menu.index or 0, len(self._channels) - 1),
            )
            self.simplex.labels = problem.output_names[self._channel]
            self.simplex.value = shares(self._explorer.counts()[1][self._channel, :3])

    def update(self) -> None:
        if len(self._channels):
            explorer, k = self._explorer, self._channel
            training, test = explorer.counts()
            steps = 16 if explorer.dragged not in (None, self.simplex) else 40
            key = (
                explorer.problem,
                training.tobytes(),
                np.delete(test, k, 0).tobytes(),
                test[k].sum(),
                k,
                explorer.rule,
                steps,
            )
            if key != self._painted:
                self.simplex.layers = detector.regions(explorer.problem, training, test, k, explorer.rule, steps)
                self._painted = key
            self.simplex.redraw()

    def clear(self) -> None:
        self.simplex.layers, self._painted = {}, None
        self.simplex.redraw()

    def plots(self) -> dict[str, Plot | None]:
        return {"": self.simplex.canvas.plot} if len(self._channels) else {}

    @property
    def _channel(self) -> int:
        return int(self._channels[self.menu.index])

    def _drawable(self, problem: Problem) -> np.ndarray:
        three = [channel.shape[1] == 3 and channel.any(0).all() for channel in problem.channels]
        return np.flatnonzero(np.array(three) & self._explorer.counts()[1].any(1))

    def _commit(self, value: Array) -> None:
        test = np.array(self._explorer.counts()[1])
        test[self._channel, :3] = apportion(int(test[self._channel].sum()), value)
        self._explorer.place(test)
