"""How much training data a problem needs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..model import validation as check
from ..model.alignment import align_batches
from ..model.batch import OWN_AXES, Chunk
from ..model.divergences import divergence_from_mixture, log_outputs
from ..model.problem import Problem
from ..model.validation import Array, InputError
from ..solver.backends import Backend, solve_each
from ..solver.program import is_within
from . import programs
from .crossing import Crossing, crossing
from .results import Result, reported
from .sweep import binary_batch, sweep

LOG_LARGEST_FLOAT = float(np.log(np.finfo(float).max)) - 1  # with room for a share of α
BISECTIONS = 55  # enough to halve the range of ln α down to rounding
CLOSED_FORM_ERROR = 1e-12  # relative, in a divergence that is made of logarithms up to 750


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
