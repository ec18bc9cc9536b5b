"""A running attempt reports its states and the values that it yields. While it waits, it holds no job slot."""

from wfexec.kernel import attempts, lifecycle, placing, streams, validators
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import Event, Fault, Faulty, Proceed, Reached
from wfexec.kernel.state import Activation, Appointment, Attempt, Doing, World
from wfsl.model.structures import COMMITTED, EMITTED
from wfsl.values import Values


def reached(world: World, report: Reached) -> None:
    attempt = world.attempts.get(report.key)
    if attempt is None or attempt.verdict or (activation := attempt.activation) is None:
        return
    state, task = report.state, activation.task
    if state == EMITTED:
        _yielded(world, activation, attempt, report)
        return
    # After a retry it passes the states again that its task has been in.
    is_behind = state == activation.state or activation.state in task.shape.ahead.get(state, ())
    try:
        if not is_behind:
            validators.require_successor(activation, state, "it reported")
            if state in task.operations and task.shape.ahead[state]:
                raise Faulty(Fault("output", f"it cannot report `{state}`, which has an operation of its own"))
        activation.outputs = validators.validate(world, activation, report.outputs, is_final=False)
    except Faulty as faulty:
        attempts.halt(world, attempt, faulty.fault)
        return
    if is_behind:
        world.effects.append(Proceed(report.key))
    elif state in task.shape.failure:
        lifecycle.fail(world, activation, Fault(state, f"it went from `{activation.state}` to `{state}`"), state)
    else:
        activation.wanted = state
        pass_gate(world, activation, attempt)


def emit(world: World, activation: Activation, produced: Values) -> None:
    """May raise `Faulty`, and then nothing has been emitted."""
    task, instance = activation.task, activation.instance
    activation.outputs = outputs = validators.validate(world, activation, produced, is_final=False)
    activation.emitted += 1
    instance.runs[task.name, EMITTED] = instance.runs.get((task.name, EMITTED), 0) + 1
    data = {"number": activation.emitted, "outputs": outputs}
    if not world.ledger:
        world.events.append(Event(world.now, "emit", activation.path, EMITTED, None, activation.id, data))
    world.entries.append(Appointment(Step.EMITTED, (activation, activation.emitted, outputs)))


def _yielded(world: World, activation: Activation, attempt: Attempt, report: Reached) -> None:
    try:
        if not attempt.launch.is_partial:
            given = {name: None for name in report.outputs if name in activation.task.outputs}
            validators.require_all(activation, given, report.outputs)
        activation.buffer = activation.buffer or attempts.buffer_of(activation)
        emit(world, activation, report.outputs)
    except Faulty as faulty:
        attempts.halt(world, attempt, faulty.fault)
        return
    activation.digest, attempt.is_yielding = report.digest, True
    activation.pending = post(world, Step.WORK, activation)


def pass_gate(world: World, activation: Activation, attempt: Attempt) -> None:
    key, task, state = attempt.launch.key, activation.task, None if attempt.is_yielding else activation.wanted
    if state is None and not streams.has_room(activation):
        activation.instance.paused[activation] = None
        _park(world, activation, attempt)
    elif state in task.gated and state not in (activation.whole or activation).opened:
        _park(world, activation, attempt)
    elif not activation.slot and state not in task.shape.success:
        placing.seek_slot(world, activation)
    else:
        world.parked.pop(key, None)
        attempt.slot = activation.slot
        if state is None:
            activation.instance.paused.pop(activation, None)
            attempt.is_yielding = activation.is_urged = False
        elif state in task.shape.success:  # it is entered when the operation has ended well
            activation.is_committing = state == COMMITTED
        else:
            activation.performing, activation.wanted = activation.performing or activation.state, None
            lifecycle.enter(world, activation, state)
        world.effects.append(Proceed(key))


def _park(world: World, activation: Activation, attempt: Attempt) -> None:
    world.parked[attempt.launch.key] = attempt.slot = None
    lifecycle.release_slot(activation)
    activation.set_doing(Doing.AT_GATE)
