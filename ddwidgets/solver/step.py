"""One primal-dual step: choose the barrier, follow the Newton direction, and stop short of the boundary.

At the barrier's centre, each positive unknown times the multiplier of its bound (its `pressure`) equals the
barrier. The pressures add up to the duality gap.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .linear import forward, solve_augmented
from .reduction import Reduced
from .system import newton_system, solve_within
from .tilt import TINY, Point, Tilt


class Pace(NamedTuple):
    """How boldly to step."""

    steps: int
    shrink: float  # the barrier keeps at least this share of itself in a step
    caution: float  # and at least this share of the Newton decrement
    fall: float  # the largest share that a probability may lose in a step
    turn: float  # the same for a term's share of the multipliers
    rise: float  # the largest relative gain of either
    wait: bool  # hold the multipliers until the candidates fit, and move the types little


# A program that one pace leaves open starts again at the next. Nearly all close at the first.
PACES = (
    Pace(50, 0.001, 0.01, 0.995, 0.9, np.inf, False),
    Pace(120, 0.05, 0.1, 0.9, 0.7, 5, False),
    Pace(300, 0.3, 1, 0.6, 0.4, 1, True),
)


def advance(
    program: Reduced, point: Point, state: Tilt, estimate: Array, misfit: Array, floor: Array, pace: Pace
) -> Point:
    """The next iterate. `misfit` bounds what better candidates could gain; `floor` is the least useful gap."""
    count, symbols, size = point.candidates.shape
    free, pressure = count * symbols, point.pressure
    positive = len(pressure)
    system = newton_system(program, point, state, estimate)
    if (pace.wait or program.region) and program.goal == "constrained":
        # While the candidates fit badly, the constraints look more violated than they are.
        rows = system[free:positive]
        violation = rows[:, -2].sum(0)
        waiting = (violation > 0.1 * np.maximum(1, state.totals[0])) & (misfit > 0.5 * violation)
        rows[..., waiting] = np.eye(*system.shape[:2])[free:positive, :, None]
    residual = system[:positive, -2].copy()
    if program.region:
        solved = solve_within(program.region, point.candidates.reshape(free, size), system)
    else:
        solved = solve_augmented(system, pivot=program.goal == "balanced")
    barrier, change = direction(pressure, residual, solved[:positive], floor, pace)

    # The types are nearly linear in the multipliers' shares, so the step is straight in those.
    turns = np.zeros_like(point.mixture)
    turns[len(turns) - program.steered :] = change[free:]
    turns -= (turns * point.mixture).sum(0)
    excess = np.maximum(change[:free].min(0, initial=0) / -pace.fall, turns.min(0) / -pace.turn)
    if pace.rise < np.inf:
        excess = np.maximum(excess, np.maximum(change[:free].max(0, initial=0), turns.max(0)) / pace.rise)
    if pace.wait:  # a probability of 1e-200 makes the types a steep function of the shares
        steepness = np.where(state.outputs.min(0) > TINY, np.abs(state.log_ratios), 0).max((0, 1, 2, 3))
        excess = np.maximum(excess, np.abs(turns * point.mixture).max(0) * steepness / 4)
    length = 1 / np.maximum(1, excess)
    taken = change * length
    moves = point.candidates * taken[:free].reshape(count, symbols, size)
    mixture = point.mixture * (1 + length * turns)
    mixture /= mixture.sum(0)
    growth = 1 + taken
    if program.steered:
        ratio = mixture / point.mixture
        growth[free:] = ratio if program.goal == "balanced" else ratio[1:] / ratio[0]
    pressure = next_pressure(pressure, barrier, change, growth, pace)

    candidates = point.candidates + moves
    if not program.region:
        candidates /= candidates.sum(1, keepdims=True)
    stiff = (state.multipliers.sum(0) * program.weights.max((0, 1))).max() > 1e4
    return Point(candidates, mixture, pressure, _carry(program, state, moves) if stiff else None)


def direction(pressure: Array, residual: Array, solved: Array, floor: Array, pace: Pace) -> tuple[Array, Array]:
    """The next barrier, and the relative change that aims at it, from the two solutions of a Newton system."""
    plain, centring, gap = solved[:, 0], solved[:, 1], pressure.sum(0)
    # Mehrotra's rule: the further a step without a barrier would get, the lower the next barrier.
    reach = 1 / np.maximum(1, np.maximum(-plain, 1 + plain).max(0))
    left = (pressure * (1 + reach * plain) * (1 - reach * (1 + plain))).sum(0) / gap
    decrement = np.abs(((residual - pressure * plain) * plain).sum(0))
    barrier = np.maximum(gap * np.maximum(left**2, pace.shrink), np.minimum(pace.caution * decrement, gap))
    barrier = np.fmax(barrier, floor) / len(pressure)
    change = plain + barrier * centring
    change[:, ~np.isfinite(change.sum(0))] = 0
    return barrier, change


def next_pressure(pressure: Array, barrier: Array, change: Array, growth: Array, pace: Pace) -> Array:
    """The pressures after a full step in the bounds' multipliers, when the unknowns grew by `growth`."""
    return np.maximum(growth * np.maximum(barrier - pressure * change, pressure * (1 - pace.fall)), 0.1 * barrier)


def _carry(program: Reduced, state: Tilt, moves: Array) -> Array:
    """The log-ratios after a move, as an update of the present ones. `tilt` says why."""
    shifts = np.zeros((len(program.known) + len(moves), *state.types.shape[1:]))
    shifts[len(program.known) :] = forward(program.channels, moves)
    shifts = np.log1p(shifts[program.terms] / state.outputs)
    return state.log_ratios + (shifts[:-1] - shifts[-1])
