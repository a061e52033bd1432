"""A distribution as bars that can be dragged."""

from collections.abc import Collection, Iterable
from html import escape

import ipywidgets as w

from ..model import limits
from ..model.alignment import Nested
from ..model.names import Lookup
from ..model.validation import Array
from ..panels import components, palette
from ..panels.plot import Plot
from .base import reveal
from .component import ShareEditor
from .control import Edit
from .rebalancing import nearest_allowed, rebalance
from .traits import Proposed, Traits

NAME_ROW = 26  # pixels of `height` that the symbols' names take


class DistributionSlider(ShareEditor):
    """Drag a bar, or type its value, and the unlocked others rebalance in proportion.

    Args:
        value: the probabilities, at most 64.
        labels: a name for each symbol. Default: the labels of a Series or a dict, else x1, x2, ….
        description: a title.
        hypothesis: which hypothesis's colour to use, counting from 0.
        height: of the plot, in pixels.
        options: what any ipywidgets box takes, such as `layout`.

    >>> slider = DistributionSlider([0.5, 0.3, 0.2])
    >>> slider.locked = [2]
    >>> slider.set(0, 0.1)
    >>> slider
    DistributionSlider([0.1, 0.7, 0.2])
    """

    MODULE = "bars"
    MOST = limits.BARS

    locked = Proposed(help="The positions of the bars that stay still while others move.", dependent=True)

    def __init__(
        self,
        value: Nested = (0.5, 0.3, 0.2),
        *,
        labels: Iterable[object] | None = None,
        description: str = "",
        hypothesis: int = 0,
        height: int = 150,
        styled: bool = True,
        **options: object,
    ) -> None:
        super().__init__(styled, **options)
        self._colour, self._height = palette.hypothesis(hypothesis), height
        self._caption = w.HTML()
        self.start(value, labels, description, self._caption, self.control)

    def fixed(self) -> Collection[int]:
        return self.locked

    def defaults(self, value: Array) -> Traits:
        return super().defaults(value) | {"locked": ()}

    def checked(self, name: str, value: Nested) -> Traits:
        if name != "locked":
            return super().checked(name, value)
        symbols = Lookup(self.labels, self.KIND)
        return {name: tuple(sorted({symbols.choice(symbol, name) for symbol in value}))}

    def dragged(self, start: Array, edit: Edit) -> Array:
        index = edit["index"]
        return rebalance(start, index, nearest_allowed(start, index, edit["value"], self.locked), self.locked)

    def handle(self, edit: Edit) -> None:
        if edit["kind"] == "lock":
            self.locked = set(self.locked) ^ {edit["index"]}
        else:
            super().handle(edit)

    def redraw(self) -> None:
        top = self.control.view["top"] if self.dragging else components.axis_top(self.value)
        scale = f"<span>a full bar is {top:g}</span>" * (top < 1)
        self._caption.value = f'<div class="dd-caption"><b>{escape(self.description)}</b>{scale}</div>'
        reveal(self._caption, self.description or scale)
        self.control.show(
            values=self.value.tolist(),
            labels=list(self.labels),
            locked=list(self.locked),
            title=self.description,
            colour=palette.PAPER[self._colour],
            height=self._height - NAME_ROW,
            top=top,
        )

    def _snapshot(self) -> tuple[list[Plot], str]:
        return [components.bars(self.value, self.labels, self._colour, self.description)], ""
