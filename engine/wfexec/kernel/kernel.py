"""The kernel's face: one input in, events and effects out."""

import math
from typing import Self

from wfexec.kernel import editions, snapshot, steps
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.core import instances, lifecycle, scheduler
from wfexec.kernel.core.agenda import next_timer
from wfexec.kernel.features import (
    answers,
    attempts,
    composition,
    explanations,
    failover,
    lost_attempts,
    monitors,
    placement,
    progress_reports,
    retry_failed,
    router,
    signals,
    system_metrics,
)
from wfexec.kernel.features.table import HOOKS
from wfexec.kernel.messages import (
    IN_WORKER,
    Answered,
    Begin,
    Cancel,
    Effect,
    Event,
    Faulted,
    FaultError,
    Finished,
    Health,
    Inject,
    Input,
    Launch,
    Lost,
    MetricRead,
    PlanFound,
    Reached,
    Resumed,
    Signalled,
    StandIn,
    Started,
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
    """The same inputs at the same times always give the same events and effects."""

    def __init__(self, kernel: KernelState) -> None:
        self._state = kernel

    @classmethod
    def new(
        cls,
        plan: CompiledProgram,
        *,
        seed: int = 0,
        jobs: int = 1,
        epoch: float = 0.0,
        workspace: str = "/",
        site: str = "processes",
        edition: int = editions.LATEST,
    ) -> Self:
        kernel = new_kernel_state(plan, seed, jobs, epoch, workspace, site)
        kernel.edition = edition
        return cls(kernel)

    @classmethod
    def restore(cls, plan: CompiledProgram, saved: Values, workspace: str | None = None) -> Self:
        kernel = snapshot.read(saved, plan)
        kernel.hooks = HOOKS
        kernel.recorder = _JOURNAL
        kernel.workspace = workspace or kernel.workspace
        return cls(kernel)

    def snapshot(self) -> Values:
        return snapshot.write(self._state)

    @property
    def now(self) -> float:
        return self._state.now

    @property
    def home(self) -> str:
        """The run's own site or group."""
        return self._state.site

    @property
    def has_cases(self) -> bool:
        """Whether any has begun and not ended."""
        return bool(self._state.cases)

    @property
    def wake_time(self) -> float | None:
        """When the kernel next wants a `Tick`."""
        kernel = self._state
        due = kernel.now if kernel.entries or kernel.reviews or kernel.agenda else next_timer(kernel)
        look = monitors.next_look(kernel) if kernel.monitor_states else None
        return due if look is None else look if due is None else min(due, look)

    @property
    def idle_until(self) -> float | None:
        """Until when it needs no process, unless a person or a signal comes: perhaps for ever. None if it is busy."""
        kernel = self._state
        if kernel.attempts or kernel.entries or kernel.reviews or kernel.agenda:
            return None
        if kernel.cases and (
            kernel.open_requests or any(one.name == IN_WORKER for one in kernel.transactions.values())
        ):
            return None
        due = self.wake_time if kernel.policy.can_signal else next_timer(kernel)
        return math.inf if due is None else due

    @property
    def awaits_outsiders(self) -> bool:
        """Whether a person's answer or a signal would move it on."""
        kernel = self._state
        return any(kernel.questions or case.waiters or case.listeners for case in kernel.cases.values())

    @property
    def has_timeouts(self) -> bool:
        """Whether any of its timers is a timeout."""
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
        """Whether its failed case has a task to try again."""
        return self._state.last_failed is not None and retry_failed.can_retry(self._state.last_failed)

    @property
    def unanswered(self) -> list[Launch]:
        return [attempt.launch for attempt in self._state.attempts.values()]

    @property
    def size(self) -> int:
        """Roughly what a snapshot would cost."""
        kernel = self._state
        return kernel.live_count + sum(len(flow.tasks) for flow in kernel.flows.values())

    @property
    def is_catching_up(self) -> bool:
        return self._state.is_catching_up

    @property
    def costs(self) -> dict[str, float]:
        """By site, so far."""
        return self._state.bill

    def has_transaction(self, key: int) -> bool:
        return key in self._state.transactions

    @property
    def policy_update(self) -> UpdatePolicy | None:
        """The separate policy that holds."""
        return next(reversed(self._state.policy_updates), None)

    def waiter_for(self, signal: str) -> int | None:
        """The activation that would take it."""
        return next((id for case in self._state.cases.values() for id in case.waiters.get(signal, ())), None)

    def awaits_signal(self, name: str) -> bool:
        """Whether a task, a rule or a plan's branch would hear it."""
        cases = self._state.cases.values()
        is_awaited = any(name in case.waiters or name in case.listeners for case in cases)
        return is_awaited or (bool(cases) and name in signals.overheard(self._state))

    def waits_of(self, path: str) -> list[str]:
        kernel = self._state
        cases = kernel.cases.values() or filter(None, [kernel.last_failed])
        return [reason for case in cases for reason in explanations.waits_of(case, path)]

    def step(self, now: float, message: Input) -> tuple[list[Event], list[Effect]]:
        kernel = self._state
        kernel.now = max(kernel.now, now)
        # What has happened in an engine's absence comes before the timers that have come due since.
        kernel.is_catching_up = type(message) in (Resumed, Lost) or (
            kernel.is_catching_up and type(message) is not Tick
        )
        kernel.horizon = -1.0 if kernel.is_catching_up or type(message) in (UpdatePolicy, Cancel) else kernel.now
        if (type(message) is Answered or type(message) is Signalled) and message.at is not None:
            kernel.horizon = min(kernel.now, message.at)
            scheduler.run(kernel)
        _take(kernel, message)
        scheduler.run(kernel)
        result = kernel.events, kernel.effects
        kernel.events, kernel.effects = [], []
        return result


def new_kernel_state(
    plan: CompiledProgram,
    seed: int,
    jobs: int = 1,
    epoch: float = 0.0,
    workspace: str = "/",
    site: str = "processes",
    recorder: Recorder = _JOURNAL,
) -> KernelState:
    return KernelState(
        plan=plan,
        hooks=HOOKS,
        recorder=recorder,
        seed=seed,
        epoch=epoch,
        workspace=workspace,
        jobs=Pool("a job slot", jobs, jobs),
        site=site,
        policy=plan.policy,
        policies=[plan.policy],
        flows=plan.flows | plan.policy.flows,
    )


def _take(kernel: KernelState, message: Input) -> None:
    match message:
        case Faulted() if message.is_stranded:
            failover.take_stranded(kernel, message)
        case Finished() | Faulted():
            attempts.reported(kernel, message)
        case Started():
            attempts.started(kernel, message.key)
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
            progress_reports.reached(kernel, message)
        case MetricRead():
            system_metrics.answered(kernel, message)
        case PlanFound():
            composition.take(kernel, message)
        case Answered():
            answers.take(kernel, message)
        case Lost():
            lost_attempts.lose(kernel, message)
        case Health():
            failover.take_health(kernel, message)
        case Resumed():
            kernel.edition = max(kernel.edition, message.edition)
            lost_attempts.resume(kernel)
            if message.retries:
                retry_failed.retry_case(kernel)
        case Inject():
            kernel.injections.append(message)
        case StandIn():
            kernel.stand_ins, kernel.speed = message, message.speed
        case UpdatePolicy():
            _update_policy(kernel, message)


def _update_policy(kernel: KernelState, update: UpdatePolicy) -> None:
    before, policy = kernel.policy.sites, kernel.plan.updated_policy(update.path, update.sources)
    kernel.policy, after = policy, policy.sites
    kernel.down = {
        name: None
        for name in kernel.down
        if name in after.keys() & before and after[name].reaches_the_same_as(before[name])
    }
    placement.recount_shares(kernel)
    placement.reseat(kernel)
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
    composition.reconsider(kernel)
    for activation in [one for one in kernel.questions.values() if one.is_asked_to_repair]:
        router.reconsider(kernel, activation)
