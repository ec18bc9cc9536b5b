"""The Runs tab lists the file's runs. A click shows one, and a double click replays it."""

from datetime import datetime

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QStandardItem, QStandardItemModel

from wfdesigner.commands import key_of
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import ListedRun, RunListWatcher
from wfdesigner.features.runs.status.reports import RUN_PHASES, format_early_stop
from wfdesigner.widgets.basic import ReadOnlyTable, sentence
from wfdesigner.widgets.style import icon
from wfexec import internal_api
from wfresources.themes import Theme


class RunListPanel(ReadOnlyTable):
    selected = Signal()  # other runs are selected, or their states have changed
    delete_asked = Signal()
    theme_changed = Signal(object)

    def __init__(self, run_list_watcher: RunListWatcher, follower: RunFollower, theme: Theme) -> None:
        self.rows = QStandardItemModel(0, 5)
        super().__init__(self.rows, [190, 170, 170, 190, 0], "Runs")
        self._run_list_watcher = run_list_watcher
        self._follower = follower
        self.theme = theme
        self._listed: list[ListedRun] = []  # one for each row
        self._shown_id: str | None = None  # of the run on show, once its row has been selected
        self._replays = False
        self.rows.setHorizontalHeaderLabels(["State", "Started", "Workflow", "Run", ""])
        self.setSelectionMode(ReadOnlyTable.SelectionMode.ExtendedSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.clicked.connect(self._show)
        self.activated.connect(self._replay)
        self.selectionModel().selectionChanged.connect(self.selected)
        run_list_watcher.changed.connect(self._fill)
        follower.state_changed.connect(self._select_shown_run)

    @property
    def selected_runs(self) -> list[ListedRun]:
        spans = self.selectionModel().selection()
        rows = {row for at in range(spans.count()) for row in range(spans.at(at).top(), spans.at(at).bottom() + 1)}
        return [self._listed[row] for row in sorted(rows) if row < len(self._listed)]

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        for row, listed in enumerate(self._listed):
            self._set_row(row, listed)
        self._fill()
        self.theme_changed.emit(theme)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete):
            self.delete_asked.emit()
        elif event.key() == Qt.Key.Key_Space and not event.modifiers() and self.currentIndex().isValid():
            self._show(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        """Changes only the rows that differ, which keeps the selection, and is quick among thousands of runs."""
        runs = self._run_list_watcher.runs
        for row, old in reversed(list(enumerate(self._listed))):
            if old.run.id not in runs or runs[old.run.id].run is not old.run:
                self.rows.removeRow(row)
                del self._listed[row]
        for row, listed in enumerate(runs.values()):
            if row == len(self._listed) or self._listed[row].run is not listed.run:
                self._listed.insert(row, listed)
                self.rows.insertRow(row, self._cells_of(listed))
            elif self._listed[row] != listed:
                self._listed[row] = listed
                self._set_row(row, listed)
        store = self._run_list_watcher.store
        name = internal_api.store_without_password(store) if store else ""
        self.rows.setHeaderData(4, Qt.Orientation.Horizontal, name and f"Kept in {name}")
        message = sentence(self._run_list_watcher.message)
        self.placeholder = message or f"This file has no runs yet. {key_of('RunActions.run')} starts one."
        self._select_shown_run()
        self.selected.emit()

    def _set_row(self, row: int, listed: ListedRun) -> None:
        for column, cell in enumerate(self._cells_of(listed)):
            self.rows.setItem(row, column, cell)

    def _cells_of(self, listed: ListedRun) -> list[QStandardItem]:
        run = listed.run
        phase = "succeeded" if listed.stopped_after else RUN_PHASES.get(listed.state, "cancelled")
        started = f"{datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M:%S}"
        symbol, state = ("pause", "paused") if listed.is_paused else (phase, listed.state)
        caption = format_early_stop(listed.stopped_after) if listed.stopped_after else state.capitalize()
        mark = QStandardItem(icon(symbol, self.theme.phases[phase].line), caption)
        note = QStandardItem(listed.stand_in_info.description if listed.stand_in_info else "")
        if listed.stand_in_info:
            note.setIcon(icon("stand-in", self.theme.phases["failed"].line))
            note.setForeground(QColor(self.theme.phases["failed"].line))
        return [mark, *map(QStandardItem, (started, run.workflow, run.id)), note]

    def _select_shown_run(self) -> None:
        """Selects the row of a run that has come on show. Otherwise the user's own selection stays."""
        run = self._follower.run
        row = next((row for row, listed in enumerate(self._listed) if run and listed.run.id == run.id), None)
        shown_id = None if row is None else self._listed[row].run.id
        if shown_id != self._shown_id:
            self._shown_id = shown_id
            self.clearSelection()
            if row is not None:
                flags = self.selectionModel().SelectionFlag
                self.selectionModel().setCurrentIndex(self.rows.index(row, 0), flags.ClearAndSelect | flags.Rows)
        if self._replays and self._follower.status:
            self._replays = False
            self._follower.playhead.play()

    def _show(self, index: QModelIndex) -> None:
        run = self._listed[index.row()].run
        if len(self.selected_runs) == 1 and (self._follower.run is None or self._follower.run.id != run.id):
            self._replays = False
            self._follower.watch(run)

    def _replay(self, index: QModelIndex) -> None:
        self._show(index)
        self._replays = self._listed[index.row()].state != "running"
        self._select_shown_run()
