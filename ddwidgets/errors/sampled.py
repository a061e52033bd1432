"""Error probabilities by importance sampling from the types that make errors likeliest."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple, Unpack

import numpy as np
from scipy.special import softmax

from ..detection.rules import REJECT, Event
from ..detection.settings import correction
from ..exponents import programs
from ..exponents.binary import bayes_exponent, f_alpha
from ..model import limits
from ..model import validation as check
from ..model.batch import Batch
from ..model.problem import Problem
from ..model.progress import pulse, shown_by, task
from ..model.training import OwnTraining
from ..model.validation import Array, InputError
from ..solver import newton
from ..solver.program import Indices, Mask, Solution
from .experiment import Conditions, Experiment, Given
from .proposals import LOG_ZERO, Proposal, Tilted, learned, log_sum, unfit
from .results import Errors, Probability

BATCH = 5000  # draws at a time: enough to hide the overhead of a fit, and few enough to stop soon
TARGETED_BATCH = 2000  # with targets, most probabilities are soon seen to be far from theirs
PILOTS = 10  # rounds that tune the proposals; a search also counts the last, if it was good
MOST_RAYS = 800
ROUGH = 1e-3  # the relative accuracy of a program that only aims a proposal, and whose lower bound holds anyway
RADII = np.array([1, 0.55, 0.25])  # times a threshold: where to aim a fit, since with many cells noise takes up much
NEGLIGIBLE = 20  # nats; a pair that is less likely by this much adds under a billionth

FEW = 15  # with fewer effective hits than this, the sample says nothing reliable about its own spread
TRUTH_SHARE, GIVEN_SHARE, LEARNED_SHARE = 0.1, 0.3, 0.6  # of the draws; the first bounds every weight by its inverse
DEFENSIVE = 0.35  # of the draws keep those shares, however the rest are moved to the proposals that serve best
REWEIGHINGS = 10  # steps towards the shares with the least variance; later ones gain little
STALLED = 1.3  # a pilot that gains less than this factor on the last one ends a search's tuning
WELL_TUNED = 1 / 20  # the share of the draws that must count, for tuning to stop
CLEAR = 0.5  # nats between an interval and a target, which more draws would not bridge
HEAVY_TAILED = 0.03  # when fewer draws count, the weights' sample variance runs low
NORMAL_QUANTILE, HEAVY_QUANTILE = 1.96, 2.7  # for 95%; the second allows for that low variance

# At a level, every draw has a threshold of its own, and with a transfer that is dear. So all are decided at the
# thresholds of some probes, and a random few also at their own. The difference corrects the estimate without bias.
PROBES = 15  # draws from the truth; more would cost as much as they save
DOUBT = (0.85, 1.15)  # times the least and the largest of their thresholds: where a draw's own nearly always lies
LEAST_DOUBT, SURE_DOUBT = 0.15, 0.02  # the spread of a hit that the probes agree on: inside that range, and past it
CORRECTED = 0.015  # the share of a batch that gets its own threshold, chosen by weight and by doubt
LEAST_CORRECTED = 0.002  # the chance for any draw at all, whatever the range misses
WITHOUT_FITS = 4  # times as many, where a threshold needs no fits


def sampled_errors(
    problem: Problem,
    n: int,
    *,
    precision: float = 0.1,
    samples: int = 500_000,
    seed: int = 0,
    progress: bool = True,
    **conditions: Unpack[Given],
) -> Errors:
    """The probabilities of `exact_errors` at any n, under the same `conditions`, with 95% confidence intervals.

    Each is sampled until its interval is within a share `precision` of it, or for at most `samples` draws.
    If too few draws hit the event, the interval runs from 0 to a bound that holds regardless. A long run shows
    its progress, and an interrupt returns the estimates so far.

    >>> errors = sampled_errors(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), 1400)
    >>> print(f"{errors.type_one.value:.0e}")
    3e-32
    """
    experiment = Experiment.of(Conditions.of(problem, conditions), n)
    check.at_most(experiment.truth(0).size, limits.SAMPLED_CELLS, "An experiment to sample", "counts ((m + 1) × K × L)")
    samples = check.whole_number(samples, "samples", 100, 10**10)
    if not 0 <= check.scalar(check.numbers(precision, "precision"), "precision") < 1:
        raise InputError(f"precision is {precision}. Use a share below 1, such as 0.1.")
    rng = np.random.default_rng(check.whole_number(seed, "seed", 0, 2**63))
    with nullcontext() if progress else shown_by(lambda text: None):
        return sampled(experiment, rng, precision, samples, is_stoppable=True)


def sampled(
    experiment: Experiment,
    rng: np.random.Generator,
    precision: float,
    samples: int,
    *,
    targets: Sequence[float] = (),
    is_stoppable: bool = False,
) -> Errors:
    """The errors of an experiment.

    `targets` has logarithms for the wrong answer and the rejection of each class in turn. A probability that is
    clearly on one side of its own stops early, and one that is just below goes on until its interval is too.
    """
    # A small budget, as in an explorer, buys fewer rays and pilots, and is spent in three batches or in one.
    size = min(BATCH, math.ceil(samples / 3) if samples > 2000 else samples)
    size = min(size, TARGETED_BATCH) if targets else size
    with task("Sampling") as progress:
        wanted = _Aims(experiment, rng, rays=min(MOST_RAYS, samples // 50)).estimators()
        try:
            for own, target in zip_longest(wanted, targets):
                own.target = target
                own.tune(rng, size, min(PILOTS, samples // 3000))
            while going := [own for own in wanted if own.is_open(precision) and own.draws < samples]:
                for own in going:
                    own.extend(rng, size)
                progress.name = f"Sampling, to ±{min(1, max(own.spread() for own in wanted)):.0%} so far"
        except KeyboardInterrupt:
            if not is_stoppable or not all(own.draws or own.ceiling == -np.inf for own in wanted):
                raise
    error, rejection = (Probability(*np.array([own.estimate() for own in wanted[i::2]]).T) for i in (0, 1))
    return experiment.errors(error, rejection, sum(own.draws for own in wanted))


class _Aim(NamedTuple):
    """Proposals under which an event is common, and n times a proved lower bound on its exponent."""

    proposals: list[Proposal]
    exponent: float


@dataclass
class _Aims:
    """Finds the likeliest types of each event that a rule lists."""

    experiment: Experiment
    rng: np.random.Generator
    rays: int

    def estimators(self) -> list["Estimator"]:
        """For each hypothesis, that of a wrong answer and then that of a rejection."""
        experiment, found = self.experiment, []
        log_types = float(correction(experiment.channels.any(1).sum(1), experiment.sizes[0], experiment.sizes[1:]))
        for j, failures in enumerate(experiment.settings.rule.events(experiment.classes, "sampled_errors")):
            for is_rejection, events in enumerate(failures):
                aims = [self._aim(j, event) for event in events]
                least = min((aim.exponent for aim in aims), default=np.inf)
                proposals = [own for aim in aims if aim.exponent < least + NEGLIGIBLE for own in aim.proposals]
                if any(j in event.unfitting for event in events):
                    proposals = [*unfit(experiment, j, experiment.thresholds[j], self.rng, self.rays), *proposals]
                is_bounded = not (experiment.settings.is_calibrated and events)  # an exponent is that of a fixed λ
                ceiling = min(0, log_types - least) if is_bounded else 0  # by the method of types
                found.append(Estimator(experiment, j, bool(is_rejection), proposals, ceiling))
        return found

    def _aim(self, j: int, event: Event) -> _Aim:
        experiment, proposals, exponents = self.experiment, [], [0.0]
        pulse()
        if j in event.unfitting and not experiment.conditions.has_drifted:
            exponents.append(experiment.thresholds[j])
        if len(event.fitting) == 1:
            (i,) = event.fitting
            pair = experiment.pair(i, j)
            found = f_alpha(pair, lam=pair.lam * RADII)
            types = zip(found.test_types, found.training_types, strict=True)
            proposals += [self._tilted(j, {0: test, 1 + i: training}) for test, training in types]
            exponents.append(experiment.n * found.lower[0])
        elif event.fitting:
            pairs, (one, other) = programs.pairs(experiment.classes).tolist(), sorted(event.fitting)[:2]
            place, moving = j * len(pairs) + pairs.index([one, other]), (0, 1 + one, 1 + other)
            each = (dict(zip(moving, own.types[..., place], strict=True)) for own in self._confusions)
            proposals += [self._tilted(j, changes) for changes in each]
            exponents.append(experiment.n * self._confusions[0].lower[place])
        rivals = event.fitting if j in event.unfitting else ()
        for i in rivals if event.nearer is None else [event.nearer]:
            tie = bayes_exponent(experiment.pair(i, j))
            proposals.append(self._tilted(j, {0: tie.test_types, 1 + i: tie.training_types}))
        return _Aim(proposals, max(exponents))

    def _tilted(self, j: int, changes: dict[int, Array]) -> Proposal:
        """Hypothesis j, with the types of some sequences changed."""
        types = [changes.get(s, row) for s, row in enumerate(self.experiment.truth(j))]
        return Tilted(self.experiment.sizes, np.array(types))

    @cached_property
    def _confusions(self) -> list[Solution]:
        """The rejection program of each true class and each pair, at each of the radii."""
        experiment, conditions = self.experiment, self.experiment.conditions
        changes = {"a": experiment.sizes[0] / experiment.n, "lam": max(0, experiment.thresholds.max()) / experiment.n}
        chunk = Batch.of(conditions.problem, changes).chunk(0, 1)
        program = programs.rejection(chunk, OwnTraining(*experiment.training))
        tested = conditions.truth.T.repeat(len(programs.pairs(experiment.classes)), 1)
        program = replace(program, sources=np.concatenate([tested[None], program.sources[1:]]), rivals=1)
        return [newton.solve(replace(program, radius=share * program.radius), tolerance=ROUGH) for share in RADII]


class Hits(NamedTuple):
    """The draws, among so many, that add to an estimate: each one's log-weight, and the factor on that weight.

    `ratios` is (laws, hits): each law's mass over that of the mixture, whose `shares` are (laws,).
    """

    draws: int
    counts: Array
    chosen: Indices
    weights: Array
    factors: Array
    shares: Array
    ratios: Array

    def best_shares(self) -> tuple[Array, float]:
        """Those that make the estimate's second moment least, and the factor by which they change it."""
        squares, shares = softmax(2 * self.weights), self.shares
        for _ in range(REWEIGHINGS):
            shares = shares * np.sqrt(self.ratios @ (squares / (shares @ self.ratios) ** 2))
            shares = np.maximum(shares / shares.sum(), np.finfo(float).eps)
        return shares, float(squares @ (1 / ((1 - DEFENSIVE) * shares @ self.ratios + DEFENSIVE)))

    def sums(self) -> Array:
        """The logs of the sum of the positive terms, of the negative ones, and of all their squares."""
        logs = self.weights + np.log(np.abs(self.factors))
        return np.array([log_sum(logs[self.factors > 0]), log_sum(logs[self.factors < 0]), log_sum(2 * logs)])


@dataclass
class Estimator:
    """One probability to estimate: that of a rejection, or of a wrong answer, when hypothesis j is true."""

    experiment: Experiment
    j: int
    is_rejection: bool
    proposals: list[Proposal]
    ceiling: float  # the log of a proved upper bound
    learned: list[Proposal] = field(default_factory=list)
    favoured: dict[Proposal, float] = field(default_factory=dict)  # the shares that would have served past hits best
    target: float | None = None  # a logarithm, if all that matters is which side of it the probability lies on
    draws: int = 0
    sums: Array = field(default_factory=lambda: np.full(3, -np.inf))  # as `Hits.sums`

    @cached_property
    def _truth(self) -> Proposal:
        return Tilted(self.experiment.sizes, self.experiment.truth(self.j))

    @cached_property
    def _thresholds(self) -> Array:
        """(PROBES, classes read), from the least to the largest; or for a fixed λ, one row."""
        if not self.experiment.settings.is_calibrated:
            return self.experiment.thresholds[None]
        return np.sort(self.experiment.critical_values(self._truth.draw(np.random.default_rng(self.j), PROBES)), 0)

    def _mixture(self) -> dict[Proposal, float]:
        """At least one draw in ten is from the truth, which keeps every weight below ten."""
        groups = ((TRUTH_SHARE, [self._truth]), (GIVEN_SHARE, self.proposals), (LEARNED_SHARE, self.learned))
        usual = {law: share / len(group) for share, group in groups for law in group}
        mixture = {law: DEFENSIVE * x + (1 - DEFENSIVE) * self.favoured.get(law, x) for law, x in usual.items()}
        mixture[self._truth] = max(mixture[self._truth], sum(mixture.values()) * TRUTH_SHARE / (1 - TRUTH_SHARE))
        return mixture

    def _reweigh(self, hits: Hits) -> float:
        """Favour the laws that would have served some hits best. Gives the factor on the second moment.

        That starves routes to an error that no hit has shown, and lowers the intervals' coverage. So only a search,
        which has a target and keeps a margin from it, does so.
        """
        if self.target is None or len(hits.weights) < FEW:
            return 1
        shares, gain = hits.best_shares()
        self.favoured = {  # half of the past stays, since one batch is noisy
            law: (share + self.favoured.get(law, share)) / 2 for law, share in zip(self._mixture(), shares, strict=True)
        }
        return gain

    def _is_hit(self, chosen: Indices) -> Mask:
        return chosen == REJECT if self.is_rejection else (chosen != self.j) & (chosen != REJECT)

    def _hits(self, rng: np.random.Generator, size: int, is_pilot: bool) -> Hits:
        """One batch. A pilot takes the median threshold for each draw's own."""
        experiment, truth, mixture = self.experiment, self._truth, self._mixture()
        laws, parts = list(mixture), np.array([*mixture.values()])
        numbers = np.ceil(size * parts / parts.sum())
        shares = numbers / numbers.sum()
        counts = np.concatenate([law.draw(rng, int(number)) for law, number in zip(laws, numbers, strict=True)])
        counts = counts[(counts >= 0).all((1, 2, 3)) & (truth.log_mass(counts) > LOG_ZERO / 2)]
        pulse()

        def log_ratios(which: Mask) -> Array:
            masses = np.array([law.log_mass(counts[which]) for law in laws]) if which.any() else np.empty((1, 0))
            return masses - log_sum(masses + np.log(shares)[:, None])

        statistics, compared = experiment.scores(counts)
        chosen = experiment.choose(statistics, compared, np.median(self._thresholds, 0))
        factors = self._is_hit(chosen).astype(float)
        if experiment.settings.is_calibrated and not is_pilot:
            factors, doubts = self._by_probes(statistics, compared)
            needs = np.full(len(counts), -np.inf)
            needs[doubts > 0] = log_ratios(doubts > 0)[0] + np.log(doubts[doubts > 0])
            chances = self._chances_of_correction(counts, needs)
            picked = rng.random(len(counts)) < chances
            own = experiment.choose(statistics[picked], compared[picked], experiment.critical_values(counts[picked]))
            factors[picked] += (self._is_hit(own) - factors[picked]) / chances[picked]
        adds = factors != 0
        ratios = log_ratios(adds)
        return Hits(int(numbers.sum()), counts[adds], chosen[adds], ratios[0], factors[adds], shares, np.exp(ratios))

    def _by_probes(self, statistics: Array, compared: Array) -> tuple[Array, Array]:
        """The share of the probes' thresholds at which each draw hits, and the spread of its own hit around that."""
        rows = [*self._thresholds, DOUBT[0] * self._thresholds[0], DOUBT[1] * self._thresholds[-1]]
        hits = np.array([self._is_hit(self.experiment.choose(statistics, compared, row)) for row in rows])
        least = np.where(hits.all(0), SURE_DOUBT, LEAST_DOUBT * hits.any(0))
        return hits[:PROBES].mean(0), np.maximum(hits[:PROBES].std(0), least)

    def _chances_of_correction(self, counts: Array, log_needs: Array) -> Array:
        """In proportion to need, and higher where it is cheap: equal tables share one calibration."""
        shares = softmax(log_needs) if np.isfinite(log_needs).any() else 0
        has_fits = any(own.has_transfer and own.draws for own in self.experiment.calibrations)
        cheapness = self.experiment.repeats(counts) * (1 if has_fits else WITHOUT_FITS)
        return np.minimum(1, np.maximum(CORRECTED * len(counts) * shares, LEAST_CORRECTED) * cheapness)

    def extend(self, rng: np.random.Generator, size: int) -> None:
        """Add draws to the estimate."""
        self._add(hits := self._hits(rng, size, is_pilot=False))
        self._reweigh(hits)

    def _add(self, hits: Hits) -> None:
        self.sums, self.draws = np.logaddexp(self.sums, hits.sums()), self.draws + hits.draws

    def tune(self, rng: np.random.Generator, size: int, rounds: int) -> None:
        """Fit proposals to the hits of pilot runs, until enough of the draws count or the target is clearly decided."""
        last = 0.0
        for _ in range(rounds if self.ceiling > -np.inf else 0):
            hits = self._hits(rng, size, is_pilot=True)
            trial = replace(self, sums=hits.sums(), draws=hits.draws)
            gain, is_tuned = self._reweigh(hits), trial.effective > WELL_TUNED * hits.draws or trial.is_clear()
            if self.target is not None:
                if is_tuned and not self.experiment.settings.is_calibrated:
                    self._add(hits)
                is_enough = trial.effective / gain > WELL_TUNED * hits.draws or trial.effective < STALLED * last
                is_tuned |= is_enough and trial.effective >= FEW
            if is_tuned:
                return
            last = trial.effective
            kinds = (hits.chosen == decision for decision in np.unique(hits.chosen))
            fitted = (learned(self.experiment, self.j, hits.counts[kind], hits.weights[kind], rng) for kind in kinds)
            fresh = [proposal for proposals in fitted for proposal in proposals]
            self.learned = fresh + self.learned[: len(fresh) or None]  # the last round's too, for variety

    @property
    def log_total(self) -> float:
        """Of all the terms."""
        positive, negative, _ = self.sums
        return positive + math.log1p(-math.exp(negative - positive)) if positive > negative else -np.inf

    @property
    def effective(self) -> float:
        """The number of equal terms that would be as accurate."""
        return math.exp(2 * self.log_total - self.sums[2]) if self.log_total > -np.inf else 0

    def spread(self) -> float:
        """The relative half-width of the 95% interval."""
        if self.ceiling == -np.inf:
            return 0
        if (effective := self.effective) < FEW:
            return np.inf
        quantile = NORMAL_QUANTILE if effective > HEAVY_TAILED * self.draws else HEAVY_QUANTILE
        return quantile * math.sqrt(max(0, 1 / effective - 1 / self.draws)) + 2 / effective

    def is_clear(self) -> bool:
        """Whether the probability is far from its target."""
        _, lower, upper = self.estimate()
        return self.target is not None and self.draws > 0 and not lower - CLEAR < self.target < upper + CLEAR

    def is_open(self, precision: float) -> bool:
        """Whether more draws are needed."""
        log, _, upper = self.estimate()
        is_nearly_shown = self.target is not None and log < self.target < upper
        return self.spread() > precision / (1 + is_nearly_shown) and not self.is_clear()

    def estimate(self) -> tuple[float, float, float]:
        """The logs of the estimate and of its interval."""
        log, spread = min(self.log_total - math.log(max(1, self.draws)), self.ceiling), self.spread()
        if spread == np.inf:
            heaviest = 1 / TRUTH_SHARE / (LEAST_CORRECTED if self.experiment.settings.is_calibrated else 1)
            total = math.exp(self.sums[0])  # the weights are bounded, so Bernstein's inequality still applies
            bound = (total + math.sqrt(8 * heaviest * total) + 4 * heaviest) / max(1, self.draws)
            return log, -np.inf, min(self.ceiling, math.log(bound))
        return log, log + math.log1p(-spread), min(log + math.log1p(spread), self.ceiling)
