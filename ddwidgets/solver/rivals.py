"""Where only the least of some programs is wanted, stop work on the others early."""

import numpy as np

from ..model.validation import Array
from .certificate import Bounds
from .lagrangian import Evaluation
from .program import ACCURACY, Indices, Mask
from .reduction import Reduced

NEARLY_FEASIBLE = 0.3  # an excess over the level, as a share of it, that a first-order forecast can price
MARGIN = 1.02  # on that forecast


class Rivals:
    """Each run of `count` programs competes.

    Upper bounds come late, since they need a feasible iterate. So a program is set aside once its lower bound passes
    a rival's forecast, and is taken up again if that rival's final upper bound does not bear this out.
    """

    def __init__(self, size: int, count: int) -> None:
        self.count = count
        self.upper = np.full(size, np.inf)
        self.forecast = np.full(size, np.inf)
        self.is_aside = np.zeros(size, bool)

    def losers(
        self, program: Reduced, index: Indices, state: Evaluation, found: Bounds, lower: Array, *, bold: bool
    ) -> Mask:
        """Note the latest bounds of the programs at `index`, and say which to stop. Only `bold` trusts forecasts."""
        self.upper[index] = np.fmin(self.upper[index], found.upper)
        excess = np.maximum(state.terms[1:] - program.level, 0)
        is_near = excess.max(0) <= NEARLY_FEASIBLE * program.level
        repaired = state.terms[0] + (state.multipliers[1:] * excess).sum(0)  # the excess, at its multiplier's price
        self.forecast[index] = np.fmin(self.upper[index], np.where(is_near, MARGIN * repaired, np.inf))
        is_beaten = self._is_above(self.upper, index, lower)
        is_aside = self._is_above(self.forecast, index, lower) & ~is_beaten & bold
        self.is_aside[index] |= is_aside
        return is_beaten | is_aside

    def recalled(self, index: Indices, lower: Array) -> Indices:
        """Those at `index` that were set aside, and that no upper bound has beaten."""
        return index[self.is_aside[index] & ~self._is_above(self.upper, index, lower)]

    def _is_above(self, bounds: Array, index: Indices, lower: Array) -> Mask:
        least = bounds.reshape(-1, self.count).min(1)[index // self.count]
        return lower > least + ACCURACY * np.maximum(1, least)  # with room, so that none is beaten by its own rounding
