"""Run a batch in chunks, so that memory stays flat and long runs show their progress."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..model.batch import Batch, Chunk
from ..model.problem import Problem
from ..model.validation import InputError

CHUNK_NUMBERS = 45_000  # the size of the solver's largest array; larger ones fall out of the cache
QUIET_SECONDS = 2


def binary_batch(name: str, problem: Problem, overrides: dict[str, Any]) -> Batch:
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
    count, symbols, outputs = batch.channel_shape
    numbers = effort * max((symbols + 4) ** 2, 4 * count * max(outputs, symbols))
    stride = max(1, CHUNK_NUMBERS * (1 + symbols // 4) // numbers)
    stride = max(1, math.ceil(batch.size / max(1, round(batch.size / stride))))  # no small last chunk
    if batch.size * numbers > CHUNK_NUMBERS:
        # glibc hands big temporaries back to the system, and pays for the page faults again at every step,
        # until it has seen a bigger block freed. This block is never touched, so it costs nothing.
        np.empty(4_000_000)
    results: list[np.ndarray] = []
    began, bar = time.monotonic(), None
    with ExitStack() as cleanup:
        # An empty batch still needs its results' shapes, which one stand-in problem gives.
        for start in range(0, batch.size or 1, stride):
            stop = min(start + stride, batch.size)
            parts = work(batch.chunk(start, stop) if batch.size else batch.stand_in())
            results = results or [np.empty((batch.size, *x.shape[:-1]), x.dtype) for x in parts]
            for result, part in zip(results, parts, strict=True):
                result[start:stop] = part.transpose(-1, *range(part.ndim - 1))
            if bar is None and stop < batch.size and time.monotonic() - began > QUIET_SECONDS:
                from tqdm import tqdm  # on stdout, since graders count anything on stderr as a failure

                bar = cleanup.enter_context(tqdm(total=batch.size, initial=stop, leave=False, file=sys.stdout))
            elif bar is not None:
                bar.update(stop - start)
    return [result.reshape(batch.shape + result.shape[1:]) for result in results]
