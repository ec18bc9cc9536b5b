"""Carries out the plans in force. Each step starts when its sources are done, and runs once for all that need it."""

from wfexec.kernel import exclusions, lifecycle, lineage, placing, starting
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.state import Activation, Composition, Doing, Instance, Posting, Scope, World
from wfsl.composing.recipes import AT_HAND, PlannedStep, Source
from wfsl.model.sites import ENGINE, cost_of_moving
from wfsl.values import Value, Values


def is_live(instance: Instance) -> bool:
    return bool(instance.composition) and not (instance.is_closed or instance.fault) and instance.results is None


def steer(world: World, instance: Instance) -> None:
    composition, composer = instance.composition, instance.parent
    if not (composition and composer and is_live(instance)) or composition.is_devising:
        return
    recipe = composition.recipes.get(composition.branch)
    if recipe is None or not exclusions.can_follow(world, composition, recipe):
        composition.is_devising, composer.pending = True, post(world, Step.DEVISE, composer)
        return
    try:
        if exclusions.still_needed(composition, recipe):
            _staff(world, instance, composition)
        else:
            _deliver(world, instance, composition, recipe.outputs)
    except Faulty as faulty:
        lifecycle.doom(world, instance, faulty.fault)


def settle(world: World, composition: Composition, step: Activation) -> bool:
    """Charges for a step that has ended, and keeps its result. True unless it has failed."""
    posting = step.posting
    assert posting
    if step.has_started and not posting.is_reused:
        moves = sum(_moving(world, composition, source, posting.site) for source in posting.step.inputs.values())
        world.charge(posting.site, posting.step.cost + moves)
    if step.state in step.task.shape.failure:
        return False
    composition.running.remove(step)
    if step.state in step.task.shape.success:
        posting.outputs = step.outputs
        composition.results.setdefault(posting.step.key, posting)
    return True


def withdraw(world: World, composition: Composition, step: Activation) -> None:
    composition.running.remove(step)
    if step.doing != Doing.ENDED:
        lifecycle.cancel(world, step)


def relies_on(composition: Composition, site: str) -> bool:
    recipe = composition.recipes.get(composition.branch)
    postings = filter(None, (step.posting for step in composition.running))
    actual = {posting.step.key: posting.site for posting in postings if posting.branch == composition.branch}
    needed = exclusions.still_needed(composition, recipe) if recipe else []
    return any(actual.get(step.key, step.site) == site for step in needed)


def _staff(world: World, instance: Instance, composition: Composition) -> None:
    """A branch that is kept running shares a step with the plan in force, unless it must do without that one's site."""
    assert instance.parent and instance.parent.task.goal
    branches = instance.parent.task.goal.branches
    standby = [name for name, one in branches.items() if one.is_kept_running and name not in composition.fired]
    claimed: list[Activation] = []
    for name in (composition.branch, *standby):
        recipe = composition.recipes.get(name)
        if recipe is None or not exclusions.can_follow(world, composition, recipe):
            continue
        without = tuple(dict.fromkeys(recipe.without + composition.without))
        barred = placing.sites_in(world, without)
        for step in exclusions.still_needed(composition, recipe):
            posting, worker = Posting(step, name, without, step.site), _worker(composition, step, barred)
            if worker is None and _is_ready(composition, step):
                given = _values(instance, composition, step.inputs)
                starting.enable(world, instance.flow.tasks[step.task], Scope(instance), given, posting)
                claimed.append(composition.running[-1])
            elif worker and worker not in claimed:
                _repost(world, worker, posting)
                claimed.append(worker)
    for spare in [one for one in composition.running if one not in claimed and one.doing != Doing.ENDED]:
        withdraw(world, composition, spare)


def _worker(composition: Composition, step: PlannedStep, barred: set[str]) -> Activation | None:
    alike = (one for one in composition.running if one.posting and one.posting.step.key == step.key)
    return next((one for one in alike if one.posting and one.posting.site not in barred), None)


def _is_ready(composition: Composition, step: PlannedStep) -> bool:
    return all(source.step == AT_HAND or source.step in composition.results for source in step.inputs.values())


def _repost(world: World, worker: Activation, new: Posting) -> None:
    posting = worker.posting
    assert posting
    posting.branch, posting.without = new.branch, new.without
    if not new.step.is_kept and (worker.lane or not worker.has_started):
        posting.step, posting.site = new.step, new.site
        placing.requeue(world, worker)


def _deliver(world: World, instance: Instance, composition: Composition, outputs: dict[str, Source]) -> None:
    instance.results = _values(instance, composition, outputs)
    for source in outputs.values():
        if result := composition.results.get(source.step):
            world.charge(result.site, 0 if result.is_reused else _moving(world, composition, source, ENGINE))
    for spare in list(composition.running):
        withdraw(world, composition, spare)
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
            raise Faulty(Fault("output", f"`{result.step.task}` did not give `{source.output}`; does it lack `gives`?"))
        values[name], origins[name] = outputs[source.output], [["output", result.activation, source.output]]
    return values | {lineage.GIVEN: origins}


def _moving(world: World, composition: Composition, source: Source, target: str) -> float:
    result = composition.results.get(source.step)
    return cost_of_moving(result.step.size, result.site, target, world.policy.sites) if result else 0
