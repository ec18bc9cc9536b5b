"""Paints notes, frames, lanes and the names of choices."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from wfdesigner.canvas.nodes import NodeItem
from wfdesigner.widgets.painting import SMALL_PRINT_ZOOM, draw_lines, faded, pen, rect_of, zoom_of
from wfdesigner.widgets.style import font
from wfresources.themes import Theme, Tone
from wfsl.diagram.graph import NOTE_PADDING
from wfsl.diagram.layout import DiagramLayout
from wfsl.diagram.text_metrics import CAPTION_SIZE, SMALL_LEADING

_FOLD = 9


class NoteItem(NodeItem):
    def outline(self, margin: float = 0) -> QPainterPath:
        sheet = self.body.adjusted(-margin, -margin, margin, margin)
        path = QPainterPath(sheet.topLeft())
        path.lineTo(sheet.right() - _FOLD, sheet.top())
        path.lineTo(sheet.right(), sheet.top() + _FOLD)
        path.lineTo(sheet.bottomRight())
        path.lineTo(sheet.bottomLeft())
        path.closeSubpath()
        return path

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        corner = QPointF(self.body.right() - _FOLD, self.body.top() + _FOLD)
        painter.drawPolyline([corner - QPointF(0, _FOLD), corner, corner + QPointF(_FOLD, 0)])
        text = self.body.adjusted(NOTE_PADDING, NOTE_PADDING, -NOTE_PADDING, -NOTE_PADDING)
        draw_lines(painter, self.node.lines, text, font(CAPTION_SIZE), self.theme.text)


class FrameTitleItem(NodeItem):
    @property
    def radius(self) -> float:
        return 5

    def paint_body(self, painter: QPainter) -> None:
        """Paints nothing, since the title stands on its frame."""

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        text = self.body.adjusted(6, 0, -2, 0)
        draw_lines(painter, self.node.lines, text, font(CAPTION_SIZE, QFont.Weight.DemiBold), self.tone.line)


class LaneHeaderItem(NodeItem):
    @property
    def tone(self) -> Tone:
        return self.theme.colours[self.node.colour] if self.node.change else Tone(self.theme.outline, self.theme.hover)

    @property
    def radius(self) -> float:
        return 0

    def paint_behind(self, painter: QPainter) -> None:
        """Paints no shadow, since the header lies flat in its lane."""

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        painter.save()
        painter.rotate(-90)
        height = len(self.node.lines) * SMALL_LEADING
        text = QRectF(-self.body.height() / 2 + 4, -height / 2, self.body.height() - 8, height)
        draw_lines(painter, self.node.lines, text, font(CAPTION_SIZE, QFont.Weight.DemiBold), self.theme.text, True)
        painter.restore()


class _CaptionItem(QGraphicsRectItem):
    def __init__(self, lines: tuple[str, ...], box: QRectF, theme: Theme) -> None:
        super().__init__(box)
        self._lines = lines
        self._theme = theme
        self.setZValue(1)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        if zoom_of(painter) >= SMALL_PRINT_ZOOM:
            text_font = font(CAPTION_SIZE, QFont.Weight.DemiBold)
            draw_lines(painter, self._lines, self.rect(), text_font, self._theme.text, centred=True)


def backdrop_of(layout: DiagramLayout, theme: Theme, depth: float) -> list[QGraphicsItem]:
    """Returns the items that are no nodes or arrows: the lanes, the frames, the notes' ties and the choices' names."""
    diagram = layout.diagram
    items: list[QGraphicsItem] = []
    for key, area in layout.areas.items():
        path = QPainterPath()
        if key in diagram.frames:
            colour = theme.colours[diagram.annotations[key].colour].line
            path.addRoundedRect(rect_of(area), 10, 10)
            for stray in layout.strays_in(key):
                hole = QPainterPath()
                hole.addRoundedRect(rect_of(stray), 10, 10)
                path = path.subtracted(hole)
            items.append(_path_item(path, colour, Qt.PenStyle.DashLine, faded(colour, 0.07), depth))
        else:
            path.addRect(rect_of(area))
            fill = faded(theme.panel, 0.55 if len(items) % 2 else 1)
            items.append(_path_item(path, theme.outline, Qt.PenStyle.SolidLine, fill, depth))
    for key in diagram.notes:
        if tie := layout.tie_of(key):
            path = QPainterPath(QPointF(*tie[0]))
            path.lineTo(*tie[1])
            colour = theme.colours[diagram.annotations[key].colour].line
            items.append(_path_item(path, colour, Qt.PenStyle.DotLine, faded(colour, 0), depth))
    items += (_CaptionItem(diagram.nodes[key].caption, rect_of(box), theme) for key, box in layout.captions.items())
    return items


def _path_item(path: QPainterPath, colour: str, style: Qt.PenStyle, fill: QColor, depth: float) -> QGraphicsPathItem:
    item = QGraphicsPathItem(path)
    line_pen = pen(colour, 1.2)
    line_pen.setStyle(style)
    item.setPen(line_pen)
    item.setBrush(fill)
    item.setZValue(depth)
    return item
