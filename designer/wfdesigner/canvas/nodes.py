"""Cards, pills and gates."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QTransform
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from wfdesigner.canvas.gauges import FOOTROOM, HEADROOM, Gauge, paint_gauge, paint_halo, tone_under
from wfdesigner.canvas.ink import (
    ANY_PRINT_ZOOM,
    NO_PEN,
    SMALL_PRINT_ZOOM,
    draw_icon,
    draw_lines,
    faded,
    pen,
    width_of,
    zoom_of,
)
from wfdesigner.canvas.whereabouts import paint_whereabouts
from wfdesigner.document.findings import wording_of
from wfdesigner.look import font
from wfdesigner.running.loads import Whereabouts
from wfdesigner.simulating.heat import Heat
from wfdesigner.widgets import plain_tip
from wfresources.icons import ICONS
from wfresources.themes import Theme, Tone
from wfsl import Problem
from wfsl.diagram.geometry import Rect
from wfsl.diagram.graph import CARD_TEXT_LEFT, CARD_TEXT_WIDTH, PILL_TEXT_LEFT, Node
from wfsl.diagram.lettering import SMALL_LEADING, SMALL_SIZE, TITLE_LEADING, TITLE_SIZE
from wfsl.diagram.progress import Progress

_RADIUS = 10
_OVERHANG = 14  # of badges and the ring of the selection


class NodeItem(QGraphicsRectItem):
    """Its origin is its centre. Its rectangle only bounds the painting, which saves a call into Python each frame."""

    def __init__(self, node: Node, box: Rect, theme: Theme) -> None:
        self.body = QRectF(-box.width / 2, -box.height / 2, box.width, box.height)
        super().__init__(self.body.adjusted(-_OVERHANG, -_OVERHANG, _OVERHANG, _OVERHANG))
        self.node, self.box, self.theme = node, box, theme
        self.problems: list[Problem] = []
        self.progress: Progress | None = None
        self.gauge: Gauge | None = None
        self.whereabouts: Whereabouts | None = None
        self.is_chosen = False
        self.setPos(*box.centre)
        self.setZValue(2)
        self.setToolTip(plain_tip(node.description))

    @property
    def tone(self) -> Tone:
        if self.progress:
            return self.theme.phases[self.progress.phase]
        return (self.gauge and tone_under(self.gauge, self.theme)) or self.theme.tone_of(self.node.kind)

    def show_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.update()

    def show_gauge(self, gauge: Gauge | None) -> None:
        before, self.gauge = self.gauge, gauge
        if type(gauge) is not type(before) or isinstance(gauge, Heat):
            above, below = (HEADROOM, FOOTROOM) if gauge else (_OVERHANG, _OVERHANG)
            self.setRect(self.body.adjusted(-_OVERHANG, -above, _OVERHANG, below))
            self.setZValue(2.5 if gauge else 2)
            self._set_tip()
        self.update()

    def show_whereabouts(self, whereabouts: Whereabouts | None) -> None:
        self.whereabouts = whereabouts
        self._set_tip()
        self.update()

    def show_problems(self, problems: list[Problem]) -> None:
        if problems is not self.problems:
            self.problems = problems
            self._set_tip()
            self.update()

    def show_chosen(self, is_chosen: bool) -> None:
        if is_chosen != self.is_chosen:
            self.is_chosen = is_chosen
            self.update()

    def shape(self) -> QPainterPath:
        return self.outline()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        zoom = zoom_of(painter)
        if self.is_chosen:
            painter.setPen(pen(self.theme.accent, 2))
            painter.setBrush(faded(self.theme.accent, 0.14))
            painter.drawPath(self.outline(margin=5))
        if zoom < ANY_PRINT_ZOOM:
            painter.fillPath(self.outline(), QColor(self.tone.line))
            return
        self.paint_behind(painter)
        painter.setPen(pen(self.tone.line, 1.6 if self.progress else 1.2))
        painter.setBrush(QColor(self.tone.fill))
        painter.drawPath(self.outline())
        self.paint_face(painter, zoom)

    def outline(self, margin: float = 0) -> QPainterPath:
        path, radius = QPainterPath(), self.radius + margin
        path.addRoundedRect(self.body.adjusted(-margin, -margin, margin, margin), radius, radius)
        return path

    @property
    def radius(self) -> float:
        return _RADIUS

    def paint_behind(self, painter: QPainter) -> None:
        for depth in (1, 2):
            painter.fillPath(self.outline(margin=depth - 0.5).translated(0, depth), QColor(10, 15, 30, 9))

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        """A plain node has nothing on it."""

    def paint_badge(self, painter: QPainter, phase: str, words: str, right: float) -> float:
        """On the top edge. Gives where its left end is."""
        face = font(SMALL_SIZE, QFont.Weight.DemiBold)
        width = 20 + (width_of(words, face) + 5 if words else 0)
        badge = QRectF(right - width, self.body.top() - 10, width, 20)
        painter.setPen(NO_PEN)
        painter.setBrush(QColor(self.theme.phases[phase].line))
        painter.drawRoundedRect(badge, 10, 10)
        draw_icon(painter, phase, badge.topLeft() + QPointF(10, 10), 13, self.theme.panel)
        if words:
            draw_lines(painter, [words], badge.adjusted(18, 0, 0, 0), face, self.theme.panel)
        return badge.left()

    def _set_tip(self) -> None:
        story = [self.gauge.story] if isinstance(self.gauge, Heat) else []
        story += [self.whereabouts.story] if self.whereabouts else []
        self.setToolTip(plain_tip("\n".join([self.node.description, *story, *map(wording_of, self.problems)])))


class Card(NodeItem):
    def paint_behind(self, painter: QPainter) -> None:
        if self.gauge:
            paint_halo(painter, self.gauge, self.body, self.theme)
        super().paint_behind(painter)
        if self.node.is_repeated:
            painter.setPen(pen(self.tone.line, 1))
            painter.setBrush(QColor(self.tone.fill))
            for depth in (2, 1):
                painter.drawRoundedRect(self.body.adjusted(7 * depth, 20, -7 * depth, 4 * depth), 8, 8)

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        if zoom >= SMALL_PRINT_ZOOM:
            self._paint_tile(painter)
            self._paint_words(painter, has_detail=bool(self.node.detail))
        else:  # only the label, as large as it fits
            leading = min(27, (self.body.height() - 10) / max(1, len(self.node.lines)))
            area = QRectF(
                self.body.left() + 8,
                -leading * len(self.node.lines) / 2,
                self.body.width() - 16,
                leading * len(self.node.lines),
            )
            draw_lines(
                painter,
                self.node.lines,
                area,
                font(round(leading * 0.78), QFont.Weight.DemiBold),
                self.theme.text,
                True,
            )
        self._paint_marks(painter)
        if self.whereabouts and zoom >= SMALL_PRINT_ZOOM:
            paint_whereabouts(painter, self.whereabouts, self.body, self.theme)
        if self.gauge:
            paint_gauge(painter, self.gauge, self.body, self.theme, zoom)
        if progress := self.progress:
            left = self.paint_badge(painter, progress.phase, progress.score, self.body.right() - 8)
            if progress.queued and progress.phase != "queued":
                self.paint_badge(painter, "queued", f"{progress.queued:,}", left - 4)

    def _paint_tile(self, painter: QPainter) -> None:
        tile = QRectF(self.body.left() + 11, -17, 34, 34)
        colour = self.tone.line if self.progress or self.node.kind == "missing" else self.theme.accent
        painter.setPen(NO_PEN)
        painter.setBrush(faded(colour, 0.13))
        painter.drawRoundedRect(tile, 8, 8)
        draw_icon(painter, self.node.kind, tile.center(), 21, colour)

    def _paint_words(self, painter: QPainter, has_detail: bool) -> None:
        height = len(self.node.lines) * TITLE_LEADING
        top = -(height + (SMALL_LEADING + 2) * has_detail) / 2
        title = QRectF(self.body.left() + CARD_TEXT_LEFT, top, CARD_TEXT_WIDTH, height)
        draw_lines(painter, self.node.lines, title, font(TITLE_SIZE, QFont.Weight.DemiBold), self.theme.text)
        if has_detail:
            below = QRectF(title.left(), title.bottom() + 2, CARD_TEXT_WIDTH, SMALL_LEADING)
            draw_lines(painter, [self.node.detail], below, font(SMALL_SIZE), self.theme.quiet_text)

    def _paint_marks(self, painter: QPainter) -> None:
        """They sit on the top edge at the left, clear of the ports and of the badge."""
        marks = [("inside", self.theme.accent)] if self.node.inner or self.node.kind == "compose" else []
        if self.node.has_planner:
            marks.append(("planner", self.theme.quiet_text))
        if severities := {problem.severity for problem in self.problems}:
            worst, phase = ("error", "failed") if "error" in severities else ("warning", "queued")
            marks.append((worst, self.theme.phases[phase].line))
        for number, (name, colour) in enumerate(marks):
            centre = QPointF(self.body.left() + 18 + 21 * number, self.body.top())
            painter.setPen(pen(colour, 1))
            painter.setBrush(QColor(self.theme.card))
            painter.drawEllipse(centre, 9, 9)
            draw_icon(painter, name, centre, 13, colour)


class Pill(NodeItem):
    @property
    def radius(self) -> float:
        return 18

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        colour = self.theme.quiet_text if self.tone.line == self.theme.outline else self.tone.line
        draw_icon(painter, self.node.kind, QPointF(self.body.left() + 19, 0), 16, colour)
        height, below = len(self.node.lines) * TITLE_LEADING, SMALL_LEADING * bool(self.node.detail)
        left, width = self.body.left() + PILL_TEXT_LEFT, self.body.width() - PILL_TEXT_LEFT - 8
        words = QRectF(left, -(height + below) / 2, width, height)
        draw_lines(painter, self.node.lines, words, font(TITLE_SIZE, QFont.Weight.Medium), self.theme.text)
        if below:
            detail = QRectF(left, words.bottom(), width, below)
            draw_lines(painter, [self.node.detail], detail, font(SMALL_SIZE), self.theme.quiet_text)
        if self.progress:
            count = f"{self.progress.total:,}" * (self.progress.total > 1)
            self.paint_badge(painter, self.progress.phase, count, self.body.right() - 2)


class Gate(NodeItem):
    def outline(self, margin: float = 0) -> QPainterPath:
        path, half = QPainterPath(), self.body.width() * 0.385 + margin
        path.addRoundedRect(QRectF(-half, -half, 2 * half, 2 * half), 5 + margin, 5 + margin)
        return QTransform().rotate(45).map(path)

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        if held := self.progress:  # a join that is half open fills from below
            painter.save()
            painter.setClipPath(self.outline())
            level = self.body.height() * min(1, held.succeeded / held.total)
            painter.fillRect(self.body.adjusted(0, self.body.height() - level, 0, 0), faded(self.tone.line, 0.35))
            painter.restore()
            words, face = f"{held.succeeded}/{held.total}", font(SMALL_SIZE + 1, QFont.Weight.Bold)
            draw_lines(painter, [words], QRectF(-15, -8, 30, 16), face, self.theme.text, centred=True)
        elif self.node.kind in ICONS:
            draw_icon(painter, self.node.kind, QPointF(), 18, self.theme.text)
        else:
            face = font(SMALL_SIZE + 1, QFont.Weight.Bold)
            draw_lines(painter, self.node.lines, QRectF(-14, -8, 28, 16), face, self.theme.text, centred=True)


def item_for(node: Node, box: Rect, theme: Theme) -> NodeItem:
    return {"card": Card, "pill": Pill, "gate": Gate}[node.shape](node, box, theme)
