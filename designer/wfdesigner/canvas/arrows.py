"""Arrows and their labels."""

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
from wfsl.diagram.routing import Course

_HEAD_LENGTH = 9


class ArrowItems:
    """The line and the head are left to Qt to paint, as a thousand of them may be in view."""

    def __init__(self, arrow: Arrow, course: Course, theme: Theme) -> None:
        self.arrow, self.course, self._theme = arrow, course, theme
        self._line, self._head = _Line(line_along(course.route)), QGraphicsPathItem(head_of(course.route, arrow.stroke))
        self.items: list[QGraphicsItem] = [self._line, self._head]
        self.items += [_Label(arrow, course.seat, theme)] if course.seat else []
        self.show_chosen(False)
        for item in self.items:
            item.setToolTip(plain_tip(arrow.description))

    def show_chosen(self, is_chosen: bool) -> None:
        stroke, theme = self.arrow.stroke, self._theme
        ink = pen_for(stroke, theme)
        if is_chosen:
            ink.setColor(theme.accent)
            ink.setWidthF(2.6)
        self._line.setPen(ink)
        self._head.setPen(pen(theme.accent if is_chosen else theme.strokes[stroke], 1.2))
        self._head.setBrush(QColor(theme.accent) if is_chosen else fill_for(stroke, theme))
        for item in (self._line, self._head):
            item.setZValue(0.5 * is_chosen)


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
