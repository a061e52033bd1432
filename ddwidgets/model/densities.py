"""One face for SciPy's distributions: frozen or of the newer classes, continuous or discrete."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .validation import ARITHMETIC_ERROR, Array, InputError


class Density:
    """The law of a reading. `source` is SciPy's object."""

    def __init__(self, source: Any, field: str = "density") -> None:
        self.source = source
        self._field = field
        try:
            self._sf = getattr(source, "sf", None) or source.ccdf
            self._quantile = getattr(source, "ppf", None) or source.icdf
            median = np.asarray(self._quantile(0.5), float)
        except (AttributeError, TypeError):
            raise InputError(
                f"{field} is not one distribution with all its parameters. Give, say, norm(0, 1) or Normal()."
            ) from None
        if median.ndim or np.isnan(median):
            raise InputError(f"{field} gives NaN, or several distributions. Check its parameters.")
        self.median = float(median)
        self.discrete = hasattr(source, "pmf") and bool(source.pmf(median) > 0)
        self._on_lattice = self.discrete and not hasattr(getattr(source, "dist", source), "xk")

    @classmethod
    def each(cls, sources: Iterable[Any]) -> tuple["Density", ...]:
        """The laws of the argument `densities`."""
        return tuple(x if isinstance(x, cls) else cls(x, f"densities[{j}]") for j, x in enumerate(sources))

    def cdf(self, x: Array) -> Array:
        """The chance of a reading of at most x."""
        return self._checked(self.source.cdf(self._support_below(x)))

    def sf(self, x: Array) -> Array:
        """The chance of a reading above x, with all its digits far out in the tail."""
        return self._checked(self._sf(self._support_below(x)))

    def quantile(self, chance: ArrayLike) -> Array:
        """The inverse of `cdf`."""
        return np.asarray(self._quantile(np.asarray(chance)), float)

    def _support_below(self, x: Array) -> Array:
        """Between their values, some of SciPy's discrete laws give NaN and others interpolate. Step down to one."""
        return self.median + np.floor(x - self.median + ARITHMETIC_ERROR) if self._on_lattice else x

    def _checked(self, chances: ArrayLike) -> Array:
        if np.isnan(chances).any():
            raise InputError(f"{self._field} gives NaN at a threshold. Check its parameters.")
        return np.asarray(chances, float)
