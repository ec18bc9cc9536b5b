"""Keeps the list of a file's runs, and notices one that is started elsewhere."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.running.pretence import Pretence
from wfexec import backstage

_EVERY_MS = 700
_LATEST_RUNS = 200  # older runs are listed only while they are unfinished


class Listed(NamedTuple):
    run: "wfexec.Run"
    state: str
    questions: "tuple[wfexec.Question, ...]" = ()
    pretence: Pretence | None = None


class _Listing(NamedTuple):
    runs: dict[str, Listed]
    progress: dict[str, object]
    notes: list[str]


class Lookout(QObject):
    changed = Signal()
    sighted = Signal(object)  # a run that is new since the last look, or has been found going

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: dict[str, Listed] = {}  # by id, the newest first
        self.trouble = ""  # why the runs cannot be read, or where else they may be
        self._progress: dict[str, object] = {}
        self._file: Path | None = None
        self._has_looked = False
        self._looking = Background(self)
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self.look)
        timer.start()

    def watch(self, file: Path | None) -> None:
        if file != self._file:
            self._looking.drop()
            self._file, self.runs, self._has_looked = file, {}, False
            self.changed.emit()

    def look(self) -> None:
        if self._file and not self._looking.is_busy:
            self._looking.ask(partial(_listing, self._file, self.runs, self._progress), self._take, self._fail)

    def _take(self, listing: _Listing) -> None:
        runs = listing.runs
        trouble = "; ".join(listing.notes)
        self._progress = listing.progress
        was_going = {key for key, one in self.runs.items() if one.state == "running"}
        new = [
            one
            for key, one in runs.items()
            if (self._has_looked and key not in self.runs) or (one.state == "running" and key not in was_going)
        ]
        has_changed = runs != self.runs or trouble != self.trouble
        self.runs, self.trouble, self._has_looked = runs, trouble, True
        if has_changed:
            self.changed.emit()
        if new:
            self.sighted.emit(new[0].run)

    def _fail(self, error: Exception) -> None:
        self.trouble = str(error)
        self.changed.emit()


def _listing(file: Path, known: dict[str, Listed], known_progress: dict[str, object]) -> _Listing:
    overview = backstage.overview_of(file, _LATEST_RUNS)

    def listed(run: "wfexec.Run") -> Listed:
        old = known.get(run.id)
        if old is None or old.run.started != run.started:  # a run that is begun again keeps its id
            return Listed(run, run.state(), tuple(run.questions()), Pretence.of(run))
        is_unchanged = old.state == "waiting" and overview.progress.get(run.id) == known_progress.get(run.id, ())
        if is_unchanged or old.state in ("done", "cancelled"):
            return old
        return Listed(old.run, old.run.state(), tuple(old.run.questions()), old.pretence)

    return _Listing({run.id: listed(run) for run in overview.runs}, overview.progress, overview.notes)
