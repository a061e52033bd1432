"""The paper's tests, run on data."""

import os
import warnings
from typing import Any

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.alignment import has_labels, is_frame, is_pandas, named_items
from ..model.names import HYPOTHESES, name_list, refuse_repeats
from ..model.validation import Array, InputError
from . import calibration, rules
from .counts import DependenceWarning, Network
from .decision import Decision
from .statistics import statistics


class Detector:
    """Decide which class a test sample comes from, knowing the channels and only training data for the classes.

    Args:
        channels: K matrices (M, L_k), as a list or as a dict by name; or a `Problem`, for its channels and names.
        lam: a fixed threshold, in nats per test sample.
        guarantee: raise `lam` by the paper's c_n / n, so that the true class fails to fit with probability
            at most e^(−n·lam) at every n.
        level: instead of `lam`, the largest chance that the true class fails to fit. The default is 0.05.
        rule: "gutman" is the paper's binary test, and the default for two classes. "unnikrishnan" is its test
            with rejection, and the default for more. "gutman-m-ary" is Gutman's own rule, for comparison; it
            is recalled from Gutman (1989), and was not checked against the paper's equation.
        labels: the classes' names, in order; the first is H1. By default, a dict's order, or a table's
            labels sorted, with numbers by value.
        seed: for the simulation behind `level`.

    >>> detector = Detector([np.eye(3)], lam=0.05).fit([[[70, 20, 10]], [[10, 30, 60]]])
    >>> detector.decide([[3, 7, 10]])
    Decision: H2
      H1: statistic 0.612 > threshold 0.05
      H2: statistic 0.01949 ≤ threshold 0.05
    """

    def __init__(
        self,
        channels: Any,
        lam: float | None = None,
        *,
        guarantee: bool = False,
        level: float | None = None,
        rule: str | None = None,
        labels: Any = None,
        seed: int = 0,
    ) -> None:
        self.network = Network.of(channels)
        if lam is not None and level is not None:
            raise InputError("lam and level each set the threshold. Give only one.")
        if guarantee and lam is None:
            raise InputError("guarantee corrects a threshold lam. Give lam too.")
        self.lam = None if lam is None else check.scalar(check.numbers(lam, "lam"), "lam")
        self.level = check.scalar(check.numbers(0.05 if level is None else level, "level"), "level")
        if not calibration.SMALLEST_LEVEL <= self.level <= 0.5:
            raise InputError(f"level is {level}. Use 0.0001 to 0.5; for less, use lam with guarantee=True.")
        rules.rule_for(rule, 2)
        self.guarantee, self.seed = bool(guarantee), check.whole_number(seed, "seed", 0, 2**63)
        if labels is None and HYPOTHESES.is_named(self.network.names.hypotheses):
            labels = self.network.names.hypotheses
        if labels is not None:
            refuse_repeats(name_list(labels, "labels"), "labels")
        self._rule, self._labels = rule, None if labels is None else list(labels)
        self.training: Array | None = None
        self.labels: tuple[Any, ...] = ()
        self.notes: tuple[str, ...] = ()

    def fit(self, training: Any = None, *, sequences: Any = None) -> "Detector":
        """Take the training data. Classes may have different amounts, and channels may have none.

        Args:
            training: counts (m, K, L), which may be labelled, or a tidy table as a DataFrame or the path of a CSV file.
            sequences: instead, for each class, one sequence of output symbols for each channel.
        """
        labels, notes = self._labels, []
        if _source(training, sequences) == "sequences":
            sequences, labels = named_items(sequences, "sequences", labels, HYPOTHESES)
            tallies = [self.network.tally(each, f"sequences[{j}]") for j, each in enumerate(sequences)]
            training, notes = [counts for counts, _ in tallies], [note for _, found in tallies for note in found]
        elif is_table(training):
            from . import tables  # imports pandas, which is slow

            training, labels, notes = tables.tally(training, self.network, labels)
            if labels is None:
                raise InputError("A training table needs a column named label. Add one that names each row's class.")
        elif has_labels(training):
            training, labels = named_items(training, "training", labels, HYPOTHESES)
            training = [self.network.counts(each, f"training[{j}]") for j, each in enumerate(training)]
        counts = self.network.counts(training, "training")
        if counts.ndim != 3:
            raise InputError(
                f"training has shape {counts.shape}. Give counts (m, K, L), with one table for each class."
            )
        if len(counts) < 2:
            raise InputError("The training data has only one class. Add the rows of at least one more.")
        check.at_most(len(counts), limits.HYPOTHESES, "training", "classes")
        labels = list(labels or HYPOTHESES.defaults(len(counts)))
        if len(labels) != len(counts):
            raise InputError(f"labels has {len(labels)} names for {len(counts)} classes. Give one for each.")
        if not (totals := counts.sum((1, 2))).all():
            raise InputError(f"training has no samples of class {labels[totals.argmin()]!r}. Add some, or drop it.")
        self.rule = rules.rule_for(self._rule, len(counts))
        self.training, self.labels, self.notes = check.frozen(counts), tuple(labels), _announce(notes)
        return self

    def statistics(self, test: Any = None, *, sequences: Any = None) -> Array:
        """The (..., m) statistics, in nats per test sample. The arguments are those of `decide`."""
        counts, training, notes = self._read(test, sequences)
        _announce(notes)
        return statistics(self.network.matrices, counts, training) / counts.sum((-1, -2))[..., None]

    def decide(self, test: Any = None, *, sequences: Any = None) -> Decision:
        """Decide on one test sample, or on many.

        Args:
            test: counts (..., K, L), or a tidy table. A table with several labels holds one sample for each,
                in sorted order.
            sequences: instead, one sequence of output symbols for each channel.
        """
        counts, training, notes = self._read(test, sequences)
        channels, size = self.network.matrices, counts.sum((-1, -2))[..., None]
        whole = statistics(channels, counts, training)
        if self.lam is not None:
            extra = rules.correction(np.array(self.network.sizes), counts.sum(-1), training.sum(-1)) * self.guarantee
            threshold = np.broadcast_to(self.lam * size + np.asarray(extra)[..., None], whole.shape)
        elif counts.size:
            flat = counts.reshape(-1, *counts.shape[-2:])
            margins = [calibration.margins(channels, flat, own, self.level, self.seed) for own in training]
            threshold = whole + np.stack(margins, -1).reshape(whole.shape)
        else:
            threshold = whole
        chosen, fits = rules.apply(self.rule, whole, threshold)[()], whole <= threshold + rules.TIE
        return Decision(chosen, whole / size, threshold / size, fits, self.labels, self.notes + _announce(notes))

    def _read(self, test: Any, sequences: Any) -> tuple[Array, Array, list[str]]:
        if self.training is None:
            raise InputError("The detector has no training data. Call fit first.")
        notes: list[str] = []
        if _source(test, sequences) == "sequences":
            test, notes = self.network.tally(sequences, "sequences")
        elif is_table(test):
            from . import tables  # imports pandas, which is slow

            test, _, notes = tables.tally(test, self.network)
            test = test[0] if len(test) == 1 else test
        counts = self.network.counts(test, "test")
        if (empty := counts.sum((-1, -2)) == 0).any():
            raise InputError(f"{check.entry('test', check.first(empty))} has no samples. Give at least one.")
        return counts, self.training, notes

    def __repr__(self) -> str:
        threshold = f"level={self.level:g}" if self.lam is None else f"lam={self.lam:g}" + " + c_n/n" * self.guarantee
        fitted = "not fitted" if self.training is None else f"{self.rule} rule, classes {list(self.labels)}"
        return f"<Detector: K={len(self.network.sizes)}, {threshold}, {fitted}>"


def _source(data: Any, sequences: Any) -> str:
    if (data is None) == (sequences is None):
        raise InputError("Give the data once: as counts or a table, or as sequences=....")
    return "sequences" if data is None else "data"


def is_table(data: Any) -> bool:
    """Whether data is a file or a tidy pandas object, as opposed to counts with an entry for each output."""
    if not is_pandas(data):
        return isinstance(data, str | bytes | os.PathLike)
    if not is_frame(data):
        return data.index.nlevels > 1
    headings = {str(name).strip().casefold() for name in (*data.columns, *data.index.names)}
    return "symbol" in headings or any(dtype.kind not in "biuf" for dtype in data.dtypes)


def _announce(notes: list[str]) -> tuple[str, ...]:
    if notes:
        warnings.warn(notes[0], DependenceWarning, stacklevel=3)
    return tuple(notes)
