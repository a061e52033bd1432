"""The bracket that a cone solver's point proves: above by its primal values, and below by its dual ones."""

import numpy as np
from scipy.special import logsumexp

from ..model.divergences import log_outputs, logarithm, relative_entropy_of_logs
from ..model.validation import Array
from .conic import Conic, is_exact
from .program import Program
from .reduction import Reduced

INSIDE = 1e-13  # the share of an interior point that is mixed into the solver's, so that every output is positive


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


def dual_value(program: Program, conic: Conic, multipliers: Array) -> float:
    """A lower bound on the least Σ μ_t D_t, from any prices ν ≥ 0 on the equalities.

    With the equalities priced, the rest splits into parts whose minima have closed forms:

    - an output Y:   min_Y μw D(Q ‖ Y) + ν·Y = μw Σ Q (1 + ln(ν / μw)), which is linear in Q;
    - a type Q:      min_Q m Σ Q ln Q + c·Q = −m ln Σ exp(−c / m);
    - a candidate R: a linear function is least at a vertex.
    """
    table, known = program.statement.table, len(program.sources)
    weights, log_known = program.weights[..., 0], program.log_known[..., 0]
    output_prices = np.zeros((known + len(conic.candidates), *log_known.shape[1:]))
    type_prices = np.zeros((len(weights), *log_known.shape[1:]))
    for (s, k), t, constraint in conic.links:
        price = np.array(constraint.dual_value, float)
        if weights[s, k] == np.inf:
            output_prices[table[0, s], k] += price
        elif t > 0 and is_exact(program):
            type_prices[s, k] += price
        else:
            price, strength = np.maximum(price, np.finfo(float).tiny), multipliers[t] * weights[s, k]
            type_prices[s, k] += strength * (1 + np.log(price) - np.log(strength))
        output_prices[table[t, s], k] -= price

    total = (output_prices[:known] * np.exp(log_known)).sum()
    total += np.einsum("kml,vkl->vm", program.channels[..., 0], output_prices[known:]).min(1).sum()
    for (s, k), possible in conic.possible.items():
        strengths = multipliers[table[:, s] < known] * weights[s, k]
        logs = log_known[table[table[:, s] < known, s], k][:, possible]
        costs, entropy_weight = type_prices[s, k, possible] - strengths @ logs, strengths.sum()
        if program.statement.goal == "fit":
            total += np.exp(logs[0]) @ (costs + entropy_weight * logs[0])
        else:
            total += -entropy_weight * logsumexp(-costs / entropy_weight) if entropy_weight else costs.min()
    return float(total)
