"""The numeric outputs of the run on show, under their tasks, each with a box to tick."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHeaderView

from wfdesigner.look import font
from wfdesigner.running.readings import Output, Series
from wfdesigner.widgets import Table, plain_tip


class Outputs(Table):
    toggled = Signal(object)  # an output

    def __init__(self) -> None:
        self.rows = QStandardItemModel(0, 1)
        super().__init__(self.rows, [0])
        self.listed: list[Output | None] = []  # by row; None for a task's heading
        self._order: list[Output] = []
        self.setAccessibleName("Outputs")
        self.setFixedWidth(230)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setSelectionMode(Table.SelectionMode.NoSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(self._toggle)

    def show_outputs(self, order: list[Output], ticked: Collection[Output]) -> None:
        if order != self._order:
            self._list(order)
        for row, output in enumerate(self.listed):
            if output:
                self.rows.item(row).setCheckState(
                    Qt.CheckState.Checked if output in ticked else Qt.CheckState.Unchecked
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._toggle(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _list(self, order: list[Output]) -> None:
        position, task = self.verticalScrollBar().value(), None
        self._order, self.listed = order, []
        self.rows.setRowCount(0)
        for output in order:
            if output.task != task:
                self.rows.appendRow(heading := QStandardItem(task := output.task))
                heading.setFont(font(12, QFont.Weight.DemiBold))
                heading.setToolTip(plain_tip(task))
                self.listed.append(None)
            self.rows.appendRow(QStandardItem(output.name))
            self.listed.append(output)
        self.verticalScrollBar().setValue(position)

    def _toggle(self, index: QModelIndex) -> None:
        if output := self.listed[index.row()]:
            self.toggled.emit(output)


def in_order_of_interest(known: Mapping[Output, Series]) -> list[Output]:
    """Tasks that have put out more than once come first, the outermost of them before the others."""
    ranks: dict[str, tuple[bool, int, bool, int]] = {}
    for (task, _), series in known.items():
        ranks.setdefault(task, (len(series.times) < 2, task.count("/"), len(series.copies) > 1, len(ranks)))
    return sorted(known, key=lambda output: ranks[output.task])
