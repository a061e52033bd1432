"""Problems whose symbols are the cells that thresholds cut from a line, and moving those thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from . import limits
from . import validation as check
from .alignment import Nested, named_items
from .channels import threshold_quantizer
from .densities import Density
from .editing import with_channel
from .names import CHANNELS, HYPOTHESES
from .problem import Problem
from .validation import Array, InputError


def threshold_list(value: Nested, field: str) -> Array:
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


def cells(thresholds: Nested) -> tuple[Array, list[Array], list[str]]:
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


def sensor_problem(densities: Nested, thresholds: Nested, **fields: Nested) -> Problem:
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


@dataclass(frozen=True)
class Readings:
    """With `densities`, the symbols are cells of the real line. Without, symbol x lies at position x."""

    problem: Problem
    densities: tuple[Density, ...] | None

    @staticmethod
    @lru_cache(maxsize=8)
    def of(problem: Problem, densities: tuple[Density, ...] | None) -> "Readings":
        """Use some densities if the problem was cut from them."""
        edges = named_edges(problem) if densities else None
        if densities is None or edges is None or not all(map(_is_monotone, problem.channels)):
            return Readings(problem, None)
        is_cut = np.allclose(cell_probabilities(densities, edges), problem.distributions, rtol=1e-9, atol=0)
        return Readings(problem, densities if is_cut else None)

    def unquantized(self) -> "Readings":
        """The same line, α and λ with no thresholds on it, which is equal however the thresholds move."""
        table = np.ones((len(self.problem.hypotheses), 1)) if self.densities else self.problem.distributions
        return Readings(Problem(table, alpha=self.problem.alpha, lam=self.problem.lam), self.densities)

    @cached_property
    def edges(self) -> Array:
        """The positions between the problem's neighbouring symbols."""
        edges = named_edges(self.problem) if self.densities else None
        return np.arange(len(self.problem.symbols) - 1) + 0.5 if edges is None else edges

    def thresholds(self, k: int) -> Array | None:
        """Where channel k changes its output, or None if it is not a threshold quantizer."""
        channel = self.problem.channels[k]
        return self.edges[np.diff(channel.argmax(1)) > 0] if _is_monotone(channel) else None

    def cut(self, k: int, thresholds: Array) -> Problem:
        """The problem in which channel k has these thresholds."""
        problem = self.problem
        if self.densities is None:
            channel = threshold_quantizer(len(problem.symbols), threshold_list(thresholds, "thresholds"))
            return with_channel(problem, k, channel, None)
        edges, channels, names = cells([thresholds if j == k else self.thresholds(j) for j in range(len(problem.a))])
        table = cell_probabilities(self.densities, edges)
        kept = {"hypotheses": problem.hypotheses, "channel_names": problem.channel_names}
        return problem.replace(distributions=table, channels=channels, symbols=names, **kept)

    def outputs(self, thresholds: Array) -> Array:
        """The output distributions (n, m, L) for sorted (n, L − 1) thresholds."""
        if self.densities:
            return cell_probabilities(self.densities, thresholds)
        levels = (np.arange(len(self.problem.symbols))[:, None] > thresholds[:, None]).sum(-1)
        return self.problem.distributions @ np.eye(thresholds.shape[1] + 1)[levels]


def _is_monotone(channel: Array) -> bool:
    return bool((channel.max(1) == 1).all() and (np.diff(channel.argmax(1)) >= 0).all())
