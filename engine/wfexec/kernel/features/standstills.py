"""Finds the instances that can never go on, and fails them as stuck."""

from wfexec.kernel.compiled import Join, Leaf
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.instances import instances_of, workers
from wfexec.kernel.faults import STILL_WAITING, Fault
from wfexec.kernel.features import batches, failing_work, streams, stuck_messages
from wfexec.kernel.state.activations import ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState


def fail_if_stuck(kernel: KernelState, instance: Instance) -> bool:
    """Fails an instance that has nothing left to do, unless a signal or a generator can move it on."""
    if awaits_signal(instance) or streams.unblock(kernel, instance):
        return False
    lifecycle.fail_instance(kernel, instance, Fault("stuck", stuck_messages.why_stuck(instance)))
    return True


def break_standstill(kernel: KernelState) -> bool:
    """Starts an incomplete batch, unblocks a generator or fails an instance that is stuck, and tells whether it did.

    Call it only when nothing is running and no timer is set.
    """
    if kernel.batch_queues and batches.start_incomplete(kernel):
        return True
    for case in kernel.cases.values():
        going = [one for one in instances_of(case) if not (one.is_closed or _awaits_retry(one))]
        if failing := next((one for one in going if one.fault and failing_work.only_waits(kernel, one)), None):
            failing.request_review()
            return True
        if any(_cancel_interrupted_work(kernel, instance) for instance in going):
            return True
        innermost = [one for one in going if not _has_work_under_way(one)]
        if any(streams.unblock(kernel, instance) for instance in innermost):
            return True
        for instance in innermost:
            if cause := _failure_above(instance):
                message = f"{STILL_WAITING}: {cause.message}"
                lifecycle.fail_instance(kernel, instance, Fault("stuck", message), can_resume=True)
                return True
        if innermost and not any(map(awaits_signal, innermost)):
            lifecycle.fail_instance(kernel, innermost[0], Fault("stuck", stuck_messages.why_stuck(innermost[0])))
            return True
    return False


def awaits_signal(instance: Instance) -> bool:
    """Tells whether a signal could still move the instance on."""

    def could_open(node: Leaf | Join) -> bool:
        if isinstance(node, Leaf):
            return node.signal is not None
        held = instance.gates[node].inboxes if node in instance.gates else {}
        coming = [any(map(could_open, feeds)) for feeds in node.feeds]
        needed = node.count if node.kind in ("and", "of") else 1
        return any(coming) and sum(comes or slot in held for slot, comes in enumerate(coming)) >= needed

    return bool(instance.counts[ActivationStatus.LISTENING]) or any(
        (leaf.rule.source.verb == "enables" or instance.live) and any(map(could_open, leaf.rule.roots))
        for leaf in instance.flow.signal_leaves
    )


def _has_work_under_way(instance: Instance) -> bool:
    """Work that was interrupted still counts as working, although it waits in a queue."""
    working = instance.counts[ActivationStatus.WORKING]
    if working and not (instance.fault or _failure_above(instance)):
        working -= sum(bool(one.interruption) for one in workers(instance))
    return working > 0


def _cancel_interrupted_work(kernel: KernelState, instance: Instance) -> bool:
    """Cancels the work that a workflow which has failed for good would wait for in vain, and tells whether it did."""
    has_cancelled = False
    for activation in list(instance.activations()) if instance.fault and instance.cannot_retry else ():
        own_workers = activation.copies.live.values() if activation.copies else [activation]
        if any(one.interruption for one in own_workers) and not lifecycle.is_committed(activation):
            lifecycle.cancel(kernel, activation)
            instance.request_review()
            has_cancelled = True
    return has_cancelled


def _awaits_retry(instance: Instance) -> bool:
    outer_ones = instance.parent.outwards() if instance.parent else ()
    return instance.awaits_retry or any(one.instance.awaits_retry for one in outer_ones)


def _failure_above(instance: Instance) -> Fault | None:
    while parent := instance.parent:
        instance = parent.instance
        if fault := instance.fault or (parent.for_each_parent and parent.for_each_parent.fault):
            return fault
    return None
