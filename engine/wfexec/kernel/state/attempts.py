"""The state of work that has left the kernel, or that stand-ins replace."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.compiled import Evaluator
    from wfexec.kernel.messages import Fault, Launch, StandIn
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.placement import Slot
    from wfexec.kernel.state.resources import Demands


@dataclass(eq=False, slots=True)
class Attempt:
    launch: Launch
    activation: Activation | None  # None once that has ended, while the attempt is being stopped
    slot: Slot | None = None
    is_yielding: bool = False
    holds: Demands = ()  # what an ended activation gives back when the attempt is really gone
    verdict: Fault | None = None
    cost: float = 0


class AttemptFields:
    slot: Slot | None = None
    attempt: Attempt | None = None
    launch: Launch | None = None  # of the latest attempt, until its result is accepted
    strandings: int = 0  # how often a site has lost the machine that it ran on


@dataclass(eq=False, slots=True)
class TaskManagers:
    takes: Evaluator
    is_by_site: bool
    free_at: dict[str, float] = field(default_factory=dict)
    services: dict[str, list[float]] = field(default_factory=dict)  # the beginning and the end of each, in turn


@dataclass(eq=False, kw_only=True)
class AttemptState:
    workspace: str  # where attempts have their folders, with a separator at its end
    keys: int = 0  # the latest attempt's
    attempts: dict[int, Attempt] = field(default_factory=dict)
    parked: dict[int, None] = field(default_factory=dict)  # the attempts that wait at a gate
    stand_ins: StandIn | None = None
    managers: TaskManagers | None = None
