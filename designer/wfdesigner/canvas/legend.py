"""The legend explains the colours, lines and diamonds, and is painted by the same code as the canvas."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QStyleOptionGraphicsItem

from wfdesigner.canvas import arrows
from wfdesigner.canvas.card_overlays import Forecast, Verdict
from wfdesigner.canvas.forecast_painting import paint_forecast_mark, paint_stripes, stale_colour
from wfdesigner.canvas.nodes import GateItem
from wfdesigner.canvas.scene import DiagramScene
from wfdesigner.widgets.basic import Surface
from wfdesigner.widgets.painting import draw_icon, draw_lines, fill_with, pen, smooth_painter
from wfdesigner.widgets.style import font
from wfresources.themes import PHASES
from wfsl.diagram.geometry import Point, around
from wfsl.diagram.graph import GATE_SIZE, DiagramNode, Stroke

STROKES: dict[Stroke, str] = {"plain": "Then", "failure": "If it fails", "delay": "After a delay", "cancel": "Cancels"}
_GATES = {
    "and": ("", "Wait for all"),
    "or": ("or", "After each"),
    "some of": ("", "All active branches"),
    "times": ("3×", "In batches"),
    "once": ("", "Needed only once"),
    "of": ("2/3", "First N to arrive"),
    "choose one": ("", "One branch"),
    "choose some": ("", "All that apply"),
}
_MARKS = {
    "inside": "Opens its steps",
    "repeated": "For each item",
    "planner": "Has a planner",
    "site": "Where it ran",
    "moved": "Its work moved",
    "error": "Has a problem",
}
_VERDICTS: dict[Verdict, str] = {
    "would run": "Would run",
    "may run": "May run",
    "reused": "Would be reused",
    "unknown": "Not known yet",
}
_ROW = 21
_COLUMN = 168
_PADDING = 12


class Legend(Surface):
    def __init__(self, scene: DiagramScene) -> None:
        super().__init__("floating")
        self._scene = scene
        self.setFixedSize(2 * _COLUMN + 2 * _PADDING, 19 * _ROW + 2 * _PADDING)
        self.setAccessibleName("Legend")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = self._scene.theme
        with smooth_painter(self) as painter:
            idle, *positions = self._paint_entries(
                painter, 0, 0, "States", ["Idle", *(phase.word for phase in PHASES.values())]
            )
            painter.setPen(pen(theme.outline, 1.2))
            painter.drawEllipse(idle, 8, 8)
            for phase, position in zip(PHASES, positions, strict=True):
                fill_with(painter, QColor(theme.phases[phase].line))
                painter.drawEllipse(position, 9, 9)
                draw_icon(painter, phase, position, 12, theme.panel)
            positions = self._paint_entries(painter, 1, 0, "Gates", [meaning for _, meaning in _GATES.values()])
            for kind, position in zip(_GATES, positions, strict=True):
                self._paint_gate(painter, kind, position)
            for stroke, position in zip(
                STROKES, self._paint_entries(painter, 0, 9, "Arrows", [*STROKES.values()]), strict=True
            ):
                self._paint_arrow(painter, stroke, position)
            for mark, position in zip(
                _MARKS, self._paint_entries(painter, 1, 9, "Cards", [*_MARKS.values()]), strict=True
            ):
                draw_icon(painter, mark, position, 17, theme.quiet_text)
            positions = self._paint_entries(painter, 0, 14, "Run with Reuse", [*_VERDICTS.values()])
            for verdict, position in zip(_VERDICTS, positions, strict=True):
                self._paint_verdict(painter, verdict, position)

    def _paint_entries(
        self, painter: QPainter, column: int, row: int, heading: str, meanings: list[str]
    ) -> list[QPointF]:
        """Writes a heading and its entries, and returns the point at which to paint each entry's symbol."""
        theme = self._scene.theme
        left = _PADDING + column * _COLUMN
        top = _PADDING + row * _ROW
        draw_lines(painter, [heading], QRectF(left, top, _COLUMN, _ROW), font(12, QFont.Weight.DemiBold), theme.text)
        text = QRectF(left + 44, top + _ROW, _COLUMN - 46, _ROW * len(meanings))
        draw_lines(painter, meanings, text, font(12), theme.quiet_text)
        return [QPointF(left + 17, text.top() + (number + 0.5) * _ROW) for number in range(len(meanings))]

    def _paint_gate(self, painter: QPainter, kind: str, position: QPointF) -> None:
        node = DiagramNode(kind, "gate", kind, (_GATES[kind][0],))
        painter.save()
        painter.translate(position)
        painter.scale(0.52, 0.52)
        GateItem(node, around(Point(0, 0), GATE_SIZE), self._scene.theme).paint(painter, QStyleOptionGraphicsItem())
        painter.restore()

    def _paint_verdict(self, painter: QPainter, verdict: Verdict, position: QPointF) -> None:
        theme = self._scene.theme
        forecast = Forecast(verdict, "")
        if forecast.is_stale:
            card = QPainterPath()
            card.addRoundedRect(QRectF(position.x() - 18, position.y() - 9, 38, 18), 4, 4)
            painter.strokePath(card, pen(stale_colour(theme), 1))
            paint_stripes(painter, forecast, card, theme)
        paint_forecast_mark(painter, verdict, QRectF(position.x() - 7.5, position.y() - 7.5, 15, 15), theme)

    def _paint_arrow(self, painter: QPainter, stroke: Stroke, position: QPointF) -> None:
        theme = self._scene.theme
        route = (Point(position.x() - 16, position.y()), Point(position.x() + 20, position.y()))
        painter.strokePath(arrows.line_along(route), arrows.pen_for(stroke, theme))
        painter.setPen(pen(theme.strokes[stroke], 1.2))
        painter.setBrush(arrows.fill_for(stroke, theme))
        painter.drawPath(arrows.head_of(route, stroke))
