"""The task manager's side of work that leaves the kernel: it launches an attempt, times it, and takes its report."""

from dataclasses import replace

from wfexec.kernel import actors, lifecycle, placing, pledges, queues
from wfexec.kernel.agenda import Step, call_off, post, post_at, post_first
from wfexec.kernel.messages import Event, Fault, Faulted, Faulty, Finished, Halt, Launch
from wfexec.kernel.plan import OperationPlan
from wfexec.kernel.state import Activation, Attempt, Doing, Scope, World
from wfsl.limits import DEFAULT_BUFFER
from wfsl.model.structures import PREPARED
from wfsl.syntax.literals import spell_duration
from wfsl.types import TEXT
from wfsl.values import Value, Values, path_in


def passed_inputs(activation: Activation) -> Values:
    """The item of a use's `for each` is in scope, but it is passed on only as an input."""
    inputs, each = activation.scope.local, activation.task.each
    if each and not each.is_input and all(plan.name != each.variable for plan in activation.task.inputs):
        return {name: value for name, value in inputs.items() if name != each.variable}
    return inputs


def allowance(activation: Activation, name: str, scope: Scope) -> Value:
    """Its `memory`, `cores` or `timeout`, as a remedy has set it or else as the task does."""
    if activation.repair and name in activation.repair.allowances:
        return activation.repair.allowances[name]
    own = activation.task.settings.get(name)
    return own(scope) if own else None


def buffer_of(activation: Activation) -> int:
    return allowance(activation, "buffer", activation.scope) or DEFAULT_BUFFER


def launch(world: World, activation: Activation, operation: OperationPlan, scope: Scope, timeout: float | None) -> None:
    task, key, repair = activation.task, world.keys + 1, activation.repair
    site, folder = placing.site_for(activation), f"{world.workspace}{key}-{task.name[:40]}"
    effect = Launch(
        key, activation.address, site, operation.kind, operation.text, operation.folder, folder,
        passed_inputs(activation), task.outputs, secrets=world.policy.secrets, timeout=timeout,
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
        actors.address(world, activation, effect, scope)
    if not task.shape.is_simple or len(task.operations) > 1:
        _tell_of_states(effect, activation)
    data = {"command": effect.arguments} if operation.kind == "command" else {}
    send_off(world, activation, effect, data)


def send_off(world: World, activation: Activation, effect: Launch, details: Values) -> None:
    attempt = Attempt(effect, activation, activation.slot)
    world.keys = effect.key
    world.attempts[effect.key], activation.attempt, activation.launch = attempt, attempt, effect
    world.effects.append(effect)
    data = {"key": effect.key, "site": effect.site, "folder": effect.folder} | details
    if (slot := activation.slot) and not effect.settles:
        if slot.cost and not effect.is_stand_in:
            attempt.cost = data["cost"] = slot.cost
            world.charge(slot.site, slot.cost)
        if slot.why:
            data["why"] = slot.why
        if posting := placing.posting_of(activation):
            posting.site = slot.site
    if effect.memory:
        data["memory"] = effect.memory
    world.events.append(Event(world.now, "attempt", activation.path, None, None, activation.id, data))


def _tell_of_states(effect: Launch, activation: Activation) -> None:
    shape = activation.task.shape
    effect.has_states, effect.is_partial = not activation.heading, shape.is_drawn or len(activation.task.operations) > 1
    effect.prepares = shape.holds_pledges and PREPARED in shape.ahead[activation.heading or activation.state]
    effect.earlier_outputs = activation.outputs if effect.kind == "sql" else {}
    if shape.is_drawn and len(shape.onward[activation.state]) > 1:
        effect.outputs = effect.outputs | {"next": TEXT}


def _identity(activation: Activation) -> str:
    """The same for every attempt of one request, also when the workflow around it is tried again."""
    world, parts = activation.instance.world, [activation.heading or activation.performing or activation.state]
    one: Activation | None = activation
    while one and one.task.name:
        whole = one.whole or one
        turn = whole.posting.step.key if whole.posting else whole.round
        parts.append(f"{one.task.name}#{turn}[{one.index}]@{one.instance.errand}")
        one = one.instance.parent
    return f"{world.epoch!r}/{world.seed}/{activation.instance.case.number}/{'/'.join(reversed(parts))}"


def _inside(folder: str, name: str) -> str:
    path = path_in(folder, name)
    if "\0" in name or path_in(folder, "x")[:-1] != path[: len(folder) + 1]:
        raise Faulty(Fault("output", f"an output's name must lie in the attempt's folder, and {name!r} does not"))
    return path


def started(world: World, key: int) -> None:
    attempt = world.attempts.get(key)
    if attempt and (activation := attempt.activation) and not activation.alarm and attempt.launch.timeout is not None:
        timeout = attempt.launch.timeout
        # Real work is no quicker for a run's `speed`.
        due = world.after(timeout) if attempt.launch.is_stand_in else world.now + timeout
        activation.alarm = post_at(world, due, Step.TIME_OUT, (activation, timeout))


def time_out(world: World, subject: tuple[Activation, float]) -> None:
    activation, timeout = subject
    fault = Fault("timeout", f"it was stopped after its timeout of {spell_duration(timeout)}")
    if activation.attempt:
        halt(world, activation.attempt, fault)
    else:
        lifecycle.cancel_inside(world, activation)
        _fault(world, activation, fault)


def halt(world: World, attempt: Attempt, verdict: Fault) -> None:
    """The fault waits for the process to be gone, so that whatever follows never overlaps it."""
    if attempt.verdict is None:
        attempt.verdict = verdict
        _unpark(world, attempt)
        world.effects.append(Halt(attempt.launch.key))


def reported(world: World, report: Finished | Faulted) -> None:
    """One report counts for each attempt. A repeated or late one does nothing."""
    attempt, fault = world.attempts.pop(report.key, None), report.fault if type(report) is Faulted else None
    if attempt is None:
        if fault and report.key in world.pledges:
            _pledge_lost(world, report.key, fault)
        return
    if attempt.launch.settles:
        pledges.settled(world, world.pledges[attempt.launch.settles], fault)
        return
    if world.parked:
        _unpark(world, attempt)
    placing.give_back(attempt.slot)
    queues.give_back(world, attempt.holds)
    if report.pledge is not None:
        pledges.take(world, attempt.launch, report.pledge, attempt.activation)
    if (activation := attempt.activation) is None:
        return
    activation.attempt = activation.slot = None
    if verdict := attempt.verdict:
        fault = replace(fault, kind=verdict.kind, message=verdict.message) if fault else verdict
    if fault:
        _fault(world, activation, fault)
    elif attempt.launch.is_stand_in:
        activation.launch = None
        activation.pending = post(world, Step.STOOD_IN, activation)
    elif type(report) is Finished:
        activation.is_stream = report.is_stream
        if report.is_reused:
            world.charge(attempt.launch.site, -attempt.cost)
            if posting := placing.posting_of(activation):
                posting.is_reused = True
        for warning in report.warnings:
            world.caution(f"`{activation.path}`: {warning}")
        call_off(world, activation.alarm)
        activation.alarm = None
        activation.pending = post(world, Step.CONCLUDE, (activation, report.outputs))


def _fault(world: World, activation: Activation, fault: Fault) -> None:
    lifecycle.interrupt(world, activation)
    activation.set_doing(Doing.WORKING)
    activation.pending = post_first(world, Step.FAULT, (activation, fault))


def _unpark(world: World, attempt: Attempt) -> None:
    if attempt.launch.key in world.parked and (activation := attempt.activation):
        del world.parked[attempt.launch.key]
        activation.instance.paused.pop(activation, None)
        queues.leave_queue(world, activation)
        call_off(world, activation.pending)
        activation.set_doing(Doing.WORKING)


def _pledge_lost(world: World, key: int, fault: Fault) -> None:
    """Rules may have heard that it is prepared, so it is aborted and not repaired."""
    pledge = world.pledges[key]
    if pledge.commits is None and (activation := pledge.activation) and not lifecycle.is_committed(activation):
        del world.pledges[key]
        activation.pledges = tuple(other for other in activation.pledges if other is not pledge)
        lifecycle.fail(world, activation, fault)
