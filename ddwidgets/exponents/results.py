"""What the quantities return. Leading axes, written `...`, are those of the batch."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..model.names import Names
from ..model.results import Numbers, Numeric, frame, frame_by_output
from ..model.validation import Array, first
from ..solver.backends import Backend, open_bracket

if TYPE_CHECKING:
    import pandas as pd


class CertificationWarning(RuntimeWarning):
    """Some problems of a batch have a wider bracket than promised. The result's `certified` says which."""


@dataclass(frozen=True, repr=False, eq=False)
class Result(Numeric):
    """A value, and a bracket `lower ≤ value ≤ upper` that holds the true one.

    It compares, formats and does arithmetic as its value does. `names` are those of the problem. `certified` says where
    the bracket is as narrow as promised: a single problem raises if it is not, and a batch warns and keeps the rest.
    """

    name: str
    names: Names
    value: Numbers
    lower: Numbers
    upper: Numbers
    certified: Numbers

    def __post_init__(self) -> None:
        for name, field in list(vars(self).items()):
            if isinstance(field, np.ndarray):
                field.flags.writeable = False
                vars(self)[name] = field[()]

    def table(self) -> "pd.DataFrame":
        """The value and its bracket, with a row for each problem of the batch."""
        return frame(self._bracket(), {})

    def _bracket(self) -> dict[str, Array]:
        return {"value": self.value, "lower": self.lower, "upper": self.upper}

    def __repr__(self) -> str:
        digits = np.array2string(np.asarray(self.value), threshold=12, formatter={"all": "{:.6g}".format})
        return f"<{self.name} = {digits}>"


@dataclass(frozen=True, repr=False, eq=False)
class Exponent(Result):
    """An exponent, and the most likely way for its error to happen.

    Types have L = max L_k entries, with zeros past a channel's own outputs. On a channel with no samples,
    and where the value is 0 or `inf`, they are the true output distributions.

    Attributes:
        test_types: (..., K, L), the minimising types Q of the test samples.
        training_types: (..., K, L), the minimising types Q̃ of the training samples of H1.
        candidate: (..., M), the distribution R that explains both.
        multiplier: the weight of the statistic in the Lagrangian. For f_α it is −∂f_α/∂λ.
    """

    test_types: Array
    training_types: Array
    candidate: Array
    multiplier: Numbers

    def table(self) -> "pd.DataFrame":
        """The minimising types, by channel and output."""
        return frame_by_output({"test": self.test_types, "training": self.training_types}, self.names)


@dataclass(frozen=True, repr=False, eq=False)
class Rejection(Result):
    """The rejection exponents (..., m), and for each the pair of hypotheses that is confused first.

    Attributes:
        pair: (..., m, 2), the binding pair i < l. Where the value is `inf`, no pair binds and it is (0, 1).
        test_types: (..., m, K, L), the minimising test types.
        training_types: (..., m, 2, K, L), the minimising training types of the pair.
    """

    pair: np.ndarray
    test_types: Array
    training_types: Array

    def table(self) -> "pd.DataFrame":
        """Each hypothesis's exponent, its bracket and its binding pair."""
        pair = np.array(self.names.hypotheses)[self.pair]
        confused = {"pair first": pair[..., 0], "pair second": pair[..., 1]}
        return frame(self._bracket() | confused, {"hypothesis": self.names.hypotheses})


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(Result):
    """λ_0, the `pair` (..., 2) that overlaps first, and the `test_types` (..., K, L) at which it does."""

    pair: np.ndarray
    test_types: Array

    def table(self) -> "pd.DataFrame":
        """The test types, by channel and output."""
        return frame_by_output({"test": self.test_types}, self.names)


@dataclass(frozen=True, repr=False, eq=False)
class Limit(Result):
    """The best value over the channels, the first `channel` that attains it, and `per_channel` (..., K)."""

    channel: Numbers
    per_channel: Array

    def table(self) -> "pd.DataFrame":
        """The value on each channel."""
        return frame({"value": self.per_channel}, {"channel": self.names.channels})


AnyResult = TypeVar("AnyResult", bound=Result)


def reported(result: AnyResult, backend: Backend, own_axes: int = 0) -> AnyResult:
    """A result, once any open bracket is reported. The value of one problem has `own_axes` axes."""
    if result.certified.all():
        return result
    place = first(~result.certified)
    error = open_bracket(float(result.lower[place]), float(result.upper[place]), backend)
    if len(place) == own_axes:
        raise error
    count = f"{np.count_nonzero(~result.certified):,} of {result.certified.size:,} values of {result.name}"
    message = f"{count} are not certified; see .certified, .lower and .upper. The first is at {list(place)}: {error}"
    warnings.warn(message, CertificationWarning, stacklevel=3)
    return result
