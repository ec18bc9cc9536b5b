"""An activation is one enabling of a task. It lasts from its initial state to a final one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from wfexec.kernel.inlining import inline
from wfexec.kernel.state.attempts import AttemptFields
from wfexec.kernel.state.composition import CompositionFields
from wfexec.kernel.state.for_each import ForEachFields
from wfexec.kernel.state.repairs import RepairFields
from wfexec.kernel.state.streams import StreamFields
from wfexec.kernel.state.transactions import TransactionFields
from wfsl.model.structures import ENOUGH
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledOperation, CompiledStandIn, CompiledTask, Leaf
    from wfexec.kernel.messages import Fault
    from wfexec.kernel.recording.statistics import TaskLog
    from wfexec.kernel.state.instances import Instance, Scope
    from wfexec.kernel.state.kernel_state import ScheduledStep
    from wfexec.kernel.state.resources import Demands, WaitQueue
    from wfexec.kernel.state.tokens import Delay, Token

NO_DEADLINE = 1e300
NOTHING: Values = {}  # shared, and never written to


class ActivationStatus(IntEnum):
    """What an activation is doing. An instance counts its activations by this, to know when it is at rest."""

    WORKING = 0
    QUEUED = 1  # it has not started
    AT_GATE = 2
    LISTENING = 3  # for a signal or a person
    HELD = 4  # by a failure, so it will not start
    FOLLOWING = 5  # a `for each` task, whose copies do the work
    ENDED = 6


class StructureFields:
    """For a task that has more states than `simple`, or whose earlier states some rule names."""

    opened: tuple[str, ...] = ()  # its gates
    wanted: str | None = None  # the gated state that its `next` named, or the state in which a whole will end
    heading: str | None = None  # the final state whose operation is running
    performing: str | None = None  # the state whose operation is running, once that has reported later ones
    delays: dict[int, Delay] | None = None  # those that last only `while` it is in this state
    told: tuple[Leaf, ...] = ()  # those that have had a token for one of its earlier states
    withdrawn: tuple[tuple[Leaf, Token], ...] = ()  # the tokens that its failure took back


class WaitFields:
    """For a task that waits for a signal or a person."""

    signal: str | None = None
    taken: tuple[str, Values] | None = None  # a signal and its fields, until they have become its result
    question: int | None = None


class JournalFields:
    round: int = 0  # how many of its task this instance has enabled
    sources: Values | None = None  # of its outputs, besides its inputs: by name, or with none for all


@inline
@dataclass(eq=False, slots=True)
class Activation(
    StructureFields,
    WaitFields,
    JournalFields,
    AttemptFields,
    TransactionFields,
    RepairFields,
    StreamFields,
    ForEachFields,
    CompositionFields,
):
    id: int
    task: CompiledTask
    instance: Instance
    scope: Scope  # its `local` holds the inputs
    state: str
    outputs: Values
    status: ActivationStatus
    is_covered: bool = False  # by its stand-in
    has_started: bool = False
    fault: Fault | None = None
    # Its place in a queue
    priority: float = 0
    deadline: float = NO_DEADLINE
    rises: tuple[tuple[float, float], ...] = ()  # how long before its deadline, and to what priority
    rise: ScheduledStep | None = None
    next_stage: int = 0  # which of the queues it joins next
    queue: WaitQueue | None = None
    ticket: int = 0  # tells its entry in the queue from those that it has left behind
    holds: Demands = ()
    has_kept: bool = False  # its case has taken over what it `keeps`
    # Its work
    pending: ScheduledStep | None = None  # its next step
    alarm: ScheduledStep | None = None  # the end of its patience or its timeout
    child: Instance | None = None
    # In a simulation
    log: TaskLog | None = None
    enabled_at: float = 0.0
    started_at: float | None = None

    @inline
    def set_status(self, status: ActivationStatus) -> None:
        counts = self.instance.counts
        counts[self.status] -= 1
        counts[status] += 1
        self.status = status
        if status > ActivationStatus.QUEUED and not counts[ActivationStatus.WORKING]:
            self.instance.request_review()

    @property
    def path(self) -> str:
        return self.instance.prefix + self.task.name

    @property
    def address(self) -> str:
        """Its path, with the index of each `for each` copy."""
        return f"{self.instance.address}{self.task.name}{f'[{self.index}]' if self.whole else ''}"

    @property
    @inline
    def operation(self) -> CompiledOperation | None:
        """The one that runs, or that would run next."""
        task = self.task
        if task.working_state and not self.heading:
            return task.operations[task.working_state]
        if self.has_started:
            return task.operations.get(self.heading or self.performing or self.state)
        return next(iter(task.operations.values()))

    @property
    @inline
    def stand_in(self) -> CompiledStandIn | None:
        if not self.is_covered:
            return None
        return self.task.stand_ins.get(self.heading or self.task.working_state or self.state)

    def may_enter(self, states: Iterable[str]) -> bool:
        ahead = self.task.states.ahead[self.state]
        return not (ahead - {ENOUGH} if self.copies and self.copies.has_enough else ahead).isdisjoint(states)

    @inline
    def has_work_in(self, state: str) -> bool:
        return state in self.task.operations or (self.is_covered and state in self.task.stand_ins)

    @property
    def stands_in_for(self) -> Activation | None:
        """The one whose `use` step has started it."""
        repaired = self.instance.parent if self.instance.returns_to and not self.whole else None
        slip = repaired.repair.slip if repaired and repaired.repair else None
        return repaired if slip and slip.source else None

    @inline
    def record(self, kind: str, data: Values, phase: str | None = None) -> None:
        kernel = self.instance.kernel
        kernel.recorder.note(kernel, self, kind, data, phase)
