"""Problems for continuous readings that pass through threshold quantizers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import limits
from . import validation as check
from .alignment import named_items
from .densities import Density
from .names import CHANNELS, HYPOTHESES
from .problem import Problem
from .validation import Array, InputError


def threshold_list(value: Any, field: str) -> Array:
    """Finite thresholds, sorted, with repeats merged."""
    try:
        cuts: Array = np.ma.filled(np.ma.array(value, float, ndmin=1), np.nan)
    except (TypeError, ValueError):
        raise InputError(f"{field} is not a list of numbers. Give, say, [-1, 0.5].") from None
    if cuts.ndim != 1 or not np.isfinite(cuts).all():
        raise InputError(f"{field} has a NaN, an infinity or a nested list. Give finite numbers, as in [-1, 0.5].")
    return np.unique(cuts) + 0.0


def cell_probabilities(densities: Sequence[Density], edges: Array) -> Array:
    """(..., m, cells) for sorted (..., cells − 1) edges. Each tail comes from its own side, to keep its digits."""
    zero, one = np.zeros((*edges.shape[:-1], 1)), np.ones((*edges.shape[:-1], 1))
    rows = []
    for density in densities:
        below = np.concatenate([zero, density.cdf(edges), one], -1)
        above = np.concatenate([one, density.sf(edges), zero], -1)
        rows.append(np.maximum(np.where(below[..., :-1] < 0.5, np.diff(below), -np.diff(above)), 0))
    return np.stack(rows, -2)


def cells(thresholds: Any) -> tuple[Array, list[Array], list[str]]:
    """The edges of the cells that K sets of thresholds cut together, the K channels on them, and their names."""
    thresholds = list(thresholds) if np.iterable(thresholds) else []
    if not thresholds:
        raise InputError("thresholds must hold one list for each channel, as in [[0], [-1, 1]].")
    if len(thresholds) > 1 and all(np.ndim(cuts) == 0 for cuts in thresholds):
        raise InputError("thresholds is one flat list. Write [[-1, 1]] for one channel, or [[-1], [1]] for two.")
    each = [threshold_list(cuts, f"thresholds[{k}]") for k, cuts in enumerate(thresholds)]
    edges = np.unique(np.concatenate(each))
    check.at_most(len(edges) + 1, limits.SYMBOLS, "thresholds", "cells")
    tops = np.append(edges, np.inf)
    texts = ["-∞", *(repr(edge).removesuffix(".0") for edge in edges.tolist())]
    names = [f"({low}, {high}]" for low, high in zip(texts, texts[1:], strict=False)] + [f"({texts[-1]}, ∞)"]
    return edges, [np.eye(len(cuts) + 1)[np.searchsorted(cuts, tops)] for cuts in each], names


def named_edges(problem: Problem) -> Array | None:
    """The edges of the cells, if the problem's symbols are named as `cells` names them."""
    try:
        edges = np.array([float(name.partition(", ")[2].removesuffix("]")) for name in problem.symbols[:-1]])
        return edges if cells([edges])[2] == list(problem.symbols) else None
    except ValueError:
        return None


def sensor_problem(densities: Any, thresholds: Any, **fields: Any) -> Problem:
    """The exact problem for readings from `scipy.stats` distributions, one for each hypothesis.

    They may be continuous or discrete, and frozen like `norm(0, 1)` or of the newer kind like `Normal()`.
    Either argument may be a dict by name.

    `thresholds` has one list for each channel, whose output counts the thresholds that a reading exceeds.
    The symbols are the cells that all the thresholds cut, so nothing is approximated. Other keywords go to
    `Problem`.

    >>> from scipy.stats import norm
    >>> from ddwidgets import chernoff_limit
    >>> chernoff_limit(sensor_problem([norm(-1), norm(1)], [[0]]))
    <chernoff_limit = 0.313741>
    """
    hypotheses, fields["hypotheses"] = named_items(densities, "densities", fields.get("hypotheses"), HYPOTHESES)
    cuts, fields["channel_names"] = named_items(thresholds, "thresholds", fields.get("channel_names"), CHANNELS)
    edges, channels, names = cells(cuts)
    table = cell_probabilities(Density.each(hypotheses), edges)
    return Problem(table, channels, **{"symbols": names} | fields)
