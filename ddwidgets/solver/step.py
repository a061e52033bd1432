"""One primal-dual step: choose the barrier, follow the Newton direction, and stop short of the boundary.

On the central path, each positive unknown times the multiplier of its bound, its complementarity, equals the barrier.
The complementarities add up to the duality gap.
"""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .lagrangian import Bounds, Evaluation, Iterate
from .linear import forward
from .reduction import Reduced
from .system import DENSE, fastest_method, newton_system, solve_system

HEAVY = 1e4  # weight × multiplier, from which rounding in the candidates would show in the bracket
SERIOUS_VIOLATION = 0.1  # of the objective; a smaller one cannot send the multipliers far astray
LEAST_CENTRALITY = 0.1  # no complementarity falls below this share of the barrier


class Schedule(NamedTuple):
    """How boldly to step."""

    steps: int
    barrier_kept: float  # the barrier keeps at least this share of itself in a step
    decrement_kept: float  # and at least this share of the Newton decrement
    probability_fall: float  # the largest share that a probability may lose in a step
    multiplier_fall: float  # the same for a term's share of the multipliers
    rise: float  # the largest relative gain of either
    damped: bool  # whether to damp changes of the multipliers, and to solve with pivoting
    waits: bool  # whether to hold the multipliers until the candidates fit


# A program that one schedule leaves open starts again with the next. Nearly all close with the first. The numbers
# were tuned on the campaign of hard problems.
BOLD = Schedule(
    steps=40,
    barrier_kept=0.001,
    decrement_kept=0.01,
    probability_fall=0.998,
    multiplier_fall=0.9,
    rise=np.inf,
    damped=False,
    waits=False,
)
STEADY = Schedule(
    steps=150,
    barrier_kept=0.05,
    decrement_kept=0.1,
    probability_fall=0.9,
    multiplier_fall=0.7,
    rise=5,
    damped=True,
    waits=False,
)
CAREFUL = Schedule(
    steps=600,
    barrier_kept=0.3,
    decrement_kept=1,
    probability_fall=0.6,
    multiplier_fall=0.4,
    rise=1,
    damped=True,
    waits=True,
)
SCHEDULES = (BOLD, STEADY, CAREFUL)


def advance(
    program: Reduced, point: Iterate, state: Evaluation, found: Bounds, least_gap: Array, schedule: Schedule
) -> Iterate:
    """The next iterate. A duality gap below `least_gap` would be of no use."""
    entries = point.candidates[..., 0].size
    method = DENSE if schedule.damped else fastest_method(program, point)
    system = newton_system(program, point, state, found.estimate, method)
    if (schedule.waits or program.region) and program.layout.goal == "constrained":
        _hold_multipliers(system, slice(entries, len(point.complementarity)), state, found)
    solutions, residual = solve_system(program, point, state, system, method)
    barrier, change = centred_direction(point.complementarity, residual, solutions, least_gap, schedule)

    # The types are nearly linear in the multipliers' shares, so the step is a straight line in those.
    share_change = np.zeros(point.shares.shape)
    share_change[len(share_change) - program.layout.free_multipliers :] = change[entries:]
    share_change -= (share_change * point.shares).sum(0)
    length = _step_length(change[:entries], share_change, schedule)
    if schedule.damped:
        length = np.minimum(length, _damping(program, state, share_change * point.shares))

    growth = change * length
    moves = point.candidates * growth[:entries].reshape(point.candidates.shape)
    growth += 1
    candidates = point.candidates + moves
    if not program.region:
        candidates /= candidates.sum(1, keepdims=True)
    shares = point.shares * (1 + length * share_change)
    shares /= shares.sum(0)
    if program.layout.free_multipliers:
        ratios = shares / point.shares
        growth[entries:] = ratios if program.layout.goal == "balanced" else ratios[1:] / ratios[0]

    complementarity = next_complementarity(point.complementarity, barrier, change, growth, schedule)
    is_heavy = state.multipliers.max() * program.weights.max() > HEAVY
    return Iterate(
        candidates, shares, complementarity, _carried_log_ratios(program, state, moves) if is_heavy else None
    )


def centred_direction(
    complementarity: Array, residual: Array, solutions: Array, least_gap: Array, schedule: Schedule
) -> tuple[Array, Array]:
    """The next barrier, and the relative change that aims at it, from the two solutions of a Newton system.

    This is Mehrotra's rule: the further a step with no barrier would get, the lower the next barrier.
    """
    affine, centring = solutions[:, 0], solutions[:, 1]
    gap = complementarity.sum(0)
    # Along the affine step an unknown changes by the factor 1 + t·affine, and its bound's multiplier by
    # 1 − t·(1 + affine). With the longest t that keeps both positive, the gap is a quadratic in t.
    longest = 1 / np.maximum(1, np.maximum(-affine.min(0), 1 + affine.max(0)))
    weighted = complementarity * affine
    curvature = np.einsum("in,in->n", weighted, affine)
    gap_left = 1 - longest - longest**2 * (weighted.sum(0) + curvature) / gap
    decrement = np.abs(np.einsum("in,in->n", residual, affine) - curvature)

    wanted_gap = gap * np.maximum(gap_left**2, schedule.barrier_kept)
    safe_gap = np.minimum(schedule.decrement_kept * decrement, gap)
    barrier = np.fmax(np.maximum(wanted_gap, safe_gap), least_gap) / len(complementarity)
    change = affine + barrier * centring
    if not np.isfinite(change.sum()):  # a singular system stays where it is, and only its barrier changes
        change[:, ~np.isfinite(change.sum(0))] = 0
    return barrier, change


def next_complementarity(
    complementarity: Array, barrier: Array, change: Array, growth: Array, schedule: Schedule
) -> Array:
    """The complementarities after a full Newton step in the bounds' multipliers, as the unknowns grow by `growth`."""
    stepped = np.maximum(barrier - complementarity * change, complementarity * (1 - schedule.probability_fall))
    stepped *= growth
    return np.maximum(stepped, LEAST_CENTRALITY * barrier, out=stepped)


def _hold_multipliers(system: Array, rows: slice, state: Evaluation, found: Bounds) -> None:
    """While the candidates fit badly, the constraints look more violated than they are. Keep the multipliers then."""
    violation = system[rows, -2].sum(0)
    misfit = found.estimate - found.lower
    waiting = (violation > SERIOUS_VIOLATION * np.maximum(1, state.terms[0])) & (misfit > violation / 2)
    system[rows][..., waiting] = np.eye(*system.shape[:2])[rows, :, None]


def _step_length(candidate_change: Array, share_change: Array, schedule: Schedule) -> Array:
    """The longest step up to 1 in which nothing falls or rises by more than the schedule allows."""
    probability_excess = candidate_change.min(0, initial=0) / -schedule.probability_fall
    excess = np.maximum(probability_excess, share_change.min(0) / -schedule.multiplier_fall)
    if schedule.rise < np.inf:
        rise = np.maximum(candidate_change.max(0, initial=0), share_change.max(0))
        excess = np.maximum(excess, rise / schedule.rise)
    return 1 / np.maximum(1, excess)


def _damping(program: Reduced, state: Evaluation, share_step: Array) -> Array:
    """The step length ln(1 + β) / β, where β is the range over which a full step would change the types' logarithms.

    The third derivative of a log-sum-exp is at most β times its second, so this step cannot overshoot. A full one
    can, when a likelihood ratio of 1e100 makes the types nearly a step function of the multipliers.
    """
    change = np.einsum("tn,tskln->skln", share_step[:-1], state.log_ratios)
    matters = np.broadcast_to(program.weights[:, :, None] > 0, change.shape)
    if program.support.barred is not None:
        matters = matters & (program.support.barred == 0)
    ranges = change.max(2, where=matters, initial=-np.inf) - change.min(2, where=matters, initial=np.inf)
    beta = ranges.max((0, 1))
    return np.where(beta > 0, np.log1p(beta) / beta, 1)


def _carried_log_ratios(program: Reduced, state: Evaluation, moves: Array) -> Array:
    """The log-ratios after a move, as an update of the present ones, which keeps more digits than fresh ones have."""
    known = program.layout.sources
    shifts = np.zeros((known + len(moves), *state.types.shape[1:]))
    shifts[known:] = np.log1p(forward(program.channels, moves) / state.outputs)
    shifts = shifts[program.layout.table]
    return state.log_ratios + (shifts[:-1] - shifts[-1])
