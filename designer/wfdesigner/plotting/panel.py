"""The Plot tab: outputs to tick, and a graph of each. It follows the run on show, and its replay."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from wfdesigner.background import Throttle
from wfdesigner.document.document import Document
from wfdesigner.plotting.outputs import Outputs, in_order_of_interest
from wfdesigner.results.grid import Grid
from wfdesigner.running.monitor import Monitor
from wfdesigner.running.readings import Output
from wfdesigner.widgets import plain_label
from wfresources.themes import Theme

if TYPE_CHECKING:
    from wfdesigner.plotting.tile import Tile

_TILE_WIDTH, _REDRAW_MS = 330, 200


class Plots(QWidget):
    def __init__(self, document: Document, monitor: Monitor, theme: Theme) -> None:
        super().__init__()
        self.tiles: list[Tile] = []
        self._monitor, self._theme = monitor, theme
        self._ticked: list[Output] | None = None  # from run to run; None until the user has chosen
        self._log_scales: dict[Output, bool] = {}
        self.outputs, self._grid = Outputs(), Grid(_TILE_WIDTH, stretches=True, least_columns=1)
        self.hint = plain_label(role="quiet", wraps=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 6, 6, 2)
        row.addWidget(self.outputs)
        row.addWidget(self._grid, stretch=1)
        row.addWidget(self.hint, stretch=1)
        self.outputs.toggled.connect(self._toggle)
        document.opened.connect(self._start_afresh)
        redrawing = Throttle(self, _REDRAW_MS, self._follow)
        for signal in (monitor.playhead.moved, monitor.recorded, monitor.state_changed):
            signal.connect(redrawing.ask)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        for tile in self.tiles:
            tile.graph.theme = theme
            tile.graph.update()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _start_afresh(self) -> None:
        self._ticked, self._log_scales = None, {}

    def _toggle(self, output: Output) -> None:
        ticked = [tile.output for tile in self.tiles] if self._ticked is None else self._ticked
        self._ticked = [one for one in ticked if one != output] if output in ticked else [*ticked, output]
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        playhead = self._monitor.playhead
        known = playhead.recording.series
        order = in_order_of_interest(known)
        shown = order[:1] if self._ticked is None else [output for output in self._ticked if output in known]
        self.outputs.show_outputs(order, shown)
        if shown != [tile.output for tile in self.tiles]:
            self.tiles = list(map(self._tile_for, shown))
            self._grid.show_boxes([], self.tiles)
        for tile in self.tiles:
            tile.show_series(known[tile.output], playhead.moment)
        self.hint.setText("Tick an output to plot it." if known else self._why_nothing())
        self.hint.setVisible(not shown)
        self._grid.setVisible(bool(shown))
        self.outputs.setVisible(bool(known))

    def _why_nothing(self) -> str:
        if self._monitor.state is None:
            return "Run the workflow, or pick one of its runs. Any number that a task puts out can be plotted here."
        return "No task of this run has put out a number" + (" yet." if self._monitor.status is None else ".")

    def _tile_for(self, output: Output) -> "Tile":
        from wfdesigner.plotting.tile import Tile  # NumPy is slow to load

        tile = Tile(output, self._log_scales.get(output), self._theme)
        tile.log.clicked.connect(lambda is_log: self._log_scales.update({output: is_log}))
        tile.graph.pointed.connect(partial(self._point, output.task))
        return tile

    def _point(self, task: str, iteration: float | None) -> None:
        """The outputs of one task share their iterations, so they are read out together."""
        for tile in self.tiles:
            tile.graph.iteration = iteration if tile.output.task == task else None
            tile.graph.update()
