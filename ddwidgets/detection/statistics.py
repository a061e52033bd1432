"""The test statistics, from counts. All are in nats for the whole sample: n times the paper's.

Test samples and one class's training samples share a candidate, so their joint fit splits in two: how far
the two sets of counts differ, which has a closed form, and how badly their sum fits the channels.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from ..exponents.programs import NO_RADIUS
from ..model.divergences import log_outputs, logarithm
from ..model.progress import tracked
from ..model.validation import Array
from ..solver.backends import solve_certified
from ..solver.program import Indices, Program, Statement, distinct

CHUNK_NUMBERS = 300_000  # in the solver's largest array; more would fall out of the cache
MANY_SYMBOLS = 24  # from here, a step of Newton's method costs as much as dozens of the EM algorithm
EM_STEPS = 100  # these halve the steps that Newton's method then needs; more gain little
LEAST_SHARE = 1e-30  # keeps an input that the EM algorithm is dropping from becoming subnormal, which is slow
FIT = Statement(goal="fit", sources=("observed",), terms=(("observed",), ("R",)))
PINNED_FIT = Statement(goal="fit", sources=("observed", "P"), terms=(("observed", "P"), ("R", "R")))

UNREAD = -1  # in place of an output, where a channel has no reading

Outputs = NDArray[np.int16]  # (rows, K): the position of each channel's output
Misfit = Callable[[Array], Array]  # `misfit` on given channels
Pin = tuple[Array, Array]  # a known distribution P, and the proportions b of its unlimited training


def distinct_rows(rows: Array) -> tuple[Array, Indices]:
    """The distinct entries along the first axis, and where each original one is among them."""
    first, which = distinct(rows)
    return rows[first], which


def tally(outputs: NDArray[np.integer], units: Indices, shape: tuple[int, int]) -> Array:
    """Counts (units, K, L) of (rows, K) outputs, given each row's unit and `shape` = (units, L)."""
    (count, width), channels = shape, outputs.shape[1]
    tables = np.empty((count, channels, width))
    stride = max(1, CHUNK_NUMBERS // max(1, len(outputs)))
    for start in range(0, channels, stride):
        part = outputs[:, start : start + stride]
        firsts = (units[:, None] * part.shape[1] + np.arange(part.shape[1])) * (width + 1) + 1  # UNREAD has a cell too
        found = np.bincount((firsts + part).ravel("K"), minlength=count * part.shape[1] * (width + 1))
        tables[:, start : start + stride] = found.reshape(count, -1, width + 1)[..., 1:]
    return tables


def shares(counts: Array) -> Array:
    """The types of (..., L) counts; zeros where there are no samples."""
    totals = counts.sum(-1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def fit(channels: Array, counts: Array, pinned: Pin | None = None) -> tuple[Array, Array]:
    """min over R of Σ_k N_k D(type_k ‖ R W_k) for (n, K, L) counts, and that R (n, M).

    With `pinned` = (P, b), R must agree with P on the channels that b uses, as unlimited training demands. Each is
    one vector, or one for each sample.
    """
    _, symbols, _ = channels.shape
    values, candidates = np.empty(len(counts)), np.empty((len(counts), symbols))
    stride = max(1, CHUNK_NUMBERS // max((symbols + 3) ** 2, 2 * counts[0].size))
    pins = [np.broadcast_to(own, (len(counts), own.shape[-1])) for own in pinned or ()]
    for start in tracked(range(0, len(counts), stride), "Fitting"):
        part = slice(start, start + stride)
        program = _fit_program(channels, counts[part], [own[part] for own in pins])
        warm = _warm_start(channels, counts[part]) if symbols >= MANY_SYMBOLS and not pins else None
        found = solve_certified(program, warm=warm)
        values[part] = found.value * counts[part].sum((1, 2))
        candidates[part] = found.candidates[0].T
    return values, candidates


def _warm_start(channels: Array, counts: Array) -> Array:
    """Near the best candidates, by the EM algorithm with Nesterov's momentum in their logarithms."""
    matrix, seen = np.hstack([*channels]), counts.reshape(len(counts), -1)
    last = ahead = np.full((len(seen), len(matrix)), 1 / len(matrix))
    for step in range(EM_STEPS):
        ratios = seen / np.maximum(ahead @ matrix, LEAST_SHARE)
        found = np.maximum(shares(ahead * (ratios @ matrix.T)), LEAST_SHARE)
        last, ahead = found, found * (found / last).clip(1 / 2, 2) ** (step / (step + 3))
    return np.vstack([np.ones(len(seen)), np.zeros(len(seen)), last.T])  # a fit's two terms have fixed shares


def _fit_program(channels: Array, counts: Array, pinned: list[Array]) -> Program:
    """The program of `fit`, for one sample."""
    types = np.where(counts.any(2, keepdims=True), shares(counts), channels.mean(1))
    log_types = logarithm(np.ascontiguousarray(types.transpose(1, 2, 0)))
    weights = np.ascontiguousarray(shares(counts.sum(2)).T)
    if not pinned:
        posterior = shares(channels.transpose(0, 2, 1))  # which inputs each output points to
        guess = np.ascontiguousarray(shares(np.tensordot(counts, posterior, 2)).T)
        return Program(FIT, guess[None], channels[..., None], weights[None], NO_RADIUS, log_observed=log_types[None])
    known, b = (own[:1].T if (own == own[0]).all() else own.T for own in pinned)  # the solver works on shared data once
    sources = np.stack([known, known])
    log_known = log_outputs(channels[..., None], sources)[0]
    return Program(
        PINNED_FIT,
        sources=sources,
        channels=channels[..., None],
        weights=np.stack(np.broadcast_arrays(weights, np.where(b > 0, np.inf, 0))),
        radius=NO_RADIUS,
        log_observed=np.stack(np.broadcast_arrays(log_types, log_known)),
    )


def misfit(channels: Array, counts: Array, pinned: Pin | None = None) -> Array:
    """The value of `fit` for (..., K, L) counts, with each distinct table solved once."""
    flat = counts.reshape(-1, *counts.shape[-2:])
    used = channels[flat.any((0, 2))]
    if not len(used) or (not pinned and is_unconstrained(used)):
        return np.zeros(counts.shape[:-2])
    if not pinned and are_equal(used) and is_unconstrained(used[:1]):  # the best fit is then the pooled type
        return _excess(counts, shares(counts.sum(-2, keepdims=True)))
    rows, which = distinct_rows(flat)
    is_kept = rows.any((0, 2)) | bool(pinned)  # a channel with no samples still pins
    return fit(channels[is_kept], rows[:, is_kept], pinned)[0][which].reshape(counts.shape[:-2])


def are_equal(channels: Array) -> bool:
    """Whether all are copies of one channel."""
    return bool((channels == channels[0]).all())


def is_unconstrained(channels: Array) -> bool:
    """Whether any types fit exactly, because each combination of outputs has an input that always gives it."""
    certain = channels[:, (channels.max(2) == 1).all(0)].argmax(2)
    return len(set(map(tuple, certain.T.tolist()))) == math.prod(np.count_nonzero(channels.any(1), axis=1).tolist())


def two_sample_g(one: Array, other: Array) -> Array:
    """Half the G statistic for two (..., K, L) tables having the same distribution on each channel."""
    pooled = shares(one + other)
    return _excess(one, pooled) + _excess(other, pooled)


def _excess(counts: Array, outputs: Array) -> Array:
    """Σ_k N_k D(type_k ‖ outputs_k), summed in terms that are each at least 0."""
    expected = outputs * counts.sum(-1, keepdims=True)
    return np.maximum((rel_entr(counts, expected) - (counts - expected)).sum((-1, -2)), 0)


def own_statistics(misfit_of: Misfit, test: Array, training: Array) -> Array:
    """(..., m): the joint fit of test counts (..., K, L) with each class's training counts (..., m, K, L)."""
    tested = test[..., None, :, :]
    return two_sample_g(tested, training) + misfit_of(tested + training)


def statistics(misfit_of: Misfit, test: Array, training: Array, classes: int | None = None) -> Array:
    """The paper's statistics, which add the other classes' misfits to those; or only the first `classes`."""
    joint = own_statistics(misfit_of, test, training[..., :classes, :, :])
    if classes == 1:
        return joint + misfit_of(training[..., 1:, :, :]).sum(-1, keepdims=True)
    return joint + misfit_of(training) @ (1 - np.eye(training.shape[-3]))[:, :classes]
