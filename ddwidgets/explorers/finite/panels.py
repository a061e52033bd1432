"""What FiniteSampleExplorer shows: curves from the formula, points that check them, the ROC, and the n needed."""

import math
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...errors.approximate import errors_of, roc
from ...errors.exact import effort, enumerated
from ...errors.expansion import Plan
from ...errors.experiment import Conditions, Experiment
from ...errors.results import Errors, scientific
from ...errors.sampled import sampled
from ...model.problem import Problem
from ...model.validation import Array
from ...panels.curves import cached
from ...panels.design import current
from ...panels.palette import hypothesis
from ...panels.plot import Axis, Dots, Layer, Line, Plot, boxes, decade_axis, joined, linear_axis, number
from ...panels.scene import Figure, Readout, Scene
from ...planning.search import Goal, Targets, approximate_n, tuned

NAMES = ("type I", "type II")
CHEAP = 0.004  # the share of the enumeration limit that takes no longer than sampling
SAMPLES, POINT_SAMPLES = 6000, 1500  # simulated experiments behind the readout, and behind each other point
PRECISION = 0.3  # at which sampling stops; on a scale of decades that is a dot's width
CURVE = np.linspace(0, 1, 33)[1:] ** 1.5  # where along the axis the formula is taken; it bends most at small n
POINTS = (0.15, 0.4, 0.65)  # and where it is checked, beside the present n
PARTS = ("log", "log_lower", "log_upper")

Scale = Callable[[Array, Array], Array]  # from log-probabilities and n to heights on a plot

DECADE = math.log(10)
ROC_POINTS, DRAFT_ROC_POINTS = 60, 16
SIZES, DRAFT_SIZES = 24, 7  # on the curve of the miss probability
CACHED = 4


@cached()
def measured(problem: Problem, n: int, samples: int = SAMPLES) -> Errors:
    """Exact where that is quick, and otherwise from a seeded sample."""
    if effort(experiment := Experiment.of(Conditions.of(problem), n)) < CHEAP:
        return enumerated(experiment)
    return sampled(experiment, np.random.default_rng(0), PRECISION, samples)


@cached()
def _formula(problem: Problem, n: int, highest: float) -> Errors:
    """Along an axis, and last at n. Shares are not rounded to whole samples, so that the curves are smooth."""
    sizes = np.append(np.maximum(1, highest * CURVE), n)
    plan = Plan.of(Conditions.of(problem), sizes, a=problem.a[None])
    return errors_of(plan, np.full(len(sizes), problem.lam))


def by_formula(problem: Problem, n: int) -> Errors:
    """At n. It comes with the curves, which the next plot then has for nothing."""
    found = _formula(problem, n, _n_axis(n).high)
    return Errors(n, problem.lam, found.hypotheses, found.error[-1], found.rejection[-1], approximate=True)


def _n_axis(n: int) -> Axis:
    return linear_axis(n, "test samples n", 1.2)


def _estimates(scene: Scene) -> tuple[Axis, Errors, list[Errors]]:
    """The axis of n, the curves, and the points that are checked."""
    problem, n = scene.problem, scene.settings.n
    x = scene.held.x if scene.held and n <= scene.held.x.high else _n_axis(n)
    points = []
    if not scene.draft:
        sizes = {max(1, round(x.high * share)) for share in POINTS} - {n}
        points = [measured(problem, n), *(measured(problem, size, POINT_SAMPLES) for size in sorted(sizes))]
    return x, _formula(problem, n, x.high), points


def _layers(curves: Errors, points: list[Errors], scale: Scale, y: Axis) -> dict[str, Layer]:
    """Curves, which are pale where they are doubtful; a marker at the present n; and points with their intervals."""
    layers: dict[str, Layer] = {}
    every = np.asarray(curves.n, float)
    n, values = every[:-1], scale(curves.error.log, every[:, None])
    values = np.where(np.isfinite(values), values, np.nan)
    for j, name in enumerate(NAMES):
        trusted = np.where(curves.doubtful[:-1, j], np.nan, values[:-1, j])
        layers[f"doubtful {j}"] = Line(n, values[:-1, j], hypothesis(j), 2, opacity=0.35)
        layers[name] = Line(n, trusted, hypothesis(j), 2)
        layers[f"key {j}"] = Line([0, 0], [y.high] * 2, hypothesis(j), 2, label=name)

        known = [each for each in points if np.isfinite(each.error.log_lower[j])]
        sizes = np.array([each.n for each in known], float)
        middle, *ends = (scale(np.array([getattr(each.error, part)[j] for each in known]), sizes) for part in PARTS)
        whiskers = joined(np.column_stack([sizes, sizes]), np.column_stack(ends).clip(y.low, y.high))
        is_shown = (y.low <= middle) & (middle <= y.high) & (sizes != every[-1])
        layers[f"interval {j}"] = Line(*whiskers, hypothesis(j), 1.5)
        layers[f"dots {j}"] = Dots(sizes[is_shown], middle[is_shown], hypothesis(j), 7, "diamond")
        now = middle[0] if known and known[0] is points[0] else values[-1, j]
        is_inside = [y.low <= now <= y.high]
        layers[f"now {j}"] = Dots(every[-1:][is_inside], np.array([now])[is_inside], hypothesis(j), 11)
    return layers


def _table(curves: Errors, points: list[Errors], scale: Scale, pattern: str) -> dict[str, ArrayLike]:
    """The formula's rows and then the points', with the ends of their intervals, under a pattern for each column."""
    n = np.append(np.asarray(curves.n)[:-1], [each.n for each in points])
    methods = ["sampled" if each.samples else "exact" for each in points]
    table: dict[str, ArrayLike] = {"n": n, "method": ["formula"] * (len(n) - len(points)) + methods}
    logs = [np.vstack([getattr(curves.error, part)[:-1], *(getattr(x.error, part) for x in points)]) for part in PARTS]
    middle, *ends = (scale(each, n[:, None]) for each in logs)
    columns = {"": middle, " lower": np.min(ends, 0), " upper": np.max(ends, 0)}
    return table | {pattern.format(NAMES[j] + part): own[:, j] for j in (0, 1) for part, own in columns.items()}


def against_n(scene: Scene) -> Plot:
    """The two error probabilities on a log scale, beside the slopes that the exponents promise."""
    problem, (x, curves, points) = scene.problem, _estimates(scene)

    def decades(logs: Array, _: Array) -> Array:
        return logs / math.log(10)

    logs = curves.error.log / math.log(10)
    y = scene.held.y if scene.held and logs[-1].min() >= scene.held.y.low else decade_axis(logs, "probability")
    layers = _layers(curves, points, decades, y)
    for j, (name, slope) in enumerate((("slope λ", problem.lam), ("slope f_α", current(problem)))):
        ends = ([0, x.high], [0, -slope * x.high / math.log(10)]) if slope < np.inf else ([], [])
        layers[name] = Line(*ends, hypothesis(j), 1.2, "dashed", name)
    return Plot("Errors against n", x, y, layers, _table(curves, points, decades, "log10 {}"))


def rates(scene: Scene) -> Plot:
    """−ln(error) / n, which tends to the exponent."""
    problem, unit, (x, curves, points) = scene.problem, scene.unit, _estimates(scene)

    def rate(logs: Array, n: Array) -> Array:
        return -logs / n * unit.per_nat

    values, limits = (
        rate(curves.error.log, np.expand_dims(curves.n, 1).astype(float)),
        np.array([problem.lam, current(problem)]) * unit.per_nat,
    )
    y = linear_axis([*values[len(values) // 3 :].ravel(), *limits], f"−ln(error) / n ({unit.name})")
    y = scene.held.y if scene.held and limits.max() <= scene.held.y.high else y
    layers = _layers(curves, points, rate, y)
    for j, name in enumerate(("λ", "f_α")):
        ends = ([0, x.high], [limits[j]] * 2) if limits[j] < np.inf else ([], [])
        layers[name] = Line(*ends, hypothesis(j), 1.2, "dashed", name)
    return Plot(
        "How soon the exponent holds", x, y, layers, _table(curves, points, rate, f"rate of {{}} ({unit.name})")
    )


def readout(scene: Scene) -> Readout:
    """Both errors, by the formula during a drag and then measured; and the n that the targets need."""
    problem, n, formula = scene.problem, scene.settings.n, scene.result
    now = formula if scene.draft else measured(problem, n)
    figures = []
    for j, name in enumerate(NAMES):
        error = now.error[j]
        if now.approximate or error.log_lower == -np.inf < error.log_upper:
            figures.append(Figure(name, f"≈ {scientific(formula.error.log[j])}", hypothesis(j)))
        elif error.log_lower == error.log_upper:
            figures.append(Figure(name, scientific(error.log, 3), hypothesis(j)))
        else:
            interval = f"{scientific(error.log_lower)} to {scientific(error.log_upper)}"
            figures.append(Figure(name, scientific(error.log), hypothesis(j), interval))
    if scene.draft:
        return Readout(figures, "By the formula. Let go, and exact or sampled points will check it.")
    how = "Sampled, with 95% intervals" if now.samples else "Exact"
    approximate = " and ".join(scientific(log) for log in formula.error.log)
    promised = " and ".join(scientific(-n * exponent) for exponent in (problem.lam, current(problem)))
    sentence = f"{how}. The formula says {approximate}; the exponents alone, {promised}."
    return Readout(figures, f"{sentence} {advice(scene)}")


class Needed(NamedTuple):
    """The formula's n and λ; n is None if no size will do."""

    n: int | None
    lam: float = 0


def targets_of(scene: Scene) -> Targets:
    """As the user typed them."""
    return Targets(math.log(scene.settings.type_one), math.log(scene.settings.type_two))


@lru_cache(CACHED)
def _needed(problem: Problem, targets: Targets) -> Needed:
    goal = Goal(Conditions.of(problem), targets)
    n = approximate_n(goal)
    return Needed(None) if n is None else Needed(n, float(tuned(goal, np.array([n]))[0][0]) / n)


def advice(scene: Scene) -> str:
    """The n needed and its threshold, in a sentence."""
    needed = _needed(scene.problem.without("lam"), targets_of(scene))
    return "No n meets the targets." if needed.n is None else f"The targets need {_in_short(needed, scene)}."


def _in_short(needed: Needed, scene: Scene) -> str:
    return f"n ≈ {number(needed.n or 0, 9)} with λ ≈ {scene.unit.show(needed.lam, 2)}"


def depends(scene: Scene, part: str) -> Hashable:
    """The n needed does not depend on the present n or λ."""
    present = (scene.problem.lam, scene.settings.n) if part == "roc" else ()
    return scene.problem.without("lam"), targets_of(scene), scene.unit, present


def roc_plot(scene: Scene) -> Plot:
    """Both errors as the threshold moves, on log scales. The targets are met where the curve enters the shaded box."""
    n, goal = scene.settings.n, np.divide(targets_of(scene), DECADE)
    curve, now = roc(scene.problem, n, DRAFT_ROC_POINTS if scene.draft else ROC_POINTS), scene.result.error.log / DECADE
    logs = curve.error.log / DECADE
    x, y = (decade_axis([2 * goal[j], now[j]], label) for j, label in enumerate(("false alarm", "miss")))
    if scene.held and scene.held.x.low <= now[0] and scene.held.y.low <= now[1]:
        x, y = scene.held.x, scene.held.y
    rising = np.maximum(logs[::-1], [2 * x.low, 2 * y.low])  # an impossible error leaves by the edge
    at_edge = [x.low, np.interp(x.low, rising[:, 0], rising[:, 1])]
    shown = np.vstack([at_edge, rising[rising[:, 0] > x.low]])
    layers: dict[str, Layer] = {
        "targets": Line(
            *joined(*boxes(x.low, goal[0], y.low, goal[1])), "muted", 0, label="meets the targets", fill=0.2
        ),
        "roc": Line(shown[:, 0], shown[:, 1], "ink", 2),
        "now": Dots([max(now[0], x.low)], [max(now[1], y.low)], "ink", 11, label="your λ"),
    }
    table = {
        f"λ ({scene.unit.name})": curve.lam * scene.unit.per_nat,
        "log10 type I": logs[:, 0],
        "log10 type II": logs[:, 1],
    }
    return Plot(f"ROC at n = {number(n, 9)}", x, y, layers, table)


def needed_plot(scene: Scene) -> Plot:
    """The miss probability against n, with the threshold tuned to the false-alarm target at each."""
    problem, targets = scene.problem.without("lam"), targets_of(scene)
    needed = Needed(None) if scene.held else _needed(problem, targets)
    x: Axis = scene.held.x if scene.held else linear_axis(needed.n or scene.settings.n, "test samples n", 1.4)
    y = scene.held.y if scene.held else decade_axis([1.6 * targets.second / DECADE], "miss")
    sizes = np.unique(np.ceil(np.linspace(0, x.high, 1 + (DRAFT_SIZES if scene.draft else SIZES))[1:])).astype(int)
    whole, shortfall = tuned(Goal(Conditions.of(problem), targets), sizes)
    thresholds, logs = whole / sizes, (shortfall + targets.second) / DECADE
    goal = targets.second / DECADE
    layers: dict[str, Layer] = {
        "miss": Line(
            sizes, np.maximum(logs, 2 * y.low), hypothesis(1), 2, label=f"at {scientific(targets.first)} false alarms"
        ),
        "target": Line([0, x.high], [goal, goal], "muted", 1.2, "dashed", "target"),
        "needed": Dots(*(([needed.n], [goal]) if needed.n else ([], [])), "ink", 11),
    }
    table = {"n": sizes, f"λ ({scene.unit.name})": thresholds * scene.unit.per_nat, "log10 type II": logs}
    return Plot(f"Needs {_in_short(needed, scene)}" if needed.n else "The n needed", x, y, layers, table)


PLOTS = {"roc": roc_plot, "needed": needed_plot}
