"""Small widgets that the style sheet knows, and the means of keeping users' text plain."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QToolButton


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


def button_for(action: QAction, role: str = "") -> QToolButton:
    """With a `role` it shows its words too. It leaves the focus on the canvas."""
    button = QToolButton()
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setDefaultAction(action)
    button.setProperty("role", role)
    if role:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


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


def plain_tip(text: str) -> str:
    """Tooltips always guess at markup, so text has to be escaped."""
    return f'<p style="white-space: pre-wrap">{escape(text[:2000])}</p>' if text else ""


def plain_caption(text: str) -> str:
    """Buttons and menus take `&` for the mark of a shortcut."""
    return text.replace("&", "&&")
