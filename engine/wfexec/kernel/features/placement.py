"""Decides where work runs. A task names a place, which is a site or a group, and queues for a slot at one site."""

from itertools import takewhile

from wfexec.kernel import editions
from wfexec.kernel.core import resources
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features.job_settings import allowance_of_job
from wfexec.kernel.inlining import inline
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.composition import PlanStepState
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.placement import PlacementRequest, Slot
from wfexec.kernel.state.resources import Pool, WaitQueue
from wfsl.model.sharing import Lapsed, Placement, PlacementOptions
from wfsl.model.sites import PROCESSES, THREADS


def place_of(kernel: KernelState, activation: Activation) -> str:
    return named_place(activation) or kernel.site


@inline
def named_place(activation: Activation) -> str | None:
    """Returns the place that a remedy, the task or a compound task around it names, if any does."""
    return (activation.repair and activation.repair.site) or activation.task.site or activation.instance.site


@inline
def plan_step_of(activation: Activation) -> PlanStepState | None:
    """Returns the step of a plan that an activation is, or runs inside."""
    return (activation.for_each_parent or activation).plan_step or activation.instance.plan_step


def origins_of(activation: Activation) -> tuple[str, ...]:
    return tuple(dict.fromkeys(activation.task.origins + activation.instance.origins))


def members_of(kernel: KernelState, place: str) -> tuple[str, ...]:
    return kernel.policy.groups.get(place) or (place,)


def sites_in(kernel: KernelState, places: tuple[str, ...]) -> set[str]:
    return {site for place in places for site in members_of(kernel, place)}


def lapsed(kernel: KernelState) -> Lapsed:
    """Returns which of the groups' offers have expired by now."""
    date = kernel.epoch + kernel.now + (kernel.debugger.paused_time if kernel.debugger else 0)  # no pause extends one
    return kernel.policy.terms_for(kernel.site).lapsed(date, kernel.now * kernel.speed)


def request_of(kernel: KernelState, activation: Activation) -> PlacementRequest:
    """Builds an activation's request. It prefers the site of its stateful object, or else the one in its plan."""
    origins = origins_of(activation) if kernel.policy.has_offers else ()
    if activation.attempt:
        return PlacementRequest(activation.attempt.launch.site, origins, is_under_way=True)
    plan_step = plan_step_of(activation)
    actor = activation.instance.actors.get(activation.task) if activation.task.is_stateful else None
    prefers = (actor.site if actor else "") or (plan_step.step.site if plan_step else "")
    return PlacementRequest(place_of(kernel, activation), origins, prefers, plan_step.without if plan_step else ())


def candidates(kernel: KernelState, request: PlacementRequest) -> list[Placement]:
    """Returns the cheapest allowed options at live sites.

    If all sites are down it returns the cheapest anyway, so that the attempt there can report what is wrong.
    """
    options = _allowed(kernel, request)
    if kernel.down:
        options = [option for option in options if option.site not in kernel.down] or options
    if request.prefers:
        options = [option for option in options if option.site == request.prefers] or options
    return list(takewhile(lambda option: option.cost == options[0].cost, options)) if len(options) > 1 else options


def has_live_site(kernel: KernelState, activation: Activation, place: str | None = None) -> bool:
    """Tells whether an activation may run at some site that is up, in this place or else in its own."""
    plan_step = plan_step_of(activation)
    request = PlacementRequest(
        place or place_of(kernel, activation), origins_of(activation), "", plan_step.without if plan_step else ()
    )
    return any(option.site not in kernel.down for option in _allowed(kernel, request))


def seek_slot(kernel: KernelState, activation: Activation) -> None:
    """Puts an activation in the queue for a job slot."""
    request = request_of(kernel, activation)
    key = request.key
    queue = kernel.slot_queues.get(key) or kernel.slot_queues.setdefault(key, WaitQueue((), [], None, key, request))
    resources.join_queue(kernel, activation, queue)


def serve_slot(kernel: KernelState) -> Activation | None:
    """Gives a job slot to the best request that can have one, and returns its activation.

    A request that no site may take is served at once, with a slot that holds the reason.
    """
    queues = kernel.slot_queues.values()
    awaited: list[Pool] = []
    for queue in sorted(queues, key=lambda queue: queue.heap[0]) if len(queues) > 1 else queues:
        activation = queue.heap[0][4]
        if slot := _take_slot(kernel, request_in(queue), activation, awaited):
            activation.slot = slot
            resources.leave_queue(kernel, activation)
            return activation
    return None


def site_for(activation: Activation) -> str:
    """Returns the site of an activation's slot, or raises `FaultError` if no site may run it."""
    assert activation.slot
    if not activation.slot.site:
        raise FaultError(Fault("rejected", activation.slot.why))
    return activation.slot.site


@inline
def place_inside(child: Instance, parent: Activation) -> None:
    """Makes the tasks inside a compound task run where it does, and on its terms."""
    child.site = named_place(parent)
    child.plan_step = plan_step_of(parent)
    child.origins = origins_of(parent) if parent.task.origins else parent.instance.origins


def release_slot(activation: Activation) -> None:
    give_back(activation.instance.kernel, activation.slot)
    activation.slot = None


def give_back(kernel: KernelState, slot: Slot | None) -> None:
    if slot:
        slot.pool.free += slot.cores
        kernel.memory_taken -= slot.memory
        for pool in slot.shares:
            pool.free += 1


def request_in(queue: WaitQueue) -> PlacementRequest:
    return queue.request or PlacementRequest(queue.place)


def pools_of(kernel: KernelState, option: Placement) -> list[Pool]:
    """Returns the pools that an option draws on: the site's own, and then one for each offer."""
    if option.site not in kernel.slots:
        size = _own_slots(kernel, option.site)
        kernel.slots[option.site] = Slot(
            option.site, Pool(f"a slot at `{option.site}`", size, size) if size else kernel.jobs
        )
    pools = [kernel.slots[option.site].pool]
    for name, size in option.shares:
        pool = kernel.shares.setdefault(name, Pool(f"a slot under {name}", size, size))
        pools.append(pool)
        pool.free += size - pool.capacity
        pool.capacity = size  # an exclusive offer to others may have expired
    return pools


def refresh_slots(kernel: KernelState) -> None:
    """Resizes the slots and requeues the waiting activations, after the sites or their health have changed."""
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
    """Counts the attempts under way against the offers of a new policy."""
    kernel.shares = {}
    for attempt in kernel.attempts.values():
        if (slot := attempt.slot) and slot.request:
            origins = origins_of(attempt.activation) if attempt.activation else slot.request.origins
            options = _allowed(kernel, PlacementRequest(slot.site, origins, is_under_way=True))
            shares = [pools_of(kernel, option)[1:] for option in options]
            slot.shares = tuple(next((some for some in shares if all(pool.free > 0 for pool in some)), shares[0]))
            for pool in slot.shares:
                pool.free -= 1


def _placement_options(kernel: KernelState, request: PlacementRequest) -> PlacementOptions:
    terms = kernel.policy.terms_for(kernel.site)
    return terms.placement_options(request.place, request.origins, lapsed(kernel) if kernel.policy.has_offers else ())


def _allowed(kernel: KernelState, request: PlacementRequest) -> list[Placement]:
    options = list(_placement_options(kernel, request).placements)
    if request.without:
        barred = sites_in(kernel, request.without)
        options = [option for option in options if option.site not in barred]
    return options or ([Placement(request.place, 0)] if request.is_under_way else [])


def _take_slot(
    kernel: KernelState, request: PlacementRequest, activation: Activation, awaited: list[Pool]
) -> Slot | None:
    """Takes a slot for a request, or returns None while all that it may use are occupied.

    `awaited` collects the pools in which a better request waits for more than is free. Lesser requests leave those
    alone, or a large job would never start.
    """
    options = candidates(kernel, request)
    for option in options:
        own, *shares = pools_of(kernel, option)
        if own.free <= 0 or own in awaited or (shares and any(share.free <= 0 for share in shares)):
            continue
        cores, memory = _local_demand(kernel, activation, option.site, own)
        if cores > own.free or (memory and kernel.options and kernel.memory_taken + memory > kernel.options.memory):
            awaited.append(own)
            continue
        own.free -= cores
        kernel.memory_taken += memory
        for share in shares:
            share.free -= 1
        why = _reason_for_choice(request, option) if option.why or request.place != option.site else ""
        return Slot(option.site, own, request, tuple(shares), option.cost, why, cores, memory)
    return None if options else Slot("", Pool("", 0, 0), why=_reason_for_refusal(kernel, request))


def _local_demand(kernel: KernelState, activation: Activation, site: str, pool: Pool) -> tuple[int, int]:
    """Returns the slots and the bytes that an attempt takes. One that asks for more than there is takes it all."""
    may_ask = activation.task.settings or activation.repair or activation.instance.parent
    if not may_ask or kernel.edition < editions.CORES_TAKE_SLOTS:
        return 1, 0
    spec = kernel.policy.sites.get(site)
    if spec is None or spec.kind not in (PROCESSES, THREADS):
        return 1, 0
    try:
        cores = allowance_of_job(activation, "cores", activation.scope) or 1
        memory = allowance_of_job(activation, "memory", activation.scope) or 0
    except FaultError:  # the launch meets the same fault, and raises it
        return 1, 0
    budget = kernel.options.memory if kernel.options else 0
    return min(cores, pool.capacity), min(round(memory), budget)


def _reason_for_choice(request: PlacementRequest, option: Placement) -> str:
    choice = (
        "as planned"
        if option.site == request.prefers
        else f"the cheapest live site of `{request.place}` that may run it"
    )
    return "; ".join(([choice] if request.place != option.site else []) + ([f"by {option.why}"] if option.why else []))


def _reason_for_refusal(kernel: KernelState, request: PlacementRequest) -> str:
    placement_options = _placement_options(kernel, request)
    reasons = [f"`{site}` is closed: {why}" for site, why in placement_options.refusals.items()]
    reasons += [
        f"the plan excludes `{site}`" for site in dict.fromkeys(option.site for option in placement_options.placements)
    ]
    return f"it may not run on `{request.place}`: " + ("; ".join(reasons[:3]) or "that is no longer declared")


def _own_slots(kernel: KernelState, name: str) -> int | None:
    site = kernel.policy.sites.get(name)
    return site.own_slots if site else None
