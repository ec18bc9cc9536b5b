"""Defines the pools of resources, and the queues in which activations wait for them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.recording.statistics import PoolLog
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.placement import PlacementRequest
    from wfexec.kernel.state.queue_rules import BrokenUnit, UnitSetup


@dataclass(eq=False, slots=True)
class Pool:
    """A resource, a task's `limit`, or the job slots."""

    name: str
    capacity: int
    free: int
    queues: dict[WaitQueue, None] = field(default_factory=dict)  # those in which somebody waits for it
    known_queues: dict[Demands, WaitQueue] = field(default_factory=dict)  # every queue whose first demand is on it
    kept: int = 0  # how many units cases hold through `keeps`
    # A unit that is neither free, kept nor with a holder is sure to come back: its attempt is being stopped.
    holders: dict[Activation, None] = field(default_factory=dict)
    # For tasks with queue rules
    queue_limit: int | None = None
    waiting: int = 0  # how many of those activations have a place in its queue
    blocked: dict[Activation, None] = field(default_factory=dict)  # those that wait for a place, the earliest first
    setups: list[UnitSetup] = field(default_factory=list)  # for the units that have been set up, the least recent first
    # In a simulation
    down: int = 0  # how many units have broken down; they are not free
    broken_at_work: tuple[BrokenUnit, ...] = ()  # those of them on which work is paused
    staying: int = 0  # how much of its capacity is off duty, and stays on after closing time
    log: PoolLog | None = None
    is_quiet: bool = False  # every task that claims it starts quietly


Demands = tuple[tuple[Pool, int], ...]
QueueEntry = tuple[float, float, int, int, "Activation"]  # -priority, deadline, arrival, ticket, activation


@dataclass(eq=False, slots=True)
class WaitQueue:
    """The activations that ask for exactly the same resources. Only the head can be next, however long it grows."""

    demands: Demands
    heap: list[QueueEntry]
    pool: Pool | None = None  # the pool of its first demand
    place: str = ""  # set only in a queue for a job slot, which has no demands: the key of its request
    request: PlacementRequest | None = None
