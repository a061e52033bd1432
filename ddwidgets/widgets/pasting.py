"""Read a matrix of probabilities that was copied from a spreadsheet, pandas, NumPy or MATLAB."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model import validation as check
from ..model.alignment import Nested
from ..model.names import refuse_repeats
from ..model.parsing import is_number, parse_number, plain_text
from ..model.validation import Array, InputError

MAX_PASTE = 130_000  # characters: an editor's largest channel at full precision, and within the csv module's limit
MAX_RESCALING = 0.05  # a row that misses 1 by more is wrong, however many entries were rounded
_MISTYPED_NUMBER = re.compile(r"[-+]?[\dOolI]*[.,][\dOolI]+\S?|nan|inf|#?n/?a|#\w+[!?]|#div/0!", re.IGNORECASE)

Cells = list[list[str]]


class Pasted(NamedTuple):
    """A stochastic matrix, the headings that came with it, and the rows that were rescaled to sum to 1."""

    matrix: Array
    row_names: list[str] | None
    column_names: list[str] | None
    rescaled: list[int]

    def labelled(self) -> Nested:
        """The matrix in dicts, along each axis that had headings."""
        rows: list[Nested] = self.matrix.tolist()
        if self.column_names:
            rows = [dict(zip(self.column_names, row, strict=True)) for row in rows]
        return dict(zip(self.row_names, rows, strict=True)) if self.row_names else rows

    def note(self) -> str:
        """What was changed on the way in."""
        rows = ", ".join(str(i + 1) for i in self.rescaled)
        return f"Rescaled to sum to 1, since the digits were rounded: row {rows}." if rows else ""


class _Reading(NamedTuple):
    """One way to divide cells into headings and numbers."""

    cells: Cells
    row_names: list[str] | None
    column_names: list[str] | None


def parse_matrix(text: str, field: str = "channel", rows: int | None = None) -> Pasted:
    """Read a stochastic matrix, which must have `rows` rows if that is given.

    A blank cell is 0. A row that misses 1 only through the rounding of its printed digits is rescaled.

    >>> parse_matrix("W = [0.9 0.1; 1/4 75%];").matrix
    array([[0.9 , 0.1 ],
           [0.25, 0.75]])
    """
    cells, is_code = _cells(text)
    return _only_reading([_Reading(cells, None, None)] if is_code else list(_readings(cells)), field, rows)


def parse_row(text: str, field: str) -> Pasted:
    """Read one distribution, which may run across or down, with or without names."""
    cells = [row for row in _cells(text)[0] if not re.match(r"(Name|dtype|Length):", row[0])]  # a Series' last line
    filled = [row for row in cells if is_number(row[-1])]
    if len(filled) > 1 and all(len(row) == 1 for row in filled):
        return _only_reading([_Reading([[row[0] for row in filled]], None, None)], field, 1)
    if len(filled) > 1 and all(len(row) == 2 for row in filled) and not _is_numbering(filled[0]):
        return _only_reading([_Reading([[row[1] for row in filled]], None, [row[0] for row in filled])], field, 1)
    if len(filled) > 2:
        raise InputError(f"{field}: the text has {len(filled)} rows of numbers. Paste one row or one column.")
    return _only_reading(list(_readings(cells)), field, 1)


def parse_block(text: str, field: str) -> list[list[float]] | None:
    """Read a rectangle of numbers that need not sum to 1; None if the text is anything else."""
    cells = _cells(text)[0]
    if len({len(row) for row in cells}) != 1 or not all(is_number(cell or "0") for row in cells for cell in row):
        return None
    return [[parse_number(cell or "0", field, thousands=False) for cell in row] for row in cells]


def _cells(text: str) -> tuple[Cells, bool]:
    """The cells of some text, and whether it is code, which has no headings."""
    check.at_most(len(text), MAX_PASTE, "The pasted text", "characters")
    text = plain_text(text.replace("\t", "|"))
    is_code = bool(re.match(r"(\w+\s*=\s*)?([\w.]+\()?\[", text))
    return _code_cells(text) if is_code else _table_cells(text), is_code


def _only_reading(readings: list[_Reading], field: str, rows: int | None) -> Pasted:
    """The one reading that gives a stochastic matrix."""
    valid, errors = [], []
    for reading in readings:
        try:
            valid.append(_checked(reading, field))
        except InputError as error:
            errors.append(error)
    if not valid:
        raise errors[0]
    fitting = [pasted for pasted in valid if rows in (None, len(pasted.matrix))]
    if not fitting:
        raise InputError(f"{field}: the pasted matrix has {len(valid[0].matrix)} rows, but there are {rows} symbols. "
                         "Paste one row for each symbol.")  # fmt: skip
    if len({len(pasted.matrix) for pasted in fitting}) > 1:
        raise InputError(
            f"{field}: is the first line, “0 1”, a heading or a row? Delete it if it is a heading, "
            "and write it as 0.0 1.0 if it is a row."
        )
    return fitting[0]


def _code_cells(text: str) -> Cells:
    """The cells of a nested list or a MATLAB matrix, where brackets and semicolons end rows."""
    body = text[text.index("[") : text.rfind("]") + 1 or None]
    row_end = r"\]" if re.match(r"\[\s*\[", body) else r"[\];\n]"
    lines = re.split(row_end, re.sub(r"\.\.\. *\r?\n", " ", body))
    return [cells for line in lines if (cells := _words(line, r"[\[,|\s]+"))]


def _table_cells(text: str) -> Cells:
    """The cells of a table in which tabs have become bars."""
    lines = [line for line in re.sub(r"^\w+\s*=", "", text).splitlines() if line.strip()]
    if len(lines) == 1 and "|" not in text:
        lines = lines[0].split(";")  # MATLAB without its brackets
    delimiter = _delimiter(lines)
    if delimiter is None:
        return [_join_name(cells) for line in lines if (cells := _words(line, r'[;"\s]+'))]
    lines = [line.rstrip("; ") if delimiter == "," else line for line in lines]
    reader = csv.reader((line + " " for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = [[cell.strip(" '") for cell in row] for row in reader]
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    filled = [j for j in range(width) if any(row[j] for row in rows)]
    return [row[filled[0] : filled[-1] + 1] for row in rows]


def _delimiter(lines: list[str]) -> str | None:
    """The mark between cells; None for spaces."""
    lines = [line.rstrip("; ") for line in lines]
    text = "\n".join(lines)
    has_decimal_commas = re.search(r"\d,\d+%? +\d|\d +\d+,\d", text) and "." not in text
    lines_with = {mark: sum(mark in line for line in lines) for mark in ("|;" if has_decimal_commas else "|;,")}
    most = max(*lines_with.values(), len(lines) - 1)
    return next((mark for mark, count in lines_with.items() if 2 * count > most), None)  # a name may hold a stray one


def _words(line: str, separator: str) -> list[str]:
    closed_up = re.sub(r" ?([/%]) ?(?<!% )", r"\1", line)  # 3 / 4 and 25 % are one cell each
    return [word for word in re.split(separator, closed_up) if word]


def _join_name(words: list[str]) -> list[str]:
    """Make one cell of the words of a row's name."""
    count = next((i for i, word in enumerate(words) if not _is_heading(word)), 0)
    return [" ".join(words[:count]), *words[count:]] if count > 1 else words


def _is_heading(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and not _MISTYPED_NUMBER.fullmatch(cell)


def _is_numbering(cells: list[str]) -> bool:
    """Whether cells are 0, 1, 2, … or 1, 2, 3, …."""
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _readings(rows: Cells) -> Iterator[_Reading]:
    """Each way to tell headings from numbers that the cells allow, the likeliest first."""
    titles = next((i for i, row in enumerate(rows) if not all(_is_heading(cell) for cell in row if cell)), len(rows))
    body = rows[titles:]
    header = max(reversed(rows[:titles]), key=lambda row: sum(map(bool, row)), default=None)
    if header and body and sum(map(bool, header)) < min(2, len(body[0]) - 1):
        header = None  # a title
    if header or len(body) < 2:
        yield from _with_row_names(body, header)
        return
    top, rest = body[0], body[1:]
    has_corner = len(top) == len(rest[0]) - 1 or not is_number(top[0])
    names = top[len(top) - len(rest[0]) + 1 :] if has_corner else top
    are_integers = all(re.fullmatch(r"-?\d+", name) for name in names) and len(set(names)) == len(names) > 1
    numbered = are_integers if has_corner else _is_numbering(names)
    if sorted(names) == ["0", "1"] and len(top) == len(rest[0]) and top[0]:  # it could be a row as well
        numbered = names == ["0", "1"] and not any(all(cell.isdigit() for cell in row[-2:]) for row in rest)
    if numbered and has_corner:
        yield from _with_row_names(rest, top)
    yield from _with_row_names(body, None)
    if numbered and not has_corner:
        yield from _with_row_names(rest, top)


def _with_row_names(rows: Cells, header: list[str] | None) -> Iterator[_Reading]:
    """Each way to take row names off the front of some rows."""
    if not rows or min(map(len, rows)) < 2:
        yield _Reading(rows, None, None)
        return
    first, second = [row[0] for row in rows], [row[1] for row in rows]
    widths = [0]
    if all(map(_is_heading, first)):
        widths = [1, 2] if all(cell.isdigit() for cell in second) else [1]  # as in "level 2"
    elif header and (len(header) < len(rows[0]) or not header[0] or not any(first)):
        widths = [1]
    elif all(re.fullmatch(r"-?\d+", cell) for cell in first) and (header or (len(rows) > 2 and _is_numbering(first))):
        widths = [0, 1]
    for width in widths:
        count = len(rows[0]) - width
        column_names = header[-count:] if header and count <= len(header) <= count + 1 else None
        row_names = [" ".join(row[:width]) for row in rows] if width and any(first) else None
        yield _Reading([row[width:] for row in rows], row_names, column_names if all(column_names or [""]) else None)


def _checked(reading: _Reading, field: str) -> Pasted:
    rows = reading.cells
    if not rows or not rows[0]:
        raise InputError(f"{field}: the text holds no numbers. Paste one row for each input.")
    matrix, rescaled = np.zeros((len(rows), len(rows[0]))), []
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{field}: row {i + 1} has {len(row)} entries and row 1 has {len(rows[0])}. "
                "Give every row one entry for each output."
            )
        for j, cell in enumerate(row):
            matrix[i, j] = parse_number(cell or "0", f"{field}, row {i + 1}, column {j + 1}", thousands=False)
    for i, (row, values) in enumerate(zip(rows, matrix, strict=True)):
        if values.min() < -check.ARITHMETIC_ERROR or values.max() == np.inf:
            raise InputError(f"{field}: row {i + 1} has a negative or infinite entry. Use 0 to 1.")
        miss = abs(values.sum() - 1)
        if miss > max(_rounding(row), check.SUM_TOLERANCE):
            transposed = np.allclose(matrix.sum(0), 1, atol=1e-3)
            mend = "The columns do, so paste its transpose." if transposed else "Correct the typo."
            raise InputError(
                f"{field}: row {i + 1} sums to {values.sum():.6g}, not 1, which is more than rounding. {mend}"
            )
        if miss > check.SUM_TOLERANCE:
            values /= values.sum()
            rescaled.append(i)
    for names in (reading.row_names, reading.column_names):
        refuse_repeats(names or (), field)
    return Pasted(check.probabilities(matrix, field, 2), reading.row_names, reading.column_names, rescaled)


def _rounding(row: list[str]) -> float:
    """How far from 1 rounding can have taken a row's sum. An entry with fewer digits than the rest is exact."""
    digits = [_decimals(cell) for cell in row]
    most = max(digits)
    if most < 2:
        return 0
    rounded = [cell for cell, count in zip(row, digits, strict=True) if count == most]
    if most == 2:  # 0.80 0.10 0.11 is far likelier a typo than three roundings
        rounded = [cell for cell in rounded if not cell.rstrip("% ").endswith("0")]
    return min(float(check.rounding_bound(len(rounded), most)), MAX_RESCALING)


def _decimals(cell: str) -> int:
    match = re.fullmatch(r"\d*(?:[.,](\d*))?\s*(%?)", cell)
    return len(match[1] or "") + 2 * len(match[2]) if match else 0
