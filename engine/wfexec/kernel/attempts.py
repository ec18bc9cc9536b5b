"""The task manager's side of work that leaves the kernel: it launches an attempt, times it, and takes its report."""

from dataclasses import replace

from wfexec.kernel import lifecycle, queues
from wfexec.kernel.agenda import Step, call_off, post, post_at
from wfexec.kernel.messages import Event, Fault, Faulted, Faulty, Finished, Halt, Launch
from wfexec.kernel.plan import OperationPlan
from wfexec.kernel.state import Activation, Attempt, Scope, World
from wfsl.model.types import TEXT
from wfsl.syntax.literals import spell_duration
from wfsl.values import Values, path_in


def passed_inputs(activation: Activation) -> Values:
    """The item of a use's `for each` is in scope, but it is passed on only as an input."""
    inputs, each = activation.scope.local, activation.task.each
    if each and not each.is_input and all(plan.name != each.variable for plan in activation.task.inputs):
        return {name: value for name, value in inputs.items() if name != each.variable}
    return inputs


def launch(world: World, activation: Activation, operation: OperationPlan, scope: Scope, timeout: float | None) -> None:
    task, key = activation.task, world.keys + 1
    folder = f"{world.workspace}{key}-{task.name[:40]}"
    outputs, is_partial = task.outputs, task.shape.is_drawn or len(task.operations) > 1
    if task.shape.is_drawn and len(task.shape.onward[activation.state]) > 1:
        outputs = outputs | {"next": TEXT}
    effect = Launch(
        key, activation.address, task.site, operation.kind, operation.text, [], operation.folder, folder,
        passed_inputs(activation), outputs, is_partial=is_partial, is_timed=timeout is not None,
    )  # fmt: skip
    for name, file_name in task.file_names.items():
        effect.paths[name] = activation.outputs.get(name) or _inside(folder, file_name(scope) if file_name else name)
    if operation.value:
        effect.arguments = operation.value(scope.with_local(scope.local | effect.paths))
    if task.env:
        effect.env = {name: value(scope) for name, value in task.env}
    world.keys = key
    world.attempts[key] = activation.attempt = Attempt(key, activation, timeout)
    world.effects.append(effect)
    data: Values = {"key": key, "site": task.site, "folder": folder}
    if effect.arguments:
        data["command"] = effect.arguments
    world.events.append(Event(world.now, "attempt", activation.path, None, None, activation.id, data))


def _inside(folder: str, name: str) -> str:
    path = path_in(folder, name)
    if "\0" in name or path_in(folder, "x")[:-1] != path[: len(folder) + 1]:
        raise Faulty(Fault("output", f"an output's name must lie in the attempt's folder, and {name!r} does not"))
    return path


def started(world: World, key: int) -> None:
    attempt = world.attempts.get(key)
    if attempt and (activation := attempt.activation) and attempt.timeout is not None and not activation.alarm:
        activation.alarm = post_at(world, world.now + attempt.timeout, Step.TIME_OUT, (activation, attempt.timeout))


def time_out(world: World, subject: tuple[Activation, float]) -> None:
    activation, timeout = subject
    fault = Fault("timeout", f"it was stopped after its timeout of {spell_duration(timeout)}")
    if attempt := activation.attempt:
        # The fault waits for the process to be gone, so that whatever follows never overlaps it.
        attempt.verdict = fault
        world.effects.append(Halt(attempt.key))
    else:
        lifecycle.cancel_inside(world, activation)
        lifecycle.fail(world, activation, fault)


def reported(world: World, report: Finished | Faulted) -> None:
    """One report counts for each attempt. A repeated or late one does nothing."""
    attempt = world.attempts.pop(report.key, None)
    if attempt is None:
        return
    queues.give_back(world, world.slots.demands + attempt.holds)
    if (activation := attempt.activation) is None:
        return
    activation.attempt, activation.has_slot = None, False
    call_off(world, activation.alarm)
    activation.alarm = None
    if isinstance(report, Faulted):
        verdict = attempt.verdict
        fault = replace(report.fault, kind=verdict.kind, message=verdict.message) if verdict else report.fault
        lifecycle.fail(world, activation, fault)
    elif attempt.verdict:
        lifecycle.fail(world, activation, attempt.verdict)
    else:
        activation.pending = post(world, Step.CONCLUDE, (activation, report.outputs))
