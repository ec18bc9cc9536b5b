"""Finds the table in a CSV file or a workbook: its separator, its header, and the rows that hold data."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from wfexec.datasets.cells import Cells
from wfexec.datasets.numbers import Notation, decimal_marks, is_value
from wfexec.datasets.table_files import open_table, split_sheet
from wfexec.refusal import Refusal, about
from wfsl import limits
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.tables import ROWS_SEARCHED, TOTALS, BadTable, Row, Rows, known, loose, stray_cell

_PREVIEW_ROWS = 200
_LABELS = {*TOTALS, "grand total", "subtotal", "summe", "gesamt", "average", "mean", "median", "count", "min", "max"}


class Sheet:
    """`names` are headings that the file should have. What stands above the header is a title."""

    def __init__(self, source: Rows, names: Sequence[str]) -> None:
        self._source = source
        tops = {separator: list(islice(source.rows(separator), ROWS_SEARCHED)) for separator in source.separators}
        if not all(tops.values()):
            raise Refusal("it is empty; write a header, and rows under it")
        headers = {separator: _header(rows, names) for separator, rows in tops.items()}
        self._separator = max(tops, key=lambda separator: _fit(tops[separator], headers[separator], names))
        self._header_line, self.headings = headers[self._separator]
        if not known(self.headings, names) and any(map(is_value, self.headings)):
            raise Refusal("it has no header; add a first line that names the columns")
        self.preview = [cells for _, cells in islice(self._body(), _PREVIEW_ROWS)]
        self._marks = decimal_marks(cell for cells in self.preview for cell in cells)

    def find(self, name: str) -> int | None:
        alike = [position for position, heading in enumerate(self.headings) if heading == name] or [
            position for position, heading in enumerate(self.headings) if heading and loose(heading) == loose(name)
        ]
        if len(alike) > 1:
            raise Refusal(f"line {self._header_line} has the column `{name}` twice; rename one")
        return alike[0] if alike else None

    def position(self, name: str) -> int:
        if (position := self.find(name)) is None:
            headings = list(filter(None, self.headings))
            hint = did_you_mean(name, headings) or f"line {self._header_line} has {listing(headings)}"
            raise Refusal(f"it has no column `{name}`; {hint}")
        return position

    def columns(self, positions: Sequence[int]) -> list[Cells]:
        """Only these are kept, as an export may have many more."""
        lines: list[int] = []
        kept: dict[int, list[str]] = {position: [] for position in positions}
        for line, cells in self._body():
            lines.append(line)
            for position, texts in kept.items():
                texts.append(cells[position])
        if not lines:
            raise Refusal("it has a header and no rows; add some")
        columns = [Cells(self.headings[position], lines, kept[position]) for position in positions]
        for column in columns:
            column.require_no_errors()
        return columns

    def notation(self, cells: Cells) -> Notation:
        return Notation(cells, self._marks, self._separator)

    def _body(self) -> Iterator[Row]:
        """Without repeated headers and totals. Every row is at least as wide as the header."""
        width = len(self.headings)
        first = next(position for position, heading in enumerate(self.headings) if heading)
        first_heading, header = self.headings[first].lower(), [loose(cell) for cell in self.headings if cell]
        labelled: list[Row] = []  # which are data after all, if data follows
        labels_in_data: set[str] = set()
        above = [""] * width
        for row in self._source.rows(self._separator, strict=True, after=self._header_line):
            line, cells = row
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            elif len(cells) > width and any(cells[width:]):
                raise stray_cell(line, self._separator)
            if cells[first].lower() == first_heading and [loose(cell) for cell in cells if cell] == header:
                continue
            if (label := _label(cells)) in _LABELS and label not in labels_in_data:
                if not is_value(above[cells.index(next(filter(None, cells)))]) and label != "subtotal":
                    labelled.append(row)
                continue
            if labelled:
                labels_in_data.update(_label(cells) for _, cells in labelled)
                yield from labelled
                labelled = []
            above = cells
            yield row


@contextmanager
def open_sheet(path: Path, names: Sequence[str]) -> Iterator[Sheet]:
    """Every refusal inside names the file."""
    with about(f"`{short_path(path)}`"):
        try:
            yield Sheet(_rows_of(path, names), names)
        except BadTable as error:
            raise Refusal(str(error)) from None


def headings_in(path: Path) -> list[str]:
    """Gives none if the file cannot be read as a table."""
    try:
        with open_sheet(path, ()) as sheet:
            return list(filter(None, sheet.headings))
    except Refusal:
        return []


def _rows_of(path: Path, names: Sequence[str]) -> Rows:
    file, _ = split_sheet(path)
    if os.path.exists(file) and not file.is_file():  # noqa: PTH110 (`Path.exists` raises for a name that is too long)
        raise Refusal("it is not a file; name a CSV file or a workbook")
    source = open_table(path, names, limits.DATASET_BYTES)
    if source.line_count > limits.DATASET_ROWS + ROWS_SEARCHED:
        raise Refusal(f"it has more rows than the limit of {limits.DATASET_ROWS:,}; keep a shorter period")
    return source


def _header(rows: list[Row], names: Sequence[str]) -> Row:
    """It has the names, no numbers or dates, more cells than a title, and numbers or dates below it."""
    has_values = [any(map(is_value, cells)) for _, cells in rows]
    ranks = [
        (known(cells, names), not is_data, sum(map(bool, cells)), is_data_below)
        for (_, cells), is_data, is_data_below in zip(rows, has_values, [*has_values[1:], False], strict=True)
    ]
    return rows[ranks.index(max(ranks))]


def _fit(rows: list[Row], header: Row, names: Sequence[str]) -> tuple[int, bool, int, int]:
    """How many names the header has, whether the separator makes a table, how few rows are ragged, and its width."""
    line, headings = header
    widths = [len(cells) for at, cells in rows if at > line]
    is_table = len(headings) > 1 and max(widths, default=1) > 1 and not all(map(is_value, headings))
    return known(headings, names), is_table, widths.count(len(headings)) - len(widths), len(headings)


def _label(cells: list[str]) -> str:
    return (cells[0] or next(filter(None, cells))).lower().removesuffix(":")
