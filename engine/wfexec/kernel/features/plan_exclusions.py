"""What a composed task does without from now on, and which of its results it may keep."""

from wfexec.kernel.features import placement
from wfexec.kernel.messages import Fault
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.composition import Composition, PlanStepState
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.composing.recipes import PlannedStep, Recipe
from wfsl.model.program import BUILT_IN_SITES

_OF_A_SITE = ("lost", "unreachable", "rejected")


def site_to_blame(kernel: KernelState, step: Activation) -> str | None:
    """A service that cannot be reached is not the fault of the site that called it."""
    fault = step.fault
    if fault is None or fault.site not in kernel.policy.sites:
        return None
    calls_a_service = any(operation.kind in ("http", "sql") for operation in step.task.operations.values())
    is_suspect = fault.kind in _OF_A_SITE and fault.site not in BUILT_IN_SITES and not calls_a_service
    return fault.site if is_suspect or fault.site in kernel.down else None


def is_excluded(kernel: KernelState, task: str, without: tuple[str, ...]) -> bool:
    program = kernel.policy.program
    return task not in program.parts or (bool(without) and not program.tasks_within(task).isdisjoint(without))


def exclude(composition: Composition, *names: str) -> None:
    composition.without = tuple(dict.fromkeys((*composition.without, *names)))


def distrust(kernel: KernelState, composition: Composition, names: tuple[str, ...]) -> list[Activation]:
    """Drops what these tasks and sites gave, and all that was made from it. Gives the tainted steps that run."""
    dropped, sites = set[str](), placement.sites_in(kernel, names)

    def is_tainted(plan_step: PlanStepState) -> bool:
        is_fed_so = any(source.step in dropped for source in plan_step.step.inputs.values())
        return is_fed_so or plan_step.site in sites or is_excluded(kernel, plan_step.step.task, names)

    for key, result in list(composition.results.items()):
        if is_tainted(result):
            dropped.add(key)
            del composition.results[key]
    return [step for step in composition.running if step.plan_step and is_tainted(step.plan_step)]


def after_fault(kernel: KernelState, composition: Composition, fault: Fault) -> tuple[str, ...]:
    """For `replan`. Gives what is left out for this fault."""
    culprit, composition.culprit = composition.culprit, ""
    if fault.kind == "no_plan":  # a site that was lost may have come back since
        composition.without = tuple(name for name in composition.without if name not in composition.lost)
        return ()
    names = (culprit,) if culprit else _suspects(composition)
    if not culprit:
        distrust(kernel, composition, names)
    blame(kernel, composition, *names)
    composition.reason = f"`{fault.task}` failed: {fault.message}"
    return names


def blame(kernel: KernelState, composition: Composition, *names: str) -> None:
    """For a fault, as opposed to a report."""
    exclude(composition, *names)
    composition.lost += tuple(name for name in names if kernel.policy.program.has_place(name))


def _suspects(composition: Composition) -> tuple[str, ...]:
    """No step has failed, so the whole has timed out, or its check has refused what the last steps gave."""
    recipe = composition.recipes.get(composition.branch)
    if recipe and not still_needed(composition, recipe):
        last = {source.step for source in recipe.outputs.values()}
        return tuple(step.task for step in recipe.steps if step.key in last)
    plan_steps = filter(None, (step.plan_step for step in composition.running))
    return tuple(plan_step.step.task for plan_step in plan_steps if plan_step.branch == composition.branch)


def still_needed(composition: Composition, recipe: Recipe) -> list[PlannedStep]:
    wanted, needed = {source.step for source in recipe.outputs.values()}, []
    for step in reversed(recipe.steps):
        if step.key in wanted and step.key not in composition.results:
            needed.append(step)
            wanted.update(source.step for source in step.inputs.values())
    return needed[::-1]


def can_follow(kernel: KernelState, composition: Composition, recipe: Recipe) -> bool:
    """Whether nothing that it still needs has been excluded or dropped since it was made."""
    barred = placement.sites_in(kernel, composition.without)
    under_way = {
        one.plan_step.step.key for one in composition.running if one.plan_step and one.plan_step.site not in barred
    }
    return not any(
        is_excluded(kernel, step.task, composition.without)
        or (step.key not in under_way and (step.is_kept or step.site in barred))
        for step in still_needed(composition, recipe)
    )
