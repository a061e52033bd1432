"""Read numbers and matrices as people type and paste them."""

import math
import re
import unicodedata

import numpy as np

from . import validation as check
from .validation import Array, InputError

MAX_PASTE = 200_000
_DECIMAL = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:\s*/\s*({_DECIMAL}))?\s*(%?)")


def _plain(text: str) -> str:
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰-⁹])", " ", text)  # 1½ is not 11/2, and 10² is not 102
    return unicodedata.normalize("NFKC", spaced).translate({0x2212: "-", 0x2044: "/", 0xFEFF: None}).strip()


def parse_number(text: str, field: str) -> float:
    """Read a decimal, a fraction, a percentage or infinity.

    >>> [parse_number(text, "p") for text in ("1/4", "25%", "0,25", "2.5e-1", "∞")]
    [0.25, 0.25, 0.25, 0.25, inf]
    """
    plain = _plain(text[:100]).lower()
    if plain in ("inf", "infinity", "∞"):
        return math.inf
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain):
        raise InputError(f"{field}: the comma in “{plain}” could mark decimals or thousands. Use a point, or none.")
    match = _NUMBER.fullmatch(plain)
    if not match or len(text) > 100:
        raise InputError(f"{field}: “{text.strip()[:30]}” is not a number. Type, say, 0.25, 1/3 or 25%.")
    top, bottom = (float(part.replace(",", ".")) for part in (match[1], match[2] or "1"))
    if bottom == 0 or not math.isfinite(top / bottom):
        raise InputError(f"{field}: “{plain}” has no finite value. Type, say, 0.25, 1/3 or 25%.")
    return top / bottom / (100 if match[3] else 1) + 0.0


def parse_matrix(text: str, field: str = "channel") -> Array:
    """Read a stochastic matrix copied from a spreadsheet, NumPy or MATLAB.

    A row or column of headings is skipped. A row that misses 1 only through the rounding of its printed
    digits is rescaled.

    >>> parse_matrix("W = [0.9 0.1; 1/4 75%];")
    array([[0.9 , 0.1 ],
           [0.25, 0.75]])
    """
    check.at_most(len(text), MAX_PASTE, "The pasted text", "characters")
    rows = _drop_headings(_cells(_plain(text.replace("\t", "|"))))
    if not rows:
        raise InputError(f"{field}: the text holds no numbers. Paste one row for each input.")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{field}: row {i + 1} has {len(row)} entries and row 1 has {len(rows[0])}. "
                "Give every row one entry for each output."
            )
    matrix = np.array(
        [
            [parse_number(cell, f"{field}, row {i + 1}, column {j + 1}") for j, cell in enumerate(row)]
            for i, row in enumerate(rows)
        ]
    )
    for i, (row, values) in enumerate(zip(rows, matrix, strict=True)):
        if values.min() < 0 or values.max() == np.inf:
            raise InputError(f"{field}: row {i + 1} has a negative or infinite entry. Use 0 to 1.")
        miss, digits = abs(values.sum() - 1), max(map(_decimals, row))
        rounding = min(0.499 * np.count_nonzero(values) * 10.0**-digits, 0.05) if digits >= 2 else 0
        if miss > max(rounding, check.SUM_TOLERANCE):
            turned = np.allclose(matrix.sum(0), 1, atol=1e-3)
            mend = "The columns do, so paste its transpose." if turned else "Correct an entry."
            raise InputError(f"{field}: row {i + 1} sums to {values.sum():.6g}, not 1. {mend}")
        values /= values.sum() if miss > 1e-15 else 1
    return check.probabilities(matrix, field, 2)


def _cells(text: str) -> list[list[str]]:
    """Split text, in which tabs have become bars, into rows of cells."""
    if re.match(r"(\w+\s*=\s*)?([\w.]+\()?\[", text):  # code: brackets and semicolons end rows
        body = text[text.index("[") : text.rfind("]") + 1 or None]
        row_end = r"\]" if re.match(r"\[\s*\[", body) else r"[\];\n]"
        lines, separator = re.split(row_end, re.sub(r"\.\.\. *\r?\n", " ", body)), r"[\[,|\s]+"
    else:
        text = re.sub(r'"(\d+),(\d+%?)"', r"\1.\2", text)  # CSV quotes its decimal commas
        lines = re.sub(r"^\w+\s*=", "", text).splitlines()
        if "|" not in text and sum(bool(line.strip()) for line in lines) == 1:
            lines = "".join(lines).split(";")  # MATLAB without its brackets
        if mark := next((mark for mark in "|;" if any(mark in line.rstrip("; ") for line in lines)), None):
            table = [[cell.strip(' "') for cell in line.rstrip(mark + " ").split(mark)] for line in lines]
            return [row for row in table if any(row)]
        decimal_commas = re.search(r"\d,\d+%? +\d", text) and "." not in text
        separator = r'[;"\s]+' if decimal_commas else r'[,;"\s]+'
    rows = (re.split(separator, re.sub(r" ?([/%]) ?(?<!% )", r"\1", line)) for line in lines)
    return [cells for row in rows if (cells := [cell for cell in row if cell])]


def _drop_headings(rows: list[list[str]]) -> list[list[str]]:
    def heading(cell: str) -> bool:
        return not _NUMBER.fullmatch(cell.lower()) and cell.lower() not in ("nan", "inf")

    if rows and all(map(heading, rows[0])):
        rows = rows[1:]
    return [row[1:] for row in rows] if all(len(row) > 1 and heading(row[0]) for row in rows) else rows


def _decimals(cell: str) -> int:
    match = re.fullmatch(r"\d*(?:[.,](\d*))?\s*(%?)", cell)
    return len(match[1] or "") + 2 * len(match[2]) if match else 0
