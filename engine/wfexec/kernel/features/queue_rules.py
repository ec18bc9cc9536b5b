"""Makes and grants the requests of tasks that have alternative resources, finite queues, batches or pre-emption."""

from collections.abc import Iterator
from itertools import filterfalse

from wfexec.kernel import steps
from wfexec.kernel.core import admission, resources
from wfexec.kernel.faults import Fault
from wfexec.kernel.features import batches, blocking, interruptions, requests
from wfexec.kernel.features.reservations import Precedence
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.queue_rules import BatchQueue
from wfexec.kernel.state.resources import Pool, WaitQueue

_SENT_HOME = Fault("closed", "it was sent home, since it would have waited past closing time")


def request(kernel: KernelState, activation: Activation) -> None:
    """Lets an activation wait for whichever of its options have room. With none, it is blocked or turned away."""
    batch_queue = batches.queue_of(kernel, activation) if activation.task.batch else None
    if activation.task.batch and not batch_queue:
        return
    queues = batch_queue.queues if batch_queue else requests.queues_of(kernel, activation)
    is_blocking = bool(activation.instance.case.blocks) and blocking.holds_up(kernel, activation, queues)
    with_room = {queue: index for queue, index in queues.items() if _has_room(kernel, activation, queue)}
    if not with_room and (kernel.is_closed or not is_blocking):
        admission.leave_unserved(kernel, activation, _SENT_HOME if kernel.is_closed else _fault_of_full(queues))
        return
    joined = queues if batch_queue or not with_room else with_room
    requests.join(kernel, activation, joined, bool(with_room), batch_queue)
    if batch_queue:
        batches.set_timer(kernel, activation)
    if is_blocking and any(pool.queue_limit is not None for queue in with_room for pool, _ in queue.demands):
        blocking.unblock_before(kernel, activation)


def _has_room(kernel: KernelState, activation: Activation, queue: WaitQueue) -> bool:
    """Tells whether an activation may join a queue. Each free unit makes room for whoever is about to take it."""
    if activation.has_started:
        return True
    size = kernel.batch_queues[activation.task].size if activation.task.batch else 1
    for pool, amount in queue.demands:
        limit = 0 if kernel.is_closed else pool.queue_limit
        staying = pool.staying if kernel.is_closed else 0  # They only finish what has been started.
        if limit is not None and pool.waiting >= limit + max(0, pool.free - staying) // amount * size:
            may_preempt = activation.task.preempts and not staying
            return may_preempt and interruptions.victims_for(kernel, activation, queue) is not None
    return True


def _fault_of_full(queues: dict[WaitQueue, int]) -> Fault:
    names = {pool.name: None for queue in queues for pool, _ in queue.demands if pool.queue_limit is not None}
    return Fault("full", f"the queue for {' and for '.join(names)} was full")


def withdraw(kernel: KernelState, activation: Activation) -> None:
    _admit_blocked(kernel, requests.leave(kernel, activation).pools)


def grant(kernel: KernelState, activation: Activation) -> None:
    """Gives an activation that is being served the first of its options that is free."""
    assert activation.request
    free: Iterator[WaitQueue] = (
        queue
        for queue in activation.request.queues
        if queue.heap[0][4] is activation and resources.can_take(kernel, queue)
    )
    if kernel.compiled.has_joint_claims:
        free = filterfalse(Precedence(kernel).must_yield, free)
    _start_with(kernel, activation, next(free))


@steps.START_BATCH.define
def start_batch(kernel: KernelState, batch_queue: BatchQueue) -> None:
    """Starts a batch that needs no resource, if one is still ready."""
    if requests.is_ready(batch_queue):
        queue = next(iter(batch_queue.queues))
        _start_with(kernel, queue.heap[0][4], queue)


def _start_with(kernel: KernelState, activation: Activation, queue: WaitQueue) -> None:
    if queue.demands:
        resources.acquire(kernel, activation, queue)
    granted = requests.leave(kernel, activation)
    members = batches.form(kernel, activation, granted.batch_queue, queue) if granted.batch_queue else [activation]
    kernel.recorder.served(kernel, interruptions.team_of(activation), queue.demands)
    _admit_blocked(kernel, granted.pools)
    if activation.interruption:
        used = dict(activation.task.options[activation.option].claims)
        interruptions.resume_with(kernel, activation, tuple(one for one in queue.demands if one[0].name in used))
        kernel.agenda.appendleft(ScheduledStep(kernel.compiled.steps.serve, kernel))
        return
    activation.option = granted.queues[queue]
    for member in members:
        member.task.steps.granted.run(kernel, member)


def _admit_blocked(kernel: KernelState, pools: list[Pool]) -> None:
    """Gives the places that have come free to those who have been blocked longest, and frees what they occupied."""
    for pool in pools:
        while pool.blocked:
            activation = next(iter(pool.blocked))
            waiting = activation.request
            assert waiting
            if not any(_has_room(kernel, activation, queue) for queue in waiting.queues):
                break
            waiting.has_place = True
            for wanted in waiting.pools:
                del wanted.blocked[activation]
                wanted.waiting += 1
            blocking.unblock_before(kernel, activation)


def preempt(kernel: KernelState) -> bool:
    """Lets the most urgent request that can do so take its resources from lesser work, and tells whether one did."""
    heads = []
    for queue, heap in list(kernel.preempting.items()):
        requests.drop_stale_entries(heap)
        if heap:
            heads.append(heap[0])
        else:
            del kernel.preempting[queue]
    for *_, activation in sorted(heads):
        waiting = activation.request
        assert waiting
        if waiting.batch_queue and not requests.is_ready(waiting.batch_queue):
            continue
        for queue in waiting.queues:
            if victims := interruptions.victims_for(kernel, activation, queue):
                for victim in victims:
                    interruptions.send_back_to_queue(kernel, victim, f"`{activation.path}` pre-empted it")
                _start_with(kernel, activation, queue)
                return True
    return False


def close(kernel: KernelState) -> None:
    """Sends home all who wait for a shared resource and have not started, and from now on those who would have to."""
    kernel.is_closed = True
    queues = [queue for pool in kernel.pools.values() for queue in pool.queues]
    queues += (queue for batch_queue in kernel.batch_queues.values() for queue in batch_queue.queues)
    for *_, ticket, activation in sorted({entry for queue in queues for entry in queue.heap}):
        if ticket == activation.ticket and not activation.has_started:
            admission.leave_unserved(kernel, activation, _SENT_HOME)
