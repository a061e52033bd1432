"""Seeded problems that are hard on purpose, for the campaign and for the tests."""

import numpy as np
from scipy.stats import norm

from ddwidgets import Problem, sensor_problem


def hard_distribution(rng, size):
    """Smooth or spiky, and sometimes with exact zeros or probabilities down to 1e-12."""
    p = rng.dirichlet(np.full(size, rng.choice([0.3, 1, 5]))) + 1e-12
    style = rng.random()
    if style < 0.35:
        hit = rng.random(size) < 0.4
        hit[rng.integers(size)] = False
        p[hit] = 0 if style < 0.2 else 10 ** rng.uniform(-12, -4, hit.sum())
    return p / p.sum()


def hard_channel(rng, symbols, earlier):
    """Deterministic, useless, repeated, nearly repeated, or noisy with hard rows."""
    outputs, style = rng.integers(2, 6), rng.random()
    if style < 0.1:
        return np.eye(symbols)
    if style < 0.35:
        return np.eye(outputs)[rng.integers(outputs, size=symbols)]
    if style < 0.4:
        return np.tile(hard_distribution(rng, outputs), (symbols, 1))
    if style < 0.55 and earlier:
        old, nudge = earlier[rng.integers(len(earlier))], rng.choice([0, 1e-3, 1e-6])
        return (1 - nudge) * old + nudge * rng.dirichlet(np.ones(old.shape[1]), symbols)
    if style < 0.8:
        return rng.dirichlet(np.ones(outputs), symbols)
    return np.array([hard_distribution(rng, outputs) for _ in range(symbols)])


def hard_problem(seed, hypotheses=2):
    """One problem, with α from 1e-3 to 1e8 or ∞, and λ from 0 to 10."""
    rng = np.random.default_rng(seed)
    symbols, count = rng.integers(2, 8), rng.integers(1, 5)
    channels = []
    for _ in range(count):
        channels.append(hard_channel(rng, symbols, channels))
    distributions = np.array([hard_distribution(rng, symbols) for _ in range(hypotheses)])
    if rng.random() < 0.05:
        nudge = rng.choice([0, 1e-6, 1e-3])
        distributions[1] = (1 - nudge) * distributions[0] + nudge * distributions[1]
    alpha = np.inf if rng.random() < 0.2 else 10 ** rng.uniform(-3, 8)
    lam = 0 if rng.random() < 0.1 else 10 ** rng.uniform(rng.choice([-9, -3]), 1)
    a, b = hard_distribution(rng, count), hard_distribution(rng, count)
    return Problem(distributions, channels, a, b, alpha, lam)


def extreme_distribution(rng, size):
    """With probabilities down to the smallest float, and sometimes zeros."""
    p = rng.dirichlet(np.ones(size))
    hit = rng.random(size) < 0.5
    hit[rng.integers(size)] = False
    p[hit] = 10 ** rng.uniform(-rng.choice([40, 323.3]), -10, hit.sum()) * (rng.random(hit.sum()) < 0.85)
    return p / p.sum()


def extreme_problem(seed, hypotheses=2):
    """Gaussian sensors up to 35σ apart, or likelihood ratios up to the range of a float."""
    rng = np.random.default_rng([2, seed])
    count = rng.integers(1, 4)
    if rng.random() < 0.3:
        means = np.sort([0, *rng.uniform(0, 35, hypotheses - 1)])
        thresholds = [np.sort(rng.uniform(-1, means[-1] + 1, rng.integers(1, 3))) for _ in range(count)]
        problem = sensor_problem([norm(mean) for mean in means], thresholds)
    else:
        symbols = rng.integers(2, 6)
        channels = []
        for _ in range(count):
            is_extreme, outputs = rng.random() < 0.3, rng.integers(2, 5)
            rows = [extreme_distribution(rng, outputs) for _ in range(symbols)]
            channels.append(np.array(rows) if is_extreme else hard_channel(rng, symbols, channels))
        problem = Problem([extreme_distribution(rng, symbols) for _ in range(hypotheses)], channels)
    alpha = np.inf if rng.random() < 0.25 else 10 ** rng.uniform(-2, 5)
    lam = 0 if rng.random() < 0.1 else 10 ** rng.uniform(-4, 2.5)
    return problem.replace(a=hard_distribution(rng, count), b=hard_distribution(rng, count), alpha=alpha, lam=lam)
