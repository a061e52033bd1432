"""Find the α at which an increasing quantity reaches a target, with a bracket made of certified solves."""

from collections.abc import Callable

import numpy as np

from ..model.batch import Chunk
from ..model.validation import Array
from ..solver import newton
from ..solver.backends import Backend, solve
from ..solver.program import ACCURACY, CertificationError, Program

LARGEST = 1e18  # past this, α times the square of a rounding error would show in the value
ROUNDS = 60


def crossing(
    state: Callable[[Chunk], Program], chunk: Chunk, target: Array, backend: Backend
) -> tuple[Array, Array, Array]:
    """The least α at which a program's value passes `target`, as (value, lower, upper); `inf` if none does.

    Each round solves just below and just above a guess, and moves the guess by Newton's method.
    """
    size = max(chunk.size, len(target))
    target = np.broadcast_to(target, size)
    ceiling = solve(state(chunk._replace(alpha=np.full(size, np.inf))), backend)[0].value
    never = (target >= ceiling) & (ceiling < np.inf)
    lower, upper = np.where(never, np.inf, 0), np.where(~never & (target == 0), 0, np.inf)
    value = lower.copy()
    index = np.flatnonzero(~never & (target > 0))
    with np.errstate(invalid="ignore"):
        guess = np.where(ceiling[index] < np.inf, target[index] / (ceiling[index] - target[index]), 1).clip(1e-6, 1e6)
    spread = np.full(len(index), 0.4 * ACCURACY)
    for _ in range(ROUNDS):
        if not len(index):
            return value, lower, upper
        goal, alpha = target[index], guess * np.exp([-spread, spread])
        program = state(chunk.take(np.tile(index, 2))._replace(alpha=alpha.ravel()))
        found = newton.solve(program) if backend == "newton" else solve(program, backend)[0]  # open brackets bound too
        height, below, above = (x.reshape(2, -1) for x in found[:3])
        lower[index] = low = np.maximum(lower[index], np.where(above < goal, alpha, 0).max(0))
        upper[index] = high = np.minimum(upper[index], np.where(below >= goal, alpha, np.inf).min(0))

        # The envelope theorem: the slope in ln α is the training samples' share of the Lagrangian.
        slope = (program.weights[1] * found.marginals[1]).sum(0).reshape(2, -1).mean(0)
        with np.errstate(all="ignore"):
            mean = height.mean(0)
            step = _newton_step(mean, slope, goal, ceiling[index])
            needed = np.fmin(np.fmax(2 * (above - below).max(0) / slope, 0.4 * ACCURACY), 1)
            better = guess * np.exp(np.where(np.isnan(step), np.where(mean < goal, 3, -3), step.clip(-12, 12)))
            value[index] = np.clip(better, low, high)
            done = high <= low * np.exp(2.01 * np.minimum(spread, 2 * needed))
            value[index[high < 1e-30]], done = 0, done | (high < 1e-30)  # any training at all will do
            middle = np.where(low == 0, high / 1e3, np.where(high == np.inf, low * 1e3, np.sqrt(low * high)))
        guess = np.minimum(np.where((better > low) & (better < high), better, middle), LARGEST)
        if (low > 0.1 * LARGEST).any():
            break
        index, guess, spread = index[~done], guess[~done], needed[~done]
    worst = index[np.argmax(lower[index])]
    raise CertificationError(
        f"The α that is needed lies in [{lower[worst]:.6g}, {upper[worst]:.6g}], and double precision "
        "cannot place it more closely. The target is too close to 0 or to the limit.",
        float(lower[worst]),
        float(upper[worst]),
    )


def _newton_step(height: Array, slope: Array, goal: Array, ceiling: Array) -> Array:
    """A step in ln α. The value grows like α and then nears its ceiling like 1/α, so its logit is straight."""
    room, room_at_goal = 1 - height / ceiling, 1 - goal / ceiling
    return np.log(goal / room_at_goal * room / height) * height * room / slope
