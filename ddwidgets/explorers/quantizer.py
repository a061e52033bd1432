"""The explorer of threshold quantizers."""

from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as w
import numpy as np
from scipy import stats

from ..exponents.binary import f_alpha
from ..exponents.results import Exponent
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK, View
from ..frame.settings import Setting
from ..model import limits
from ..model.alignment import named_items
from ..model.densities import Density
from ..model.names import HYPOTHESES
from ..model.presets import Preset, menu
from ..model.problem import Problem
from ..model.thresholds import Readings, named_edges, sensor_problem
from ..model.validation import Array, InputError, whole_number
from ..panels import exponent, quantizer, types
from ..panels.panel import Panel
from ..panels.quantizer import readings_of, thresholds_of
from ..panels.scene import Scene, Settings
from ..widgets.base import reveal, row
from ..widgets.thresholds import ThresholdSlider
from ..widgets.traits import EDITING

MOST_THRESHOLDS = 11  # their boxes fill two lines
EDITED = "The bars or channels were edited, so they no longer come from the densities. Undo brings those back."

SENSORS = {  # name: (title, note, densities, thresholds)
    "shifted": (
        "A shifted Gaussian",
        "The sign is the best bit for the Chernoff exponent, but not for the type-II exponent.",
        Density.each([stats.norm(-1), stats.norm(1)]),
        [0.5],
    ),
    "wider": (
        "A wider Gaussian",
        "H2 differs only in spread. Both tails point to it, so one threshold wastes half the evidence.",
        Density.each([stats.norm(0, 1), stats.norm(0, 2.5)]),
        [-1, 2],
    ),
    "lifetimes": (
        "Lifetimes",
        "Exponential lifetimes with means 1 and 3. Add thresholds and see how fast the gain dies away.",
        Density.each([stats.expon(scale=1), stats.expon(scale=3)]),
        [1, 5],
    ),
}

Densities = tuple[Density, ...] | None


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


def _behind(problem: Problem, own: Densities) -> Densities:
    """The densities that a problem was cut from, among its own and the presets'. Failing that, its own stay."""
    known = (own, *(densities for _, _, densities, _ in SENSORS.values()))
    return next((densities for densities in known if Readings.of(problem, densities).densities), own)


def _read_densities(value: Any, settings: Settings) -> Densities:
    if value is None:
        return _behind(settings.problem, None)
    names = settings.problem.hypotheses
    densities = Density.each(named_items(value, "densities", names, HYPOTHESES)[0])
    if len(densities) != len(names):
        raise InputError(f"densities has {len(densities)} entries. Give one for each of the two hypotheses.")
    return densities


def _follow_densities(old: Settings, new: Settings) -> Densities:
    return old.densities if new.problem is old.problem else _behind(new.problem, old.densities)


def _write_densities(densities: Densities, settings: Settings) -> list[dict[str, Any]] | None:
    edges = named_edges(settings.problem)
    return [density.record(np.empty(0) if edges is None else edges) for density in densities] if densities else None


class QuantizerExplorer(Explorer):
    """Drag thresholds across two densities, or two distributions. `result` is `f_alpha(problem)`.

    `densities` are two `scipy.stats` distributions, and the problem is then their `sensor_problem`. Any other
    problem is shown as bars, with thresholds between its symbols. Its panels are "thresholds", "sweep", "alpha",
    "types" and "network". The other arguments are those of `Explorer`.

    >>> explorer = QuantizerExplorer(densities=[stats.norm(0), stats.norm(2)])
    >>> explorer.thresholds = [0.5, 1.5]
    >>> explorer.problem.symbols
    ('(-∞, 0.5]', '(0.5, 1.5]', '(1.5, ∞)')
    """

    TITLE = "Threshold quantizers"
    PRESETS = {
        name: Preset(title, note, sensor_problem(densities, [cuts], alpha=5, lam=0.05))
        for name, (title, note, densities, cuts) in SENSORS.items()
    } | menu("three sensors")
    SETTINGS = {
        "densities": Setting(None, _read_densities, _follow_densities, _write_densities, local=True),
        "moved": Setting(0, lambda value, _: whole_number(value, "moved", 0, limits.EDITOR_OUTPUTS), local=True),
    }
    PANELS = {
        "thresholds": Panel(
            "Thresholds", quantizer.backdrop, True, 160, ThresholdsView, depends=quantizer.backdrop_depends
        ),
        "sweep": Panel("Moving a threshold", quantizer.sweep, height=170),
        "alpha": Panel("More training", exponent.against_alpha, height=170),
        "types": Panel("Where errors come from", types.error_types, height=170),
        "network": NETWORK,
    }

    describe = staticmethod(quantizer.readout)

    def __init__(self, problem: Problem | None = None, *, densities: Any = None, **options: Any) -> None:
        if densities is not None:
            laws, _ = named_items(densities, "densities", problem and problem.hypotheses, HYPOTHESES)
            if problem is None:
                middle = np.mean([law.median for law in Density.each(laws)])
                problem = sensor_problem(densities, [[float(f"{middle:.4g}")]])
            is_from_code = all(isinstance(law, dict) for law in laws)  # which keeps them after the bars are edited
            if not is_from_code and Readings.of(self.admit(problem), Density.each(laws)).densities is None:
                raise InputError("problem was not cut from these densities. Build it with sensor_problem.")
        super().__init__(problem, densities=densities, **options)

    def solve(self, settings: Settings) -> Exponent:
        return f_alpha(settings.problem)

    @property
    def thresholds(self) -> Array:
        """Those of the channel on show; none if it is not a threshold quantizer. They can be assigned."""
        return quantizer.thresholds_of(self.state.settings)

    @thresholds.setter
    def thresholds(self, value: Any) -> None:
        with EDITING:
            settings = self.state.settings
            self.problem = quantizer.readings_of(settings).cut(settings.channel, value)
