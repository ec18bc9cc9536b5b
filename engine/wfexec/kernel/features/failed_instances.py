"""Winds up an instance that has failed or been stopped, so that it holds nothing and can be tried again."""

from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.instances import new_instance, workers
from wfexec.kernel.faults import ROLLED_BACK, Fault
from wfexec.kernel.features.transactions import has_work_to_undo
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState


def abort_unsettled(kernel: KernelState, instance: Instance) -> bool:
    """Fails the tasks that wait with pending work, which would hold its locks for ever.

    Tells whether there were any.
    """
    waiting_statuses = (ActivationStatus.AT_GATE, ActivationStatus.LISTENING)
    unsettled = [
        one
        for one in workers(instance)
        if one.status in waiting_statuses and (has_work_to_undo(one) or (one.attempt and one not in instance.paused))
    ]
    for activation in unsettled:
        lifecycle.fail(kernel, activation, Fault(activation.task.states.failure[0], ROLLED_BACK))
    return bool(unsettled)


def wrap_for_its_planner(kernel: KernelState, main: Instance) -> None:
    """Turns the top-level workflow into a compound task, so that its own planner can check and repair it."""
    flow = kernel.policy.wrappers.get(main.flow.name)
    if flow is None or flow.sole_task is None or any(given.name not in main.values for given in main.flow.inputs):
        return
    main.case.root = outer = new_instance(kernel, flow, main.case, None, {})
    scope = Scope(outer, {given.name: main.values[given.name] for given in main.flow.inputs})
    status = ActivationStatus.WORKING
    wrapper = Activation(
        kernel.next_serial(), flow.sole_task, outer, scope, "executing", NOTHING, status, has_started=True
    )
    wrapper.child = main
    main.parent = wrapper
    outer.counts[status] += 1
    outer.live[wrapper.id] = wrapper
    outer.live_by_task[flow.sole_task] = {wrapper.id: wrapper}
    outer.results = NOTHING
    kernel.live_count += 1


def withdraw_questions(kernel: KernelState, case: Case) -> None:
    """Withdraws an ending case's questions. Their tasks were past a commit gate, so nothing has cancelled them."""
    for asking in [one for one in kernel.questions.values() if one.instance.case is case]:
        lifecycle.interrupt(kernel, asking)
        lifecycle.release(kernel, asking)
