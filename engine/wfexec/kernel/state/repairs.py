"""Holds the state of planners and monitors, and what is needed to try a failed activation again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfexec.kernel.inlining import inline
from wfsl.values import Value, Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledPolicy
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.messages import Inject
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.kernel_state import ScheduledStep
    from wfexec.kernel.steps import Step


@inline
@dataclass(eq=False, slots=True)
class RepairProgress:
    """Records what planners have done for an activation. It lasts from the first fault to the activation's end."""

    given: Values  # the inputs before any remedy changed them
    changes: Values = field(default_factory=dict)  # what remedies have set: inputs, allowances and the site
    allowances: Values = field(default_factory=dict)  # the changes to `memory`, `cores` and `timeout`
    site: str | None = None
    uses: dict[str, int] = field(default_factory=dict)  # by remedy
    retries: int = 0
    folders: tuple[str, ...] = ()  # the folders of the attempts that faulted, latest first
    kinds: tuple[str, ...] = ()  # the kinds of its faults so far
    # By kind of fault, the names of the changes to remember if that fault does not come back.
    remembered_changes: dict[str, list[str]] = field(default_factory=dict)
    fault: Fault | None = None  # the fault under repair, until a result is accepted
    has_result: bool = False
    not_before: float = 0.0  # the earliest time for a retry, as a service has asked
    broken: tuple[str, ...] = ()  # the remedies that could not be carried out for this fault
    slip: RoutingSlip | None = None


@inline
@dataclass(eq=False, slots=True)
class RoutingSlip:
    """A remedy that is being carried out. It keeps to the version of the policy that it came from."""

    policy: CompiledPolicy
    remedy: str
    before: Values  # the repair's earlier changes, which are restored if a step fails
    position: int = 0  # the index of the next step
    has_run: bool = False
    has_asked: bool = False
    remembers: bool = False
    source: str | None = None  # where the result comes from, if not from the task's own operation


@dataclass(eq=False, slots=True)
class MonitorState:
    """A monitor's readings, and its progress through its steps."""

    due: float | None  # the time of its next poll; None while it polls or acts
    readings: Values = field(default_factory=dict)
    activation: Activation | None = None
    policy: CompiledPolicy | None = None
    position: int = 0


class RepairFields:
    """An activation's fields for repairs and retries."""

    repair: RepairProgress | None = None
    metric_readings: Values | None = None  # the system metrics that have been read for its current step
    before_failure: tuple[str, Values] | None = None  # its last state and outputs before it failed
    failed_in_setup: bool = False  # its inputs or settings could not be evaluated
    resume_step: Step | None = None  # its next step, once it has its resources back

    @property
    def is_asked_to_repair(self) -> bool:
        """Tells whether its question comes from a remedy's `ask`, and not from its own `human` operation."""
        return self.repair is not None and self.repair.slip is not None and self.repair.slip.has_asked


@dataclass(eq=False, kw_only=True)
class RepairState:
    """The kernel's fields for planners, monitors and injected faults."""

    monitor_states: dict[str, MonitorState] = field(default_factory=dict)
    injections: list[Inject] = field(default_factory=list)
    # By task and name, the old and the new value of each change that `remember` has kept.
    remembered_changes: dict[str, dict[str, tuple[Value, Value]]] = field(default_factory=dict)
    fault_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind and the task's name
    # The requests for a system metric or a plan that await an answer, with the step that takes it.
    open_requests: dict[int, tuple[Activation, str, ScheduledStep]] = field(default_factory=dict)
    metric_readings: Values = field(default_factory=dict)
