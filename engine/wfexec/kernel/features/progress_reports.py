"""Handles the states and the values that a running attempt reports. While it waits, it holds no job slot."""

from wfexec.kernel import steps
from wfexec.kernel.core import lifecycle, validation
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import attempts, placement, streams
from wfexec.kernel.messages import Proceed, Reached
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import AttemptInFlight
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfsl.model.structures import COMMITTED, EMITTED
from wfsl.values import Values


def handle_reached(kernel: KernelState, report: Reached) -> None:
    """Validates a state or a value that an attempt reports, and lets the attempt go on if it may."""
    attempt = kernel.attempts.get(report.key)
    if attempt is None or attempt.stop_fault or (activation := attempt.activation) is None:
        return
    state = report.state
    task = activation.task
    if state == EMITTED:
        _handle_yield(kernel, activation, attempt, report)
        return
    # After a retry, the attempt reports again the states that its task has already been in.
    is_behind = state == activation.state or activation.state in task.states.ahead.get(state, ())
    try:
        if not is_behind:
            validation.require_successor(activation, state, "it reported")
            if state in task.operations and task.states.ahead[state]:
                raise FaultError(Fault("output", f"it cannot report `{state}`, which has an operation of its own"))
        activation.outputs = validation.validate(kernel, activation, report.outputs, is_final=False)
    except FaultError as error:
        attempts.stop_with_fault(kernel, attempt, error.fault)
        return
    if is_behind:
        kernel.effects.append(Proceed(report.key))
    elif state in task.states.failure:
        lifecycle.fail(kernel, activation, Fault(state, f"it went from `{activation.state}` to `{state}`"), state)
    else:
        activation.requested_state = state
        pass_gate(kernel, activation)


def emit(kernel: KernelState, activation: Activation, produced: Values) -> None:
    """Validates an emitted value, and schedules its tokens. If it raises `FaultError`, nothing has been emitted."""
    instance = activation.instance
    activation.outputs = outputs = validation.validate(kernel, activation, produced, is_final=False)
    activation.emitted += 1
    instance.runs[activation.task.name, EMITTED] = instance.runs.get((activation.task.name, EMITTED), 0) + 1
    kernel.recorder.emitted(kernel, activation)
    kernel.entries.append(ScheduledStep(steps.EMITTED, (activation, activation.emitted, outputs)))


def _handle_yield(kernel: KernelState, activation: Activation, attempt: AttemptInFlight, report: Reached) -> None:
    try:
        if not attempt.launch.is_partial:
            given = {name: None for name in report.outputs if name in activation.task.outputs}
            validation.require_all(activation, given, report.outputs)
        activation.buffer = activation.buffer or attempts.buffer_of(activation)
        emit(kernel, activation, report.outputs)
    except FaultError as error:
        attempts.stop_with_fault(kernel, attempt, error.fault)
        return
    activation.digest = report.digest
    attempt.is_yielding = True
    activation.pending = schedule(kernel, steps.WORK, activation)


def pass_gate(kernel: KernelState, activation: Activation) -> None:
    """Lets a waiting attempt go on, or parks it while its gate is closed or its buffer is full."""
    attempt = activation.attempt
    assert attempt
    task = activation.task
    state = None if attempt.is_yielding else activation.requested_state
    if state is None and not streams.has_room(activation):
        activation.instance.paused[activation] = None
        _park(kernel, activation, attempt)
    elif state in task.gated and state not in (activation.for_each_parent or activation).opened_gates:
        _park(kernel, activation, attempt)
    elif not activation.slot and state not in task.states.success:
        placement.seek_slot(kernel, activation)
    else:
        kernel.parked.pop(attempt.launch.key, None)
        attempt.slot = activation.slot
        if state is None:
            activation.instance.paused.pop(activation, None)
            attempt.is_yielding = activation.is_unblocked = False
        elif state in task.states.success:  # it is entered when the operation has ended well
            activation.is_committing = state == COMMITTED
        else:
            activation.running_state = activation.running_state or activation.state
            activation.requested_state = None
            lifecycle.enter(kernel, activation, state)
        kernel.effects.append(Proceed(attempt.launch.key))


def _park(kernel: KernelState, activation: Activation, attempt: AttemptInFlight) -> None:
    kernel.parked[attempt.launch.key] = attempt.slot = None
    placement.release_slot(activation)
    activation.set_status(ActivationStatus.AT_GATE)
