"""Carries out the plans in force. Each step starts when its sources are done, and runs once for all that need it."""

from wfexec.kernel import steps
from wfexec.kernel.core import admission, lifecycle
from wfexec.kernel.core.agenda import schedule
from wfexec.kernel.features import placement, plan_exclusions
from wfexec.kernel.messages import Fault, FaultError
from wfexec.kernel.recording.recorder import GIVEN
from wfexec.kernel.state.activations import NOTHING, Activation, ActivationStatus
from wfexec.kernel.state.composition import Composition, PlanStepState
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.composing.recipes import AT_HAND, PlannedStep, Source
from wfsl.model.sites import ENGINE, cost_of_moving
from wfsl.values import Value, Values


def is_live(instance: Instance) -> bool:
    return bool(instance.composition) and not (instance.is_closed or instance.fault) and instance.results is None


def steer(kernel: KernelState, instance: Instance) -> None:
    composition, composer = instance.composition, instance.parent
    if not (composition and composer and is_live(instance)) or composition.awaits_plans:
        return
    recipe = composition.recipes.get(composition.branch)
    if recipe is None or not plan_exclusions.can_follow(kernel, composition, recipe):
        composition.awaits_plans, composer.pending = True, schedule(kernel, steps.FIND_PLAN, composer)
        return
    try:
        if plan_exclusions.still_needed(composition, recipe):
            _staff(kernel, instance, composition)
        else:
            _deliver(kernel, instance, composition, recipe.outputs)
    except FaultError as error:
        lifecycle.fail_instance(kernel, instance, error.fault)


def settle(kernel: KernelState, composition: Composition, step: Activation) -> bool:
    """Charges for a step that has ended, and keeps its result. True unless it has failed."""
    plan_step = step.plan_step
    assert plan_step
    if step.has_started and not plan_step.is_reused:
        moves = sum(_moving(kernel, composition, source, plan_step.site) for source in plan_step.step.inputs.values())
        kernel.charge(plan_step.site, plan_step.step.cost + moves)
    if step.state in step.task.states.failure:
        return False
    composition.running.remove(step)
    if step.state in step.task.states.success:
        plan_step.outputs = step.outputs
        composition.results.setdefault(plan_step.step.key, plan_step)
    return True


def withdraw(kernel: KernelState, composition: Composition, step: Activation) -> None:
    composition.running.remove(step)
    if step.status != ActivationStatus.ENDED:
        lifecycle.cancel(kernel, step)


def relies_on(composition: Composition, site: str) -> bool:
    recipe = composition.recipes.get(composition.branch)
    plan_steps = filter(None, (step.plan_step for step in composition.running))
    actual = {plan_step.step.key: plan_step.site for plan_step in plan_steps if plan_step.branch == composition.branch}
    needed = plan_exclusions.still_needed(composition, recipe) if recipe else []
    return any(actual.get(step.key, step.site) == site for step in needed)


def _staff(kernel: KernelState, instance: Instance, composition: Composition) -> None:
    """A branch that is kept running shares a step with the plan in force, unless it must do without that one's site."""
    assert instance.parent and instance.parent.task.goal
    branches = instance.parent.task.goal.branches
    standby = [name for name, one in branches.items() if one.is_kept_running and name not in composition.fired]
    claimed: list[Activation] = []
    for name in (composition.branch, *standby):
        recipe = composition.recipes.get(name)
        if recipe is None or not plan_exclusions.can_follow(kernel, composition, recipe):
            continue
        without = tuple(dict.fromkeys(recipe.without + composition.without))
        barred = placement.sites_in(kernel, without)
        for step in plan_exclusions.still_needed(composition, recipe):
            plan_step, worker = PlanStepState(step, name, without, step.site), _worker(composition, step, barred)
            if worker is None and _is_ready(composition, step):
                given = _values(instance, composition, step.inputs)
                admission.enable(
                    kernel, instance.flow.tasks[step.task], Scope(instance, NOTHING), given, plan_step=plan_step
                )
                claimed.append(composition.running[-1])
            elif worker and worker not in claimed:
                _repost(kernel, worker, plan_step)
                claimed.append(worker)
    for spare in [one for one in composition.running if one not in claimed and one.status != ActivationStatus.ENDED]:
        withdraw(kernel, composition, spare)


def _worker(composition: Composition, step: PlannedStep, barred: set[str]) -> Activation | None:
    alike = (one for one in composition.running if one.plan_step and one.plan_step.step.key == step.key)
    return next((one for one in alike if one.plan_step and one.plan_step.site not in barred), None)


def _is_ready(composition: Composition, step: PlannedStep) -> bool:
    return all(source.step == AT_HAND or source.step in composition.results for source in step.inputs.values())


def _repost(kernel: KernelState, worker: Activation, new: PlanStepState) -> None:
    plan_step = worker.plan_step
    assert plan_step
    plan_step.branch, plan_step.without = new.branch, new.without
    if not new.step.is_kept and (worker.queue or not worker.has_started):
        plan_step.step, plan_step.site = new.step, new.site
        placement.requeue(kernel, worker)


def _deliver(kernel: KernelState, instance: Instance, composition: Composition, outputs: dict[str, Source]) -> None:
    instance.results = _values(instance, composition, outputs)
    for source in outputs.values():
        if result := composition.results.get(source.step):
            kernel.charge(result.site, 0 if result.is_reused else _moving(kernel, composition, source, ENGINE))
    for spare in list(composition.running):
        withdraw(kernel, composition, spare)
    instance.request_review()


def _values(instance: Instance, composition: Composition, sources: dict[str, Source]) -> Values:
    """As a rule's arguments would be, with where each came from."""
    assert instance.parent
    values, origins = Values(), dict[str, list[list[Value]]]()
    for name, source in sources.items():
        if source.step == AT_HAND:
            values[name], origins[name] = (
                composition.inputs[source.output],
                [["input", instance.parent.id, source.output]],
            )
            continue
        result = composition.results[source.step]
        if source.output not in (outputs := result.outputs or {}):
            composition.culprit = result.step.task
            raise FaultError(
                Fault("output", f"`{result.step.task}` did not give `{source.output}`; does it lack `gives`?")
            )
        values[name], origins[name] = outputs[source.output], [["output", result.activation, source.output]]
    return values | {GIVEN: origins}


def _moving(kernel: KernelState, composition: Composition, source: Source, target: str) -> float:
    result = composition.results.get(source.step)
    return cost_of_moving(result.step.size, result.site, target, kernel.policy.sites) if result else 0
