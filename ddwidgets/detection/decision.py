"""What a detector answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.results import Numeric, frame
from ..model.validation import Array
from .evidence import Evidence
from .rules import REJECT, TIE

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Numeric):
    """A decision for each test sample, with the evidence.

    Attributes:
        hypothesis: (...), the class chosen, counting from 0; −1 where the rule rejects, or the only class does not fit.
        labels: the names of the classes.
        notes: what else the data showed, such as dependent samples.
    """

    hypothesis: Any
    labels: tuple[Any, ...]
    notes: tuple[str, ...]
    _evidence: Evidence

    @property
    def value(self) -> Any:
        """`hypothesis`, which is a position and so is its own `lower` and `upper`."""
        return self.hypothesis

    lower = upper = value

    @cached_property
    def size(self) -> Any:
        """(...), the number of test samples."""
        return self._evidence.counts.sum((-1, -2))

    @cached_property
    def effective_size(self) -> Any:
        """(...), the number of independent samples that they are worth."""
        return self.size / self._evidence.inflations()

    @cached_property
    def statistics(self) -> Array:
        """(..., m), in nats per test sample."""
        return self._evidence.statistics / self.size[..., None]

    @cached_property
    def threshold(self) -> Array:
        """(..., m), the largest statistic at which each class fits."""
        return self._evidence.thresholds(len(self.labels)) / self.size[..., None]

    @cached_property
    def fits(self) -> np.ndarray:
        """(..., m), where a statistic is at most its threshold. At a level, that is where the p-value is above it."""
        return self._evidence.statistics <= self._evidence.thresholds(len(self.labels)) + TIE

    @cached_property
    def p_values(self) -> Array:
        """(..., m), the chance of so large a statistic if the class were true. It is not the chance of the class."""
        return self._evidence.p_values()

    def table(self) -> "pd.DataFrame":
        """Each class's statistic and threshold, whether it fits and, at a level, its p-value."""
        columns = {"statistic": self.statistics, "threshold": self.threshold, "fits": self.fits}
        return frame(columns | ({"p-value": self.p_values} if self._has_level else {}), {"label": self.labels})

    @property
    def _has_level(self) -> bool:
        return self._evidence.fixed is None

    @property
    def ambiguous(self) -> Any:
        """Where several classes fit. This is the paper's rejection; the binary rule answers H1 all the same."""
        return self.fits.sum(-1) > 1

    @property
    def fits_no_class(self) -> Any:
        """Where no class fits. The paper's rules still name one, so check this before trusting the name."""
        return ~self.fits.any(-1)

    @property
    def label(self) -> Any:
        """The name of the class chosen; None where there is none."""
        return np.fromiter([*self.labels, None], object)[self.hypothesis]

    def verdict(self) -> str:
        """One decision, in words."""
        fitting = " and ".join(str(label) for label, fit in zip(self.labels, self.fits, strict=True) if fit)
        if self.hypothesis == REJECT:
            return f"rejected as ambiguous: {fitting} fit" if fitting else f"not {self.labels[0]}"
        if self.ambiguous:
            return f"{self.label}, but ambiguous: {fitting} fit"
        if self.fits_no_class:
            return f"{self.label}, but the sample fits no class"
        return f"{self.label}" if self.fits[self.hypothesis] else f"{self.label}, but only {fitting} fits"

    def __int__(self) -> int:
        return int(self.hypothesis)

    def __repr__(self) -> str:
        if np.ndim(self.hypothesis):
            tally = ", ".join(f"{np.sum(self.hypothesis == j)} {label}" for j, label in enumerate(self.labels))
            flags = f"{self.ambiguous.sum()} ambiguous, {self.fits_no_class.sum()} fit no class"
            lines = [f"Decisions: {tally}, {np.sum(self.hypothesis == REJECT)} rejected ({flags})"]
        else:
            lines = [f"Decision: {self.verdict()}", *map(self._line, range(len(self.labels)))]
        return "\n".join([*lines, *(f"  Note: {note}" for note in self.notes)])

    def _line(self, j: int) -> str:
        sign, chance = "≤" if self.fits[j] else ">", f", p = {self.p_values[j]:.2g}" if self._has_level else ""
        return (
            f"  {self.labels[j]}: statistic {self.statistics[j]:.4g} {sign} threshold {self.threshold[j]:.4g}{chance}"
        )
