"""Draws arrows: between tasks, out of choices, into joins."""

from dataclasses import dataclass, replace
from math import inf

from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Origin
from wfsl.edit.rule_specs import SEVERAL, BranchSpec, RuleSpec, TargetSpec, TriggerSpec, joined, leaf, plain_rule
from wfsl.edit.specs import Pair, TaskSpec
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit
from wfsl.model.rules import ENDINGS, InState, leaves

End = str | Origin  # a task or a terminal by its name, or a gate or a signal by its place in a rule
JOINS = {"all": "and", "any": "or", "taken": "some of"}
_FIRST_DELAY = "10 min"
_JOIN_GAP = 180  # from the centre of a card to a gate beside it


@dataclass(frozen=True, slots=True)
class Link:
    """`stroke` is `plain`, `failure`, `delay` or `cancel`. `join` tells how it meets arrows that are in already."""

    stroke: str = "plain"
    join: str = "any"


def connect(wiring: Wiring, source: End, target: End, link: Link = Link()) -> None:
    if source in ENDINGS:
        raise BadEdit(f"nothing comes after `{source}`; begin the arrow at a task")
    if target == "start":
        raise BadEdit("nothing comes before `start`; draw the arrow the other way")
    if link.stroke == "cancel" and (isinstance(target, Origin) or target in ENDINGS):
        raise BadEdit("only a task can be cancelled; end the arrow at one")
    if isinstance(source, Origin) and link.stroke in ("failure", "cancel") and source.path is None:
        raise BadEdit("a choice has only plain and delayed branches; pick one of those pens under the palette")
    joins = link.join != "any" and isinstance(target, str) and link.stroke != "cancel"
    if (joins or isinstance(target, Origin)) and (link.stroke == "delay" or _is_choice(source)):
        # A gate takes only states, so a branch or a delay reaches it through a task that does nothing.
        step = _add_passage(wiring, _position(wiring, source), _position(wiring, target))
        connect(wiring, source, step, Link(link.stroke))
        connect(wiring, step, target, Link(join=link.join))
    elif isinstance(target, Origin):
        _feed(wiring, target, _trigger_at(wiring, source, link), link.join, source)
    elif joins:
        _join(wiring, target, _trigger_at(wiring, source, link), JOINS[link.join], source)
    else:
        _lead(wiring, source, target, link)


def arrivals(wiring: Wiring, target: str) -> list[tuple[int, int, int]]:
    """The rule, branch and place of each arrow that starts the target."""
    return [
        (index, number, place)
        for index, rule in wiring.rules_about([target]).items()
        for number, branch in enumerate(rule.branches if rule.verb == "enables" else ())
        for place, one in enumerate(branch.targets)
        if one.name == target and not one.state
    ]


def leads_to(wiring: Wiring, source: str, wanted: set[str]) -> bool:
    """Whether any wanted task can follow the source, or is it."""
    following: dict[str, set[str]] = {}
    for rule in wiring.workflow.rules:
        for part in leaves(rule.trigger) if rule.verb == "enables" else ():
            name = part.task.name if isinstance(part, InState) else "start"
            following.setdefault(name, set()).update(target.name for target in rule.targets)
    found = [source]
    for name in found:
        found += following.pop(name, ())
    return not wanted.isdisjoint(found)


def add_choice(wiring: Wiring, source: End, kind: str, at: Point | None, takes_over: Origin | None = None) -> None:
    """The arrow that it takes over becomes its `else`."""
    if source in ENDINGS:
        raise BadEdit(f"nothing comes after `{source}`; put the choice after a task")
    if _is_choice(source):
        raise BadEdit("a choice follows a task, not another choice; put a task between them")
    trigger, branches = _trigger_at(wiring, source, Link()), []
    if takes_over:
        rule = wiring.existing_rule(takes_over.rule)
        if takes_over.branch is None or not rule.is_plain:
            raise BadEdit("a choice can stand only on a plain arrow to a task; add it after a task instead")
        trigger, branches = rule.trigger, [BranchSpec((rule.branches[0].targets[takes_over.target or 0],), "else")]
        wiring.set_rule(takes_over.rule, without_target(rule, 0, takes_over.target or 0))
    choice = RuleSpec(trigger, tuple(branches), choice=kind, position=at)
    if takes_over and wiring.rule(takes_over.rule) is None:
        wiring.set_rule(takes_over.rule, choice)
    else:
        wiring.add_rule(choice)


def add_signal(wiring: Wiring, target: str, at: Point | None) -> None:
    if target == "start":
        raise BadEdit("nothing comes before `start`; put it after `start`")
    wiring.add_rule(plain_rule(TriggerSpec("signal", '"go"', position=at), TargetSpec(target)))


def insert(wiring: Wiring, task: str, arrow: Origin) -> None:
    """Puts a task between the two ends of an arrow."""
    rule = wiring.existing_rule(arrow.rule)
    if arrow.branch is None:
        before = rule.trigger.at(arrow.path or ())
        if before.kind == "once":
            raise BadEdit("`once` must stay next to its `and`; put the task on another arrow")
        wiring.set_rule(arrow.rule, rule.with_trigger(rule.trigger.with_part(arrow.path or (), leaf(task))))
        wiring.add_rule(plain_rule(before, TargetSpec(task)))
    elif rule.verb == "cancels":
        raise BadEdit("a task cannot stand on an arrow that cancels; put it on another arrow")
    else:
        wiring.set_rule(arrow.rule, with_target(rule, arrow.branch, arrow.target or 0, TargetSpec(task)))
        wiring.add_rule(plain_rule(leaf(task), rule.branches[arrow.branch].targets[arrow.target or 0]))


def isolate(wiring: Wiring, arrow: Origin) -> Origin:
    """Gives an arrow a rule or a branch of its own, so that a condition or a delay on it affects no other."""
    rule = wiring.existing_rule(arrow.rule)
    if arrow.branch is None or rule.choice or rule.trigger.kind != "leaf" or len(rule.targets) == 1:
        return arrow
    own = replace(rule.branches[0], targets=(rule.targets[arrow.target or 0],))
    wiring.set_rule(arrow.rule, without_target(rule, 0, arrow.target or 0))
    return Origin(wiring.add_rule(replace(rule, branches=(own,))), (), 0, 0)


def restyle(wiring: Wiring, arrow: Origin, stroke: str) -> None:
    arrow = isolate(wiring, arrow)
    rule = wiring.existing_rule(arrow.rule)
    tail = None if arrow.path is None else rule.trigger.at(arrow.path)
    if tail and wiring.has_task(tail.name) and tail.kind == "leaf":
        failure = _failure_of(wiring, tail.name)
        state = failure if stroke == "failure" else "" if tail.state == failure and stroke == "plain" else tail.state
        rule = rule.with_trigger(rule.trigger.with_part(arrow.path or (), leaf(tail.name, state))) or rule
    elif stroke == "failure":
        raise BadEdit("only a task can fail; choose an arrow that begins at one")
    if arrow.branch is not None:
        branch = rule.branches[arrow.branch]
        if stroke == "cancel":
            if rule.choice or any(target.name in ENDINGS for target in branch.targets):
                raise BadEdit("only a task can be cancelled, and not by a choice; draw an arrow of its own to the task")
            branch = replace(branch, targets=tuple(TargetSpec(target.name) for target in branch.targets))
        elif stroke == "plain":
            branch = replace(branch, delay="", time="")
        elif stroke == "delay" and not branch.delay:
            branch = replace(branch, delay="after", time=_FIRST_DELAY)
        rule = replace(rule.with_branch(arrow.branch, branch), verb="cancels" if stroke == "cancel" else "enables")
    elif stroke in ("delay", "cancel"):
        raise BadEdit("an arrow into a gate can neither wait nor cancel; change the one that leaves the gate")
    wiring.set_rule(arrow.rule, rule)


def with_target(rule: RuleSpec, branch: int, target: int, new: TargetSpec) -> RuleSpec | None:
    return rule.with_targets(lambda b, t, old: [new if (b, t) == (branch, target) else old])


def without_target(rule: RuleSpec, branch: int, target: int) -> RuleSpec | None:
    return rule.with_targets(lambda b, t, old: [] if (b, t) == (branch, target) else [old])


def _lead(wiring: Wiring, source: End, target: str, link: Link) -> None:
    branch = BranchSpec((TargetSpec(target),))
    if link.stroke == "delay":
        branch = replace(branch, delay="after", time=_FIRST_DELAY)
    if isinstance(source, Origin):
        rule = wiring.existing_rule(source.rule)
        if source.path is None:
            wiring.set_rule(source.rule, _with_new_branch(rule, branch))
            return
        if source.path == () and rule.is_plain and link.stroke == "plain":
            targets = tuple(dict.fromkeys((*rule.targets, TargetSpec(target))))
            wiring.set_rule(source.rule, rule.with_branch(0, BranchSpec(targets)))
            return
    new = RuleSpec(_trigger_at(wiring, source, link), (branch,), "cancels" if link.stroke == "cancel" else "enables")
    twins = (r for r in wiring.rules_about([target]).values() if r.is_plain and r.trigger == new.trigger)
    if not (new.is_plain and any(one.name == target and not one.state for rule in twins for one in rule.targets)):
        wiring.add_rule(new)


def _with_new_branch(rule: RuleSpec, branch: BranchSpec) -> RuleSpec:
    guards = [old.guard for old in rule.branches]
    if guards and "else" not in guards and rule.choice == "one":
        return replace(rule, branches=(*rule.branches, replace(branch, guard="else")))
    new = replace(branch, guard="chance", condition="0%") if "chance" in guards else replace(branch, guard="if")
    # It is never taken until its author has said when, unless it is the only one.
    new = replace(new, condition=new.condition or ("false" if guards else "true"))
    at = guards.index("else") if "else" in guards else len(guards)
    return replace(rule, branches=(*rule.branches[:at], new, *rule.branches[at:]))


def _feed(wiring: Wiring, gate: Origin, trigger: TriggerSpec, join: str, source: End) -> None:
    rule = wiring.existing_rule(gate.rule)
    old = rule.trigger.at(gate.path or ())
    if isinstance(source, Origin) and source.rule == gate.rule:
        raise BadEdit("these two gates are parts of one rule already; change it in the rule's form")
    if gate.path is None:
        new = joined(JOINS[join], old, trigger)
    elif old.kind == "signal":
        raise BadEdit("nothing comes before a signal; end the arrow at the task that follows it")
    elif old.kind in SEVERAL:
        new = replace(old, operands=tuple(dict.fromkeys((*old.operands, trigger))))
    else:
        new = replace(old, operands=(joined("or", old.operands[0], trigger),))
    wiring.set_rule(gate.rule, rule.with_trigger(rule.trigger.with_part(gate.path or (), new)))


def _join(wiring: Wiring, target: str, trigger: TriggerSpec, kind: str, source: End) -> None:
    """Arrows that loop back or that carry a failure stay apart: to wait for them would be to wait for ever."""
    triggers, home, spot = [], None, _room_for_gate(wiring, target, kind)
    arguments: dict[str, Pair] = {}
    for index, number, place in reversed(arrivals(wiring, target)):
        rule = wiring.existing_rule(index)
        is_failure = any(p.state and p.state == _failure_of(wiring, p.name) for _, p in rule.trigger.parts())
        if is_failure or (leads_to(wiring, target, rule.trigger.tasks) and target not in ENDINGS):
            continue
        arguments |= {pair.name: pair for pair in rule.branches[number].targets[place].arguments}
        if rule.is_plain:
            triggers.append(rule.trigger)
            wiring.set_rule(index, left := without_target(rule, number, place))
            home = home if left else index
        else:
            step = _add_passage(wiring, rule.position or _position(wiring, source), wiring.positions.get(target))
            wiring.set_rule(index, with_target(rule, number, place, TargetSpec(step)))
            triggers.append(leaf(step))
    gate = joined(kind, *reversed(triggers), trigger)
    gate = replace(gate, position=gate.position or spot)
    new = plain_rule(gate, TargetSpec(target, arguments=tuple(arguments.values())))
    wiring.add_rule(new) if home is None else wiring.set_rule(home, new)


def _room_for_gate(wiring: Wiring, target: str, kind: str) -> Point | None:
    is_there = any(wiring.existing_rule(index).trigger.kind == kind for index, *_ in arrivals(wiring, target))
    if is_there or (at := wiring.positions.get(target)) is None:
        return None
    spot = Point(at.x - _JOIN_GAP + 60 * (target in ENDINGS), at.y)
    crowding = [other.x for other in wiring.positions.values() if other.x < at.x and abs(other.y - at.y) < 200]
    width = max(0, max(crowding, default=-inf) + _JOIN_GAP - spot.x)
    wiring.make_room(at.x, width)
    return Point(spot.x + width, spot.y)


def _trigger_at(wiring: Wiring, source: End, link: Link) -> TriggerSpec:
    if link.stroke == "failure":
        if not (isinstance(source, str) and wiring.has_task(source)):
            raise BadEdit("only a task can fail; begin the arrow at one")
        return leaf(source, _failure_of(wiring, source))
    if isinstance(source, str):
        return leaf(source)
    part = wiring.existing_rule(source.rule).trigger.at(source.path or ())
    copy = (part.operands[0] if part.kind == "once" else part).mapped(lambda _, one: replace(one, position=None))
    return copy or part


def _failure_of(wiring: Wiring, name: str) -> str:
    task = wiring.tasks.get(name)
    return wiring.revision.program.define(task).structure.failure[0] if task else "failed"


def _is_choice(end: End) -> bool:
    return isinstance(end, Origin) and end.path is None


def _position(wiring: Wiring, end: End) -> Point | None:
    return wiring.positions.get(end) if isinstance(end, str) else wiring.existing_rule(end.rule).positions.get(end.path)


def _add_passage(wiring: Wiring, after: Point | None, before: Point | None) -> str:
    at = Point((after.x + before.x) // 2, max(after.y, before.y) + 120) if after and before else None
    return wiring.add_task(TaskSpec("go_on", '"Go on"'), at)
