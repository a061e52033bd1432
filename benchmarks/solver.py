"""Throughput of the solver against the peer: `python -m benchmarks.solver`."""

from itertools import combinations

import numpy as np

import ddwidgets as dd

from .peer import Peer, random_problem, timed

SEEDS = range(100, 107)


def report(name, rows):
    ours, theirs, gaps = np.array(rows).T
    ratios = theirs / ours
    print(
        f"{name:30} {1e6 * np.median(ours):8.1f} µs  peer {1e3 * np.median(theirs):6.2f} ms  "
        f"ratio {np.median(ratios):6.1f} ({ratios.min():.1f} to {ratios.max():.1f})  differ by {gaps.max():.0e}"
    )


def compare(seed, sizes, points, hypotheses=2):
    """Seconds a point for us and for the peer, and the largest difference in value."""
    problem = random_problem(seed, *sizes, hypotheses)
    a, b = np.random.default_rng(seed).dirichlet(np.ones(sizes[2]), (2, points))
    if hypotheses == 2:
        quantity, peers = dd.f_alpha, [Peer(problem)]
    else:
        roles = [(j, *pair) for j in range(hypotheses) for pair in combinations(range(hypotheses), 2)]
        quantity, peers = dd.rejection_exponents, [Peer(problem, role) for role in roles]
    shares = {"a": a, "b": b} if points > 1 else {"a": a[0], "b": b[0]}
    ours, result = timed(quantity, problem, **shares, repeats=5 if points > 1 else 50)
    sample = np.arange(40 if hypotheses == 2 else 8) % points
    theirs, values = timed(lambda: [[peer(a[i], b[i]) for peer in peers] for i in sample])
    mine = result.value.reshape(points, -1)[sample]
    values = np.reshape(values, (*mine.shape, -1)).min(-1)
    return ours / points, theirs / len(sample), np.nanmax(np.abs(values - mine))


def own_time(seed, sizes, points=1000):
    """Seconds a point in a sweep."""
    a, b = np.random.default_rng(seed).dirichlet(np.ones(sizes[2]), (2, points))
    return timed(dd.f_alpha, random_problem(seed, *sizes), a=a, b=b, repeats=3)[0] / points


if __name__ == "__main__":
    for sizes in ((4, 3, 3), (16, 4, 8), (64, 4, 4)):
        report(f"f_alpha, 1,000 at {sizes}", [compare(seed, sizes, 1000) for seed in SEEDS])
    small, large = (np.median([own_time(seed, (symbols, 4, 4)) for seed in SEEDS]) for symbols in (64, 512))
    print(f"f_alpha, 1,000 at (512, 4, 4)  {1e6 * large:8.1f} µs, or {large / small:.1f} times M = 64")
    report("f_alpha, one at (4, 3, 3)", [compare(seed, (4, 3, 3), 1) for seed in SEEDS])
    report("rejection, m = 3, 300 points", [compare(seed, (4, 3, 3), 300, 3) for seed in SEEDS])
