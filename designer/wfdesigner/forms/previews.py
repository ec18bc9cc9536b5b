"""Paints a sketch. It is made in the background, since it may have a table to read."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QVBoxLayout, QWidget

from wfdesigner.background import Background
from wfdesigner.forms.rows import Cell
from wfdesigner.forms.sketches import Histogram, Levels, Sketch
from wfdesigner.look import font
from wfdesigner.widgets import plain_label, sentence
from wfsl.model.weeks import DAY_NAMES, WEEK

_HEIGHT, _AXIS = 62, 15
_ALIGN = Qt.AlignmentFlag


class Preview(QWidget):
    def __init__(self, cell: Cell, commit: Callable[[Cell, str], bool], folder: Callable[[], Path]) -> None:
        super().__init__()
        self.plot = _Plot()
        self.words, self.warning = plain_label(role="small", wraps=True), plain_label(role="error", wraps=True)
        self._about: str | None = None
        self._background = Background(self)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 3, 0, 3)
        column.setSpacing(1)
        for part in (self.plot, self.words, self.warning):
            part.setMinimumWidth(1)
            column.addWidget(part)
        self.warning.hide()

    def show_cell(self, cell: Cell) -> None:
        if cell.value != self._about and cell.sketch:
            self._about = cell.value
            self._background.ask(cell.sketch, self._show, lambda error: self._show(Sketch(warning=str(error))))

    def _show(self, sketch: Sketch) -> None:
        self.plot.sketch = sketch
        self.plot.setVisible(isinstance(sketch, Histogram | Levels))
        self.plot.update()
        for label, text in ((self.words, sketch.words), (self.warning, sketch.warning)):
            label.setText(sentence(text))
            label.setVisible(bool(text))


class _Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sketch = Sketch()
        self.setFixedHeight(_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(0, 2, self.width(), _HEIGHT - _AXIS - 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(10))
            if isinstance(self.sketch, Histogram):
                self._paint_histogram(painter, area, self.sketch)
            elif isinstance(self.sketch, Levels):
                self._paint_week(painter, area, self.sketch)
            painter.fillRect(QRectF(0, area.bottom(), area.width(), 1), self._ink(0.25))

    def _paint_histogram(self, painter: QPainter, area: QRectF, sketch: Histogram) -> None:
        bars, most = len(sketch.counts), max(sketch.counts) or 1
        width = area.width() / bars
        for bar, count in enumerate(sketch.counts):
            height = max(area.height() * count / most, bool(count))
            colour = self._ink(0.45) if (bar + 0.5) / bars < sketch.zero else self._accent(0.65)
            painter.fillRect(QRectF(bar * width, area.bottom() - height, width - 1, height), colour)
        painter.setPen(self._ink(0.65))
        axis, mean = QRectF(0, area.bottom() + 2, area.width(), _AXIS - 2), sketch.mean * area.width()
        painter.drawText(axis, _ALIGN.AlignLeft, sketch.ends[0])
        painter.drawText(axis, _ALIGN.AlignRight, sketch.ends[1])
        painter.drawLine(QPointF(mean, area.top()), QPointF(mean, area.bottom() + 3))
        if 0.2 < sketch.mean < 0.75:
            painter.drawText(axis.translated(mean - axis.center().x(), 0), _ALIGN.AlignHCenter, "mean")

    def _paint_week(self, painter: QPainter, area: QRectF, sketch: Levels) -> None:
        width, most = area.width() / len(DAY_NAMES), max(level for _, level in sketch.steps) or 1
        painter.setPen(self._ink(0.65))
        for day, name in enumerate(DAY_NAMES):
            painter.fillRect(
                QRectF(day * width, area.top(), width, area.height()), self._ink(0.02 if day % 2 else 0.06)
            )
            painter.drawText(
                QRectF(day * width, area.bottom() + 2, width, _AXIS), _ALIGN.AlignHCenter, name[:3].title()
            )
        ends = [*(time for time, _ in sketch.steps[1:]), WEEK]
        line = [
            QPointF(area.width() * time / WEEK, area.bottom() - (area.height() - 3) * level / most)
            for (begin, level), end in zip(sketch.steps, ends, strict=True)
            for time in (begin, end)
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._accent(0.3))
        painter.drawPolygon(QPolygonF([area.bottomLeft(), *line, area.bottomRight()]))
        painter.setPen(QPen(self._accent(1), 1.2))
        painter.drawPolyline(QPolygonF(line))

    def _ink(self, strength: float) -> QColor:
        return _faded(self.palette().text().color(), strength)

    def _accent(self, strength: float) -> QColor:
        return _faded(self.palette().accent().color(), strength)


def _faded(colour: QColor, strength: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(strength)
    return faded
