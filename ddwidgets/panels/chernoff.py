"""What ChernoffExplorer shows."""

import numpy as np

from ..exponents.binary import chernoff_limit, stein_limit
from ..exponents.results import Limit
from ..model.problem import Problem
from ..model.validation import Array
from .curves import alpha_axis, cached, curve, exponent_axis, lambda_axis, level, marker, samples
from .exponent import lambda_samples, separation
from .palette import hypothesis
from .plot import Axis, Dots, Layer, Line, Plot, Text, joined, number
from .scene import Drawing, Figure, Points, Readout, Scene, accuracy

POWERS = np.linspace(0, 1, 101)  # fine enough to place a peak within a pixel or two


@cached("a", "b", "alpha", "lam")
def limits(problem: Problem) -> tuple[Limit, Limit]:
    """The Chernoff and Stein limits."""
    return chernoff_limit(problem), stein_limit(problem)


def readout(scene: Scene) -> Readout:
    """The Bayes exponent beside its two limits."""
    result, unit = scene.result, scene.unit
    figures = [Figure("Bayes", unit.show(result.value, 6), "accent", accuracy(result.lower, result.upper, unit))]
    for name, limit in zip(("Chernoff", "Stein"), limits(scene.problem), strict=True):
        figures.append(
            Figure(name, unit.show(limit.value, 4), small=f"on {scene.problem.channel_names[limit.channel]}")
        )
    return Readout(figures, _meaning(scene.problem, scene.result.value))


def _meaning(problem: Problem, value: float) -> str:
    best = limits(problem)[0]
    name = problem.channel_names[best.channel]
    first, second = problem.hypotheses
    if value == np.inf:
        return f"∞: the samples tell {first} from {second} without error."
    if best.value == 0:
        return f"0: every channel gives the same outputs under {first} and {second}."
    if value == 0:
        return f"0: with this training, {second} looks exactly like {first}; train and test on {name}."
    if best.value == np.inf:
        return f"{name} alone would tell {first} from {second} without error."
    if value >= best.value - 1e-8:
        return f"This is the Chernoff limit: {name} with unlimited training cannot be beaten."
    return f"{number(100 * value / best.value)}% of the Chernoff limit, which takes {name} alone and α = ∞."


def _chernoff_curves(problem: Problem) -> Array:
    """Each channel's curve (K, powers), continued to the ends from inside."""
    p, q = problem.output_distributions
    power = POWERS[:, None, None]
    with np.errstate(divide="ignore"):
        return np.maximum(-np.log(np.where((p > 0) & (q > 0), p**power * q ** (1 - power), 0).sum(-1)).T, 0)


def channel_curves(scene: Scene) -> Plot:
    """−ln Σ P_1^s P_2^(1−s) on each channel, with its peak."""
    problem, unit, names = scene.problem, scene.unit, scene.problem.channel_names
    best = limits(problem)[0]
    curves, peaks = _chernoff_curves(problem) * unit.per_nat, best.per_channel * unit.per_nat
    powers = np.where(peaks > 0, POWERS[curves.argmax(1)], 0.5)
    y = exponent_axis(scene, peaks, peaks, 1.15)
    finite = np.flatnonzero(np.isfinite(peaks))
    others = finite[finite != best.channel]
    lines = joined(np.tile(POWERS, (len(others), 1)), curves[others])
    layers: dict[str, Layer] = {"others": Line(*lines, "muted", 1.5, label="others")}
    layers |= curve("best", POWERS, curves[best.channel], y, colour="accent", width=2.5, label=names[best.channel])
    layers["peaks"] = Dots(powers[others], peaks[others], "muted", 7)
    layers["peak"] = marker(float(powers[best.channel]), float(peaks[best.channel]), Axis(0, 1), y, "accent")
    if not scene.draft:
        named: list[int] = []  # from the top down, those whose names do not collide
        for k in finite[np.argsort(-peaks[finite], kind="stable")]:
            if all(peaks[j] - peaks[k] > 0.18 * y.high or abs(powers[j] - powers[k]) > 0.25 for j in named):
                named.append(k)
        layers["names"] = Text(powers[named].clip(0.1, 0.9), peaks[named], [names[k] for k in named], dy=11)
    table = {"s": POWERS} | {f"{name} ({unit.name})": row for name, row in zip(names, curves, strict=True)}
    x = Axis(0, 1, f"power s of {problem.hypotheses[0]}", (0, 0.25, 0.5, 0.75, 1))
    return Plot("Chernoff curves", x, y, layers, table)


def against_alpha(scene: Scene) -> Drawing:
    """The Bayes exponent against α, for these proportions and for the best channel alone."""
    problem, unit = scene.problem, scene.unit
    best, x = limits(problem)[0], alpha_axis(scene)
    alphas = samples(x, 24 if scene.draft else 48)
    corner = np.eye(len(problem.channels))[best.channel]
    a, b = (np.repeat([shares, corner], len(alphas), axis=0) for shares in (problem.a, problem.b))
    values = yield Points("bayes_exponent", problem, {"alpha": np.tile(alphas, 2), "a": a, "b": b})
    mixed, alone = np.split(values * unit.per_nat, 2)
    limit, now = best.value * unit.per_nat, scene.result.value * unit.per_nat
    y = exponent_axis(scene, [*mixed, *alone, limit], now)
    alone_label = f"{problem.channel_names[best.channel]} alone"
    layers: dict[str, Layer] = {"limit": level(limit, x, "Chernoff")}
    layers |= curve("alone", alphas, alone, y, colour="muted", width=1.5, label=alone_label)
    layers |= curve("bayes", alphas, mixed, y, colour="accent", width=2.5, label="this a, b")
    layers["now"] = marker(problem.alpha, now, x, y, "accent")
    table = {"alpha": alphas, f"bayes_exponent ({unit.name})": mixed, f"{alone_label} ({unit.name})": alone}
    return Plot("Climb to the limit", x, y, layers, table)


def crossing(scene: Scene) -> Drawing:
    """f_α(λ) and the diagonal, which meet at the Bayes exponent."""
    problem, unit, bayes = scene.problem, scene.unit, scene.result.value
    x = lambda_axis(scene, lambda: [min(separation(problem), 4 * bayes), 1.3 * bayes])
    lams = lambda_samples(scene, x)
    values = (yield Points("f_alpha", problem, {"lam": lams / unit.per_nat})) * unit.per_nat
    now = bayes * unit.per_nat
    y = exponent_axis(scene, [*values, x.high], now, 1)
    layers: dict[str, Layer] = {"diagonal": Line([0, x.high], [0, x.high], hypothesis(0), 2, label="type I: λ")}
    layers |= curve("f_alpha", lams, values, y, colour=hypothesis(1), width=2.5, label="type II: f_α")
    layers["threshold"] = Line([problem.lam * unit.per_nat] * 2, [0, y.high], "muted", 1.2, "dotted", "current λ")
    layers["now"] = marker(now, now, x, y, "accent")._replace(label="Bayes exponent")
    table = {f"lam ({unit.name})": lams, f"f_alpha ({unit.name})": values}
    return Plot("Where the two errors balance", x, y, layers, table)
