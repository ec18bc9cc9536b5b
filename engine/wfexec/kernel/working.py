"""A started activation: it runs each state's operation, validates the result, and moves on."""

from dataclasses import replace

from wfexec.kernel import attempts, lifecycle, queues, signals, starting
from wfexec.kernel.agenda import Step, call_off, post, post_at
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import OperationPlan
from wfexec.kernel.state import NOTHING, Activation, Case, Doing, World
from wfsl.problems import did_you_mean, listing
from wfsl.values import BadValue, Value, Values, conform, describe, show


def start(world: World, activation: Activation) -> None:
    starting.mark_started(world, activation)
    work(world, activation)


def work(world: World, activation: Activation) -> None:
    try:
        if operation := activation.task.operations.get(activation.heading or activation.state):
            _perform(world, activation, operation)
        else:
            _advance(world, activation, None)
    except Faulty as faulty:
        lifecycle.fail(world, activation, faulty.fault)


def conclude(world: World, subject: tuple[Activation, Values]) -> None:
    activation, produced = subject
    call_off(world, activation.alarm)
    activation.child = None
    try:
        _accept(world, activation, produced)
    except Faulty as faulty:
        lifecycle.fail(world, activation, faulty.fault)


def open_gate(world: World, activation: Activation, state: str) -> None:
    if state not in activation.opened:
        activation.opened += (state,)
    for one in list(activation.copies.live.values()) if activation.copies else (activation,):
        if one.doing != Doing.AT_GATE:
            continue
        if one.has_started:
            one.set_doing(Doing.WORKING)
            one.pending = post(world, Step.PROCEED, one)
            continue
        try:
            starting.seek_start(world, one)
        except Faulty as faulty:
            lifecycle.fail(world, one, faulty.fault)


def proceed(world: World, activation: Activation) -> None:
    """After a gate has opened."""
    wanted, activation.wanted = activation.wanted, None
    try:
        _advance(world, activation, wanted)
    except Faulty as faulty:
        lifecycle.fail(world, activation, faulty.fault)


def _perform(world: World, activation: Activation, operation: OperationPlan) -> None:
    if operation.is_external and not activation.has_slot:
        queues.join_lane(world, activation, world.slots)
        return
    scope, kind = activation.scope, operation.kind
    if activation.outputs or operation.assignments:
        scope = scope.with_local(activation.outputs | scope.local)
    limit = activation.task.settings.get("timeout")
    timeout = limit(scope) if limit else None
    if operation.is_external:
        attempts.launch(world, activation, operation, scope, timeout)
        return
    value: Value = operation.value(scope) if operation.value else None
    if kind == "wait":
        activation.pending = post_at(world, world.now + value, Step.CONCLUDE, (activation, NOTHING))
    elif kind == "wait signal":
        signals.await_signal(world, activation, value)
    elif kind == "workflow":
        activation.pending = post(world, Step.DESCEND, (activation, operation.workflow))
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
        activation.alarm = post_at(world, world.now + timeout, Step.TIME_OUT, (activation, timeout))


def _accept(world: World, activation: Activation, produced: Values) -> None:
    """A result becomes the activation's outputs only once it has passed every check."""
    task, heading = activation.task, activation.heading
    if heading in task.shape.failure:
        lifecycle.end(world, activation, heading)
        return
    operation = task.operations[heading or activation.state]
    wanted = produced.get("next") if task.shape.is_drawn and not heading else None
    outputs = dict(activation.outputs) if task.outputs else NOTHING
    for name, held in task.outputs.items():
        if name in produced:
            try:
                outputs[name] = conform(produced[name], held, operation.folder)
            except BadValue as error:
                raise Faulty(Fault("output", f"the output `{name}`: {error}")) from None
    if operation.is_last and wanted not in task.shape.failure:
        _require_all(activation, outputs, produced)
    for check in task.checks:
        if check.outputs <= outputs.keys() and not (check.outputs and check.outputs.isdisjoint(produced)):
            local = activation.scope.local | outputs
            if not check.holds(activation.scope.with_local(local)):
                facts = "".join(f", with {name} = {show(local.get(name))}" for name in check.names[:1])
                facts += "".join(f", {name} = {show(local.get(name))}" for name in check.names[1:])
                raise Faulty(Fault(check.name, f"the check `{check.name}` failed: `{check.text}` is false{facts}"))
    activation.outputs = outputs
    if heading:
        _succeed(world, activation, heading)
    else:
        _advance(world, activation, wanted)


def _require_all(activation: Activation, outputs: Values, produced: Values = NOTHING) -> None:
    task = activation.task
    if len(outputs) < len(task.outputs):  # noqa: SIM102
        if missing := [
            name for name in task.outputs if name not in outputs and not (name == "next" and task.shape.is_drawn)
        ]:
            others = produced.keys() - outputs.keys()
            instead = f"; it gave {listing(sorted(others))}" if others else ""
            raise Faulty(Fault("output", f"it did not give {listing(missing)}{instead}"))


def _advance(world: World, activation: Activation, wanted: Value) -> None:
    task, state = activation.task, activation.state
    shape = task.shape
    if wanted is not None and wanted not in shape.successors[state]:
        fix = did_you_mean(str(wanted), shape.successors[state])
        message = f"`next` is {describe(wanted)}, but `{state}` leads to {listing(shape.successors[state], 'or')}"
        raise Faulty(Fault("output", f"{message}; {fix}" if fix else message))
    choices = (wanted,) if wanted else shape.onward[state] or shape.successors[state][:1]
    if task.gated and not task.gated.isdisjoint(choices):
        opened = [gate for gate in (activation.whole or activation).opened if gate in choices]
        if not opened:
            activation.wanted = wanted
            activation.set_doing(Doing.AT_GATE)
            return
        choices = (opened[0],)
    if len(choices) > 1:
        raise Faulty(Fault("output", f"in `{state}` it must give `next`: {listing(choices, 'or')}"))
    target = choices[0]
    if target in shape.failure:
        lifecycle.fail(world, activation, Fault(target, f"it went from `{state}` to `{target}`"), target)
    elif target not in shape.success:
        lifecycle.enter(world, activation, target)
        activation.pending = post(world, Step.WORK, activation)
    elif target in task.operations:
        # A final state's operation runs on the way in, so that no rule sees a success that then fails.
        activation.heading = target
        activation.pending = post(world, Step.WORK, activation)
    else:
        _succeed(world, activation, target)


def _succeed(world: World, activation: Activation, state: str) -> None:
    task, instance = activation.task, activation.instance
    _require_all(activation, activation.outputs)
    if task.sets:
        _assign(world, activation)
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
        queues.give_back(world, ((pool, freed),))
        if count is None or not (count := count - freed):
            return
