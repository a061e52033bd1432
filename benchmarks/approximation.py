"""`approximate_errors` against exact or sampled errors, and its speed: `python -m benchmarks.approximation`.

Name some families to run only those.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import ddwidgets as dd
from ddwidgets.errors.exact import effort
from ddwidgets.errors.experiment import Conditions, Experiment

from .peer import timed, unit

FACTOR = 1.6
FAMILIES = {
    "plain": 240,
    "unlimited training": 60,
    "zeros": 60,
    "zero exponent": 30,
    "level": 90,
    "drift": 45,
    "three classes": 60,
    "few counts": 400,
    "few counts at a level": 300,
    "few counts with rejection": 200,
}


def random_channel(rng, symbols):
    kind, outputs = rng.integers(4), rng.integers(2, 5)
    if kind == 0:
        return dd.symmetric_channel(symbols, rng.choice([0, 0.05, 0.2]))
    if kind == 1:
        return dd.quantizer(rng.permutation(symbols) % min(outputs, symbols))
    return rng.dirichlet(np.full(outputs, rng.choice([0.5, 1])), symbols)


def few_counts(family, rng):
    """Two or three symbols on a clear channel and 6 to 60 test samples, so that whole counts matter."""
    symbols, n = rng.choice([2, 2, 3]), int(np.exp(rng.uniform(np.log(6), np.log(60))))
    alpha = rng.choice([np.inf, 1, rng.uniform(0.5, 4)])
    lam = np.exp(rng.uniform(np.log(0.5), np.log(15))) / n
    problem = dd.Problem(rng.dirichlet(np.full(symbols, 2), 2), alpha=alpha, lam=lam)
    if family.endswith("level"):
        return problem, n, {"level": rng.choice([0.2, 0.05, 0.01])}
    return problem, n, {"rule": rng.choice(["unnikrishnan", "gutman-m-ary"])} if family.endswith("rejection") else {}


def random_case(family, seed):
    """A problem with 2 to 6 symbols and 1 to 3 channels, an n at which nλ is 4, 10 or 30, and the conditions."""
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    if family.startswith("few counts"):
        return few_counts(family, rng)
    while True:
        symbols, count = rng.integers(2, 7), rng.integers(1, 4)
        table = rng.dirichlet(np.full(symbols, rng.choice([1, 3])), 3 if family == "three classes" else 2)
        if family == "zeros":
            table[rng.integers(2), rng.integers(symbols)] = 0
        a, b = rng.dirichlet(np.full(count, 3), 2)
        alpha = np.inf if family == "unlimited training" else np.exp(rng.uniform(np.log(0.5), np.log(30)))
        channels = [random_channel(rng, symbols) for _ in range(count)]
        problem = dd.Problem(table / table.sum(1, keepdims=True), channels, a, b, alpha)
        separation = min(1, dd.g_alpha(problem, distributions=problem.distributions[:2]).value)
        lam = separation * (rng.uniform(1, 2) if family == "zero exponent" else rng.uniform(0.03, 0.6))
        if lam > 1e-4:
            break
    depth, conditions = rng.choice([4, 10, 30]), {}
    if family == "level":
        depth, conditions = 4, {"level": rng.choice([0.05, 0.01, 1e-3])}
    if family == "drift":
        conditions = {"truth": 0.9 * problem.distributions + 0.1 * rng.dirichlet(np.ones(symbols), 2)}
    return problem.replace(lam=lam), int(np.ceil(depth / lam)), conditions


def measured(case):
    problem, n, conditions = random_case(*case)
    if effort(Experiment.of(Conditions.of(problem, conditions), n)) < 0.01:
        return dd.exact_errors(problem, n, **conditions)
    precision = 0.2 if "level" in conditions else 0.1  # each threshold of a level takes a simulation
    return dd.sampled_errors(problem, n, precision=precision, samples=60_000, progress=False, **conditions)


def compare(cases, truths):
    """A row for each probability that is known to ±30%, or known to be 0."""
    rows = []
    for case, truth in zip(cases, truths, strict=True):
        problem, n, conditions = random_case(*case)
        found = dd.approximate_errors(problem, n, **conditions)
        is_binary = len(problem.hypotheses) == 2 and "rule" not in conditions
        parts = [("wrong answer", found.error, truth.error), ("rejection", found.rejection, truth.rejection)]
        for name, ours, theirs in parts[: 2 - is_binary]:
            for j in range(len(problem.hypotheses)):
                kind = ("false alarm", "miss")[j] if is_binary else name
                is_known = theirs.log_upper[j] == -np.inf or theirs.log_upper[j] < theirs.log[j] + np.log(1.3)
                gap = 0 if ours.log[j] == theirs.log[j] else ours.log[j] - theirs.log[j]
                rows.append((*case, kind, n, theirs.log[j], gap, is_known, bool(ours.doubtful[j])))
    table = pd.DataFrame(rows, columns=["family", "seed", "kind", "n", "log", "gap", "known", "flagged"])
    return table.assign(within=table.gap.abs() <= np.log(FACTOR))


def report(table):
    print(f"{len(table)} probabilities; {(~table.known).sum()} could not be sampled to ±30%, and are left out")
    table = table[table.known]
    shares = table.assign(unflagged_within=table.within.where(~table.flagged).astype(float))
    groups = shares.groupby(["family", "kind"], sort=False)
    print(groups[["within", "flagged", "unflagged_within"]].mean().round(3).assign(size=groups.size()).to_string())
    trusted, missed = table[~table.flagged], table[~table.within]
    print(
        f"within a factor of {FACTOR}: {table.within.mean():.1%}; median factor {np.exp(table.gap.abs().median()):.2f}"
    )
    print(f"flagged: {table.flagged.mean():.1%} of all, and {missed.flagged.mean():.1%} of the {len(missed)} misses")
    print(f"not flagged: {trusted.within.mean():.1%} within; worst factor {np.exp(trusted.gap.abs().max()):.1f}")


def speed():
    sizes, peer = np.geomspace(10, 5000, 200).round(), unit()
    three = dd.preset("three sensors")
    for name, problem, conditions in (
        ("three sensors", three, {}),
        ("one clear channel", dd.preset("gutman"), {}),
        ("three sensors at a level", three, {"level": 0.05}),
        ("three classes", dd.preset("three classes"), {}),
    ):
        seconds = timed(dd.approximate_errors, problem, sizes, repeats=9, **conditions)[0]
        print(f"200 sizes, {name}: {seconds / peer:.1f} peer solves")


if __name__ == "__main__":
    if not sys.argv[1:]:
        speed()
    cases = [(family, 1000 + i) for family in sys.argv[1:] or FAMILIES for i in range(FAMILIES[family])]
    with ProcessPoolExecutor(2) as pool:
        report(compare(cases, list(pool.map(measured, cases))))
