"""The tag on a card that says where its work ran."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter

from wfdesigner.canvas.ink import draw_icon, draw_lines, pen, width_of
from wfdesigner.look import font
from wfdesigner.running.loads import Whereabouts
from wfresources.themes import Theme, Tone
from wfsl.diagram.lettering import SMALL_SIZE, shorten

_HEIGHT, _ICON = 19, 23


def paint_whereabouts(painter: QPainter, where: Whereabouts, body: QRectF, theme: Theme) -> None:
    """On the bottom edge at the left. Work that moved stands out."""
    face, room = font(SMALL_SIZE, QFont.Weight.Medium), body.width() - 16 - _ICON - 8
    words = shorten(where.words, SMALL_SIZE, room)
    width = min(room, width_of(words, face))
    tag = QRectF(body.left() + 8, body.bottom() - 7, width + _ICON + 8, _HEIGHT)
    tone = theme.phases["queued"] if where.moves else Tone(theme.quiet_text, theme.card)
    painter.setPen(pen(tone.line if where.moves else theme.outline, 1))
    painter.setBrush(QColor(tone.fill))
    painter.drawRoundedRect(tag, 6, 6)
    draw_icon(painter, "moved" if where.moves else "site", QPointF(tag.left() + 12, tag.center().y()), 13, tone.line)
    draw_lines(painter, [words], tag.adjusted(_ICON, 0, -8, 0), face, theme.text)
