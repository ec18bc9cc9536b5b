"""A composed task asks for its plans, takes them up, and changes to a branch when that is called for."""

from dataclasses import replace

from wfexec.kernel import alerts, exclusions, instances, lifecycle, placing, router, steering
from wfexec.kernel.agenda import Step, call_off
from wfexec.kernel.attempts import passed_inputs
from wfexec.kernel.messages import Devise, Devised, Fault, Faulty
from wfexec.kernel.plan import GoalPlan
from wfexec.kernel.state import Activation, Appointment, Composition, Doing, Scope, World
from wfsl.composing.goals import with_facts
from wfsl.composing.recipes import Goal, Recipe, Situation
from wfsl.model.declarations import Contingency
from wfsl.values import Values


def goal_in(plan: GoalPlan, scope: Scope, place: str) -> Goal:
    """An input that is `none` is not at hand, and a fact that is `none` is not stated. May raise `Faulty`."""
    facts: dict[str, Values] = {}
    for subject, name, evaluate in plan.facts:
        if (value := evaluate(scope)) is not None:
            facts.setdefault(subject, {})[name] = value
    have = tuple(port for port in plan.ports.have if scope.local.get(port.name, ...) is not None)
    return with_facts(replace(plan.ports, have=have), facts, place)


def begin(world: World, composer: Activation) -> None:
    """Results are kept only as long as the inputs stay the same."""
    assert composer.task.goal and world.policy.library
    try:
        goal = goal_in(composer.task.goal, composer.scope, placing.place_of(world, composer))
    except Faulty as faulty:
        router.detour(world, composer, faulty.fault)
        return
    inputs = passed_inputs(composer)
    composition = composer.composition = composer.composition or Composition(goal, inputs)
    if (composition.inputs, composition.goal.have) != (inputs, goal.have):
        composition.results = {}
    composition.goal, composition.inputs, composition.running = goal, inputs, []
    instances.open_inside(world, composer, world.policy.library).composition = composition
    devise(world, composer)


def devise(world: World, composer: Activation) -> None:
    composition, instance = composer.composition, composer.child
    if not (composition and instance and steering.is_live(instance)):
        return
    world.composers[composer], composition.is_devising = None, True
    for branch in _unfired(composer):
        if cause := _standing_alert(world, composer, branch):
            _switch(world, composer, branch, cause, is_reported=True)
    now = _situation(world, composition, composition.without)
    situations = {composition.branch: now} | {
        branch.name: _situation(world, composition, (*now.without, *_feared(branch)), branch)
        for branch in _unfired(composer)
    }
    call_off(world, composer.pending)
    key, composer.pending = world.next_serial(), Appointment(Step.DEVISE, composer)
    world.inquiries[key] = composer, "", composer.pending
    world.effects.append(Devise(key, composition.goal, situations))


def take(world: World, answer: Devised) -> None:
    inquiry = world.inquiries.pop(answer.key, None)
    if inquiry is None or inquiry[2].subject is None:
        return
    composer, composition, instance = inquiry[0], inquiry[0].composition, inquiry[0].child
    assert composition and instance and world.policy.library
    composer.pending, composition.is_devising, instance.flow = None, False, world.policy.library
    composition.recipes = {name: Recipe.from_json(plan) for name, plan in answer.plans.items()}
    composition.hopeless = tuple(answer.lacks)
    for site, reason in answer.down.items():
        world.caution(f"`{composer.path}` is planned without the site `{site}`, which is down: {reason}")
    if composition.branch in answer.lacks:
        message = answer.lacks[composition.branch] + f". Before that, {composition.reason}" * bool(composition.reason)
        lifecycle.doom(world, instance, Fault("no_plan", message))
        return
    for name, lack in answer.lacks.items():
        world.caution(f"the branch `{name}` of `{composer.path}` could not be planned: {lack}")
    for name, plan in answer.plans.items():
        _announce(world, composer, composition, name, plan)
    steering.steer(world, instance)


def reconsider(world: World) -> None:
    """A new policy may have other sites, terms and tasks."""
    for composer in list(world.composers):
        if composer.composition and composer.child and steering.is_live(composer.child):
            composer.composition.reason = "the policy changed"
            devise(world, composer)


def step_ended(world: World, step: Activation) -> None:
    instance, posting = step.instance, step.posting
    composition, composer = instance.composition, instance.parent
    assert composition and composer and posting
    if instance.is_closed or step not in composition.running:
        return
    if steering.settle(world, composition, step) or not step.fault:
        steering.steer(world, instance)
        return
    site, cause = exclusions.site_to_blame(world, step), f"`{step.task.name}` failed: {step.fault.message}"
    foreseen = _branch_for(world, composer, step.task.name, site)
    if posting.branch != composition.branch:
        composition.recipes.pop(posting.branch, None)
        world.caution(f"the branch `{posting.branch}` of `{composer.path}` is no longer kept running: {cause}")
    elif foreseen:
        _switch(world, composer, foreseen, cause)
    elif posting.gives_way:
        exclusions.blame(world, composition, site or step.task.name)
        composition.reason = cause
        composition.recipes.pop(composition.branch, None)
    else:
        composition.culprit = composition.culprit or site or step.task.name
        call_off(world, composer.pending)
        instance.failed += (step,)
        lifecycle.doom(world, instance, step.fault, can_resume=not step.is_unformed)
        return
    composition.running.remove(step)
    lifecycle.cancel_inside(world, step)
    steering.steer(world, instance)


def alerted(world: World, subject: tuple[Activation, str, str]) -> None:
    composer, kind, name = subject
    composition = composer.composition
    if composition is None or composer.doing == Doing.ENDED:
        return
    assert composer.task.goal
    if kind == alerts.SITE:
        if not (steering.relies_on(composition, name) and (foreseen := _branch_for(world, composer, "", name))):
            return
        _switch(world, composer, foreseen, f"the site `{name}` is down")
    else:
        news = [one for one in composer.task.goal.branches.values() if _alert_of(one) == (kind, name)]
        if not (news := [branch for branch in news if branch.name not in composer.alerts]):
            return
        for branch in news:
            _switch(world, composer, branch, _alert_in_words(kind, name), is_reported=True)
    if composition.is_devising:
        devise(world, composer)
    elif composer.child:
        steering.steer(world, composer.child)


def _switch(world: World, composer: Activation, branch: Contingency, cause: str, is_reported: bool = False) -> None:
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
        exclusions.exclude(composition, *_feared(branch))
        for step in exclusions.distrust(world, composition, _feared(branch)):
            steering.withdraw(world, composition, step)
    else:
        exclusions.blame(world, composition, *(name for name in _feared(branch) if name not in composition.without))
    # It was planned before this work was done, so a shorter way may be open now.
    recipe = composition.recipes.get(composition.branch)
    in_hand = {step.key for step in _situation(world, composition, composition.without).kept}
    if recipe and not in_hand <= {step.key for step in recipe.steps}:
        del composition.recipes[composition.branch]


def _branch_for(world: World, composer: Activation, task: str, site: str | None) -> Contingency | None:
    """The first that has foreseen this failure and has a plan."""
    assert composer.composition
    for branch in _unfired(composer):
        feared, has_plan = _feared(branch), branch.name not in composer.composition.hopeless
        if has_plan and (
            site in placing.sites_in(world, feared) or (task and exclusions.is_excluded(world, task, feared))
        ):
            return branch
    return None


def _announce(world: World, composer: Activation, composition: Composition, branch: str, plan: Values) -> None:
    is_in_force, recipe = branch == composition.branch, composition.recipes[branch]
    data = {"path": composer.address, "branch": branch, "is_in_force": is_in_force, "plan": plan}
    composer.record("plan", data | ({"reason": composition.reason} if is_in_force and composition.reason else {}))
    for doubt in recipe.doubts:
        world.caution(f"in the plan of `{composer.path}`, {doubt}")
    if not recipe.is_proven:
        world.caution(f"a plan of `{composer.path}` is the best that was found in time, and not proven the cheapest")


def _situation(
    world: World, composition: Composition, without: tuple[str, ...], branch: Contingency | None = None
) -> Situation:
    """Steps that are done or under way cost nothing more."""
    barred = placing.sites_in(world, without) | world.down.keys()
    under_way = [one.posting for one in composition.running if one.posting and _is_under_way(one)]
    trusted = replace(composition, results=dict(composition.results))
    tainted = exclusions.distrust(world, trusted, _feared(branch)) if branch else []
    kept = [
        posting
        for posting in under_way
        if posting.site not in barred
        and not exclusions.is_excluded(world, posting.step.task, without)
        and all(one.posting is not posting for one in tainted)
    ]
    steps = {one.step.key: replace(one.step, site=one.site) for one in (*kept, *trusted.results.values())}
    return Situation(without, tuple(world.down), placing.lapsed(world), tuple(steps.values()))


def _is_under_way(step: Activation) -> bool:
    return step.has_started and not (step.lane or step.fault)


def _unfired(composer: Activation) -> list[Contingency]:
    assert composer.task.goal and composer.composition
    return [branch for name, branch in composer.task.goal.branches.items() if name not in composer.composition.fired]


def _feared(branch: Contingency) -> tuple[str, ...]:
    return tuple(one.name for one in branch.without)


def _alert_of(branch: Contingency) -> tuple[str, str] | None:
    if branch.monitor:
        return alerts.MONITOR, branch.monitor.name
    return None if branch.signal is None else (alerts.SIGNAL, branch.signal)


def _standing_alert(world: World, composer: Activation, branch: Contingency) -> str | None:
    """One from before this composition. A branch only overhears a signal, which stays for whoever takes it."""
    if (alert := _alert_of(branch)) is None:
        return None
    kind, name = alert
    watch = world.watches.get(name) if kind == alerts.MONITOR else None
    holds = (
        watch.readings.get("active") if watch else kind == alerts.SIGNAL and composer.instance.case.mailbox.get(name)
    )
    return _alert_in_words(kind, name) if holds or branch.name in composer.alerts else None


def _alert_in_words(kind: str, name: str) -> str:
    return f'the signal "{name}" came' if kind == alerts.SIGNAL else f"the monitor `{name}` reported it"
