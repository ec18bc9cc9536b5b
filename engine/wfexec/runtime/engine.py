"""The real-time loop: the kernel decides, the journal commits, and only then do the sites act."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from wfexec import system, wire
from wfexec.kernel.messages import Effect, Event, Input, Tick
from wfexec.runtime.dispatch import GRACE, Dispatcher
from wfexec.runtime.opening import Opening
from wfexec.runtime.policy import amendment_of
from wfexec.sites.registry import site_kinds
from wfexec.store.journal import Journal
from wfsl.problems import InvalidWorkflow

Watcher = Callable[[list[Event]], None]
_POLL = 0.2  # seconds between looks at the requests of other processes


class Patience:
    """For how many seconds an engine stays with a run that awaits people or signals, and has nothing to do before."""

    BRIEF = 15 * 60.0
    FOR_TIMERS = 1e18
    ENDLESS = math.inf


class Engine:
    """It owns the run's lock, which `run` gives up."""

    def __init__(self, opening: Opening, patience: float = Patience.BRIEF) -> None:
        self.record, self.patience = opening.record, patience
        self.interrupted_by: int | None = None  # a signal's number
        self._opening, self._kernel, self._policy = opening, opening.kernel, opening.policy
        self._dispatcher = Dispatcher(site_kinds(opening.governed))

    def run(self, watcher: Watcher = lambda events: None) -> None:
        """Until the run ends, only waits, or is interrupted. The watcher sees what has been committed."""
        try:
            with self._catching_signals(), closing(self._dispatcher), closing(Journal(self.record)) as journal:
                try:
                    self._drive(journal, watcher)
                finally:
                    stopped = self._stop_attempts()
                if self._kernel.has_cases:
                    state, due = "interrupted" if self.interrupted_by else "waiting", self._kernel.idle_until
                    data = {"stopped": stopped, "due": None if due == math.inf else due}
                    journal.commit([Event(self._now(), "pause", state=state, data=data)])
        finally:
            self._opening.lock.release()

    def _drive(self, journal: Journal, watcher: Watcher) -> None:
        inputs, notes = [*self._opening.inputs, *journal.take_requests()], self._opening.notes
        next_poll = time.monotonic() + _POLL
        while True:
            if self._policy:  # before every decision, so that a fault meets the policy as it is now
                inputs, notes = self._with_policy(inputs, notes)
            if inputs or notes:
                events, effects = self._decide(inputs)
                journal.commit(events := notes + events)
                self._dispatcher.act(effects)
                watcher(events)
                notes = []
            if self.interrupted_by:
                return
            if self._may_leave():
                if not (inputs := journal.take_requests()):
                    return
                continue
            inputs = self._await_inputs()
            if time.monotonic() >= next_poll:
                inputs += journal.take_requests()
                next_poll = time.monotonic() + _POLL

    def _may_leave(self) -> bool:
        kernel, until = self._kernel, self._kernel.idle_until
        if until is None:
            return False
        return until - self._now() > self.patience if kernel.awaits_outsiders else until == math.inf

    def _with_policy(self, inputs: list[Input], notes: list[Event]) -> tuple[list[Input], list[Event]]:
        assert self._policy
        try:
            governed = self._policy.revised()
        except InvalidWorkflow as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            message = f"the policy's new text is not used, and the last good one stays: {first.in_one_line()}"
            return inputs, [*notes, Event(self._now(), "warning", data={"message": message})]
        if governed is None:
            return inputs, notes
        self._dispatcher.openers |= site_kinds(governed)
        return [amendment_of(governed), *inputs], notes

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
