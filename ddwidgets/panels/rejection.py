"""What RejectionExplorer shows."""

import numpy as np

from ..exponents.binary import f_alpha
from ..exponents.rejection import lambda_0, rejection_exponents
from ..exponents.results import Rejection
from ..model.names import HYPOTHESES
from ..model.problem import Problem
from ..model.validation import Array
from .curves import alpha_axis, curve, marker, remembered, samples, threshold
from .palette import hypothesis
from .plot import Axis, Layer, Line, Plot, Unit, linear_axis, number
from .types import beside_truth


@remembered("alpha", "lam")
def overlap(problem: Problem) -> float:
    """λ_0."""
    return float(lambda_0(problem))


def _sweep(problem: Problem, **along: Array) -> Array:
    """(m, n) rejection exponents, and for two hypotheses a last row of f_α."""
    values = rejection_exponents(problem, **along).value.T  # type: ignore[arg-type]
    return np.vstack([values, f_alpha(problem, **along).value]) if len(values) == 2 else values  # type: ignore[arg-type]


@remembered("lam")
def _over_lambda(problem: Problem, axis: Axis, per_nat: float) -> tuple[Array, Array]:
    lams = np.linspace(0, 1, 29)[1:] ** 1.5 * axis.high
    if problem.alpha > 100:  # the curves then fall steeply at λ_0
        near = overlap(problem) * per_nat * np.array([0.98, 0.999, 1.001, 1.02, 1.06])
        lams = np.union1d(lams, near[(near > 0) & (near < axis.high)])
    return lams, _sweep(problem, lam=lams / per_nat) * per_nat


@remembered("alpha")
def _over_alpha(problem: Problem, axis: Axis) -> tuple[Array, Array]:
    alphas = samples(axis, 31)
    return alphas, _sweep(problem, alpha=alphas)


def pair_name(problem: Problem, pair: np.ndarray) -> str:
    """A pair of hypotheses, by name."""
    return " and ".join(problem.hypotheses[j] for j in pair)


def exponent_name(hypotheses: tuple[str, ...], j: int) -> str:
    """What E_j is called on screen."""
    return f"E({hypotheses[j]})" if HYPOTHESES.is_named(hypotheses) else f"E_{j + 1}"


def meaning(problem: Problem, result: Rejection, unit: Unit) -> str:
    """One sentence on the smallest rejection exponent."""
    j = int(result.value.argmin())
    value, pair = result.value[j], pair_name(problem, result.pair[j])
    if value == np.inf:
        if problem.alpha == np.inf and problem.lam < overlap(problem) < np.inf:
            return f"∞: no sample fits two classes until λ reaches λ₀ = {unit.show(overlap(problem))} {unit.name}."
        return "∞: no sample that can occur fits two classes, so the test never rejects."
    if value == 0:
        return f"0: typical samples from {problem.hypotheses[j]} fit both {pair}; lower λ or raise α."
    return (
        f"{problem.hypotheses[j]} is rejected most, when {pair} both fit; "
        f"that falls tenfold with every {number(np.log(10) / value, 2)} more test samples."
    )


def _curves(x: Array, values: Array, now: float, result: Rejection, unit: Unit, axes: tuple[Axis, Axis]) -> dict:
    layers: dict[str, Layer] = {}
    m = len(result.value)
    if len(values) > m:
        layers |= curve("f_alpha", x, values[m], axes[1], colour="accent", dash="dashed", label="f_α")
    for j in range(m):
        width = 4.2 - 2.7 * (j / (m - 1)) ** 0.6  # curves often coincide, so earlier ones are wider
        layers |= curve(
            f"E{j}",
            x,
            values[j],
            axes[1],
            colour=hypothesis(j),
            width=width,
            label=exponent_name(result.names.hypotheses, j),
        )
    for j in range(m):
        dot = marker(now, result.value[j] * unit.per_nat, *axes, hypothesis(j))
        layers[f"now {j}"] = dot._replace(size=15 - 7 * (j / (m - 1)) ** 0.6)
    return layers


def _table(values: Array, hypotheses: tuple[str, ...], unit: Unit) -> dict[str, Array]:
    names = [exponent_name(hypotheses, j).replace("E_", "E", 1) for j in range(len(hypotheses))] + ["f_alpha"]
    return {f"{name} ({unit.name})": row for name, row in zip(names, values, strict=False)}


def _height(values: Array, result: Rejection, unit: Unit) -> Axis:
    """Below λ_0 the exponents grow without bound in α. Let them leave the plot, to keep the rest legible."""
    now = result.value[np.isfinite(result.value)] * unit.per_nat
    finite = values[np.isfinite(values)]
    usual = 3 * now.max() if now.any() else np.quantile(finite[finite > 0], 0.9) if finite.any() else 0
    return linear_axis([*now, min(finite.max(initial=0), usual)], f"exponent ({unit.name})", 1.05)


def against_lambda(problem: Problem, result: Rejection, unit: Unit) -> Plot:
    """Each E_j against λ, with the diagonal and λ_0."""
    first, now = overlap(problem) * unit.per_nat, problem.lam * unit.per_nat
    x = linear_axis([3 * first, 1.2 * now, 0.01], f"threshold λ ({unit.name})", 1)
    lams, values = _over_lambda(problem, x, unit.per_nat)
    y = _height(values, result, unit)
    layers = threshold("lambda_0", first, x, y, f"λ₀ = {number(first, 2)}")
    layers["diagonal"] = Line([0, x.high], [0, x.high], "muted", 1.2, "dashed", "λ")
    layers |= _curves(lams, values, now, result, unit, (x, y))
    table = {f"lam ({unit.name})": lams} | _table(values, problem.hypotheses, unit)
    return Plot("Raising λ", x, y, layers, table)


def against_alpha(problem: Problem, result: Rejection, unit: Unit) -> Plot:
    """Each E_j against α, with the level λ of the error exponent."""
    x = alpha_axis(problem.alpha)
    alphas, values = _over_alpha(problem, x)
    values = values * unit.per_nat
    y = _height(values, result, unit)
    layers = {"lam": Line([x.low, x.high], [problem.lam * unit.per_nat] * 2, "muted", 1.2, "dashed", "λ")}
    layers |= _curves(alphas, values, problem.alpha, result, unit, (x, y))
    return Plot("More training", x, y, dict(layers), {"alpha": alphas} | _table(values, problem.hypotheses, unit))


def ambiguous_types(problem: Problem, result: Rejection, unit: Unit) -> Plot:
    """The most likely types behind a rejection, under the hypothesis that is rejected most."""
    j = int(result.value.argmin())
    if result.value[j] == np.inf:
        return beside_truth("No sample fits two classes", problem, {})
    types = {"test samples": (result.test_types[j], problem.a, "circle", "ink")}
    for i, training in zip(result.pair[j], result.training_types[j], strict=True):
        types[f"training of {problem.hypotheses[i]}"] = (
            training,
            problem.b * (problem.alpha > 0),
            "diamond",
            hypothesis(i),
        )
    return beside_truth(f"The likeliest rejection of {problem.hypotheses[j]}", problem, types)
