"""Takes nodes and arrows out of a workflow, and mends the gap if asked to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from wfsl.diagram.graph import Diagram, Key, Origin
from wfsl.edit.rule_specs import Path, RuleSpec, TargetSpec, TriggerSpec, joined, leaf, plain_rule
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit


def remove(wiring: Wiring, diagram: Diagram, keys: Collection[Key]) -> None:
    """`start` stays, and so does an `end` while the workflow has no `stop`."""
    names = {key for key in keys if isinstance(key, str) and key.isidentifier()} - {"start"}
    parts: dict[int, set[Origin]] = defaultdict(set)
    for key in keys:
        if origin := diagram.origins.get(key):
            parts[origin.rule].add(origin)
    for index, rule in (wiring.rules_about(names) | {i: wiring.existing_rule(i) for i in parts}).items():
        if (left := _without(rule, names, parts[index])) != rule:
            wiring.set_rule(index, left)
    for name in names - {"end"}:
        wiring.remove_task(name)


def mend(wiring: Wiring, diagram: Diagram, keys: Collection[Key]) -> None:
    """What came before each node leads to what came after it."""
    gates = sorted((diagram.origins[k] for k in keys if isinstance(k, str) and k in diagram.origins), key=_inner_first)
    for gate in gates:
        _dissolve(wiring, gate)
    tasks = [key for key in keys if isinstance(key, str) and wiring.has_task(key)]
    for task in tasks:
        if not bypass(wiring, task):
            raise BadEdit(
                f"`{task}` has conditions, delays or gates on both sides; delete it, and draw the arrow again"
            )
    if not gates and not tasks:
        remove(wiring, diagram, keys)


def bypass(wiring: Wiring, task: str) -> bool:
    """False, with nothing changed, if the rules on either side of the task cannot be made one."""
    rules, done = wiring.rules_about([task]), leaf(task)
    before = {
        i: r for i, r in rules.items() if r.verb == "enables" and task not in r.trigger.tasks and _starts(r, task)
    }
    after = {i: r for i, r in rules.items() if any(part == done for _, part in r.trigger.parts())}
    if all(rule.is_plain and rule.trigger == done for rule in after.values()):
        following = [target for rule in after.values() for target in rule.targets if target.name != task]
        for index, rule in before.items():
            wiring.set_rule(index, rule.with_targets(lambda _, __, old: following if old.name == task else [old]))
    elif before and all(rule.is_plain for rule in before.values()):
        earlier = joined("or", *(rule.trigger for rule in before.values()))
        for index, rule in after.items():
            wiring.set_rule(index, rule.with_trigger(rule.trigger.mapped(lambda _, p: earlier if p == done else p)))
    elif before:
        return False
    for index, rule in wiring.rules_about([task]).items():
        wiring.set_rule(index, _without(rule, {task}, set()))
    wiring.remove_task(task)
    return True


def _starts(rule: RuleSpec, task: str) -> bool:
    return any(target.name == task and not target.state for target in rule.targets)


def _inner_first(gate: Origin) -> tuple[int, int, Path]:
    return gate.rule, -len(gate.path) if gate.path is not None else 1, gate.path or ()


def _dissolve(wiring: Wiring, gate: Origin) -> None:
    if (rule := wiring.rule(gate.rule)) is None:
        return
    if gate.path is None:
        wiring.set_rule(gate.rule, plain_rule(rule.trigger, *dict.fromkeys(rule.targets)) if rule.targets else None)
        return
    operands = rule.trigger.at(gate.path).operands
    if gate.path or rule.choice or not operands:
        each = TriggerSpec("or", operands=operands) if len(operands) > 1 else next(iter(operands), None)
        wiring.set_rule(gate.rule, rule.with_trigger(rule.trigger.with_part(gate.path, each)))
        return
    first, *rest = (replace(rule, trigger=one.operands[0] if one.kind == "once" else one) for one in operands)
    wiring.set_rule(gate.rule, first)
    for other in rest:
        wiring.add_rule(other)


def _without(rule: RuleSpec, names: set[str], parts: set[Origin]) -> RuleSpec | None:
    paths = {part.path for part in parts if part.branch is None}
    places = {(part.branch, part.target) for part in parts}

    def kept_target(branch: int, place: int, target: TargetSpec) -> list[TargetSpec]:
        return [] if target.name in names or (branch, place) in places else [target]

    def kept_part(path: Path, part: TriggerSpec) -> TriggerSpec | None:
        return None if path in paths or (part.kind == "leaf" and part.name in names) else part

    if None in paths or (left := rule.with_targets(kept_target)) is None:
        return None
    if left.only_while and left.only_while.name in names:
        left = replace(left, only_while=None)
    return left.with_trigger(left.trigger.mapped(kept_part))
