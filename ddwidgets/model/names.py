"""The names of hypotheses, symbols, channels and outputs: how they are written, found and sorted."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from .parsing import as_number
from .validation import InputError, whole_number

MOST_LISTED = 12  # names in one message


class Kind(NamedTuple):
    """One sort of thing that has names, and the letter of its default names."""

    plural: str
    letter: str

    def defaults(self, count: int) -> tuple[str, ...]:
        """The names of things that were given none."""
        return tuple(f"{self.letter}{i + 1}" for i in range(count))

    def is_named(self, names: Sequence[str]) -> bool:
        """Whether these are other than the default names."""
        return tuple(names) != self.defaults(len(names))

    def names(self, given: object, count: int, field: str) -> tuple[str, ...]:
        """One name for each of `count` things: those given, or with None the defaults."""
        if given is None:
            return self.defaults(count)
        names = name_list(given, field)
        if len(names) != count:
            raise InputError(f"{field} has {len(names)} labels for {count} {self.plural}. Give one label for each.")
        return names


HYPOTHESES = Kind("hypotheses", "H")
SYMBOLS = Kind("symbols", "x")
CHANNELS = Kind("channels", "W")
OUTPUTS = Kind("outputs", "z")


class Names(NamedTuple):
    """Every name of a problem. `outputs` has one tuple for each channel."""

    hypotheses: tuple[str, ...]
    symbols: tuple[str, ...]
    channels: tuple[str, ...]
    outputs: tuple[tuple[str, ...], ...]


def name_of(label: object) -> str:
    """A label as text. 1.0 is "1", since pandas turns whole numbers into floats whenever one is missing."""
    if isinstance(label, tuple):
        return ", ".join(map(name_of, label))
    if isinstance(label, float | np.floating) and label.is_integer():
        return str(int(label))
    return str(label)


def is_missing(label: object) -> bool:
    """Whether a label is None, NaN, NaT or pandas' NA."""
    if isinstance(label, tuple):
        return any(map(is_missing, label))
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "NaT", "<NA>"))


def name_list(labels: object, field: str) -> tuple[str, ...]:
    """Some labels as names."""
    if not isinstance(labels, Iterable) or isinstance(labels, set | frozenset):
        raise InputError(f"{field} is a {type(labels).__name__}. Give a list of names, in order.")
    return tuple(label if type(label) is str else name_of(label) for label in labels)


def match_key(label: object) -> str:
    """What two labels share when they are one name: outer spaces and Unicode forms differ, and 1.0 is 1."""
    text = unicodedata.normalize("NFKC", name_of(label)).replace("\N{MINUS SIGN}", "-").strip()
    whole = re.fullmatch(r"(-?\d+)[.,]0+", text)
    return whole[1] if whole and as_number(text) is not None else text


def sort_key(label: object) -> tuple[float, list[str | int], str]:
    """The one order of labels: numbers by value, then text without regard to case, with 2 before 10.

    >>> sorted(["class 10", 1, "Class 2", -1, "0.25"], key=sort_key)
    [-1, '0.25', 1, 'Class 2', 'class 10']
    """
    text = match_key(label)
    number = as_number(text)
    if number is not None:
        return number, [], text
    parts = re.split(r"(\d+)", text.casefold())
    return math.inf, [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def ranks(names: Sequence[str]) -> np.ndarray:
    """The place of each name in sorted order, for breaking ties in a way that no reordering changes."""
    return np.argsort(sorted(range(len(names)), key=lambda i: sort_key(names[i])))


def has_evident_order(names: Sequence[str]) -> bool:
    """Whether anyone would list these names in sorted order, as with numbers, letters or s1, s2, s3."""
    keys = [match_key(name) for name in names]
    numbers = all(as_number(key) is not None for key in keys)
    letters = all(len(key) == 1 for key in keys)
    numbered = len({re.sub(r"\d+", "0", key) for key in keys}) == 1
    return numbers or letters or numbered or set(keys) == {"False", "True"}


def listed(labels: Iterable[object]) -> str:
    """Some names for a message."""
    names = [repr(name_of(label)) for label in labels]
    return ", ".join(names[:MOST_LISTED]) + (", …" if len(names) > MOST_LISTED else "")


def refuse_repeats(names: Sequence[str], field: str) -> None:
    """Refuse names that could not be told apart."""
    keys = [match_key(name) for name in names]
    if len(set(keys)) < len(keys):
        repeated = dict.fromkeys(key for key in keys if keys.count(key) > 1)
        raise InputError(f"{field} has {listed(repeated)} more than once. Give each a name of its own.")


def refuse_near_repeats(names: Iterable[str], field: str) -> None:
    """Refuse names, gathered from several places, of which two are probably one name misspelt."""
    seen: dict[str, str] = {}
    for name in names:
        bare = name.casefold().strip(" .,;:*_\0") if as_number(name) is None else name
        if seen.setdefault(bare or name, name) != name:
            raise InputError(f"In {field}, {listed([seen[bare], name])} differ only in case or a stray mark. Mend one.")


class Lookup:
    """Finds the position that a label means among some names.

    A label is one of the names, in any case. Failing that, and if `by_position`, it may be a default name such
    as z1, or a position from 0, unless the names themselves look like those.

    >>> Lookup(["low", "high"], OUTPUTS).positions(["High", "z1"], "counts")
    [1, 0]
    >>> Lookup(["1", "2", "3"], OUTPUTS).positions([1, 3.0], "counts")
    [0, 2]
    """

    def __init__(self, names: Sequence[str], kind: Kind, *, by_position: bool = True) -> None:
        self.names = tuple(names)
        self.kind = kind
        self._by_position = by_position

    @cached_property
    def _exact(self) -> dict[str, int]:
        return _unique_positions([match_key(name) for name in self.names])

    @cached_property
    def _caseless(self) -> dict[str, int]:
        return _unique_positions([match_key(name).casefold() for name in self.names])

    @cached_property
    def _by_number(self) -> dict[float, int]:
        numbers = {number: i for key, i in self._exact.items() if (number := as_number(key)) is not None}
        return numbers or {i: i for i in range(len(self.names)) if self._by_position}

    @cached_property
    def _by_default_name(self) -> dict[str, int]:
        pattern = re.compile(rf"{self.kind.letter}\d+", re.IGNORECASE)
        if not self._by_position or any(pattern.fullmatch(key) for key in self._exact):
            return {}
        return {name.casefold(): i for i, name in enumerate(self.kind.defaults(len(self.names)))}

    def find(self, label: object) -> int:
        """The position of a label, or −1."""
        if is_missing(label):
            return -1
        key = match_key(label)
        if key in self._exact:
            return self._exact[key]
        for table in (self._caseless, self._by_default_name):
            if key.casefold() in table:
                return table[key.casefold()]
        number = float(label) if isinstance(label, bool | np.bool_) else as_number(key)
        return -1 if number is None else self._by_number.get(number, -1)

    def knows(self, labels: Iterable[object]) -> bool:
        """Whether every label is found."""
        return all(self.find(label) >= 0 for label in labels)

    def positions(self, labels: Sequence[object], field: str) -> list[int]:
        """The position of each label. Labels that are not found, or that mean the same, are refused."""
        found = [self.find(label) for label in labels]
        if unknown := [label for label, i in zip(labels, found, strict=True) if i < 0]:
            raise InputError(
                f"{field} has {listed(unknown)}, but the {self.kind.plural} are {listed(self.names)}. "
                "Use those names, or drop the labels to go by position."
            )
        refuse_repeats([self.names[i] for i in found], field)
        return found

    def choice(self, value: object, field: str) -> int:
        """The position that an argument picks: a number counts from 0, and text is a name."""
        if isinstance(value, Real):
            return whole_number(value, field, 0, len(self.names) - 1)
        return self.positions([value], field)[0]


def _unique_positions(keys: list[str]) -> dict[str, int]:
    """The position of each key, or −1 for one that is repeated."""
    positions: dict[str, int] = {}
    for i, key in enumerate(keys):
        positions[key] = -1 if key in positions else i
    return positions
