"""The bounds that any iterate proves, however it was found."""

from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from .lagrangian import Evaluation, Iterate
from .program import Mask
from .reduction import Reduced
from .region import Region

ROUNDING_ROOM = 1e-14  # in a divergence that is summed to first order


class Bounds(NamedTuple):
    """The Lagrangian, which estimates the optimum to second order, and a bracket on the optimum."""

    estimate: Array
    lower: Array
    upper: Array


def bounds(program: Reduced, point: Iterate, state: Evaluation) -> Bounds:
    """The upper bound is the objective where the iterate is feasible, and infinite elsewhere.

    The lower bound is weak duality. The optimum is at least the Lagrangian's minimum over the candidates. The
    Lagrangian is convex in them, so that minimum is at least the lowest point of its tangent plane.
    """
    goal, terms = program.layout.goal, state.terms
    if goal == "constrained":
        slack = program.level - terms[1:]
        estimate = terms[0] - (state.multipliers[1:] * slack).sum(0)
        upper = terms[0] if program.layout.exact else np.where(slack.min(0) >= 0, terms[0], np.inf)
    else:
        estimate = (state.multipliers * terms).sum(0)
        upper = terms.max(0) if goal == "balanced" else terms[1]

    if program.region is None:
        lower = estimate - _fall_on_simplexes(point.candidates, state.gradient)
    else:
        lower = estimate - _fall_in_region(program.region, point, state.gradient)
    if goal == "constrained":
        lower[lower > program.ceiling] = np.inf  # no feasible point costs that much, so there is none
        if estimate.min() <= 0:  # as it must be, if the truth is feasible
            upper = np.where(_is_truth_feasible(program, state), 0, upper)
    return Bounds(estimate, lower, upper)


def _fall_on_simplexes(candidates: Array, gradient: Array) -> Array:
    """A plane is lowest at a vertex, so it falls by at most g·R − min_x g(x) on each simplex."""
    return np.einsum("vmn,vmn->n", gradient - gradient.min(1, keepdims=True), candidates)


def _fall_in_region(region: Region, point: Iterate, gradient: Array) -> Array:
    """The most that a plane can fall in a region.

    Any slope that agrees with the gradient along the region's directions gives the same plane there, and the region
    lies in the unit cube. The slope nearest to the bounds' own multipliers falls least on that cube.
    """
    size = len(region.start)
    position = point.candidates.reshape(size, -1)
    bound_multipliers = np.where(region.movable, point.complementarity[:size] / position, 0)
    rest = region.movable * gradient.reshape(size, -1) - bound_multipliers
    along = np.einsum("irn,in->rn", region.directions, rest)
    slope = bound_multipliers + np.einsum("irn,rn->in", region.directions, along)
    return (slope * position + np.maximum(-slope, 0)).sum(0)


def _is_truth_feasible(program: Reduced, state: Evaluation) -> Mask:
    """Where the sources' own outputs satisfy the constraints at these candidates, so that the optimum is 0."""
    truth = program.scale[program.layout.origins]
    log_ratios = state.log_likelihood_ratios[1:] - state.log_likelihood_ratios[0]  # ln(Y_0 / Y_t)
    divergences = np.einsum("skln,tskln->tskn", truth, log_ratios) + ROUNDING_ROOM
    largest = np.einsum("tskn,skn->tn", divergences, program.weights).max(0)
    return program.support.holds_truth & (largest <= program.level)
