"""From statistics to a decision."""

import numpy as np

from ..model.validation import Array, InputError

RULES = ("gutman", "unnikrishnan", "gutman-m-ary")
REJECT = -1
TIE = 1e-8  # whole-sample statistics this close are equal, whichever way they were rounded


def rule_for(rule: str | None, hypotheses: int) -> str:
    """A checked rule; by default the binary test for two hypotheses, and the test with rejection for more."""
    if rule is None:
        return RULES[hypotheses > 2]
    if rule not in RULES:
        raise InputError(f"rule is {rule!r}. Use one of: {', '.join(RULES)}.")
    if rule == "gutman" and hypotheses > 2:
        raise InputError(f'rule "gutman" compares two classes, and there are {hypotheses}. Use "unnikrishnan".')
    return rule


def apply(rule: str, statistics: Array, threshold: Array | float) -> np.ndarray:
    """The hypothesis chosen, or REJECT, for (..., m) whole-sample statistics."""
    fits = statistics <= threshold + TIE
    if rule == "gutman":
        return np.where(fits[..., 0], 0, 1)
    count = fits.sum(-1)
    if rule == "gutman-m-ary":
        return np.where(count > 1, REJECT, fits.argmax(-1))
    nearest = (statistics <= statistics.min(-1, keepdims=True) + TIE).argmax(-1)
    return np.where(count > 1, REJECT, np.where(count == 1, fits.argmax(-1), nearest))


def correction(outputs: Array, test_sizes: Array, training_sizes: Array) -> Array:
    """The paper's c_n, from L_k (K,), test sizes (..., K) and training sizes (m, K).

    Raising the whole-sample threshold by it bounds the chance that the true class does not fit by e^(−nλ).
    """
    return (np.log1p(test_sizes) + np.log1p(training_sizes).sum(0)) @ outputs
