"""A running attempt reports its own states, and waits at their gates without a job slot."""

from wfexec.kernel import attempts, lifecycle, queues, validators
from wfexec.kernel.messages import Fault, Faulty, Proceed, Reached
from wfexec.kernel.state import Activation, Attempt, Doing, World
from wfsl.model.structures import COMMITTED


def reached(world: World, report: Reached) -> None:
    attempt = world.attempts.get(report.key)
    if attempt is None or attempt.verdict or (activation := attempt.activation) is None:
        return
    state, task = report.state, activation.task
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


def pass_gate(world: World, activation: Activation, attempt: Attempt) -> None:
    key, task, state = attempt.launch.key, activation.task, activation.wanted
    assert state
    if state in task.gated and state not in (activation.whole or activation).opened:
        if key not in world.parked:
            world.parked[key] = None
            attempt.has_slot = False
            lifecycle.release_slot(world, activation)
        activation.set_doing(Doing.AT_GATE)
        return
    is_last = state in task.shape.success
    if not activation.has_slot and not is_last:
        queues.join_lane(world, activation, world.slots)
        return
    world.parked.pop(key, None)
    attempt.has_slot = activation.has_slot
    if is_last:  # it is entered when the operation has ended well
        activation.is_committing = state == COMMITTED
    else:
        activation.performing, activation.wanted = activation.performing or activation.state, None
        lifecycle.enter(world, activation, state)
    world.effects.append(Proceed(key))
