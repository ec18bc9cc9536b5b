"""A started activation: it runs each state's operation, validates the result, and moves on."""

from dataclasses import replace

from wfexec.kernel import (
    actors,
    attempts,
    injections,
    lifecycle,
    lineage,
    milestones,
    placing,
    planners,
    pledges,
    questions,
    queues,
    router,
    signals,
    stand_ins,
    starting,
    validators,
)
from wfexec.kernel.agenda import Step, call_off, post, post_at
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import OperationPlan
from wfexec.kernel.state import NOTHING, Activation, Case, Doing, World
from wfsl.problems import listing
from wfsl.values import Value, Values

_COMPOUND = ("workflow", "compose")


def start(world: World, activation: Activation) -> None:
    then, activation.resumes = activation.resumes if activation.has_started else None, None
    starting.mark_started(world, activation)
    if then:
        activation.pending = post(world, then, activation)
        return
    if world.lessons:
        planners.recall(world, activation)
        if activation.slot and activation.slot.site not in placing.members_of(
            world, placing.place_of(world, activation)
        ):
            lifecycle.release_slot(activation)
    work(world, activation)


def work(world: World, activation: Activation) -> None:
    heading = activation.heading
    if activation.attempt:
        milestones.pass_gate(world, activation, activation.attempt)
    elif activation.pledges and heading in activation.task.shape.failure:
        pledges.abort_last(world, activation, then=Step.WORK)
    elif stand_in := activation.stand_in:
        try:
            _meet_injections(world, activation, "")
            stand_ins.begin(world, activation, stand_in)
        except Faulty as faulty:
            router.detour(world, activation, faulty.fault)
    elif operation := activation.operation:
        try:
            _perform(world, activation, operation)
        except Faulty as faulty:
            router.detour(world, activation, faulty.fault)
    elif heading in activation.task.shape.failure:
        lifecycle.end(world, activation, heading)
    else:
        proceed(world, activation)


def conclude(world: World, subject: tuple[Activation, Values]) -> None:
    activation, produced = subject
    call_off(world, activation.alarm)
    activation.alarm = activation.child = activation.taken = None
    _accept(world, activation, produced)


def stood_in(world: World, activation: Activation) -> None:
    """A stand-in's time is over."""
    stand_in = activation.stand_in
    assert stand_in
    try:
        produced = stand_ins.outcome(world, activation, stand_in)
        if produced is None:
            activation.pending = post(world, Step.WORK, activation)
        elif stand_in.goes_on and (operation := activation.operation):
            lifecycle.interrupt(world, activation)
            _perform(world, activation, operation)
        else:
            conclude(world, (activation, produced))
    except Faulty as faulty:
        router.detour(world, activation, faulty.fault)


def go_on(world: World, activation: Activation, outputs: Values, wanted: str | None) -> None:
    """With outputs that have passed every validator."""
    activation.outputs, activation.performing = outputs, None
    if activation.task.is_stateful:
        activation.call = activation.launch
    if activation.pledges:
        activation.pledges[-1].is_accepted = True
    if activation.repair and not activation.has_started:  # it gave up queueing, and has its result from elsewhere
        activation.has_started = True
        _skip_to_work(world, activation)
    if wanted and activation.task.shape.is_drawn:
        activation.wanted = wanted
    if activation.repair and activation.repair.fault:
        activation.repair.has_result = True
    if activation.pledges and (patient := activation.stands_in_for):
        pledges.hand_over(activation, patient)
    proceed(world, activation)


def open_gate(world: World, activation: Activation, state: str) -> None:
    if state not in activation.opened:
        activation.opened += (state,)
    for one in list(activation.copies.live.values()) if activation.copies else (activation,):
        if one.doing == Doing.AT_GATE and one.has_started:
            one.set_doing(Doing.WORKING)
            one.pending = post(world, Step.WORK if one.attempt else Step.PROCEED, one)
        elif one.doing == Doing.AT_GATE:
            starting.restart(world, one)


def proceed(world: World, activation: Activation) -> None:
    """To the next state. What goes wrong from here on is no fault of the operation, so no planner hears of it."""
    try:
        _advance(world, activation)
    except Faulty as faulty:
        if activation.is_committing:
            lifecycle.stall(world, activation, replace(faulty.fault, task=activation.path))
        else:
            lifecycle.fail(world, activation, faulty.fault)


def _meet_injections(world: World, activation: Activation, kind: str) -> None:
    is_open_to_them = world.injections and not activation.heading
    if is_open_to_them and (fault := injections.fault_for(world, activation, kind in _COMPOUND)):
        raise Faulty(replace(fault, site=activation.slot.site or None) if activation.slot else fault)


def _perform(world: World, activation: Activation, operation: OperationPlan) -> None:
    if operation.is_external and not activation.slot:
        placing.seek_slot(world, activation)
        return
    scope, kind = activation.scope, operation.kind
    if not activation.stand_in:
        _meet_injections(world, activation, kind)
    if activation.outputs or operation.assignments:
        scope = scope.with_local(activation.outputs | scope.local)
    if operation.reads and not world.ledger:
        activation.note_sources(lineage.sources(scope, operation.reads))
    timeout = attempts.allowance(activation, "timeout", scope)
    if operation.is_external:
        attempts.launch(world, activation, operation, scope, timeout)
        return
    value: Value = operation.value(scope) if operation.value else None
    if kind == "wait":
        activation.pending = post_at(world, world.after(value), Step.CONCLUDE, (activation, NOTHING))
    elif kind == "wait signal":
        signals.await_signal(world, activation, value)
    elif kind in _COMPOUND and activation.child:
        activation.pending = post(world, Step.REVIVE, activation)
    elif kind == "workflow":
        activation.pending = post(world, Step.DESCEND, (activation, operation.workflow))
    elif kind == "compose":
        activation.pending = post(world, Step.COMPOSE, activation)
    elif kind == "human":
        questions.put(world, activation, value, NOTHING)
    else:
        produced = {}
        for name, evaluate, is_readable in operation.assignments:
            produced[name] = evaluate(scope)
            if is_readable:
                scope.local[name] = produced[name]
        if kind == "send":
            signals.send(world, activation.instance.case, value, attempts.passed_inputs(activation))
        _accept(world, activation, produced)
        return
    if timeout is not None:
        activation.alarm = post_at(world, world.after(timeout), Step.TIME_OUT, (activation, timeout))


def _accept(world: World, activation: Activation, produced: Values) -> None:
    if (heading := activation.heading) in activation.task.shape.failure:
        if activation.pledges:
            pledges.commit_first(world, activation, then=Step.WIND_UP)
        else:
            lifecycle.end(world, activation, heading)
        return
    try:
        outputs = validators.validate(world, activation, produced)
    except Faulty as faulty:
        router.detour(world, activation, faulty.fault)
    else:
        go_on(world, activation, outputs, produced.get("next"))


def _skip_to_work(world: World, activation: Activation) -> None:
    task = activation.task
    if not activation.has_work_in(activation.state):
        lifecycle.enter(world, activation, task.shape.onward[activation.state][0])


def _advance(world: World, activation: Activation) -> None:
    task, state = activation.task, activation.state
    shape = task.shape
    if (
        activation.pledges
        and (activation.heading or not shape.holds_pledges)
        and activation.wanted not in shape.failure
    ):
        pledges.commit_first(world, activation, then=Step.PROCEED)
        return
    target = activation.heading or _way_on(activation)
    if activation.pledges and target in shape.success:
        activation.wanted, activation.is_committing = target, True
        pledges.commit_first(world, activation, then=Step.PROCEED)
        return
    if activation.repair and activation.repair.has_result:  # only now, since a commit may fault too
        router.cured(world, activation, activation.repair)
    if target is None:
        activation.set_doing(Doing.AT_GATE)
        return
    activation.wanted = activation.launch = None
    if target in shape.failure:
        lifecycle.fail(world, activation, Fault(target, f"it went from `{state}` to `{target}`"), target)
    elif target not in shape.success:
        lifecycle.enter(world, activation, target)
        activation.pending = post(world, Step.WORK, activation)
    elif activation.has_work_in(target) and not activation.heading:
        # A final state's operation runs on the way in, so that no rule sees a success that then fails.
        activation.heading = target
        activation.pending = post(world, Step.WORK, activation)
    else:
        _succeed(world, activation, target)


def _way_on(activation: Activation) -> str | None:
    """None while every way is behind a closed gate."""
    task, state, wanted = activation.task, activation.state, activation.wanted
    choices = (wanted,) if wanted else task.shape.onward[state] or task.shape.successors[state][:1]
    if task.gated and not task.gated.isdisjoint(choices):
        return next((gate for gate in (activation.whole or activation).opened if gate in choices), None)
    if len(choices) > 1:
        raise Faulty(Fault("output", f"in `{state}` it must give `next`: {listing(choices, 'or')}"))
    return choices[0]


def _succeed(world: World, activation: Activation, state: str) -> None:
    task, instance = activation.task, activation.instance
    validators.require_all(activation, activation.outputs)
    if task.sets:
        _assign(world, activation)
        activation.note_sources(lineage.sources(activation.scope, task.set_reads))
        instance.set_by.update((name, activation.id) for name, _ in task.sets)
    if activation.call:
        actors.count_call(world, activation, activation.call)
    for name, count in task.releases:
        _release_kept(world, instance.case, name, count)
    lifecycle.end(world, activation, state)


def _assign(world: World, activation: Activation) -> None:
    """All of a task's `set`s happen, or none."""
    instance, scope = activation.instance, activation.scope.with_local(activation.scope.local | activation.outputs)
    before, instance.values = instance.values, dict(instance.values)
    try:
        for name, evaluate in activation.task.sets:
            variable = instance.flow.variables[name]
            instance.values[name] = starting.checked(variable, evaluate(scope), variable.folder)
    except Faulty as faulty:
        instance.values = before
        raise Faulty(replace(faulty.fault, message=f"cannot `set`: {faulty.fault.message}")) from None


def _release_kept(world: World, case: Case, name: str, count: int | None) -> None:
    """With no count, all that the oldest `keeps` of this resource took."""
    for pool, amount in [held for held in case.kept if held[0].name == name]:
        freed = amount if count is None else min(amount, count)
        position = case.kept.index((pool, amount))
        case.kept[position : position + 1] = [(pool, amount - freed)] if freed < amount else []
        queues.give_back_kept(world, ((pool, freed),))
        if count is None or not (count := count - freed):
            return
