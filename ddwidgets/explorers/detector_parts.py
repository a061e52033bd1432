"""DetectorExplorer's own controls: where its data comes from, and the test type on the decision regions."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import ipywidgets as w

from ..detection.experiment import apportion
from ..detection.statistics import shares
from ..frame.parts import Part, View
from ..panels import detector
from ..panels.plot import Plot
from ..panels.scene import Scene
from ..widgets.base import reveal, row, stack
from ..widgets.inputs import Upload
from ..widgets.simplex import ProportionSimplex

KEY = (
    "<b>Drag the white point</b>, which is the test type. Each diamond is a class's training type.<br><br>"
    "Strong colour: that class fits, and is chosen.<br>Pale colour: it is chosen, but no class fits.<br>"
    "Grey: several fit, and the test rejects."
)
NO_REGIONS = "Regions are drawn for a tested channel with three outputs."
OWN_DATA = ("training", "test", "placed")


class DataControls(Part):
    """The class that test samples are drawn from, and the user's files in their place."""

    def build(self) -> Iterable[w.Widget]:
        state = self.state
        self.source = self.menu("Test from", lambda j: state.change(truth=j)).add_class("dd-grow")
        self.again = self.button("Draw again", "Draw fresh samples", lambda: state.change(seed=state.settings.seed + 1))
        self.uploads = {
            name: Upload(f"{name.title()} CSV", ".csv,.tsv,.txt", self.message, partial(self._upload, name))
            for name in ("training", "test")
        }
        self.clear = self.button("Clear", "Go back to drawn samples", lambda: state.change(**dict.fromkeys(OWN_DATA)))
        return [row(self.source, self.again), row(*self.uploads.values(), self.clear, kind="dd-tight")]

    def follow(self, scene: Scene) -> None:
        self.source.show(scene.problem.hypotheses, scene.settings.truth)
        self.clear.disabled = not any(scene.settings[name] for name in OWN_DATA)

    def _upload(self, name: str, content: bytes) -> None:
        self.state.change(**{name: content}, placed=None)


class RegionsView(View):
    """The decision regions of one channel that has three outputs."""

    def build(self) -> Iterable[w.Widget]:
        self.simplex = ProportionSimplex(description="Test type", height=self.height, styled=False)
        self.chooser = self.menu("Channel", self._choose_channel)
        key = stack(w.HTML(f'<div class="dd-note">{KEY}</div>'), self.chooser)
        self._pair = w.HBox([self.simplex, key], _dom_classes=["dd-pair"])
        self._note = w.HTML(f'<div class="dd-note">{NO_REGIONS}</div>')
        self.bind(self.simplex, self._place)
        return [self._pair, self._note]

    def follow(self, scene: Scene) -> None:
        settings, problem = scene.settings, scene.problem
        drawable = detector.drawable_channels(settings)
        reveal(self._pair, drawable)
        reveal(self._note, not drawable)
        reveal(self.chooser, len(drawable) > 1)
        if drawable:
            k = detector.region_channel(settings)
            self.chooser.show([problem.channel_names[i] for i in drawable], drawable.index(k))
            self.simplex.enlarge(settings.lecture)
            self.simplex.show(value=shares(detector.counts(settings)[1][k, :3]), labels=problem.output_names[k])

    def paint(self, part: str, plot: Plot | None) -> None:
        self.simplex.paint(plot)

    def _choose_channel(self, index: int) -> None:
        self.state.change(channel=detector.drawable_channels(self.state.settings)[index])

    def _place(self, changes: dict[str, Any], gesture: Hashable) -> None:
        test, k = detector.counts(self.state.settings)[1].copy(), detector.region_channel(self.state.settings)
        test[k, :3] = apportion(int(test[k].sum()), changes["value"])
        self.state.change(gesture, placed=test)
