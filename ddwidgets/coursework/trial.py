"""Try an assignment on many ids before a class does."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from ..model.validation import InputError
from .course import read_notebook
from .parts import Function, Part, Target, WrongAnswer
from .task import MARKING, Task

MAGIC = re.compile(r"^[%!].*", re.MULTILINE)  # IPython's own lines, which plain Python cannot run
LEAST_DISTINCT = 0.5  # the share of ids with numbers of their own below which copying pays


@dataclass
class Trial:
    """What went wrong and for which ids, and the different sets of numbers that were drawn."""

    students: int
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    numbers: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        lines = [f"{self.students} ids drew {len(self.numbers)} different sets of numbers."]
        if len(self.numbers) < LEAST_DISTINCT * self.students:
            lines += ["Many students will share their numbers. Draw more of them, or from wider ranges."]
        lines += [f"For {len(ids)} of them, such as {ids[0]!r}: {fault}" for fault, ids in self.faults.items()]
        return "\n".join(lines + ["The model solution passes for all, and no slip does."] * (not self.faults))


def try_assignment(notebook: Path, students: int) -> Trial:
    """Run a source notebook for many ids as marking would, and try every right answer and every slip."""
    cells = {
        number: MAGIC.sub("", cell["source"])
        for number, cell in enumerate(read_notebook(notebook)["cells"], 1)
        if cell["cell_type"] == "code"
    }
    trial = Trial(students)
    with _copy_of(notebook.parent), _as_in_marking(), contextlib.redirect_stdout(None):
        for student in tqdm([f"s{number:03}" for number in range(students)], disable=None, leave=False):
            scope: dict[str, object] = {"__name__": "__main__", "display": print}
            faults = list(_run(cells, scope, student))
            tasks = [value for value in scope.values() if isinstance(value, Task)]
            if not tasks and not faults:
                raise InputError(f"{notebook} keeps no Task. Write task = Task(..., student_id) in a cell.")
            for task in tasks:
                trial.numbers.add(repr(task).partition("\n")[2] + repr(task.problem))
                faults += [f"part {name!r} {fault}" for name, part in task.parts.items() for fault in audit(part)]
            for fault in faults:
                trial.faults[fault].append(student)
    return trial


@contextlib.contextmanager
def _copy_of(folder: Path) -> Iterator[None]:
    """Work in a copy, so that no answer file is left among the sources."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        search_path, sys.path = sys.path, [copy, *sys.path]
        try:
            with contextlib.chdir(copy):
                yield
        finally:
            sys.path = search_path


@contextlib.contextmanager
def _as_in_marking() -> Iterator[None]:
    """Set nbgrader's variables, so that checks try their hidden cases."""
    before = dict(os.environ)
    os.environ.update(MARKING)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _run(cells: dict[int, str], scope: dict[str, object], student: str) -> Iterator[str]:
    """What fails in the model solution. After an error that is no wrong answer, the rest would only echo it."""
    for number, source in cells.items():
        try:
            exec(compile(source, f"cell {number}", "exec"), scope)
        except WrongAnswer as wrong:
            yield f"the model solution fails the check in cell {number}. {str(wrong).splitlines()[0]}"
        except Exception as error:
            yield f"cell {number} {_raised(error)}"
            return
        scope["student_id"] = student


def audit(part: Part) -> Iterator[str]:
    """Where a part would fail a right answer or pass a wrong one."""
    part = replace(part, may_use=None) if isinstance(part, Function) else part
    slips = {} if isinstance(part, Target) else part.slips
    try:
        if refusal := _refusal(part, part.right):
            yield f"refuses its own right answer. {refusal}"
        for text, slip in slips.items():
            if not _refusal(part, slip):
                yield f"passes the slip {text!r}. Turn such draws down, or add a case that shows it."
    except Exception as error:
        yield _raised(error)


def _refusal(part: Part, answer: object) -> str:
    try:
        part.judge(answer, hidden=True)
    except WrongAnswer as wrong:
        return str(wrong)
    return ""


def _raised(error: Exception) -> str:
    """An error, and the last line on the way to it that the lecturer wrote."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.endswith(".py") and not Path(frame.filename).is_absolute()]
    place = f" at line {own[-1].lineno} of {own[-1].filename}" if own else ""
    return f"raises {type(error).__name__}{place}: {error}"
