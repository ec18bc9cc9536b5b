"""The Events tab shows a run's events as a table with filters."""

from bisect import bisect_left
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from wfdesigner.background import Throttle
from wfdesigner.features.runs.model.recording import EventLine, Recording
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.widgets.basic import ReadOnlyTable, add_to, hbox, plain_label, vbox
from wfresources.themes import PHASES, Theme
from wfsl.problems import counted

_Index = QModelIndex | QPersistentModelIndex
_KINDS = {
    "All events": (),
    "States": ("state", "whole", "interrupted", "interruption ended"),
    "Rules and gates": ("rule", "gate", "delay"),
    "Attempts": ("attempt", "stand-in", "settle", "usage", "lost", "adopt"),
    "Stand-ins": ("stand-in",),
    "Streams": ("emit",),
    "Recovery and reuse": ("resume", "again", "lost", "adopt", "reuse", "waits", "kept"),
    "Files": ("files", "temporary"),
    "Faults and repairs": ("fault", "remedy", "step", "outcome", "monitor", "policy", "site"),
    "Plans and branches": ("plan", "switch"),
    "People and signals": ("question", "answer", "signal"),
    "Debugging": ("breakpoints", "break", "continue", "held"),
    "Warnings and endings": ("warning", "begin", "pause", "resume", "end"),
}
# These carry a state that is not what they report: that of `again` is the one that has just been left.
_CAPTIONS = {
    "stand-in": "stand-in",
    "interruption ended": "goes on",
    "emit": "emitted",
    "again": "tried again",
    "lost": "lost",
    "adopt": "adopted",
    "reuse": "reuse",
}
_PHASES = tuple(PHASES)
_COLUMNS = {"Time": 84, "Task": 190, "Event": 110, "Detail": 0}
_UPDATE_MS = 200


class EventsPanel(QWidget):
    chosen = Signal(object)  # a line

    def __init__(self, follower: RunFollower, theme: Theme) -> None:
        super().__init__()
        self.model = _EventTableModel(theme)
        self._playhead = follower.playhead
        self.table = ReadOnlyTable(self.model, list(_COLUMNS.values()), "Events")
        self.query = QLineEdit(placeholderText="Filter by task or words", clearButtonEnabled=True)
        self.kinds = QComboBox()
        self.phases = QComboBox()
        self._count = plain_label(role="small")
        self.kinds.addItems(list(_KINDS))
        self.phases.addItems(["Any state", *(PHASES[phase].word for phase in _PHASES)])
        column = vbox(self, margins=(10, 6, 10, 0), spacing=2)
        filters = hbox(spacing=8)
        self.query.setMaximumWidth(260)
        add_to(filters, self.query, self.kinds, self.phases, self._count)
        filters.addStretch()
        add_to(column, filters, self.table)
        throttle = Throttle(self, _UPDATE_MS, self._refresh)
        for signal in (
            self.query.textChanged,
            self.kinds.currentIndexChanged,
            self.phases.currentIndexChanged,
            follower.playhead.moved,
        ):
            signal.connect(throttle.request)
        self.table.activated.connect(lambda index: self.chosen.emit(self.model.line(index.row())))

    def set_theme(self, theme: Theme) -> None:
        self.model.theme = theme

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        bar = self.table.verticalScrollBar()
        playhead = self._playhead
        was_at_end = bar.value() == bar.maximum()
        phase = [None, *_PHASES][self.phases.currentIndex()]
        self.model.show_recording(
            playhead.recording, (self.query.text().strip().casefold(), _KINDS[self.kinds.currentText()], phase)
        )
        self._count.setText(counted(len(self.model.shown), "event"))
        if playhead.moment is not None:
            self.table.selectRow(max(0, bisect_left(self.model.shown, playhead.position) - 1))
        elif was_at_end:
            self.table.scrollToBottom()


class _EventTableModel(QAbstractTableModel):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.shown: list[int] = []
        self._recording = Recording()
        self._seen = 0
        self._filter: tuple[str, tuple[str, ...], str | None] = ("", (), None)

    def line(self, row: int) -> EventLine:
        return self._recording[self.shown[row]]

    def show_recording(self, recording: Recording, filter: tuple[str, tuple[str, ...], str | None]) -> None:
        if recording is not self._recording or filter != self._filter:
            self.beginResetModel()
            self._recording = recording
            self._filter = filter
            self._seen = 0
            self.shown = []
            self.endResetModel()
        query, kinds, wanted = filter
        titles = recording.titles
        new = [
            number
            for number, (_, kind, task, state, phase, activation, note, _, _, _) in enumerate(
                recording.lines[self._seen :], self._seen
            )
            if (not kinds or kind in kinds)
            and wanted in (None, phase)
            and (
                not query
                or query
                in f"{titles.get(activation, task or '')} {_CAPTIONS.get(kind) or state or kind} {note}".casefold()
            )
        ]
        self._seen = len(recording.lines)
        if new:
            self.beginInsertRows(QModelIndex(), len(self.shown), len(self.shown) + len(new) - 1)
            self.shown += new
            self.endInsertRows()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.shown)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return list(_COLUMNS)[section] if role == 0 and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: _Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            line = self.line(index.row())
            what = line.state if line.phase and line.state else " ".join(filter(None, [line.kind, line.state]))
            task = self._recording.titles.get(line.activation, line.task or "")
            return (f"{line.time:,.3f} s", task, _CAPTIONS.get(line.kind, what), line.note)[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == 2 and (phase := self.line(index.row()).phase):
            return QColor(self.theme.phases[phase].line)
        return None
