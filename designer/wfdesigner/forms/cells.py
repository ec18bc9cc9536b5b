"""A widget for each kind of cell. It shows the document's value, unless its user is in the middle of changing it."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)
from shiboken6 import isValid

from wfdesigner.completion import Completion
from wfdesigner.exact_text import ExactTextEdit
from wfdesigner.forms.days import Days
from wfdesigner.forms.folding import FoldedText
from wfdesigner.forms.previews import Preview
from wfdesigner.forms.rows import Cell
from wfdesigner.look import code_font, icon
from wfdesigner.widgets import is_undo_or_redo, keeps_editing, one_off_menu, plain_caption, plain_tip, sentence
from wfsl.edit.words import quoted

Commit = Callable[[Cell, str], bool]  # tells whether the value was taken
_QUANTITY = re.compile(r"(\d[\d_]*(?:\.\d+)?)\s*([a-zA-Z%]+)")
_NUMBER = re.compile(r"\d+(?:\.\d+|,\d\d?)?")
_USUAL_UNITS = ("min", "GB", "%")
_MOST_OFFERS = 30
_TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xlsb *.xls *.ods);;All files (*)"


class Line(QLineEdit):
    typed = Signal()  # `pending` may have changed

    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(maxLength=1_000_000)
        self.cell, self._commit, self._folder = cell, commit, folder
        self.spell: Callable[[str], str] = str
        self._given = ""
        self._folded = FoldedText("")
        self._has_committed = False  # so the next value is its own, and what has been typed since stays
        self._announced: str | None = None
        self._completion: Completion | None = None
        self.setMinimumWidth(36)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if cell.offers:
            arrow = icon("offers", self.palette().placeholderText().color().name())
            self.addAction(arrow, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(self.open_offers)
        self.textChanged.connect(self._follow_text)
        self.textEdited.connect(self._complete)

    @property
    def pending(self) -> str | None:
        """What has been typed and not committed, as it would be committed."""
        if not self.isModified() or self._folded.text == self._given:
            return None
        return self.spell(self._folded.text)

    def show_cell(self, cell: Cell, text: str | None = None) -> None:
        """A value over several lines is shown on one, and keeps its line breaks."""
        is_typing = self.pending is not None and (self._has_committed or cell.value == self.cell.value)
        self.cell = cell
        self._has_committed = False
        self._given = cell.value if text is None else text
        self.setPlaceholderText(cell.hint)
        self.setToolTip(plain_tip(cell.value or cell.hint) if len(cell.value or cell.hint) > 20 else "")
        if not is_typing and self._folded.text != self._given:
            self.revert()
            self.setCursorPosition(0)

    def revert(self) -> None:
        self._folded = FoldedText(self._given)
        self.setText(self._folded.shown)
        self._announce()

    def flush(self) -> None:
        if self.pending is None or self._commit(self.cell, self.pending):
            self._has_committed |= self.pending is not None
            self.setModified(False)
            self._announce()

    def open_offers(self) -> None:
        menu, offers = one_off_menu(self), self.cell.offers() if self.cell.offers else []
        for offer in offers[:_MOST_OFFERS]:
            menu.addAction(plain_caption(offer), partial(self._take, offer))
        if not offers:
            menu.addAction("Nothing here fits yet").setEnabled(False)
        if self.cell.browses:
            menu.addAction("Browse…", self._browse)
        menu.setMinimumWidth(self.width())
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.ShortcutOverride and is_undo_or_redo(event) and not self.isModified():
                return False  # it is the document's
            if event.type() == QEvent.Type.KeyPress and self._completion and self._completion.takes(event):
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.flush()
        elif event.key() == Qt.Key.Key_Escape:
            self.revert()
        elif event.key() == Qt.Key.Key_Down and self.cell.offers:
            self.open_offers()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not keeps_editing(event):
            self.flush()

    def _follow_text(self, text: str) -> None:
        self._folded.follow(text)
        self._announce()

    def _announce(self) -> None:
        if self.pending != self._announced:
            self._announced = self.pending
            self.typed.emit()

    def _take(self, value: str) -> None:
        self.revert()
        self._commit(self.cell, value)

    def _complete(self) -> None:
        if self.cell.words:
            self._completion = self._completion or Completion(self, self._insert)
            self._completion.offer(self.text()[: self.cursorPosition()], self.cell.words, self.rect())

    def _insert(self, typed: int, word: str) -> None:
        self.cursorBackward(True, typed)
        self.insert(word)

    def _browse(self) -> None:
        folder, window = self._folder(), self.window()
        if self.cell.browses == "files":
            chosen = QFileDialog.getOpenFileNames(window, "Choose files", str(folder))[0]
        elif self.cell.browses == "file":
            chosen = [QFileDialog.getOpenFileName(window, "Choose a file", str(folder))[0]]
        elif self.cell.browses == "table":
            chosen = [QFileDialog.getOpenFileName(window, "Choose a table", str(folder), _TABLES)[0]]
        else:
            chosen = [QFileDialog.getExistingDirectory(window, "Choose a folder", str(folder))]
        if not (isValid(self) and self.isVisible()):  # a change on disk has taken this field away meanwhile
            return
        paths = [
            Path(os.path.relpath(one, folder) if Path(one).is_relative_to(folder) else one) for one in chosen if one
        ]
        if paths and self.cell.browses == "table":
            self._take(paths[0].as_posix())
        elif text := ", ".join(quoted(path.as_posix()) for path in paths):
            self._take(f"[{text}]" if self.cell.browses == "files" else text)


class Quantity(QWidget):
    """A number with its unit beside it. Anything else that is typed is an expression."""

    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.line, self.unit = Line(cell, commit, folder), _Box()
        self.line.setAccessibleName(cell.name)
        self.line.spell = self._spell
        self.unit.addItems(cell.units)
        self.unit.setAccessibleName(f"{cell.name} unit")
        self.unit.setCurrentText(next(unit for unit in cell.units if unit in _USUAL_UNITS))
        self.unit.activated.connect(lambda: self.line.text() and commit(self.line.cell, self._spell(self.line.text())))
        self.setFocusProxy(self.line)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        row.addWidget(self.line, stretch=1)
        row.addWidget(self.unit)

    def show_cell(self, cell: Cell) -> None:
        found = _QUANTITY.fullmatch(cell.value)
        unit = next((unit for unit in cell.units if found and unit.lower() == found[2].lower()), None)
        if unit:
            self.unit.setCurrentText(unit)
        self.unit.setVisible(bool(unit) or not cell.value)
        self.line.show_cell(cell, found[1] if found and unit else None)

    def _spell(self, typed: str) -> str:
        unit = self.unit.currentText()
        return (
            f"{typed.strip().replace(',', '.')}{' ' * (unit != '%')}{unit}"
            if _NUMBER.fullmatch(typed.strip())
            else typed
        )


class Script(ExactTextEdit):
    typed = Signal()  # `pending` may have changed

    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.cell, self._commit = cell, commit
        self._is_modified = False
        self._has_committed = False  # so the next value is its own, and what has been typed since stays
        self.setTabChangesFocus(True)
        self.setFont(code_font())
        self.setFixedHeight(96)
        self.edited.connect(self._note_edit)

    @property
    def pending(self) -> str | None:
        """What has been typed and not committed."""
        return self.exact_text if self._is_modified and self.exact_text != self.cell.value else None

    def show_cell(self, cell: Cell) -> None:
        is_typing = self.pending is not None and (self._has_committed or cell.value == self.cell.value)
        self.cell = cell
        self._has_committed = False
        if not is_typing and self.exact_text != cell.value:
            self.revert()

    def revert(self) -> None:
        self.show_text(self.cell.value)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.forget_history()
        self._settle()

    def flush(self) -> None:
        if self.pending is None or self._commit(self.cell, self.pending):
            self._has_committed |= self.pending is not None
            self._settle()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not keeps_editing(event):
            self.flush()

    def _settle(self) -> None:
        if self._is_modified:
            self._is_modified = False
            self.typed.emit()

    def _note_edit(self) -> None:
        self._is_modified = True
        self.typed.emit()


class _Box(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the form changes nothing."""
        event.ignore()


class Choice(_Box):
    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.cell = cell
        self.setMinimumWidth(50)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(16)
        self.activated.connect(lambda index: self._choose(list(self.cell.options)[index], commit))

    def show_cell(self, cell: Cell) -> None:
        if not self.count() or list(cell.options.items()) != list(self.cell.options.items()):
            self.clear()
            self.addItems(list(cell.options.values()))
        self.cell = cell
        self.setCurrentIndex(list(cell.options).index(cell.value))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(420, self.view().sizeHintForColumn(0) + 28))
        super().showPopup()

    def _choose(self, value: str, commit: Commit) -> None:
        if value != self.cell.value and not commit(self.cell, value):
            self.show_cell(self.cell)


class Button(QPushButton):
    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(plain_caption(cell.value or cell.name))
        self.cell = cell
        self.setProperty("role", "link")
        self.clicked.connect(lambda: commit(self.cell, ""))

    def show_cell(self, cell: Cell) -> None:
        self.cell = cell


class Note(QLabel):
    def __init__(self, cell: Cell, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "name" if cell.kind == "caption" else "small")
        self.setWordWrap(cell.kind != "word")
        self.setMinimumWidth(int(self.wordWrap()))

    def show_cell(self, cell: Cell) -> None:
        self.setText(sentence(cell.value) if "`" in cell.value else cell.value)


CellWidget = Line | Quantity | Script | Choice | Button | Note | Days | Preview
_WIDGETS: dict[str, type[CellWidget]] = {
    "line": Line,
    "script": Script,
    "choice": Choice,
    "button": Button,
    "note": Note,
    "caption": Note,
    "word": Note,
    "days": Days,
    "sketch": Preview,
}


def widget_for(cell: Cell, commit: Commit, folder: Callable[[], Path]) -> CellWidget:
    widget = (Quantity if cell.units else _WIDGETS[cell.kind])(cell, commit, folder)
    if not cell.units:
        widget.setAccessibleName(cell.name)
    return widget
