"""Draws one plot. pyqtgraph takes titles and legends for markup, so those are labels of our own."""

from math import floor, isnan, log10

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout

from wfdesigner.canvas.ink import faded
from wfdesigner.look import font
from wfdesigner.results.marks import series_colour, swatch
from wfdesigner.simulating.plots import Plot, Unit
from wfdesigner.widgets import ClippedLabel, Surface
from wfexec import backstage
from wfresources.themes import Theme
from wfsl.problems import shortened

_LEAST_HEIGHT, _BAR_ROOM = 236, 0.74


class Chart(Surface):
    def __init__(self, plot: Plot, theme: Theme) -> None:
        super().__init__("tile")
        self.plot, self._theme = plot, theme
        self._view = pyqtgraph.PlotWidget(background=theme.canvas, enableMenu=False)
        self._view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)  # the wheel scrolls the page
        self._view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._view.setAntialiasing(True)
        self._view.hideButtons()
        self.setAccessibleName(plot.title)
        self.setMinimumHeight(_LEAST_HEIGHT)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 10, 12, 6)
        column.setSpacing(5)
        column.addWidget(ClippedLabel(plot.title, "name"))
        column.addLayout(self._legend())
        column.addWidget(self._view, stretch=1)
        self._draw_bars() if plot.bars else self._draw_lines()

    def _legend(self) -> QHBoxLayout:
        row = QHBoxLayout()
        for series in self.plot.series:
            row.addWidget(swatch(series_colour(series.colour, self._theme)))
            row.addWidget(label := ClippedLabel(series.title, "small"), stretch=len(series.title) + 3)
            label.setMaximumWidth(label.sizeHint().width() + 12)
        row.addStretch()
        return row

    def _draw_lines(self) -> None:
        plot = self.plot
        right = max(x for series in plot.series for x in series.x) or 1
        top = max((y for series in plot.series for y in series.y if not isnan(y)), default=0)
        top = max(top, 1) if plot.y_unit == "share" else top or 1
        self._lay_axes(plot.days or _ticks(right, plot.x_unit), _ticks(top, plot.y_unit), right, top)
        self._view.setRange(xRange=(0, right * 1.03), yRange=(0, top * 1.07), padding=0)
        if plot.warmup:
            shade = faded(self._theme.faint_text, 0.18)
            self._view.addItem(
                pyqtgraph.BarGraphItem(x0=[0], x1=[plot.warmup], y0=[0], y1=[top], brush=shade, pen=shade)
            )
            self._view.addItem(words := pyqtgraph.TextItem("warm-up", self._theme.quiet_text))
            words.setFont(font(10))
            words.setPos(0, top)
        for series in reversed(plot.series):
            ink = pyqtgraph.mkPen(series_colour(series.colour, self._theme), width=1.6)
            self._view.addItem(pyqtgraph.PlotCurveItem(series.x, series.y, pen=ink, connect="finite", antialias=True))

    def _draw_bars(self) -> None:
        plot, last = self.plot, len(self.plot.bars) - 0.5
        right = max(x + margin for one in plot.series for x, margin in zip(one.x, one.margins, strict=True)) or 1
        names = {float(place): shortened(name, 18) for place, name in enumerate(plot.bars)}
        self._lay_axes(_ticks(right, plot.x_unit), names, right, last)
        self._view.invertY(True)
        self._view.setRange(xRange=(0, right * 1.06), yRange=(-0.5, last), padding=0)
        height = _BAR_ROOM / len(plot.series)
        for number, series in enumerate(plot.series):
            x, y = np.array(series.x), np.array(series.y) + (number + 0.5) * height - _BAR_ROOM / 2
            colour, ink = series_colour(series.colour, self._theme), pyqtgraph.mkPen(self._theme.text)
            self._view.addItem(
                pyqtgraph.BarGraphItem(x0=0, width=x, y=y, height=height * 0.9, brush=colour, pen=pyqtgraph.mkPen(None))
            )
            self._view.addItem(pyqtgraph.ErrorBarItem(x=x, y=y, width=2 * np.array(series.margins), pen=ink))

    def _lay_axes(self, foot: dict[float, str], side: dict[float, str], right: float, top: float) -> None:
        for name, ticks in (("bottom", foot), ("left", side)):
            axis = self._view.getAxis(name)
            axis.setTicks([list(ticks.items())])
            axis.setStyle(tickFont=font(11), tickLength=0, tickTextOffset=5, hideOverlappingLabels=False)
            axis.setPen(self._theme.outline)
            axis.setTextPen(self._theme.quiet_text)
        rules = [([x, x], [-1, top]) for x in foot] if self.plot.bars or self.plot.days else []
        rules += [] if self.plot.bars else [([0, right], [y, y]) for y in side]
        for x, y in rules:
            self._view.addItem(pyqtgraph.PlotCurveItem(x, y, pen=self._theme.rule))


def _ticks(greatest: float, unit: Unit) -> dict[float, str]:
    """Round ones, from zero."""
    scale, suffix = backstage.scale_for(unit, greatest)
    rough = greatest / scale / 6
    power = 10.0 ** floor(log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)
    return {n * step * scale: f"{n * step:,.10g}{suffix}" for n in range(int(greatest / scale / step + 1e-9) + 1)}
