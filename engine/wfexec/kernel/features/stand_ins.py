"""Runs stand-ins, which replace an operation by a duration, a chance of a fault, and outputs."""

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledStandIn, CompiledTask, Evaluator
from wfexec.kernel.core import execution, lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_timer_of
from wfexec.kernel.core.execution import allowance
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import attempts, batches, placement, progress_reports, setups, streams, task_managers
from wfexec.kernel.inlining import inline, pure
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import STAND_IN
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.stand_ins import EVERYTHING
from wfsl.syntax.literals import format_size
from wfsl.values import Value, Values

_LOAD = "wfexec.operations.synthetic_load:run"


@inline
def uses_stand_in(kernel: KernelState, instance: Instance, task: CompiledTask) -> bool:
    """Tells whether this task's stand-in replaces its operation."""
    assert kernel.stand_ins
    named = kernel.stand_ins.tasks
    if EVERYTHING in named or (instance.parent and instance.parent.uses_stand_in):
        return True
    return instance.prefix + task.name in named or not set(named).isdisjoint(task.policy_target.subjects)


@inline
def begin(kernel: KernelState, activation: Activation, stand_in: CompiledStandIn) -> None:
    """Draws a stand-in's duration and sets its timer, or launches its synthetic load. May raise `FaultError`."""
    assert kernel.stand_ins
    scope = _scope(activation)
    if stand_in.emits and activation.to_emit is None:
        activation.to_emit = stand_in.emits(scope)
        activation.buffer = attempts.buffer_of(activation)
    if activation.to_emit and activation.emitted < activation.to_emit and not streams.has_room(activation):
        activation.instance.paused[activation] = None
        activation.set_status(ActivationStatus.AT_GATE)
        return
    if activation.instance.paused:
        activation.instance.paused.pop(activation, None)
    is_load = (stand_in.burns or stand_in.holds) and kernel.stand_ins.has_loads
    if is_load and not activation.slot:
        placement.seek_slot(kernel, activation)
        return
    seconds = batches.shared_duration(activation) if activation.batch else None
    if seconds is None:
        seconds = _draw_duration(activation, stand_in, scope)
    timeout = allowance(activation, "timeout", scope)
    if is_load:
        _launch_load(kernel, activation, stand_in, seconds, timeout)
        return
    begins = task_managers.serve(kernel, kernel.managers, activation) if kernel.managers else kernel.now
    ends = begins + kernel.scaled(seconds)
    activation.pending = schedule_timer_of(kernel, activation, ends, activation.task.steps.stood_in)
    if timeout is not None and not activation.alarm:
        activation.alarm = schedule_at(kernel, begins + kernel.scaled(timeout), steps.TIME_OUT, (activation, timeout))
    kernel.recorder.stand_in_began(kernel, activation, ends)


@inline
def _draw_duration(activation: Activation, stand_in: CompiledStandIn, scope: Scope) -> float:
    seconds: float = _value(stand_in.takes, scope) if activation.to_emit != 0 else 0
    if activation.task.setup:
        seconds += setups.set_up_for(activation, seconds)
    if activation.batch:
        batches.share_duration(activation, seconds)
    return seconds


@steps.STOOD_IN.define
@inline
def stood_in(kernel: KernelState, activation: Activation) -> None:
    """Takes the outcome of a stand-in whose time is over."""
    stand_in = activation.stand_in
    assert stand_in
    activation.pending = None
    try:
        produced = _outcome(kernel, activation, stand_in)
    except FaultError as error:
        kernel.hooks.handle_fault(kernel, activation, error.fault)
        return
    if activation.to_emit:
        activation.pending = schedule(kernel, activation.task.steps.work, activation)
    elif stand_in.operation_follows and activation.operation:
        lifecycle.interrupt(kernel, activation)
        execution.perform(kernel, activation, activation.operation)
    else:
        execution.conclude(kernel, (activation, produced))


@inline
def _outcome(kernel: KernelState, activation: Activation, stand_in: CompiledStandIn) -> Values:
    """Returns a stand-in's outputs, and leaves `to_emit` set only if it has more to emit. May raise `FaultError`."""
    scope = _scope(activation)
    if stand_in.holds:
        _require_memory(activation, stand_in, scope)
    if stand_in.fails:
        _draw_fault(kernel, stand_in, scope)
    produced = NOTHING
    if stand_in.gives and activation.to_emit != 0:
        own = scope.with_local(scope.local.copy()) if _reads_its_outputs(stand_in) else scope
        produced = execution.evaluate_assignments(stand_in.gives, own)
    if activation.to_emit and activation.emitted < activation.to_emit:
        progress_reports.emit(kernel, activation, produced)
    if activation.to_emit is not None and activation.emitted >= activation.to_emit:
        activation.to_emit = None
    return produced


@pure
def _reads_its_outputs(stand_in: CompiledStandIn) -> bool:
    return any(is_read_later for _, _, is_read_later in stand_in.gives)


@inline
def _scope(activation: Activation) -> Scope:
    scope = activation.scope
    has_outputs = not activation.task.works_only_once and activation.outputs
    return scope.with_local(activation.outputs | scope.local) if has_outputs else scope


@inline
def _value(evaluate: Evaluator | None, scope: Scope) -> Value:
    return evaluate(scope) if evaluate else 0


def _require_memory(activation: Activation, stand_in: CompiledStandIn, scope: Scope) -> None:
    memory = allowance(activation, "memory", scope) or 0
    if 0 < memory < _value(stand_in.holds, scope):
        message = f"its stand-in holds more than its `memory` of {format_size(memory)}"
        raise FaultError(Fault("out_of_memory", message, site=STAND_IN))


@inline
def _draw_fault(kernel: KernelState, stand_in: CompiledStandIn, scope: Scope) -> None:
    """Raises one of the stand-in's faults by chance. A single draw serves them all, so that their chances add up."""
    draw = kernel.random_stream(stand_in.stream).random()
    for chance, kind in stand_in.fails:
        draw -= chance(scope)
        if draw < 0:
            raise FaultError(_fault_of_kind(kind))


@pure
def _fault_of_kind(kind: str) -> Fault:
    code = 1 if kind == "exit" else None
    return Fault(kind, "its stand-in failed, as `fails` says", exit_code=code, site=STAND_IN)


def _launch_load(
    kernel: KernelState, activation: Activation, stand_in: CompiledStandIn, seconds: float, timeout: float | None
) -> None:
    """Launches a synthetic load as a real attempt, so that it competes for slots, cores and memory."""
    scope = _scope(activation)
    key = kernel.last_attempt_key + 1
    load = {
        "seconds": seconds / kernel.speed,
        "cores": _value(stand_in.burns, scope),
        "size": _value(stand_in.holds, scope),
    }
    launch = Launch(
        key, activation.address, placement.site_for(activation), "python", _LOAD, activation.instance.flow.folder,
        f"{kernel.workspace}{key}-{activation.task.name[:40]}", load, {}, timeout=timeout, is_stand_in=True,
        memory=allowance(activation, "memory", scope) or 0,
    )  # fmt: skip
    attempts.send_launch(kernel, activation, launch, {"stand_in": True})
