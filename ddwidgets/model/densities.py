"""One face for SciPy's distributions: frozen or of the newer classes, continuous or discrete."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .validation import ARITHMETIC_ERROR, Array, InputError

TABLE_POINTS = 1001
NEWER_CLASSES = {"Normal": ("mu", "sigma"), "Uniform": ("a", "b"), "Binomial": ("n", "p")}  # and their parameters


class Density:
    """The law of a reading. `source` is SciPy's object, or what `record` made of one."""

    def __init__(self, source: Any, field: str = "density") -> None:
        if isinstance(source, Mapping):
            source = _from_record(source, field)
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

    def record(self, exact_at: Array) -> dict[str, Any]:
        """The law as a file holds it: by name if it is one of SciPy's own, or else as a table.

        A table is exact at some points, and linear between them and a thousand quantiles.
        """
        if named := _scipy_record(self.source):
            return named
        if isinstance(self.source, Tabulated):
            return {"table": self.source.table.tolist()}
        x = self.quantile(np.linspace(0, 1, TABLE_POINTS)[1:-1])
        x = np.union1d(np.append(x, np.nextafter(x, -np.inf)) if self.discrete else x, exact_at)
        return {"table": [x.tolist(), self.cdf(x).tolist(), self.sf(x).tolist()]}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Density) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> object:
        if isinstance(self.source, Tabulated):
            return self.source.table.tobytes()
        named = _scipy_record(self.source)
        return repr(named) if named else id(self.source)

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


class Tabulated:
    """A law known by its `table`: points x, the chances below them, and the chances above."""

    def __init__(self, table: ArrayLike) -> None:
        self.table = np.array(table, float)
        self._x, self._below, self._above = self.table

    def cdf(self, x: Array) -> Array:
        """The chance of a reading of at most x."""
        return np.interp(x, self._x, self._below)

    def sf(self, x: Array) -> Array:
        """The chance of a reading above x."""
        return np.interp(x, self._x, self._above)

    def ppf(self, chance: Array) -> Array:
        """The inverse of `cdf`."""
        return np.interp(chance, self._below, self._x)


def _scipy_record(source: Any) -> dict[str, Any] | None:
    from scipy import stats  # slow to import, but whoever has a distribution has paid for that

    family: Any = getattr(source, "dist", source)
    family_name = str(getattr(family, "name", ""))
    if type(getattr(stats, family_name, None)) is type(family):
        arguments = [np.asarray(x, float).tolist() for x in getattr(source, "args", ())]
        keywords = {name: np.asarray(x, float).tolist() for name, x in getattr(source, "kwds", {}).items()}
        return {"scipy": family_name, "arguments": arguments, "keywords": keywords}
    for name, parameters in NEWER_CLASSES.items():
        if isinstance(source, getattr(stats, name)):
            return {
                "scipy": name,
                "arguments": [],
                "keywords": {key: float(getattr(source, key)) for key in parameters},
            }
    return None


def _from_record(record: Mapping[str, Any], field: str) -> Any:
    from scipy import stats

    try:
        if "table" in record:
            return Tabulated(record["table"])
        family: Any = getattr(stats, record["scipy"])
        if record["scipy"] in NEWER_CLASSES or isinstance(family, stats.rv_continuous | stats.rv_discrete):
            return family(*record["arguments"], **record["keywords"])
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{field} does not describe one of SciPy's distributions. Give, say, norm(0, 1) or Normal().")
