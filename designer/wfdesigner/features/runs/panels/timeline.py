"""The Timeline tab is a Gantt chart of a run, with a row for each task and a bar for each activation.

A task with few copies has a row for each, under its item's name. The bars of others are named under the pointer.
Once work has gone to other sites, it has a row for each task and site, and a bar for each attempt.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from time import time

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from wfdesigner.background import Throttle
from wfdesigner.features.runs.model.recording import TimelineLane
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.widgets.basic import plain_tip
from wfdesigner.widgets.painting import draw_icon, faded, pen
from wfdesigner.widgets.style import font
from wfresources.themes import Theme
from wfsl.model.paths import without_indices
from wfsl.syntax.literals import format_duration

_NAMES = 180
_SITES = 100
_RIGHT = 24
_AXIS = 22
_ROW = 24
_STEPS = [size * unit for unit in (0.001, 0.01, 0.1) for size in (1, 2, 5)]
_STEPS += [size * unit for unit in (1, 60) for size in (1, 2, 5, 10, 15, 30)]
_STEPS += [hours * 3600 for hours in (1, 2, 6, 12, 24, 48, 168, 720, 8760)]
_HOW_TO_USE = "Click to go to a moment. Ctrl+wheel zooms."
_MOST_BARS_A_ROW = 250  # beyond it, neighbours are drawn as one


class TimelineView(QAbstractScrollArea):
    chosen = Signal(str)  # a task's path

    def __init__(self, follower: RunFollower, theme: Theme) -> None:
        super().__init__()
        self._follower = follower
        self._playhead = follower.playhead
        self._theme = theme
        self._time_range: tuple[float, float] | None = None  # None shows the whole run
        self.setAccessibleName("Timeline")
        self.setToolTip(_HOW_TO_USE)
        self._redrawing = Throttle(self, 100, self.viewport().update)
        follower.playhead.moved.connect(self._redrawing.request)
        follower.state_changed.connect(self._reset)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.viewport().update()

    @property
    def _length(self) -> float:
        run = self._follower.run
        return max(
            0.001, self._playhead.recording.length, time() - run.started if run and self._follower.is_live else 0
        )

    @property
    def _left(self) -> int:
        return _NAMES + _SITES if self._playhead.recording.is_spread else _NAMES

    def _x_of(self, moment: float) -> float:
        first, last = self._time_range or (0, self._length)
        return self._left + (moment - first) / (last - first) * (self.viewport().width() - self._left - _RIGHT)

    def _moment_at(self, x: float) -> float:
        first, last = self._time_range or (0, self._length)
        return first + (x - self._left) / max(1, self.viewport().width() - self._left - _RIGHT) * (last - first)

    def _reset(self) -> None:
        self._time_range = None
        self._redrawing.request()

    def paintEvent(self, event: QPaintEvent) -> None:
        listed = self._playhead.recording.rows()
        area = self.viewport().rect()
        theme = self._theme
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
                self._paint_row(painter, "" if task == above else task, lanes, site, _AXIS + number * _ROW)
                above = task
            if self._playhead.moment is not None and (x := self._x_of(self._playhead.moment)) >= self._left:
                painter.fillRect(QRectF(x, _AXIS, area.width(), area.height()), faded(theme.panel, 0.6))
                painter.fillRect(QRectF(x - 1, _AXIS - 4, 2, area.height()), QColor(theme.accent))
        if self._follower.is_live:
            self._redrawing.request()

    def _paint_axis(self, painter: QPainter) -> None:
        first, last = self._moment_at(self._left), self._moment_at(self.viewport().width() - _RIGHT)
        step = next((step for step in _STEPS if self._x_of(first + step) - self._left > 80), last - first + 1)
        for number in range(int(-(-first // step)), int(last // step) + 1):
            x = round(self._x_of(number * step))
            painter.setPen(pen(self._theme.rule, 1))
            painter.drawLine(QLineF(x, _AXIS - 3, x, self.viewport().height()))
            painter.setPen(QColor(self._theme.quiet_text))
            painter.drawText(
                QRectF(x - 40, 2, 80, _AXIS - 6), Qt.AlignmentFlag.AlignCenter, format_duration(number * step)
            )

    def _paint_row(self, painter: QPainter, task: str, lanes: list[TimelineLane], site: str, top: int) -> None:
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
        """Paints a site's name beside the task's, and the periods when the site was down."""
        theme = self._theme
        first, last = self._time_range or (0, self._length)
        draw_icon(painter, "site", QPointF(_NAMES - 4, top + _ROW / 2), 12, theme.faint_text)
        painter.setPen(QColor(theme.quiet_text))
        name = painter.fontMetrics().elidedText(site, Qt.TextElideMode.ElideRight, _SITES - 20)
        painter.drawText(QRectF(_NAMES + 7, top, _SITES, _ROW), Qt.AlignmentFlag.AlignVCenter, name)
        painter.setPen(QColor(theme.phases["failed"].line))
        for began, ended in self._playhead.recording.outages.get(site, ()):
            left, right = self._x_of(max(first, began)), self._x_of(min(last, ended))
            if right > left:
                band = QRectF(left, top + 3, right - left, _ROW - 7)
                painter.fillRect(band, theme.phases["failed"].fill)
                painter.drawText(band, Qt.AlignmentFlag.AlignCenter, "down" if band.width() > 40 else "")

    def _bars(self, lane: TimelineLane, most: int) -> Iterator[tuple[float, float, float, str]]:
        """Yields the x at which each bar was enabled, began and ended, and its phase.

        A merged bar shows any failure.
        """
        first, last = self._time_range or (0, self._length)
        index = max(0, bisect_left(lane.started, first) - 1)
        end = bisect_right(lane.started, last)
        grain = (last - first) / most if end - index > most else 0
        now = self._length
        while index < end:
            after = max(index + 1, bisect_left(lane.started, lane.started[index] + grain, index, end))
            moments = lane.enabled[index], lane.started[index], min(now, lane.ended[after - 1])
            queued, left, right = (self._x_of(min(last, max(first, moment))) for moment in moments)
            if moments[2] >= first:
                yield queued, left, right, "failed" if "failed" in lane.phases[index:after] else lane.phases[after - 1]
            index = after

    def copy_at(self, pixel: QPoint) -> str:
        """Returns the title of the copy whose bar is at this pixel of the viewport, or empty text."""
        row, inside = divmod(pixel.y() - _AXIS, _ROW)
        shown = self._playhead.recording.rows()[self.verticalScrollBar().value() :]
        if not (0 <= row < len(shown) and (lanes := shown[row][2])):
            return ""
        if pixel.x() < self._left:  # the name there may be cut short
            return shown[row][0]
        lane = lanes[min(len(lanes) - 1, max(0, inside - 3) * len(lanes) // (_ROW - 6))]
        index = bisect_right(lane.started, self._moment_at(pixel.x() + 1)) - 1
        return lane.titles[index] if index >= 0 and lane.ended[index] >= self._moment_at(pixel.x() - 2) else ""

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            self.setToolTip(plain_tip(self.copy_at(event.pos())) or _HOW_TO_USE)
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = int(event.position().y() - _AXIS) // _ROW
        shown = self._playhead.recording.rows()[self.verticalScrollBar().value() :]
        if 0 <= row < len(shown):
            self.chosen.emit(without_indices(shown[row][0]))
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() and event.position().x() >= self._left and self._playhead.recording.lines:
            self._playhead.seek(self._moment_at(event.position().x()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        first, last = self._time_range or (0, self._length)
        pivot = self._moment_at(max(self._left, event.position().x()))
        factor = max(0.998 ** event.angleDelta().y(), 0.001 / (last - first))
        first = max(0, pivot - (pivot - first) * factor)
        last = min(self._length, pivot + (last - pivot) * factor)
        self._time_range = (first, last) if 0 < last - first < self._length else None
        self.viewport().update()
