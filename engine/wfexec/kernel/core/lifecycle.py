"""Moves an activation into its states, and ends it by success, failure or cancellation."""

from wfexec.kernel import editions, steps
from wfexec.kernel.core import resources
from wfexec.kernel.core.agenda import cancel_step, schedule, schedule_first
from wfexec.kernel.faults import Fault
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import Phase
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.structures import ABORTED, CANCELLED, COMMITTED


@inline
def enter(kernel: KernelState, activation: Activation, state: str) -> None:
    """Moves an activation into a state between its initial and its final one."""
    kernel.recorder.entered(kernel, activation, state)
    set_state(kernel, activation, state)
    if not activation.task.starts_unobserved:
        announce_state(kernel, activation, state)


@inline
def set_state(kernel: KernelState, activation: Activation, state: str) -> None:
    """Sets an activation's state, drops the delays that depended on its old one, and counts the entry."""
    activation.state = state
    if activation.delays:
        kernel.hooks.withdraw_delays(kernel, activation)
    if kernel.recorder.keeps_history_of(activation.task) and activation.for_each_parent is None:
        if not activation.task.working_state:
            activation.counted_states += (state,)
        if activation.repeated_states and state in activation.repeated_states:
            _note_repeat(activation, state)
        else:
            runs = activation.instance.runs
            key = (activation.task.name, state)
            runs[key] = runs.get(key, 0) + 1


def _note_repeat(activation: Activation, state: str) -> None:
    repeated = list(activation.repeated_states)
    repeated.remove(state)
    activation.repeated_states = tuple(repeated)


@inline
def announce_state(kernel: KernelState, activation: Activation, state: str) -> None:
    """Schedules the news of a state for whoever follows the activation: its `for each` parent, plan or rules."""
    task = activation.task
    instance = activation.instance
    phase = task.states.phases[state]
    if activation.for_each_parent:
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
    instance = activation.instance
    task = activation.task
    if task.states.defers_commit and ABORTED in task.operations and state == CANCELLED:
        kernel.hooks.undo_cancelled(kernel, activation)
    interrupt(kernel, activation)
    if task.blocks and state in task.states.success:
        kernel.hooks.block(kernel, activation)
    release(kernel, activation)
    if task.keeps and state not in task.states.success:
        kernel.hooks.undo_keeping(kernel, activation)
    if activation.child and state in task.states.failure and instance.case.kept:
        kernel.hooks.undo_keeping_of_failure(kernel, activation, state)
    while activation.transactions:
        kernel.hooks.abort_last(kernel, activation, None)
    instance.counts[activation.status] -= 1
    activation.status = ActivationStatus.ENDED
    needs_review = not instance.counts[ActivationStatus.WORKING] or instance.fault is not None
    _remove_from_live(kernel, activation, state)
    kernel.recorder.ended(kernel, activation, state)
    set_state(kernel, activation, state)
    if is_last and task.ends_unobserved and _is_next_in_line(kernel, instance):
        # Its successor most likely keeps the instance busy, so the review waits until the rules have been applied.
        if task.is_instant:  # it may be inside the step of the task before it, and a loop must not grow the stack
            schedule_first(kernel, task.steps.succeeded, (activation, needs_review))
        else:
            steps.SUCCEEDED.run(kernel, (activation, needs_review))
    else:
        if needs_review:
            instance.request_review()
        announce_state(kernel, activation, state)


@inline
def _is_next_in_line(kernel: KernelState, instance: Instance) -> bool:
    return not (kernel.entries or kernel.reviews or (instance.flow.lookahead_joins and instance.gates))


@inline
def _remove_from_live(kernel: KernelState, activation: Activation, state: str) -> None:
    """Removes an ending activation from the live ones, and sets the outputs that its final state carries."""
    instance = activation.instance
    task = activation.task
    is_success = state in task.states.success
    kernel.live_count -= 1
    if task.goal:
        kernel.composed_tasks.pop(activation, None)
    if activation.for_each_parent is None:
        del instance.live[activation.id]
        if task.is_looked_up:
            live = instance.live_by_task[task]
            del live[activation.id]
            if not live:
                del instance.live_by_task[task]
        if kernel.recorder.keeps_history_of(task):
            instance.latest[task] = state
        if is_success and (task.outputs or task.each or kernel.recorder.keeps_history_of(task)):
            instance.last_outputs[task.name] = activation.outputs
        if activation.scope.credits:
            kernel.hooks.release_credits(kernel, activation.scope.credits)
        if instance.paused:
            kernel.hooks.wake_generators(kernel, instance)
    if not is_success:
        activation.before_failure = activation.state, activation.outputs
        has_fault = activation.fault and state != CANCELLED
        activation.outputs = {"fault": activation.fault.to_json()} if activation.fault and has_fault else NOTHING


def fail(kernel: KernelState, activation: Activation, fault: Fault, state: str | None = None) -> None:
    """Fails an activation for good, without asking a planner. The failure state's operation, if any, runs first."""
    if activation.entering_state in activation.task.states.failure:
        message = f"`{activation.address}` also failed in `{activation.entering_state}`: {fault.message}"
        kernel.recorder.note_of_instance(kernel, activation.instance, "warning", {"message": message})
        end(kernel, activation, activation.entering_state)
        return
    state = state or activation.task.states.failure[0]
    activation.fault = fault if fault.task else fault.of_task(activation.path or None)
    if (activation.has_work_in(state) or activation.transactions) and activation.has_started and not activation.copies:
        interrupt(kernel, activation)
        activation.entering_state = state
        activation.set_status(ActivationStatus.WORKING)
        activation.pending = schedule(kernel, steps.WORK, activation)
    else:
        end(kernel, activation, state)


@steps.FINISH_FAILING.define
def finish_failing(kernel: KernelState, activation: Activation) -> None:
    """Ends an activation once the work of its failure state is done and committed."""
    assert activation.entering_state
    end(kernel, activation, activation.entering_state)


def stall(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    """Fails the workflow of an activation that is neither committed nor aborted, and leaves that in its state."""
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
    if activation.interruption:
        kernel.hooks.end_interruption(kernel, activation)
    if activation.signal is not None or activation.taken_signal or activation.question is not None:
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
    """Gives back an activation's resources and its job slot."""
    if activation.holds or activation.batch:
        resources.give_back(kernel, resources.take_holdings(kernel, activation))
    if activation.slot:
        kernel.hooks.release_slot(activation)


# ---- Cancelling


def is_committed(activation: Activation) -> bool:
    """Tells whether it is too late to cancel an activation, because it is committing or has been told to."""
    return activation.is_committing or (
        activation.has_started and COMMITTED in (activation.for_each_parent or activation).opened_gates
    )


def cancel(kernel: KernelState, activation: Activation) -> None:
    if not is_committed(activation):
        end(kernel, activation, CANCELLED)
        discard(kernel, activation)


def discard(kernel: KernelState, activation: Activation) -> None:
    """Clears up after an activation that has not succeeded, once it is certain never to be tried again."""
    cancel_inside(kernel, activation)
    if activation.copies and activation.instance.case.kept:
        kernel.hooks.undo_keeping_of_copies(kernel, activation)


def cancel_inside(kernel: KernelState, activation: Activation) -> None:
    """Cancels all that is live under an activation, at every depth, and what its failures left waiting."""
    outer_ones = [activation]
    for outer in outer_ones:
        inner: list[Activation] = []
        if child := outer.child:
            close(kernel, child)
            inner = [*child.activations(), *child.failed]
            outer.child = None
            if child.case.kept:
                kernel.hooks.undo_keeping_inside(kernel, child)
        elif copies := outer.copies:
            inner = [*copies.live.values(), *copies.failed.values()]
        for nested in inner:
            if nested.status != ActivationStatus.ENDED and is_committed(nested):
                if (
                    nested.for_each_parent
                    and nested.for_each_parent.state == CANCELLED
                    and nested not in nested.instance.committing_copies
                ):
                    nested.instance.committing_copies += (nested,)
                continue
            if nested.status != ActivationStatus.ENDED:
                end(kernel, nested, CANCELLED)
            outer_ones.append(nested)


def hold(kernel: KernelState, activation: Activation, only_work: bool = False) -> None:
    """Keeps a queued activation, or the queued copies of a `for each`, from starting."""
    for waiting in activation.copies.live.values() if activation.copies else (activation,):
        if waiting.status == ActivationStatus.QUEUED and not (only_work and kernel.hooks.lets_start(kernel, waiting)):
            patience = waiting.alarm if kernel.edition >= editions.FAILURES_HOLD_ONLY_WORK else None
            if patience:  # It runs on, in case the resources stay taken for that long.
                waiting.alarm = None
            interrupt(kernel, waiting)
            waiting.alarm = patience
            release(kernel, waiting)
            waiting.next_stage = 0
            waiting.set_status(ActivationStatus.HELD)
            kernel.recorder.set_aside(kernel, waiting)


def fail_instance(kernel: KernelState, instance: Instance, fault: Fault, can_resume: bool = False) -> None:
    """Marks an instance as failing: no new work starts in it, and it will end with its first fault."""
    if instance.awaits_retry and instance.fault and not (can_resume or instance.cannot_retry):
        instance.fault = fault  # the earlier fault has been reported, and this one outlasts the retry
    if instance.awaits_retry and instance.fault and can_resume and kernel.serial_before_absence is not None:
        kernel.fault_in_absence = kernel.fault_in_absence or fault
    instance.cannot_retry |= not can_resume
    if instance.fault is None:
        parent = instance.parent
        fault = (instance.failed and instance.failed[0].fault) or fault  # the run may have kept going after that one
        instance.fault = fault if fault.task or not parent else fault.of_task(parent.path or None)
        instance.awaits_retry = False
        for activation in instance.activations():
            hold(kernel, activation, only_work=True)
        instance.request_review()


@inline
def close(kernel: KernelState, instance: Instance) -> None:
    """Stops all rules of an instance. Its delays and tokens stay, to show what it left undone."""
    if not instance.is_closed:
        instance.is_closed = True
        if instance.outermost:
            instance.outermost.recursive_count -= 1
        if instance.signals:
            kernel.hooks.stop_listening(instance)
        if instance.actors:
            kernel.hooks.release_actors(kernel, instance)
        if instance.delays:
            for delay in instance.delays.values():
                cancel_step(kernel, delay.timer)
