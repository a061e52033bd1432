"""The paper's tests, run on data."""

import copy
import warnings
from collections.abc import Iterable

import numpy as np

from ..model import limits
from ..model import validation as check
from ..model.names import HYPOTHESES, name_list, refuse_repeats
from ..model.progress import task
from ..model.validation import Array, InputError
from .decision import Decision, Evidence
from .intake import read_test, read_training
from .network import Network
from .rules import Rule
from .samples import DependenceWarning, Sample, Samples
from .settings import USUAL_LEVEL, Keywords, Settings
from .statistics import own_statistics, statistics


class Detector:
    """Decide which class a test sample comes from, knowing the channels and only training data for the classes.

    Args:
        channels: K matrices (M, L_k), as a list or as a dict by name; or a `Problem`, for its channels and names.
        lam: a fixed threshold, in nats per test sample.
        level: instead of `lam`, the largest chance that the true class fails to fit. The default is 0.05. Where the
            data shows its order or its recordings, the level allows for dependence.
        guarantee: use a threshold that is proved at every n, for independent samples. `lam` rises by the paper's
            c_n / n, which bounds that chance by e^(−n·lam). A `level` rests on Agrawal's tighter bound, as one that is
            too small to simulate always does.
        rule: "gutman" is the paper's binary test, and the default for one or two classes. "unnikrishnan" is its test
            with rejection, and the default for more. "nearest" names the class with the least statistic. "gamma-vi"
            is the paper's γ_VI, which leaves the other class's training out of a statistic. "gutman-m-ary" is Gutman's
            own rule; it is recalled from Gutman (1989), and was not checked against the paper's equation.
            A `Rule` of your own will do too.
        priors: for "nearest", the chance of each class before the test sample is seen. Default: equal.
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
        channels: object,
        lam: float | None = None,
        *,
        guarantee: bool = False,
        level: float | None = None,
        rule: Rule | str | None = None,
        priors: object = None,
        labels: Iterable[object] | None = None,
        seed: int = 0,
    ) -> None:
        self.network = Network.of(channels)
        self.seed = check.whole_number(seed, "seed", 0, 2**63)
        if labels is None and HYPOTHESES.is_named(self.network.names.hypotheses):
            labels = self.network.names.hypotheses
        if labels is not None:
            refuse_repeats(name_list(labels, "labels"), "labels")
        self._labels = None if labels is None else list(labels)
        self._keywords = copy.deepcopy(Keywords(lam=lam, level=level, guarantee=guarantee, rule=rule, priors=priors))
        # The classes are not known yet, so all that does not depend on them is checked on two.
        self.settings = self._settings(HYPOTHESES.defaults(2), priors=None if priors is None else [0.5, 0.5])
        threshold = self.settings.one_threshold
        self.lam = None if self.settings.has_level else threshold
        self.level = threshold if self.settings.has_level else None
        self.training: Samples | None = None
        self.labels: tuple[object, ...] = ()
        self.notes: tuple[str, ...] = ()

    @task("Training")
    def fit(self, training: object = None, *, sequences: object = None, groups: object = None) -> "Detector":
        """Take the training data. Classes may have different amounts, channels may have none, and one class will do.

        Args:
            training: counts (m, K, L), which may be labelled, or `Samples`; or a table of counts or of symbols, as
                anything that `read_table` takes or gives.
            sequences: instead, for each class, one sequence of output symbols for each channel, in time order.
            groups: the recording that each sample belongs to. For a table, the name of a column. For sequences, a
                sequence of names for each class, or for each class and channel.
        """
        samples, labels = read_training(self.network, training, sequences, groups, self._labels)
        check.at_most(len(samples), limits.HYPOTHESES, "training", "classes")
        labels = list(labels or HYPOTHESES.defaults(len(samples)))
        if len(labels) != len(samples):
            raise InputError(f"labels has {len(labels)} names for {len(samples)} classes. Give one for each.")
        for label, own in zip(labels, samples.each(), strict=True):
            if not own.counts.any():
                raise InputError(f"training has no samples of class {label!r}. Add some, or drop it.")
            if own.recordings is not None and len(own.recordings) < 2:
                raise InputError(
                    f"groups gives the class {label!r} one recording, which cannot show how recordings differ. "
                    "Add another, or leave groups out."
                )
        self.settings = self._settings(labels, self._keywords["priors"])
        self.training, self.labels = samples, tuple(labels)
        self.notes = self._notes({f"training samples of {x}": s for x, s in zip(labels, samples.each(), strict=True)})
        return self

    @property
    def effective_sizes(self) -> Array:
        """(m,): the number of independent samples that each class's training data is worth."""
        return np.array([own.counts.sum() / own.dependence.inflation for own in self._trained().each()])

    def statistics(self, test: object = None, *, sequences: object = None) -> Array:
        """The (..., m) statistics, in nats per test sample. The arguments are those of `decide`."""
        evidence = self._evidence(test, sequences, None)
        return evidence.statistics / evidence.counts.sum((-1, -2))[..., None]

    @task("Deciding")
    def decide(self, test: object = None, *, sequences: object = None, groups: object = None) -> Decision:
        """Decide on one test sample, or on many.

        Args:
            test: counts (..., K, L), a `Sample` or `Samples`, or a table. A table with several labels holds one
                sample for each, in sorted order.
            sequences: instead, one sequence of output symbols for each channel, in time order.
            groups: as for `fit`. If only the training data has groups, a test sample is one recording.
        """
        evidence = self._evidence(test, sequences, groups)
        notes = self._notes({"test samples": evidence.tests[0]}) if evidence.counts[..., 0, 0].size == 1 else ()
        return Decision(evidence.choices()[()], self.labels, self.notes + notes, evidence)

    def _settings(self, labels: Iterable[object], priors: object) -> Settings:
        return Settings.of({**self._keywords, "priors": priors}, name_list(labels, "labels"), {"level": USUAL_LEVEL})

    def _trained(self) -> Samples:
        if self.training is None:
            raise InputError("The detector has no training data. Call fit first.")
        return self.training

    def _evidence(self, test: object, sequences: object, groups: object) -> Evidence:
        network, training = self.network, self._trained()
        counts, samples = read_test(network, test, sequences, groups)
        compute = statistics if self.settings.rule.counts_other_classes else own_statistics
        whole = compute(network.misfit, counts, training.counts)
        return Evidence(network, self.settings, self.seed, counts, samples, tuple(training.each()), whole)

    def _notes(self, samples: dict[str, Sample]) -> tuple[str, ...]:
        """What some samples left out, and what the plainly dependent are worth. A fixed λ ignores that, and warns."""
        mend = "The level allows for that." if self.lam is None else "λ makes no allowance for that; use a level."
        notes = tuple(
            f"The {own.counts.sum():,.0f} {name} are not independent, and are worth about "
            f"{max(1, own.counts.sum() / own.dependence.inflation):,.0f} that are. {mend}"
            for name, own in samples.items()
            if own.dependence.is_plain
        )
        if notes and self.lam is not None:
            warnings.warn(notes[0], DependenceWarning, stacklevel=4)
        return (*dict.fromkeys(note for own in samples.values() for note in own.notes), *notes)

    def __repr__(self) -> str:
        settings = self.settings
        threshold = f"{settings.field}={settings.one_threshold:g}" + ", proved" * settings.guarantee
        fitted = "not fitted" if self.training is None else f"{settings.rule.name} rule, classes {list(self.labels)}"
        return f"<Detector: K={len(self.network.sizes)}, {threshold}, {fitted}>"
