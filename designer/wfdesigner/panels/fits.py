"""Offers what real runs suggest for `takes` and `fails`, beside what is written."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QWidget

import wfexec
from wfdesigner.panels.inputs import FormDialog
from wfdesigner.simulating.names import task_title
from wfdesigner.widgets import Table, plain_label, plain_tip, sentence
from wfexec import backstage
from wfsl import Program
from wfsl.diagram.lettering import one_line
from wfsl.problems import counted

_COLUMNS = {"Task": 190, "Seen": 160, "Written now": 230, "From the runs": 250}
_MOST_HEIGHT, _LINE = 340, 18


class FitsForm(FormDialog):
    def __init__(self, program: Program, fits: "list[wfexec.Fit]", parent: QWidget) -> None:
        super().__init__("Fit to real runs", "Apply", parent)
        self._fits, self.rows = fits, QStandardItemModel(0, len(_COLUMNS))
        self.table, self.note = Table(self.rows, list(_COLUMNS.values())), plain_label(role="small", wraps=True)
        self.setWindowTitle("Fit to real runs")
        self.rows.setHorizontalHeaderLabels(list(_COLUMNS))
        for number, fit in enumerate(fits):
            self.rows.appendRow(cells := _cells(program, fit))
            self.table.setRowHeight(number, 12 + _LINE * max(len(cell.text().splitlines()) for cell in cells))
        self.table.setAccessibleName("Fits")
        self.table.setFixedSize(sum(_COLUMNS.values()), min(_MOST_HEIGHT, self.table.verticalHeader().length() + 30))
        self.note.setMinimumHeight(2 * _LINE)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        why = "Simulations will use the times and failures of the tasks that you tick. It is one step of undo."
        for widget in (plain_label(why, "quiet", wraps=True), self.table, self.note):
            self.add(widget)
        self.rows.itemChanged.connect(self._follow)
        self.table.selectionModel().currentRowChanged.connect(self._follow)
        self.table.selectRow(0)
        self._follow()

    @property
    def ticked(self) -> "list[wfexec.Fit]":
        return [fit for row, fit in enumerate(self._fits) if self.rows.item(row).checkState() == Qt.CheckState.Checked]

    def _follow(self) -> None:
        self.button.setEnabled(bool(self.ticked))
        self.note.setText(sentence(self._fits[self.table.currentIndex().row()].note))


def _cells(program: Program, fit: "wfexec.Fit") -> list[QStandardItem]:
    title = task_title(program, fit.workflow, fit.task) + (f", in {fit.state}" if fit.state else "")
    seen = counted(fit.attempts, "attempt") + f", {fit.failed:,} failed" * bool(fit.failed)
    seen += f"\nMean {backstage.spell_figure(fit.mean, 'duration')}" * (fit.mean is not None)
    written, offered = _lines(fit.written_takes, fit.written_fails), _lines(fit.takes, fit.fails)
    cells = list(map(QStandardItem, (title, seen, "\n".join(written) or "–", "\n".join(offered) or "No offer")))
    if not fit.imported_from and not set(offered) <= set(written):
        cells[0].setCheckable(True)
        cells[0].setCheckState(Qt.CheckState.Checked)
    for cell, tip in zip(cells, (fit.title, sentence(fit.note), cells[2].text(), cells[3].text()), strict=True):
        cell.setToolTip(plain_tip(tip))
    return cells


def _lines(takes: str | None, fails: tuple[str, ...]) -> list[str]:
    return [one_line(line) for line in (*[f"takes {takes}"] * bool(takes), *fails)]
