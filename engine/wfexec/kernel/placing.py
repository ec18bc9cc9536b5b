"""Where work runs. A task names a place, which is a site or a group, and waits there for a slot at one site."""

from wfexec.kernel import queues
from wfexec.kernel.state import Activation, Lane, Pool, Slot, World


def place_of(world: World, activation: Activation) -> str:
    return named_place(activation) or world.site


def named_place(activation: Activation) -> str | None:
    """By a remedy, by the task, or by a compound task around it."""
    return (activation.repair and activation.repair.site) or activation.task.site or activation.instance.site


def members_of(world: World, place: str) -> tuple[str, ...]:
    return world.policy.groups.get(place) or (place,)


def candidates(world: World, place: str) -> tuple[str, ...]:
    """The cheapest of its live sites. With none alive the cheapest of all, which then says what is wrong."""
    if place not in world.policy.groups:
        return (place,)
    members, sites = world.policy.groups[place], world.policy.sites
    live = [name for name in members if name not in world.down] or members
    return tuple(name for name in live if sites[name].cost == sites[live[0]].cost)


def has_refuge(world: World, activation: Activation) -> bool:
    return any(name not in world.down for name in members_of(world, place_of(world, activation)))


def seek_slot(world: World, activation: Activation) -> None:
    place = _wanted(world, activation)
    lane = world.lanes.get(place) or world.lanes.setdefault(place, Lane((), [], place))
    queues.join_lane(world, activation, lane)


def serve_slot(world: World) -> Activation | None:
    best: tuple[Lane, Slot] | None = None
    for lane in world.lanes.values():
        if best is None or lane.heap[0] < best[0].heap[0]:
            for name in candidates(world, lane.place):
                if (slot := slot_at(world, name)).pool.free > 0:
                    best = lane, slot
                    break
    if best is None:
        return None
    activation, activation.slot = best[0].heap[0][4], best[1]
    best[1].pool.free -= 1
    queues.leave_queue(world, activation)
    return activation


def give_back(slot: Slot | None) -> None:
    if slot:
        slot.pool.free += 1


def slot_at(world: World, name: str) -> Slot:
    if name not in world.slots:
        size = _own_slots(world, name)
        world.slots[name] = Slot(name, Pool(f"a slot at `{name}`", size, size) if size else world.jobs)
    return world.slots[name]


def reseat(world: World) -> None:
    """After the sites or their health have changed."""
    for name, slot in list(world.slots.items()):
        size = _own_slots(world, name)
        if size and slot.pool is not world.jobs:
            queues.resize(world, slot.pool, size)
        else:
            del world.slots[name]
    waiting = [entry[4] for lane in world.lanes.values() for entry in lane.heap if entry[3] == entry[4].ticket]
    for activation in waiting:
        if activation.lane and activation.lane.place != _wanted(world, activation):
            queues.leave_queue(world, activation)
            seek_slot(world, activation)


def _wanted(world: World, activation: Activation) -> str:
    """An attempt that waited at a gate goes on where it is, and an object stays where it is while that site lives."""
    if activation.attempt:
        return activation.attempt.launch.site
    place = place_of(world, activation)
    actor = activation.instance.actors.get(activation.task) if activation.task.is_stateful else None
    return actor.site if actor and actor.site in members_of(world, place) and actor.site not in world.down else place


def _own_slots(world: World, name: str) -> int | None:
    site = world.policy.sites.get(name)
    return site.own_slots if site else None
