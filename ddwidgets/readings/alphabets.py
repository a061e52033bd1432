"""The symbols behind some columns' quantizers: each column's own, and their product."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..detection.merging import smoothed
from ..detection.records import UNREAD
from ..model.names import listed, name_of
from ..model.thresholds import cells
from ..model.validation import Array, InputError
from .columns import Column


@dataclass(frozen=True, eq=False)
class Alphabets:
    """A source for each column that is read, whose symbols are the cells that its quantizers cut together.

    Attributes:
        grids: for each source, a quantizer with an output for each symbol.
        sources: the source of each channel.
        channels: each channel's matrix, on the symbols of its own source.
    """

    grids: tuple[Column, ...]
    sources: tuple[int, ...]
    channels: tuple[Array, ...]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Alphabets":
        """For one channel to each of `columns`."""
        names = list(dict.fromkeys(column.name for column in columns))
        grids = tuple(_grid([column for column in columns if column.name == name]) for name in names)
        sources = tuple(names.index(column.name) for column in columns)
        return cls(grids, sources, tuple(_on_grid(c, grids[s]) for c, s in zip(columns, sources, strict=True)))

    @property
    def shape(self) -> list[int]:
        """Each source's number of symbols."""
        return [len(grid.merge) for grid in self.grids]

    def padded_channels(self) -> list[Array]:
        """The channels with as many rows as the widest. Repeating a symbol changes no fit."""
        return [channel[np.minimum(np.arange(max(self.shape)), len(channel) - 1)] for channel in self.channels]

    def product_channels(self) -> list[Array]:
        """The channels on the product of the alphabets."""
        places = np.indices(self.shape).reshape(len(self.shape), -1)
        return [channel[places[source]] for channel, source in zip(self.channels, self.sources, strict=True)]

    def product_names(self) -> list[str]:
        """One column's cells by name; those of several by their numbers, as in 2·1."""
        if len(self.grids) == 1:
            return self.grids[0].output_names()
        return ["·".join(str(i + 1) for i in place) for place in product(*map(range, self.shape))]

    def product_counts(self, symbols: np.ndarray, folds: np.ndarray, count: int) -> Array:
        """(count, M) from one class's (rows, sources) symbols. A missing reading is shared out as the others fall."""
        with_gaps = [size + 1 for size in self.shape]
        places = np.ravel_multi_index((folds, *(symbols % with_gaps).T), (count, *with_gaps))
        table = np.bincount(places, minlength=count * math.prod(with_gaps)).reshape(count, *with_gaps).astype(float)
        for own, size in zip(symbols.T, self.shape, strict=True):  # each contraction moves its axis to the end
            frequencies = smoothed(np.bincount(own[own != UNREAD], minlength=size).astype(float))
            table = np.tensordot(table, np.vstack([np.eye(size), frequencies]), (1, 0))
        return table.reshape(count, -1)


def channel_names(columns: Sequence[Column]) -> list[str]:
    """Each channel is named after its column, with a number if that column has several."""
    names = [column.name for column in columns]
    numbers = [f" {names[: k + 1].count(name)}" * (names.count(name) > 1) for k, name in enumerate(names)]
    return [name_of(name) + number for name, number in zip(names, numbers, strict=True)]


def _grid(columns: list[Column]) -> Column:
    first = columns[0]
    if all(column.edges is not None for column in columns):
        edges = cells([column.thresholds for column in columns])[0]
        return Column(first.name, edges, (), np.arange(len(edges) + 1))
    if any(column.categories != first.categories for column in columns):
        raise InputError(
            f"quantizers reads the column {first.name!r} in two ways that share no cells. "
            f"Give both the categories {listed(first.categories)}, or keep one."
        )
    return Column(first.name, None, first.categories, np.arange(len(first.categories)))


def _on_grid(column: Column, grid: Column) -> Array:
    if column.edges is None or grid.edges is None:
        return column.channel
    return column.channel[np.searchsorted(column.edges, np.append(grid.edges, np.inf))]
