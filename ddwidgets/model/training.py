"""An α and a b of its own for each class's training data."""

from typing import NamedTuple

import numpy as np

from . import validation as check
from .alignment import align
from .names import CHANNELS, HYPOTHESES, Lookup, Names
from .validation import Array, InputError


class OwnTraining(NamedTuple):
    """`alpha` (m,) and `b` (m, K). Either is None where all classes have the problem's."""

    alpha: Array | None = None
    b: Array | None = None

    @classmethod
    def of(cls, names: Names, class_alpha: object, class_b: object) -> "OwnTraining":
        """Check the arguments, which may be labelled."""
        alpha = b = None
        if class_alpha is not None:
            alpha = check.training_ratio(for_each_class(class_alpha, "class_alpha", names, allow_inf=True))
        if class_b is not None:
            axes = Lookup(names.hypotheses, HYPOTHESES), Lookup(names.channels, CHANNELS)
            b = check.probabilities(align(class_b, "class_b", *axes), "class_b", 2, batched=False)
            if b.shape != (shape := (len(names.hypotheses), len(names.channels))):
                raise InputError(f"class_b has shape {b.shape}. Give {shape}: each class's share on each channel.")
        return cls(alpha, b)


def training_weights(alpha: Array | float, b: Array) -> Array:
    """αb: each channel's training samples for one test sample. ∞ · 0 is 0 here."""
    return np.where(b > 0, alpha, 0) * b


def for_each_class(value: object, field: str, names: Names, allow_inf: bool = False) -> Array:
    """(m,) numbers, from one for all classes or one for each."""
    lined_up = align(value, field, Lookup(names.hypotheses, HYPOTHESES), fill=None)
    numbers, m = check.numbers(lined_up, field, allow_inf=allow_inf), len(names.hypotheses)
    if numbers.shape not in ((), (m,)):
        raise InputError(f"{field} has shape {numbers.shape}. Give one number, or one for each of the {m} classes.")
    return np.broadcast_to(numbers, m)
