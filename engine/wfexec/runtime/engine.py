"""The real-time loop: the kernel decides, the journal commits, and only then do the sites act."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from wfexec import system, wire
from wfexec.kernel.compiler import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Begin, Effect, Event, Input, Tick
from wfexec.runtime.dispatch import GRACE, Dispatcher
from wfexec.runtime.replay import new_kernel
from wfexec.runtime.request import Request
from wfexec.sites.registry import site_kinds
from wfexec.store.catalogue import Catalogue
from wfexec.store.journal import Journal

Watcher = Callable[[list[Event]], None]
_POLL = 0.2  # seconds between looks at the requests of other processes


class Engine:
    """Making one stores the run and takes its lock. `run` gives the lock up."""

    def __init__(self, request: Request, catalogue: Catalogue) -> None:
        plan = compile_program(request.program)
        self.record, self._lock = catalogue.add(request.workflow.name, request.setup)
        self.interrupted_by: int | None = None  # a signal's number
        self._request = request
        self._kernel: Kernel = new_kernel(plan, self.record, request.setup)
        self._dispatcher = Dispatcher(site_kinds(request.program), request.setup.site)

    def run(self, watcher: Watcher = lambda events: None) -> None:
        """Until the run ends, awaits only signals, or is interrupted. The watcher sees what has been committed."""
        try:
            with self._catching_signals(), closing(self._dispatcher), closing(Journal(self.record)) as journal:
                try:
                    self._drive(journal, watcher)
                finally:
                    stopped = self._stop_attempts()
                if self._kernel.has_cases:
                    state = "interrupted" if self.interrupted_by else "waiting"
                    journal.commit([Event(self._now(), "pause", state=state, data={"stopped": stopped})])
        finally:
            self._lock.release()

    def _drive(self, journal: Journal, watcher: Watcher) -> None:
        kernel, request = self._kernel, self._request
        journal.commit(
            Event(0.0, "warning", data={"message": f"line {problem.location.line}: {problem.message}"})
            for problem in request.warnings
        )
        inputs: list[Input] = [Begin(request.workflow.name, request.setup.inputs)]
        next_poll = time.monotonic() + _POLL
        while True:
            if inputs:
                events, effects = self._decide(inputs)
                journal.commit(events)
                self._dispatcher.act(effects)
                watcher(events)
            if kernel.is_at_rest or self.interrupted_by:
                return
            inputs = self._await_inputs()
            if time.monotonic() >= next_poll:
                inputs += journal.take_requests()
                next_poll = time.monotonic() + _POLL

    def _decide(self, inputs: Sequence[Input]) -> tuple[list[Event], list[Effect]]:
        now = self._now()
        events: list[Event] = []
        effects: list[Effect] = []
        for message in inputs:
            followed, asked = self._kernel.step(now, message)
            events.append(Event(now, "input", data=wire.to_json(message)))
            events += followed
            effects += asked
        return events, effects

    def _await_inputs(self) -> list[Input]:
        wake_time = self._kernel.wake_time
        patience = _POLL if wake_time is None else min(_POLL, max(0.0, wake_time - self._now()))
        inputs: list[Input] = list(self._dispatcher.wait(patience))
        return inputs or ([Tick()] if wake_time is not None and wake_time <= self._now() else [])

    def _stop_attempts(self) -> list[int]:
        """What they report is not journalled: an attempt that we stopped is neither done nor failed."""
        stopped = self._dispatcher.running
        self._dispatcher.halt_all(GRACE)
        while self._dispatcher.running:
            self._dispatcher.wait(_POLL)
        return stopped

    def _now(self) -> float:
        """By the wall clock, so that waits go on while the machine sleeps. It never goes back."""
        return max(self._kernel.now, round(time.time() - self.record.started, 6))

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def interrupt(number: int, _: object) -> None:
            is_repeated, self.interrupted_by = self.interrupted_by == number == signal.SIGINT, number
            self._dispatcher.call_soon(lambda: self._dispatcher.halt_all(0) if is_repeated else None)

        numbers = system.interrupting_signals() if threading.current_thread() is threading.main_thread() else []
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)
