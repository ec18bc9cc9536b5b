"""A table of figures that is filled afresh each time, with headings across it."""

from collections.abc import Sequence

from PySide6.QtGui import QColor, QFont, QStandardItem, QStandardItemModel

from wfdesigner.look import font
from wfdesigner.widgets import Table, plain_tip


class FigureTable(Table):
    def __init__(self, name: str) -> None:
        self.rows = QStandardItemModel()
        super().__init__(self.rows, [])
        self.setAccessibleName(name)
        self.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)

    def begin(self, heads: Sequence[tuple[QStandardItem, int]]) -> None:
        """Each head comes with its width. An empty last column takes the room that is left."""
        self.clearSpans()
        self.horizontalHeader().setStretchLastSection(False)  # or the last column keeps the width that it had
        self.rows.clear()
        for column, (head, width) in enumerate([*heads, (cell(""), 0)]):
            self.rows.setHorizontalHeaderItem(column, head)
            self.setColumnWidth(column, width)
        self.horizontalHeader().setStretchLastSection(True)

    def add_across(self, words: str, colour: str, fill: str, is_bold: bool = False) -> None:
        self.rows.appendRow(across := cell(words, colour, is_bold))
        across.setBackground(QColor(fill))
        across.setSelectable(False)
        self.setSpan(across.row(), 0, 1, self.rows.columnCount())


def cell(words: str, colour: str = "", is_bold: bool = False, tip: str = "") -> QStandardItem:
    item = QStandardItem(words)
    item.setToolTip(plain_tip(tip or words))
    if colour:
        item.setForeground(QColor(colour))
    if is_bold:
        item.setFont(font(12, QFont.Weight.DemiBold))
    return item
