"""The default backend: Newton's method on a whole batch, until each bracket has closed."""

from dataclasses import replace

import numpy as np

from ..model.validation import Array
from .linear import forward
from .program import ACCURACY, Indices, Program, Solution, certified, take
from .reduction import Reduced, structures
from .step import PACES, Pace, advance
from .tilt import Point, Tilt, bounds, costless, tilt

AIM = 2e-9
FIT_AIM = 1e-11  # relative; fits decide what is exactly 0 and locate α_0, so they go further
ROUNDING = 1e-15
COLD_GAP = 0.05  # the first duality gap to aim at, as a share of the divergences
WARM_GAP = 0.003  # the same from a warm start, which is already near the optimum
WARM_BLEND = 0.001  # the share of the cold start that is mixed in, to move a warm start off the boundary
PATIENCE = 25  # after this many steps, a bracket that keeps the promise is good enough


def solve(program: Program, warm: Array | None = None, tolerance: float = 0) -> Solution:
    """Bracket every program. The caller decides what to do with a bracket that stayed open.

    Args:
        warm: from `cold_start`. Each program starts from its column, and leaves its last iterate there.
        tolerance: a relative width of bracket that is good enough, as for a plot.
    """
    size, (count, symbols, outputs, _) = program.size, program.channels.shape
    known = forward(program.channels, program.sources) if program.observed is None else program.observed
    origins = np.minimum(program.terms[0], len(known) - 1)
    solution = Solution(
        np.zeros(size),
        np.zeros(size),
        np.full(size, np.inf),
        np.empty((len(origins), count, outputs, size)),
        np.zeros((program.candidates, symbols, size)),
        np.zeros((len(program.terms), size)),
        np.zeros((len(origins), count, size)),
    )
    solution.types[:] = truth = known[origins]
    for (_, group), number in np.ndenumerate(program.terms):
        if number >= len(known):  # final for a candidate that an infinite weight removes from the search
            solution.candidates[number - len(known)] = program.sources[origins[group]]
    with np.errstate(all="ignore"):
        for index, reduced in structures(program):
            impossible = np.broadcast_to(reduced.impossible, index.shape)
            solution.lower[index[impossible]] = np.inf
            pending = index[~impossible]
            for pace in PACES:
                if len(pending):
                    part = reduced if len(pending) == len(index) else reduced.take(index.searchsorted(pending))
                    pending = _iterate(part, pending, solution, program.rivals, pace, warm, tolerance)
    value, lower, upper = solution[:3]
    np.minimum(lower, upper, out=lower)
    np.clip(np.where(value > 0, value, upper), lower, upper, out=value)
    if program.goal == "fit":
        value[(lower <= ROUNDING) & (upper <= 10 * ROUNDING)] = 0
    else:
        _settle_zeros(program, solution)
    lower[value == 0] = solution.marginals[..., value == 0] = 0
    np.copyto(solution.types, truth, where=(program.weights == 0)[:, :, None] | (value == 0))
    return solution


def cold_start(program: Program) -> Array:
    """Room for each program's multipliers and candidates, to carry from one solve to the next of the same shape."""
    return np.full((len(program.terms) + program.candidates * program.channels.shape[1], program.size), np.nan)


def _iterate(
    program: Reduced, index: Indices, solution: Solution, rivals: int, pace: Pace, warm: Array | None, tolerance: float
) -> Indices:
    """Tighten the brackets at `index` of `solution`, and return those that are still open."""
    mixture = np.full((len(program.terms), len(index)), 1 / len(program.terms))
    if not program.steered:
        mixture[0], mixture[1] = (1e-14, 1 - 1e-14) if program.exact else (1, 0)
    unknowns = program.start.shape[0] * program.start.shape[1] + program.steered
    point = Point(program.start, mixture, np.zeros((unknowns, len(index))))
    lower, upper = solution.lower[index], solution.upper[index]
    first_gap: Array = np.full(len(index), COLD_GAP)
    if (
        program.region
        or program.exact
        or pace is not PACES[0]
        or warm is None
        or len(warm) != len(mixture) + point.candidates[..., 0].size
    ):
        warm = None
    else:
        known = np.isfinite(warm[0, index])
        last_mixture, last_candidates = np.split(warm[:, index], [len(mixture)])
        share = 1 - WARM_BLEND
        mixture = np.where(known, share * last_mixture + WARM_BLEND * mixture, mixture)
        candidates = share * last_candidates.reshape(point.candidates.shape) + WARM_BLEND * point.candidates
        point = Point(np.where(known, candidates, point.candidates), mixture, point.pressure)
        first_gap[known] = WARM_GAP

    for age in range(pace.steps):
        state = tilt(program, point)
        estimate, below, above = bounds(program, point, state)
        lower = np.fmax(lower, below)
        if program.goal == "constrained":
            lower[lower > program.ceiling] = np.inf
            if not lower.all():
                above = np.where(costless(program, state), 0, above)
        better = np.flatnonzero(above < upper)
        if len(better):
            upper[better] = solution.upper[index[better]] = np.maximum(above[better], 0)
            _record(program, point, state, estimate, better, solution, index[better])
        solution.lower[index] = lower
        done = upper <= lower + _aim(program, lower, tolerance)
        if age >= PATIENCE:
            done |= certified(lower, upper)
        if rivals > 1:
            done |= lower > solution.upper.reshape(-1, rivals).min(1)[index // rivals]
        if warm is not None:
            warm[:, index] = np.concatenate([point.mixture, point.candidates.reshape(-1, len(index))])
        if done.all() or not unknowns:
            return index[:0]
        if age == 0:
            point.pressure[:] = (first_gap * np.abs(state.totals.sum(0)) + 1e-13) / unknowns
        if done.any():
            going = np.flatnonzero(~done)
            program, point, state = program.take(going), point.take(going), state.take(going)
            lower, upper, estimate, below = (x[going] for x in (lower, upper, estimate, below))
            index = index[going]
        floor = 0.3 * _aim(program, np.maximum(lower, np.fmin(estimate, state.totals[0])), tolerance)
        point = advance(program, point, state, estimate, estimate - below, floor, pace)
    return index


def _aim(program: Reduced, value: Array, tolerance: float) -> Array:
    """The width of bracket to stop at."""
    full = FIT_AIM * value + ROUNDING if program.goal == "fit" else AIM * np.maximum(value, 1)
    return np.maximum(full, tolerance * value) if tolerance else full


def _record(
    program: Reduced, point: Point, state: Tilt, estimate: Array, which: Indices, into: Solution, at: Indices
) -> None:
    """Keep the iterates that gave a new upper bound."""
    into.value[at] = estimate[which]
    into.multipliers[: len(program.terms), at] = state.multipliers[:, which]
    marginals = np.einsum("tn,tgkn->gkn", state.multipliers, state.blocks).take(which, -1)
    for types, marginal, group in zip(state.types.take(which, -1), marginals, program.groups, strict=True):
        into.types[group][..., at], into.marginals[group][:, at] = types, marginal
    for candidate, number in zip(point.candidates.take(which, -1), program.kept, strict=True):
        into.candidates[number][:, at] = candidate


def _settle_zeros(program: Program, solution: Solution) -> None:
    """Decide whether a bracket that touches 0 is exactly 0, by fitting the sources' own outputs."""
    index = np.flatnonzero((solution.lower <= ROUNDING) & (solution.upper > 0) & (solution.upper <= ACCURACY))
    known = len(program.sources)
    if not len(index) or (program.terms[0] >= known).any():
        solution.value[index] = 0
        return
    part = replace(program.take(index), goal="fit", rivals=1)
    level = part.level if program.goal == "constrained" else 0
    fits = [solve(replace(part, terms=part.terms[[0, t]])) for t in range(1, len(part.terms))]
    proven = np.broadcast_to(np.all([fit.value <= level for fit in fits], 0), index.shape)
    zero = np.flatnonzero(proven | np.all([fit.lower <= level for fit in fits], 0))
    solution.upper[index[proven]] = solution.value[index[zero]] = 0
    for terms, fit in zip(program.terms[1:], fits, strict=True):
        for number in np.unique(terms[terms >= known]) - known:
            solution.candidates[number][:, index[zero]] = take(fit.candidates[number], zero)
