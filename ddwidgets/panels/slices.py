"""How the points (u, v) of a map correspond to shares of the channels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..model.names import CHANNELS, Lookup
from ..model.validation import Array, InputError
from .lattice import Shape


class Slice(NamedTuple):
    """The shares in which two or three `corners` trade with one another, while the `rest` stay as they are."""

    names: tuple[str, ...]
    corners: tuple[int, ...]
    rest: tuple[float, ...]

    @classmethod
    def through(cls, shares: Array, names: tuple[str, ...], corners: tuple[int, ...]) -> "Slice":
        """The slice that holds some shares. If the corners have none, it is the corners' own face."""
        rest = np.array(shares)
        rest[list(corners)] = 0
        return cls(names, corners, tuple((rest if shares[list(corners)].any() else 0 * rest).tolist()))

    @property
    def shape(self) -> Shape:
        """What the slice looks like."""
        return "triangle" if len(self.corners) == 3 else "segment"

    @property
    def free(self) -> float:
        """What the corners have between them."""
        return max(0.0, 1 - sum(self.rest))

    def labels(self) -> tuple[str, ...]:
        """The names at the corners."""
        return tuple(self.names[k] for k in self.corners)

    def columns(self) -> list[str]:
        """A name for each entry of a value."""
        return [f"share of {name}" for name in self.names]

    def values_at(self, u: Array, v: Array) -> Array:
        """The shares (n, K) at some points."""
        left = np.where(1 - u - v > 1e-12, 1 - u - v, 0)
        weights = np.column_stack([left, u, v] if len(self.corners) > 1 else [np.ones(len(u))])
        shares = np.tile(np.array(self.rest, float), (len(u), 1))
        shares[:, list(self.corners)] = weights[:, : len(self.corners)] * self.free
        return shares

    def locate(self, shares: Array) -> tuple[float, float] | None:
        """The point that stands for some shares, if any does."""
        own = np.append(shares[list(self.corners)], [0, 0])
        return (float(own[1] / own.sum()), float(own[2] / own.sum())) if own.any() else None

    def describe(self, point: tuple[float, float]) -> str:
        """The corners' shares at a point."""
        shares = self.values_at(np.array(point[:1]), np.array(point[1:]))[0]
        return ", ".join(f"{shares[k]:.2g}" for k in self.corners)


class Square(NamedTuple):
    """With two channels, both a and b: a value has the shape (2, 2), and its point is (a[0], b[0])."""

    names: tuple[str, ...]
    shape: Shape = "square"

    def labels(self) -> tuple[str, ...]:
        """The names of the axes."""
        return f"test share a of {self.names[0]}", "training share b"

    def columns(self) -> list[str]:
        """A name for each entry of a value."""
        return [f"{field} of {name}" for field in "ab" for name in self.names]

    def values_at(self, u: Array, v: Array) -> Array:
        """The values (n, 2, 2) at some points."""
        return np.array([[u, 1 - u], [v, 1 - v]]).transpose(2, 0, 1)

    def locate(self, value: Array) -> tuple[float, float]:
        """The point that stands for a value."""
        return float(value[0, 0]), float(value[1, 0])

    def describe(self, point: tuple[float, float]) -> str:
        """The first channel's two shares at a point."""
        return f"a {point[0]:.2g}, b {point[1]:.2g}"


Region = Slice | Square


def largest_corners(shares: Array) -> tuple[int, ...]:
    """The default corners: the three largest shares, in order of position."""
    return tuple(sorted(np.argsort(-shares, kind="stable")[:3].tolist()))


def checked_corners(corners: Iterable[int | str], names: tuple[str, ...]) -> tuple[int, ...]:
    """The positions of the channels that are to be the corners."""
    positions = tuple(Lookup(names, CHANNELS).choice(corner, "corners") for corner in corners)
    if not len(positions) == len(set(positions)) == min(3, len(names)):
        raise InputError(f"corners is {positions}. Give {min(3, len(names))} different positions.")
    return positions
