"""What the text of a cell can be: a number, a time, a mark for a missing value, or a word."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.names import name_of
from ..model.parsing import MARKS, PERCENT, SEPARATORS, SIGNS, grouping_pattern, number_pattern, unit_of
from ..model.validation import Array
from ..solver.program import Mask

# As loggers, statisticians and spreadsheets write it. The last two are the errors of a formula.
MISSING = r"(?i)^(|[-–—]{1,3}|\?|\.|n[./]?a\.?|nan|nat|null|<na>|#n/?[av]|#[a-z/0]+[!?]|err:\d+)$"
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d{2})|\d{4}-\d{2}|\d{8}t\d+"
    rf"|\d{{1,2}}\.?[- ]?{_MONTH}([- ,]*\d{{2,4}})?|{_MONTH}[- ]\d{{1,2}}(st|nd|rd|th)?,?([- ]\d{{2,4}})?"
)
_CLOCK = r"\d{1,3}(:\d{2}){1,2}([.,]\d+)?|\d{1,2}\.\d{2}\.\d{2}"
_BEFORE = r"[a-z]{2,9},? |\d+ days?,? "  # a weekday, or the days of a duration
_AFTER = r"([ t,_][\d:., ]+)?([ap]m)? ?([a-z]{1,4})?([-+][\d:]+)?"  # a clock, and a zone
TIME = rf"(?i)^({_BEFORE})?({_DATE}|{_CLOCK}) ?{_AFTER}$"
CACHED = 2**16  # cells; finding the layout asks about each several times


def text_of(cell: object) -> str:
    """A cell that has a type, as text that can be read in only one way. So 1.234 gains a 0, and is not 1234."""
    text = name_of(cell)
    return text + "0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text and abs(cell) >= 1 else text


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or says that it is."""
    return bool(re.match(MISSING, text))


@lru_cache(CACHED)
def is_value(text: str) -> bool:
    """Whether a cell holds a number or a time."""
    return unit_of(text) is not None or bool(re.match(TIME, text))


def matching(texts: pa.Array, pattern: str) -> Mask:
    """Which of many texts match a pattern."""
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


class Spellings(NamedTuple):
    """Many texts as numbers.

    Attributes:
        values: for each decimal mark, the numbers; NaN where a text does not fit it.
        units: the distinct units and currencies among them.
    """

    values: dict[str, Array]
    units: list[str]

    @classmethod
    def of(cls, texts: pa.Array) -> "Spellings":
        """By the grammar of `parse_number`."""
        if matching(texts, "[０-９]").any():
            texts = pc.utf8_normalize(texts, "NFKC")
        found = {mark: _numbers(texts, mark) for mark in MARKS}
        units = {unit for _, own in found.values() for unit in own}
        return cls({mark: values for mark, (values, _) in found.items()}, sorted(units - {""}))

    @property
    def is_number(self) -> Mask:
        """Which fit either mark."""
        return ~np.isnan(np.fmax(*self.values.values()))

    @property
    def is_ambiguous(self) -> Mask:
        """Which fit both, as different numbers."""
        point, comma = self.values.values()
        return (point < comma) | (point > comma)

    @property
    def marks_shown(self) -> set[str]:
        """Each mark that some text fits alone."""
        is_number = self.is_number
        return {mark for mark, other in (MARKS, MARKS[::-1]) if (is_number & np.isnan(self.values[other])).any()}

    def under(self, mark: str) -> Array:
        """The numbers, where an ambiguous text is read with one mark."""
        return np.where(np.isnan(self.values[mark]), np.fmax(*self.values.values()), self.values[mark])


def _numbers(texts: pa.Array, mark: str) -> tuple[Array, list[str]]:
    """Under one decimal mark; and the units that they have."""
    # Most numbers are only digits and marks, and need not be taken apart.
    usual = rf"^-?([0-9]+|[1-9][0-9]{{0,2}}(\{SEPARATORS[mark]}[0-9]{{3}})+)(\{mark}[0-9]+)?$"
    values, is_usual = np.full(len(texts), np.nan), matching(texts, usual)
    values[is_usual] = _floats(pc.replace_substring(texts.filter(is_usual), SEPARATORS[mark], ""), mark)
    rest = np.flatnonzero(~is_usual)
    rest = rest[matching(texts.take(rest), number_pattern(mark))]
    if not len(rest):
        return values, []
    parts = pc.extract_regex(texts.take(rest), number_pattern(mark))

    def joined(*groups: str) -> pa.Array:
        return pc.binary_join_element_wise(*map(parts.field, groups), "")

    sizes = _floats(pc.replace_substring_regex(parts.field("digits"), grouping_pattern(mark), ""), mark)
    signs = pa.array(list(SIGNS.values())).take(pc.index_in(joined("first", "second", "last"), pa.array(list(SIGNS))))
    units = joined("currency", "unit")
    values[rest] = signs.to_numpy(zero_copy_only=False) * sizes / np.where(matching(units, PERCENT), 100, 1)
    return values, units.unique().to_pylist()


def _floats(digits: pa.Array, mark: str) -> Array:
    return pc.cast(pc.replace_substring(digits, mark, "."), pa.float64()).to_numpy()
