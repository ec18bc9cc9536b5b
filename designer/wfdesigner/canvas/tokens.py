"""The dots that travel along arrows while a run or an animation goes on."""

from collections.abc import Iterable
from time import monotonic

from PySide6.QtCore import QEasingCurve, QObject, QRectF, QTimer
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsEllipseItem

from wfdesigner.canvas.arrows import line_along
from wfdesigner.canvas.ink import pen, rect_of
from wfdesigner.canvas.scene import Scene
from wfsl.diagram.graph import ArrowKey

_JOURNEY = 0.55  # seconds
_MOST_AT_ONCE, _RADIUS, _FRAME_MS = 30, 6, 25


class Tokens(QObject):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.travelling: dict[ArrowKey, tuple[QGraphicsEllipseItem, QPainterPath, float]] = {}
        self._scene, self._easing = scene, QEasingCurve(QEasingCurve.Type.InOutQuad)
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._advance)

    def send(self, arrows: Iterable[ArrowKey], visible: QRectF, colour: str) -> None:
        """One at a time on each arrow, and only where it can be seen."""
        for key in arrows:
            drawn = self._scene.arrows.get(key)
            if drawn is None or key in self.travelling or len(self.travelling) >= _MOST_AT_ONCE:
                continue
            if visible.intersects(rect_of(drawn.course.extent.grown(1))):
                dot, theme = QGraphicsEllipseItem(-_RADIUS, -_RADIUS, 2 * _RADIUS, 2 * _RADIUS), self._scene.theme
                dot.setBrush(QColor(colour))
                dot.setPen(pen(theme.canvas, 2))
                dot.setZValue(3)
                dot.setPos(*drawn.course.route[0])
                self._scene.addItem(dot)
                self.travelling[key] = dot, line_along(drawn.course.route), monotonic()
        if self.travelling and not self._timer.isActive():
            self._timer.start()

    def clear(self) -> None:
        for dot, *_ in self.travelling.values():
            self._scene.removeItem(dot)
        self.travelling.clear()

    def _advance(self) -> None:
        for key, (dot, path, began) in list(self.travelling.items()):
            if (share := (monotonic() - began) / _JOURNEY) < 1:
                dot.setPos(path.pointAtPercent(self._easing.valueForProgress(share)))
            else:
                self._scene.removeItem(self.travelling.pop(key)[0])
        if not self.travelling:
            self._timer.stop()
