"""What a detector answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..model.names import name_of
from ..model.progress import task, tracked
from ..model.results import Numeric, frame
from ..model.validation import Array
from ..solver.program import Indices, Mask
from .calibration import Calibrated, Calibration, is_dependent
from .network import Network
from .rules import REJECT, TIE
from .samples import Sample, samples_in
from .settings import USUAL_LEVEL, Settings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Evidence:
    """Test counts (..., K, L) against each class's training sample. All is in nats for the whole sample.

    Thresholds and p-values are worked out only when they are wanted.

    Attributes:
        samples: those of the counts, one after another, if any came with its order or recordings.
        statistics: (..., m).
    """

    network: Network
    settings: Settings
    seed: int
    counts: Array
    samples: list[Sample] | None
    training: tuple[Sample, ...]
    statistics: Array
    _calibrated: dict[int, Array] = field(default_factory=dict)
    _fitting: dict[int, Mask] = field(default_factory=dict)

    @cached_property
    def tests(self) -> list[Sample]:
        """The test samples, one after another."""
        return self.samples or samples_in(None, self.counts).ravel().tolist()

    def choices(self) -> Indices:
        """(...): the class that the rule names, or REJECT. A rule with no threshold needs no calibration."""
        settings, statistics = self.settings, self.statistics[..., : self.settings.classes_read]
        fits = self.fits(settings.classes_read) if settings.rule.has_threshold else np.ones(statistics.shape, bool)
        chosen = settings.choose(statistics, fits)
        return np.where(chosen < len(self.training), chosen, REJECT)

    def fits(self, classes: int) -> Mask:
        """(..., classes), for the first few classes."""
        if not self.settings.has_level or len(self.tests) == 1:
            return self.statistics[..., :classes] <= self.thresholds(classes) + TIE
        return np.stack([self._fits_in_batch(j) for j in range(classes)], -1)

    def thresholds(self, classes: int) -> Array:
        """(..., classes), for the first few classes."""
        settings, statistics = self.settings, self.statistics[..., :classes]
        if settings.has_level:
            return statistics + self._of_classes(classes)[..., 0]
        outputs, trained = np.array(self.network.sizes), np.array([own.counts.sum(-1) for own in self.training])
        fixed = settings.fixed_threshold(settings.threshold, outputs, self.counts.sum(-1), trained)
        return np.broadcast_to(np.asarray(fixed)[..., None], statistics.shape)

    def p_values(self) -> Array:
        """(..., m)."""
        return self._of_classes(len(self.training))[..., 1]

    def inflations(self) -> Array:
        """(...): the test samples that are worth one independent sample, by their own order or the nearest class's."""
        learnt = np.array([own.dependence.inflation for own in self.training])[self.statistics.argmin(-1)]
        return np.maximum(learnt, np.reshape([test.dependence.inflation for test in self.tests], learnt.shape))

    def _fits_in_batch(self, j: int) -> Mask:
        """(...). Most samples that fit would do so if they were independent, and their order need not be looked at."""
        if j not in self._fitting:
            found: dict[bytes, bool] = {}
            training, each = self.training[j], []
            for test in tracked(self.tests, "Calibrating"):
                calibration, key = self._calibration(test, training), test.counts.tobytes()
                if key not in found:
                    found[key] = calibration.fits_if_independent(test.counts, training.counts)
                is_settled = found[key] or (training.optimism == 1 and not is_dependent(test, training))
                each.append(found[key] if is_settled else calibration.calibrate(test, training).margin >= -TIE)
            self._fitting[j] = np.reshape(each, self.counts.shape[:-2])
        return self._fitting[j]

    def _of_classes(self, classes: int) -> Array:
        """(..., classes, 2): margins and p-values. Independent samples with equal counts are calibrated once."""
        wanted = [j for j in range(classes) if j not in self._calibrated]
        with task("Calibrating", len(wanted) * len(self.tests)) as progress:
            for j in wanted:
                found: dict[bytes | int, Calibrated] = {}
                training, each = self.training[j], []
                for i, test in enumerate(self.tests):
                    key = i if is_dependent(test, training) else test.counts.tobytes()
                    if key not in found:
                        found[key] = self._calibration(test, training).calibrate(test, training)
                    each.append(found[key])
                    progress.advance()
                self._calibrated[j] = np.reshape(each, (*self.counts.shape[:-2], 2))
        return np.stack([self._calibrated[j] for j in range(classes)], -2)

    def _calibration(self, test: Sample, training: Sample) -> Calibration:
        """With a fixed λ it serves only the p-values."""
        settings, sizes = self.settings, (test.counts.sum(1), training.counts.sum(1))
        level = settings.one_threshold if settings.has_level else USUAL_LEVEL
        return Calibration(self.network, *sizes, level, settings.guarantee and settings.has_level, self.seed)


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Numeric):
    """A decision for each test sample, with the evidence. It equals both the position and the name of its class.

    Attributes:
        hypothesis: (...), the class chosen, counting from 0; −1 where the rule rejects, or the only class does not fit.
        labels: the names of the classes.
        notes: what else the data showed, such as dependent samples.
    """

    hypothesis: Indices
    labels: tuple[object, ...]
    notes: tuple[str, ...]
    _evidence: Evidence

    @property
    def value(self) -> Indices:
        """`hypothesis`, which is a position and so is its own `lower` and `upper`."""
        return self.hypothesis

    lower = upper = value

    @cached_property
    def size(self) -> Array:
        """(...), the number of test samples."""
        return self._evidence.counts.sum((-1, -2))

    @cached_property
    def effective_size(self) -> Array:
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
    def fits(self) -> Mask:
        """(..., m), where a statistic is at most its threshold. At a level, that is where the p-value is above it."""
        return self._evidence.fits(len(self.labels))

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
        return self._evidence.settings.has_level

    @property
    def ambiguous(self) -> Mask:
        """Where several classes fit. This is the paper's rejection; the binary rule answers H1 all the same."""
        return self.fits.sum(-1) > 1

    @property
    def fits_no_class(self) -> Mask:
        """Where no class fits. The paper's rules still name one, so check this before trusting the name."""
        return self.fits.sum(-1) == 0

    @property
    def label(self) -> object:
        """The name of the class chosen; None where there is none."""
        return np.fromiter([*self.labels, None], object)[self.hypothesis]

    def verdict(self) -> str:
        """One decision, in words."""
        fitting = " and ".join(str(label) for label, fit in zip(self.labels, self.fits, strict=True) if fit)
        if self.hypothesis == REJECT:
            if len(self.labels) == 1:
                return f"not {self.labels[0]}"
            return f"rejected as ambiguous: {fitting} fit" if self.ambiguous else "rejected"
        if self.ambiguous:
            return f"{self.label}, but ambiguous: {fitting} fit"
        if self.fits_no_class:
            return f"{self.label}, but the sample fits no class"
        return f"{self.label}" if self.fits[self.hypothesis] else f"{self.label}, but only {fitting} fits"

    def __eq__(self, other: object) -> Mask:  # type: ignore[override]
        names = np.asarray(other) if isinstance(other, str | list | tuple | np.ndarray) else np.empty(0)
        if names.dtype.kind in "UO":
            return np.array([*map(name_of, self.labels), None], object)[self.hypothesis, ...] == names
        return super().__eq__(other)

    def __ne__(self, other: object) -> Mask:  # type: ignore[override]
        return np.logical_not(self == other)

    __hash__ = Numeric.__hash__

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
