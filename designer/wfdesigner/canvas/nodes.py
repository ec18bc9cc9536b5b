"""Paints the nodes of a diagram: cards, pills, gates, and states that are drawn in small."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QTransform
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from wfdesigner.canvas.card_overlays import Forecast, Heat, SiteBadge, TaskOccupancy
from wfdesigner.canvas.forecast_painting import paint_forecast_tag, paint_stripes, stale_colour
from wfdesigner.canvas.simulation_painting import FOOTROOM, HEADROOM, Gauge, paint_gauge, paint_halo, tone_under
from wfdesigner.canvas.site_badge import paint_site_badge
from wfdesigner.document.diagnostics import format_problem
from wfdesigner.widgets.basic import plain_tip
from wfdesigner.widgets.painting import (
    ANY_PRINT_ZOOM,
    SMALL_PRINT_ZOOM,
    draw_icon,
    draw_lines,
    faded,
    fill_with,
    pen,
    width_of,
    zoom_of,
)
from wfdesigner.widgets.style import font
from wfresources.icons import ICONS
from wfresources.themes import Theme, Tone
from wfsl import Problem
from wfsl.diagram.geometry import Rect
from wfsl.diagram.graph import CARD_PADDING, CARD_TEXT_LEFT, CARD_TEXT_WIDTH, PILL_TEXT_LEFT, DiagramNode
from wfsl.diagram.layout import HEADING_HEIGHT
from wfsl.diagram.progress import TaskProgress
from wfsl.diagram.text_metrics import SMALL_LEADING, SMALL_SIZE, TITLE_LEADING, TITLE_SIZE

MARK_LEFT = 18  # from a card's left side to the centre of its first mark
_RADIUS = 8
_OVERHANG = 14  # of badges and the ring of the selection


class NodeItem(QGraphicsRectItem):
    """Paints a node around its origin. Its rectangle only bounds the painting, which saves a Python call each frame."""

    has_stripes = True  # while it is stale

    def __init__(self, node: DiagramNode, box: Rect, theme: Theme) -> None:
        self.body = QRectF(-box.width / 2, -box.height / 2, box.width, box.height)
        super().__init__(self.body.adjusted(-_OVERHANG, -_OVERHANG, _OVERHANG, _OVERHANG))
        self.node = node
        self.box = box
        self.theme = theme
        self.problems: list[Problem] = []
        self.progress: TaskProgress | None = None
        self.gauge: Gauge | None = None
        self.site_badge: SiteBadge | None = None
        self.forecast: Forecast | None = None
        self.is_selected = False
        self.setPos(*box.centre)
        self.setZValue(2)
        self.setToolTip(plain_tip(node.description))

    @property
    def tone(self) -> Tone:
        # A success that no longer holds loses its green, while a failure or a question is still what matters most.
        if self.forecast and self.forecast.is_stale and (not self.progress or self.progress.phase == "succeeded"):
            return Tone(stale_colour(self.theme), self.theme.tone_of(self.node.kind, self.node.colour).fill)
        if self.progress:
            return self.theme.phases[self.progress.phase]
        return (self.gauge and tone_under(self.gauge, self.theme)) or self.theme.tone_of(
            self.node.kind, self.node.colour
        )

    def show_progress(self, progress: TaskProgress | None) -> None:
        self.progress = progress
        self.update()

    def show_gauge(self, gauge: Gauge | None) -> None:
        before = self.gauge
        self.gauge = gauge
        if type(gauge) is not type(before) or isinstance(gauge, Heat):
            above, below = (HEADROOM, FOOTROOM) if gauge else (_OVERHANG, _OVERHANG)
            self.setRect(self.body.adjusted(-_OVERHANG, -above, _OVERHANG, below))
            self.setZValue(2.5 if gauge else 2)
            self._set_tip()
        self.update()

    def show_site_badge(self, site_badge: SiteBadge | None) -> None:
        self.site_badge = site_badge
        self._set_tip()
        self.update()

    def show_forecast(self, forecast: Forecast | None) -> None:
        self.forecast = forecast
        self._set_tip()
        self.update()

    def show_problems(self, problems: list[Problem]) -> None:
        if problems is not self.problems:
            self.problems = problems
            self._set_tip()
            self.update()

    def show_selected(self, is_selected: bool) -> None:
        if is_selected != self.is_selected:
            self.is_selected = is_selected
            self.update()

    def shape(self) -> QPainterPath:
        return self.outline()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        zoom = zoom_of(painter)
        if self.is_selected:
            painter.setPen(pen(self.theme.accent, 2))
            painter.setBrush(faded(self.theme.accent, 0.14))
            painter.drawPath(self.outline(margin=5))
        if zoom < ANY_PRINT_ZOOM:
            painter.fillPath(self.outline(), QColor(self.tone.line))
            return
        self.paint_body(painter)
        self.paint_face(painter, zoom)
        if self.node.change:
            self.paint_change(painter)

    def paint_body(self, painter: QPainter) -> None:
        self.paint_behind(painter)
        line_pen = pen(self.tone.line, 1.6 if self.progress or self.node.change else 1.2)
        if self.node.change == "removed":
            line_pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(line_pen)
        painter.setBrush(QColor(self.tone.fill))
        painter.drawPath(self.outline())
        if self.forecast and self.forecast.is_stale and self.has_stripes:
            paint_stripes(painter, self.forecast, self.outline(), self.theme)

    def paint_change(self, painter: QPainter) -> None:
        """Paints the mark that tells an added, a removed and a changed node apart without their colours."""
        centre = self.body.topRight() + QPointF(-6, 2)
        fill_with(painter, QColor(self.tone.line))
        painter.drawEllipse(centre, 9, 9)
        draw_icon(painter, self.node.change, centre, 12, self.theme.panel)

    def outline(self, margin: float = 0) -> QPainterPath:
        path = QPainterPath()
        radius = self.radius + margin
        path.addRoundedRect(self.body.adjusted(-margin, -margin, margin, margin), radius, radius)
        return path

    @property
    def radius(self) -> float:
        return _RADIUS

    def paint_behind(self, painter: QPainter) -> None:
        for depth in (1, 2):
            painter.fillPath(self.outline(margin=depth - 0.5).translated(0, depth), QColor(10, 15, 30, 9))

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        """Paints the node's icon and text. A plain node has none."""

    def paint_badge(self, painter: QPainter, phase: str, text: str, right: float) -> float:
        """Paints a badge on the top edge that ends at `right`, and returns the x of its left end."""
        text_font = font(SMALL_SIZE, QFont.Weight.DemiBold)
        width = 20 + (width_of(text, text_font) + 5 if text else 0)
        badge = QRectF(right - width, self.body.top() - 10, width, 20)
        fill_with(painter, QColor(self.theme.phases[phase].line))
        painter.drawRoundedRect(badge, 10, 10)
        draw_icon(painter, phase, badge.topLeft() + QPointF(10, 10), 13, self.theme.panel)
        if text:
            draw_lines(painter, [text], badge.adjusted(18, 0, 0, 0), text_font, self.theme.panel)
        return badge.left()

    def _set_tip(self) -> None:
        details = [self.gauge.description] if isinstance(self.gauge, Heat) else []
        details += [self.site_badge.description] if self.site_badge else []
        details += [self.forecast.description] if self.forecast else []
        self.setToolTip(plain_tip("\n".join([self.node.description, *details, *map(format_problem, self.problems)])))


class CardItem(NodeItem):
    inside_mark = "inside"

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
            self.paint_text(painter)
        else:  # only the label, as large as it fits
            leading = min(24, (self.body.height() - 10) / max(1, len(self.node.lines)))
            height = leading * len(self.node.lines)
            area = QRectF(self.body.left() + 8, -height / 2, self.body.width() - 16, height)
            large = font(round(leading * 0.78), QFont.Weight.DemiBold)
            draw_lines(painter, self.node.lines, area, large, self.theme.text, centred=True)
        self._paint_marks(painter)
        if self.site_badge and zoom >= SMALL_PRINT_ZOOM:
            paint_site_badge(painter, self.site_badge, self.body, self.theme)
        if self.forecast:
            has_room = zoom >= SMALL_PRINT_ZOOM and not self.site_badge
            paint_forecast_tag(painter, self.forecast, self.body, self.theme, has_room)
        if self.gauge:
            paint_gauge(painter, self.gauge, self.body, self.theme, zoom)
        if progress := self.progress:
            left = self.paint_badge(painter, progress.phase, progress.score, self.body.right() - 8)
            if progress.queued and progress.phase != "queued":
                self.paint_badge(painter, "queued", f"{progress.queued:,}", left - 4)

    def paint_icon(self, painter: QPainter, y: float) -> None:
        is_toned = self.progress or self.node.colour or self.node.kind == "missing"
        colour = self.tone.line if is_toned else self.theme.accent
        draw_icon(painter, self.node.kind, QPointF(self.body.left() + CARD_PADDING + 8, y), 18, colour)

    def paint_text(self, painter: QPainter) -> None:
        """Paints the title after the icon, and under them who does the task and how long it takes."""
        node = self.node
        height = len(node.lines) * TITLE_LEADING
        remarks_height = len(node.remarks) * SMALL_LEADING
        detail_height = SMALL_LEADING + 3 if node.detail or node.duration else 0
        top = -(height + detail_height + remarks_height) / 2
        self.paint_icon(painter, top + TITLE_LEADING / 2)
        title = QRectF(self.body.left() + CARD_TEXT_LEFT, top, CARD_TEXT_WIDTH, height)
        draw_lines(painter, node.lines, title, font(TITLE_SIZE, QFont.Weight.DemiBold), self.theme.text)
        left = self.body.left() + CARD_PADDING
        right = self.body.right() - CARD_PADDING
        small = font(SMALL_SIZE)
        width = width_of(node.duration, small)
        duration = QRectF(right - width, title.bottom() + 3, width + 1, SMALL_LEADING)
        detail = QRectF(left, duration.top(), duration.left() - left - (5 if width else 0), SMALL_LEADING)
        draw_lines(painter, [node.detail], detail, small, self.theme.quiet_text)
        draw_lines(painter, [node.duration], duration, small, self.theme.quiet_text)
        if node.remarks:
            remarks = QRectF(left, title.bottom() + detail_height, right - left, remarks_height)
            draw_lines(painter, node.remarks, remarks, small, self.theme.quiet_text)

    def _paint_marks(self, painter: QPainter) -> None:
        """Paints the small round marks on the top edge at the left, clear of the ports and of the badge."""
        marks = [(self.inside_mark, self.theme.accent)] if self.node.inner or self.node.kind == "compose" else []
        if self.node.has_planner:
            marks.append(("planner", self.theme.quiet_text))
        if severities := {problem.severity for problem in self.problems}:
            worst, phase = ("error", "failed") if "error" in severities else ("warning", "queued")
            marks.append((worst, self.theme.phases[phase].line))
        for number, (name, colour) in enumerate(marks):
            centre = QPointF(self.body.left() + MARK_LEFT + 19 * number, self.body.top() - 1)
            painter.setPen(pen(colour, 1))
            painter.setBrush(QColor(self.theme.card))
            painter.drawEllipse(centre, 8, 8)
            draw_icon(painter, name, centre, 12, colour)


class OpenCardItem(CardItem):
    """Paints a card whose workflow or states are drawn inside it, under a heading of one line."""

    inside_mark = "close inside"
    has_stripes = False  # the cards inside have their own

    @property
    def tone(self) -> Tone:
        own = super().tone
        return own if self.node.colour else Tone(own.line, self.theme.card)

    def show_gauge(self, gauge: Gauge | None) -> None:
        depth = self.zValue()
        super().show_gauge(None if self.node.inner else gauge)  # the cards inside have their own
        self.setZValue(depth)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        if zoom_of(painter) >= SMALL_PRINT_ZOOM:
            super().paint(painter, option, widget)
        else:
            self.paint_body(painter)
            heading = QRectF(self.body.left() + 12, self.body.top(), self.body.width() - 24, HEADING_HEIGHT)
            draw_lines(painter, [self.node.title], heading, font(20, QFont.Weight.DemiBold), self.theme.text)
            if self.gauge:
                paint_gauge(painter, self.gauge, self.body, self.theme, zoom_of(painter))

    def paint_text(self, painter: QPainter) -> None:
        heading = QRectF(self.body.left() + CARD_TEXT_LEFT, self.body.top() + 4, 0, HEADING_HEIGHT - 4)
        heading.setRight(self.body.right() - CARD_PADDING)
        self.paint_icon(painter, heading.center().y())
        rest = "   ".join(filter(None, [self.node.detail, *self.node.remarks, self.node.duration]))
        width = width_of(rest, font(SMALL_SIZE))
        title = heading.adjusted(0, 0, -width - 8, 0)
        draw_lines(painter, [self.node.title], title, font(TITLE_SIZE, QFont.Weight.DemiBold), self.theme.text)
        heading.setLeft(heading.right() - width)
        draw_lines(painter, [rest], heading, font(SMALL_SIZE), self.theme.quiet_text)


class ChipItem(NodeItem):
    """Paints one state of a card's small state diagram."""

    @property
    def tone(self) -> Tone:
        if self.progress:
            return super().tone
        return self.theme.phases["executing"] if self._animated else Tone(self.theme.outline, self.theme.card)

    @property
    def _animated(self) -> int:
        """Returns how many activations of the animation are in this state."""
        return self.gauge.in_progress if isinstance(self.gauge, TaskOccupancy) else 0

    def paint_behind(self, painter: QPainter) -> None:
        """Paints no shadow, which would blur so small a shape."""

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        total = self.progress.total if self.progress else self._animated
        colour = self.theme.text if self.progress or total else self.theme.quiet_text
        draw_lines(painter, self.node.lines, self.body.adjusted(4, 0, -4, 0), font(SMALL_SIZE), colour, centred=True)
        if total > 1:
            count = QRectF(self.body.right() - 40, self.body.top() - 12, 40, 12)
            count.setLeft(count.right() - width_of(f"{total:,}", font(10, QFont.Weight.Bold)))
            draw_lines(painter, [f"{total:,}"], count, font(10, QFont.Weight.Bold), self.tone.line)


class PillItem(NodeItem):
    @property
    def radius(self) -> float:
        return 16

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        colour = self.theme.quiet_text if self.tone.line == self.theme.outline else self.tone.line
        draw_icon(painter, self.node.kind, QPointF(self.body.left() + 17, 0), 15, colour)
        height = len(self.node.lines) * TITLE_LEADING
        below = SMALL_LEADING if self.node.detail else 0
        left = self.body.left() + PILL_TEXT_LEFT
        width = self.body.width() - PILL_TEXT_LEFT - 7
        text = QRectF(left, -(height + below) / 2, width, height)
        draw_lines(painter, self.node.lines, text, font(TITLE_SIZE, QFont.Weight.Medium), self.theme.text)
        if below:
            detail = QRectF(left, text.bottom(), width, below)
            draw_lines(painter, [self.node.detail], detail, font(SMALL_SIZE), self.theme.quiet_text)
        if self.progress:
            count = f"{self.progress.total:,}" if self.progress.total > 1 else ""
            self.paint_badge(painter, self.progress.phase, count, self.body.right() - 2)


class GateItem(NodeItem):
    def outline(self, margin: float = 0) -> QPainterPath:
        path = QPainterPath()
        half = self.body.width() * 0.385 + margin
        path.addRoundedRect(QRectF(-half, -half, 2 * half, 2 * half), 5 + margin, 5 + margin)
        return QTransform().rotate(45).map(path)

    def paint_face(self, painter: QPainter, zoom: float) -> None:
        if tokens := self.progress:  # a join that is half open fills from below
            painter.save()
            painter.setClipPath(self.outline())
            level = self.body.height() * min(1, tokens.succeeded / tokens.total)
            painter.fillRect(self.body.adjusted(0, self.body.height() - level, 0, 0), faded(self.tone.line, 0.35))
            painter.restore()
            text = f"{tokens.succeeded}/{tokens.total}"
            text_font = font(SMALL_SIZE + 1, QFont.Weight.Bold)
            draw_lines(painter, [text], QRectF(-15, -8, 30, 16), text_font, self.theme.text, centred=True)
        elif self.node.kind in ICONS:
            draw_icon(painter, self.node.kind, QPointF(), 18, self.theme.text)
        else:
            text_font = font(SMALL_SIZE + 1, QFont.Weight.Bold)
            draw_lines(painter, self.node.lines, QRectF(-14, -8, 28, 16), text_font, self.theme.text, centred=True)
