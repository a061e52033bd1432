"""The assignments as a student and as their author meet them: seeds, hints, own work and dragged answers."""

import hashlib
import json
import os
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ddwidgets as dd
from ddwidgets.__main__ import main
from ddwidgets.coursework import ASSIGNMENTS, Exercise, Function, Number, Target, Task, WrongAnswer, course
from ddwidgets.coursework.trial import try_assignment

from .assignments import SOURCES, cells
from .gestures import drag

RELEASED = Path(__file__).parent / "data" / "released"
# Of the numbers and answer files of the ids s0 to s99, as version 0.1.0 drew them.
FINGERPRINTS = {
    "tilting": "34002f75f685cec5",
    "training": "c5b86a6921e51d27",
    "channels": "a75fa406e629140f",
    "network": "3a65d7b35be77dc4",
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hint(task, part, answer, **options):
    with pytest.raises(WrongAnswer) as caught:
        task.check(part, answer, **options)
    assert caught.value._render_traceback_() == [str(caught.value)]
    return str(caught.value)


@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.parametrize(("most", "few"), [(60, 10), pytest.param(200, 25, marks=pytest.mark.long)])
def test_the_model_solution_passes_and_no_slip_does(name, most, few):
    students = few if name == "training" else most  # its solution takes a hundred solves
    trial = try_assignment(SOURCES[name], students)
    assert not trial.faults, str(trial)
    assert len(trial.numbers) > 0.98 * students


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_an_id_keeps_its_released_numbers_unless_there_is_a_key(name):
    tasks = [Task(name, f"s{number}") for number in range(100)]
    text = "".join(f"{t!r}{t.problem.lam}{t.problem.alpha}{t.problem.b.tolist()}{t._digest[:8]}" for t in tasks)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FINGERPRINTS[name]
    expected = json.loads((RELEASED / "expected.json").read_bytes())["tasks"][f"{name}:s001"]
    assert Task(name, " S001 ", key="").problem.distributions.tolist() == expected
    assert len({Task(name, "s001", key=key).problem for key in ("", "2027", "2028", "2027")}) == 3


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_ours_are_written_as_a_lecturers_would_be(name):
    copy = shutil.copy(Path(course.__file__).with_name("assignments") / f"{name}.py", ".")
    assert repr(Task(copy, "ada")) == repr(Task(name, "ada"))
    written = cells(SOURCES[name])[1]
    assert written["derivation"].metadata.nbgrader.points == written["derivation-question"].source.count("| 1 |") == 3


@pytest.mark.parametrize("student_id", ["...", "…", " ", "", None, ..., "???", ["ada"]])
def test_a_placeholder_is_no_id(student_id):
    with pytest.raises(dd.InputError, match="Type the id") as caught:
        Task("tilting", student_id)
    assert len(caught.value._render_traceback_()) == 1


def test_hints_name_the_slip_and_not_the_answer():
    task = Task("tilting", "ada")
    right = dd.hoeffding_exponent(task.problem).value
    for part, answer, words in (
        ("divergence", lambda p, q: np.sum(q * np.log(q / p)), "arguments of D are swapped"),
        ("divergence", lambda p, q: None, "return statement"),
        ("divergence", lambda p, q: p[9], "IndexError at the line"),
        ("divergence", lambda p: 0, "raised TypeError"),
        ("tilt", lambda p, q, s: p**s * q ** (1 - s), "sum to 1"),
        ("miss_exponent", right, "asks for a function"),
        ("hoeffding", right / np.log(2), "in bits"),
        ("hoeffding", right * 1.005, "more digits"),
        ("hoeffding", "text", "numeric"),
        ("hoeffding", 7, "Find the s"),
        ("chernoff", dd.renyi(*task.problem.distributions, 0.5) / 2, "s = 1/2"),
    ):
        assert words in hint(task, part, answer)
        assert f"{right:.2f}" not in hint(task, part, answer)
    assert "two outputs" in hint(Task("channels", "ada"), "channel", np.eye(5))
    assert "of the target" in hint(Task("network", "ada"), "shares", [1 / 3] * 3)
    assert "Give one" in hint(Task("network", "ada"), "shares", np.eye(3))


def test_marking_tries_the_hidden_cases_without_showing_them(monkeypatch, capsys):
    def divergence(p, q):
        print(p, q)
        warnings.warn("a grader would give this no marks", stacklevel=1)
        if not p.all():
            raise ValueError(p)
        return np.sum(p * np.log(p / q))

    task = Task("tilting", "ada")
    task.check("divergence", divergence)
    assert capsys.readouterr().err == ""
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    words = hint(task, "divergence", divergence)
    assert "fails on zeros in p" in words
    shown = words + capsys.readouterr().out
    assert "0.6 " not in shown
    assert "Correct" not in shown


def test_the_package_does_not_do_a_students_work():
    task = Task("training", "ada")

    def problem(p1, p2, **fields):
        return dd.Problem([p1, p2], **fields)

    for part, answer in (
        ("statistic", dd.gjs),
        ("statistic", lambda x, y, alpha: 1 * dd.gjs(x, y, alpha)),
        ("statistic", lambda x, y, alpha: dd.g_alpha(problem(x, y, alpha=alpha)).value),
        ("statistic", task.parts["statistic"].right),
        ("least_alpha", lambda p1, p2, lam: dd.alpha_0(problem(p1, p2, lam=lam))),
        ("exponent_at_zero", lambda p1, p2, alpha: dd.f_alpha(problem(p1, p2, alpha=alpha, lam=0)).value),
        ("training_needed", lambda p1, p2, lam, share: dd.required_alpha(problem(p1, p2, lam=lam), share=share)),
    ):
        assert "your own work" in hint(task, part, answer)
    assert "your own work" in hint(Task("tilting", "ada"), "divergence", dd.kl)
    assert "your own work" in hint(Task("channels", "ada"), "response", dd.randomised_response)


@given(st.floats(1e-3, 1e6), st.floats(-0.5, 0.5))
def test_a_number_passes_just_when_it_is_within_a_thousandth(right, error):
    part = Number(right, hint="No.")
    if abs(error) < 0.99e-3:
        assert part.judge(right * (1 + error)) is None
    elif abs(error) > 1.01e-3:
        with pytest.raises(WrongAnswer):
            part.judge(right * (1 + error))


def test_the_check_reads_what_is_saved(capsys):
    task = Task("network", "ada")
    simplex = task.keep("shares", dd.ProportionSimplex())
    assert simplex.component.field is not None
    assert "not beside the notebook" in hint(task, "shares", simplex.value)
    simplex.value = task.parts["shares"].right
    shares = simplex.value
    assert f"{dd.f_alpha(task.problem, a=shares):.4f}" in simplex.readout.value
    assert "✓" in simplex.readout.value
    task.check("shares", shares)
    assert capsys.readouterr().out.startswith("Correct.\nThe answer saved in answer-shares-")
    drag(simplex.component, {"point": [0, 0]})
    assert "✓" not in simplex.readout.value
    for answer in (shares, simplex):
        assert "is [1.0, 0.0, 0.0]" in hint(task, "shares", answer)
    task.check("shares", shares.tolist())
    assert "given in your code" in capsys.readouterr().out
    simplex.function = None
    assert simplex.component.field is None


def test_a_dragged_answer_is_restored_and_a_damaged_file_is_kept(tmp_path):
    task = Task("network", "ada")
    first = task.keep("shares", dd.ProportionSimplex())
    drag(first.component, {"point": [0.4, 0.4]})
    assert task.keep("shares", dd.ProportionSimplex()).value.tolist() == first.value.tolist() != [1 / 3] * 3
    (file,) = tmp_path.iterdir()
    assert json.loads(file.read_bytes()) == {"format": "ddwidgets.answer", "version": 1, "value": first.value.tolist()}
    file.write_text("{", encoding="utf-8")
    again = task.keep("shares", dd.ProportionSimplex())
    assert "could not be read" in again.message.text
    assert file.with_suffix(".damaged").read_text(encoding="utf-8") == "{"
    assert "is damaged" in hint(task, "shares", again.value)


def test_a_released_answer_file_opens():
    shutil.copy(RELEASED / "answer-shares-7f7b1f17.json", ".")
    assert Task("network", "s001").keep("shares", dd.ProportionSimplex()).value.tolist() == [0.2, 0.5, 0.3]


def run_command(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main(["assignment", *words, "--students=10"])
    return stopped.value.code, capsys.readouterr().out


def test_a_lecturer_starts_from_the_skeleton_and_is_told_what_is_wrong(capsys, tmp_path):
    main(["course", ".", "--key", 'spring "27'])
    status, said = run_command(capsys, "source/5-statistics")
    assert (status, "no slip does" in said) == (0, True)
    folder = tmp_path / "source" / "5-statistics"
    assert sorted(path.name for path in folder.iterdir()) == ["statistics-task.py", "statistics.ipynb"]
    assert all('key="spring \\"27")' in cells(path)[1]["setup"].source for path in tmp_path.glob("source/*/*.ipynb"))

    numbers = folder / "statistics-task.py"
    skeleton = numbers.read_text(encoding="utf-8")
    for old, new, words in (
        ("(1 - erasure) * forward,", "forward,", "passes the slip 'That leaves out the channel.'"),
        ("(1 - erasure) * forward,", "2 * forward,", "the model solution fails the check in cell 10"),
        ("forward < 0.2", "forwards < 0.2", "NameError at line 20 of statistics-task.py"),
        ("cases=[(p1, erasure)]", "cases=[p1]", "a tuple of arguments"),
    ):
        numbers.write_text(skeleton.replace(old, new), encoding="utf-8")
        status, said = run_command(capsys, str(folder))
        assert status == 1
        assert words in said


def test_a_trial_leaves_the_process_as_it_was(tmp_path):
    before = dict(os.environ), list(sys.path), Path.cwd()
    (tmp_path / "empty.ipynb").write_text('{"cells": []}', encoding="utf-8")
    with pytest.raises(dd.InputError, match="keeps no Task"):
        try_assignment(tmp_path / "empty.ipynb", 1)
    assert (dict(os.environ), sys.path, Path.cwd()) == before


def test_a_course_keeps_the_configuration_that_it_has(tmp_path):
    config = tmp_path / "nbgrader_config.py"
    config.write_text("c.Execute.timeout = 5", encoding="utf-8")
    for _ in range(2):
        main(["course", "."])
    assert config.read_text(encoding="utf-8").startswith("c.Execute.timeout = 5\n")
    assert config.read_text(encoding="utf-8").count("configure(c)") == 1


def test_an_authors_mistakes_are_named(tmp_path):
    for text, words in (
        ("x = 1", "no function draw"),
        ("def draw(rng): return 3", "returned a int"),
        ("def draw(rng): pass", "None 10,000 times"),
    ):
        (tmp_path / "mine.py").write_text(text, encoding="utf-8")
        with pytest.raises(dd.InputError, match=words):
            Task("mine.py", "ada")
    for build, words in (
        (lambda: Task("gone.py", "ada"), "same folder"),
        (lambda: Task("tilt", "ada"), "tilting, training"),
        (lambda: Exercise(parts={"one": 3}), "Use a Number"),
        (lambda: Function(abs, cases=[(1,)], hidden=[(2,)], hint=""), "its words"),
        (lambda: Target(abs, target=0, right=1, name="", hint=""), "positive"),
    ):
        with pytest.raises(dd.InputError, match=words):
            build()
