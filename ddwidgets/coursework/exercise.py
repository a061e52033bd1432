"""What an assignment draws for one student, and how that student's id seeds it."""

import hashlib
import json
import os
import runpy
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Integral
from pathlib import Path

import numpy as np

from ..model.problem import Problem
from ..model.validation import Array, InputError
from .parts import ForTheStudent, Numeric, Part

ASSIGNMENTS = ("tilting", "training", "channels", "network")
MOST_DRAWS = 10_000  # the fussiest of ours keeps one draw in a few dozen
LEAST_PERCENT = 3  # keeps every logarithm moderate, and every bar tall enough to see


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """One student's numbers, and the parts that are checked. An assignment's `draw(rng)` returns one.

    Args:
        parts: a `Number`, a `Function` or a `Target` under each name that the notebook passes to `Task.check`.
        problem: the student's `Problem`, if there is one.
        given: any other numbers that the questions mention.
    """

    parts: Mapping[str, Part]
    problem: Problem | None = None
    given: Mapping[str, Numeric] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, part in self.parts.items():
            if not isinstance(part, Part):
                raise InputError(f"parts[{name!r}] is a {type(part).__name__}. Use a Number, a Function or a Target.")


def distribution(rng: np.random.RandomState, symbols: int) -> Array:
    """A random distribution in whole percentages, each at least 3, which a student can copy without rounding.

    >>> distribution(np.random.RandomState(0), 3)
    array([0.28, 0.42, 0.3 ])
    """
    if not 1 <= symbols <= 100 // LEAST_PERCENT:
        raise InputError(f"symbols is {symbols}. Use 1 to {100 // LEAST_PERCENT}.")
    spare = rng.multinomial(100 - LEAST_PERCENT * symbols, rng.dirichlet(np.ones(symbols)))
    return (LEAST_PERCENT + spare) / 100


Draw = Callable[[np.random.RandomState], Exercise | None]


class SetupError(ForTheStudent, InputError):
    """The id is not one, or the assignment cannot be found."""


def load(assignment: str | os.PathLike[str]) -> tuple[str, Draw]:
    """The name and the `draw` of one of our assignments, or of a lecturer's file."""
    if assignment in ASSIGNMENTS:
        return str(assignment), import_module(f".assignments.{assignment}", __package__).draw
    path = Path(assignment)
    if path.suffix != ".py":
        raise SetupError(f"assignment is {str(path)!r}. Use a file's name with .py, or: {', '.join(ASSIGNMENTS)}.")
    if not path.is_file():
        raise SetupError(f"{path} is missing. It comes with the notebook, and must be in the same folder.")
    draw = runpy.run_path(str(path)).get("draw")
    if not callable(draw):
        raise SetupError(f"{path} has no function draw(rng). Define one that returns an Exercise.")
    return path.stem, draw


def normalised(student_id: object) -> str:
    """An id without what a keyboard or a habit may add to it: case, outer spaces and wide characters."""
    return unicodedata.normalize("NFKC", str(student_id)).strip().casefold()


def checked_id(student_id: object) -> str:
    """A normalised id that is no placeholder."""
    if not isinstance(student_id, str | Integral) or not any(c.isalnum() for c in normalised(student_id)):
        raise SetupError(
            f"student_id is {student_id!r}, which is empty or no id. "
            "Type the id that your course gave you between the quotes, and run both cells again."
        )
    return normalised(student_id)


def digest(name: str, student_id: str, key: str) -> str:
    """What seeds a student's numbers and names their answer files."""
    text = json.dumps([name, student_id, key]) if key else f"{name}:{student_id}"
    return hashlib.sha256(text.encode()).hexdigest()


def drawn(draw: Draw, seed: str) -> Exercise:
    """The first exercise that an assignment does not turn down."""
    # RandomState's stream is frozen, so a student and the marker get one problem on any two NumPy versions.
    rng = np.random.RandomState(list(bytes.fromhex(seed)))
    for _ in range(MOST_DRAWS):
        if isinstance(exercise := draw(rng), Exercise):
            return exercise
        if exercise is not None:
            raise InputError(f"draw returned a {type(exercise).__name__}. Return an Exercise, or None to draw again.")
    raise InputError(f"draw returned None {MOST_DRAWS:,} times. Loosen its conditions, or add a missing return.")
