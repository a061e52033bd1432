"""Divergences with closed forms, in nats. Distributions lie along the last axis, and other axes broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from . import validation as check
from .alignment import align, align_batches, common_names, labels_along
from .names import SYMBOLS
from .results import Numbers
from .validation import Array, InputError, common_shape

UNDERFLOW = 1e-290  # products of probabilities above this keep all their digits


def comparable(**given: ArrayLike) -> tuple[Array, Array]:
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


def logarithm(probabilities: Array) -> Array:
    """ln, with −∞ at 0."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def log_outputs(channels: Array, sources: Array) -> Array:
    """ln(P W), from (K, M, L, n) channels and (F, M, n) sources: (F, K, L, n). It is −∞ only at a true zero."""
    if channels.shape[-1] == 1:
        outputs = channels[..., 0].swapaxes(1, 2) @ sources[:, None]
    else:
        outputs = np.einsum("kmln,fmn->fkln", channels, sources)
    if outputs.min() > UNDERFLOW:
        return np.log(outputs)
    least_channel, least_source = (array.min(where=array > 0, initial=1) for array in (channels, sources))
    if least_channel * least_source > UNDERFLOW:
        return logarithm(outputs)
    return np.logaddexp.reduce(logarithm(channels) + logarithm(sources)[:, None, :, None], axis=2)


def relative_entropy(p: Array, q: Array) -> Array:
    """D(p ‖ q) for arrays that are already checked."""
    return relative_entropy_of_logs(logarithm(p), logarithm(q))


def relative_entropy_of_logs(log_p: Array, log_q: Array) -> Array:
    """D(p ‖ q) = Σ p ln(p/q) − (p − q), whose summands are of second order where p is near q."""
    with np.errstate(all="ignore"):
        p, q, log_ratio = np.exp(log_p), np.exp(log_q), log_p - log_q
        near = p * (log_ratio + np.expm1(-log_ratio))
        far = np.where(log_ratio == np.inf, np.inf, p * log_ratio) - (p - q)
    summands = np.where(np.abs(log_ratio) < 1, near, far)
    return np.where(log_p == -np.inf, q, summands).sum(-1)


def divergence_from_mixture(log_p: Array, log_q: Array, log_odds: Array) -> Array:
    """D(p ‖ X), where X mixes p and q at these odds on p. Times the odds, it is still right to rounding."""
    with np.errstate(all="ignore"):
        log_own, log_other = -np.logaddexp(0, -log_odds)[..., None], -np.logaddexp(0, log_odds)[..., None]
        p, q = np.exp(log_p), np.exp(log_q)
        shift = np.exp(log_other) * (q - p)  # X − p
        near = np.log1p(shift / p)
        far = np.logaddexp(log_own, log_other + log_q - log_p)
        log_ratio = np.where(np.abs(shift) < 0.5 * p, near, far)  # ln(X / p)
        return np.maximum((shift - np.where(p > 0, p * log_ratio, 0)).sum(-1), 0)


def kl(p: ArrayLike, q: ArrayLike) -> Numbers:
    """The Kullback–Leibler divergence D(p ‖ q) = Σ p ln(p / q).

    >>> print(kl([0.7, 0.3], [0.5, 0.5]).round(6), kl([0.5, 0.5], [1, 0]))
    0.082283 inf
    """
    return relative_entropy(*comparable(p=p, q=q))


def renyi(p: ArrayLike, q: ArrayLike, order: ArrayLike) -> Numbers:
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
        far = np.logaddexp.reduce(exponent + np.log(p), axis=-1)
        value = np.where(np.abs(near) < 0.5, near, far) / (order - 1)
    value = np.where(order == 1, relative_entropy(p, q), value)
    return np.maximum(np.where(order == np.inf, ratio.max(-1), value), 0) + 0.0


def gjs(training: ArrayLike, test: ArrayLike, alpha: ArrayLike) -> Numbers:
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
    log_training, log_test, log_alpha = logarithm(training), logarithm(test), logarithm(alpha)
    test_cost = divergence_from_mixture(log_test, log_training, -log_alpha)
    training_cost = divergence_from_mixture(log_training, log_test, log_alpha)
    is_unlimited = alpha == np.inf  # X is then the training type, which costs nothing
    limited = test_cost + np.where(is_unlimited, 0, alpha) * np.where(alpha > 0, training_cost, 0)
    return np.where(is_unlimited, relative_entropy_of_logs(log_test, log_training), limited)[()]
