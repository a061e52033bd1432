"""The frame of every explorer: a state, the parts that show it, and traits that mirror it."""

import os
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import ipywidgets as w
import pandas as pd
from traitlets import TraitError

from ..model import limits
from ..model import validation as check
from ..model.alignment import Nested
from ..model.presets import Preset
from ..model.problem import Problem, require_problem
from ..model.validation import InputError
from ..panels.panel import Panel
from ..panels.plot import Plot
from ..panels.scene import Readout, Scene, Settings
from ..solver.program import CertificationError
from ..widgets.base import Message, Pictured, stack, toggle_class
from ..widgets.theme import stylesheet
from ..widgets.traits import EDITING, Proposed, Proposing, Traits
from .editors import ChannelsPage, DistributionsPage
from .exports import Exports
from .layout import CONTROLS, SCALES, Controls, Header, Maker, Stage, readout_html
from .saving import SavePage
from .settings import COMMON, Schema, Setting, one_of, resolve
from .state import State, explain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ValidatedState(State):
    """A state whose every step, from code, a control or a file, first passes the explorer's `@validate` methods."""

    def __init__(self, schema: Schema, owner: "Explorer", given: Traits) -> None:
        self._owner = owner
        super().__init__(schema, owner.solve, given)

    def checkpoint(self) -> Callable[[], None]:
        """A function that returns to this moment, and leaves nothing to undo."""
        moment = self.settings, self.result, self.failure, self.history.copy()

        def restore() -> None:
            self.settings, self.result, self.failure, self.history = moment
            self._notify()

        return restore

    def _step(self, new: Settings, gesture: Hashable = None) -> None:
        names = [name for name in self._owner.proposed() if name in new]
        changes = {name: new[name] for name in names if new[name] is not self.settings[name]}
        altered = self._owner.validated(changes)
        super()._step(resolve(self.schema, new, altered) if altered else new, gesture)


class Explorer(Proposing, Pictured):
    """Controls beside plots, bound to one `problem`. A subclass gives `TITLE`, `PANELS`, `solve` and `describe`.

    Args:
        problem: where to start, and where Reset returns to. Default: the explorer's first preset.
        controls: the controls to show, from "presets", "alpha", "lam", "distributions", "channels" and
            "save". Default: all.
        panels: the panels to show, from the explorer's `PANELS`. Default: all.
        unit: "nats" or "bits", on screen only.
        lecture: whether to start in the view with large type and one plot.
        options: the other settings, as `code` writes them, and what any ipywidgets box takes, such as `layout`.
    """

    TITLE: ClassVar[str]
    PANELS: ClassVar[Mapping[str, Panel]]
    PRESETS: ClassVar[Mapping[str, Preset]] = {}
    SETTINGS: ClassVar[Schema] = {}  # beside those that every explorer has
    EXTRAS: ClassVar[Sequence[Maker]] = ()  # controls of its own, which go under the sliders
    PAGES: ClassVar[Mapping[str, Maker]] = {}  # tabs of its own, which go before the other controls' tabs
    HYPOTHESES: ClassVar[int] = 2  # the most that it takes

    problem = Proposed(help="The problem on show.")
    result = Proposed(help="The problem's solution; None if it could not be certified.", read_only=True)
    unit = Proposed(help="The unit on screen. The API is always in nats.")
    lecture = Proposed(help="Whether the view has large type and one plot.")

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        controls: Sequence[str] | None = None,
        panels: Sequence[str] | None = None,
        unit: str = "nats",
        lecture: bool = False,
        **options: Any,
    ) -> None:
        chosen = {"controls": _chosen(controls, CONTROLS, "controls"), "panels": _chosen(panels, self.PANELS, "panels")}
        if problem is None and self.PRESETS:
            problem = next(iter(self.PRESETS.values())).problem
        schema = self._schema()
        given = {name: options.pop(name) for name in schema if name in options}
        given |= {"problem": problem, "unit": unit, "lecture": lecture}
        self.state = ValidatedState(schema, self, given)
        super().__init__(kind="dd dd-explorer", **options)
        try:
            if altered := self.validated(self.state.settings):
                self.state = ValidatedState(schema, self, given | altered)
        except (InputError, TraitError):
            self.close()
            raise
        self.message, self.readout = Message(), w.HTML(_dom_classes=["dd-readout"])
        stated = {name: chosen[name] for name, own in (("controls", controls), ("panels", panels)) if own is not None}
        shown = {name: self.PANELS[name] for name in chosen["panels"]}
        self._exports = Exports(self.state, shown, type(self), stated)
        self._lay_out(chosen["controls"], shown)
        self._trait_values |= {name: self.current(name) for name in self.proposed()}
        self.state.listeners += [self._refresh, self.announce]
        with EDITING:
            self._refresh()

    def solve(self, settings: Settings) -> Any:
        """The `result` for some settings."""
        raise NotImplementedError

    def describe(self, scene: Scene) -> Readout:
        """The numbers of the readout, and a sentence on what they mean."""
        raise NotImplementedError

    def idle(self, settings: Settings) -> set[str]:
        """The controls and panels that have no effect under some settings."""
        return set()

    @classmethod
    def admit(cls, problem: object) -> Problem:
        """The problem, if this explorer can show it."""
        problem = require_problem(problem)
        m, symbols = problem.distributions.shape
        if m > cls.HYPOTHESES == 2:
            raise InputError(
                f"The problem has {m} hypotheses, but this explorer compares two. "
                "Keep two of them, or open it in the Rejection explorer (RejectionExplorer)."
            )
        outputs, field = [len(names) for names in problem.output_names], "The problem"
        check.at_most(m, cls.HYPOTHESES, field, "hypotheses")
        check.at_most(symbols, limits.BARS, field, "symbols")
        check.at_most(len(outputs), limits.SHARES, field, "channels")
        check.at_most(max(outputs), limits.EDITOR_OUTPUTS, field, "outputs on one channel")
        check.at_most(sum(outputs), limits.EXPLORER_OUTPUTS, field, "outputs")
        return problem

    def edit(self, **changes: Nested) -> None:
        """Change some fields of the problem, or other settings such as `n`, as one step."""
        settings = {name: changes.pop(name) for name in self.state.schema if name in changes}
        with EDITING:
            self.state.change(**settings | {"problem": settings.get("problem", self.problem).replace(**changes)})

    def undo(self) -> None:
        """Go back one change, or one whole drag."""
        self.state.undo()

    def redo(self) -> None:
        """Repeat the change that `undo` took back."""
        self.state.redo()

    def reset(self) -> None:
        """Return to how the explorer began. This can be undone too."""
        self.state.reset()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that is on screen to a file, which `Problem.load` can read too."""
        self.state.save(path)

    def open(self, path: str | os.PathLike[str] | None = None) -> None:
        """Restore what `save` wrote, or show a problem file. A bad file changes nothing."""
        if path is None:  # ipywidgets connects each new widget to the browser by this name
            super().open()
        else:
            self.state.open(path)

    def plots(self) -> dict[str, Plot]:
        """The data of every plot, by name, including those on tabs that are not showing."""
        return self._exports.plots()

    def figure(self, panel: str | None = None) -> "Figure":
        """A matplotlib figure of one plot, or of all, drawn from the same data as the screen."""
        return self._exports.figure(panel)

    def table(self, panel: str) -> pd.DataFrame:
        """The numbers behind one plot."""
        return self._exports.table(panel)

    def code(self) -> str:
        """Python that rebuilds this explorer, with exactly its present problem and settings."""
        return self._exports.code()

    def current(self, name: str) -> Any:
        with EDITING:
            return self.state.result if name == "result" else self.state.settings[name]

    def propose(self, name: str, value: object) -> None:
        self.state.change(**{name: value})

    def checkpoint(self) -> Callable[[], None]:
        return self.state.checkpoint()

    def close(self) -> None:
        """Free this widget and every widget in it."""
        if hasattr(self, "state"):
            self.state.listeners.clear()
        super().close()

    def _schema(self) -> Schema:
        def name(value: object, _: Settings) -> str | None:  # one that is not on offer shows the first that is
            return None if value is None else str(value)

        return {
            "problem": Setting(None, lambda value, _: self.admit(value), lambda old, _: old.problem, solved=True),
            **COMMON,
            **self.SETTINGS,
            "preset": Setting(None, name, local=True),
            "tab": Setting(None, name, undone=False),
            "page": Setting(None, name, undone=False),
        }

    def _lay_out(self, controls: Sequence[str], panels: Mapping[str, Panel]) -> None:
        state, message = self.state, self.message
        makers: dict[str, Maker] = {
            "distributions": partial(DistributionsPage, most=self.HYPOTHESES),
            "channels": ChannelsPage,
            "save": partial(SavePage, exports=self._exports),
        }
        pages = dict(self.PAGES) | {name: make for name, make in makers.items() if name in controls}
        scales = [name for name in SCALES if name in controls or name in self.SETTINGS]
        self.header = Header(state, message, self.TITLE, self.PRESETS if "presets" in controls else {})
        self.controls = Controls(state, message, scales, self.EXTRAS, pages)
        self.stage = Stage(state, message, panels, self._exports.batcher)
        right = stack(self.readout, message, self.stage, kind="dd-stage")
        self.children = [self.header, w.HBox([self.controls, right], _dom_classes=["dd-body"]), stylesheet()]

    def _refresh(self) -> None:
        """Bring the screen up to date. On any failure, nothing out of date stays in view."""
        scene, readout = self.state.scene._replace(idle=self.idle(self.state.settings)), ""
        toggle_class(self, "dd-lecture", scene.settings.lecture)
        try:
            for part in (self.header, self.controls, self.stage):
                part.follow(scene)
            if scene.result is None:
                self.stage.clear(scene)
            else:
                self.readout.value = readout = readout_html(self.describe(scene))
                self.stage.draw(scene)
            self.message.say(self.state.failure)
        except BaseException as error:
            self.stage.clear(scene)
            self.message.say(explain(error))
            if not isinstance(error, CertificationError):
                raise
        finally:
            if not readout:
                self.readout.value = ""

    def _snapshot(self) -> tuple[list[Plot], str]:
        scene = self.state.scene
        if scene.result is None:
            return [], self.message.text
        numbers = (f"{name} {text}" for name, text, *_ in self.describe(scene).figures)
        plots = self._exports.plots(self.stage.names_in_view(scene))
        return list(plots.values()), f"{self.TITLE}:   {'    '.join(numbers)}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.problem!r})"


def _chosen(names: Sequence[str] | None, known: Collection[str], field: str) -> list[str]:
    chosen = known if names is None else [names] if isinstance(names, str) else dict.fromkeys(names)
    return [one_of(field, known)(name, Settings({})) for name in chosen]
