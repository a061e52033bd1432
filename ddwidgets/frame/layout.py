"""The regions of an explorer's screen: the header and readout, the column of controls, and the stage of plots."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

import ipywidgets as w

from ..model.presets import Preset
from ..panels.batching import Batcher
from ..panels.panel import Panel, plot_names
from ..panels.plot import UNITS, Plot
from ..panels.scene import Readout, Scene
from ..widgets.base import Composite, Message, reveal, row, stack, toggle_class
from ..widgets.inputs import Scale, Toggles
from ..widgets.theme import text_colour, typeset
from .parts import Part, View
from .state import State

SCALES: dict[str, tuple[str, dict[str, Any]]] = {  # each one's label, and the arguments of its `Scale`
    "alpha": (
        "α",
        {"hint": "Training samples per test sample; the right end is ∞", "decades": (-2, 3), "end": math.inf},
    ),
    "lam": ("λ", {"hint": "The threshold, and the type-I exponent; the left end is 0", "decades": (-3, 1), "end": 0}),
    "n": ("n", {"hint": "The number of test samples", "decades": (0, 4), "whole": True}),
}
PAGES = ("distributions", "channels", "save")
CONTROLS = ("presets", "alpha", "lam", *PAGES)
MOST_COLUMNS = 5  # symbols or outputs that fit across the column at its usual width

Maker = Callable[[State, Message], Part]

FRAMES_A_TURN = 2  # a map costs the browser as much as two curves


class Tabs(Composite):
    """One page under a row of buttons. `make(name)` builds a page when first shown; `choose(name)` hears a click."""

    def __init__(self, make: Callable[[str], object], choose: Callable[[str], object], kind: str = "") -> None:
        self.pages: dict[str, Any] = {}
        self.current: Any = None
        self._make = make
        self._names: list[str] = []
        self.menu = Toggles(lambda index: choose(self._names[index]))
        self._holder = stack(kind=kind)
        super().__init__([self.menu, self._holder], "dd-stack dd-tabs")
        self.owns.append(self.pages)

    def page(self, name: str) -> Any:
        """A page, showing or not."""
        if name not in self.pages:
            self.pages[name] = self._make(name)
        return self.pages[name]

    def choose(self, titles: Mapping[str, str], wanted: str | None) -> str | None:
        """Offer some pages, and make the one that is wanted, or else the first, `current`. Returns its name."""
        self._names = list(titles)
        name = wanted if wanted in titles else next(iter(titles), None)
        self.current = None if name is None else self.page(name)
        self.menu.show(list(titles.values()), None if name is None else self._names.index(name))
        reveal(self.menu, len(titles) > 1)
        reveal(self, titles)
        return name

    def uncover(self) -> None:
        """Put the current page on screen. Doing this last means that it is never seen out of date."""
        children = () if self.current is None else (self.current,)
        if self._holder.children != children:
            self._holder.children = children


class Header(Part):
    """The title, the presets with the chosen one's note, the history, the unit and the lecture view."""

    def __init__(self, state: State, message: Message, title: str, presets: Mapping[str, Preset]) -> None:
        self._title, self._presets = title, presets
        super().__init__(state, message)

    def build(self) -> Iterable[w.Widget]:
        state = self.state
        self.presets = self.menu("Preset", self._choose_preset)
        self.undo = self.button("Undo", "Take back the last change (Ctrl+Z)", state.undo).add_class("dd-undo")
        self.redo = self.button("Redo", "Repeat the change that was taken back", state.redo).add_class("dd-redo")
        self.reset = self.button("Reset", "Return to how this explorer began", state.reset)
        self.units = Toggles(self.message.guarded(lambda index: state.change(unit=list(UNITS)[index])))
        self.lecture = self.button("Lecture", "Switch to or from large type and one plot", self._switch_view)
        self.note = w.HTML()
        title = w.HTML(f'<div class="dd-title">{typeset(self._title)}</div>', _dom_classes=["dd-grow"])
        tools = row(self.undo, self.redo, self.reset, self.units, self.lecture)
        return [row(title, self.presets, tools, kind="dd-header"), self.note]

    def follow(self, scene: Scene) -> None:
        settings, history = scene.settings, self.state.history
        if scene.draft and self.presets.index == 0 and self.redo.disabled and not self.undo.disabled:
            return  # nothing here can change until the release
        matches = (i + 1 for i, preset in enumerate(self._presets.values()) if preset.problem == scene.problem)
        self.presets.show(["Your own problem", *(preset.title for preset in self._presets.values())], next(matches, 0))
        self.undo.disabled, self.redo.disabled = not history.past, not history.future
        self.units.show(list(UNITS), list(UNITS).index(settings.unit))
        self.lecture.description = "Full view" if settings.lecture else "Lecture"
        is_offered = self._presets and "presets" not in scene.idle
        reveal(self.presets, is_offered)
        preset = self._presets.get(settings.preset) if is_offered else None
        self.note.value = (
            f'<div class="dd-note"><b>{escape(preset.title)}.</b> {typeset(preset.note)}</div>' if preset else ""
        )
        reveal(self.note, preset)

    def _choose_preset(self, index: int) -> None:
        if index:
            name = list(self._presets)[index - 1]
            self.state.load(self._presets[name].problem, preset=name)

    def _switch_view(self) -> None:
        self.state.change(lecture=not self.state.settings.lecture)


def readout_html(readout: Readout) -> str:
    """The numbers in large type, over their sentence."""
    spans = "".join(
        f'<span>{typeset(name)} <b style="color:{text_colour(role)}">{escape(text)}</b> '
        f"<small>{escape(small)}</small></span>"
        for name, text, role, small in readout.figures
    )
    return f'<div class="dd-values">{spans}</div><div class="dd-meaning">{escape(readout.sentence)}</div>'


class Controls(Part):
    """The column of controls: some of `SCALES`, then an explorer's `extras`, then its `pages`."""

    def __init__(
        self, state: State, message: Message, scales: Sequence[str], extras: Sequence[Maker], pages: Mapping[str, Maker]
    ) -> None:
        self._scales, self._extras, self._pages = scales, extras, pages
        super().__init__(state, message)
        self.add_class("dd-controls")
        reveal(self, scales or extras or pages)

    def build(self) -> Iterable[w.Widget]:
        state, message = self.state, self.message
        self.sliders = {
            name: Scale(message, partial(self._slide, name), state.pause, **SCALES[name][1]) for name in self._scales
        }
        self.extras = [make(state, message) for make in self._extras]
        turn = message.guarded(lambda name: state.change(page=name))
        self.tabs = Tabs(lambda name: self._pages[name](state, message), turn, "dd-scroll")
        self._holders = {name: stack(slider) for name, slider in self.sliders.items()}
        return [*self._holders.values(), *self.extras, self.tabs]

    def follow(self, scene: Scene) -> None:
        problem = scene.problem
        values = {"alpha": problem.alpha, "lam": problem.lam * scene.unit.per_nat, "n": scene.settings.get("n", 1)}
        for name, slider in self.sliders.items():
            slider.show(SCALES[name][0], values[name])
            reveal(self._holders[name], name not in scene.idle)
        for extra in self.extras:
            extra.follow(scene)
        if self.tabs.choose(
            {name: name.title() for name in self._pages if name not in scene.idle}, scene.settings.page
        ):
            self.tabs.current.follow(scene)
        self.tabs.uncover()
        is_wide = max(len(problem.symbols), *map(len, problem.output_names)) > MOST_COLUMNS
        toggle_class(self, "dd-roomy", is_wide and "channels" not in scene.idle)

    def _slide(self, name: str, value: float, gesture: Hashable) -> None:
        if name == "n":
            self.state.change(gesture, n=value)
            return
        per_nat = UNITS[self.state.settings.unit].per_nat if name == "lam" else 1
        self.state.edit(lambda problem: problem.replace(**{name: value / per_nat}), gesture)


class Painted(NamedTuple):
    """A plot on screen: what it depends on, whether it is a draft, and in which frame it was drawn."""

    plot: Plot
    depends: Hashable
    draft: bool
    frame: int


class Stage(Composite):
    """Draws the panels that are in view, and no others. In the lecture view every panel is on a tab."""

    def __init__(self, state: State, message: Message, panels: Mapping[str, Panel], batcher: Batcher) -> None:
        self._panels, self._batcher = panels, batcher
        self._in_view: dict[str, Panel] = {}
        self._painted: dict[str, Painted] = {}
        self._frame = 0

        def make(name: str) -> View:
            return (panels[name].view or View)(state, message, panels[name].height)

        self.tabs = Tabs(make, message.guarded(lambda name: state.change(tab=name)))
        self.main = w.HBox(_dom_classes=["dd-pair", "dd-main"])
        super().__init__([self.main, self.tabs], "dd-stack dd-panels")

    def view(self, name: str) -> View:
        """A panel's view, on screen or not."""
        return self.tabs.page(name)

    def names_in_view(self, scene: Scene) -> list[str]:
        """The names of the plots on screen."""
        return list(plot_names(self._in_view, scene.settings))

    def follow(self, scene: Scene) -> None:
        """Choose the panels to show, and bring their controls up to date."""
        main = [name for name, panel in self._panels.items() if panel.main and not scene.settings.lecture]
        titles = {name: panel.title for name, panel in self._panels.items() if name not in {*main, *scene.idle}}
        tab = self.tabs.choose(titles, scene.settings.tab)
        self._in_view = {name: self._panels[name] for name in [*main, *([tab] if tab else [])]}
        for name in self._in_view:
            self.view(name).follow(scene)
        if self.main.children != (views := tuple(map(self.view, main))):
            self.main.children = views
        reveal(self.main, main)

    def draw(self, scene: Scene) -> None:
        """Draw what is in view and out of date. All of it is solved in one batch."""
        self._frame += 1
        places = plot_names(self._in_view, scene.settings)
        depends = {name: self._depends(scene, *place) for name, place in places.items()}
        wanted = [name for name in places if not self._is_current(name, depends[name], scene.draft)]
        dear = [name for name in wanted if depends[name] is not None and name in self._painted]
        if scene.draft and dear and not scene.resting:
            waited_longest = min(dear, key=lambda name: self._painted[name].frame)
            turn = waited_longest if self._frame % FRAMES_A_TURN == 0 else None
            wanted = [name for name in wanted if name not in dear or name == turn]

        drawings = {}
        for name in wanted:
            panel, part = places[name]
            held = self._painted[name].plot if scene.draft and name in self._painted else None
            drawings[name] = self._panels[panel].drawing(scene._replace(held=held), part)
        for name, plot in self._batcher.draw(drawings, scene.draft).items():
            panel, part = places[name]
            self.view(panel).paint(part, plot)
            self._painted[name] = Painted(plot, depends[name], scene.draft, self._frame)
        self.tabs.uncover()

    def clear(self, scene: Scene) -> None:
        """Blank the panels that are in view."""
        self._painted.clear()
        for panel, part in plot_names(self._in_view, scene.settings).values():
            self.view(panel).paint(part, None)
        self.tabs.uncover()

    def _depends(self, scene: Scene, name: str, part: str) -> Hashable:
        depends = self._panels[name].depends
        return depends(scene, part) if depends else None

    def _is_current(self, name: str, depends: Hashable, draft: bool) -> bool:
        last = self._painted.get(name)
        return last is not None and depends is not None and depends == last.depends and (draft or not last.draft)
