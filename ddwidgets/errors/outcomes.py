"""Each way that a rule can go wrong, as inequalities, and the types at which to expand them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..detection.calibration import Bound
from ..detection.rules import Event
from ..exponents import programs
from ..model.progress import tracked
from ..model.validation import Array, InputError
from ..solver.backends import solve_each
from ..solver.program import Program, Statement
from .expansion import TEST, Estimate, Expansion, Inequality, Members, Plan, estimate
from .experiment import UNLIMITED_SIZES

REFINEMENTS = 2  # expansions after the first, where no program gives the likeliest types exactly
CORRECTIONS = 3  # of a threshold, from the quantile of χ²; each cuts its error about tenfold
TILTS = (1e-3, 1e3)  # the range of a first guess
BALANCED_TILT = 0.25  # a first guess for each of two inequalities, well inside their poles
LEAST_THRESHOLD = 1e-3  # nats; counts are whole, so a statistic can be 0, which a Gaussian one never is


def thresholds(plan: Plan, given: Array) -> Array:
    """(N, classes that the rule reads), for the whole sample, from each experiment's λ or level."""
    conditions, settings = plan.conditions, plan.conditions.settings
    read = range(settings.classes_read)
    if not settings.is_calibrated:
        fixed = conditions.fixed_threshold(given * (not settings.has_level), plan.sizes)
        return np.tile(fixed[:, None], len(read))
    if not settings.guarantee:
        return np.transpose([quantiles(plan, np.log(given), j) for j in read])
    sizes, outputs = np.where(plan.weights == np.inf, UNLIMITED_SIZES[0], plan.sizes), plan.channels.any(1).sum(1)
    pairs = tracked(list(zip(sizes, given, strict=True)), "Bounding")
    return np.array(
        [[Bound.of(own[[TEST, 1 + j]], outputs).critical_value(level) for j in read] for own, level in pairs]
    )


def quantiles(plan: Plan, log_level: Array, j: int) -> Array:
    """(N,): what class j's statistic passes with a given probability, when test and training samples are alike."""
    plan, unbounded = replace(plan, conditions=plan.conditions.undrifted()), plan.fitting(j, np.zeros(len(plan.n)))
    null = _at_truth(plan, j, [unbounded], (j,))
    freedom = np.maximum(_freedom(null, unbounded), LEAST_THRESHOLD)
    threshold = np.maximum(chdtri(freedom, np.exp(log_level)) / 2, LEAST_THRESHOLD)
    for _ in range(CORRECTIONS):
        found = estimate(null, [plan.fitting(j, threshold).reversed()], _upper_tilt(freedom, threshold))
        hazard = np.clip(0.5 / (threshold + 1) - found.tilts[:, 0], 0.2, 2)  # the slope of −ln P, about the tilt
        step = np.where(np.isfinite(found.estimate.log), (found.estimate.log - log_level) / hazard, 0)
        threshold = np.maximum(threshold + step, LEAST_THRESHOLD)
    return threshold


def failures(plan: Plan, bounds: Array) -> Estimate:
    """The chances (2, N, m) of a wrong answer and of a rejection under each class, at (N, classes read) thresholds."""
    each = plan.conditions.settings.rule.events(len(plan.conditions.alpha), "the formula")
    found = [[any_of(plan, bounds, j, events) for events in each[j]] for j in tracked(range(len(each)), "Classes")]
    return Estimate(*np.transpose(found, (2, 1, 3, 0)))


def any_of(plan: Plan, bounds: Array, j: int, events: Sequence[Event]) -> Estimate:
    """That one of some events happens, when class j is true."""
    return _union([_certain(plan, False), *(_chance(plan, bounds, j, event) for event in events)])


def _certain(plan: Plan, happens: bool) -> Estimate:
    return Estimate(*np.full((3, len(plan.n)), [[0 if happens else -np.inf], [np.inf], [0]]))


def _chance(plan: Plan, bounds: Array, j: int, event: Event) -> Estimate:
    """From the exponent whose minimising types are those of the event, or are near them."""

    def fitting(i: int) -> Inequality:
        return plan.fitting(i, np.maximum(bounds[:, i], LEAST_THRESHOLD))

    penalties = plan.conditions.settings.penalties
    inequalities = [*map(fitting, event.fitting), *(fitting(i).reversed() for i in event.unfitting)]
    match event:
        case Event((), (i,), None) if i == j:
            null = _at_truth(plan, j, inequalities, (j,))
            start = _upper_tilt(_freedom(null, fitting(j)), fitting(j).bound)
            return _refined(null, inequalities, start, REFINEMENTS * plan.conditions.has_drifted)
        case Event((i,), (), None) if i != j:
            return _from_program(plan, j, inequalities, (i,), programs.TYPE_TWO)
        case Event((_, _), (), None):
            return _from_program(plan, j, inequalities, event.fitting, programs.REJECTION)
        case Event((i,), (own,), None) if own == j:
            return _from_program(plan, j, inequalities, (i, j), programs.BAYES)
        case Event((), unfitting, int(i)) if unfitting in ((), (j,)):
            if np.isinf(penalties[[i, j]]).any():  # a class with no prior chance is never chosen
                return _certain(plan, happens=penalties[i] < np.inf)
            return _from_program(plan, j, [plan.nearer(i, j), *inequalities], (i, j), programs.BAYES)
    name = plan.conditions.settings.rule.name
    raise InputError(f'rule "{name}" can fail by {event}, which the formula cannot analyse. Use sampled_errors.')


def _freedom(null: Expansion, statistic: Inequality) -> Array:
    """(B,): the degrees of freedom of a true class's statistic, inside the simplex."""
    return sum((c * null.fits[key].diagonal.sum(1) for key, c in statistic.fits.items()), np.zeros(1))


def _upper_tilt(freedom: Array, threshold: Array) -> Array:
    """(N, 1): the saddlepoint for χ² / 2 passing a threshold."""
    return np.minimum(freedom / (2 * threshold) - 1, TILTS[1])[:, None]


def _at_truth(plan: Plan, j: int, inequalities: Sequence[Inequality], classes: Members) -> Expansion:
    """Around the true outputs of the test sequence and of some classes' training."""
    conditions, known = plan.conditions, plan.conditions.problem.distributions
    truth = (np.array([conditions.truth[j], *known[list(classes)]]) @ plan.channels).swapaxes(0, 1)
    candidates: dict[Members, Array] = {(i + 1,): known[i][None] for i in classes}
    if not conditions.has_drifted:
        candidates[TEST, j + 1] = known[j][None]
    wanted = tuple(dict.fromkeys(key for each in inequalities for key in each.fits))
    return Expansion(plan, (TEST, *(i + 1 for i in classes)), truth, truth[None], wanted, candidates)


def _from_program(
    plan: Plan, j: int, inequalities: list[Inequality], classes: Members, statement: Statement
) -> Estimate:
    """Starting around the minimising types of an exponent. Where that is the event's own exponent, they are final."""
    conditions, at_truth = plan.conditions, _at_truth(plan, j, inequalities, classes)
    known, moving = conditions.problem.distributions, len(statement.terms[0])
    is_pair = statement is programs.REJECTION
    sources = [conditions.truth[j], *known[list(classes)]] if is_pair else [known[classes[0]], conditions.truth[j]]
    levels = np.max([each.bound for each in inequalities], 0).clip(min=0) / plan.n
    levels = levels[:1] if np.ptp(levels) <= np.spacing(levels[0]) * 4 else levels  # one λ needs one solve
    weights = np.ascontiguousarray(plan.weights[:, at_truth.sequences[:moving]].transpose(1, 2, 0))
    found = solve_each(Program(statement, np.array(sources)[..., None], plan.channels[..., None], weights, levels))

    types = np.tile(at_truth.truth, (len(found.value), 1, 1, 1))
    types[:, :moving] = np.moveaxis(found.types, -1, 0)
    is_tight = statement is programs.TYPE_TWO and ((found.value > 0) & (found.value < np.inf)).all()
    candidates: dict[Members, Array] = {(TEST, classes[0] + 1): found.candidates[0].T} if is_tight else {}
    is_own = statement.goal == "constrained"
    tilts = found.multipliers[1:].T.clip(*TILTS) if is_own else BALANCED_TILT
    start = -np.broadcast_to(tilts, (len(plan.n), len(inequalities)))
    refinements = 0 if is_own and not conditions.settings.is_calibrated else REFINEMENTS
    result = _refined(replace(at_truth, types=types, candidates=candidates), inequalities, start, refinements)
    return result._replace(log=np.where(found.value < np.inf, result.log, -np.inf))


def _refined(expansion: Expansion, inequalities: list[Inequality], start: Array, refinements: int) -> Estimate:
    """The estimate, after moving some times to the types that the last one found likeliest."""
    found = estimate(expansion, inequalities, start)
    for _ in range(refinements):
        expansion = expansion.moved(np.where(np.isfinite(found.estimate.log)[:, None], found.mean, 0))
        found = estimate(expansion, inequalities, found.tilts.clip(-TILTS[1], TILTS[1]))
    return found.estimate


def _union(parts: list[Estimate]) -> Estimate:
    """Of events that are taken to be independent. The likeliest says how accurate that is."""
    logs, counts, boundaries = np.array(parts).swapaxes(0, 1)
    with np.errstate(divide="ignore"):
        none_before = np.cumsum(np.log1p(-np.exp(np.vstack([np.full(logs.shape[1], -np.inf), logs[:-1]]))), 0)
    likeliest = logs.argmax(0), np.arange(logs.shape[1])
    return Estimate(np.logaddexp.reduce(logs + none_before).clip(max=0), counts[likeliest], boundaries[likeliest])
