"""The table that sets every figure of the scenarios side by side, each with its difference from the first."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

import wfexec
from wfdesigner.canvas.ink import pen
from wfdesigner.results.figures import FigureTable, cell
from wfdesigner.results.marks import change_in_full, change_in_words, colours_of, dot
from wfdesigner.simulating.names import scenario_title, task_title, warnings_of
from wfresources.themes import Theme

_LABELS, _FIGURES, _CHANGES, _WHISKER = 290, 150, 268, 84
_HEADINGS = {"Tasks": "Mean wait at each task"}
_Role = Qt.ItemDataRole


class Whisker(NamedTuple):
    """A difference and its interval, from -1 to 1."""

    low: float
    mean: float
    high: float
    colour: str


class Comparison(FigureTable):
    task_chosen = Signal(str, str)  # a workflow and a path in it

    def __init__(self) -> None:
        super().__init__("Comparison")
        self._tasks: dict[int, tuple[str, str]] = {}  # by row
        self._whiskers = _Whiskers(self)
        self.setItemDelegate(self._whiskers)
        self.activated.connect(self._choose)

    def show_results(self, simulation: "wfexec.Simulation", chosen: str, theme: Theme) -> None:
        base, *others = results = list(simulation.scenarios.values())
        colours, section = colours_of(simulation, theme), ""
        self._tasks, self._whiskers.by_cell, self._whiskers.zero = {}, {}, theme.outline
        heads = [(cell(""), _LABELS)]
        for result in results:
            heads.append((head := cell(scenario_title(result)), _FIGURES))
            head.setData(dot(colours[result.name]), _Role.DecorationRole)
            heads += [(cell(f"Difference from {scenario_title(base)}"), _CHANGES)] * (result is not base)
        self.begin(heads)
        for warning in warnings_of(simulation):
            self.add_across(warning, theme.text, theme.phases["queued"].fill)
        for row in simulation.rows:
            if row.section == "Tasks" and not any(figure.mean for figure in row.figures.values()):
                continue
            if row.section != section:
                section = row.section
                self.add_across(_HEADINGS.get(section, section), theme.text, theme.hover, is_bold=True)
            label, number = row.label, self.rows.rowCount()
            if section == "Tasks":
                task = simulation.scenarios[next(iter(row.figures))].workflow, row.key.removesuffix(".wait")
                label, self._tasks[number] = task_title(simulation.program, *task, in_full=True), task
            cells = [cell(label), cell(str(row.figures.get(base.name, "–")))]
            reach = max((abs(end) for one in row.differences.values() for end in one.ci95 or ()), default=0)
            for result in others:
                cells += [cell(str(row.figures.get(result.name, "–"))), cell("")]
                if change := row.differences.get(result.name):
                    colour = theme.text if change.is_clear else theme.quiet_text
                    tip = change_in_full(change, scenario_title(base))
                    cells[-1] = cell(change_in_words(change), colour, change.is_clear, tip)
                    if change.ci95 and change.mean is not None and reach > 1e-9:
                        (low, high), ink = change.ci95, colours[result.name] if change.is_clear else theme.faint_text
                        whisker = Whisker(low / reach, change.mean / reach, high / reach, ink)
                        self._whiskers.by_cell[number, len(cells) - 1] = whisker
            self.rows.appendRow(cells)
        summed = " of all replications together" * any(result.replications > 1 for result in results)
        self.add_across(f"All cases{summed}, with the warm-up", theme.text, theme.hover, is_bold=True)
        for word in ("arrived", "finished", "failed", "inside"):
            first, *rest = (f"{getattr(result.cases, word):,}" for result in results)
            self.rows.appendRow(list(map(cell, [word.title(), first, *(one for count in rest for one in (count, ""))])))

    def _choose(self, index: QModelIndex) -> None:
        if task := self._tasks.get(index.row()):
            self.task_chosen.emit(*task)


class _Whiskers(QStyledItemDelegate):
    """A difference is clear when its bar keeps off the line at zero."""

    def __init__(self, table: Comparison) -> None:
        super().__init__(table)
        self.by_cell: dict[tuple[int, int], Whisker] = {}
        self.zero = ""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if (whisker := self.by_cell.get((index.row(), index.column()))) is None:
            return
        box = QRectF(option.rect)
        zero, y = box.right() - 22 - _WHISKER / 2, box.center().y()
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
