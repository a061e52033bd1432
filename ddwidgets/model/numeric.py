"""What lets every result stand in for its number."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np


def _on_values(operation: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "Numeric", other: object) -> Any:
        pair = (self.value, other.value if isinstance(other, Numeric) else other)
        return operation(*(pair[::-1] if reflected else pair))

    return method


class Numeric:
    """A result that compares, converts, formats and does arithmetic as its `value` does.

    The true value lies from `lower` to `upper`.
    """

    if TYPE_CHECKING:

        @property
        def value(self) -> Any: ...

    __eq__ = _on_values(operator.eq)
    __ne__ = _on_values(operator.ne)
    __lt__ = _on_values(operator.lt)
    __le__ = _on_values(operator.le)
    __gt__ = _on_values(operator.gt)
    __ge__ = _on_values(operator.ge)
    __add__, __radd__ = _on_values(operator.add), _on_values(operator.add, reflected=True)
    __sub__, __rsub__ = _on_values(operator.sub), _on_values(operator.sub, reflected=True)
    __mul__, __rmul__ = _on_values(operator.mul), _on_values(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _on_values(operator.truediv), _on_values(operator.truediv, reflected=True)

    def __neg__(self) -> Any:
        return -self.value

    def __hash__(self) -> int:
        return object.__hash__(self) if np.ndim(self.value) else hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __float__(self) -> float:
        if np.ndim(self.value):
            raise TypeError(f"This result has shape {np.shape(self.value)}, not one number. Use .value.")
        return float(self.value)

    def __round__(self, digits: int | None = None) -> Any:
        return np.round(self.value, digits or 0) if np.ndim(self.value) else round(float(self), digits)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype=dtype, copy=True)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        if np.ndim(self.value):
            return np.array2string(self.value, formatter={"all": lambda number: format(number, spec)})
        return format(self.value, spec)
