"""The best deterministic quantizer for two distributions.

For all four criteria, at any α, some best quantizer cuts the symbols in order of likelihood ratio;
docs/findings.md has the proof. So only the positions of the cuts are searched.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from ..exponents.quantities import QUANTITIES, quantity_named
from ..exponents.sweep import binary_batch
from ..model import limits
from ..model import validation as check
from ..model.divergences import logarithm
from ..model.partitions import additive_cuts, run_totals
from ..model.problem import Problem, require_problem
from ..model.results import Numeric, frame
from ..model.validation import Array
from ..solver.program import Indices, is_within

if TYPE_CHECKING:
    import pandas as pd

CRITERIA = ("f_alpha", "bayes_exponent", "chernoff_limit", "stein_limit")
MOST_PARTITIONS = 200_000  # seconds of solving
RATIO_DECIMALS = 12  # log-likelihood ratios that agree to these differ by rounding
POWERS = np.linspace(0.05, 0.95, 10)  # of the Chernoff coefficients whose best cuts start a local search
HUGE_GAIN = 1e6  # stands for an infinite divergence, so that sums still compare
STRIDES = (1, 2, 4)  # in symbols, by which the local search moves one cut
LEAST_IMPROVEMENT = 1e-10  # less is the solver's noise


@dataclass(frozen=True, eq=False, repr=False)
class Quantizer(Numeric):
    """A designed quantizer.

    Attributes:
        outputs: (M,), the output of each symbol. Higher outputs favour H2.
        channel: the same as an (M, levels) matrix.
        value: the criterion, with this channel alone for test and training, and `lower` a proved bound on it.
        upper: a bound on every deterministic quantizer with these many levels.
        certified: whether it is proved to be the best of them.
        problem: the problem with this channel alone.
        held_out: if it was designed for `Sensors`, the criterion as a `HeldOut`. Otherwise None.
    """

    outputs: np.ndarray
    channel: Array
    value: float
    lower: float
    upper: float
    certified: bool
    problem: Problem
    held_out: Numeric | None = None

    def table(self) -> "pd.DataFrame":
        """The output of each symbol."""
        return frame({"output": self.outputs}, {"symbol": self.problem.symbols})

    def __repr__(self) -> str:
        status = "certified" if self.certified else f"not proven optimal; none passes {self.upper:.4g}"
        return f"<Quantizer: {self.value:.6g} with outputs {np.array2string(self.outputs, threshold=20)} ({status})>"


def design_quantizer(problem: Problem, levels: int, criterion: str = "f_alpha", **changes: ArrayLike) -> Quantizer:
    """What `best_quantizer` describes, for a problem."""
    quantity = quantity_named(criterion, "criterion", CRITERIA)
    criterion, compute = quantity.name, quantity.compute
    levels = check.whole_number(levels, "levels", 1, limits.LEVELS)
    problem = require_problem(problem).replace(**{"channels": None, "a": None, "b": None} | changes)
    binary_batch("best_quantizer", problem, {})
    p, q = problem.distributions
    ranks = _ranks(p, q)
    table = np.array([np.bincount(ranks, p), np.bincount(ranks, q)], float)
    cuts, exhaustive = best_cuts(table, levels, scorer(problem, criterion))
    outputs = np.searchsorted(cuts, ranks, side="right")
    designed = problem.replace(channels=[np.eye(levels)[outputs]], output_names=None)
    result = compute(designed)
    upper = result.upper if exhaustive or criterion == "stein_limit" else compute(problem).upper
    certified = bool(is_within(result.value, upper))
    return Quantizer(
        outputs=outputs,
        channel=designed.channels[0],
        value=float(result),
        lower=float(result.lower),
        upper=float(upper),
        certified=certified,
        problem=designed,
    )


def _ranks(p: Array, q: Array) -> Indices:
    """Each symbol's place in order of q/p. Equal ratios share a place, and a symbol that never occurs has ratio 1."""
    log_ratios = np.subtract(logarithm(q), logarithm(p), where=p != q, out=np.zeros(len(p)))
    return np.unique(log_ratios.round(RATIO_DECIMALS), return_inverse=True)[1]


def scorer(problem: Problem, criterion: str) -> Callable[[Array], Array]:
    """The criterion at a problem's α and λ, as a function of (n, 2, L) output distributions."""

    def score(outputs: Array) -> Array:
        clear = Problem(outputs[0], alpha=problem.alpha, lam=problem.lam)
        return QUANTITIES[criterion].certified(clear, distributions=outputs).value

    return score


def best_cuts(table: Array, levels: int, score: Callable[[Array], Array]) -> tuple[np.ndarray, bool]:
    """Where to cut the columns of a (2, M) table into runs, and whether every way was tried."""
    size = table.shape[1]
    count = min(levels, size) - 1
    runs = run_totals(table)

    def best_of(cuts: np.ndarray) -> tuple[np.ndarray, float]:
        edges = np.column_stack([np.zeros(len(cuts), int), cuts, np.full(len(cuts), size)])
        values = score(runs[:, edges[:, :-1], edges[:, 1:]].transpose(1, 0, 2))
        return cuts[values.argmax()], values.max()

    if (total := math.comb(size - 1, count)) <= MOST_PARTITIONS:
        every = np.fromiter(chain.from_iterable(combinations(range(1, size), count)), int)
        return best_of(every.reshape(total, count))[0], True

    p, q = runs
    # Stein's exponent and each Chernoff coefficient are sums over the runs, so their best cuts are known exactly.
    gains = [np.minimum(rel_entr(p, q), HUGE_GAIN), *(-(p**s) * q ** (1 - s) for s in POWERS)]
    cuts, value = best_of(np.array([additive_cuts(gain, count) for gain in gains]))
    moves = _moves(count)
    while True:
        cuts, improved = best_of(np.sort((cuts + moves).clip(1, size - 1), 1))
        if not improved > value + LEAST_IMPROVEMENT:
            return cuts, False
        value = improved


def _moves(count: int) -> Indices:
    """The local search's moves: none, one cut by a stride, or the first few cuts together."""
    forward = [stride * np.eye(count, dtype=int) for stride in STRIDES] + [np.tri(count, dtype=int)]
    return np.vstack([np.zeros(count, int), *forward, *(-move for move in forward)])
