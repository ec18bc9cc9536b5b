"""Gathers the activations of a task, from all cases, into batches that share one claim and one duration."""

from wfexec.kernel import steps
from wfexec.kernel.core import admission
from wfexec.kernel.core.agenda import schedule_at
from wfexec.kernel.faults import FaultError
from wfexec.kernel.features import requests
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.queue_rules import Batch, BatchQueue
from wfexec.kernel.state.resources import WaitQueue


def queue_of(kernel: KernelState, activation: Activation) -> BatchQueue | None:
    """Returns the queue in which a task's batches gather. If their size is not valid, it fails the activation."""
    task = activation.task
    assert task.batch
    if task not in kernel.batch_queues:
        try:
            size = task.batch.size(activation.scope)
        except FaultError as error:
            admission.leave_unserved(kernel, activation, error.fault)
            return None
        all_demands = (admission.demands_for(kernel, activation, option.claims) for option in task.options)
        queues = (WaitQueue(demands, [], demands[0][0] if demands else None) for demands in all_demands)
        kernel.batch_queues[task] = BatchQueue(size, {queue: index for index, queue in enumerate(queues)})
    return kernel.batch_queues[task]


def set_timer(kernel: KernelState, activation: Activation) -> None:
    """Sets the time after which a new member waits no longer for its batch to fill."""
    assert activation.task.batch and activation.request
    if within := activation.task.batch.within:
        try:
            due = kernel.after(within(activation.scope))
        except FaultError as error:
            admission.leave_unserved(kernel, activation, error.fault)
        else:
            activation.request.timer = schedule_at(kernel, due, steps.BATCH_OVERDUE, activation)


@steps.BATCH_OVERDUE.define
def become_overdue(kernel: KernelState, activation: Activation) -> None:
    batch_queue = kernel.batch_queues[activation.task]
    batch_queue.overdue[activation] = None
    requests.offer(kernel, batch_queue.queues, batch_queue)


def start_incomplete(kernel: KernelState) -> bool:
    """Lets a batch start that can never be filled, and tells whether there was one. Call it only at a standstill."""
    for batch_queue in kernel.batch_queues.values():
        if batch_queue.count and not requests.is_ready(batch_queue):
            become_overdue(kernel, next(iter(batch_queue.queues)).heap[0][4])
            return True
    return False


def form(kernel: KernelState, first: Activation, batch_queue: BatchQueue, queue: WaitQueue) -> list[Activation]:
    """Makes a batch of the activation that has been served and those next in its queue, and returns its members."""
    members = [first]
    while queue.heap and len(members) < batch_queue.size:
        members.append(queue.heap[0][4])
        requests.leave(kernel, members[-1])
    batch = Batch(members.copy())
    for member in members:
        member.batch = batch
    return members


def shared_duration(activation: Activation) -> float | None:
    """Returns the duration that another member of its batch has drawn for this state, unless this is a second try."""
    assert activation.batch
    seconds, yet_to_begin = activation.batch.durations.get(activation.state, (0.0, []))
    if activation not in yet_to_begin:
        return None
    yet_to_begin.remove(activation)
    return seconds


def share_duration(activation: Activation, seconds: float) -> None:
    assert activation.batch
    others = [member for member in activation.batch.members if member is not activation]
    activation.batch.durations.setdefault(activation.state, (seconds, others))


def leave(kernel: KernelState, activation: Activation) -> None:
    """Takes an activation out of its batch. If it holds the resources, or waits for them, the next takes over."""
    batch = activation.batch
    assert batch
    activation.batch = None
    was_first = batch.members[0] is activation
    batch.members.remove(activation)
    if not (was_first and batch.members):
        return
    heir = batch.members[0]
    own_limit = activation.instance.pools.get(activation.task)
    shared = tuple(held for held in activation.holds if held[0] is not own_limit)
    activation.holds = tuple(held for held in activation.holds if held[0] is own_limit)
    heir.holds += shared
    for pool, _ in shared:
        if activation in pool.holders:
            del pool.holders[activation]
            pool.holders[heir] = None
    if batch.is_queued_again:
        requests.join(kernel, heir, requests.queues_of(kernel, heir))
