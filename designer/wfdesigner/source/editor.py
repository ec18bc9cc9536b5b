"""The source editor has no text or history of its own: each key becomes a splice in the document."""

import re

from PySide6.QtCore import QEvent, QRect, Qt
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

from wfdesigner.background import make_timer
from wfdesigner.document.diagnostics import format_problem
from wfdesigner.document.document import Document
from wfdesigner.document.sheet_headings import sheet_headings
from wfdesigner.document.source_map import statement_of
from wfdesigner.source.highlighting import Highlighter
from wfdesigner.widgets.basic import is_undo_or_redo, one_off_menu, plain_tip
from wfdesigner.widgets.completion import Completion
from wfdesigner.widgets.exact_text import ExactTextEdit
from wfdesigner.widgets.style import code_font
from wfresources.themes import Theme
from wfsl import Problem
from wfsl.edit.completion import names_in_source
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.splice import Splice

_GUTTER = 48
_MOST_MARKS = 200
_FOLLOW_AFTER_MS = 120


class SourceEditor(ExactTextEdit):
    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self.setUndoRedoEnabled(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._document = document
        self._theme = theme
        self._is_updating = self._is_editing_document = False
        self._gutter = _Gutter(self)
        self._highlighter = Highlighter(self.document())
        self.completion = Completion(self, self._insert_word)
        self.setObjectName("source")
        self.setAccessibleName("Source")
        self.setFont(code_font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(INDENT))
        self.setViewportMargins(_GUTTER, 0, 0, 0)
        self._cursor_timer = make_timer(self, _FOLLOW_AFTER_MS, self._select_at_cursor)
        self.edited.connect(self._apply_edit)
        self.cursorPositionChanged.connect(lambda: None if self._is_updating else self._cursor_timer.start())
        self.updateRequest.connect(lambda *_: self._gutter.update())
        document.revised.connect(self._show_document_text)
        document.selected.connect(self._show_selection)
        document.changed.connect(self._show_marks)
        document.checked.connect(self._show_marks)

    @property
    def problems(self) -> list[Problem]:
        """Returns this file's problems, or none while the text has changed since they were found."""
        diagnostics = self._document.diagnostics
        is_fresh = self._document.parsed and diagnostics.program is self._document.parsed.program
        return [one for one in diagnostics.problems if is_fresh and one.location.path == self._document.path][
            :_MOST_MARKS
        ]

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._is_updating = True
        self._highlighter.set_theme(theme)
        self._is_updating = False
        self._show_marks()

    def go_to(self, offset: int) -> None:
        self._is_updating = True
        self.setTextCursor(self._cursor(offset, offset))
        self.centerCursor()
        self.horizontalScrollBar().setValue(0)
        self._is_updating = False

    # ---- Keeping the editor and the document in step

    def line_end(self) -> str:
        parsed = self._document.parsed
        return parsed.program.trees[parsed.program.path].line_end if parsed else "\n"

    def _show_document_text(self) -> None:
        if not self.isVisible() or self._document.text == self.exact_text:
            return
        was_empty = not self.positions.shown
        self._is_updating = True
        cursor = self.show_text(self._document.text)
        if was_empty:
            self.setTextCursor(QTextCursor(self.document()))
        elif self.hasFocus():
            self.setTextCursor(cursor)
        self._is_updating = False

    def _apply_edit(self, splice: Splice) -> None:
        self._is_editing_document = True
        self._document.apply_splice(splice)
        self._is_editing_document = False

    def _select_at_cursor(self) -> None:
        if self.hasFocus() and (path := self._document.path):
            self._is_editing_document = True
            self._document.go_to_text(path, self.positions.offset_of(self.textCursor().position()))
            self._is_editing_document = False

    def _show_selection(self) -> None:
        spans = self._selected_spans()
        if spans and not self._is_editing_document and not self.hasFocus():
            self.go_to(spans[0][0])
        self._show_marks()

    def _selected_spans(self) -> list[tuple[int, int]]:
        page = self._document.page
        if not (self.isVisible() and page and self._document.is_drawn):
            return []
        offsets = page.parsed.program.trees[page.parsed.program.path].offsets
        statements = (statement_of(page, key) for key in self._document.selection[:_MOST_MARKS])
        return [(offsets[one], offsets[one] + len(one.text)) for one in statements if one and one in offsets]

    def _show_marks(self) -> None:
        if not self.isVisible():
            return
        highlight = QTextCharFormat()
        highlight.setBackground(QColor(self._theme.accent_fill))
        marks = [(span, highlight) for span in self._selected_spans()]
        for problem in self.problems:
            wave = QTextCharFormat()
            at = problem.location
            wave.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            wave.setUnderlineColor(self.colour_of(problem))
            start = at.start - 1 if at.end == at.start > 0 else at.start  # an empty span would not show
            marks.append(((start, max(at.end, at.start)), wave))
        selections = [QTextEdit.ExtraSelection() for _ in marks]
        for selection, (span, format) in zip(selections, marks, strict=True):
            selection.cursor = self._cursor(*span)
            selection.format = format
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
            if event.type() == QEvent.Type.KeyPress and self.completion.handles(event):
                return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        line = self.cursorForPosition(event.pos()).blockNumber() + 1
        text = "\n".join(format_problem(one) for one in self.problems if one.location.line == line)
        QToolTip.showText(event.globalPos(), plain_tip(text), self)
        return True

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Shows a menu whose Undo and Redo are the document's. Qt's own menu would offer the text box's."""
        has_selection = self.textCursor().hasSelection()
        entries = [
            ("&Undo", self._document.undo, self._document.history.can_undo),
            ("&Redo", self._document.redo, self._document.history.can_redo),
            ("Cu&t", self.cut, has_selection),
            ("&Copy", self.copy, has_selection),
            ("&Paste", self.paste, self.canPaste()),
            ("Select &All", self.selectAll, True),
        ]
        menu = one_off_menu(self)
        for caption, callback, is_enabled in entries:
            menu.addAction(caption, callback).setEnabled(is_enabled)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_forced = event.key() == Qt.Key.Key_Space and bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            before = self._before_cursor()
            deeper = INDENT if before.rstrip().endswith("{") else ""
            self.insertPlainText("\n" + re.split(r"\S", before, maxsplit=1)[0] + deeper)
        elif event.key() == Qt.Key.Key_Tab and not self.textCursor().hasSelection():
            self.insertPlainText(INDENT)
        elif not is_forced:
            super().keyPressEvent(event)
        is_typing = bool(event.text()) and event.text().isprintable()
        if (parsed := self._document.parsed) and (is_forced or is_typing or self.completion.is_open):
            program = self._document.page.parsed.program if self._document.page else parsed.program
            cursor_rect = self.cursorRect().translated(_GUTTER, 0)
            self.completion.suggest(
                self._before_cursor(), lambda: names_in_source(program, sheet_headings), cursor_rect, is_forced
            )

    def _before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def _insert_word(self, typed: int, word: str) -> None:
        self.insertPlainText(word[typed:])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_document_text()
        self._show_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(QRect(0, 0, _GUTTER, self.height()))


class _Gutter(QWidget):
    """Shows the line numbers, with a dot at each problem."""

    def __init__(self, source: SourceEditor) -> None:
        super().__init__(source)
        self._source = source

    def paintEvent(self, event: QPaintEvent) -> None:
        source = self._source
        block = self._source.firstVisibleBlock()
        marks = {problem.location.line: source.colour_of(problem) for problem in reversed(source.problems)}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(code_font())
            while block.isValid():
                area = source.blockBoundingGeometry(block).translated(source.contentOffset())
                if area.top() >= self.height():
                    break
                number = block.blockNumber() + 1
                painter.setPen(marks.get(number) or self.palette().placeholderText().color())
                painter.drawText(
                    0, round(area.top()), _GUTTER - 8, round(area.height()), Qt.AlignmentFlag.AlignRight, str(number)
                )
                if number in marks:
                    painter.setBrush(marks[number])
                    painter.drawEllipse(5, round(area.top()) + 4, 6, 6)
                block = block.next()
