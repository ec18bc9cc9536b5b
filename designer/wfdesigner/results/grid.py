"""A page of equal boxes, with as many side by side as there is room for."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QScrollArea, QVBoxLayout, QWidget


class Grid(QScrollArea):
    def __init__(self, least_width: int, stretches: bool = False, least_columns: int = 2) -> None:
        """If it `stretches`, the boxes share all the height that there is. Fewer than `least_columns` leave a gap."""
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._least_width, self._stretches, self._columns = least_width, stretches, 0
        self._least_columns = least_columns
        self._boxes: Sequence[QWidget] = ()
        self._cells = QGridLayout()

    def show_boxes(self, heads: Sequence[QWidget], boxes: Sequence[QWidget]) -> None:
        """The `heads` stand above, across the whole width."""
        position = self.verticalScrollBar().value()
        if old := self.takeWidget():
            old.setParent(self)
            old.hide()
            old.deleteLater()  # not at once, since a click on it may be what has led here
        column, self._cells = QVBoxLayout(page := QWidget()), QGridLayout()
        column.setContentsMargins(0, 0, 2, 6)
        self._cells.setSpacing(10)
        for head in heads:
            column.addWidget(head)
        column.addLayout(self._cells, stretch=int(self._stretches))
        column.addStretch(int(not self._stretches))
        self._boxes, self._columns = boxes, 0
        self._arrange()
        self.setWidget(page)
        self.verticalScrollBar().setValue(position)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        super().resizeEvent(event)

    def _arrange(self) -> None:
        columns = max(1, min(self.width() // self._least_width, max(self._least_columns, len(self._boxes))))
        if columns == self._columns:
            return
        for column in range(max(columns, self._columns)):
            self._cells.setColumnStretch(column, int(column < columns))
        self._columns = columns
        for number, box in enumerate(self._boxes):
            self._cells.removeWidget(box)
            self._cells.addWidget(box, *divmod(number, columns))
