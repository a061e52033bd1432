"""Channel proportions as a point on a triangle."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w
import numpy as np
import traitlets

from ..model import validation as check
from ..model.editing import rebalance
from ..model.names import SYMBOLS
from ..model.validation import Array, InputError
from ..panels.lattice import barycentric
from .base import reveal, row
from .fields import Quiet, ShareCells, choose
from .landscape import SNAP, Landscape
from .live import NO_MARGIN

MAX_SHARES = 32


class ProportionSimplex(Landscape):
    """Drag the point, click the map, or type a share. Near an edge or a corner the point snaps to it.

    Two shares make a segment. With more than three, the triangle is the slice in which the three `corners`
    trade with one another and the other shares stay as they are.

    Args:
        value: the shares, at most 32.
        function: maps (n, K) shares to the (n,) heights of the heat map. 0 and `inf` are hatched.
        labels: a name for each share. Default: W1, W2, ….
        description: a title.
        height: of the plot, in pixels.

    >>> simplex = ProportionSimplex([0.2, 0.3, 0.5], function=lambda shares: shares.prod(1))
    >>> simplex.set(2, 0)
    >>> simplex
    ProportionSimplex([0.4, 0.6, 0.0])
    """

    corners = traitlets.Tuple(help="The positions of the shares at the left, right and top corners.")

    def __init__(
        self,
        value: Any = (1 / 3, 1 / 3, 1 / 3),
        *,
        function: Callable[[Array], Any] | None = None,
        labels: Any = None,
        description: str = "",
        height: int = 290,
        styled: bool = True,
    ) -> None:
        size = len(self.check(value))
        labels = _channel_names(size) if labels is None else SYMBOLS.names(labels, size, "labels")
        super().__init__(description, styled, height, NO_MARGIN)
        self._quiet = Quiet()
        self.cells = ShareCells(self.message, self.set, labelled=True)
        places = ("Left corner", "Right corner", "Top corner")
        self.pickers = [
            w.Dropdown(description=place, tooltip=place, _dom_classes=["dd-grow", "dd-unlabelled"]) for place in places
        ]
        for slot, picker in enumerate(self.pickers):
            self._quiet.watch(picker, self.message.guarded(lambda k, slot=slot: self._pick(slot, k)))
        self._picker_row = row(w.HTML('<span class="dd-note">Corners</span>'), *self.pickers)
        self.start(value, self.cells, self._picker_row)
        self.observe(lambda _: self.redraw(), ["labels", "corners"])
        self.labels, self.function = labels, function

    def check(self, value: Any) -> Array:
        checked = check.probabilities(value, "value", batched=False)
        check.at_most(len(checked), MAX_SHARES, "value", "shares")
        return checked

    @traitlets.validate("corners")
    def _check_corners(self, proposal: Any) -> tuple[int, ...]:
        corners = tuple(check.whole_number(k, "corners", 0, len(self.value) - 1) for k in proposal.value)
        if not len(corners) == len(set(corners)) == min(3, len(self.value)):
            raise InputError(f"corners is {corners}. Give {min(3, len(self.value))} different positions.")
        return corners

    def set(self, index: int, share: float) -> None:
        """Give one channel an exact share, as typing does."""
        self.value = rebalance(self.value, check.whole_number(index, "index", 0, len(self.value) - 1), share)

    def _rest(self) -> Array:
        """The shares outside the slice. If they leave nothing, the slice is the corners' own face."""
        rest = np.array(self.value)
        rest[list(self.corners)] = 0
        return rest if self.value[list(self.corners)].any() else rest * 0

    def values_at(self, u: Array, v: Array) -> Array:
        rest, count = self._rest(), len(self.corners)
        weights = np.column_stack([np.where(1 - u - v > 1e-12, 1 - u - v, 0), u, v] if count > 1 else [u * 0 + 1])
        shares = np.tile(rest, (len(u), 1))
        shares[:, list(self.corners)] = weights[:, :count] * max(0, 1 - rest.sum())
        return shares

    def locate(self, value: Array) -> tuple[float, float] | None:
        own = np.append(value[list(self.corners)], [0, 0])
        return (own[1] / own.sum(), own[2] / own.sum()) if own.any() else None

    def columns(self) -> list[str]:
        return [f"share of {name}" for name in _channel_names(len(self.value))]

    def move_to(self, x: float, y: float) -> None:
        weights = barycentric(np.array(x), np.array(y)) if len(self.corners) == 3 else np.array([1 - x, x, 0])
        for _ in range(2):  # past an edge, then past a corner: shares below 0 come equally from the others
            kept = weights > 0
            weights = np.where(kept, weights - (weights[kept].sum() - 1) / kept.sum(), 0)
        weights = np.where(weights < SNAP, 0, weights)
        weights = (weights / weights.sum()).round(3)
        weights[weights.argmax()] += 1 - weights.sum()
        self.value = self.values_at(weights[1:2], weights[2:])[0]

    def redraw(self) -> None:
        size = len(self.value)
        if len(self.labels) != size:
            with self.hold_trait_notifications():
                self.labels = _channel_names(size)
                self.corners = tuple(sorted(np.argsort(-self.value, kind="stable")[:3].tolist()))
        self.cells.show(self.value, self.labels)
        reveal(self._picker_row, size > 3)
        if size > 3:
            with self._quiet():
                for picker, corner in zip(self.pickers, self.corners, strict=True):
                    choose(picker, self.labels, corner)
        names = tuple(self.labels[k] for k in self.corners)
        self.draw("triangle" if size > 2 else "segment", names, (self.corners, self._rest().tobytes()))

    def _pick(self, slot: int, channel: int) -> None:
        """Put a channel at one corner. If it is at another already, the two swap."""
        old = self.corners[slot]
        self.corners = tuple(channel if k == old else old if k == channel else k for k in self.corners)


def _channel_names(count: int) -> tuple[str, ...]:
    return tuple(f"W{k + 1}" for k in range(count))
