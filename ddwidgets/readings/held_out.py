"""How much of the difference between classes in a table is real, judged on rows that were held out.

Frequencies from a table differ even where the classes do not. So each fold of rows is scored by the differences that
the other folds show, with any search for outputs repeated without it. The correlation between that score and the class
is Cramér's V as held-out rows confirm it. A column's frequencies are then drawn together until their own V is that one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from ..detection.statistics import shares
from ..model.problem import Problem
from ..model.results import Numeric
from ..model.validation import Array
from ..solver.program import CertificationError, Indices
from .quantizers import Search, smoothed

FOLDS = 9  # each is judged by a score that the other eight taught; a third of them at a time can test a detector
FEWEST_RUNS = 3  # for each fold, however slowly the readings change
MARGINS_AIM, MOST_STEPS = 1e-13, 500  # of the fit to given margins; a step changes a probability by a factor e at most
TAIL = 0.025  # on each side of an interval
REUSE = 2  # each row both teaches and is scored, which doubles the variance where the classes are alike
LEAST_KEPT = 0.5  # of a rare cell's probability, when distributions are pushed apart for an interval's upper end
REPLICATES = 20  # simulated tables that measure how far a search flatters its own rows
NO_EVIDENCE = "no evidence of a difference"


def deal_folds(classes: Indices, recordings: Indices | None, runs: Sequence[int]) -> Indices:
    """Each row's fold. A class is dealt out evenly, in whole recordings or else in `runs` of so many rows."""
    folds, rng = np.empty(len(classes), int), np.random.default_rng(0)
    for j, run in enumerate(runs):
        own = np.flatnonzero(classes == j)
        if recordings is None:
            units = np.arange(len(own)) // max(1, min(run, len(own) // (FEWEST_RUNS * FOLDS)))
        else:
            units = np.unique(recordings[own], return_inverse=True)[1]
        folds[own] = rng.permutation(units.max() + 1)[units] % FOLDS
    return folds


class Association(NamedTuple):
    """Cramér's V with equal weight on each class: on the `whole` table, on held-out rows, and the latter's error."""

    whole: float
    held_out: float
    error: float

    def interval(self, tried: int = 1) -> tuple[float, float]:
        """At 95%, widened by Bonferroni's rule if this was picked from several that were `tried`."""
        reach = float(ndtri(1 - TAIL / tried)) * self.error
        return max(0, self.held_out - reach), min(1, max(0, self.held_out) + reach)

    def factors(self, tried: int = 1) -> Array:
        """By which the classes' differences shrink: at the interval's lower end, at the estimate, at the upper end.

        With no evidence, the first two are 0.
        """
        low, high = self.interval(tried)
        return np.array([low, self.held_out * (low > 0), high]) / max(self.whole, np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Tally:
    """One channel's view of a table.

    Attributes:
        folds: (folds, m, cells), the rows' counts.
        channel: (cells, L).
        inflations: (m,), the rows of each class that are worth one independent row.
        search: what chose the channel from these same rows, if anything did.
    """

    folds: Array
    channel: Array
    inflations: Array
    search: Search | None = None

    def moments(self) -> Array:
        """Pearson's φ² on the whole table and on the teaching rows; the held-out score's mean, and its error."""
        total = self.folds.sum(0)
        sizes, rest = np.maximum(total.sum(1), 1), total - self.folds
        channels = np.array([self.search.matrix(own) if self.search else self.channel for own in rest])
        learnt = smoothed(rest) @ channels
        scores = _scores(learnt)
        mean = (scores * (self.folds @ channels) / sizes[:, None]).sum((0, 2)).mean()
        variances = ((learnt * scores**2).sum(2) - (learnt * scores).sum(2) ** 2).mean(0)
        error = math.sqrt(max(0, REUSE * variances @ (self.inflations / sizes))) / len(total)
        return np.array([_phi_squared(smoothed(total) @ self.channel), _phi_squared(learnt).mean(), mean, error])

    def optimism(self) -> float:
        """The factor by which the search raises the squared error of the frequencies that it was chosen on."""
        if self.search is None:
            return 1
        total, found, rng = self.folds.sum(0), associate([self]), np.random.default_rng(0)
        truth = scaled(smoothed(total), found.factors()[0])
        sizes, errors = np.ceil(total.sum(1) / self.inflations).astype(int), []
        for counts in rng.multinomial(sizes, truth, (REPLICATES, len(sizes))):
            channel = self.search.matrix(counts)
            channel = channel[:, channel.any(0)]
            expected = np.maximum(sizes, 1)[:, None] * (truth @ channel)
            errors.append(((counts @ channel - expected) ** 2 / expected).sum(1).mean() / max(1, channel.shape[1] - 1))
        return max(1, float(np.mean(errors)))


def associate(tallies: Sequence[Tally]) -> Association:
    """On average over some channels. They read the same rows, so their errors are taken to add up."""
    whole, learnt, mean, error = np.mean([tally.moments() for tally in tallies], 0)
    most = max(1, len(tallies[0].inflations) - 1)  # the largest φ²
    scale = math.sqrt(max(learnt, np.finfo(float).eps) * most)
    plug_in = math.sqrt(whole / most)
    return Association(plug_in, min(plug_in, mean / scale), error / scale)


def _scores(tables: Array) -> Array:
    """How much likelier each class makes each output than the average class does, less 1."""
    mean = tables.mean(-2, keepdims=True)
    return (tables - mean) / np.where(mean > 0, mean, 1)


def _phi_squared(tables: Array) -> Array:
    return np.maximum((tables * _scores(tables)).sum(-1).mean(-1), 0)


def scaled(table: Array, factor: float) -> Array:
    """Distributions (m, M) whose differences from their mean are multiplied by a factor."""
    mean = table.mean(0)
    return shares(np.maximum(mean + factor * (table - mean), LEAST_KEPT * np.minimum(table, mean)))


def with_margins(base: Array, channels: Array, margins: Array) -> Array:
    """The distribution nearest to `base` (M,) in divergence, whose outputs through (M, outputs) are `margins`.

    It is an exponential tilt of the base, which Newton's method finds.
    """
    logs = np.log(base)
    for _ in range(MOST_STEPS):
        found = softmax(logs)
        outputs = found @ channels
        if np.abs(margins - outputs).max() < MARGINS_AIM:
            return found
        covariance = channels.T @ (found[:, None] * channels) - np.outer(outputs, outputs)
        step = channels @ np.linalg.lstsq(covariance, margins - outputs)[0]
        logs = logs + step / max(1, np.ptp(step))
    raise CertificationError("No distribution was found that has the columns' frequencies. Pick fewer columns.")


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut(Numeric):
    """An exponent as held-out rows confirm it, with a 95% interval from `lower` to `upper`.

    Attributes:
        plug_in: the exponent of the table's own frequencies, which is too high.
        evidence: whether the rows show a difference between the classes. If they do not, `value` is 0.
        problem: the problem that has this value, for any explorer.
    """

    name: str
    value: Array
    lower: Array
    upper: Array
    plug_in: Array
    evidence: bool
    problem: Problem

    def __repr__(self) -> str:
        if not self.evidence:
            return f"<{self.name}: {NO_EVIDENCE} on held-out rows; at most {self._text(self.upper)}>"
        interval = f"{self._text(self.lower)} to {self._text(self.upper)}"
        return f"<{self.name} = {self._text(self.value)} on held-out rows ({interval})>"

    @staticmethod
    def _text(value: Array) -> str:
        return np.array2string(np.asarray(value), formatter={"all": "{:.3g}".format})
