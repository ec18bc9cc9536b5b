"""Defines an activation: one execution of a task, from its initial state to a final one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from wfexec.kernel.inlining import inline
from wfexec.kernel.state.attempts import AttemptFields
from wfexec.kernel.state.composition import CompositionFields
from wfexec.kernel.state.for_each import ForEachFields
from wfexec.kernel.state.queue_rules import QueueRuleFields
from wfexec.kernel.state.repairs import RepairFields
from wfexec.kernel.state.streams import StreamFields
from wfexec.kernel.state.transactions import TransactionFields
from wfsl.model.structures import ENOUGH
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledOperation, CompiledRule, CompiledStandIn, CompiledTask, Leaf
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.recording.statistics import TaskLog
    from wfexec.kernel.state.instances import Instance, Scope
    from wfexec.kernel.state.kernel_state import ScheduledStep
    from wfexec.kernel.state.resources import Demands, WaitQueue
    from wfexec.kernel.state.tokens import Delay, Token

NO_DEADLINE = 1e300
NOTHING: Values = {}  # shared, and never written to


class ActivationStatus(IntEnum):
    """Says what an activation is doing. An instance counts its activations by status, to know when it is at rest."""

    WORKING = 0
    QUEUED = 1  # it has not started
    AT_GATE = 2
    LISTENING = 3  # it waits for a signal or a person
    HELD = 4  # a failure keeps it from going on
    FOLLOWING = 5  # it is the parent of a `for each`, whose copies do the work
    ENDED = 6


class StructureFields:
    """An activation's fields for a task that has more states than `simple`, or whose earlier states a rule names."""

    opened_gates: tuple[str, ...] = ()  # the gated states that rules have enabled
    requested_state: str | None = None  # the state that its `next` named, or in which a `for each` parent will end
    entering_state: str | None = None  # the final state that it is entering, while that state's operation runs
    running_state: str | None = None  # the state whose operation is running, once that has reported later states
    delays: dict[int, Delay] | None = None  # the delays that last only `while` it is in this state
    notified_leaves: tuple[Leaf, ...] = ()  # the leaves that have had a token for one of its earlier states
    withdrawn: tuple[tuple[Leaf, Token], ...] = ()  # the tokens that its failure took back
    withdrawn_rules: tuple[CompiledRule, ...] = ()  # those whose delays it has dropped by leaving a state
    missed_ending: str | None = None  # the state in which a rule would have ended it, had it not failed already
    counted_states: tuple[str, ...] = ()  # those of its entries that `runs` has counted, unless its task is plain
    repeated_states: tuple[str, ...] = ()  # those that it entered before a retry, and has not entered again yet


class WaitFields:
    """An activation's fields for a task that waits for a signal or a person."""

    signal: str | None = None
    taken_signal: tuple[str, Values] | None = None  # a signal and its fields, until they have become its result
    question: int | None = None


class FailingFields:
    """An activation's fields for the time between a failure in its instance and the retry."""

    began_after_failure: bool = False  # it does no work, and its instance ends without waiting for it
    suspended: tuple[ScheduledStep | None, ScheduledStep | None] | None = None  # its `pending` and its `alarm`


class JournalFields:
    """An activation's fields that only the journal's recorder sets."""

    round: int = 0  # how many activations of its task this instance has enabled
    sources: Values | None = None  # where its outputs came from, besides its inputs: by output, or under "" for all


@inline
@dataclass(eq=False, slots=True)
class Activation(
    StructureFields,
    WaitFields,
    FailingFields,
    JournalFields,
    AttemptFields,
    TransactionFields,
    RepairFields,
    StreamFields,
    ForEachFields,
    CompositionFields,
    QueueRuleFields,
):
    """One execution of a task. Its base classes add the fields of the features."""

    id: int
    task: CompiledTask
    instance: Instance
    scope: Scope  # its `local` holds the inputs
    state: str
    outputs: Values
    status: ActivationStatus
    uses_stand_in: bool = False  # its stand-in replaces its operation
    has_started: bool = False
    fault: Fault | None = None
    # Its place in a queue
    priority: float = 0
    deadline: float = NO_DEADLINE
    escalations: tuple[tuple[float, float], ...] = ()  # how long before its deadline, and the new priority
    escalation_timer: ScheduledStep | None = None
    next_stage: int = 0  # which of the queues it joins next
    queue: WaitQueue | None = None
    ticket: int = 0  # tells its current entry in the queue's heap from stale ones
    holds: Demands = ()  # the resources that it has acquired
    has_kept: bool = False  # its case has taken over what it `keeps`
    # Its work
    pending: ScheduledStep | None = None  # its next step
    alarm: ScheduledStep | None = None  # the timer for its patience or its timeout
    child: Instance | None = None  # the instance that runs inside it
    # In a simulation
    log: TaskLog | None = None
    enabled_at: float = 0.0
    started_at: float | None = None
    is_set_aside: bool = False  # a failure or a closed gate keeps it out of every queue

    @inline
    def set_status(self, status: ActivationStatus) -> None:
        counts = self.instance.counts
        counts[self.status] -= 1
        counts[status] += 1
        self.status = status
        if status > ActivationStatus.QUEUED and (not counts[ActivationStatus.WORKING] or self.instance.fault):
            self.instance.request_review()

    @property
    def path(self) -> str:
        return self.instance.prefix + self.task.name

    @property
    def address(self) -> str:
        """The task's path, with the index of each `for each` copy."""
        return f"{self.instance.address}{self.task.name}{f'[{self.index}]' if self.for_each_parent else ''}"

    @property
    @inline
    def operation(self) -> CompiledOperation | None:
        """The operation that is running, or that would run next."""
        task = self.task
        if task.working_state and not self.entering_state:
            return task.operations[task.working_state]
        if self.has_started:
            return task.operations.get(self.entering_state or self.running_state or self.state)
        return next(iter(task.operations.values()))

    @property
    @inline
    def stand_in(self) -> CompiledStandIn | None:
        if not self.uses_stand_in:
            return None
        return self.task.stand_ins.get(self.entering_state or self.task.working_state or self.state)

    def may_enter(self, states: Iterable[str]) -> bool:
        """Tells whether it can still reach any of these states."""
        ahead = self.task.states.ahead[self.state]
        return not (ahead - {ENOUGH} if self.copies and self.copies.has_enough else ahead).isdisjoint(states)

    @inline
    def has_work_in(self, state: str) -> bool:
        return state in self.task.operations or (self.uses_stand_in and state in self.task.stand_ins)

    @property
    def substitutes_for(self) -> Activation | None:
        """The activation under repair whose `use` step started this one, if any."""
        repaired = self.instance.parent if self.instance.returns_to and not self.for_each_parent else None
        slip = repaired.repair.slip if repaired and repaired.repair else None
        return repaired if slip and slip.source else None

    @inline
    def record(self, kind: str, data: Values, phase: str | None = None) -> None:
        """Passes an event of this activation to the recorder."""
        kernel = self.instance.kernel
        kernel.recorder.note(kernel, self, kind, data, phase)

    def common_level_with(self, other: Activation) -> tuple[Activation, Activation] | None:
        """Returns the two activations that are or hold this one and the other, in the innermost instance of both."""
        others = {outer.instance: outer for outer in other.outwards()}
        return next(((own, others[own.instance]) for own in self.outwards() if own.instance in others), None)

    def outwards(self) -> list[Activation]:
        """Returns this activation, and then each compound one that it lies inside."""
        chain = [self]
        while parent := chain[-1].instance.parent:
            chain.append(parent)
        return chain
