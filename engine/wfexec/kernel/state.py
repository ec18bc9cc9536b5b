"""All that changes during a run. It is plain data, so `snapshot.py` can write it down and read it back."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from random import Random
from typing import Any

from wfexec.kernel.messages import Effect, Event, Fault
from wfexec.kernel.plan import FlowPlan, Join, Leaf, Plan, RulePlan, TargetPlan, TaskPlan
from wfsl.values import Value, Values

NO_DEADLINE = 1e300
NOTHING: Values = {}  # shared, and never written to


class Doing:
    """What an activation is doing. An instance counts its activations by this."""

    WORKING = 0
    QUEUED = 1  # it has not started
    AT_GATE = 2
    LISTENING = 3
    HELD = 4  # by a failure, so it will not start
    FOLLOWING = 5  # a `for each` task, whose copies do the work
    ENDED = 6


@dataclass(eq=False, slots=True)
class Appointment:
    """A step that the kernel will take, now or at a set time. With no subject it has been called off."""

    step: str
    subject: Any
    time: float | None = None


@dataclass(eq=False, slots=True)
class Pool:
    """A resource, a task's `limit`, or the job slots."""

    name: str
    capacity: int
    free: int
    lanes: dict[Demands, Lane] = field(default_factory=dict)


Demands = tuple[tuple[Pool, int], ...]


@dataclass(eq=False, slots=True)
class Lane:
    """The requests that ask for exactly the same. Only its head can be next, however long it grows."""

    demands: Demands
    heap: list[tuple[float, float, int, int, Activation]]  # -priority, deadline, arrival, ticket


@dataclass(eq=False, slots=True)
class Case:
    """A top-level instance, with what is shared at every depth of it."""

    number: int
    root: Instance | None = None
    kept: list[tuple[Pool, int]] = field(default_factory=list)
    mailbox: dict[str, deque[Values]] = field(default_factory=dict)
    waiters: dict[str, dict[int, Activation]] = field(default_factory=dict)
    listeners: dict[str, dict[Instance, list[Leaf]]] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Instance:
    world: World
    flow: FlowPlan
    case: Case
    parent: Activation | None
    prefix: str  # of its tasks' paths
    address: str  # the same, with the index of each `for each` copy
    depth: int
    values: Values  # inputs and variables
    counts: list[int]  # by `Doing`
    live: dict[TaskPlan, dict[int, Activation]] = field(default_factory=dict)
    gates: dict[Join, Gate] = field(default_factory=dict)
    early: dict[TaskPlan, dict[Leaf, list[tuple[int, int, Token]]]] = field(default_factory=dict)
    delays: dict[int, Delay] = field(default_factory=dict)
    pools: dict[str | TaskPlan, Pool] = field(default_factory=dict)
    last: dict[str, Values] = field(default_factory=dict)
    latest: dict[TaskPlan, str] = field(default_factory=dict)  # the final state in which each task last ended
    runs: dict[tuple[str, str], int] = field(default_factory=dict)
    signals: tuple[str, ...] = ()
    results: Values | None = None  # set once `end` is reached
    fault: Fault | None = None
    failed: tuple[Activation, ...] = ()
    is_stopping: bool = False
    is_closed: bool = False
    is_under_review: bool = False

    def activations(self) -> list[Activation]:
        """The live ones, oldest first."""
        return sorted((one for live in self.live.values() for one in live.values()), key=lambda one: one.id)

    def request_review(self) -> None:
        if not self.is_under_review:
            self.is_under_review = True
            self.world.reviews.append(self)


@dataclass(eq=False, slots=True)
class Scope:
    """What an expression reads: its instance, the tokens that opened its rule, and the names of its task."""

    instance: Instance
    rule: RulePlan | None = None
    seen: dict[str, Values] = field(default_factory=dict)
    rounds: dict[Join, int] | None = None  # which opening of each `n of` this work follows from
    local: Values = field(default_factory=dict)

    def with_local(self, local: Values) -> Scope:
        return Scope(self.instance, self.rule, self.seen, self.rounds, local)


@dataclass(eq=False, slots=True)
class Activation:
    id: int
    task: TaskPlan
    instance: Instance
    scope: Scope  # its `local` holds the inputs
    state: str
    outputs: Values
    priority: float = 0
    deadline: float = NO_DEADLINE
    doing: int = Doing.ENDED
    has_started: bool = False
    opened: tuple[str, ...] = ()  # its gates
    wanted: str | None = None  # the gated state that its `next` named, or the state in which a whole will end
    heading: str | None = None  # the final state whose operation is running
    fault: Fault | None = None
    # Queueing
    stage: int = 0
    lane: Lane | None = None
    ticket: int = 0
    holds: Demands = ()
    has_slot: bool = False
    # Working
    pending: Appointment | None = None
    alarm: Appointment | None = None
    attempt: Attempt | None = None
    child: Instance | None = None
    signal: str | None = None
    delays: dict[int, Delay] | None = None  # those that last only `while` it is in this state
    # For each
    whole: Activation | None = None
    index: int = 0
    copies: Copies | None = None

    def set_doing(self, doing: int) -> None:
        instance = self.instance
        counts = instance.counts
        counts[self.doing] -= 1
        counts[doing] += 1
        self.doing = doing
        if doing > Doing.QUEUED and not counts[Doing.WORKING]:
            instance.request_review()

    @property
    def path(self) -> str:
        return self.instance.prefix + self.task.name

    @property
    def address(self) -> str:
        return f"{self.instance.address}{self.task.name}{f'[{self.index}]' if self.whole else ''}"


@dataclass(eq=False, slots=True)
class Copies:
    items: list[Value]
    needed: int
    stops_early: bool
    live: dict[int, Activation] = field(default_factory=dict)
    failed: dict[int, Activation] = field(default_factory=dict)
    passed: dict[str, dict[int, Values]] = field(default_factory=dict)  # by state; successes share the first's name


@dataclass(eq=False, slots=True)
class Attempt:
    key: int
    activation: Activation | None  # None once that has ended, while the attempt is being stopped
    timeout: float | None
    holds: Demands = ()  # what an ended activation gives back when the attempt is really gone
    verdict: Fault | None = None


@dataclass(eq=False, slots=True)
class Failure:
    """A failure is unhandled once every rule that holds its token has dropped it."""

    activation: Activation
    claims: int


@dataclass(eq=False, slots=True)
class Token:
    source: str  # a task's name, `start` or `signal`
    activation: int
    values: Values
    rounds: dict[Join, int] | None = None
    failure: Failure | None = None


@dataclass(eq=False, slots=True)
class Bundle:
    """What a join took when it opened."""

    join: Join
    parts: list[tuple[int, Parcel]]  # with the slot that each came from
    round: int = 0


Parcel = Token | Bundle


@dataclass(eq=False, slots=True)
class Gate:
    inboxes: dict[int, deque[Parcel]] = field(default_factory=dict)  # by slot, and only those that hold something
    owed: dict[int, int] = field(default_factory=dict)  # the stragglers of an `n of`, with the round that they owe


@dataclass(eq=False, slots=True)
class Delay:
    id: int
    rule: RulePlan
    scope: Scope
    calls: list[tuple[TargetPlan, Values]]
    timer: Appointment | None = None
    guarded_in: dict[int, Delay] | None = None


@dataclass(eq=False, slots=True)
class World:
    plan: Plan
    seed: int
    epoch: float  # the date of time 0, in seconds since 1970
    workspace: str  # where attempts have their folders, with a separator at its end
    slots: Lane
    now: float = 0.0
    serial: int = 0
    keys: int = 0
    case_count: int = 0
    live_count: int = 0
    fuel: int = 0
    cases: dict[int, Case] = field(default_factory=dict)  # the open ones
    last_failed: Case | None = None  # with its queues, delays and tokens
    pools: dict[str, Pool] = field(default_factory=dict)
    stirred: dict[Pool, None] = field(default_factory=dict)  # where a request may have become servable
    attempts: dict[int, Attempt] = field(default_factory=dict)
    streams: dict[str, Random] = field(default_factory=dict)
    # Served in this order: state entries, then instances that may have settled, then everything else.
    entries: deque[Appointment] = field(default_factory=deque)
    reviews: deque[Instance] = field(default_factory=deque)
    agenda: deque[Appointment] = field(default_factory=deque)
    timers: list[tuple[float, int, Appointment]] = field(default_factory=list)
    dead_timers: int = 0
    events: list[Event] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)

    def record(self, kind: str, instance: Instance, data: Values) -> None:
        """An event of a workflow instance, under the path of the compound task that runs it."""
        parent = instance.parent
        self.events.append(
            Event(self.now, kind, parent.path if parent else None, None, None, parent.id if parent else None, data)
        )

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def stream(self, name: str) -> Random:
        """Each random expression draws from its own, so a change to one leaves the others' luck alone."""
        if name not in self.streams:
            self.streams[name] = Random(f"{self.seed}/{name}")
        return self.streams[name]
