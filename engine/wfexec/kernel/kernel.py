"""The kernel's face: one input in, events and effects out."""

from collections.abc import Callable
from heapq import heappop
from typing import Any, Self

from wfexec.kernel import (
    attempts,
    copies,
    explain,
    instances,
    lifecycle,
    queues,
    rules,
    signals,
    snapshot,
    starting,
    working,
)
from wfexec.kernel.agenda import Step, next_timer
from wfexec.kernel.messages import Begin, Cancel, Effect, Event, Faulted, Finished, Input, Signalled, Started
from wfexec.kernel.plan import Plan
from wfexec.kernel.state import Activation, Appointment, Lane, Pool, World
from wfsl.values import Values

# A loop of tasks that take no time would never let go, so a step ends after this many and asks for a `Tick`.
_STEPS_AT_ONCE = 2_000


class Kernel:
    """The same inputs at the same times always give the same events and effects."""

    def __init__(self, world: World) -> None:
        self._world = world

    @classmethod
    def new(cls, plan: Plan, *, seed: int = 0, jobs: int = 1, epoch: float = 0.0, workspace: str = "/") -> Self:
        slots = Lane(((Pool("a job slot", jobs, jobs), 1),), [])
        return cls(World(plan, seed, epoch, workspace, slots))

    @classmethod
    def restore(cls, plan: Plan, saved: Values) -> Self:
        return cls(snapshot.read(saved, plan))

    def snapshot(self) -> Values:
        return snapshot.write(self._world)

    @property
    def now(self) -> float:
        return self._world.now

    @property
    def has_cases(self) -> bool:
        """Whether any has begun and not ended."""
        return bool(self._world.cases)

    @property
    def wake_time(self) -> float | None:
        """When the kernel next wants a `Tick`."""
        world = self._world
        return world.now if world.entries or world.reviews or world.agenda else next_timer(world)

    @property
    def is_at_rest(self) -> bool:
        """Only a signal or a new case can make anything happen."""
        return not self._world.attempts and self.wake_time is None

    def waits_of(self, path: str) -> list[str]:
        world = self._world
        cases = world.cases.values() or filter(None, [world.last_failed])
        return [reason for case in cases for reason in explain.waits_of(case, path)]

    def step(self, now: float, message: Input) -> tuple[list[Event], list[Effect]]:
        world = self._world
        world.now = max(world.now, now)
        _take(world, message)
        _run(world)
        result = world.events, world.effects
        world.events, world.effects = [], []
        return result


def _take(world: World, message: Input) -> None:
    match message:
        case Finished() | Faulted():
            attempts.reported(world, message)
        case Started():
            attempts.started(world, message.key)
        case Begin():
            instances.begin_case(world, message.workflow, message.inputs)
        case Signalled() if message.case in world.cases:
            signals.send(world, world.cases[message.case], message.name, message.fields)
        case Cancel() if message.case in world.cases:
            instances.cancel_case(world, world.cases[message.case])


def _run(world: World) -> None:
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
        # Slots go out last, so that all that one moment enables competes for them.
        elif activation := queues.serve_slot(world):
            _use_slot(world, activation)
            continue
        elif (due := next_timer(world)) is not None and due <= world.now:
            appointment = heappop(world.timers)[2]
        elif agenda or due is not None or world.attempts or not instances.break_standstill(world):
            return
        else:
            continue
        if (subject := appointment.subject) is not None:
            appointment.subject = None
            _STEPS[appointment.step](world, subject)
        budget -= 1
    agenda.append(Appointment(Step.SERVE, None))  # asks for a `Tick`, as a slot or a standstill may be all that is left


def _use_slot(world: World, activation: Activation) -> None:
    (working.work if activation.has_started else working.start)(world, activation)


def _serve(world: World, _: World) -> None:
    """Grants one request, and comes back for the next once the rules have heard of it."""
    if activation := queues.serve_next(world):
        world.agenda.appendleft(Appointment(Step.SERVE, world))
        if starting.queue_next(world, activation):
            working.start(world, activation)


_STEPS: dict[str, Callable[[World, Any], None]] = {
    Step.ENTERED: rules.entered,
    Step.HEARD: rules.heard,
    Step.DELAY_OVER: rules.delay_over,
    Step.SERVE: _serve,
    Step.START: working.start,
    Step.WORK: working.work,
    Step.PROCEED: working.proceed,
    Step.CONCLUDE: working.conclude,
    Step.FAULT: lambda world, subject: lifecycle.fail(world, *subject),
    Step.DESCEND: instances.descend,
    Step.PASS_THROUGH: copies.pass_through,
    Step.TIME_OUT: attempts.time_out,
    Step.GIVE_UP: starting.give_up,
}
