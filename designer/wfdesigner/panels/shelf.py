"""A list of things to add. A click adds one, and a drag carries it onto the canvas."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from wfdesigner.canvas.canvas import Canvas
from wfdesigner.editing.parts import Part
from wfdesigner.look import font, icon
from wfdesigner.widgets import plain_tip

_PADDING = 12  # at both sides of a row together


class _Wrapping(QStyledItemDelegate):
    """Qt measures a wrapped title without the style sheet's padding, and then cuts off what it has no line for."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        narrower = QStyleOptionViewItem(option)
        narrower.rect = option.rect.adjusted(0, 0, -_PADDING, 0)
        return super().sizeHint(narrower, index)


class Shelf(QListWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.parts: list[Part | None] = []  # by row; None is a heading
        self._canvas = canvas
        self._held: tuple[Part, QPoint] | None = None
        self._is_carrying = False
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setObjectName("shelf")
        self.setWordWrap(True)
        self.setItemDelegate(_Wrapping(self))

    def stock(self, groups: Mapping[str, Sequence[Part]]) -> None:
        self.clear()
        self.parts = []
        for title, parts in groups.items():
            heading = QListWidgetItem(title, self)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(font(11, QFont.Weight.DemiBold))
            for part in parts:
                item = QListWidgetItem(icon(part.icon, self._canvas.scene.theme.accent), part.title, self)
                item.setToolTip(plain_tip(part.hint))
            self.parts += [None, *parts]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = event.position().toPoint()
        part = self.parts[row] if (row := self.indexAt(pixel).row()) >= 0 else None
        self._held, self._is_carrying = (
            (part, pixel) if part and event.button() == Qt.MouseButton.LeftButton else None,
            False,
        )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its first click has added the part already."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        view, pixel = self._canvas.view, event.position().toPoint()
        if self._held is None:
            super().mouseMoveEvent(event)
        elif self._is_carrying or (pixel - self._held[1]).manhattanLength() >= QApplication.startDragDistance():
            if not self._is_carrying:
                self._is_carrying = True
                view.setFocus()  # so that Escape reaches it
                view.begin_gesture(self._canvas.pointer.carry(self._held[0]))
            view.drag_to(view.viewport().mapFromGlobal(self.viewport().mapToGlobal(pixel)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self._held = self._held, None
        if held and self._is_carrying:
            self._canvas.view.finish_gesture()
        elif held:
            self._canvas.prompts.append(held[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.currentRow() >= 0 and (part := self.parts[self.currentRow()]):
            self._canvas.prompts.append(part)
        else:
            super().keyPressEvent(event)
