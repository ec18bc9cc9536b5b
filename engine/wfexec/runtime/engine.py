"""The engine's main loop, in which the kernel decides, the journal commits, and only then do the sites act."""

import logging
import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial

from wfexec import system
from wfexec.errors import Refusal
from wfexec.integrity.conflicts import conflict_error, conflict_error_in_run
from wfexec.integrity.ledger import Used
from wfexec.kernel import editions, wire
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Effect, Event, Finished, Input, Lost, Resumed, StopAttempt, StoreCall, Tick
from wfexec.operations.job_lock import needs_job_lock
from wfexec.runtime.dispatch import Dispatcher
from wfexec.runtime.held_reports import HeldReports
from wfexec.runtime.missed_inputs import Absence
from wfexec.runtime.policy import policy_update_for
from wfexec.runtime.run_context import RunContext
from wfexec.runtime.run_writer import RunWriter
from wfexec.runtime.store_access import FolderGone, StoreAccess
from wfexec.runtime.temporary_files import TemporaryFileRemover
from wfexec.store.clock import RunClock
from wfexec.store.database import StoreError
from wfexec.table_reader import TableReader
from wfsl.model.sites import PROCESSES, SLURM
from wfsl.problems import InvalidWorkflow
from wfsl.values import Values

_log = logging.getLogger(__name__)
Watcher = Callable[[list[Event]], None]
_POLL = 0.2  # seconds between looks at the requests of other processes
_PAUSED_POLL = 0.05  # the same in a pause, when somebody is stepping
_REUSES_AT_ONCE = 1_000
_NOTHING_TO_HOLD = nullcontext()


class EngineStopped(Refusal):
    """The engine could not go on. The run is intact, and can be resumed."""

    has_changed_nothing = False


class IdleTimeout:
    """The limits, in seconds, on how long an engine stays with a run that is waiting for people or signals.

    The engine leaves at once if the run's next timer is further off than the limit. With `FOR_TIMERS`, it stays as long
    as there is any timer.
    """

    BRIEF = 15 * 60.0
    FOR_TIMERS = 1e18
    ENDLESS = math.inf


class Engine:
    """Drives one run. It owns the run's lock, and releases it when `run` returns."""

    def __init__(self, context: RunContext, idle_timeout: float = IdleTimeout.BRIEF) -> None:
        self.stored_run = context.stored_run
        self.idle_timeout = idle_timeout
        self.pause_timeout = 0.0  # the seconds for which it stays with a paused run that has no work under way
        self.interrupted_by: int | None = None  # a signal's number
        self._context = context
        self._kernel = context.kernel
        self._store_access = StoreAccess(self.stored_run, context.lock, lambda: self.interrupted_by is not None)
        self._dispatcher = Dispatcher(
            context.program_with_policy, self._kernel.home, str(self.stored_run.folder), self._history_for
        )
        self._sites = dict(context.program_with_policy.sites)
        # Events that do not come from the kernel, for the next commit.
        self._pending_events = list(context.first_events)
        self._reused_reports: deque[Input] = deque()
        self._guard = context.guard
        self._conflicts: list[Used] = []
        self._held_reports: HeldReports | None = None  # only for a run that is being debugged
        self._absence: Absence | None = None  # only while a resumed run catches up
        self._last_decision = time.monotonic()
        self._table_reader = TableReader(context.program_with_policy, self._is_table_current)
        self._kernel.read_tables_with(self._table_reader)
        self._temporary_files = None
        if context.program_with_policy.has_temporary_outputs:
            self._temporary_files = TemporaryFileRemover(self.stored_run, self._guard.ledger)

    def run(self, watcher: Watcher = lambda events: None) -> None:
        """Drives the run until it ends, is only waiting, or is interrupted. `watcher` is given each commit's events."""
        _log.info("The engine takes up run %s in %s.", self.stored_run.id, self.stored_run.database.name)
        try:
            self._clock = self._store_access.call(partial(RunClock, self.stored_run, self._kernel))
            self._store_access.call(self._clock.save)
            writer = RunWriter(self.stored_run, self._kernel, self._store_access)
            with self._catching_signals(), closing(self._dispatcher), closing(writer.journal):
                try:
                    self._drive(writer, watcher)
                except BaseException as error:
                    if isinstance(error, StoreError) and not self.interrupted_by:
                        self._stop_unadoptable_attempts()
                    else:
                        self._stop_attempts()
                    raise
                stopped = self._stop_attempts()
                if self._kernel.has_cases:
                    state = "interrupted" if self.interrupted_by or self._conflicts else "waiting"
                    due = self._kernel.idle_until
                    data: Values = {"stopped": stopped, "due": None if due == math.inf else due}
                    if costs := self._kernel.costs:
                        data["costs"] = costs
                    writer.commit([*self._pending_events, Event(self._now(), "pause", state=state, data=data)], [])
                writer.snapshot_on_exit()
                if self._conflicts:
                    raise conflict_error_in_run(self.stored_run, self._guard.ledger, self._conflicts)
        except (StoreError, FolderGone, OSError) as error:
            _log.debug("The engine cannot go on.", exc_info=True)
            raise EngineStopped(
                f"{error}; run {self.stored_run.id} has stopped, and `wfexec resume` carries it on"
            ) from None
        finally:
            self._context.lock.release()
            _log.info("The engine has left run %s.", self.stored_run.id)

    def _drive(self, writer: RunWriter, watcher: Watcher) -> None:
        inputs = self._take_over(writer) if self._kernel.has_begun else writer.take_requests()
        reuser = self._context.reuser
        if self._temporary_files:  # the last engine may have died before it had removed them
            self._temporary_files.remove(self.stored_run.events(kinds=["temporary"]))
        next_poll = time.monotonic() + _POLL
        while True:
            if self._context.policy:  # before every decision, so that a fault meets the policy as it is now
                inputs[:0] = self._policy_updates()
            if inputs or self._pending_events or (reuser and reuser.has_launches_to_decide_again):
                with reuser.deciding() if reuser else _NOTHING_TO_HOLD:
                    events, effects = self._decide(inputs, writer)
                    if events:
                        writer.commit(events, [effect for effect in effects if type(effect) is StoreCall])
                if self._temporary_files:  # first, since the next jobs may need the room
                    self._temporary_files.remove(events)
                self._dispatcher.dispatch(effects)
                watcher(events)
                writer.snapshot_if_due()
            if self._guard.is_holding:
                self._review_held_attempts()
            if self.interrupted_by or self._conflicts:
                return
            if self._may_leave():
                if not (inputs := writer.take_requests()):
                    return
                continue
            inputs = self._await_debugged_inputs(self._held_reports) if self._held_reports else self._await_inputs()
            if time.monotonic() >= next_poll or self._kernel.is_paused:
                inputs += writer.take_requests()
                next_poll = time.monotonic() + _POLL

    def _review_held_attempts(self) -> None:
        """Releases the attempts that the integrity guard no longer holds, and notes conflicts that stop the run."""
        launches, reports = self._guard.release()
        self._dispatcher.dispatch(list(launches))
        self._reused_reports += reports
        if not self._reused_reports and (conflicts := self._guard.lasting_conflicts()):
            self._conflicts = conflicts
            cause = str(conflict_error(self.stored_run, self._guard.ledger, conflicts)).partition("\n")[0]
            note = Event(self._now(), "files", data={"conflicts": conflicts})
            if changes := self._guard.changes_of_held_reports():
                note.data["lasting"] = changes
            self._guard.ledger.add(note)
            self._pending_events += [
                note,
                Event(self._now(), "warning", data={"message": f"the run was stopped, since {cause}"}),
            ]

    def _take_over(self, writer: RunWriter) -> list[Input]:
        """Returns the first inputs of a resumed run, its lost attempts and `Resumed`, and prepares the rest."""
        ended = set[int]()
        if self._kernel.is_debugged:
            self._held_reports = HeldReports(self._kernel)
            self._store_access.call(partial(self._held_reports.restore, self.stored_run))
            ended = self._held_reports.ended_attempts
        found = self._dispatcher.adopt(
            [launch for launch in self._kernel.attempts_in_flight if launch.key not in ended]
        )
        if adopted := self._dispatcher.running:
            self._pending_events.append(Event(self._now(), "adopt", data={"keys": adopted}))
        requests = writer.take_requests()
        now = self._now()
        origin = system.steady_time() - now
        news: list[tuple[float, Input]] = [
            (round(past.time - origin, 6), past.news) for past in found if type(past.news) is not Lost
        ]
        self._absence = Absence(self._kernel, news, requests, now)
        lost = [past.news for past in found if type(past.news) is Lost]
        return [*lost, Resumed(self._context.retries, editions.LATEST)]

    def _may_leave(self) -> bool:
        if self._held_reports and self._kernel.is_paused:
            is_working = self._dispatcher.running or self._reused_reports or self._kernel.needs_this_engine
            has_waited = time.monotonic() - self._last_decision >= self.pause_timeout
            return has_waited and not is_working and self._held_reports.outlive_engine
        until = self._kernel.idle_until
        if until is None or self._reused_reports:
            return False
        return until - self._now() > self.idle_timeout if self._kernel.awaits_answer_or_signal else until == math.inf

    def _policy_updates(self) -> list[Input]:
        """Returns an `UpdatePolicy` if the policy file has changed, and notes a warning if its new text has errors."""
        assert self._context.policy
        try:
            program_with_policy = self._context.policy.revised()
        except InvalidWorkflow as error:
            first = next(problem for problem in error.problems if problem.severity == "error")
            message = f"the policy's new text is not used, and the last good one stays: {first.in_one_line()}"
            self._pending_events.append(Event(self._now(), "warning", data={"message": message}))
            return []
        if program_with_policy is None:
            return []
        self._dispatcher.revise(program_with_policy)
        self._sites |= program_with_policy.sites
        return [policy_update_for(program_with_policy)]

    def _decide(self, inputs: list[Input], writer: RunWriter) -> tuple[list[Event], list[Effect]]:
        """Steps the kernel through the inputs, and returns the events to commit and the effects to dispatch."""
        now = self._now()
        reuser = self._context.reuser
        reused = self._reused_reports
        events = self._pending_events
        self._pending_events = []
        effects: list[Effect] = []
        if reuser and reuser.has_launches_to_decide_again:
            effects, reuse_events, reused_reports = reuser.decide_again(now)
            events += reuse_events
            inputs += reused_reports
        for arrived in inputs:
            came_at = self._absence.time if self._absence else now
            is_held = self._held_reports and self._held_reports.holds(arrived, came_at, now, events)
            if not is_held and (message := self._guard.admit(arrived)) is not None:
                if type(message) is Finished:
                    writer.note_report(message)
                new_events, new_effects = self._kernel.step(now, message)
                for read in self._table_reader.take_reads():  # first, so that a replay has it when it is asked for
                    events += Event(now, "input", data=wire.to_json(read)), *self._guard.note_table(now, read.path)
                events.append(Event(now, "input", data=wire.to_json(message)))
                if self._kernel.is_debugged:
                    self._held_reports = self._held_reports or HeldReports(self._kernel)
                    self._held_reports.note(new_effects)
                    self._last_decision = time.monotonic()
                new_events += self._guard.note(now, message, new_events)
                events += new_events
                new_effects = self._guard.prepare(new_effects, reused)
                if reuser:
                    new_effects, reuse_events, reused_reports = reuser.intercept(message, new_events, new_effects)
                    events += reuse_events
                    reused += reused_reports
                while reused and len(inputs) < _REUSES_AT_ONCE:
                    inputs.append(reused.popleft())
                effects += new_effects
                if self._absence:
                    self._absence.note(new_effects)
            if self._kernel.is_catching_up and arrived is inputs[-1]:
                inputs.append(self._absence.next_input() if self._absence else Tick())
        self._absence = None
        return events, effects

    def _await_debugged_inputs(self, held_reports: HeldReports) -> list[Input]:
        if released := held_reports.release(self._now()):
            return released
        wake_time = held_reports.wake_time
        longest = _POLL if wake_time is None else min(_POLL, max(0.0, wake_time - self._now()))
        return self._await_inputs(_PAUSED_POLL if self._kernel.is_paused else longest)

    def _await_inputs(self, longest: float = _POLL) -> list[Input]:
        if self._reused_reports:
            return [self._reused_reports.popleft(), *self._dispatcher.wait(0)]
        wake_time = self._kernel.wake_time
        timeout = longest if wake_time is None else min(longest, max(0.0, wake_time - self._now()))
        inputs = self._dispatcher.wait(timeout)
        return inputs or ([Tick()] if wake_time is not None and wake_time <= self._now() else [])

    def _stop_attempts(self) -> list[int]:
        """Stops all running attempts, and returns their keys.

        Their reports are not journalled, since an attempt that we stopped is neither done nor failed.
        """
        stopped = self._dispatcher.running
        self._dispatcher.halt_all(system.GRACE_SECONDS)
        while self._dispatcher.running:
            self._dispatcher.wait(_POLL)
        return stopped

    def _stop_unadoptable_attempts(self) -> None:
        """Ends only the attempts that the next engine could not adopt, and would therefore start again."""
        adoptable = {launch.key for launch in self._kernel.attempts_in_flight if self._is_adoptable(launch)}
        self._dispatcher.dispatch([StopAttempt(key) for key in self._dispatcher.running if key not in adoptable])
        while not adoptable.issuperset(self._dispatcher.running):
            self._dispatcher.wait(_POLL)

    def _is_adoptable(self, launch: Launch) -> bool:
        site = self._sites.get(launch.site)
        return site is not None and (site.kind == SLURM or (site.kind == PROCESSES and needs_job_lock(launch)))

    def _is_table_current(self, path: str) -> bool:
        """Tells whether the kernel's rows of a table still hold, as they do unless the run itself has rewritten it."""
        return self._kernel.has_table(path) and not self._guard.has_rewritten_table(path)

    def _history_for(self, launch: Launch) -> str:
        return self._store_access.call(partial(self.stored_run.write_history, launch, self._context.uses_checkpoints))

    def _now(self) -> float:
        return self._clock.now()

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def interrupt(number: int, _: object) -> None:
            is_repeated = self.interrupted_by == number == signal.SIGINT
            self.interrupted_by = number
            self._dispatcher.call_soon(lambda: self._dispatcher.halt_all(0) if is_repeated else None)

        numbers = system.interrupting_signals() if threading.current_thread() is threading.main_thread() else []
        old_handlers = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in old_handlers.items():
                signal.signal(number, handler or signal.SIG_DFL)
