"""A test and a problem at a finite number of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from ..detection.calibration import Calibration
from ..detection.network import Network
from ..detection.rules import TIE
from ..detection.settings import Keywords, Settings
from ..detection.statistics import misfit, own_statistics, statistics
from ..model import limits
from ..model import validation as check
from ..model.alignment import align
from ..model.names import HYPOTHESES, SYMBOLS, Lookup, ranks
from ..model.problem import Problem, require_problem
from ..model.training import OwnTraining, for_each_class
from ..model.validation import Array, InputError
from ..solver.program import Indices, Sizes, distinct
from .results import Errors, Probability

# A level is calibrated on training samples, so at α = ∞ it gets so many, with exactly their class's frequencies.
UNLIMITED_ALPHA, UNLIMITED_SIZES = 1000, (10**6, 10**8)


class Given(Keywords, total=False):
    """The keywords that `exact_errors` describes: those of the test, and those of the data."""

    truth: object
    training_size: object
    class_alpha: object
    class_b: object


@dataclass(frozen=True, eq=False)
class Conditions:
    """Those keywords, checked, with the problem's own values where they are absent.

    Attributes:
        truth: (m, M), what the test samples follow under each hypothesis.
        alpha, b: (m,) and (m, K), for each class's training.
        training_size: (m,) in place of αn, or None.
    """

    problem: Problem
    settings: Settings
    truth: Array
    alpha: Array
    b: Array
    training_size: Array | None

    @classmethod
    def of(cls, problem: Problem, given: Given | None = None) -> "Conditions":
        """Check them."""
        given, m, names = given or {}, len(require_problem(problem).hypotheses), problem.names
        if unknown := [name for name in given if name not in Given.__annotations__]:
            raise InputError(f"There is no option {unknown[0]!r}. Use one of: {', '.join(Given.__annotations__)}.")
        if given.get("training_size") is not None and given.get("class_alpha") is not None:
            raise InputError("training_size and class_alpha each set the amount of training. Give only one.")
        own = OwnTraining.of(names, given.get("class_alpha"), given.get("class_b"))
        alpha = np.full(m, problem.alpha) if own.alpha is None else own.alpha
        if 0 < np.isinf(alpha).sum() < m:
            raise InputError("class_alpha is infinite for only some classes. Give those a large number, such as 1e4.")
        size = None
        if given.get("training_size") is not None:
            each = for_each_class(given["training_size"], "training_size", names)
            size = check.whole_numbers(each, "training_size", "Count samples.")
        return cls(
            problem=problem,
            settings=Settings.of(given, problem.hypotheses, {"lam": problem.lam}),
            truth=_truth(problem, given.get("truth")),
            alpha=alpha,
            b=np.tile(problem.b, (m, 1)) if own.b is None else own.b,
            training_size=size,
        )

    @property
    def is_unlimited(self) -> bool:
        """Whether the classes' distributions are known, as far as b shows them."""
        return self.training_size is None and bool(np.isinf(self.alpha[0]))

    @property
    def has_drifted(self) -> bool:
        """Whether test samples follow other distributions than training samples."""
        return not np.array_equal(self.truth, self.problem.distributions)

    def undrifted(self) -> "Conditions":
        """With test samples that are like the training samples."""
        return replace(self, truth=self.problem.distributions)

    def with_threshold(self, threshold: Array) -> "Conditions":
        """With another λ or level, or an array of them."""
        return replace(self, settings=replace(self.settings, threshold=threshold))

    def with_guarantee(self, guarantee: bool) -> "Conditions":
        """With a proved threshold, or without."""
        return replace(self, settings=replace(self.settings, guarantee=guarantee))

    def training_sizes(self, n: ArrayLike) -> Array:
        """(..., m): each class's training samples beside n test samples, unless they are unlimited."""
        if self.training_size is None:
            sizes = np.ceil(np.multiply.outer(n, self.alpha) - 1e-9)  # 0.1 × 30 is a hair over 3
        else:
            sizes = np.broadcast_to(self.training_size, (*np.shape(n), len(self.alpha)))
        if sizes.max(initial=0) > limits.TRAINING_SIZE:
            raise InputError(
                f"alpha × n is {sizes.max():.3g}, and the limit is {limits.TRAINING_SIZE:.0e}. Use alpha=np.inf."
            )
        return sizes

    def sample_sizes(self, n: ArrayLike) -> Indices:
        """(..., sequences, K): the test sequence, then each class's training sequence unless those are unlimited."""
        names = self.problem.channel_names
        test = apportion(n, self.problem.a, names)[..., None, :]
        if self.is_unlimited:
            return test
        return np.concatenate([test, apportion(self.training_sizes(n), self.b, names)], -2)

    def fixed_threshold(self, lam: ArrayLike, sizes: Sizes) -> Array:
        """(...): the whole-sample threshold that λ sets, for `sample_sizes`."""
        outputs = np.array([channel.shape[1] for channel in self.problem.channels])
        return self.settings.fixed_threshold(lam, outputs, sizes[..., 0, :], sizes[..., 1:, :])

    def calibration(self, j: int, level: float, sizes: Sizes) -> Calibration:
        """That which a detector makes for class j, with these (sequences, K) sizes."""
        trained = self.stand_in_training(sizes[0].sum())[j].sum(1) if self.is_unlimited else sizes[1 + j]
        return Calibration(self._network, sizes[0].astype(float), trained.astype(float), level, self.settings.guarantee)

    def stand_in_training(self, n: float) -> Array:
        """The counts (m, K, L) on which a level is calibrated when training is unlimited."""
        total = np.clip(UNLIMITED_ALPHA * n, *UNLIMITED_SIZES)
        return np.round(total * self.b[..., None] * self.problem.output_distributions)

    @cached_property
    def _network(self) -> Network:
        return Network.of(self.problem)


def _truth(problem: Problem, given: object) -> Array:
    if given is None:
        return problem.distributions
    axes = Lookup(problem.hypotheses, HYPOTHESES), Lookup(problem.symbols, SYMBOLS)
    truth = check.probabilities(align(given, "truth", *axes), "truth", 2, batched=False)
    if truth.shape != problem.distributions.shape:
        raise InputError(f"truth has shape {truth.shape}. Give {problem.distributions.shape}, as distributions has.")
    return truth


def apportion(total: ArrayLike, shares: Array, names: Sequence[str] | None = None) -> Indices:
    """Whole numbers (..., K) that sum to `total`, as near to the shares as can be. Ties go by name, or by position."""
    exact = np.asarray(total)[..., None] * np.asarray(shares)
    sizes = np.floor(exact + 1e-9).astype(int)  # 0.3 × 10 is a hair under 3
    ties = np.arange(sizes.shape[-1]) if names is None else ranks(names)
    claims = np.lexsort((np.broadcast_to(ties, sizes.shape), (sizes - exact).round(9)))
    return sizes + (claims.argsort(-1) < (np.asarray(total) - sizes.sum(-1))[..., None])


@dataclass(frozen=True, eq=False)
class Experiment:
    """n test samples and each class's training samples, shared among the channels in whole numbers.

    Attributes:
        sizes: as `Conditions.sample_sizes` gives them.
    """

    conditions: Conditions
    n: int
    sizes: Indices
    _critical_values: dict[tuple[bytes, bytes], float] = field(default_factory=dict)

    @classmethod
    def of(cls, conditions: Conditions, n: int) -> "Experiment":
        """Check n, and the one threshold."""
        n, _ = check.whole_number(n, "n", 1, limits.TEST_SIZE), conditions.settings.one_threshold
        sizes = conditions.sample_sizes(n)
        if conditions.settings.is_calibrated:
            check.at_most(int(sizes.sum(1).max()), limits.SAMPLES, "At a level, each class's training", "samples")
        return cls(conditions, n, sizes)

    @property
    def settings(self) -> Settings:
        """Those of the test."""
        return self.conditions.settings

    @property
    def classes(self) -> int:
        """m."""
        return len(self.conditions.alpha)

    @property
    def channels(self) -> Array:
        """(K, M, L)."""
        return self.conditions.problem.channel_stack

    @cached_property
    def calibrations(self) -> list[Calibration]:
        """At a level, one for each class that the rule reads."""
        level = self.settings.one_threshold
        return [self.conditions.calibration(j, level, self.sizes) for j in range(self.settings.classes_read)]

    @cached_property
    def thresholds(self) -> Array:
        """For each class that the rule reads. At a level they depend on the data, and these are for typical data."""
        read = self.settings.classes_read
        if self.settings.is_calibrated:
            typical = np.array([apportion(self.sizes, self.truth(j)) for j in range(read)], float)
            return self.critical_values(typical).diagonal()
        lam = 0 if self.settings.has_level else self.settings.threshold
        return np.full(read, self.conditions.fixed_threshold(lam, self.sizes))

    @cached_property
    def training(self) -> tuple[Array, Array]:
        """The α (m,) and b (m, K) that the rounded sizes really have."""
        if len(self.sizes) == 1:
            return self.conditions.alpha, self.conditions.b
        totals = self.sizes[1:].sum(1, keepdims=True)
        return totals[:, 0] / self.n, np.where(totals > 0, self.sizes[1:] / np.maximum(totals, 1), self.conditions.b)

    def pair(self, i: int, j: int) -> Problem:
        """The binary problem of class i's statistic when the test samples are of class j, at the rounded sizes."""
        conditions, (alpha, b) = self.conditions, self.training
        table = [conditions.problem.distributions[i], conditions.truth[j]]
        lam = max(0, self.thresholds[i]) / self.n
        return Problem(table, conditions.problem.channels, self.sizes[0] / self.n, b[i], alpha[i], lam)

    def truth(self, j: int) -> Array:
        """The output distributions (sequences, K, L) when hypothesis j is true."""
        trained = self.conditions.problem.output_distributions[: len(self.sizes) - 1]
        return np.concatenate([(self.conditions.truth[j] @ self.channels)[None], trained])

    def statistics(self, counts: Array) -> Array:
        """The detector's whole-sample statistics of (..., sequences, K, L) counts: as many as the rule reads."""
        read, test, training = self.settings.classes_read, counts[..., 0, :, :], counts[..., 1:, :, :]
        misfit_of = partial(misfit, self.channels)
        if self.conditions.is_unlimited:
            pins = zip(self.conditions.problem.distributions[:read], self.conditions.b, strict=False)
            return np.stack([misfit_of(test, pin) for pin in pins], -1)
        if self.settings.rule.counts_other_classes:
            return statistics(misfit_of, test, training, read)
        return own_statistics(misfit_of, test, training[..., :read, :, :])

    def compared(self, counts: Array) -> Array:
        """What is compared with the thresholds: the statistics, or at a level, the part of each that is calibrated."""
        if not self.settings.is_calibrated:
            return self.statistics(counts)
        test, training = self._sides(counts)
        return np.stack([own.statistic(test, training[..., j, :, :]) for j, own in enumerate(self.calibrations)], -1)

    def scores(self, counts: Array) -> tuple[Array, Array]:
        """Both of those, with none worked out twice or in vain."""
        compared = self.compared(counts)
        is_needed = self.settings.is_calibrated and not self.settings.rule.is_binary
        return self.statistics(counts) if is_needed else compared, compared

    def critical_values(self, counts: Array) -> Array:
        """At a level, the thresholds (N, classes read) that the detector finds for (N, sequences, K, L) counts."""
        test, training = self._sides(counts)
        return np.transpose([self.critical_values_of(j, test + training[:, j]) for j in range(len(self.calibrations))])

    def repeats(self, counts: Array) -> Indices:
        """(N,): how many of (N, sequences, K, L) counts share each one's pooled table, for the class with fewest."""
        test, training = self._sides(counts)
        places = (distinct(test + training[:, j])[1] for j in range(len(self.calibrations)))
        return np.min([np.bincount(which)[which] for which in places], 0)

    def critical_values_of(self, j: int, pooled: Array) -> Array:
        """Those of class j, for (N, K, L) pooled counts. Each table is calibrated once."""
        own, known = self.calibrations[j], self._critical_values
        keys = [(own.training_sizes.tobytes(), table.tobytes()) for table in pooled]
        fresh = {key: table for key, table in zip(keys, pooled, strict=True) if key not in known}
        known.update(zip(fresh, own.critical_values(np.array([*fresh.values()])).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    def choose(self, statistics: Array, compared: Array, thresholds: Array) -> Indices:
        """The hypothesis chosen, or REJECT."""
        return self.settings.choose(statistics, compared <= thresholds + TIE)

    def errors(self, error: Probability, rejection: Probability, samples: int = 0) -> Errors:
        """Its result."""
        lam = self.thresholds[0] / self.n
        return Errors(self.n, lam, self.conditions.problem.hypotheses, error, rejection, samples)

    def _sides(self, counts: Array) -> tuple[Array, Array]:
        """The test counts (..., K, L), and the training counts (..., m, K, L) that calibrate them."""
        if not self.conditions.is_unlimited:
            return counts[..., 0, :, :], counts[..., 1:, :, :]
        return counts[..., 0, :, :], self.conditions.stand_in_training(self.n)[(None,) * (counts.ndim - 3)]
