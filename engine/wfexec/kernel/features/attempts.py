"""The task manager's side of work that leaves the kernel: it launches an attempt, times it, and takes its report."""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledOperation
from wfexec.kernel.core import lifecycle, resources
from wfexec.kernel.core.agenda import cancel_step, schedule, schedule_at, schedule_first
from wfexec.kernel.core.execution import allowance, passed_inputs
from wfexec.kernel.features import actors, placement, transactions
from wfexec.kernel.messages import Event, Fault, Faulted, FaultError, Finished, Launch, StopAttempt
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.attempts import Attempt
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.limits import DEFAULT_BUFFER
from wfsl.model.structures import PREPARED
from wfsl.syntax.literals import spell_duration
from wfsl.types import TEXT
from wfsl.values import Values, path_in


def buffer_of(activation: Activation) -> int:
    return allowance(activation, "buffer", activation.scope) or DEFAULT_BUFFER


def launch(
    kernel: KernelState, activation: Activation, operation: CompiledOperation, scope: Scope, timeout: float | None
) -> None:
    task, key, repair = activation.task, kernel.keys + 1, activation.repair
    site, folder = placement.site_for(activation), f"{kernel.workspace}{key}-{task.name[:40]}"
    effect = Launch(
        key, activation.address, site, operation.kind, operation.text, operation.folder, folder,
        passed_inputs(activation), task.outputs, secrets=kernel.policy.secrets, timeout=timeout,
    )  # fmt: skip
    for name, file_name in task.file_names.items():
        effect.paths[name] = activation.outputs.get(name) or _inside(folder, file_name(scope) if file_name else name)
    if operation.value:
        effect.arguments = operation.value(scope.with_local(scope.local | effect.paths))
        effect.identity = _identity(activation) if operation.kind != "command" else ""
        effect.real_inputs = task.real_inputs if operation.kind == "sql" else []
    if task.env or task.headers:
        effect.env = {name: value(scope) for name, value in task.env}
        effect.headers = {name: value(scope) for name, value in task.headers}
    if task.settings or repair:
        effect.memory, effect.cores = (allowance(activation, name, scope) or 0 for name in ("memory", "cores"))
    if repair:
        effect.retries, effect.carry = repair.retries, task.carry
        effect.earlier_folders = list(repair.folders) if task.carry else []
    effect.file_inputs, effect.untyped_inputs = task.file_inputs, task.untyped_inputs
    effect.emitted, effect.digest, activation.is_stream = activation.emitted, activation.digest, False
    if task.is_stateful:
        actors.address(kernel, activation, effect, scope)
    if not task.states.is_simple or len(task.operations) > 1:
        _tell_of_states(effect, activation)
    data = {"command": effect.arguments} if operation.kind == "command" else {}
    send_off(kernel, activation, effect, data)


def send_off(kernel: KernelState, activation: Activation, effect: Launch, details: Values) -> None:
    attempt = Attempt(effect, activation, activation.slot)
    kernel.keys = effect.key
    kernel.attempts[effect.key], activation.attempt, activation.launch = attempt, attempt, effect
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


def _tell_of_states(effect: Launch, activation: Activation) -> None:
    states = activation.task.states
    effect.has_states, effect.is_partial = (
        not activation.heading,
        states.is_drawn or len(activation.task.operations) > 1,
    )
    effect.prepares = states.holds_pledges and PREPARED in states.ahead[activation.heading or activation.state]
    effect.earlier_outputs = activation.outputs if effect.kind == "sql" else {}
    if states.is_drawn and len(states.onward[activation.state]) > 1:
        effect.outputs = effect.outputs | {"next": TEXT}


def _identity(activation: Activation) -> str:
    """The same for every attempt of one request, also when the workflow around it is tried again."""
    kernel, parts = activation.instance.kernel, [activation.heading or activation.performing or activation.state]
    one: Activation | None = activation
    while one and one.task.name:
        whole = one.whole or one
        turn = whole.plan_step.step.key if whole.plan_step else whole.round
        parts.append(f"{one.task.name}#{turn}[{one.index}]@{one.instance.subtask}")
        one = one.instance.parent
    return f"{kernel.epoch!r}/{kernel.seed}/{activation.instance.case.number}/{'/'.join(reversed(parts))}"


def _inside(folder: str, name: str) -> str:
    path = path_in(folder, name)
    if "\0" in name or path_in(folder, "x")[:-1] != path[: len(folder) + 1]:
        raise FaultError(Fault("output", f"an output's name must lie in the attempt's folder, and {name!r} does not"))
    return path


def started(kernel: KernelState, key: int) -> None:
    attempt = kernel.attempts.get(key)
    if attempt and (activation := attempt.activation) and not activation.alarm and attempt.launch.timeout is not None:
        timeout = attempt.launch.timeout
        # Real work is no quicker for a run's `speed`.
        due = kernel.after(timeout) if attempt.launch.is_stand_in else kernel.now + timeout
        activation.alarm = schedule_at(kernel, due, steps.TIME_OUT, (activation, timeout))


@steps.TIME_OUT.define
def time_out(kernel: KernelState, subject: tuple[Activation, float]) -> None:
    activation, timeout = subject
    fault = Fault("timeout", f"it was stopped after its timeout of {spell_duration(timeout)}")
    if activation.attempt:
        halt(kernel, activation.attempt, fault)
    else:
        lifecycle.cancel_inside(kernel, activation)
        _fault(kernel, activation, fault)


def halt(kernel: KernelState, attempt: Attempt, verdict: Fault) -> None:
    """The fault waits for the process to be gone, so that whatever follows never overlaps it."""
    if attempt.verdict is None:
        attempt.verdict = verdict
        _unpark(kernel, attempt)
        kernel.effects.append(StopAttempt(attempt.launch.key))


def stop(kernel: KernelState, activation: Activation) -> None:
    """Its process may take a while to die, and nobody else gets its resources until then."""
    attempt = activation.attempt
    assert attempt
    kernel.parked.pop(attempt.launch.key, None)
    if attempt.is_yielding:
        activation.instance.paused.pop(activation, None)
        activation.resumes = steps.WORK
    attempt.activation = None
    attempt.holds = resources.hand_in(kernel, activation)
    activation.attempt = activation.slot = None
    if attempt.verdict is None:
        kernel.effects.append(StopAttempt(attempt.launch.key))


def reported(kernel: KernelState, report: Finished | Faulted) -> None:
    """One report counts for each attempt. A repeated or late one does nothing."""
    attempt, fault = kernel.attempts.pop(report.key, None), report.fault if type(report) is Faulted else None
    if attempt is None:
        if fault and report.key in kernel.transactions:
            _pledge_lost(kernel, report.key, fault)
        return
    if attempt.launch.settles:
        transactions.settled(kernel, kernel.transactions[attempt.launch.settles], fault)
        return
    if kernel.parked:
        _unpark(kernel, attempt)
    placement.give_back(attempt.slot)
    resources.give_back(kernel, attempt.holds)
    if report.pledge is not None:
        transactions.take(kernel, attempt.launch, report.pledge, attempt.activation)
    if (activation := attempt.activation) is None:
        return
    activation.attempt = activation.slot = None
    if verdict := attempt.verdict:
        fault = replace(fault, kind=verdict.kind, message=verdict.message) if fault else verdict
    if fault:
        _fault(kernel, activation, fault)
    elif attempt.launch.is_stand_in:
        activation.launch = None
        activation.pending = schedule(kernel, steps.STOOD_IN, activation)
    elif type(report) is Finished:
        activation.is_stream = report.is_stream
        if report.is_reused:
            kernel.charge(attempt.launch.site, -attempt.cost)
            if plan_step := placement.plan_step_of(activation):
                plan_step.is_reused = True
        for warning in report.warnings:
            kernel.warn_once(f"`{activation.path}`: {warning}")
        lifecycle.cancel_alarm(kernel, activation)
        activation.pending = schedule(kernel, steps.CONCLUDE, (activation, report.outputs))


def _fault(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    lifecycle.interrupt(kernel, activation)
    activation.set_status(ActivationStatus.WORKING)
    activation.pending = schedule_first(kernel, steps.FAULT, (activation, fault))


def _unpark(kernel: KernelState, attempt: Attempt) -> None:
    if attempt.launch.key in kernel.parked and (activation := attempt.activation):
        del kernel.parked[attempt.launch.key]
        activation.instance.paused.pop(activation, None)
        resources.leave_queue(kernel, activation)
        cancel_step(kernel, activation.pending)
        activation.set_status(ActivationStatus.WORKING)


def _pledge_lost(kernel: KernelState, key: int, fault: Fault) -> None:
    """Rules may have heard that it is prepared, so it is aborted and not repaired."""
    transaction = kernel.transactions[key]
    if (
        transaction.commits is None
        and (activation := transaction.activation)
        and not lifecycle.is_committed(activation)
    ):
        del kernel.transactions[key]
        activation.transactions = tuple(other for other in activation.transactions if other is not transaction)
        lifecycle.fail(kernel, activation, fault)
