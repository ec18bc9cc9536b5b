"""Defines the root of the kernel's state, and the steps that wait in it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any

from wfexec.kernel import editions
from wfexec.kernel.faults import Fault
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.messages import Effect, Event, SetOptions, TableRead, UpdatePolicy
from wfexec.kernel.state.attempts import AttemptState
from wfexec.kernel.state.composition import CompositionState
from wfexec.kernel.state.placement import PlacementState
from wfexec.kernel.state.queue_rules import QueueRuleState
from wfexec.kernel.state.repairs import RepairState
from wfexec.kernel.state.transactions import TransactionState
from wfexec.kernel.steps import Step
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledPolicy, CompiledProgram, CompiledTask, CompiledWorkflow
    from wfexec.kernel.core.hooks import Hooks
    from wfexec.kernel.recording.recorder import Recorder
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.debugging import Debugger
    from wfexec.kernel.state.instances import Case, Instance, Scope
    from wfexec.kernel.state.resources import Pool, WaitQueue


@inline
@dataclass(eq=False, slots=True)
class ScheduledStep:
    """A step that the kernel will take, now or at a set time. Its subject is None once it is taken or cancelled."""

    step: Step
    subject: Any
    time: float | None = None

    def __lt__(self, other: ScheduledStep) -> bool:
        """Breaks a tie in the heap of timers, which arises only if one of the two has been cancelled."""
        return False


@dataclass(eq=False, slots=True, kw_only=True)
class KernelState(AttemptState, PlacementState, TransactionState, RepairState, CompositionState, QueueRuleState):
    """Everything that one kernel knows: the open cases, the shared resources, and what is to be done next."""

    compiled: CompiledProgram
    hooks: Hooks
    recorder: Recorder
    seed: int
    epoch: float  # the date of time 0, in seconds since 1970
    policy: CompiledPolicy
    policies: list[CompiledPolicy]  # every version, since a slip may still follow an old one
    policy_updates: list[UpdatePolicy] = field(default_factory=list)
    flows: dict[str, CompiledWorkflow]
    edition: int = editions.LATEST  # the edition of the rules in force
    options: SetOptions | None = None
    # Time
    now: float = 0.0
    speed: float = 1.0  # how many times faster the workflow's own durations pass
    horizon: float = 0.0  # timers up to here are due; it is `now`, except for an input that happened earlier
    is_catching_up: bool = False  # a new engine is reporting what happened in its absence
    serial_before_absence: int | None = None  # the `serial` at a resume, for as long as `now` is in the past
    fault_in_absence: Fault | None = None  # what has failed a failed run anew in that time, and nobody has seen yet
    expects_more: bool = False  # cases or staff are still to come, so a standstill proves nothing
    # Cases
    serial: int = 0  # the last id given out
    case_count: int = 0
    live_count: int = 0  # how many activations are live
    cases: dict[int, Case] = field(default_factory=dict)  # the open ones
    last_failed: Case | None = None  # kept with its queues, delays and tokens, for a retry
    questions: dict[int, Activation] = field(default_factory=dict)
    # Resources
    pools: dict[str, Pool] = field(default_factory=dict)
    # a cache, for tasks that need only those pools
    queue_of_task: dict[CompiledTask, WaitQueue] = field(default_factory=dict)
    dirty_pools: dict[Pool, None] = field(default_factory=dict)  # where a request may have become servable
    reserving: dict[WaitQueue, None] = field(default_factory=dict)  # the queues whose reservations hold other work back
    # Expressions
    params: Values = field(default_factory=dict)
    tables: dict[str, TableRead] = field(default_factory=dict)  # by path
    # It is asked before each use of a table, and returns None to keep the known rows. A replay has none.
    table_reader: Callable[[str], TableRead | None] | None = None
    random_streams: dict[str, Random] = field(default_factory=dict)
    expression_steps_left: int = 0  # for the expression that is being evaluated
    # What is to be done, in this order
    entries: deque[ScheduledStep] = field(default_factory=deque)
    reviews: deque[Instance] = field(default_factory=deque)
    agenda: deque[ScheduledStep] = field(default_factory=deque)
    timers: list[tuple[float, int, ScheduledStep]] = field(default_factory=list)
    dead_timers: int = 0
    runs_ahead: bool = False  # a step that would come next anyway is taken at once
    quiet_steps: int = 0  # 1 while the first step on the agenda serves only quiet pools, and otherwise 0
    blank_scope: Scope | None = None  # for the tasks of a simulation that need none of their own
    # Debugging
    debugger: Debugger | None = None
    is_paused: bool = False  # inputs are taken in, but no step is taken, and `now` stands still
    # The output of the current step
    events: list[Event] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    warnings_given: dict[str, None] = field(default_factory=dict)

    def warn_once(self, message: str) -> None:
        if message not in self.warnings_given:
            self.warnings_given[message] = None
            self.events.append(Event(self.now, "warning", data={"message": message}))

    @inline
    def after(self, seconds: float) -> float:
        """Returns the time at which one of the workflow's own durations will be over, if it begins now."""
        return self.now + self.scaled(seconds)

    @inline
    def scaled(self, seconds: float) -> float:
        return seconds if self.speed == 1 else seconds / self.speed

    @inline
    def next_serial(self) -> int:
        serial = self.serial + 1
        self.serial = serial
        return serial

    @inline
    def random_stream(self, name: str) -> Random:
        """Returns a named random generator. Each expression has its own, so editing one changes no other's draws."""
        try:
            return self.random_streams[name]
        except KeyError:
            return self._new_random_stream(name)

    @harmless
    def _new_random_stream(self, name: str) -> Random:
        return self.random_streams.setdefault(name, Random(f"{self.seed}/{name}"))
