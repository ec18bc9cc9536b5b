"""Sets resources aside for an urgent request that needs several, so that lesser work cannot starve it.

A request reserves only while all that it lacks will come back without help. Whatever a reservation holds up therefore
waits for work that ends by itself, and never for something that it would have to do first. So no reservation is a link
in a deadlock.
"""

from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from wfexec.kernel import editions
from wfexec.kernel.compiled import CompiledTask, CompiledWorkflow
from wfexec.kernel.core import resources
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Pool, WaitQueue
from wfsl.model.structures import EMITTED

_WAITING_FOR_OTHERS = (ActivationStatus.AT_GATE, ActivationStatus.LISTENING, ActivationStatus.HELD)


def reserved_against(queue: WaitQueue) -> WaitQueue | None:
    """Finds a queue of a higher priority that has reserved a resource which this one needs."""
    rank = queue.heap[0][0]
    rivals = (other for pool, _ in queue.demands for other in pool.queues if other.heap[0][0] < rank)
    return next(filter(is_reserving, rivals), None)


def is_reserving(queue: WaitQueue) -> bool:
    """Says whether all that its head lacks is in the hands of work under way.

    The same must hold of each request that it may not overtake, since it waits for whatever they do.
    """
    if not queue.heap:
        return False
    awaited = [queue]
    for one in awaited:
        for pool, amount in one.demands:
            if pool.free < amount and not _will_come_free(pool, amount):
                return False
            for other in pool.queues:
                if other.heap[0] < one.heap[0] and dict(other.demands)[pool] > pool.free and other not in awaited:
                    awaited.append(other)
    return True


def _will_come_free(pool: Pool, amount: int) -> bool:
    at_best = pool.capacity - pool.kept
    at_least = pool.free
    for holder in pool.holders:
        if at_least >= amount or at_best < amount:
            break
        held = dict(holder.holds)[pool]
        if _is_under_way(holder):
            at_least += held
        else:
            at_best -= held
    return at_best >= amount


def _is_under_way(holder: Activation) -> bool:
    """Says whether it goes on without help from outside. A compound task does if everything inside it does."""
    activations = [holder]
    for activation in activations:
        if activation.status in _WAITING_FOR_OTHERS or _is_held_up_in_a_queue(activation):
            return False
        if EMITTED in activation.task.leaves:  # A stream may go on until other work stops it.
            return False
        if inside := activation.child:
            if inside.signals or _has_loop(inside.flow) or any(inside.counts[one] for one in _WAITING_FOR_OTHERS):
                return False
            for task, live in inside.live_by_task.items():
                if _may_hide_a_wait(inside, task):
                    activations += live.values()
        elif activation.copies:
            activations += activation.copies.live.values()
    return True


def _is_held_up_in_a_queue(activation: Activation) -> bool:
    """A wait for a slot does not count, since only running attempts hold those. Nor does one for its own `limit`."""
    queue = activation.queue
    if queue is None or queue.place or queue.demands[0][0] is activation.instance.pools.get(activation.task):
        return False
    is_about_to_be_served = all(pool.free >= amount and len(pool.queues) == 1 for pool, amount in queue.demands)
    return not is_about_to_be_served


def _may_hide_a_wait(instance: Instance, task: CompiledTask) -> bool:
    """For any other task the instance's counts say all, which spares a look at each of its many copies."""
    is_compound = any(operation.kind in ("workflow", "compose") for operation in task.operations.values())
    return bool(task.claims or is_compound or EMITTED in task.leaves or instance.kernel.policy.subtasks)


@lru_cache(maxsize=1024)
def _has_loop(flow: CompiledWorkflow) -> bool:
    """A loop may go round until other work stops it."""
    order = TopologicalSorter[CompiledTask]()
    for rule in flow.rules:
        causes = [leaf.task for leaf in rule.leaves if leaf.task]
        for branch in rule.branches:
            for target in branch.targets:
                if target.kind == "task" and target.task:
                    order.add(target.task, *causes)
    try:
        order.prepare()
    except CycleError:
        return True
    return False


def lift_lapsed(kernel: KernelState) -> bool:
    """Gives lesser work another chance where a reservation holds no longer. False if all of them still hold.

    A holder that comes to a gate or awaits a signal gives nothing back, so nothing else would mark its pools.
    """
    lapsed = [queue for queue in kernel.reserving if not is_reserving(queue)]
    for queue in lapsed:
        del kernel.reserving[queue]
        resources.mark_dirty(kernel, queue.demands)
    return bool(lapsed)


def must_yield(kernel: KernelState, queue: WaitQueue) -> bool:
    """Tells whether an earlier request is short of something that this one would take, or has reserved it."""
    head = queue.heap[0]
    is_outranked = False
    for pool, _ in queue.demands:
        for other in pool.queues:
            if other.heap[0] < head:
                if dict(other.demands)[pool] > pool.free:
                    return True
                is_outranked |= other.heap[0][0] < head[0]
    if not is_outranked or kernel.edition < editions.URGENT_REQUESTS_RESERVE:
        return False
    if reserving := reserved_against(queue):
        kernel.reserving[reserving] = None
    return reserving is not None
