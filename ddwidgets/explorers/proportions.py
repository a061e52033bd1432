"""The panel in which a and b are dragged over maps of the explorer's quantity."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as w

from ..model.problem import Problem
from ..model.validation import Array
from ..panels.plot import UNITS, Plot
from ..widgets.base import reveal
from ..widgets.landscape import Landscape
from ..widgets.simplex import ProportionSimplex
from ..widgets.square import ProportionSquare
from .stage import View

if TYPE_CHECKING:
    from .base import Explorer

HEIGHT = 180
TITLES = {"a": "Test shares a", "b": "Training shares b", "ab": "Shares a and b"}


@dataclass(frozen=True)
class Heights:
    """A quantity as a function of some proportions. Equal ones need not be mapped again."""

    quantity: Callable[..., Any]
    problem: Problem
    fields: str
    per_nat: float

    def __call__(self, points: Array) -> Array:
        shares = {"a": points[:, 0], "b": points[:, 1]} if self.fields == "ab" else {self.fields: points}
        return self.quantity(self.problem, **shares) * self.per_nat


class Proportions(View):
    """A simplex each for a and b; or, with two channels and both mapped, one square.

    Args:
        quantity: the values of a batch, called as `quantity(problem, a=..., b=...)`.
        mapped: the fields whose simplex has a heat map.
        cost: the work of one value, relative to f_α. Dearer maps are coarser.
    """

    def __init__(self, quantity: Callable[..., Any], explorer: "Explorer", mapped: str = "ab", cost: float = 1) -> None:
        self.quantity, self.cost, self._explorer, self._mapped = quantity, cost, explorer, mapped
        self.maps: dict[str, Landscape] = {}
        self._shown: tuple[str, ...] = ()
        self._pair = w.HBox(_dom_classes=["dd-pair", "dd-maps"])
        self._note = w.HTML(
            '<div class="dd-note">One channel carries every sample. Add another to share them out.</div>'
        )
        super().__init__([self._pair, self._note], "dd-stack")
        self.owns.append(self.maps)

    def parts(self, problem: Problem) -> tuple[str, ...]:
        count = len(problem.channels)
        return () if count == 1 else ("ab",) if count == 2 and self._mapped == "ab" else ("a", "b")

    def follow(self, problem: Problem) -> None:
        count, self._shown = len(problem.channels), self.parts(problem)
        for name in self._shown:
            value: Any = [problem.a, problem.b] if name == "ab" else getattr(problem, name)
            if name not in self.maps:
                kind = ProportionSquare if name == "ab" else ProportionSimplex
                self.maps[name] = kind(
                    value, description=TITLES[name], height=HEIGHT + 10 * (name == "ab"), styled=False
                )
                self._explorer.bind(self.maps[name], partial(self._commit, name))
            if name != "ab" and (count > 3 or count != len(self.maps[name].value)) and self._moved(name, value):
                self.maps[name].function = None  # it belongs to the old problem, and the slice has changed
            self.maps[name].value = value
            if name != "ab":
                self.maps[name].labels = problem.channel_names
        self._pair.children = tuple(self.maps[name] for name in self._shown)
        reveal(self._note, count == 1)

    def update(self) -> None:
        explorer = self._explorer
        problem = explorer.problem
        outputs = sum(channel.shape[1] for channel in problem.channels)
        cost = self.cost * max(1, len(problem.symbols) / 6) ** 2 * max(1, outputs / 24)
        fine = int(min(28, max(6, 60 / cost**0.5)))
        for name in self._shown:
            if name in self._mapped:
                heights = Heights(self.quantity, problem.without(*name), name, UNITS[explorer.unit].per_nat)
                if explorer.dragged is None:
                    self.maps[name].paint(heights, fine, zooms=2 if cost < 100 else 0)
                elif heights != self.maps[name].function:
                    self.maps[name].paint(heights, min(10, max(6, fine // 2)), zooms=0)

    def clear(self) -> None:
        for landscape in self.maps.values():
            landscape.paint(None)

    def plots(self) -> dict[str, Plot | None]:
        return {name: self.maps[name].canvas.plot for name in self._shown}

    def _moved(self, name: str, value: Array) -> bool:
        return self.maps[name].value.tobytes() != value.tobytes()

    def _commit(self, name: str, value: Array) -> None:
        self._explorer.edit(**({"a": value[0], "b": value[1]} if name == "ab" else {name: value}))
