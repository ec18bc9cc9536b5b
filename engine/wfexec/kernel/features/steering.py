"""Rules that steer work which is under way: they cancel a task, move it to a state, or stop the whole instance."""

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledTarget, CompiledTask
from wfexec.kernel.core import admission, joins, lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features import delays, for_each
from wfexec.kernel.messages import Fault
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Calls
from wfsl.model.structures import CANCELLED


def enable_state(kernel: KernelState, instance: Instance, task: CompiledTask, target: CompiledTarget) -> None:
    activation, state, failure = next(iter(instance.live_by_task[task].values())), target.state, task.states.failure
    if target.kind == "enough":
        for_each.end_with_enough(kernel, activation)
    elif state == CANCELLED:
        lifecycle.cancel(kernel, activation)
    elif state not in failure:
        open_gate(kernel, activation, state)
    elif not lifecycle.is_committed(activation) and activation.heading not in failure:
        lifecycle.fail(kernel, activation, Fault(state, f"a rule moved it to `{state}`"), state)
        lifecycle.cancel_inside(kernel, activation)


def cancel(kernel: KernelState, instance: Instance, task: CompiledTask, calls: Calls) -> None:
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
    if state not in activation.opened:
        activation.opened += (state,)
    for one in list(activation.copies.live.values()) if activation.copies else (activation,):
        if one.status == ActivationStatus.AT_GATE and one.has_started:
            one.set_status(ActivationStatus.WORKING)
            one.pending = schedule(kernel, steps.WORK if one.attempt else steps.PROCEED, one)
        elif one.status == ActivationStatus.AT_GATE:
            admission.restart(kernel, one)
