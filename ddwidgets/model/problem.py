"""The immutable description of one detection problem."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import validation as check
from .channels import stack_channels
from .files import Format, write_whole
from .inheritance import inherit
from .labelling import read_fields
from .names import CHANNELS, HYPOTHESES, OUTPUTS, SYMBOLS, Names
from .validation import Array, InputError

NUMBER_FIELDS = ("distributions", "channels", "a", "b", "alpha", "lam")
NAME_FIELDS = ("symbols", "hypotheses", "channel_names", "output_names")
FIELDS = NUMBER_FIELDS + NAME_FIELDS
FORMAT = Format("ddwidgets.problem", 2)  # version 1 named only the symbols, and is read as it stands
SCREEN = "explorer"  # the entry in which an explorer keeps its other settings


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Problem:
    """Hypotheses, channels and the amount of training data, checked once.

    Series, DataFrames and dicts bring their names, and are lined up by name. Lists and arrays go by position.

    Args:
        distributions: (m, M), one row for each hypothesis. The first is H1.
        channels: K matrices (M, L_k) whose rows sum to 1, in a list or a dict. Default: one identity channel.
        a: the share of test samples on each channel. Default: uniform.
        b: the share of training samples on each channel. Default: uniform.
        alpha: training samples of each class per test sample; may be `np.inf`.
        lam: the threshold λ, which is the type-I exponent, in nats.
        symbols: the M symbols' names, in order. Default: the labels of the input, else x1, x2, ….
        hypotheses, channel_names: likewise, with H1, H2, … and W1, W2, ….
        output_names: a list of names for each channel; likewise, with z1, z2, ….

    >>> problem = Problem({"healthy": {"low": 0.7, "high": 0.3}, "worn": {"high": 1}}, alpha=5)
    >>> problem.hypotheses, problem.symbols, problem.distributions.tolist()
    (('healthy', 'worn'), ('low', 'high'), [[0.7, 0.3], [0.0, 1.0]])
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
    hypotheses: tuple[str, ...]
    channel_names: tuple[str, ...]
    output_names: tuple[tuple[str, ...], ...]

    def __init__(
        self,
        distributions: object,
        channels: object = None,
        a: object = None,
        b: object = None,
        alpha: object = 10.0,
        lam: object = 0.01,
        symbols: object = None,
        hypotheses: object = None,
        channel_names: object = None,
        output_names: object = None,
    ) -> None:
        given = (distributions, channels, a, b, alpha, lam, symbols, hypotheses, channel_names, output_names)
        checked = read_fields(dict(zip(FIELDS, given, strict=True)), batched=False)
        vars(self).update(
            distributions=checked.distributions,
            channels=checked.channels,
            a=checked.a,
            b=checked.b,
            alpha=check.scalar(check.training_ratio(alpha), "alpha"),
            lam=check.scalar(check.numbers(lam, "lam"), "lam"),
            symbols=checked.names.symbols,
            hypotheses=checked.names.hypotheses,
            channel_names=checked.names.channels,
            output_names=checked.names.outputs,
        )

    @property
    def names(self) -> Names:
        """All four kinds of name in one record, as results carry them."""
        return Names(self.hypotheses, self.symbols, self.channel_names, self.output_names)

    @cached_property
    def channel_stack(self) -> Array:
        """The channels as one (K, M, L) array, in which narrower ones gain outputs that never occur."""
        return check.frozen(stack_channels(self.channels))

    @cached_property
    def output_distributions(self) -> Array:
        """(m, K, L): the distribution P_j W_k of channel k's output under hypothesis j, padded with zeros."""
        return check.frozen((self.distributions @ self.channel_stack).transpose(1, 0, 2))

    def replace(self, **changes: object) -> "Problem":
        """A copy with some fields changed. Labelled values are lined up with this problem's names.

        Uniform shares follow a change of size, and names stay wherever they still fit. New names for things
        that are not themselves replaced rename them, in order.
        """
        return Problem(**self.arguments(changes))

    def arguments(self, changes: Mapping[str, object]) -> dict[str, Any]:
        """The arguments that would build this problem with some changes, not yet checked."""
        refuse_unknown(changes)
        return inherit({name: getattr(self, name) for name in FIELDS}, changes)

    def without(self, *names: str) -> "Problem":
        """A copy with some of `a`, `b`, `alpha` and `lam` at fixed values, for results that ignore them."""
        uniform = check.frozen(np.full(len(self.channels), 1 / len(self.channels)))
        fixed = {"a": uniform, "b": uniform, "alpha": 1.0, "lam": 0.0}
        copy = object.__new__(Problem)
        vars(copy).update(vars(self), **{name: fixed[name] for name in names})
        vars(copy).pop("_key", None)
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
            "hypotheses": list(self.hypotheses),
            "channel_names": list(self.channel_names),
            "output_names": [list(names) for names in self.output_names],
        }

    def to_code(self) -> str:
        """A Python expression for this problem, where `dd` is ddwidgets."""
        fields = self.to_dict()
        for name, kind in (("symbols", SYMBOLS), ("hypotheses", HYPOTHESES), ("channel_names", CHANNELS)):
            if not kind.is_named(fields[name]):
                del fields[name]
        if "symbols" not in fields and not any(map(OUTPUTS.is_named, self.output_names)):
            del fields["output_names"]
        lines = []
        for name, value in fields.items():
            text = 'float("inf")' if value == np.inf else repr(value)
            if name in ("distributions", "channels"):
                text = "[\n" + "".join(f"        {item},\n" for item in value) + "    ]"
            lines.append(f"    {name}={text},\n")
        return f"dd.Problem(\n{''.join(lines)})"

    def to_record(self) -> dict[str, Any]:
        """The fields as a file holds them. JSON has no infinity, so that is the string "inf"."""
        return self.to_dict() | ({"alpha": "inf"} if self.alpha == np.inf else {})

    @classmethod
    def from_record(cls, fields: Mapping[str, object]) -> "Problem":
        """The problem whose fields a file holds."""
        if missing := [name for name in NUMBER_FIELDS if name not in fields]:
            raise InputError(f"The file lacks {', '.join(missing)}. Choose a file that ddwidgets wrote.")
        refuse_unknown(fields)
        return cls(**fields)

    def to_json(self) -> str:
        """The text of a problem file."""
        return FORMAT.dumps(self.to_record())

    @classmethod
    def from_json(cls, text: str | bytes) -> "Problem":
        """Read the text or bytes of a problem file."""
        fields = FORMAT.loads(text)
        fields.pop(SCREEN, None)
        return cls.from_record(fields)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a problem file. A file already at `path` is replaced whole or not at all."""
        write_whole(path, self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Problem":
        """Read a file that `save` wrote."""
        return cls.from_json(Path(path).read_bytes())

    @cached_property
    def _key(self) -> tuple[object, ...]:
        arrays = (self.distributions, *self.channels, self.a, self.b)
        return (*((x.shape, (x + 0.0).tobytes()) for x in arrays), self.alpha, self.lam, self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[object, ...]:
        return Problem, tuple(getattr(self, name) for name in FIELDS)

    def __repr__(self) -> str:
        m, size = self.distributions.shape
        a, b = (", ".join(f"{share:.4g}" for share in shares) for shares in (self.a, self.b))
        return (
            f"<Problem: m={m}, M={size}, K={len(self.channels)}, a=[{a}], b=[{b}], "
            f"alpha={self.alpha:.6g}, lam={self.lam:.6g}>"
        )


def require_problem(problem: object) -> Problem:
    """An argument that must be a problem."""
    if not isinstance(problem, Problem):
        raise InputError(f"problem is a {type(problem).__name__}. Build one with Problem(distributions, channels).")
    return problem


def refuse_unknown(given: Iterable[str]) -> None:
    """Refuse a misspelt field."""
    for name in given:
        if name not in FIELDS:
            raise InputError(f"A problem has no field {name!r}. Use one of: {', '.join(FIELDS)}.")
