"""What all results share: each stands in for its number, and makes a table under the problem's names."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .names import Names

if TYPE_CHECKING:
    import pandas as pd

Numbers = Any  # an array with a batch's axes, or a NumPy scalar if there are none
Operation = Callable[[Numbers, Numbers], Numbers]


def _on_values(operation: Operation, reflected: bool = False) -> Operation:
    def method(self: "Numeric", other: object) -> Numbers:
        pair = (self.value, other.value if isinstance(other, Numeric) else other)
        return operation(*(pair[::-1] if reflected else pair))

    return method


class Numeric:
    """A result that compares, converts, formats and does arithmetic as its `value` does.

    The true value lies from `lower` to `upper`.
    """

    if TYPE_CHECKING:

        @property
        def value(self) -> Numbers: ...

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

    def __neg__(self) -> Numbers:
        return -self.value

    def __hash__(self) -> int:
        return object.__hash__(self) if np.ndim(self.value) else hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __float__(self) -> float:
        if np.ndim(self.value):
            raise TypeError(f"This result has shape {np.shape(self.value)}, not one number. Use .value.")
        return float(self.value)

    def __round__(self, digits: int | None = None) -> Numbers:
        return np.round(self.value, digits or 0) if np.ndim(self.value) else round(float(self), digits)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.value, dtype=dtype, copy=True)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        if np.ndim(self.value):
            return np.array2string(self.value, formatter={"all": lambda number: format(number, spec)})
        return format(self.value, spec)


def frame(columns: Mapping[str, ArrayLike], levels: Mapping[str, Sequence[object]]) -> "pd.DataFrame":
    """A table whose rows are labelled by `levels`, and before those by their place in the batch, if there is one.

    Each column has the batch's axes and then, if there are levels, one axis along them.
    """
    import pandas as pd  # slow to import

    arrays = np.broadcast_arrays(*map(np.asarray, columns.values()))
    places = np.indices(arrays[0].shape).reshape(arrays[0].ndim, arrays[0].size)
    batch_axes = arrays[0].ndim - bool(levels)
    index = {f"axis {i}": places[i] for i in range(batch_axes)}
    index |= {name: np.array(labels, object)[places[-1]] for name, labels in levels.items()}
    table = pd.DataFrame(index | {name: array.ravel() for name, array in zip(columns, arrays, strict=True)})
    return table.set_index(list(index)) if index else table


def frame_by_output(types: Mapping[str, ArrayLike], names: Names) -> "pd.DataFrame":
    """A table of (..., K, L) arrays, with a row for each output that a channel has."""
    channel, output = output_positions(names)
    columns = {name: np.asarray(array)[..., channel, output] for name, array in types.items()}
    return frame(columns, output_labels(names))


def output_positions(names: Names) -> tuple[np.ndarray, np.ndarray]:
    """The channel and the place within it of every output, one channel after another."""
    sizes = [len(outputs) for outputs in names.outputs]
    return np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.arange(size) for size in sizes])


def output_labels(names: Names) -> dict[str, list[str]]:
    """The names of the channel and the output at each of `output_positions`."""
    pairs = [(channel, name) for channel, own in zip(names.channels, names.outputs, strict=True) for name in own]
    return {"channel": [channel for channel, _ in pairs], "output": [name for _, name in pairs]}
