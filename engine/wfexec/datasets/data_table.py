"""Finds the table in a CSV file or a workbook: its separator, its header, and the rows that hold data."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from wfexec.datasets.cells import Cells
from wfexec.datasets.numbers import NumberNotation, decimal_marks, is_value
from wfexec.datasets.table_files import open_table, split_sheet
from wfexec.datasets.table_rows import ROWS_SEARCHED, Row, Rows, count_known, normalised
from wfexec.errors import Refusal, refusals_about
from wfsl import limits
from wfsl.problems import counted, did_you_mean, listing, short_path

_PREVIEW_ROWS = 200
_TOTALS = ("total", "totals", "total:", "grandtotal", "sum")
_LABELS = {*_TOTALS, "grand total", "subtotal", "summe", "gesamt", "average", "mean", "median", "count", "min", "max"}
_SUBTOTAL = re.compile(
    r"(?P<before>.+?)[\s:-]+(?:(?:sub-?)?totals?|sum|average|count|min|max|ergebnis|summe)"
    r"|(?:(?:sub-?)?totals?|summe)(?:\s+(?:for|of))?[\s:-]+(?P<after>.+)"
)
_MOST_GROUPS = 100_000
_STATISTIC = re.compile(
    r"(?:total|sum|average|avg|mean|median|mode|count|n(?![./])|min|max|minimum|maximum|range|var|variance|sd|s\.d|se|cv|iqr"
    r"|std|stdev|stddev|st\.? ?dev|standard (?:deviation|error)|q[13]|p[0-9]{2}|[0-9]+(?:th|%) percentile)(?![\w-]).*"
)


class DataTable:
    """The one reader of tables. `names` are headings that the file should have, and a title may stand above them.

    A data set, such as an export of arrivals, has other columns too. `columns` reads it, and skips what is not data.
    A table for `--cases` has none. `all_columns` reads it, and refuses what is doubtful, since each row starts work.
    A sample sheet is read in the same way, but has no `names`, so any heading will do. Its `likely_names` only
    show that a first row with numbers is a header.
    """

    def __init__(
        self, source: Rows, names: Sequence[str], *, has_other_columns: bool, likely_names: Sequence[str] = ()
    ) -> None:
        self._source = source
        self._names = names
        tops = {separator: list(islice(source.rows(separator), ROWS_SEARCHED)) for separator in source.separators}
        if not all(tops.values()):
            raise Refusal("it is empty; write a header, and rows under it")
        headers = {separator: _header(rows, names, has_other_columns) for separator, rows in tops.items()}
        is_sheet = not (names or has_other_columns)
        self.separator = max(tops, key=lambda separator: _fit(tops[separator], headers[separator], names, is_sheet))
        self._header_line, self.headings = headers[self.separator]
        if not count_known(self.headings, [*names, *likely_names]) and any(map(is_value, self.headings)):
            raise Refusal("it has no header; add a first line that names the columns")

    @cached_property
    def preview(self) -> list[list[str]]:
        return [cells for _, cells in islice(self._data_rows(), _PREVIEW_ROWS)]

    def find(self, name: str) -> int | None:
        alike = [position for position, heading in enumerate(self.headings) if heading == name] or [
            position
            for position, heading in enumerate(self.headings)
            if heading and normalised(heading) == normalised(name)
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
        """Returns only these columns, as an export may have many more."""
        return _columns_of(self._data_rows(), [(position, self.headings[position]) for position in positions])

    def unchecked_columns(self, positions: Sequence[int], most_rows: int | None = None) -> list[Cells]:
        """Returns columns that are only looked at, and so may hold the errors of a workbook's formulas."""
        rows = islice(self._data_rows(), most_rows)
        return _gathered(rows, [(position, self.headings[position]) for position in positions])

    def all_columns(self) -> list[Cells]:
        """Returns every column, under the one of the names that its heading stands for."""
        names = self._names_by_position()
        columns = _columns_of(self._complete_rows(names), list(names.items()))
        lines = columns[0].lines
        first = next(filter(None, (column.texts[-1] for column in columns)))
        if len(lines) > 1 and normalised(first) in _TOTALS:
            fix = "remove it, or move it up"
            raise Refusal(f"line {lines[-1]} begins with `{first}` and looks like a row of totals; {fix}")
        return columns

    def notation(self, cells: Cells) -> NumberNotation:
        return NumberNotation(cells, self._marks, self.separator)

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks(cell for cells in self.preview for cell in cells)

    def _names_by_position(self) -> dict[int, str]:
        names = self._names or list(dict.fromkeys(self.headings))
        found: dict[int, str] = {}
        for position, heading in enumerate(self.headings):
            if not heading:
                continue
            alike = (
                [heading] if heading in names else [name for name in names if normalised(name) == normalised(heading)]
            )
            if len(alike) != 1:
                hint = did_you_mean(heading, names) or f"the columns may be {listing(names) or 'none'}"
                raise Refusal(f"line {self._header_line} has the unknown column `{heading[:80]}`; {hint}")
            if alike[0] in found.values():
                raise Refusal(f"line {self._header_line} has the column `{alike[0]}` twice; rename or remove one")
            found[position] = alike[0]
        return found

    def _rows_under_header(self) -> Iterator[Row]:
        return self._source.rows(self.separator, strict=True, after=self._header_line)

    def _stray_cell(self, line: int, is_past_the_header: bool = True) -> Refusal:
        fix = (
            f"quote a cell that holds `{self.separator}`"
            if self.separator and is_past_the_header
            else "give its column a heading, or empty it"
        )
        return Refusal(f"line {line} has a cell under no heading; {fix}")

    def _complete_rows(self, positions: Collection[int]) -> Iterator[Row]:
        """Yields all rows but copies of the header. Each must have cells at these positions, and at no others."""
        width = max(positions) + 1
        for line, cells in self._rows_under_header():
            if any(cell for position, cell in enumerate(cells) if position not in positions):
                raise self._stray_cell(line, len(cells) > len(self.headings))
            if len(cells) < width:
                fix = "add the cells that it lacks"
                raise Refusal(f"line {line} has {counted(len(cells), 'cell')}, and the header has {width}; {fix}")
            if cells != self.headings:
                yield line, cells

    def _data_rows(self) -> Iterator[Row]:
        """Yields all rows but repeated headers and totals, each at least as wide as the header."""
        width = len(self.headings)
        first = next(position for position, heading in enumerate(self.headings) if heading)
        first_heading = self.headings[first].lower()
        header = [normalised(cell) for cell in self.headings if cell]
        labelled: list[Row] = []  # which are data after all, if data follows
        labels_in_data: set[str] = set()
        groups: set[str] = set()  # the labels so far, of which a later row may give the total
        above = [""] * width
        follows_summary = False
        for row in self._rows_under_header():
            line, cells = row
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            elif len(cells) > width and any(cells[width:]):
                raise self._stray_cell(line)
            if cells[first].lower() == first_heading and [normalised(cell) for cell in cells if cell] == header:
                continue
            label = _label(cells)
            if _is_subtotal(label, groups):
                continue
            if len(groups) < _MOST_GROUPS:
                groups.add(label)
            follows_summary = label in _LABELS or _is_further_summary(cells, above, follows_summary)
            if follows_summary and label not in labels_in_data:
                if not _is_below_value(cells, above) and label != "subtotal":
                    labelled.append(row)
                continue
            if labelled:
                labels_in_data.update(_label(cells) for _, cells in labelled)
                yield from labelled
                labelled = []
            above = cells
            follows_summary = False
            yield row


@contextmanager
def open_data_set(path: Path, names: Sequence[str]) -> Iterator[DataTable]:
    """Opens a data set. Every refusal that is raised inside the block names the file."""
    with refusals_about(f"`{short_path(path)}`"):
        yield DataTable(_rows_of(path, names), names, has_other_columns=True)


def headings_in(path: Path) -> list[str]:
    """Returns a table's headings, or none if the file cannot be read as a table."""
    try:
        with open_data_set(path, ()) as table:
            return list(filter(None, table.headings))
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


def _columns_of(rows: Iterable[Row], headings: Sequence[tuple[int, str]]) -> list[Cells]:
    columns = _gathered(rows, headings)
    for column in columns:
        column.require_no_errors()
    return columns


def _gathered(rows: Iterable[Row], headings: Sequence[tuple[int, str]]) -> list[Cells]:
    """Gathers the cells at each of these positions under the heading that comes with it."""
    lines: list[int] = []
    kept: dict[int, list[str]] = {position: [] for position, _ in headings}
    for line, cells in rows:
        lines.append(line)
        for position, texts in kept.items():
            texts.append(cells[position])
    if not lines:
        raise Refusal("it has a header and no rows; add some")
    return [Cells(heading, lines, kept[position]) for position, heading in headings]


def _header(rows: list[Row], names: Sequence[str], has_other_columns: bool) -> Row:
    """Returns the first row with the most of the names.

    Where the table may have other columns, the names tell too little. Ties then go to a row with no numbers or dates,
    more cells than a title, and numbers or dates below it.
    """
    if not (has_other_columns or names):  # a title fills only its first cell, and a remark begins with `# `
        # The header of a frame's index and one column fills only its last cell.
        headers = (row for row in rows if any(row[1][1:]) and not row[1][0].startswith("# "))
        return next(headers, rows[0])
    if not has_other_columns:
        return max(rows, key=lambda row: count_known(row[1], names))
    has_values = [any(map(is_value, cells)) for _, cells in rows]
    ranks = [
        (count_known(cells, names), not is_data, sum(map(bool, cells)), is_data_below)
        for (_, cells), is_data, is_data_below in zip(rows, has_values, [*has_values[1:], False], strict=True)
    ]
    return rows[ranks.index(max(ranks))]


def _fit(rows: list[Row], header: Row, names: Sequence[str], is_sheet: bool) -> tuple[int, ...]:
    """Scores a separator by the names in its header, whether it makes a table, how few rows are ragged, and width.

    In a sample sheet the earlier header goes before the wider, which may be a row with a list in one cell.
    """
    line, headings = header
    widths = [len(cells) for at, cells in rows if at > line]
    is_table = len(headings) > 1 and max(widths, default=1) > 1 and not all(map(is_value, headings))
    ragged = len(widths) - widths.count(len(headings))
    return count_known(headings, names), is_table, -ragged, -line if is_sheet else 0, len(headings)


def _is_subtotal(label: str, groups: Collection[str]) -> bool:
    """Tells whether a label such as `Cardiology Total` sums up earlier rows, as `Total hip replacement` does not."""
    found = _SUBTOTAL.fullmatch(label) if " " in label else None
    return found is not None and (found["before"] or found["after"]) in groups


def _is_further_summary(cells: list[str], above: list[str], follows_summary: bool) -> bool:
    """Tells whether a row has a label such as `N` or `SD`, in a place where that cannot be an ordinary cell."""
    label = _label(cells)
    if not names_statistic(label):
        return False
    return follows_summary or (not label[-1].isdigit() and _is_below_value(cells, above))  # `P90` may be an id.


def _is_below_value(cells: list[str], above: list[str]) -> bool:
    """Tells whether a row's first filled cell stands below a number, a date or a time."""
    return is_value(above[cells.index(next(filter(None, cells)))])


def names_statistic(text: str) -> bool:
    return bool(_STATISTIC.fullmatch(text.lower()))


def _label(cells: list[str]) -> str:
    return (cells[0] or next(filter(None, cells))).lower().removesuffix(":")
