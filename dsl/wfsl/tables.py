"""Reads a table with known column names from CSV text or a sheet, as spreadsheets save it and as people type it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from wfsl import limits
from wfsl.problems import counted, did_you_mean, listing

SEPARATORS = ",;\t|"
ROWS_SEARCHED = 50  # for the header, and for the separator that fits best
TOTALS = ("total", "totals", "total:", "grandtotal", "sum")
Row = tuple[int, list[str]]  # with its line


class BadTable(Exception):
    """The message names the cause."""


@dataclass(frozen=True, slots=True)
class Table:
    rows: dict[int, dict[str, str]]  # by line and column name
    separator: str


class CsvRows:
    """The rows of CSV text, which depend on the separator that is tried."""

    separators: Sequence[str] = tuple(SEPARATORS)

    def __init__(self, text: str) -> None:
        if "\0" in text:
            raise BadTable("it is not CSV text; save it as CSV in UTF-8")
        self.line_count = max(text.count("\n"), text.count("\r"))
        self._content = text.encode()  # reading lines from a string would copy it at four bytes a character

    def rows(self, separator: str, strict: bool = False, after: int = 0) -> Iterator[Row]:
        lines = io.TextIOWrapper(io.BytesIO(self._content), encoding="utf-8", newline="")
        skipped = ["\n" for _ in islice(lines, after)]  # blank, so that a title's quotation marks do no harm
        return rows_in(chain(skipped, lines), separator, strict)


class ListedRows:
    """The rows of a workbook's sheet, whose cells are apart already."""

    separators: Sequence[str] = ("",)

    def __init__(self, rows: list[Row]) -> None:
        self.line_count = len(rows)
        self._rows = rows

    def rows(self, separator: str, strict: bool = False, after: int = 0) -> Iterator[Row]:
        return (row for row in self._rows if row[0] > after)


Rows = CsvRows | ListedRows


def stray_cell(line: int, separator: str) -> BadTable:
    fix = f"quote a cell that holds `{separator}`" if separator else "give its column a heading, or empty it"
    return BadTable(f"line {line} has a cell under no heading; {fix}")


def read_table(source: Rows, names: Sequence[str]) -> Table:
    """The header is the row that holds the most of the names. What stands above it is a title."""
    separator = max(source.separators, key=lambda separator: _fit(source, separator, names))
    header = _header(list(islice(source.rows(separator), ROWS_SEARCHED)), names)
    if header is None:
        raise BadTable("it is empty; write a header, and rows under it")
    columns = _columns(header, names)
    rows: dict[int, dict[str, str]] = {}
    for line, cells in source.rows(separator, strict=True, after=header[0]):
        if cells == header[1]:
            continue
        if any(cell for position, cell in enumerate(cells) if position not in columns):
            raise stray_cell(line, separator)
        if len(cells) <= max(columns):
            raise BadTable(
                f"line {line} has {counted(len(cells), 'cell')}, and the header has {max(columns) + 1}"
                "; add the cells that it lacks"
            )
        rows[line] = {name: cells[position] for position, name in columns.items()}
    if not rows:
        raise BadTable("it has a header and no rows; add some")
    last, cells_by_name = next(reversed(rows.items()))
    if len(rows) > 1 and loose(first := next(filter(None, cells_by_name.values()))) in TOTALS:
        raise BadTable(f"line {last} begins with `{first}` and looks like a row of totals; remove it, or move it up")
    return Table(rows, separator)


def rows_in(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    """Those that are not blank."""
    csv.field_size_limit(limits.VALUE_SIZE)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadTable(
            f"line {line} has a quotation mark out of place ({error}); inside a quoted cell, write it twice"
        ) from None


def _fit(source: Rows, separator: str, names: Sequence[str]) -> tuple[int, int]:
    """How many names the header has, and then how few rows are wider than it."""
    rows = list(islice(source.rows(separator), ROWS_SEARCHED))
    line, header = _header(rows, names) or (0, [])
    return known(header, names), -sum(len(cells) > len(header) for at, cells in rows if at > line)


def _header(rows: list[Row], names: Sequence[str]) -> Row | None:
    return max(rows, key=lambda row: known(row[1], names), default=None)


def known(cells: list[str], names: Sequence[str]) -> int:
    return len({loose(cell) for cell in cells} & {loose(name) for name in names})


def _columns(header: Row, names: Sequence[str]) -> dict[int, str]:
    line, cells = header
    columns: dict[int, str] = {}
    for position, cell in enumerate(cells):
        alike = [cell] if cell in names else [name for name in names if loose(name) == loose(cell)]
        if cell and len(alike) != 1:
            hint = did_you_mean(cell, names) or f"the columns may be {listing(names) or 'none'}"
            raise BadTable(f"line {line} has the unknown column `{cell[:80]}`; {hint}")
        if cell and alike[0] in columns.values():
            raise BadTable(f"line {line} has the column `{alike[0]}` twice; rename or remove one")
        if cell:
            columns[position] = alike[0]
    return columns


def loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())
