"""Files that released versions saved open whole."""

import json
from pathlib import Path

import pytest

import ddwidgets as dd
from ddwidgets.coursework import Task

RELEASED = Path(__file__).parent / "data" / "released"
EXPECTED = json.loads((RELEASED / "expected.json").read_bytes())


@pytest.mark.parametrize(("name", "expected"), EXPECTED["problems"].items())
def test_problems(name, expected):
    problem = dd.Problem.load(RELEASED / name)
    assert dd.rejection_exponents(problem).value == pytest.approx([*map(float, expected["rejection_exponents"])])
    assert dd.Problem.from_json(problem.to_json()) == problem
    for field in expected.keys() - {"rejection_exponents"}:
        assert list(getattr(problem, field)) == expected[field]


@pytest.mark.parametrize(("name", "expected"), EXPECTED["explorers"].items())
def test_explorers(name, expected):
    explorer = getattr(dd, expected["explorer"])()
    explorer.open(RELEASED / name)
    assert explorer.problem == dd.Problem.load(RELEASED / name)
    assert json.loads(explorer.state.to_json()) == json.loads((RELEASED / name).read_bytes())
    found = {
        "explorer": lambda: type(explorer).__name__,
        "settings": lambda: {name: getattr(explorer, name) for name in expected["settings"]},
        "alpha": lambda: explorer.problem.alpha,
        "value": lambda: pytest.approx(explorer.result.value),
        "label": lambda: explorer.result.label,
        "training_rows": lambda: explorer.sensors.sizes.sum(),
        "test_rows": lambda: explorer.counts()[1].sum(),
    }
    assert {key: found[key]() for key in expected} == expected


@pytest.mark.parametrize(("name", "expected"), EXPECTED["keyed_tasks"].items())
def test_keyed_tasks(name, expected):
    assignment, student, key = name.split(":")
    assert Task(assignment, student, key=key).problem.distributions.tolist() == expected
