"""Each way that a rule can go wrong, as inequalities, and the types at which to expand them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..detection.calibration import Bound
from ..detection.rules import Event
from ..detection.statistics import shares
from ..exponents import programs
from ..model.progress import tracked
from ..model.validation import Array, InputError
from ..solver.backends import solve_each
from ..solver.program import Mask, Program, Statement
from .expansion import TEST, Estimate, Expansion, Inequality, Members, Plan, estimate, log_mode
from .experiment import UNLIMITED_SIZES

REFINEMENTS = 2  # expansions after the first, where no program gives the likeliest types exactly
CORRECTIONS = 3  # of a threshold, from the quantile of χ²; each cuts its error about tenfold
TILTS = (1e-3, 1e3)  # the range of a first guess
BALANCED_TILT = 0.25  # a first guess for each of two inequalities, well inside their poles
LEAST_THRESHOLD = 1e-3  # nats; counts are whole, so a statistic can be 0, which a Gaussian one never is
MOST_ATOM = 2  # times the level; a coarser lattice has so few points that no correction describes it
CHUNK_NUMBERS = 2_000_000  # in the Hessians of the experiments that are worked out together
NEGLIGIBLE = 0.02  # the share of a union that all the events left out may add; the formula's own error is larger
WAVES = (2, 6, 16, 48)  # the events of a union are taken likeliest first, and it is reviewed after so many
IMPOSSIBLE = Estimate(*np.array([-np.inf, np.inf, 0, -np.inf, 0]))

Case = tuple[int, Event]  # a true class, and what happens under it


def thresholds(plan: Plan, given: Array, truths: Sequence[int]) -> Array:
    """(N, truths, classes that the rule reads), for the whole sample, from each experiment's λ or level."""
    conditions, settings = plan.conditions, plan.conditions.settings
    read, shape = range(settings.classes_read), (len(given), len(truths), settings.classes_read)
    if not settings.is_calibrated:
        fixed = conditions.fixed_threshold(given * (not settings.has_level), plan.sizes)
        return np.broadcast_to(fixed[:, None, None], shape)
    if not settings.guarantee:
        rows, j, i = np.indices(shape).reshape(3, -1)
        first = (i[:, None] + np.arange(len(conditions.alpha))) % len(conditions.alpha)
        tested = plan.tested[0, np.take(truths, j)]
        parts = (
            _critical_values(plan.reordered(rows[x], first[x]), tested[x], given[rows[x]]) for x in _chunks(plan, i)
        )
        return np.concatenate(list(parts)).reshape(shape)
    sizes, outputs = np.where(plan.weights == np.inf, UNLIMITED_SIZES[0], plan.sizes), plan.channels.any(1).sum(1)
    pairs = tracked(list(zip(sizes, given, strict=True)), "Bounding")
    proved = [[[Bound.of(own[[TEST, 1 + i]], outputs).critical_value(level) for i in read]] for own, level in pairs]
    return np.broadcast_to(proved, shape)


def _critical_values(plan: Plan, tested: Array, level: Array) -> Array:
    """(N,): the first class's, for test samples from (N, M) distributions. A detector deals out the pooled samples.

    Its statistic has atoms, and it stops at the last that keeps the level. On average that leaves half an atom unused.
    """
    test, training = plan.sizes[:, TEST], np.where(plan.weights[:, 1] < np.inf, plan.sizes[:, 1], UNLIMITED_SIZES[1])
    pooled = shares(test.sum(1)[:, None] * tested + training.sum(1)[:, None] * plan.known[:, 0])
    alike = np.broadcast_to(pooled[:, None], plan.known.shape)
    smooth = quantiles(replace(plan, known=alike), np.log(level), 0)

    spreads = np.where(training > 0, test * training / np.maximum(test + training, 1), test)  # of a hypergeometric law
    ties = 2.0 ** ((test == training) & (test > 0)).sum(1)  # samples of one size can trade places
    atom = ties * np.exp(log_mode(spreads, plan.outputs(pooled)) - smooth) / level
    return smooth + np.minimum(atom, MOST_ATOM) / 2


def _chunks(plan: Plan, rows: np.ndarray) -> Iterator[slice]:
    stride = max(1, CHUNK_NUMBERS // width(plan) ** 2)
    return (slice(start, start + stride) for start in tracked(range(0, len(rows), stride), "Expanding"))


def width(plan: Plan) -> int:
    """The most rows that a matrix of one experiment has."""
    _, symbols, outputs = plan.channels.shape
    return 3 * int((plan.weights > 0).any(1).sum(1).max(initial=0)) * outputs + symbols


def quantiles(plan: Plan, log_level: Array, j: int) -> Array:
    """(N,): what class j's statistic passes with a given probability, when test and training samples are alike."""
    plan = replace(plan, conditions=plan.conditions.undrifted(), tested=plan.known)
    unbounded = plan.fitting(j, np.zeros(len(plan.n)))
    null = _at_truth(plan, j, [unbounded], (j,))
    freedom = np.maximum(_freedom(null, unbounded), LEAST_THRESHOLD)
    threshold = np.maximum(chdtri(freedom, np.exp(log_level)) / 2, LEAST_THRESHOLD)
    for _ in range(CORRECTIONS):
        found = estimate(null, [plan.fitting(j, threshold).reversed()], _upper_tilt(freedom, threshold))
        hazard = np.clip(0.5 / (threshold + 1) - found.tilts[:, 0], 0.2, 2)  # the slope of −ln P, about the tilt
        step = np.where(np.isfinite(found.estimate.log), (found.estimate.log - log_level) / hazard, 0)
        threshold = np.maximum(threshold + step, LEAST_THRESHOLD)
    return threshold


def unions(plan: Plan, bounds: Array, wanted: Sequence[tuple[int, Sequence[Event]]]) -> Estimate:
    """(wanted, N): for some true classes, that one of some events happens. `bounds` broadcasts to (N, true, fitted).

    Pairs of classes are many. But two fit no more often than either does, which shows that most add nothing.
    """
    m, size = plan.known.shape[1], len(plan.n)
    bounds, cases = np.broadcast_to(bounds, (size, m, m)), [(j, event) for j, events in wanted for event in events]
    spans = np.split(np.arange(len(cases)), np.cumsum([len(events) for _, events in wanted])[:-1])
    ceilings, ranks = _ceilings(plan, bounds, cases), np.zeros((len(cases), size), int)
    for span in spans:
        ranks[span] = (-ceilings[span]).argsort(0, kind="stable").argsort(0) * (ceilings[span] < np.inf)
    found, is_open = _blank(len(cases), size), np.ones(ranks.shape, bool)
    for end in (*WAVES, len(cases)):
        if not (is_due := is_open & (ranks < end)).any():
            break
        found[:, is_due], is_open = _chances(plan, bounds, cases, is_due)[:, is_due], is_open & ~is_due
        for span in spans:
            total, each = _union(found[:, span]).log, ceilings[span] + np.log(np.maximum(1, is_open[span].sum(0)))
            is_open[span] &= (each > total + np.log(NEGLIGIBLE)) & (total < -NEGLIGIBLE)
    return Estimate(*np.stack([_union(found[:, span]) for span in spans], 1))


def _ceilings(plan: Plan, bounds: Array, cases: Sequence[Case]) -> Array:
    """(cases, N): where several classes fit, the log-probability that the least likely does. Elsewhere it is ∞."""
    parts = [[(j, Event((i,))) for i in event.fitting if i != j and len(event.fitting) > 1] for j, event in cases]
    singles = list(dict.fromkeys(single for own in parts for single in own))
    if len(singles) >= sum(map(bool, parts)) or bounds.shape[1] <= 3:  # they would cost more than they save
        return np.full((len(cases), len(plan.n)), np.inf)
    logs = dict(
        zip(singles, _chances(plan, bounds, singles, np.ones((len(singles), len(plan.n)), bool))[0], strict=True)
    )
    return np.array([np.min([np.full(len(plan.n), np.inf), *map(logs.__getitem__, own)], 0) for own in parts])


def _blank(cases: int, size: int) -> Array:
    return np.tile(np.reshape(IMPOSSIBLE, (-1, 1, 1)), (1, cases, size))


def _chances(plan: Plan, bounds: Array, cases: Sequence[Case], is_due: Mask) -> Array:
    """(fields, cases, N). Events that differ only in the order of the classes are worked out as one batch."""
    found, orders, kinds = _blank(*is_due.shape), np.empty((len(cases), bounds.shape[1]), int), defaultdict(list)
    for place in np.flatnonzero(is_due.any(1)).tolist():
        j, (fitting, unfitting, nearer) = cases[place]
        rivals = () if nearer is None else (nearer,)
        orders[place] = order = list(dict.fromkeys([j, *fitting, *unfitting, *rivals, *range(bounds.shape[1])]))
        fitting, unfitting = (tuple(sorted(map(order.index, own))) for own in (fitting, unfitting))
        kinds[Event(fitting, unfitting, None if nearer is None else order.index(nearer))].append(place)
    for event, places in kinds.items():
        if len(places) == 1 and is_due[places].all():  # experiments that share their distributions may share a solve
            j, own = cases[places[0]]
            found[:, places[0]] = _chance(plan, bounds[:, j], j, own)
            continue
        which, every_row = np.nonzero(is_due[places])
        for part in _chunks(plan, every_row):
            chosen, rows = np.take(places, which[part]), every_row[part]
            classes = orders[chosen]
            own_bounds = bounds[rows[:, None], classes[:, :1], classes]
            found[:, chosen, rows] = _chance(plan.reordered(rows, classes), own_bounds, 0, event)
    return found


def _chance(plan: Plan, bounds: Array, j: int, event: Event) -> Estimate:
    """From the exponent whose minimising types are those of the event, or are near them."""

    def fitting(i: int) -> Inequality:
        return plan.fitting(i, np.maximum(bounds[:, i], LEAST_THRESHOLD))

    inequalities = [*map(fitting, event.fitting), *(fitting(i).reversed() for i in event.unfitting)]
    match event:
        case Event((), (i,), None) if i == j:
            null = _at_truth(plan, j, inequalities, (j,))
            start = _upper_tilt(_freedom(null, fitting(j)), fitting(j).bound)
            found = _refined(null, inequalities, start, REFINEMENTS * plan.conditions.has_drifted)
            return found._replace(log_atom=found.log_atom - bounds[:, j] * (not plan.conditions.has_drifted))
        case Event((i,), (), None) if i != j:
            return _from_program(plan, j, inequalities, (i,), programs.TYPE_TWO)
        case Event((_, _), (), None):
            return _from_program(plan, j, inequalities, event.fitting, programs.REJECTION)
        case Event((i,), (own,), None) if own == j:
            return _from_program(plan, j, inequalities, (i, j), programs.BAYES)
        case Event((), unfitting, int(i)) if unfitting in ((), (j,)):
            found = _from_program(plan, j, [plan.nearer(i, j), *inequalities], (i, j), programs.BAYES)
            never_right, never_wrong = np.isinf(plan.penalties[:, [j, i]]).T  # a class with no prior chance
            certain = IMPOSSIBLE._replace(log=np.where(never_wrong, -np.inf, 0))
            return Estimate(*(np.where(never_right | never_wrong, x, y) for x, y in zip(certain, found, strict=True)))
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
    truth = plan.outputs(np.concatenate([plan.tested[:, [j]], plan.known[:, classes]], 1))
    candidates: dict[Members, Array] = {(i + 1,): plan.known[:, i] for i in classes}
    if not plan.conditions.has_drifted:
        candidates[TEST, j + 1] = plan.known[:, j]
    wanted = tuple(dict.fromkeys(key for each in inequalities for key in each.fits))
    return Expansion(plan, (TEST, *(i + 1 for i in classes)), truth, truth, wanted, candidates)


def _from_program(
    plan: Plan, j: int, inequalities: list[Inequality], classes: Members, statement: Statement
) -> Estimate:
    """Starting around the minimising types of an exponent. Where that is the event's own exponent, they are final."""
    conditions, at_truth = plan.conditions, _at_truth(plan, j, inequalities, classes)
    tested, known, moving = plan.tested[:, j].T, [plan.known[:, i].T for i in classes], len(statement.terms[0])
    sources = np.array([tested, *known] if statement is programs.REJECTION else [known[0], tested])
    levels = np.max([each.bound for each in inequalities], 0).clip(min=0) / plan.n
    levels = levels[:1] if np.ptp(levels) <= np.spacing(levels[0]) * 4 else levels  # one λ needs one solve
    weights = np.ascontiguousarray(plan.weights[:, at_truth.sequences[:moving]].transpose(1, 2, 0))
    found = solve_each(Program(statement, sources, plan.channels[..., None], weights, levels))

    types = np.broadcast_to(at_truth.truth, (len(found.value), *at_truth.truth.shape[1:])).copy()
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


def _union(parts: Array) -> Estimate:
    """Of (fields, events, N) that are taken to be independent. The likeliest says how accurate that is."""
    parts = np.concatenate([_blank(1, parts.shape[2]), parts], 1)
    logs = parts[0]
    with np.errstate(divide="ignore"):
        none_before = np.cumsum(np.log1p(-np.exp(logs[:-1])), 0)
    total = np.logaddexp.reduce(logs[1:] + none_before, initial=-np.inf).clip(max=0)
    return Estimate(total, *parts[1:, logs.argmax(0), np.arange(logs.shape[1])])
