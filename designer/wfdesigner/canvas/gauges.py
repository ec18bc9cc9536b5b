"""What a simulation shows on a card. It keeps off the top edge and out of the colours that a real run's badges have."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter

from wfdesigner.canvas.ink import NO_PEN, draw_icon, draw_lines, faded, pen, width_of
from wfdesigner.look import font
from wfdesigner.running.pretence import StandIn
from wfdesigner.simulating.heat import Heat
from wfdesigner.simulating.reel import Crowd
from wfresources.themes import Theme, Tone

Gauge = Heat | Crowd | StandIn
_DOT_STEP, _DOTS_IN_A_ROW, _MOST_ROWS = 12, 12, 4
HEADROOM = _DOT_STEP * _MOST_ROWS + 8  # above the card, for its queue
FOOTROOM = 22
_HEIGHT = 24


def heat_colour(level: float, theme: Theme) -> QColor:
    place = min(1, level) * (len(theme.heat) - 1)
    step = min(int(place), len(theme.heat) - 2)
    return _mixed(theme.heat[step], theme.heat[step + 1], place - step)


def tone_under(gauge: Gauge, theme: Theme) -> Tone | None:
    if isinstance(gauge, Crowd):
        colour = theme.quiet_text if gauge.is_stale else theme.accent
        return Tone(colour, _mixed(theme.card, colour, 0.1).name()) if gauge.in_hand else None
    if isinstance(gauge, StandIn) or not gauge.figure:
        return None
    colour = theme.faint_text if gauge.is_stale else heat_colour(gauge.level, theme).name()
    return Tone(colour, _mixed(theme.card, colour, 0.1 + 0.14 * gauge.level).name())


def paint_halo(painter: QPainter, gauge: Gauge, body: QRectF, theme: Theme) -> None:
    """Behind the card: the glow of a hot one, or the ring round the case that is followed."""
    if isinstance(gauge, Crowd):
        if gauge.followed:
            painter.setPen(pen(theme.followed, 3))
            painter.setBrush(faded(theme.followed, 0.15))
            painter.drawRoundedRect(body.adjusted(-6, -6, 6, 6), 16, 16)
    elif isinstance(gauge, Heat) and not gauge.is_stale:
        painter.setPen(NO_PEN)
        painter.setBrush(faded(heat_colour(gauge.level, theme).name(), 0.07 * gauge.level))
        for reach in range(2, 14, 2):
            painter.drawRoundedRect(body.adjusted(-reach, -reach, reach, reach), 10 + reach, 10 + reach)


def paint_gauge(painter: QPainter, gauge: Gauge, body: QRectF, theme: Theme, zoom: float) -> None:
    scale = min(1.5, max(1, 0.85 / zoom))  # figures stay readable from further out than labels do
    painter.save()
    painter.translate(body.right() - 8, body.bottom() + 3)
    painter.scale(scale, scale)
    if isinstance(gauge, Crowd):
        right = 0.0
        for name, count, colour in (
            ("in hand", gauge.in_hand, theme.accent),
            ("waiting", gauge.waiting, theme.heat[1]),
        ):
            if count:
                right = _paint_tag(painter, name, f"{count:,}", right, colour, gauge.is_stale, theme) - 4
    elif isinstance(gauge, StandIn):
        _paint_tag(painter, "stand-in", gauge.words, 0, theme.quiet_text, False, theme)
    elif gauge.figure:
        _paint_tag(painter, "waiting", gauge.figure, 0, heat_colour(gauge.level, theme).name(), gauge.is_stale, theme)
    painter.restore()
    if isinstance(gauge, Crowd):
        _paint_queue(painter, gauge, body, theme)
        if gauge.followed:
            _paint_followed(painter, gauge, body, theme)


def _paint_tag(
    painter: QPainter, icon: str, words: str, right: float, fill: str, is_stale: bool, theme: Theme
) -> float:
    """Gives where its left end is."""
    face = font(13, QFont.Weight.DemiBold)
    width = width_of(words, face) + 31
    tag = QRectF(right - width, -_HEIGHT / 2, width, _HEIGHT)
    ink = theme.quiet_text if is_stale else _ink_on(fill)
    painter.setPen(pen(theme.faint_text if is_stale else theme.canvas, 1.5))
    painter.setBrush(QColor(theme.card if is_stale else fill))
    painter.drawRoundedRect(tag, 6, 6)
    draw_icon(painter, icon, QPointF(tag.left() + 13, 0), 15, ink)
    draw_lines(painter, [words], tag.adjusted(23, 0, 0, 0), face, ink)
    return tag.left()


def _paint_queue(painter: QPainter, crowd: Crowd, body: QRectF, theme: Theme) -> None:
    painter.setPen(pen(theme.canvas, 1))
    painter.setBrush(QColor(theme.faint_text if crowd.is_stale else theme.heat[1]))
    for number in range(min(crowd.waiting, _DOTS_IN_A_ROW * _MOST_ROWS)):
        row, place = divmod(number, _DOTS_IN_A_ROW)
        painter.drawEllipse(QPointF(body.right() - 12 - place * _DOT_STEP, body.top() - 10 - row * _DOT_STEP), 5, 5)


def _paint_followed(painter: QPainter, crowd: Crowd, body: QRectF, theme: Theme) -> None:
    name = "waiting" if crowd.followed_waits else "in hand"
    painter.save()
    painter.translate(body.left() - 18, body.bottom() + 3)
    width = width_of(crowd.followed, font(13, QFont.Weight.DemiBold)) + 31
    _paint_tag(painter, name, crowd.followed, width, theme.followed, False, theme)
    painter.restore()


def _ink_on(fill: str) -> str:
    colour = QColor(fill)
    is_light = 0.299 * colour.redF() + 0.587 * colour.greenF() + 0.114 * colour.blueF() > 0.53
    return "#1c1410" if is_light else "#ffffff"


def _mixed(one: str, other: str, share: float) -> QColor:
    a, b = QColor(one), QColor(other)
    parts = ((a.red(), b.red()), (a.green(), b.green()), (a.blue(), b.blue()))
    red, green, blue = (round(first + (second - first) * share) for first, second in parts)
    return QColor(red, green, blue)
