"""How much of the difference between classes in a table is real, judged on rows that were held out.

Frequencies from a table differ even where the classes do not. So each fold of rows is scored by the differences that
the other folds show, with any search for outputs repeated without it. The correlation between that score and the class
is Cramér's V as held-out rows confirm it. Advice then uses the table's distributions, drawn together until their own V
is that one.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ..model.problem import Problem
from ..model.results import Numeric
from ..model.validation import Array
from .merging import Search, smoothed
from .statistics import shares

TAIL = 0.025  # on each side of an interval
REUSE = 2  # each row both teaches and is scored, which doubles the variance where the classes are alike
LEAST_KEPT = 0.5  # of a rare cell's probability, when distributions are pushed apart for an interval's upper end
REPLICATES = 20  # simulated tables that measure how far a search flatters its own rows
NO_EVIDENCE = "no evidence of a difference"


class Association(NamedTuple):
    """Cramér's V with equal weight on each class: on the `whole` table, on held-out rows, and the latter's error."""

    whole: float
    held_out: float
    error: float

    def interval(self, tried: int = 1) -> tuple[float, float]:
        """At 95%, widened by Bonferroni's rule if this was picked from several that were `tried`."""
        reach = float(ndtri(1 - TAIL / tried)) * self.error
        return max(0, self.held_out - reach), min(1, max(0, self.held_out) + reach)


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
        total, found, rng = self.folds.sum(0), associate([self], np.ones(1)), np.random.default_rng(0)
        truth = _scaled(smoothed(total), found.interval()[0] / max(found.whole, np.finfo(float).eps))
        sizes, errors = np.ceil(total.sum(1) / self.inflations).astype(int), []
        for counts in rng.multinomial(sizes, truth, (REPLICATES, len(sizes))):
            channel = self.search.matrix(counts)
            channel = channel[:, channel.any(0)]
            expected = np.maximum(sizes, 1)[:, None] * (truth @ channel)
            errors.append(((counts @ channel - expected) ** 2 / expected).sum(1).mean() / max(1, channel.shape[1] - 1))
        return max(1, float(np.mean(errors)))


def associate(tallies: Sequence[Tally], weights: Array) -> Association:
    """Over some channels, in the shares `weights`. They read the same rows, so their errors are taken to add up."""
    whole, learnt, mean, error = weights @ np.array([tally.moments() for tally in tallies])
    most = max(1, len(tallies[0].inflations) - 1)  # the largest φ²
    scale = math.sqrt(max(learnt, np.finfo(float).eps) * most)
    plug_in = math.sqrt(whole / most)
    return Association(plug_in, min(plug_in, mean / scale), error / scale)


def _scores(tables: Array) -> Array:
    """How much likelier each class makes each output than the average class does, less 1."""
    mean = tables.mean(-2, keepdims=True)
    return (tables - mean) / np.where(mean > 0, mean, 1)


def _phi_squared(tables: Array) -> Any:
    return np.maximum((tables * _scores(tables)).sum(-1).mean(-1), 0)


def _scaled(table: Array, factor: float) -> Array:
    """Distributions (m, M) whose differences from their mean are multiplied by a factor."""
    mean = table.mean(0)
    return shares(np.maximum(mean + factor * (table - mean), LEAST_KEPT * np.minimum(table, mean)))


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut(Numeric):
    """An exponent as held-out rows confirm it, with a 95% interval from `lower` to `upper`.

    Attributes:
        plug_in: the exponent of the table's own frequencies, which is too high.
        evidence: whether the rows show a difference between the classes. If they do not, `value` is 0.
        problem: the problem that has this value, for any explorer.
    """

    name: str
    value: Any
    lower: Any
    upper: Any
    plug_in: Any
    evidence: bool
    problem: Problem

    def __repr__(self) -> str:
        if not self.evidence:
            return f"<{self.name}: {NO_EVIDENCE} on held-out rows; at most {self._text(self.upper)}>"
        interval = f"{self._text(self.lower)} to {self._text(self.upper)}"
        return f"<{self.name} = {self._text(self.value)} on held-out rows ({interval})>"

    @staticmethod
    def _text(value: Any) -> str:
        return np.array2string(np.asarray(value), formatter={"all": "{:.3g}".format})


class Judged(NamedTuple):
    """A problem at the lower end of the interval, at the estimate and at the upper end."""

    problems: tuple[Problem, Problem, Problem]
    evidence: bool


@dataclass(frozen=True, eq=False)
class Origin:
    """The rows behind a problem's distributions.

    Attributes:
        folds: (folds, m, M), their counts.
        inflations: (m,), the rows of each class that are worth one independent row.
        tallies: for channels that came with the rows, by the bytes of their matrices.
        tried: the number of columns that these were picked from.
    """

    folds: Array
    inflations: Array
    tallies: Mapping[bytes, Tally]
    tried: int = 1

    @property
    def rows(self) -> Array:
        """(m,): each class's number of rows."""
        return self.folds.sum((0, 2)).round()

    def searched(self, channel: Array) -> "Origin":
        """The same, noting that a channel was chosen from these rows."""
        tally = Tally(self.folds, channel, self.inflations, Search(channel.shape[1], ordered=False))
        return replace(self, tallies={**self.tallies, channel.tobytes(): tally})

    def judge(self, problem: Problem) -> Judged:
        """The problems that held-out rows support, on the channels that `a` uses."""
        tallies = [
            self.tallies.get(channel.tobytes()) or Tally(self.folds, channel, self.inflations)
            for channel in problem.channels
        ]
        found = associate(tallies, problem.a)
        low, high = found.interval(self.tried)
        factors = np.array([low, found.held_out * (low > 0), high]) / max(found.whole, np.finfo(float).eps)
        kept = {"symbols": problem.symbols, "hypotheses": problem.hypotheses}
        least, middle, most = (
            problem.replace(distributions=_scaled(problem.distributions, x), **kept) for x in factors
        )
        return Judged((least, middle, most), low > 0)

    def exponent(self, name: str, compute: Callable[[Problem], Any], problem: Problem) -> HeldOut:
        """A quantity that grows with the difference between the classes."""
        judged = self.judge(problem)
        lower, value, upper, plug_in = (compute(each).value for each in (*judged.problems, problem))
        return HeldOut(name, value, lower, upper, plug_in, judged.evidence, judged.problems[1])
