"""How many of each resource are in use, and how many on duty, at the moment of the animation."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from wfdesigner.look import font
from wfdesigner.simulating.names import resource_title
from wfdesigner.simulating.simulator import Simulator
from wfresources.themes import Theme

_NARROWEST, _WIDEST, _GAP = 104, 140, 14


class Duty(QWidget):
    def __init__(self, simulator: Simulator, theme: Theme) -> None:
        super().__init__()
        self._simulator, self.theme = simulator, theme
        self.setToolTip("In use, of those on duty. Work in hand is finished after a shift has ended.")
        simulator.projector.moved.connect(lambda: self.update())

    @property
    def levels(self) -> list[tuple[str, int, int]]:
        """The busiest first, since there may not be room for all."""
        simulation, result, projector = self._simulator.simulation, self._simulator.result, self._simulator.projector
        if not (simulation and result and (reel := projector.reel)):
            return []
        names = [name for name in result.resources if name in reel.film.on_duty]
        names.sort(key=lambda name: -(result.resources[name].utilisation.mean or 0))
        return [(resource_title(simulation.program, name), *reel.staffing(name, projector.moment)) for name in names]

    def paintEvent(self, event: QPaintEvent) -> None:
        levels = self.levels[: self.width() // _NARROWEST]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(11))
            for number, level in enumerate(levels):
                step = min(_WIDEST, self.width() / len(levels))
                self._paint(painter, QRectF(number * step + 4, self.height() / 2 - 12, step - _GAP, 16), *level)

    def _paint(self, painter: QPainter, room: QRectF, title: str, in_use: int, on_duty: int) -> None:
        theme, count, metrics = self.theme, f"{in_use:,}/{on_duty:,}", painter.fontMetrics()
        spare = int(room.width()) - metrics.horizontalAdvance(count) - 3
        painter.setPen(QColor(theme.quiet_text))
        painter.drawText(
            room, Qt.AlignmentFlag.AlignLeft, metrics.elidedText(title, Qt.TextElideMode.ElideRight, spare)
        )
        painter.setPen(QColor(theme.text))
        painter.drawText(room, Qt.AlignmentFlag.AlignRight, count)
        painter.setPen(Qt.PenStyle.NoPen)
        share = in_use / max(1, in_use, on_duty)
        for colour, length in ((theme.rule, 1), (theme.heat[2] if share == 1 else theme.accent, share)):
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(QRectF(room.left(), room.bottom() + 2, room.width() * length, 5), 2.5, 2.5)
