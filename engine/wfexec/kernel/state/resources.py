"""What tasks queue for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.recording.statistics import PoolLog
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.placement import PlacementRequest


@dataclass(eq=False, slots=True)
class Pool:
    """A resource, a task's `limit`, or the job slots."""

    name: str
    capacity: int
    free: int
    queues: dict[WaitQueue, None] = field(default_factory=dict)  # those in which somebody waits for it
    known_queues: dict[Demands, WaitQueue] = field(default_factory=dict)  # all whose first demand is on it
    kept: int = 0  # by `keeps`
    # What is neither free, kept nor theirs is sure to come back: it is with an attempt that is being stopped.
    holders: dict[Activation, None] = field(default_factory=dict)
    # In a simulation
    log: PoolLog | None = None
    is_quiet: bool = False  # every task that claims it starts quietly


Demands = tuple[tuple[Pool, int], ...]


@dataclass(eq=False, slots=True)
class WaitQueue:
    """The requests that ask for exactly the same. Only its head can be next, however long it grows."""

    demands: Demands
    heap: list[tuple[float, float, int, int, Activation]]  # -priority, deadline, arrival, ticket
    pool: Pool | None = None  # of its first demand
    place: str = ""  # if they wait for a slot, and then they demand nothing else: the key of their request
    request: PlacementRequest | None = None
