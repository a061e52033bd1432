"""Undo and redo."""

import time
from collections import deque
from typing import Generic, TypeVar

State = TypeVar("State")
DEPTH = 200
PAUSE = 0.8  # seconds of stillness that end a slider's gesture, since a slider does not report its release


class History(Generic[State]):
    """Earlier and later states. All the changes of one gesture are undone together."""

    def __init__(self) -> None:
        self.past: deque[State] = deque(maxlen=DEPTH)
        self.future: list[State] = []
        self._gesture: object = None
        self._last = 0.0

    def record(self, old: State, gesture: object = None, timed: bool = False) -> None:
        """Note that `old` was just replaced, as part of a gesture or (with None) by itself."""
        now = time.monotonic()
        if gesture is None or gesture != self._gesture or (timed and now - self._last > PAUSE):
            self.past.append(old)
        self._gesture, self._last = gesture, now
        self.future.clear()

    def end_gesture(self) -> None:
        """Make the next change a step of its own."""
        self._gesture = None

    def back(self, current: State) -> State:
        """The state before `current`."""
        self.end_gesture()
        self.future.append(current)
        return self.past.pop()

    def forward(self, current: State) -> State:
        """The state that `back` last left."""
        self.past.append(current)
        return self.future.pop()
