"""What a composed task does without from now on, and which of its results it may keep."""

from wfexec.kernel import placing
from wfexec.kernel.messages import Fault
from wfexec.kernel.state import Activation, Composition, Posting, World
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
    program = world.policy.program
    return task not in program.parts or (bool(without) and not program.tasks_within(task).isdisjoint(without))


def exclude(composition: Composition, *names: str) -> None:
    composition.without = tuple(dict.fromkeys((*composition.without, *names)))


def distrust(world: World, composition: Composition, names: tuple[str, ...]) -> list[Activation]:
    """Drops what these tasks and sites gave, and all that was made from it. Gives the tainted steps that run."""
    dropped, sites = set[str](), placing.sites_in(world, names)

    def is_tainted(posting: Posting) -> bool:
        is_fed_so = any(source.step in dropped for source in posting.step.inputs.values())
        return is_fed_so or posting.site in sites or is_excluded(world, posting.step.task, names)

    for key, result in list(composition.results.items()):
        if is_tainted(result):
            dropped.add(key)
            del composition.results[key]
    return [step for step in composition.running if step.posting and is_tainted(step.posting)]


def after_fault(world: World, composition: Composition, fault: Fault) -> tuple[str, ...]:
    """For `replan`. Gives what is left out for this fault."""
    culprit, composition.culprit = composition.culprit, ""
    if fault.kind == "no_plan":  # a site that was lost may have come back since
        composition.without = tuple(name for name in composition.without if name not in composition.lost)
        return ()
    names = (culprit,) if culprit else _suspects(composition)
    if not culprit:
        distrust(world, composition, names)
    blame(world, composition, *names)
    composition.reason = f"`{fault.task}` failed: {fault.message}"
    return names


def blame(world: World, composition: Composition, *names: str) -> None:
    """For a fault, as opposed to a report."""
    exclude(composition, *names)
    composition.lost += tuple(name for name in names if world.policy.program.has_place(name))


def _suspects(composition: Composition) -> tuple[str, ...]:
    """No step has failed, so the whole has timed out, or its check has refused what the last steps gave."""
    recipe = composition.recipes.get(composition.branch)
    if recipe and not still_needed(composition, recipe):
        last = {source.step for source in recipe.outputs.values()}
        return tuple(step.task for step in recipe.steps if step.key in last)
    postings = filter(None, (step.posting for step in composition.running))
    return tuple(posting.step.task for posting in postings if posting.branch == composition.branch)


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
