"""The kernel's face: one input in, events and effects out."""

import math
from collections.abc import Callable
from heapq import heappop
from typing import Any, Self

from wfexec.kernel import (
    answers,
    attempts,
    composing,
    copies,
    editions,
    explain,
    failover,
    gauges,
    instances,
    lifecycle,
    milestones,
    monitors,
    placing,
    pledges,
    queues,
    reservations,
    resuming,
    reviving,
    router,
    rules,
    signals,
    snapshot,
    starting,
    working,
)
from wfexec.kernel.agenda import Step, next_timer
from wfexec.kernel.messages import (
    IN_WORKER,
    Amend,
    Answered,
    Begin,
    Cancel,
    Devised,
    Effect,
    Event,
    Faulted,
    Faulty,
    Finished,
    Health,
    Inject,
    Input,
    Launch,
    Lost,
    Measured,
    Reached,
    Resumed,
    Signalled,
    StandIn,
    Started,
    Tick,
)
from wfexec.kernel.plan import Plan
from wfexec.kernel.state import Activation, Appointment, Pool, World
from wfsl.values import Values

# A loop of tasks that take no time would never let go, so a step ends after this many and asks for a `Tick`.
_STEPS_AT_ONCE = 2_000


class Kernel:
    """The same inputs at the same times always give the same events and effects."""

    def __init__(self, world: World) -> None:
        self._world = world

    @classmethod
    def new(
        cls,
        plan: Plan,
        *,
        seed: int = 0,
        jobs: int = 1,
        epoch: float = 0.0,
        workspace: str = "/",
        site: str = "processes",
        edition: int = editions.LATEST,
    ) -> Self:
        world = new_world(plan, seed, jobs, epoch, workspace, site)
        world.edition = edition
        return cls(world)

    @classmethod
    def restore(cls, plan: Plan, saved: Values, workspace: str | None = None) -> Self:
        world = snapshot.read(saved, plan)
        world.workspace = workspace or world.workspace
        return cls(world)

    def snapshot(self) -> Values:
        return snapshot.write(self._world)

    @property
    def now(self) -> float:
        return self._world.now

    @property
    def home(self) -> str:
        """The run's own site or group."""
        return self._world.site

    @property
    def has_cases(self) -> bool:
        """Whether any has begun and not ended."""
        return bool(self._world.cases)

    @property
    def wake_time(self) -> float | None:
        """When the kernel next wants a `Tick`."""
        world = self._world
        due = world.now if world.entries or world.reviews or world.agenda else next_timer(world)
        look = monitors.next_look(world) if world.watches else None
        return due if look is None else look if due is None else min(due, look)

    @property
    def idle_until(self) -> float | None:
        """Until when it needs no process, unless a person or a signal comes: perhaps for ever. None if it is busy."""
        world = self._world
        if world.attempts or world.entries or world.reviews or world.agenda:
            return None
        if world.cases and (world.inquiries or any(one.name == IN_WORKER for one in world.pledges.values())):
            return None
        due = self.wake_time if world.policy.can_signal else next_timer(world)
        return math.inf if due is None else due

    @property
    def awaits_outsiders(self) -> bool:
        """Whether a person's answer or a signal would move it on."""
        world = self._world
        return any(world.questions or case.waiters or case.listeners for case in world.cases.values())

    @property
    def has_timeouts(self) -> bool:
        """Whether any of its timers is a timeout."""
        timers = (appointment for _, _, appointment in self._world.timers if appointment.subject is not None)
        return any(timer.step in (Step.TIME_OUT, Step.GIVE_UP) for timer in timers)

    @property
    def has_begun(self) -> bool:
        return self._world.case_count > 0

    @property
    def has_failed(self) -> bool:
        return self._world.last_failed is not None

    @property
    def can_revive(self) -> bool:
        """Whether its failed case has a task to try again."""
        return self._world.last_failed is not None and reviving.can_revive(self._world.last_failed)

    @property
    def unanswered(self) -> list[Launch]:
        return [attempt.launch for attempt in self._world.attempts.values()]

    @property
    def size(self) -> int:
        """Roughly what a snapshot would cost."""
        world = self._world
        return world.live_count + sum(len(flow.tasks) for flow in world.flows.values())

    @property
    def is_catching_up(self) -> bool:
        return self._world.is_catching_up

    @property
    def costs(self) -> dict[str, float]:
        """By site, so far."""
        return self._world.bill

    def has_pledge(self, key: int) -> bool:
        return key in self._world.pledges

    @property
    def amendment(self) -> Amend | None:
        """The separate policy that holds."""
        return next(reversed(self._world.amendments), None)

    def waiter_for(self, signal: str) -> int | None:
        """The activation that would take it."""
        return next((id for case in self._world.cases.values() for id in case.waiters.get(signal, ())), None)

    def awaits_signal(self, name: str) -> bool:
        """Whether a task, a rule or a plan's branch would hear it."""
        cases = self._world.cases.values()
        is_awaited = any(name in case.waiters or name in case.listeners for case in cases)
        return is_awaited or (bool(cases) and name in signals.overheard(self._world))

    def waits_of(self, path: str) -> list[str]:
        world = self._world
        cases = world.cases.values() or filter(None, [world.last_failed])
        return [reason for case in cases for reason in explain.waits_of(case, path)]

    def step(self, now: float, message: Input) -> tuple[list[Event], list[Effect]]:
        world = self._world
        world.now = max(world.now, now)
        # What has happened in an engine's absence comes before the timers that have come due since.
        world.is_catching_up = type(message) in (Resumed, Lost) or (world.is_catching_up and type(message) is not Tick)
        world.horizon = -1.0 if world.is_catching_up or type(message) in (Amend, Cancel) else world.now
        if (type(message) is Answered or type(message) is Signalled) and message.at is not None:
            world.horizon = min(world.now, message.at)
            run(world)
        _take(world, message)
        run(world)
        result = world.events, world.effects
        world.events, world.effects = [], []
        return result


def new_world(
    plan: Plan, seed: int, jobs: int = 1, epoch: float = 0.0, workspace: str = "/", site: str = "processes"
) -> World:
    slots = Pool("a job slot", jobs, jobs)
    flows = plan.flows | plan.policy.flows
    return World(plan, seed, epoch, workspace, slots, site, plan.policy, [plan.policy], flows, editions.LATEST)


def _take(world: World, message: Input) -> None:
    match message:
        case Faulted() if message.is_stranded:
            failover.take_stranded(world, message)
        case Finished() | Faulted():
            attempts.reported(world, message)
        case Started():
            attempts.started(world, message.key)
        case Begin():
            _adopt_edition(world, message.edition)
            instances.begin_case(world, message.workflow, message.inputs)
        case Signalled() if message.case in world.cases:
            signals.send(world, world.cases[message.case], message.name, message.fields)
        case Signalled():
            signals.warn_of_late(world, message)
        case Cancel() if message.case in world.cases:
            instances.cancel_case(world, world.cases[message.case])
        case Reached():
            milestones.reached(world, message)
        case Measured():
            gauges.answered(world, message)
        case Devised():
            composing.take(world, message)
        case Answered():
            answers.take(world, message)
        case Lost():
            resuming.lose(world, message)
        case Health():
            failover.take_health(world, message)
        case Resumed():
            _adopt_edition(world, message.edition)
            resuming.resume(world)
            if message.retries:
                reviving.revive_case(world)
        case Inject():
            world.injections.append(message)
        case StandIn():
            world.stand_ins, world.speed = message, message.speed
        case Amend():
            _amend(world, message)


def _adopt_edition(world: World, edition: int) -> None:
    if edition <= world.edition:
        return
    world.edition = edition
    cases = [*world.cases.values(), *filter(None, [world.last_failed])]
    found = [instance for case in cases for instance in explain.instances_of(case)]
    workers = [activation for instance in found for activation in explain.workers(instance, *instance.stragglers)]
    # One that is past its commit gate outlives the cancelled task around it, and may still be asking a person.
    reservations.recount(world, found, [*workers, *world.questions.values()])


def _amend(world: World, amendment: Amend) -> None:
    before, policy = world.policy.sites, world.plan.amended(amendment.path, amendment.sources)
    world.policy, after = policy, policy.sites
    world.down = {
        name: None
        for name in world.down
        if name in after.keys() & before and after[name].reaches_the_same_as(before[name])
    }
    placing.recount_shares(world)
    placing.reseat(world)
    world.policies.append(policy)
    world.amendments.append(amendment)
    world.flows = world.flows | policy.flows
    world.events.append(Event(world.now, "policy", data={"path": amendment.path, "version": len(world.amendments)}))
    for root in (case.root for case in world.cases.values() if case.root):
        try:
            instances.provide_resources(world, root)
        except Faulty as faulty:
            lifecycle.doom(world, root, faulty.fault)
    monitors.take_up(world)
    composing.reconsider(world)
    for activation in [one for one in world.questions.values() if one.is_asked_to_repair]:
        router.reconsider(world, activation)


def run(world: World) -> None:
    entries, reviews, agenda = world.entries, world.reviews, world.agenda
    budget = _STEPS_AT_ONCE
    while budget > -_STEPS_AT_ONCE:
        if entries:
            appointment = entries.popleft()
        elif reviews:
            instances.review(world, reviews.popleft())
            budget -= 1
            continue
        elif agenda and budget > 0:
            appointment = agenda.popleft()
        elif world.reserving and queues.lift_lapsed_reservations(world):
            continue
        # Slots go out last, so that all that one moment enables competes for them.
        elif world.lanes and (activation := placing.serve_slot(world)):
            _use_slot(world, activation)
            continue
        elif (due := next_timer(world)) is not None and due <= world.horizon:
            appointment = heappop(world.timers)[2]
        elif world.watches and not agenda and monitors.look_if_due(world):
            continue
        elif agenda or due is not None or _is_busy(world) or not instances.break_standstill(world):
            return
        else:
            continue
        if (subject := appointment.subject) is not None:
            appointment.subject = None
            STEPS[appointment.step](world, subject)
        budget -= 1
    agenda.append(Appointment(Step.SERVE, None))  # asks for a `Tick`, as a slot or a standstill may be all that is left


def _is_busy(world: World) -> bool:
    return len(world.attempts) > len(world.parked) or bool(world.inquiries) or world.expects_more


def _use_slot(world: World, activation: Activation) -> None:
    (working.work if activation.has_started else working.start)(world, activation)


def _serve(world: World, _: World) -> None:
    """Grants one request, and comes back for the next once the rules have heard of it."""
    if activation := queues.serve_next(world):
        world.agenda.appendleft(Appointment(Step.SERVE, world))
        if starting.queue_next(world, activation):
            working.start(world, activation)


STEPS: dict[str, Callable[[World, Any], None]] = {
    Step.ENTERED: rules.entered,
    Step.HEARD: rules.heard,
    Step.EMITTED: rules.emitted,
    Step.REVIVE: lambda world, activation: reviving.revive(world, activation.child),
    Step.ENTER_AGAIN: reviving.enter_again,
    Step.DELAY_OVER: rules.delay_over,
    Step.SERVE: _serve,
    Step.START: working.start,
    Step.WORK: working.work,
    Step.PROCEED: working.proceed,
    Step.CONCLUDE: working.conclude,
    Step.FAULT: lambda world, subject: router.detour(world, *subject),
    Step.PLAN: gauges.able_to_ask(Step.PLAN, router.plan),
    Step.FOLLOW: gauges.able_to_ask(Step.FOLLOW, router.follow),
    Step.SEND_FOR: instances.send_for,
    Step.ERRAND_OVER: router.errand_over,
    Step.RESTART: starting.restart,
    Step.SETTLE: pledges.settle,
    Step.WIND_UP: lambda world, activation: lifecycle.end(world, activation, activation.heading),
    Step.LOOK: gauges.able_to_ask(Step.LOOK, monitors.look),
    Step.ACT: gauges.able_to_ask(Step.ACT, monitors.act),
    Step.ACTED: monitors.acted,
    Step.DESCEND: instances.descend,
    Step.COMPOSE: composing.begin,
    Step.DEVISE: composing.devise,
    Step.STEP_ENDED: composing.step_ended,
    Step.GIVE_WAY: router.give_way,
    Step.ALERT: composing.alerted,
    Step.PASS_THROUGH: copies.pass_through,
    Step.STOOD_IN: working.stood_in,
    Step.RISE: queues.rise,
    Step.TIME_OUT: attempts.time_out,
    Step.GIVE_UP: starting.give_up,
}
