"""Undo and redo."""

from collections import deque
from collections.abc import Hashable
from copy import copy
from typing import Generic, TypeVar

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
