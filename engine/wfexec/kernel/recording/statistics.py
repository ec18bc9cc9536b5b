"""Records a simulation as plain lists of times, which `simulation/tally.py` regularly empties into sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wfexec.kernel.compiled import PASSED_OVER, CompiledRule, CompiledTask
from wfexec.kernel.faults import Fault
from wfexec.kernel.inlining import always_true, harmless, inline, pure
from wfexec.kernel.messages import STAND_IN, Phase
from wfexec.kernel.recording.recorder import Recorder
from wfexec.kernel.recording.unserved_cases import note_baulking, note_branches, note_leaving, note_service
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Case, Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Demands, Pool
from wfsl.values import Values

TIME_DIGITS = 6  # A time is a difference of two readings of the clock, and its later digits are rounding errors.
_MODEL_ERROR_KINDS = ("expression", "output")


@dataclass(eq=False, slots=True)
class TaskLog:
    """The times that have been recorded for the task at one path."""

    path: str
    shared: tuple[str, ...]  # the resources that it may ask for, and that all cases share
    joined: list[float] = field(default_factory=list)  # when each activation was enabled, or queued again
    started: list[float] = field(default_factory=list)  # pairs: when each started, and when it was enabled
    # triples, for each that has queued again: when it was enabled, and its whole wait before and after that
    waited_again: list[float] = field(default_factory=list)
    withdrawn: list[float] = field(default_factory=list)  # when each left the queue without starting, or went on
    ended: list[float] = field(default_factory=list)  # pairs: when each that had started ended, and when it started
    incidents: list[tuple[float, str]] = field(default_factory=list)  # see `TaskTally.counts`
    inner: dict[CompiledTask, TaskLog] | None = None  # the logs of the tasks inside it


@dataclass(eq=False, slots=True)
class PoolLog:
    """The times at which a resource was taken, given back and resized."""

    taken: list[float] = field(default_factory=list)  # a time for each unit
    given_back: list[float] = field(default_factory=list)
    capacities: list[float] = field(default_factory=list)  # pairs: a time, and the capacity from then on
    taken_again: list[float] = field(default_factory=list)  # those of `taken` that went to interrupted work
    blocked: list[float] = field(default_factory=list)  # pairs: a time, and the change in the units that are blocked
    down: list[float] = field(default_factory=list)  # the same for the units that are broken
    down_at_work: list[float] = field(default_factory=list)  # the same for those of them for which paused work waits
    finishing: list[float] = field(default_factory=list)  # the same for the units that work on after their shift
    on_giving_back: Callable[[], None] | None = None  # set only while some do
    has_stayed_on: bool = False  # some units have been available while they were off duty


class TraceEntry(NamedTuple):
    """One event of one activation, for a trace or for the table of events."""

    time: float
    case: int
    task: str
    activation: int
    event: str  # a state, or the kind of a repair's event
    phase: str | None
    data: Values
    variables: Values  # the inputs and the variables of its instance


class CaseEnding(NamedTuple):
    """The time and the outcome of a case's end."""

    case: Case
    time: float
    outputs: Values
    fault: Fault | None


@dataclass(eq=False, slots=True)
class SimulationLog(Recorder):
    """The recorder of one replication."""

    timed: frozenset[str] = frozenset()  # the names of the tasks that `started` and `waited` ask about
    counted: frozenset[str] = frozenset()  # the names of those that `runs` and `last` ask about
    trace: list[TraceEntry] | None = None
    notes_routes: bool = False  # a measure may ask why a case never came to some task
    on_ending: Callable[[Case, Values, Fault | None], None] | None = None
    tasks: dict[str, dict[CompiledTask, TaskLog]] = field(default_factory=dict)  # by the prefix of their paths
    # Once the measured time is over, `tasks` is for the cases that came later, and this is for those that came before.
    followed_tasks: dict[str, dict[CompiledTask, TaskLog]] = field(default_factory=dict)
    followed_cases: int = 0  # how many came before
    finished: list[float] = field(default_factory=list)  # triples: each case's end, arrival and sum of waits
    unserved: list[float] = field(default_factory=list)  # triples: each one's end, arrival, and 1 if it finished
    failed: list[CaseEnding] = field(default_factory=list)
    model_error: Fault | None = None  # the first fault that shows the model itself to be wrong

    is_simulated = True

    @inline
    def keeps_history_of(self, task: CompiledTask) -> bool:
        return task.name in self.counted or task.has_resting_guard

    # ---- Cases and instances

    @inline
    def case_ended(self, kernel: KernelState, case: Case, state: str, outputs: Values, sources: Values) -> None:
        assert case.root
        fault = case.root.fault
        if fault:
            self.failed.append(CaseEnding(case, kernel.now, outputs, fault))
        else:
            self.finished += (kernel.now, case.began, case.waited)
        if case.unserved_since is not None:
            self.unserved += (kernel.now, case.began, float(fault is None))
            case.unserved_at = None  # It refers to the case, and would keep it alive.
        if self.on_ending:
            self.on_ending(case, outputs, fault)
        if self.trace is None:
            case.root = case.main = None  # break the cycle, so that the case is freed without the garbage collector
            if case.kept:
                case.kept = ()

    @inline
    def instance_opened(self, instance: Instance, parent: Activation | None) -> None:
        log = parent.log if parent else None
        logs = log.inner if log else None
        if logs is None:
            logs = self._logs_inside(instance) if parent else self.tasks.setdefault("", {})
        instance.logs = logs

    @harmless
    def _logs_inside(self, instance: Instance) -> dict[CompiledTask, TaskLog]:
        tasks = self.followed_tasks if instance.case.number < self.followed_cases else self.tasks
        logs = tasks.setdefault(instance.prefix, {})
        if instance.parent and instance.parent.log:
            instance.parent.log.inner = logs
        return logs

    def end_measured_time(self, kernel: KernelState) -> None:
        """Keeps the logs of all later cases apart from those of the cases that have arrived so far."""
        self.followed_cases = kernel.case_count
        self.followed_tasks = self.tasks
        self.tasks = {}

    @inline
    def rule_applied(self, kernel: KernelState, instance: Instance, rule: CompiledRule, branches: list[int]) -> None:
        if rule.baulking:
            note_branches(instance.case, rule.baulking, branches, kernel.now)
        if self.notes_routes and len(rule.branches) > 1:
            instance.case.choices += ((instance.flow, rule, branches),)

    @inline
    def rule_passed_over(self, kernel: KernelState, instance: Instance, rule: CompiledRule) -> None:
        if rule.baulking:
            note_branches(instance.case, rule.baulking, [PASSED_OVER], kernel.now)

    # ---- Activations

    @inline
    def enabled(self, kernel: KernelState, activation: Activation, inputs: Values, sources: Values) -> None:
        if activation.copies:
            return
        try:
            log = activation.instance.logs[activation.task]  # type: ignore[index]
        except KeyError:
            log = self._open_log(activation)
        activation.log = always_true(log)
        activation.enabled_at = kernel.now
        log.joined.append(kernel.now)
        if self.trace is not None:
            self._trace_enabling(kernel, activation, inputs)

    @harmless
    def _open_log(self, activation: Activation) -> TaskLog:
        instance = activation.instance
        assert instance.logs is not None
        names = {name: None for option in activation.task.options for name, _ in option.claims}
        shared = tuple(name for name in names if name not in dict(instance.flow.resources))
        return instance.logs.setdefault(activation.task, TaskLog(activation.path, shared))

    @inline
    def started(self, kernel: KernelState, activation: Activation) -> None:
        log = activation.log
        now = kernel.now
        case = activation.instance.case
        if log:
            activation.started_at = now
            started = log.started
            started.append(now)
            started.append(activation.enabled_at)
            self._add_wait(case, activation, now - activation.enabled_at)
            if activation.task.claims and case.unserved_since is not None:
                note_service(activation)
            if kernel.compiled.has_cancelling and activation.task.claims:
                case.served_until = math.inf
            if activation.task.name in self.timed and timing_key("started", activation.task.name) not in case.timings:
                case.timings[timing_key("started", activation.task.name)] = now - case.began

    @inline
    def entered(self, kernel: KernelState, activation: Activation, state: str) -> None:
        if self.trace is not None:
            self._trace_state(kernel, activation, state, NOTHING)

    @inline
    def ended(self, kernel: KernelState, activation: Activation, state: str) -> None:
        log = activation.log
        now = kernel.now
        phase = activation.task.states.phases[state]
        if self.notes_routes and phase != Phase.SUCCEEDED:
            gave_up = phase == Phase.FAILED and not activation.has_started
            activation.instance.case.setbacks += ((activation.task, gave_up),)
        if activation.task.baulking and phase == Phase.FAILED:
            note_baulking(activation.instance.case, activation.task.baulking, now)
        if log:
            if kernel.compiled.has_cancelling and activation.task.claims:
                _note_end_of_claim(activation, log, now, phase)
            if activation.started_at is None:
                self.withdrawn(kernel, activation)
                log.incidents.append((now, "unstarted"))
            else:
                ended = log.ended
                ended.append(now)
                ended.append(activation.started_at)
            if phase == Phase.FAILED:
                log.incidents.append((now, "failed"))
            elif phase == Phase.SUCCEEDED and kernel.compiled.has_ranks and now > activation.deadline:
                log.incidents.append((now, "late"))
        if self.trace is not None:
            is_success = phase == Phase.SUCCEEDED and activation.outputs
            self._trace_state(
                kernel, activation, state, {"outputs": activation.outputs} if is_success else activation.outputs
            )

    def left_unserved(self, kernel: KernelState, activation: Activation, fault: Fault) -> None:
        if activation.log:
            activation.log.incidents.append((kernel.now, "abandoned" if fault.kind == "abandoned" else "turned_away"))
        note_leaving(activation, kernel.now)
        activation.record("left unserved", {"kind": fault.kind})

    def served(self, kernel: KernelState, members: Sequence[Activation], demands: Demands) -> None:
        if self.trace is None:
            return
        task = members[0].task
        data: Values = {"resources": [pool.name for pool, _ in demands]} if len(task.options) > 1 else {}
        if task.batch:
            data["batch"] = len(members)
        for member in members if data else ():
            member.record("served", data)

    def setting_up(self, activation: Activation, seconds: float) -> None:
        for member in activation.batch.members if activation.batch else [activation]:
            member.record("set-up", {"takes": seconds})

    def blocking_changed(self, activation: Activation, is_blocked: bool) -> None:
        activation.record("blocked" if is_blocked else "unblocked", NOTHING)

    def held_back(self, activation: Activation, blocking: Activation) -> None:
        activation.record("held back", {"at": blocking.id})

    def interrupted(self, kernel: KernelState, activation: Activation, cause: str) -> None:
        assert activation.interruption
        is_queued = activation.interruption.is_queued
        activation.record("interrupted", {"cause": cause, "queued": is_queued})
        if log := activation.log:
            log.incidents.append((kernel.now, "interrupted"))
            if is_queued:
                log.joined.append(kernel.now)

    def interruption_ended(self, kernel: KernelState, activation: Activation) -> None:
        assert activation.interruption
        activation.record("interruption ended", NOTHING)
        if activation.log and activation.interruption.is_queued:
            assert activation.started_at is not None
            wait = kernel.now - activation.interruption.since
            activation.log.withdrawn.append(kernel.now)
            self._add_wait(activation.instance.case, activation, wait)
            # It counts as having started that much later, which moves the time from its duration to its wait.
            before = activation.started_at - activation.enabled_at
            activation.started_at += wait
            after = activation.started_at - activation.enabled_at
            activation.log.waited_again += (activation.enabled_at, before, after)

    def set_aside(self, kernel: KernelState, activation: Activation) -> None:
        if activation.log and activation.started_at is None and not activation.is_set_aside:
            activation.is_set_aside = True
            activation.log.withdrawn.append(kernel.now)
            self._add_wait(activation.instance.case, activation, kernel.now - activation.enabled_at)

    def queued_again(self, kernel: KernelState, activation: Activation) -> None:
        if activation.log and activation.is_set_aside:
            activation.is_set_aside = False
            activation.enabled_at = kernel.now
            activation.log.joined.append(kernel.now)

    def withdrawn(self, kernel: KernelState, activation: Activation) -> None:
        if activation.log and activation.started_at is None:
            self.set_aside(kernel, activation)
            activation.log = None

    @inline
    def _add_wait(self, case: Case, activation: Activation, wait: float) -> None:
        case.waited += wait
        if activation.task.name in self.timed:
            key = timing_key("waited", activation.task.name)
            case.timings[key] = case.timings.get(key, 0.0) + wait

    @inline
    def faulted(self, activation: Activation, fault: Fault) -> None:
        if fault.kind in _MODEL_ERROR_KINDS and activation.stand_in and fault.site != STAND_IN:
            self.model_error = self.model_error or fault.of_task(fault.task or activation.path)

    @inline
    def note(self, kernel: KernelState, activation: Activation, kind: str, data: Values, phase: str | None) -> None:
        if self.trace is not None:
            self._trace(kernel, activation, kind, None, data)

    @property
    @inline
    def takes_notes(self) -> bool:
        return self.trace is not None

    def _trace_enabling(self, kernel: KernelState, activation: Activation, inputs: Values) -> None:
        data: Values = {"inputs": inputs} if inputs else {}
        if activation.address != activation.path:
            data["path"] = activation.address
        self._trace_state(kernel, activation, activation.state, data)

    def _trace_state(self, kernel: KernelState, activation: Activation, state: str, data: Values) -> None:
        self._trace(kernel, activation, state, activation.task.states.phases[state], data)

    def _trace(self, kernel: KernelState, activation: Activation, event: str, phase: str | None, data: Values) -> None:
        if self.trace is not None and not activation.copies:
            case = activation.instance.case.number
            variables = activation.instance.values  # a `set` replaces this dictionary, so it needs no copy
            self.trace.append(
                TraceEntry(kernel.now, case, activation.path, activation.id, event, phase, data, variables)
            )

    # ---- Resources

    @inline
    def taken(self, kernel: KernelState, pool: Pool, amount: int) -> None:
        if log := pool.log:
            _add_for_each_unit(log.taken, kernel.now, amount)

    @inline
    def given_back(self, kernel: KernelState, pool: Pool, amount: int) -> None:
        if log := pool.log:
            _add_for_each_unit(log.given_back, kernel.now, amount)
            if kernel.compiled.tracks_holders and log.on_giving_back:
                log.on_giving_back()

    def resized(self, kernel: KernelState, pool: Pool) -> None:
        if pool.log:
            pool.log.capacities += (kernel.now, pool.capacity - pool.staying)
            pool.log.has_stayed_on |= pool.staying > 0

    def taken_again(self, kernel: KernelState, pool: Pool, amount: int) -> None:
        if pool.log:
            _add_for_each_unit(pool.log.taken_again, kernel.now, amount)

    def blocked(self, kernel: KernelState, pool: Pool, change: int) -> None:
        if pool.log:
            pool.log.blocked += (kernel.now, change)

    def broke_down(self, kernel: KernelState, pool: Pool, change: int) -> None:
        if pool.log:
            pool.log.down += (kernel.now, change)

    def paused_on(self, kernel: KernelState, pool: Pool, change: int) -> None:
        if pool.log:
            pool.log.down_at_work += (kernel.now, change)


@harmless
def _note_end_of_claim(activation: Activation, log: TaskLog, now: float, phase: str) -> None:
    """Counts a task that a rule takes out of its queue as given up, unless something else has served the case since."""
    case = activation.instance.case
    if activation.started_at is not None:
        case.served_until = now
    elif phase == Phase.CANCELLED and not activation.is_set_aside and case.served_until <= activation.enabled_at < now:
        note_leaving(activation, now)
        log.incidents.append((now, "abandoned"))


@inline
def _add_for_each_unit(times: list[float], time: float, units: int) -> None:
    if units == 1:
        times.append(time)
    else:
        times.extend([time] * units)


@pure
def timing_key(function: str, task: str) -> str:
    """Returns the key in a case's `timings` that the function `started` or `waited` reads."""
    return f"{function} {task}"
