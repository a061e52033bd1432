"""Advice that may rest on rows: each function here takes `Sensors`, and the public ones a `Problem` too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri

from ..design import quantizers
from ..design.quantizers import Quantizer
from ..detection.samples import Sample, Samples
from ..errors.experiment import Given
from ..exponents.quantities import quantity_named
from ..model import validation as check
from ..model.problem import Problem, require_problem
from ..model.progress import task, tracked
from ..model.results import Numeric
from ..model.validation import Array, InputError
from ..planning.sample_size import SampleSize, Uncertainty, checked_targets, sample_size
from ..solver.program import Indices, Mask
from .held_out import NO_EVIDENCE, TAIL, HeldOut, Tally, associate, scaled
from .quantizers import Search, smoothed
from .rows import Rows, Supported, with_distributions

if TYPE_CHECKING:  # these import pandas, which is slow
    import pandas as pd

    from .sensors import Sensors

PARTS = 3  # one is held out at a time; fewer would halve the training, and more leave no room for a large n
SAMPLES, ROWS = 48, 600  # for each part, class and n: at least so many samples, and about so many rows
CALIBRATIONS, FEWEST = 600, 12  # the test simulates for each sample and class, so it gets only the first few samples
SIZES = (1, 2, 5, 10, 20, 50, 100)
RULES = ("test", "nearest", "likelihood ratio")


def sensors_needed(
    problem: "Problem | Sensors",
    type_one: float,
    type_two: float,
    *,
    costs: object = None,
    seed: int = 0,
    **conditions: Unpack[Given],
) -> SampleSize:
    """The number of test samples at which a test keeps both errors within their targets.

    The formula of `approximate_errors` finds n. It then moves until exact errors, or the upper ends of sampled 95%
    intervals, meet the targets. Errors do not fall smoothly, so a slightly smaller n may happen to do.

    For `Sensors`, the classes differ as held-out rows confirm, the training is the rows that exist, and sizes count
    rows, which allows for their dependence.

    Args:
        type_one, type_two: the largest chances of a false alarm and of a miss. With three classes or more, or a rule
            that can reject, those of a wrong answer and of a rejection, under any class.
        costs: the price of one test sample and of one training sample. α is then chosen to make the total least.
        conditions: those of `exact_errors`. Unless they have `lam` or `level`, the problem's λ is ignored, and the best
            is found; or with `guarantee`, the level is `type_one`.

    >>> sensors_needed(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2), 0.01, 0.01)
    <SampleSize: n=33 with lam=0.109; the exponents alone say n=49>
    """
    targets = checked_targets(type_one, type_two)
    if (rows := _rows_of(problem)) is None:
        return sample_size(require_problem(problem), targets, conditions, costs, seed)
    hardest, likeliest, easiest, evidence = rows.supported
    if not evidence:
        raise InputError(
            f"The held-out rows show {NO_EVIDENCE} between the classes, so with these training rows "
            f"({', '.join(f'{size:,}' for size in rows.sizes)}) no n can be promised. "
            "Add rows, or choose other columns with Sensors.ranking()."
        )
    uncertainty = Uncertainty(hardest, easiest, rows.sizes.astype(float), rows.inflations)
    return sample_size(likeliest, targets, conditions, costs, seed, uncertainty)


@dataclass(frozen=True, eq=False, repr=False)
class _JudgedQuantizer(Quantizer):
    """One that was designed on a table's rows."""

    def __repr__(self) -> str:
        return f"<Quantizer with outputs {np.array2string(self.outputs, threshold=20)}: {repr(self.held_out)[1:]}"


@task("Designing")
def best_quantizer(
    problem: "Problem | Sensors", levels: int, criterion: str = "f_alpha", **changes: ArrayLike
) -> Quantizer:
    """The quantizer with at most `levels` outputs that is best as the only channel.

    The criterion is "f_alpha", "bayes_exponent", "chernoff_limit" or "stein_limit". The problem gives the two
    distributions, α and λ, and its own channels are ignored. Every set of cuts is tried when there are at most
    200,000. Past that, "stein_limit" is still exact, and the others are a local optimum with `certified` false.

    For `Sensors`, it is the best for the rows' own frequencies, and is then judged on held-out rows with the search
    repeated. `value`, `lower`, `upper` and `problem` are those of `held_out`.

    >>> best_quantizer(Problem([[0.5, 0.1, 0.3, 0.1], [0.1, 0.5, 0.2, 0.2]]), 2, "chernoff_limit")
    <Quantizer: 0.146184 with outputs [0 1 0 1] (certified)>
    """
    if (rows := _rows_of(problem)) is None:
        return quantizers.design_quantizer(require_problem(problem), levels, criterion, **changes)
    found = quantizers.design_quantizer(rows.plug_in, levels, criterion, **changes)
    search = Search(found.channel.shape[1], ordered=False)
    association = associate([Tally(rows.joint_folds, found.channel, rows.inflations, search)])
    factors = association.factors(rows.tried if rows.picked_from else 1)
    hardest, likeliest, easiest = (
        with_distributions(found.problem, scaled(found.problem.distributions, factor)) for factor in factors
    )
    ends = Supported(hardest, likeliest, easiest, bool(factors[0] > 0))
    quantity = quantity_named(criterion, "criterion", quantizers.CRITERIA)
    held = held_out_value(quantity.name, quantity.compute, ends, found.problem)
    numbers = (float(held.value), float(held.lower), float(held.upper))
    return _JudgedQuantizer(found.outputs, found.channel, *numbers, found.certified, held.problem, held)


def held_out_value(name: str, compute: Callable[[Problem], Numeric], ends: Supported, plug_in: Problem) -> HeldOut:
    """A quantity that grows with the difference between the classes, at the α of the plug-in problem."""
    problems = [own.replace(alpha=plug_in.alpha) for own in (ends.hardest, ends.likeliest, ends.easiest, plug_in)]
    lower, value, upper, flattered = (compute(own).value for own in problems)
    return HeldOut(name, value, lower, upper, flattered, ends.evidence, problems[1])


def _rows_of(source: object) -> Rows | None:
    rows = getattr(source, "_rows", None)
    return rows if isinstance(rows, Rows) else None


@task("Testing on held-out rows")
def error_rates(rows: Rows, sizes: ArrayLike | None, level: float, seed: int) -> "pd.DataFrame":
    """The share of held-out samples that do not get their own class, by rule, n and class, with a 95% interval."""
    import pandas as pd

    rng, m = np.random.default_rng(check.whole_number(seed, "seed", 0, 2**63)), len(rows.labels)
    if m < 2:
        raise InputError("The rows have one class, and the rules choose among several. Add the rows of another.")
    parts = [rows.folds % PARTS == part for part in range(PARTS)]
    lengths = _sizes(sizes, np.min([np.bincount(rows.classes[held], minlength=m) for held in parts], 0), rows)
    trials = np.array([_held_out_part(rows, held, lengths, level, rng) for held in tracked(parts, "Parts")])
    wrong, tried = trials.sum(0)
    rates = wrong / tried

    disjoint = np.clip(rows.sizes / np.maximum(lengths[:, None], rows.inflations), 1, tried)
    low, high = _clopper_pearson(rates * disjoint, (1 - rates) * disjoint)
    between_parts = ndtri(1 - TAIL) * (trials[:, 0] / trials[:, 1]).std(0, ddof=1)  # other rows give another detector
    columns = {
        "error": rates,
        "lower": np.maximum(0, rates - np.hypot(rates - low, between_parts)),
        "upper": np.minimum(1, rates + np.hypot(high - rates, between_parts)),
    }
    index = pd.MultiIndex.from_product([RULES, lengths.tolist(), rows.labels], names=["rule", "n", "class"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)


def _clopper_pearson(wrong: Array, right: Array) -> tuple[Array, Array]:
    low, high = betaincinv(wrong, right + 1, TAIL), betaincinv(wrong + 1, right, 1 - TAIL)
    return np.where(wrong > 0, low, 0), np.where(right > 0, high, 1)


def _sizes(given: ArrayLike | None, held: Indices, rows: Rows) -> Indices:
    """The checked sizes, given the fewest rows of each class that a part holds."""
    label, most = rows.labels[held.argmin()], int(held.min())
    if not most:
        unit = "rows" if rows.recordings is None else "recordings"
        raise InputError(f"The class {label!r} has too few {unit} to hold any out. Give it at least {PARTS}.")
    if given is None:
        return np.array([n for n in SIZES if n <= most])
    sizes = np.unique(check.whole_numbers(given, "sizes", "Use whole numbers of rows.")).astype(int)
    if not len(sizes) or sizes[0] < 1 or sizes[-1] > most:
        raise InputError(f"sizes is {given}, and {most} rows of {label!r} are held out at a time. Use 1 to {most}.")
    return sizes


def _held_out_part(rows: Rows, is_held: Mask, sizes: Indices, level: float, rng: np.random.Generator) -> Array:
    """(2, rules, sizes, m): the samples that got a wrong class, or none, and those that were tried."""
    (learnt, held), m = rows.split(is_held), len(rows.labels)
    test, nearest = learnt.detector(level=level), learnt.detector(rule="nearest")
    rules: list[tuple[Callable[[Samples], Indices], int | None]] = [
        (lambda tests: test.decide(tests).hypothesis, max(FEWEST, CALIBRATIONS // m**2)),
        (lambda tests: nearest.decide(tests).hypothesis, None),
        (lambda tests: _likeliest(learnt, tests.counts), None),
    ]
    found = np.empty((2, len(rules), len(sizes), m))
    for j, run in enumerate(rows.runs):
        own = np.flatnonzero(held.classes == j)
        if held.recordings is not None:
            own = own[np.argsort(held.recordings[own], kind="stable")]
        for i, n in enumerate(sizes):
            picks = own[_picks(len(own), n, bool(run) or held.recordings is not None, rng)]
            recordings = None if held.recordings is None else held.recordings[picks]
            tests = learnt.samples(held.cells[picks], recordings, n, learnt.layout.a)
            found[:, :, i, j] = np.transpose([_errors(choose, tests[:most], j) for choose, most in rules])
    return found


def _errors(choose: Callable[[Samples], Indices], tests: list[Sample], j: int) -> tuple[int, int]:
    """Among samples of class j, and their number. One whose readings are all missing gets no class."""
    read = [own for own in tests if own.counts.any()]
    return len(tests) - (int(np.sum(choose(Samples(read)) == j)) if read else 0), len(tests)


def _picks(rows: int, n: int, in_order: bool, rng: np.random.Generator) -> Indices:
    """The rows of some samples, one sample after another. No row is twice in a sample."""
    count = max(SAMPLES, ROWS // n)
    if in_order:
        return (rng.integers(rows - n + 1, size=(count, 1)) + np.arange(n)).ravel()
    count = min(count, max(SAMPLES, rows // n))
    shuffles = [rng.permutation(rows)[: rows // n * n] for _ in range(-(-count // (rows // n)))]
    return np.concatenate(shuffles)[: count * n]


def _likeliest(learnt: Rows, tests: Array) -> Indices:
    """The class whose training frequencies give each sample the highest likelihood. This is naive Bayes."""
    training, scores = learnt.training.counts, []
    for k, size in enumerate(learnt.network.sizes):
        scores.append(tests[:, k, :size] @ np.log(smoothed(training[:, k, :size])).T)
    return np.sum(scores, 0).argmax(1)
