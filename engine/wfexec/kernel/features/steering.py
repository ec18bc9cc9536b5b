"""Carries out the rules that act on work under way: they cancel a task, move it to a state, or stop the instance."""

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledTarget, CompiledTask
from wfexec.kernel.core import admission, joins, lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.faults import Fault
from wfexec.kernel.features import delays, for_each
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Calls
from wfsl.model.structures import CANCELLED


def enable_state(kernel: KernelState, instance: Instance, task: CompiledTask, target: CompiledTarget) -> None:
    """Lets the oldest live activation of a task enter a state, or fails or cancels it."""
    activation = next(iter(instance.live_by_task[task].values()))
    state = target.state
    if target.kind == "enough":
        for_each.end_with_enough(kernel, activation)
    elif state == CANCELLED:
        lifecycle.cancel(kernel, activation)
    elif state not in task.states.failure:
        open_gate(kernel, activation, state)
    elif not lifecycle.is_committed(activation) and activation.entering_state not in task.states.failure:
        lifecycle.fail(kernel, activation, Fault(state, f"a rule moved it to `{state}`"), state)
        lifecycle.cancel_inside(kernel, activation)


def cancel(kernel: KernelState, instance: Instance, task: CompiledTask, calls: Calls) -> None:
    """Cancels a task's activations and delays, and clears the gates that lead only to tasks cancelled with it."""
    for activation in list(instance.live_by_task.get(task, {}).values()):
        lifecycle.cancel(kernel, activation)
    for delay in list(instance.delays.values()):
        delay.calls = [call for call in delay.calls if call[0].task is not task or call[0].kind == "cancel"]
        if not delay.calls:
            delays.drop_delay(kernel, delay)
    together = {target.task for target, _ in calls}
    for rule in task.targeted_by:
        if all(target.task in together for branch in rule.branches for target in branch.targets):
            joins.clear(instance, rule)
    instance.request_review()


def stop(kernel: KernelState, instance: Instance) -> None:
    instance.is_stopping = True
    for activation in instance.activations():
        lifecycle.cancel(kernel, activation)
    delays.drop_delays(kernel, instance.delays)


def open_gate(kernel: KernelState, activation: Activation, state: str) -> None:
    if state not in activation.opened_gates:
        activation.opened_gates += (state,)
    for waiting in list(activation.copies.live.values()) if activation.copies else (activation,):
        if waiting.status == ActivationStatus.AT_GATE and waiting.has_started:
            waiting.set_status(ActivationStatus.WORKING)
            waiting.pending = schedule(kernel, steps.WORK if waiting.attempt else steps.PROCEED, waiting)
        elif waiting.status == ActivationStatus.AT_GATE:
            admission.restart(kernel, waiting)
