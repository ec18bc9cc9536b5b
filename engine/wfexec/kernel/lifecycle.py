"""How an activation enters a state, and every way in which it ends."""

from dataclasses import replace

from wfexec.kernel import actors, bookkeeping, placing, pledges, questions, queues, signals, streams
from wfexec.kernel.agenda import Step, call_off, post
from wfexec.kernel.messages import Event, Fault, Halt, Phase
from wfexec.kernel.state import NOTHING, Activation, Appointment, Delay, Doing, Instance, World
from wfsl.model.structures import CANCELLED, COMMITTED
from wfsl.values import Values


def enter(world: World, activation: Activation, state: str, data: Values = NOTHING) -> None:
    """Rules hear of it through the list of entries, which the kernel serves before anything else."""
    task, instance = activation.task, activation.instance
    activation.state = state
    phase = task.shape.phases[state]
    if world.ledger:
        if world.ledger.trace is not None:
            world.ledger.note(world.now, activation, state, phase, data)
    elif task.name:
        kind = "whole" if activation.copies else "state"
        world.events.append(Event(world.now, kind, instance.prefix + task.name, state, phase, activation.id, data))
    if activation.delays:
        drop_delays(world, activation.delays)
    if activation.whole is None:
        key = task.name, state
        instance.runs[key] = instance.runs.get(key, 0) + 1
        if activation.posting:
            if phase in Phase.FINAL:
                world.entries.append(Appointment(Step.STEP_ENDED, activation))
            return
        if instance.flow.watchful:
            instance.request_review()
        if state not in task.leaves and phase != Phase.FAILED and not instance.early and not instance.gates:
            return
    elif phase == Phase.QUEUED:
        return
    world.entries.append(Appointment(Step.ENTERED, (activation, state, activation.outputs)))


def end(world: World, activation: Activation, state: str) -> None:
    """Takes an activation into a final state, and frees what it held."""
    instance, task = activation.instance, activation.task
    interrupt(world, activation)
    release(world, activation)
    while activation.pledges:
        pledges.abort_last(world, activation)
    activation.set_doing(Doing.ENDED)
    world.live_count -= 1
    if task.goal:
        world.composers.pop(activation, None)
    is_success = state in task.shape.success
    if activation.book:
        bookkeeping.ended(activation.book, world.now, activation, task.shape.phases[state])
    if activation.whole is None:
        live = instance.live[task]
        del live[activation.id]
        if not live:
            del instance.live[task]
        instance.latest[task] = state
        if is_success:
            instance.last[task.name], instance.last_by[task.name] = activation.outputs, activation.id
        if activation.scope.credits:
            streams.release(world, activation.scope.credits)
        if instance.paused:
            streams.wake(world, instance)
    if not is_success:
        activation.before = activation.state, activation.outputs
    if activation.fault and state != CANCELLED:
        activation.outputs = {"fault": activation.fault.to_json()}
        enter(world, activation, state, activation.outputs)
    elif is_success and activation.sources:
        enter(world, activation, state, {"outputs": activation.outputs, "from": activation.sources})
    elif is_success and activation.outputs:
        enter(world, activation, state, {"outputs": activation.outputs})
    else:
        activation.outputs = NOTHING
        enter(world, activation, state)


def fail(world: World, activation: Activation, fault: Fault, state: str | None = None) -> None:
    """For good: no planner is asked."""
    task = activation.task
    if activation.heading in task.shape.failure:
        message = f"`{activation.address}` also failed in `{activation.heading}`: {fault.message}"
        world.record("warning", activation.instance, {"message": message})
        end(world, activation, activation.heading)
        return
    state = state or task.shape.failure[0]
    activation.fault = fault if fault.task else replace(fault, task=activation.path or None)
    if (activation.has_work_in(state) or activation.pledges) and activation.has_started and not activation.copies:
        interrupt(world, activation)
        activation.heading = state
        activation.set_doing(Doing.WORKING)
        activation.pending = post(world, Step.WORK, activation)
    else:
        end(world, activation, state)


def stall(world: World, activation: Activation, fault: Fault) -> None:
    """Neither committed nor aborted would be true of it, so it stays in its state and its workflow fails."""
    interrupt(world, activation)
    release(world, activation)
    activation.set_doing(Doing.HELD)
    doom(world, activation.instance, fault, can_resume=True)


def interrupt(world: World, activation: Activation) -> None:
    """Withdraws whatever the activation is waiting for."""
    if activation.pending:
        call_off(world, activation.pending)
        activation.pending = None
    if activation.alarm:
        call_off(world, activation.alarm)
        activation.alarm = None
    if activation.lane:
        queues.leave_queue(world, activation)
    if activation.signal is not None:
        signals.stop_waiting(activation)
    if activation.taken:
        signals.give_back(world, activation)
    if activation.question is not None:
        questions.close(world, activation, {"action": "withdraw"}, Phase.EXECUTING)
    if activation.to_emit:
        activation.instance.paused.pop(activation, None)
    if attempt := activation.attempt:
        world.parked.pop(attempt.launch.key, None)
        if attempt.is_yielding:
            activation.instance.paused.pop(activation, None)
            activation.resumes = Step.WORK
        # Its process may take a while to die, and nobody else gets its resources until then.
        attempt.activation, attempt.holds = None, queues.hand_in(activation)
        activation.attempt = activation.slot = None
        if attempt.verdict is None:
            world.effects.append(Halt(attempt.launch.key))


def release(world: World, activation: Activation) -> None:
    if activation.holds:
        queues.give_back(world, queues.hand_in(activation))
    release_slot(activation)


def release_slot(activation: Activation) -> None:
    placing.give_back(activation.slot)
    activation.slot = None


def is_committed(activation: Activation) -> bool:
    return activation.is_committing or (activation.has_started and COMMITTED in (activation.whole or activation).opened)


def cancel(world: World, activation: Activation) -> None:
    if not is_committed(activation):
        end(world, activation, CANCELLED)
        cancel_inside(world, activation)


def cancel_inside(world: World, activation: Activation) -> None:
    """Cancels all that is live under an activation, at every depth, and what its failures left waiting."""
    outer_ones = [activation]
    for outer in outer_ones:
        inner: list[Activation] = []
        if child := outer.child:
            close(world, child)
            inner = [*child.activations(), *child.failed]
            outer.child = None
        elif copies := outer.copies:
            inner = [*copies.live.values(), *copies.failed.values()]
        for one in inner:
            if one.doing != Doing.ENDED and is_committed(one):
                if one.whole and one.whole.state == CANCELLED and one not in one.instance.stragglers:
                    one.instance.stragglers += (one,)
                continue
            if one.doing != Doing.ENDED:
                end(world, one, CANCELLED)
            outer_ones.append(one)


def hold(world: World, activation: Activation) -> None:
    """Keeps what has not started from starting."""
    for one in activation.copies.live.values() if activation.copies else (activation,):
        if one.doing == Doing.QUEUED:
            interrupt(world, one)
            release(world, one)
            one.stage = 0
            one.set_doing(Doing.HELD)


def doom(world: World, instance: Instance, fault: Fault, can_resume: bool = False) -> None:
    """From now on nothing new starts in the instance, and it will fail with its first fault."""
    instance.is_broken |= not can_resume
    if instance.fault is None:
        parent = instance.parent
        instance.fault = fault if fault.task or not parent else replace(fault, task=parent.path or None)
        for activation in instance.activations():
            hold(world, activation)
        instance.request_review()


def close(world: World, instance: Instance) -> None:
    """No rule of the instance applies any more. Its delays and tokens stay, to show what it left undone."""
    if not instance.is_closed:
        instance.is_closed = True
        if instance.outermost:
            instance.outermost.recursive -= 1
        signals.stop_listening(instance)
        if instance.actors:
            actors.dismiss(world, instance)
        for delay in instance.delays.values():
            call_off(world, delay.timer)


def drop_delays(world: World, delays: dict[int, Delay]) -> None:
    for delay in list(delays.values()):
        drop_delay(world, delay)


def drop_delay(world: World, delay: Delay) -> None:
    instance = delay.scope.instance
    call_off(world, delay.timer)
    del instance.delays[delay.id]
    streams.release(world, delay.scope.credits)
    if delay.guarded_in:
        del delay.guarded_in[delay.id]
    instance.request_review()
