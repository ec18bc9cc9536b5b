"""Carries out the plans in force. Each step starts when its sources are done, and runs once for all that need it."""

from wfexec.kernel import steps
from wfexec.kernel.core import admission, lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.features import placement, plan_exclusions
from wfexec.kernel.recording.recorder import SOURCES_KEY
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.composition import Composition, PlanStepState
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.composition.plans import GOAL_INPUTS, PlannedStep, StepOutput
from wfsl.model.sites import ENGINE, cost_of_moving
from wfsl.values import Value, Values


def is_live(instance: Instance) -> bool:
    return bool(instance.composition) and not (instance.is_closed or instance.fault) and instance.results is None


def advance(kernel: KernelState, instance: Instance) -> None:
    """Moves a composed task on: starts the steps that are ready, delivers the result, or asks for new plans."""
    composition = instance.composition
    composed_task = instance.parent
    if not (composition and composed_task and is_live(instance)) or composition.awaits_plans:
        return
    plan = composition.plans.get(composition.branch)
    if plan is None or not plan_exclusions.can_follow(kernel, composition, plan):
        composition.awaits_plans = True
        composed_task.pending = schedule(kernel, steps.FIND_PLAN, composed_task)
        return
    try:
        if plan_exclusions.still_needed(composition, plan):
            _start_ready_steps(kernel, instance, composition)
        else:
            _deliver(kernel, instance, composition, plan.outputs)
    except FaultError as error:
        lifecycle.fail_instance(kernel, instance, error.fault)


def finish_step(kernel: KernelState, composition: Composition, step: Activation) -> bool:
    """Charges for a step that has ended, and keeps its result. Returns False if the step has failed."""
    plan_step = step.plan_step
    assert plan_step
    if step.has_started and not plan_step.is_reused:
        moves = sum(
            _transfer_cost(kernel, composition, source, plan_step.site) for source in plan_step.step.inputs.values()
        )
        kernel.charge(plan_step.site, plan_step.step.cost + moves)
    if step.state in step.task.states.failure:
        return False
    composition.running.remove(step)
    if step.state in step.task.states.success:
        plan_step.outputs = step.outputs
        composition.results.setdefault(plan_step.step.key, plan_step)
    return True


def cancel_plan_step(kernel: KernelState, composition: Composition, step: Activation) -> None:
    composition.running.remove(step)
    if step.status != ActivationStatus.ENDED:
        lifecycle.cancel(kernel, step)


def relies_on(composition: Composition, site: str) -> bool:
    """Tells whether the plan in force still has work to do at this site."""
    plan = composition.plans.get(composition.branch)
    plan_steps = filter(None, (step.plan_step for step in composition.running))
    actual = {plan_step.step.key: plan_step.site for plan_step in plan_steps if plan_step.branch == composition.branch}
    needed = plan_exclusions.still_needed(composition, plan) if plan else []
    return any(actual.get(step.key, step.site) == site for step in needed)


def _start_ready_steps(kernel: KernelState, instance: Instance, composition: Composition) -> None:
    """Starts the steps that are ready, and cancels those that no plan needs.

    A branch that is kept running shares a step with the plan in force, unless it excludes that step's site.
    """
    assert instance.parent and instance.parent.task.goal
    branches = instance.parent.task.goal.branches
    standby = [
        name for name, one in branches.items() if one.is_kept_running and name not in composition.triggered_branches
    ]
    claimed: list[Activation] = []
    for name in (composition.branch, *standby):
        plan = composition.plans.get(name)
        if plan is None or not plan_exclusions.can_follow(kernel, composition, plan):
            continue
        without = tuple(dict.fromkeys(plan.without + composition.without))
        barred = placement.sites_in(kernel, without)
        for step in plan_exclusions.still_needed(composition, plan):
            plan_step = PlanStepState(step, name, without, step.site)
            activation = _activation_for(composition, step, barred)
            if activation is None and _is_ready(composition, step):
                given = _arguments_from(instance, composition, step.inputs)
                admission.enable(
                    kernel, instance.flow.tasks[step.task], Scope(instance, NOTHING), given, plan_step=plan_step
                )
                claimed.append(composition.running[-1])
            elif activation and activation not in claimed:
                _reassign(kernel, activation, plan_step)
                claimed.append(activation)
    for spare in [one for one in composition.running if one not in claimed and one.status != ActivationStatus.ENDED]:
        cancel_plan_step(kernel, composition, spare)


def _activation_for(composition: Composition, step: PlannedStep, barred: set[str]) -> Activation | None:
    same_step = (one for one in composition.running if one.plan_step and one.plan_step.step.key == step.key)
    return next((one for one in same_step if one.plan_step and one.plan_step.site not in barred), None)


def _is_ready(composition: Composition, step: PlannedStep) -> bool:
    return all(source.step == GOAL_INPUTS or source.step in composition.results for source in step.inputs.values())


def _reassign(kernel: KernelState, activation: Activation, new: PlanStepState) -> None:
    plan_step = activation.plan_step
    assert plan_step
    plan_step.branch = new.branch
    plan_step.without = new.without
    if not new.step.is_kept and (activation.queue or not activation.has_started):
        plan_step.step = new.step
        plan_step.site = new.site
        placement.requeue(kernel, activation)


def _deliver(kernel: KernelState, instance: Instance, composition: Composition, outputs: dict[str, StepOutput]) -> None:
    instance.results = _arguments_from(instance, composition, outputs)
    for source in outputs.values():
        if result := composition.results.get(source.step):
            kernel.charge(result.site, 0 if result.is_reused else _transfer_cost(kernel, composition, source, ENGINE))
    for spare in list(composition.running):
        cancel_plan_step(kernel, composition, spare)
    instance.request_review()


def _arguments_from(instance: Instance, composition: Composition, sources: dict[str, StepOutput]) -> Values:
    """Returns the values of these sources, in the form of a rule's arguments, with where each came from."""
    assert instance.parent
    values = Values()
    origins = dict[str, list[list[Value]]]()
    for name, source in sources.items():
        if source.step == GOAL_INPUTS:
            values[name] = composition.inputs[source.output]
            origins[name] = [["input", instance.parent.id, source.output]]
            continue
        result = composition.results[source.step]
        outputs = result.outputs or {}
        if source.output not in outputs:
            composition.culprit = result.step.task
            raise FaultError(
                Fault("output", f"`{result.step.task}` did not give `{source.output}`; does it lack `gives`?")
            )
        values[name] = outputs[source.output]
        origins[name] = [["output", result.activation, source.output]]
    return values | {SOURCES_KEY: origins}


def _transfer_cost(kernel: KernelState, composition: Composition, source: StepOutput, target: str) -> float:
    result = composition.results.get(source.step)
    return cost_of_moving(result.step.size, result.site, target, kernel.policy.sites) if result else 0
