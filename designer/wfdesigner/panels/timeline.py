"""A Gantt chart of a run: a row for each task, and a bar for each activation; or for each site and attempt."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from time import time

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from wfdesigner.background import Throttle
from wfdesigner.canvas.ink import draw_icon, faded, pen
from wfdesigner.look import font
from wfdesigner.running.monitor import Monitor
from wfdesigner.running.recording import Lane
from wfresources.themes import Theme
from wfsl.syntax.literals import spell_duration

_NAMES, _SITES, _RIGHT, _AXIS, _ROW = 180, 100, 24, 22, 24
_STEPS = [size * unit for unit in (0.001, 0.01, 0.1) for size in (1, 2, 5)]
_STEPS += [size * unit for unit in (1, 60) for size in (1, 2, 5, 10, 15, 30)]
_STEPS += [hours * 3600 for hours in (1, 2, 6, 12, 24, 48, 168, 720, 8760)]
_MOST_BARS_A_ROW = 250  # beyond it, neighbours are drawn as one


class Timeline(QAbstractScrollArea):
    chosen = Signal(str)  # a task's path

    def __init__(self, monitor: Monitor, theme: Theme) -> None:
        super().__init__()
        self._monitor, self._playhead, self._theme = monitor, monitor.playhead, theme
        self._window: tuple[float, float] | None = None  # None shows the whole run
        self.setAccessibleName("Timeline")
        self.setToolTip("Click to go to a moment. Ctrl+wheel zooms.")
        self._redrawing = Throttle(self, 100, self.viewport().update)
        monitor.playhead.moved.connect(self._redrawing.ask)
        monitor.state_changed.connect(self._start_afresh)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self.viewport().update()

    @property
    def _length(self) -> float:
        run = self._monitor.run
        return max(0.001, self._playhead.recording.length, time() - run.started if run and self._monitor.is_live else 0)

    @property
    def _left(self) -> int:
        return _NAMES + _SITES * self._playhead.recording.is_spread

    def _x_of(self, moment: float) -> float:
        first, last = self._window or (0, self._length)
        return self._left + (moment - first) / (last - first) * (self.viewport().width() - self._left - _RIGHT)

    def _moment_at(self, x: float) -> float:
        first, last = self._window or (0, self._length)
        return first + (x - self._left) / max(1, self.viewport().width() - self._left - _RIGHT) * (last - first)

    def _start_afresh(self) -> None:
        self._window = None
        self._redrawing.ask()

    def paintEvent(self, event: QPaintEvent) -> None:
        listed, area, theme = self._playhead.recording.rows(), self.viewport().rect(), self._theme
        rows = max(1, (area.height() - _AXIS) // _ROW)
        self.verticalScrollBar().setRange(0, max(0, len(listed) - rows))
        self.verticalScrollBar().setPageStep(rows)
        with QPainter(self.viewport()) as painter:
            painter.setFont(font(11))
            painter.setPen(QColor(theme.quiet_text))
            if not listed:
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "A run's tasks appear here, each as bars in time.")
                return
            self._paint_axis(painter)
            above = None
            for number, (task, site, lanes) in enumerate(listed[self.verticalScrollBar().value() :][: rows + 1]):
                self._paint_row(painter, task * (task != above), lanes, site, _AXIS + number * _ROW)
                above = task
            if self._playhead.moment is not None and (x := self._x_of(self._playhead.moment)) >= self._left:
                painter.fillRect(QRectF(x, _AXIS, area.width(), area.height()), faded(theme.panel, 0.6))
                painter.fillRect(QRectF(x - 1, _AXIS - 4, 2, area.height()), QColor(theme.accent))
        if self._monitor.is_live:
            self._redrawing.ask()

    def _paint_axis(self, painter: QPainter) -> None:
        first, last = self._moment_at(self._left), self._moment_at(self.viewport().width() - _RIGHT)
        step = next((step for step in _STEPS if self._x_of(first + step) - self._left > 80), last - first + 1)
        for number in range(int(-(-first // step)), int(last // step) + 1):
            x = round(self._x_of(number * step))
            painter.setPen(pen(self._theme.rule, 1))
            painter.drawLine(QLineF(x, _AXIS - 3, x, self.viewport().height()))
            painter.setPen(QColor(self._theme.quiet_text))
            painter.drawText(
                QRectF(x - 40, 2, 80, _AXIS - 6), Qt.AlignmentFlag.AlignCenter, spell_duration(number * step)
            )

    def _paint_row(self, painter: QPainter, task: str, lanes: list[Lane], site: str, top: int) -> None:
        if site:
            self._paint_site(painter, site, top)
        painter.setPen(QColor(self._theme.text))
        name = painter.fontMetrics().elidedText(task, Qt.TextElideMode.ElideLeft, _NAMES - 30)
        painter.drawText(QRectF(14, top, _NAMES - 20, _ROW), Qt.AlignmentFlag.AlignVCenter, name)
        colours = {phase: QColor(tone.line) for phase, tone in self._theme.phases.items()}
        height = (_ROW - 6) / max(1, len(lanes))
        for number, lane in enumerate(lanes):
            y = top + 3 + number * height
            bars = list(self._bars(lane, _MOST_BARS_A_ROW // len(lanes)))
            for queued, left, _, _ in (bar for bar in bars if bar[1] - bar[0] > 2):
                painter.fillRect(QRectF(queued, y + height / 2 - 1, left - queued, 1), colours["queued"])
            for _, left, right, phase in bars:
                painter.fillRect(QRectF(left, y, max(2, right - left - 1), max(1.5, height - 1)), colours[phase])

    def _paint_site(self, painter: QPainter, site: str, top: int) -> None:
        """Its name beside the task's, and the times when it was down."""
        theme, (first, last) = self._theme, self._window or (0, self._length)
        draw_icon(painter, "site", QPointF(_NAMES - 4, top + _ROW / 2), 12, theme.faint_text)
        painter.setPen(QColor(theme.quiet_text))
        name = painter.fontMetrics().elidedText(site, Qt.TextElideMode.ElideRight, _SITES - 20)
        painter.drawText(QRectF(_NAMES + 7, top, _SITES, _ROW), Qt.AlignmentFlag.AlignVCenter, name)
        painter.setPen(QColor(theme.phases["failed"].line))
        for began, ended in self._playhead.recording.outages.get(site, ()):
            left, right = self._x_of(max(first, began)), self._x_of(min(last, ended))
            if right > left:
                painter.fillRect(band := QRectF(left, top + 3, right - left, _ROW - 7), theme.phases["failed"].fill)
                painter.drawText(band, Qt.AlignmentFlag.AlignCenter, "down" * (band.width() > 40))

    def _bars(self, lane: Lane, most: int) -> Iterator[tuple[float, float, float, str]]:
        """Where each was enabled, began and ended. Of several in one, a failure gives the colour."""
        first, last = self._window or (0, self._length)
        index, end = max(0, bisect_left(lane.started, first) - 1), bisect_right(lane.started, last)
        grain, now = (last - first) / most * (end - index > most), self._length
        while index < end:
            after = max(index + 1, bisect_left(lane.started, lane.started[index] + grain, index, end))
            moments = lane.enabled[index], lane.started[index], min(now, lane.ended[after - 1])
            queued, left, right = (self._x_of(min(last, max(first, moment))) for moment in moments)
            if moments[2] >= first:
                yield queued, left, right, "failed" if "failed" in lane.phases[index:after] else lane.phases[after - 1]
            index = after

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = int(event.position().y() - _AXIS) // _ROW
        for task, _, _ in self._playhead.recording.rows()[self.verticalScrollBar().value() + row :][: int(row >= 0)]:
            self.chosen.emit(task)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and event.position().x() >= self._left and self._playhead.recording.lines:
            self._playhead.seek(self._moment_at(event.position().x()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        (first, last), pivot = self._window or (0, self._length), self._moment_at(max(self._left, event.position().x()))
        factor = max(0.998 ** event.angleDelta().y(), 0.001 / (last - first))
        first, last = max(0, pivot - (pivot - first) * factor), min(self._length, pivot + (last - pivot) * factor)
        self._window = (first, last) if 0 < last - first < self._length else None
        self.viewport().update()
