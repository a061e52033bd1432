"""The view in which QuantizerExplorer's thresholds are dragged."""

from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as w
import numpy as np

from ..exponents.binary import f_alpha
from ..frame.parts import View
from ..model.validation import Array
from ..panels import quantizer
from ..panels.quantizer import readings_of, thresholds_of
from ..panels.scene import Scene
from ..widgets.base import reveal, row
from ..widgets.thresholds import ThresholdSlider

MOST_THRESHOLDS = 11  # their boxes fill two lines
EDITED = "The bars or channels were edited, so they no longer come from the densities. Undo brings those back."


class ThresholdsView(View):
    """The densities with one channel's thresholds on them."""

    def build(self) -> Iterable[w.Widget]:
        self.slider = ThresholdSlider(self.height)
        self.canvas = self.slider.canvas
        self.chooser = self.menu("Channel", lambda k: self.state.change(channel=k))
        self.buttons = {
            "add": self.button("+ threshold", "Split the widest level", self._add),
            "remove": self.button("− threshold", "Remove the threshold that moved last", self._remove),
            "best": self.button("Best for this α and λ", "Maximise the exponent", self._best),
        }
        self.note = w.HTML(f'<div class="dd-note">{EDITED}</div>')
        self.bind(self.slider, self._edit)
        return [self.slider, row(self.chooser, *self.buttons.values()), self.note]

    def follow(self, scene: Scene) -> None:
        settings = scene.settings
        readings, thresholds = readings_of(settings), thresholds_of(settings)
        stops = None if readings.densities else readings.edges.tolist()
        self.slider.enlarge(settings.lecture)
        self.slider.show(value=thresholds, axis=quantizer.axis(readings), stops=stops)
        self.chooser.show(scene.problem.channel_names, settings.channel)
        reveal(self.chooser, len(scene.problem.channels) > 1)
        reveal(self.note, settings.densities and not readings.densities)
        self.buttons["add"].disabled = len(thresholds) >= (MOST_THRESHOLDS if stops is None else len(stops))
        self.buttons["remove"].disabled = len(thresholds) < 2
        self.buttons["best"].disabled = not len(thresholds)

    def _cut(self, thresholds: Array, gesture: Hashable = None) -> None:
        """Give the channel new thresholds, and note which of them is new."""
        settings = self.state.settings
        fresh = np.flatnonzero(~np.isin(np.sort(thresholds), thresholds_of(settings)))
        moved = int(fresh[0]) if len(fresh) == 1 else settings.moved
        self.state.change(gesture, problem=readings_of(settings).cut(settings.channel, thresholds), moved=moved)

    def _edit(self, changes: dict[str, Any], gesture: Hashable) -> None:
        self._cut(changes["value"], gesture)

    def _add(self) -> None:
        readings, taken = readings_of(self.state.settings), thresholds_of(self.state.settings)
        x, free = quantizer.axis(readings), np.setdiff1d(quantizer.stops(readings, 41), taken)
        room = np.abs(free[:, None] - np.append(taken, [x.low, x.high])).min(1)
        self._cut(np.append(taken, free[room.argmax()]))

    def _remove(self) -> None:
        taken = thresholds_of(self.state.settings)
        self._cut(np.delete(taken, min(self.state.settings.moved, len(taken) - 1)))

    def _best(self) -> None:
        settings = self.state.settings
        readings = readings_of(settings)
        best = quantizer.best_thresholds(readings, len(thresholds_of(settings)))
        if f_alpha(readings.cut(settings.channel, best)) > f_alpha(settings.problem):
            self._cut(best)
        else:
            self.message.say("The search found no better thresholds than these.", "note")
