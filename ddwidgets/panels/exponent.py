"""What ExponentExplorer shows."""

import numpy as np

from ..exponents.binary import g_alpha
from ..exponents.training import alpha_0
from ..model.divergences import relative_entropy
from ..model.problem import Problem
from ..model.validation import Array
from ..solver.program import CertificationError
from .curves import (
    alpha_axis,
    cached,
    curve,
    exponent_axis,
    lambda_axis,
    level,
    marker,
    samples,
    threshold,
    valued,
)
from .plot import Axis, Plot, number
from .scene import Drawing, Figure, Points, Readout, Scene, accuracy

# With no zero among the outputs, f_α nears its limit like 1/α, and this α is there to within a pixel.
NEARLY_UNLIMITED = 1e5


@cached("alpha")
def least_alpha(problem: Problem) -> float:
    """α_0, or a lower bound on it where it is too large to locate."""
    try:
        return float(alpha_0(problem))
    except CertificationError as error:
        return float(error.lower)


@cached("lam")
def separation(problem: Problem) -> float:
    """G_α."""
    return float(g_alpha(problem))


def readout(scene: Scene) -> Readout:
    """f_α, and what it means."""
    result, unit = scene.result, scene.unit
    figure = Figure("f_α =", unit.show(result.value, 6), "accent", accuracy(result.lower, result.upper, unit))
    return Readout([figure], meaning(scene))


def meaning(scene: Scene) -> str:
    """One sentence on what the value of f_α says."""
    problem, value, unit = scene.problem, scene.result.value, scene.unit
    first, second = problem.hypotheses
    if value == np.inf:
        return f"∞: no sample that {second} can give passes for {first}, so a miss never happens."
    if value > 0:
        tenfold = number(np.log(10) / value, 2)
        return f"The chance of missing {second} falls tenfold with every {tenfold} more test samples."
    if scene.draft:
        return f"0: typical samples from {second} pass for {first}."
    if (needed := least_alpha(problem)) < np.inf:
        return f"0: too little training data; needs α > {number(needed)}."
    if (limit := separation(problem.replace(alpha=np.inf))) > 0:
        return f"0: the threshold is too high for any amount of training; needs λ < {unit.show(limit)} {unit.name}."
    return f"0: on these channels, with this training, {second} looks exactly like {first}."


def against_alpha(scene: Scene) -> Drawing:
    """f_α against α, with α_0 and the asymptote."""
    problem, unit = scene.problem, scene.unit
    if scene.draft:
        x = alpha_axis(scene)
        is_smooth = problem.output_distributions[:, problem.channel_stack.any(1)].min() > 1e-3
        alphas = np.append(samples(x, 36), max(NEARLY_UNLIMITED, x.high) if is_smooth else np.inf)
    else:
        needed = least_alpha(problem)
        x = alpha_axis(scene, max(needed, 1e-3) if needed else 1)
        alphas = np.append(samples(x, 64, needed), np.inf)
    values = (yield Points("f_alpha", problem, {"alpha": alphas})) * unit.per_nat
    if scene.draft:
        needed = _first_positive(alphas[:-1], values[:-1])
    now = scene.result.value * unit.per_nat
    y = exponent_axis(scene, values, now)
    layers = threshold("alpha_0", needed, x, y, valued(scene, "α₀", needed, 2))
    layers["limit"] = level(values[-1], x, valued(scene, "α = ∞", values[-1]))
    layers |= curve("f_alpha", alphas[:-1], values[:-1], y, colour="accent", width=2.5, label="f_α")
    layers["now"] = marker(problem.alpha, now, x, y, "accent")
    return Plot("More training data", x, y, layers, {"alpha": alphas, f"f_alpha ({unit.name})": values})


def _first_positive(alphas: Array, values: Array) -> float:
    """α_0, roughly. The exponent leaves 0 like a square, so its root is continued in a straight line to 0."""
    i = int(np.argmax(values > 0))
    if i == 0:
        return 0 if values[0] > 0 else np.inf
    if i + 1 == len(values) or not values[i] < values[i + 1] < np.inf:
        return float(alphas[i])
    near, far = np.sqrt(values[i : i + 2])
    return float(max(alphas[i - 1], alphas[i] * (alphas[i] / alphas[i + 1]) ** (near / (far - near))))


def lambda_samples(scene: Scene, axis: Axis) -> Array:
    """Where to solve f_α along an axis of λ, in its unit. A draft leaves out 0, which takes a solve of its own."""
    if scene.draft:
        return np.maximum(samples(axis, 28), 1e-5 * axis.high)
    return samples(axis, 48, separation(scene.problem) * scene.unit.per_nat)


def trade_off(scene: Scene) -> Drawing:
    """f_α against λ, beside the curve for a known P_1."""
    problem, unit = scene.problem, scene.unit
    x = lambda_axis(scene, lambda: [separation(problem), _hoeffding_reach(problem)])
    lams = lambda_samples(scene, x)
    values = (yield Points("f_alpha", problem, {"lam": lams / unit.per_nat})) * unit.per_nat
    traced = _hoeffding_curve(problem) if scene.draft else None
    if traced is None:
        known = (yield Points("hoeffding_exponent", problem, {"lam": lams / unit.per_nat})) * unit.per_nat
    else:
        known = np.interp(np.sqrt(lams), np.sqrt(traced[0] * unit.per_nat), traced[1] * unit.per_nat)
    now = scene.result.value * unit.per_nat
    y = exponent_axis(scene, [values, known], now, 1)
    layers = curve("hoeffding", lams, known, y, colour="muted", dash="dashed", label="Hoeffding")
    layers |= curve("f_alpha", lams, values, y, colour="accent", width=2.5, label="f_α")
    layers["now"] = marker(problem.lam * unit.per_nat, now, x, y, "accent")
    table = {"lam": lams, "f_alpha": values, "hoeffding": known}
    return Plot("The trade-off", x, y, layers, {f"{name} ({unit.name})": column for name, column in table.items()})


_POWERS = np.linspace(0, 1, 33)[:, None, None]


def _hoeffding_curve(problem: Problem) -> tuple[Array, Array] | None:
    """Hoeffding's curve (λ, exponent), traced by the tilts from P_1 to P_2; None if their supports differ."""
    used = problem.a > 0
    p, q = problem.output_distributions[:, used]
    if ((p > 0) != (q > 0)).any():
        return None
    tilts = p ** (1 - _POWERS) * q**_POWERS
    tilts /= tilts.sum(-1, keepdims=True)
    return relative_entropy(tilts, p) @ problem.a[used], relative_entropy(tilts, q) @ problem.a[used]


def _hoeffding_reach(problem: Problem) -> float:
    """The λ at which Hoeffding's exponent reaches 0."""
    p, q = problem.output_distributions[:, problem.a > 0]
    return float(problem.a[problem.a > 0] @ relative_entropy(q, p))
