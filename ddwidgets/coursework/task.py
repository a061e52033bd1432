"""One student's copy of an assignment."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..model.validation import InputError
from . import answer_files
from .exercise import checked_id, digest, drawn, load
from .parts import Target, WrongAnswer, numeric

if TYPE_CHECKING:
    from ..widgets.component import Component
    from .keeping import KeptAnswer

MARKING = {"NBGRADER_EXECUTION": "autograde"}  # what nbgrader puts in the environment while it marks
ID_LOG = "DDWIDGETS_ID_LOG"  # if set, names a file that collects the ids whose answers were checked


class Task:
    """The numbers that a student's id seeds, with their checks.

    Args:
        assignment: "tilting", "training", "channels" or "network", or the path of a lecturer's file.
        student_id: case and outer spaces do not matter.
        key: a course's own word. Each key gives every id other numbers.

    Attributes:
        problem: the student's `Problem`, if the assignment has one.
        given: the other numbers that the assignment mentions.
        parts: the parts that can be checked, by name.

    >>> task = Task("tilting", "ada")
    >>> task.check("divergence", lambda p, q: np.sum(p * np.log2(p / q)))
    Traceback (most recent call last):
    ddwidgets.coursework.parts.WrongAnswer: That is in bits. Use natural logarithms.
    """

    def __init__(self, assignment: str | os.PathLike[str], student_id: str | int, *, key: str = "") -> None:
        self.assignment, draw = load(assignment)
        self.student_id = checked_id(student_id)
        self._digest = digest(self.assignment, self.student_id, str(key or ""))
        exercise = drawn(draw, self._digest)
        self.problem, self.given, self.parts = exercise.problem, exercise.given, exercise.parts

    def check(self, part: str, answer: object, *, hidden: bool = False) -> None:
        """Say that an answer is right, or raise `WrongAnswer` with a hint.

        For the `value` of a widget from `keep`, it checks what is saved now. `hidden` adds a function's hidden cases
        and prints nothing. They are always tried while nbgrader marks, so that the words agree with the mark.
        """
        if part not in self.parts:
            raise InputError(f"part is {part!r}. Use one of: {', '.join(self.parts)}.")
        if log := os.environ.get(ID_LOG):
            with open(log, "a", encoding="utf-8") as ids:
                print(json.dumps(self.student_id), file=ids)
        answer, origin = self._latest(part, answer)
        try:
            self.parts[part].judge(answer, hidden or MARKING.items() <= os.environ.items())
        except WrongAnswer as wrong:
            raise WrongAnswer(f"{wrong}{origin}") from None
        if not hidden:
            print(f"Correct.{origin}")

    def keep(self, name: str, component: "Component") -> "KeptAnswer":
        """Show a component whose value is saved beside the notebook at every change, and restored from there.

        If the part of that name is a `Target`, its score is shown too, and painted on a `ProportionSimplex`.
        """
        from .keeping import KeptAnswer  # imports the widgets, which checks do not need

        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"name is {name!r}, and goes into a file's name. Use letters, digits, _ and -.")
        part = self.parts.get(name)
        path = Path(f"answer-{name}-{self._digest[:8]}.json").resolve()
        return KeptAnswer(name, component, path, part if isinstance(part, Target) else None)

    def _latest(self, part: str, answer: object) -> tuple[object, str]:
        """The answer to judge, and for one that could be dragged, a line that says which it is."""
        if hasattr(answer, "component") and hasattr(answer, "value"):  # the widget itself
            answer = answer.value
        if isinstance(answer, answer_files.Dragged) and answer.path:
            saved = _saved(answer.path)
            return saved, f"\nThe answer saved in {answer.path.name} is {_shown(saved)}."
        if isinstance(self.parts[part], Target):
            return answer, f"\nThe answer given in your code is {_shown(answer)}."
        return answer, ""

    def __repr__(self) -> str:
        distributions = self.problem.distributions if self.problem else ()
        numbers = {f"P{j + 1}": row for j, row in enumerate(distributions)} | dict(self.given)
        lines = [f"  {name} = {np.asarray(value).tolist()}" for name, value in numbers.items()]
        return "\n".join([f"Assignment {self.assignment!r} for {self.student_id!r}", *lines])


def _saved(path: Path) -> object:
    """The answer in a file that the student should have."""
    try:
        return answer_files.read(path)
    except (FileNotFoundError, InputError):
        is_there = path.exists() or answer_files.set_aside(path).exists()
        raise WrongAnswer(
            f"No dragged answer is saved: {path.name} is {'damaged' if is_there else 'not beside the notebook'}. "
            "Dragging writes that file, and it must be handed in with the notebook."
        ) from None


def _shown(answer: object) -> str:
    return str(numeric(answer).round(4).tolist())
