"""What a composed task does without from now on, and which of its results it may keep."""

from wfexec.kernel import placing
from wfexec.kernel.messages import Fault
from wfexec.kernel.state import Activation, Composition, World
from wfsl.composing.recipes import PlannedStep, Recipe
from wfsl.model.program import BUILT_IN_SITES

_OF_A_SITE = ("lost", "unreachable", "rejected")


def site_to_blame(world: World, step: Activation) -> str | None:
    """A service that cannot be reached is not the fault of the site that called it."""
    fault = step.fault
    if fault is None or fault.site not in world.policy.sites:
        return None
    calls_a_service = any(operation.kind in ("http", "sql") for operation in step.task.operations.values())
    is_suspect = fault.kind in _OF_A_SITE and fault.site not in BUILT_IN_SITES and not calls_a_service
    return fault.site if is_suspect or fault.site in world.down else None


def is_excluded(world: World, task: str, without: tuple[str, ...]) -> bool:
    plan = world.policy.library.tasks.get(task) if world.policy.library else None
    return plan is None or not set(plan.origins).isdisjoint(without)


def exclude(composition: Composition, *names: str) -> None:
    composition.without = tuple(dict.fromkeys((*composition.without, *names)))


def distrust(world: World, composition: Composition, tasks: tuple[str, ...]) -> list[Activation]:
    """Drops what these tasks gave, and all that was made from it. Gives the running steps that were fed with it."""
    dropped: set[str] = set()

    def is_tainted(step: PlannedStep) -> bool:
        return is_excluded(world, step.task, tasks) or any(source.step in dropped for source in step.inputs.values())

    for key, result in list(composition.results.items()):
        if is_tainted(result.step):
            dropped.add(key)
            del composition.results[key]
    return [step for step in composition.running if step.posting and is_tainted(step.posting.step)]


def after_fault(world: World, composition: Composition, fault: Fault) -> tuple[str, ...]:
    """For `replan`. If no step failed, a check or a timeout of the whole did, and the last steps are blamed."""
    names: tuple[str, ...] = (composition.culprit,)
    if fault.kind == "no_plan":  # the sites may have come back since
        names = ()
    elif not composition.culprit:
        recipe = composition.recipes.get(composition.branch)
        last = {source.step for source in recipe.outputs.values()} if recipe else set()
        is_unfinished = any(key not in composition.results for key in last)
        suspects = [one.posting.step for one in composition.running if one.posting] if is_unfinished else []
        names = tuple(
            step.task for step in suspects or (recipe.steps if recipe else ()) if suspects or step.key in last
        )
        distrust(world, composition, names)
    exclude(composition, *names)
    composition.culprit = ""
    composition.reason = f"`{fault.task}` failed: {fault.message}" if names else composition.reason
    return names


def still_needed(composition: Composition, recipe: Recipe) -> list[PlannedStep]:
    wanted, needed = {source.step for source in recipe.outputs.values()}, []
    for step in reversed(recipe.steps):
        if step.key in wanted and step.key not in composition.results:
            needed.append(step)
            wanted.update(source.step for source in step.inputs.values())
    return needed[::-1]


def can_follow(world: World, composition: Composition, recipe: Recipe) -> bool:
    """Whether nothing that it still needs has been excluded or dropped since it was made."""
    barred = placing.sites_in(world, composition.without)
    under_way = {one.posting.step.key for one in composition.running if one.posting and one.posting.site not in barred}
    return not any(
        is_excluded(world, step.task, composition.without)
        or (step.key not in under_way and (step.is_kept or step.site in barred))
        for step in still_needed(composition, recipe)
    )
