"""An answer made by dragging, with its score and its file."""

from html import escape
from pathlib import Path

import ipywidgets as w
import numpy as np
from numpy.typing import ArrayLike

from ..model.validation import Array, InputError
from ..panels.plot import Plot
from ..widgets.base import Message, Pictured
from ..widgets.component import Component
from ..widgets.simplex import ProportionSimplex
from ..widgets.theme import typeset
from . import answer_files
from .parts import Target, WrongAnswer


class KeptAnswer(Pictured):
    """A component, the file that mirrors its value, its score, and that value as a line of code to paste."""

    def __init__(self, name: str, component: Component, path: Path, target: Target | None) -> None:
        if not isinstance(component, Component):
            raise InputError(
                f"component is a {type(component).__name__}. "
                "Use a DistributionSlider, a ChannelEditor or a ProportionSimplex."
            )
        self.component, self._name, self._path, self._target = component, name, path, target
        self.readout, self.note, self.message = w.HTML(), w.HTML(), Message()
        super().__init__([self.readout, component, self.message, self.note], "dd dd-stack")
        self._describe(self._restore())
        if target and isinstance(component, ProportionSimplex) and component.function is None:
            component.function = target.score
        component.observe(self.message.guarded(self._save), "value")

    @property
    def value(self) -> Array:
        """The answer. A check that is given it reads the file, and so sees any later drag."""
        value = np.asarray(self.component.value).view(answer_files.Dragged)
        value.path = self._path
        return value

    @value.setter
    def value(self, value: ArrayLike) -> None:
        self.component.value = value

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("function", "labels", "description"):  # students take this box for the component in it
            setattr(self.component, name, value)
        else:
            super().__setattr__(name, value)

    def _restore(self) -> str:
        """Take the saved value, and say how that went."""
        if not self._path.exists():
            return "Nothing is saved yet."
        try:
            self.component.value = answer_files.read(self._path)
        except InputError as error:
            aside = self._path.replace(answer_files.set_aside(self._path))
            self.message.say(f"{self._path.name} could not be read. {error} It is now {aside.name}; answer again.")
            return "Nothing is saved yet."
        return f"Restored from {self._path.name}."

    def _save(self, _: object) -> None:
        status = "Not saved."
        try:
            answer_files.write(self._path, self.component.value)
            status = f"Saved in {self._path.name}."
        finally:
            self._describe(status)

    def _describe(self, status: str) -> None:
        advice = "If you hand in the notebook alone, or work on Binder, paste this line into your answer:"
        code = escape(f"{self._name} = {self.component.value.tolist()}")
        self.note.value = f'<div class="dd-note">{escape(status)} {advice}</div><pre class="dd-code">{code}</pre>'
        if self._target:
            self.readout.value = f'<div class="dd-values" role="status">{self._score(self._target)}</div>'

    def _score(self, target: Target) -> str:
        try:
            score = target.reached(self.component.value)
        except WrongAnswer as wrong:
            return f"<span>{escape(str(wrong))}</span>"
        tick = " ✓" if score >= target.target else ""
        verdict = f"{target.share(score)}, which is {target.target:g}{tick}"
        return f"<span>{typeset(target.name)} = <b>{score:.4f}</b></span><span>{verdict}</span>"

    def _snapshot(self) -> tuple[list[Plot], str]:
        plots, _ = self.component._snapshot()
        return plots, "The saved answer" if self._path.exists() else "No answer is saved"

    def __repr__(self) -> str:
        return f"KeptAnswer({self.component!r})"
