"""Channels that textbooks use, as (inputs, outputs) matrices whose rows sum to 1."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import limits
from . import validation as check
from .alignment import Nested, has_labels, split
from .labelling import read_matrix
from .names import is_missing, listed, name_of
from .validation import Array, InputError

if TYPE_CHECKING:
    import pandas as pd


def _size(symbols: int, least: int = 1) -> int:
    return check.whole_number(symbols, "symbols", least, limits.SYMBOLS)


def _chance(value: float, field: str) -> float:
    chance = check.scalar(check.numbers(value, field), field)
    if chance > 1 + check.ARITHMETIC_ERROR:
        raise InputError(f"{field} is {chance:g}. Use a probability from 0 to 1.")
    return min(chance, 1.0)


def identity(symbols: int) -> Array:
    """The channel that changes nothing."""
    return np.eye(_size(symbols))


def quantizer(outputs: Nested) -> Nested:
    """The deterministic channel that sends input x to `outputs[x]`.

    A dict or a Series from symbols to outputs gives a DataFrame that keeps the names of both. Named outputs
    come in the order in which they are first written, or in that of an ordered categorical.

    >>> quantizer([0, 1, 1])
    array([[1., 0.],
           [0., 1.],
           [0., 1.]])
    >>> quantizer({"low": "off", "high": "on"})
          off   on
    low   1.0  0.0
    high  0.0  1.0
    """
    if has_labels(outputs):
        dtype = getattr(outputs, "dtype", None)
        categories = list(getattr(dtype, "categories", ())) if getattr(dtype, "ordered", False) else []
        symbols, outputs = split(outputs)
        if symbols and not symbols.automatic:
            return _named_quantizer(symbols.values, outputs, categories)
    levels = check.whole_numbers(outputs, "outputs", "Use a whole number.")
    if levels.ndim != 1 or not len(levels):
        raise InputError(f"outputs has shape {levels.shape}. Give one output for each input, like [0, 1, 1].")
    check.at_most(len(levels), limits.SYMBOLS, "outputs", "inputs")
    check.at_most(int(levels.max()) + 1, limits.OUTPUTS, "outputs", "levels")
    return np.eye(int(levels.max()) + 1)[levels.astype(int)]


def _named_quantizer(
    symbols: tuple[object, ...], outputs: list[object], categories: Sequence[object]
) -> "pd.DataFrame":
    import pandas as pd  # slow to import

    if missing := [symbol for symbol, output in zip(symbols, outputs, strict=True) if is_missing(output)]:
        raise InputError(f"outputs has a missing value for {listed(missing)}. Give every symbol an output.")
    if not any(isinstance(output, str) for output in outputs):
        return pd.DataFrame(quantizer(outputs), index=list(symbols))
    names = list(dict.fromkeys(name_of(output) for output in (*categories, *outputs) if output in outputs))
    matrix = quantizer([names.index(name_of(output)) for output in outputs])
    return pd.DataFrame(matrix, index=list(symbols), columns=names)


def threshold_quantizer(symbols: int, thresholds: ArrayLike) -> Array:
    """The quantizer whose output counts the thresholds that input x = 0, 1, … has reached.

    >>> threshold_quantizer(4, [1, 3]).argmax(1)
    array([0, 1, 1, 2])
    """
    cuts = np.sort(check.numbers(thresholds, "thresholds").ravel())
    check.at_most(len(cuts) + 1, limits.OUTPUTS, "thresholds", "levels")
    return np.eye(len(cuts) + 1)[np.searchsorted(cuts, np.arange(_size(symbols)), side="right")]


def symmetric_channel(symbols: int, error: float) -> Array:
    """Keep the input with probability 1 − `error`; otherwise give any other symbol, each as likely."""
    error = _chance(error, "error")
    size = _size(symbols, 2)
    return np.where(np.eye(size), 1 - error, error / (size - 1))


def erasure_channel(symbols: int, erasure: float) -> Array:
    """Keep the input, or with probability `erasure` give one extra, last output."""
    erasure = _chance(erasure, "erasure")
    return np.column_stack([identity(symbols) * (1 - erasure), np.full(_size(symbols), erasure)])


def z_channel(symbols: int, error: float) -> Array:
    """Keep input 0; turn any other input into 0 with probability `error`."""
    error = _chance(error, "error")
    channel = identity(symbols) * (1 - error)
    channel[0, 0], channel[1:, 0] = 1, error
    return channel


def randomised_response(symbols: int, epsilon: float) -> Array:
    """The ε-locally private channel that reports the truth e^ε times as often as each lie.

    >>> randomised_response(2, np.log(3)).round(2)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """
    lie = np.exp(-check.scalar(check.numbers(epsilon, "epsilon", allow_inf=True), "epsilon"))
    return np.where(identity(symbols), 1, lie) / (1 + (symbols - 1) * lie)


def in_class_vi(channel: Nested) -> bool:
    """Whether a channel is in the paper's class V_I: each output has an input that always gives it.

    >>> in_class_vi(quantizer([0, 1, 1])), in_class_vi(symmetric_channel(2, 0.1))
    (True, False)
    """
    matrix = check.probabilities(read_matrix(channel, "channel")[0], "channel", 2, batched=False)
    return bool(matrix[np.count_nonzero(matrix, axis=1) == 1].any(0).all())


def stack_channels(channels: tuple[Array, ...]) -> Array:
    """One (..., K, M, L) array, where narrower channels gain outputs that never occur."""
    leading = check.common_shape({f"channels[{k}]": channel.shape[:-2] for k, channel in enumerate(channels)})
    widest = max(channel.shape[-1] for channel in channels)
    stack = np.zeros((*leading, len(channels), channels[0].shape[-2], widest))
    for k, channel in enumerate(channels):
        stack[..., k, :, : channel.shape[-1]] = channel
    return stack
