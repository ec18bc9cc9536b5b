"""Sets resources aside for an urgent request that needs several, so that lesser work cannot starve it.

A request reserves only while all that it lacks will come back without help. Whatever a reservation holds up therefore
waits for work that ends by itself, and never for something that it would have to do first. So no reservation is a link
in a deadlock.
"""

from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from wfexec.kernel.plan import FlowPlan, TaskPlan
from wfexec.kernel.state import Activation, Doing, Instance, Lane, Pool, World
from wfsl.model.structures import EMITTED

_WAITING_FOR_OTHERS = (Doing.AT_GATE, Doing.LISTENING, Doing.HELD)


def reserved_against(lane: Lane) -> Lane | None:
    """Finds a lane of a higher priority that has reserved a resource which this one needs."""
    rank = lane.heap[0][0]
    rivals = (other for pool, _ in lane.demands for other in pool.lanes.values() if other.heap[0][0] < rank)
    return next(filter(is_reserving, rivals), None)


def is_reserving(lane: Lane) -> bool:
    """Says whether all that its head lacks is in the hands of work under way.

    The same must hold of each request that it may not overtake, since it waits for whatever they do.
    """
    if not lane.heap:
        return False
    awaited = [lane]
    for one in awaited:
        for pool, amount in one.demands:
            if pool.free < amount and not _will_come_free(pool, amount):
                return False
            for other in pool.lanes.values():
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
        if activation.doing in _WAITING_FOR_OTHERS or _is_held_up_in_a_queue(activation):
            return False
        if EMITTED in activation.task.leaves:  # A stream may go on until other work stops it.
            return False
        if inside := activation.child:
            if inside.signals or _has_loop(inside.flow) or any(inside.counts[one] for one in _WAITING_FOR_OTHERS):
                return False
            for task, live in inside.live.items():
                if _may_hide_a_wait(inside, task):
                    activations += live.values()
        elif activation.copies:
            activations += activation.copies.live.values()
    return True


def _is_held_up_in_a_queue(activation: Activation) -> bool:
    """A wait for a slot does not count, since only running attempts hold those. Nor does one for its own `limit`."""
    lane = activation.lane
    if lane is None or lane.place or lane.demands[0][0] is activation.instance.pools.get(activation.task):
        return False
    is_about_to_be_served = all(pool.free >= amount and len(pool.lanes) == 1 for pool, amount in lane.demands)
    return not is_about_to_be_served


def _may_hide_a_wait(instance: Instance, task: TaskPlan) -> bool:
    """For any other task the instance's counts say all, which spares a look at each of its many copies."""
    is_compound = any(operation.kind in ("workflow", "compose") for operation in task.operations.values())
    return bool(task.claims or is_compound or EMITTED in task.leaves or instance.world.policy.errands)


@lru_cache(maxsize=1024)
def _has_loop(flow: FlowPlan) -> bool:
    """A loop may go round until other work stops it."""
    order = TopologicalSorter[TaskPlan]()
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


def recount(world: World, instances: list[Instance], activations: list[Activation]) -> None:
    """Works out who holds and keeps what, for a state from before the pools recorded that."""
    local_pools = [pool for instance in instances for pool in instance.pools.values()]
    for pool in (*world.pools.values(), *local_pools):
        pool.kept = 0
        pool.holders = {}
    for case in world.cases.values():
        for pool, amount in case.kept:
            pool.kept += amount
    for activation in activations:
        for pool, _ in activation.holds:
            pool.holders[activation] = None
