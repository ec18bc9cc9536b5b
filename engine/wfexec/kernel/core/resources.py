"""Who gets a resource next: higher priority, then earlier deadline, then arrival."""

from heapq import heappop, heappush

from wfexec.kernel import steps
from wfexec.kernel.core.agenda import cancel_step, schedule, schedule_at
from wfexec.kernel.inlining import inline
from wfexec.kernel.state.activations import NO_DEADLINE, Activation
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import Demands, Pool, WaitQueue


def queue_for(demands: Demands) -> WaitQueue:
    pool = demands[0][0]
    return pool.known_queues.get(demands) or pool.known_queues.setdefault(demands, WaitQueue(demands, [], pool))


@inline
def demands_of(kernel: KernelState, queue: WaitQueue) -> Demands:
    """Spelled out where every claim is for one unit of one pool, so that the specialiser can unroll a loop over it."""
    if kernel.plan.has_joint_claims:
        return queue.demands
    assert queue.pool
    return ((queue.pool, 1),)


# ---- Queues


@inline
def request(kernel: KernelState, activation: Activation, queue: WaitQueue, by_arrival: bool = False) -> None:
    demands = demands_of(kernel, queue)
    if not queue.heap:
        for pool, _ in demands:
            pool.queues[queue] = None
    join_queue(kernel, activation, queue, by_arrival)
    if can_take(kernel, queue):
        mark_dirty(kernel, demands)


@inline
def join_queue(kernel: KernelState, activation: Activation, queue: WaitQueue, by_arrival: bool = False) -> None:
    ticket = kernel.next_serial()
    activation.queue = queue
    activation.ticket = ticket
    if by_arrival:
        heappush(queue.heap, (0, NO_DEADLINE, activation.id, ticket, activation))
    else:
        if activation.rises:
            _escalate(kernel, activation)
        heappush(queue.heap, (-activation.priority, activation.deadline, activation.id, ticket, activation))


def leave_queue(kernel: KernelState, activation: Activation) -> None:
    if queue := activation.queue:
        _step_out(kernel, activation, queue, queue.demands)
        if queue.place and not queue.heap:
            del kernel.slot_queues[queue.place]
        mark_dirty(kernel, queue.demands)


@inline
def _step_out(kernel: KernelState, activation: Activation, queue: WaitQueue, demands: Demands) -> None:
    activation.queue = None
    activation.ticket = 0
    if kernel.plan.has_ranks and activation.rise:
        cancel_step(kernel, activation.rise)
        activation.rise = None
    heap = queue.heap
    if heap[0][4] is activation:
        heappop(heap)
    while heap and heap[0][3] != heap[0][4].ticket:
        heappop(heap)
    if not heap:
        for pool, _ in demands:
            del pool.queues[queue]


@steps.RISE.define
def rise(kernel: KernelState, activation: Activation) -> None:
    """Its new place is ahead of its old one, which is dropped when it comes up."""
    if queue := activation.queue:
        join_queue(kernel, activation, queue)
        mark_dirty(kernel, queue.demands)


@inline
def _escalate(kernel: KernelState, activation: Activation) -> None:
    """Raises its priority as far as is due, and sets a timer for the next rise."""
    for within, priority in activation.rises:
        if activation.deadline - within <= kernel.now:
            activation.priority = max(activation.priority, priority)
    soonest = NO_DEADLINE
    for within, priority in activation.rises:
        if priority > activation.priority and activation.deadline - within < soonest:
            soonest = activation.deadline - within
    if soonest != NO_DEADLINE:
        activation.rise = schedule_at(kernel, soonest, steps.RISE, activation)


# ---- Taking and giving back


@inline
def can_take(kernel: KernelState, queue: WaitQueue) -> bool:
    is_short = False
    for pool, amount in demands_of(kernel, queue):
        is_short = is_short or pool.free < amount
    return not is_short


@inline
def is_uncontested(kernel: KernelState, queue: WaitQueue) -> bool:
    """Tells whether all that this queue is for is free, and nobody waits for any of it."""
    is_contested: object = False
    for pool, amount in demands_of(kernel, queue):
        is_contested = is_contested or pool.free < amount or pool.queues
    return not is_contested


@inline
def acquire(kernel: KernelState, activation: Activation, queue: WaitQueue) -> None:
    take(kernel, demands_of(kernel, queue))
    activation.holds += queue.demands
    if kernel.plan.has_joint_claims:
        for pool, _ in queue.demands:
            pool.holders[activation] = None


@inline
def take(kernel: KernelState, demands: Demands) -> None:
    for pool, amount in demands:
        pool.free -= amount
        kernel.recorder.taken(kernel, pool, amount)


@inline
def give_back(kernel: KernelState, demands: Demands) -> None:
    for pool, amount in demands:
        pool.free += amount
        kernel.recorder.given_back(kernel, pool, amount)
    mark_dirty(kernel, demands)


@inline
def hand_in(kernel: KernelState, activation: Activation) -> Demands:
    """Takes from an activation all that it holds, for the caller to give back or to pass on."""
    holds = activation.holds
    activation.holds = ()
    if kernel.plan.has_joint_claims:
        for pool, _ in holds:
            pool.holders.pop(activation, None)
    return ((holds[0][0], 1),) if activation.task.holds_one_unit else holds


def resize(kernel: KernelState, pool: Pool, capacity: int) -> None:
    """Work in hand is finished, so fewer than none may be free for a while."""
    pool.free += capacity - pool.capacity
    pool.capacity = capacity
    kernel.recorder.resized(kernel, pool)
    mark_dirty(kernel, ((pool, 0),))
    kernel.hooks.lift_lapsed_reservations(kernel)


# ---- Serving


@steps.SERVE.define
@inline
def serve(kernel: KernelState, _: object) -> None:
    """Grants the best request that can be met. `admission.granted` sees that serving goes on."""
    best: WaitQueue | None = None
    for pool in kernel.dirty_pools:
        if pool.free > 0:
            for queue in pool.queues:
                if best is None or queue.heap[0] < best.heap[0]:
                    best = queue if _may_be_served(kernel, queue) else best
    if best is None:
        end_serving(kernel)
        return
    activation = best.heap[0][4]
    acquire(kernel, activation, best)
    _step_out(kernel, activation, best, demands_of(kernel, best))
    if kernel.plan.has_joint_claims:
        mark_dirty(kernel, best.demands)
    activation.task.steps.granted.run(kernel, activation)


@inline
def end_serving(kernel: KernelState) -> None:
    kernel.dirty_pools.clear()
    kernel.quiet_steps = 0


@inline
def has_more_to_serve(kernel: KernelState) -> bool:
    has_more = False
    for pool in kernel.dirty_pools:
        if pool.free > 0 and pool.queues:
            has_more = True
    return has_more


@inline
def _may_be_served(kernel: KernelState, queue: WaitQueue) -> bool:
    """Takes a queue for a pool that has something free."""
    return not kernel.plan.has_joint_claims or (can_take(kernel, queue) and not kernel.hooks.must_yield(kernel, queue))


@inline
def mark_dirty(kernel: KernelState, demands: Demands) -> None:
    for pool, _ in demands:
        if pool.queues and pool.free > 0:
            if not kernel.dirty_pools:
                kernel.quiet_steps = 0 if kernel.agenda else 1
                schedule(kernel, kernel.plan.steps.serve, kernel)
            if not pool.is_quiet:
                kernel.quiet_steps = 0
            kernel.dirty_pools[pool] = None
