"""Where work runs. A task names a place, which is a site or a group, and waits there for a slot at one site."""

from itertools import takewhile

from wfexec.kernel import queues
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.state import Activation, Lane, Pool, Posting, Slot, Wish, World
from wfsl.model.terms import Lapsed, Seat, Seating


def place_of(world: World, activation: Activation) -> str:
    return named_place(activation) or world.site


def named_place(activation: Activation) -> str | None:
    """By a remedy, by the task, or by a compound task around it."""
    return (activation.repair and activation.repair.site) or activation.task.site or activation.instance.site


def posting_of(activation: Activation) -> Posting | None:
    """Of the step that it is, or is a part of."""
    return (activation.whole or activation).posting or activation.instance.posting


def origins_of(activation: Activation) -> tuple[str, ...]:
    return tuple(dict.fromkeys(activation.task.origins + activation.instance.origins))


def members_of(world: World, place: str) -> tuple[str, ...]:
    return world.policy.groups.get(place) or (place,)


def sites_in(world: World, places: tuple[str, ...]) -> set[str]:
    return {site for place in places for site in members_of(world, place)}


def lapsed(world: World) -> Lapsed:
    return world.policy.terms_for(world.site).lapsed(world.epoch + world.now, world.now * world.speed)


def wish_of(world: World, activation: Activation, place: str | None = None) -> Wish:
    """An object stays where it is while that site lives, and a step where it was planned."""
    origins = origins_of(activation) if world.policy.has_offers else ()
    if activation.attempt:
        return Wish(activation.attempt.launch.site, origins, is_under_way=True)
    posting = posting_of(activation)
    actor = activation.instance.actors.get(activation.task) if activation.task.is_stateful else None
    prefers = (actor.site if actor else "") or (posting.step.site if posting else "")
    return Wish(place or place_of(world, activation), origins, prefers, posting.without if posting else ())


def candidates(world: World, wish: Wish) -> list[Seat]:
    """The cheapest of the live seats that it may take. With none alive the cheapest, which then says what is wrong."""
    seats = _allowed(world, wish)
    seats = [seat for seat in seats if seat.site not in world.down] or seats if world.down else seats
    seats = [seat for seat in seats if seat.site == wish.prefers] or seats if wish.prefers else seats
    return list(takewhile(lambda seat: seat.cost == seats[0].cost, seats)) if len(seats) > 1 else seats


def has_refuge(world: World, activation: Activation, place: str | None = None) -> bool:
    posting = posting_of(activation)
    wish = Wish(place or place_of(world, activation), origins_of(activation), "", posting.without if posting else ())
    return any(seat.site not in world.down for seat in _allowed(world, wish))


def seek_slot(world: World, activation: Activation) -> None:
    key = (wish := wish_of(world, activation)).key
    lane = world.lanes.get(key) or world.lanes.setdefault(key, Lane((), [], key, wish))
    queues.join_lane(world, activation, lane)


def serve_slot(world: World) -> Activation | None:
    """A request that no site may take is served at once, with a slot that says so."""
    lanes = world.lanes.values()
    for lane in sorted(lanes, key=lambda lane: lane.heap[0]) if len(lanes) > 1 else lanes:
        if slot := _take_slot(world, wish_in(lane)):
            activation = lane.heap[0][4]
            activation.slot = slot
            queues.leave_queue(world, activation)
            return activation
    return None


def site_for(activation: Activation) -> str:
    """May raise `Faulty`."""
    assert activation.slot
    if not activation.slot.site:
        raise Faulty(Fault("rejected", activation.slot.why))
    return activation.slot.site


def give_back(slot: Slot | None) -> None:
    if slot:
        for pool in (slot.pool, *slot.shares):
            pool.free += 1


def wish_in(lane: Lane) -> Wish:
    return lane.wish or Wish(lane.place)


def pools_of(world: World, seat: Seat) -> list[Pool]:
    """The site's own, and then one for each share."""
    if seat.site not in world.slots:
        size = _own_slots(world, seat.site)
        world.slots[seat.site] = Slot(seat.site, Pool(f"a slot at `{seat.site}`", size, size) if size else world.jobs)
    pools = [world.slots[seat.site].pool]
    for name, size in seat.shares:
        pools.append(pool := world.shares.setdefault(name, Pool(f"a slot under {name}", size, size)))
        pool.free, pool.capacity = pool.free + size - pool.capacity, size  # a promise to others may have lapsed
    return pools


def reseat(world: World) -> None:
    """After the sites, their health or a plan have changed."""
    for name, slot in list(world.slots.items()):
        size = _own_slots(world, name)
        if size and slot.pool is not world.jobs:
            queues.resize(world, slot.pool, size)
        else:
            del world.slots[name]
    waiting = [entry[4] for lane in world.lanes.values() for entry in lane.heap if entry[3] == entry[4].ticket]
    for activation in waiting:
        requeue(world, activation)


def requeue(world: World, activation: Activation) -> None:
    if (lane := activation.lane) and lane.place and lane.place != wish_of(world, activation).key:
        queues.leave_queue(world, activation)
        seek_slot(world, activation)


def recount_shares(world: World) -> None:
    """What is under way counts against new terms too."""
    world.shares = {}
    for attempt in world.attempts.values():
        if (slot := attempt.slot) and slot.wish:
            origins = origins_of(attempt.activation) if attempt.activation else slot.wish.origins
            seats = _allowed(world, Wish(slot.site, origins, is_under_way=True))
            shares = [pools_of(world, seat)[1:] for seat in seats]
            slot.shares = tuple(next((some for some in shares if all(pool.free > 0 for pool in some)), shares[0]))
            for pool in slot.shares:
                pool.free -= 1


def _seating(world: World, wish: Wish) -> Seating:
    terms = world.policy.terms_for(world.site)
    return terms.seating(wish.place, wish.origins, lapsed(world) if world.policy.has_offers else ())


def _allowed(world: World, wish: Wish) -> list[Seat]:
    seats = list(_seating(world, wish).seats)
    if wish.without:
        barred = sites_in(world, wish.without)
        seats = [seat for seat in seats if seat.site not in barred]
    return seats or [Seat(wish.place, 0)] * wish.is_under_way


def _take_slot(world: World, wish: Wish) -> Slot | None:
    """None while every seat that it may take is occupied."""
    seats = candidates(world, wish)
    for seat in seats:
        own, *shares = pools = pools_of(world, seat)
        if own.free > 0 and (not shares or all(share.free > 0 for share in shares)):
            for pool in pools:
                pool.free -= 1
            why = _why(wish, seat) if seat.why or wish.place != seat.site else ""
            return Slot(seat.site, own, wish, tuple(shares), seat.cost, why)
    return None if seats else Slot("", Pool("", 0, 0), why=_refusal(world, wish))


def _why(wish: Wish, seat: Seat) -> str:
    choice = "as planned" if seat.site == wish.prefers else f"the cheapest live site of `{wish.place}` that may run it"
    return "; ".join([choice] * (wish.place != seat.site) + [f"by {seat.why}"] * bool(seat.why))


def _refusal(world: World, wish: Wish) -> str:
    seating = _seating(world, wish)
    reasons = [f"`{site}` is closed: {why}" for site, why in seating.refusals.items()]
    reasons += [f"the plan does without `{site}`" for site in dict.fromkeys(seat.site for seat in seating.seats)]
    return f"it may not run on `{wish.place}`: " + ("; ".join(reasons[:3]) or "that is no longer declared")


def _own_slots(world: World, name: str) -> int | None:
    site = world.policy.sites.get(name)
    return site.own_slots if site else None
