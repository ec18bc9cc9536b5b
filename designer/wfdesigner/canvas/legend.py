"""What the colours, lines and diamonds mean, painted by the same code as the canvas."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyleOptionGraphicsItem

from wfdesigner.canvas import arrows
from wfdesigner.canvas.ink import NO_PEN, draw_icon, draw_lines, pen
from wfdesigner.canvas.nodes import Gate
from wfdesigner.canvas.scene import Scene
from wfdesigner.look import font
from wfdesigner.widgets import Surface
from wfresources.themes import PHASES
from wfsl.diagram.geometry import Point, around
from wfsl.diagram.graph import GATE_SIZE, Node, Stroke

STROKES: dict[Stroke, str] = {"plain": "Then", "failure": "If it fails", "delay": "After a delay", "cancel": "Cancels"}
_GATES = {
    "and": ("", "Wait for all"),
    "or": ("or", "After each"),
    "some of": ("", "Those that are taken"),
    "times": ("3×", "In batches"),
    "once": ("", "Once is enough"),
    "of": ("2/3", "The first few"),
    "choose one": ("", "One branch"),
    "choose some": ("", "All that apply"),
}
_MARKS = {
    "inside": "Has steps inside",
    "repeated": "For each item",
    "planner": "Has a planner",
    "site": "Where it ran",
    "moved": "Its work moved",
    "error": "Has a problem",
}
_ROW, _COLUMN, _PADDING = 24, 168, 12


class Legend(Surface):
    def __init__(self, scene: Scene) -> None:
        super().__init__("floating")
        self._scene = scene
        self.setFixedSize(2 * _COLUMN + 2 * _PADDING, 16 * _ROW + 2 * _PADDING)
        self.setAccessibleName("Legend")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = self._scene.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            idle, *spots = self._list(painter, 0, 0, "States", ["Idle", *(phase.word for phase in PHASES.values())])
            painter.setPen(pen(theme.outline, 1.2))
            painter.drawEllipse(idle, 8, 8)
            for phase, spot in zip(PHASES, spots, strict=True):
                painter.setPen(NO_PEN)
                painter.setBrush(QColor(theme.phases[phase].line))
                painter.drawEllipse(spot, 9, 9)
                draw_icon(painter, phase, spot, 12, theme.panel)
            spots = self._list(painter, 1, 0, "Gates", [meaning for _, meaning in _GATES.values()])
            for kind, spot in zip(_GATES, spots, strict=True):
                self._paint_gate(painter, kind, spot)
            for stroke, spot in zip(STROKES, self._list(painter, 0, 9, "Arrows", [*STROKES.values()]), strict=True):
                self._paint_arrow(painter, stroke, spot)
            for mark, spot in zip(_MARKS, self._list(painter, 1, 9, "Cards", [*_MARKS.values()]), strict=True):
                draw_icon(painter, mark, spot, 17, theme.quiet_text)

    def _list(self, painter: QPainter, column: int, row: int, heading: str, meanings: list[str]) -> list[QPointF]:
        """Writes the words, and gives the places for their samples."""
        theme, left, top = self._scene.theme, _PADDING + column * _COLUMN, _PADDING + row * _ROW
        draw_lines(painter, [heading], QRectF(left, top, _COLUMN, _ROW), font(12, QFont.Weight.DemiBold), theme.text)
        words = QRectF(left + 44, top + _ROW, _COLUMN - 46, _ROW * len(meanings))
        draw_lines(painter, meanings, words, font(12), theme.quiet_text)
        return [QPointF(left + 17, words.top() + (number + 0.5) * _ROW) for number in range(len(meanings))]

    def _paint_gate(self, painter: QPainter, kind: str, spot: QPointF) -> None:
        node = Node(kind, "gate", kind, (_GATES[kind][0],))
        painter.save()
        painter.translate(spot)
        painter.scale(0.52, 0.52)
        Gate(node, around(Point(0, 0), GATE_SIZE), self._scene.theme).paint(painter, QStyleOptionGraphicsItem())
        painter.restore()

    def _paint_arrow(self, painter: QPainter, stroke: Stroke, spot: QPointF) -> None:
        theme, route = self._scene.theme, (Point(spot.x() - 16, spot.y()), Point(spot.x() + 20, spot.y()))
        painter.strokePath(arrows.line_along(route), arrows.pen_for(stroke, theme))
        painter.setPen(pen(theme.strokes[stroke], 1.2))
        painter.setBrush(arrows.fill_for(stroke, theme))
        painter.drawPath(arrows.head_of(route, stroke))
