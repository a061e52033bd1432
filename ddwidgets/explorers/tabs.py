"""Tabs whose pages are built when first shown."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as w

from ..widgets.base import Composite, Message, reveal, stack


class Tabs(Composite):
    """One of several pages under a row of buttons. `shown` is called after each switch."""

    def __init__(
        self,
        makers: Mapping[str, tuple[str, Callable[[], Any]]],
        message: Message,
        shown: Callable[[], None],
        kind: str = "",
    ) -> None:
        self._makers = makers
        self.pages: dict[str, Any] = {}
        self.menu = w.ToggleButtons(options=[(title, name) for name, (title, _) in makers.items()])
        self._holder = stack(self.current, kind=kind)
        super().__init__([self.menu, self._holder], "dd-stack")
        self.owns.append(self.pages)
        reveal(self.menu, len(makers) > 1)

        def switch(_: Any) -> None:
            page = self.current
            try:
                shown()
            finally:
                self._holder.children = [page]

        self.menu.observe(message.guarded(switch), "value")

    def page(self, name: str) -> Any:
        """A page, showing or not."""
        if name not in self.pages:
            self.pages[name] = self._makers[name][1]()
        return self.pages[name]

    @property
    def current(self) -> Any:
        """The page that is showing."""
        return self.page(self.menu.value)
