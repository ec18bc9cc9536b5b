"""The real-time loop: the kernel decides, the journal commits, and only then do the sites act."""

import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from wfexec import system
from wfexec.integrity.conflicts import refusal_of, stopped_for
from wfexec.integrity.ledger import Used
from wfexec.kernel import editions, wire
from wfexec.kernel.messages import Effect, Event, Finished, Input, Launch, Lost, Resumed, StopAttempt, StoreCall, Tick
from wfexec.operations.claims import is_claimed
from wfexec.refusal import Refusal
from wfexec.runtime.dispatch import Dispatcher
from wfexec.runtime.opening import Opening
from wfexec.runtime.policy import amendment_of
from wfexec.runtime.recorder import Recorder
from wfexec.runtime.store_access import FolderGone, StoreAccess
from wfexec.store.clock import RunClock
from wfexec.store.database import StoreTrouble
from wfsl.model.sites import PROCESSES, SLURM
from wfsl.problems import InvalidWorkflow
from wfsl.values import Values

Watcher = Callable[[list[Event]], None]
_POLL = 0.2  # seconds between looks at the requests of other processes
_REUSES_AT_ONCE = 1_000


class Stopped(Refusal):
    """The engine could not go on. The run is whole, and can be resumed."""

    has_changed_nothing = False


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
        self._opening, self._kernel = opening, opening.kernel
        self._access = StoreAccess(self.record, opening.lock, lambda: self.interrupted_by is not None)
        self._dispatcher = Dispatcher(opening.governed, self._kernel.home, str(self.record.folder), self._history_for)
        self._sites = dict(opening.governed.sites)
        self._notes = list(opening.notes)  # events of the runtime's own, for the next commit
        self._reused: deque[Input] = deque()
        self._guard = opening.guard
        self._conflicts: list[Used] = []

    def run(self, watcher: Watcher = lambda events: None) -> None:
        """Until the run ends, only waits, or is interrupted. The watcher sees what has been committed."""
        try:
            self._clock = self._access.call(partial(RunClock, self.record, self._kernel))
            self._access.call(self._clock.save)
            recorder = Recorder(self.record, self._kernel, self._access)
            with self._catching_signals(), closing(self._dispatcher), closing(recorder.journal):
                try:
                    self._drive(recorder, watcher)
                except BaseException as error:
                    if isinstance(error, StoreTrouble) and not self.interrupted_by:
                        self._leave_jobs()
                    else:
                        self._stop_attempts()
                    raise
                stopped = self._stop_attempts()
                if self._kernel.has_cases:
                    state = "interrupted" if self.interrupted_by or self._conflicts else "waiting"
                    due = self._kernel.idle_until
                    data: Values = {"stopped": stopped, "due": None if due == math.inf else due}
                    data |= {"costs": costs} if (costs := self._kernel.costs) else {}
                    recorder.commit([*self._notes, Event(self._now(), "pause", state=state, data=data)], [])
                recorder.leave()
                if self._conflicts:
                    raise stopped_for(self.record, self._guard.ledger, self._conflicts)
        except (StoreTrouble, FolderGone, OSError) as trouble:
            raise Stopped(f"{trouble}; run {self.record.id} has stopped, and `wfexec resume` carries it on") from None
        finally:
            self._opening.lock.release()

    def _drive(self, recorder: Recorder, watcher: Watcher) -> None:
        inputs = [*self._take_over(), *recorder.take_requests()]
        next_poll = time.monotonic() + _POLL
        while True:
            if self._opening.policy:  # before every decision, so that a fault meets the policy as it is now
                inputs[:0] = self._amendments()
            if inputs or self._notes:
                events, effects = self._decide(inputs, recorder)
                recorder.commit(events, [effect for effect in effects if type(effect) is StoreCall])
                self._dispatcher.act(effects)
                watcher(events)
                recorder.snapshot_if_due()
            if self._guard.is_holding:
                self._review_what_is_held()
            if self.interrupted_by or self._conflicts:
                return
            if self._may_leave():
                if not (inputs := recorder.take_requests()):
                    return
                continue
            inputs = self._await_inputs()
            if time.monotonic() >= next_poll:
                inputs += recorder.take_requests()
                next_poll = time.monotonic() + _POLL

    def _review_what_is_held(self) -> None:
        launches, reports = self._guard.release()
        self._dispatcher.act(list(launches))
        self._reused += reports
        if not self._reused and (conflicts := self._guard.lasting_conflicts()):
            self._conflicts = conflicts
            cause = str(refusal_of(self.record, self._guard.ledger, conflicts)).partition("\n")[0]
            self._notes.append(Event(self._now(), "files", data={"conflicts": conflicts}))
            self._notes.append(Event(self._now(), "warning", data={"message": f"the run was stopped, since {cause}"}))

    def _take_over(self) -> list[Input]:
        if not self._kernel.has_begun:
            return []
        found = self._dispatcher.take_over(self._kernel.unanswered)
        if adopted := self._dispatcher.running:
            self._notes.append(Event(self._now(), "adopt", data={"keys": adopted}))
        lost = [outcome for outcome in found if type(outcome) is Lost]
        resumed = Resumed(self._opening.retries, editions.LATEST)
        return [*lost, resumed, *(other for other in found if type(other) is not Lost)]

    def _may_leave(self) -> bool:
        kernel, until = self._kernel, self._kernel.idle_until
        if until is None or self._reused:
            return False
        return until - self._now() > self.patience if kernel.awaits_outsiders else until == math.inf

    def _amendments(self) -> list[Input]:
        assert self._opening.policy
        try:
            governed = self._opening.policy.revised()
        except InvalidWorkflow as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            message = f"the policy's new text is not used, and the last good one stays: {first.in_one_line()}"
            self._notes.append(Event(self._now(), "warning", data={"message": message}))
            return []
        if governed is None:
            return []
        self._dispatcher.revise(governed)
        self._sites |= governed.sites
        return [amendment_of(governed)]

    def _decide(self, inputs: list[Input], recorder: Recorder) -> tuple[list[Event], list[Effect]]:
        now, reuser, reused = self._now(), self._opening.reuser, self._reused
        events, self._notes = self._notes, []
        effects: list[Effect] = []
        for arrived in inputs:
            if (message := self._guard.admit(arrived)) is not None:
                if type(message) is Finished:
                    recorder.set_aside(message)
                followed, asked = self._kernel.step(now, message)
                events.append(Event(now, "input", data=wire.to_json(message)))
                followed += self._guard.note(now, message, followed)
                events += followed
                asked = self._guard.prepare(asked, reused)
                if reuser:
                    asked, notes, answers = reuser.intercept(message, followed, asked)
                    events += notes
                    reused += answers
                while reused and len(inputs) < _REUSES_AT_ONCE:
                    inputs.append(reused.popleft())
                effects += asked
            if self._kernel.is_catching_up and arrived is inputs[-1]:
                inputs.append(Tick())
        return events, effects

    def _await_inputs(self) -> list[Input]:
        if self._reused:
            return [self._reused.popleft(), *self._dispatcher.wait(0)]
        wake_time = self._kernel.wake_time
        patience = _POLL if wake_time is None else min(_POLL, max(0.0, wake_time - self._now()))
        inputs = self._dispatcher.wait(patience)
        return inputs or ([Tick()] if wake_time is not None and wake_time <= self._now() else [])

    def _stop_attempts(self) -> list[int]:
        """What they report is not journalled: an attempt that we stopped is neither done nor failed."""
        stopped = self._dispatcher.running
        self._dispatcher.halt_all(system.GRACE)
        while self._dispatcher.running:
            self._dispatcher.wait(_POLL)
        return stopped

    def _leave_jobs(self) -> None:
        """Ends only the attempts that the next engine could not adopt, and would therefore start again."""
        adoptable = {launch.key for launch in self._kernel.unanswered if self._is_adoptable(launch)}
        self._dispatcher.act([StopAttempt(key) for key in self._dispatcher.running if key not in adoptable])
        while not adoptable.issuperset(self._dispatcher.running):
            self._dispatcher.wait(_POLL)

    def _is_adoptable(self, launch: Launch) -> bool:
        site = self._sites.get(launch.site)
        return site is not None and (site.kind == SLURM or (site.kind == PROCESSES and is_claimed(launch)))

    def _history_for(self, launch: Launch) -> str:
        return self._access.call(partial(self.record.write_history, launch, self._opening.uses_checkpoints))

    def _now(self) -> float:
        return self._clock.now()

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
