"""How much training data a problem needs."""

from typing import Any

from ..model.problem import Problem
from ..solver.backends import Backend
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
    return Result("alpha_0", *sweep(batch, lambda c: crossing(programs.separation, c, c.lam, backend), effort=2))
