"""Who gets a resource next: higher priority, then earlier deadline, then arrival."""

from heapq import heappop, heappush

from wfexec.kernel import editions, reservations
from wfexec.kernel.agenda import Step, call_off, post, post_at
from wfexec.kernel.state import NO_DEADLINE, Activation, Demands, Lane, Pool, World


def join_queue(world: World, activation: Activation, demands: Demands, by_arrival: bool = False) -> None:
    lane = demands[0][0].lanes.get(demands)
    if lane is None:
        lane = Lane(demands, [])
        for pool, _ in demands:
            pool.lanes[demands] = lane
    join_lane(world, activation, lane, by_arrival)
    if can_take(demands):
        _stir(world, demands)


def join_lane(world: World, activation: Activation, lane: Lane, by_arrival: bool = False) -> None:
    activation.lane = lane
    activation.ticket = ticket = world.next_serial()
    if by_arrival:
        heappush(lane.heap, (0, NO_DEADLINE, activation.id, ticket, activation))
    else:
        if activation.rises:
            _escalate(world, activation)
        heappush(lane.heap, (-activation.priority, activation.deadline, activation.id, ticket, activation))


def rise(world: World, activation: Activation) -> None:
    """Its new place is ahead of its old one, which is dropped when it comes up."""
    if lane := activation.lane:
        join_lane(world, activation, lane)
        _stir(world, lane.demands)


def resize(world: World, pool: Pool, capacity: int) -> None:
    """Work in hand is finished, so fewer than none may be free for a while."""
    pool.free, pool.capacity = pool.free + capacity - pool.capacity, capacity
    give_back(world, ((pool, 0),))
    lift_lapsed_reservations(world)


def _escalate(world: World, activation: Activation) -> None:
    rises = [(activation.deadline - within, priority) for within, priority in activation.rises]
    activation.priority = max([activation.priority, *(priority for time, priority in rises if time <= world.now)])
    later = [time for time, priority in rises if priority > activation.priority]
    if later and activation.deadline != NO_DEADLINE:
        activation.rise = post_at(world, min(later), Step.RISE, activation)


def leave_queue(world: World, activation: Activation) -> None:
    lane = activation.lane
    if lane is None:
        return
    activation.lane, activation.ticket = None, 0
    if activation.rise:
        call_off(world, activation.rise)
        activation.rise = None
    heap = lane.heap
    while heap and heap[0][3] != heap[0][4].ticket:
        heappop(heap)
    if not heap:
        world.lanes.pop(lane.place, None)
        for pool, _ in lane.demands:
            del pool.lanes[lane.demands]
    _stir(world, lane.demands)


def can_take(demands: Demands) -> bool:
    for pool, amount in demands:  # noqa: SIM110 (a hot path)
        if pool.free < amount:
            return False
    return True


def take(world: World, demands: Demands) -> None:
    for pool, amount in demands:
        pool.free -= amount
        if pool.log is not None:
            pool.log += (world.now, pool.capacity, pool.free)


def give_back(world: World, demands: Demands) -> None:
    for pool, amount in demands:
        pool.free += amount
        if pool.log is not None:
            pool.log += (world.now, pool.capacity, pool.free)
    _stir(world, demands)


def serve_next(world: World) -> Activation | None:
    """Grants the best request that can be served."""
    best: Lane | None = None
    for pool in world.stirred:
        for lane in pool.lanes.values() if pool.free > 0 else ():
            if (best is None or lane.heap[0] < best.heap[0]) and can_take(lane.demands) and not _yields(world, lane):
                best = lane
    if best is None:
        world.stirred.clear()
        return None
    activation = best.heap[0][4]
    take(world, best.demands)
    activation.holds += best.demands
    if not (activation.book and activation.book.station):
        for pool, _ in best.demands:
            pool.holders[activation] = None
    leave_queue(world, activation)
    return activation


def hand_in(activation: Activation) -> Demands:
    """Takes from an activation all that it holds, for the caller to give back or to pass on."""
    holds = activation.holds
    activation.holds = ()
    for pool, _ in holds:
        pool.holders.pop(activation, None)
    return holds


def give_back_kept(world: World, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept -= amount
    give_back(world, kept)


def take_kept(world: World, kept: Demands) -> None:
    for pool, amount in kept:
        pool.kept += amount
    take(world, kept)


def lift_lapsed_reservations(world: World) -> bool:
    """Gives lesser work another chance where a reservation holds no longer. False if all of them still hold.

    A holder that comes to a gate or awaits a signal gives nothing back, so nothing else would stir the queues.
    """
    lapsed = [lane for lane in world.reserving if not reservations.is_reserving(lane)]
    for lane in lapsed:
        del world.reserving[lane]
        _stir(world, lane.demands)
    return bool(lapsed)


def _yields(world: World, lane: Lane) -> bool:
    """Says whether an earlier request is short of something that this one would take, or has reserved it."""
    head = lane.heap[0]
    is_outranked = False
    for pool, _ in lane.demands:
        for other in pool.lanes.values():
            if other.heap[0] < head:
                if dict(other.demands)[pool] > pool.free:
                    return True
                is_outranked |= other.heap[0][0] < head[0]
    if not is_outranked or world.edition < editions.URGENT_REQUESTS_RESERVE:
        return False
    if reserving := reservations.reserved_against(lane):
        world.reserving[reserving] = None
    return reserving is not None


def _stir(world: World, demands: Demands) -> None:
    for pool, _ in demands:
        if pool.lanes and pool.free > 0:
            if not world.stirred:
                post(world, Step.SERVE, world)
            world.stirred[pool] = None
