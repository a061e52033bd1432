"""Find the α at which an increasing quantity reaches a target, with a bracket made of certified solves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..model import limits
from ..model.batch import Chunk
from ..model.validation import Array
from ..solver.backends import Backend, solve_each
from ..solver.program import ACCURACY, Mask, Program

LARGEST = 1e18  # past this, α times the square of a rounding error would show in the value
NEGLIGIBLE = 1e-30  # if this α is enough, any training at all will do
ROUNDS = 60  # Newton's method takes about five; the rest are for bisection
NARROWEST = 0.4 * ACCURACY  # half the width in ln α at which to stop, if the solves are that exact
LONGEST_STEP = 12  # in ln α
BLIND_STEP = 3  # in ln α, where the value has no slope to follow
WIDENING = 1e3  # the factor by which a search with one end moves on


class Crossing(NamedTuple):
    """Each α, its bracket, and whether that is as narrow as the solves allow."""

    value: Array
    lower: Array
    upper: Array
    certified: Mask


class Probe(NamedTuple):
    """The quantity at a pair (2, n) of α around a guess."""

    lower: Array
    upper: Array
    height: Array  # (n,): its mean
    slope: Array  # (n,): its derivative in ln α


def crossing(state: Callable[[Chunk], Program], chunk: Chunk, target: Array, backend: Backend) -> Crossing:
    """The least α at which a program's value passes `target`; `inf` if none does.

    Each round solves just below and just above a guess, and moves the guess by Newton's method.
    """
    size = max(chunk.size, len(target))
    target = np.broadcast_to(target, size)
    ceiling = solve_each(state(chunk._replace(alpha=np.full(size, np.inf))), backend).value
    is_unreachable = target >= ceiling
    if np.isinf(target).any():  # only a value that is already infinite at some finite α reaches that
        is_unreachable &= solve_each(state(chunk._replace(alpha=np.full(size, limits.ALPHA))), backend).value < np.inf
    is_trivial = is_unreachable | (target == 0)
    lower = np.where(is_unreachable, np.inf, 0)
    found = Crossing(lower.copy(), lower, np.where(is_trivial, lower, np.inf), is_trivial)

    index = np.flatnonzero(~is_trivial)
    guess = _first_guess(target[index], ceiling[index])
    spread = np.full(len(index), NARROWEST)
    for _ in range(ROUNDS):
        if not len(index):
            break
        goal, alpha = target[index], guess * np.exp([-spread, spread])
        probe = _probe(state(chunk.take(np.tile(index, 2))._replace(alpha=alpha.ravel())), backend)
        low = np.maximum(found.lower[index], np.where(probe.upper < goal, alpha, 0).max(0))
        high = np.minimum(found.upper[index], np.where(probe.lower >= goal, alpha, np.inf).min(0))

        with np.errstate(all="ignore"):
            better = guess * np.exp(_newton_step(probe, goal, ceiling[index]))
            # The solves' own brackets, divided by the slope, say how closely α can be placed.
            needed = np.fmin(np.fmax(2 * (probe.upper - probe.lower).max(0) / probe.slope, NARROWEST), 1)
            guess = np.minimum(np.where((better > low) & (better < high), better, _middle(low, high)), LARGEST)
        is_free = high < NEGLIGIBLE
        done = is_free | (high <= low * np.exp(2.01 * np.minimum(spread, 2 * needed)))
        found.value[index] = np.where(is_free, 0, np.clip(better, low, high))
        found.lower[index], found.upper[index], found.certified[index] = low, high, done

        going = ~done & (low < 0.1 * LARGEST)
        index, guess, spread = index[going], guess[going], needed[going]
    return found


def _first_guess(target: Array, ceiling: Array) -> Array:
    """Where ceiling · α / (1 + α) reaches the target."""
    is_finite = ceiling < np.inf
    guess = np.ones(len(target))
    guess[is_finite] = target[is_finite] / (ceiling[is_finite] - target[is_finite])
    return guess.clip(1e-6, 1e6)


def _probe(program: Program, backend: Backend) -> Probe:
    solution = solve_each(program, backend)  # a bracket that stayed open still bounds
    # The envelope theorem: the slope in ln α is the training samples' share of the Lagrangian.
    slope = (program.weights[1] * solution.marginals[1]).sum(0)
    return Probe(
        lower=solution.lower.reshape(2, -1),
        upper=solution.upper.reshape(2, -1),
        height=solution.value.reshape(2, -1).mean(0),
        slope=slope.reshape(2, -1).mean(0),
    )


def _newton_step(probe: Probe, goal: Array, ceiling: Array) -> Array:
    """A step in ln α. The value grows like α and then nears its ceiling like 1/α, so its logit is straight."""
    room, room_at_goal = 1 - probe.height / ceiling, 1 - goal / ceiling
    logit_gap = np.log(goal / room_at_goal) - np.log(probe.height / room)
    logit_slope = probe.slope / (probe.height * room)
    step = (logit_gap / logit_slope).clip(-LONGEST_STEP, LONGEST_STEP)
    return np.where(np.isnan(step), np.where(probe.height < goal, BLIND_STEP, -BLIND_STEP), step)


def _middle(low: Array, high: Array) -> Array:
    """The geometric middle of a bracket, or a move away from its only end."""
    return np.where(low == 0, high / WIDENING, np.where(high == np.inf, low * WIDENING, np.sqrt(low * high)))
