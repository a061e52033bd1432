"""E[e^(−ℓ·X) ; Z ≤ 0], for X standard normal and one or two quadratic forms

    Z = offset + g·X + X·HX / 2 + loading · χ² / 2.

With K(s) = ln E e^(−ℓ·X + s·Z), it is approximated at the minimum of K. Every array has a batch of N first.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ..model.progress import pulse
from ..model.validation import Array

MOST_STEPS = 100  # most take five; one that runs off to infinity doubles at each, and its probability is 0
SETTLED = 1e-8  # Newton's estimate of what K can still fall by
TO_THE_POLE = 0.7  # the share of the way that one step may go
NEAR_CENTRE = 1e-2  # in standard deviations; nearer, Barndorff-Nielsen's formula loses its digits
FLAT = 1e-12  # a variance below this is no noise at all
FARTHEST = 1e12  # a tilt past which an event counts as impossible

MOST_JOINT_STEPS, MOST_SHRINKS = 40, 8  # most take five steps; a tilt that runs off to infinity doubles at each
JOINT_SETTLED = 1e-4  # Newton's estimate of what F can still fall by
JOINT_FARTHEST = 1e6  # a tilt past which an event counts as impossible


class Diagonal(NamedTuple):
    """One form in the eigenbasis of H. A term with `freedom` ν and no g or ℓ stands for a χ² on ν degrees."""

    offset: Array  # (N,)
    g: Array  # (N, D)
    h: Array
    ell: Array
    freedom: Array

    def cumulant(self, s: Array) -> Array:
        """K(s)."""
        rest = 1 - s[:, None] * self.h
        return s * self.offset + ((s[:, None] * self.g - self.ell) ** 2 / rest - self.freedom * np.log(rest)).sum(1) / 2

    def mean(self, s: Array) -> Array:
        """The mean of X under the tilt s."""
        return (s[:, None] * self.g - self.ell) / (1 - s[:, None] * self.h)

    def slopes(self, s: Array) -> tuple[Array, Array]:
        """K′(s) and K″(s)."""
        variance, mean = 1 / (1 - s[:, None] * self.h), self.mean(s)
        curved, pull = self.h * variance, self.g + self.h * mean
        first = self.offset + ((self.g + pull) * mean + self.freedom * curved).sum(1) / 2
        return first, (pull**2 * variance + self.freedom * curved**2 / 2).sum(1)

    def poles(self) -> tuple[Array, Array]:
        """K is finite between these."""
        return 1 / np.minimum(self.h.min(1), -1 / FARTHEST), 1 / np.maximum(self.h.max(1), 1 / FARTHEST)


def minimise(form: Diagonal, start: Array) -> Array:
    """The s at which K is least, by Newton's method inside a bracket."""
    low, high = form.poles()
    s = start.clip(TO_THE_POLE * low, TO_THE_POLE * high) if ((start <= low) | (start >= high)).any() else start
    for _ in range(MOST_STEPS):
        first, second = form.slopes(s)
        low, high = np.where(first < 0, s, low), np.where(first > 0, s, high)
        step = -first / np.maximum(second, np.finfo(float).tiny ** 0.5)
        is_going = (-step * first > SETTLED) & (np.abs(s) < FARTHEST / 2)
        if not is_going.any():
            break
        s = s + is_going * step.clip(TO_THE_POLE * (low - s), TO_THE_POLE * (high - s))
    return s


def log_expectation(form: Diagonal, s: Array) -> Array:
    """For one form and its minimiser, by Barndorff-Nielsen's r*, which holds in both tails."""
    at_zero, (first, second) = form.cumulant(np.zeros_like(s)), form.slopes(s)
    spread = np.sqrt(np.maximum(second, np.finfo(float).tiny))
    is_central = np.abs(s) * spread < NEAR_CENTRE
    root = np.where(is_central, 1, np.sign(s) * np.sqrt(2 * np.maximum(at_zero - form.cumulant(s), FLAT)))
    skewness = ((3 * form.h * (form.g - form.h * form.ell) ** 2 + form.freedom * form.h**3).sum(1)) / np.maximum(
        spread, FLAT
    ) ** 3
    adjusted = root + np.log(np.where(is_central, 1, s * spread / root)) / root
    log_chance = log_ndtr(np.where(is_central, s * spread + skewness / 6, adjusted))
    is_certain = np.abs(s) >= FARTHEST / 2  # either way, since Z cannot reach 0
    return at_zero + np.where(is_certain | (second < FLAT**3), np.where(first > 0, -np.inf, 0), log_chance)


class Pair(NamedTuple):
    """Two forms, which share X and the χ² terms, but no eigenbasis."""

    offset: Array  # (N, 2)
    g: Array  # (N, 2, D)
    hessians: Array  # (N, 2, D, D)
    ell: Array  # (N, D)
    loadings: Array  # (2, terms)
    freedom: Array  # (N, terms)

    def laplace(self, s: Array) -> tuple[Array, Array, Array, Array]:
        """F = K − Σ ln(−s) for (N, 2) negative s, its gradient and Hessian, and the mean of X. F is ∞ past a pole."""
        pulse()
        precision = np.eye(self.ell.shape[1]) - np.einsum("nt,ntij->nij", s, self.hessians)
        values, vectors = np.linalg.eigh(precision)
        rest = 1 - s @ self.loadings
        is_inside = (values.min(1) > 0) & (rest.min(1, initial=1) > 0) & (s.max(1) < 0)
        values, rest, s = (np.where(is_inside[:, None], x, safe) for x, safe in ((values, 1), (rest, 1), (s, -1)))
        covariance = (vectors / values[:, None]) @ vectors.swapaxes(1, 2)
        shift = np.einsum("nt,nti->ni", s, self.g) - self.ell
        mean = np.einsum("nij,nj->ni", covariance, shift)
        value = (s * self.offset - np.log(-s)).sum(1) + (shift * mean - np.log(values)).sum(1) / 2
        value -= (self.freedom * np.log(rest)).sum(1) / 2

        pull, curved = self.g + np.einsum("ntij,nj->nti", self.hessians, mean), covariance[:, None] @ self.hessians
        loaded = self.loadings / rest[:, None]
        gradient = (
            self.offset - 1 / s + (np.einsum("nti,ni->nt", self.g + pull, mean) + np.einsum("ntii->nt", curved)) / 2
        )
        gradient += np.einsum("ntc,nc->nt", loaded, self.freedom) / 2
        hessian = pull @ covariance @ pull.swapaxes(1, 2) + np.einsum("ntij,nuji->ntu", curved, curved) / 2
        hessian += (loaded * self.freedom[:, None]) @ loaded.swapaxes(1, 2) / 2 + np.eye(2) / s[:, None] ** 2
        return np.where(is_inside, value, np.inf), gradient, hessian, mean


def joint_log_expectation(pair: Pair, start: Array) -> tuple[Array, Array, Array]:
    """By Laplace's method on the inversion integral; with the minimiser, and the mean of X there."""
    s = start
    for _ in range(MOST_JOINT_STEPS):  # F is finite for tilts near 0
        if not (is_outside := np.isinf((found := pair.laplace(s))[0])).any():
            break
        s = np.where(is_outside[:, None], s / 4, s)
    is_going = np.ones(len(s), bool)
    for _ in range(MOST_JOINT_STEPS):
        value, gradient, hessian, mean = found
        step = -(np.linalg.pinv(hessian, hermitian=True) @ gradient[..., None])[..., 0]
        is_going &= (-(step * gradient).sum(1) > JOINT_SETTLED) & (s.min(1) > -JOINT_FARTHEST)
        if not is_going.any():
            break
        s, found = _damped(pair, s, step * is_going[:, None], value)
        is_going &= found[0] < value - JOINT_SETTLED / 10
    log = value - np.linalg.slogdet(2 * np.pi * hessian).logabsdet / 2
    return np.where(s.min(1) > -JOINT_FARTHEST, log, -np.inf), s, mean


def _damped(pair: Pair, s: Array, step: Array, value: Array) -> tuple[Array, tuple[Array, Array, Array, Array]]:
    """The first of the step, a quarter of it, and so on, that does not raise F; or else no step."""
    for shrink in (*[1 / 4] * MOST_SHRINKS, 0, 0):
        found = pair.laplace(s + step)
        if not (is_worse := found[0] > value).any():
            break
        step = np.where(is_worse[:, None], step * shrink, step)
    return s + step, found
