"""Chooses the remedy for a fault, and keeps what remedies change."""

from wfexec.kernel.compiled import CompiledCheck, CompiledRemedy, TaskPolicy
from wfexec.kernel.core.validation import checked
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Absent
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import placement
from wfexec.kernel.features.job_settings import allowance_of_job
from wfexec.kernel.inlining import inline
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import RepairProgress
from wfsl import limits
from wfsl.model.faults import ANY_FAULT, IN_DOUBT
from wfsl.values import BadValue, Values

SITE = "@site"  # the key of a `move` among a repair's changes; no input can have this name
_ALLOWANCE_COERCIONS = {"memory": coercions.size, "cores": coercions.count, "timeout": coercions.duration}


@inline
def is_for(remedy: CompiledRemedy, fault: Fault) -> bool:
    return fault.kind in remedy.kinds or (ANY_FAULT in remedy.kinds and fault.kind != IN_DOUBT)


@inline
def choose(
    kernel: KernelState, activation: Activation, repair: RepairProgress, objections: list[tuple[CompiledRemedy, str]]
) -> CompiledRemedy | None:
    """Returns the first usable remedy for the repair's fault, and adds the objections to earlier ones to the list."""
    assert repair.fault
    task_policy = kernel.policy.for_task(activation.task)
    for remedy in task_policy.remedies.values():
        if is_for(remedy, repair.fault) and remedy.key not in repair.broken:
            objection = _objection(kernel, activation, task_policy, remedy, repair)
            if not objection:
                return remedy
            objections.append((remedy, objection))
    return None


def _objection(
    kernel: KernelState, activation: Activation, task_policy: TaskPolicy, remedy: CompiledRemedy, repair: RepairProgress
) -> str:
    """Says why a remedy cannot be used now, or returns an empty text if it can."""
    if repair.uses.get(remedy.key, 0) >= remedy.budget:
        return f"its budget of {remedy.budget} is spent"
    step_kinds = {step.kind for step in remedy.steps}
    has_parent_ended = activation.for_each_parent and activation.for_each_parent.status == ActivationStatus.ENDED
    if "ask" in step_kinds and (activation.instance.is_closed or has_parent_ended):
        return "its workflow has ended, so nobody would be asked"
    if "replan" in step_kinds:
        if not (activation.task.goal or placement.plan_step_of(activation)):
            return "it is neither a composed task nor a step of one"
        if activation.is_committing or (repair.fault and repair.fault.kind == IN_DOUBT):
            return "its work may have been committed"
    if activation.instance.repair_depth >= limits.REPAIR_DEPTH and step_kinds & {"run", "use"}:
        return f"repairs of repairs nest at most {limits.REPAIR_DEPTH} deep"
    try:
        holds = remedy.condition is None or remedy.condition(scope_of(kernel, activation, task_policy))
    except Absent as absent:
        return absent.fault.message
    except FaultError as error:
        kernel.warn_once(f"the remedy at {remedy.location} was passed over: {error.fault.message}")
        return error.fault.message
    return "" if holds else "its condition is false"


def scope_of(kernel: KernelState, activation: Activation, task_policy: TaskPolicy) -> Scope:
    """Returns the scope for a planner's expressions: the inputs, allowances, monitors' readings and the fault."""
    local = readings(kernel) if kernel.monitor_states else {}
    if activation.task.settings or activation.instance.parent or (activation.repair and activation.repair.allowances):
        local |= allowances(activation, task_policy)
    local = {name: value for name, value in local.items() if name in task_policy.readable} | activation.scope.local
    if (repair := activation.repair) and repair.fault:
        local["fault"] = repair.fault.to_json() | {"attempt": repair.retries + 1}
    return activation.scope.with_local(local)


def checks_of(kernel: KernelState, activation: Activation) -> tuple[list[CompiledCheck], Scope]:
    task_policy = kernel.policy.for_task(activation.task)
    return task_policy.checks, scope_of(kernel, activation, task_policy)


def readings(kernel: KernelState) -> Values:
    return {name: monitor.readings for name, monitor in kernel.monitor_states.items()}


def allowances(activation: Activation, task_policy: TaskPolicy) -> Values:
    """Returns the values of the allowances that the task has.

    One that cannot be evaluated is left out: it has faulted already, and may be about to be replaced.
    """
    found = {}
    for name in sorted(task_policy.allowances):
        try:
            if name in activation.task.settings:
                found[name] = activation.task.settings[name](activation.scope)
            elif name != "timeout" and (value := allowance_of_job(activation, name, activation.scope)) is not None:
                found[name] = value
        except FaultError:
            continue
    return found | (activation.repair.allowances if activation.repair else {})


def conformed(task_policy: TaskPolicy, name: str, value: object, folder: str) -> object:
    value = checked(task_policy.settable[name], value, folder)
    try:
        return _ALLOWANCE_COERCIONS[name](value) if name in task_policy.allowances else value
    except BadValue as error:
        raise FaultError(Fault("expression", f"`{name}`: {error}")) from None


@inline
def repair_of(activation: Activation) -> RepairProgress:
    """Returns an activation's repair, which is created on first use."""
    if activation.repair is None:
        activation.repair = RepairProgress(activation.scope.local)
    return activation.repair


def apply_changes(kernel: KernelState, activation: Activation, changes: Values) -> None:
    """Applies these changes to an activation's inputs, allowances and site, in place of all earlier changes."""
    repair = repair_of(activation)
    allowed = kernel.policy.for_task(activation.task).allowances
    repair.changes = changes
    repair.site = changes.get(SITE)
    repair.allowances = {name: value for name, value in changes.items() if name in allowed}
    inputs = {name: value for name, value in changes.items() if name not in allowed and name != SITE}
    activation.scope = activation.scope.with_local(repair.given | inputs)


def altered(activation: Activation) -> Values:
    """Returns the inputs that remedies have changed, each with its old and its new value."""
    given = activation.repair.given if activation.repair else {}
    current = activation.scope.local
    return {name: {"from": value, "to": current[name]} for name, value in given.items() if current[name] != value}


def apply_remembered(kernel: KernelState, activation: Activation) -> None:
    """Applies to a starting activation the changes that `remember` has kept for its task.

    A change applies only if the input has the same value as it had then, so each item of a `for each` is separate.
    """
    given = activation.scope.local
    remembered_changes = kernel.remembered_changes.get(activation.task.policy_target.title, {})
    changes = {name: new for name, (old, new) in remembered_changes.items() if given.get(name) == old}
    if changes and activation.repair is None:
        apply_changes(kernel, activation, changes)
        shown = {name.removeprefix("@"): value for name, value in changes.items()}
        data = {"result": "remembered", "path": activation.address, "changes": shown, "altered": altered(activation)}
        activation.record("outcome", data)
    place = placement.place_of(kernel, activation)
    if activation.slot and activation.slot.site not in placement.members_of(kernel, place):
        placement.release_slot(activation)
