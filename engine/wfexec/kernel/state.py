"""All that changes during a run. It is plain data, so `snapshot.py` can write it down and read it back."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from wfexec.kernel import editions
from wfexec.kernel.books import Book, Entry
from wfexec.kernel.messages import MAIN, Amend, Effect, Event, Fault, Inject, Launch, StandIn
from wfexec.kernel.plan import (
    Evaluator,
    FlowPlan,
    Join,
    Leaf,
    OperationPlan,
    Plan,
    Policy,
    RulePlan,
    StandInPlan,
    TargetPlan,
    TaskPlan,
)
from wfsl.composing.recipes import Goal, PlannedStep, Recipe
from wfsl.model.structures import ENOUGH
from wfsl.values import Value, Values

NO_DEADLINE = 1e300
NOTHING: Values = {}  # shared, and never written to


class Doing:
    """What an activation is doing. An instance counts its activations by this."""

    WORKING = 0
    QUEUED = 1  # it has not started
    AT_GATE = 2
    LISTENING = 3  # for a signal or a person
    HELD = 4  # by a failure, so it will not start
    FOLLOWING = 5  # a `for each` task, whose copies do the work
    ENDED = 6


@dataclass(eq=False, slots=True)
class Appointment:
    """A step that the kernel will take, now or at a set time. With no subject it has been called off."""

    step: str
    subject: Any
    time: float | None = None

    def __lt__(self, other: Appointment) -> bool:
        """Timers tie only if one of them has been called off."""
        return False


@dataclass(eq=False, slots=True)
class Pool:
    """A resource, a task's `limit`, or the job slots."""

    name: str
    capacity: int
    free: int
    lanes: dict[Demands, Lane] = field(default_factory=dict)
    log: list[float] | None = None  # in a simulation: a time, the capacity and what is free, in turn
    kept: int = 0  # by `keeps`
    # What is neither free, kept nor theirs is sure to come back: it is with an attempt that is being stopped, or with a
    # plain task of a simulation.
    holders: dict[Activation, None] = field(default_factory=dict)


Demands = tuple[tuple[Pool, int], ...]


@dataclass(eq=False, slots=True)
class Lane:
    """The requests that ask for exactly the same. Only its head can be next, however long it grows."""

    demands: Demands
    heap: list[tuple[float, float, int, int, Activation]]  # -priority, deadline, arrival, ticket
    place: str = ""  # if they wait for a slot, and then they demand nothing else: the key of their wish
    wish: Wish | None = None


@dataclass(frozen=True, slots=True)
class Wish:
    """Where an attempt asks to run."""

    place: str
    origins: tuple[str, ...] = ()  # its top-level tasks, which a group's terms may name
    prefers: str = ""  # a site that it keeps to while it can
    without: tuple[str, ...] = ()
    is_under_way: bool = False  # it only waited at a gate, and must go on where it is

    @property
    def key(self) -> str:
        return repr(self) if self.origins or self.prefers or self.without or self.is_under_way else self.place


@dataclass(eq=False, slots=True)
class Slot:
    """Leave to run one attempt at a site."""

    site: str
    pool: Pool
    wish: Wish | None = None
    shares: tuple[Pool, ...] = ()  # of the offers that allow it
    cost: float = 0
    why: str = ""  # this site; or, with none, why there is none


@dataclass(eq=False, slots=True)
class Posting:
    """A step of a plan, as it is being carried out."""

    step: PlannedStep
    branch: str
    without: tuple[str, ...]
    site: str  # as planned, and then that of its latest attempt
    outputs: Values | None = None  # once it has succeeded
    activation: int = 0
    is_reused: bool = False
    gives_way: bool = False  # its planner has said `replan`


@dataclass(eq=False, slots=True)
class Composition:
    """What a composed task has planned and achieved. It outlasts the instances in which its steps run."""

    goal: Goal
    inputs: Values
    recipes: dict[str, Recipe] = field(default_factory=dict)  # by branch
    branch: str = MAIN  # in force
    fired: tuple[str, ...] = ()
    hopeless: tuple[str, ...] = ()  # the branches that have no plan
    without: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()  # the places among those that were left out for a fault, and may be tried again
    results: dict[str, Posting] = field(default_factory=dict)  # by key, each after its sources
    running: list[Activation] = field(default_factory=list)
    culprit: str = ""  # the task or site behind its latest fault
    reason: str = ""  # for planning again
    is_devising: bool = False


@dataclass(eq=False, slots=True)
class Case:
    """A top-level instance, with what is shared at every depth of it."""

    number: int
    root: Instance | None = None
    main: Instance | None = None  # the same, or what runs inside it once the workflow's own planner is asked
    kept: list[tuple[Pool, int]] = field(default_factory=list)
    mailbox: dict[str, deque[Values]] = field(default_factory=dict)
    waiters: dict[str, dict[int, Activation]] = field(default_factory=dict)
    listeners: dict[str, dict[Instance, list[Leaf]]] = field(default_factory=dict)
    began: float = 0.0
    waited: float = 0.0  # this and the next are counted only in a simulation
    timings: dict[tuple[str, str], float] = field(default_factory=dict)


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
    returns_to: str | None = None  # the step that takes its result, if a planner or a monitor sent for it
    repair_depth: int = 0
    outermost: Instance | None = None  # in a recursion, the first instance of its workflow
    recursive: int = 0  # the open instances of which it is the outermost
    site: str | None = None  # of its tasks that name none
    origins: tuple[str, ...] = ()  # the top-level tasks that it is inside of
    posting: Posting | None = None  # of the step that it is inside of
    composition: Composition | None = None  # if its tasks are the steps of a plan
    errand: int = 0  # tells one such instance from the next
    live: dict[TaskPlan, dict[int, Activation]] = field(default_factory=dict)
    gates: dict[Join, Gate] = field(default_factory=dict)
    early: dict[TaskPlan, dict[Leaf, list[tuple[int, int, Token]]]] = field(default_factory=dict)
    delays: dict[int, Delay] = field(default_factory=dict)
    pools: dict[str | TaskPlan, Pool] = field(default_factory=dict)
    last: dict[str, Values] = field(default_factory=dict)
    latest: dict[TaskPlan, str] = field(default_factory=dict)  # the final state in which each task last ended
    runs: dict[tuple[str, str], int] = field(default_factory=dict)
    last_by: dict[str, int] = field(default_factory=dict)  # the activation behind each of `last`
    set_by: dict[str, int] = field(default_factory=dict)  # and behind each variable
    signals: dict[str, list[Leaf]] = field(default_factory=dict)
    paused: dict[Activation, None] = field(default_factory=dict)  # generators
    actors: dict[TaskPlan, Actor] = field(default_factory=dict)
    results: Values | None = None  # set once `end` is reached
    fault: Fault | None = None
    first_failure: Fault | None = None  # handled or not
    failed: tuple[Activation, ...] = ()
    stragglers: tuple[Activation, ...] = ()  # copies that were committing when their `for each` was cancelled
    is_broken: bool = False  # its own rules have failed it, rather than a task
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
    origins: Sequence[tuple[Any, ...]] = ()  # of each token: its task, its activation, and which of a stream it was
    credits: tuple[Credit, ...] = ()

    def with_local(self, local: Values) -> Scope:
        return Scope(self.instance, self.rule, self.seen, self.rounds, local, self.origins, self.credits)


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
    round: int = 0  # how many of its task this instance has enabled
    opened: tuple[str, ...] = ()  # its gates
    wanted: str | None = None  # the gated state that its `next` named, or the state in which a whole will end
    heading: str | None = None  # the final state whose operation is running
    fault: Fault | None = None
    # Queueing
    stage: int = 0
    lane: Lane | None = None
    ticket: int = 0
    holds: Demands = ()
    slot: Slot | None = None
    rises: tuple[tuple[float, float], ...] = ()  # how long before its deadline, and to what priority
    rise: Appointment | None = None
    # Working
    pending: Appointment | None = None
    alarm: Appointment | None = None
    attempt: Attempt | None = None
    launch: Launch | None = None  # of the latest attempt, until its result is accepted
    child: Instance | None = None
    signal: str | None = None
    taken: tuple[str, Values] | None = None  # a signal and its fields, until they have become its result
    question: int | None = None
    performing: str | None = None  # the state whose operation is running, once that has reported later ones
    pledges: tuple[Pledge, ...] = ()
    is_committing: bool = False
    strandings: int = 0
    repair: Repair | None = None
    measured: Values | None = None  # what the machine has answered for the step in hand
    delays: dict[int, Delay] | None = None  # those that last only `while` it is in this state
    sources: Values | None = None  # of its outputs, besides its inputs: by name, or with none for all
    # Streams
    emitted: int = 0
    digest: int = 0
    buffer: int = 0
    outstanding: int = 0
    is_urged: bool = False
    is_stream: bool = False
    call: Launch | None = None  # of a stateful task's object, until the task succeeds
    # For taking it up again after a failure
    before: tuple[str, Values] | None = None  # its last state and outputs
    told: tuple[Leaf, ...] = ()  # those that have had a token for one of its earlier states
    withdrawn: tuple[tuple[Leaf, Token], ...] = ()
    is_unformed: bool = False  # its inputs could not be evaluated
    has_kept: bool = False
    resumes: str | None = None  # its next step, once it has its resources back
    # For each
    whole: Activation | None = None
    index: int = 0
    copies: Copies | None = None
    # Composing
    composition: Composition | None = None
    alerts: tuple[str, ...] = ()  # the branches whose signals or monitors it has heard, which no new start undoes
    posting: Posting | None = None
    # Standing in
    is_covered: bool = False
    to_emit: int | None = None
    book: Book | None = None
    enabled_at: float = 0.0
    started_at: float | None = None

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

    @property
    def operation(self) -> OperationPlan | None:
        """The one that runs, or that would run next."""
        task = self.task
        if self.has_started:
            return task.operations.get(self.heading or self.performing or self.state)
        return next(iter(task.operations.values()))

    @property
    def stand_in(self) -> StandInPlan | None:
        return self.task.stand_ins.get(self.heading or self.state) if self.is_covered else None

    def may_enter(self, states: Iterable[str]) -> bool:
        ahead = self.task.shape.ahead[self.state]
        return not (ahead - {ENOUGH} if self.copies and self.copies.has_enough else ahead).isdisjoint(states)

    def has_work_in(self, state: str) -> bool:
        return state in self.task.operations or (self.is_covered and state in self.task.stand_ins)

    @property
    def stands_in_for(self) -> Activation | None:
        """The one whose `use` step has sent for it."""
        patient = self.instance.parent if self.instance.returns_to and not self.whole else None
        return patient if patient and patient.repair and patient.repair.slip and patient.repair.slip.source else None

    @property
    def is_asked_to_repair(self) -> bool:
        """Whether its question comes from `ask`, rather than from its own `human` operation."""
        return self.repair is not None and self.repair.slip is not None and self.repair.slip.has_asked

    def note_sources(self, more: list[list[Value]]) -> None:
        if more:
            known = (self.sources or NOTHING).get("", [])
            self.sources = (self.sources or NOTHING) | {"": known + [one for one in more if one not in known]}

    def record(self, kind: str, data: Values, phase: str | None = None) -> None:
        world = self.instance.world
        if world.ledger:
            world.ledger.note(world.now, self, kind, None, data)
        else:
            world.events.append(Event(world.now, kind, self.path or None, None, phase, self.id, data))


@dataclass(eq=False, slots=True)
class Repair:
    """What planners have done for an activation. It lasts from its first fault to its end."""

    given: Values  # the inputs, as they were before
    changes: Values = field(default_factory=dict)  # to inputs, allowances and the site
    allowances: Values = field(default_factory=dict)  # those of the changes
    site: str | None = None
    uses: dict[str, int] = field(default_factory=dict)  # by remedy
    retries: int = 0
    folders: tuple[str, ...] = ()  # of the attempts that faulted, latest first
    kinds: tuple[str, ...] = ()  # of its faults so far
    lessons: dict[str, list[str]] = field(default_factory=dict)  # by fault, what to remember if that does not come back
    fault: Fault | None = None  # the one in hand, until a result is accepted
    has_result: bool = False
    not_before: float = 0.0
    broken: tuple[str, ...] = ()  # the remedies that could not be carried out for this fault
    slip: Slip | None = None


@dataclass(eq=False, slots=True)
class Slip:
    """A remedy on its way. It holds to the policy that it came from."""

    policy: Policy
    remedy: str
    before: Values  # the repair's changes, for when a step fails
    position: int = 0  # of the next step
    has_run: bool = False
    has_asked: bool = False
    remembers: bool = False
    source: str | None = None  # of the result, if that is not the task's own operation


@dataclass(eq=False, slots=True)
class Watch:
    """A monitor's state."""

    due: float | None  # None while it looks or acts
    readings: Values = field(default_factory=dict)
    activation: Activation | None = None
    policy: Policy | None = None
    position: int = 0


@dataclass(eq=False, slots=True)
class Pledge:
    """Work that has been done, and awaits a commit or an abort."""

    launch: Launch
    name: str
    activation: Activation | None
    made_in: str = ""  # the state, and the outputs until then, in case the operation must be done again
    outputs_before: Values = field(default_factory=dict)
    is_accepted: bool = False  # its result has passed every check
    commits: bool | None = None  # the decision
    tries: int = 0
    then: Appointment | None = None


@dataclass(eq=False, slots=True)
class Copies:
    items: list[Value]
    needed: int
    stops_early: bool
    has_enough: bool = False  # and the rules have been told
    live: dict[int, Activation] = field(default_factory=dict)
    failed: dict[int, Activation] = field(default_factory=dict)
    passed: dict[str, dict[int, Values]] = field(default_factory=dict)  # by state; successes share the first's name


@dataclass(eq=False, slots=True)
class Attempt:
    launch: Launch
    activation: Activation | None  # None once that has ended, while the attempt is being stopped
    slot: Slot | None = None
    is_yielding: bool = False
    holds: Demands = ()  # what an ended activation gives back when the attempt is really gone
    verdict: Fault | None = None
    cost: float = 0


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
    state: str = ""
    number: int = 0  # in a stream, from 1
    credit: Credit | None = None


@dataclass(eq=False, slots=True)
class Credit:
    """One emitted value, for as long as tokens, delays or activations hold it."""

    emitter: Activation
    holds: int = 0


@dataclass(eq=False, slots=True)
class Actor:
    id: int
    calls: int = 0
    last_by: int = 0
    site: str = ""  # of its latest call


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


class Ending(NamedTuple):
    case: Case
    time: float
    outputs: Values
    fault: Fault | None


@dataclass(eq=False, slots=True)
class Ledger:
    """All of a simulation's books."""

    timed: frozenset[str] = frozenset()  # the names of the tasks that measures ask about
    trace: list[Entry] | None = None
    endings: list[Ending] | None = None  # of every case, if they are wanted whole
    books: dict[str, dict[TaskPlan, Book]] = field(default_factory=dict)  # by the prefix of their paths
    finished: list[float] = field(default_factory=list)  # in turn, each case's end, arrival and sum of waits
    failed: list[Ending] = field(default_factory=list)
    mistake: Fault | None = None  # the first that shows the model itself to be wrong

    def note(self, now: float, activation: Activation, event: str, phase: str | None, data: Values) -> None:
        if self.trace is not None and not activation.copies:
            case = activation.instance.case.number
            self.trace.append(Entry(now, case, activation.path, activation.id, event, phase, data))


@dataclass(eq=False, slots=True)
class Managers:
    takes: Evaluator
    is_by_site: bool
    free_at: dict[str, float] = field(default_factory=dict)
    services: dict[str, list[float]] = field(default_factory=dict)  # the beginning and the end of each, in turn


@dataclass(eq=False, slots=True)
class World:
    plan: Plan
    seed: int
    epoch: float  # the date of time 0, in seconds since 1970
    workspace: str  # where attempts have their folders, with a separator at its end
    jobs: Pool  # shared by the sites that have no slots of their own
    site: str  # of tasks that name none
    policy: Policy
    policies: list[Policy]  # every version, since a slip may still follow an old one
    flows: dict[str, FlowPlan]
    edition: int = editions.FIRST  # of the rules in force
    amendments: list[Amend] = field(default_factory=list)
    now: float = 0.0
    horizon: float = 0.0  # timers up to here are due: `now`, but for an answer that was given earlier
    is_catching_up: bool = False
    serial: int = 0
    keys: int = 0
    case_count: int = 0
    live_count: int = 0
    fuel: int = 0
    cases: dict[int, Case] = field(default_factory=dict)  # the open ones
    last_failed: Case | None = None  # with its queues, delays and tokens
    pools: dict[str, Pool] = field(default_factory=dict)
    stirred: dict[Pool, None] = field(default_factory=dict)  # where a request may have become servable
    reserving: dict[Lane, None] = field(default_factory=dict)  # whose reservations have held lesser work back
    slots: dict[str, Slot] = field(default_factory=dict)  # by site
    shares: dict[str, Pool] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)  # by site
    composers: dict[Activation, None] = field(default_factory=dict)
    lanes: dict[str, Lane] = field(default_factory=dict)  # by wish, and only where something waits
    down: dict[str, None] = field(default_factory=dict)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    parked: dict[int, None] = field(default_factory=dict)  # the attempts that wait at a gate
    pledges: dict[int, Pledge] = field(default_factory=dict)  # by the attempt that made each
    questions: dict[int, Activation] = field(default_factory=dict)
    inquiries: dict[int, tuple[Activation, str, Appointment]] = field(default_factory=dict)
    measured: Values = field(default_factory=dict)
    watches: dict[str, Watch] = field(default_factory=dict)
    injections: list[Inject] = field(default_factory=list)
    lessons: dict[str, dict[str, tuple[Value, Value]]] = field(default_factory=dict)  # by task and name: from, to
    fault_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind and the task's name
    cautioned: dict[str, None] = field(default_factory=dict)
    streams: dict[str, Random] = field(default_factory=dict)
    stand_ins: StandIn | None = None
    speed: float = 1.0
    # In virtual time
    ledger: Ledger | None = None  # it takes the place of the frequent events
    managers: Managers | None = None
    expects_more: bool = False  # cases or staff are still to come, so a standstill proves nothing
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
        path, id = (parent.path, parent.id) if parent and parent.task.name else (None, None)
        self.events.append(Event(self.now, kind, path, None, None, id, data))

    def caution(self, message: str) -> None:
        """A warning that is given only once."""
        if message not in self.cautioned:
            self.cautioned[message] = None
            self.events.append(Event(self.now, "warning", data={"message": message}))

    def charge(self, site: str, cost: float) -> None:
        if cost:
            self.costs[site] = self.costs.get(site, 0) + cost

    @property
    def bill(self) -> dict[str, float]:
        """The costs so far, as they are reported."""
        return {site or "(engine)": due for site, cost in self.costs.items() if (due := round(cost, 9))}

    def after(self, seconds: float) -> float:
        """The time at which one of the workflow's own durations is over."""
        return self.now + seconds / self.speed

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def stream(self, name: str) -> Random:
        """Each random expression draws from its own, so a change to one leaves the others' luck alone."""
        return self.streams.get(name) or self.streams.setdefault(name, Random(f"{self.seed}/{name}"))
