"""The router. A request follows its slip, a fault detours to the planner, and the remedy becomes the new slip.

A task's own slip is its operation and then its validators. Its return address is the activation, whose rules hear
nothing until a result has passed them all or no remedy is left. The router knows nothing of any task's business.
"""

from collections.abc import Callable
from dataclasses import replace

from wfexec.kernel import exclusions, lifecycle, placing, planners, pledges, questions
from wfexec.kernel.agenda import Step, post, post_at, post_first
from wfexec.kernel.expressions import Absent
from wfexec.kernel.messages import ANOTHER_PLAN, STAND_IN, Fault, Faulty, Phase
from wfexec.kernel.plan import Care, RemedyPlan, StepPlan
from wfexec.kernel.planners import SITE
from wfexec.kernel.state import Activation, Doing, Repair, Slip, World
from wfsl.model.faults import IN_DOUBT
from wfsl.model.sites import THREADS
from wfsl.model.structures import COMMITTED, PREPARED
from wfsl.values import Values

_MISTAKES = ("expression", "output")


def detour(world: World, activation: Activation, fault: Fault) -> None:
    """Every fault of an operation, a validator or a queue comes here."""
    if activation.heading in activation.task.shape.failure:
        lifecycle.fail(world, activation, fault)
        return
    lifecycle.interrupt(world, activation)
    lifecycle.release_slot(activation)
    if activation.is_committing and not activation.heading:  # to do the work again might be to do it twice
        fault = pledges.in_doubt(activation, fault)
    repair = planners.repair_of(activation)
    repair.has_result = False
    fault = repair.fault = _noted(world, activation, repair, fault)
    repair.not_before, repair.broken, repair.kinds = (
        world.now + (fault.retry_after or 0),
        (),
        (*repair.kinds, fault.kind),
    )
    repair.lessons.pop(fault.kind, None)
    if repair.slip:
        _close_slip(activation, repair, {"result": "failed", "fault": fault.to_json()})
    activation.record(
        "fault", {"fault": fault.to_json(), "path": activation.address, "title": activation.task.ward.title}
    )
    activation.wanted = None
    activation.set_doing(Doing.WORKING)
    if activation.pledges and not activation.pledges[-1].is_accepted:
        pledges.abort_last(world, activation, then=Step.PLAN)
    else:
        activation.pending = post_first(world, Step.PLAN, activation)


def _noted(world: World, activation: Activation, repair: Repair, fault: Fault) -> Fault:
    """A fault is stamped and counted where it begins, and passes the workflows around it unchanged."""
    if fault.task in (None, activation.path):
        counts, name = world.fault_counts.setdefault(fault.kind, {}), activation.task.name
        counts[name] = counts.get(name, 0) + 1
    activation.is_stream = False
    if world.ledger and fault.kind in _MISTAKES and activation.stand_in and fault.site != STAND_IN:
        world.ledger.mistake = world.ledger.mistake or replace(fault, task=fault.task or activation.path)
    if launch := activation.launch:
        repair.folders, activation.launch = (launch.folder, *repair.folders), None
        fault = replace(fault, site=launch.site)
    return fault if fault.task else replace(fault, task=activation.path or None, attempt=repair.retries + 1)


def plan(world: World, activation: Activation) -> None:
    repair, fault = planners.repair_of(activation), _fault_of(activation)
    # Rules have been told that it is prepared, which a new attempt would make untrue for a while.
    has_broken_its_word = activation.performing and activation.state == PREPARED and not pledges.is_bound(activation)
    has_outlived_its_case = activation.instance.case.number not in world.cases  # it was past its commit gate
    verdicts = (
        [] if has_broken_its_word or has_outlived_its_case else planners.consider(world, activation, repair, fault)
    )
    for remedy, objection in verdicts:
        if objection:
            activation.record("remedy", {"remedy": remedy.text, "place": remedy.place, "objection": objection})
        else:
            _take(world, activation, repair, remedy)
            return
    give_up(world, activation)


def _take(world: World, activation: Activation, repair: Repair, remedy: RemedyPlan) -> None:
    use = repair.uses[remedy.key] = repair.uses.get(remedy.key, 0) + 1
    repair.slip = Slip(world.policy, remedy.key, repair.changes)
    checks = (*activation.task.checks, *world.policy.care_of(activation.task).checks)
    slip = [*(step.text for step in remedy.steps), *(f"check {check.name}" for check in checks)]
    data = {"remedy": remedy.text, "place": remedy.place, "use": use, "budget": remedy.budget, "slip": slip}
    activation.record("remedy", data, Phase.REPAIRING)
    activation.pending = post(world, Step.FOLLOW, activation)


def give_up(world: World, activation: Activation) -> None:
    """The fault goes back to the requester as it is, unless the task has been told to commit."""
    repair, fault = planners.repair_of(activation), _fault_of(activation)
    if activation.heading == COMMITTED and pledges.must_commit(activation):
        world.caution(f"the commit of `{activation.path}` is tried until it holds: {fault.message}")
        repair.retries += 1
        activation.pending = post_at(world, world.now + pledges.pause_after(repair.retries), Step.WORK, activation)
    elif pledges.is_bound(activation):
        lifecycle.stall(world, activation, pledges.in_doubt(activation, fault))
    elif fault.kind == IN_DOUBT and not activation.child:
        lifecycle.stall(world, activation, fault)
    else:
        if repair.uses:
            activation.record("outcome", {"result": "unrecoverable", "fault": fault.to_json()})
        lifecycle.fail(world, activation, fault)


def follow(world: World, activation: Activation) -> None:
    """Takes the slip's next step."""
    _, slip, care = _in_hand(activation)
    step = care.remedies[slip.remedy].steps[slip.position]
    try:
        details = _STEPS[step.kind](world, activation, step)
    except Faulty as faulty:
        if step.kind != "move" and not isinstance(faulty, Absent):
            world.caution(f"the remedy at {care.remedies[slip.remedy].place} went wrong: {faulty.fault.message}")
        activation.record("step", {"step": step.text, "position": slip.position})
        _abandon(world, activation, faulty.fault)
    else:
        activation.record("step", {"step": step.text, "position": slip.position, **details})
        slip.position += 1


def errand_over(world: World, subject: tuple[Activation, Values | Fault]) -> None:
    """What a `run` or `use` step sent for has come back."""
    activation, result = subject
    lifecycle.cancel_inside(world, activation)
    if isinstance(result, Fault):
        while activation.pledges and not activation.pledges[-1].is_accepted:
            pledges.abort_last(world, activation)
        _abandon(world, activation, result)
    elif _in_hand(activation)[1].source:
        activation.pending = post(world, Step.CONCLUDE, (activation, result))
    else:
        activation.pending = post(world, Step.FOLLOW, activation)


def cured(world: World, activation: Activation, repair: Repair) -> None:
    """A result has passed every validator."""
    source = repair.slip.source if repair.slip else None
    data: Values = {"result": "cured", "path": activation.address, "faults": list(repair.kinds), "source": source}
    data |= {"altered": planners.altered(activation)}
    if not source and (lessons := {name: repair.changes[name] for some in repair.lessons.values() for name in some}):
        title = activation.task.ward.title
        world.lessons[title] = world.lessons.get(title, {}) | {n: (repair.given.get(n), v) for n, v in lessons.items()}
        data |= {"remembered": [name.removeprefix("@") for name in lessons]}
    _close_slip(activation, repair, data, Phase.EXECUTING)
    repair.fault, repair.has_result, repair.kinds, repair.lessons = None, False, (), {}


def retry(world: World, activation: Activation) -> None:
    """A composed task starts anew."""
    activation.composition = None
    _go_again(world, activation)


def _go_again(world: World, activation: Activation) -> None:
    repair, slip, _ = _in_hand(activation)
    fault = _fault_of(activation)
    if slip.remembers:
        repair.lessons[fault.kind] = [name for name, value in repair.changes.items() if slip.before.get(name) != value]
    lifecycle.cancel_inside(world, activation)
    repair.retries += 1
    activation.is_committing = slip.has_asked = False
    step = Step.WORK if activation.has_started else Step.RESTART
    is_early = repair.not_before > world.now
    activation.pending = (
        post_at(world, repair.not_before, step, activation) if is_early else post(world, step, activation)
    )


def close_without_result(activation: Activation, reason: str) -> None:
    _close_slip(activation, planners.repair_of(activation), {"result": "abandoned", "reason": reason})


def reconsider(world: World, activation: Activation) -> None:
    """An edit of the policy may offer a remedy for a fault that a person has been asked about."""
    repair, slip, before = _in_hand(activation)
    fault = _fault_of(activation)
    remedies = world.policy.care_of(activation.task).remedies.values()
    budgets = {key: remedy.budget for key, remedy in before.remedies.items()}
    if any(planners.is_for(remedy, fault) and remedy.budget > budgets.get(remedy.key, 0) for remedy in remedies):
        lifecycle.interrupt(world, activation)
        activation.set_doing(Doing.WORKING)
        repair.uses[slip.remedy] -= 1
        planners.apply(world, activation, slip.before)
        close_without_result(activation, "the policy has changed")
        activation.pending = post(world, Step.PLAN, activation)


def _in_hand(activation: Activation) -> tuple[Repair, Slip, Care]:
    repair = activation.repair
    assert repair and repair.slip
    return repair, repair.slip, repair.slip.policy.care_of(activation.task)


def _fault_of(activation: Activation) -> Fault:
    assert activation.repair and activation.repair.fault
    return activation.repair.fault


def _close_slip(activation: Activation, repair: Repair, data: Values, phase: str | None = None) -> None:
    activation.record("outcome", data, phase)
    repair.slip = None


def _abandon(world: World, activation: Activation, cause: Fault) -> None:
    """The remedy cannot be carried out, so what it set is undone and the next one is tried."""
    repair, slip, _ = _in_hand(activation)
    planners.apply(world, activation, slip.before)
    repair.broken += (slip.remedy,)
    close_without_result(activation, f"`{cause.task}` failed: {cause.message}" if cause.task else cause.message)
    activation.pending = post(world, Step.PLAN, activation)


# ---- The steps. Each gives what the journal says of it.


def _set(world: World, activation: Activation, step: StepPlan) -> Values:
    repair, _, care = _in_hand(activation)
    scope, values = planners.scope_of(world, activation, care), {}
    for name, evaluate in step.assignments:
        scope.local[name] = values[name] = planners.conformed(care, name, evaluate(scope), step.folder)
    planners.apply(world, activation, repair.changes | values)
    activation.pending = post(world, Step.FOLLOW, activation)
    return {"values": values}


def _remember(world: World, activation: Activation, _: StepPlan) -> Values:
    _in_hand(activation)[1].remembers = True
    activation.pending = post(world, Step.FOLLOW, activation)
    return {}


def _wait(world: World, activation: Activation, step: StepPlan) -> Values:
    assert step.value
    until = world.after(step.value(planners.scope_of(world, activation, _in_hand(activation)[2])))
    activation.pending = post_at(world, until, Step.FOLLOW, activation)
    return {"until": until}


def _move(world: World, activation: Activation, step: StepPlan) -> Values:
    """With no target, to the next live site; but never to threads, where a crash takes the engine down."""
    repair = planners.repair_of(activation)
    sites = [name for name, site in world.policy.sites.items() if site.kind != THREADS]
    place, faulted_at = placing.place_of(world, activation), _fault_of(activation).site
    here = faulted_at if faulted_at in placing.members_of(world, place) else place
    after = sites.index(here) + 1 if here in sites else 0
    others = (
        other for other in (*sites[after:], *sites) if other != here and placing.has_refuge(world, activation, other)
    )
    site = step.target or next(others, None)
    if site is None:
        raise Faulty(Fault("rejected", "there is no other site to move to"))
    planners.apply(world, activation, repair.changes | {SITE: site})
    activation.pending = post(world, Step.FOLLOW, activation)
    return {"site": site}


def _send_for(world: World, activation: Activation, step: StepPlan) -> Values:
    _, slip, care = _in_hand(activation)
    scope = planners.scope_of(world, activation, care)
    inputs = {name: evaluate(scope) for name, evaluate in step.assignments}
    slip.has_run, slip.source = True, step.target if step.kind == "use" else None
    lifecycle.cancel_inside(world, activation)
    errand = activation, slip.policy.errands[step.target], inputs, Step.ERRAND_OVER
    activation.pending = post(world, Step.SEND_FOR, errand)
    return {"values": inputs} if inputs else {}


def _retry(world: World, activation: Activation, _: StepPlan) -> Values:
    repair, slip, care = _in_hand(activation)
    fault = _fault_of(activation)
    task = activation.task
    asks_a_service = any(
        operation.kind in ("sql", "http", "human", "wait signal") for operation in task.operations.values()
    )
    is_identical = repair.given | repair.changes == repair.given | slip.before
    is_of_a_check = any(check.name == fault.kind for check in (*task.checks, *care.checks))
    if is_of_a_check and is_identical and not (slip.has_run or task.carry or asks_a_service):
        place = care.remedies[slip.remedy].place
        world.caution(
            f"the remedy at {place} repeats an identical attempt of `{activation.path}` after `{fault.kind}` failed"
        )
    retry(world, activation)
    return {"until": repair.not_before} if repair.not_before > world.now else {}


def _replan(world: World, activation: Activation, _: StepPlan) -> Values:
    """A step gives way, and leaves the planning to the composed task around it."""
    fault = _fault_of(activation)
    if composition := activation.composition:
        without = exclusions.after_fault(world, composition, fault)
        _go_again(world, activation)
        _in_hand(activation)[1].source = ANOTHER_PLAN
        return {"without": list(without)}
    if activation.task.goal:  # it failed before it had a plan
        _go_again(world, activation)
    elif posting := placing.posting_of(activation):
        posting.gives_way = True
        activation.pending = post(world, Step.GIVE_WAY, activation)
    return {}


def give_way(world: World, activation: Activation) -> None:
    close_without_result(activation, "the plan is made again without it")
    lifecycle.fail(world, activation, _fault_of(activation))


def _ask(world: World, activation: Activation, step: StepPlan) -> Values:
    _, slip, care = _in_hand(activation)
    slip.has_asked = True
    fault = _fault_of(activation)
    now = activation.scope.local | planners.allowances(activation, care)
    changeable = {name: plan.type.to_json() for name in now if (plan := care.settable.get(name))}
    details = {"fault": fault.to_json(), "changeable": changeable, "inputs": now}
    questions.put(world, activation, f"It failed ({fault.kind}): {fault.message}", details)
    return {}


_STEPS: dict[str, Callable[[World, Activation, StepPlan], Values]] = {
    "set": _set,
    "remember": _remember,
    "wait": _wait,
    "move": _move,
    "run": _send_for,
    "use": _send_for,
    "retry": _retry,
    "ask": _ask,
    "replan": _replan,
}
