"""A running attempt reports its states and the values that it yields. While it waits, it holds no job slot."""

from wfexec.kernel import steps
from wfexec.kernel.core import lifecycle, validation
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features import attempts, placement, streams
from wfexec.kernel.messages import Fault, FaultError, Proceed, Reached
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import Attempt
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfsl.model.structures import COMMITTED, EMITTED
from wfsl.values import Values


def reached(kernel: KernelState, report: Reached) -> None:
    attempt = kernel.attempts.get(report.key)
    if attempt is None or attempt.verdict or (activation := attempt.activation) is None:
        return
    state, task = report.state, activation.task
    if state == EMITTED:
        _yielded(kernel, activation, attempt, report)
        return
    # After a retry it passes the states again that its task has been in.
    is_behind = state == activation.state or activation.state in task.states.ahead.get(state, ())
    try:
        if not is_behind:
            validation.require_successor(activation, state, "it reported")
            if state in task.operations and task.states.ahead[state]:
                raise FaultError(Fault("output", f"it cannot report `{state}`, which has an operation of its own"))
        activation.outputs = validation.validate(kernel, activation, report.outputs, is_final=False)
    except FaultError as error:
        attempts.halt(kernel, attempt, error.fault)
        return
    if is_behind:
        kernel.effects.append(Proceed(report.key))
    elif state in task.states.failure:
        lifecycle.fail(kernel, activation, Fault(state, f"it went from `{activation.state}` to `{state}`"), state)
    else:
        activation.wanted = state
        pass_gate(kernel, activation)


def emit(kernel: KernelState, activation: Activation, produced: Values) -> None:
    """May raise `FaultError`, and then nothing has been emitted."""
    task, instance = activation.task, activation.instance
    activation.outputs = outputs = validation.validate(kernel, activation, produced, is_final=False)
    activation.emitted += 1
    instance.runs[task.name, EMITTED] = instance.runs.get((task.name, EMITTED), 0) + 1
    kernel.recorder.emitted(kernel, activation)
    kernel.entries.append(ScheduledStep(steps.EMITTED, (activation, activation.emitted, outputs)))


def _yielded(kernel: KernelState, activation: Activation, attempt: Attempt, report: Reached) -> None:
    try:
        if not attempt.launch.is_partial:
            given = {name: None for name in report.outputs if name in activation.task.outputs}
            validation.require_all(activation, given, report.outputs)
        activation.buffer = activation.buffer or attempts.buffer_of(activation)
        emit(kernel, activation, report.outputs)
    except FaultError as error:
        attempts.halt(kernel, attempt, error.fault)
        return
    activation.digest, attempt.is_yielding = report.digest, True
    activation.pending = schedule(kernel, steps.WORK, activation)


def pass_gate(kernel: KernelState, activation: Activation) -> None:
    attempt = activation.attempt
    assert attempt
    key, task, state = attempt.launch.key, activation.task, None if attempt.is_yielding else activation.wanted
    if state is None and not streams.has_room(activation):
        activation.instance.paused[activation] = None
        _park(kernel, activation, attempt)
    elif state in task.gated and state not in (activation.whole or activation).opened:
        _park(kernel, activation, attempt)
    elif not activation.slot and state not in task.states.success:
        placement.seek_slot(kernel, activation)
    else:
        kernel.parked.pop(key, None)
        attempt.slot = activation.slot
        if state is None:
            activation.instance.paused.pop(activation, None)
            attempt.is_yielding = activation.is_unblocked = False
        elif state in task.states.success:  # it is entered when the operation has ended well
            activation.is_committing = state == COMMITTED
        else:
            activation.performing, activation.wanted = activation.performing or activation.state, None
            lifecycle.enter(kernel, activation, state)
        kernel.effects.append(Proceed(key))


def _park(kernel: KernelState, activation: Activation, attempt: Attempt) -> None:
    kernel.parked[attempt.launch.key] = attempt.slot = None
    placement.release_slot(activation)
    activation.set_status(ActivationStatus.AT_GATE)
