"""Turn what users pass into checked, read-only float arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import limits

Array = NDArray[np.floating[Any]]

SUM_TOLERANCE = 1e-6  # single-precision data passes
ARITHMETIC_ERROR = 1e-12  # what a few float operations leave, as in 1 - 0.8 - 0.2 or 0.07 * 100
PRINTED_DECIMALS = (4, 5, 6, 7, 8)  # from MATLAB's print to NumPy's; with fewer, a miss may well be a typo


class InputError(ValueError):
    """A value was refused. The message names the field, the cause and the mend."""


def frozen(array: Array) -> Array:
    """Make an array that nobody else holds read-only, and return it."""
    array.flags.writeable = False
    return array


def entry(field: str, index: Iterable[int]) -> str:
    """Name one entry of a field as a user would index it."""
    return field + "".join(f"[{i}]" for i in index)


def first(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    """The index of the first true entry."""
    return tuple(int(i) for i in np.unravel_index(np.argmax(mask), np.shape(mask)))


def numbers(value: object, field: str, *, allow_inf: bool = False) -> Array:
    """A fresh array of non-negative floats."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise InputError(
            f"{entry(field, first(np.ma.getmaskarray(value)))} is masked. Give it a value, or leave it out."
        )
    try:
        raw = np.asarray(value)
    except ValueError:
        raise InputError(f"{field} has rows of different lengths. Give every row the same length.") from None
    at_most(raw.size, limits.NUMBERS, field, "numbers")
    if raw.dtype.kind in "cmM":
        raise InputError(f"{field} holds {'complex numbers' if raw.dtype.kind == 'c' else 'times'}. Give real numbers.")
    if raw.ndim > 1 and isinstance(value, list | tuple) and any(map(np.ma.is_masked, value)):
        raise InputError(f"{field} has a masked entry. Give it a value, or leave it out.")
    try:
        array = raw.astype(float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{field} holds something that is not a number ({error}). "
            "Give numbers or Fractions, in lists, arrays or pandas objects."
        ) from None
    good = array >= 0 if allow_inf else (array >= 0) & (array < np.inf)
    if not good.all():
        rounding = (array < 0) & (array > -ARITHMETIC_ERROR)
        array[rounding], good = 0, good | rounding
    if not good.all():
        index = first(~good)
        bad = array[index]
        cause = "NaN or missing" if np.isnan(bad) else f"negative ({bad:g})" if bad < 0 else "infinite"
        wanted = "a number" if allow_inf else "a finite number"
        raise InputError(f"{entry(field, index)} is {cause}. Use {wanted} that is 0 or more.")
    return array


def at_most(count: int, limit: int, field: str, things: str) -> None:
    """Refuse a size past a stated limit."""
    if count > limit:
        raise InputError(f"{field} has {count:,} {things}, and the limit is {limit:,}. Use fewer {things}.")


def probabilities(value: object, field: str, ndim: int = 1, *, batched: bool = True) -> Array:
    """An array whose last axis holds distributions, with `ndim` axes or, if batched, more."""
    array = numbers(value, field)
    if array.ndim < ndim or (array.ndim > ndim and not batched) or 0 in array.shape[-ndim:]:
        wanted = "a list of probabilities" if ndim == 1 else "a matrix with one distribution in each row"
        raise InputError(f"{field} has shape {array.shape}. Give {wanted}.")
    totals = array.sum(-1, keepdims=True)
    miss = np.abs(totals - 1)
    worst = miss.max(initial=0)
    if worst > SUM_TOLERANCE and (wrong := miss > _printing_error(array)).any():
        index = first(wrong)
        mend = "Divide it by its sum (value_counts takes normalize=True), or correct an entry."
        if ndim > 1 and np.allclose(array.sum(-2), 1, rtol=0, atol=SUM_TOLERANCE):
            mend = f"The columns do, so {field} looks transposed: pass its transpose (.T)."
        elif totals[index] == 0:
            mend = "Give at least one entry a positive probability."
        raise InputError(f"{entry(field, index[:-1])} sums to {totals[index]:.9g}, not 1. {mend}")
    if worst > 2e-15:  # sums that are right to rounding stay as they are, so that checking twice changes nothing
        np.divide(array, totals, out=array, where=miss > 2e-15)
    return frozen(array)


def _printing_error(array: Array) -> Array:
    """How far each row's sum can be from 1 only because its entries were printed to some decimals."""
    allowed = np.full((*array.shape[:-1], 1), SUM_TOLERANCE)
    for decimals in PRINTED_DECIMALS:
        ends_here = _has_decimals(array, decimals) & ~_has_decimals(array, decimals - 1)
        printed = _has_decimals(array, decimals).all(-1, keepdims=True) & ends_here.any(-1, keepdims=True)
        allowed = np.maximum(allowed, printed * rounding_bound(np.count_nonzero(array, -1, keepdims=True), decimals))
    return allowed


def _has_decimals(array: Array, decimals: int) -> NDArray[np.bool_]:
    return np.abs(array - array.round(decimals)) < ARITHMETIC_ERROR


def rounding_bound(count: ArrayLike, decimals: int) -> Array:
    """The most that rounding `count` entries can move their sum: just under half a unit of the last place each."""
    return np.multiply(count, 0.499 * 10.0**-decimals)


def whole_numbers(value: object, field: str, mend: str) -> Array:
    """A fresh array of whole numbers, 0 or more, as floats."""
    array = numbers(value, field)
    rounded = array.round()
    if (fractional := np.abs(array - rounded) > ARITHMETIC_ERROR * np.maximum(rounded, 1)).any():
        index = first(fractional)
        raise InputError(f"{entry(field, index)} is {array[index]:g}. {mend}")
    return rounded


def channel_items(value: object) -> list[Any]:
    """K channels, not yet checked, from a sequence of (..., M, L_k) matrices or one array (..., K, M, L)."""
    if getattr(value, "ndim", 3) < 3 or isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError("channels must be a list of matrices. For one channel, write channels=[W].")
    items = list(np.moveaxis(value, -3, 0) if isinstance(value, np.ndarray) else value)
    if not items:
        raise InputError("channels is empty. Give at least one matrix.")
    at_most(len(items), limits.CHANNELS, "channels", "channels")
    return items


def channel_list(items: list[Any], *, batched: bool = True) -> tuple[Array, ...]:
    """K checked channels."""
    channels = tuple(probabilities(item, f"channels[{k}]", 2, batched=batched) for k, item in enumerate(items))
    for k, channel in enumerate(channels):
        at_most(channel.shape[-1], limits.OUTPUTS, f"channels[{k}]", "outputs")
    entries = len(channels) * channels[0].shape[-2] * max(channel.shape[-1] for channel in channels)
    at_most(entries, limits.CHANNEL_ENTRIES, "channels", "entries (K × M × L)")
    return channels


def distribution_table(value: object, *, batched: bool = True) -> Array:
    """The (..., m, M) distributions of two or more hypotheses."""
    array = probabilities(value, "distributions", 2, batched=batched)
    if array.shape[-2] < 2:
        raise InputError("distributions has one row. Give one row for each of at least two hypotheses.")
    at_most(array.shape[-2], limits.HYPOTHESES, "distributions", "hypotheses")
    at_most(array.shape[-1], limits.SYMBOLS, "distributions", "symbols")
    return array


def training_ratio(value: object) -> Array:
    """α, which may be infinite."""
    array = numbers(value, "alpha", allow_inf=True)
    huge = (array > limits.ALPHA) & (array < np.inf)
    if huge.any():
        index = first(huge)
        raise InputError(
            f"{entry('alpha', index)} is {array[index]:g}, and the limit is {limits.ALPHA:g}. "
            "Use np.inf for unlimited training data."
        )
    return array


def scalar(array: Array, field: str) -> float:
    """The one number in a checked array."""
    if array.ndim:
        raise InputError(
            f"{field} has shape {array.shape}, but must be one number here. "
            f"To sweep it, pass it to the quantity: f_alpha(problem, {field}=...)."
        )
    return float(array)


def whole_number(value: object, field: str, least: int, most: int) -> int:
    """An integer in a closed range, which may be written as a float, like 1e5."""
    if isinstance(value, int | float | np.integer | np.floating) and least - 1 < value < most + 1:
        nearest = int(round(value))
        if least <= nearest <= most and abs(value - nearest) <= ARITHMETIC_ERROR * max(1, nearest):
            return nearest
    raise InputError(f"{field} is {value!r}. Use a whole number from {least:,} to {most:,}.")


def check_sizes(distributions: Array, channels: tuple[Array, ...], a: Array, b: Array) -> None:
    """Refuse fields that are each valid but disagree on M or K."""
    symbols = distributions.shape[-1]
    for k, channel in enumerate(channels):
        if channel.shape[-2] != symbols:
            hint = " It may be transposed." if channel.shape[-1] == symbols else ""
            raise InputError(
                f"channels[{k}] has {channel.shape[-2]} rows, but distributions has {symbols} symbols. "
                f"Give it one row for each symbol.{hint}"
            )
    for field, shares in (("a", a), ("b", b)):
        if shares.shape[-1] != len(channels):
            raise InputError(
                f"{field} has {shares.shape[-1]} entries, but channels has {len(channels)}. "
                f"Give {field} one share for each channel."
            )


def common_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Broadcast named shapes, or say which of them disagree."""
    try:
        return np.broadcast_shapes(*shapes.values()) if any(shapes.values()) else ()
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise InputError(
            f"The leading axes do not broadcast: {listed}. Make them equal, or add an axis for a grid."
        ) from None
