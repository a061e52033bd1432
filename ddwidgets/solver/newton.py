"""The default backend: Newton's method on a whole batch, until each bracket has closed."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.validation import Array
from . import starts
from .certificate import Bounds, bounds
from .lagrangian import Evaluation, Iterate, evaluate
from .program import ACCURACY, Indices, Program, Solution, is_within, take
from .reduction import Reduced, structures
from .rivals import Rivals
from .step import BOLD, SCHEDULES, Schedule, advance

AIM = 5e-9  # the width of bracket to stop at, relative to max(1, value); inside the promise, with room for rounding
FIT_AIM = 1e-11  # relative to the value itself; fits decide what is exactly 0 and locate α_0, so they go further
ROUNDING = 1e-15  # a fit below this cannot be told from 0
PATIENCE = 25  # after this many steps, a bracket that keeps the promise is good enough
GAP_SHARE = 0.3  # of the aim, for the barrier; the rest is for being off the central path
LEAST_FIRST_GAP = 1e-13  # for programs whose divergences start at 0


def solve(program: Program, warm: Array | None = None, tolerance: float = 0) -> Solution:
    """Bracket every program. The caller decides what to do with a bracket that stayed open.

    Args:
        warm: from `starts.no_warm_start`. Each program starts from its column, and leaves its last iterate there.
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
        point, warm = starts.cold_iterate(program), None
        if schedule is BOLD and self.warm is not None and starts.fits_warm_start(program, self.warm):
            warm = self.warm
            point = starts.warm_iterate(point, warm[:, index])
        lower, upper = self.solution.lower[index], self.solution.upper[index]

        for age in range(schedule.steps):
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
                    starts.remember(point, warm, index)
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
    level = part.level if statement.goal == "constrained" else 0
    fit_statements = [replace(statement, goal="fit", terms=(objective, term)) for term in constraints]
    fits = [solve(replace(part, statement=own)) for own in fit_statements]
    proven = np.broadcast_to(np.all([fit.value <= level for fit in fits], 0), index.shape)
    zero = np.flatnonzero(proven | np.all([fit.lower <= level + ROUNDING for fit in fits], 0))
    solution.upper[index[proven]] = solution.value[index[zero]] = 0
    for own, fit in zip(fit_statements, fits, strict=True):
        for name, candidate in zip(own.candidates, fit.candidates, strict=True):
            solution.candidates[statement.candidates.index(name)][:, index[zero]] = take(candidate, zero)
