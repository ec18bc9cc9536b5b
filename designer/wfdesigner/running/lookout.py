"""Keeps the list of a file's runs, and notices one that is started elsewhere."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.running.pretence import Pretence

_EVERY_MS, _MOST_RUNS = 700, 200


class Listed(NamedTuple):
    run: "wfexec.Run"
    state: str
    questions: "tuple[wfexec.Question, ...]" = ()
    pretence: Pretence | None = None


class Lookout(QObject):
    changed = Signal()
    sighted = Signal(object)  # a run that is new since the last look, or has been found going

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: dict[str, Listed] = {}  # by id, the newest first
        self.trouble = ""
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
            self._looking.ask(partial(_listing, self._file, self.runs), self._take, self._fail)

    def _take(self, runs: dict[str, Listed]) -> None:
        was_going = {key for key, one in self.runs.items() if one.state == "running"}
        new = [
            one
            for key, one in runs.items()
            if (self._has_looked and key not in self.runs) or (one.state == "running" and key not in was_going)
        ]
        has_changed = runs != self.runs or self.trouble
        self.runs, self.trouble, self._has_looked = runs, "", True
        if has_changed:
            self.changed.emit()
        if new:
            self.sighted.emit(new[0].run)

    def _fail(self, error: Exception) -> None:
        self.trouble = str(error)
        self.changed.emit()


def _listing(file: Path, known: dict[str, Listed]) -> dict[str, Listed]:
    def listed(run: "wfexec.Run") -> Listed:
        old = known.get(run.id)
        if old and old.state in ("done", "cancelled"):
            return old
        run, state = old.run if old else run, run.state()
        return Listed(run, state, tuple(run.questions()), Pretence.of(run))

    return {run.id: listed(run) for run in wfexec.runs(file)[: -_MOST_RUNS - 1 : -1]}
