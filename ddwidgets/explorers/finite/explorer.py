"""The explorer of error probabilities at finite n."""

from collections.abc import Hashable, Iterable
from functools import partial

import ipywidgets as w
import numpy as np

from ...errors.results import Errors
from ...frame.editors import proportions_panel
from ...frame.explorer import Explorer
from ...frame.parts import NETWORK, PairView, Part
from ...frame.settings import Setting, sample_size
from ...model import limits
from ...model import validation as check
from ...model.presets import menu
from ...model.problem import Problem
from ...model.validation import InputError
from ...panels.panel import Panel
from ...panels.proportions import Maps
from ...panels.scene import Scene, Settings
from ...planning.sample_size import checked_target
from ...readings.advice import sensors_needed
from ...widgets.base import row
from ...widgets.inputs import Scale
from ...widgets.traits import EDITING, Proposed
from . import panels

TARGETS = {"type_one": ("type I ≤", "false alarm"), "type_two": ("type II ≤", "miss")}


class TargetControls(Part):
    """A box for each target, and a button that moves n and λ to where both are confirmed to be met."""

    def build(self) -> Iterable[w.Widget]:
        self.boxes = {
            name: Scale(self.message, partial(self._type, name), hint=f"The largest chance of a {error} that will do")
            for name, (_, error) in TARGETS.items()
        }
        self.meet = self.button("Meet these targets", "Set n and λ, confirmed by exact or sampled errors", self._meet)
        return [row(*self.boxes.values(), kind="dd-targets"), row(self.meet)]

    def follow(self, scene: Scene) -> None:
        for name, box in self.boxes.items():
            box.show(TARGETS[name][0], scene.settings[name])

    def _type(self, name: str, value: float, _: Hashable) -> None:
        self.state.change(**{name: value})

    def _meet(self) -> None:
        settings = self.state.settings
        needed = sensors_needed(settings.problem, settings.type_one, settings.type_two)
        self.state.change(problem=settings.problem.replace(lam=needed.lam), n=needed.n)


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
        "errors": Panel("Errors against n", panels.against_n, main=True, height=170),
        "plan": Panel(
            "ROC and n needed",
            lambda scene, part: panels.PLOTS[part](scene),
            height=170,
            view=partial(PairView, parts=tuple(panels.PLOTS)),
            parts=lambda _: tuple(panels.PLOTS),
            depends=panels.depends,
        ),
        "rates": Panel("Rates", panels.rates),
        "proportions": proportions_panel(Maps("f_alpha", "f_α")),
        "network": NETWORK,
    }

    n = Proposed(help="The number of test samples.")
    type_one = Proposed(help="The largest chance of a false alarm that will do.")
    type_two = Proposed(help="The largest chance of a miss that will do.")
    describe = staticmethod(panels.readout)

    def solve(self, settings: Settings) -> Errors:
        return panels.by_formula(settings.problem, settings.n)

    def current(self, name: str) -> object:
        with EDITING:
            if name == "result" and self.state.result is not None and self.state.gesture is None:
                return panels.measured(self.state.settings.problem, self.state.settings.n)
            return super().current(name)

    @classmethod
    def admit(cls, problem: object) -> Problem:
        problem = super().admit(problem)
        check.at_most(
            problem.channel_stack[:, 0].size, limits.EXPLORER_SAMPLED_OUTPUTS, "The problem", "outputs (K × L)"
        )
        if limits.EXPLORER_SAMPLED_ALPHA < problem.alpha < np.inf:
            raise InputError(
                f"α is {problem.alpha:g}, and this explorer's limit is {limits.EXPLORER_SAMPLED_ALPHA:g}. Use ∞."
            )
        return problem
