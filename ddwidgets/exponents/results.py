"""What the quantities return. Leading axes, written `...`, are those of the batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.validation import Array


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A value, and a bracket `lower ≤ value ≤ upper` that holds the true one."""

    name: str
    value: Any
    lower: Any
    upper: Any

    def __post_init__(self) -> None:
        for name, field in list(vars(self).items()):
            if isinstance(field, np.ndarray):
                field.flags.writeable = False
                vars(self)[name] = field[()]

    def __float__(self) -> float:
        if np.ndim(self.value):
            raise TypeError(f"{self.name} has shape {np.shape(self.value)}, not one number. Use .value.")
        return float(self.value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype=dtype, copy=True)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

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
    multiplier: Any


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


@dataclass(frozen=True, repr=False, eq=False)
class Overlap(Result):
    """λ_0, the `pair` (..., 2) that overlaps first, and the `test_types` (..., K, L) at which it does."""

    pair: np.ndarray
    test_types: Array


@dataclass(frozen=True, repr=False, eq=False)
class Limit(Result):
    """The best value over the channels, the first `channel` that attains it, and `per_channel` (..., K)."""

    channel: Any
    per_channel: Array
