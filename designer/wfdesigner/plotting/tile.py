"""One output's graph, under its name, its latest value and the switch for a log scale."""

from bisect import bisect_right

import numpy as np
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout

from wfdesigner.plotting.curves import Curves, curves_of
from wfdesigner.plotting.graph import Graph
from wfdesigner.plotting.scales import spell_number
from wfdesigner.running.readings import Output, Series
from wfdesigner.widgets import ClippedLabel, Surface, plain_label
from wfresources.themes import Theme

_LEAST_HEIGHT = 170
_WIDE_RANGE = 1_000  # from the least value to the greatest; past it a log scale is the better guess


class Tile(Surface):
    def __init__(self, output: Output, is_log: bool | None, theme: Theme) -> None:
        """With None for `is_log`, the values decide until the user does."""
        super().__init__("tile")
        self.output, self.graph, self.log = output, Graph(theme), QCheckBox("Log scale")
        self.latest, self._is_log = plain_label(role="figure"), is_log
        self._shown: tuple[Series, int, int] | None = None
        self.setAccessibleName(f"Plot of {output.name}")
        self.setMinimumHeight(_LEAST_HEIGHT)
        column, head = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(14, 9, 12, 4)
        column.setSpacing(4)
        head.setSpacing(10)
        head.addWidget(name := ClippedLabel(output.name, "name"), stretch=100)
        name.setMaximumWidth(round(name.sizeHint().width() * 1.2) + 4)
        head.addWidget(ClippedLabel(output.task, "small"), stretch=60)
        head.addWidget(self.latest)
        head.addSpacing(6)
        head.addWidget(self.log)
        column.addLayout(head)
        column.addWidget(self.graph, stretch=1)
        self.latest.setToolTip("The latest value")
        self.log.clicked.connect(self._choose_scale)

    def show_series(self, series: Series, moment: float | None) -> None:
        count = len(series.times) if moment is None else bisect_right(series.times, moment)
        if self._shown and self._shown[0] is series and self._shown[1:] == (count, len(series.times)):
            return
        self._shown = series, count, len(series.times)
        self.graph.curves = curves_of(series, moment)
        self.latest.setText(spell_number(series.values[count - 1]) if count and _is_one(self.graph.curves) else "")
        self._use_scale(_spans_widely(series) if self._is_log is None else self._is_log)

    def _choose_scale(self, is_log: bool) -> None:
        self._is_log = is_log
        self._use_scale(is_log)

    def _use_scale(self, is_log: bool) -> None:
        self.log.setChecked(is_log)
        self.graph.is_log = is_log
        self.graph.update()


def _is_one(curves: Curves) -> bool:
    """Among copies, the latest is only the last to finish."""
    return len(curves.drawn) == 1 and curves.along != "copy"


def _spans_widely(series: Series) -> bool:
    """A mere count also runs from 1 to thousands, but most of its values are near the top."""
    values = np.array(series.values)
    least, greatest = float(values.min()), float(values.max())
    return least > 0 and greatest > least * _WIDE_RANGE and float(np.median(values)) < greatest / 10
