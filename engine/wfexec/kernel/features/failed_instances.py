"""Winds up an instance that has failed or been stopped, so that it holds nothing and can be tried again."""

from wfexec.kernel import editions
from wfexec.kernel.compiled import CompiledTarget, CompiledTask
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.instances import new_instance, workers
from wfexec.kernel.faults import Fault
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.graphs import breadth_first
from wfsl.model.structures import CANCELLED, PREPARED


def abort_unsettled(kernel: KernelState, instance: Instance) -> bool:
    """Fails the tasks that wait with pending work, which would hold its locks for ever.

    Tells whether there were any.
    """
    waiting_statuses = (ActivationStatus.AT_GATE, ActivationStatus.LISTENING)
    unsettled = [
        one
        for one in workers(instance)
        if one.status in waiting_statuses
        and (one.transactions or one.state == PREPARED or (one.attempt and one not in instance.paused))
    ]
    for activation in unsettled:
        lifecycle.fail(kernel, activation, Fault(activation.task.states.failure[0], "the workflow around it failed"))
    return bool(unsettled)


def only_decides_a_race(kernel: KernelState, activation: Activation) -> bool:
    """Tells whether an activation does no work, and leads through no work to a rule that ends other tasks.

    Such a one starts even in a failing instance. Held back, it would lose to running work that it has really beaten,
    and a retry would then find a missed deadline met.
    """
    task = activation.task
    if activation.instance.cannot_retry or kernel.edition < editions.RACES_OUTLAST_FAILURES or not _does_no_work(task):
        return False

    def next_without_work(before: CompiledTask) -> list[CompiledTask]:
        return [
            one.task for one in _targets_after(before) if one.kind == "task" and one.task and _does_no_work(one.task)
        ]

    targets = (target for reached in breadth_first([task], next_without_work) for target in _targets_after(reached))
    return any(map(_ends_other_tasks, targets))


def _does_no_work(task: CompiledTask) -> bool:
    only_computes = all(operation.is_instant and operation.kind != "send" for operation in task.operations.values())
    takes_time = any(stand_in.takes for stand_in in task.stand_ins.values())
    return only_computes and not (takes_time or task.claims or task.has_queue_rules or task.each)


def _targets_after(task: CompiledTask) -> list[CompiledTarget]:
    rules = (leaf.rule for leaves in task.leaves.values() for leaf in leaves)
    return [target for rule in rules for branch in rule.branches for target in branch.targets]


def _ends_other_tasks(target: CompiledTarget) -> bool:
    if target.kind == "state" and target.task:
        return target.state == CANCELLED or target.state in target.task.states.failure
    return target.kind in ("cancel", "enough", "stop", "fail")


def leave_unfinished(kernel: KernelState, instance: Instance) -> None:
    """Frees what the live activations hold, but leaves them in their states for a later retry."""
    for activation in instance.activations():
        for worker in activation.copies.live.values() if activation.copies else (activation,):
            lifecycle.interrupt(kernel, worker)
            lifecycle.release(kernel, worker)
    if instance.fault:
        for activation in workers(instance, *instance.failed):
            kernel.recorder.withdrawn(kernel, activation)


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
