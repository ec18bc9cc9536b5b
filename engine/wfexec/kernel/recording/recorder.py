"""Defines the calls by which the kernel reports what happens. A recorder takes no part in any decision."""

from collections.abc import Sequence
from typing import Any

from wfexec.kernel.compiled import CompiledRule, CompiledTarget, CompiledTask, Join, Reads
from wfexec.kernel.faults import Fault
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import Event, Phase
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Demands, Pool
from wfexec.kernel.state.tokens import TokenTree
from wfsl.values import Value, Values


class Recorder:
    """The base of all recorders, which keeps only warnings. Each subclass overrides the calls that it needs."""

    is_simulated = False

    @inline
    def keeps_history_of(self, task: CompiledTask) -> bool:
        """Tells whether anything may ask how often the task has been in a state, or in which it last ended."""
        return True

    # ---- Cases and instances

    @inline
    def case_began(self, kernel: KernelState, instance: Instance) -> None: ...

    @inline
    def case_ended(self, kernel: KernelState, case: Case, state: str, outputs: Values, sources: Values) -> None: ...

    @inline
    def instance_opened(self, instance: Instance, parent: Activation | None) -> None: ...

    @inline
    def rule_applied(
        self, kernel: KernelState, instance: Instance, rule: CompiledRule, branches: list[int]
    ) -> None: ...

    @inline
    def rule_passed_over(self, kernel: KernelState, instance: Instance, rule: CompiledRule) -> None:
        """Records that the condition of a rule without a choice did not hold."""

    @inline
    def gate_changed(self, instance: Instance, join: Join) -> None: ...

    def signal_sent(self, kernel: KernelState, name: str, fields: Values) -> None: ...

    def note_of_instance(self, kernel: KernelState, instance: Instance, kind: str, data: Values) -> None:
        if kind == "warning":
            kernel.events.append(Event(kernel.now, kind, data=data))

    # ---- Activations

    @inline
    def enabled(self, kernel: KernelState, activation: Activation, inputs: Values, sources: Values) -> None: ...

    @inline
    def started(self, kernel: KernelState, activation: Activation) -> None: ...

    @inline
    def entered(self, kernel: KernelState, activation: Activation, state: str) -> None: ...

    @inline
    def ended(self, kernel: KernelState, activation: Activation, state: str) -> None: ...

    def left_unserved(self, kernel: KernelState, activation: Activation, fault: Fault) -> None:
        """Records that an activation has run out of patience, has found its queue full, or has been sent home."""

    def interrupted(self, kernel: KernelState, activation: Activation, cause: str) -> None:
        activation.record("interrupted", {"cause": cause}, Phase.QUEUED)

    def interruption_ended(self, kernel: KernelState, activation: Activation) -> None:
        activation.record("interruption ended", NOTHING, Phase.EXECUTING)

    def served(self, kernel: KernelState, members: Sequence[Activation], demands: Demands) -> None:
        """Records which resources a task with queue rules has got. `members` are all who share them as a batch."""

    def setting_up(self, activation: Activation, seconds: float) -> None:
        """Records that the work of an activation, and of its batch, begins or goes on with a set-up."""

    def blocking_changed(self, activation: Activation, is_blocked: bool) -> None:
        """Records that a case begins or ceases to occupy the resources of an activation that is over."""

    def held_back(self, activation: Activation, blocking: Activation) -> None:
        """Records that the case waits for an activation where it was, on the resources of an earlier one."""

    def set_aside(self, kernel: KernelState, activation: Activation) -> None:
        """Records that a failure or a closed gate keeps an activation from starting, so that it is in no queue."""

    def queued_again(self, kernel: KernelState, activation: Activation) -> None:
        """Records that an activation which has not started seeks its start again."""

    def withdrawn(self, kernel: KernelState, activation: Activation) -> None:
        """Records that an activation's instance has failed, so that it will never start if it has not yet."""

    @inline
    def stand_in_began(self, kernel: KernelState, activation: Activation, until: float) -> None: ...

    def emitted(self, kernel: KernelState, activation: Activation) -> None: ...

    @inline
    def faulted(self, activation: Activation, fault: Fault) -> None: ...

    @inline
    def note(self, kernel: KernelState, activation: Activation, kind: str, data: Values, phase: str | None) -> None:
        """Records any other event of an activation."""

    @property
    @inline
    def takes_notes(self) -> bool:
        """Tells whether `note` keeps anything, so that its data are worth putting together."""
        return True

    # ---- Resources

    @inline
    def taken(self, kernel: KernelState, pool: Pool, amount: int) -> None: ...

    @inline
    def given_back(self, kernel: KernelState, pool: Pool, amount: int) -> None: ...

    def resized(self, kernel: KernelState, pool: Pool) -> None: ...

    def taken_again(self, kernel: KernelState, pool: Pool, amount: int) -> None:
        """Records that the units which have just been taken go to interrupted work, and so are no new use."""

    def blocked(self, kernel: KernelState, pool: Pool, change: int) -> None:
        """Records a change in the number of units that are occupied by cases whose work on them is over."""

    def broke_down(self, kernel: KernelState, pool: Pool, change: int) -> None:
        """Records a change in the number of units that are broken."""

    def paused_on(self, kernel: KernelState, pool: Pool, change: int) -> None:
        """Records a change in the number of broken units on which work is paused."""

    # ---- Where values come from

    @inline
    def origins_of(self, tokens: TokenTree) -> Sequence[tuple[Any, ...]]:
        return ()

    @inline
    def with_sources(self, arguments: Values, scope: Scope, target: CompiledTarget) -> Values:
        return arguments

    def without_sources(self, arguments: Values) -> Values:
        return {name: value for name, value in arguments.items() if name != SOURCES_KEY}

    @inline
    def merged(self, earlier: Values, later: Values) -> Values:
        """Returns the arguments of two `end` targets combined."""
        return earlier | later

    @inline
    def sources_of_inputs(self, scope: Scope, task: CompiledTask, given: Values) -> Values:
        return NOTHING

    @inline
    def sources_of_outputs(self, instance: Instance) -> Values:
        return NOTHING

    @inline
    def note_sources_of_outputs(self, parent: Activation, sources: Values) -> None: ...

    def note_sources(self, activation: Activation, sources: list[list[Value]]) -> None: ...

    @inline
    def note_reads(self, activation: Activation, scope: Scope, reads: Reads) -> None: ...

    @inline
    def note_assignments(self, activation: Activation) -> None: ...

    def note_subtask(self, repaired: Activation, subtask: Instance) -> None: ...


SOURCES_KEY = "@from"  # the key under which a target's arguments carry their sources; no input can have this name
