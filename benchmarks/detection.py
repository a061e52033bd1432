"""Importance sampling beside plain Monte Carlo, its coverage, and large inputs: `python -m benchmarks.detection`."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import ddwidgets as dd
from ddwidgets.errors.experiment import Conditions, Experiment

from .peer import timed

BINARY = dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05)


def monte_carlo(problem, n, draws=100_000):
    """The share of plain simulated experiments that raise a false alarm."""
    experiment = Experiment.of(Conditions.of(problem), n)
    counts = np.random.default_rng(0).multinomial(
        experiment.sizes, experiment.truth(0), (draws, *experiment.sizes.shape)
    )
    return np.mean(experiment.statistics(counts.astype(float)) > experiment.thresholds[0])


def rare_events():
    for name, problem, n in (
        ("one clear channel", dd.preset("gutman").replace(lam=0.2), 40),
        ("one clear channel", dd.preset("gutman").replace(lam=0.2), 350),
        ("three sensors", dd.preset("three sensors").replace(lam=0.08), 900),
    ):
        seconds, errors = timed(dd.sampled_errors, problem, n)
        plain, share = timed(monte_carlo, problem, n)
        needed = plain / 100_000 * 400 / errors.type_one.value
        print(f"{name}: {seconds:.2f} s for {errors}")
        print(f"  Monte Carlo: {share:g} in {plain:.2f} s; ±10% would take {needed:.0e} s")


def coverage():
    for name, problem, n, seeds in (
        ("binary", BINARY, 1400, 200),
        ("three sensors", dd.preset("three sensors").replace(alpha=1, lam=0.3), 30, 60),
        ("rare outputs", dd.Problem([[0.97, 0.02, 0.01], [0.2, 0.3, 0.5]], alpha=1, lam=0.3), 90, 60),
        ("near the largest statistic", dd.preset("three sensors").replace(alpha=1, lam=0.8), 42, 30),
    ):
        truth = dd.exact_errors(problem, n).error
        found = [dd.sampled_errors(problem, n, seed=seed).error for seed in range(seeds)]
        covered = np.mean([(x.log_lower <= truth.log) & (truth.log <= x.log_upper) for x in found], 0)
        print(f"coverage, {name}, {truth}: {covered.round(2)} of {seeds}")


def large_inputs(size=10_000_000):
    rng, detector = np.random.default_rng(0), dd.Detector([np.eye(4)] * 3)
    frame = pd.DataFrame(
        {name: rng.integers(top, size=size) for name, top in (("label", 2), ("channel", 3), ("symbol", 4))}
    )
    sequences = frame.symbol.to_numpy()[: size // 6 * 6].reshape(2, 3, -1)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "samples.csv", index=False)
        for name, data in (
            ("sequences", {"sequences": sequences}),
            ("DataFrame", {"training": frame}),
            ("CSV", {"training": path}),
        ):
            seconds = timed(detector.fit, **data)[0]
            tracemalloc.start()
            detector.fit(**data)
            print(f"{size:,} samples as {name}: {seconds:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    rare_events()
    large_inputs()
    coverage()
