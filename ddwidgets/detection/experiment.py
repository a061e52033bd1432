"""A problem at a finite number of samples, and the form of its error probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.frames import frame
from ..model.names import ranks
from ..model.numeric import Numeric
from ..model.problem import Problem, require_problem
from ..model.validation import Array, InputError
from . import rules
from .statistics import misfit, statistics

if TYPE_CHECKING:
    import pandas as pd


def apportion(total: int, shares: Array, names: Sequence[str] | None = None) -> np.ndarray:
    """Whole numbers that sum to `total`, as near to the shares as can be. Ties go by name, or else by position."""
    exact = total * np.asarray(shares)
    sizes = np.floor(exact + 1e-9).astype(int)
    ties = np.arange(len(sizes)) if names is None else ranks(names)
    sizes[np.lexsort((ties, (sizes - exact).round(9)))[: total - sizes.sum()]] += 1
    return sizes


@dataclass(frozen=True)
class Experiment:
    """n test samples and, unless α is infinite, ⌈αn⌉ training samples of each class, shared among the channels."""

    problem: Problem  # with the proportions, α and λ that the rounded sizes and the threshold really have
    n: int
    rule: str
    sizes: np.ndarray  # (sequences, K): the test sequence, then each class's training sequence

    @classmethod
    def of(cls, problem: Problem, n: int, rule: str | None = None, guarantee: bool = False) -> "Experiment":
        """Round a problem to whole samples."""
        m, n = len(require_problem(problem).hypotheses), check.whole_number(n, "n", 1, limits.TEST_SIZE)
        sizes, changes = apportion(n, problem.a, problem.channel_names)[None], {}
        if problem.alpha < np.inf:
            if (length := math.ceil(problem.alpha * n - 1e-9)) > limits.TRAINING_SIZE:
                raise InputError(
                    f"alpha × n is {length:.3g}, and the limit is {limits.TRAINING_SIZE:.0e}. Use alpha=np.inf."
                )
            sizes = np.vstack([sizes, *[apportion(length, problem.b, problem.channel_names)] * m])
            changes = {"alpha": length / n, "b": sizes[1] / length if length else problem.b}
        outputs = np.array([channel.shape[1] for channel in problem.channels])
        lam = problem.lam + guarantee * rules.correction(outputs, sizes[0], sizes[1:]) / n
        rounded = problem.replace(a=sizes[0] / n, lam=lam, **changes)
        return cls(rounded, n, rules.rule_for(rule, m), sizes)

    @property
    def channels(self) -> Array:
        """(K, M, L)."""
        return self.problem.channel_stack

    @property
    def threshold(self) -> float:
        """The threshold for whole-sample statistics."""
        return self.n * self.problem.lam

    def truth(self, j: int) -> Array:
        """The output distributions (sequences, K, L) when hypothesis j is true."""
        return self.problem.output_distributions[[j, *range(len(self.sizes) - 1)]]

    def statistics(self, counts: Array) -> Array:
        """Whole-sample statistics of (..., sequences, K, L) counts: as many as the rule reads."""
        classes, test = 1 if self.rule == "gutman" else None, counts[..., 0, :, :]
        if len(self.sizes) > 1:
            return statistics(self.channels, test, counts[..., 1:, :, :], classes)
        known = self.problem.distributions[:classes]
        return np.stack([misfit(self.channels, test, (p, self.problem.b)) for p in known], -1)


@dataclass(frozen=True, eq=False, repr=False)
class Probability(Numeric):
    """Probabilities with a 95% confidence interval, which is a point for exact ones.

    They are kept as natural logarithms, since they may be far below the smallest float.
    """

    log: Any
    log_lower: Any
    log_upper: Any

    @property
    def value(self) -> Any:
        """The probability."""
        return np.exp(self.log)

    @property
    def lower(self) -> Any:
        """The interval's lower end."""
        return np.exp(self.log_lower)

    @property
    def upper(self) -> Any:
        """The interval's upper end."""
        return np.exp(self.log_upper)

    def __getitem__(self, index: Any) -> "Probability":
        return Probability(self.log[index], self.log_lower[index], self.log_upper[index])

    def __repr__(self) -> str:
        if np.ndim(self.log):
            return f"[{', '.join(repr(self[j]) for j in range(len(self.log)))}]"
        if self.log_lower == self.log_upper:
            return scientific(self.log, 4)
        return f"{scientific(self.log)} ({scientific(self.log_lower)} to {scientific(self.log_upper)})"


def scientific(log: float, digits: int = 2) -> str:
    """A probability, from its logarithm, however small.

    >>> scientific(-2000.0), scientific(np.log(0.05)), scientific(-np.inf)
    ('2.6e-869', '0.05', '0')
    """
    if log > -600 or log == -np.inf:
        return f"{math.exp(log):.{digits}g}".replace("e-0", "e-")
    power, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.{digits}g}e{power:.0f}"


@dataclass(frozen=True, eq=False, repr=False)
class Errors(Numeric):
    """What a test does with n samples.

    Attributes:
        error: (m,), the chance of naming a wrong class, under each true one. `value`, `lower` and
            `upper` are its own.
        rejection: (m,), the chance of naming none.
        samples: the number of simulated experiments; 0 if the result is exact.
    """

    n: int
    hypotheses: tuple[str, ...]
    error: Probability
    rejection: Probability
    samples: int = 0

    @property
    def value(self) -> Array:
        """The chance of an error under each hypothesis."""
        return self.error.value

    @property
    def lower(self) -> Array:
        """The lower ends of its intervals."""
        return self.error.lower

    @property
    def upper(self) -> Array:
        """The upper ends of its intervals."""
        return self.error.upper

    def table(self) -> "pd.DataFrame":
        """Both probabilities and their intervals, under each hypothesis."""
        columns: dict[str, Array] = {}
        for name, chance in (("error", self.error), ("rejection", self.rejection)):
            columns |= {name: chance.value, f"{name} lower": chance.lower, f"{name} upper": chance.upper}
        return frame(columns, {"hypothesis": self.hypotheses})

    @property
    def type_one(self) -> Probability:
        """The chance of an error under H1: a false alarm."""
        return self.error[0]

    @property
    def type_two(self) -> Probability:
        """The chance of an error under H2: a miss."""
        return self.error[1]

    def __repr__(self) -> str:
        if len(self.error.log) == 2 and np.all(self.rejection.log_upper == -np.inf):
            return f"<Errors at n={self.n}: type I {self.type_one}, type II {self.type_two}>"
        return f"<Errors at n={self.n}: error {self.error}, rejection {self.rejection}>"
