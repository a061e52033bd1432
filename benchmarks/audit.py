"""Check a bracket in 50-digit arithmetic, with none of the solver's formulas.

The upper bound is checked by evaluating the returned point. The lower bound is checked against the Lagrange
dual at the returned multipliers, whose candidates a plain barrier method polishes first. That covers finite
α and positive λ; equality constraints have no such dual here, and only their upper bounds are checked.
"""

import mpmath as mp
import numpy as np

from ddwidgets.exponents import programs
from ddwidgets.model.batch import Batch
from ddwidgets.solver import newton

STATEMENTS = {
    "f_alpha": programs.type_two,
    "bayes_exponent": programs.bayes,
    "g_alpha": programs.separation,
    "hoeffding_exponent": programs.hoeffding,
    "rejection_exponents": programs.rejection,
}
log = np.frompyfunc(mp.log, 1, 1)


def exact(rows):
    """Distributions in mpmath, summing to 1 to all its digits."""
    rows = np.frompyfunc(mp.mpf, 1, 1)(rows)
    return rows / rows.sum(-1, keepdims=True) if rows.size else rows


def divergence(p, q):
    return mp.fsum(x * mp.log(x / y) if y else mp.inf for x, y in zip(p, q, strict=True) if x)


def audit(name, problem):
    """True or False for the first finite, positive value of a quantity; None if there is none to check."""
    program = STATEMENTS[name](Batch.of(problem, {}).chunk(0, 1))
    found = newton.solve(program)
    i = int(found.upper[: program.rivals].argmin())
    lower, upper = found.lower[i], found.upper[i]
    if not 0 < found.value[i] < np.inf:
        return None
    program = program.take(np.array([i]))
    with mp.workdps(50):
        sources, channels = exact(program.sources[..., 0]), exact(program.channels[..., 0])
        blocks = [(g, k, mp.mpf(w)) for (g, k), w in np.ndenumerate(program.weights[..., 0]) if 0 < w < np.inf]
        candidates, types = exact(found.candidates[..., i]), exact(found.types[..., i])
        if len(candidates) == 4 and not program.radius[0]:
            candidates[3] = candidates[0]  # at λ = 0 the solver leaves out S_i, which equals R_i
        inputs, radius = [*sources, *candidates], mp.mpf(program.radius[0])
        totals = [
            mp.fsum(w * divergence(types[g, k], inputs[term[g]] @ channels[k]) for g, k, w in blocks)
            for term in program.statement.table
        ]
        rounding = 1e-10 * max(1, upper)
        multipliers = [mp.mpf(x) for x in found.multipliers[:, i]]
        if program.statement.goal == "constrained":
            # A constraint that rounding alone has broken counts at its multiplier's price.
            excess = mp.fsum(mu * max(0, total - radius) for mu, total in zip(multipliers[1:], totals[1:], strict=True))
            attained = totals[0] + (excess if radius else 0)
            if not radius and max(totals[1:]) > 1e-18:
                return False
        else:
            attained = max(totals)
        if attained > upper + rounding:
            return False
        if np.isinf(program.weights).any() or (program.statement.goal == "constrained" and not radius):
            return True
        for factor in (
            (1, 0.5, 1e-6) if program.statement.goal == "constrained" else (1,)
        ):  # a slack constraint wants less
            scaled = [multipliers[0], *(mu * factor for mu in multipliers[1:])]
            dual = _dual(program, blocks, sources, channels, candidates, scaled, mp.mpf(rounding))
            if lower <= dual - radius * sum(scaled[1:]) + 20 * rounding:
                return True
        return False


def _dual(program, blocks, sources, channels, candidates, multipliers, accuracy):
    """A lower bound on the Lagrangian's minimum: its tangent plane at nearly the best candidates."""

    def evaluate(point):
        inputs, value, gradient = [*sources, *point], 0, np.zeros((len(sources) + len(point), len(sources[0])), object)
        for g, k, w in blocks:
            seen = np.all([inputs[x] @ channels[k] > 0 for x in program.statement.table[:, g]], 0)
            outputs = [inputs[x] @ channels[k][:, seen] for x in program.statement.table[:, g]]
            if program.statement.goal == "fit":
                best = outputs[0]
            else:
                best = np.prod([y ** (mu / sum(multipliers)) for mu, y in zip(multipliers, outputs, strict=True)], 0)
                best = best / best.sum()
            for mu, y, x in zip(multipliers, outputs, program.statement.table[:, g], strict=True):
                value += w * mu * (best @ log(best / y))
                gradient[x] -= channels[k][:, seen] @ (best / y) * w * mu
        return value, gradient[len(sources) :]

    point, size = candidates, candidates.size
    barrier = accuracy / max(1, size)
    for _ in range(60):
        value, gradient = evaluate(point)
        gap = mp.fsum(row @ x - min(row) for row, x in zip(gradient, point, strict=True))
        if gap <= 3 * accuracy:
            break
        system, step = mp.zeros(size + len(point)), mp.mpf(10) ** -22
        for j, x in enumerate(point.flat):
            nudged = point.copy()
            nudged.flat[j] *= 1 + step
            for i, change in enumerate(((evaluate(nudged)[1] - gradient) * point).flat):
                system[i, j] = change / step + barrier * (i == j)
            system[j, size + j // point.shape[1]] = system[size + j // point.shape[1], j] = x
        solved = mp.lu_solve(system, [*(barrier - gradient * point).flat, *[0] * len(point)])
        change = np.array(list(solved)[:size], object).reshape(point.shape)
        point = point * (1 + change / max(1, -change.min() / mp.mpf(0.9)))
    return value - gap
