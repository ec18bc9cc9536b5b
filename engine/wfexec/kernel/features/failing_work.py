"""Decides what still starts in a failing instance, and what that instance waits for before it ends.

The rule is that a workflow behaves as if its failed task were merely taking longer, except that it starts no new work.
So every task that does no work starts as usual. Such a task cannot keep the failure from being reported, or a loop of
waits that only the failed task would have ended would go on for ever. See features/suspensions.py for what follows.
"""

from functools import lru_cache

from wfexec.kernel import editions
from wfexec.kernel.compiled import CompiledTask, CompiledWorkflow
from wfexec.kernel.core import resources
from wfexec.kernel.core.instances import workers
from wfexec.kernel.features import requests
from wfexec.kernel.features.transactions import has_work_to_undo
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import WaitQueue
from wfsl.graphs import breadth_first


def lets_start(kernel: KernelState, activation: Activation) -> bool:
    """Tells whether an activation may start although its instance is failing, and marks it if so."""
    instance = activation.instance
    if instance.cannot_retry or kernel.edition < editions.FAILURES_HOLD_ONLY_WORK or does_work(kernel, activation.task):
        return False
    activation.began_after_failure = True
    instance.request_review()
    return True


def does_work(kernel: KernelState, task: CompiledTask) -> bool:
    """Tells whether a task, or one inside it, needs a site, a person, a resource or the time of a stand-in."""

    def tasks_inside(outer: CompiledTask) -> list[CompiledTask]:
        flows = (kernel.flows[one.workflow] for one in outer.operations.values() if one.kind == "workflow")
        return [inner for flow in flows for inner in flow.tasks.values()]

    has_stand_ins = kernel.stand_ins is not None
    return any(_works_itself(one, has_stand_ins) for one in breadth_first([task], tasks_inside))


@lru_cache(maxsize=4096)
def _works_itself(task: CompiledTask, has_stand_ins: bool) -> bool:
    is_external = any(one.is_external or one.kind in ("human", "compose") for one in task.operations.values())
    takes_time = has_stand_ins and any(stand_in.takes for stand_in in task.stand_ins.values())
    return is_external or takes_time or needs_resources(task)


def queue_if_not_held(kernel: KernelState, held: Activation) -> WaitQueue | None:
    """Returns a queue in which an activation would still be waiting if no failure were holding it back."""
    queues = list(requests.queues_of(kernel, held)) if held.task.claims else []
    return None if any(resources.can_take(kernel, queue) for queue in queues) else next(iter(queues), None)


def needs_resources(task: CompiledTask) -> bool:
    return bool(task.claims) or task.has_queue_rules


def only_waits(kernel: KernelState, failing: Instance) -> bool:
    """Tells whether all that still runs in a failing instance may be a deadline, began after the failure, or idles."""
    if kernel.edition < editions.FAILURES_HOLD_ONLY_WORK:
        return False
    found = [(failing, False)]
    for instance, is_inside_ignored_task in found:
        working = [one for one in workers(instance) if one.status == ActivationStatus.WORKING]
        if len(working) < instance.counts[ActivationStatus.WORKING]:  # the rest are committing
            return False
        has_race = _has_race(failing.flow) or _has_race(instance.flow)
        for activation in working:
            may_be_deadline = has_race and not does_work(kernel, activation.task)
            is_ignored = is_inside_ignored_task or activation.began_after_failure or may_be_deadline
            child = activation.child if activation.child and not activation.child.is_closed else None
            if activation.repair and activation.repair.fault:  # its remedy may be at work
                return False
            if not is_ignored and (child is None or needs_resources(activation.task) or not _can_idle(child)):
                return False
            if child:
                found.append((child, is_ignored))
    return True


@lru_cache(maxsize=256)
def _has_race(flow: CompiledWorkflow) -> bool:
    """Tells whether it can matter which task ends first, since a rule takes the first ones or cuts others short."""
    targets = (target for rule in flow.rules for branch in rule.branches for target in branch.targets)
    return flow.has_rounds or any(target.kind not in ("task", "end") for target in targets)


def _can_idle(instance: Instance) -> bool:
    """Tells whether an instance has nothing under way or unsettled, apart from its working tasks."""
    is_busy = instance.is_under_review or instance.delays or instance.counts[ActivationStatus.QUEUED]
    is_special = instance.fault or instance.failed or instance.composition or instance.returns_to or instance.actors
    is_unsettled = any(one.attempt or has_work_to_undo(one) for one in workers(instance))
    return not (is_busy or is_special or is_unsettled)
