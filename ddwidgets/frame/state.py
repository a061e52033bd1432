"""An explorer without its screen: the settings, their history, their result, and their file."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from copy import copy
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from ..model.files import write_whole
from ..model.problem import FORMAT, SCREEN, Problem
from ..model.progress import task
from ..model.validation import InputError
from ..panels.scene import Scene, Settings
from ..solver.program import CertificationError
from ..widgets.traits import EDITING
from .settings import Schema, resolve

Step = TypeVar("Step")
DEPTH = 200  # steps that can be undone


class History(Generic[Step]):
    """Earlier and later states. All the changes of one gesture are undone together."""

    def __init__(self) -> None:
        self.past: deque[Step] = deque(maxlen=DEPTH)
        self.future: list[Step] = []
        self._gesture: Hashable = None
        self._future_before: list[Step] = []

    def copy(self) -> "History[Step]":
        """The same steps, in a history that later changes to this one leave alone."""
        twin = copy(self)
        twin.past, twin.future = self.past.copy(), self.future.copy()
        return twin

    def record(self, old: Step, gesture: Hashable = None) -> None:
        """Note that `old` was just replaced, as part of a gesture or (with None) by itself."""
        if gesture is None or gesture != self._gesture:
            self.past.append(old)
            self._future_before, self.future = self.future, []
        self._gesture = gesture

    def end_gesture(self) -> None:
        """Make the next change a step of its own."""
        self._gesture = None

    def forget_last(self) -> Step:
        """Take back the last `record`, as if that step had never been made, and return the state before it."""
        self.future = self._future_before
        return self.past.pop()

    def back(self, current: Step) -> Step:
        """The state before `current`."""
        self.end_gesture()
        self.future.append(current)
        return self.past.pop()

    def forward(self, current: Step) -> Step:
        """The state that `back` last left."""
        self.past.append(current)
        return self.future.pop()


class State:
    """Everything on screen. A change is checked and solved before anything is altered, under one lock.

    Attributes:
        result: what `solve` gives for the settings; None if it failed, and `failure` then says why.
        gesture: what identifies the drag that is going on, if one is.
        listeners: called after each change.
    """

    _notifying: ClassVar["State | None"] = None

    @task("Starting")
    def __init__(self, schema: Schema, solve: Callable[[Settings], object], given: Mapping[str, object]) -> None:
        self.schema = schema
        self.settings = self._first = resolve(schema, None, given)
        self.result: Any = None
        self.failure = ""
        self.gesture: Hashable = None
        self.history: History[Settings] = History()
        self.listeners: list[Callable[[], None]] = []
        self._solve = solve
        self._is_resting = False
        self._followers: set[State] = set()
        with EDITING:
            self._enter(self.settings, lambda: None)

    @property
    def scene(self) -> Scene:
        """The present moment, to draw from."""
        return Scene(self.settings, self.result, draft=self.gesture is not None, resting=self._is_resting)

    @task("Updating")
    def change(self, gesture: Hashable = None, /, **changes: object) -> None:
        """Change some settings. The changes of one `gesture` are drawn as drafts, and are one step to undo."""
        with EDITING:
            leader = State._notifying
            if gesture is None and leader and leader.gesture is not None:  # a linked explorer joins the drag
                gesture = leader.gesture
                leader._followers.add(self)
            self._step(resolve(self.schema, self.settings, changes), gesture)

    def edit(self, change: Callable[[Problem], Problem], gesture: Hashable = None, **changes: object) -> None:
        """Replace the problem with a function of it, with no other thread's edit in between."""
        with EDITING:
            self.change(gesture, problem=change(self.settings.problem), **changes)

    def pause(self, kind: str) -> None:
        """Note that the hand has come to "rest", or has ended its gesture with a "release" or a "cancel".

        A gesture that is cancelled, or that ends where it began, leaves nothing to undo.
        """
        with EDITING:
            if self.gesture is None:
                return
            followers, self._followers = self._followers - {self}, set()
            for follower in followers:
                follower.pause(kind)
            self._is_resting = kind == "rest"
            if self._is_resting:
                self._followers = followers
                self._notify()
                return
            self.gesture = None
            self.history.end_gesture()
            if kind == "cancel" or not self._differ(self.history.past[-1], "undone"):
                self._enter(self._looking_at(self.history.past[-1]), self.history.forget_last)
            else:
                self._notify()

    def undo(self) -> None:
        """Go back one step."""
        with EDITING:
            if self.history.past:
                self._enter(self._looking_at(self.history.past[-1]), lambda: self.history.back(self.settings))

    def redo(self) -> None:
        """Repeat the step that `undo` took back."""
        with EDITING:
            if self.history.future:
                self._enter(self._looking_at(self.history.future[-1]), lambda: self.history.forward(self.settings))

    def reset(self) -> None:
        """Return to the first settings. This is a step that can be undone."""
        with EDITING:
            self._step(self._looking_at(self._first))

    def load(self, problem: Problem, **changes: object) -> None:
        """Start afresh on another problem, without the settings that belonged to the last one."""
        local = {name: setting.default for name, setting in self.schema.items() if setting.local}
        self.change(problem=problem, **local | changes)

    def written(self) -> dict[str, Any]:
        """The settings other than the problem that differ from their defaults, as JSON."""
        settings = self.settings
        defaults = resolve(self.schema, None, {"problem": settings.problem})
        changed = [name for name in self.schema if settings[name] != defaults[name]]
        return {name: self.schema[name].write(settings[name], settings) for name in changed}

    def to_json(self) -> str:
        """The text of a problem file that holds the other settings too."""
        with EDITING:
            return FORMAT.dumps(self.settings.problem.to_record() | {SCREEN: self.written()})

    @task("Opening")
    def restore(self, text: str | bytes) -> list[str]:
        """Take the settings in a file's text, and return the names of those that only other explorers have."""
        fields = FORMAT.loads(text)
        saved = fields.pop(SCREEN, None)
        problem = Problem.from_record(fields)
        with EDITING:
            if saved is None:
                self.load(problem)
                return []
            try:
                known = {name: value for name, value in saved.items() if name in self.schema}
                settings = resolve(self.schema, None, known | {"problem": problem})
            except (AttributeError, KeyError, TypeError) as error:
                raise InputError(f"The file's settings are damaged ({error}). Choose another copy of it.") from None
            self._step(settings)
        return [name for name in saved if name not in known]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file. One already at `path` is replaced whole or not at all."""
        write_whole(path, self.to_json())

    def open(self, path: str | os.PathLike[str]) -> None:
        """Read a file. A bad one changes nothing."""
        self.restore(Path(path).read_bytes())

    def _differ(self, other: Settings, flag: str) -> bool:
        """Whether any setting that has a flag, such as "solved", is otherwise in `other`."""
        names = (name for name, setting in self.schema.items() if getattr(setting, flag))
        return any(self.settings[name] != other[name] for name in names)

    def _looking_at(self, settings: Settings) -> Settings:
        """Some settings, seen from where the user is looking now."""
        return settings.replace(**{name: self.settings[name] for name, own in self.schema.items() if not own.undone})

    def _step(self, new: Settings, gesture: Hashable = None) -> None:
        if self._differ(new, "undone"):
            self._enter(new, lambda: self.history.record(self.settings, gesture), gesture)
        elif new != self.settings:
            self._enter(new, lambda: None, self.gesture)

    def _enter(self, new: Settings, remember: Callable[[], object], gesture: Hashable = None) -> None:
        """Solve, then `remember` the step and move. Input that the solve refuses changes nothing."""
        result, failure, error = self.result, "", None
        try:
            if result is None or self._differ(new, "solved"):
                result = self._solve(new)
        except InputError:
            raise
        except BaseException as raised:
            result, failure, error = None, explain(raised), raised
        remember()
        self.settings, self.result, self.failure, self.gesture = new, result, failure, gesture
        self._is_resting = False
        self._notify()
        if error and not isinstance(error, CertificationError):
            raise error

    def _notify(self) -> None:
        outer = State._notifying
        State._notifying = outer or self
        try:
            for listener in self.listeners:
                listener()
        finally:
            State._notifying = outer


def explain(error: BaseException) -> str:
    """Why there is nothing to show."""
    return "Interrupted. Move any control to go on." if isinstance(error, KeyboardInterrupt) else f"No result. {error}"
