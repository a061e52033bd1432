"""The explorer of the type-II exponent."""

from ..exponents.binary import f_alpha
from ..exponents.results import Exponent
from ..frame.editors import proportions_panel
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK, sensitivity_panel
from ..model.presets import menu
from ..panels import exponent, types
from ..panels.panel import Panel
from ..panels.proportions import Maps
from ..panels.scene import Settings

BINARY_PRESETS = menu(
    "three sensors",
    "gutman",
    "too little training",
    "untrained channel",
    "mixing wins",
    "noise or erasure",
    "impossible symbol",
)


class ExponentExplorer(Explorer):
    """f_α against α, against λ and over the proportions. `result` is `f_alpha(problem)`.

    Its panels are "alpha", "lam", "proportions", "types", "sensitivity" and "network".
    The arguments are those of `Explorer`.

    >>> from ddwidgets import Problem
    >>> explorer = ExponentExplorer(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]))
    >>> explorer.edit(alpha=1)
    >>> explorer.result
    <f_alpha = 0.417352>
    """

    TITLE = "Type-II exponent f_α"
    PRESETS = BINARY_PRESETS
    PANELS = {
        "alpha": Panel("More training", exponent.against_alpha, main=True, height=170),
        "lam": Panel("The trade-off", exponent.trade_off, main=True, height=170),
        "proportions": proportions_panel(Maps("f_alpha", "f_α")),
        "types": Panel("Where errors come from", types.error_types),
        "sensitivity": sensitivity_panel("f_alpha"),
        "network": NETWORK,
    }

    describe = staticmethod(exponent.readout)

    def solve(self, settings: Settings) -> Exponent:
        return f_alpha(settings.problem)
