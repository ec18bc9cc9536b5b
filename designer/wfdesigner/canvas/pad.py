"""What stands beside the selected node: a pad of likely next steps, and the field that renames it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QToolButton, QWidget

from wfdesigner.canvas.picker import Option
from wfdesigner.document.pending import PendingText
from wfdesigner.look import icon
from wfdesigner.widgets import Surface, keeps_editing, small_button
from wfsl.edit.words import BadEdit

_GAP = 16


class Pad(Surface):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("floating")
        self.setParent(parent)
        self.buttons: list[QToolButton] = []
        self._options: Sequence[Option] = ()
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(3, 3, 3, 3)
        self._row.setSpacing(0)
        self.hide()

    def offer(self, options: Sequence[Option], colour: str) -> None:
        self._options = options
        while len(self.buttons) < len(options):
            button = small_button("")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(lambda *_, pressed=button: self._options[self.buttons.index(pressed)].deed())
            self._row.addWidget(button)
            self.buttons.append(button)
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(options))
        for button, option in zip(self.buttons, options, strict=False):
            button.setIcon(icon(option.icon, colour))
            button.setToolTip(option.caption)
            button.setAccessibleName(option.caption)
        self._row.activate()
        self.adjustSize()

    def stand_by(self, node: QRect | None) -> None:
        """Above it, or below if there is no room."""
        parent = self.parentWidget()
        self.setVisible(bool(node and self._options and parent and parent.rect().intersects(node)))
        if node and parent:
            top = node.top() - self.height() - _GAP
            left = min(node.center().x() - self.width() // 2, parent.width() - self.width() - 4)
            self.move(QPoint(max(4, left), top if top > 4 else node.bottom() + _GAP))


class Namer(QLineEdit):
    closed = Signal()
    dismissed = Signal()  # it is closing while it has the focus
    refused = Signal(str, str)  # what was typed, and why it was not taken

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("namer")
        self.setAccessibleName("Name")
        self._accept: Callable[[str], object] | None = None
        self.hide()

    def begin(self, caption: str, node: QRect, accept: Callable[[str], object]) -> None:
        """`accept` may raise `BadEdit`."""
        self._accept = accept
        self.setText(caption)
        self.resize(max(180, node.width() - 12), self.sizeHint().height())
        self.move(node.center() - self.rect().center())
        self.show()
        self.raise_()
        self.selectAll()
        self.setFocus()

    def pending_texts(self) -> list[PendingText]:
        if self._accept is None or not self.isModified():
            return []
        return [PendingText(self.text(), partial(self._accept, self.text()))]

    def flush(self) -> None:
        self.conclude()

    def conclude(self, is_accepted: bool = True) -> None:
        accept, self._accept = self._accept, None
        if accept is None:
            return
        if self.hasFocus():
            self.dismissed.emit()
        self.hide()
        self.closed.emit()
        if is_accepted:
            try:
                accept(self.text())
            except BadEdit as refusal:
                self.refused.emit(self.text(), str(refusal))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.conclude(event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not keeps_editing(event):
            self.conclude()
