"""A handle on one run."""

import threading
import time
from functools import cached_property
from pathlib import Path

from wfexec.kernel.messages import Event, Fault
from wfexec.monitoring.activations import activations_of
from wfexec.monitoring.paths import require_task
from wfexec.monitoring.reports import Attempt, Status, TaskStatus
from wfexec.operations.logs import LOG_NAME, end_of_log
from wfexec.runtime import cancelling
from wfexec.runtime.replay import Replay, stored_program
from wfexec.store.record import Record, Setup
from wfsl.model.program import Program
from wfsl.values import Values

_POLL = 0.05


class Run:
    """It reads the store at each call, so it follows a run in another process. Any thread may use it."""

    def __init__(self, record: Record) -> None:
        self.id, self.workflow, self.started = record.id, record.workflow, record.started
        self._record = record
        self._replaying = threading.Lock()

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.workflow}>"

    @property
    def inputs(self) -> Values:
        """Those that were given, without the defaults."""
        return self._setup.inputs

    def program(self) -> Program:
        """The text that ran."""
        return self._program

    def state(self) -> str:
        return self._record.state()

    def events(self, after: int = 0, limit: int | None = None) -> list[Event]:
        """Those whose `seq` is greater than `after`."""
        return self._record.page(after, limit)

    def status(self) -> Status:
        state = self.state()  # first, so that all that led to it is in what follows
        notes = list(self._record.events(kinds=("warning", "end")))
        ending = next((event.data for event in notes if event.kind == "end" and event.state == state), {})
        warnings = list(dict.fromkeys(event.data["message"] for event in notes if event.kind == "warning"))
        fault = Fault(**ending["fault"]) if "fault" in ending else None
        tasks = self._record.endings()
        return Status(self.id, state, ending.get("outputs", {}), fault, tasks, warnings, self._setup.seed)

    def task(self, path: str) -> TaskStatus:
        require_task(self._program, self.workflow, path)
        workers, wholes = activations_of(self._record, path, self._setup.site)
        speakers = wholes or workers
        live = [one for one in speakers if one.ended is None]
        state = (live or speakers[::-1])[0].state if speakers else None
        return TaskStatus(path, state, self._waits_of(path), workers or wholes)

    def log_tail(self, attempt: Attempt, lines: int = 20) -> str:
        return end_of_log(Path(attempt.folder, LOG_NAME), lines)

    def cancel(self) -> None:
        """Returns once nothing of the run is left running. A run that has ended stays as it is."""
        cancelling.cancel(self._record)

    def result(self, timeout: float | None = None) -> Status:
        """Waits until the run has no engine. Raises `TimeoutError` after `timeout` seconds."""
        began = time.monotonic()
        while self._record.has_engine():
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"run {self.id} is still going after {timeout} s")
            time.sleep(_POLL)
        return self.status()

    def _waits_of(self, path: str) -> list[str]:
        if self.state() in ("done", "cancelled"):
            return []
        with self._replaying:
            self._replay.catch_up()
            return self._replay.kernel.waits_of(path)

    @cached_property
    def _setup(self) -> Setup:
        return self._record.setup()

    @cached_property
    def _program(self) -> Program:
        return stored_program(self._record)

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self._record, self._program)
