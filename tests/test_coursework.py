"""The assignments: their seeds, their hints, and a whole round with real nbgrader."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbgrader.api import Gradebook

import ddwidgets as dd
from ddwidgets.coursework import ASSIGNMENTS, Task, WrongAnswer

from .gestures import drag

FOLDER = Path(__file__).parents[1] / "notebooks" / "assignments"
SOURCES = {path.stem: path for path in sorted(FOLDER.glob("source/*/*.ipynb"))}


def cells(path):
    notebook = nbformat.read(path, 4)
    return notebook, {cell.metadata.nbgrader.grade_id: cell for cell in notebook.cells}


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_model_solution_passes_for_500_students(name):
    code = [
        cell.source for key, cell in cells(SOURCES[name])[1].items() if cell.cell_type == "code" and "tool" not in key
    ]
    program = compile("\n".join(code).replace('"example"', "who"), name, "exec")
    problems = set()
    for number in range(500):
        exec(program, scope := {"who": f"s{number}", "print": lambda *_: None})
        problems.add(scope["task"].problem)
    assert len(problems) > 490


def test_an_id_always_gives_the_same_problem():
    assert Task("tilting", " Ada ").problem.distributions.tolist() == [[0.37, 0.1, 0.2, 0.33], [0.61, 0.25, 0.04, 0.1]]
    with pytest.raises(dd.InputError, match="empty"):
        Task("tilting", " ")


def test_hints_name_the_slip_and_not_the_answer():
    task = Task("tilting", "ada")
    right = dd.hoeffding_exponent(task.problem).value
    for part, answer, hint in (
        ("divergence", lambda p, q: dd.kl(q, p), "arguments of D are swapped"),
        ("divergence", lambda p, q: None, "return statement"),
        ("tilt", lambda p, q, s: p**s * q ** (1 - s), "sum to 1"),
        ("hoeffding", right / np.log(2), "in bits"),
        ("hoeffding", right * 1.005, "more digits"),
        ("hoeffding", "text", "numeric"),
        ("hoeffding", 7, "Find the s"),
        ("chernoff", dd.renyi(*task.problem.distributions, 0.5) / 2, "s = 1/2"),
    ):
        with pytest.raises(WrongAnswer, match=hint) as caught:
            task.check(part, answer)
        assert f"{right:.2f}" not in str(caught.value)
    with pytest.raises(WrongAnswer, match="two outputs"):
        Task("channels", "ada").check("channel", np.eye(5))
    with pytest.raises(WrongAnswer, match="of the target"):
        Task("network", "ada").check("shares", [1 / 3] * 3)


def test_a_dragged_answer_is_restored_and_a_damaged_file_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = Task("network", "ada")
    first = task.keep("shares", dd.ProportionSimplex())
    drag(first.component, {"point": [0.4, 0.4]})
    assert task.keep("shares", dd.ProportionSimplex()).value.tolist() == first.value.tolist() != [1 / 3] * 3
    (file,) = tmp_path.iterdir()
    assert json.loads(file.read_text(encoding="utf-8")) == {
        "format": "ddwidgets.answer",
        "version": 1,
        "value": first.value.tolist(),
    }
    file.write_text("{", encoding="utf-8")
    assert "could not be read" in task.keep("shares", dd.ProportionSimplex()).message.text
    assert file.with_suffix(".damaged").read_text(encoding="utf-8") == "{"


def test_a_round_with_nbgrader(tmp_path, monkeypatch):
    def run(*command):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr

    shutil.copytree(FOLDER / "source", tmp_path / "source")
    run("nbgrader", "generate_assignment", "*")
    for name, source in SOURCES.items():
        relative = source.relative_to(FOLDER / "source")
        blank, answers = cells(tmp_path / "release" / relative)
        assert [c.source for c in blank.cells] == [c.source for c in cells(FOLDER / "release" / relative)[0].cells]
        assert not any(word in cell.source for cell in blank.cells for word in ("SOLUTION", "hidden=True"))

        def hand_in(student, notebook=blank, relative=relative):
            path = tmp_path / "submitted" / student / relative
            path.parent.mkdir(parents=True)
            nbformat.write(notebook, path)
            return path.parent

        hand_in("blank")
        for key, cell in cells(source)[1].items():
            if cell.metadata.nbgrader.solution:
                answers[key].source = cell.source.replace('"example"', '"ada"')
        hand_in("right")
        if name == "tilting":  # passes the visible check, but not the hidden zeros
            answers["divergence-answer"].source = "def divergence(p, q):\n    return np.sum(p * np.log(p / q))"
            hand_in("slip")
        if name == "channels":  # the answer is only in the file that dragging left
            answers["channel-answer"].source = "channel = editor.value"
            monkeypatch.chdir(hand_in("dragged"))
            task = Task(name, "ada")
            editor = task.keep("channel", dd.ChannelEditor(np.full((5, 2), 0.5))).component
            for x, output in enumerate(dd.best_quantizer(task.problem, 2).outputs):
                drag(editor, {"row": x, "column": int(output), "value": 1})
    run("nbgrader", "autograde", "*")
    run("nbgrader", "generate_feedback", "1-tilting")
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as book:
        scores = {s.id: [(x.score, x.max_score) for x in s.submissions] for s in book.students}
    assert scores == {"right": [(10, 10)] * 4, "blank": [(0, 10)] * 4, "slip": [(8, 10)], "dragged": [(10, 10)]}
    assert "0 · ln 0" in (tmp_path / "feedback/slip/1-tilting/tilting.html").read_text(encoding="utf-8")
