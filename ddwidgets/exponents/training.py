"""How much training data a problem needs: the α at which an exponent, which rises with it, reaches a target."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model import limits
from ..model import validation as check
from ..model.alignment import align_batches
from ..model.batch import OWN_AXES, Chunk
from ..model.divergences import divergence_from_mixture, log_outputs
from ..model.problem import Problem
from ..model.validation import Array, InputError
from ..solver.backends import Backend, solve_each
from ..solver.program import ACCURACY, Mask, Program, is_within
from . import programs
from .results import Result, reported
from .sweep import binary_batch, sweep

LOG_LARGEST_FLOAT = float(np.log(np.finfo(float).max)) - 1  # with room for a share of α
BISECTIONS = 55  # enough to halve the range of ln α down to rounding
CLOSED_FORM_ERROR = 1e-12  # relative, in a divergence that is made of logarithms up to 750

LARGEST_ALPHA = 1e18  # past this, α times the square of a rounding error would show in the value
NEGLIGIBLE_ALPHA = 1e-30  # if this α is enough, any training at all will do
ROUNDS = 60  # Newton's method takes about five; the rest are for bisection
NARROWEST = 0.4 * ACCURACY  # half the width in ln α at which to stop, if the solves are that exact
LONGEST_STEP = 12  # in ln α
BLIND_STEP = 3  # in ln α, where the value has no slope to follow
WIDENING = 1e3  # the factor by which a search with one end moves on


def alpha_0(problem: Problem, *, backend: Backend = "newton", **overrides: ArrayLike) -> Result:
    """The α at which G_α = λ, so that f_α is 0 up to it and positive past it (Lemma 4).

    It is `inf` when λ ≥ G_∞, where no amount of training data helps. `alpha` is ignored.

    >>> alpha_0(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), lam=[0, 0.1, 5])
    <alpha_0 = [0 0.10736 inf]>
    """

    def work(chunk: Chunk) -> Crossing:
        found = crossing(programs.separation, chunk, chunk.lam, backend)
        if not found.certified.all():
            _tighten_by_closed_forms(found, chunk)
        return found

    batch = binary_batch("alpha_0", problem, overrides)
    return reported(Result("alpha_0", batch.names, *sweep(batch, work, effort=2)), backend)


def required_alpha(
    problem: Problem,
    exponent: ArrayLike | None = None,
    *,
    share: ArrayLike | None = None,
    backend: Backend = "newton",
    **overrides: ArrayLike,
) -> Result:
    """The least α at which f_α reaches an `exponent`, or a `share` of f_∞; `inf` where no finite α does.

    f_α rises with α but stays below a finite, positive f_∞, so a share of 1 takes α = ∞. So does any share of an
    infinite f_∞, unless f_α is itself infinite.

    >>> required_alpha(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), share=[0.5, 0.9, 1])
    <required_alpha = [1.17916 9.37729 inf]>
    """
    if (exponent is None) == (share is None):
        raise InputError("Give either exponent or share, as in required_alpha(problem, share=0.9).")
    field = "exponent" if share is None else "share"
    overrides = align_batches({**overrides, "alpha": exponent if share is None else share}, OWN_AXES)
    goal = check.numbers(overrides["alpha"], field)
    if share is not None and (goal > 1).any():
        raise InputError(f"{check.entry(field, check.first(goal > 1))} is above 1. Write 90% as 0.9.")

    def work(chunk: Chunk) -> Crossing:
        target = chunk.alpha
        if share is not None:
            unlimited = chunk._replace(alpha=np.full(len(target), np.inf))
            limit = solve_each(programs.type_two(unlimited), backend).value
            target = np.where(target > 0, limit, 0) * target
        found = crossing(programs.type_two, chunk, target, backend)
        for bound in found[:3]:
            np.copyto(bound, 0, where=target == 0)
        return found

    batch = binary_batch("required_alpha", problem, overrides | {"alpha": goal})  # α's place carries the goal
    return reported(Result("required_alpha", batch.names, *sweep(batch, work, effort=2)), backend)


def _tighten_by_closed_forms(found: Crossing, chunk: Chunk) -> None:
    """Bracket the α_0 that are too large for the solver, as where G_α grows like ln α.

    G_α is at least what each channel costs with a mixture of P_1 and P_2 of its own as the candidate, and at most
    what they cost with one mixture for all. The two agree when a = b.
    """
    index = np.flatnonzero(~found.certified)
    part = chunk.take(index)
    training, test = np.moveaxis(log_outputs(part.channels, part.distributions), 2, -1)  # (K, n, L)

    def cost(log_alpha: Array, log_odds: Array) -> Array:
        """The objective of G_α, where each channel's mixture has these odds on P_1."""
        of_test = part.a * divergence_from_mixture(test, training, -log_odds)
        of_training = part.b * divergence_from_mixture(training, test, log_odds) * np.exp(log_alpha)
        return (np.where(part.a > 0, of_test, 0) + np.where(part.b > 0, of_training, 0)).sum(0)

    with np.errstate(all="ignore"):
        imbalance = np.log(part.b) - np.log(part.a)
        lower, _ = _bisect(lambda x: cost(x, x) * (1 + CLOSED_FORM_ERROR) >= part.lam, len(index))
        _, upper = _bisect(lambda x: cost(x, x + imbalance) * (1 - CLOSED_FORM_ERROR) >= part.lam, len(index))
    found.lower[index] = lower = np.maximum(found.lower[index], lower)
    found.upper[index] = upper = np.minimum(found.upper[index], upper)
    is_past_floats = lower >= np.exp(LOG_LARGEST_FLOAT)
    found.value[index] = np.where((upper < np.inf) | is_past_floats, np.sqrt(lower) * np.sqrt(upper), lower)
    found.certified[index] = is_within(lower, upper) | is_past_floats


def _bisect(is_enough: Callable[[Array], np.ndarray], size: int) -> tuple[Array, Array]:
    """The largest α whose logarithm was found too small, or 0, and the least that was enough, or ∞."""
    low, high = np.full(size, -LOG_LARGEST_FLOAT), np.full(size, LOG_LARGEST_FLOAT)
    always, never = is_enough(low), ~is_enough(high)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        enough = is_enough(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    low = np.where(never, high, low)
    return np.where(always, 0, np.exp(low)), np.where(never, np.inf, np.exp(high))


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
            guess = np.minimum(np.where((better > low) & (better < high), better, _middle(low, high)), LARGEST_ALPHA)
        is_free = high < NEGLIGIBLE_ALPHA
        done = is_free | (high <= low * np.exp(2.01 * np.minimum(spread, 2 * needed)))
        found.value[index] = np.where(is_free, 0, np.clip(better, low, high))
        found.lower[index], found.upper[index], found.certified[index] = low, high, done

        going = ~done & (low < 0.1 * LARGEST_ALPHA)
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
