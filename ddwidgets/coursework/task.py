"""One student's copy of an assignment."""

import hashlib
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from ..model.validation import InputError
from . import channels, network, tilting, training

ASSIGNMENTS = {"tilting": tilting, "training": training, "channels": channels, "network": network}


class Task:
    """The problem that a student's id seeds, with its checks. Case and outer spaces in the id do not matter.

    Attributes:
        problem: the student's `Problem`.
        given: the other numbers that the assignment mentions.

    >>> task = Task("tilting", "ada")
    >>> task.check("divergence", lambda p, q: np.sum(p * np.log2(p / q)))
    Traceback (most recent call last):
    ddwidgets.coursework.marking.WrongAnswer: That is in bits. Use natural logarithms.
    """

    def __init__(self, assignment: str, student_id: str | int) -> None:
        if assignment not in ASSIGNMENTS:
            raise InputError(f"assignment is {assignment!r}. Use one of: {', '.join(ASSIGNMENTS)}.")
        self.assignment = assignment
        self.student_id = unicodedata.normalize("NFKC", str(student_id)).strip().casefold()
        if not self.student_id or student_id is None:
            raise InputError("student_id is empty. Type your id between the quotes.")
        self._digest = hashlib.sha256(f"{assignment}:{self.student_id}".encode()).hexdigest()
        # RandomState's stream is frozen, so a student and the marker get one problem on any two NumPy versions.
        rng, exercise = np.random.RandomState(list(bytes.fromhex(self._digest))), None
        while exercise is None:  # each assignment turns down draws that would not be well posed
            exercise = ASSIGNMENTS[assignment].draw(rng)
        self.problem, self.given, self._parts = exercise.problem, exercise.given, exercise.parts

    def check(self, part: str, answer: Any, *, hidden: bool = False) -> None:
        """Say that an answer is right, or raise `WrongAnswer` with a hint. `hidden` tries harder cases."""
        if part not in self._parts:
            raise InputError(f"part is {part!r}. Use one of: {', '.join(self._parts)}.")
        self._parts[part](answer, hidden)
        if not hidden:
            print("Correct.")

    def keep(self, name: str, component: Any) -> Any:
        """Show a component whose value is saved beside the notebook at every change, and restored from there."""
        from .keeping import KeptAnswer  # imports the widgets, which checks do not need

        return KeptAnswer(name, component, Path(f"answer-{name}-{self._digest[:8]}.json").resolve())

    def __repr__(self) -> str:
        lines = [f"Assignment {self.assignment!r} for {self.student_id!r}"]
        numbers = {f"P{j + 1}": row for j, row in enumerate(self.problem.distributions)} | self.given
        return "\n".join(lines + [f"  {name} = {np.asarray(value).tolist()}" for name, value in numbers.items()])
