"""Defines the state of alternative resources, finite queues, batches, blocking, set-ups and interruptions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfsl.values import Value

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledTask
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.kernel_state import ScheduledStep
    from wfexec.kernel.state.resources import Demands, Pool, QueueEntry, WaitQueue


@dataclass(eq=False, slots=True)
class ResourceRequest:
    """The request of an activation whose task has queue rules. It waits in one queue for each of its options."""

    queues: dict[WaitQueue, int]  # each with the index of its option, in the order written
    pools: list[Pool]  # all that those queues are for
    has_place: bool = True  # False while it is blocked, and so not counted as waiting
    batch_queue: BatchQueue | None = None
    timer: ScheduledStep | None = None  # for the `within` of its batch


@dataclass(eq=False, slots=True)
class BatchQueue:
    """The activations of one task, from all cases, that wait to form a batch."""

    size: int
    queues: dict[WaitQueue, int]  # they are its own, and their pools know of them only while a batch is ready
    count: int = 0
    overdue: dict[Activation, None] = field(default_factory=dict)  # those that wait no longer for a full batch


@dataclass(eq=False, slots=True)
class Batch:
    """The activations that share one claim and one duration. The first holds the resources."""

    members: list[Activation]
    # by state: its duration, and the members that have yet to begin it
    durations: dict[str, tuple[float, list[Activation]]] = field(default_factory=dict)
    is_queued_again: bool = False  # it was interrupted, and its first member waits for the resources


@dataclass(eq=False, slots=True)
class Block:
    """The resources that a case occupies after its work on them, until its next task has room."""

    activation: Activation
    holds: Demands
    serial: int  # only an activation with a higher id can be the next


@dataclass(eq=False, slots=True)
class UnitSetup:
    """The kind of work for which one unit of a resource is set up."""

    kind: Value
    user: Activation | Batch  # the latest


@dataclass(eq=False, slots=True)
class Interruption:
    """The timers of an activation whose work has been stopped. Their times say how much is left."""

    since: float
    work: ScheduledStep
    timeout: ScheduledStep | None
    is_queued: bool  # it has given its resources back, and waits for them again
    broken_units: int = 0  # how many repairs it waits for


@dataclass(eq=False, slots=True)
class BrokenUnit:
    """One unit of a resource that has broken down in a simulation."""

    pool: Pool
    paused: list[Activation]  # the work that stays on it until its repair


class QueueRuleFields:
    """An activation's fields for a task that has queue rules, or that can be interrupted."""

    request: ResourceRequest | None = None
    option: int = 0  # which of its task's options it was granted
    batch: Batch | None = None
    interruption: Interruption | None = None
    time_after_setup: float | None = None  # what its stand-in takes besides a set-up


@dataclass(eq=False, kw_only=True)
class QueueRuleState:
    """The kernel's fields for queue rules."""

    batch_queues: dict[CompiledTask, BatchQueue] = field(default_factory=dict)
    # a cache that snapshots leave out, for tasks that need only shared pools
    queues_of_task: dict[CompiledTask, dict[WaitQueue, int]] = field(default_factory=dict)
    # for each queue, a heap of the entries of those who may pre-empt
    preempting: dict[WaitQueue, list[QueueEntry]] = field(default_factory=dict)
    is_closed: bool = False  # a simulation's opening hours are over, and whoever would have to wait is sent home
