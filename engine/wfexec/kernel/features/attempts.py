"""Acts as the task manager for work that runs at a site: launches an attempt, times it, and takes its report."""

from dataclasses import replace

from wfexec.kernel import editions, steps
from wfexec.kernel.compiled import CompiledOperation
from wfexec.kernel.core import lifecycle, resources
from wfexec.kernel.core.agenda import cancel_step, schedule, schedule_at, schedule_first
from wfexec.kernel.core.execution import allowance, passed_inputs
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import actors, job_settings, placement, temporary_files, transactions
from wfexec.kernel.item_names import title_of
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Event, Faulted, Finished, StopAttempt
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import AttemptInFlight
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.limits import DEFAULT_BUFFER
from wfsl.model.interpreters import interpreter_in
from wfsl.model.sites import PROCESSES, SLURM
from wfsl.model.structures import ABORTED, PREPARED
from wfsl.syntax.literals import format_duration
from wfsl.types import TEXT
from wfsl.values import Values, path_in

_MAY_USE_PYTHON = ("python", "shell", "command")


def buffer_of(activation: Activation) -> int:
    return allowance(activation, "buffer", activation.scope) or DEFAULT_BUFFER


def launch(
    kernel: KernelState, activation: Activation, operation: CompiledOperation, scope: Scope, timeout: float | None
) -> None:
    """Launches an attempt of the operation at the site of the activation's job slot. May raise `FaultError`."""
    effect = launch_for(kernel, activation, operation, scope, placement.site_for(activation), timeout)
    send_launch(kernel, activation, effect, {"command": effect.arguments} if operation.kind == "command" else {})


def launch_for(
    kernel: KernelState,
    activation: Activation,
    operation: CompiledOperation,
    scope: Scope,
    site: str,
    timeout: float | None,
) -> Launch:
    """Describes the next attempt of the operation. May raise `FaultError`."""
    task = activation.task
    key = kernel.last_attempt_key + 1
    repair = activation.repair
    folder = f"{kernel.workspace}{key}-{task.name[:40]}"
    effect = Launch(
        key, activation.address, site, operation.kind, operation.text, operation.folder, folder,
        passed_inputs(activation), task.outputs, secrets=kernel.policy.secrets, timeout=timeout,
        file_inputs=task.file_inputs, untyped_inputs=task.untyped_inputs,
        emitted=activation.emitted, digest=activation.digest,
    )  # fmt: skip
    for name, file_name in task.file_names.items():
        effect.paths[name] = activation.outputs.get(name) or _output_path(
            folder, file_name(scope) if file_name else name
        )
    if operation.value:
        effect.arguments = operation.value(scope.with_local(scope.local | effect.paths))
        effect.identity = _identity(activation) if operation.kind != "command" else ""
        effect.real_inputs = task.real_inputs if operation.kind == "sql" else []
    if task.env or task.headers:
        effect.env = {name: value(scope) for name, value in task.env}
        effect.headers = {name: value(scope) for name, value in task.headers}
    if activation.instance.parent and operation.kind in _MAY_USE_PYTHON:
        effect.env = job_settings.variables_around(activation) | effect.env
    if task.settings or repair or activation.instance.parent:
        effect.memory = job_settings.allowance_of_job(activation, "memory", scope) or 0
        effect.cores = job_settings.allowance_of_job(activation, "cores", scope) or 0
    if operation.kind in _MAY_USE_PYTHON:
        effect.interpreter = _interpreter_for(kernel, activation, scope, site)
    effect.temporary = task.temporary
    effect.title = title_of(activation)
    if repair:
        effect.retries = repair.retries
        effect.carry = task.carry
        effect.earlier_folders = list(repair.folders) if task.carry else []
    activation.is_stream = False
    if task.is_stateful:
        actors.prepare_call(kernel, activation, effect, scope)
    _add_states(effect, activation)
    return effect


def _interpreter_for(kernel: KernelState, activation: Activation, scope: Scope, site: str) -> str:
    """Returns the interpreter that the task names, or else that of its site, or else that of the run."""
    task = activation.task
    if (setting := task.settings.get("interpreter")) and (named := setting(scope)):
        return interpreter_in(task.interpreter_folder, named)
    spec = kernel.policy.sites.get(site)
    of_site = spec.options.get("python") if spec and spec.kind in (PROCESSES, SLURM) else None
    return of_site or (kernel.options.interpreter if kernel.options else "")


def send_launch(kernel: KernelState, activation: Activation, effect: Launch, details: Values) -> None:
    """Registers an attempt, charges its cost, and adds its `Launch` to the effects."""
    attempt = AttemptInFlight(effect, activation, activation.slot)
    kernel.last_attempt_key = effect.key
    kernel.attempts[effect.key] = attempt
    activation.attempt = attempt
    activation.launch = effect
    kernel.effects.append(effect)
    data = {"key": effect.key, "site": effect.site, "folder": effect.folder} | details
    if (slot := activation.slot) and not effect.settles:
        if slot.cost and not effect.is_stand_in:
            attempt.cost = data["cost"] = slot.cost
            kernel.charge(slot.site, slot.cost)
        if slot.why:
            data["why"] = slot.why
        if plan_step := placement.plan_step_of(activation):
            plan_step.site = slot.site
    if effect.memory:
        data["memory"] = effect.memory
    kernel.events.append(Event(kernel.now, "attempt", activation.path, None, None, activation.id, data))


def _add_states(effect: Launch, activation: Activation) -> None:
    """Adds to a launch what it must know if its task has several operations, or more states than `simple`."""
    states = activation.task.states
    if states.is_simple and len(activation.task.operations) <= 1:
        return
    effect.has_states = not activation.entering_state
    effect.is_partial = states.is_user_defined or len(activation.task.operations) > 1
    effect.prepares = states.defers_commit and PREPARED in states.ahead[activation.entering_state or activation.state]
    effect.earlier_outputs = activation.outputs if effect.kind == "sql" else {}
    if states.is_user_defined and len(states.onward[activation.state]) > 1:
        effect.outputs = effect.outputs | {"next": TEXT}


def _identity(activation: Activation) -> str:
    """Returns a key that all attempts of one request share, even if the workflow around it is tried again."""
    kernel = activation.instance.kernel
    parts = [activation.entering_state or activation.running_state or activation.state]
    current: Activation | None = activation
    while current and current.task.name:
        counted = current.for_each_parent or current
        turn = counted.plan_step.step.key if counted.plan_step else counted.round
        parts.append(f"{current.task.name}#{turn}[{current.index}]@{current.instance.subtask}")
        current = current.instance.parent
    return f"{kernel.epoch!r}/{kernel.seed}/{activation.instance.case.number}/{'/'.join(reversed(parts))}"


def _output_path(folder: str, name: str) -> str:
    path = path_in(folder, name)
    if "\0" in name or path_in(folder, "x")[:-1] != path[: len(folder) + 1]:
        raise FaultError(Fault("output", f"an output's name must lie in the attempt's folder, and {name!r} does not"))
    return path


def handle_started(kernel: KernelState, key: int) -> None:
    """Starts the timeout of an attempt that has reported its start."""
    attempt = kernel.attempts.get(key)
    if attempt and (activation := attempt.activation) and not activation.alarm and attempt.launch.timeout is not None:
        timeout = attempt.launch.timeout
        # Real work is no quicker for a run's `speed`.
        seconds = kernel.scaled(timeout) if attempt.launch.is_stand_in else timeout
        is_dated = kernel.is_catching_up and kernel.horizon >= 0 and kernel.edition >= editions.ABSENCES_ARE_RETRACED
        due = (kernel.horizon if is_dated else kernel.now) + seconds
        activation.alarm = schedule_at(kernel, due, steps.TIME_OUT, (activation, timeout))


@steps.TIME_OUT.define
def time_out(kernel: KernelState, subject: tuple[Activation, float]) -> None:
    activation, timeout = subject
    fault = Fault("timeout", f"it was stopped after its timeout of {format_duration(timeout)}")
    if activation.attempt:
        stop_with_fault(kernel, activation.attempt, fault)
    else:
        lifecycle.cancel_inside(kernel, activation)
        _raise_fault(kernel, activation, fault)


def stop_with_fault(kernel: KernelState, attempt: AttemptInFlight, stop_fault: Fault) -> None:
    """Stops an attempt because of a fault. The fault waits for the process to be gone, so no remedy overlaps it."""
    if attempt.stop_fault is None:
        attempt.stop_fault = stop_fault
        _unpark(kernel, attempt)
        kernel.effects.append(StopAttempt(attempt.launch.key))


def stop(kernel: KernelState, activation: Activation) -> None:
    """Stops the attempt of an interrupted activation."""
    attempt = detach(kernel, activation)
    if attempt.stop_fault is None:
        kernel.effects.append(StopAttempt(attempt.launch.key))


def detach(kernel: KernelState, activation: Activation) -> AttemptInFlight:
    """Takes its attempt from an activation, and returns that. The resources stay taken until its process has died."""
    attempt = activation.attempt
    assert attempt
    kernel.parked.pop(attempt.launch.key, None)
    if attempt.is_yielding:
        activation.instance.paused.pop(activation, None)
        activation.resume_step = steps.WORK
    attempt.activation = None
    attempt.holds = resources.take_holdings(kernel, activation)
    activation.attempt = activation.slot = None
    return attempt


def handle_report(kernel: KernelState, report: Finished | Faulted) -> None:
    """Handles an attempt's final report. Only the first counts, so a repeated or late one does nothing."""
    attempt = kernel.attempts.pop(report.key, None)
    fault = report.fault if type(report) is Faulted else None
    if attempt is None:
        if fault and report.key in kernel.transactions:
            _handle_lost_transaction(kernel, report.key, fault)
        return
    if attempt.launch.settles:
        transactions.settled(kernel, kernel.transactions[attempt.launch.settles], fault)
        return
    if kernel.parked:
        _unpark(kernel, attempt)
    placement.give_back(kernel, attempt.slot)
    resources.give_back(kernel, attempt.holds)
    if report.transaction_name is not None:
        transactions.register(kernel, attempt.launch, report.transaction_name, attempt.activation)
    if (activation := attempt.activation) is None:
        if undoing := attempt.then_settles:
            if undoing.made_in == ABORTED and not fault and report.transaction_name is None:
                transactions.settled(kernel, undoing, None)
            else:
                transactions.settle(kernel, undoing)
        return
    activation.attempt = activation.slot = None
    if report.seconds or report.software.keys() - {"python"}:
        usage: Values = {
            "key": report.key,
            "seconds": report.seconds or None,
            "peak_memory": report.peak_memory or None,
        }
        usage["software"] = report.software
        kernel.events.append(Event(kernel.now, "usage", activation.path, None, None, activation.id, usage))
    if stop_fault := attempt.stop_fault:
        fault = replace(fault, kind=stop_fault.kind, message=stop_fault.message) if fault else stop_fault
    if fault:
        _raise_fault(kernel, activation, fault)
    elif attempt.launch.is_stand_in:
        activation.launch = None
        activation.pending = schedule(kernel, steps.STOOD_IN, activation)
    elif type(report) is Finished:
        activation.is_stream = report.is_stream
        if report.is_reused:
            kernel.charge(attempt.launch.site, -attempt.cost)
            if plan_step := placement.plan_step_of(activation):
                plan_step.is_reused = True
        if report.temporary:
            temporary_files.note(activation, report)
        for warning in report.warnings:
            kernel.warn_once(f"`{activation.path}`: {warning}")
        lifecycle.cancel_alarm(kernel, activation)
        activation.pending = schedule(kernel, steps.CONCLUDE, (activation, report.outputs))


def _raise_fault(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    lifecycle.interrupt(kernel, activation)
    activation.set_status(ActivationStatus.WORKING)
    activation.pending = schedule_first(kernel, steps.FAULT, (activation, fault))


def _unpark(kernel: KernelState, attempt: AttemptInFlight) -> None:
    if attempt.launch.key in kernel.parked and (activation := attempt.activation):
        del kernel.parked[attempt.launch.key]
        activation.instance.paused.pop(activation, None)
        resources.leave_queue(kernel, activation)
        cancel_step(kernel, activation.pending)
        activation.set_status(ActivationStatus.WORKING)


def _handle_lost_transaction(kernel: KernelState, key: int, fault: Fault) -> None:
    """Fails a task whose pending transaction is lost. It is not repaired, as rules may have heard it is prepared."""
    transaction = kernel.transactions[key]
    if (
        transaction.commits is None
        and (activation := transaction.activation)
        and not lifecycle.is_committed(activation)
    ):
        del kernel.transactions[key]
        activation.transactions = tuple(other for other in activation.transactions if other is not transaction)
        lifecycle.fail(kernel, activation, fault)
