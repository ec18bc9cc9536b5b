"""The router. A request follows its slip, a fault detours to the planner, and the remedy becomes the new slip.

A task's own slip is its operation and then its validators. Its return address is the activation, whose rules hear
nothing until a result has passed them all or no remedy is left. The router knows nothing of any task's business.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledRemedy, CompiledStep, CompiledTask, TaskPolicy
from wfexec.kernel.core import lifecycle
from wfexec.kernel.core.agenda import schedule, schedule_at, schedule_first
from wfexec.kernel.expressions.compiler import Absent
from wfexec.kernel.features import placement, plan_exclusions, planners, questions, system_metrics, transactions
from wfexec.kernel.features.planners import SITE
from wfexec.kernel.inlining import inline
from wfexec.kernel.messages import ANOTHER_PLAN, Fault, FaultError, Phase
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.repairs import Repair, Slip
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import THREADS
from wfsl.model.structures import COMMITTED, PREPARED
from wfsl.values import Values


@inline
def handle_fault(kernel: KernelState, activation: Activation, fault: Fault) -> None:
    activation.task.steps.fault.run(kernel, (activation, fault))


@steps.FAULT.define
@inline
def detour(kernel: KernelState, subject: tuple[Activation, Fault]) -> None:
    """Every fault of an operation, a validator or a queue comes here."""
    activation, fault = subject
    if activation.heading in activation.task.states.failure:
        lifecycle.fail(kernel, activation, fault)
        return
    lifecycle.interrupt(kernel, activation)
    if activation.slot:
        placement.release_slot(activation)
    if activation.is_committing and not activation.heading:  # to do the work again might be to do it twice
        fault = transactions.in_doubt(activation, fault)
    repair = planners.repair_of(activation)
    fault = _noted(kernel, activation, repair, fault)
    repair.fault = fault
    repair.has_result = False
    repair.not_before = kernel.now + (fault.retry_after or 0)
    repair.broken = ()
    repair.kinds += (fault.kind,)
    repair.remembered_changes.pop(fault.kind, None)
    if kernel.recorder.takes_notes:
        _record_fault(activation, repair, fault)
    repair.slip = None
    activation.wanted = None
    activation.set_status(ActivationStatus.WORKING)
    if activation.transactions and not activation.transactions[-1].is_accepted:
        transactions.abort_last(kernel, activation, then=steps.PLAN)
    else:
        activation.pending = schedule_first(kernel, activation.task.steps.plan, activation)


@inline
def _noted(kernel: KernelState, activation: Activation, repair: Repair, fault: Fault) -> Fault:
    """A fault is stamped and counted where it begins, and passes the workflows around it unchanged."""
    path, name = activation.path, activation.task.name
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


def _record_fault(activation: Activation, repair: Repair, fault: Fault) -> None:
    if repair.slip:
        activation.record("outcome", {"result": "failed", "fault": fault.to_json()})
    data = {"fault": fault.to_json(), "path": activation.address, "title": activation.task.ward.title}
    activation.record("fault", data)


@steps.PLAN.define
@system_metrics.able_to_ask(steps.PLAN)
@inline
def plan(kernel: KernelState, activation: Activation) -> None:
    """Takes the first remedy against which nothing speaks."""
    repair = planners.repair_of(activation)
    # Rules have been told that it is prepared, which a new attempt would make untrue for a while.
    has_broken_its_word = (
        activation.performing and activation.state == PREPARED and not transactions.is_bound(activation)
    )
    has_outlived_its_case = activation.instance.case.number not in kernel.cases  # it was past its commit gate
    if has_broken_its_word or has_outlived_its_case:
        give_up(kernel, activation)
        return
    objections: list[tuple[CompiledRemedy, str]] = []
    remedy = planners.choose(kernel, activation, repair, objections)
    for refused, objection in objections if kernel.recorder.takes_notes else ():
        activation.record("remedy", {"remedy": refused.text, "place": refused.place, "objection": objection})
    if remedy is None:
        give_up(kernel, activation)
        return
    repair.uses[remedy.key] = repair.uses.get(remedy.key, 0) + 1
    repair.slip = Slip(kernel.policy, remedy.key, repair.changes)
    if kernel.recorder.takes_notes:
        _record_remedy(kernel, activation, remedy, repair.uses[remedy.key])
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)


def _record_remedy(kernel: KernelState, activation: Activation, remedy: CompiledRemedy, use: int) -> None:
    checks = (*activation.task.checks, *kernel.policy.for_task(activation.task).checks)
    slip = [*(step.text for step in remedy.steps), *(f"check {check.name}" for check in checks)]
    data = {"remedy": remedy.text, "place": remedy.place, "use": use, "budget": remedy.budget, "slip": slip}
    activation.record("remedy", data, Phase.REPAIRING)


def give_up(kernel: KernelState, activation: Activation) -> None:
    """The fault goes back to the requester as it is, unless the task has been told to commit."""
    repair, fault = planners.repair_of(activation), _fault_of(activation)
    if activation.heading == COMMITTED and transactions.must_commit(activation):
        kernel.warn_once(f"the commit of `{activation.path}` is tried until it holds: {fault.message}")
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


@steps.FOLLOW.define
@system_metrics.able_to_ask(steps.FOLLOW)
@inline
def follow(kernel: KernelState, activation: Activation) -> None:
    """Takes the slip's next step."""
    _, slip, task_policy = _in_hand(activation)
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
        kernel.warn_once(f"the remedy at {remedy.place} went wrong: {error.fault.message}")
    activation.record("step", {"step": step.text, "position": position})
    _abandon(kernel, activation, error.fault)


@steps.SUBTASK_ENDED.define
def subtask_ended(kernel: KernelState, subject: tuple[Activation, Values | Fault]) -> None:
    """What a `run` or `use` step sent for has come back."""
    activation, result = subject
    lifecycle.cancel_inside(kernel, activation)
    if isinstance(result, Fault):
        while activation.transactions and not activation.transactions[-1].is_accepted:
            transactions.abort_last(kernel, activation, None)
        _abandon(kernel, activation, result)
    elif _in_hand(activation)[1].source:
        activation.pending = schedule(kernel, steps.CONCLUDE, (activation, result))
    else:
        activation.pending = schedule(kernel, activation.task.steps.follow, activation)


def cured(kernel: KernelState, activation: Activation) -> None:
    """A result has passed every validator."""
    repair = planners.repair_of(activation)
    source = repair.slip.source if repair.slip else None
    remembered = [] if source else [name for some in repair.remembered_changes.values() for name in some]
    if remembered:
        title = activation.task.ward.title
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
    """A composed task starts anew."""
    activation.composition = None
    _go_again(kernel, activation)


def _go_again(kernel: KernelState, activation: Activation) -> None:
    repair, slip, _ = _in_hand(activation)
    fault = _fault_of(activation)
    if slip.remembers:
        repair.remembered_changes[fault.kind] = [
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
    _close_slip(activation, planners.repair_of(activation), {"result": "abandoned", "reason": reason})


def reconsider(kernel: KernelState, activation: Activation) -> None:
    """An edit of the policy may offer a remedy for a fault that a person has been asked about."""
    repair, slip, before = _in_hand(activation)
    fault = _fault_of(activation)
    remedies = kernel.policy.for_task(activation.task).remedies.values()
    budgets = {key: remedy.budget for key, remedy in before.remedies.items()}
    if any(planners.is_for(remedy, fault) and remedy.budget > budgets.get(remedy.key, 0) for remedy in remedies):
        lifecycle.interrupt(kernel, activation)
        activation.set_status(ActivationStatus.WORKING)
        repair.uses[slip.remedy] -= 1
        planners.apply(kernel, activation, slip.before)
        close_without_result(activation, "the policy has changed")
        activation.pending = schedule(kernel, steps.PLAN, activation)


@inline
def _in_hand(activation: Activation) -> tuple[Repair, Slip, TaskPolicy]:
    repair = activation.repair
    assert repair and repair.slip
    return repair, repair.slip, repair.slip.policy.for_task(activation.task)


@inline
def _fault_of(activation: Activation) -> Fault:
    assert activation.repair and activation.repair.fault
    return activation.repair.fault


def _close_slip(activation: Activation, repair: Repair, data: Values, phase: str | None = None) -> None:
    activation.record("outcome", data, phase)
    repair.slip = None


def _abandon(kernel: KernelState, activation: Activation, cause: Fault) -> None:
    """The remedy cannot be carried out, so what it set is undone and the next one is tried."""
    repair, slip, _ = _in_hand(activation)
    planners.apply(kernel, activation, slip.before)
    repair.broken += (slip.remedy,)
    close_without_result(activation, f"`{cause.task}` failed: {cause.message}" if cause.task else cause.message)
    activation.pending = schedule(kernel, steps.PLAN, activation)


# ---- The steps. Each gives what the journal says of it.


def _set(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    repair, _, task_policy = _in_hand(activation)
    scope, values = planners.scope_of(kernel, activation, task_policy), {}
    for name, evaluate in step.assignments:
        scope.local[name] = values[name] = planners.conformed(task_policy, name, evaluate(scope), step.folder)
    planners.apply(kernel, activation, repair.changes | values)
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {"values": values}


def _remember(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    _in_hand(activation)[1].remembers = True
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {}


def _wait(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    assert step.value
    until = kernel.after(step.value(planners.scope_of(kernel, activation, _in_hand(activation)[2])))
    activation.pending = schedule_at(kernel, until, activation.task.steps.follow, activation)
    return {"until": until}


def _move(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    """With no target, to the next live site; but never to threads, where a crash takes the engine down."""
    repair = planners.repair_of(activation)
    sites = [name for name, site in kernel.policy.sites.items() if site.kind != THREADS]
    place, faulted_at = placement.place_of(kernel, activation), _fault_of(activation).site
    here = faulted_at if faulted_at in placement.members_of(kernel, place) else place
    after = sites.index(here) + 1 if here in sites else 0
    others = (
        other for other in (*sites[after:], *sites) if other != here and placement.has_refuge(kernel, activation, other)
    )
    site = step.target or next(others, None)
    if site is None:
        raise FaultError(Fault("rejected", "there is no other site to move to"))
    planners.apply(kernel, activation, repair.changes | {SITE: site})
    activation.pending = schedule(kernel, activation.task.steps.follow, activation)
    return {"site": site}


def _start_subtask(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    _, slip, task_policy = _in_hand(activation)
    scope = planners.scope_of(kernel, activation, task_policy)
    inputs = {name: evaluate(scope) for name, evaluate in step.assignments}
    slip.has_run, slip.source = True, step.target if step.kind == "use" else None
    lifecycle.cancel_inside(kernel, activation)
    subtask = activation, slip.policy.subtasks[step.target], inputs, steps.SUBTASK_ENDED
    activation.pending = schedule(kernel, steps.START_SUBTASK, subtask)
    return {"values": inputs} if inputs else {}


def _retry(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    repair, slip, task_policy = _in_hand(activation)
    if not slip.has_run and _fault_of(activation).kind in _checks_that_a_retry_cannot_help(
        activation.task, task_policy
    ):
        _warn_if_identical(kernel, activation)
    retry(kernel, activation)
    return {"until": repair.not_before} if repair.not_before > kernel.now else {}


@lru_cache(maxsize=1024)
def _checks_that_a_retry_cannot_help(task: CompiledTask, task_policy: TaskPolicy) -> frozenset[str]:
    asks_others = any(one.kind in ("sql", "http", "human", "wait signal") for one in task.operations.values())
    return frozenset(() if asks_others or task.carry else (one.name for one in (*task.checks, *task_policy.checks)))


def _warn_if_identical(kernel: KernelState, activation: Activation) -> None:
    repair, slip, task_policy = _in_hand(activation)
    if repair.given | repair.changes == repair.given | slip.before:
        place, check = task_policy.remedies[slip.remedy].place, _fault_of(activation).kind
        cause = f"the remedy at {place} repeats an identical attempt of `{activation.path}`"
        kernel.warn_once(f"{cause} after `{check}` failed")


def _replan(kernel: KernelState, activation: Activation, _: CompiledStep) -> Values:
    """A step gives way, and leaves the planning to the composed task around it."""
    fault = _fault_of(activation)
    if composition := activation.composition:
        without = plan_exclusions.after_fault(kernel, composition, fault)
        _go_again(kernel, activation)
        _in_hand(activation)[1].source = ANOTHER_PLAN
        return {"without": list(without)}
    if activation.task.goal:  # it failed before it had a plan
        _go_again(kernel, activation)
    elif plan_step := placement.plan_step_of(activation):
        plan_step.gives_way = True
        activation.pending = schedule(kernel, steps.GIVE_WAY, activation)
    return {}


@steps.GIVE_WAY.define
def give_way(kernel: KernelState, activation: Activation) -> None:
    close_without_result(activation, "the plan is made again without it")
    lifecycle.fail(kernel, activation, _fault_of(activation))


def _ask(kernel: KernelState, activation: Activation, step: CompiledStep) -> Values:
    _, slip, task_policy = _in_hand(activation)
    slip.has_asked = True
    fault = _fault_of(activation)
    now = activation.scope.local | planners.allowances(activation, task_policy)
    changeable = {name: plan.type.to_json() for name in now if (plan := task_policy.settable.get(name))}
    details = {"fault": fault.to_json(), "changeable": changeable, "inputs": now}
    questions.put(kernel, activation, f"It failed ({fault.kind}): {fault.message}", details)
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
