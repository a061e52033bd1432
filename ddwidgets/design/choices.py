"""The proportions that a design may use, as the vertices of two polytopes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model import limits
from ..model import validation as check
from ..model.alignment import align
from ..model.names import CHANNELS, Kind, Lookup
from ..model.problem import Problem
from ..model.validation import Array, InputError

TRACE = 1e-5  # a vertex with a smaller share owes it to the barrier
OVERSPEND = 1 + 1e-9  # what rounding may add to a cost


class Choices(NamedTuple):
    """Every allowed a is a mixture of the rows of `a`, and likewise b."""

    a: Array
    b: Array

    @classmethod
    def of(
        cls,
        problem: Problem,
        a: ArrayLike | None,
        b: ArrayLike | None,
        costs: ArrayLike | None,
        budget: ArrayLike | None,
    ) -> "Choices":
        """Check the arguments of `best_proportions`."""
        count = len(problem.channels)
        check.at_most(count, limits.DESIGN_CHANNELS, "A problem for best_proportions", "channels")
        if (costs is None) != (budget is None):
            raise InputError("costs and budget go together. Give both, or neither.")
        channels = Lookup(problem.channel_names, CHANNELS)
        budget = align(budget, "budget", Lookup("ab", Kind("budgets", "budget ")), fill=None)
        prices = (
            np.zeros(count) if costs is None else check.numbers(align(costs, "costs", channels, fill=None), "costs")
        )
        budgets = check.numbers(0 if budget is None else budget, "budget", allow_inf=True)
        if prices.shape != (count,):
            raise InputError(f"costs has shape {prices.shape}. Give one cost for each of the {count} channels.")
        if budgets.shape not in ((), (2,)):
            raise InputError(f"budget has shape {budgets.shape}. Give one number, or one each for a and b.")
        sides = []
        for name, fixed, limit in zip("ab", (a, b), np.broadcast_to(budgets, 2), strict=True):
            rows = (
                _affordable(prices, limit) if fixed is None else getattr(problem.replace(**{name: fixed}), name)[None]
            )
            if fixed is not None and rows[0] @ prices > limit * OVERSPEND:
                raise InputError(f"{name} costs {rows[0] @ prices:g}, over the budget of {limit:g}. Raise the budget.")
            sides.append(rows)
        return cls(*sides)

    def corners(self) -> tuple[Array, Array]:
        """Every design whose free sides use one channel each."""
        a, b = (rows if len(rows) == 1 else rows[rows.max(1) == 1] for rows in self)
        return a.repeat(len(b), 0), np.tile(b, (len(a), 1))

    def centre(self) -> tuple[Array, Array]:
        """A design that uses every channel that any design can."""
        return self.a.mean(0, keepdims=True), self.b.mean(0, keepdims=True)


def _affordable(prices: Array, limit: float) -> Array:
    """The channels within the budget, and the mixtures of a cheap and a dear one that spend all of it."""
    if limit < prices.min():
        raise InputError(f"budget is {limit:g}, but the cheapest channel costs {prices.min():g}. Raise the budget.")
    single = np.eye(len(prices))
    cheap, dear = np.nonzero((prices[:, None] < limit) & (prices > limit))
    share = ((limit - prices[cheap]) / (prices[dear] - prices[cheap]))[:, None]
    return np.vstack([single[prices <= limit], (1 - share) * single[cheap] + share * single[dear]])


def tidy(mix: Array, rows: Array) -> Array:
    """Designs (n, K) from mixtures (P, n) of vertices, without the traces that a barrier leaves."""
    kept = np.where(mix < TRACE, 0, mix)
    return (kept / kept.sum(0)).T @ rows
