"""The explorer of the rejection exponents."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as w

from ..exponents.rejection import rejection_exponents
from ..exponents.results import Rejection
from ..frame.editors import ProportionsView, proportions_panel
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK, sensitivity_panel
from ..frame.settings import Setting
from ..model import limits
from ..model.names import HYPOTHESES, Lookup
from ..model.presets import menu
from ..model.problem import Problem
from ..model.validation import InputError
from ..panels import rejection
from ..panels.panel import Panel
from ..panels.proportions import Maps
from ..panels.scene import Scene, Settings
from ..widgets.base import reveal, row


class ChosenMap(ProportionsView):
    """The proportions, with a choice of which exponent to map over a."""

    def build(self) -> Iterable[w.Widget]:
        self.chooser = self.menu("Map", lambda index: self.state.change(mapped=index - 1 if index else None))
        return [*super().build(), row(self.chooser)]

    def follow(self, scene: Scene) -> None:
        super().follow(scene)
        mapped, own = scene.settings.mapped, (f"the exponent of {name}" for name in scene.problem.hypotheses)
        self.chooser.show(["the smallest exponent", *own], 0 if mapped is None else mapped + 1)
        reveal(self.chooser, len(scene.problem.channels) > 1)


def _read_mapped(value: Any, settings: Settings) -> int | None:
    return None if value is None else Lookup(settings.problem.hypotheses, HYPOTHESES).choice(value, "mapped")


class RejectionExplorer(Explorer):
    """The rejection exponents of up to six hypotheses. `result` is `rejection_exponents(problem)`.

    Its panels are "lam", "alpha", "proportions", "types", "sensitivity" and "network".
    The arguments are those of `Explorer`.
    """

    TITLE = "Rejection exponents E_j"
    PRESETS = menu("three classes", "no overlap", "close pair", "three sensors")
    HYPOTHESES = limits.EXPLORER_HYPOTHESES
    SETTINGS = {"mapped": Setting(None, _read_mapped, local=True)}
    PANELS = {
        "lam": Panel("Raising λ", rejection.against_lambda, main=True, height=170),
        "alpha": Panel("More training", rejection.against_alpha, main=True, height=170),
        "proportions": proportions_panel(Maps("rejection_exponents", "Least E_j", mapped="a"), ChosenMap),
        "types": Panel("Where rejections come from", rejection.ambiguous_types),
        "sensitivity": sensitivity_panel("rejection_exponents"),
        "network": NETWORK,
    }

    describe = staticmethod(rejection.readout)

    def solve(self, settings: Settings) -> Rejection:
        return rejection_exponents(settings.problem)

    @classmethod
    def admit(cls, problem: Any) -> Problem:
        m, symbols = super().admit(problem).distributions.shape
        outputs = problem.channel_stack[:, 0].size
        if (size := m**2 * (m - 1) // 2 * symbols * max(symbols, outputs)) > limits.EXPLORER_REJECTION_SIZE:
            raise InputError(
                f"With {m} hypotheses, {symbols} symbols and {outputs} outputs, the problem is "
                f"{size / limits.EXPLORER_REJECTION_SIZE:.2g} times as large as this explorer can follow. "
                "Use fewer of one of them."
            )
        return problem
