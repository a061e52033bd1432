"""Tabs whose pages are built when first shown."""

from collections.abc import Callable, Mapping
from typing import Any

from ..widgets.base import Composite, reveal, stack
from ..widgets.inputs import Toggles


class Tabs(Composite):
    """One page under a row of buttons. `make(name)` builds a page, and `choose(name)` is told of a click."""

    def __init__(self, make: Callable[[str], Any], choose: Callable[[str], Any], kind: str = "") -> None:
        self.pages: dict[str, Any] = {}
        self.current: Any = None
        self._make = make
        self._names: list[str] = []
        self.menu = Toggles(lambda index: choose(self._names[index]))
        self._holder = stack(kind=kind)
        super().__init__([self.menu, self._holder], "dd-stack dd-tabs")
        self.owns.append(self.pages)

    def page(self, name: str) -> Any:
        """A page, showing or not."""
        if name not in self.pages:
            self.pages[name] = self._make(name)
        return self.pages[name]

    def choose(self, titles: Mapping[str, str], wanted: str | None) -> str | None:
        """Offer some pages, and make the one that is wanted, or else the first, `current`. Returns its name."""
        self._names = list(titles)
        name = wanted if wanted in titles else next(iter(titles), None)
        self.current = None if name is None else self.page(name)
        self.menu.show(list(titles.values()), None if name is None else self._names.index(name))
        reveal(self.menu, len(titles) > 1)
        reveal(self, titles)
        return name

    def uncover(self) -> None:
        """Put the current page on screen. Doing this last means that it is never seen out of date."""
        children = () if self.current is None else (self.current,)
        if self._holder.children != children:
            self._holder.children = children
