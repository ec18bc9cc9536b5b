"""Winds up an instance that has failed or been stopped, so that it holds nothing and can be tried again."""

from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.instances import new_instance, workers
from wfexec.kernel.messages import Fault
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.structures import PREPARED


def abort_unsettled(kernel: KernelState, instance: Instance) -> bool:
    """A workflow that fails leaves no transaction open, where it would hold its locks for ever."""
    is_waiting = (ActivationStatus.AT_GATE, ActivationStatus.LISTENING)
    unsettled = [
        one
        for one in workers(instance)
        if one.status in is_waiting
        and (one.transactions or one.state == PREPARED or (one.attempt and one not in instance.paused))
    ]
    for activation in unsettled:
        lifecycle.fail(kernel, activation, Fault(activation.task.states.failure[0], "the workflow around it failed"))
    return bool(unsettled)


def leave_unfinished(kernel: KernelState, instance: Instance) -> None:
    """What is still live stays as it is, for a later try, but gives back what it holds."""
    for activation in instance.activations():
        for one in activation.copies.live.values() if activation.copies else (activation,):
            lifecycle.interrupt(kernel, one)
            lifecycle.release(kernel, one)
    for one in workers(instance, *instance.failed) if instance.fault else ():
        kernel.recorder.withdrawn(kernel, one)


def wrap_for_its_planner(kernel: KernelState, main: Instance) -> None:
    """Makes the running workflow a compound task, so that its own planner can look after it."""
    flow = kernel.policy.wrappers.get(main.flow.name)
    if flow is None or flow.only is None or any(given.name not in main.values for given in main.flow.inputs):
        return
    main.case.root = outer = new_instance(kernel, flow, main.case, None, {})
    scope = Scope(outer, {given.name: main.values[given.name] for given in main.flow.inputs})
    status = ActivationStatus.WORKING
    whole = Activation(kernel.next_serial(), flow.only, outer, scope, "executing", NOTHING, status, has_started=True)
    whole.child = main
    main.parent = whole
    outer.counts[status] += 1
    outer.live[whole.id] = whole
    outer.live_by_task[flow.only] = {whole.id: whole}
    outer.results = NOTHING
    kernel.live_count += 1


def withdraw_questions(kernel: KernelState, case: Case) -> None:
    """Whoever still asks was past its commit gate, so nothing has cancelled it."""
    for asking in [one for one in kernel.questions.values() if one.instance.case is case]:
        lifecycle.interrupt(kernel, asking)
        lifecycle.release(kernel, asking)
