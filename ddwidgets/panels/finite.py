"""What FiniteSampleExplorer shows."""

import math

import numpy as np

from ..detection.exact import effort, exact_errors
from ..detection.experiment import Errors, Experiment, scientific
from ..detection.sampling import sampled_errors
from ..model.problem import Problem
from ..model.validation import Array
from .curves import remembered
from .design import current
from .palette import hypothesis
from .plot import Axis, Dots, Layer, Line, Plot, Unit, joined, linear_axis, number

CHEAP = 0.004  # the share of the enumeration limit that takes no longer than sampling
NAMES = ("type I", "type II")


@remembered()
def errors_at(problem: Problem, n: int, samples: int) -> Errors:
    """Exact where that is quick, and otherwise from a seeded sample."""
    if effort(Experiment.of(problem, n)) < CHEAP * min(1, samples / 2000):
        return exact_errors(problem, n)
    return sampled_errors(problem, n, precision=0.3, samples=samples, progress=False)


def _curve(problem: Problem, now: Errors, rough: bool) -> tuple[Axis, Array, Array]:
    """The axis of n, the n that are drawn, and (3, 2, n) natural logs: estimate, lower and upper end."""
    x = linear_axis(now.n, "test samples n", 1.2)
    places = [0.15, 0.5] if rough else [0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1]
    sizes = {max(1, round(x.high * share)) for share in places} - {now.n}
    found = sorted([now, *(errors_at(problem, n, 500 if rough else 2000) for n in sizes)], key=lambda e: e.n)
    logs = np.array([[e.error.log, e.error.log_lower, e.error.log_upper] for e in found]).transpose(1, 2, 0)
    return x, np.array([e.n for e in found]), logs


def _estimates(n: Array, values: Array, y: Axis, now: int) -> dict[str, Layer]:
    """Dots joined by lines, with a whisker for each interval. An impossible error has no dot."""
    layers: dict[str, Layer] = {}
    for j, (middle, one, other) in enumerate(values.transpose(1, 0, 2)):
        seen, unsure = np.isfinite(middle), one != other
        ends = np.column_stack([one, other])[unsure].clip(y.low, y.high)
        layers[f"interval {j}"] = Line(*joined(np.column_stack([n, n])[unsure], ends), hypothesis(j), 1.5)
        layers[NAMES[j]] = Line(n[seen], middle[seen], hypothesis(j), 2, label=NAMES[j])
        seen &= middle <= y.high
        layers[f"dots {j}"] = Dots(n[seen], middle[seen], hypothesis(j), 6)
        layers[f"now {j}"] = Dots(n[seen & (n == now)], middle[seen & (n == now)], hypothesis(j), 12)
    return layers


def _table(n: Array, logs: Array) -> dict[str, Array]:
    parts = ("", " lower", " upper")
    return {"n": n} | {f"ln {NAMES[j]}{part}": logs[i, j] for j in (0, 1) for i, part in enumerate(parts)}


def against_n(problem: Problem, now: Errors, unit: Unit, rough: bool = False) -> Plot:
    """The two error probabilities on a log scale, beside the slopes that the exponents promise."""
    x, n, logs = _curve(problem, now, rough)
    decades = logs / math.log(10)
    depth = linear_axis(np.append(-decades[0], 2), "")
    ticks = tuple(-tick for tick in depth.ticks if tick == round(tick))
    y = Axis(-depth.high, 0, "probability", ticks, tuple(f"1e{tick:.0f}" if tick else "1" for tick in ticks))
    layers: dict[str, Layer] = {}
    for j, (name, slope) in enumerate((("slope λ", problem.lam), ("slope f_α", current(problem)))):
        ends = ([0, x.high], [0, -slope * x.high / math.log(10)]) if slope < np.inf else ([], [])
        layers[name] = Line(*ends, hypothesis(j), 1.2, "dashed", name)
    return Plot("Errors against n", x, y, _estimates(n, decades, y, now.n) | layers, _table(n, logs))


def rates(problem: Problem, now: Errors, unit: Unit, rough: bool = False) -> Plot:
    """−ln(error) / n, which tends to the exponent."""
    x, n, logs = _curve(problem, now, rough)
    values, limits = -logs / n * unit.per_nat, np.array([problem.lam, current(problem)]) * unit.per_nat
    y = linear_axis([*values[0, :, len(n) // 4 :].ravel(), *limits], f"−ln(error) / n ({unit.name})")
    layers = _estimates(n, values, y, now.n)
    for j, name in enumerate(("λ", "f_α")):
        ends = ([0, x.high], [limits[j]] * 2) if limits[j] < np.inf else ([], [])
        layers[name] = Line(*ends, hypothesis(j), 1.2, "dashed", name)
    return Plot("How soon the exponent holds", x, y, layers, _table(n, logs))


def meaning(problem: Problem, now: Errors) -> str:
    """One sentence that sets the errors beside the exponents' promise."""
    how = "Estimated, with 95% intervals." if now.samples else "Exact."
    promised = (scientific(-now.n * exponent) for exponent in (problem.lam, current(problem)))
    return f"{how} At n = {number(now.n, 9)} the exponents alone would say {' and '.join(promised)}."
