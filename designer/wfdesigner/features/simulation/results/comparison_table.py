"""Sets every figure of the scenarios side by side, each with its difference from the first."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QStandardItem
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

import wfexec
from wfdesigner.features.simulation.model.titles import scenario_title
from wfdesigner.widgets.basic import sentence
from wfdesigner.widgets.figure_table import FigureTable, cell
from wfdesigner.widgets.painting import pen
from wfdesigner.widgets.result_marks import colours_of, describe_difference, dot, format_difference
from wfexec import internal_api
from wfresources.themes import Theme

_WHISKER = 84
_WHISKER_MARGIN = 12
_Role = Qt.ItemDataRole


class Whisker(NamedTuple):
    """Holds a difference and its confidence interval, scaled to lie between -1 and 1."""

    low: float
    mean: float
    high: float
    colour: str


class ComparisonTable(FigureTable):
    task_chosen = Signal(str, str)  # a workflow and a path in it

    def __init__(self) -> None:
        super().__init__("Comparison")
        self._tasks: dict[int, tuple[str, str]] = {}  # by row
        self._whiskers = _WhiskerDelegate(self)
        self.setItemDelegate(self._whiskers)
        self.activated.connect(self._choose)

    def show_results(self, simulation: "wfexec.Simulation", theme: Theme) -> None:
        comparison = internal_api.ComparisonRows(simulation)
        section = ""
        self.sheet = comparison.sheet()
        self._tasks = {}
        self._whiskers.by_cell = {}
        self._whiskers.zero = theme.outline
        self.begin(_headers(simulation, theme))
        for row in comparison.rows:
            if row.section != section:
                section = row.section
                self.add_across(internal_api.section_title(row), theme.text, theme.hover, is_bold=True)
            if section == "Tasks":
                workflow = simulation.scenarios[next(reversed(row.figures))].workflow
                self._tasks[self.rows.rowCount()] = workflow, row.key.removesuffix(".wait")
            self._add_figures(simulation, comparison, row, theme)
        self.fit_columns()
        if cautions := internal_api.merged_cautions(simulation):
            self.add_across("Cautions", theme.text, theme.hover, is_bold=True)
        for caution in cautions:
            self.add_across(sentence(caution), theme.text, theme.phases["queued"].fill)

    def _add_figures(
        self,
        simulation: "wfexec.Simulation",
        comparison: "internal_api.ComparisonRows",
        row: "internal_api.ComparisonRow",
        theme: Theme,
    ) -> None:
        """Adds the row of one figure, with each scenario's difference from the first and its whisker."""
        base = next(iter(simulation.scenarios.values()))
        cells = [cell(comparison.label(row))]
        reach = max((abs(end) for one in row.differences.values() for end in one.ci95 or ()), default=0)
        for name, colour in colours_of(simulation, theme).items():
            covered = comparison.cases_covered(row, name)
            cells.append(cell(comparison.text(row.figures.get(name))))
            cells.append(cell("" if covered is None else f"{covered:,}", theme.quiet_text))
            if name == base.name:
                continue
            if (change := row.differences.get(name)) is None:
                cells.append(cell(""))
                continue
            amount = comparison.text(change)
            tip = describe_difference(change, amount, scenario_title(base))
            text_colour = theme.text if change.is_clear else theme.quiet_text
            if change.ci95 and change.mean is not None and reach > 1e-9:
                low, high = change.ci95
                bar_colour = colour if change.is_clear else theme.faint_text
                whisker = Whisker(low / reach, change.mean / reach, high / reach, bar_colour)
                self._whiskers.by_cell[self.rows.rowCount(), len(cells)] = whisker
            cells.append(cell(format_difference(change, amount), text_colour, change.is_clear, tip))
        self.rows.appendRow(cells)

    def _choose(self, index: QModelIndex) -> None:
        if task := self._tasks.get(index.row()):
            self.task_chosen.emit(*task)


def _headers(simulation: "wfexec.Simulation", theme: Theme) -> list[QStandardItem]:
    base = next(iter(simulation.scenarios.values()))
    headers = [cell("")]
    for name, colour in colours_of(simulation, theme).items():
        header = cell(scenario_title(simulation.scenarios[name]))
        header.setData(dot(colour), _Role.DecorationRole)
        covered = cell("Cases", tip="How many cases the figure covers, in all replications together")
        headers += [header, covered]
        if name != base.name:
            headers.append(cell("Difference", tip=f"From {scenario_title(base)}"))
    return headers


class _WhiskerDelegate(QStyledItemDelegate):
    """Paints each difference as a bar. A difference is clear when its bar keeps off the line at zero."""

    def __init__(self, table: ComparisonTable) -> None:
        super().__init__(table)
        self.by_cell: dict[tuple[int, int], Whisker] = {}
        self.zero = ""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        has_whisker = (index.row(), index.column()) in self.by_cell
        return super().sizeHint(option, index) + QSize(_WHISKER + 2 * _WHISKER_MARGIN if has_whisker else 0, 0)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if (whisker := self.by_cell.get((index.row(), index.column()))) is None:
            return
        box = QRectF(option.rect)
        zero = box.right() - _WHISKER_MARGIN - _WHISKER / 2
        y = box.center().y()
        low, mean, high = (QPointF(zero + value * _WHISKER / 2, y) for value in whisker[:3])
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(self.zero, 1))
        painter.drawLine(QPointF(zero, box.top() + 3), QPointF(zero, box.bottom() - 3))
        painter.setPen(pen(whisker.colour, 2))
        painter.setBrush(QColor(whisker.colour))
        painter.drawLine(low, high)
        painter.drawEllipse(mean, 2.5, 2.5)
        painter.restore()
