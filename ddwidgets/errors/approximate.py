"""The errors at finite n in closed form: by the saddlepoint formula, along a ROC, and to second order."""

import math
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, ndtri

from ..detection.calibration import SMALLEST_SIMULATED
from ..detection.rules import Event
from ..detection.settings import HIGHEST_LEVEL, states_threshold
from ..exponents.binary import g_alpha
from ..exponents.sweep import binary_batch
from ..model import limits
from ..model import validation as check
from ..model.problem import Problem
from ..model.progress import task, tracked
from ..model.results import Numeric
from ..model.training import training_weights
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask, Sizes
from . import outcomes
from .expansion import TEST, Plan
from .experiment import Conditions, Given
from .fits import Point
from .results import Errors, Probability

FACTOR = 1.6  # within which a value that is not doubtful nearly always is; `benchmarks.approximation` measures that
FEW = 2  # expected in a cell: with fewer, a count is far from Gaussian
DEPTH_A_CELL = 0.9  # in place of the next, where cells are so few that one which empties takes much of the tail away
DEPTH_A_COUNT = 4  # nats; a deeper tail reaches types at which the rarest cell is empty, or many times its mean
COARSE = 0.4  # the share of an event that one outcome may be; past it, the next whole count moves it by the factor
NEAR_LARGEST = 0.5  # of the largest statistic that counts can give; past it, a tail is made of a few extreme tables
HAZARD = 0.8  # nats by which a level falls for each nat of the threshold: 0.65 to 1.1 for 12 to 1 degrees of freedom
MOST_RISE = 1  # nats that the noise in a simulated threshold may add; past it, the rarest thresholds decide
MOST_BOUNDARY = 3  # degrees of freedom; more means that several faces act together, which a box only sketches
LOW_THRESHOLD = 0.5  # nats; below it, whole counts or a face of the simplex give a statistic of 0 too often
ROC_ALPHA = 1e4  # stands for more, since the statistic at α = ∞ can be infinite
ROC_REACH = 3  # standard deviations of H2's statistic, past which nearly every sample is missed


def approximate_errors(problem: Problem, n: ArrayLike, **conditions: Unpack[Given]) -> Errors:
    """The probabilities of `exact_errors` by a saddlepoint formula, at once for any n. They carry no certificate.

    n, `lam` and `level` may be arrays, which broadcast, and the probabilities are then (..., m). The other `conditions`
    are those of `exact_errors`. A probability is `doubtful` where a cell expects few samples, the threshold is under
    half a nat or near the largest possible statistic, a few whole counts make up the event, or the simplex's boundary
    matters much. So is a wrong answer that takes two statistics, or among three classes or more. The rest are nearly
    always within a factor of 1.6, which is what `lower` and `upper` say.

    >>> problem = Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05)
    >>> approximate_errors(problem, 1400)
    <Errors at n=1400, approximate: type I ≈3.2e-32, type II ≈3.8e-96>
    >>> approximate_errors(problem, [20, 40], level=0.05).type_two.value.round(2)
    array([0.04, 0.  ])
    """
    return approximated(Conditions.of(problem, conditions), checked_sizes(n))


@task("Approximating errors")
def approximated(conditions: Conditions, sizes: Indices) -> Errors:
    """The same for what is already checked."""
    problem, settings = conditions.problem, conditions.settings
    check.at_most(problem.channel_stack[:, 0].size, limits.APPROXIMATED_OUTPUTS, "The problem", "outputs (K × L)")
    shape = check.common_shape({"n": sizes.shape, settings.field: settings.threshold.shape})
    check.at_most(math.prod(shape), limits.APPROXIMATIONS, "The batch", "experiments")

    sizes, given = np.broadcast_to(sizes, shape), np.broadcast_to(settings.threshold, shape)
    width = 3 * problem.channel_stack[:, 0].size + len(problem.symbols)
    is_one_solve = given.size and _is_one_solve(conditions) and np.ptp(given) == 0
    stride = max(1, outcomes.CHUNK_NUMBERS // (width if is_one_solve else width**2))
    m = len(problem.hypotheses)
    lams, logs, doubts = np.empty(sizes.size), np.empty((2, sizes.size, m)), np.empty((2, sizes.size, m), bool)
    is_proved = rests_on_proof(conditions, sizes.ravel(), given.ravel())
    for guarantee in np.unique(is_proved):
        own, places = conditions.with_guarantee(bool(guarantee)), np.flatnonzero(is_proved == guarantee)
        for part in tracked(np.split(places, range(stride, len(places), stride)), "Experiments"):
            lams[part], logs[:, part], doubts[:, part] = _evaluated(Plan.of(own, sizes.flat[part]), given.flat[part])
    return _errors(problem, sizes, lams, logs, doubts)


def rests_on_proof(conditions: Conditions, sizes: Sizes, given: Array) -> Mask:
    """(N,): where a detector takes a proved threshold, since it was asked to or since its level is too small."""
    if not conditions.settings.is_calibrated or not len(sizes):
        return np.full(len(sizes), conditions.settings.guarantee)
    return _draws(conditions, sizes, given) == 0


def _draws(conditions: Conditions, sizes: Sizes, given: Array) -> Indices:
    """(N,): those that a detector simulates at each level."""
    levels, which = np.unique(given, return_inverse=True)
    calibration = conditions.calibration(0, HIGHEST_LEVEL, conditions.sample_sizes(sizes.max()))
    return np.array([replace(calibration, level=level).draws for level in levels.tolist()])[which]


def errors_of(plan: Plan, given: Array) -> Errors:
    """The same for experiments that are already checked, with each one's λ or level."""
    return _errors(plan.conditions.problem, plan.n, *_evaluated(plan, given))


def roc(problem: Problem, n: int, points: int = 40, **conditions: Unpack[Given]) -> Errors:
    """The receiver operating characteristic: `approximate_errors` for thresholds from the least to the most.

    Plot `1 - result.type_two.value` against `result.type_one.value`; `result.lam` holds the thresholds. Given a
    `level`, it is the level that varies, up to 0.5. The curve passes through any `lam` or `level` that is given. A rule
    with no threshold has the same errors all along it.

    >>> curve = roc(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2), 10, points=5)
    >>> curve.type_one.value.round(2), curve.type_two.value.round(2)
    (array([0.96, 0.15, 0.  , 0.  , 0.  ]), array([0.  , 0.11, 0.64, 0.98, 1.  ]))
    """
    binary_batch("roc", problem, {})
    checked, n = Conditions.of(problem, conditions), check.whole_number(n, "n", 1, limits.TEST_SIZE)
    points, given = check.whole_number(points, "points", 2, limits.APPROXIMATIONS), checked.settings.one_threshold
    if checked.settings.has_level:
        swept: Array = np.geomspace(HIGHEST_LEVEL, min(given, SMALLEST_SIMULATED), points)
    else:
        swept = _telling_lams(checked, n, points)
    if states_threshold(conditions):
        swept[np.abs(swept - given).argmin()] = given
    return approximated(checked.with_threshold(swept), np.array(n))


def _telling_lams(checked: Conditions, n: int, points: int) -> Array:
    """From 0 to where nearly every sample is missed."""
    problem = checked.problem
    alpha = checked.alpha[0] if checked.training_size is None else checked.training_size[0] / n
    separation = g_alpha(
        problem, alpha=min(alpha, ROC_ALPHA), b=checked.b[0], distributions=[problem.distributions[0], checked.truth[1]]
    )
    counts = (len(checked.b) + 1) * problem.channel_stack[:, 0].size
    highest = math.sqrt(n * separation.value + counts / 4) + ROC_REACH / math.sqrt(2)  # √statistic has variance ½
    return np.linspace(0, highest, points) ** 2 / n


def checked_sizes(n: ArrayLike) -> Indices:
    """One n, or an array of them."""
    sizes = check.whole_numbers(n, "n", "Use a whole number of test samples.")
    if (bad := (sizes < 1) | (sizes > limits.TEST_SIZE)).any():
        index = check.first(bad)
        raise InputError(f"{check.entry('n', index)} is {sizes[index]:g}. Use 1 to {limits.TEST_SIZE:,}.")
    return sizes.astype(int)


def _is_one_solve(conditions: Conditions) -> bool:
    """Whether, for one λ, every n shares one expansion, and so one Hessian."""
    settings = conditions.settings
    has_own = settings.has_level or settings.guarantee or conditions.training_size is not None
    return settings.rule.is_binary and not (has_own or conditions.has_drifted)


def _evaluated(plan: Plan, given: Array) -> tuple[Array, Array, Mask]:
    """H1's λ (N,); the log-probabilities (2, N, m) of a wrong answer and of a rejection; and which are doubtful."""
    settings = plan.conditions.settings
    rule, m = settings.rule, len(plan.conditions.alpha)
    each, thresholds = rule.events(m, "the formula"), outcomes.thresholds(plan, given, range(m))
    found = outcomes.unions(plan, thresholds, [(j, events) for j in range(m) for events in each[j]])
    log, least_count, boundary, log_atom, slope = np.reshape(found, (-1, m, 2, len(plan.n))).transpose(0, 2, 3, 1)

    is_doubtful = (least_count < FEW) | (boundary > MOST_BOUNDARY) | (log_atom > log + math.log(COARSE))
    is_doubtful |= (thresholds.min(2) < LOW_THRESHOLD) & rule.has_threshold & (least_count < np.inf)
    if settings.is_calibrated and not settings.guarantee:
        only_fits = [[all(event.fitting and not event.unfitting for event in events) for events in own] for own in each]
        past = given * (1 + _draws(plan.conditions, plan.n, given))
        rise = _by_simulation(slope.clip(min=0), past[:, None]) * np.transpose(only_fits)[:, None]
        is_doubtful |= (rise > MOST_RISE) & (log > -np.inf)
        log = np.minimum(0, log + rise.clip(max=MOST_RISE))
    for j, (events, _) in enumerate(each):
        is_joint = any(len(own.fitting) + len(own.unfitting) + (own.nearer is not None) > 1 for own in events)
        is_doubtful[0, :, j] |= is_joint or m > 2
        if events == [Event(unfitting=(j,))]:
            is_doubtful[0, :, j] |= _is_out_of_reach(plan, j, thresholds[:, j, j], log[0, :, j], least_count[0, :, j])
            if settings.is_calibrated and not settings.guarantee:  # whole counts leave much of the level unused
                is_doubtful[0, :, j] |= log[0, :, j] < np.log(given / FACTOR)
    return thresholds[:, 0, 0] / plan.n, log, is_doubtful


def _by_simulation(slope: Array, past: Array) -> Array:
    """What the error of a simulated threshold adds to a log-probability with some slope in that threshold.

    With k draws past it, the threshold's own level is the nominal one times U ~ Gamma(k) / k. A probability that goes
    as the level to the power −s gains E U^−s, whose logarithm is about s(s + 1) / 2k.
    """
    power = slope / HAZARD
    return power * (power + 1) / (2 * past)


def _is_out_of_reach(plan: Plan, j: int, threshold: Array, log: Array, least_count: Array) -> Mask:
    """(N,): whether class j's own statistic passes a threshold only by emptying a cell, or near its largest value.

    It is largest when the test samples all give the rarest output of their channel, and the training samples never do.
    """
    test, training, outputs = plan.sizes[:, TEST], plan.sizes[:, 1 + j], plan.outputs(plan.known[:, j])
    against_known = -test * np.log(np.where(outputs > 0, outputs, 1).min(-1))
    against_training = entr(test) + entr(training) - entr(test + training)
    largest = np.where(training > 0, np.minimum(against_known, against_training), against_known).sum(1)
    depth = np.minimum(DEPTH_A_COUNT, DEPTH_A_CELL * ((outputs > 0) & (test[..., None] > 0)).sum((1, 2)))
    return (threshold > NEAR_LARGEST * largest) | (depth * least_count < np.minimum(threshold, -log))


def _errors(problem: Problem, n: Sizes, lams: Array, logs: Array, doubts: Mask) -> Errors:
    """In the shape of n."""
    shape = (2, *n.shape, len(problem.hypotheses))
    error, rejection = map(_banded, logs.reshape(shape), doubts.reshape(shape))
    return Errors(n.copy()[()], lams.reshape(n.shape)[()], problem.hypotheses, error, rejection, approximate=True)


def _banded(log: Array, is_doubtful: Mask) -> Probability:
    lower, upper = log - math.log(FACTOR), np.minimum(0, log + math.log(FACTOR))
    return Probability(log, np.where(is_doubtful, -np.inf, lower), np.where(is_doubtful, 0, upper), is_doubtful)


@dataclass(frozen=True, eq=False, repr=False)
class SecondOrder(Numeric):
    """The threshold `value`, from `g_alpha` and the `dispersion` V. It is an approximation, with no interval."""

    value: Array
    g_alpha: float
    dispersion: float

    def __repr__(self) -> str:
        value = np.array2string(np.asarray(self.value), threshold=12, formatter={"all": "{:.4g}".format})
        return f"<normal_approximation: λ ≈ {value}, from G_α = {self.g_alpha:.4g} and V = {self.dispersion:.4g}>"


def normal_approximation(problem: Problem, n: ArrayLike, type_two: ArrayLike) -> SecondOrder:
    """The λ at which the miss probability is `type_two`, to second order: G_α + √(V / n) Φ⁻¹(type_two), or 0.

    Under H2, H1's statistic is about normal, with mean G_α and variance V / n. V sums, over the test samples and H1's
    training samples, the variance of ln(true output / fitted output). For one clear channel it is the dispersion of
    Zhou, Tan and Motani (2020). `approximate_errors` is far more accurate in the tails.

    >>> normal_approximation(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2), 1000, 0.1)
    <normal_approximation: λ ≈ 0.3275, from G_α = 0.3598 and V = 0.6336>
    """
    binary_batch("normal_approximation", problem, {})
    sizes, chance = checked_sizes(n), check.numbers(type_two, "type_two")
    if (bad := (chance == 0) | (chance >= 1)).any():
        raise InputError(f"type_two has {chance[check.first(bad)]:g}. Use a probability between 0 and 1, such as 0.01.")
    check.common_shape({"n": sizes.shape, "type_two": chance.shape})
    separation = g_alpha(problem)
    weights = np.array([problem.a, training_weights(problem.alpha, problem.b)])
    point = Point(problem.output_distributions[None, ::-1], weights[None])
    dispersion = float((point.log_ratio(separation.candidate @ problem.channel_stack) ** 2).sum())
    value = np.maximum(0, separation.value + np.sqrt(dispersion / sizes) * ndtri(chance))
    return SecondOrder(value, float(separation), dispersion)
