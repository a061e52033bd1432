"""False alarms and power of a detector at a level, on readings in time order: `python -m benchmarks.dependence`."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import norm

import ddwidgets as dd

RUNS = 600
CUTS = norm.ppf([0.5, 0.8])


def markov(repeat, rng, size):
    """Each reading repeats the last with some chance. All sources have mean 0 and variance 1."""
    is_fresh = np.append(True, rng.random(size - 1) >= repeat)
    return rng.normal(size=size)[np.flatnonzero(is_fresh)[np.cumsum(is_fresh) - 1]]


def autoregressive(rho, rng, size, noise=0):
    smooth = lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=size), zi=[rho * rng.normal()])[0]
    return np.sqrt(1 - noise) * smooth + np.sqrt(noise) * rng.normal(size=size)


def periodic(period, rng, size):
    return 1.2 * np.sin(2 * np.pi * ((np.arange(size) + rng.integers(period)) / period + 0.2)) + np.sqrt(
        0.28
    ) * rng.normal(size=size)


SOURCES = {
    "independent": partial(markov, 0),
    **{f"repeats {chance}": partial(markov, chance) for chance in (0.1, 0.3, 0.6, 0.9)},
    **{f"AR {rho}": partial(autoregressive, rho) for rho in (-0.8, 0.5, 0.9, 0.98)},
    "AR 0.95 in noise": partial(autoregressive, 0.95, noise=0.7),
    **{f"period {period}": partial(periodic, period) for period in (2, 24, 150, 700)},
}


def as_counts(rng, source, n, trained, shift):
    seen, new = (
        np.bincount(np.searchsorted(CUTS, x), minlength=3) for x in (source(rng, trained), source(rng, n) + shift)
    )
    return dd.Detector([np.eye(3)]).fit([[seen]]).decide([new])


def as_sequences(rng, source, n, trained, shift):
    seen, new = np.searchsorted(CUTS, source(rng, trained)), np.searchsorted(CUTS, source(rng, n) + shift)
    return dd.Detector([np.eye(3)]).fit(sequences=[[seen]]).decide(sequences=[new])


def on_untrained_channel(rng, source, n, trained, shift):
    seen, new = np.searchsorted(CUTS, source(rng, trained)), np.searchsorted(CUTS, source(rng, n) + shift)
    return dd.Detector([np.eye(3)] * 2).fit(sequences=[[seen, []]]).decide(sequences=[[], new])


def as_table(rng, source, n, trained, shift, every_column=False):
    """Four columns that read one source, each with noise of its own."""
    seen, new = (
        pd.DataFrame(source(rng, size)[:, None] + move + 0.5 * rng.normal(size=(size, 4)))
        for size, move in ((trained, 0), (n, shift))
    )
    sensors = dd.from_readings(seen, None, dict.fromkeys(seen, 3), every_column=every_column)
    return sensors.detector().decide(sensors.counts(new))


ROUTES = {
    "counts": as_counts,
    "sequences": as_sequences,
    "untrained": on_untrained_channel,
    "table": as_table,
    "every column": partial(as_table, every_column=True),
}


def alarm_rate(cell):
    source, route, n, trained, shift = cell
    rng = np.random.default_rng(0)
    return np.mean([ROUTES[route](rng, SOURCES[source], n, trained, shift) != 0 for _ in range(RUNS)])


def recording_alarms(recordings, shift, runs=RUNS):
    """Each recording has an offset of its own, and a length of its own. The test sample is one more."""
    rng, alarms = np.random.default_rng(0), []
    for _ in range(runs):
        lengths = rng.integers(30, 300, recordings + 1)
        run = np.repeat(np.arange(recordings + 1), lengths)
        symbols = np.searchsorted(CUTS, rng.normal(0.3 * rng.normal(size=len(lengths))[run] + shift * (run == 0)))
        detector = dd.Detector([np.eye(3)]).fit(sequences=[[symbols[run > 0]]], groups=[run[run > 0]])
        alarms.append(detector.decide(sequences=[symbols[run == 0]]) != 0)
    return alarms


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for title, *sizes in (("false alarms", 200, 400, 0), ("false alarms", 40, 1000, 0), ("power", 200, 400, 0.3)):
            rates = list(pool.map(alarm_rate, [(*pair, *sizes) for pair in product(SOURCES, ROUTES)]))
            table = pd.DataFrame(100 * np.reshape(rates, (len(SOURCES), -1)), list(SOURCES), list(ROUTES))
            print(f"{title} in %, n = {sizes[0]}, N = {sizes[1]}\n{table.round(1)}", flush=True)
        cells = list(product((3, 8, 30, 100), (0, 1.2)))
        for (recordings, shift), alarms in zip(
            cells, pool.map(recording_alarms, *zip(*cells, strict=True)), strict=True
        ):
            print(f"{recordings} recordings, shift {shift}: {np.mean(alarms):.1%}")
