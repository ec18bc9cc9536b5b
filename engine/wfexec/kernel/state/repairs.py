"""The state of planners and monitors, and of what is needed to try a failed activation again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfexec.kernel.inlining import inline
from wfsl.values import Value, Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledPolicy
    from wfexec.kernel.messages import Fault, Inject
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.kernel_state import ScheduledStep
    from wfexec.kernel.steps import Step


@inline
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
    remembered_changes: dict[str, list[str]] = field(
        default_factory=dict
    )  # by fault, what to remember if that does not come back
    fault: Fault | None = None  # the one in hand, until a result is accepted
    has_result: bool = False
    not_before: float = 0.0
    broken: tuple[str, ...] = ()  # the remedies that could not be carried out for this fault
    slip: Slip | None = None


@inline
@dataclass(eq=False, slots=True)
class Slip:
    """A remedy on its way. It holds to the policy that it came from."""

    policy: CompiledPolicy
    remedy: str
    before: Values  # the repair's changes, for when a step fails
    position: int = 0  # of the next step
    has_run: bool = False
    has_asked: bool = False
    remembers: bool = False
    source: str | None = None  # of the result, if that is not the task's own operation


@dataclass(eq=False, slots=True)
class MonitorState:
    """A monitor's state."""

    due: float | None  # None while it looks or acts
    readings: Values = field(default_factory=dict)
    activation: Activation | None = None
    policy: CompiledPolicy | None = None
    position: int = 0


class RepairFields:
    repair: Repair | None = None
    measured: Values | None = None  # what the machine has answered for the step in hand
    before: tuple[str, Values] | None = None  # its last state and outputs before it failed
    is_unformed: bool = False  # its inputs could not be evaluated
    resumes: Step | None = None  # its next step, once it has its resources back

    @property
    def is_asked_to_repair(self) -> bool:
        """Whether its question comes from `ask`, rather than from its own `human` operation."""
        return self.repair is not None and self.repair.slip is not None and self.repair.slip.has_asked


@dataclass(eq=False, kw_only=True)
class RepairState:
    monitor_states: dict[str, MonitorState] = field(default_factory=dict)
    injections: list[Inject] = field(default_factory=list)
    # By task and name, each from a value to another.
    remembered_changes: dict[str, dict[str, tuple[Value, Value]]] = field(default_factory=dict)
    fault_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind and the task's name
    # What the machine or the search for a plan has been asked, with the step that takes the answer.
    open_requests: dict[int, tuple[Activation, str, ScheduledStep]] = field(default_factory=dict)
    measured: Values = field(default_factory=dict)
