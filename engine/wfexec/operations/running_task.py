"""Lets a Python function ask about the task that it runs for, report states and register hooks."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import NoReturn, Optional, TypeVar

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.folders import make_folder
from wfexec.operations.results import storable
from wfsl.values import Values

Reporter = Callable[[Optional[str], Values, int], None]  # it takes a state, or None for an emitted value
_Hook = TypeVar("_Hook", bound=Callable[[], object])
CURRENT: ContextVar[RunningTask] = ContextVar("the running task")


class Aborted(BaseException):
    """Raised in a function whose task is stopped, once it has entered a state or given an abort hook."""


def this_task() -> RunningTask:
    """Returns the task that has called the current function. Raises `RuntimeError` outside a `python` task."""
    try:
        return CURRENT.get()
    except LookupError:
        raise RuntimeError("no task is running in this thread") from None


class RunningTask:
    """The task that a Python function is running for, as `this_task()` returns it."""

    def __init__(
        self,
        launch: Launch,
        write_error: Callable[[bytes], object],
        report: Reporter | None,
        at_gate: Callable[[Callable[[], object]], object] = lambda wait: wait(),
    ) -> None:
        """`report` is None for a call that is being replayed, which no gate holds up."""
        self._at_gate = at_gate
        self._launch = launch
        self._report = report
        self.has_skipped = False
        self.is_stream = False
        self.warnings: list[str] = []
        self._gate: threading.Event | None = None
        self._is_stopped = False
        self._catches_sigterm = False
        self.write_error = write_error
        self.reported: set[str] = set()
        self.commit_hooks: list[Callable[[], object]] = []
        self.abort_hooks: list[Callable[[], object]] = []

    @property
    def attempt(self) -> int:
        """The number of this attempt, counted from 1."""
        return self._launch.retries + 1

    @property
    def memory(self) -> int | None:
        """The memory limit in bytes that the task or a remedy has set, or None."""
        return round(self._launch.memory) or None

    @property
    def cores(self) -> int | None:
        return self._launch.cores or None

    @property
    def folder(self) -> Path:
        """This attempt's own folder, which holds the files that `carry` has brought."""
        return make_folder(self._launch.folder, self._launch.folder)

    def enter(self, state: str, /, **outputs: object) -> None:
        """Reports a state with the outputs so far, and returns when its gate is open."""
        if not self._launch.has_states:
            raise FaultError(
                Fault("output", f"it cannot enter `{state}`: the task needs a structure, such as `is two_phase`")
            )
        self.reported.update(outputs)
        self._await_gate(str(state), storable(outputs, self._launch), 0)

    def skip_emitted(self) -> int:
        """Returns how many values have been emitted already. The generator must then yield only the remaining ones."""
        self.has_skipped = True
        return self._launch.emitted

    def emit(self, outputs: Values, digest: int) -> None:
        """Reports one of a generator's values, and waits for its gate. Only the engine calls this."""
        self._await_gate(None, outputs, digest)

    def on_commit(self, hook: _Hook) -> _Hook:
        """Registers a hook for when the result has passed its checks and the task commits.

        The hook is called again if it raises.
        """
        self.commit_hooks.append(hook)
        return hook

    def on_abort(self, hook: _Hook) -> _Hook:
        """Registers a hook for when the attempt faults, its result is withheld, or the task is stopped.

        The hook that was registered last is called first.
        """
        self._catch_sigterm()
        self.abort_hooks.append(hook)
        return hook

    def wake(self, is_stopped: bool = False) -> None:
        """Opens the gate at which the function waits. Only the engine calls this, from any thread."""
        self._is_stopped |= is_stopped
        if self._gate:
            self._gate.set()

    def _await_gate(self, state: str | None, outputs: Values, digest: int) -> None:
        self._catch_sigterm()
        if not self.pass_gate(state, outputs, digest):
            raise Aborted

    def pass_gate(self, state: str | None, outputs: Values, digest: int) -> bool:
        """Reports a state and waits at its gate. Returns False if the task is stopped. Only the engine calls this."""
        if (report := self._report) is None:
            return True
        self._gate = gate = threading.Event()

        def wait() -> None:
            report(state, outputs, digest)
            if not self._is_stopped:
                gate.wait()

        self._at_gate(wait)
        return not self._is_stopped

    def _catch_sigterm(self) -> None:
        if self._report and not self._catches_sigterm and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, _raise_aborted)
            self._catches_sigterm = True

    def finish(self) -> None:
        if self._catches_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _raise_aborted(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise Aborted
