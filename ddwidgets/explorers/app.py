"""Every explorer on one page, for `ddwidgets app`."""

from ..frame.layout import Tabs
from ..widgets.base import Composite
from ..widgets.theme import stylesheet
from .chernoff import ChernoffExplorer
from .design import DesignExplorer
from .detector.explorer import DetectorExplorer
from .exponent import ExponentExplorer
from .finite.explorer import FiniteSampleExplorer
from .quantizer import QuantizerExplorer
from .rejection import RejectionExplorer

EXPLORERS = {
    "Type-II exponent": ExponentExplorer,
    "Chernoff limit": ChernoffExplorer,
    "Rejection": RejectionExplorer,
    "Best proportions": DesignExplorer,
    "Quantizers": QuantizerExplorer,
    "Finite n": FiniteSampleExplorer,
    "The test on data": DetectorExplorer,
}


def app() -> Composite:
    """A tab for each explorer, which is built when it is first opened."""

    def turn_to(title: str | None) -> None:
        tabs.choose({name: name for name in EXPLORERS}, title)
        tabs.uncover()

    tabs = Tabs(lambda title: EXPLORERS[title](), turn_to)
    turn_to(None)
    return Composite([tabs, stylesheet()], "dd dd-stack")
