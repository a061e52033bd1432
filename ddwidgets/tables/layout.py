"""Where a table lies in a file: what parts its cells, which line names its columns, and which lines are not rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..model.parsing import unit_of
from ..model.validation import InputError
from .cells import is_missing, is_value

SPACE, ALIGNED = " ", "  "  # any run of spaces parts the cells; or only a run of two or more does
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", ALIGNED: "spaces", SPACE: "spaces"}
UNIT = re.compile(  # as it stands on a line of its own, under a name
    r"[\[(<].*[\])>]|[-=_ ]+|.*[°%µΩ].*|\w{1,3}\d?/\w{1,3}\d?|deg ?[cf]?|(y{4}|dd|hh).*|avg|smp|ts|rn"
    r"|[kmun]?(s|m|g|v|a|w|wh|n|nm|l|hz|pa|bar)|c|f|k|h|min|sec|hpa|psi|rpm|ppm|db|lux|units?|volts|amps|celsius",
    re.IGNORECASE,
)

Row = list[str]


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
    later, best, most = [line.strip() for line in lines[len(lines) // 2 :]], None, 0
    for delimiter in DELIMITERS:  # in order of preference, since commas and spaces also occur inside numbers
        rows = [row for _, row in split(lines, delimiter)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width = max(widths, key=lambda width: width * widths[width], default=0)
        if not width or (2 * sum(len(row) > 1 for row in rows[len(rows) // 2 :]) <= len(later) and len(rows[-1]) < 2):
            continue
        has_header = any(len(row) == width and not any(map(is_value, row)) for row in rows)
        units = {unit_of(line) for line in later if not is_missing(line)}
        is_one_number = None not in units and len(units) == 1 and len(lines) > 1
        if is_one_number and (units != {""} or (len(rows[0]) < width and not has_header)):
            continue  # as in 1,5 or 21.5 °C
        if delimiter.isspace() and delimiter != "\t" and not _are_spaced(rows, width):
            continue
        if widths[width] > most:
            best, most = delimiter, widths[width]
    return best


def _are_spaced(rows: list[Row], width: int) -> bool:
    """Whether spaces part cells, and not the words of one cell or of another delimiter's table."""
    later = [cell for row in rows[len(rows) // 2 :] for cell in row]
    if any(re.search(r"[,;\t]", cell) and not is_value(cell) for cell in later):
        return False
    is_named_as_one = width == 2 and len(rows[0]) == 1 and any(map(is_value, rows[1]))
    return all(len(row) == width for row in rows) or (any(map(is_value, later)) and not is_named_as_one)


def find_header(rows: list[Row]) -> Layout:
    """The header is the row above the data that least resembles it. Titles above it and units below it are not rows."""
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    counts = Counter(_filled(row) for row in rows)
    usual = max(counts, key=lambda filled: filled**2 * counts[filled])
    full = [
        i for i, row in enumerate(rows) if 2 * _filled(row) > usual or (_filled(row) == usual - 1 > 0 and not row[0])
    ]
    columns = [_Column.of(rows, full, j) for j in range(width)]
    likeness = {i: [column.likeness(cell) for column, cell in zip(columns, rows[i], strict=True)] for i in full}

    def misfits_numbers(i: int) -> bool:
        return any(column.is_numeric and _is_word(cell) for column, cell in zip(columns, rows[i], strict=True))

    first_data = next((i for i in full if sum(likeness[i]) > 0), full[-1] + 1)
    headings = [i for i in full if i < first_data and sum(likeness[i]) < 0 and misfits_numbers(i)]
    if headings:
        block = [i for i in headings if all(j in headings for j in full if i < j < headings[-1])]
        # Two cells above two columns are more likely a logger's setting than names above unknown units.
        header = max(reversed(block) if usual <= 2 else block, key=lambda i: _names_in(rows[i]))
    elif min(likeness[full[0]]) < 0 or max(likeness[full[0]]) == 0 or _numbers_columns(rows[full[0]], columns):
        header = full[0]
    else:
        return Layout(None, full[0])
    start = header + 1
    while start < min(first_data, len(rows)) and (start in headings or _holds_only_units(rows[start])):
        start += 1
    return Layout(header, start)


class _Column(NamedTuple):
    """What one column of a file's first rows is like."""

    is_numeric: bool
    occurrences: Counter[str]  # of each cell, in distinct rows, since a file may repeat its header
    has_categories: bool

    @classmethod
    def of(cls, rows: list[Row], full: list[int], j: int) -> "_Column":
        later = [rows[i][j] for i in full[len(full) // 2 :] if not is_missing(rows[i][j])]
        is_numeric = 2 * sum(map(is_value, later)) >= len(later) > 0
        data = [rows[i][j] for i in full if i == full[0] or rows[i] != rows[full[0]] or any(map(is_value, rows[i]))]
        return cls(is_numeric, Counter(data), not is_numeric and 0 < 2 * len(set(later)) <= len(later))

    def likeness(self, cell: str) -> int:
        """1 for a cell that is like the data, −1 for one that is not, and 0 for one that says nothing."""
        if is_missing(cell):
            return 0
        if self.is_numeric:
            return 1 if is_value(cell) else -1
        return 1 if self.occurrences[cell] > 1 else -self.has_categories


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def _names_in(row: Row) -> int:
    return len({cell for cell in row if _is_word(cell) and not UNIT.fullmatch(cell)})


def _holds_only_units(row: Row) -> bool:
    return not any(row) or (
        any(map(_is_word, row)) and all(UNIT.fullmatch(cell) and len(cell) > 1 for cell in row if cell)
    )


def _numbers_columns(row: Row, columns: list[_Column]) -> bool:
    """Whether it is 0, 1, 2, … or 1, 2, 3, … after any name, and that is unlike the data."""
    places = [j for j, cell in enumerate(row) if cell.isdigit()]
    cells = [row[j] for j in places]
    counts_up = any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))
    is_unlike = all(columns[j].occurrences[row[j]] == 1 for j in places)
    are_decimals = (
        any(is_value(cell) and not cell.isdigit() for cell in columns[places[0]].occurrences) if places else False
    )
    return counts_up and is_unlike and len(cells) >= _filled(row) - 1 and len(cells) >= 3 - are_decimals
