"""What RejectionExplorer shows."""

from collections.abc import Generator
from itertools import permutations

import numpy as np

from ..exponents.binary import f_alpha, g_alpha
from ..exponents.rejection import lambda_0
from ..model.names import HYPOTHESES
from ..model.problem import Problem
from ..model.validation import Array
from .curves import alpha_axis, cached, curve, exponent_axis, lambda_axis, marker, samples, threshold, valued
from .palette import hypothesis
from .plot import Axis, Dots, Layer, Line, Plot, number
from .scene import Drawing, Figure, Points, Readout, Scene
from .types import beside_truth

STEEP_ALPHA = 100  # past this the curves fall steeply at λ_0, and need points on both sides of it


@cached("alpha", "lam")
def overlap(problem: Problem) -> float:
    """λ_0."""
    return float(lambda_0(problem))


@cached("lam")
def zeros(problem: Problem) -> Array:
    """For each j, the λ from which E_j is 0: where typical samples from H_j first fit another class too."""
    m = len(problem.hypotheses)
    others_and_truth = [(other, j) for j, other in permutations(range(m), 2)]
    return g_alpha(problem, distributions=problem.distributions[others_and_truth]).value.reshape(m, -1).min(1)


def exponent_name(hypotheses: tuple[str, ...], j: int) -> str:
    """What E_j is called on screen."""
    return f"E({hypotheses[j]})" if HYPOTHESES.is_named(hypotheses) else f"E_{j + 1}"


def readout(scene: Scene) -> Readout:
    """Each exponent with its binding pair, and what the smallest means."""
    problem, result, unit = scene.problem, scene.result, scene.unit
    names, figures = problem.hypotheses, []
    for j, (value, pair) in enumerate(zip(result.value, result.pair, strict=True)):
        binding = "–".join(names[i] for i in pair) if value < np.inf and len(names) > 2 else ""
        figures.append(Figure(exponent_name(names, j), unit.show(value, 4), hypothesis(j), binding))
    if len(names) == 2:
        figures.append(Figure("f_α", unit.show(f_alpha(problem).value, 4), "accent"))
    return Readout([*figures, Figure(unit.name, "")], _meaning(scene))


def _meaning(scene: Scene) -> str:
    problem, result, unit = scene.problem, scene.result, scene.unit
    j = int(result.value.argmin())
    value, name = result.value[j], problem.hypotheses[j]
    pair = " and ".join(problem.hypotheses[i] for i in result.pair[j])
    if value == np.inf:
        if problem.alpha == np.inf and problem.lam < overlap(problem) < np.inf:
            return f"∞: no sample fits two classes until λ reaches λ₀ = {unit.show(overlap(problem))} {unit.name}."
        return "∞: no sample that can occur fits two classes, so the test never rejects."
    if value == 0:
        return f"0: typical samples from {name} fit both {pair}{'' if scene.draft else _remedy(scene, j)}."
    tenfold = number(np.log(10) / value, 2)
    return f"{name} is rejected most, when {pair} both fit; that falls tenfold with every {tenfold} more test samples."


def _remedy(scene: Scene, j: int) -> str:
    """What would make E_j positive."""
    problem, unit = scene.problem, scene.unit
    now, unlimited = zeros(problem)[j], zeros(problem.replace(alpha=np.inf))[j]
    remedies = [f"lower λ below {unit.show(now)} {unit.name}"] * bool(now > 0) + ["raise α"] * bool(
        unlimited > problem.lam
    )
    return "; " + (" or ".join(remedies) or "no λ or α helps on these channels")


def _sweep(scene: Scene, **along: Array) -> Generator[Points, Array, Array]:
    """(m, n) rejection exponents in the screen's unit, and for two hypotheses a last row of f_α."""
    values = (yield Points("rejection_exponents", scene.problem, along)).T
    if len(values) == 2:
        values = np.vstack([values, (yield Points("f_alpha", scene.problem, along))])
    return values * scene.unit.per_nat


def _curves(scene: Scene, x: Array, values: Array, now: float, across: Axis, up: Axis) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    names = scene.problem.hypotheses
    if len(values) > len(names):
        layers |= curve("f_alpha", x, values[-1], up, colour="accent", dash="dashed", label="f_α")
    lateness = np.linspace(0, 1, len(names)) ** 0.6  # curves often coincide, so earlier ones are wider
    for j, late in enumerate(lateness):
        layers |= curve(
            f"E{j}", x, values[j], up, colour=hypothesis(j), width=4 - 2.5 * late, label=exponent_name(names, j)
        )
    for j, late in enumerate(lateness):
        dot = marker(now, scene.result.value[j] * scene.unit.per_nat, across, up, hypothesis(j))
        layers[f"now {j}"] = dot._replace(size=14 - 7 * late)
    return layers


def _table(scene: Scene, values: Array) -> dict[str, Array]:
    hypotheses = scene.problem.hypotheses
    names = [exponent_name(hypotheses, j).replace("E_", "E", 1) for j in range(len(hypotheses))] + ["f_alpha"]
    return {f"{name} ({scene.unit.name})": row for name, row in zip(names, values, strict=False)}


def _height(scene: Scene, values: Array) -> Axis:
    """Below λ_0 the exponents grow without bound in α. Let them leave the plot, to keep the rest legible."""
    now = scene.result.value[np.isfinite(scene.result.value)] * scene.unit.per_nat
    finite = values[np.isfinite(values)]
    usual = 3 * now.max() if now.any() else np.quantile(finite[finite > 0], 0.9) if finite.any() else 0
    return exponent_axis(scene, min(finite.max(initial=0), usual), now, 1.05)


def against_lambda(scene: Scene) -> Drawing:
    """Each E_j against λ, with the λ at which it reaches 0, and at α = ∞ with λ_0."""
    problem, unit = scene.problem, scene.unit
    x = lambda_axis(scene, lambda: [*(1.02 * zeros(problem)), 1.2 * problem.lam, 0.01])
    is_steep = problem.alpha > STEEP_ALPHA
    first = overlap(problem) * unit.per_nat if is_steep else 0
    ends = np.empty(0) if scene.draft else zeros(problem) * unit.per_nat
    near_first = first * np.array([0.999, 1.001] if scene.draft else [0.98, 0.999, 1.001, 1.02, 1.06])
    lams = samples(x, 11 if scene.draft else 29, *near_first, *ends)
    lams[0] = 0.1 * lams[1]  # λ = 0 is a program of another kind, and dear
    values = yield from _sweep(scene, lam=lams / unit.per_nat)
    y = _height(scene, values)
    layers = threshold("lambda_0", first, x, y, valued(scene, "classes overlap from λ₀", first, 2)) if is_steep else {}
    layers["diagonal"] = Line([0, x.high], [0, x.high], "muted", 1.2, "dashed", "λ")
    layers |= _curves(scene, lams, values, problem.lam * unit.per_nat, x, y)
    ends = ends[ends <= x.high]
    layers["zeros"] = Dots(ends, 0 * ends, "ink", 9, "triangle-up", "reaches 0")
    return Plot("Raising λ", x, y, layers, {f"lam ({unit.name})": lams} | _table(scene, values))


def against_alpha(scene: Scene) -> Drawing:
    """Each E_j against α, with the level λ of the error exponent."""
    x = alpha_axis(scene)
    alphas = samples(x, 11 if scene.draft else 31)
    values = yield from _sweep(scene, alpha=alphas)
    y = _height(scene, values)
    lam = scene.problem.lam * scene.unit.per_nat
    layers: dict[str, Layer] = {"lam": Line([x.low, x.high], [lam, lam], "muted", 1.2, "dashed", "λ")}
    layers |= _curves(scene, alphas, values, scene.problem.alpha, x, y)
    return Plot("More training", x, y, layers, {"alpha": alphas} | _table(scene, values))


def ambiguous_types(scene: Scene) -> Plot:
    """The most likely types behind a rejection, under the hypothesis that is rejected most."""
    problem, result = scene.problem, scene.result
    j = int(result.value.argmin())
    if result.value[j] == np.inf:
        return beside_truth("No sample fits two classes", scene, {})
    types = {"test samples": (result.test_types[j], problem.a, "circle", "ink")}
    for i, training in zip(result.pair[j], result.training_types[j], strict=True):
        trained = problem.b * (problem.alpha > 0)
        types[f"training of {problem.hypotheses[i]}"] = (training, trained, "diamond", hypothesis(i))
    return beside_truth(f"The likeliest rejection of {problem.hypotheses[j]}", scene, types)
