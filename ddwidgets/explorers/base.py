"""The frame of every explorer: one problem, its history, its result, and the parts that show them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, ClassVar, NamedTuple

import ipywidgets as w
import pandas as pd
import traitlets

from ..model import validation as check
from ..model.presets import Preset
from ..model.problem import Problem
from ..model.validation import InputError
from ..panels.plot import UNITS, Plot, Unit
from ..solver.program import CertificationError
from ..widgets import channel, distribution, simplex
from ..widgets.base import Component, Message, Pictured, row, stack
from ..widgets.fields import Quiet, button
from ..widgets.theme import colour, stylesheet, typeset
from .controls import CONTROLS, Controls
from .history import History
from .stage import Stage, View

MAX_HYPOTHESES = 6
MAX_OUTPUTS_IN_ALL = 512


class Figure(NamedTuple):
    """One number of the readout."""

    name: str
    text: str
    colour: str = "ink"
    small: str = ""


class Explorer(Pictured):
    """Controls beside plots, bound to one `problem`.

    Args:
        problem: where to start, and where Reset returns to. Default: the explorer's first preset.
        controls: the controls to show, from "presets", "alpha", "lam", "distributions", "channels" and
            "save". Default: all.
        panels: the panels to show, from the explorer's `PANELS`. Default: all.
        unit: "nats" or "bits", on screen only.
    """

    TITLE: ClassVar[str]
    PRESETS: ClassVar[dict[str, Preset]]
    PANELS: ClassVar[dict[str, tuple[str, Callable[[Any], View]]]]  # name: (tab's title, maker)
    HYPOTHESES: ClassVar[int] = 2  # the most that it takes

    problem = traitlets.Any(help="The problem on show.")
    result = traitlets.Any(read_only=True, help="The problem's solution; None if it could not be certified.")
    unit = traitlets.Enum(list(UNITS), "nats", help="The unit on screen. The API is always in nats.")

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        controls: Sequence[str] | None = None,
        panels: Sequence[str] | None = None,
        unit: str = "nats",
    ) -> None:
        first = self.admit(next(iter(self.PRESETS.values())).problem if problem is None else problem)
        controls = _chosen(controls, CONTROLS, "controls")
        panels = _chosen(panels, tuple(self.PANELS), "panels")
        _chosen([unit], tuple(UNITS), "unit")
        super().__init__(kind="dd dd-explorer")
        self.problem, self.unit, self._first = first, unit, first
        self.history: History[Problem] = History()
        self.message, self.readout, self.quiet = Message(), w.HTML(), Quiet()
        self.dragged: Component | None = None
        self._slider: str | None = None
        self._travelling = self._stale = False
        self.controls = Controls(self, controls)
        self.stage = Stage(self, {name: self.PANELS[name] for name in panels})
        right = stack(self.readout, self.message, self.stage, kind="dd-stage")
        self.owns.append(self.controls)
        columns = [self.controls, right] if self.controls.children else [right]
        self.children = [
            self._header("presets" in controls),
            w.HBox(columns, _dom_classes=["dd-body"]),
            stylesheet(),
        ]
        self.observe(self._on_problem, "problem")
        self.observe(lambda _: self.refresh(), "unit")
        self.refresh()

    def solve(self, problem: Problem) -> Any:
        """The `result` of a problem."""
        raise NotImplementedError

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        """The numbers of the readout, and a sentence on what they mean."""
        raise NotImplementedError

    def extra_controls(self) -> list[w.Widget]:
        """Controls of this explorer's own, which go under the sliders."""
        return []

    def arguments(self) -> dict[str, Any]:
        """The keywords that, with the problem, rebuild what is on screen."""
        return {} if self.unit == "nats" else {"unit": self.unit}

    @classmethod
    def admit(cls, problem: Any) -> Problem:
        """The problem, if this explorer can show it."""
        if not isinstance(problem, Problem):
            raise InputError(f"problem is a {type(problem).__name__}. Build one with Problem(distributions, channels).")
        m, symbols = problem.distributions.shape
        if m > cls.HYPOTHESES == 2:
            raise InputError(
                f"distributions has {m} hypotheses, but {cls.__name__} compares two. Pick a pair with "
                "problem.replace(distributions=problem.distributions[[0, 1]]), or use RejectionExplorer."
            )
        outputs, field = [matrix.shape[1] for matrix in problem.channels], "A problem for an explorer"
        check.at_most(m, cls.HYPOTHESES, field, "hypotheses")
        check.at_most(symbols, distribution.MAX_BARS, field, "symbols")
        check.at_most(len(outputs), simplex.MAX_SHARES, field, "channels")
        check.at_most(max(outputs), channel.MAX_OUTPUTS, field, "outputs on one channel")
        check.at_most(sum(outputs), MAX_OUTPUTS_IN_ALL, field, "outputs")
        return problem

    @traitlets.validate("problem")
    def _check_problem(self, proposal: Any) -> Problem:
        return self.admit(proposal.value)

    def edit(self, **changes: Any) -> None:
        """Change some fields of the problem."""
        self.problem = self.problem.replace(**changes)

    def undo(self) -> None:
        """Go back one change, or one whole drag."""
        if self.history.past:
            self._travel(self.history.back(self.problem))

    def redo(self) -> None:
        """Repeat the change that `undo` took back."""
        if self.history.future:
            self._travel(self.history.forward(self.problem))

    def reset(self) -> None:
        """Return to the first problem. This can be undone too."""
        self.problem = self._first

    def plots(self) -> dict[str, Plot]:
        """The data of every plot, by name, including those on tabs that are not showing."""
        return self.stage.plots()

    def figure(self, panel: str | None = None) -> Any:
        """A matplotlib figure of one plot, or of all, drawn from the same data as the screen."""
        from ..panels import paper  # imports matplotlib, which is slow

        return paper.figure([self._plot(panel)] if panel else list(self.plots().values()))

    def table(self, panel: str) -> pd.DataFrame:
        """The numbers behind one plot."""
        return pd.DataFrame(self._plot(panel).table)

    def code(self) -> str:
        """Python that rebuilds this explorer, with exactly its present problem."""
        options = "".join(f", {name}={value!r}" for name, value in self.arguments().items())
        call = f"dd.{type(self).__name__}(problem{options})"
        return f"import ddwidgets as dd\n\nproblem = {self.problem.to_code()}\n{call}\n"

    def _plot(self, panel: str) -> Plot:
        if self.result is None:
            raise InputError("There is no result to export. Change the problem first.")
        _chosen([panel], self.stage.plot_names(self.problem), "panel")
        return self.stage.plots(panel.split()[0])[panel]

    def bind(self, component: Component, commit: Callable[[Any], None]) -> None:
        """Let a component edit the problem. While it is dragged, maps are coarser and undo sees one step."""

        def changed(value: Any) -> None:
            try:
                commit(value)
            except InputError:
                self.refresh()  # the component goes back to the value that still holds
                raise

        def held(change: Any) -> None:
            self.dragged = component if change.new else None
            self.history.end_gesture()
            if not change.new:
                self.refresh(solve=self._stale)

        self.quiet.watch(component, changed)
        component.observe(held, "dragging")

    @contextmanager
    def sliding(self, name: str | None) -> Iterator[None]:
        """Mark the changes inside as one step of a slider's gesture."""
        self._slider = name
        try:
            yield
        finally:
            self._slider = None

    def refresh(self, solve: bool = True) -> None:
        """Bring the result and the screen up to date. On any failure, nothing out of date stays in view."""
        unit, self._stale = UNITS[self.unit], True
        try:
            if solve:
                self.set_trait("result", self.solve(self.problem))
            self.show_controls(unit)
            self._show_readout(*self.describe(unit))
            self.stage.update()
            self._stale = False
            self.message.say()
        except BaseException as error:
            self.set_trait("result", None)
            self.readout.value = ""
            self.show_controls(unit)
            self.stage.clear()
            stopped = isinstance(error, KeyboardInterrupt)
            self.message.say("Interrupted. Move any control to go on." if stopped else f"No result. {error}")
            if not isinstance(error, CertificationError):
                raise

    def _on_problem(self, change: Any) -> None:
        if not self._travelling:
            self.history.record(change.old, self.dragged or self._slider, timed=self.dragged is None)
        self.refresh()

    def _travel(self, problem: Problem) -> None:
        self._travelling = True
        try:
            self.problem = problem
        finally:
            self._travelling = False
            self.show_controls(UNITS[self.unit])

    def _header(self, presets: bool) -> w.HBox:
        guarded = self.message.guarded
        titles = [(preset.title, name) for name, preset in self.PRESETS.items()]
        self.presets = w.Dropdown(options=[("Your own problem", ""), *titles], description="Preset")
        self.units = w.ToggleButtons(options=list(UNITS), value=self.unit)
        self.buttons = {
            "undo": button("Undo", "Take back the last change", guarded(self.undo)),
            "redo": button("Redo", "Repeat the change that was taken back", guarded(self.redo)),
            "reset": button("Reset", "Return to the first problem", guarded(self.reset)),
        }
        self.quiet.watch(self.presets, guarded(self._load_preset))
        self.quiet.watch(self.units, guarded(lambda unit: setattr(self, "unit", unit)))
        title = w.HTML(f'<div class="dd-title">{typeset(self.TITLE)}</div>', _dom_classes=["dd-grow"])
        self.owns.append(self.presets)
        menu = [self.presets] if presets else []
        return row(title, *menu, *self.buttons.values(), self.units, kind="dd-header")

    def _load_preset(self, name: str) -> None:
        if name:
            self.problem = self.PRESETS[name].problem
            self.message.say(self.PRESETS[name].note, "note")

    def show_controls(self, unit: Unit) -> None:
        """Make every control show the present state."""
        with self.quiet():
            self.presets.value = next((name for name in self.PRESETS if self.PRESETS[name].problem == self.problem), "")
            self.units.value = self.unit
            self.buttons["undo"].disabled = not self.history.past
            self.buttons["redo"].disabled = not self.history.future
            self.controls.show(self.problem, unit)
            self.stage.follow(self.problem)

    def _show_readout(self, figures: list[Figure], sentence: str) -> None:
        spans = "".join(
            f'<span>{typeset(name)} <b style="color:{colour(role)}">{escape(text)}</b> '
            f"<small>{escape(small)}</small></span>"
            for name, text, role, small in figures
        )
        self.readout.value = f'<div class="dd-values">{spans}</div><div class="dd-meaning">{escape(sentence)}</div>'

    def _snapshot(self) -> tuple[list[Plot], str]:
        if self.result is None:
            return [], self.message.text
        numbers = (f"{name} {text}" for name, text, *_ in self.describe(UNITS[self.unit])[0])
        return self.stage.plots_in_view(), f"{self.TITLE}:   {'    '.join(numbers)}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.problem!r})"


def accuracy(lower: float, upper: float, unit: Unit) -> str:
    """The unit, and how far from the value the truth can be."""
    if lower == upper:
        return unit.name
    return f"{unit.name}, proved to {unit.show(max(1.5 * (upper - lower), 1e-15), 1)}"


def _chosen(names: Sequence[str] | None, known: tuple[str, ...], field: str) -> tuple[str, ...]:
    chosen = known if names is None else (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
    for name in chosen:
        if name not in known:
            raise InputError(f"{field} has {name!r}. Choose from: {', '.join(known)}.")
    return chosen
