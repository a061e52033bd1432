"""`read_table`, behind `from_readings`, `Detector.fit` and every upload."""

import io
import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model import limits
from ..model import validation as check
from ..model.alignment import as_pandas
from ..model.names import listed, match_key, name_of, refuse_repeats
from ..model.parsing import MARKS
from ..model.progress import task, tracked
from ..model.validation import InputError
from .cells import text_of
from .columns import KINDS, Column, Conventions, Kind
from .files import Grid, read_file

ROLES = ("label", "channel", "symbol", "count")  # the columns of a table of counts


class Entry(NamedTuple):
    """One column in a report: its type, why it is left out if it is, and which of its cells are."""

    name: Hashable
    kind: str
    left_out: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column, is_wanted: bool = False) -> "Entry":
        """A column that cannot be read as it stands is left out, with the refusal as the reason."""
        if not is_wanted and column.left_out:
            return cls(column.name, column.kind, column.left_out)
        try:
            if not column.holds_numbers:
                return cls(column.name, column.kind, notes=column.categories.notes)
            unit = f" in {column.numbers.unit}" * bool(column.numbers.unit)
            mark = ", with a decimal comma" * (column.numbers.mark == ",")
            return cls(column.name, column.kind + unit + mark, notes=column.numbers.notes)
        except InputError as error:
            return cls(column.name, column.kind, str(error).removesuffix("."))

    def __str__(self) -> str:
        left_out = [f"left out: {self.left_out}"] * bool(self.left_out)
        return f"{'(no name)' if self.name == '' else self.name}: {'; '.join([self.kind, *left_out, *self.notes])}."


@dataclass(frozen=True, repr=False)
class Report:
    """What was done to read a table: `notes` on the whole, and an entry for each of its `columns`."""

    notes: tuple[str, ...]
    columns: tuple[Entry, ...]

    def table(self) -> pd.DataFrame:
        """A row for each column, with its type, the reason if it is left out, and the cells that are."""
        rows = [(own.kind, own.left_out, "; ".join(own.notes)) for own in self.columns]
        names = pd.Index([own.name for own in self.columns], name="column")
        return pd.DataFrame(rows, names, ["type", "left out", "cells"])

    def __repr__(self) -> str:
        return "\n".join([*self.notes, *(f"  {own}" for own in self.columns)])


class File(NamedTuple):
    """A file's bytes, and what the user has said of its layout."""

    content: bytes
    header: int | bool | None = None
    delimiter: str | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What `read_table` gives. Its `report` says what was done."""

    grid: Grid
    conventions: Conventions = Conventions()
    types: tuple[tuple[Hashable, Kind], ...] = ()
    file: File | None = None

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Each is typed when it is first used."""
        frame = self.grid.frame
        declared = {self._place(name): kind for name, kind in self.types}
        return tuple(
            Column(name, own, self.conventions, declared.get(j), self._decimal_mark)
            for j, (name, own) in enumerate(frame.items())
        )

    @property
    def names(self) -> list[Hashable]:
        """The columns' names."""
        return list(self.grid.frame.columns)

    @cached_property
    def report(self) -> Report:
        """The header, each column's type, and each column or cell that is left out, with the reason."""
        return Report(self.grid.notes, tuple(map(Entry.of, tracked(self.columns, "Reading columns"))))

    def column(self, name: object) -> Column:
        """The one column that has a name, in any case if none has it exactly. With no header, a position will do."""
        return self.columns[self._place(name)]

    def has(self, name: object) -> bool:
        """Whether any column has a name."""
        return bool(self._places(name))

    def with_frame(self, frame: pd.DataFrame, *notes: str) -> "Table":
        """Other cells, which are read in the same way."""
        table = replace(self, grid=self.grid._replace(frame=frame, notes=self.grid.notes + notes), file=None)
        return replace(table, types=tuple((name, kind) for name, kind in self.types if table.has(name)))

    def as_file(self) -> tuple[bytes, dict[str, object]]:
        """A file and keywords from which `read_table` makes this table again. A frame keeps its types, as Parquet."""
        file = self.file or File(_parquet(self.grid.frame))
        keywords = (
            file._asdict() | self.conventions._asdict() | {"types": {str(name): kind for name, kind in self.types}}
        )
        del keywords["content"]
        return file.content, {name: value for name, value in keywords.items() if value or value is False}

    def _places(self, name: object) -> list[int]:
        names = self.names
        exact = [j for j, own in enumerate(names) if own == name]
        if isinstance(name, int) and not self.grid.has_header and -len(names) <= name < len(names):
            return [name % len(names)]
        return exact or [j for j, own in enumerate(names) if heading(own) == heading(name)]

    def _place(self, name: object) -> int:
        found = self._places(name)
        if not found:
            raise InputError(f"The table has no column named {name!r}. Its columns are {listed(self.names)}.")
        if len(found) > 1:
            raise InputError(f"The table has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0]

    @cached_property
    def _marks_shown(self) -> set[str]:
        spelled = (own for own in tracked(self.columns, "Reading columns") if own.is_text and own.holds_numbers)
        return {mark for own in spelled for mark in own.spellings.marks_shown}

    def _decimal_mark(self, column: Column) -> str | None:
        """For a column such as 950 and 1.100: the other columns' mark, or else a point unless that is in doubt."""
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        texts = column.written[1]
        # No one format writes both 950 and 1.100 with a decimal point.
        is_uneven = any(map(str.isdigit, texts)) and any("." in text and text.endswith("0") for text in texts)
        is_in_doubt = self.grid.delimiter == ";" or (is_uneven and self.grid.delimiter != ",")
        return None if is_in_doubt or any("," in text for text in texts) else "."

    def __len__(self) -> int:
        return len(self.grid.frame)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Table, (self.grid, self.conventions, self.types, self.file)

    def __repr__(self) -> str:
        return f"Table of {len(self):,} rows\n{self.report}"


@task("Reading the table")
def read_table(
    source: object,
    *,
    header: int | bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    types: Mapping[Hashable, Kind] | None = None,
    missing: Iterable[object] = (),
    keep: Iterable[object] = (),
) -> Table:
    """Read a table, as `from_readings`, `Detector` and the explorers do. They take the result too.

    Call it yourself to see its `report`, or to overrule that.

    Args:
        source: text, a workbook or Parquet, which may be compressed, as a path, bytes or an open file; a data frame of
            pandas, Polars or Arrow; a dict of columns; or an array.
        header: the line that names the columns, counting from 1, or False if none does.
        delimiter: the character between cells.
        decimal: "." or ",".
        sheet: the name of a workbook's sheet. Default: the largest.
        types: for some columns, "number", "category", "count", "time" or "identifier". The last two are left out.
        missing: further cells that stand for a missing value, such as `["ERR", -1]`.
        keep: cells that do not, though they usually would, such as `["NA", -200]`.

    >>> read_table(b"Pump 7\\nstate;rpm;heat\\nok;950;1,6\\nworn;1.100;#DIV/0!\\nworn;990;1,9")
    Table of 3 rows
    The file is utf-8 text, and semicolons part its cells.
    Line 2 is the header.
    Left out as titles or units: line 1.
      state: category.
      rpm: number, with a decimal comma.
      heat: number, with a decimal comma; '#DIV/0!' is taken as missing in line 4.
    """
    if decimal not in (None, *MARKS):
        raise InputError(f'decimal is {decimal!r}. Use "." or ",".')
    if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f'delimiter is {delimiter!r}. Give one character, such as ";".')
    for name, kind in (types := dict(types or {})).items():
        if kind not in KINDS:
            raise InputError(f"types[{name!r}] is {kind!r}. Use one of: {', '.join(KINDS)}.")
    stated = (tuple(own) if np.iterable(own) and not isinstance(own, str) else (own,) for own in (missing, keep))
    conventions = Conventions(decimal, *stated)
    if isinstance(source, str | os.PathLike):
        check.at_most(Path(source).stat().st_size, limits.FILE, "The file", "bytes")
        source = Path(source).read_bytes()
    elif isinstance(source, io.IOBase):
        source = source.read().encode() if isinstance(source, io.TextIOBase) else source.read()
    if isinstance(source, bytes):
        file = File(source, header, delimiter, sheet)
        table = Table(_with_index(read_file(*file)), file=file)
    elif header is not None or delimiter or sheet:
        raise InputError("header, delimiter and sheet describe a file. Leave them out, or give the file's path.")
    else:
        table = source if isinstance(source, Table) else Table(_with_index(Grid(_frame(source))))
    if types or conventions != Conventions():
        table = replace(
            table, conventions=table.conventions.then(conventions), types=table.types + tuple(types.items())
        )
    if not len(table) or not table.columns:
        raise InputError("The table has no rows. Give at least one row, under the header.")
    return table


def heading(name: object) -> str:
    """A column's name as it is compared."""
    return match_key(name).strip("'").casefold()


def _frame(source: object) -> pd.DataFrame:
    """A copy, so that nothing which the caller does later can reach it."""
    source = as_pandas(source)
    if isinstance(source, pd.Series):  # with several levels, as groupby(...).size() gives
        return source.to_frame("count" if source.index.nlevels > 1 else source.name or 0).copy()
    try:
        return pd.DataFrame(source, copy=True).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"A {type(source).__name__} is no table ({error}). Give a data frame or a path.") from None


def _parquet(frame: pd.DataFrame) -> bytes:
    """Parquet takes only text for a column's name, for its categories, and for cells of mixed types."""

    def storable(column: pd.Series) -> pd.Series:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.rename_categories(name_of)
        return column.map(text_of, na_action="ignore") if column.dtype == object else column

    refuse_repeats(names := [name_of(name) for name in frame.columns], "The table's header")
    columns = {name: storable(column).array for name, (_, column) in zip(names, frame.items(), strict=True)}
    return pd.DataFrame(columns).to_parquet()


def _with_index(grid: Grid) -> Grid:
    """With the levels of its index that belong to a table of counts as columns."""
    levels = [name for name in grid.frame.index.names if heading(name) in ROLES and name not in grid.frame.columns]
    return grid._replace(frame=grid.frame.reset_index(levels)) if levels else grid
