"""A panel as an explorer lists it, and every plot of some panels by name."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from .plot import Plot
from .scene import Drawing, Scene, Settings


class Panel(NamedTuple):
    """How to draw one panel.

    Attributes:
        title: the text of its tab.
        draw: a function of the `Scene` that returns a `Plot`, or a generator that yields `Points` first.
        main: whether it is always in view, and not on a tab.
        height: of its plots, in pixels.
        view: the kind of `frame.parts.View` that shows it, if a plain plot will not do.
        parts: for a panel with any number of plots, their names. `draw` then takes the name too.
        depends: for a dear plot, what it depends on. It is drawn only when that changes, and in a draft such
            plots take turns.
    """

    title: str
    draw: Callable[..., Plot | Drawing]
    main: bool = False
    height: int = 185
    view: Any = None
    parts: Callable[[Settings], tuple[str, ...]] | None = None
    depends: Callable[[Scene, str], Hashable] | None = None

    def drawing(self, scene: Scene, part: str) -> Plot | Drawing:
        """Start to draw one part."""
        return self.draw(scene, part) if self.parts else self.draw(scene)


def plot_names(panels: Mapping[str, Panel], settings: Settings) -> dict[str, tuple[str, str]]:
    """The panel and the part behind each plot's name, such as "proportions a"."""
    return {
        f"{name} {part}".strip(): (name, part)
        for name, panel in panels.items()
        for part in (panel.parts(settings) if panel.parts else ("",))
    }
