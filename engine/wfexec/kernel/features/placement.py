"""Where work runs. A task names a place, which is a site or a group, and waits there for a slot at one site."""

from itertools import takewhile

from wfexec.kernel.core import resources
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import Fault, FaultError
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.composition import PlanStepState
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.placement import PlacementRequest, Slot
from wfexec.kernel.state.resources import Pool, WaitQueue
from wfsl.model.terms import Lapsed, Seat, Seating


def place_of(kernel: KernelState, activation: Activation) -> str:
    return named_place(activation) or kernel.site


@inline
def named_place(activation: Activation) -> str | None:
    """By a remedy, by the task, or by a compound task around it."""
    return (activation.repair and activation.repair.site) or activation.task.site or activation.instance.site


@inline
def plan_step_of(activation: Activation) -> PlanStepState | None:
    """Of the step that it is, or is a part of."""
    return (activation.whole or activation).plan_step or activation.instance.plan_step


def origins_of(activation: Activation) -> tuple[str, ...]:
    return tuple(dict.fromkeys(activation.task.origins + activation.instance.origins))


def members_of(kernel: KernelState, place: str) -> tuple[str, ...]:
    return kernel.policy.groups.get(place) or (place,)


def sites_in(kernel: KernelState, places: tuple[str, ...]) -> set[str]:
    return {site for place in places for site in members_of(kernel, place)}


def lapsed(kernel: KernelState) -> Lapsed:
    return kernel.policy.terms_for(kernel.site).lapsed(kernel.epoch + kernel.now, kernel.now * kernel.speed)


def request_of(kernel: KernelState, activation: Activation, place: str | None = None) -> PlacementRequest:
    """An object stays where it is while that site lives, and a step where it was planned."""
    origins = origins_of(activation) if kernel.policy.has_offers else ()
    if activation.attempt:
        return PlacementRequest(activation.attempt.launch.site, origins, is_under_way=True)
    plan_step = plan_step_of(activation)
    actor = activation.instance.actors.get(activation.task) if activation.task.is_stateful else None
    prefers = (actor.site if actor else "") or (plan_step.step.site if plan_step else "")
    return PlacementRequest(
        place or place_of(kernel, activation), origins, prefers, plan_step.without if plan_step else ()
    )


def candidates(kernel: KernelState, request: PlacementRequest) -> list[Seat]:
    """The cheapest of the live seats that it may take. With none alive the cheapest, which then says what is wrong."""
    seats = _allowed(kernel, request)
    seats = [seat for seat in seats if seat.site not in kernel.down] or seats if kernel.down else seats
    seats = [seat for seat in seats if seat.site == request.prefers] or seats if request.prefers else seats
    return list(takewhile(lambda seat: seat.cost == seats[0].cost, seats)) if len(seats) > 1 else seats


def has_refuge(kernel: KernelState, activation: Activation, place: str | None = None) -> bool:
    plan_step = plan_step_of(activation)
    request = PlacementRequest(
        place or place_of(kernel, activation), origins_of(activation), "", plan_step.without if plan_step else ()
    )
    return any(seat.site not in kernel.down for seat in _allowed(kernel, request))


def seek_slot(kernel: KernelState, activation: Activation) -> None:
    key = (request := request_of(kernel, activation)).key
    queue = kernel.slot_queues.get(key) or kernel.slot_queues.setdefault(key, WaitQueue((), [], None, key, request))
    resources.join_queue(kernel, activation, queue)


def serve_slot(kernel: KernelState) -> Activation | None:
    """A request that no site may take is served at once, with a slot that says so."""
    queues = kernel.slot_queues.values()
    for queue in sorted(queues, key=lambda queue: queue.heap[0]) if len(queues) > 1 else queues:
        if slot := _take_slot(kernel, request_in(queue)):
            activation = queue.heap[0][4]
            activation.slot = slot
            resources.leave_queue(kernel, activation)
            return activation
    return None


def site_for(activation: Activation) -> str:
    """May raise `FaultError`."""
    assert activation.slot
    if not activation.slot.site:
        raise FaultError(Fault("rejected", activation.slot.why))
    return activation.slot.site


@inline
def place_inside(child: Instance, parent: Activation) -> None:
    """The tasks inside a compound task run where it does, and on its terms."""
    child.site = named_place(parent)
    child.plan_step = plan_step_of(parent)
    child.origins = origins_of(parent) if parent.task.origins else parent.instance.origins


def release_slot(activation: Activation) -> None:
    give_back(activation.slot)
    activation.slot = None


def give_back(slot: Slot | None) -> None:
    if slot:
        for pool in (slot.pool, *slot.shares):
            pool.free += 1


def request_in(queue: WaitQueue) -> PlacementRequest:
    return queue.request or PlacementRequest(queue.place)


def pools_of(kernel: KernelState, seat: Seat) -> list[Pool]:
    """The site's own, and then one for each share."""
    if seat.site not in kernel.slots:
        size = _own_slots(kernel, seat.site)
        kernel.slots[seat.site] = Slot(seat.site, Pool(f"a slot at `{seat.site}`", size, size) if size else kernel.jobs)
    pools = [kernel.slots[seat.site].pool]
    for name, size in seat.shares:
        pools.append(pool := kernel.shares.setdefault(name, Pool(f"a slot under {name}", size, size)))
        pool.free, pool.capacity = pool.free + size - pool.capacity, size  # a promise to others may have lapsed
    return pools


def reseat(kernel: KernelState) -> None:
    """After the sites, their health or a plan have changed."""
    for name, slot in list(kernel.slots.items()):
        size = _own_slots(kernel, name)
        if size and slot.pool is not kernel.jobs:
            resources.resize(kernel, slot.pool, size)
        else:
            del kernel.slots[name]
    waiting = [entry[4] for queue in kernel.slot_queues.values() for entry in queue.heap if entry[3] == entry[4].ticket]
    for activation in waiting:
        requeue(kernel, activation)


def requeue(kernel: KernelState, activation: Activation) -> None:
    if (queue := activation.queue) and queue.place and queue.place != request_of(kernel, activation).key:
        resources.leave_queue(kernel, activation)
        seek_slot(kernel, activation)


def recount_shares(kernel: KernelState) -> None:
    """What is under way counts against new terms too."""
    kernel.shares = {}
    for attempt in kernel.attempts.values():
        if (slot := attempt.slot) and slot.request:
            origins = origins_of(attempt.activation) if attempt.activation else slot.request.origins
            seats = _allowed(kernel, PlacementRequest(slot.site, origins, is_under_way=True))
            shares = [pools_of(kernel, seat)[1:] for seat in seats]
            slot.shares = tuple(next((some for some in shares if all(pool.free > 0 for pool in some)), shares[0]))
            for pool in slot.shares:
                pool.free -= 1


def _seating(kernel: KernelState, request: PlacementRequest) -> Seating:
    terms = kernel.policy.terms_for(kernel.site)
    return terms.seating(request.place, request.origins, lapsed(kernel) if kernel.policy.has_offers else ())


def _allowed(kernel: KernelState, request: PlacementRequest) -> list[Seat]:
    seats = list(_seating(kernel, request).seats)
    if request.without:
        barred = sites_in(kernel, request.without)
        seats = [seat for seat in seats if seat.site not in barred]
    return seats or [Seat(request.place, 0)] * request.is_under_way


def _take_slot(kernel: KernelState, request: PlacementRequest) -> Slot | None:
    """None while every seat that it may take is occupied."""
    seats = candidates(kernel, request)
    for seat in seats:
        own, *shares = pools = pools_of(kernel, seat)
        if own.free > 0 and (not shares or all(share.free > 0 for share in shares)):
            for pool in pools:
                pool.free -= 1
            why = _why(request, seat) if seat.why or request.place != seat.site else ""
            return Slot(seat.site, own, request, tuple(shares), seat.cost, why)
    return None if seats else Slot("", Pool("", 0, 0), why=_refusal(kernel, request))


def _why(request: PlacementRequest, seat: Seat) -> str:
    choice = (
        "as planned" if seat.site == request.prefers else f"the cheapest live site of `{request.place}` that may run it"
    )
    return "; ".join([choice] * (request.place != seat.site) + [f"by {seat.why}"] * bool(seat.why))


def _refusal(kernel: KernelState, request: PlacementRequest) -> str:
    seating = _seating(kernel, request)
    reasons = [f"`{site}` is closed: {why}" for site, why in seating.refusals.items()]
    reasons += [f"the plan does without `{site}`" for site in dict.fromkeys(seat.site for seat in seating.seats)]
    return f"it may not run on `{request.place}`: " + ("; ".join(reasons[:3]) or "that is no longer declared")


def _own_slots(kernel: KernelState, name: str) -> int | None:
    site = kernel.policy.sites.get(name)
    return site.own_slots if site else None
