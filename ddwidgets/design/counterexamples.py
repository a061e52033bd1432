"""A seeded search for problems whose best proportions are not a corner, against Conjecture 5."""

import sys
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from ..exponents.binary import f_alpha
from ..model.problem import Problem
from ..model.validation import Array, InputError, whole_number
from ..solver.program import CertificationError
from .proportions import best_proportions

GENERATIONS = 40
OFFSPRING = 32
QUEUED = 64
LEAST_GAIN = 1e-5


class Family(NamedTuple):
    """The sizes to search, and whether the channels' other rows are noisy. All are in the class V_I."""

    symbols: int
    outputs: int
    channels: int
    noisy: bool


def search_counterexamples(
    trials: int = 40,
    *,
    symbols: int = 3,
    outputs: int = 2,
    channels: int = 2,
    noisy: bool = False,
    seed: int = 0,
    executor: Executor | None = None,
    progress: bool = True,
) -> list[Problem]:
    """Problems in which mixing channels of the class V_I provably beats every corner.

    Each trial is a hill climb from its own seed, so the list is the same with any executor. Each problem
    comes at its best proportions, where f_α's lower bound passes every corner's upper bound by 1e-5.
    An interrupt returns what has been found so far.

    Args:
        trials: the number of hill climbs.
        symbols, outputs, channels: M, L and K.
        noisy: whether inputs beyond the L that V_I needs have noisy rows, or deterministic ones.
        executor: where to run the trials, such as a `ProcessPoolExecutor` or a Dask `Client`. Default: here.
    """
    trials = whole_number(trials, "trials", 0, 10**6)
    seed = whole_number(seed, "seed", 0, 2**63)
    symbols = whole_number(symbols, "symbols", 3, 16)
    family = Family(
        symbols,
        whole_number(outputs, "outputs", 2, symbols - 1),
        whole_number(channels, "channels", 2, 6),
        bool(noisy),
    )
    if hasattr(executor, "get_executor"):  # a Dask client, whose own futures are not the standard library's
        executor = executor.get_executor(pure=False)  # type: ignore[union-attr]
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError("executor has no submit method. Give a concurrent.futures.Executor or a Dask client.")
    found: dict[int, Problem] = {}
    running: dict[Future, int] = {}
    with tqdm(total=trials, unit="trial", disable=not progress, file=sys.stdout) as bar:

        def keep(number: int, problem: Problem | None) -> None:
            if problem is not None:
                found[number] = problem
            bar.set_postfix(found=len(found), refresh=False)
            bar.update()

        def collect(most: int) -> None:
            while len(running) > most:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    keep(running.pop(future), future.result())

        try:
            for number in range(trials):
                if executor is None:
                    keep(number, trial(family, seed, number))
                else:
                    running[executor.submit(trial, family, seed, number)] = number
                    collect(QUEUED)
            collect(0)
        except KeyboardInterrupt:
            for future, number in running.items():
                if future.done() and not future.cancelled() and future.exception() is None:
                    keep(number, future.result())
        finally:
            for future in running:
                future.cancel()
    return [found[number] for number in sorted(found)]


def trial(family: Family, seed: int, number: int) -> Problem | None:
    """One hill climb on the ratio of a well-mixed design's exponent to the best corner's."""
    rng = np.random.default_rng([seed, number])
    symbols, outputs, count, noisy = family
    for _ in range(20):  # repeated channels cannot gain from mixing
        spare = rng.integers(outputs, size=(count, symbols - outputs))
        rows = rng.permuted(np.column_stack([np.tile(np.arange(outputs), (count, 1)), spare + outputs]), axis=1)
        fixed = np.eye(outputs)[rows % outputs]
        if len(np.unique(fixed @ fixed.transpose(0, 2, 1), axis=0)) == count:
            break
    loose = (rows >= outputs)[..., None] & noisy
    parts = np.cumsum([2 * symbols, fixed.size, 2 * count, 1])
    corners = np.eye(count)[np.indices((count, count)).reshape(2, -1)]

    def decode(genes: Array) -> dict[str, Array]:
        table, noise, shares, alpha, lam = np.split(genes.clip(-4, 4), parts, axis=1)
        shares = 0.3 / count + 0.7 * softmax(shares.reshape(-1, 2, 1, count), -1)
        a, b = (np.concatenate([shares[:, i], np.tile(corners[i], (len(genes), 1, 1))], 1) for i in (0, 1))
        return {
            "distributions": softmax(table.reshape(-1, 1, 2, symbols), -1),
            "channels": np.where(loose, softmax(noise.reshape(-1, 1, *fixed.shape) + 3 * fixed, -1), fixed),
            "a": a,
            "b": b,
            "alpha": np.exp(alpha / 2),
            "lam": 0.01 * np.exp(lam / 2),
        }

    base = Problem(np.full((2, symbols), 1 / symbols), fixed)
    genes, score, step = np.zeros(parts[-1] + 1), -np.inf, 1.5
    try:
        for _ in range(GENERATIONS):
            brood = genes + step * rng.standard_normal((OFFSPRING, len(genes)))
            values = f_alpha(base, **decode(brood)).value  # type: ignore[arg-type]
            scores = (values[:, 0] / (values[:, 1:].max(1) + 0.02)).round(7)  # the offset shuns tiny exponents
            if scores.max() > score:
                genes, score = brood[scores.argmax()].clip(-4, 4), scores.max()
            else:
                step *= 0.7
        best = best_proportions(Problem(**{name: x[0, 0] for name, x in decode(genes[None]).items()}))
    except CertificationError:
        return None
    return best.problem if best.lower > best.corner.upper + LEAST_GAIN else None
