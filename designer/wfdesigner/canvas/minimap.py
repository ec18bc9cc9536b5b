"""The whole picture in small, with a frame round the part in view. Pressing it moves the view there."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QTransform

from wfdesigner.background import Throttle
from wfdesigner.canvas.ink import faded, pen, rect_of
from wfdesigner.canvas.scene import Scene
from wfdesigner.canvas.view import View
from wfdesigner.widgets import Surface

_PADDING = 10
_REDRAW_MS = 200  # so that neither an edit nor a busy run waits for it


class Minimap(Surface):
    def __init__(self, scene: Scene, view: View) -> None:
        super().__init__("floating")
        self._scene, self._view = scene, view
        self._nodes: QPixmap | None = None
        self.setFixedSize(160, 96)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Minimap")
        scene.restyled.connect(Throttle(self, _REDRAW_MS, self._forget_nodes).ask)
        view.moved.connect(self._follow_view)

    def _forget_nodes(self) -> None:
        self._nodes = None
        self._follow_view()

    def _follow_view(self) -> None:
        """It has nothing to add while everything is in view."""
        is_needed = self._scene.picture is not None and not self._view.visible.contains(self._scene.bounds)
        self.setVisible(is_needed or (self.isVisible() and self.underMouse()))
        self.update()

    def _shrinking(self) -> QTransform:
        bounds = self._scene.bounds.adjusted(-1, -1, 1, 1)
        scale = min((self.width() - 2 * _PADDING) / bounds.width(), (self.height() - 2 * _PADDING) / bounds.height())
        centring = QTransform.fromTranslate(self.width() / 2, self.height() / 2)
        return centring.scale(scale, scale).translate(-bounds.center().x(), -bounds.center().y())

    def _paint_nodes(self) -> QPixmap:
        pixmap, shrinking = QPixmap(self.size() * self.devicePixelRatioF()), self._shrinking()
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for item in self._scene.nodes.values():
                spot = shrinking.mapRect(rect_of(item.box))
                painter.fillRect(spot.adjusted(-0.3, -0.3, 0.3, 0.3), QColor(item.tone.line))
        return pixmap

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._nodes is None:
            self._nodes = self._paint_nodes()
        accent, inside = self._scene.theme.accent, QRectF(self.rect()).adjusted(4, 4, -4, -4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawPixmap(0, 0, self._nodes)
            painter.setPen(pen(accent, 1.2))
            painter.setBrush(faded(accent, 0.08))
            painter.drawRoundedRect(self._shrinking().mapRect(self._view.visible).intersected(inside), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._view.look_at(self._shrinking().inverted()[0].map(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
