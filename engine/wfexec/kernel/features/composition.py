"""Runs composed tasks: asks for their plans, adopts them, and switches to a fallback branch when that is triggered."""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledGoal
from wfexec.kernel.core import instances, lifecycle
from wfexec.kernel.core.agenda import cancel_step
from wfexec.kernel.core.execution import passed_inputs
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import alerts, placement, plan_exclusions, plan_execution, router
from wfexec.kernel.messages import FindPlan, PlanFound
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.composition import Composition
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfsl.composition.goals import with_facts
from wfsl.composition.plans import Goal, Plan, Situation
from wfsl.model.declarations import Contingency
from wfsl.values import Values


def goal_in(goal: CompiledGoal, scope: Scope, place: str) -> Goal:
    """Evaluates a composed task's goal, leaving out inputs and facts that are `none`. May raise `FaultError`."""
    facts: dict[str, Values] = {}
    for subject, name, evaluate in goal.facts:
        if (value := evaluate(scope)) is not None:
            facts.setdefault(subject, {})[name] = value
    have = tuple(port for port in goal.ports.have if scope.local.get(port.name, ...) is not None)
    return with_facts(replace(goal.ports, have=have), facts, place)


@steps.COMPOSE.define
def begin(kernel: KernelState, composed_task: Activation) -> None:
    """Begins a composed task's work. Results of an earlier try are kept only if the inputs are still the same."""
    assert composed_task.task.goal and kernel.policy.library
    try:
        goal = goal_in(composed_task.task.goal, composed_task.scope, placement.place_of(kernel, composed_task))
    except FaultError as error:
        router.handle_fault(kernel, composed_task, error.fault)
        return
    inputs = passed_inputs(composed_task)
    composition = composed_task.composition = composed_task.composition or Composition(goal, inputs)
    if (composition.inputs, composition.goal.have) != (inputs, goal.have):
        composition.results = {}
    composition.goal = goal
    composition.inputs = inputs
    composition.running = []
    instance = instances.new_instance(
        kernel, kernel.policy.library, composed_task.instance.case, composed_task, dict(inputs)
    )
    instance.site = placement.named_place(composed_task)
    instance.composition = composition
    request_plans(kernel, composed_task)


@steps.FIND_PLAN.define
def request_plans(kernel: KernelState, composed_task: Activation) -> None:
    """Asks for a plan for the branch in force, and for each fallback branch that has not been triggered yet."""
    composition = composed_task.composition
    instance = composed_task.child
    if not (composition and instance and plan_execution.is_live(instance)):
        return
    kernel.composed_tasks[composed_task] = None
    composition.awaits_plans = True
    for branch in _untriggered_branches(composed_task):
        if cause := _standing_alert(kernel, composed_task, branch):
            _switch(kernel, composed_task, branch, cause, is_reported=True)
    current = _situation(kernel, composition, composition.without)
    situations = {composition.branch: current} | {
        branch.name: _situation(kernel, composition, (*current.without, *_excluded_by(branch)), branch)
        for branch in _untriggered_branches(composed_task)
    }
    cancel_step(kernel, composed_task.pending)
    key = kernel.next_serial()
    composed_task.pending = ScheduledStep(steps.FIND_PLAN, composed_task)
    kernel.open_requests[key] = composed_task, "", composed_task.pending
    kernel.effects.append(FindPlan(key, composition.goal, situations))


def handle_plans(kernel: KernelState, answer: PlanFound) -> None:
    """Adopts the plans that the search has found, or fails the task if the branch in force has none."""
    open_request = kernel.open_requests.pop(answer.key, None)
    if open_request is None or open_request[2].subject is None:
        return
    composed_task = open_request[0]
    composition = composed_task.composition
    instance = composed_task.child
    assert composition and instance and kernel.policy.library
    composed_task.pending = None
    composition.awaits_plans = False
    instance.flow = kernel.policy.library
    composition.plans = {name: Plan.from_json(stored) for name, stored in answer.plans.items()}
    composition.branches_without_plan = tuple(answer.no_plan_reasons)
    for site, reason in answer.down.items():
        kernel.warn_once(f"`{composed_task.path}` is planned without the site `{site}`, which is down: {reason}")
    if composition.branch in answer.no_plan_reasons:
        earlier = f". Before that, {composition.reason}" if composition.reason else ""
        lifecycle.fail_instance(
            kernel, instance, Fault("no_plan", answer.no_plan_reasons[composition.branch] + earlier)
        )
        return
    for name, reason_for_none in answer.no_plan_reasons.items():
        kernel.warn_once(f"the branch `{name}` of `{composed_task.path}` could not be planned: {reason_for_none}")
    for name, stored in answer.plans.items():
        _announce(kernel, composed_task, composition, name, stored)
    plan_execution.advance(kernel, instance)


def replan_all(kernel: KernelState) -> None:
    """Plans each running composed task again, since a new policy may have other sites, terms and tasks."""
    for composed_task in list(kernel.composed_tasks):
        if composed_task.composition and composed_task.child and plan_execution.is_live(composed_task.child):
            composed_task.composition.reason = "the policy changed"
            request_plans(kernel, composed_task)


@steps.STEP_ENDED.define
def step_ended(kernel: KernelState, step: Activation) -> None:
    """Goes on after a step has ended. After a failure it switches branch, plans again, or fails the composed task."""
    instance = step.instance
    plan_step = step.plan_step
    composition = instance.composition
    composed_task = instance.parent
    assert composition and composed_task and plan_step
    if instance.is_closed or step not in composition.running:
        return
    if plan_execution.finish_step(kernel, composition, step) or not step.fault:
        plan_execution.advance(kernel, instance)
        return
    site = plan_exclusions.site_to_blame(kernel, step)
    cause = f"`{step.task.name}` failed: {step.fault.message}"
    fallback = _branch_for(kernel, composed_task, step.task.name, site)
    if plan_step.branch != composition.branch:
        composition.plans.pop(plan_step.branch, None)
        kernel.warn_once(
            f"the branch `{plan_step.branch}` of `{composed_task.path}` is no longer kept running: {cause}"
        )
    elif fallback:
        _switch(kernel, composed_task, fallback, cause)
    elif plan_step.asked_to_replan:
        plan_exclusions.blame(kernel, composition, site or step.task.name)
        composition.reason = cause
        composition.plans.pop(composition.branch, None)
    else:
        composition.culprit = composition.culprit or site or step.task.name
        cancel_step(kernel, composed_task.pending)
        instance.failed += (step,)
        lifecycle.fail_instance(kernel, instance, step.fault, can_resume=not step.failed_in_setup)
        return
    composition.running.remove(step)
    lifecycle.cancel_inside(kernel, step)
    plan_execution.advance(kernel, instance)


@steps.ALERT.define
def alerted(kernel: KernelState, subject: tuple[Activation, str, str]) -> None:
    """Switches a composed task to the fallback branches that a signal, a monitor or a lost site triggers."""
    composed_task, kind, name = subject
    composition = composed_task.composition
    if composition is None or composed_task.status == ActivationStatus.ENDED:
        return
    assert composed_task.task.goal
    if kind == alerts.SITE:
        is_affected = plan_execution.relies_on(composition, name)
        fallback = _branch_for(kernel, composed_task, "", name) if is_affected else None
        if fallback is None:
            return
        _switch(kernel, composed_task, fallback, f"the site `{name}` is down")
    else:
        triggered = [
            branch
            for branch in composed_task.task.goal.branches.values()
            if _alert_of(branch) == (kind, name) and branch.name not in composed_task.alerts
        ]
        if not triggered:
            return
        for branch in triggered:
            _switch(kernel, composed_task, branch, _alert_in_words(kind, name), is_reported=True)
    if composition.awaits_plans:
        request_plans(kernel, composed_task)
    elif composed_task.child:
        plan_execution.advance(kernel, composed_task.child)


def _switch(
    kernel: KernelState, composed_task: Activation, branch: Contingency, cause: str, is_reported: bool = False
) -> None:
    """Puts a fallback branch in force.

    If a signal or a monitor `is_reported`, the excluded sources may have been wrong, so their results are dropped.
    After a mere failure, what was done before stays valid.
    """
    composition = composed_task.composition
    assert composition
    if branch.name not in composition.triggered_branches:
        composition.triggered_branches = (*composition.triggered_branches, branch.name)
        composition.branch = branch.name
        composed_task.record("switch", {"path": composed_task.address, "branch": branch.name, "cause": cause})
    composition.reason = cause
    if is_reported:
        composed_task.alerts += (branch.name,)
        composition.retryable_places = tuple(
            name for name in composition.retryable_places if name not in _excluded_by(branch)
        )
        plan_exclusions.exclude(composition, *_excluded_by(branch))
        for step in plan_exclusions.distrust(kernel, composition, _excluded_by(branch)):
            plan_execution.cancel_plan_step(kernel, composition, step)
    else:
        newly_excluded = (name for name in _excluded_by(branch) if name not in composition.without)
        plan_exclusions.blame(kernel, composition, *newly_excluded)
    # It was planned before this work was done, so a shorter way may be open now.
    plan = composition.plans.get(composition.branch)
    kept_keys = {step.key for step in _situation(kernel, composition, composition.without).kept}
    if plan and not kept_keys <= {step.key for step in plan.steps}:
        del composition.plans[composition.branch]


def _branch_for(kernel: KernelState, composed_task: Activation, task: str, site: str | None) -> Contingency | None:
    """Returns the first fallback branch that excludes this task or site, and has a plan."""
    assert composed_task.composition
    for branch in _untriggered_branches(composed_task):
        excluded = _excluded_by(branch)
        has_plan = branch.name not in composed_task.composition.branches_without_plan
        if has_plan and (
            site in placement.sites_in(kernel, excluded)
            or (task and plan_exclusions.is_excluded(kernel, task, excluded))
        ):
            return branch
    return None


def _announce(
    kernel: KernelState, composed_task: Activation, composition: Composition, branch: str, stored: Values
) -> None:
    is_in_force = branch == composition.branch
    plan = composition.plans[branch]
    data = {"path": composed_task.address, "branch": branch, "is_in_force": is_in_force, "plan": stored}
    composed_task.record("plan", data | ({"reason": composition.reason} if is_in_force and composition.reason else {}))
    for doubt in plan.doubts:
        kernel.warn_once(f"in the plan of `{composed_task.path}`, {doubt}")
    if not plan.is_proven:
        kernel.warn_once(
            f"a plan of `{composed_task.path}` is the best that was found in time, and not proven the cheapest"
        )


def _situation(
    kernel: KernelState, composition: Composition, without: tuple[str, ...], branch: Contingency | None = None
) -> Situation:
    """Describes the state of the work to the search, for which steps that are done or under way cost nothing more."""
    barred = placement.sites_in(kernel, without) | kernel.down.keys()
    under_way = [one.plan_step for one in composition.running if one.plan_step and _is_under_way(one)]
    trusted = replace(composition, results=dict(composition.results))
    tainted = plan_exclusions.distrust(kernel, trusted, _excluded_by(branch)) if branch else []
    kept = [
        plan_step
        for plan_step in under_way
        if plan_step.site not in barred
        and not plan_exclusions.is_excluded(kernel, plan_step.step.task, without)
        and all(one.plan_step is not plan_step for one in tainted)
    ]
    steps = {one.step.key: replace(one.step, site=one.site) for one in (*kept, *trusted.results.values())}
    return Situation(without, tuple(kernel.down), placement.lapsed(kernel), tuple(steps.values()))


def _is_under_way(step: Activation) -> bool:
    return step.has_started and not (step.queue or step.fault)


def _untriggered_branches(composed_task: Activation) -> list[Contingency]:
    assert composed_task.task.goal and composed_task.composition
    return [
        branch
        for name, branch in composed_task.task.goal.branches.items()
        if name not in composed_task.composition.triggered_branches
    ]


def _excluded_by(branch: Contingency) -> tuple[str, ...]:
    return tuple(one.name for one in branch.without)


def _alert_of(branch: Contingency) -> tuple[str, str] | None:
    if branch.monitor:
        return alerts.MONITOR, branch.monitor.name
    return None if branch.signal is None else (alerts.SIGNAL, branch.signal)


def _standing_alert(kernel: KernelState, composed_task: Activation, branch: Contingency) -> str | None:
    """Describes an alert that has triggered a branch before this planning, if any. A signal is not consumed by it."""
    if (alert := _alert_of(branch)) is None:
        return None
    kind, name = alert
    monitor = kernel.monitor_states.get(name) if kind == alerts.MONITOR else None
    is_signalled = kind == alerts.SIGNAL and composed_task.instance.case.mailbox.get(name)
    holds = monitor.readings.get("active") if monitor else is_signalled
    return _alert_in_words(kind, name) if holds or branch.name in composed_task.alerts else None


def _alert_in_words(kind: str, name: str) -> str:
    return f'the signal "{name}" came' if kind == alerts.SIGNAL else f"the monitor `{name}` reported it"
