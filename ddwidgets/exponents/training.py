"""How much training data a problem needs."""

from typing import Any

import numpy as np

from ..model import validation as check
from ..model.alignment import align_batches
from ..model.batch import OWN_AXES, Chunk
from ..model.problem import Problem
from ..model.validation import Array, InputError
from ..solver.backends import Backend, solve
from . import programs
from .crossing import crossing
from .results import Result
from .sweep import binary_batch, sweep


def alpha_0(problem: Problem, *, backend: Backend = "newton", **overrides: Any) -> Result:
    """The α at which G_α = λ, so that f_α is 0 up to it and positive past it (Lemma 4).

    It is `inf` when λ ≥ G_∞, where no amount of training data helps. `alpha` is ignored.

    >>> alpha_0(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), lam=[0, 0.1, 5])
    <alpha_0 = [0 0.10736 inf]>
    """
    batch = binary_batch("alpha_0", problem, overrides)
    bracket = sweep(batch, lambda chunk: crossing(programs.separation, chunk, chunk.lam, backend), effort=2)
    return Result("alpha_0", batch.names, *bracket)


def required_alpha(
    problem: Problem, exponent: Any = None, *, share: Any = None, backend: Backend = "newton", **overrides: Any
) -> Result:
    """The least α at which f_α reaches an `exponent`, or a `share` of f_∞; `inf` where no finite α does.

    f_α rises with α but stays below a finite, positive f_∞, so a share of 1 takes α = ∞.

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

    def work(chunk: Chunk) -> tuple[Array, ...]:
        target = chunk.alpha
        if share is not None:
            limit = solve(programs.type_two(chunk._replace(alpha=np.full(len(target), np.inf))), backend)[0].value
            target = np.where(target > 0, limit, 0) * target
        return tuple(np.where(target == 0, 0, x) for x in crossing(programs.type_two, chunk, target, backend))

    batch = binary_batch("required_alpha", problem, overrides | {"alpha": goal})  # α's place carries the goal
    return Result("required_alpha", batch.names, *sweep(batch, work, effort=2))
