"""What the text of a cell can be: a number, a time, a mark for a missing value, or a word."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.parsing import MARKS, NEGATIVE_SIGNS, PERCENT, grouping_pattern, number_pattern, unit_of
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
TIME = rf"(?i)^([a-z]{{2,9}},? |\d+ days?,? )?({_DATE}|{_CLOCK})([ t,_]+[\d:.,]+)*\s?([ap]m)?\s?([a-z]{{1,4}})?([-+][\d:]+)?$"
_DIGITS = r"^-?[0-9]+(\.[0-9]+)?$"  # the usual number, which needs none of the grammar to read it


def is_missing(text: str) -> bool:
    """Whether a cell is empty, or says that it is."""
    return bool(re.match(MISSING, text))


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
        values, units = {}, set()
        for mark in MARKS:
            values[mark] = own = np.full(len(texts), np.nan)
            is_usual = matching(texts, _DIGITS.replace(".", mark))
            own[is_usual] = _floats(texts.filter(is_usual), mark)
            rest = np.flatnonzero(~is_usual & matching(texts, number_pattern(mark)))
            parts = pc.extract_regex(texts.take(rest), number_pattern(mark))
            unit = pc.binary_join_element_wise(parts.field("currency"), parts.field("unit"), "")
            sign = pc.binary_join_element_wise(parts.field("sign"), parts.field("late_sign"), "")
            numbers = _floats(pc.replace_substring_regex(parts.field("digits"), grouping_pattern(mark), ""), mark)
            numbers = np.where(_is_in(sign, NEGATIVE_SIGNS), -numbers, numbers)
            own[rest] = np.where(_is_in(unit, (PERCENT,)), numbers / 100, numbers)
            units |= set(unit.unique().to_pylist())
        return cls(values, sorted(units - {""}))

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


def _floats(digits: pa.Array, mark: str) -> Array:
    return pc.cast(pc.replace_substring(digits, mark, "."), pa.float64()).to_numpy()


def _is_in(texts: pa.Array, choices: tuple[str, ...]) -> Mask:
    return pc.is_in(texts, pa.array(choices)).to_numpy(zero_copy_only=False)
