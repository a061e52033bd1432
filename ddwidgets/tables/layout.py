"""Where a table lies in a file: what parts its cells, which line names its columns, and which lines are not rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, takewhile
from typing import NamedTuple, TypeVar

from ..model.parsing import unit_of
from ..model.validation import InputError
from .cells import is_missing, is_value

SPACE, ALIGNED = " ", "  "  # any run of spaces parts the cells; or only a run of two or more does
# In order of preference, since commas and spaces also occur inside numbers.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", ALIGNED: "spaces", SPACE: "spaces"}
UNIT = re.compile(  # as it stands on a line of its own, under a name
    r"[\[(<].*[\])>]|[-=_ ]+|.*[°%µΩ].*|\w{1,3}\d?/\w{1,3}\d?|deg ?[cf]?|(y{4}|dd|hh).*|avg|smp|ts|rn"
    r"|[kmun]?(s|m|g|v|a|w|wh|n|nm|l|hz|pa|bar)|c|f|k|h|min|sec|hpa|psi|rpm|ppm|db|lux|units?"
    r"|volts|amps|celsius|seconds|minutes|hours|degrees|percent|met(er|re)s",
    re.IGNORECASE,
)

Row = list[str]
Item = TypeVar("Item")


class Layout(NamedTuple):
    """Places among a file's first rows: that of the header, if there is one, and that of the first row of data."""

    header: int | None
    start: int


def with_one_character(text: str, delimiter: str) -> tuple[str, str]:
    """The same table, and the single character that then parts its cells."""
    if delimiter not in (SPACE, ALIGNED):
        return text, delimiter
    text = "\n".join(line.strip(" ") for line in text.split("\n"))
    return (re.sub(" {2,}", "\t", text), "\t") if delimiter == ALIGNED else (text, SPACE)


def split(lines: Iterable[str], delimiter: str) -> list[tuple[int, Row]]:
    """Each row, after the number of its last line. A quoted cell may span several."""
    text, character = with_one_character("\n".join(lines), delimiter)
    reader = csv.reader((line + "\n" for line in text.split("\n")), delimiter=character, skipinitialspace=True)
    try:
        return [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} is not a row of a table ({error}). Choose another file.") from None


def find_delimiter(lines: list[str]) -> str | None:
    """The one that gives most lines the same number of cells; None for a single column."""
    lines = [line for line in lines if line.strip()]
    agreement = {delimiter: _agreement(lines, delimiter) for delimiter in DELIMITERS}
    best = max(agreement, key=agreement.__getitem__)
    return best if agreement[best] else None


def _agreement(lines: list[str], delimiter: str) -> int:
    """The number of lines with the usual number of cells, or 0 if the delimiter only splits what is one cell."""
    rows = [row for _, row in split(lines, delimiter)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    is_split = [len(row) > 1 for row in _later(rows)]
    if not widths or (2 * sum(is_split) <= len(is_split) and not is_split[-1]):
        return 0
    width = max(widths, key=lambda width: width * widths[width])
    has_names = any(len(row) == width and not any(map(is_value, row)) for row in rows)
    has_one_name = len(rows[0]) == 1 and not has_names

    units = {unit_of(line.strip()) for line in _later(lines) if not is_missing(line.strip())}
    is_one_number = len(units) == 1 and None not in units
    if is_one_number and (has_one_name or units != {""}):  # as in 1,5 or 21.5 °C
        return 0
    if delimiter in (SPACE, ALIGNED):
        cells = [cell for row in _later(rows) for cell in row]
        has_other_delimiter = any(re.search(r"[,;\t]", cell) and not is_value(cell) for cell in cells)
        is_prose = widths[width] < len(rows) and not any(map(is_value, cells))
        if has_other_delimiter or is_prose or (has_one_name and width == 2):
            return 0
    return widths[width]


def find_header(rows: list[Row]) -> Layout:
    """The header is the row above the data that least resembles it. Titles above it and units below it are not rows."""
    opening = _Opening(rows)
    header, headings = opening.full[0], opening.headings()
    if headings:
        # Two cells above two columns are more likely a logger's setting than names above unknown units.
        header = max(headings[::-1] if opening.width <= 2 else headings, key=opening.count_of_names)
    elif not opening.is_unlike_the_data(header):
        return Layout(None, header)
    start = header + 1
    while start < len(rows) and (start in headings or opening.holds_only_units(start)):
        start += 1
    return Layout(header, start)


class _Opening:
    """A file's first rows, of which the later half are taken to be data.

    Attributes:
        width: the usual number of filled cells.
        full: the rows that are filled well enough to be a header or data.
    """

    def __init__(self, rows: list[Row]) -> None:
        longest, filled = max(map(len, rows)), [sum(map(bool, row)) for row in rows]
        self.rows = [row + [""] * (longest - len(row)) for row in rows]
        self.width = max(set(filled), key=lambda count: count**2 * filled.count(count))
        lacks_a_corner = [
            count == self.width - 1 > 0 and not row[0] for count, row in zip(filled, self.rows, strict=True)
        ]
        self.full = [i for i, count in enumerate(filled) if 2 * count > self.width or lacks_a_corner[i]]

        data = [self.rows[i] for i in self.full]
        words = {tuple(row) for row in data if not any(map(is_value, row))}
        if len(words) < len(data) / 2:  # a header that is repeated must not pass for a common value
            data = [*map(list, words), *(row for row in data if tuple(row) not in words)]
        self._occurrences = [Counter(column) for column in zip(*data, strict=True)]
        self._is_numeric, self._is_categorical = [], []
        for j, occurrences in enumerate(self._occurrences):
            later = [self.rows[i][j] for i in _later(self.full) if not is_missing(self.rows[i][j])]
            self._is_numeric.append(2 * sum(map(is_value, later)) >= len(later) > 0)
            self._is_categorical.append(2 * sum(occurrences[cell] > 1 for cell in later) > len(later))

    def likeness(self, i: int) -> list[int]:
        """For each cell of a row: 1 if it is like the data, −1 if it is not, and 0 if it says nothing."""
        return [0 if is_missing(cell) else self._likeness(cell, j) for j, cell in enumerate(self.rows[i])]

    def _likeness(self, cell: str, j: int) -> int:
        if self._is_numeric[j]:
            return 1 if is_value(cell) else -1
        return 1 if self._occurrences[j][cell] > 1 else -self._is_categorical[j]

    def has_words_over_numbers(self, i: int) -> bool:
        """Whether a row has a word in a column of numbers."""
        return any(
            is_numeric and _is_word(cell) for is_numeric, cell in zip(self._is_numeric, self.rows[i], strict=True)
        )

    def headings(self) -> list[int]:
        """The last run of rows above the data that are clearly not data."""
        above = list(takewhile(lambda i: sum(self.likeness(i)) <= 0, self.full))
        runs = groupby(above, key=lambda i: sum(self.likeness(i)) < 0 and self.has_words_over_numbers(i))
        return [[], *(list(run) for are_headings, run in runs if are_headings)][-1]

    def is_unlike_the_data(self, i: int) -> bool:
        """Whether the first row is a header, though it is not clearly so."""
        if not any(self._is_numeric):
            return sum(self.likeness(i)) <= 0
        return max(self.likeness(i)) <= 0 or self.has_words_over_numbers(i) or self._numbers_the_columns(i)

    def _numbers_the_columns(self, i: int) -> bool:
        """Whether its numbers are names, as 0, 1, 2 or wavelengths are."""
        row = self.rows[i]
        places = [j for j, cell in enumerate(row) if self._is_numeric[j] and cell]
        if len(places) < 2 or not all(row[j].isdecimal() and self._occurrences[j][row[j]] == 1 for j in places):
            return False
        numbers = [int(row[j]) for j in places]
        counts_up = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        has_decimals = any(is_value(cell) and not cell.isdecimal() for cell in self._occurrences[places[0]])
        if counts_up:
            return has_decimals or len(row) > 2
        return has_decimals and numbers == sorted(numbers) and min(self.likeness(i)) < 0

    def count_of_names(self, i: int) -> int:
        """The distinct words in a row that are not units, less its numbers and any cells that stand over no data."""
        row, data = self.rows[i], [self.rows[j] for j in _later(self.full)]
        names = {cell for cell in row if _is_word(cell) and not UNIT.fullmatch(cell)}
        strays = [cell for j, cell in enumerate(row) if cell and (is_value(cell) or not any(own[j] for own in data))]
        return len(names) - 2 * len(strays)

    def holds_only_units(self, i: int) -> bool:
        """Whether a row under the header has nothing else, or nothing at all."""
        cells = [cell for cell in self.rows[i] if cell]
        return not cells or (any(self._is_numeric) and max(self.likeness(i)) <= 0 and all(map(UNIT.fullmatch, cells)))


def _later(items: list[Item]) -> list[Item]:
    return items[len(items) // 2 :]


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)
