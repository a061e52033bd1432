"""The default backend: Newton's method on a whole batch, from a cold or a warm start, until each bracket has closed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..model.progress import pulse
from ..model.validation import Array
from .lagrangian import Bounds, Evaluation, Iterate, bounds, evaluate
from .program import ACCURACY, Indices, Mask, Program, Solution, is_within, take
from .reduction import Reduced, structures
from .step import BOLD, SCHEDULES, Schedule, advance

AIM = 5e-9  # the width of bracket to stop at, relative to max(1, value); inside the promise, with room for rounding
FIT_AIM = 1e-11  # relative to the value itself; fits decide what is exactly 0 and locate α_0, so they go further
ROUNDING = 1e-15  # a fit below this cannot be told from 0
PATIENCE = 25  # after this many steps, a bracket that keeps the promise is good enough
GAP_SHARE = 0.3  # of the aim, for the barrier; the rest is for being off the central path
LEAST_FIRST_GAP = 1e-13  # for programs whose divergences start at 0

COLD_SHARE = 0.3  # the objective's first share; of those tried, it takes the fewest steps on random problems
FIRST_GAP = 0.002  # the first duality gap, as a share of the divergences
WARM_BLEND = 0.001  # the share of the cold start in a warm one, which moves it off the boundary
EXACT_SHARE = 1e-14  # the objective's share at radius 0, where the constraint's multiplier is infinite in the limit

NEARLY_FEASIBLE = 0.3  # an excess over the radius, as a share of it, that a first-order forecast can price
FORECAST_MARGIN = 1.02  # on that forecast


def solve(program: Program, warm: Array | None = None, tolerance: float = 0) -> Solution:
    """Bracket every program. The caller decides what to do with a bracket that stayed open.

    Args:
        warm: from `no_warm_start`. Each program starts from its column, and leaves its last iterate there.
        tolerance: a relative width of bracket that is good enough, as for a plot.
    """
    with np.errstate(all="ignore"):
        rivals = Rivals(program.size, program.rivals) if program.rivals > 1 else None
        run = Run(Solution.blank(program), rivals, warm, tolerance)
        for index, reduced in structures(program):
            run.close(reduced, index)
    return finish(program, run.solution)


@dataclass
class Run:
    """One call of `solve`."""

    solution: Solution
    rivals: Rivals | None
    warm: Array | None
    tolerance: float

    def close(self, program: Reduced, index: Indices) -> None:
        """Try each schedule in turn on the programs that are still open. `index` has their places in the solution."""
        pending = index
        if program.support.impossible.any():
            impossible = np.broadcast_to(program.support.impossible, index.shape)
            self.solution.lower[index[impossible]] = np.inf
            pending = index[~impossible]
        for schedule in SCHEDULES:
            if len(pending):
                part = program if len(pending) == len(index) else program.take(index.searchsorted(pending))
                pending = self._iterate(part, pending, schedule)
            if self.rivals and schedule is BOLD:
                pending = np.union1d(pending, self.rivals.recalled(index, self.solution.lower[index]))

    def _iterate(self, program: Reduced, index: Indices, schedule: Schedule) -> Indices:
        """Step until each bracket has closed, and return the places of those that have not."""
        point, warm = cold_iterate(program), None
        if schedule is BOLD and self.warm is not None and fits_warm_start(program, self.warm):
            warm = self.warm
            point = warm_iterate(point, warm[:, index])
        lower, upper = self.solution.lower[index], self.solution.upper[index]

        for age in range(schedule.steps):
            pulse()
            state = evaluate(program, point)
            found = bounds(program, point, state)
            lower = np.fmax(lower, found.lower)
            aim = self._aim(program, lower)
            done = np.fmin(upper, found.upper) <= lower + aim
            if age >= PATIENCE:
                done |= is_within(lower, np.fmin(upper, found.upper))
            if self.rivals:
                done |= self.rivals.losers(program, index, state, found, lower, bold=schedule is BOLD)
            if not len(point.complementarity):  # there is nothing to find
                done[:] = True

            # Copying an iterate is dear, so at first only one that ends its program is kept.
            is_finishing = done.any()
            if is_finishing or schedule.damped or age >= PATIENCE:
                keep = np.flatnonzero((found.upper < upper) & (done | schedule.damped | (age >= PATIENCE)))
                upper[keep] = np.maximum(found.upper[keep], 0)
                record(self.solution, index[keep], program, point, state, found, keep)
                self.solution.lower[index] = lower
            if is_finishing:
                if warm is not None:
                    remember(point, warm, index)
                if done.all():
                    return index[:0]
                going = np.flatnonzero(~done)
                program, point, state = program.take(going), point.take(going), state.take(going)
                found = Bounds(*(field[going] for field in found))
                index, lower, upper = index[going], lower[going], upper[going]

            if age == 0:
                point.complementarity[:] *= np.abs(state.terms.sum(0)) + LEAST_FIRST_GAP
            likely_value = np.maximum(lower, np.fmin(found.estimate, state.terms[0]))
            point = advance(program, point, state, found, GAP_SHARE * self._aim(program, likely_value), schedule)
        return index

    def _aim(self, program: Reduced, value: Array) -> Array:
        """The width of bracket to stop at."""
        full = FIT_AIM * value + ROUNDING if program.layout.goal == "fit" else AIM * np.maximum(value, 1)
        return np.maximum(full, self.tolerance * value) if self.tolerance else full


def record(
    solution: Solution,
    places: Indices,
    program: Reduced,
    point: Iterate,
    state: Evaluation,
    found: Bounds,
    which: Indices,
) -> None:
    """Put some iterates, which have given new upper bounds, into their places in a solution."""
    layout = program.layout
    multipliers = state.multipliers.take(which, -1)
    marginals = np.einsum("tn,tskn->skn", multipliers, state.divergences.take(which, -1))
    solution.value[places] = found.estimate[which]
    solution.upper[places] = np.maximum(found.upper[which], 0)
    solution.multipliers[: len(multipliers), places] = multipliers
    for sequence, types, marginal in zip(layout.sequences, state.types.take(which, -1), marginals, strict=True):
        solution.types[sequence][..., places] = types
        solution.marginals[sequence][:, places] = marginal
    candidates = program.in_true_units(point.candidates).take(which, -1)
    for number, candidate in zip(layout.candidates, candidates, strict=True):
        solution.candidates[number][:, places] = candidate


def finish(program: Program, solution: Solution) -> Solution:
    """Put each value inside its bracket, decide which are exactly 0, and give unused blocks their true types."""
    value, lower, upper = solution.value, solution.lower, solution.upper
    np.minimum(lower, upper, out=lower)
    value[:] = np.minimum(np.maximum(np.where(value > 0, value, upper), lower), upper)
    if lower.min() <= ROUNDING:
        if program.statement.goal == "fit":
            value[(lower <= ROUNDING) & (upper <= 10 * ROUNDING)] = 0
        else:
            _settle_zeros(program, solution)
        lower[value == 0] = solution.marginals[..., value == 0] = 0
    unused = (program.weights == 0)[:, :, None] | (value == 0)
    if unused.any():
        np.copyto(solution.types, np.exp(program.log_known[program.statement.origins]), where=unused)
    return solution


def _settle_zeros(program: Program, solution: Solution) -> None:
    """Decide whether a bracket that touches 0 is exactly 0, by fitting each constraint to the sources' own outputs."""
    statement = program.statement
    index = np.flatnonzero((solution.lower <= ROUNDING) & (solution.upper > 0) & (solution.upper <= ACCURACY))
    objective, *constraints = statement.terms
    if not len(index) or not set(objective) <= set(statement.sources):
        solution.value[index] = 0
        return
    part = replace(program.take(index), rivals=1)
    radius = part.radius if statement.goal == "constrained" else 0
    fit_statements = [replace(statement, goal="fit", terms=(objective, term)) for term in constraints]
    fits = [solve(replace(part, statement=own)) for own in fit_statements]
    proven = np.broadcast_to(np.all([fit.value <= radius for fit in fits], 0), index.shape)
    zero = np.flatnonzero(proven | np.all([fit.lower <= radius + ROUNDING for fit in fits], 0))
    solution.upper[index[proven]] = solution.value[index[zero]] = 0
    for own, fit in zip(fit_statements, fits, strict=True):
        for name, candidate in zip(own.candidates, fit.candidates, strict=True):
            solution.candidates[statement.candidates.index(name)][:, index[zero]] = take(candidate, zero)


def no_warm_start(program: Program) -> Array:
    """Room for each program's last shares and candidates, to carry from one solve to the next of the same shape."""
    statement = program.statement
    rows = len(statement.terms) + len(statement.candidates) * program.channels.shape[1]
    return np.full((rows, program.size), np.nan)


def cold_iterate(program: Reduced) -> Iterate:
    """The same for every program of a layout. The complementarity is per unit of divergence, for now."""
    layout, (count, symbols, size) = program.layout, program.start.shape
    shares = np.full((len(layout.table), size), 1 / len(layout.table))
    if not layout.free_multipliers:
        shares[0], shares[1] = (EXACT_SHARE, 1 - EXACT_SHARE) if layout.exact else (1, 0)
    elif layout.goal == "constrained":
        shares[0], shares[1:] = COLD_SHARE, (1 - COLD_SHARE) / layout.free_multipliers
    unknowns = count * symbols + layout.free_multipliers
    return Iterate(program.start, shares, np.full((unknowns, size), FIRST_GAP / max(1, unknowns)))


def fits_warm_start(program: Reduced, warm: Array) -> bool:
    """Whether these programs have the unknowns that a warm start holds, and no equalities to keep."""
    unknowns = len(program.layout.table) + program.start[..., 0].size
    return program.region is None and not program.layout.exact and len(warm) == unknowns


def warm_iterate(cold: Iterate, warm: Array) -> Iterate:
    """The iterate that some columns of a warm start hold, or the cold one where they hold none."""
    is_known = np.isfinite(warm[0])
    last_shares, last_candidates = warm[: len(cold.shares)], warm[len(cold.shares) :].reshape(cold.candidates.shape)
    candidates, shares = (
        np.where(is_known, (1 - WARM_BLEND) * last + WARM_BLEND * fresh, fresh)
        for last, fresh in ((last_candidates, cold.candidates), (last_shares, cold.shares))
    )
    return Iterate(candidates, shares, cold.complementarity)


def remember(point: Iterate, warm: Array, index: Indices) -> None:
    """Keep some iterates for the next solve."""
    warm[:, index] = np.concatenate([point.shares, point.candidates.reshape(-1, len(index))])


class Rivals:
    """Stops work early on all but the least of each run of `count` programs.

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
        excess = np.maximum(state.terms[1:] - program.radius, 0)
        is_near = excess.max(0) <= NEARLY_FEASIBLE * program.radius
        repaired = state.terms[0] + (state.multipliers[1:] * excess).sum(0)  # the excess, at its multiplier's price
        self.forecast[index] = np.fmin(self.upper[index], np.where(is_near, FORECAST_MARGIN * repaired, np.inf))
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
