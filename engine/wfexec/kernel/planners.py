"""Chooses the remedy for a fault, and keeps what remedies change."""

from wfexec.kernel import placing, quantities
from wfexec.kernel.expressions import Absent
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.plan import Care, RemedyPlan
from wfexec.kernel.starting import checked
from wfexec.kernel.state import Activation, Doing, Repair, Scope, World
from wfsl import limits
from wfsl.model.faults import ANY_FAULT, IN_DOUBT
from wfsl.values import BadValue, Values

SITE = "@site"  # among the changes; no input can have this name
_ALLOWED = {"memory": quantities.size, "cores": quantities.count, "timeout": quantities.duration}


def is_for(remedy: RemedyPlan, fault: Fault) -> bool:
    return fault.kind in remedy.kinds or (ANY_FAULT in remedy.kinds and fault.kind != IN_DOUBT)


def consider(world: World, activation: Activation, repair: Repair, fault: Fault) -> list[tuple[RemedyPlan, str]]:
    """Each remedy for this kind of fault with the reason against it, up to the first that has none."""
    care, verdicts = world.policy.care_of(activation.task), []
    for remedy in care.remedies.values():
        if is_for(remedy, fault) and remedy.key not in repair.broken:
            verdicts.append((remedy, objection := _objection(world, activation, care, remedy, repair)))
            if not objection:
                break
    return verdicts


def _objection(world: World, activation: Activation, care: Care, remedy: RemedyPlan, repair: Repair) -> str:
    if repair.uses.get(remedy.key, 0) >= remedy.budget:
        return f"its budget of {remedy.budget} is spent"
    has_ended = activation.instance.is_closed or (activation.whole and activation.whole.doing == Doing.ENDED)
    if has_ended and any(step.kind == "ask" for step in remedy.steps):
        return "its workflow has ended, so nobody would be asked"
    if any(step.kind == "replan" for step in remedy.steps):
        if not (activation.task.goal or placing.posting_of(activation)):
            return "it is neither a composed task nor a step of one"
        if activation.is_committing or (repair.fault and repair.fault.kind == IN_DOUBT):
            return "its work may have been committed"
    is_deepest = activation.instance.repair_depth >= limits.REPAIR_DEPTH
    if is_deepest and any(step.kind in ("run", "use") for step in remedy.steps):
        return f"repairs of repairs nest at most {limits.REPAIR_DEPTH} deep"
    try:
        holds = remedy.condition is None or remedy.condition(scope_of(world, activation, care))
    except Absent as absent:
        return absent.fault.message
    except Faulty as faulty:
        world.caution(f"the remedy at {remedy.place} was passed over: {faulty.fault.message}")
        return faulty.fault.message
    return "" if holds else "its condition is false"


def scope_of(world: World, activation: Activation, care: Care) -> Scope:
    """What a planner's expressions read."""
    local = readings(world) | allowances(activation, care)
    local = {name: value for name, value in local.items() if name in care.readable} | activation.scope.local
    if (repair := activation.repair) and repair.fault:
        local["fault"] = repair.fault.to_json() | {"attempt": repair.retries + 1}
    return activation.scope.with_local(local)


def readings(world: World) -> Values:
    return {name: watch.readings for name, watch in world.watches.items()}


def allowances(activation: Activation, care: Care) -> Values:
    """Those that the task has. One that cannot be evaluated has faulted already, and may be about to be replaced."""
    found = {}
    for name in care.allowances & activation.task.settings.keys():
        try:
            found[name] = activation.task.settings[name](activation.scope)
        except Faulty:
            continue
    return found | (activation.repair.allowances if activation.repair else {})


def conformed(care: Care, name: str, value: object, folder: str) -> object:
    value = checked(care.settable[name], value, folder)
    try:
        return _ALLOWED[name](value) if name in care.allowances else value
    except BadValue as error:
        raise Faulty(Fault("expression", f"`{name}`: {error}")) from None


def repair_of(activation: Activation) -> Repair:
    if activation.repair is None:
        activation.repair = Repair(activation.scope.local)
    return activation.repair


def apply(world: World, activation: Activation, changes: Values) -> None:
    """These replace all earlier changes."""
    repair, allowed = repair_of(activation), world.policy.care_of(activation.task).allowances
    repair.changes, repair.site = changes, changes.get(SITE)
    repair.allowances = {name: value for name, value in changes.items() if name in allowed}
    inputs = {name: value for name, value in changes.items() if name not in allowed and name != SITE}
    activation.scope = activation.scope.with_local(repair.given | inputs)


def altered(activation: Activation) -> Values:
    """The inputs that are no longer as they were given."""
    given, now = activation.repair.given if activation.repair else {}, activation.scope.local
    return {name: {"from": value, "to": now[name]} for name, value in given.items() if now[name] != value}


def recall(world: World, activation: Activation) -> None:
    """Gives an activation that is about to start what earlier cures of its task have taught.

    An input that is given otherwise than it was then, as each item of a `for each` is, makes another request.
    """
    given, lessons = activation.scope.local, world.lessons.get(activation.task.ward.title, {})
    changes = {name: new for name, (old, new) in lessons.items() if given.get(name) == old}
    if changes and activation.repair is None:
        apply(world, activation, changes)
        shown = {name.removeprefix("@"): value for name, value in changes.items()}
        data = {"result": "remembered", "path": activation.address, "changes": shown, "altered": altered(activation)}
        activation.record("outcome", data)
