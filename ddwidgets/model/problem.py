"""The immutable description of one detection problem."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import validation as check
from .files import write_whole
from .validation import Array, InputError

FIELDS = ("distributions", "channels", "a", "b", "alpha", "lam", "symbols")
FORMAT = "ddwidgets.problem"
VERSION = 1


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Problem:
    """Hypotheses, channels and the amount of training data, checked once.

    Args:
        distributions: (m, M), one row for each hypothesis.
        channels: K matrices (M, L_k) whose rows sum to 1. Default: one identity channel.
        a: the share of test samples on each channel. Default: uniform.
        b: the share of training samples on each channel. Default: uniform.
        alpha: training samples of each class per test sample; may be `np.inf`.
        lam: the threshold λ, which is the type-I exponent, in nats.
        symbols: M labels for plots. Default: a DataFrame's columns, else x1, x2, ….

    >>> problem = Problem([[0.7, 0.3], [0.2, 0.8]], alpha=5)
    >>> problem.replace(lam=0.1)
    <Problem: m=2, M=2, K=1, a=[1], b=[1], alpha=5, lam=0.1>
    """

    distributions: Array
    channels: tuple[Array, ...]
    a: Array
    b: Array
    alpha: float
    lam: float
    symbols: tuple[str, ...]

    def __init__(
        self,
        distributions: Any,
        channels: Any = None,
        a: Any = None,
        b: Any = None,
        alpha: Any = 10.0,
        lam: Any = 0.01,
        symbols: Any = None,
    ) -> None:
        table = check.distribution_table(distributions, batched=False)
        size = table.shape[1]
        matrices = check.channel_list([np.eye(size)] if channels is None else channels, batched=False)
        uniform = np.full(len(matrices), 1 / len(matrices))
        a = check.probabilities(uniform if a is None else a, "a", batched=False)
        b = check.probabilities(uniform if b is None else b, "b", batched=False)
        check.check_sizes(table, matrices, a, b)
        if symbols is None and all(isinstance(name, str) for name in getattr(distributions, "columns", [0])):
            symbols = distributions.columns
        vars(self).update(
            distributions=table,
            channels=matrices,
            a=a,
            b=b,
            alpha=check.scalar(check.training_ratio(alpha), "alpha"),
            lam=check.scalar(check.numbers(lam, "lam"), "lam"),
            symbols=symbol_labels(symbols, size),
        )

    def replace(self, **changes: Any) -> "Problem":
        """A copy with some fields changed. Uniform shares and labels follow a change of size."""
        refuse_unknown(changes, FIELDS)
        fields = {name: getattr(self, name) for name in FIELDS}
        if "channels" in changes:
            fields.update({name: None for name in "ab" if is_uniform(fields[name])})
        if "distributions" in changes:
            size = check.numbers(changes["distributions"], "distributions").shape[-1:]
            if size != (len(self.symbols),):
                fields["symbols"] = None
        return Problem(**fields | changes)

    def without(self, *names: str) -> "Problem":
        """A copy with some of `a`, `b`, `alpha` and `lam` at fixed values, for results that ignore them."""
        uniform = check.frozen(np.full(len(self.channels), 1 / len(self.channels)))
        fixed = {"a": uniform, "b": uniform, "alpha": 1.0, "lam": 0.0}
        copy = object.__new__(Problem)
        vars(copy).update(vars(self), **{name: fixed[name] for name in names})
        return copy

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain lists and numbers: `Problem(**problem.to_dict())` is equal to `problem`."""
        return {
            "distributions": self.distributions.tolist(),
            "channels": [channel.tolist() for channel in self.channels],
            "a": self.a.tolist(),
            "b": self.b.tolist(),
            "alpha": self.alpha,
            "lam": self.lam,
            "symbols": list(self.symbols),
        }

    def to_code(self) -> str:
        """A Python expression for this problem, where `dd` is ddwidgets."""
        lines = []
        for name, value in self.to_dict().items():
            text = 'float("inf")' if value == np.inf else repr(value)
            if name in ("distributions", "channels"):
                text = "[\n" + "".join(f"        {item},\n" for item in value) + "    ]"
            lines.append(f"    {name}={text},\n")
        return f"dd.Problem(\n{''.join(lines)})"

    def to_json(self) -> str:
        """The text of a problem file. JSON has no infinity, so that is the string "inf"."""
        fields = {"format": FORMAT, "version": VERSION} | self.to_dict()
        if self.alpha == np.inf:
            fields["alpha"] = "inf"
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Problem":
        """Read the text or bytes of a problem file."""
        mend = "Choose a file written by Problem.save or by an explorer."
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The file is not valid JSON ({error}). {mend}") from None
        if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
            raise InputError(f'The file has no "format": "{FORMAT}" entry. {mend}')
        if (version := fields.pop("version", None)) != VERSION:
            raise InputError(
                f"The file has version {version!r}, and this ddwidgets reads version {VERSION}. "
                "Upgrade ddwidgets if the file is newer."
            )
        refuse_unknown(fields, FIELDS)
        if missing := [name for name in FIELDS[:-1] if name not in fields]:
            raise InputError(f"The file lacks {', '.join(missing)}. {mend}")
        return cls(**fields)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a problem file. A file already at `path` is replaced whole or not at all."""
        write_whole(path, self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Problem":
        """Read a file that `save` wrote."""
        return cls.from_json(Path(path).read_bytes())

    def _key(self) -> tuple[Any, ...]:
        arrays = (self.distributions, *self.channels, self.a, self.b)
        return (*((x.shape, (x + 0.0).tobytes()) for x in arrays), self.alpha, self.lam, self.symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, tuple(getattr(self, name) for name in FIELDS)

    def __repr__(self) -> str:
        m, size = self.distributions.shape
        a, b = (", ".join(f"{share:.4g}" for share in shares) for shares in (self.a, self.b))
        return (
            f"<Problem: m={m}, M={size}, K={len(self.channels)}, a=[{a}], b=[{b}], "
            f"alpha={self.alpha:.6g}, lam={self.lam:.6g}>"
        )


def is_uniform(shares: Array) -> bool:
    """Whether these are the default shares."""
    return bool((shares == 1 / len(shares)).all())


def symbol_labels(symbols: Any, size: int, field: str = "symbols") -> tuple[str, ...]:
    """One label for each of `size` symbols."""
    if symbols is None:
        return tuple(f"x{x + 1}" for x in range(size))
    labels = tuple(str(label) for label in symbols) if np.iterable(symbols) else ()
    if len(labels) != size:
        raise InputError(f"{field} has {len(labels)} labels for {size} symbols. Give one label for each.")
    return labels


def refuse_unknown(given: dict[str, Any], known: tuple[str, ...]) -> None:
    """Refuse a misspelt field."""
    for name in given:
        if name not in known:
            raise InputError(f"A problem has no field {name!r}. Use one of: {', '.join(known)}.")
