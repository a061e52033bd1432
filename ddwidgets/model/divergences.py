"""Divergences with closed forms, in nats. Distributions lie along the last axis, and other axes broadcast."""

from typing import Any

import numpy as np
from scipy.special import logsumexp, rel_entr

from . import validation as check
from .alignment import align, align_batches, common_names, labels_along
from .names import SYMBOLS
from .validation import Array, InputError, common_shape


def comparable(**given: Any) -> tuple[Array, Array]:
    """Two arrays of distributions on the same symbols, broadcast together."""
    given = align_batches(given, dict.fromkeys(given, 1))
    labels = {name: labels_along(value, -1) for name, value in given.items()}
    unlabelled = any(part is None or part.automatic for parts in labels.values() for part in parts)
    symbols = common_names(labels, SYMBOLS, lambda: unlabelled)
    arrays = {name: check.probabilities(align(value, name, symbols), name) for name, value in given.items()}
    (one, p), (other, q) = arrays.items()
    if p.shape[-1] != q.shape[-1]:
        raise InputError(f"{one} has {p.shape[-1]} symbols and {other} has {q.shape[-1]}. Give both the same symbols.")
    shape = (*common_shape({one: p.shape[:-1], other: q.shape[:-1]}), p.shape[-1])
    return np.broadcast_to(p, shape), np.broadcast_to(q, shape)


def relative_entropy(p: Array, q: Array) -> Any:
    """D(p ‖ q) for arrays that are already checked."""
    return np.maximum((rel_entr(p, q) - (p - q)).sum(-1), 0)


def kl(p: Any, q: Any) -> Any:
    """The Kullback–Leibler divergence D(p ‖ q) = Σ p ln(p / q).

    >>> print(kl([0.7, 0.3], [0.5, 0.5]).round(6), kl([0.5, 0.5], [1, 0]))
    0.082283 inf
    """
    return relative_entropy(*comparable(p=p, q=q))


def renyi(p: Any, q: Any, order: Any) -> Any:
    """The Rényi divergence ln(Σ p^order q^(1 − order)) / (order − 1), with its limits at 0, 1 and ∞.

    >>> renyi([0.7, 0.3], [0.5, 0.5], [0, 0.5, 1, np.inf]).round(6)
    array([0.      , 0.042639, 0.082283, 0.336472])
    """
    p, q, order = align_batches({"p": p, "q": q, "order": order}, {"p": 1, "q": 1, "order": 0}).values()
    p, q = comparable(p=p, q=q)
    order = check.numbers(order, "order", allow_inf=True)
    common_shape({"p and q": p.shape[:-1], "order": order.shape})
    with np.errstate(all="ignore"):
        ratio = np.where(p > 0, np.log(p) - np.log(q), 0)
        exponent = (order[..., None] - 1) * ratio
        near = np.log1p((p * np.expm1(exponent)).sum(-1))  # keeps its digits as the order nears 1
        far = logsumexp(exponent + np.log(p), axis=-1)
        value = np.where(np.abs(near) < 0.5, near, far) / (order - 1)
    value = np.where(order == 1, relative_entropy(p, q), value)
    return np.maximum(np.where(order == np.inf, ratio.max(-1), value), 0) + 0.0


def gjs(training: Any, test: Any, alpha: Any) -> Any:
    """The generalised Jensen–Shannon divergence, which is the statistic of Gutman's test.

    It is D(test ‖ X) + α D(training ‖ X), where X = (test + α · training) / (1 + α).

    >>> gjs([0.25, 0.25, 0.25, 0.25], [0.4, 0.5, 0.05, 0.05], [3, np.inf]).round(5)
    array([0.29101, 0.37363])
    """
    given = {"training": training, "test": test, "alpha": alpha}
    training, test, alpha = align_batches(given, {"training": 1, "test": 1, "alpha": 0}).values()
    training, test = comparable(training=training, test=test)
    alpha = check.numbers(alpha, "alpha", allow_inf=True)
    common_shape({"training and test": test.shape[:-1], "alpha": alpha.shape})
    with np.errstate(all="ignore"):
        shift = (test - training) / (1 + alpha[..., None])  # X − training, exact however large α is
        mixture = test / (1 + alpha[..., None]) + training / (1 + 1 / alpha[..., None])
        log_ratio = np.where(shift > -0.5 * training, np.log1p(shift / training), np.log(mixture / training))
        cost = alpha * (shift - np.where(training > 0, training * log_ratio, 0)).sum(-1)
    # With unlimited training, a symbol that only the test shows makes the first term infinite anyway.
    return relative_entropy(test, mixture) + np.where((alpha > 0) & (alpha < np.inf), np.maximum(cost, 0), 0)
