"""Follow a quantity at many points while a problem is being dragged, to the accuracy of a plot."""

from collections.abc import Sequence

import numpy as np

from ..model.batch import Chunk
from ..model.problem import Problem
from ..model.validation import Array
from ..solver import newton
from ..solver.program import ACCURACY
from ..solver.starts import no_warm_start
from .quantities import QUANTITIES

# The relative width of a bracket that ends a solve. The value in it is right to second order: within a pixel.
PLOT_TOLERANCE = 0.01


def track(
    quantity: str, problem: Problem, fields: dict[str, Array], starts: Sequence[Array | None], sizes: Sequence[int]
) -> tuple[Array, list[Array]]:
    """A quantity's values at some points, and where to start from the next time.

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
    warm = no_warm_start(program)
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
