"""Follows one run's events in batches, whoever started it and whenever."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.running.playhead import Playhead
from wfdesigner.running.pretence import Pretence
from wfdesigner.running.readings import Gleaner, file_readings
from wfdesigner.running.recording import Recording, line_of
from wfexec import backstage
from wfsl import InvalidWorkflow, Program
from wfsl.values import Values

_BATCH = 1_500  # events
_PAUSE_MS, _REPAINT_MS = 60, 30


@dataclass(frozen=True, slots=True)
class _News:
    lines: list[tuple[Any, ...]]
    readings: list[tuple[Any, ...]]
    plans: "list[wfexec.Event]"
    is_behind: bool
    status: "wfexec.Status | None"  # once the run has ended and every event has been read


class _Reader:
    """Used by one background job at a time."""

    def __init__(self, run: "wfexec.Run") -> None:
        self.run, self.program, self.was_live = run, run.program(), run.state() == "running"
        self.pretence, self.jobs = Pretence.of(run), run.jobs
        self._gleaner = Gleaner()
        self._narrator = backstage.Narrator(self.program, run.workflow)
        self._last = 0

    def read(self) -> _News:
        has_ended = self.run.state() != "running"  # asked first, so that no event can slip in after the last batch
        events = self.run.events(after=self._last, limit=_BATCH)
        self._last = events[-1].seq if events else self._last
        lines = [line_of(event, self._narrator) for event in events if event.kind != "input"]
        is_behind = len(events) == _BATCH
        readings = list(self._gleaner.readings_in(events))
        plans = [event for event in events if event.kind in ("plan", "switch")]
        return _News(lines, readings, plans, is_behind, self.run.status() if has_ended and not is_behind else None)


class Monitor(QObject):
    """`state` is None with no run, then `starting` or `loading`, `running`, perhaps `stopping`, and its last state."""

    state_changed = Signal()
    recorded = Signal()
    failed = Signal(str)
    versions_differ = Signal(str)  # with the cause; the run goes on once the user has chosen how

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state: str | None = None
        self.status: wfexec.Status | None = None
        self.is_own = False  # this window started it
        self.playhead = Playhead(self)
        self._reader: _Reader | None = None
        self._following, self._ordering = Background(self), Background(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._read)

    @property
    def run(self) -> "wfexec.Run | None":
        return self._reader.run if self._reader else None

    @property
    def program(self) -> Program | None:
        """The text that ran."""
        return self._reader.program if self._reader else None

    @property
    def pretence(self) -> Pretence | None:
        return self._reader.pretence if self._reader else None

    @property
    def jobs(self) -> int:
        return self._reader.jobs if self._reader else 0

    @property
    def is_live(self) -> bool:
        return self.state in ("starting", "running", "stopping")

    def start(
        self,
        path: Path,
        text: str,
        workflow: str,
        inputs: Values,
        store: Path | None = None,
        policy: Path | None = None,
        reuse: bool = False,
        stand_ins: Sequence[str] = (),
        speed: float = 1,
        site: str | None = None,
    ) -> None:
        submit = partial(wfexec.submit, workflow=workflow, text=text, store=store, policy=policy, reuse=reuse)
        self._begin("starting", partial(submit, path, inputs, stand_ins=stand_ins, speed=speed, site=site))

    def resume(self, policy: Path | None = None, recovery: str = "checkpoint") -> None:
        """Carries on the run on show, even a failed one. If the engine refuses, the run is shown as it stands."""
        if (run := self.run) is None:
            return

        def resumed() -> "wfexec.Run":
            run.resume(policy, recovery)
            return run

        self._begin("starting", resumed, partial(self._show_refused, run))

    def _show_refused(self, run: "wfexec.Run", error: Exception) -> None:
        if isinstance(error, wfexec.MixedVersions):
            self.watch(run)
            self.versions_differ.emit(str(error).partition("\n")[0])
        else:
            self._fail(error)
            self.watch(run)

    def carry_on(self, run: "wfexec.Run") -> None:
        """After an answer: gives it an engine if it has none, and shows it unless another is going."""

        def resumed() -> "wfexec.Run":
            if run.state() in ("waiting", "interrupted"):
                run.resume()
            return run

        if self.is_live:
            self._ordering.ask(resumed, self._attach_again, lambda error: self.failed.emit(str(error)))
        else:
            self._begin("starting", resumed, partial(self._show_refused, run))

    def watch(self, run: "wfexec.Run") -> None:
        self._begin("loading", lambda: run)

    def stop(self) -> None:
        self._enter("stopping")
        if self.run:
            self._ordering.ask(self.run.cancel, lambda _: self._read_on(), self._fail)

    def forget(self) -> None:
        """Stops looking. The run itself goes on."""
        self._timer.stop()
        self._following.drop()
        self._reader, self.status, self.is_own = None, None, False
        self._enter(None)
        self.playhead.load(Recording())
        self.recorded.emit()

    def _begin(
        self, state: str, find: Callable[[], "wfexec.Run"], otherwise: Callable[[Exception], None] | None = None
    ) -> None:
        self.forget()
        self.is_own = state == "starting"
        self._enter(state)
        # Reading the workflow would contend with the repaint that is now due, for every card of it.
        self._following.ask_after(_REPAINT_MS, lambda: _Reader(find()), self._follow, otherwise or self._fail)

    def _follow(self, reader: _Reader) -> None:
        self._reader = reader
        if self.state == "stopping":
            self.stop()
        else:
            self._enter("running" if reader.was_live or self.is_own else "loading")
        self._read()

    def _read(self) -> None:
        if self._reader:
            self._following.ask(self._reader.read, self._take, self._fail)

    def _read_on(self) -> None:
        """For a run whose end had been seen, as that of one that waits is."""
        if self.status:
            self.status = None
            self._read()

    def _attach_again(self, run: "wfexec.Run") -> None:
        if not self.is_live:
            self.watch(run)

    def _take(self, news: _News) -> None:
        if news.lines:
            self.playhead.recording.extend(news.lines)
            self.playhead.recording.plans += news.plans
            file_readings(news.readings, self.playhead.recording.series)
            self.playhead.catch_up(is_quiet=self.state == "loading")
            self.recorded.emit()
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
