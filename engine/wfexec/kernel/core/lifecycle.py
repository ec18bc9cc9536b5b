"""How an activation enters a state, and every way in which it ends."""

from wfexec.kernel import steps
from wfexec.kernel.core import resources
from wfexec.kernel.core.agenda import cancel_step, schedule, schedule_first
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import Fault, Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.structures import CANCELLED, COMMITTED


@inline
def enter(kernel: KernelState, activation: Activation, state: str) -> None:
    """Takes it into a state between its initial and its final one."""
    kernel.recorder.entered(kernel, activation, state)
    note_entry(kernel, activation, state)
    if not activation.task.starts_unobserved:
        tell_of_entry(kernel, activation, state)


@inline
def note_entry(kernel: KernelState, activation: Activation, state: str) -> None:
    activation.state = state
    if activation.delays:
        kernel.hooks.drop_delays(kernel, activation.delays)
    if kernel.recorder.keeps_history_of(activation.task) and activation.whole is None:
        runs, key = activation.instance.runs, (activation.task.name, state)
        runs[key] = runs.get(key, 0) + 1


@inline
def tell_of_entry(kernel: KernelState, activation: Activation, state: str) -> None:
    """Schedules the news for whoever follows the activation: its whole, its plan, or else the rules."""
    task, instance = activation.task, activation.instance
    phase = task.states.phases[state]
    if activation.whole:
        if task.working_state and phase == Phase.SUCCEEDED:
            schedule_first(kernel, task.steps.succeeded, (activation, False))
        elif phase != Phase.QUEUED:
            schedule_first(kernel, task.steps.entered, (activation, state, activation.outputs))
    elif activation.plan_step:
        if phase in Phase.FINAL:
            schedule_first(kernel, steps.STEP_ENDED, activation)
    else:
        if instance.flow.lookahead_joins:
            instance.request_review()
        if state in task.leaves or phase == Phase.FAILED or instance.early or instance.gates:
            if task.working_state and phase == Phase.SUCCEEDED:
                schedule_first(kernel, task.steps.succeeded, (activation, False))
            else:
                schedule_first(kernel, task.steps.entered, (activation, state, activation.outputs))


@inline
def end(kernel: KernelState, activation: Activation, state: str, is_last: bool = False) -> None:
    """Takes an activation into a final state, and frees what it held."""
    instance, task = activation.instance, activation.task
    interrupt(kernel, activation)
    release(kernel, activation)
    while activation.transactions:
        kernel.hooks.abort_last(kernel, activation, None)
    instance.counts[activation.status] -= 1
    activation.status = ActivationStatus.ENDED
    needs_review = not instance.counts[ActivationStatus.WORKING]
    _strike_off(kernel, activation, state)
    kernel.recorder.ended(kernel, activation, state)
    note_entry(kernel, activation, state)
    if is_last and task.ends_unobserved and _is_next_in_line(kernel, instance):
        # Its successor most likely keeps the instance busy, so the review waits until the rules have been applied.
        if task.is_instant:  # it may be inside the step of the task before it, and a loop must not grow the stack
            schedule_first(kernel, task.steps.succeeded, (activation, needs_review))
        else:
            steps.SUCCEEDED.run(kernel, (activation, needs_review))
    else:
        if needs_review:
            instance.request_review()
        tell_of_entry(kernel, activation, state)


@inline
def _is_next_in_line(kernel: KernelState, instance: Instance) -> bool:
    return not (kernel.entries or kernel.reviews or (instance.flow.lookahead_joins and instance.gates))


@inline
def _strike_off(kernel: KernelState, activation: Activation, state: str) -> None:
    """It is no longer live, and its outputs are those of its end."""
    instance, task = activation.instance, activation.task
    is_success = state in task.states.success
    kernel.live_count -= 1
    if task.goal:
        kernel.composers.pop(activation, None)
    if activation.whole is None:
        del instance.live[activation.id]
        if task.is_looked_up:
            live = instance.live_by_task[task]
            del live[activation.id]
            if not live:
                del instance.live_by_task[task]
        if kernel.recorder.keeps_history_of(task):
            instance.latest[task] = state
        if is_success and (task.outputs or task.each or kernel.recorder.keeps_history_of(task)):
            instance.last[task.name] = activation.outputs
        if activation.scope.credits:
            kernel.hooks.release_credits(kernel, activation.scope.credits)
        if instance.paused:
            kernel.hooks.wake_generators(kernel, instance)
    if not is_success:
        activation.before = activation.state, activation.outputs
        has_fault = activation.fault and state != CANCELLED
        activation.outputs = {"fault": activation.fault.to_json()} if activation.fault and has_fault else NOTHING


def fail(kernel: KernelState, activation: Activation, fault: Fault, state: str | None = None) -> None:
    """Fails it for good: no planner is asked."""
    task = activation.task
    if activation.heading in task.states.failure:
        message = f"`{activation.address}` also failed in `{activation.heading}`: {fault.message}"
        kernel.recorder.note_of_instance(kernel, activation.instance, "warning", {"message": message})
        end(kernel, activation, activation.heading)
        return
    state = state or task.states.failure[0]
    activation.fault = fault if fault.task else fault.of_task(activation.path or None)
    if (activation.has_work_in(state) or activation.transactions) and activation.has_started and not activation.copies:
        interrupt(kernel, activation)
        activation.heading = state
        activation.set_status(ActivationStatus.WORKING)
        activation.pending = schedule(kernel, steps.WORK, activation)
    else:
        end(kernel, activation, state)


@steps.WIND_UP.define
def wind_up(kernel: KernelState, activation: Activation) -> None:
    """The work of its failure state has been committed."""
    assert activation.heading
    end(kernel, activation, activation.heading)


def stall(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    """Neither committed nor aborted would be true of it, so it stays in its state and its workflow fails."""
    interrupt(kernel, activation)
    release(kernel, activation)
    activation.set_status(ActivationStatus.HELD)
    fail_instance(kernel, activation.instance, fault, can_resume=True)


@inline
def interrupt(kernel: KernelState, activation: Activation) -> None:
    """Withdraws whatever the activation is waiting for."""
    cancel_step(kernel, activation.pending)
    activation.pending = None
    cancel_alarm(kernel, activation)
    if activation.queue:
        resources.leave_queue(kernel, activation)
    if activation.signal is not None or activation.taken or activation.question is not None:
        kernel.hooks.stop_waiting(kernel, activation)
    if activation.to_emit:
        activation.instance.paused.pop(activation, None)
    if activation.attempt:
        kernel.hooks.stop_attempt(kernel, activation)


@inline
def cancel_alarm(kernel: KernelState, activation: Activation) -> None:
    if activation.alarm:
        cancel_step(kernel, activation.alarm)
        activation.alarm = None


@inline
def release(kernel: KernelState, activation: Activation) -> None:
    if activation.holds:
        resources.give_back(kernel, resources.hand_in(kernel, activation))
    if activation.slot:
        kernel.hooks.release_slot(activation)


# ---- Cancelling


def is_committed(activation: Activation) -> bool:
    return activation.is_committing or (activation.has_started and COMMITTED in (activation.whole or activation).opened)


def cancel(kernel: KernelState, activation: Activation) -> None:
    if not is_committed(activation):
        end(kernel, activation, CANCELLED)
        cancel_inside(kernel, activation)


def cancel_inside(kernel: KernelState, activation: Activation) -> None:
    """Cancels all that is live under an activation, at every depth, and what its failures left waiting."""
    outer_ones = [activation]
    for outer in outer_ones:
        inner: list[Activation] = []
        if child := outer.child:
            close(kernel, child)
            inner = [*child.activations(), *child.failed]
            outer.child = None
        elif copies := outer.copies:
            inner = [*copies.live.values(), *copies.failed.values()]
        for one in inner:
            if one.status != ActivationStatus.ENDED and is_committed(one):
                if one.whole and one.whole.state == CANCELLED and one not in one.instance.stragglers:
                    one.instance.stragglers += (one,)
                continue
            if one.status != ActivationStatus.ENDED:
                end(kernel, one, CANCELLED)
            outer_ones.append(one)


def hold(kernel: KernelState, activation: Activation) -> None:
    """Keeps what has not started from starting."""
    for one in activation.copies.live.values() if activation.copies else (activation,):
        if one.status == ActivationStatus.QUEUED:
            interrupt(kernel, one)
            release(kernel, one)
            one.next_stage = 0
            one.set_status(ActivationStatus.HELD)


def fail_instance(kernel: KernelState, instance: Instance, fault: Fault, can_resume: bool = False) -> None:
    """From now on nothing new starts in the instance, and it will fail with its first fault."""
    instance.is_broken |= not can_resume
    if instance.fault is None:
        parent = instance.parent
        instance.fault = fault if fault.task or not parent else fault.of_task(parent.path or None)
        for activation in instance.activations():
            hold(kernel, activation)
        instance.request_review()


@inline
def close(kernel: KernelState, instance: Instance) -> None:
    """No rule of the instance applies any more. Its delays and tokens stay, to show what it left undone."""
    if not instance.is_closed:
        instance.is_closed = True
        if instance.outermost:
            instance.outermost.recursive -= 1
        if instance.signals:
            kernel.hooks.stop_listening(instance)
        if instance.actors:
            kernel.hooks.release_actors(kernel, instance)
        if instance.delays:
            for delay in instance.delays.values():
                cancel_step(kernel, delay.timer)
