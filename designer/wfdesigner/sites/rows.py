"""Paints a site as a row of the table."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from wfdesigner.canvas.ink import NO_PEN, draw_icon, faded, width_of
from wfdesigner.look import font
from wfdesigner.sites.standings import Health, Standing
from wfresources.themes import Theme

COLUMNS = {"Site": 290, "Health": 112, "In hand": 176, "Done": 64, "Faults": 60, "Lost": 56, "": 0}
ROW_HEIGHT = 42
_COUNTS = {"Done": ("done", None), "Faults": ("faults", "failed"), "Lost": ("lost", "queued")}
_METER = 88


def texts_of(standing: Standing) -> list[str]:
    """By column."""
    has_run = standing.in_hand is not None
    load = f"{standing.in_hand:,} of {standing.slots:,}" if has_run else ""
    counts = [f"{standing.ended[outcome]:,}" * has_run for outcome, _ in _COUNTS.values()]
    return [standing.name, standing.health.word, load, *counts, standing.health.detail]


class RowPainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, parent: QObject) -> None:
        super().__init__(parent)
        self.theme, self.destination = theme, ""
        self.standings: Sequence[Standing] = ()

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        standing, theme, column = self.standings[index.row()], self.theme, list(COLUMNS)[index.column()]
        cell, words = QRectF(option.rect), str(index.data())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(cell, QColor(theme.accent_fill))
        cell.adjust(5, 0, -6, 0)
        if column == "Site":
            self._paint_name(painter, cell, standing)
        elif column == "Health":
            self._paint_health(painter, cell, standing.health)
        elif column == "In hand" and standing.in_hand is not None:
            self._paint_meter(painter, cell, standing.in_hand / max(1, standing.slots))
            _write(painter, cell.adjusted(_METER + 8, 0, 0, 0), words, font(12), theme.quiet_text)
        elif column in _COUNTS:
            phase = _COUNTS[column][1]
            ink = theme.faint_text if words == "0" else theme.phases[phase].line if phase else theme.text
            _write(painter, cell, words, font(13, QFont.Weight.Medium), ink)
        else:
            _write(painter, cell, words, font(12), theme.quiet_text, lines=2)
        painter.restore()

    def _paint_name(self, painter: QPainter, cell: QRectF, standing: Standing) -> None:
        theme, face = self.theme, font(13, QFont.Weight.DemiBold)
        tile = QRectF(cell.left() + 4, cell.center().y() - 15, 30, 30)
        painter.setPen(NO_PEN)
        painter.setBrush(faded(theme.accent, 0.13))
        painter.drawRoundedRect(tile, 7, 7)
        draw_icon(painter, standing.icon, tile.center(), 19, theme.accent)
        upper = QRectF(tile.right() + 10, cell.top() + 4, cell.right() - tile.right() - 10, 18)
        _write(painter, upper.translated(0, 17), standing.description, font(11), theme.quiet_text)
        if standing.name == self.destination:
            room = width_of("runs go here", font(11)) + 24
            upper.setWidth(min(upper.width() - room, width_of(standing.name, face) + 2))
            draw_icon(painter, "start", QPointF(upper.right() + 12, upper.center().y()), 13, theme.accent)
            _write(painter, QRectF(upper.right() + 20, upper.top(), room, 18), "runs go here", font(11), theme.accent)
        _write(painter, upper, standing.name, face, theme.text)

    def _paint_health(self, painter: QPainter, cell: QRectF, health: Health) -> None:
        if health.phase is None:
            _write(painter, cell, health.word, font(12), self.theme.quiet_text)
            return
        tone, face = self.theme.phases[health.phase], font(12, QFont.Weight.DemiBold)
        chip = QRectF(cell.left(), cell.center().y() - 11, min(cell.width(), width_of(health.word, face) + 20), 22)
        painter.setPen(NO_PEN)
        painter.setBrush(QColor(tone.fill))
        painter.drawRoundedRect(chip, 11, 11)
        _write(painter, chip.adjusted(10, 0, 0, 0), health.word, face, tone.line)

    def _paint_meter(self, painter: QPainter, cell: QRectF, share: float) -> None:
        track = QRectF(cell.left(), cell.center().y() - 3, _METER, 6)
        painter.setPen(NO_PEN)
        painter.setBrush(faded(self.theme.outline, 0.45))
        painter.drawRoundedRect(track, 3, 3)
        if share:
            track.setWidth(max(6, _METER * min(1, share)))
            painter.setBrush(QColor(self.theme.phases["executing"].line))
            painter.drawRoundedRect(track, 3, 3)


def _write(painter: QPainter, area: QRectF, words: str, face: QFont, colour: str, lines: int = 1) -> None:
    painter.setFont(face)
    painter.setPen(QColor(colour))
    room = area.width() if lines == 1 else lines * (area.width() - 40)  # wrapping wastes some of each line
    clipped = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, round(room))
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | (Qt.TextFlag.TextWordWrap if lines > 1 else 0), clipped)
