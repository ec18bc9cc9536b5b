"""Paints an output's curves, and the values under the pointer."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from wfdesigner.canvas.ink import NO_PEN, pen, width_of
from wfdesigner.look import font
from wfdesigner.plotting.curves import Curve, Curves, Numbers
from wfdesigner.plotting.scales import LARGEST, Scale, counting_scale, linear_scale, log_scale, spell_number
from wfdesigner.results.marks import series_colour
from wfresources.themes import Theme

_FOOT, _LINE = 36, 17
_ROOM_FOR_A_DOT, _MOST_THICK_POINTS = 7, 300
_Side = Qt.AlignmentFlag


class Graph(QWidget):
    pointed = Signal(object)  # the iteration under the pointer, or None

    def __init__(self, theme: Theme) -> None:
        super().__init__(mouseTracking=True)
        self.theme, self.curves, self.is_log = theme, Curves("round"), False
        self.iteration: float | None = None  # whose values are read out
        self._frame, self._across = QRectF(), counting_scale(0, 1, 1)
        self._up = self._across

    @property
    def readout(self) -> list[tuple[int, str, float]]:
        """The number, the title and the value of each curve that has one at the `iteration`."""
        return [
            (number, curve.title, float(value))
            for number, curve in enumerate(self.curves.drawn)
            for value in curve.y[curve.x == self.iteration][:1]
        ]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        known = np.concatenate([np.empty(0), *(curve.x for curve in self.curves.drawn)])
        if known.size:
            self.pointed.emit(float(known[np.abs(self._x_of(known) - event.position().x()).argmin()]))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        curves = [self._scaled(curve) for curve in self.curves.drawn]
        with QPainter(self) as painter:
            painter.setFont(font(11))
            if not any(curve.x.size for curve in curves):
                has_values = any(curve.x.size for curve in self.curves.drawn)
                painter.setPen(QColor(self.theme.quiet_text))
                words = "A log scale shows only values above zero." if has_values else "No values yet"
                painter.drawText(self.rect(), _Side.AlignCenter, words)
                return
            self._lay_out(curves)
            self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, curve in enumerate(curves):
                self._paint_curve(painter, curve, series_colour(number, self.theme))
            if self.readout:
                self._paint_readout(painter, curves)

    def _scaled(self, curve: Curve) -> Curve:
        y = curve.y.clip(-LARGEST, LARGEST)
        return Curve(curve.title, curve.x[y > 0], np.log10(y[y > 0])) if self.is_log else curve._replace(y=y)

    def _lay_out(self, curves: list[Curve]) -> None:
        x, y = np.concatenate([one.x for one in self.curves.drawn]), np.concatenate([one.y for one in curves])
        scale = log_scale if self.is_log else linear_scale
        self._up = scale(float(y.min()), float(y.max()), max(3, (self.height() - _FOOT) // 26))
        left = max((width_of(words, font(11)) for words in self._up.marks.values()), default=0) + 10
        self._frame = QRectF(left, 6, self.width() - left - 10, self.height() - 6 - _FOOT)
        room = max(44, width_of(spell_number(float(x.max())), font(11)) + 24)
        self._across = counting_scale(float(x.min()), float(x.max()), max(2, int(self._frame.width() // room)))

    def _x_of(self, x: Numbers) -> Numbers:
        return self._frame.left() + _share(self._across, x) * self._frame.width()

    def _y_of(self, y: Numbers) -> Numbers:
        return self._frame.bottom() - _share(self._up, y) * self._frame.height()

    def _paint_axes(self, painter: QPainter) -> None:
        frame, theme = self._frame, self.theme
        for y, words in zip(self._y_of(np.array([*self._up.marks])), self._up.marks.values(), strict=True):
            painter.setPen(pen(theme.rule, 1))
            painter.drawLine(QLineF(frame.left(), y, frame.right(), y))
            painter.setPen(QColor(theme.quiet_text))
            painter.drawText(QRectF(0, y - 8, frame.left() - 7, 16), _Side.AlignRight | _Side.AlignVCenter, words)
        painter.setPen(pen(theme.outline, 1))
        painter.drawLine(frame.bottomLeft(), frame.bottomRight())
        painter.setPen(QColor(theme.quiet_text))
        for x, words in zip(self._x_of(np.array([*self._across.marks])), self._across.marks.values(), strict=True):
            painter.drawText(QRectF(x - 40, frame.bottom() + 3, 80, 15), _Side.AlignCenter, words)
        foot = QRectF(frame.left(), frame.bottom() + 19, frame.width(), 16)
        painter.drawText(foot, _Side.AlignRight, self.curves.along.capitalize())
        self._paint_legend(painter, foot.adjusted(0, 0, -50, 0))

    def _paint_legend(self, painter: QPainter, room: QRectF) -> None:
        entries = [(series_colour(n, self.theme), one.title) for n, one in enumerate(self.curves.drawn) if one.title]
        hidden = sum(int((curve.y <= 0).sum()) for curve in self.curves.drawn) * self.is_log
        notes = [f"{self.curves.left_out:,} more not drawn"] * bool(self.curves.left_out)
        notes += [f"{hidden:,} at or below zero not drawn"] * bool(hidden)
        for colour, words in (*(("", note) for note in notes), *entries):  # what is missing matters most
            if (width := width_of(words, font(11)) + 12 * bool(colour)) > room.width():
                break
            if colour:
                painter.fillRect(QRectF(room.left(), room.top() + 6, 9, 3), QColor(colour))
            painter.drawText(room.adjusted(12 * bool(colour), 0, 0, 0), words)
            room.setLeft(room.left() + width + 10)

    def _paint_curve(self, painter: QPainter, curve: Curve, colour: str) -> None:
        x, y = _thinned(self._x_of(curve.x), self._y_of(curve.y), self._frame.width())
        points = list(map(QPointF, x.tolist(), y.tolist()))
        painter.setPen(pen(colour, 1.8 if len(points) <= _MOST_THICK_POINTS else 1))  # Qt is slow with thick lines
        painter.drawPolyline(QPolygonF(points))
        painter.setPen(NO_PEN)
        painter.setBrush(QColor(colour))
        for point in points if len(points) * _ROOM_FOR_A_DOT <= self._frame.width() else ():
            painter.drawEllipse(point, 2.8, 2.8)

    def _paint_readout(self, painter: QPainter, curves: list[Curve]) -> None:
        theme, frame, x = self.theme, self._frame, float(self._x_of(np.array([self.iteration]))[0])
        painter.setPen(pen(theme.faint_text, 1))
        painter.drawLine(QLineF(x, frame.top(), x, frame.bottom()))
        heights = []
        for number, curve in enumerate(curves):
            for y in self._y_of(curve.y[curve.x == self.iteration]):
                heights.append(y)
                painter.setPen(pen(theme.canvas, 2))
                painter.setBrush(QColor(series_colour(number, theme)))
                painter.drawEllipse(QPointF(x, y), 5, 5)
        face, heading = font(12, QFont.Weight.DemiBold), f"{self.curves.along.capitalize()} {self.iteration:,.0f}"
        lines = [(n, f"{title}:  " * bool(title) + spell_number(value, 9)) for n, title, value in self.readout]
        width = max(width_of(heading, font(11)), *(width_of(words, face) + 13 for _, words in lines)) + 18
        height = _LINE * (len(lines) + 1) + 10
        is_high = bool(heights) and min(heights) < frame.top() + height  # the box keeps off the curve
        top = max(1, frame.bottom() - height - 4) if is_high else frame.top()
        box = QRectF(x + 10 if x + 10 + width < self.width() else max(1, x - 10 - width), top, width, height)
        painter.setPen(pen(theme.outline, 1))
        painter.setBrush(QColor(theme.card))
        painter.drawRoundedRect(box, 6, 6)
        line = QRectF(box.left() + 9, box.top() + 5, width, _LINE)
        painter.setPen(QColor(theme.quiet_text))
        painter.drawText(line, _Side.AlignVCenter, heading)
        painter.setFont(face)
        painter.setPen(QColor(theme.text))
        for number, words in lines:
            line.translate(0, _LINE)
            painter.fillRect(QRectF(line.left(), line.center().y() - 1.5, 9, 3), QColor(series_colour(number, theme)))
            painter.drawText(line.adjusted(13, 0, 0, 0), _Side.AlignVCenter, words)


def _share(scale: Scale, values: Numbers) -> Numbers:
    return (values - scale.low) / (scale.high - scale.low)


def _thinned(x: Numbers, y: Numbers, width: float) -> tuple[Numbers, Numbers]:
    """The least and the greatest in each column of pixels, so that no spike is lost."""
    if x.size <= 2 * max(1, width):
        return x, y
    columns, starts = np.unique(x.round(), return_index=True)
    return columns.repeat(2), np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)]).ravel()
