"""Draw several panels at once, so that the points that they ask for are solved in one batch."""

from collections.abc import Generator, Hashable, Mapping, Sequence

import numpy as np

from ..exponents.quantities import QUANTITIES, quantity_named
from ..model.batch import Chunk
from ..model.problem import Problem
from ..model.validation import Array
from ..solver import newton
from ..solver.program import ACCURACY
from .plot import Plot
from .scene import Drawing, Points

SWEPT = {"a": 1, "b": 1, "alpha": 0, "lam": 0}  # the fields that may vary, and the axes that each has in one problem

Slot = tuple[str, int]  # a panel's name, and which of its requests

# The relative width of a bracket that ends a solve. The value in it is right to second order: within a pixel.
PLOT_TOLERANCE = 0.01


class Batcher:
    """Answers panels' requests. It keeps each one's last answer, and its last iterate for a warm start."""

    def __init__(self) -> None:
        self._answers: dict[Slot, tuple[Hashable, bool, Array]] = {}
        self._starts: dict[Slot, Array] = {}

    def draw(self, drawings: Mapping[str, Plot | Drawing], draft: bool) -> dict[str, Plot]:
        """Run some drawings to their plots. In a draft, values are only as accurate as a plot needs."""
        plots = {name: plot for name, plot in drawings.items() if isinstance(plot, Plot)}
        running = {name: drawing for name, drawing in drawings.items() if isinstance(drawing, Generator)}
        answers: dict[Slot, Array] = {}
        turn = 0
        while running:
            requests = {}
            for name, drawing in list(running.items()):
                try:
                    requests[name, turn] = drawing.send(answers[name, turn - 1]) if turn else next(drawing)
                except StopIteration as finished:
                    plots[name] = finished.value
                    del running[name]
            answers = self._answer(requests, draft)
            turn += 1
        return {name: plots[name] for name in drawings}

    def _answer(self, requests: dict[Slot, Points], draft: bool) -> dict[Slot, Array]:
        groups: dict[tuple[str, Problem], dict[Slot, dict[str, Array]]] = {}
        keys = {}
        for slot, (quantity, problem, given) in requests.items():
            fields = _every_field(problem, given)
            group = (quantity_named(quantity, "quantity").name, problem.without(*SWEPT))
            keys[slot] = (group, *(field.tobytes() for field in fields.values()))
            last_key, was_draft, _ = self._answers.get(slot, (None, True, None))
            if last_key != keys[slot] or (was_draft and not draft):
                groups.setdefault(group, {})[slot] = fields
        for (quantity, problem), members in groups.items():
            for slot, values in zip(members, self._solve(quantity, problem, members, draft), strict=True):
                self._answers[slot] = (keys[slot], draft, values)
        return {slot: self._answers[slot][2].copy() for slot in requests}

    def _solve(
        self, quantity: str, problem: Problem, members: dict[Slot, dict[str, Array]], draft: bool
    ) -> list[Array]:
        sizes = [len(fields["lam"]) for fields in members.values()]
        together = {name: np.concatenate([fields[name] for fields in members.values()]) for name in SWEPT}
        if draft and any(sizes) and QUANTITIES[quantity].program:
            values, starts = track(quantity, problem, together, [self._starts.get(slot) for slot in members], sizes)
            self._starts.update(zip(members, starts, strict=True))
        else:
            values = QUANTITIES[quantity].certified(problem, **together).value
        return np.split(values, np.cumsum(sizes[:-1], dtype=int))


def _every_field(problem: Problem, given: Mapping[str, object]) -> dict[str, Array]:
    """All four fields, with one row for each point."""
    arrays = {name: np.asarray(given.get(name, getattr(problem, name)), float) for name in SWEPT}
    count = next((len(array) for name, array in arrays.items() if array.ndim > SWEPT[name]), 1)
    return {name: array if array.ndim > SWEPT[name] else array[None].repeat(count, 0) for name, array in arrays.items()}


def track(
    quantity: str, problem: Problem, fields: dict[str, Array], starts: Sequence[Array | None], sizes: Sequence[int]
) -> tuple[Array, list[Array]]:
    """A quantity's values at some points, to the accuracy of a plot, and where to start from the next time.

    Args:
        fields: a (n, K), b (n, K), alpha (n,) and lam (n,), which are trusted.
        starts: for each run of points, what the last call returned for it, or None.
        sizes: the number of points in each run.
    """
    state = QUANTITIES[quantity].program
    assert state is not None
    a, b = (np.ascontiguousarray(fields[name].T) for name in "ab")
    shared = (problem.distributions[..., None], problem.channel_stack[..., None])
    program = state(Chunk(*shared, a, b, fields["alpha"], fields["lam"]))
    warm = newton.no_warm_start(program)
    runs = np.split(warm, np.cumsum(sizes[:-1], dtype=int) * (program.size // sum(sizes)), axis=1)
    for run, start in zip(runs, starts, strict=True):
        if start is not None and start.shape == run.shape:
            run[:] = start

    found = newton.solve(program, warm, PLOT_TOLERANCE)
    shape = (sum(sizes), -1, program.rivals)
    values, lower, upper = (x.reshape(shape).min(-1) for x in (found.value, found.lower, found.upper))
    values = values if program.size > sum(sizes) else values[:, 0]
    still_open = (upper > lower * (1 + 2 * PLOT_TOLERANCE) + ACCURACY).any(1)
    if still_open.any():
        hard = {name: field[still_open] for name, field in fields.items()}
        values[still_open] = QUANTITIES[quantity].certified(problem, **hard).value
    return values, runs
