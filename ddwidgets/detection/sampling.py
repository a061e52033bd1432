"""Error probabilities by importance sampling from the types that make errors likeliest."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from tqdm import tqdm

from ..exponents import programs
from ..exponents.binary import bayes_exponent, f_alpha
from ..model import limits
from ..model import validation as check
from ..model.batch import Batch
from ..model.problem import Problem
from ..model.validation import Array, InputError
from ..solver import newton
from . import rules
from .experiment import Errors, Experiment, Probability
from .proposals import LOG_ZERO, Proposal, Tilted, learned, log_sum, unfit

BATCH = 5000  # draws at a time: enough to hide the overhead of a fit, and few enough to stop soon
PILOTS = 10  # rounds that tune the proposals, and that the estimate does not use
FEW = 15  # with fewer effective hits than this, the sample says nothing reliable about its own spread
TRUTH_SHARE, GIVEN_SHARE, LEARNED_SHARE = 0.1, 0.3, 0.6  # of the draws; the first bounds every weight by its inverse
WELL_TUNED = 1 / 20  # the share of the draws that must count, for tuning to stop
HEAVY_TAILED = 0.03  # when fewer draws count, the weights' sample variance runs low
NORMAL_QUANTILE, HEAVY_QUANTILE = 1.96, 2.7  # for 95%; the second allows for that low variance
MOST_RAYS = 800
NEGLIGIBLE = 20  # nats; a pair that is less likely by this much adds under a billionth


@dataclass
class Event:
    """One probability to estimate: that of some decisions when hypothesis j is true."""

    experiment: Experiment
    j: int
    hit: Callable[[np.ndarray], np.ndarray]
    proposals: list[Proposal]
    ceiling: float  # the log of a proved upper bound
    learned: list[Proposal] = field(default_factory=list)
    draws: int = 0
    sums: Array = field(default_factory=lambda: np.full(2, -np.inf))  # the logs of Σ weight and Σ weight²

    def sample(self, rng: np.random.Generator, size: int) -> tuple[Array, Array, Callable[[np.ndarray], Array], int]:
        """Possible counts, their statistics, a function from indices to log-weights, and the number of draws.

        At least one draw in ten is from the truth, which keeps every weight below ten.
        """
        truth = Tilted(self.experiment.sizes, self.experiment.truth(self.j))
        laws = [truth, *self.proposals, *self.learned]
        groups = ((TRUTH_SHARE, [truth]), (GIVEN_SHARE, self.proposals), (LEARNED_SHARE, self.learned))
        parts = np.array([share / len(group) for share, group in groups for _ in group])
        numbers = np.ceil(size * parts / parts.sum())
        counts = np.concatenate([law.draw(rng, int(number)) for law, number in zip(laws, numbers, strict=True)])
        counts = counts[(counts >= 0).all((1, 2, 3)) & (truth.log_mass(counts) > LOG_ZERO / 2)]

        def weigh(which: np.ndarray) -> Array:
            masses = np.array([law.log_mass(counts[which]) for law in laws])
            return masses[0] - log_sum(masses + np.log(numbers / numbers.sum())[:, None])

        return counts, self.experiment.statistics(counts), weigh, int(numbers.sum())

    def _hits(self, rng: np.random.Generator, size: int) -> tuple[Array, np.ndarray, Array, int]:
        """The counts, decisions and log-weights of the draws that hit the event, and the number of draws."""
        counts, values, weigh, draws = self.sample(rng, size)
        chosen = rules.apply(self.experiment.rule, values, self.experiment.threshold)
        hit = np.flatnonzero(self.hit(chosen))
        return counts[hit], chosen[hit], weigh(hit) if len(hit) else np.empty(0), draws

    def extend(self, rng: np.random.Generator, size: int) -> None:
        """Add draws to the estimate."""
        _, _, weights, draws = self._hits(rng, size)
        self.sums = np.logaddexp(self.sums, log_sum(np.outer(weights, [1, 2])))
        self.draws += draws

    def tune(self, rng: np.random.Generator, size: int, rounds: int) -> None:
        """Fit proposals to the hits of pilot runs, until enough of the draws count."""
        for _ in range(rounds if self.ceiling > -np.inf else 0):
            counts, chosen, weights, draws = self._hits(rng, size)
            if len(weights) and 2 * log_sum(weights) - log_sum(2 * weights) > math.log(WELL_TUNED * draws):
                return
            kinds = (chosen == decision for decision in np.unique(chosen))
            fitted = (learned(self.experiment, self.j, counts[kind], weights[kind], rng) for kind in kinds)
            fresh = [proposal for proposals in fitted for proposal in proposals]
            self.learned = fresh + self.learned[: len(fresh) or None]  # the last round's too, for variety

    def spread(self) -> float:
        """The relative half-width of the 95% interval."""
        if self.ceiling == -np.inf:
            return 0
        effective = math.exp(2 * self.sums[0] - self.sums[1]) if self.sums[0] > -np.inf else 0
        if effective < FEW:
            return np.inf
        quantile = NORMAL_QUANTILE if effective > HEAVY_TAILED * self.draws else HEAVY_QUANTILE
        return quantile * math.sqrt(max(0, 1 / effective - 1 / self.draws)) + 2 / effective

    def estimate(self) -> tuple[float, float, float]:
        """The logs of the estimate and of its interval."""
        log, spread = min(self.sums[0] - math.log(max(1, self.draws)), self.ceiling), self.spread()
        if spread == np.inf:
            total = math.exp(self.sums[0])  # no weight passes ten, so Bernstein's inequality still applies
            bound = (total + math.sqrt(80 * total) + 40) / max(1, self.draws)
            return log, -np.inf, min(self.ceiling, math.log(bound))
        return log, log + math.log1p(-spread), min(log + math.log1p(spread), self.ceiling)


def sampled_errors(
    problem: Problem,
    n: int,
    *,
    rule: str | None = None,
    guarantee: bool = False,
    precision: float = 0.1,
    samples: int = 500_000,
    seed: int = 0,
    progress: bool = True,
) -> Errors:
    """The probabilities of `exact_errors` at any n, with 95% confidence intervals.

    Each is sampled until its interval is within a share `precision` of it, or for at most `samples` draws.
    If too few draws hit the event, the interval runs from 0 to a bound that holds regardless. A long run shows
    its progress, and an interrupt returns the estimates so far.

    >>> errors = sampled_errors(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), 1400)
    >>> print(f"{errors.type_one.value:.0e}")
    3e-32
    """
    experiment = Experiment.of(problem, n, rule, guarantee)
    check.at_most(experiment.truth(0).size, limits.SAMPLED_CELLS, "An experiment to sample", "counts ((m + 1) × K × L)")
    samples = check.whole_number(samples, "samples", 100, 10**10)
    if not 0 <= check.scalar(check.numbers(precision, "precision"), "precision") < 1:
        raise InputError(f"precision is {precision}. Use a share below 1, such as 0.1.")
    rng = np.random.default_rng(check.whole_number(seed, "seed", 0, 2**63))
    # A small budget, as in an explorer, buys fewer rays and pilots, and is spent in three batches or in one.
    wanted = events(experiment, rng, rays=min(MOST_RAYS, samples // 50))
    size = min(BATCH, math.ceil(samples / 3) if samples > 2000 else samples)
    with tqdm(unit=" samples", unit_scale=True, delay=2, disable=not progress, leave=False, file=sys.stdout) as bar:
        try:
            for event in wanted:
                event.tune(rng, size, min(PILOTS, samples // 3000))
            while going := [event for event in wanted if event.spread() > precision and event.draws < samples]:
                for event in going:
                    event.extend(rng, size)
                    bar.update(size)
                bar.set_postfix_str(f"widest interval ±{max(event.spread() for event in wanted):.0%}", refresh=False)
        except KeyboardInterrupt:
            if not all(event.draws or event.ceiling == -np.inf for event in wanted):
                raise
    error, rejection = (Probability(*np.array([e.estimate() for e in wanted[i::2]]).T) for i in (0, 1))
    return Errors(experiment.n, problem.hypotheses, error, rejection, sum(event.draws for event in wanted))


def events(experiment: Experiment, rng: np.random.Generator, rays: int) -> list[Event]:
    """For each hypothesis, the event of a wrong answer and then that of a rejection."""
    problem, sizes, n = experiment.problem, experiment.sizes, experiment.n
    m, binary = len(problem.distributions), experiment.rule == "gutman"
    types = float(rules.correction(experiment.channels.any(1).sum(1), sizes[0], sizes[1:]))  # the log of their number

    def tilted(j: int, changes: dict[int, Array]) -> Tilted:
        truth = experiment.truth(j)
        return Tilted(sizes, np.array([changes.get(s, row) for s, row in enumerate(truth)]))

    if not binary:
        found = newton.solve(replace(programs.rejection(Batch.of(problem, {}).chunk(0, 1)), rivals=1))
        pairs = programs.pairs(m)
    wanted = []
    for j in range(m):
        if binary and j == 1:
            miss = f_alpha(problem)
            proposals: list[Proposal] = [tilted(1, {0: miss.test_types, 1: miss.training_types})]
            ceiling = types - n * miss.lower
        else:
            proposals, ceiling = unfit(experiment, j, experiment.threshold, rng, rays), types - experiment.threshold
            for other in () if binary else (i for i in range(m) if i != j):
                tie = bayes_exponent(problem, distributions=problem.distributions[[other, j]])
                proposals.append(tilted(j, {0: tie.test_types, 1 + other: tie.training_types}))
        wanted.append(Event(experiment, j, lambda d, j=j: (d != j) & (d != rules.REJECT), proposals, min(0, ceiling)))  # type: ignore[misc]
        proposals, ceiling = [], -np.inf
        if not binary:
            own = j * len(pairs) + np.arange(len(pairs))
            ceiling = min(0, types - n * found.lower[own].min())
            for i, (one, other) in zip(own, pairs, strict=True):
                if n * found.value[i] < n * found.value[own].min() + NEGLIGIBLE:
                    proposals.append(tilted(j, dict(zip((0, 1 + one, 1 + other), found.types[..., i], strict=True))))
        wanted.append(Event(experiment, j, lambda d: d == rules.REJECT, proposals, ceiling))
    return wanted
