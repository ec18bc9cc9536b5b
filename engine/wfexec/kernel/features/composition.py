"""A composed task asks for its plans, takes them up, and changes to a branch when that is called for."""

from dataclasses import replace

from wfexec.kernel import steps
from wfexec.kernel.compiled import CompiledGoal
from wfexec.kernel.core import instances, lifecycle
from wfexec.kernel.core.agenda import cancel_step
from wfexec.kernel.core.execution import passed_inputs
from wfexec.kernel.features import alerts, placement, plan_exclusions, plan_execution, router
from wfexec.kernel.messages import Fault, FaultError, FindPlan, PlanFound
from wfexec.kernel.state.activations import Activation, ActivationStatus
from wfexec.kernel.state.composition import Composition
from wfexec.kernel.state.instances import Scope
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfsl.composing.goals import with_facts
from wfsl.composing.recipes import Goal, Recipe, Situation
from wfsl.model.declarations import Contingency
from wfsl.values import Values


def goal_in(plan: CompiledGoal, scope: Scope, place: str) -> Goal:
    """An input that is `none` is not at hand, and a fact that is `none` is not stated. May raise `FaultError`."""
    facts: dict[str, Values] = {}
    for subject, name, evaluate in plan.facts:
        if (value := evaluate(scope)) is not None:
            facts.setdefault(subject, {})[name] = value
    have = tuple(port for port in plan.ports.have if scope.local.get(port.name, ...) is not None)
    return with_facts(replace(plan.ports, have=have), facts, place)


@steps.COMPOSE.define
def begin(kernel: KernelState, composer: Activation) -> None:
    """Results are kept only as long as the inputs stay the same."""
    assert composer.task.goal and kernel.policy.library
    try:
        goal = goal_in(composer.task.goal, composer.scope, placement.place_of(kernel, composer))
    except FaultError as error:
        router.handle_fault(kernel, composer, error.fault)
        return
    inputs = passed_inputs(composer)
    composition = composer.composition = composer.composition or Composition(goal, inputs)
    if (composition.inputs, composition.goal.have) != (inputs, goal.have):
        composition.results = {}
    composition.goal, composition.inputs, composition.running = goal, inputs, []
    instance = instances.new_instance(kernel, kernel.policy.library, composer.instance.case, composer, dict(inputs))
    instance.site = placement.named_place(composer)
    instance.composition = composition
    request_plans(kernel, composer)


@steps.FIND_PLAN.define
def request_plans(kernel: KernelState, composer: Activation) -> None:
    composition, instance = composer.composition, composer.child
    if not (composition and instance and plan_execution.is_live(instance)):
        return
    kernel.composers[composer], composition.awaits_plans = None, True
    for branch in _unfired(composer):
        if cause := _standing_alert(kernel, composer, branch):
            _switch(kernel, composer, branch, cause, is_reported=True)
    now = _situation(kernel, composition, composition.without)
    situations = {composition.branch: now} | {
        branch.name: _situation(kernel, composition, (*now.without, *_feared(branch)), branch)
        for branch in _unfired(composer)
    }
    cancel_step(kernel, composer.pending)
    key, composer.pending = kernel.next_serial(), ScheduledStep(steps.FIND_PLAN, composer)
    kernel.open_requests[key] = composer, "", composer.pending
    kernel.effects.append(FindPlan(key, composition.goal, situations))


def take(kernel: KernelState, answer: PlanFound) -> None:
    open_request = kernel.open_requests.pop(answer.key, None)
    if open_request is None or open_request[2].subject is None:
        return
    composer, composition, instance = open_request[0], open_request[0].composition, open_request[0].child
    assert composition and instance and kernel.policy.library
    composer.pending, composition.awaits_plans, instance.flow = None, False, kernel.policy.library
    composition.recipes = {name: Recipe.from_json(plan) for name, plan in answer.plans.items()}
    composition.hopeless = tuple(answer.lacks)
    for site, reason in answer.down.items():
        kernel.warn_once(f"`{composer.path}` is planned without the site `{site}`, which is down: {reason}")
    if composition.branch in answer.lacks:
        message = answer.lacks[composition.branch] + f". Before that, {composition.reason}" * bool(composition.reason)
        lifecycle.fail_instance(kernel, instance, Fault("no_plan", message))
        return
    for name, lack in answer.lacks.items():
        kernel.warn_once(f"the branch `{name}` of `{composer.path}` could not be planned: {lack}")
    for name, plan in answer.plans.items():
        _announce(kernel, composer, composition, name, plan)
    plan_execution.steer(kernel, instance)


def reconsider(kernel: KernelState) -> None:
    """A new policy may have other sites, terms and tasks."""
    for composer in list(kernel.composers):
        if composer.composition and composer.child and plan_execution.is_live(composer.child):
            composer.composition.reason = "the policy changed"
            request_plans(kernel, composer)


@steps.STEP_ENDED.define
def step_ended(kernel: KernelState, step: Activation) -> None:
    instance, plan_step = step.instance, step.plan_step
    composition, composer = instance.composition, instance.parent
    assert composition and composer and plan_step
    if instance.is_closed or step not in composition.running:
        return
    if plan_execution.settle(kernel, composition, step) or not step.fault:
        plan_execution.steer(kernel, instance)
        return
    site, cause = plan_exclusions.site_to_blame(kernel, step), f"`{step.task.name}` failed: {step.fault.message}"
    foreseen = _branch_for(kernel, composer, step.task.name, site)
    if plan_step.branch != composition.branch:
        composition.recipes.pop(plan_step.branch, None)
        kernel.warn_once(f"the branch `{plan_step.branch}` of `{composer.path}` is no longer kept running: {cause}")
    elif foreseen:
        _switch(kernel, composer, foreseen, cause)
    elif plan_step.gives_way:
        plan_exclusions.blame(kernel, composition, site or step.task.name)
        composition.reason = cause
        composition.recipes.pop(composition.branch, None)
    else:
        composition.culprit = composition.culprit or site or step.task.name
        cancel_step(kernel, composer.pending)
        instance.failed += (step,)
        lifecycle.fail_instance(kernel, instance, step.fault, can_resume=not step.is_unformed)
        return
    composition.running.remove(step)
    lifecycle.cancel_inside(kernel, step)
    plan_execution.steer(kernel, instance)


@steps.ALERT.define
def alerted(kernel: KernelState, subject: tuple[Activation, str, str]) -> None:
    composer, kind, name = subject
    composition = composer.composition
    if composition is None or composer.status == ActivationStatus.ENDED:
        return
    assert composer.task.goal
    if kind == alerts.SITE:
        if not (plan_execution.relies_on(composition, name) and (foreseen := _branch_for(kernel, composer, "", name))):
            return
        _switch(kernel, composer, foreseen, f"the site `{name}` is down")
    else:
        news = [one for one in composer.task.goal.branches.values() if _alert_of(one) == (kind, name)]
        if not (news := [branch for branch in news if branch.name not in composer.alerts]):
            return
        for branch in news:
            _switch(kernel, composer, branch, _alert_in_words(kind, name), is_reported=True)
    if composition.awaits_plans:
        request_plans(kernel, composer)
    elif composer.child:
        plan_execution.steer(kernel, composer.child)


def _switch(
    kernel: KernelState, composer: Activation, branch: Contingency, cause: str, is_reported: bool = False
) -> None:
    """A report may mean that a source has been wrong, whereas a failure leaves what was done before it good."""
    composition = composer.composition
    assert composition
    if branch.name not in composition.fired:
        composition.fired, composition.branch = (*composition.fired, branch.name), branch.name
        composer.record("switch", {"path": composer.address, "branch": branch.name, "cause": cause})
    composition.reason = cause
    if is_reported:
        composer.alerts += (branch.name,)
        composition.lost = tuple(name for name in composition.lost if name not in _feared(branch))
        plan_exclusions.exclude(composition, *_feared(branch))
        for step in plan_exclusions.distrust(kernel, composition, _feared(branch)):
            plan_execution.withdraw(kernel, composition, step)
    else:
        plan_exclusions.blame(
            kernel, composition, *(name for name in _feared(branch) if name not in composition.without)
        )
    # It was planned before this work was done, so a shorter way may be open now.
    recipe = composition.recipes.get(composition.branch)
    in_hand = {step.key for step in _situation(kernel, composition, composition.without).kept}
    if recipe and not in_hand <= {step.key for step in recipe.steps}:
        del composition.recipes[composition.branch]


def _branch_for(kernel: KernelState, composer: Activation, task: str, site: str | None) -> Contingency | None:
    """The first that has foreseen this failure and has a plan."""
    assert composer.composition
    for branch in _unfired(composer):
        feared, has_plan = _feared(branch), branch.name not in composer.composition.hopeless
        if has_plan and (
            site in placement.sites_in(kernel, feared) or (task and plan_exclusions.is_excluded(kernel, task, feared))
        ):
            return branch
    return None


def _announce(kernel: KernelState, composer: Activation, composition: Composition, branch: str, plan: Values) -> None:
    is_in_force, recipe = branch == composition.branch, composition.recipes[branch]
    data = {"path": composer.address, "branch": branch, "is_in_force": is_in_force, "plan": plan}
    composer.record("plan", data | ({"reason": composition.reason} if is_in_force and composition.reason else {}))
    for doubt in recipe.doubts:
        kernel.warn_once(f"in the plan of `{composer.path}`, {doubt}")
    if not recipe.is_proven:
        kernel.warn_once(f"a plan of `{composer.path}` is the best that was found in time, and not proven the cheapest")


def _situation(
    kernel: KernelState, composition: Composition, without: tuple[str, ...], branch: Contingency | None = None
) -> Situation:
    """Steps that are done or under way cost nothing more."""
    barred = placement.sites_in(kernel, without) | kernel.down.keys()
    under_way = [one.plan_step for one in composition.running if one.plan_step and _is_under_way(one)]
    trusted = replace(composition, results=dict(composition.results))
    tainted = plan_exclusions.distrust(kernel, trusted, _feared(branch)) if branch else []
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


def _unfired(composer: Activation) -> list[Contingency]:
    assert composer.task.goal and composer.composition
    return [branch for name, branch in composer.task.goal.branches.items() if name not in composer.composition.fired]


def _feared(branch: Contingency) -> tuple[str, ...]:
    return tuple(one.name for one in branch.without)


def _alert_of(branch: Contingency) -> tuple[str, str] | None:
    if branch.monitor:
        return alerts.MONITOR, branch.monitor.name
    return None if branch.signal is None else (alerts.SIGNAL, branch.signal)


def _standing_alert(kernel: KernelState, composer: Activation, branch: Contingency) -> str | None:
    """One from before this composition. A branch only overhears a signal, which stays for whoever takes it."""
    if (alert := _alert_of(branch)) is None:
        return None
    kind, name = alert
    monitor = kernel.monitor_states.get(name) if kind == alerts.MONITOR else None
    holds = (
        monitor.readings.get("active")
        if monitor
        else kind == alerts.SIGNAL and composer.instance.case.mailbox.get(name)
    )
    return _alert_in_words(kind, name) if holds or branch.name in composer.alerts else None


def _alert_in_words(kind: str, name: str) -> str:
    return f'the signal "{name}" came' if kind == alerts.SIGNAL else f"the monitor `{name}` reported it"
