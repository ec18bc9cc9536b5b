"""Arrows and their labels."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from wfdesigner.canvas.ink import SMALL_PRINT_ZOOM, draw_lines, pen, rect_of, zoom_of
from wfdesigner.look import font
from wfdesigner.widgets import plain_tip
from wfresources.themes import DASHES, Theme
from wfsl.diagram.geometry import Rect, Route, rounded
from wfsl.diagram.graph import Arrow, Stroke
from wfsl.diagram.lettering import SMALL_SIZE

_HEAD_LENGTH = 9


@dataclass(frozen=True, slots=True)
class Track:
    """All that the file says about an arrow's look. Its items are kept for as long as this stays equal."""

    arrow: Arrow
    route: Route
    seat: Rect | None


def items_for(track: Track, theme: Theme) -> list[QGraphicsItem]:
    """The line and the head are left to Qt to paint, as a thousand of them may be in view."""
    stroke = track.arrow.stroke
    line, head = _Line(line_along(track.route)), QGraphicsPathItem(head_of(track.route, stroke))
    line.setPen(pen_for(stroke, theme))
    head.setPen(pen(theme.strokes[stroke], 1.2))
    head.setBrush(fill_for(stroke, theme))
    items: list[QGraphicsItem] = [line, head, *([_Label(track.arrow, track.seat, theme)] if track.seat else [])]
    for item in items:
        item.setToolTip(plain_tip(track.arrow.description))
    return items


def pen_for(stroke: Stroke, theme: Theme) -> QPen:
    ink = pen(theme.strokes[stroke], 2 if stroke == "delay" else 1.5)
    if DASHES[stroke]:
        ink.setDashPattern(DASHES[stroke])
    return ink


def fill_for(stroke: Stroke, theme: Theme) -> QColor:
    return QColor(theme.canvas if stroke == "delay" else theme.strokes[stroke])


def line_along(route: Route) -> QPainterPath:
    neck = route[-1].towards(route[-2], min(_HEAD_LENGTH, route[-1].distance(route[-2]) / 2))
    first, *rest = rounded((*route[:-1], neck))
    path = QPainterPath(QPointF(*first))
    for near, far, end in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if far == end:
            path.lineTo(*end)
        else:
            path.cubicTo(*near, *far, *end)
    return path


def head_of(route: Route, stroke: Stroke) -> QPainterPath:
    back = QPointF(*route[-1].heading(route[-2]))
    tip, side, path = QPointF(*route[-1]) + back * 1.5, QPointF(-back.y(), back.x()), QPainterPath()
    if stroke == "cancel":
        path.addEllipse(tip + back * 4, 3.5, 3.5)
    else:
        base = tip + back * (_HEAD_LENGTH - 1.5)
        path.addPolygon(QPolygonF([tip, base + side * 3.8, base - side * 3.8, tip]))
    return path


class _Line(QGraphicsPathItem):
    def shape(self) -> QPainterPath:
        """Qt's own would include the area that the bends enclose."""
        stroker = QPainterPathStroker()
        stroker.setWidth(8)
        return stroker.createStroke(self.path())


class _Label(QGraphicsRectItem):
    def __init__(self, arrow: Arrow, seat: Rect, theme: Theme) -> None:
        super().__init__(rect_of(seat))
        self._arrow, self._theme = arrow, theme
        self.setZValue(1)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        if zoom_of(painter) < SMALL_PRINT_ZOOM:
            return
        theme, stroke = self._theme, self._arrow.stroke
        painter.setPen(pen(theme.rule, 1))
        painter.setBrush(QColor(theme.card))
        painter.drawRoundedRect(self.rect(), 7, 7)
        colour = theme.quiet_text if stroke == "plain" else theme.strokes[stroke]
        draw_lines(painter, self._arrow.lines, self.rect().adjusted(4, 3, -4, -3), font(SMALL_SIZE), colour, True)
