"""Steps for nbgrader that keep one student's notebook from spoiling their own mark, or anyone else's."""

import copy
import csv
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, TextIO

import nbformat
from jupyter_client import KernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook, MissingEntry, Student, SubmittedNotebook
from nbgrader.converters import Autograde
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import Execute, NbGraderPreprocessor
from nbgrader.utils import is_solution
from traitlets import Integer, default
from traitlets.config import Config

from .exercise import normalised
from .task import ID_LOG

Resources = dict[str, Any]  # nbconvert's own type, whose entries are of any kind

FLAGS = "ddwidgets_flags"  # the key, in metadata, of the reasons for a person to look at a notebook
# nbgrader's own columns in their order, and then ours.
COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
    *("needs_manual_grade", "flags"),
)
ID_CELL = "student-id"
NEW_CELL = {
    "code": nbformat.v4.new_code_cell,
    "markdown": nbformat.v4.new_markdown_cell,
    "raw": nbformat.v4.new_raw_cell,
}
# The blank answer is not put back, since it would overwrite one that the student wrote in a cell of their own.
DELETED = {
    "code": "# This answer cell was deleted.",
    "markdown": "*This answer cell was deleted. The answer may be in a cell nearby.*",
}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A loop that prints until its time is up would otherwise write hundreds of megabytes.
MOST_OUTPUTS, LONGEST_TEXT = 100, 10_000


def configure(config: Config) -> None:
    """Add the steps to a course's `nbgrader_config.py`. What that file has already set is kept."""
    sanitizing = [RestoreCells, *Autograde.sanitize_preprocessors.default()]
    grading = list(Autograde.autograde_preprocessors.default())
    place = grading.index(Execute)
    grading[place : place + 1] = [ExecuteWhatCanRun, ReportFlags]  # before any step that may clear the flags
    config.Autograde.setdefault("exporter_class", ForgivingExporter)
    config.Autograde.setdefault("sanitize_preprocessors", sanitizing)
    config.Autograde.setdefault("autograde_preprocessors", grading)
    config.ExportApp.setdefault("plugin_class", ExportWithFlags)


class ForgivingExporter(NotebookExporter):
    """Reads a file that is no notebook as an empty one, so that its student still gets a mark and a flag."""

    def from_file(self, file_stream: TextIO, resources: Resources, **options: object) -> tuple[str, Resources]:
        try:
            notebook = nbformat.read(file_stream, as_version=4)
        except (ValueError, AttributeError, nbformat.ValidationError):
            notebook, resources["is_unreadable"] = nbformat.v4.new_notebook(), True
        return self.from_notebook_node(notebook, resources=resources, **options)


class RestoreCells(NbGraderPreprocessor):
    """Undo the duplicating, moving, deleting and retyping of cells, and lose nothing that the student wrote."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        names, course = resources["nbgrader"], self.parent.parent.coursedir
        folder = Path(course.format_path(course.release_directory, ".", names["assignment"]))
        given = folder / f"{names['notebook']}.ipynb"
        if not given.exists():
            raise FileNotFoundError(f"{given} is missing. Run: nbgrader generate_assignment {names['assignment']}")
        restored = nbformat.read(given, as_version=4)
        restored.cells = restore(restored.cells, nb.cells, names["student"])
        if resources.get("is_unreadable"):
            flag(restored, "The file cannot be read as a notebook.")
        return nbformat.v4.upgrade(restored), resources


def restore(given: list[NotebookNode], submitted: list[NotebookNode], student: str) -> list[NotebookNode]:
    """nbgrader's cells in their given order, with the student's answers in them and their other cells between."""
    frame = [cell for cell in given if _grade_id(cell)]
    places = [_place(cell, frame) for cell in submitted]
    unmoved = _unmoved(places, len(frame))
    answers: dict[int, list[NotebookNode]] = defaultdict(list)
    following: dict[int, list[NotebookNode]] = defaultdict(list)  # the student's cells after each of the frame's
    here = -1
    for position, (cell, place) in enumerate(zip(submitted, places, strict=True)):
        if place is not None and position in unmoved:
            here = place
        if place is None:
            following[here].append(_plain(cell))
        elif cell.source == frame[place].source:
            answers[place] += []  # there, but untouched
        elif is_solution(frame[place]):
            answers[place].append(cell)
            if place > here and cell.cell_type == "code":  # moved up, perhaps because the cells there need it
                following[here].append(_plain(cell))
        elif cell.cell_type == frame[place].cell_type:  # a locked cell that was edited, such as with an import
            following[here - (place == here)].append(_plain(cell))

    cells = following[-1]
    for place, cell in enumerate(frame):
        cells += _answered(cell, answers.get(place), student) if is_solution(cell) else [cell]
        cells += following[place]
    return cells


def _grade_id(cell: NotebookNode) -> str | None:
    entry = cell.get("metadata", {}).get("nbgrader")
    return entry.get("grade_id") if isinstance(entry, dict) else None


def _place(cell: NotebookNode, frame: list[NotebookNode]) -> int | None:
    """Which given cell this is, or is a copy of. Some editors drop metadata, but keep a cell's id or its text."""
    for key in (_grade_id, lambda each: each.get("id"), lambda each: each.source):
        matches = [place for place, each in enumerate(frame) if key(each) and key(each) == key(cell)]
        if len(matches) == 1:
            return matches[0]
    return None


def _unmoved(places: list[int | None], count: int) -> set[int]:
    """The positions of a long run of submitted cells that are still in their given order."""
    blocks = SequenceMatcher(None, places, list(range(count)), autojunk=False).get_matching_blocks()
    return {start + step for start, _, size in blocks for step in range(size)}


def _answered(blank: NotebookNode, copies: list[NotebookNode] | None, student: str) -> list[NotebookNode]:
    """An answer cell with what was written in each copy of it. Code runs copy by copy, and prose is joined."""
    answer = copy.deepcopy(blank)
    if not copies:
        if _grade_id(blank) == ID_CELL:
            answer.source = f"student_id = {student!r}  # no id was given, so this is the submitter's"
        elif copies is None:
            answer.source = DELETED.get(blank.cell_type, "")
        return [answer]
    if blank.cell_type == "code":
        answer.source = copies[-1].source
        return [*(NEW_CELL["code"](cell.source) for cell in copies[:-1]), answer]
    answer.source = "\n\n".join(dict.fromkeys(cell.source for cell in copies))
    if pictures := {name: data for cell in copies for name, data in cell.get("attachments", {}).items()}:
        answer.attachments = pictures
    return [answer]


def _plain(cell: NotebookNode) -> NotebookNode:
    """A cell's text and pictures, without outputs, tags or anything of nbgrader's."""
    kept = {"attachments": cell.attachments} if cell.cell_type == "markdown" and "attachments" in cell else {}
    return NEW_CELL.get(cell.cell_type, NEW_CELL["raw"])(cell.source, **kept)


class ExecuteWhatCanRun(Execute):
    """Executes like nbgrader, but starts again without any cell that kills the kernel or ignores an interrupt."""

    memory_limit = Integer(4, help="Gigabytes that a student's kernel may take, on Linux.").tag(config=True)

    @default("store_widget_state")
    def _no_widget_state(self) -> bool:
        return False  # feedback then shows each widget's picture

    @default("shutdown_kernel")
    def _kill_at_once(self) -> str:
        return "immediate"

    @default("extra_arguments")
    def _guards(self) -> list[str]:
        lines = ["get_ipython().ask_exit = lambda: None"]  # exit() would stop the kernel during the next cell
        if sys.platform == "linux":
            limit = self.memory_limit << 30
            lines += [f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({limit}, {limit})); del resource"]
        return [f"--IPKernelApp.exec_lines={line}" for line in lines]

    def preprocess(
        self, nb: NotebookNode, resources: Resources, km: KernelManager | None = None
    ) -> tuple[NotebookNode, Resources]:
        self._fatal: dict[int, str] = {}
        with tempfile.TemporaryDirectory() as folder:
            self._id_log = Path(folder, "ids")
            self._id_log.touch()
            while not self._runs_through(nb, resources):
                self.log.warning("A cell stopped the kernel. Running the notebook again without it.")
            ids = {json.loads(line) for line in self._id_log.read_text(encoding="utf-8").splitlines()}
        _flag_ids(nb, ids, resources["nbgrader"]["student"])
        if self._fatal or _has_error(nb, "CellTimeoutError"):
            flag(nb, "A cell ran out of time or stopped the kernel. The other cells were marked.")
        return nb, resources

    def setup_kernel(self, env: Mapping[str, str] = os.environ, **options: object) -> AbstractContextManager[None]:
        # OpenBLAS reserves memory for each core, which on a large server would use up the limit.
        ours = {ID_LOG: str(self._id_log), "OPENBLAS_NUM_THREADS": "1"}
        return super().setup_kernel(env={**env, **ours}, **options)

    def _runs_through(self, nb: NotebookNode, resources: Resources) -> bool:
        known = len(self._fatal)
        try:
            super().preprocess(nb, resources)
        except (DeadKernelError, CellTimeoutError):
            if len(self._fatal) == known:  # no cell is to blame
                raise
            return False
        return True

    def preprocess_cell(self, cell: NotebookNode, resources: Resources, index: int) -> tuple[NotebookNode, Resources]:
        if index in self._fatal:
            text = f"This cell was left out, because it {self._fatal[index]}."
            cell.outputs = [nbformat.v4.new_output("error", ename="CellLeftOut", evalue=text, traceback=[text])]
            return cell, resources
        try:
            return super().preprocess_cell(cell, resources, index)
        except (DeadKernelError, CellTimeoutError) as error:
            self._fatal[index] = "stops the kernel" if isinstance(error, DeadKernelError) else "never ends"
            raise

    def output(
        self, outs: list[NotebookNode], msg: dict[str, Any], display_id: str | None, cell_index: int
    ) -> NotebookNode | None:
        content = msg["content"]
        if len(outs) >= MOST_OUTPUTS and msg["msg_type"] != "error":
            return None
        if msg["msg_type"] == "stream":
            content["text"] = content["text"][:LONGEST_TEXT]
        content.get("data", {}).pop(WIDGET_VIEW, None)
        return super().output(outs, msg, display_id, cell_index)


def _has_error(nb: NotebookNode, name: str) -> bool:
    return any(output.get("ename") == name for cell in nb.cells for output in cell.get("outputs", []))


def _flag_ids(nb: NotebookNode, ids: set[str], student: str) -> None:
    """The answers are marked on the numbers of the id that was typed, and a person decides what a wrong id means."""
    for other in sorted(ids - {normalised(student)}):
        flag(nb, f"The notebook uses the id {other[:80]!r}, but {student!r} submitted it.")
    if _has_error(nb, "SetupError"):
        flag(nb, "The notebook gives no valid id, so its checks could not run.")


def flag(nb: NotebookNode, reason: str) -> None:
    """Note a reason for a person to look at a notebook."""
    nb.metadata.setdefault(FLAGS, []).append(reason)


def _literal(text: str) -> str:
    """Text in which neither Markdown nor HTML finds any markup."""
    return "".join(c if c.isalnum() or c in " ,." else f"&#{ord(c)};" for c in text)


class ReportFlags(NbGraderPreprocessor):
    """Raise formgrader's flag on a notebook, and give the reasons at its top."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        names = resources["nbgrader"]
        if reasons := nb.metadata.get(FLAGS):
            self.log.warning("FLAGGED %s, %s: %s", names["assignment"], names["student"], " ".join(reasons))
            # A course may have nbgrader clear the metadata of the notebook and its code, but never that of prose.
            text = f"> **Flagged.** {_literal(' '.join(reasons))}"
            nb.cells.insert(0, nbformat.v4.new_markdown_cell(text, metadata={FLAGS: reasons}))
            with Gradebook(names["db_url"]) as book:
                book.find_submission_notebook(names["notebook"], names["assignment"], names["student"]).flagged = True
                book.db.commit()
        return nb, resources


class ExportWithFlags(CsvExportPlugin):
    """nbgrader's table of marks, with two more columns: whether a person has yet to mark, and any flags.

    The rows are made here, since nbgrader quotes nothing, and a comma in a name would shift its columns.
    """

    def export(self, gradebook: Gradebook) -> None:
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        assignments = [each for each in gradebook.assignments if _is_chosen(each.name, self.assignment)]
        students = [each for each in gradebook.students if _is_chosen(each.id, self.student)]
        rows = [self._row(gradebook, assignment, student) for assignment in assignments for student in students]
        with path.open("w", encoding="locale", errors="backslashreplace") as file:
            table = csv.DictWriter(file, COLUMNS, lineterminator="\n")
            table.writeheader()
            table.writerows(rows)

    def _row(self, gradebook: Gradebook, assignment: Assignment, student: Student) -> dict[str, object]:
        row = {
            "assignment": assignment.name,
            "duedate": assignment.duedate,
            "student_id": student.id,
            "last_name": student.last_name,
            "first_name": student.first_name,
            "email": student.email,
            "max_score": assignment.max_score,
        }
        try:
            submission = gradebook.find_submission(assignment.name, student.id)
        except MissingEntry:
            return row | {"raw_score": 0.0, "late_submission_penalty": 0.0, "score": 0.0, "needs_manual_grade": False}
        return row | {
            "timestamp": submission.timestamp,
            "raw_score": submission.score,
            "late_submission_penalty": submission.late_submission_penalty,
            "score": max(0.0, submission.score - submission.late_submission_penalty),
            "needs_manual_grade": submission.needs_manual_grade,
            "flags": " ".join(reason for notebook in submission.notebooks for reason in self._reasons(notebook)),
        }

    def _reasons(self, notebook: SubmittedNotebook) -> list[str]:
        course = self.parent.coursedir
        folder = course.format_path(course.autograded_directory, notebook.student.id, notebook.assignment.name)
        path = Path(folder, f"{notebook.name}.ipynb")
        if not path.exists():
            return [f"No {path.name} was marked. Was it handed in under another name?"]
        if not notebook.flagged:
            return []
        marked = nbformat.read(path, as_version=4)
        return marked.metadata.get(FLAGS) or marked.cells[0].metadata.get(FLAGS, ["Flagged in formgrader."])


def _is_chosen(name: str, chosen: list[object]) -> bool:
    """Whether a name passes one of the export's filters. An empty filter passes all."""
    return not chosen or name in map(str, chosen)
