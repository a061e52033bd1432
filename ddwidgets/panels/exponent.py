"""What ExponentExplorer shows."""

from typing import Any

import numpy as np

from ..exponents.binary import f_alpha, g_alpha, hoeffding_exponent
from ..exponents.results import Exponent
from ..exponents.training import alpha_0
from ..model.divergences import relative_entropy
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.program import CertificationError
from .curves import alpha_axis, curve, level, marker, remembered, samples, threshold
from .plot import Axis, Layer, Plot, Unit, linear_axis, number


@remembered("alpha")
def least_alpha(problem: Problem) -> float:
    """α_0, or a lower bound on it where it is too large to locate."""
    try:
        return float(alpha_0(problem))
    except CertificationError as error:
        return float(error.lower)


@remembered("lam")
def separation(problem: Problem) -> float:
    """G_α."""
    return float(g_alpha(problem))


def _where_positive(quantity: Any, problem: Problem, field: str, points: Array, positive: np.ndarray) -> Array:
    """A sweep that skips the points where the value is known to be 0."""
    values = np.zeros(len(points))
    if positive.any():
        values[positive] = quantity(problem, **{field: points[positive]}).value
    return values


@remembered("alpha")
def _over_alpha(problem: Problem, axis: Axis) -> tuple[Array, Array]:
    alphas = np.append(samples(axis, 64, least_alpha(problem)), np.inf)
    return alphas, _where_positive(f_alpha, problem, "alpha", alphas, alphas > least_alpha(problem))


@remembered("lam")
def over_lambda(problem: Problem, axis: Axis, per_nat: float) -> tuple[Array, Array]:
    """f_α along an axis of thresholds, both in the axis's unit."""
    end = separation(problem) * per_nat
    lams = samples(axis, 48, end)
    return lams, _where_positive(f_alpha, problem, "lam", lams / per_nat, lams < end) * per_nat


@remembered("b", "alpha", "lam")
def _hoeffding(problem: Problem, axis: Axis, per_nat: float) -> tuple[Array, Array]:
    lams = samples(axis, 48)
    positive = lams < _hoeffding_reach(problem) * per_nat
    return lams, _where_positive(hoeffding_exponent, problem, "lam", lams / per_nat, positive) * per_nat


def meaning(problem: Problem, result: Exponent, unit: Unit) -> str:
    """One sentence on what the value of f_α says."""
    first, second = problem.hypotheses
    if result.value == np.inf:
        return f"∞: no sample that {second} can give passes for {first}, so a miss never happens."
    if result.value > 0:
        tenfold = number(np.log(10) / result.value, 2)
        return f"The chance of missing {second} falls tenfold with every {tenfold} more test samples."
    if (needed := least_alpha(problem)) < np.inf:
        return f"0: too little training data; needs α > {number(needed)}."
    if (limit := separation(problem.replace(alpha=np.inf))) > 0:
        return f"0: the threshold is too high for any amount of training; needs λ < {unit.show(limit)} {unit.name}."
    return f"0: on these channels, with this training, {second} looks exactly like {first}."


def against_alpha(problem: Problem, result: Exponent, unit: Unit) -> Plot:
    """f_α against α, with α_0 and the asymptote."""
    needed = least_alpha(problem)
    x = alpha_axis(problem.alpha, max(needed, 1e-3) if needed else 1)
    alphas, values = _over_alpha(problem, x)
    values = values * unit.per_nat
    y = linear_axis(values, f"exponent ({unit.name})", 1.12)
    layers = threshold("alpha_0", needed, x, y, f"α₀ = {number(needed, 2)}")
    layers |= level("limit", values[-1], x, f"α = ∞: {number(values[-1])}")
    layers |= curve("f_alpha", alphas[:-1], values[:-1], y, colour="accent", width=2.5, label="f_α")
    layers["now"] = marker(problem.alpha, result.value * unit.per_nat, x, y, "accent")
    return Plot("More training data", x, y, layers, {"alpha": alphas, f"f_alpha ({unit.name})": values})


def trade_off(problem: Problem, result: Exponent, unit: Unit) -> Plot:
    """f_α against λ, beside the curve for a known P_1."""
    reach = [separation(problem), problem.lam, _hoeffding_reach(problem)]
    x = linear_axis(np.multiply(reach, unit.per_nat), f"threshold λ ({unit.name})", 1)
    lams, values = over_lambda(problem, x, unit.per_nat)
    known_lams, known = _hoeffding(problem, x, unit.per_nat)
    y = linear_axis(np.append(values, known), f"exponent ({unit.name})", 1)
    layers: dict[str, Layer] = curve(
        "hoeffding", known_lams, known, y, colour="muted", dash="dashed", label="Hoeffding"
    )
    layers |= curve("f_alpha", lams, values, y, colour="accent", width=2.5, label="f_α")
    layers["now"] = marker(problem.lam * unit.per_nat, result.value * unit.per_nat, x, y, "accent")
    shared = np.isin(lams, known_lams)
    table: dict[str, Any] = {"lam": known_lams, "f_alpha": values[shared], "hoeffding": known}
    return Plot("The trade-off", x, y, layers, {f"{name} ({unit.name})": z for name, z in table.items()})


def _hoeffding_reach(problem: Problem) -> float:
    """The λ at which Hoeffding's exponent reaches 0."""
    p, q = problem.output_distributions[:, problem.a > 0]
    return float(problem.a[problem.a > 0] @ relative_entropy(q, p))
