"""The kernel's interface for a run. It takes one input at a time, and returns events and effects."""

import math
from collections.abc import Callable
from typing import Self

from wfexec.kernel import editions, snapshot, steps
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.core import instances, lifecycle, scheduler
from wfexec.kernel.core.agenda import next_timer
from wfexec.kernel.faults import FaultError
from wfexec.kernel.features import (
    absences,
    answers,
    attempts,
    composition,
    debugging,
    failover,
    lost_attempts,
    monitors,
    placement,
    progress_reports,
    retry_failed,
    router,
    signals,
    stuck_messages,
    system_metrics,
    temporary_files,
)
from wfexec.kernel.features.table import HOOKS
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    IN_WORKER,
    Answered,
    Begin,
    Cancel,
    Continue,
    Effect,
    Elapsed,
    Event,
    Faulted,
    Finished,
    Health,
    Inject,
    Input,
    Lost,
    MetricRead,
    PauseNow,
    PlanFound,
    Reached,
    Resumed,
    SetBreakpoints,
    SetOptions,
    Signalled,
    StandIn,
    Started,
    TableRead,
    Tick,
    UpdatePolicy,
)
from wfexec.kernel.recording.journal import JournalRecorder
from wfexec.kernel.recording.recorder import Recorder
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool
from wfsl.values import Values

_JOURNAL = JournalRecorder()


class Kernel:
    """A deterministic state machine: the same inputs at the same times always give the same events and effects."""

    def __init__(self, kernel: KernelState) -> None:
        self._state = kernel

    @classmethod
    def new(
        cls,
        compiled: CompiledProgram,
        *,
        seed: int = 0,
        jobs: int = 1,
        epoch: float = 0.0,
        workspace: str = "/",
        site: str = "processes",
        edition: int = editions.LATEST,
    ) -> Self:
        kernel = new_kernel_state(compiled, seed, jobs, epoch, workspace, site)
        kernel.edition = edition
        return cls(kernel)

    @classmethod
    def restore(cls, compiled: CompiledProgram, saved: Values, workspace: str | None = None) -> Self:
        kernel = snapshot.read(saved, compiled)
        kernel.hooks = HOOKS
        kernel.recorder = debugging.RECORDER if kernel.debugger else _JOURNAL
        kernel.workspace = workspace or kernel.workspace
        return cls(kernel)

    def snapshot(self) -> Values:
        return snapshot.write(self._state)

    def read_tables_with(self, reader: Callable[[str], TableRead | None]) -> None:
        """Gives the kernel its way to files for `table(…)`. The caller must journal what the reader returns."""
        self._state.table_reader = reader

    def has_table(self, path: str) -> bool:
        return path in self._state.tables and not self._state.tables[path].problem

    @property
    def now(self) -> float:
        return self._state.now + self.paused_time

    @property
    def is_debugged(self) -> bool:
        """Tells whether the run has been given breakpoints or has been paused."""
        return self._state.debugger is not None

    @property
    def is_paused(self) -> bool:
        return self._state.is_paused

    @property
    def paused_time(self) -> float:
        """The seconds by which pauses have put the workflow's clock behind the run's, as of the latest step."""
        return self._state.debugger.paused_time if self._state.debugger else 0.0

    @property
    def home(self) -> str:
        """The site or group of the tasks that name none."""
        return self._state.site

    @property
    def has_cases(self) -> bool:
        """Tells whether some case has begun and not ended."""
        return bool(self._state.cases)

    @property
    def wake_time(self) -> float | None:
        """The time at which the kernel next needs a `Tick`, or None if it needs none."""
        kernel = self._state
        if kernel.is_paused:
            return None
        due = kernel.now if kernel.entries or kernel.reviews or kernel.agenda else next_timer(kernel)
        poll_time = monitors.next_poll_time(kernel) if kernel.monitor_states else None
        if poll_time is not None and (due is None or poll_time < due):
            due = poll_time
        return due + kernel.debugger.paused_time if kernel.debugger and due is not None else due

    @property
    def next_timer_time(self) -> float | None:
        """The time at which the earliest timer is due, or None if none is set or the run is paused."""
        due = None if self._state.is_paused else next_timer(self._state)
        return None if due is None else due + self.paused_time

    @property
    def idle_until(self) -> float | None:
        """The time until which the run needs no process, unless an answer or a signal comes.

        It is infinite if nothing is due, and None if the kernel is busy.
        """
        kernel = self._state
        if kernel.attempts or self.needs_this_engine:
            return None
        if kernel.is_paused:
            return math.inf
        if kernel.entries or kernel.reviews or kernel.agenda:
            return None
        if kernel.policy.can_signal:
            return math.inf if (wake_time := self.wake_time) is None else wake_time
        return math.inf if (due := next_timer(kernel)) is None else due + self.paused_time

    @property
    def needs_this_engine(self) -> bool:
        """Tells whether a request or a pending transaction would be lost with the engine's process."""
        kernel = self._state
        return bool(kernel.cases) and bool(
            kernel.open_requests or any(one.name == IN_WORKER for one in kernel.transactions.values())
        )

    @property
    def waits_for_time(self) -> bool:
        """Tells whether a timer is set for anything but a timeout or patience, such as a `wait` or a delay."""
        timers = (scheduled for _, _, scheduled in self._state.timers if scheduled.subject is not None)
        return any(timer.step not in (steps.TIME_OUT, steps.GIVE_UP) for timer in timers)

    @property
    def awaits_answer_or_signal(self) -> bool:
        """Tells whether a person's answer or a signal would let the run go on."""
        return any(self._state.questions or case.waiters or case.listeners for case in self._state.cases.values())

    @property
    def has_timeouts(self) -> bool:
        """Tells whether a timer is set for some task's timeout or patience."""
        timers = (scheduled for _, _, scheduled in self._state.timers if scheduled.subject is not None)
        return any(timer.step in (steps.TIME_OUT, steps.GIVE_UP) for timer in timers)

    @property
    def has_begun(self) -> bool:
        return self._state.case_count > 0

    @property
    def has_failed(self) -> bool:
        return self._state.last_failed is not None

    @property
    def can_retry(self) -> bool:
        """Tells whether the case has failed, and has a task that can be tried again."""
        return self._state.last_failed is not None and retry_failed.can_retry(self._state.last_failed)

    @property
    def attempts_in_flight(self) -> list[Launch]:
        """The launches of the attempts that have not reported yet."""
        return [attempt.launch for attempt in self._state.attempts.values()]

    @property
    def size(self) -> int:
        """A rough measure of what a snapshot would cost."""
        return self._state.live_count + sum(len(flow.tasks) for flow in self._state.flows.values())

    @property
    def is_catching_up(self) -> bool:
        return self._state.is_catching_up

    @property
    def costs(self) -> dict[str, float]:
        """The cost so far at each site."""
        return self._state.reported_costs

    def files_read_only_by_launched_work(self) -> list[str]:
        """Returns the temporary files that nothing will read but the attempts which have been launched."""
        return list(temporary_files.read_only_by_launched_work(self._state))

    def has_transaction(self, key: int) -> bool:
        return key in self._state.transactions

    @property
    def policy_update(self) -> UpdatePolicy | None:
        """The latest update from a policy file, if there has been one."""
        return next(reversed(self._state.policy_updates), None)

    def waiter_for(self, signal: str) -> int | None:
        """Returns the id of the activation that would take this signal, if any."""
        return next((id for case in self._state.cases.values() for id in case.waiters.get(signal, ())), None)

    def awaits_signal(self, name: str) -> bool:
        """Tells whether a task, a rule or a fallback branch would react to this signal."""
        cases = self._state.cases.values()
        is_awaited = any(name in case.waiters or name in case.listeners for case in cases)
        return is_awaited or (bool(cases) and name in signals.branch_signals(self._state))

    def waits_of(self, path: str) -> list[str]:
        """Says in words what the task at this path is waiting for."""
        cases = self._state.cases.values() or filter(None, [self._state.last_failed])
        return [reason for case in cases for reason in stuck_messages.waits_of(case, path)]

    def step(self, now: float, message: Input) -> tuple[list[Event], list[Effect]]:
        """Handles one input, takes the steps that are then due, and returns their events and effects."""
        kernel = self._state
        if type(message) is TableRead:  # it was read during the next step, so it must set nothing in motion
            kernel.tables[message.path] = message
            return [], []
        has_caught_up = kernel.is_catching_up and type(message) is Tick
        if kernel.is_catching_up or type(message) in (Resumed, Lost):
            kernel.is_catching_up = type(message) is not Tick
            absences.before_step(kernel, message)
        happened_at = _time_of(message)
        if kernel.serial_before_absence is None:
            debugger = kernel.debugger
            kernel.now = max(kernel.now, debugging.before_step(kernel, debugger, now, message) if debugger else now)
        elif happened_at is not None:
            kernel.now = max(kernel.now, min(now, happened_at))
        if happened_at is not None:
            kernel.horizon = min(kernel.now, happened_at - self.paused_time)
            scheduler.run(kernel)
        elif type(message) in (Resumed, Lost, UpdatePolicy, Cancel):
            kernel.horizon = -1.0
        elif not kernel.is_catching_up:
            kernel.horizon = kernel.now
        elif kernel.edition < editions.ABSENCES_ARE_RETRACED:  # otherwise the last `Elapsed` still holds
            kernel.horizon = -1.0
        if has_caught_up:
            retry_failed.retry_reopened(kernel)
        _handle_input(kernel, message)
        scheduler.run(kernel)
        if kernel.serial_before_absence is not None:
            absences.after_step(kernel, kernel.serial_before_absence, now)
        if kernel.debugger:
            debugging.after_step(kernel, kernel.debugger, now)
        result = kernel.events, kernel.effects
        kernel.events = []
        kernel.effects = []
        return result


def new_kernel_state(
    compiled: CompiledProgram,
    seed: int,
    jobs: int = 1,
    epoch: float = 0.0,
    workspace: str = "/",
    site: str = "processes",
    recorder: Recorder = _JOURNAL,
) -> KernelState:
    """Returns the state of a kernel in which no case has begun."""
    return KernelState(
        compiled=compiled,
        hooks=HOOKS,
        recorder=recorder,
        seed=seed,
        epoch=epoch,
        workspace=workspace,
        jobs=Pool("a job slot", jobs, jobs),
        site=site,
        policy=compiled.policy,
        policies=[compiled.policy],
        flows=compiled.flows | compiled.policy.flows,
    )


def _time_of(message: Input) -> float | None:
    """Returns the run's time at which an input really happened, if it says so."""
    if type(message) is Answered or type(message) is Signalled:
        return message.at
    return message.until if type(message) is Elapsed else None


def _handle_input(kernel: KernelState, message: Input) -> None:
    match message:
        case Faulted() if message.is_stranded:
            failover.handle_stranded(kernel, message)
        case Finished() | Faulted():
            attempts.handle_report(kernel, message)
        case Started():
            attempts.handle_started(kernel, message.key)
        case Begin():
            kernel.edition = max(kernel.edition, message.edition)
            instances.begin_case(kernel, (kernel.flows[message.workflow], message.inputs))
        case Signalled() if message.case in kernel.cases:
            signals.send(kernel, kernel.cases[message.case], message.name, message.fields)
        case Signalled():
            signals.warn_of_late(kernel, message)
        case Cancel() if message.case in kernel.cases:
            instances.cancel_case(kernel, kernel.cases[message.case])
        case Reached():
            progress_reports.handle_reached(kernel, message)
        case MetricRead():
            system_metrics.handle_reading(kernel, message)
        case PlanFound():
            composition.handle_plans(kernel, message)
        case Answered():
            answers.handle_answer(kernel, message)
        case Lost():
            lost_attempts.handle_lost(kernel, message)
        case Health():
            failover.handle_health(kernel, message)
        case Resumed():
            _resume(kernel, message)
        case Inject():
            kernel.injections.append(message)
        case SetOptions():
            kernel.options = message
        case StandIn():
            kernel.stand_ins = message
            kernel.speed = message.speed
        case UpdatePolicy():
            _update_policy(kernel, message)
        case SetBreakpoints() | PauseNow() | Continue():
            debugging.handle_input(kernel, message)


def _resume(kernel: KernelState, message: Resumed) -> None:
    kernel.edition = max(kernel.edition, message.edition)
    lost_attempts.resume(kernel)
    if message.retries:
        retry_failed.retry_case(kernel)


def _update_policy(kernel: KernelState, update: UpdatePolicy) -> None:
    old_sites = kernel.policy.sites
    policy = kernel.compiled.updated_policy(update.path, update.sources)
    kernel.policy = policy
    kernel.down = {
        name: None
        for name in kernel.down
        if name in policy.sites.keys() & old_sites and policy.sites[name].reaches_the_same_as(old_sites[name])
    }
    placement.recount_shares(kernel)
    placement.refresh_slots(kernel)
    kernel.policies.append(policy)
    kernel.policy_updates.append(update)
    kernel.flows = kernel.flows | policy.flows
    kernel.events.append(Event(kernel.now, "policy", data={"path": update.path, "version": len(kernel.policy_updates)}))
    for root in (case.root for case in kernel.cases.values() if case.root):
        try:
            instances.provide_resources(kernel, root)
        except FaultError as error:
            lifecycle.fail_instance(kernel, root, error.fault)
    monitors.start(kernel)
    composition.replan_all(kernel)
    for activation in [one for one in kernel.questions.values() if one.is_asked_to_repair]:
        router.reconsider(kernel, activation)
