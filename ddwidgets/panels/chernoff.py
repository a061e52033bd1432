"""What ChernoffExplorer shows."""

import numpy as np

from ..exponents.binary import bayes_exponent
from ..exponents.limits import chernoff_limit, chernoff_solution, stein_limit
from ..exponents.results import Exponent, Limit
from ..model.problem import Problem
from ..model.validation import Array
from .curves import alpha_axis, curve, level, marker, remembered, samples
from .exponent import over_lambda, separation
from .palette import hypothesis
from .plot import Axis, Dots, Layer, Line, Plot, Text, Unit, joined, linear_axis, number

POWERS = np.linspace(0, 1, 61)


@remembered("a", "b", "alpha", "lam")
def limits(problem: Problem) -> tuple[Limit, Limit]:
    """The Chernoff and Stein limits."""
    return chernoff_limit(problem), stein_limit(problem)


@remembered("alpha", "lam")
def _over_alpha(problem: Problem, axis: Axis) -> tuple[Array, Array]:
    alphas = samples(axis, 48)
    return alphas, bayes_exponent(problem, alpha=alphas).value


@remembered("a", "b", "alpha", "lam")
def _chernoff_curves(problem: Problem) -> tuple[Array, Array]:
    """Each channel's curve (K, powers), continued to the ends from inside, and its best power (K,)."""
    p, q = problem.output_distributions
    power = POWERS[:, None, None]
    with np.errstate(divide="ignore"):
        curves = -np.log(np.where((p > 0) & (q > 0), p**power * q ** (1 - power), 0).sum(-1)).T
    return np.maximum(curves, 0), chernoff_solution(p, q).multipliers[0]


def meaning(problem: Problem, result: Exponent, unit: Unit) -> str:
    """One sentence on how the Bayes exponent stands to its limit."""
    best = limits(problem)[0]
    name = problem.channel_names[best.channel]
    first, second = problem.hypotheses
    if result.value == np.inf:
        return f"∞: the samples tell {first} from {second} without error."
    if best.value == 0:
        return f"0: every channel gives the same outputs under {first} and {second}."
    if result.value == 0:
        return f"0: with this training, {second} looks exactly like {first}; train and test on {name}."
    if best.value == np.inf:
        return f"{name} alone would tell {first} from {second} without error."
    if result.value >= best.value - 1e-8:
        return f"This is the Chernoff limit: {name} with unlimited training cannot be beaten."
    return f"{number(100 * result.value / best.value)}% of the Chernoff limit, which takes {name} alone and α = ∞."


def channel_curves(problem: Problem, result: Exponent, unit: Unit) -> Plot:
    """−ln Σ P_1^s P_2^(1−s) on each channel, with its peak."""
    best = limits(problem)[0]
    names = problem.channel_names
    curves, powers = _chernoff_curves(problem)
    curves, peaks = curves * unit.per_nat, best.per_channel * unit.per_nat
    y = linear_axis(peaks, f"exponent ({unit.name})", 1.15)
    finite = np.flatnonzero(np.isfinite(peaks))
    others = finite[finite != best.channel]
    powers = np.where(peaks > 0, powers, 0.5)
    named: list[int] = []  # from the top down, those whose names do not collide
    for k in finite[np.argsort(-peaks[finite], kind="stable")]:
        if all(peaks[j] - peaks[k] > 0.08 * y.high or abs(powers[j] - powers[k]) > 0.15 for j in named):
            named.append(k)
    lines = joined(np.tile(POWERS, (len(others), 1)), curves[others])
    layers: dict[str, Layer] = {"others": Line(*lines, "muted", 1.5, label="others")}
    layers |= curve("best", POWERS, curves[best.channel], y, colour="accent", width=2.5, label=names[best.channel])
    layers["peaks"] = Dots(powers[others], peaks[others], "muted", 7)
    layers["peak"] = marker(powers[best.channel], peaks[best.channel], Axis(0, 1), y, "accent")
    layers["names"] = Text(powers[named].clip(0.05, 0.95), peaks[named], [names[k] for k in named], dy=11)
    table = {"s": POWERS} | {f"{names[k]} ({unit.name})": row for k, row in enumerate(curves)}
    return Plot(
        "Chernoff curves", Axis(0, 1, f"power s of {problem.hypotheses[0]}", (0, 0.25, 0.5, 0.75, 1)), y, layers, table
    )


def against_alpha(problem: Problem, result: Exponent, unit: Unit) -> Plot:
    """The Bayes exponent against α, for these proportions and for the best channel alone."""
    best = limits(problem)[0]
    x = alpha_axis(problem.alpha)
    corner = np.eye(len(problem.channels))[best.channel]
    alphas, mixed = _over_alpha(problem, x)
    mixed, alone = mixed * unit.per_nat, _over_alpha(problem.replace(a=corner, b=corner), x)[1] * unit.per_nat
    limit = best.value * unit.per_nat
    y = linear_axis([*mixed, *alone, limit], f"exponent ({unit.name})", 1.12)
    layers = level("limit", limit, x, "Chernoff limit")
    layers |= curve(
        "alone", alphas, alone, y, colour="muted", width=1.5, label=f"{problem.channel_names[best.channel]} alone"
    )
    layers |= curve("bayes", alphas, mixed, y, colour="accent", width=2.5, label="this a, b")
    layers["now"] = marker(problem.alpha, result.value * unit.per_nat, x, y, "accent")
    table = {"alpha": alphas, f"bayes_exponent ({unit.name})": mixed, f"best channel ({unit.name})": alone}
    return Plot("Climb to the limit", x, y, layers, table)


def crossing(problem: Problem, result: Exponent, unit: Unit) -> Plot:
    """f_α(λ) and the diagonal, which meet at the Bayes exponent."""
    value = result.value * unit.per_nat
    reach = [min(separation(problem) * unit.per_nat, 4 * value), 1.3 * value, problem.lam * unit.per_nat]
    x = linear_axis(reach, f"threshold λ ({unit.name})", 1)
    lams, values = over_lambda(problem, x, unit.per_nat)
    y = linear_axis([*values, x.high], f"exponent ({unit.name})", 1)
    layers: dict[str, Layer] = {"diagonal": Line([0, x.high], [0, x.high], hypothesis(0), 2, label="type I: λ")}
    layers |= curve("f_alpha", lams, values, y, colour=hypothesis(1), width=2.5, label="type II: f_α")
    layers["threshold"] = Line([problem.lam * unit.per_nat] * 2, [0, y.high], "muted", 1.2, "dotted", "current λ")
    layers["now"] = marker(value, value, x, y, "accent")._replace(label="Bayes exponent")
    return Plot(
        "Where the two errors balance",
        x,
        y,
        layers,
        {f"lam ({unit.name})": lams, f"f_alpha ({unit.name})": values},
    )
