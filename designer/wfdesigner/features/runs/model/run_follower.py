"""Follows one run's events in batches, whoever started it and whenever."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

import wfexec
from wfdesigner.background import BackgroundRunner, make_timer
from wfdesigner.features.runs.model.output_readings import OutputCollector, add_readings
from wfdesigner.features.runs.model.playhead import Playhead
from wfdesigner.features.runs.model.recording import Recording, event_line
from wfdesigner.features.runs.model.stand_in_info import StandInInfo
from wfexec import internal_api
from wfsl import InvalidWorkflow, Program
from wfsl.values import Values

_BATCH = 1_500  # events
_PAUSE_MS = 60
_REPAINT_MS = 30
_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _EventBatch:
    lines: list[tuple[Any, ...]]
    readings: list[tuple[Any, ...]]
    plans: "list[wfexec.Event]"
    pause: "wfexec.Pause | None"  # the one in which the run is after these events
    is_behind: bool
    status: "wfexec.Status | None"  # once the run has ended and every event has been read


class _JournalReader:
    """Reads a run's events in batches. Only one background job at a time may use it."""

    def __init__(self, run: "wfexec.Run") -> None:
        self.run = run
        self.program = run.program()
        self.was_live = run.state() == "running"
        self.stand_in_info = StandInInfo.of(run.stand_ins, run.speed)
        self.jobs = run.jobs
        self._collector = OutputCollector()
        self._formatter = internal_api.EventFormatter(self.program, run.workflow)
        self.breakpoints = run.breakpoints()
        self._last = 0
        self._pause: wfexec.Pause | None = None

    def read(self) -> _EventBatch:
        has_ended = self.run.state() != "running"  # asked first, so that no event can slip in after the last batch
        events = self.run.events(after=self._last, limit=_BATCH)
        self._last = events[-1].seq if events else self._last
        lines = [event_line(event, self._formatter) for event in events if event.kind != "input"]
        is_behind = len(events) == _BATCH
        readings = list(self._collector.readings_in(events))
        plans = [event for event in events if event.kind in ("plan", "switch")]
        self._pause = internal_api.pause_after(events, self._pause)
        status = self.run.status() if has_ended and not is_behind else None
        return _EventBatch(lines, readings, plans, self._pause, is_behind, status)


class RunFollower(QObject):
    """Starts or watches one run, and feeds its events to a playhead.

    `state` is None with no run, then `starting` or `loading`, `running`, perhaps `stopping`, and the run's last state.
    """

    state_changed = Signal()
    recorded = Signal()
    pause_changed = Signal()
    failed = Signal(str)
    versions_differ = Signal(str)  # with the cause; the run goes on once the user has chosen how

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state: str | None = None
        self.status: wfexec.Status | None = None
        self.pause: wfexec.Pause | None = None  # where the debugger has paused the run
        self.is_own = False  # this window started it
        self.playhead = Playhead(self)
        self._reader: _JournalReader | None = None
        self._read_runner = BackgroundRunner(self)
        self._command_runner = BackgroundRunner(self)
        self._timer = make_timer(self, 0, self._read)

    @property
    def run(self) -> "wfexec.Run | None":
        return self._reader.run if self._reader else None

    @property
    def program(self) -> Program | None:
        """Returns the program that ran, which the open text may no longer match."""
        return self._reader.program if self._reader else None

    @property
    def stand_in_info(self) -> StandInInfo | None:
        return self._reader.stand_in_info if self._reader else None

    @property
    def first_breakpoints(self) -> list[list[str]] | None:
        """Returns the breakpoints that the run had when it came on show, or None unless it is being debugged."""
        return self._reader.breakpoints if self._reader else None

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
        store: Path | str | None = None,
        policy: Path | None = None,
        reuse: bool = False,
        stand_ins: Sequence[str] = (),
        speed: float = 1,
        site: str | None = None,
        debug: bool = False,
        python: str = "",
        keep_going: bool = False,
        until: Sequence[str] = (),
        force: Sequence[str] = (),
    ) -> None:
        _logger.info("Starting a run of %s in %s", workflow, path)
        submit = partial(wfexec.submit, workflow=workflow, text=text, store=store, policy=policy, reuse=reuse)
        submit = partial(submit, python=python or None, keep_going=keep_going, until=until, force=force)
        self._begin("starting", partial(submit, path, inputs, stand_ins=stand_ins, speed=speed, site=site, debug=debug))

    def resume(self, policy: Path | None = None, recovery: str = "checkpoint", run: "wfexec.Run | None" = None) -> None:
        """Carries on a run, by default the one on show. If the engine refuses, the run is shown as it stands."""
        if (run := run or self.run) is None:
            return

        def resumed() -> "wfexec.Run":
            run.resume(policy, recovery)
            return run

        _logger.info("Resuming run %s", run.id)
        self._begin("starting", resumed, partial(self._show_refused, run))

    def _show_refused(self, run: "wfexec.Run", error: Exception) -> None:
        if isinstance(error, wfexec.MixedVersions):
            self.watch(run)
            self.versions_differ.emit(str(error).partition("\n")[0])
        else:
            self._fail(error)
            self.watch(run)

    def carry_on(self, run: "wfexec.Run") -> None:
        """Continues a run after an answer: gives it an engine if it has none, and shows it unless another is live."""

        def resumed() -> "wfexec.Run":
            if run.state() in ("waiting", "interrupted"):
                run.resume()
            return run

        if self.is_live:
            self._command_runner.submit(resumed, self._attach_again, lambda error: self.failed.emit(str(error)))
        else:
            _logger.info("Resuming run %s", run.id)
            self._begin("starting", resumed, partial(self._show_refused, run))

    def watch(self, run: "wfexec.Run") -> None:
        self._begin("loading", lambda: run)

    def stop(self) -> None:
        self._set_state("stopping")
        if self.run:
            self._command_runner.submit(self.run.cancel, lambda _: self._read_on(), self._fail)

    def forget(self) -> None:
        """Stops following the run, which itself goes on."""
        self._timer.stop()
        self._read_runner.cancel()
        self._reader = None
        self.status = None
        self.is_own = False
        self._set_pause(None)
        self._set_state(None)
        self.playhead.load(Recording())
        self.recorded.emit()

    def _begin(
        self, state: str, find: Callable[[], "wfexec.Run"], otherwise: Callable[[Exception], None] | None = None
    ) -> None:
        self.forget()
        self.is_own = state == "starting"
        self._set_state(state)
        # Reading the workflow would contend with the repaint that is now due, for every card of it.
        self._read_runner.submit_after(
            _REPAINT_MS, lambda: _JournalReader(find()), self._on_opened, otherwise or self._fail
        )

    def _on_opened(self, reader: _JournalReader) -> None:
        self._reader = reader
        if self.state == "stopping":
            self.stop()
        else:
            self._set_state("running" if reader.was_live or self.is_own else "loading")
        self._read()

    def _read(self) -> None:
        if self._reader:
            self._read_runner.submit(self._reader.read, self._on_batch, self._fail)

    def _read_on(self) -> None:
        """Starts to read again from a run that had seemed to end, as a waiting run does."""
        if self.status:
            self.status = None
            self._read()

    def _attach_again(self, run: "wfexec.Run") -> None:
        if not self.is_live:
            self.watch(run)

    def _on_batch(self, batch: _EventBatch) -> None:
        if batch.lines:
            self.playhead.recording.extend(batch.lines)
            self.playhead.recording.plans += batch.plans
            add_readings(batch.readings, self.playhead.recording.series)
            self.playhead.catch_up(is_quiet=self.state == "loading")
            self.recorded.emit()
        if not batch.is_behind:
            self._set_pause(batch.pause)
        if batch.status:
            self.status = batch.status
            self._set_state(batch.status.state)
        else:
            self._timer.start(0 if batch.is_behind else _PAUSE_MS)

    def _set_pause(self, pause: "wfexec.Pause | None") -> None:
        if pause is not self.pause:
            self.pause = pause
            self.pause_changed.emit()

    def _set_state(self, state: str | None) -> None:
        self.state = state
        self.state_changed.emit()

    def _fail(self, error: Exception) -> None:
        self.forget()
        is_explained = isinstance(error, wfexec.Refusal | InvalidWorkflow)
        self.failed.emit(str(error) if is_explained else f"The window has lost touch with the run: {error!r}")
