"""Results as tables, under the problem's names."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .names import Names

if TYPE_CHECKING:
    import pandas as pd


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
