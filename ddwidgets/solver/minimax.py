"""With the multipliers held, find the weights that make a program's Lagrangian largest.

The Lagrangian is linear in the weights and convex in the candidates, so this is a saddle point. It is found
by the same Newton system as a plain program, bordered by one unknown for each vertex of the weights' polytope.
"""

from dataclasses import replace

import numpy as np

from ..model.validation import Array
from .linear import solve_augmented
from .reduction import Reduced
from .step import PACES, Pace, direction, next_pressure
from .system import newton_system, solve_within
from .tilt import TINY, Point, Tilt, bounds, tilt

AIM = 2e-8


def best_weights(program: Reduced, vertices: list[Array], rests: Array) -> tuple[Array, list[Array], Array]:
    """Solve one program of two terms, for each share `rests` (n,) that term 0 has of the multipliers.

    `vertices[g]` has the extreme weights (P_g, K) of group g. Returns the blocks' divergences (2, G, K, n) at
    the saddle point, which bound the Lagrangian for all weights, the mixtures (P_g, n) of the vertices,
    and a lower bound (n,) on the Lagrangian at those mixtures.
    """
    sizes = [len(corners) for corners in vertices]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    stacked = np.zeros((len(owner), len(sizes), vertices[0].shape[1]))
    stacked[np.arange(len(owner)), owner] = np.concatenate(vertices)
    blocks, mixes = np.zeros((2, *stacked.shape[1:], len(rests))), np.zeros((len(owner), len(rests)))
    upper, lower = np.full(len(rests), np.inf), np.zeros(len(rests))
    held = replace(program, exact=True, level=np.zeros(1))

    def run(index: np.ndarray, pace: Pace) -> np.ndarray:
        mix = np.tile(1 / np.take(sizes, owner)[:, None], len(index))
        candidates, free = program.start.repeat(len(index), -1), program.start[..., 0].size
        pressure: Array = np.zeros((free + len(owner), len(index)))
        for age in range(pace.steps):
            weighted = replace(held, weights=np.einsum("pgk,pn->gkn", stacked, mix))
            point = Point(candidates, np.array([rests[index], 1 - rests[index]]), pressure[:free])
            state = tilt(weighted, point)
            payoff = np.tensordot(stacked, np.einsum("tn,tgkn->gkn", state.multipliers, state.blocks), 2)
            top = np.maximum.reduceat(payoff, np.cumsum([0, *sizes[:-1]]))
            better = top.sum(0) < upper[index]
            upper[index[better]], blocks[..., index[better]] = top.sum(0)[better], state.blocks[..., better]
            below = np.fmax(bounds(weighted, point, state)[1], 0)
            better = below >= lower[index]
            lower[index[better]], mixes[:, index[better]] = below[better], mix[:, better]
            aim = AIM * np.maximum(1, upper[index] / 10)
            going = upper[index] > lower[index] + aim
            if not going.any():
                return index[:0]
            if age == 0:
                pressure[:] = 0.3 * top.sum(0) / len(pressure)
            solved, residual = _solve(weighted, point, state, stacked, owner, mix, payoff - top[owner], pressure)
            barrier, change = direction(pressure, residual, solved, 0.3 * aim, pace)
            growth = 1 + change / np.maximum(1, np.maximum(change.min(0) / -pace.fall, change.max(0) / pace.rise))
            pressure = next_pressure(pressure, barrier, change, growth, pace)[:, going]
            candidates = (candidates * growth[:free].reshape(candidates.shape))[..., going]
            mix, index = (mix * growth[free:])[:, going], index[going]
        return index

    pending = np.arange(len(rests))
    with np.errstate(all="ignore"):
        for pace in PACES[:2]:
            pending = run(pending, pace._replace(fall=min(pace.fall, 0.98))) if len(pending) else pending
    return blocks, np.split(mixes, np.cumsum(sizes[:-1])), lower


def _solve(
    program: Reduced,
    point: Point,
    state: Tilt,
    stacked: Array,
    owner: np.ndarray,
    mix: Array,
    regret: Array,
    pressure: Array,
) -> tuple[Array, Array]:
    """The two Newton solutions for the candidates and the mixtures, and the right-hand side of the first."""
    inner = newton_system(program, point, state, np.zeros(1))
    base, free, size = len(inner), len(point.pressure), inner.shape[-1]
    own, sums = base + np.arange(len(owner)), base + len(owner) + owner
    system = np.zeros((sums[-1] + 1, sums[-1] + 3, size))
    system[:base, :base], system[:base, -2:] = inner[:, :-2], inner[:, -2:]
    slopes = state.pulls[0] / np.maximum(program.weights, TINY)[:, :, None] * -point.candidates[0]
    coupling = np.tensordot(stacked, slopes, 2) * mix[:, None]
    system[own, :free], system[:free, own] = -coupling, coupling.transpose(1, 0, 2)
    system[own, own] = pressure[free:]
    system[own, sums] = system[sums, own] = mix
    system[own, -2], system[own, -1] = mix * regret, 1
    positive = np.concatenate([np.arange(free), own])
    residual = system[positive, -2]
    if program.region:
        return solve_within(program.region, point.candidates[0], system)[positive], residual
    return solve_augmented(system, pivot=True)[positive], residual
