"""The time and the longest silence of every public function, at an ordinary size and at ten times that.

Run `python -m benchmarks.latency`, with the names of some functions to time only those. A call that is still running
after `PATIENCE` is interrupted at its next sign of life, which shows that it can be.
"""

import inspect
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm

import ddwidgets as dd
from ddwidgets.model.progress import shown_by

from .peer import random_problem

PATIENCE = 10  # seconds
LONGEST_SILENCE = 2
ON_BATCHES = ["f_alpha", "bayes_exponent", "g_alpha", "hoeffding_exponent", "alpha_0", "chernoff_limit", "stein_limit"]


def readings(rows, columns, seed=0):
    """Gaussian columns, each of which shifts by up to 0.8σ in the worn class."""
    rng = np.random.default_rng(seed)
    is_worn = rng.random(rows) < 0.5
    values = rng.normal(size=(rows, columns)) + np.outer(is_worn, rng.uniform(0, 0.8, columns))
    return pd.DataFrame(values).add_prefix("c").assign(state=np.where(is_worn, "worn", "ok"))


def on_problems(scale):
    """Ten times the size is ten times the batch, the channels' entries, the pairs of classes or the types."""
    shape, classes = {1: ((6, 4, 2), 3), 10: ((16, 8, 4), 8)}[scale]
    two, many = random_problem(0, *shape), random_problem(0, 6, 4, 2, classes)
    rng, symbols = np.random.default_rng(0), 50 * scale
    tables = rng.dirichlet(np.ones(6), (2, 1000 * scale))
    batch = {"distributions": tables.swapaxes(0, 1)}
    fine = dd.Problem(rng.dirichlet(np.ones(20 * scale), 2), alpha=2)
    return (
        {name: partial(getattr(dd, name), random_problem(0, 6, 4, 2), **batch) for name in ON_BATCHES}
        | {
            "required_alpha": partial(dd.required_alpha, two, share=0.9, lam=two.lam * np.linspace(0.1, 1, 20 * scale)),
            "rejection_exponents": partial(dd.rejection_exponents, many, alpha=np.geomspace(1, 100, 200)),
            "lambda_0": partial(dd.lambda_0, many, a=rng.dirichlet(np.ones(2), 200)),
            "sensitivities": partial(dd.sensitivities, two),
            "cvxpy_problem": partial(dd.cvxpy_problem, two),
            "best_proportions": partial(dd.best_proportions, two),
            "best_proportions, rejection": partial(dd.best_proportions, many, "rejection_exponents"),
            "best_quantizer": partial(dd.best_quantizer, fine, 4),
            "search_counterexamples": partial(dd.search_counterexamples, 3 * scale),
            "exact_errors": partial(dd.exact_errors, dd.preset("gutman").replace(alpha=1), {1: 50, 10: 90}[scale]),
            "exact_errors, level": partial(dd.exact_errors, dd.preset("gutman"), {1: 4, 10: 13}[scale], level=0.05),
            "sampled_errors": partial(dd.sampled_errors, two, 300),
            "sampled_errors, level": partial(dd.sampled_errors, two.replace(b=np.eye(shape[2])[0]), 100, level=0.05),
            "sampled_errors, classes": partial(dd.sampled_errors, many, 300),
            "approximate_errors": partial(dd.approximate_errors, two, np.arange(10, 210), level=0.05),
            "approximate_errors, classes": partial(dd.approximate_errors, many, np.arange(10, 1010, 20)),
            "normal_approximation": partial(dd.normal_approximation, two, np.arange(1, 1000), 0.1),
            "roc": partial(dd.roc, two, 100),
            "sensors_needed": partial(dd.sensors_needed, two, 0.01, 0.01),
            "sensors_needed, level": partial(dd.sensors_needed, two, 0.05, 0.05, level=0.05),
            "sensors_needed, classes": partial(dd.sensors_needed, many, 0.05, 0.05),
            "best_proportions_at": partial(dd.best_proportions_at, two, 100),
            "best_levels_at": partial(dd.best_levels_at, fine, 100),
            "kl": partial(dd.kl, *tables),
            "renyi": partial(dd.renyi, *tables, 0.5),
            "gjs": partial(dd.gjs, *tables, 2),
            "chernoff_information": partial(dd.chernoff_information, *tables),
            "sensor_problem": partial(dd.sensor_problem, [norm(), norm(1)], [np.linspace(-2, 3, 5 * scale)]),
            "preset": partial(dd.preset, "three sensors"),
            "identity": partial(dd.identity, symbols),
            "quantizer": partial(dd.quantizer, np.arange(symbols) % 4),
            "threshold_quantizer": partial(dd.threshold_quantizer, symbols, [10, 20]),
            "in_class_vi": partial(dd.in_class_vi, np.eye(symbols)),
        }
        | {
            name: partial(getattr(dd, name), symbols, 0.1)
            for name in ("erasure_channel", "randomised_response", "symmetric_channel", "z_channel")
        }
    )


def on_data(scale):
    """Ten times the size is ten times the rows, or the channels' entries."""
    table, rng = readings(2000 * scale, 30), np.random.default_rng(0)
    sensors = partial(dd.from_readings, table, "state")
    shared = sensors()
    six = random_problem(0, *{1: (16, 8, 2), 10: (32, 16, 6)}[scale], 6)
    outputs, is_trained = six.output_distributions, np.arange(len(six.a)) % 2
    training, test = rng.multinomial(300 * is_trained, outputs), rng.multinomial(50 * (1 - is_trained), outputs[0])
    return {
        "read_table": partial(dd.read_table, table.to_csv(index=False).encode()),
        "from_readings": sensors,
        "from_readings, cut by labels": partial(sensors, cuts="labels"),
        "Sensors.ranking": sensors().ranking,
        "Sensors.best": sensors().best,
        "Sensors.problem": partial(getattr, shared.best(4), "problem"),
        "Sensors.counts": partial(shared.counts, table, size=20),
        "Sensors.held_out_exponent": partial(shared.best(4).held_out_exponent, 50),
        "Sensors.held_out_errors": shared.held_out_errors,
        "sensors_needed, table": partial(dd.sensors_needed, shared.best(4), 0.05, 0.05),
        "Detector.fit": partial(dd.Detector([np.eye(4)]).fit, sequences=rng.integers(4, size=(2, 1, 10**6 * scale))),
        "Detector.decide, windows": partial(shared.detector().decide, shared.counts(table, size=20)),
        "Detector.decide, untrained": partial(dd.Detector(six.channels).fit(training).decide, test),
    }


def watched(call):
    """Seconds of processor time, the longest silence by the clock, and how the call ended."""
    moments, ending, start = [time.monotonic()], "", time.process_time()

    def display(text):
        if not text.startswith("Working"):  # work outside any task shows only to a caller that listens, as this does
            moments.append(time.monotonic())
        if time.monotonic() - moments[0] > PATIENCE:
            nonlocal ending
            ending = "interrupted"
            raise KeyboardInterrupt

    try:
        with shown_by(display):
            call()
    except KeyboardInterrupt:
        if not ending:
            raise
    except dd.InputError as error:
        ending = f"refused: {error}"
    return time.process_time() - start, np.diff([*moments, time.monotonic()]).max(), ending


if __name__ == "__main__":
    for scale in (1, 10):
        calls = on_problems(scale) | on_data(scale)
        if missing := [name for name in dd.__all__ if inspect.isfunction(getattr(dd, name)) and name not in calls]:
            print("Not timed:", *missing)
        print(f"{f'At {scale} times the ordinary size':<32}seconds  silence")
        for name, call in calls.items():
            if not sys.argv[1:] or name.split(",")[0] in sys.argv[1:]:
                seconds, silence, ending = watched(call)
                print(
                    f"{name:<32}{seconds:7.2f}{silence:9.2f}", "!" * int(silence > LONGEST_SILENCE), ending, flush=True
                )
