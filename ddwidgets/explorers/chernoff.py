"""The explorer of the Bayesian error."""

from ..exponents.binary import bayes_exponent
from ..exponents.results import Exponent
from ..frame.editors import proportions_panel
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK, sensitivity_panel
from ..panels import chernoff
from ..panels.panel import Panel
from ..panels.proportions import Maps
from ..panels.scene import Settings
from .exponent import BINARY_PRESETS


class ChernoffExplorer(Explorer):
    """The Bayes exponent and its limits. `result` is `bayes_exponent(problem)`.

    Its panels are "curves", "alpha", "crossing", "proportions", "sensitivity" and "network".
    The arguments are those of `Explorer`.
    """

    TITLE = "Bayes exponent and the Chernoff limit"
    PRESETS = {name: preset for name, preset in BINARY_PRESETS.items() if name != "too little training"}
    PANELS = {
        "curves": Panel("Chernoff curves", chernoff.channel_curves, main=True, height=170),
        "alpha": Panel("More training", chernoff.against_alpha, main=True, height=170),
        "crossing": Panel("Balancing the errors", chernoff.crossing),
        "proportions": proportions_panel(Maps("bayes_exponent", "Bayes")),
        "sensitivity": sensitivity_panel("bayes_exponent"),
        "network": NETWORK,
    }

    describe = staticmethod(chernoff.readout)

    def solve(self, settings: Settings) -> Exponent:
        return bayes_exponent(settings.problem)
