"""A file as people and loggers save it, as a frame of text whose index holds the numbers of the lines."""

import gzip
import io
import math
import re
import zlib
from itertools import islice
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import charset_normalizer
import numpy as np
import pandas as pd
from pyarrow import ArrowException
from python_calamine import CalamineError

from ..model import limits
from ..model import validation as check
from ..model.names import listed
from ..model.progress import pulse
from ..model.validation import InputError
from ..solver.program import Mask
from .cells import text_of
from .layout import DELIMITERS, Layout, Row, find_delimiter, find_header, split, with_one_character

OPENING_LINES = 200  # among which the header must be
CHUNK_CELLS = 1_000_000  # read at a time, between signs of life
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is right; judging by looks misreads 21.5 °C
GZIP, ZIP, PARQUET, XLS = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"  # how such files begin
SUMMARY = r"(?i)#|((grand |sub)?totals?|sum|summe|gesamt|end of|generated|exported|source:|note:)(\W|$)"
MEAN = r"(?i)(average|mean|mittelwert)(\W|$)"
FEWEST_ROWS = 20  # above a mean; among fewer, "average" may well be the name of a class or a symbol
MOST_SUMMARIES = 10  # lines at the end that may be totals or remarks
TEXT = pd.StringDtype("pyarrow")


class Grid(NamedTuple):
    """A table's cells.

    Attributes:
        notes: how the file was read, in sentences.
        delimiter: None unless the file is text with several columns.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    delimiter: str | None = None
    has_header: bool = True

    @property
    def omissions(self) -> tuple[str, ...]:
        """The notes on lines that were left out."""
        return tuple(note for note in self.notes if note.startswith("Left out"))


def read_file(content: bytes, header: int | bool | None, delimiter: str | None, sheet: str | None) -> Grid:
    """Text, a workbook or Parquet, which may be compressed. The other arguments are those of `read_table`."""
    try:
        content = _unpacked(content)
        check.at_most(len(content), limits.FILE, "The file", "bytes")
        if content.startswith(PARQUET):
            return Grid(pd.read_parquet(io.BytesIO(content)))
        if not content.startswith((ZIP, XLS)):
            return _from_text(content, header, delimiter)
        sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False, engine="calamine")
    except InputError:
        raise
    except (OSError, EOFError, RuntimeError, zlib.error, BadZipFile, ArrowException, CalamineError) as error:
        raise InputError(f"The file is damaged, or is not a table ({error}). Save it again, as CSV or XLSX.") from None
    return _from_sheets(sheets, header, sheet)


def _unpacked(content: bytes) -> bytes:
    """The one file in an archive, up to just past the limit. A workbook is an archive of many."""
    if content.startswith(GZIP):
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.FILE + 1)
    if content.startswith(ZIP):
        archive = ZipFile(io.BytesIO(content))
        members = [own for own in archive.infolist() if not own.is_dir() and not own.filename.startswith("__MACOSX")]
        check.at_most(sum(own.file_size for own in members), limits.FILE, "The file", "bytes once unpacked")
        if len(members) == 1:
            return archive.read(members[0])
    return content


def _from_sheets(sheets: dict[str, pd.DataFrame], header: int | bool | None, name: str | None) -> Grid:
    if name is not None and name not in sheets:
        raise InputError(f"sheet is {name!r}. Use one of: {listed(sheets)}.")
    name = name or max(sheets, key=lambda name: sheets[name].size)
    cells = sheets[name].map(text_of).astype(TEXT)
    cells.index += 1
    opening = [(line, [" ".join(cell.split()) for cell in row]) for line, *row in cells[:OPENING_LINES].itertuples()]
    layout = _layout(opening, header)
    others = [other for other in sheets if other != name and sheets[other].size]
    note = f"The sheet {name!r} was read" + f", and not {listed(others)}" * bool(others) + "."
    return _grid(opening, layout, cells[layout.start :], note, None)


def _from_text(content: bytes, header: int | bool | None, delimiter: str | None) -> Grid:
    fitting = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    decoded = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(
            "The file is neither text, a workbook nor Parquet: it has NUL or other stray bytes. Save it as CSV or XLSX."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    lines = text.split("\n", OPENING_LINES)[:OPENING_LINES]
    delimiter = delimiter or find_delimiter(lines[header - 1 if header else 0 :])
    opening = split(lines, delimiter or "\t")
    layout = _layout(opening, header)
    skipped = opening[layout.start - 1][0] if layout.start else 0
    width = max(len(row) for _, row in opening[layout.start if layout.header is None else layout.header :])

    text, character = with_one_character(text, delimiter or "\t")
    file, parts = io.StringIO(text), [pd.DataFrame(columns=range(width), dtype=TEXT)]
    for _ in islice(file, skipped):
        pass
    try:
        for part in pd.read_csv(
            file, sep=character, names=range(width), dtype=TEXT, na_filter=False, skip_blank_lines=False,
            skipinitialspace=True, chunksize=1 + CHUNK_CELLS // width,
        ):  # fmt: skip
            parts.append(part)
            check.at_most(sum(part.size for part in parts), limits.FILE_CELLS, "The start of the file", "cells")
            pulse()
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + skipped), str(error).strip())
        raise InputError(f"The table cannot be read ({cause}). Give every line the header's columns.") from None
    body = pd.concat(parts, ignore_index=True).fillna("")
    body.index += skipped + 1
    parted = f"{DELIMITERS.get(delimiter, repr(delimiter))} part its cells" if delimiter else "it has one column"
    return _grid(
        opening, layout, body, f"The file is {decoded.encoding.replace('_', '-')} text, and {parted}.", delimiter
    )


def _layout(opening: list[tuple[int, Row]], header: int | bool | None) -> Layout:
    rows = [row for _, row in opening]
    if not any(map(any, rows)):
        raise InputError("The file is empty. Choose one with a header and some rows.")
    if header is None:
        return find_header(rows)
    if header is False:
        return Layout(None, 0)
    line = check.whole_number(int(header) if header is True else header, "header", 1, opening[-1][0])
    place = next(i for i, (last, _) in enumerate(opening) if last >= line)
    found = find_header(rows[place:]) if any(rows[place]) else Layout(None, 0)
    return Layout(place, place + (found.start if found.header == 0 else 1))


def _grid(opening: list[tuple[int, Row]], layout: Layout, body: pd.DataFrame, note: str, delimiter: str | None) -> Grid:
    """Name the columns, and drop the lines that are not rows."""
    columns = [column.str.strip() for _, column in body.items()]
    is_filled = np.array([column.array != "" for column in columns], bool).reshape(len(columns), -1)
    body, notes = pd.concat(columns, axis=1).rename_axis("line"), [note]
    body, is_used = _without(body, ~np.asarray(is_filled.any(0))), np.asarray(is_filled.any(1))
    if layout.header is None:
        names = [f"column {place + 1}" for place in np.cumsum(is_used) - 1]
        notes.append("No line is a header, so the columns are numbered.")
    else:
        line, names = opening[layout.header]
        names = _names_over(body, is_used, names, line)
        notes.append(f"Line {line} is the header.")
        suspects = body[body.iloc[:, names.index(max(names))] == max(names)]
        repeats = suspects.index[(suspects.to_numpy() == np.array(names, object)).all(1)]
        if len(repeats) and len(names) > 1:
            notes.append(f"Left out, since the header is repeated there: {places(repeats)}.")
            body = body.drop(repeats)
    if skipped := [line for i, (line, row) in enumerate(opening[: layout.start]) if any(row) and i != layout.header]:
        notes.append(f"Left out as titles or units: {places(pd.Index(skipped, name='line'))}.")
    if len(remarks := _remarks(body)):
        notes.append(f"Left out as totals or remarks: {places(remarks)}.")
    kept = [j for j in range(body.shape[1]) if is_used[j] or (layout.header is not None and names[j])]
    frame = _without(body, body.index.isin(remarks)).iloc[:, kept].set_axis([names[j] for j in kept], axis=1)
    return Grid(frame, tuple(notes), delimiter, layout.header is not None)


def _without(body: pd.DataFrame, is_out: Mask) -> pd.DataFrame:
    """Taking rows copies every column, which most files can be spared."""
    return body[~is_out] if is_out.any() else body


def _names_over(body: pd.DataFrame, is_used: Mask, names: Row, line: int) -> Row:
    """A name for each column. R writes none over the first, which holds the rows' names."""
    if is_used[len(names) :].any():
        is_longer = (body.iloc[:, len(names) :] != "").any(axis=1)
        if not (body.iloc[:, 0].is_unique and 2 * is_longer.sum() > len(body) and not is_used[len(names) + 1 :].any()):
            raise InputError(
                f"The cells in line {is_longer.idxmax()} outnumber the {len(names)} names in line {line}. "
                "Name every column, and put quotes round any cell that holds the delimiter."
            )
        names = ["", *names]
    names = [re.sub(r"^'(.*)'$", r"\1", name) for name in names]
    names[:1] = [re.sub(r"^(#|% )\s*(?=\w)", "", name) for name in names[:1]]  # loggers comment the header out
    return (names + [""] * body.shape[1])[: body.shape[1]]


def _remarks(body: pd.DataFrame) -> pd.Index:
    """The lines of comments, and those at the end that sum the table up."""
    if body.shape[1] < 2 or not len(body):
        return body.index[:0]
    first = body.iloc[:, 0]
    commented = body[first.str.match(r"(#|//)( |$)|```").to_numpy(bool)]
    lines = [line for line, *row in commented.itertuples() if 2 * sum(map(bool, row)) <= len(row)]
    for line, *row in body[1:][-MOST_SUMMARIES:][::-1].itertuples():
        j, word = next((j, cell) for j, cell in enumerate(row) if cell)
        is_alone = not word.startswith("#") or sum(map(bool, row)) == 1  # #N/A and #7 begin rows too
        is_summary = re.match(SUMMARY, word) or (re.match(MEAN, word) and len(body) > FEWEST_ROWS)
        if not (is_summary and is_alone and (body.iloc[:, j] == word).sum() == 1):
            break
        lines.append(line)
    return pd.Index(sorted(set(lines)), name="line")


def places(index: pd.Index, most: int = 3) -> str:
    """Some lines of a file or rows of a frame, for a message."""
    unit = "line" if index.name == "line" else "row"
    more = f" and {len(index) - most:,} more" if len(index) > most else ""
    return f"{unit}{'s' * (len(index) > 1)} {', '.join(map(str, index[:most]))}{more}"
