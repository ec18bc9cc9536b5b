"""A slider over the length of a film, on which the queues are drawn so that the busy hours can be found."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSlider

from wfdesigner.canvas.ink import NO_PEN, faded, pen
from wfresources.themes import Theme

_STEPS, _INSET = 10_000, 5


class Scrubber(QSlider):
    def __init__(self, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.theme = theme
        self.skyline: list[int] = []
        self.setMaximum(_STEPS)
        self.setPageStep(_STEPS // 20)
        self.setSingleStep(_STEPS // 500)
        self.setFixedHeight(28)
        self.setAccessibleName("Moment of the animation")
        self.setToolTip("The peaks are the queues. Click on one to go there.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.setSliderPosition(round(_STEPS * (event.position().x() - _INSET) / max(1, self.width() - 2 * _INSET)))

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QRectF(self.rect()).adjusted(_INSET, 1, -_INSET, -5)
        tallest, steps = max(self.skyline, default=0) or 1, max(1, len(self.skyline) - 1)
        tops = [
            QPointF(room.left() + room.width() * step / steps, room.bottom() - room.height() * count / tallest)
            for step, count in enumerate(self.skyline)
        ]
        here = QPointF(room.left() + room.width() * self.value() / _STEPS, room.bottom())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(NO_PEN)
            painter.setBrush(faded(self.theme.heat[1], 0.65))
            painter.drawPolygon(QPolygonF([room.bottomLeft(), *tops, room.bottomRight()]))
            painter.setPen(pen(self.theme.outline, 2))
            painter.drawLine(here, room.bottomRight())
            painter.setPen(pen(self.theme.accent, 2))
            painter.setBrush(QColor(self.theme.panel if self.hasFocus() else self.theme.accent))
            painter.drawLine(room.bottomLeft(), here)
            painter.drawLine(here, QPointF(here.x(), room.top()))
            painter.drawEllipse(here, 3.5, 3.5)
