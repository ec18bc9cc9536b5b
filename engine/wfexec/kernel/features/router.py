"""Routes each fault to the planners, and carries out the remedy that they choose.

An activation follows a routing slip. At first that is its operation and then its checks. After a fault, the steps of
the chosen remedy become the new slip. The rules hear nothing until a result has passed all checks or no remedy is left.
The router knows nothing of what any task does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledRemedy, CompiledStep, CompiledTask, TaskPolicy
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_first
from wfexec.kernel.expressions.compiler import Absent
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import placement, plan_exclusions, planners, questions, system_metrics, transactions
from wfexec.kernel.features.planners import SITE
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import ANOTHER_PLAN, Phase
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import RepairProgress, RoutingSlip
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import THREADS
from wfsl.model.structures import COMMITTED, PREPARED
from wfsl.values import Values


@inline
def handle_fault(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    activation.task.steps.fault.run(kernel, (activation, fault))


@steps.FAULT.define
@inline
def begin_repair(kernel: KernelState, subject: tuple[Activation, Fault]) -> None:
    """Begins the repair of a fault. Every fault of an operation, a check or a queue comes here."""
    activation, fault = subject
    if activation.entering_state in activation.task.states.failure:
        lifecycle.fail(kernel, activation, fault)
        return
    lifecycle.interrupt(kernel, activation)
    if activation.slot:
        placement.release_slot(activation)
    if activation.is_committing and not activation.entering_state:  # to do the work again might be to do it twice
        fault = transactions.in_doubt(activation, fault)
    repair = planners.repair_of(activation)
    fault = _register_fault(kernel, activation, repair, fault)
    repair.fault = fault
    repair.has_result = False
    repair.not_before = kernel.now + (fault.retry_after or 0)
    repair.broken = ()
    repair.kinds += (fault.kind,)
    repair.remembered_changes.pop(fault.kind, None)
    if kernel.recorder.takes_notes:
        _record_fault(activation, repair, fault)
    repair.slip = None
    activation.requested_state = None
    activation.set_status(ActivationStatus.WORKING)
    if activation.transactions and not activation.transactions[-1].is_accepted:
        transactions.abort_last(kernel, activation, then=steps.CHOOSE_REMEDY)
    else:
        activation.pending = schedule_first(kernel, activation.task.steps.choose_remedy, activation)


@inline
def _register_fault(kernel: KernelState, activation: Activation, repair: RepairProgress, fault: Fault) -> Fault:
    """Counts a fault and adds its task and site. This happens where it begins, not in the workflows around that."""
    path = activation.path
    name = activation.task.name
    if fault.task is None or fault.task == path:
        counts = kernel.fault_counts.setdefault(fault.kind, {})
        counts[name] = counts.get(name, 0) + 1
    activation.is_stream = False
    kernel.recorder.faulted(activation, fault)
    if launch := activation.launch:
        repair.folders = (launch.folder, *repair.folders)
        activation.launch = None
        fault = replace(fault, site=launch.site)
    return fault if fault.task else fault.of_task(path or None, repair.retries + 1)


def _record_fault(activation: Activation, repair: RepairProgress, fault: Fault) -> None:
    if repair.slip:
        activation.record("outcome", {"result": "failed", "fault": fault.to_json()})
    data = {"fault": fault.to_json(), "path": activation.address, "title": activation.task.policy_target.title}
    activation.record("fault", data)


@steps.CHOOSE_REMEDY.define
@system_metrics.may_read_metrics(steps.CHOOSE_REMEDY)
@inline
def choose_remedy(kernel: KernelState, activation: Activation) -> None:
    """Starts the first remedy that can be used for the fault, or gives up if there is none."""
    repair = planners.repair_of(activation)
    # Rules have been told that it is prepared, which a new attempt would make untrue for a while.
    failed_after_preparing = (
        activation.running_state and activation.state == PREPARED and not transactions.is_bound(activation)
    )
    has_outlived_its_case = activation.instance.case.number not in kernel.cases  # it was past its commit gate
    if failed_after_preparing or has_outlived_its_case:
        give_up(kernel, activation)
        return
    objections: list[tuple[CompiledRemedy, str]] = []
    remedy = planners.choose(kernel, activation, repair, objections)
    if kernel.recorder.takes_notes:
        for refused, objection in objections:
            activation.record("remedy", {"remedy": refused.text, "place": refused.location, "objection": objection})
    if remedy is None:
        give_up(kernel, activation)
        return
    repair.uses[remedy.key] = repair.uses.get(remedy.key, 0) + 1
    repair.slip = RoutingSlip(kernel.policy, remedy.key, repair.changes)
    if kernel.recorder.takes_notes:
        _record_remedy(kernel, activation, remedy, repair.uses[remedy.key])
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)


def _record_remedy(kernel: KernelState, activation: Activation, remedy: CompiledRemedy, use: int) -> None:
    checks = (*activation.task.checks, *kernel.policy.for_task(activation.task).checks)
    slip = [*(step.text for step in remedy.steps), *(f"check {check.name}" for check in checks)]
    data = {"remedy": remedy.text, "place": remedy.location, "use": use, "budget": remedy.budget, "slip": slip}
    activation.record("remedy", data, Phase.REPAIRING)


def give_up(kernel: KernelState, activation: Activation) -> None:
    """Fails the activation with its fault. A task that has been told to commit is retried or stalled instead."""
    repair = planners.repair_of(activation)
    fault = _fault_of(activation)
    if activation.entering_state == COMMITTED and transactions.must_commit(activation):
        kernel.warn_once(f"the commit of `{activation.path}` is retried until it succeeds: {fault.message}")
        repair.retries += 1
        activation.pending = schedule_at(
            kernel, kernel.now + transactions.pause_after(repair.retries), steps.WORK, activation
        )
    elif transactions.is_bound(activation):
        lifecycle.stall(kernel, activation, transactions.in_doubt(activation, fault))
    elif fault.kind == IN_DOUBT and not activation.child:
        lifecycle.stall(kernel, activation, fault)
    else:
        if repair.uses and kernel.recorder.takes_notes:
            activation.record("outcome", {"result": "unrecoverable", "fault": fault.to_json()})
        lifecycle.fail(kernel, activation, fault)


@steps.FOLLOW_SLIP.define
@system_metrics.may_read_metrics(steps.FOLLOW_SLIP)
@inline
def follow_slip(kernel: KernelState, activation: Activation) -> None:
    """Takes the next step on the routing slip."""
    _, slip, task_policy = _current_repair(activation)
    remedy = task_policy.remedies[slip.remedy]
    step = remedy.steps[slip.position]
    try:
        details = _STEPS[step.kind](kernel, activation, step)
    except FaultError as error:
        _abandon_at(kernel, activation, remedy, slip.position, error)
    else:
        if kernel.recorder.takes_notes:
            activation.record("step", {"step": step.text, "position": slip.position} | details)
        slip.position += 1


def _abandon_at(
    kernel: KernelState, activation: Activation, remedy: CompiledRemedy, position: int, error: FaultError
) -> None:
    step = remedy.steps[position]
    if step.kind != "move" and not isinstance(error, Absent):
        kernel.warn_once(f"the remedy at {remedy.location} went wrong: {error.fault.message}")
    activation.record("step", {"step": step.text, "position": position})
    _abandon(kernel, activation, error.fault)


@steps.SUBTASK_ENDED.define
def subtask_ended(kernel: KernelState, subject: tuple[Activation, Values | Fault]) -> None:
    """Takes the result of the task that a `run` or `use` step has started."""
    activation, result = subject
    lifecycle.cancel_inside(kernel, activation)
    if isinstance(result, Fault):
        while activation.transactions and not activation.transactions[-1].is_accepted:
            transactions.abort_last(kernel, activation, None)
        _abandon(kernel, activation, result)
    elif _current_repair(activation)[1].source:
        activation.pending = schedule(kernel, steps.CONCLUDE, (activation, result))
    else:
        activation.pending = schedule(kernel, activation.task.steps.follow, activation)


def cured(kernel: KernelState, activation: Activation) -> None:
    """Closes a repair whose result has passed all checks, and keeps the changes that are to be remembered."""
    repair = planners.repair_of(activation)
    source = repair.slip.source if repair.slip else None
    remembered = [] if source else [name for some in repair.remembered_changes.values() for name in some]
    if remembered:
        title = activation.task.policy_target.title
        changes = {name: (repair.given.get(name), repair.changes[name]) for name in remembered}
        kernel.remembered_changes[title] = kernel.remembered_changes.get(title, {}) | changes
    if kernel.recorder.takes_notes:
        data: Values = {"result": "cured", "path": activation.address, "faults": list(repair.kinds), "source": source}
        data["altered"] = planners.altered(activation)
        if remembered:
            data["remembered"] = [name.removeprefix("@") for name in dict.fromkeys(remembered)]
        activation.record("outcome", data, Phase.EXECUTING)
    repair.slip = repair.fault = None
    repair.has_result = False
    repair.kinds = ()
    repair.remembered_changes = {}


def retry(kernel: KernelState, activation: Activation) -> None:
    """Schedules a new attempt. A composed task drops its plans and results, and starts anew."""
    activation.composition = None
    _schedule_retry(kernel, activation)


def _schedule_retry(kernel: KernelState, activation: Activation) -> None:
    repair, slip, _ = _current_repair(activation)
    if slip.remembers:
        repair.remembered_changes[_fault_of(activation).kind] = [
            name for name, value in repair.changes.items() if slip.before.get(name) != value
        ]
    if activation.child or activation.copies:
        lifecycle.cancel_inside(kernel, activation)
    repair.retries += 1
    activation.is_committing = slip.has_asked = False
    step = activation.task.steps.work if activation.has_started else steps.RESTART
    is_early = repair.not_before > kernel.now
    activation.pending = (
        schedule_at(kernel, repair.not_before, step, activation) if is_early else schedule(kernel, step, activation)
    )


def close_without_result(activation: Activation, reason: str) -> None:
    activation.record("outcome", {"result": "abandoned", "reason": reason})
    planners.repair_of(activation).slip = None


def reconsider(kernel: KernelState, activation: Activation) -> None:
    """Withdraws the question of an `ask` if an edit of the policy offers a new remedy for its fault."""
    repair, slip, before = _current_repair(activation)
    fault = _fault_of(activation)
    remedies = kernel.policy.for_task(activation.task).remedies.values()
    budgets = {key: remedy.budget for key, remedy in before.remedies.items()}
    if any(planners.is_for(remedy, fault) and remedy.budget > budgets.get(remedy.key, 0) for remedy in remedies):
        lifecycle.interrupt(kernel, activation)
        activation.set_status(ActivationStatus.WORKING)
        repair.uses[slip.remedy] -= 1
        planners.apply_changes(kernel, activation, slip.before)
        close_without_result(activation, "the policy has changed")
        activation.pending = schedule(kernel, steps.CHOOSE_REMEDY, activation)


@inline
def _current_repair(activation: Activation) -> tuple[RepairProgress, RoutingSlip, TaskPolicy]:
    repair = activation.repair
    assert repair and repair.slip
    return repair, repair.slip, repair.slip.policy.for_task(activation.task)


@inline
def _fault_of(activation: Activation) -> Fault:
    assert activation.repair and activation.repair.fault
    return activation.repair.fault


def _abandon(kernel: KernelState, activation: Activation, cause: Fault) -> None:
    """Undoes a remedy that cannot be carried out, and goes on to the next one."""
    repair, slip, _ = _current_repair(activation)
    planners.apply_changes(kernel, activation, slip.before)
    repair.broken += (slip.remedy,)
    close_without_result(activation, f"`{cause.task}` failed: {cause.message}" if cause.task else cause.message)
    activation.pending = schedule(kernel, steps.CHOOSE_REMEDY, activation)


# ---- The steps of a remedy. Each returns the data for its event in the journal.


def _set(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    repair, _, task_policy = _current_repair(activation)
    scope = planners.scope_of(kernel, activation, task_policy)
    values = {}
    for name, evaluate in step.assignments:
        scope.local[name] = values[name] = planners.conformed(task_policy, name, evaluate(scope), step.folder)
    planners.apply_changes(kernel, activation, repair.changes | values)
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {"values": values}


def _remember(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    _current_repair(activation)[1].remembers = True
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {}


def _wait(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    assert step.value
    until = kernel.after(step.value(planners.scope_of(kernel, activation, _current_repair(activation)[2])))
    activation.pending = schedule_at(kernel, until, activation.task.steps.follow, activation)
    return {"until": until}


def _move(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    """Moves the task to the target, or else to the next live site but `threads`, where a crash ends the engine."""
    repair = planners.repair_of(activation)
    sites = [name for name, site in kernel.policy.sites.items() if site.kind != THREADS]
    place = placement.place_of(kernel, activation)
    faulted_at = _fault_of(activation).site
    here = faulted_at if faulted_at in placement.members_of(kernel, place) else place
    after = sites.index(here) + 1 if here in sites else 0
    others = (
        other
        for other in (*sites[after:], *sites)
        if other != here and placement.has_live_site(kernel, activation, other)
    )
    site = step.target or next(others, None)
    if site is None:
        raise FaultError(Fault("rejected", "there is no other site to move to"))
    planners.apply_changes(kernel, activation, repair.changes | {SITE: site})
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {"site": site}


def _start_subtask(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    _, slip, task_policy = _current_repair(activation)
    scope = planners.scope_of(kernel, activation, task_policy)
    inputs = {name: evaluate(scope) for name, evaluate in step.assignments}
    slip.has_run = True
    slip.source = step.target if step.kind == "use" else None
    lifecycle.cancel_inside(kernel, activation)
    subtask = activation, slip.policy.subtasks[step.target], inputs, steps.SUBTASK_ENDED
    activation.pending = schedule(kernel, steps.START_SUBTASK, subtask)
    return {"values": inputs} if inputs else {}


def _retry(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    repair, slip, task_policy = _current_repair(activation)
    checks = _checks_that_a_retry_cannot_help(activation.task, task_policy)
    if not slip.has_run and _fault_of(activation).kind in checks:
        _warn_if_identical(kernel, activation)
    retry(kernel, activation)
    return {"until": repair.not_before} if repair.not_before > kernel.now else {}


@lru_cache(maxsize=1024)
def _checks_that_a_retry_cannot_help(task: CompiledTask, task_policy: TaskPolicy) -> frozenset[str]:
    asks_others = any(one.kind in ("sql", "http", "human", "wait signal") for one in task.operations.values())
    return frozenset(() if asks_others or task.carry else (one.name for one in (*task.checks, *task_policy.checks)))


def _warn_if_identical(kernel: KernelState, activation: Activation) -> None:
    repair, slip, task_policy = _current_repair(activation)
    if repair.given | repair.changes == repair.given | slip.before:
        place = task_policy.remedies[slip.remedy].location
        cause = f"the remedy at {place} repeats an identical attempt of `{activation.path}`"
        kernel.warn_once(f"{cause} after `{_fault_of(activation).kind}` failed")


def _replan(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    """Plans a composed task again. A step of a plan fails instead, and the composed task around it plans again."""
    if composition := activation.composition:
        without = plan_exclusions.after_fault(kernel, composition, _fault_of(activation))
        _schedule_retry(kernel, activation)
        _current_repair(activation)[1].source = ANOTHER_PLAN
        return {"without": list(without)}
    if activation.task.goal:  # it failed before it had a plan
        _schedule_retry(kernel, activation)
    elif plan_step := placement.plan_step_of(activation):
        plan_step.asked_to_replan = True
        activation.pending = schedule(kernel, steps.FAIL_FOR_REPLAN, activation)
    return {}


@steps.FAIL_FOR_REPLAN.define
def fail_for_replan(kernel: KernelState, activation: Activation) -> None:
    close_without_result(activation, "the plan is made again without it")
    lifecycle.fail(kernel, activation, _fault_of(activation))


def _ask(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    _, slip, task_policy = _current_repair(activation)
    slip.has_asked = True
    fault = _fault_of(activation)
    current = activation.scope.local | planners.allowances(activation, task_policy)
    changeable = {name: declared.type.to_json() for name in current if (declared := task_policy.settable.get(name))}
    details = {"fault": fault.to_json(), "changeable": changeable, "inputs": current}
    questions.ask(kernel, activation, f"It failed ({fault.kind}): {fault.message}", details)
    return {}


_STEPS: dict[str, Callable[[KernelState, Activation, CompiledStep], Values]] = {
    "set": _set,
    "remember": _remember,
    "wait": _wait,
    "move": _move,
    "run": _start_subtask,
    "use": _start_subtask,
    "retry": _retry,
    "ask": _ask,
    "replan": _replan,
}
