"""The one description of a test, for running it and for planning it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ..model import validation as check
from ..model.alignment import align
from ..model.divergences import logarithm
from ..model.names import HYPOTHESES, Lookup
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask, Sizes
from .rules import Rule, rule_for

USUAL_LEVEL = 0.05
HIGHEST_LEVEL = 0.5  # past this, the true class would fail more often than not


class Keywords(TypedDict, total=False):
    """The keywords that `Detector` describes."""

    lam: ArrayLike | None
    level: ArrayLike | None
    guarantee: bool
    rule: Rule | str | None
    priors: object


@dataclass(frozen=True, eq=False)
class Settings:
    """Those keywords, checked.

    Attributes:
        threshold: λ, or if `has_level`, the level. Only the formula takes an array of them.
        penalties: (m,), −ln(prior). A statistic is a negative log-likelihood, so the sum ranks the posteriors.
    """

    rule: Rule
    threshold: Array
    has_level: bool
    guarantee: bool
    penalties: Array

    @classmethod
    def of(cls, given: Keywords, classes: Sequence[str], default: Keywords) -> "Settings":
        """For classes with some names. `default` has the `lam` or the `level` that stands if neither is given."""
        if given.get("lam") is not None and given.get("level") is not None:
            raise InputError("lam and level each set the threshold. Give only one.")
        chosen = given if states_threshold(given) else default
        has_level = chosen.get("level") is not None
        threshold = checked_levels(chosen["level"]) if has_level else check.numbers(chosen["lam"], "lam")
        rule = rule_for(given.get("rule"), len(classes))
        penalties = (
            np.zeros(len(classes)) if given.get("priors") is None else _penalties(given["priors"], classes, rule)
        )
        return cls(rule, threshold, has_level, bool(given.get("guarantee")), penalties)

    @property
    def field(self) -> str:
        """The keyword that set the threshold."""
        return "level" if self.has_level else "lam"

    @property
    def one_threshold(self) -> float:
        """The threshold, where it must be one number."""
        if self.threshold.ndim:
            raise InputError(f"{self.field} is an array. Give one number, or sweep it with approximate_errors.")
        return float(self.threshold)

    @property
    def is_calibrated(self) -> bool:
        """Whether decisions rest on thresholds that the data and a level set."""
        return self.has_level and self.rule.has_threshold

    @property
    def classes_read(self) -> int:
        """How many statistics the rule reads, from the first."""
        return self.rule.classes_read(len(self.penalties))

    def fixed_threshold(self, lam: ArrayLike, outputs: Indices, test_sizes: Sizes, training_sizes: Sizes) -> Array:
        """(...): nλ, which a guarantee raises by `correction`."""
        return lam * test_sizes.sum(-1) + self.guarantee * correction(outputs, test_sizes, training_sizes)

    def choose(self, statistics: Array, fits: Mask) -> Indices:
        """The class chosen, or REJECT, from (..., classes read) whole-sample statistics."""
        return np.asarray(self.rule.choose(statistics + self.penalties[: statistics.shape[-1]], fits))


def states_threshold(given: Keywords) -> bool:
    """Whether some keywords have a λ or a level."""
    return given.get("lam") is not None or given.get("level") is not None


def checked_levels(level: object) -> Array:
    """One false-alarm level, or an array of them."""
    levels = check.numbers(level, "level")
    if (bad := (levels == 0) | (levels > HIGHEST_LEVEL)).any():
        where = check.entry("level", index := check.first(bad))
        raise InputError(f"{where} is {levels[index]:g}. Use a probability above 0 and at most {HIGHEST_LEVEL}.")
    return levels


def correction(outputs: Indices, test_sizes: Sizes, training_sizes: Sizes) -> Array:
    """The paper's c_n, from L_k (K,), test sizes (..., K) and training sizes (..., m, K).

    Raising the whole-sample threshold by it bounds the chance that the true class does not fit by e^(−nλ).
    """
    return (np.log1p(test_sizes) + np.log1p(training_sizes).sum(-2)) @ outputs


def _penalties(priors: object, classes: Sequence[str], rule: Rule) -> Array:
    if rule.has_threshold:
        raise InputError('priors weigh the classes only under rule="nearest". Add that, or leave priors out.')
    chances = check.probabilities(align(priors, "priors", Lookup(classes, HYPOTHESES)), "priors", 1, batched=False)
    if len(chances) != len(classes):
        raise InputError(f"priors has {len(chances)} entries for {len(classes)} classes. Give one for each.")
    return -logarithm(chances)
