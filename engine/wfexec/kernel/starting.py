"""From being enabled to leaving the initial state: inputs, copies, and the three queues."""

import math
from collections import Counter

from wfexec.kernel import bookkeeping, lifecycle, lineage, placing, queues, streams
from wfexec.kernel.agenda import Step, call_off, post, post_at, post_first
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import EachPlan, InputPlan, TaskPlan
from wfexec.kernel.state import NOTHING, Activation, Copies, Demands, Doing, Pool, Posting, Scope, World
from wfsl import limits
from wfsl.model.stand_ins import EVERYTHING
from wfsl.values import BadValue, Value, Values, conform

# An activation passes these in turn, and keeps what it got from each.
_LIMIT, _RESOURCES, _SLOT, _READY = range(4)
PAST_RESOURCES = _SLOT


def enable(world: World, task: TaskPlan, scope: Scope, given: Values, posting: Posting | None = None) -> None:
    instance = scope.instance
    activation = _new_activation(world, task, scope)
    if posting and instance.composition:
        activation.posting, posting.activation = posting, activation.id
        instance.composition.running.append(activation)
    instance.live.setdefault(task, {})[activation.id] = activation
    if scope.credits:
        streams.hold(scope.credits)
    sources = lineage.by_name(scope, task.reads) if task.reads and not world.ledger else NOTHING
    if lineage.GIVEN in given:
        sources = {name: some for name, some in (sources | given[lineage.GIVEN]).items() if some}
    try:
        if task.inputs:
            shared = [plan for plan in task.inputs if not plan.is_per_copy or plan.name in given]
            activation.scope = scope.with_local(evaluate_inputs(shared, scope, given, {}))
        if task.each:
            _make_copies(world, activation, task.each, sources)
            return
    except Faulty as faulty:
        _arrive(world, activation, NOTHING, faulty.fault)
    else:
        _arrive(world, activation, activation.scope.local, sources=sources)


def evaluate_inputs(plans: list[InputPlan], scope: Scope, given: Values, inputs: Values) -> Values:
    """Adds each input to `inputs`: the value given, or else its own expression's."""
    own = scope.with_local(inputs)
    for plan in plans:
        if plan.name in given:
            value, folder = given[plan.name], scope.instance.flow.folder
        else:
            value, folder = plan.value(own if plan.reads_inputs else scope) if plan.value else None, plan.folder
        inputs[plan.name] = checked(plan, value, folder)
    return inputs


def checked(plan: InputPlan, value: Value, folder: str, fault_kind: str = "expression") -> Value:
    if value is None and plan.is_optional:
        return None
    try:
        return conform(value, plan.type, folder)
    except BadValue as error:
        raise Faulty(Fault(fault_kind, f"`{plan.name}`: {error}")) from None


def _new_activation(world: World, task: TaskPlan, scope: Scope) -> Activation:
    world.live_count += 1
    activation = Activation(world.next_serial(), task, scope.instance, scope, task.shape.initial, NOTHING)
    activation.set_doing(Doing.QUEUED)
    if world.stand_ins:
        activation.is_covered = _is_covered(activation, world.stand_ins.tasks)
    return activation


def _is_covered(activation: Activation, named: list[str]) -> bool:
    task, parent = activation.task, activation.instance.parent
    if EVERYTHING in named or (parent and parent.is_covered):
        return True
    return activation.path in named or not set(named).isdisjoint(task.ward.subjects)


def _arrive(
    world: World, activation: Activation, inputs: Values, fault: Fault | None = None, sources: Values = NOTHING
) -> None:
    data: Values = {"inputs": inputs} if inputs else {}
    if sources:
        data["from"] = sources
    instance = activation.instance
    if activation.whole or instance.address != instance.prefix:
        data["path"] = activation.address
    if world.ledger and not activation.copies:
        bookkeeping.enabled(world.ledger, world.now, activation)
    lifecycle.enter(world, activation, activation.state, data)
    activation.round = instance.runs.get((activation.task.name, activation.state), 0)
    try:
        if fault:
            raise Faulty(fault)
        if world.live_count > limits.LIVE_ACTIVATIONS:
            raise Faulty(_too_many())
        if not activation.copies:
            _rank(world, activation)
            seek_start(world, activation)
    except Faulty as faulty:
        activation.is_unformed = True
        lifecycle.fail(world, activation, faulty.fault)


def _too_many() -> Fault:
    return Fault("limit", f"more tasks would be live at once than the limit of {limits.LIVE_ACTIVATIONS:,}")


def _rank(world: World, activation: Activation) -> None:
    settings, parent = activation.task.settings, activation.instance.parent
    if parent:
        activation.priority, activation.deadline, activation.rises = parent.priority, parent.deadline, parent.rises
    if "priority" in settings:
        activation.priority = settings["priority"](activation.scope)
    if "deadline" in settings:
        activation.deadline = world.after(settings["deadline"](activation.scope))
    for within, priority in activation.task.escalations:
        activation.rises += ((within(activation.scope) / world.speed, priority(activation.scope)),)


def _make_copies(world: World, whole: Activation, each: EachPlan, sources: Values) -> None:
    task, shared = whole.task, whole.scope.local
    items = each.items(whole.scope)
    if world.live_count + len(items) > limits.LIVE_ACTIVATIONS:
        raise Faulty(_too_many())
    bound = task.settings.get("enough") or task.settings.get("at least")
    needed = bound(whole.scope) if bound and items else len(items)
    needed = math.ceil(needed * len(items) - 1e-9) if type(needed) is float else needed
    if needed > len(items):
        raise Faulty(Fault("not_enough", f"{needed} copies must succeed, and there are only {len(items)} items"))
    whole.copies = copies = Copies(items, needed, stops_early="enough" in task.settings)
    _arrive(world, whole, shared, sources=sources)
    if not items or (copies.stops_early and not needed):
        whole.pending = post(world, Step.PASS_THROUGH, whole)
        return
    whole.set_doing(Doing.FOLLOWING)
    own_plans = [plan for plan in task.inputs if plan.name not in shared]
    is_item = any(plan.name == each.variable and plan.value is None for plan in own_plans)
    for index, item in enumerate(items):
        named = {each.variable: item}
        copy = copies.live[index] = _new_activation(world, task, whole.scope.with_local(named))
        copy.whole, copy.index = whole, index
        try:
            inputs = named | evaluate_inputs(own_plans, copy.scope, named if is_item else NOTHING, dict(shared))
        except Faulty as faulty:
            _arrive(world, copy, named, faulty.fault)
            continue
        copy.scope.local = inputs
        # What all copies share is journalled once, with the whole.
        _arrive(world, copy, {name: value for name, value in inputs.items() if name not in shared})


def seek_start(world: World, activation: Activation) -> None:
    """May raise `Faulty`."""
    task, whole = activation.task, activation.whole
    if activation.instance.fault or (whole and whole.fault):
        activation.set_doing(Doing.HELD)
        return
    if task.gated and not activation.has_work_in(activation.state):
        onward, opened = task.shape.onward[activation.state], (whole or activation).opened
        if all(state in task.gated and state not in opened for state in onward):
            activation.set_doing(Doing.AT_GATE)
            return
    if activation.doing != Doing.QUEUED:
        activation.set_doing(Doing.QUEUED)
    if "patience" in task.settings:
        patience = task.settings["patience"](activation.scope)
        activation.alarm = post_at(world, world.after(patience), Step.GIVE_UP, activation)
    if "limit" in task.settings and task not in activation.instance.pools:
        limit = task.settings["limit"](activation.scope)
        activation.instance.pools[task] = Pool(f"its limit of {limit}", limit, limit)
    if queue_next(world, activation):
        activation.pending = post(world, Step.START, activation)


def queue_next(world: World, activation: Activation) -> bool:
    """Joins the next queue that the activation must pass. True if there is none."""
    task, stage = activation.task, activation.stage
    if stage <= _LIMIT and "limit" in task.settings:
        pool = activation.instance.pools[task]
        if pool.lanes or not pool.free:
            activation.stage = _RESOURCES
            queues.join_queue(world, activation, ((pool, 1),), by_arrival=True)
            return False
        pool.free -= 1
        activation.holds += ((pool, 1),)
    claims = task.claims
    if activation.has_kept:  # from before it failed
        claims = tuple((Counter(dict(claims)) - sum((Counter(dict([kept])) for kept in task.keeps), Counter())).items())
    if stage <= _RESOURCES and claims:
        activation.stage = _SLOT
        queues.join_queue(world, activation, _demands(world, activation, claims))
        return False
    if stage <= _SLOT and task.starts_externally and not (activation.has_started or activation.is_covered):
        activation.stage = _READY
        placing.seek_slot(world, activation)
        return False
    return True


def _demands(world: World, activation: Activation, claims: tuple[tuple[str, int], ...]) -> Demands:
    own = activation.instance.pools
    return tuple([(own.get(name) or world.pools[name], amount) for name, amount in claims])


def mark_started(world: World, activation: Activation) -> None:
    activation.has_started = True
    activation.set_doing(Doing.WORKING)
    if activation.book:
        bookkeeping.started(activation.book, world.now, activation)
    if activation.alarm:
        call_off(world, activation.alarm)
        activation.alarm = None
    if (keeps := activation.task.keeps) and not activation.has_kept:
        activation.has_kept = True
        holds = dict(activation.holds)
        for pool, amount in _demands(world, activation, keeps):
            holds[pool] -= amount
            pool.kept += amount
            activation.instance.case.kept.append((pool, amount))
        activation.holds = tuple(holds.items())


def give_up(world: World, activation: Activation) -> None:
    names = [pool.name for pool, _ in activation.lane.demands] if activation.lane else []
    lifecycle.interrupt(world, activation)
    lifecycle.release(world, activation)
    activation.stage = _LIMIT
    if activation.book:
        activation.book.mishaps.append((world.now, "abandoned"))
    fault = Fault("abandoned", f"it ran out of patience waiting for {' and '.join(names)}")
    activation.pending = post_first(world, Step.FAULT, (activation, fault))


def regain(world: World, activation: Activation, then: str) -> None:
    """One that had started queues for the resources that it gave back when its workflow failed."""
    activation.resumes, activation.stage = then, _LIMIT
    activation.set_doing(Doing.QUEUED)
    if queue_next(world, activation):
        activation.pending = post(world, Step.START, activation)


def restart(world: World, activation: Activation) -> None:
    """For one that has not started: after a gate has opened, or to queue again."""
    try:
        seek_start(world, activation)
    except Faulty as faulty:
        lifecycle.fail(world, activation, faulty.fault)
