"""Follows one run's events in batches. Only their summary reaches the interface thread."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfsl import InvalidWorkflow
from wfsl.diagram.progress import Progress
from wfsl.values import Values

_BATCH = 2_000  # events
_PAUSE_MS = 60


@dataclass(frozen=True, slots=True)
class _News:
    progress: dict[str, Progress]  # of the tasks that have changed
    is_behind: bool
    status: "wfexec.Status | None"  # once the run has ended and every event has been read


class _Reader:
    """Used by one background job at a time."""

    def __init__(self, run: "wfexec.Run") -> None:
        self.run = run
        self._tally = wfexec.Tally()
        self._last = 0

    def read(self) -> _News:
        has_ended = self.run.state() != "running"  # asked first, so that no event can slip in after the last batch
        events = self.run.events(after=self._last, limit=_BATCH)
        self._tally.add(events)
        self._last = events[-1].seq if events else self._last
        phases = {path: self._tally.phase(path) for path in {event.task for event in events if event.task}}
        progress = {path: Progress.of(phase, self._tally.phases[path]) for path, phase in phases.items() if phase}
        is_behind = len(events) == _BATCH
        return _News(progress, is_behind, self.run.status() if has_ended and not is_behind else None)


class Monitor(QObject):
    """`state` is None before any run, then `starting`, `running`, perhaps `stopping`, and the run's last state."""

    state_changed = Signal()
    progressed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state: str | None = None
        self.workflow: str | None = None
        self.status: wfexec.Status | None = None
        self.progress: dict[str, Progress] = {}
        self._reader: _Reader | None = None
        self._following, self._cancelling = Background(self), Background(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._read)

    @property
    def run(self) -> "wfexec.Run | None":
        return self._reader.run if self._reader else None

    @property
    def is_live(self) -> bool:
        return self.state in ("starting", "running", "stopping")

    def start(self, path: Path, workflow: str, inputs: Values) -> None:
        self.forget()
        self.workflow = workflow
        self._enter("starting")
        self._following.ask(lambda: _Reader(wfexec.submit(path, inputs, workflow=workflow)), self._follow, self._fail)

    def stop(self) -> None:
        self._enter("stopping")
        if self.run:
            self._cancelling.ask(self.run.cancel, lambda _: None, self._fail)

    def forget(self) -> None:
        """Stops looking. The run itself goes on."""
        self._timer.stop()
        self._following.drop()
        self._reader, self.workflow, self.status, self.progress = None, None, None, {}
        self.progressed.emit()
        self._enter(None)

    def _follow(self, reader: _Reader) -> None:
        self._reader = reader
        if self.state == "stopping":
            self.stop()
        else:
            self._enter("running")
        self._read()

    def _read(self) -> None:
        if self._reader:
            self._following.ask(self._reader.read, self._take, self._fail)

    def _take(self, news: _News) -> None:
        if news.progress:
            self.progress |= news.progress
            self.progressed.emit()
        if news.status:
            self.status = news.status
            self._enter(news.status.state)
        else:
            self._timer.start(0 if news.is_behind else _PAUSE_MS)

    def _enter(self, state: str | None) -> None:
        self.state = state
        self.state_changed.emit()

    def _fail(self, error: Exception) -> None:
        self.forget()
        is_explained = isinstance(error, wfexec.Refusal | InvalidWorkflow)
        self.failed.emit(str(error) if is_explained else f"The window has lost touch with the run: {error!r}")
