"""Defines a widget for each kind of field. Each shows the document's value, unless the user is changing it."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPaintEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from wfdesigner.forms.folded_text import FoldedText
from wfdesigner.forms.preview_widget import PreviewWidget
from wfdesigner.forms.rows import DURATIONS, FieldSpec
from wfdesigner.forms.weekday_toggles import WeekdayToggles
from wfdesigner.widgets.basic import (
    add_to,
    hbox,
    is_undo_or_redo,
    keeps_editing,
    one_off_menu,
    plain_caption,
    plain_tip,
    sentence,
)
from wfdesigner.widgets.completion import Completion
from wfdesigner.widgets.exact_text import ExactTextEdit
from wfdesigner.widgets.path_dialogs import ask_for_paths
from wfdesigner.widgets.style import code_font, icon
from wfsl.edit.typed_durations import lacks_unit
from wfsl.edit.user_input import quoted

Commit = Callable[[FieldSpec, str], bool]  # tells whether the value was accepted
_QUANTITY = re.compile(r"(\d[\d_]*(?:\.\d+)?)\s*([a-zA-Z%]+)")
_NUMBER = re.compile(r"\d[\d_]*(?:\.\d+|,\d\d?)?")
_USUAL_UNITS = ("min", "GB", "%")
_MOST_SUGGESTIONS = 30
_UNQUOTED_PATHS = ("table", "environment", "interpreter")


class LineWidget(QLineEdit):
    typed = Signal()  # `pending` may have changed

    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(maxLength=1_000_000)
        self.field = field
        self._commit = commit
        self._folder = folder
        self.format_typed: Callable[[str], str] = str
        self._given = ""
        self._folded = FoldedText("")
        self._has_committed = False  # so the next value is its own, and what has been typed since stays
        self._last_pending: str | None = None
        self._completion: Completion | None = None
        self.setMinimumWidth(36)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if field.suggestions:
            arrow = icon("drop down", self.palette().placeholderText().color().name())
            self.addAction(arrow, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(self.open_suggestions)
            for button in self.findChildren(QToolButton):
                button.setAccessibleName(f"Suggestions for {field.name}")
            self.setAccessibleDescription("The Down key lists suggestions.")
        self.textChanged.connect(self._on_text_changed)
        self.textEdited.connect(self._complete)

    @property
    def pending(self) -> str | None:
        """Returns what has been typed and not committed, as it would be committed, or None."""
        if not self.isModified() or self._folded.text == self._given:
            return None
        return self.format_typed(self._folded.text)

    def show_field(self, field: FieldSpec, text: str | None = None) -> None:
        """Shows the field's value. A value of several lines is shown on one, and keeps its line breaks."""
        is_typing = self.pending is not None and (self._has_committed or field.value == self.field.value)
        self.field = field
        self._has_committed = False
        self._given = field.value if text is None else text
        self.setPlaceholderText(field.hint)
        self.setToolTip(plain_tip(field.value or field.hint) if len(field.value or field.hint) > 20 else "")
        if not is_typing and self._folded.text != self._given:
            self.revert()
            self.setCursorPosition(0)

    def revert(self) -> None:
        self._folded = FoldedText(self._given)
        self.setText(self._folded.shown)
        self._emit_if_changed()

    def flush(self) -> None:
        if self.pending is None or self._commit(self.field, self.pending):
            self._has_committed |= self.pending is not None
            self.setModified(False)
            self._emit_if_changed()

    def open_suggestions(self) -> None:
        menu = one_off_menu(self)
        suggestions = self.field.suggestions() if self.field.suggestions else []
        for suggestion in suggestions[:_MOST_SUGGESTIONS]:
            menu.addAction(plain_caption(suggestion), partial(self._commit_value, suggestion))
        if not suggestions:
            menu.addAction("Nothing here fits yet").setEnabled(False)
        if self.field.browses == "environment":
            menu.addAction("Browse for an Environment…", partial(self._browse, "environment"))
            menu.addAction("Browse for an Interpreter…", partial(self._browse, "interpreter"))
        elif self.field.browses:
            menu.addAction("Browse…", partial(self._browse, self.field.browses))
        menu.setMinimumWidth(self.width())
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.ShortcutOverride and is_undo_or_redo(event) and not self.isModified():
                return False  # it is the document's
            if event.type() == QEvent.Type.KeyPress and self._completion and self._completion.handles(event):
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.flush()
        elif event.key() == Qt.Key.Key_Escape:
            self.revert()
        elif event.key() == Qt.Key.Key_Down and self.field.suggestions:
            self.open_suggestions()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not keeps_editing(event):
            self.flush()

    def _on_text_changed(self, text: str) -> None:
        self._folded.apply_edit(text)
        self._emit_if_changed()

    def _emit_if_changed(self) -> None:
        if self.pending != self._last_pending:
            self._last_pending = self.pending
            self.typed.emit()

    def _commit_value(self, value: str) -> None:
        self.revert()
        self._commit(self.field, value)

    def _complete(self) -> None:
        if self.field.completions:
            self._completion = self._completion or Completion(self, self._insert)
            self._completion.suggest(self.text()[: self.cursorPosition()], self.field.completions, self.rect())

    def _insert(self, typed: int, word: str) -> None:
        self.cursorBackward(True, typed)
        self.insert(word)

    def _browse(self, kind: str) -> None:
        paths = ask_for_paths(self.window(), kind, self._folder())
        if not (paths and _is_still_shown(self)):
            return
        if kind in _UNQUOTED_PATHS:
            self._commit_value(paths[0])
        else:
            text = ", ".join(map(quoted, paths))
            self._commit_value(f"[{text}]" if kind == "files" else text)


def _is_still_shown(field: QWidget) -> bool:
    """Tells whether a field has outlasted a dialog, during which a change on disk may have taken it away."""
    return isValid(field) and field.isVisible()


class QuantityWidget(QWidget):
    """Shows a number with its unit beside it. Anything else that is typed is an expression."""

    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.line = LineWidget(field, commit, folder)
        self.unit = _ComboBox()
        self.line.setAccessibleName(field.name)
        self.line.format_typed = self._with_unit
        self.unit.addItems(field.units)
        self.unit.setAccessibleName(f"{field.name} unit")
        self._usual_unit = next(unit for unit in field.units if unit in _USUAL_UNITS)
        self.unit.setCurrentText(self._usual_unit)
        self.line.textEdited.connect(self._show_unit_if_needed)
        self.unit.activated.connect(
            lambda: self.line.text() and commit(self.line.field, self._with_unit(self.line.text()))
        )
        row = hbox(self, margins=(0, 0, 0, 0), spacing=4)
        add_to(row, self.line, self.unit, stretch=self.line)

    def show_field(self, field: FieldSpec) -> None:
        found = _QUANTITY.fullmatch(field.value)
        unit = next((unit for unit in field.units if found and unit.lower() == found[2].lower()), None)
        if unit:
            self.unit.setCurrentText(unit)
        elif field.value != self.line.field.value:  # the unit of another task's value must not linger
            self.unit.setCurrentText(self._usual_unit)
        self.line.show_field(field, found[1] if found and unit else None)
        self._show_unit_if_needed()

    def _show_unit_if_needed(self) -> None:
        """Shows the list of units whenever it would give the text its unit, so that no unit is ever assumed unseen."""
        text = self.line.text()
        self.unit.setVisible(not text or self._with_unit(text) != text)

    def _with_unit(self, typed: str) -> str:
        unit = self.unit.currentText()
        if self.line.field.units == DURATIONS and lacks_unit(typed):
            return f"{typed.strip()} {unit}"
        return (
            f"{typed.strip().replace(',', '.')}{' ' if unit != '%' else ''}{unit}"
            if _NUMBER.fullmatch(typed.strip())
            else typed
        )


class ScriptWidget(ExactTextEdit):
    typed = Signal()  # `pending` may have changed

    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.field = field
        self._commit = commit
        self._is_modified = False
        self._has_committed = False  # so the next value is its own, and what has been typed since stays
        self.setTabChangesFocus(True)
        self.setFont(code_font())
        self.setFixedHeight(96)
        self.edited.connect(self._note_edit)

    @property
    def pending(self) -> str | None:
        """Returns what has been typed and not committed, or None."""
        return self.exact_text if self._is_modified and self.exact_text != self.field.value else None

    def show_field(self, field: FieldSpec) -> None:
        is_typing = self.pending is not None and (self._has_committed or field.value == self.field.value)
        self.field = field
        self._has_committed = False
        if not is_typing and self.exact_text != field.value:
            self.revert()

    def revert(self) -> None:
        self.show_text(self.field.value)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.forget_history()
        self._mark_unmodified()

    def flush(self) -> None:
        if self.pending is None or self._commit(self.field, self.pending):
            self._has_committed |= self.pending is not None
            self._mark_unmodified()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not keeps_editing(event):
            self.flush()

    def _mark_unmodified(self) -> None:
        if self._is_modified:
            self._is_modified = False
            self.typed.emit()

    def _note_edit(self) -> None:
        self._is_modified = True
        self.typed.emit()


class _ComboBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignores the wheel, so that scrolling the form changes no value."""
        event.ignore()


class ChoiceWidget(_ComboBox):
    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.field = field
        self.setMinimumWidth(50)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(16)
        self.activated.connect(lambda index: self._choose(list(self.field.options)[index], commit))

    def show_field(self, field: FieldSpec) -> None:
        if not self.count() or list(field.options.items()) != list(self.field.options.items()):
            self.clear()
            self.addItems(list(field.options.values()))
        self.field = field
        self.setCurrentIndex(list(field.options).index(field.value))

    @property
    def shown_text(self) -> str:
        """The chosen caption, which ends in an ellipsis if the box is too narrow for it."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        room = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        return self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the box as Qt does, which would however cut a long caption off in the middle of a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.shown_text
        painter = QStylePainter(self)
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip("" if self.shown_text == self.currentText() else plain_tip(self.currentText()))
        return super().event(event)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(420, self.view().sizeHintForColumn(0) + 28))
        super().showPopup()

    def _choose(self, value: str, commit: Commit) -> None:
        if value != self.field.value and not commit(self.field, value):
            self.show_field(self.field)


class ButtonWidget(QPushButton):
    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(plain_caption(field.value or field.name))
        self.field = field
        self.setProperty("role", "link")
        self._commit = commit
        self._folder = folder
        self.clicked.connect(self._act)

    def show_field(self, field: FieldSpec) -> None:
        self.field = field
        self.setText(plain_caption(field.value or field.name))
        self.setAccessibleDescription(field.value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # outside a dialog, Qt's buttons take only Space
            self.click()
        else:
            super().keyPressEvent(event)

    def _act(self) -> None:
        if not self.field.browses:
            self._commit(self.field, "")
        elif (paths := ask_for_paths(self.window(), self.field.browses, self._folder())) and _is_still_shown(self):
            self._commit(self.field, paths[0])


class NoteWidget(QLabel):
    def __init__(self, field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "name" if field.kind == "caption" else "small")
        self.setObjectName(field.name)
        self.setWordWrap(field.kind != "word")
        self.setMinimumWidth(int(self.wordWrap()))

    def show_field(self, field: FieldSpec) -> None:
        self.setText(sentence(field.value) if "`" in field.value else field.value)


FieldWidget = (
    LineWidget
    | QuantityWidget
    | ScriptWidget
    | ChoiceWidget
    | ButtonWidget
    | NoteWidget
    | WeekdayToggles
    | PreviewWidget
)
_WIDGETS: dict[str, type[FieldWidget]] = {
    "line": LineWidget,
    "script": ScriptWidget,
    "choice": ChoiceWidget,
    "button": ButtonWidget,
    "note": NoteWidget,
    "caption": NoteWidget,
    "word": NoteWidget,
    "days": WeekdayToggles,
    "preview": PreviewWidget,
}


def widget_for(field: FieldSpec, commit: Commit, folder: Callable[[], Path]) -> FieldWidget:
    widget = (QuantityWidget if field.units else _WIDGETS[field.kind])(field, commit, folder)
    if not isinstance(widget, QuantityWidget | NoteWidget):  # a name would be read out in place of a note's text
        widget.setAccessibleName(field.name)
    return widget
