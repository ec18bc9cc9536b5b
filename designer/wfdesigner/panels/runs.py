"""The file's runs. A click shows one, and a double click replays it."""

from datetime import datetime

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor, QStandardItem, QStandardItemModel

from wfdesigner.look import icon
from wfdesigner.panels.reports import RUN_PHASES
from wfdesigner.running.lookout import Lookout
from wfdesigner.running.monitor import Monitor
from wfdesigner.widgets import Table, sentence
from wfresources.themes import Theme


class Runs(Table):
    def __init__(self, lookout: Lookout, monitor: Monitor, theme: Theme) -> None:
        self.rows = QStandardItemModel(0, 5)
        super().__init__(self.rows, [130, 170, 170, 190, 0])
        self._lookout, self._monitor, self._theme = lookout, monitor, theme
        self._replays = False
        self.setAccessibleName("Runs")
        self.rows.setHorizontalHeaderLabels(["State", "Started", "Workflow", "Run", ""])
        self.clicked.connect(self._show)
        self.activated.connect(self._replay)
        lookout.changed.connect(self._fill)
        monitor.state_changed.connect(self._follow)

    def wear(self, theme: Theme) -> None:
        self._theme = theme
        self._fill()

    def _fill(self) -> None:
        self.rows.setRowCount(0)
        for run, state, _, pretence in self._lookout.runs.values():
            phase, started = (
                RUN_PHASES.get(state, "cancelled"),
                f"{datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M:%S}",
            )
            mark = QStandardItem(icon(phase, self._theme.phases[phase].line), state.capitalize())
            note = QStandardItem(pretence.story if pretence else "")
            if pretence:
                note.setIcon(icon("stand-in", self._theme.phases["failed"].line))
                note.setForeground(QColor(self._theme.phases["failed"].line))
            self.rows.appendRow([mark, *map(QStandardItem, (started, run.workflow, run.id)), note])
        self.placeholder = sentence(self._lookout.trouble) or "This file has no runs yet. F5 starts one."
        self._follow()

    def _follow(self) -> None:
        run, ids = self._monitor.run, list(self._lookout.runs)
        self.selectRow(ids.index(run.id)) if run and run.id in ids else self.clearSelection()
        if self._replays and self._monitor.status:
            self._replays = False
            self._monitor.playhead.play()

    def _show(self, index: QModelIndex) -> None:
        run = list(self._lookout.runs.values())[index.row()].run
        if self._monitor.run is None or self._monitor.run.id != run.id:
            self._replays = False
            self._monitor.watch(run)

    def _replay(self, index: QModelIndex) -> None:
        self._show(index)
        self._replays = list(self._lookout.runs.values())[index.row()].state != "running"
        self._follow()
