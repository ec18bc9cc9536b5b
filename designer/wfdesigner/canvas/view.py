"""The window onto the scene: panning, zooming and pointing."""

from typing import NamedTuple

from PySide6.QtCore import QMargins, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPixmap,
    QPixmapCache,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsView

from wfdesigner.canvas.gestures import Gesture, Pan
from wfdesigner.canvas.ink import NO_PEN, rect_of
from wfdesigner.canvas.nodes import NodeItem
from wfdesigner.canvas.scene import Scene

_LEAST_ZOOM, _MOST_ZOOM = 0.002, 4.0
_READABLE_ZOOM = 0.6
_FIT_MARGINS = QMargins(28, 56, 28, 56)  # clear of the floating controls
_GRID_STEP = 20
_REACH = 2_000_000  # how far one can pan
_PIXMAP_CACHE_KB = 128_000


class Viewpoint(NamedTuple):
    centre: QPointF
    zoom: float


class View(QGraphicsView):
    moved = Signal()
    clicked = Signal(object)  # a node's key, or None for the empty canvas
    double_clicked = Signal(str)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._scene = scene
        self._is_fitted = True  # and stays so through resizes, until the user moves it
        self._is_space_down = False
        self._gesture: Gesture | None = None
        self.setSceneRect(-_REACH, -_REACH, 2 * _REACH, 2 * _REACH)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setAccessibleName("Canvas")
        QPixmapCache.setCacheLimit(_PIXMAP_CACHE_KB)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    @property
    def visible(self) -> QRectF:
        return self.viewportTransform().inverted()[0].mapRect(QRectF(self.viewport().rect()))

    @property
    def viewpoint(self) -> Viewpoint | None:
        """None while the whole picture is fitted."""
        return None if self._is_fitted else Viewpoint(self.visible.center(), self.zoom)

    def look_from(self, viewpoint: Viewpoint | None) -> None:
        self._is_fitted = viewpoint is None
        centre, zoom = viewpoint or self._overview()
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.centerOn(centre)
        self.moved.emit()

    def fit(self) -> None:
        self.look_from(None)

    def look_at(self, centre: QPointF) -> None:
        self.look_from(Viewpoint(centre, self.zoom))

    def reveal(self, key: str) -> None:
        box = rect_of(self._scene.nodes[key].figure.box)
        if self.zoom < _READABLE_ZOOM / 2 or not self.visible.contains(box):
            self.look_from(Viewpoint(box.center(), max(self.zoom, _READABLE_ZOOM)))
        self.setFocus()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """`about` is a place in the viewport that keeps what it shows."""
        zoom = min(_MOST_ZOOM, max(_LEAST_ZOOM, self.zoom * factor))
        offset = about - QRectF(self.viewport().rect()).center() if about is not None else QPointF()
        self.look_from(Viewpoint(self.visible.center() + offset / self.zoom - offset / zoom, zoom))

    def pan_by(self, pixels: QPoint) -> None:
        self._is_fitted = False
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - pixels.x())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() - pixels.y())
        self.moved.emit()

    def key_at(self, position: QPoint) -> str | None:
        return next((item.node.key for item in self.items(position) if isinstance(item, NodeItem)), None)

    def _overview(self) -> Viewpoint:
        room, bounds = self.viewport().rect().marginsRemoved(_FIT_MARGINS), self._scene.bounds
        zoom = min(1, room.width() / max(1, bounds.width()), room.height() / max(1, bounds.height()))
        return Viewpoint(bounds.center(), max(_LEAST_ZOOM, zoom))

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        painter.fillRect(rect, QColor(self._scene.theme.canvas))
        if self.zoom >= 0.3:
            painter.fillRect(rect, self._dots())

    def _dots(self) -> QBrush:
        step, ratio = _GRID_STEP * (1 if self.zoom >= 0.7 else 2), self.devicePixelRatioF()
        side = round(step * self.zoom * ratio)
        tile = QPixmap(side, side)
        tile.fill(QColor(self._scene.theme.canvas))
        with QPainter(tile) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(NO_PEN)
            painter.setBrush(QColor(self._scene.theme.grid))
            painter.drawEllipse(QPointF(side // 2, side // 2), 1.1 * ratio, 1.1 * ratio)
        brush, pixel = QBrush(tile), 1 / (self.zoom * ratio)
        brush.setTransform(QTransform.fromScale(pixel, pixel))  # whole pixels, or the dots would shimmer
        return brush

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.look_from(self.viewpoint)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())
        else:
            step = event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()
            is_sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not step.x()
            self.pan_by(step.transposed() if is_sideways else step)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        points = event.button() == Qt.MouseButton.LeftButton and not self._is_space_down
        key = self.key_at(position)
        self._gesture = Pan(position, self.pan_by, on_click=lambda: self.clicked.emit(key) if points else None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._gesture.move(event.position().toPoint())
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.finish()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (key := self.key_at(event.position().toPoint())):
            self.double_clicked.emit(key)
        else:
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
        key = event.keyCombination().key()
        if key == Qt.Key.Key_Space:
            self._is_space_down = True
        elif key == Qt.Key.Key_Escape and self._gesture:
            self._gesture.cancel()
            self._gesture = None
        elif key == Qt.Key.Key_Escape:
            self.clicked.emit(None)
        elif key in steps:
            self.pan_by(QPoint(*steps[key]) * 60)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._is_space_down = False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._is_space_down = False
        super().focusOutEvent(event)
