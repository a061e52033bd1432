"""Every explorer on one page, for `ddwidgets app`."""

from ..widgets.base import Composite, Message
from ..widgets.theme import stylesheet
from .chernoff import ChernoffExplorer
from .design import DesignExplorer
from .detector import DetectorExplorer
from .exponent import ExponentExplorer
from .finite import FiniteSampleExplorer
from .quantizer import QuantizerExplorer
from .rejection import RejectionExplorer
from .tabs import Tabs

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
    message = Message()
    tabs = Tabs({title: (title, kind) for title, kind in EXPLORERS.items()}, message, lambda: None)
    return Composite([tabs, message, stylesheet()], "dd dd-stack")
