"""The form of error probabilities at finite n."""

import math
from dataclasses import dataclass
from types import EllipsisType
from typing import TYPE_CHECKING

import numpy as np

from ..model.results import Numeric, frame
from ..model.validation import Array
from ..solver.program import Indices, Mask, Sizes

if TYPE_CHECKING:
    import pandas as pd

LONGEST = 16  # entries of a repr

Index = int | slice | EllipsisType | Indices | Mask


@dataclass(frozen=True, eq=False, repr=False)
class Probability(Numeric):
    """Probabilities with a 95% confidence interval, which is a point for exact ones.

    They are kept as natural logarithms, since they may be far below the smallest float. For approximate ones,
    `doubtful` says where the formula should not be trusted, and the interval there is 0 to 1. Otherwise it is None.
    """

    log: Array
    log_lower: Array
    log_upper: Array
    doubtful: Mask | None = None

    @property
    def value(self) -> Array:
        """The probability."""
        return np.exp(self.log)

    @property
    def lower(self) -> Array:
        """The interval's lower end."""
        return np.exp(self.log_lower)

    @property
    def upper(self) -> Array:
        """The interval's upper end."""
        return np.exp(self.log_upper)

    def __getitem__(self, index: Index | tuple[Index, ...]) -> "Probability":
        doubtful = None if self.doubtful is None else self.doubtful[index][()]
        return Probability(self.log[index][()], self.log_lower[index][()], self.log_upper[index][()], doubtful)

    def __repr__(self) -> str:
        if np.ndim(self.log):
            count = len(self.log)
            shown = range(count) if count <= LONGEST else (0, 1, None, count - 2, count - 1)
            return f"[{', '.join('...' if j is None else repr(self[j]) for j in shown)}]"
        if self.doubtful is not None:
            return f"≈{scientific(self.log)}" + " (doubtful)" * bool(self.doubtful)
        if self.log_lower == self.log_upper:
            return scientific(self.log, 4)
        return f"{scientific(self.log)} ({scientific(self.log_lower)} to {scientific(self.log_upper)})"


def scientific(log: float | Array, digits: int = 2) -> str:
    """A probability, from its logarithm, however small.

    >>> scientific(-2000.0), scientific(np.log(0.05)), scientific(-np.inf)
    ('2.6e-869', '0.05', '0')
    """
    if (log := float(log)) > -600 or log == -np.inf:
        return f"{math.exp(log):.{digits}g}".replace("e-0", "e-")
    power, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.{digits}g}e{power:.0f}"


@dataclass(frozen=True, eq=False, repr=False)
class Errors(Numeric):
    """What a test does with n samples.

    Attributes:
        lam: the threshold of H1, in nats per test sample. At a level it depends on the data, and this is a
            typical one, for the likelihood ratio.
        error: (..., m), the chance of naming a wrong class, under each true one. `value`, `lower` and
            `upper` are its own.
        rejection: (..., m), the chance of naming none.
        samples: the number of simulated experiments; 0 if the result is exact or approximate.
        approximate: whether it comes from a formula, with no guarantee.
    """

    n: Sizes | int
    lam: Array | float
    hypotheses: tuple[str, ...]
    error: Probability
    rejection: Probability
    samples: int = 0
    approximate: bool = False

    @property
    def doubtful(self) -> Mask:
        """(..., m): where the formula for either probability should not be trusted."""
        if self.error.doubtful is None or self.rejection.doubtful is None:
            return np.zeros(self.value.shape, bool)
        return self.error.doubtful | self.rejection.doubtful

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
        columns: dict[str, np.ndarray] = {}
        for name, chance in (("error", self.error), ("rejection", self.rejection)):
            columns |= {name: chance.value, f"{name} lower": chance.lower, f"{name} upper": chance.upper}
        if self.approximate:
            columns |= {"doubtful": self.doubtful, "n": np.expand_dims(self.n, -1), "lam": np.expand_dims(self.lam, -1)}
        return frame(columns, {"hypothesis": self.hypotheses})

    @property
    def type_one(self) -> Probability:
        """The chance of an error under H1: a false alarm."""
        return self.error[..., 0]

    @property
    def type_two(self) -> Probability:
        """The chance of an error under H2: a miss."""
        return self.error[..., 1]

    def __repr__(self) -> str:
        heading = f"Errors at n={np.array2string(np.asarray(self.n), threshold=6)}" + ", approximate" * self.approximate
        if len(self.hypotheses) == 2 and np.all(self.rejection.log_upper == -np.inf):
            return f"<{heading}: type I {self.type_one}, type II {self.type_two}>"
        return f"<{heading}: error {self.error}, rejection {self.rejection}>"
