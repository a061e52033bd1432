"""The explorer of threshold quantizers."""

from typing import Any

import ipywidgets as w
import numpy as np
from scipy import stats

from ..exponents.binary import bayes_exponent, f_alpha
from ..exponents.results import Exponent
from ..model.alignment import split
from ..model.densities import Density
from ..model.presets import Preset, menu
from ..model.problem import Problem
from ..model.readings import Readings
from ..model.sensors import sensor_problem
from ..model.validation import Array, InputError
from ..panels import chernoff, exponent, quantizer, types
from ..panels.plot import Plot, Unit
from ..widgets.base import reveal, row
from ..widgets.fields import button, choose
from ..widgets.thresholds import ThresholdSlider
from .base import Explorer, Figure
from .stage import PlotView, View, tab

MOST_THRESHOLDS = 11
SENSORS = {  # name: (title, note, densities, thresholds)
    "shifted": (
        "A shifted Gaussian",
        "The sign is the best bit for the Chernoff exponent, but not for the type-II exponent.",
        (stats.norm(-1), stats.norm(1)),
        [0.5],
    ),
    "wider": (
        "A wider Gaussian",
        "H2 differs only in spread. Both tails point to it, so one threshold wastes half the evidence.",
        (stats.norm(0, 1), stats.norm(0, 2.5)),
        [-1, 2],
    ),
    "lifetimes": (
        "Lifetimes",
        "Exponential lifetimes with means 1 and 3. Add thresholds and see how fast the gain dies away.",
        (stats.expon(scale=1), stats.expon(scale=3)),
        [1, 5],
    ),
}


class Thresholds(View):
    """The densities with one channel's thresholds on them."""

    def __init__(self, explorer: "QuantizerExplorer") -> None:
        self._explorer, guarded = explorer, explorer.message.guarded
        self.slider = ThresholdSlider(165, styled=False)
        self.menu = w.Dropdown(description="Channel")
        self.buttons = {
            "add": button("+ threshold", "Split the widest level", guarded(self._add)),
            "remove": button("− threshold", "Remove the threshold that moved last", guarded(self._remove)),
            "best": button("Best for this α and λ", "Maximise the exponent", guarded(self._best)),
        }
        super().__init__([self.slider, row(self.menu, *self.buttons.values())], "dd-stack")
        explorer.bind(self.slider, self._commit)
        explorer.quiet.watch(self.menu, guarded(self._pick))

    def follow(self, problem: Problem) -> None:
        explorer, slider = self._explorer, self.slider
        readings, thresholds = explorer.readings, explorer.thresholds
        choose(self.menu, problem.channel_names, explorer.channel)
        reveal(self.menu, len(problem.channels) > 1)
        slider.backdrop, slider.stops = quantizer.backdrop(readings), None if readings.densities else readings.edges
        slider.value = thresholds
        slider.redraw()
        most = MOST_THRESHOLDS if readings.densities else len(readings.edges)
        self.buttons["add"].disabled = len(thresholds) >= most
        self.buttons["remove"].disabled, self.buttons["best"].disabled = len(thresholds) < 2, not len(thresholds)

    def update(self) -> None:
        """It shows the problem alone, which `follow` has drawn."""

    def clear(self) -> None:
        """It shows no result."""

    def plots(self) -> dict[str, Plot | None]:
        return {"": self.slider.canvas.plot}

    def _pick(self, channel: int) -> None:
        self._explorer.channel = channel
        self._explorer.refresh()

    def _commit(self, thresholds: Array) -> None:
        self._explorer.moving = self.slider.active
        self._explorer.thresholds = thresholds

    def _add(self) -> None:
        readings, taken = self._explorer.readings, self._explorer.thresholds
        x, free = quantizer.axis(readings), np.setdiff1d(quantizer.stops(readings, 41), taken)
        room = np.abs(free[:, None] - np.append(taken, [x.low, x.high])).min(1)
        self._explorer.thresholds = np.append(taken, free[room.argmax()])

    def _remove(self) -> None:
        self._explorer.thresholds = np.delete(self._explorer.thresholds, self.slider.active)

    def _best(self) -> None:
        self._explorer.thresholds = quantizer.best_thresholds(self._explorer.readings, len(self._explorer.thresholds))


def sweep_view(explorer: "QuantizerExplorer") -> View:
    """The exponents as the threshold that moved last crosses the whole axis."""

    def make(problem: Problem, result: Exponent, unit: Unit) -> Plot:
        thresholds = explorer.thresholds
        return quantizer.sweep(explorer.readings, thresholds, min(explorer.moving, len(thresholds) - 1), unit)

    return PlotView(make, 165, explorer)


class QuantizerExplorer(Explorer):
    """Drag thresholds across two densities, or two distributions. `result` is `f_alpha(problem)`.

    `densities` are two frozen `scipy.stats` distributions, and the problem is then their `sensor_problem`.
    Any other problem is shown as bars, with thresholds between its symbols. Its panels are "thresholds",
    "sweep", "alpha" and "types". The other arguments are those of `Explorer`.

    >>> explorer = QuantizerExplorer(densities=[stats.norm(0), stats.norm(2)])
    >>> explorer.thresholds = [0.5, 1.5]
    >>> explorer.problem.symbols
    ('(-∞, 0.5]', '(0.5, 1.5]', '(1.5, ∞)')
    """

    TITLE = "Threshold quantizers"
    PRESETS = {
        name: Preset(title, note, sensor_problem(pair, [cuts], alpha=5, lam=0.05))
        for name, (title, note, pair, cuts) in SENSORS.items()
    } | menu("three sensors")
    PANELS = {
        "thresholds": ("", Thresholds),
        "sweep": ("Moving a threshold", sweep_view),
        "alpha": tab("More training", exponent.against_alpha, 165),
        "types": tab("Where errors come from", types.error_types, 165),
    }

    def __init__(self, problem: Problem | None = None, *, densities: Any = None, **options: Any) -> None:
        self.channel = self.moving = 0  # the channel whose thresholds are shown, and the one that moved last
        self._known = [Density.each(pair) for _, _, pair, _ in SENSORS.values()]
        self._readings: Readings | None = None
        if densities is not None:
            self.admit(sensor_problem(densities, [[0]]))
            self._known.insert(0, Density.each(split(densities)[1]))
            middle = float(f"{np.mean([density.median for density in self._known[0]]):.4g}")
            problem = self.admit(sensor_problem(densities, [[middle]]) if problem is None else problem)
            if Readings.of(problem, self._known[:1]).densities is None:
                raise InputError("problem was not cut from these densities. Build it with sensor_problem.")
        super().__init__(problem, **options)

    @property
    def readings(self) -> Readings:
        """The problem's symbols as positions on a line."""
        if self._readings is None or self._readings.problem is not self.problem:
            self._readings = Readings.of(self.problem, self._known)
            self.channel = min(self.channel, len(self.problem.channels) - 1)
        return self._readings

    @property
    def thresholds(self) -> Array:
        """Those of the channel on show; none if it is not a threshold quantizer. They can be assigned."""
        found = self.readings.thresholds(self.channel)
        return np.empty(0) if found is None else found

    @thresholds.setter
    def thresholds(self, value: Any) -> None:
        self.problem = self.readings.cut(self.channel, value)

    def solve(self, problem: Problem) -> Exponent:
        return f_alpha(problem)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        values = (bayes_exponent(self.problem), *chernoff.limits(self.problem))
        figures = [Figure("f_α", unit.show(self.result.value, 5), "accent", unit.name)]
        for name, result in zip(("Bayes", "Chernoff", "Stein"), values, strict=True):
            figures.append(Figure(name, unit.show(result.value)))
        return figures, exponent.meaning(self.problem, self.result, unit)
