"""The explorer of error probabilities at finite n."""

from functools import partial
from typing import Any

import numpy as np

from ..detection.errors import Errors
from ..frame.editors import proportions_panel
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK, PairView
from ..frame.settings import Setting, sample_size
from ..model import limits
from ..model import validation as check
from ..model.presets import menu
from ..model.problem import Problem
from ..model.validation import InputError
from ..panels import finite, targets
from ..panels.panel import Panel
from ..panels.proportions import Maps
from ..panels.scene import Settings
from ..planning.sample_size import checked_target
from ..widgets.traits import EDITING, Proposed
from .finite_controls import TargetControls


def _target(name: str) -> Setting:
    return Setting(0.01, lambda value, _: checked_target(value, name))


class FiniteSampleExplorer(Explorer):
    """Both error probabilities against n, the ROC, and the n that two target errors need.

    `result` is the `Errors` at the trait `n`: exact or sampled, and approximate while a control is held. Its panels are
    "errors", "plan", "rates", "proportions" and "network". It takes `n=100`, the targets `type_one=0.01` and
    `type_two=0.01`, and the arguments of `Explorer`.
    """

    TITLE = "Errors at finite n"
    PRESETS = menu("gutman", "three sensors", "too little training", "untrained channel") | {
        name: preset._replace(problem=preset.problem.replace(lam=0.08))  # its own λ gives 96% false alarms at n = 100
        for name, preset in menu("noise or erasure").items()
    }
    SETTINGS = {"n": sample_size(100), "type_one": _target("type_one"), "type_two": _target("type_two")}
    EXTRAS = (TargetControls,)
    PANELS = {
        "errors": Panel("Errors against n", finite.against_n, main=True, height=170),
        "plan": Panel(
            "ROC and n needed",
            lambda scene, part: targets.PLOTS[part](scene),
            height=170,
            view=partial(PairView, parts=tuple(targets.PLOTS)),
            parts=lambda _: tuple(targets.PLOTS),
            depends=targets.depends,
        ),
        "rates": Panel("Rates", finite.rates),
        "proportions": proportions_panel(Maps("f_alpha", "f_α")),
        "network": NETWORK,
    }

    n = Proposed(help="The number of test samples.")
    type_one = Proposed(help="The largest chance of a false alarm that will do.")
    type_two = Proposed(help="The largest chance of a miss that will do.")
    describe = staticmethod(finite.readout)

    def solve(self, settings: Settings) -> Errors:
        return finite.by_formula(settings.problem, settings.n)

    def current(self, name: str) -> Any:
        with EDITING:
            if name == "result" and self.state.result is not None and self.state.gesture is None:
                return finite.measured(self.state.settings.problem, self.state.settings.n)
            return super().current(name)

    @classmethod
    def admit(cls, problem: Any) -> Problem:
        super().admit(problem)
        check.at_most(
            problem.channel_stack[:, 0].size, limits.EXPLORER_SAMPLED_OUTPUTS, "The problem", "outputs (K × L)"
        )
        if limits.EXPLORER_SAMPLED_ALPHA < problem.alpha < np.inf:
            raise InputError(
                f"α is {problem.alpha:g}, and this explorer's limit is {limits.EXPLORER_SAMPLED_ALPHA:g}. Use ∞."
            )
        return problem
