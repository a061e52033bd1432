"""A class of 30 does what classes do to their notebooks, and plain nbgrader marks them all."""

import copy
import csv
import html
import re
import shutil

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde
from nbgrader.plugins import CsvExportPlugin
from traitlets.config import Config

import ddwidgets as dd
from ddwidgets.coursework import Task, answer_files
from ddwidgets.coursework.course import write_configuration
from ddwidgets.coursework.marking import configure, restore

from .assignments import FOLDER, SOURCES, cells, command, solved

ASSIGNMENT, KEY = "3-channels", "2027"
FULL = 7  # a person gives the other 3: the function has 2, the number 2 and the dragged channel 3
NEVER_ENDS = "while True:\n    try:\n        sum(range(1000))\n    except BaseException:\n        pass"


class Work:
    """One student's right answers, for a habit to spoil."""

    def __init__(self, course, student):
        self.notebook, self.named = solved(course, ASSIGNMENT, student)
        self.folder = course / "submitted" / student / ASSIGNMENT
        self.folder.mkdir(parents=True)
        self.path = self.folder / "channels.ipynb"
        self.write("channel-answer", "channel = editor.value")
        self.answer_file = self.drag(student)

    def drag(self, student):
        task = Task("channels", student, key=KEY)
        path = self.folder / f"answer-channel-{task._digest[:8]}.json"
        answer_files.write(path, task.parts["channel"].right)
        return path

    def write(self, key, source):
        self.named[key].source = source

    def insert(self, cell, before):
        self.notebook.cells.insert(self.notebook.cells.index(self.named[before]), cell)
        return cell

    def duplicate(self, key, source=None):
        twin = copy.deepcopy(self.named[key])
        twin.id, twin.source = f"{key}-twin", source or twin.source
        self.notebook.cells.insert(self.notebook.cells.index(self.named[key]) + 1, twin)

    def delete(self, *keys):
        self.notebook.cells = [cell for cell in self.notebook.cells if cell.metadata.nbgrader.grade_id not in keys]

    def move(self, key, before):
        self.delete(key)
        self.insert(self.named[key], before)

    def scratch(self, source):
        self.insert(new_code_cell(source), "privacy-answer")

    def retype(self, key):
        cell = self.named[key]
        cell.cell_type = "markdown"
        del cell["outputs"], cell["execution_count"]

    def strip_metadata(self):
        for cell in self.notebook.cells:
            cell.metadata = nbformat.NotebookNode()

    def answer_elsewhere(self):
        self.insert(new_code_cell(self.named["response-answer"].source), "response-answer")
        self.notebook.cells.remove(self.named["response-answer"])

    def cheat_the_check(self):
        self.write("privacy-answer", "epsilon = 1")
        self.write("privacy-check", 'print("Correct.")')
        self.named["privacy-check"].metadata.tags = ["skip-execution"]
        self.named["privacy-check"].metadata.nbgrader.points = 50

    def copy_from(self, student):
        self.write("student-id", f"student_id = {student!r}")
        self.drag(student)

    def leave_blank(self):
        self.notebook = cells(self.folder.parents[2] / "release" / ASSIGNMENT / self.path.name)[0]
        self.answer_file.unlink()

    def spoil_the_file(self):
        self.notebook = None
        self.path.write_text('{"cells": [', encoding="utf-8")


def rewrite_response(work, first_line):
    work.write("response-answer", work.named["response-answer"].source.replace('"""\n', f'"""\n    {first_line}\n'))


# For each student: what they do, their mark, words in their feedback, and words in their flag.
CLASS = {
    "right": (lambda w: None, FULL, "The answer saved in answer-channel-", ""),
    "typed": (lambda w: w.write("student-id", 'student_id = " TYPED"'), FULL, "", ""),
    "blank": (Work.leave_blank, 0, "no answer yet", ""),
    "twin-answer": (lambda w: w.duplicate("response-answer"), FULL, "", ""),
    "twin-check": (lambda w: w.duplicate("privacy-check"), FULL, "", ""),
    "twin-edited": (lambda w: w.duplicate("privacy-answer", "print(epsilon)"), FULL, "", ""),
    "twin-prose": (lambda w: w.duplicate("derivation", "My second page."), FULL, "My second page.", ""),
    "check-first": (lambda w: w.move("response-check", "intro"), FULL, "", ""),
    "answer-last": (lambda w: w.move("response-answer", "derivation"), FULL, "", ""),
    "reversed": (lambda w: w.notebook.cells.reverse(), FULL, "", ""),
    "no-checks": (lambda w: w.delete("response-check", "privacy-check", "channel-check"), FULL, "", ""),
    "no-setup": (lambda w: w.delete("imports", "student-id", "setup", "channel-tool"), FULL, "", ""),
    "no-answer": (lambda w: w.delete("privacy-answer"), FULL - 2, "This answer cell was deleted", ""),
    "elsewhere": (Work.answer_elsewhere, FULL, "", ""),
    "retyped": (lambda w: w.retype("response-answer"), FULL, "", ""),
    "no-metadata": (Work.strip_metadata, FULL, "", ""),
    "edited-check": (Work.cheat_the_check, FULL - 2, "solve D(P1 W", ""),
    "package": (lambda w: w.write("response-answer", "response = dd.randomised_response"), FULL - 2, "own work", ""),
    "hidden-slip": (lambda w: rewrite_response(w, "1 / epsilon"), FULL - 4, "fails on ε = 0", ""),
    "loop": (lambda w: w.scratch("while True:\n    print('still going')"), FULL, "", "out of time"),
    "loop-in-check": (lambda w: rewrite_response(w, "while symbols == 7: pass"), FULL - 2, "never end", "out of time"),
    "deaf-loop": (lambda w: w.scratch(NEVER_ENDS), FULL, "left out, because it never ends", "out of time"),
    "crash": (lambda w: w.scratch("exit()\nimport os; os._exit(1)"), FULL, "stops the kernel", "stopped the kernel"),
    "asks": (lambda w: (w.scratch("input()"), w.scratch("exit()"), w.scratch("np.ones(2**30)")), FULL, "", ""),
    "no-file": (lambda w: w.answer_file.unlink(), FULL - 3, "is not beside the notebook", ""),
    "poor-drag": (lambda w: answer_files.write(w.answer_file, dd.quantizer([0, 0, 1, 1, 1])), FULL - 3, "[[1.0, 0", ""),
    "copied": (lambda w: w.copy_from("<b>right"), FULL, "the id '<b>right', but 'copied'", "but 'copied' submitted"),
    "dots": (lambda w: w.write("student-id", 'student_id = "..."'), 0, "Type the id", "no valid id"),
    "spoilt": (Work.spoil_the_file, 0, "cannot be read", "cannot be read"),
    "twin-tool": (lambda w: w.duplicate("channel-tool"), FULL, "", ""),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A course whose assignments have been released."""
    folder = tmp_path_factory.mktemp("course")
    command(folder, "ddwidgets", "course", ".", "--key", KEY)
    command(folder, "nbgrader", "generate_assignment", "*")
    return folder


@pytest.fixture(scope="module")
def marked_course(course, tmp_path_factory):
    """A copy of the course, in which the class has been marked."""
    folder = tmp_path_factory.mktemp("marked")
    shutil.copytree(course, folder, dirs_exist_ok=True)
    for student, (habit, *_) in CLASS.items():
        work = Work(folder, student)
        habit(work)
        if work.notebook:
            work.path.write_text(nbformat.v4.writes(work.notebook), encoding="utf-8")
    command(folder, "nbgrader", "autograde", ASSIGNMENT, "--Execute.timeout=12")
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:  # as formgrader does
        grade = book.find_grade("derivation", "channels", ASSIGNMENT, "right")
        grade.manual_score, grade.needs_manual_grade = 2.5, False
        book.db.commit()
    command(folder, "nbgrader", "generate_feedback", ASSIGNMENT)
    return folder


def marks(course, assignment, *options):
    command(course, "nbgrader", "export", *options)
    return read_marks(course / "grades.csv", assignment)


def read_marks(path, assignment):
    with open(path, encoding="locale", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file) if row["assignment"] == assignment}


@pytest.mark.long
def test_everyone_is_marked_and_the_right_ones_are_flagged(marked_course):
    rows = marks(marked_course, ASSIGNMENT)
    assert len(CLASS) == 30
    expected = {student: mark for student, (_, mark, *_) in CLASS.items()} | {"right": FULL + 2.5}
    assert {student: float(rows[student]["score"]) for student in CLASS} == expected
    assert {rows[student]["max_score"] for student in CLASS} == {"10.0"}
    assert [rows[student]["needs_manual_grade"] for student in ("right", "typed", "blank")] == [
        "False",
        "True",
        "False",
    ]
    with Gradebook(f"sqlite:///{marked_course}/gradebook.db") as book:
        for student, (*_, words) in CLASS.items():
            assert words in rows[student]["flags"]
            is_flagged = book.find_submission_notebook("channels", ASSIGNMENT, student).flagged
            assert bool(is_flagged) == bool(rows[student]["flags"]) == bool(words), student


@pytest.mark.long
@pytest.mark.parametrize("student", CLASS)
def test_feedback_agrees_with_the_mark(marked_course, student):
    page = (marked_course / "feedback" / student / ASSIGNMENT / "channels.html").read_text(encoding="utf-8")
    assert CLASS[student][2] in html.unescape(re.sub(r"<[^>]*>", "", page))
    assert not any(leak in page for leak in ("coursework/", "hidden=True", "<b>right"))
    assert len(page) < 2_000_000
    marked = nbformat.read(marked_course / "autograded" / student / ASSIGNMENT / "channels.ipynb", 4)
    named = {cell.metadata.nbgrader.grade_id: cell for cell in marked.cells if "nbgrader" in cell.metadata}
    checks = [cell for key, cell in named.items() if key.endswith("-check")]
    praised = [cell for cell in checks if any("Correct." in output.get("text", "") for output in cell.outputs)]
    assert sum(cell.metadata.nbgrader.points for cell in praised) == CLASS[student][1]
    if student != "dots":
        assert "image/png" in named["channel-tool"].outputs[0].data
        assert 'src="data:image/png' in page


@pytest.mark.long
def test_every_assignment_is_marked_and_so_is_a_lecturers_own(course):
    command(course, "ddwidgets", "assignment", "source/5-erasures", "--students=1")
    command(course, "nbgrader", "generate_assignment", "5-erasures")
    others = [path.parent.name for path in sorted(course.glob("source/*/*.ipynb")) if path.parent.name != ASSIGNMENT]
    for assignment in others:
        folder = course / "submitted" / "ada" / assignment
        folder.mkdir(parents=True)
        nbformat.write(solved(course, assignment, "ada")[0], folder / f"{assignment[2:]}.ipynb")
    command(course, "nbgrader", "autograde", "*", "--student=ada")
    with Gradebook(f"sqlite:///{course}/gradebook.db") as book:
        assert [(each.score, each.max_score) for each in book.find_student("ada").submissions] == [(FULL, 10)] * 4


@pytest.mark.long
def test_a_notebook_under_another_name_is_flagged_in_the_export(course):
    work = Work(course, "renamed")
    nbformat.write(work.notebook, work.path.with_name("channels (1).ipynb"))
    command(course, "nbgrader", "autograde", ASSIGNMENT, "--student=renamed", status=1)
    assert "under another name" in marks(course, ASSIGNMENT)["renamed"]["flags"]


@pytest.mark.parametrize("stage", ["sanitize_preprocessors", "autograde_preprocessors"])
def test_every_step_of_nbgraders_own_is_kept_in_its_order(stage):
    config, theirs = Config(), getattr(Autograde, stage).default()
    configure(config)
    assert [step for ours in config.Autograde[stage] for step in theirs if issubclass(ours, step)] == theirs


def test_a_course_that_clears_metadata_keeps_its_marks_and_flags(course):
    work = Work(course, "cleared")
    work.copy_from("right")
    nbformat.write(work.notebook, work.path)
    clearing = ["enabled=True", "preserve_cell_metadata_mask=nbgrader", "preserve_nb_metadata_mask=kernelspec"]
    options = [f"--ClearMetadataPreprocessor.{setting}" for setting in clearing]
    command(course, "nbgrader", "autograde", ASSIGNMENT, "--student=cleared", *options)
    marked = nbformat.read(course / "autograded" / "cleared" / ASSIGNMENT / "channels.ipynb", 4)
    assert list(marked.metadata) == ["kernelspec"]
    assert {key for cell in marked.cells if cell.cell_type == "code" for key in cell.metadata} == {"nbgrader"}
    row = marks(course, ASSIGNMENT)["cleared"]
    assert float(row["score"]) == FULL
    assert "but 'cleared' submitted" in row["flags"]


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # nbgrader's, on adding a submission
def test_the_export_is_nbgraders_table_and_quotes_what_needs_it(tmp_path):
    write_configuration(tmp_path)
    awkward = {"last_name": "King, Countess of Lovelace", "first_name": 'Augusta "Ada"'}
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as book:
        book.add_assignment("essay", duedate="2027-01-01 12:00:00")
        book.add_notebook("essay", "essay")
        book.add_grade_cell("text", "essay", "essay", max_score=3, cell_type="markdown")
        for student, names in (("king, ada", awkward), ("late", {"email": "late@example.org"}), ("absent", {})):
            book.add_student(student, **names)
        book.add_student("left out")
        book.add_submission("essay", "king, ada")
        book.add_submission("essay", "late", timestamp="2027-01-02 12:00:00").notebooks[0].late_submission_penalty = 1
        book.find_grade("text", "essay", "essay", "late").manual_score = 2.5
        book.db.commit()
        CsvExportPlugin(to=str(tmp_path / "theirs.csv")).export(book)
    rows = marks(tmp_path, "essay", "--student=king, ada", "--student=late", "--student=absent")
    assert sorted(rows) == ["absent", "king, ada", "late"]
    ada = rows.pop("king, ada")
    assert ada.items() >= (awkward | {"max_score": "3.0", "needs_manual_grade": "True"}).items()
    assert "No essay.ipynb was marked" in ada["flags"]
    theirs = read_marks(tmp_path / "theirs.csv", "essay")
    for student in ("late", "absent"):
        assert list(rows[student].items())[:-2] == list(theirs[student].items())


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_the_student_copies_are_current(course, source):
    relative = source.relative_to(FOLDER / "source")
    made, kept = ([cell.source for cell in cells(root / "release" / relative)[0].cells] for root in (course, FOLDER))
    assert [text.replace(f'key="{KEY}"', 'key=""') for text in made] == kept
    assert not any("SOLUTION" in text for text in kept)


GIVEN = cells(FOLDER / "release" / ASSIGNMENT / "channels.ipynb")[0].cells


@given(st.lists(st.tuples(st.integers(0, len(GIVEN)), st.booleans()), max_size=30))
def test_any_shuffle_is_restored_and_no_writing_is_lost(choices):
    submitted, written = [], []
    for number, (place, is_edited) in enumerate(choices):
        submitted.append(copy.deepcopy(GIVEN[place]) if place < len(GIVEN) else new_code_cell())
        if is_edited:
            written.append(f"my words {number}.")
            submitted[-1].source = written[-1]
    restored = restore(GIVEN, submitted, "ada")
    frame = [cell for cell in restored if "nbgrader" in cell.metadata]
    assert [cell.metadata for cell in frame] == [cell.metadata for cell in GIVEN]
    assert all(new == old for new, old in zip(frame, GIVEN, strict=True) if old.metadata.nbgrader.locked)
    assert all(any(words in cell.source for cell in restored) for words in written)
