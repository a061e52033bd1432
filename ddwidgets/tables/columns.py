"""One column of a table: its type, which the whole column decides, and its numbers or categories."""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model.names import MOST_LISTED, listed, match_key, name_of, sort_key
from ..model.parsing import MARKS, as_number
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from . import cells
from .cells import Spellings
from .files import TEXT, places

Kind = Literal["number", "category", "count", "time", "identifier"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# What loggers write for a failed reading: runs of nines, the ends of 16-bit integers, and some makers' own.
NINES = (999, 9999, 99999, 999999, 9999999, 999.9, 999.99, 9999.9)
SENTINELS = (*NINES, *(-nines for nines in NINES), -99, -99.9, -99.99, -32768, 32767, 65535, -200, -999.25, 9.9e37)
SENTINEL_GAP = 3  # ranges of the other readings, by which a sentinel lies outside them
FEWEST_ROWS = 20  # to tell a counter by its values; fewer may rise by chance
FEWEST_STEPS = 4  # of a column that only rises; a reading may well step once or twice between classes
STEADY = 0.95  # the share of a counter's steps that go one way, since it may start again
FEWEST_GROUPS = 8  # values that each name a group of rows; fewer are likelier to be categories
FEWER_TIES = 10  # times fewer than random whole numbers would have, which is no accident
EPOCHS = (0.9e9, 2.5e9)  # seconds since 1970, for the years 1998 to 2049
EPOCH_SPREAD = 1.25  # the latest of those over the earliest, which allows a log of about ten years
IDENTIFIER_NAME = r"|#|unnamed: ?\d+|index|row|(serial|row|record)[ _]?(n[or]\.?|number)?|n[or]\.?|(.*[ _.-])?(u?u?id)"
DASHES = ["-", "–", "—"]
TIME_NAME = r"time ?stamp|date|datum|date[ _]?time|epoch|unix[ _]?time|day"


class Conventions(NamedTuple):
    """What the user has said about a table's cells. `read_table` describes each."""

    decimal: str | None = None
    missing: tuple[object, ...] = ()
    keep: tuple[object, ...] = ()

    def then(self, later: "Conventions") -> "Conventions":
        """With what they have said since."""
        missing, keep = (tuple(dict.fromkeys(own)) for own in (self.missing + later.missing, self.keep + later.keep))
        return Conventions(later.decimal or self.decimal, missing, keep)


class Numbers(NamedTuple):
    """A column as floats, with NaN where a reading is missing.

    Attributes:
        mark: the decimal mark, if the cells showed one.
        sentinels: numbers that stand for a missing reading in this column, whether or not they occur.
    """

    values: Array
    mark: str | None
    unit: str
    sentinels: tuple[float, ...]
    notes: tuple[str, ...]


class Categories(NamedTuple):
    """A column's distinct names in order, and each row's place among them; −1 where it is missing.

    Attributes:
        values: the names as they were given, which need not be text.
    """

    values: list[object]
    codes: Indices
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        """The values as text."""
        return [name_of(value) for value in self.values]


@dataclass(frozen=True, eq=False)
class Column:
    """Some cells, whose index holds the rows' labels or the lines' numbers.

    Attributes:
        declared: the type that the user gave it, if any.
        settle: from a column whose numbers fit both decimal marks, the mark that the rest of the table implies.
    """

    name: Hashable
    cells: pd.Series
    conventions: Conventions
    declared: Kind | None = None
    settle: Callable[["Column"], str | None] = lambda column: None

    @cached_property
    def kind(self) -> Kind:
        """What it holds."""
        return self.declared or self._inferred[0]

    @cached_property
    def left_out(self) -> str:
        """Why it is no reading, if it is not."""
        if self.kind in ("time", "identifier"):
            return f"it was declared as {self.kind}" if self.declared else self._inferred[1]
        if self.name == "":
            return "it has no name"
        distinct = len(self.categories.values) if self.kind == "category" else self._count_of_numbers
        return ("it is empty", "it holds one value only", "")[min(2, distinct)]

    @property
    def holds_numbers(self) -> bool:
        """Whether it would be cut at thresholds, if it were read."""
        if self.kind in ("time", "identifier"):
            return self.cells.dtype.kind in "iufmM" or self._is_numeric_text
        return self.kind != "category"

    @property
    def is_text(self) -> bool:
        """Whether its cells came with no numeric type of their own."""
        return self.cells.dtype.kind not in "biufmM"

    @property
    def is_bookkeeping(self) -> bool:
        """Whether the user, its name or its times say that it is no reading, whatever its numbers do."""
        return self.kind == "time" or self.declared == "identifier" or _is_named(self.name, IDENTIFIER_NAME)

    def place(self, position: int) -> str:
        """The start of a message about one cell."""
        cell = self.cells.iloc[position]
        text = "empty" if pd.isna(cell) or cell == "" else cell
        return f"In {places(self.cells.index[position : position + 1])}, {self.name} is {text}"

    # Text.

    @cached_property
    def written(self) -> tuple[Indices, list[str]]:
        """Each row's code, and for each code its trimmed text. An empty cell has an empty text."""
        return self._codes, self._texts.to_pylist()

    def decode(self, meaning: Callable[[str], int]) -> Indices:
        """What each row's text means, which is asked once for each distinct text."""
        codes, texts = self.written
        return np.array([*map(meaning, texts)])[codes]

    @property
    def _codes(self) -> Indices:
        return self._distinct[0]

    @cached_property
    def _distinct(self) -> tuple[Indices, pd.Index]:
        own = self.cells
        if own.dtype == object:  # it may hold lists
            own = own.map(lambda cell: cell if isinstance(cell, Hashable) else str(cell)).astype(object)
        codes, values = own.factorize(sort=self._is_ordered)
        return np.where(codes < 0, len(values), codes), pd.Index(values)

    @cached_property
    def _texts(self) -> pa.Array:
        values = self._distinct[1]
        if not isinstance(values.dtype, pd.StringDtype):
            values = pd.Index([*map(cells.text_of if values.dtype == object else name_of, values)], dtype=TEXT)
        texts = pa.chunked_array([pa.array(values.str.strip())]).cast(pa.string()).combine_chunks()
        return pa.concat_arrays([texts, pa.array([""])])

    @property
    def _is_ordered(self) -> bool:
        return bool(getattr(self.cells.dtype, "ordered", False))

    @cached_property
    def spellings(self) -> Spellings:
        """Its distinct texts as numbers."""
        return Spellings.of(self._texts)

    @cached_property
    def _is_stated_missing(self) -> Mask:
        """Which distinct texts are empty, or are missing since the user says so."""
        return cells.matching(self._texts, _any_of(("", *self.conventions.missing)))

    @cached_property
    def _is_marker(self) -> Mask:
        """Which are missing, by those or by custom."""
        is_customary = cells.matching(self._texts, cells.MISSING)
        if self.conventions.keep:
            is_customary = is_customary & ~cells.matching(self._texts, _any_of(self.conventions.keep))
        return is_customary | self._is_stated_missing

    def _are_most(self, is_so: Mask) -> bool:
        """Whether something holds for most of the distinct texts that are not missing, or for most such rows."""
        rows, is_present = np.bincount(self._codes, minlength=len(is_so)), ~self._is_marker
        return any(2 * weights[is_so & is_present].sum() > weights[is_present].sum() for weights in (rows, rows > 0))

    @cached_property
    def _is_numeric_text(self) -> bool:
        """Codes such as 1A and 2B are not numbers, since their units differ."""
        return len(self.spellings.units) <= 1 and self._are_most(self.spellings.is_number)

    # Types.

    @cached_property
    def _inferred(self) -> tuple[Kind, str]:
        """The type, and the reason if that leaves the column out."""
        dtype = self.cells.dtype
        if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
            return "category", ""
        if dtype.kind == "M":
            return "time", "it holds times"
        if not self.is_text or self._is_numeric_text:
            values = self._spelled_numbers(".") if self.is_text else self._stated_numbers
            return _not_a_reading(self.name, values[np.isfinite(values)]) or ("number", "")
        if self._are_most(cells.matching(self._texts, cells.TIME)):
            return "time", "it holds times"
        if len(self._texts) > FEWEST_ROWS and self._are_most(self.spellings.is_number):
            return "identifier", f"its numbers are in several units, {listed(self.spellings.units)}"
        codes = self._codes[~self._is_marker[self._codes]]
        distinct = np.count_nonzero(np.bincount(codes))
        if distinct > max(2, (len(codes) + 1) // 2) and len(self.cells) >= FEWEST_GROUPS:
            return "identifier", "most of its cells differ, as names and notes do"
        if distinct > 2 and (_is_named(self.name, IDENTIFIER_NAME) or _names_groups(codes)):
            return "identifier", "it names rows, or groups of them"
        return "category", ""

    @property
    def _count_of_numbers(self) -> int:
        """0, 1, or 2 for more. Cells that cannot be read yet are for `numbers` to name."""
        try:
            values = self.numbers.values
        except InputError:
            return 2
        present = values[~np.isnan(values)]
        return 0 if not len(present) else 1 + bool(present.min() < present.max())

    # Numbers.

    @cached_property
    def numbers(self) -> Numbers:
        """Its readings. A cell that is no number, or that could be two, is refused."""
        return self.numbers_like(None)

    def numbers_like(self, model: Numbers | None) -> Numbers:
        """The same, for more rows of a column that was read before, whose unit and sentinels then stand."""
        mark = self._decimal_mark(model.mark if model else None) if self.is_text else None
        values = self._spelled_numbers(mark or ".") if self.is_text else self._stated_numbers
        is_missing = self._is_marker[self._codes] if self.is_text else np.isnan(values)
        is_missing = is_missing | np.isin(values, _numbers_among(self.conventions.missing))
        if (is_bad := (~np.isfinite(values) | self._has_stray_unit(model)) & ~is_missing).any():
            strays = [name_of(cell) for cell in self.cells[is_bad].unique()[:MOST_LISTED]]
            raise InputError(
                f"{self.place(int(is_bad.argmax()))}. Give a finite number, or leave the cell empty. "
                f"If it marks a missing reading, say so with read_table(..., missing={strays})."
            )
        units = self.spellings.units if self.is_text else []
        if len(known := {*units, model.unit if model else ""} - {""}) > 1:
            raise InputError(f"{self.name} is in several units, {listed(sorted(known))}. Convert it to one.")

        sentinels = model.sentinels if model else _sentinels(values[~is_missing])
        sentinels = tuple(code for code in sentinels if code not in _numbers_among(self.conventions.keep))
        is_sentinel = np.isin(values, sentinels) & ~is_missing
        notes = self.missing_notes(is_missing) + self.missing_notes(is_sentinel, ", far from the other readings,")
        return Numbers(np.where(is_missing | is_sentinel, np.nan, values), mark, "".join(units), sentinels, notes)

    @cached_property
    def has_open_mark(self) -> bool:
        """Whether its own cells leave it open which mark is for decimals."""
        is_spelled = self.is_text and self.kind == "number"
        return is_spelled and len(self.spellings.marks_shown) != 1 and bool(self.spellings.is_ambiguous.any())

    def _has_stray_unit(self, model: Numbers | None) -> Mask:
        """Which rows end in letters that few others have. Those are likelier a slip, as in 1O or 2k, than a unit."""
        if not self.is_text or not self.spellings.units or (model and model.unit):
            return np.zeros(len(self.cells), bool)
        has_letters = cells.matching(self._texts, r"\pL[23]?$") & ~cells.matching(self._texts, r"\d[eE]\d$")
        return has_letters[self._codes] & (not self._are_most(has_letters))

    @cached_property
    def _stated_numbers(self) -> Array:
        """Those of a column that has a type of its own. Times and durations are in seconds, whatever their unit."""
        own = self.cells
        if own.dtype.kind == "M":
            own = own - pd.Timestamp(0, tz=own.dt.tz)
        return (own.dt.total_seconds() if own.dtype.kind == "m" else own).to_numpy(float, na_value=np.nan)

    def _spelled_numbers(self, mark: str) -> Array:
        return np.where(self._is_marker, np.nan, self.spellings.under(mark))[self._codes]

    def _decimal_mark(self, earlier: str | None) -> str | None:
        """By the user's word, by the column's own cells, by the rest of the table, or as in earlier rows."""
        spellings = self.spellings
        shown, is_open = spellings.marks_shown, spellings.is_ambiguous & ~self._is_marker
        if self.conventions.decimal:
            return self.conventions.decimal
        if len(shown) == 1 or not is_open.any():
            return shown.pop() if len(shown) == 1 else None
        if self.declared == "count":
            whole = [mark for mark in MARKS if (np.modf(spellings.values[mark][is_open])[0] == 0).all()]
            mark = whole[0] if len(whole) == 1 else None
        else:
            mark = None if shown else self.settle(self) or earlier
        if mark is None:
            raise InputError(
                f"{self.place(int(is_open[self._codes].argmax()))}, whose mark could be for decimals or thousands. "
                'Save it with no mark for thousands, or state the decimal mark, as in read_table(..., decimal=",").'
            )
        return mark

    # Categories.

    @cached_property
    def categories(self) -> Categories:
        """Its names. Unless it was declared as categories, those that differ only in case are one."""
        folded = self._categories(fold=not self._is_literal)
        return folded if len(folded.values) > 1 else self.labels  # AA, Aa and aa are three

    @cached_property
    def labels(self) -> Categories:
        """Its names, each as it is spelt."""
        return self._categories(fold=False)

    @property
    def _is_literal(self) -> bool:
        return self.declared == "category" or isinstance(self.cells.dtype, pd.CategoricalDtype)

    def _categories(self, fold: bool) -> Categories:
        codes, texts = self.written
        is_missing = self._is_stated_missing if self._is_literal else self._is_marker
        if "+" in texts or np.count_nonzero(~is_missing) < 2:  # beside +, or beside one other sign, a dash is a value
            is_missing = self._is_stated_missing | (is_missing & ~np.isin(texts, DASHES))
        given = [value.strip() if isinstance(value, str) else value for value in self._distinct[1].tolist()]
        keys = [match_key(text).casefold() if fold else match_key(text) for text in texts]
        present = np.flatnonzero(~is_missing).tolist()
        first = {keys[i]: i for i in reversed(present)}
        order = sorted(first, key=first.__getitem__ if self._is_ordered else sort_key)
        place = {key: i for i, key in enumerate(order)}
        placed = np.array([-1 if is_out else place[key] for key, is_out in zip(keys, is_missing, strict=True)])
        notes = self.missing_notes(is_missing[codes])
        if merged := [i for i in present if match_key(texts[i]) != match_key(texts[first[keys[i]]])]:
            notes += (f"{texts[merged[0]]!r} is counted as {texts[first[keys[merged[0]]]]!r}, whatever the case",)
        return Categories([given[first[key]] for key in order], placed[codes], notes)

    # What is left out.

    @cached_property
    def odd_cells(self) -> dict[str, bool]:
        """The words and numbers in it that may stand for a missing value, and whether each is taken so."""
        found = {}
        if self.is_text and self.kind in ("number", "category"):
            is_odd = ~self.spellings.is_number if self.holds_numbers else cells.matching(self._texts, cells.MISSING)
            found = dict(zip(self._texts.filter(is_odd).to_pylist(), self._is_marker[is_odd].tolist(), strict=True))
        if self.kind == "number":
            values = self._spelled_numbers(".") if self.is_text else self._stated_numbers
            codes = np.intersect1d(_sentinels(values[np.isfinite(values)]), values)
            found |= {name_of(code): code not in _numbers_among(self.conventions.keep) for code in codes.tolist()}
        return {text: is_missing for text, is_missing in found.items() if text}

    def missing_notes(self, is_out: Mask, why: str = "") -> tuple[str, ...]:
        """A phrase for each way in which the cells that are left out are written."""
        if not is_out.any():
            return ()
        out = self.cells[is_out]
        codes, ways = out.factorize(use_na_sentinel=False)
        texts = ["an empty cell" if pd.isna(way) or way == "" else repr(name_of(way)) for way in ways]
        return tuple(
            f"{text}{why} is taken as missing in {places(out.index[codes == i])}" for i, text in enumerate(texts)
        )


def _any_of(items: tuple[object, ...]) -> str:
    """A pattern for some cells, in any case."""
    return "(?i)^(" + "|".join(rf"\Q{name_of(item).strip()}\E" for item in items) + ")$"


def _numbers_among(items: tuple[object, ...]) -> list[float]:
    return [number for item in items if (number := as_number(name_of(item))) is not None]


def _sentinels(values: Array) -> tuple[float, ...]:
    """The customary codes that cannot be readings: those far outside the rest, or below 0 where the rest are not."""
    others = values[~np.isin(values, SENTINELS)]
    if len(others) < 2 or (low := others.min()) == (high := others.max()):
        return ()
    reach = SENTINEL_GAP * (float(high) - float(low))
    return tuple(code for code in SENTINELS if code < 0 <= low or not low - reach <= code <= high + reach)


def _is_named(name: Hashable, pattern: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", str(name).strip())  # as in unitId
    return bool(re.fullmatch(pattern, words, re.IGNORECASE))


def _not_a_reading(name: Hashable, values: Array) -> tuple[Kind, str] | None:
    """Why some numbers only say when or which a row is, if they do."""
    if len(values) < 2 or values.min() == values.max():
        return None
    low, high, is_whole = float(values.min()), float(values.max()), not (values % 1).any()
    is_epoch = any(EPOCHS[0] * unit < low and high < EPOCHS[1] * unit for unit in (1, 1e3, 1e6, 1e9))
    if _is_named(name, TIME_NAME) or (is_epoch and high < EPOCH_SPREAD * low):
        return "time", "it holds times"
    if is_whole and _is_named(name, IDENTIFIER_NAME):
        return "identifier", "it numbers the rows"
    if len(values) < FEWEST_ROWS:
        return None
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    if max(rises, falls) >= max(FEWEST_STEPS, STEADY * (rises + falls)):
        direction = "rises" if rises > falls else "falls"
        return "identifier", f"it only {direction}, as a time, a counter or a column that the rows were sorted by does"
    if not is_whole:
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    span = high - low + 1
    expected_ties = len(values) + span * math.expm1(-len(values) / span)
    if FEWER_TIES * max(1, len(values) - len(distinct)) <= expected_ties and span < FEWER_TIES * len(values):
        return "identifier", "its whole numbers hardly ever come twice, as with serial numbers"
    return ("identifier", "it numbers groups of rows") if _names_groups(codes) else None


def _names_groups(codes: Indices) -> bool:
    """Whether many values each come in one run of rows, or all equally often, as readings never do by chance."""
    sizes = np.unique(codes, return_counts=True)[1]
    is_grouped = np.count_nonzero(np.diff(codes)) < len(sizes) or np.ptp(sizes) == 0
    return bool(FEWEST_GROUPS <= len(sizes) <= len(codes) / 2 and is_grouped)
