"""Run a batch in chunks, so that memory stays flat and long runs show their progress."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Batch, Chunk
from ..model.problem import Problem
from ..model.progress import task
from ..model.validation import InputError

CHUNK_NUMBERS = 800_000  # in a chunk's Newton systems and types; fewer waste calls, and more fall out of the cache
CHUNK_PROBLEMS = 2000  # past this, the overhead of a call no longer shows
SMALL_BLOCK, LARGE_BLOCK = 16_000, 4_000_000  # floats: glibc's first and last thresholds for mapping a block afresh


def binary_batch(name: str, problem: Problem, overrides: dict[str, ArrayLike]) -> Batch:
    """The batch for a quantity that is defined for two hypotheses only."""
    batch = Batch.of(problem, overrides)
    if batch.hypotheses != 2:
        raise InputError(
            f"distributions has {batch.hypotheses} hypotheses, but {name} compares two. "
            "Pass distributions=problem.distributions[[0, 1]] to pick a pair, or use rejection_exponents."
        )
    return batch


def sweep(batch: Batch, work: Callable[[Chunk], Sequence[np.ndarray]], effort: int = 1) -> list[np.ndarray]:
    """Apply `work`, whose results have the batch last, and return them with the batch's axes first.

    `effort` is the memory that one problem takes, relative to one f_α.
    """
    numbers = effort * _numbers_in_a_problem(batch)
    chunks = max(1, round(batch.size / min(CHUNK_NUMBERS / numbers, CHUNK_PROBLEMS)))
    stride = max(1, math.ceil(batch.size / chunks))  # equal chunks, so that the last is not small
    if batch.size * numbers > SMALL_BLOCK:
        # glibc hands big temporaries back to the system, and pays for the page faults again at every step,
        # until it has seen a bigger block freed. This block is never touched, so it costs nothing.
        np.empty(LARGE_BLOCK)
    results: list[np.ndarray] = []
    with task("Solving", batch.size) as progress:
        # An empty batch still needs its results' shapes, which one stand-in problem gives.
        for start in range(0, batch.size or 1, stride):
            stop = min(start + stride, batch.size)
            parts = work(batch.chunk(start, stop) if batch.size else batch.stand_in())
            results = results or [np.empty((batch.size, *x.shape[:-1]), x.dtype) for x in parts]
            for result, part in zip(results, parts, strict=True):
                result[start:stop] = part.transpose(-1, *range(part.ndim - 1))
            progress.advance(stop - start)
    return [result.reshape(batch.shape + result.shape[1:]) for result in results]


def _numbers_in_a_problem(batch: Batch) -> int:
    """About how many floats one f_α of this batch works on at a time."""
    count, symbols, outputs = batch.channel_shape
    _, channels, _, _, alpha, lam = batch.fields
    if channels.ndim > 3:
        return symbols * (symbols + 2 * count * outputs) + 8 * count * outputs
    has_equalities = alpha.max(initial=0) == np.inf or lam.min(initial=1) == 0
    order = 4 + (symbols if has_equalities else min(symbols, count * outputs))
    return order**2 + 8 * (count * outputs + symbols)
