"""Keeps the list of a file's runs, and notices one that is started elsewhere."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

import wfexec
from wfdesigner.background import BackgroundRunner, make_timer
from wfdesigner.features.runs.model.stand_in_info import StandInInfo
from wfexec import internal_api

_EVERY_MS = 700
_LATEST_RUNS = 200  # older runs are listed only while they are unfinished


class ListedRun(NamedTuple):
    run: "wfexec.Run"
    state: str
    questions: "tuple[wfexec.Question, ...]" = ()
    stand_in_info: StandInInfo | None = None
    is_paused: bool = False
    stopped_after: tuple[str, ...] = ()  # the tasks up to which it was told to run, once it has got there


class _RunListing(NamedTuple):
    runs: dict[str, ListedRun]
    notes: list[str]
    python_of_latest_run: str


class _RunListReader:
    """Reads the runs of one file in one store. Only one background job at a time may use it."""

    def __init__(self, file: Path, store: str | None) -> None:
        self._overview: internal_api.Overview | None = None  # the first job makes it, since that loads the engine
        self._file = file
        self._store = store

    def read(self, known: dict[str, ListedRun]) -> _RunListing | None:
        """Returns the runs, or None if nothing has changed since the last time."""
        self._overview = self._overview or internal_api.Overview(self._file, self._store, _LATEST_RUNS)
        if not self._overview.refresh():
            return None
        runs = {}
        for summary in self._overview.summaries:
            stored_run = summary.stored_run
            old = known.get(stored_run.id)
            is_known = old and old.run.started == stored_run.started  # a run that is begun again keeps its id
            run = old.run if old and is_known else summary.open()
            stand_in_info = StandInInfo.of(summary.stand_in.paths, summary.stand_in.speed)
            if old and is_known and old.state == summary.state:
                stopped_after = old.stopped_after
            else:
                stopped_after = tuple(run.stopped_after()) if summary.state == "cancelled" else ()
            runs[run.id] = ListedRun(
                run, summary.state, summary.questions, stand_in_info, summary.is_paused, stopped_after
            )
        return _RunListing(runs, self._overview.notes, next((one.run.python for one in runs.values()), ""))


class RunListWatcher(QObject):
    changed = Signal()
    store_changed = Signal()
    run_appeared = Signal(object)  # a run that is new since the last look, or has been found going

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: dict[str, ListedRun] = {}  # by id, the newest first
        self.message = ""  # why the runs cannot be read, or where else they may be
        self.python_of_latest_run = ""
        self.file: Path | None = None
        self.store: str | None = None  # None for the store beside the file
        self._reader: _RunListReader | None = None
        self._has_listed = False
        self._list_runner = BackgroundRunner(self)
        self._timer = make_timer(self, _EVERY_MS, self.poll, repeats=True)

    def watch(self, file: Path | None) -> None:
        if file != self.file:
            self.file = file
            self._begin_again()

    def use_store(self, store: str | None) -> None:
        self.store = store
        self._begin_again()
        self.store_changed.emit()

    def set_active(self, is_active: bool) -> None:
        """Starts or stops looking at the store, which a tab that nobody sees need not do."""
        if is_active:
            self._timer.start()
        else:
            self._timer.stop()

    def poll(self) -> None:
        if self.file and not self._list_runner.is_busy:
            self._reader = self._reader or _RunListReader(self.file, self.store)
            self._list_runner.submit(partial(self._reader.read, self.runs), self._on_listed, self._fail)

    def _begin_again(self) -> None:
        self._list_runner.cancel()
        self._reader = None
        self.runs = {}
        self.message = ""
        self.python_of_latest_run = ""
        self._has_listed = False
        self.changed.emit()

    def _on_listed(self, listing: _RunListing | None) -> None:
        if listing is None:
            return
        runs = listing.runs
        message = "; ".join(listing.notes)
        was_running = {key for key, one in self.runs.items() if one.state == "running"}
        newest = max((one.run.started for one in self.runs.values()), default=0)  # deleting one brings older ones in
        new = [
            one
            for key, one in runs.items()
            if (self._has_listed and key not in self.runs and one.run.started >= newest)
            or (one.state == "running" and key not in was_running)
        ]
        has_changed = runs != self.runs or message != self.message
        self.runs = runs
        self.message = message
        self.python_of_latest_run = listing.python_of_latest_run
        self._has_listed = True
        if has_changed:
            self.changed.emit()
        if new:
            self.run_appeared.emit(new[0].run)

    def _fail(self, error: Exception) -> None:
        self._reader = None  # so that all is read again, and the message goes, once the store answers
        if str(error) != self.message:
            self.message = str(error)
            self.changed.emit()
