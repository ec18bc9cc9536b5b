"""Paints what Run with Reuse would do with a card: stripes over a stale one, and a tag on its bottom edge."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen

from wfdesigner.canvas.card_overlays import Forecast, Verdict
from wfdesigner.widgets.painting import draw_icon, draw_lines, faded, pen, width_of
from wfdesigner.widgets.style import font
from wfresources.themes import Theme, Tone
from wfsl.diagram.text_metrics import SMALL_SIZE

_ICONS: dict[Verdict, str] = {"would run": "executing", "may run": "waiting", "unknown": "more", "reused": "reuse"}
_STRIPE_WIDTHS = {"would run": 6.0, "may run": 2.0}
_STRIPE_SPACING = 16
_HEIGHT = 18


def stale_colour(theme: Theme) -> str:
    return theme.phases["queued"].line


def paint_stripes(painter: QPainter, forecast: Forecast, outline: QPainterPath, theme: Theme) -> None:
    """Shades a stale card. The stripes tell it from a card that is queued, or that its layout has made yellow."""
    box = outline.boundingRect()
    painter.save()
    painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
    painter.setPen(QPen(faded(stale_colour(theme), 0.12), _STRIPE_WIDTHS[forecast.verdict]))
    for x in range(round(box.left() - box.height()), round(box.right()), _STRIPE_SPACING):
        painter.drawLine(QLineF(x, box.bottom(), x + box.height(), box.top()))
    painter.restore()


def paint_forecast_tag(painter: QPainter, forecast: Forecast, body: QRectF, theme: Theme, has_room: bool) -> None:
    """Paints the tag at the right. Only a stale card's has words, so that the others do not compete with it."""
    text = f"{forecast.share} {forecast.verdict}".strip().capitalize() if forecast.is_stale and has_room else ""
    text_font = font(SMALL_SIZE, QFont.Weight.DemiBold)
    width = _HEIGHT + (width_of(text, text_font) + 7 if text else 0)
    tag = QRectF(body.right() - 8 - width, body.bottom() - 6, width, _HEIGHT)
    paint_forecast_mark(painter, forecast.verdict, tag, theme)
    if text:
        draw_lines(painter, [text], tag.adjusted(_HEIGHT, 0, 0, 0), text_font, _ink(forecast.verdict, theme).line)


def paint_forecast_mark(painter: QPainter, verdict: Verdict, tag: QRectF, theme: Theme) -> None:
    ink = _ink(verdict, theme)
    painter.setPen(pen(ink.fill if verdict == "would run" else ink.line, 1))
    painter.setBrush(QColor(ink.fill))
    painter.drawRoundedRect(tag, tag.height() / 2, tag.height() / 2)
    draw_icon(painter, _ICONS[verdict], QPointF(tag.left() + tag.height() / 2, tag.center().y()), 12, ink.line)


def _ink(verdict: Verdict, theme: Theme) -> Tone:
    if verdict == "would run":
        return Tone(theme.panel, stale_colour(theme))
    lines = {"may run": stale_colour(theme), "unknown": theme.quiet_text, "reused": theme.phases["succeeded"].line}
    return Tone(lines[verdict], theme.card)
