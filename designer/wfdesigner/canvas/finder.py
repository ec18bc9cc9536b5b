"""Finds a task by its name or label, at any depth."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QVBoxLayout

from wfdesigner.document.document import Document
from wfdesigner.document.search import Match, find_tasks
from wfdesigner.widgets import Surface, plain_label

_MOST_MATCHES = 8


class Finder(Surface):
    dismissed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__("floating")
        self._document = document
        self._matches: list[Match] = []
        self._query = QLineEdit(placeholderText="Find a task")
        self._list = QListWidget()
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._nothing = plain_label("No task has that name.", "quiet")
        self._nothing.setMargin(6)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 8, 8, 8)
        for widget in (self._query, self._list, self._nothing):
            column.addWidget(widget)
        self.setFixedWidth(340)
        self._query.installEventFilter(self)
        self._query.textChanged.connect(self._search)
        self._query.returnPressed.connect(self._accept)
        self._list.itemClicked.connect(self._accept)

    def begin(self) -> None:
        self._query.clear()
        self._search()
        self.show()
        self._query.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.hide()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.dismissed.emit()
            elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._matches:
                step = 1 if event.key() == Qt.Key.Key_Down else -1
                self._list.setCurrentRow((self._list.currentRow() + step) % len(self._matches))
        return False

    def _search(self) -> None:
        draft, sheet = self._document.draft, self._document.sheet
        self._matches = find_tasks(draft, sheet.place, self._query.text())[:_MOST_MATCHES] if draft and sheet else []
        self._list.clear()
        self._list.addItems([match.caption for match in self._matches])
        self._list.setCurrentRow(0)
        self._list.setFixedHeight(max(0, self._list.sizeHintForRow(0)) * len(self._matches) + 2)
        self._list.setVisible(bool(self._matches))
        self._nothing.setVisible(not self._matches)

    def _accept(self) -> None:
        if self._matches:
            match = self._matches[self._list.currentRow()]
            self.dismissed.emit()
            self._document.go_to(match.place, reveal=match.task)
