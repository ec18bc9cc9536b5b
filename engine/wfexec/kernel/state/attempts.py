"""Holds the state of attempts that run outside the kernel, and of the stand-ins that replace them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.compiled import Evaluator
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.launch import Launch
    from wfexec.kernel.messages import StandIn
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.placement import Slot
    from wfexec.kernel.state.resources import Demands
    from wfexec.kernel.state.transactions import PendingTransaction


@dataclass(eq=False, slots=True)
class AttemptInFlight:
    """An attempt that has been launched and has not reported yet."""

    launch: Launch
    activation: Activation | None  # None once that has ended, while the attempt is being stopped
    slot: Slot | None = None
    is_yielding: bool = False  # it has emitted a value, and waits for a `Proceed`
    holds: Demands = ()  # what an ended activation gives back when the attempt is really gone
    stop_fault: Fault | None = None  # why it is being stopped, such as a timeout
    cost: float = 0
    then_settles: PendingTransaction | None = None  # the undoing of its cancelled task, which must not overlap it


class AttemptFields:
    """An activation's fields for its attempts."""

    slot: Slot | None = None
    attempt: AttemptInFlight | None = None
    launch: Launch | None = None  # the latest attempt's, until its result is accepted
    strandings: int = 0  # how often a site has lost the machine that it ran on


@dataclass(eq=False, slots=True)
class TaskManagers:
    """The simulated task managers of a scenario, which take time to start each attempt."""

    takes: Evaluator
    is_by_site: bool
    free_at: dict[str, float] = field(default_factory=dict)
    services: dict[str, list[float]] = field(default_factory=dict)  # the start and the end of each service, alternating


@dataclass(eq=False, kw_only=True)
class AttemptState:
    """The kernel's fields for attempts and stand-ins."""

    workspace: str  # where attempts have their folders, with a separator at its end
    last_attempt_key: int = 0
    attempts: dict[int, AttemptInFlight] = field(default_factory=dict)
    parked: dict[int, None] = field(default_factory=dict)  # the attempts that wait at a gate
    stand_ins: StandIn | None = None
    managers: TaskManagers | None = None
