"""Small widgets that the style sheet knows, and the means of keeping users' text plain."""

import re
from collections.abc import Iterable
from html import escape

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QMenu, QSizePolicy, QTableView, QToolButton, QWidget


class Surface(QFrame):
    """A background that the style sheet picks by name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName(name)


class Chip(QLabel):
    """A state's name on the colour of its phase."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "chip")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_state(self, state: str, phase: str | None) -> None:
        self.setText(state)
        self.setVisible(phase is not None)
        if phase != self.property("phase"):
            self.setProperty("phase", phase)
            self.style().polish(self)  # a style sheet does not watch properties


class Table(QTableView):
    """Whole rows that are only read. The last column takes the room that is left."""

    def __init__(self, model: QAbstractItemModel, widths: list[int]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.placeholder = ""
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        for column, width in enumerate(widths[:-1]):
            self.setColumnWidth(column, width)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)


class ClippedLabel(QLabel):
    """One line of plain text that gives way to its neighbours. Its tooltip has the whole."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.say(text)

    def say(self, text: str) -> None:
        self.setText(text)
        self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        with QPainter(self) as painter:
            clipped = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, clipped)


def button_for(action: QAction, role: str = "") -> QToolButton:
    """With a `role` it shows its words too. It leaves the focus on the canvas."""
    button = QToolButton()
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setDefaultAction(action)
    button.setProperty("role", role)
    if role:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def segments_for(actions: Iterable[QAction]) -> Surface:
    """Switches side by side, of which one is on."""
    row = QHBoxLayout(segments := Surface("segments"))
    row.setContentsMargins(2, 2, 2, 2)
    row.setSpacing(0)
    for action in actions:
        row.addWidget(button_for(action, "segment"))
    return segments


def one_off_menu(parent: QWidget) -> QMenu:
    """A menu that goes when it closes.

    One that shows the window's own actions must never be cleared for reuse: PySide then takes them all for deleted.
    """
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def small_button(purpose: str) -> QToolButton:
    button = QToolButton()
    button.setToolTip(purpose)
    button.setAccessibleName(purpose)
    return button


def plain_label(text: str = "", role: str = "", wraps: bool = False) -> QLabel:
    """A label that never takes its text for markup. `role` picks its style."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    label.setText(text)
    label.setProperty("role", role)
    return label


def is_undo_or_redo(event: QKeyEvent) -> bool:
    return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)


def keeps_editing(event: QFocusEvent) -> bool:
    """Whether a field has lost the focus only to a menu or to another window."""
    return event.reason() in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


def sentence(message: str) -> str:
    """The engine's messages quote names as a terminal would."""
    return re.sub(r"`([^`\n]*)`", r"“\1”", message[:1].upper() + message[1:1500])


def plain_tip(text: str) -> str:
    """Tooltips always guess at markup, so text has to be escaped."""
    return f'<p style="white-space: pre-wrap">{escape(text[:2000])}</p>' if text else ""


def plain_caption(text: str) -> str:
    """Buttons and menus take `&` for the mark of a shortcut."""
    return text.replace("&", "&&")
