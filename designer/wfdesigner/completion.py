"""Completes the word before the cursor, in a field or in the source."""

import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QRect, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QWidget

_WORD = re.compile(r"[^\W\d][\w.]*$")
_ITS_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Tab)


class Completion(QCompleter):
    def __init__(self, editor: QWidget, insert: Callable[[int, str], None]) -> None:
        """`insert` replaces so many characters before the cursor."""
        super().__init__(editor)
        self._words = QStringListModel(self)
        self._typed = 0
        self.setModel(self._words)
        self.setWidget(editor)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.activated.connect(lambda word: insert(self._typed, word))

    @property
    def is_open(self) -> bool:
        return bool((popup := self.popup()) and popup.isVisible())

    def takes(self, event: QKeyEvent) -> bool:
        """Enter completes only once a word has been stepped to, so that it never changes what was typed in full."""
        if not (popup := self.popup()) or not popup.isVisible() or event.key() not in _ITS_KEYS:
            return False
        if event.key() == Qt.Key.Key_Tab and not popup.currentIndex().isValid():
            popup.setCurrentIndex(self.completionModel().index(0, 0))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not popup.selectionModel().hasSelection():
            popup.hide()
            return False
        event.ignore()
        return True

    def offer(self, line: str, words: Callable[[], Iterable[str]], cursor: QRect, is_asked: bool = False) -> None:
        """`line` is the text before the cursor."""
        typed = found[0] if (found := _WORD.search(line[-200:])) else ""
        is_quoted = line.count('"') % 2 or line.count("'") % 2 or "#" in line
        known = dict.fromkeys(words()) if is_asked or (len(typed) > 1 and not is_quoted) else {}
        fitting = [word for word in known if word.startswith(typed) and word != typed][:100]
        self._typed = len(typed)
        self._words.setStringList(fitting)
        if (popup := self.popup()) and fitting:
            cursor.setWidth(max(180, popup.sizeHintForColumn(0) + 24))
            self.complete(cursor)
        elif popup:
            popup.hide()
