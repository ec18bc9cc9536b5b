"""What happens between a press of the mouse and its release. Each gesture is one object that Escape can cancel."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication


class Gesture(Protocol):
    def move(self, position: QPoint) -> None: ...

    def finish(self) -> None: ...

    def cancel(self) -> None: ...


class Pan:
    """Drags the picture along. If the pointer hardly moves, it was a click."""

    def __init__(self, start: QPoint, pan_by: Callable[[QPoint], None], on_click: Callable[[], None]) -> None:
        self._start = self._last = start
        self._pan_by, self._on_click = pan_by, on_click
        self._has_moved = False

    def move(self, position: QPoint) -> None:
        self._has_moved |= (position - self._start).manhattanLength() >= QApplication.startDragDistance()
        if self._has_moved:
            self._pan_by(position - self._last)
            self._last = position

    def finish(self) -> None:
        if not self._has_moved:
            self._on_click()

    def cancel(self) -> None:
        self._pan_by(self._start - self._last)
