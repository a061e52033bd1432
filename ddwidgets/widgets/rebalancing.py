"""Change one entry of a distribution, and let the others keep the sum at 1."""

from collections.abc import Collection, Sequence

import numpy as np

from ..model.validation import ARITHMETIC_ERROR, Array, InputError


def headroom(shares: Array, index: int, locked: Collection[int] = ()) -> float:
    """The largest value that one entry can take while the locked ones stay."""
    return max(0.0, 1 - float(sum(shares[i] for i in locked if i != index)))


def nearest_allowed(shares: Array, index: int, target: float, locked: Collection[int] = ()) -> float:
    """The value nearest to a target that one entry can be given."""
    if len({*locked, index}) == len(shares):
        return float(shares[index])
    return min(max(target, 0), headroom(shares, index, locked))


def rebalance(shares: Array, index: int, value: float, locked: Collection[int] = ()) -> Array:
    """Set one entry, and scale the unlocked others so that the sum stays 1.

    >>> rebalance(np.array([0.5, 0.3, 0.1, 0.1]), 0, 0.1, locked=[3])
    array([0.1, 0.6, 0.2, 0.1])
    """
    if value == shares[index]:
        return shares
    room = headroom(shares, index, locked)
    others = [i for i in range(len(shares)) if i != index and i not in locked]
    if not 0 <= value <= room + ARITHMETIC_ERROR:
        raise InputError(
            f"{value:g} is out of range. Use 0 to {room:.6g}" + (", or unlock a bar." if room < 1 else ".")
        )
    rest = room - value if room - value > 1e-15 else 0  # less is what rounding left of exactly 0
    if rest > ARITHMETIC_ERROR and not others:
        raise InputError(f"No other entry is free to make up the difference. Type {room:.6g}, or unlock one.")
    result, total = np.array(shares), shares[others].sum()
    result[others] = shares[others] / total * rest if total > 0 else rest / max(1, len(others))
    result[index] = value
    return result


class TypedRow:
    """Remembers which entries of a distribution were typed, so that typing a whole row gives exactly that row.

    Typed entries stay while later ones are typed, and the others make up the difference. When that is impossible,
    those that were typed longest ago give way.

    >>> row, shares = TypedRow(), np.array([0.6, 0.3, 0.1])
    >>> for index, value in enumerate([0.2, 0.3, 0.5]):
    ...     shares = row.type(shares, index, value)
    >>> shares
    array([0.2, 0.3, 0.5])
    """

    def __init__(self) -> None:
        self.gave_way: list[int] = []  # the typed entries that the last one changed
        self._typed: list[int] = []
        self._last: Array = np.empty(0)

    def type(self, shares: Array, index: int, value: float, locked: Collection[int] = ()) -> Array:
        """The shares after one entry is typed."""
        is_unchanged = shares.shape == self._last.shape and np.allclose(shares, self._last, rtol=1e-12, atol=0)
        kept = [i for i in self._typed if i != index and i not in locked] if is_unchanged else []
        earlier = list(kept)
        while kept and not _can_take(shares, index, value, [*kept, *locked]):
            kept.pop(0)
        result = rebalance(shares, index, value, [*kept, *locked])
        self.gave_way = [i for i in earlier if abs(result[i] - shares[i]) > ARITHMETIC_ERROR]
        self._typed, self._last = [*kept, index], result
        return result


def _can_take(shares: Array, index: int, value: float, locked: Collection[int]) -> bool:
    room, is_last = headroom(shares, index, locked), len({*locked, index}) == len(shares)
    return abs(value - room) <= ARITHMETIC_ERROR if is_last else value <= room + ARITHMETIC_ERROR


def typed_run(shares: Array, first: int, numbers: Sequence[float], fixed: Collection[int] = ()) -> Array:
    """The shares after some neighbouring entries are set together."""
    typing = TypedRow()
    for index, number in enumerate(numbers, first):
        shares = typing.type(shares, index, number, fixed)
        if typing.gave_way:
            raise InputError(f"The pasted numbers sum to {sum(numbers):.6g}, which does not fit. Correct one.")
    return shares


def gave_way(typing: TypedRow, names: Sequence[str]) -> str:
    """A note on the typed entries that the last one changed."""
    changed = " and ".join(names[i] for i in typing.gave_way)
    return f"To keep the sum at 1, {changed} changed too." if changed else ""
