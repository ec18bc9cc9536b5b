"""Writes a simulation's answer and its tables as an Excel workbook."""

import re
from collections.abc import Sequence
from io import BytesIO
from math import isfinite

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from wfexec.simulation.report.answer import answer_lines, describe_design
from wfexec.simulation.report.cautions import merged_cautions
from wfexec.simulation.report.detail_tables import detail_tables, sweep_table
from wfexec.simulation.report.tables.comparison import ComparisonRows
from wfexec.simulation.report.tables.model import Sheet, SheetCell
from wfexec.simulation.results import SimulationResults

_LONGEST_SHEET_NAME = 31
_WIDEST_COLUMN = 48
_NARROWEST_COLUMN = 14
_ABOUT_MARGINS = "A column marked ± holds half of the 95% confidence interval of the column before it."


def workbook_of(simulation: SimulationResults) -> bytes:
    """Returns the content of an .xlsx file. Figures are numbers, and users' text is never a formula or a link."""
    content = BytesIO()
    main, *details = (table.sheet() for table in detail_tables(simulation))
    sweeps = [sweep_table(simulation, result).sheet() for result in simulation.scenarios.values() if result.sweep]
    with Workbook(content, {"in_memory": True}) as book:
        writer = _SheetWriter(book)
        writer.add_summary(main, _notes(simulation))
        for sheet in (ComparisonRows(simulation).sheet(), *sweeps, *details, _assumptions(simulation)):
            writer.add(sheet)
    return content.getvalue()


def _notes(simulation: SimulationResults) -> dict[str, list[str]]:
    basis = [
        f"{result.label}: {simulation.program_of(name).path.name}, seed {result.seed}, {describe_design(result)}."
        for name, result in simulation.scenarios.items()
    ]
    return {
        "The answer": answer_lines(simulation),
        "Cautions": merged_cautions(simulation),
        "What was simulated": [*basis, _ABOUT_MARGINS],
    }


def _assumptions(simulation: SimulationResults) -> Sheet:
    results = simulation.scenarios.values()
    return Sheet(
        "Assumptions", ["Scenario", "Line"], [[one.label, line] for one in results for line in one.assumptions]
    )


class _SheetWriter:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._heading = book.add_format({"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1})
        self._bold = book.add_format({"bold": True})
        self._count = book.add_format({"num_format": "#,##0"})
        self._fraction = book.add_format({"num_format": "#,##0.00"})

    def add(self, sheet: Sheet) -> None:
        page = self._add_page(sheet.title)
        self._write_table(page, sheet, 0)
        page.freeze_panes(1, 0)

    def add_summary(self, sheet: Sheet, notes: dict[str, list[str]]) -> None:
        """Adds the first page, which has the first of the notes, then the table, and then the other notes."""
        page = self._add_page("Summary")
        first, *others = notes.items()
        row = self._write_table(page, sheet, self._write_note(page, *first, 0)) + 1
        for title, lines in others:
            row = self._write_note(page, title, lines, row) if lines else row

    def _add_page(self, title: str) -> Worksheet:
        """Adds a page under the nearest name that Excel allows."""
        wanted = " ".join(re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).split())
        taken = {page.name.lower() for page in self._book.worksheets()}
        endings = ["", *(f" {number}" for number in range(2, len(taken) + 2))]
        names = (wanted[: _LONGEST_SHEET_NAME - len(ending)] + ending for ending in endings)
        page = self._book.add_worksheet(next(name for name in names if name.lower() not in taken))
        page.set_landscape()
        page.fit_to_pages(1, 0)
        return page

    def _write_note(self, page: Worksheet, title: str, lines: Sequence[str], top: int) -> int:
        page.write_string(top, 0, title, self._bold)
        for row, line in enumerate(lines, top + 1):
            page.write_string(row, 0, line.replace("`", ""))
        return top + len(lines) + 2

    def _write_table(self, page: Worksheet, sheet: Sheet, top: int) -> int:
        """Writes a table from this row on, and returns the row below it."""
        for column, heading in enumerate(sheet.headings):
            cells = [row[column] for row in sheet.rows]
            longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
            page.set_column(column, column, min(_WIDEST_COLUMN, max(_NARROWEST_COLUMN, longest + 2)))
            page.write_string(top, column, heading, self._heading)
            for row, cell in enumerate(cells, top + 1):
                self._write_cell(page, row, column, cell)
        return top + 1 + len(sheet.rows)

    def _write_cell(self, page: Worksheet, row: int, column: int, cell: SheetCell) -> None:
        if isinstance(cell, str):
            page.write_string(row, column, cell)
        elif cell is not None and isfinite(cell):
            page.write_number(row, column, cell, self._count if isinstance(cell, int) else self._fraction)
