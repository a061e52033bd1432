"""What a detector answers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.frames import frame
from ..model.numeric import Numeric
from ..model.validation import Array
from .rules import REJECT

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Numeric):
    """A decision for each test sample, with the evidence.

    Attributes:
        hypothesis: (...), the class chosen, counting from 0; −1 where the rule rejects.
        statistics: (..., m), in nats per test sample.
        threshold: (..., m), what each statistic was compared with.
        fits: (..., m), where a statistic is at most its threshold.
        labels: the names of the classes.
        notes: reasons to doubt the result, such as dependent samples.
    """

    hypothesis: Any
    statistics: Array
    threshold: Array
    fits: np.ndarray
    labels: tuple[Any, ...]
    notes: tuple[str, ...] = ()

    @property
    def value(self) -> Any:
        """`hypothesis`, which is a position and so is its own `lower` and `upper`."""
        return self.hypothesis

    lower = upper = value

    def table(self) -> "pd.DataFrame":
        """Each class's statistic and threshold, and whether it fits."""
        columns = {"statistic": self.statistics, "threshold": self.threshold, "fits": self.fits}
        return frame(columns, {"label": self.labels})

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
        """The name of the class chosen; None where the rule rejects."""
        return np.array([*self.labels, None], object)[self.hypothesis]

    def verdict(self) -> str:
        """One decision, in words."""
        fitting = " and ".join(str(label) for label, fit in zip(self.labels, self.fits, strict=True) if fit)
        if self.hypothesis == REJECT:
            return f"rejected as ambiguous: {fitting} fit"
        if self.ambiguous:
            return f"{self.label}, but ambiguous: {fitting} fit"
        return f"{self.label}, but the sample fits no class" if self.fits_no_class else f"{self.label}"

    def __int__(self) -> int:
        return int(self.hypothesis)

    def __repr__(self) -> str:
        if np.ndim(self.hypothesis):
            tally = ", ".join(f"{np.sum(self.hypothesis == j)} {label}" for j, label in enumerate(self.labels))
            flags = f"{self.ambiguous.sum()} ambiguous, {self.fits_no_class.sum()} fit no class"
            lines = [f"Decisions: {tally}, {np.sum(self.hypothesis == REJECT)} rejected ({flags})"]
        else:
            lines = [f"Decision: {self.verdict()}"]
            for label, value, limit, fit in zip(self.labels, self.statistics, self.threshold, self.fits, strict=True):
                lines.append(f"  {label}: statistic {value:.4g} {'≤' if fit else '>'} threshold {limit:.4g}")
        return "\n".join([*lines, *(f"  Note: {note}" for note in self.notes)])
