"""best_proportions beside a grid and differential evolution: `python -m benchmarks.design`."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import differential_evolution

import ddwidgets as dd

from .peer import random_problem, timed


def grid(problem):
    """The best point of the finest regular grid on (a, b) that has at most 60,000 points."""
    count = len(problem.channels)
    for steps in range(1, 250):
        finer = list(combinations_with_replacement(range(count), steps))
        if len(finer) ** 2 > 60_000:
            break
        shares = np.eye(count)[finer].mean(1)
    return dd.f_alpha(problem, a=shares[:, None], b=shares).value.max()


def evolution(problem):
    """SciPy's default settings but for 200 generations, with each generation solved as one batch."""
    count = len(problem.channels)

    def loss(genes):
        shares = genes.T.reshape(-1, 2, count) ** 3 + 1e-300
        shares /= shares.sum(-1, keepdims=True)
        return -dd.f_alpha(problem, a=shares[:, 0], b=shares[:, 1]).value

    options = {"vectorized": True, "updating": "deferred", "polish": False, "maxiter": 200, "rng": 0}
    return -differential_evolution(loss, [(0, 1)] * 2 * count, **options).fun


if __name__ == "__main__":
    mixed = dd.preset("mixing wins")
    weak = np.random.default_rng(0).dirichlet([3, 3], (18, 3))
    for name, problem in {
        "K = 2, mixed optimum": mixed,
        "K = 3, random": random_problem(100, 4, 3, 3),
        "K = 20, random": random_problem(100, 8, 3, 20),
        "K = 20, mixed optimum": mixed.replace(channels=[*mixed.channels, *weak], a=None, b=None),
    }.items():
        seconds, best = timed(dd.best_proportions, problem, repeats=3)
        print(f"{name:22} {seconds:5.2f} s  {best.value:.6f} (+{best.upper - best.value:.0e})", end="")
        for rival in (grid, evolution):
            seconds, value = timed(rival, problem)
            print(f"  | {rival.__name__} {seconds:5.2f} s, short by {best.value - value:.0e}", end="")
        print()
