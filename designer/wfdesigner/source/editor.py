"""The source view. It has no text or history of its own: each key becomes a splice in the document."""

import re

from PySide6.QtCore import QEvent, QRect, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from wfdesigner.completion import Completion
from wfdesigner.document.document import Document
from wfdesigner.document.findings import wording_of
from wfdesigner.document.locating import statement_of
from wfdesigner.exact_text import ExactTextEdit
from wfdesigner.look import code_font
from wfdesigner.source.highlighting import Highlighter
from wfdesigner.widgets import is_undo_or_redo, one_off_menu, plain_tip
from wfresources.themes import Theme
from wfsl import Problem
from wfsl.edit.offers import names_in_source
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.splice import Splice

_GUTTER, _MOST_MARKS = 48, 200
_FOLLOW_AFTER_MS = 120


class Source(ExactTextEdit):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self.setUndoRedoEnabled(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._document, self._theme = document, theme
        self._is_following = self._is_leading = False
        self._gutter, self._highlighter = _Gutter(self), Highlighter(self.document())
        self.completion = Completion(self, self._insert_word)
        self.setObjectName("source")
        self.setAccessibleName("Source")
        self.setFont(code_font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(INDENT))
        self.setViewportMargins(_GUTTER, 0, 0, 0)
        self._pointing = QTimer(self, singleShot=True, interval=_FOLLOW_AFTER_MS)
        self._pointing.timeout.connect(self._lead_canvas)
        self.edited.connect(self._lead_document)
        self.cursorPositionChanged.connect(lambda: None if self._is_following else self._pointing.start())
        self.updateRequest.connect(lambda *_: self._gutter.update())
        document.revised.connect(self._follow_text)
        document.selected.connect(self._follow_selection)
        document.changed.connect(self._mark)
        document.checked.connect(self._mark)

    @property
    def problems(self) -> list[Problem]:
        """Those whose places still hold."""
        findings, draft = self._document.findings, self._document.draft
        is_fresh = draft and findings.program is draft.program
        return [one for one in findings.problems if is_fresh and one.location.path == self._document.path][:_MOST_MARKS]

    def wear(self, theme: Theme) -> None:
        self._theme, self._is_following = theme, True
        self._highlighter.wear(theme)
        self._is_following = False
        self._mark()

    def go_to(self, offset: int) -> None:
        self._is_following = True
        self.setTextCursor(self._cursor(offset, offset))
        self.centerCursor()
        self.horizontalScrollBar().setValue(0)
        self._is_following = False

    # ---- Both ways

    def line_end(self) -> str:
        draft = self._document.draft
        return draft.program.trees[draft.program.path].line_end if draft else "\n"

    def _follow_text(self) -> None:
        if not self.isVisible() or self._document.text == self.exact_text:
            return
        was_empty = not self.positions.shown
        self._is_following = True
        cursor = self.show_text(self._document.text)
        if was_empty:
            self.setTextCursor(QTextCursor(self.document()))
        elif self.hasFocus():
            self.setTextCursor(cursor)
        self._is_following = False

    def _lead_document(self, splice: Splice) -> None:
        self._is_leading = True
        self._document.retype(splice)
        self._is_leading = False

    def _lead_canvas(self) -> None:
        if self.hasFocus() and (path := self._document.path):
            self._is_leading = True
            self._document.go_to_text(path, self.positions.offset_of(self.textCursor().position()))
            self._is_leading = False

    def _follow_selection(self) -> None:
        spans = self._selected_spans()
        if spans and not self._is_leading and not self.hasFocus():
            self.go_to(spans[0][0])
        self._mark()

    def _selected_spans(self) -> list[tuple[int, int]]:
        document, sheet = self._document, self._document.sheet
        if not (self.isVisible() and sheet and document.is_drawn):
            return []
        offsets = sheet.draft.program.trees[sheet.draft.program.path].offsets
        statements = (statement_of(sheet, key) for key in document.selection[:_MOST_MARKS])
        return [(offsets[one], offsets[one] + len(one.text)) for one in statements if one and one in offsets]

    def _mark(self) -> None:
        if not self.isVisible():
            return
        chosen = QTextCharFormat()
        chosen.setBackground(QColor(self._theme.accent_fill))
        marks = [(span, chosen) for span in self._selected_spans()]
        for problem in self.problems:
            wave, at = QTextCharFormat(), problem.location
            wave.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            wave.setUnderlineColor(self.colour_of(problem))
            marks.append(((at.start - (at.end == at.start > 0), max(at.end, at.start)), wave))
        selections = [QTextEdit.ExtraSelection() for _ in marks]
        for selection, (span, format) in zip(selections, marks, strict=True):
            selection.cursor, selection.format = self._cursor(*span), format
        self.setExtraSelections(selections)
        self._gutter.update()

    def colour_of(self, problem: Problem) -> QColor:
        return QColor(self._theme.phases["failed" if problem.severity == "error" else "queued"].line)

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self.positions.position_of(start))
        cursor.setPosition(self.positions.position_of(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    # ---- Typing

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.ShortcutOverride and is_undo_or_redo(event):
                return False
            if event.type() == QEvent.Type.KeyPress and self.completion.takes(event):
                return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        line = self.cursorForPosition(event.pos()).blockNumber() + 1
        words = "\n".join(wording_of(one) for one in self.problems if one.location.line == line)
        QToolTip.showText(event.globalPos(), plain_tip(words), self)
        return True

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Qt's own menu would offer the box's undo, and here the history is the document's."""
        history = self._document.history
        has_selection = self.textCursor().hasSelection()
        entries = [
            ("&Undo", self._document.undo, history.can_undo),
            ("&Redo", self._document.redo, history.can_redo),
            ("Cu&t", self.cut, has_selection),
            ("&Copy", self.copy, has_selection),
            ("&Paste", self.paste, self.canPaste()),
            ("Select &All", self.selectAll, True),
        ]
        menu = one_off_menu(self)
        for caption, deed, is_enabled in entries:
            menu.addAction(caption, deed).setEnabled(is_enabled)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_asked = event.key() == Qt.Key.Key_Space and bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            before = self._before_cursor()
            self.insertPlainText("\n" + re.split(r"\S", before, maxsplit=1)[0] + INDENT * before.rstrip().endswith("{"))
        elif event.key() == Qt.Key.Key_Tab and not self.textCursor().hasSelection():
            self.insertPlainText(INDENT)
        elif not is_asked:
            super().keyPressEvent(event)
        if (draft := self._document.draft) and (
            is_asked or (event.text().isprintable() and event.text()) or self.completion.is_open
        ):
            program = self._document.sheet.draft.program if self._document.sheet else draft.program
            place = self.cursorRect().translated(_GUTTER, 0)
            self.completion.offer(self._before_cursor(), lambda: names_in_source(program), place, is_asked)

    def _before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def _insert_word(self, typed: int, word: str) -> None:
        self.insertPlainText(word[typed:])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_text()
        self._follow_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(QRect(0, 0, _GUTTER, self.height()))


class _Gutter(QWidget):
    """The numbers of the lines, with a dot at each problem."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._source = source

    def paintEvent(self, event: QPaintEvent) -> None:
        source, block = self._source, self._source.firstVisibleBlock()
        marks = {problem.location.line: source.colour_of(problem) for problem in reversed(source.problems)}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(code_font())
            while (
                block.isValid()
                and (area := source.blockBoundingGeometry(block).translated(source.contentOffset())).top()
                < self.height()
            ):
                number = block.blockNumber() + 1
                painter.setPen(marks.get(number) or self.palette().placeholderText().color())
                painter.drawText(
                    0, round(area.top()), _GUTTER - 8, round(area.height()), Qt.AlignmentFlag.AlignRight, str(number)
                )
                if number in marks:
                    painter.setBrush(marks[number])
                    painter.drawEllipse(5, round(area.top()) + 4, 6, 6)
                block = block.next()
