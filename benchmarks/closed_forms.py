"""The quantities that have closed or one-dimensional forms, in mpmath, whose exponents have no limit."""

import mpmath as mp
import numpy as np

import ddwidgets as dd

from .audit import divergence, exact


def chernoff(p, q):
    """−ln of the least Σ p^s q^(1 − s), which is convex in s, by ternary search."""
    shared = [(mp.log(x), mp.log(y)) for x, y in zip(p, q, strict=True) if x and y]

    def total(s):
        return mp.fsum(mp.exp(s * x + (1 - s) * y) for x, y in shared)

    low, high = mp.mpf(0), mp.mpf(1)
    for _ in range(80):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, right) if total(left) < total(right) else (left, high)
    return -mp.log(total(low))


def gjs(training, test, alpha):
    if alpha == np.inf:
        return divergence(test, training)
    mixture = (test + training * alpha) / (1 + mp.mpf(alpha))
    return divergence(test, mixture) + alpha * divergence(training, mixture)


def disagreements(problem):
    """The names of the results whose brackets miss the closed form, for a problem of two hypotheses."""
    problem = problem.replace(b=problem.a)  # G_α is then a sum of GJS
    with mp.workdps(40):
        outputs = [exact(problem.distributions) @ exact(channel) for channel in problem.channels]
        separation = mp.fsum(a * gjs(*pair, problem.alpha) for a, pair in zip(problem.a, outputs, strict=True) if a)
        truths = {
            "chernoff_limit": max(chernoff(*pair) for pair in outputs),
            "stein_limit": max(divergence(*pair) for pair in outputs),
            "g_alpha": separation,
        }
    missed = []
    for name, truth in truths.items():
        result, rounding = getattr(dd, name)(problem), 1e-11 * float(min(max(1, truth), 1e4))
        if not result.lower - rounding <= truth <= result.upper + rounding:
            missed.append(name)
    return missed
