"""The second backend: Clarabel's own value and minimisers, with the bracket that its point proves.

The primal values give the upper bound, and the dual ones the lower. It shares with the first backend only the
analysis of exact zeros and equalities. No Newton step of ours is taken.
"""

import warnings
from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy.special import logsumexp

from ..model.divergences import log_outputs, logarithm, relative_entropy_of_logs
from ..model.validation import Array
from . import conic
from .program import Program, Solution, is_within
from .reduction import Reduced, structures

TIGHT = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}
# Clarabel stalls on some exponential cones, and a shorter step or a looser tolerance then usually gets through.
ATTEMPTS = (TIGHT, TIGHT, TIGHT | {"max_step_fraction": 0.8}, {"max_step_fraction": 0.9}, {"max_step_fraction": 0.7})
GOOD_ENOUGH = 1e-7  # a bracket this narrow ends the attempts
MARGIN_GROWTH = 3  # a point that misses the radius is sought again, with the radius lowered by this many such misses
LEAST_MULTIPLIER = 1e-30  # keeps a slack constraint's logarithms finite, and moves no bound
SOLVED = (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)

INSIDE = 1e-13  # the share of an interior point that is mixed into the solver's, so that every output is positive


def solve(program: Program) -> Solution:
    """Solve every program, one at a time."""
    with np.errstate(all="ignore"):
        each = [_solve_one(replace(program.take(np.array([i])), rivals=1)) for i in range(program.size)]
    return Solution(*(np.concatenate(field, -1) for field in zip(*each, strict=True)))


def _solve_one(program: Program) -> Solution:
    """Keep the best lower bound of some attempts, and the point with the best upper bound."""
    ((_, reduced),) = structures(program)
    best, parts = Solution.blank(program), conic.parts(program)
    lower, margin = np.inf if reduced.support.impossible[0] else 0.0, 0.0
    for settings in ATTEMPTS:
        if is_within(np.array(lower), best.upper[0], GOOD_ENOUGH):
            break
        problem, bounded = conic.assemble(program, parts, margin)
        if _status(problem, settings) not in SOLVED:
            lower = np.inf if _is_infeasible(program, parts, settings) else lower
            continue
        found, miss = _read(program, reduced, parts, _multipliers(program, bounded))
        # Each multiplier is the optimum's slope in the radius, so this takes back what the margin cost.
        found.value[:] = problem.solution.opt_val - margin * found.multipliers[1:].sum()
        lower, margin = np.fmax(lower, found.lower[0]), margin + MARGIN_GROWTH * miss
        best = found if found.upper[0] < best.upper[0] else best

    # The value is Clarabel's own, so the bracket widens to hold it if it must.
    best.value[:] = np.maximum(best.value, 0) if 0 < best.upper[0] < np.inf else best.upper
    best.lower[:] = min(lower, best.value[0])
    best.upper[:] = max(best.upper[0], best.value[0])
    return best


def _status(problem: cp.Problem, settings: dict[str, float]) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the bracket says how accurate the answer is
        try:
            problem.solve(solver=cp.CLARABEL, **settings)
        except cp.SolverError:
            return cp.SOLVER_ERROR
    return problem.status


def _duals(constraints: list[cp.Constraint]) -> Array:
    return np.maximum([float(np.squeeze(each.dual_value)) for each in constraints], LEAST_MULTIPLIER)


def _multipliers(program: Program, bounded: list[cp.Constraint]) -> Array:
    """μ for every term."""
    duals = _duals(bounded)
    if program.statement.goal == "balanced":
        return duals / duals.sum()
    if program.statement.goal == "fit":
        return np.array([0.0, 1.0])
    return np.append(1, duals if bounded else np.zeros(len(program.statement.terms) - 1))


def _read(program: Program, reduced: Reduced, parts: conic.Conic, multipliers: Array) -> tuple[Solution, float]:
    """A solved problem's point with its bracket, and by how much that point misses the radius."""
    found, goal, radius = Solution.blank(program), program.statement.goal, program.radius[0]
    for v, candidate in enumerate(parts.candidates):
        found.candidates[v, :, 0] = _distribution(candidate.value)
    bound = reduced.layout.candidates
    found.candidates[bound] = feasible_candidates(reduced, found.candidates[bound])
    expected = log_expected(program, found.candidates)
    weights = np.where(program.weights[..., 0] < np.inf, program.weights[..., 0], 0)

    def terms_at(log_types: Array) -> Array:
        return (divergences(program, log_types, expected) * weights).sum((1, 2))

    found.multipliers[:, 0] = multipliers
    if goal != "fit" and terms_at(expected[0]).max() <= radius:  # the truth itself is feasible
        found.upper[:] = 0
        return found, 0
    for block, observed in parts.types.items():
        own = np.exp(expected[1][block]) if conic.is_exact(program) else observed.value * parts.possible[block]
        found.types[(*block, ..., 0)] = _distribution(own)
    log_types = logarithm(found.types[..., 0])
    found.marginals[..., 0] = np.tensordot(multipliers, divergences(program, log_types, expected), 1)

    terms = terms_at(log_types)
    miss = max(0, terms[1:].max() - radius) if goal == "constrained" and radius > 0 else 0
    found.upper[:] = np.inf if miss else terms[0] if goal == "constrained" else terms.max()
    found.lower[:] = dual_value(program, parts, multipliers) - radius * multipliers[1:].sum()
    return found, float(miss) if miss < np.inf else 0


def _is_infeasible(program: Program, parts: conic.Conic, settings: dict[str, float]) -> bool:
    """Whether the larger of the constrained terms is proved to be above the radius everywhere."""
    if program.statement.goal != "constrained" or conic.is_exact(program):
        return False
    largest = cp.Variable()
    bounded = [term <= largest for term in parts.terms[1:]]
    if _status(cp.Problem(cp.Minimize(largest), parts.constraints + bounded), settings) not in SOLVED:
        return False
    duals = _duals(bounded)
    return dual_value(program, parts, np.append(0, duals / duals.sum())) > program.radius[0]


def _distribution(values: Array) -> Array:
    clipped = np.maximum(values, 0)
    return clipped / clipped.sum()


def feasible_candidates(program: Reduced, candidates: Array) -> Array:
    """The nearest (V, M, 1) candidates that are positive and keep every equality."""
    start, region = program.start, program.region
    if region is not None:
        scaled = np.exp(logarithm(candidates.ravel()) - region.log_unit[:, 0])
        offset = np.where(region.movable[:, 0], np.minimum(scaled, 1) - start.ravel(), 0)
        directions = region.directions[..., 0]
        candidates = start + (directions @ (directions.T @ offset)).reshape(start.shape)
    overshoot = np.max(-candidates / (start - candidates), where=candidates < 0, initial=0)
    return program.in_true_units(candidates + min(1, overshoot + INSIDE) * (start - candidates))


def log_expected(program: Program, candidates: Array) -> Array:
    """(T, S, K, L): the logarithms of the outputs that each term expects."""
    of_candidates = [log_outputs(program.channels, candidates)] if len(candidates) else []
    return np.concatenate([program.log_known, *of_candidates])[program.statement.table, ..., 0]


def divergences(program: Program, log_types: Array, expected: Array) -> Array:
    """(T, S, K): each block's divergence, or 0 where its weight is 0 or infinite."""
    weights = program.weights[..., 0]
    return np.where((weights > 0) & (weights < np.inf), relative_entropy_of_logs(log_types, expected), 0)


def dual_value(program: Program, parts: conic.Conic, multipliers: Array) -> float:
    """A lower bound on the least Σ μ_t D_t, from any prices ν ≥ 0 on the equalities.

    With the equalities priced, the rest splits into parts whose minima have closed forms:

    - an output Y:   min_Y μw D(Q ‖ Y) + ν·Y = μw Σ Q (1 + ln(ν / μw)), which is linear in Q;
    - a type Q:      min_Q m Σ Q ln Q + c·Q = −m ln Σ exp(−c / m);
    - a candidate R: a linear function is least at a vertex.
    """
    table, known = program.statement.table, len(program.sources)
    weights, log_known = program.weights[..., 0], program.log_known[..., 0]
    output_prices = np.zeros((known + len(parts.candidates), *log_known.shape[1:]))
    type_prices = np.zeros((len(weights), *log_known.shape[1:]))
    for (s, k), t, constraint in parts.links:
        price = np.array(constraint.dual_value, float)
        if weights[s, k] == np.inf:
            output_prices[table[0, s], k] += price
        elif t > 0 and conic.is_exact(program):
            type_prices[s, k] += price
        else:
            price, strength = np.maximum(price, np.finfo(float).tiny), multipliers[t] * weights[s, k]
            type_prices[s, k] += strength * (1 + np.log(price) - np.log(strength))
        output_prices[table[t, s], k] -= price

    total = (output_prices[:known] * np.exp(log_known)).sum()
    total += np.einsum("kml,vkl->vm", program.channels[..., 0], output_prices[known:]).min(1).sum()
    for (s, k), possible in parts.possible.items():
        strengths = multipliers[table[:, s] < known] * weights[s, k]
        logs = log_known[table[table[:, s] < known, s], k][:, possible]
        costs, entropy_weight = type_prices[s, k, possible] - strengths @ logs, strengths.sum()
        if program.statement.goal == "fit":
            total += np.exp(logs[0]) @ (costs + entropy_weight * logs[0])
        else:
            total += -entropy_weight * logsumexp(-costs / entropy_weight) if entropy_weight else costs.min()
    return float(total)
