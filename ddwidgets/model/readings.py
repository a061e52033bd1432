"""A problem's symbols as positions on a line, which thresholds cut."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from .channels import threshold_quantizer
from .densities import Density
from .editing import with_channel
from .problem import Problem
from .sensors import cell_probabilities, cells, named_edges, threshold_list
from .validation import Array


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
