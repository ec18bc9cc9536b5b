"""Removes nodes and arrows from a workflow, and reconnects what is left if asked to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from wfsl.diagram.graph import Diagram, Key, RulePart
from wfsl.diagram.node_keys import is_gate_key
from wfsl.edit.connecting import leads_to
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_losses import lost_choice, lost_gates
from wfsl.edit.rule_specs import SEVERAL, Path, RuleSpec, TargetSpec, TriggerSpec, joined, leaf
from wfsl.edit.user_input import BadEdit
from wfsl.problems import listing


def remove(editor: GraphEditor, diagram: Diagram, keys: Collection[Key]) -> None:
    """Removes nodes and arrows. `start` always stays, and so does `end` while the workflow has no other ending."""
    names = {key for key in keys if isinstance(key, str) and key in diagram.nodes and not is_gate_key(key)} - {"start"}
    arrows = (arrow.key for arrow in diagram.arrows if arrow.source in keys or arrow.target in keys)
    editor.transaction.keep_details(except_of=[*keys, *arrows])
    parts: dict[int, set[RulePart]] = defaultdict(set)
    for key in keys:
        if origin := diagram.origins.get(key):
            parts[origin.rule].add(origin)
    gates = [diagram.origins[key] for key in keys if isinstance(key, str) and key in diagram.origins]
    for index, rule in (editor.rules_about(names) | {i: editor.existing_rule(i) for i in parts}).items():
        if (remainder := _without(rule, names, parts[index])) != rule:
            editor.set_rule(index, remainder)
            selected = {gate.path for gate in gates if gate.rule == index}
            editor.transaction.warnings += lost_gates(rule, remainder, names, selected)
            _warn_of_lost_conditions(editor, rule, remainder, names)
    has_other_ending = any(node.kind in ("end", "stop") and key not in names for key, node in diagram.nodes.items())
    for name in names if has_other_ending else names - {"end"}:
        editor.remove_task(name)


def remove_and_reconnect(editor: GraphEditor, diagram: Diagram, keys: Collection[Key]) -> None:
    """Removes nodes, and connects what came before each of them to what came after it."""
    editor.keeps_reads = True
    editor.transaction.keep_details(
        except_of=[key for key in keys if key in diagram.origins or editor.has_task(str(key))]
    )
    gates = sorted((diagram.origins[k] for k in keys if isinstance(k, str) and k in diagram.origins), key=_inner_first)
    # The ways of such a choice may come together once the tasks on them are gone.
    forks = [gate for gate in gates if gate.path is None and _has_several_ways(editor.existing_rule(gate.rule))]
    for gate in gates:
        if gate not in forks:
            _remove_gate(editor, gate)
    tasks = [key for key in keys if isinstance(key, str) and editor.has_task(key)]
    for task in tasks:
        _refuse_if_racing(editor, task)
        _refuse_if_last_of_branch(editor, task)
        if not (bypass(editor, task) or _take_out_before_join(editor, task)):
            raise BadEdit(
                f"`{task}` has conditions, delays or gates on both sides; delete it, and draw the arrow again"
            )
    for gate in forks:
        _remove_gate(editor, gate)
    if not gates and not tasks:
        remove(editor, diagram, keys)


def _has_several_ways(choice: RuleSpec) -> bool:
    """Tells whether it matters to what follows which branch a choice takes."""
    return len({(frozenset(branch.targets), branch.delay, branch.time) for branch in choice.branches}) > 1


def _refuse_if_last_of_branch(editor: GraphEditor, task: str) -> None:
    """Refuses if a branch would be left with no target, since the other branches would then take its cases."""
    rules = editor.rules_about([task]).values()
    for rule in rules:
        is_followed = any(part == leaf(task) for _, part in rule.trigger.parts())
        if is_followed and any(target.name != task for target in rule.targets):
            return
    for rule in (rule for rule in rules if rule.choice and _starts(rule, task)):
        if any({target.name for target in branch.targets} == {task} for branch in rule.branches):
            raise BadEdit(
                f"nothing follows `{task}`, so its branch would go too; connect it to an end first, or use Delete"
            )


def _warn_of_lost_conditions(editor: GraphEditor, rule: RuleSpec, remainder: RuleSpec | None, names: set[str]) -> None:
    """Warns where cases take other ways than before, because a condition has gone with what was removed."""
    if remainder is None:
        return
    warnings = editor.transaction.warnings
    if rule.only_while and not remainder.only_while:
        warnings.append(f"the arrow to {_targets_of(remainder)} no longer holds only while `{rule.only_while}`")
    if _has_else(rule) and remainder.branches and not _has_else(remainder):
        warnings.append("the choice has lost its `else` branch, so a case that fits no other branch fails there")
    if rule.choice and any(branch.guard == "else" or rule.choice == "one" for branch in remainder.branches):
        for branch in rule.branches:
            if branch.guard != "else" and all(target.key in names for target in branch.targets):
                warnings.append(f"the branch `{branch}` is gone too, so its cases are left to the other branches")


def _has_else(rule: RuleSpec) -> bool:
    return any(branch.guard == "else" for branch in rule.branches)


def _targets_of(rule: RuleSpec) -> str:
    return listing(dict.fromkeys(target.key for target in rule.targets))


def _refuse_if_racing(editor: GraphEditor, task: str) -> None:
    """Refuses if a task cancels one that starts with it, since without it that one would be cancelled at once."""
    rules = editor.rules_about([task]).values()
    cancelled = {
        one.name for rule in rules if rule.verb == "cancels" and task in rule.trigger.tasks for one in rule.targets
    }
    triggers = [rule.trigger for rule in rules if _starts(rule, task)]
    for rival in sorted(cancelled - {task}):
        if any(_starts(rule, rival) and rule.trigger in triggers for rule in editor.rules_about([rival]).values()):
            raise BadEdit(f"`{task}` races with `{rival}`, which would always lose without it; use Delete instead")


def bypass(editor: GraphEditor, task: str) -> bool:
    """Removes a task and merges the rules on its two sides. If they cannot merge, it only returns False."""
    if not _merge_rules_around(editor, task):
        return False
    _drop(editor, task)
    return True


def _take_out_before_join(editor: GraphEditor, task: str) -> bool:
    """Removes a task between a branch and a join, if the join can do without it. Otherwise it only returns False."""
    rules = editor.rules_about([task])
    before = {index: rule for index, rule in rules.items() if _starts(rule, task)}
    after = [rule for rule in rules.values() if task in rule.trigger.tasks]
    if len(after) != 1 or leaf(task) not in after[0].trigger.operands:
        return False
    join = after[0]
    if join.trigger.kind == "or" and join.is_plain:
        for index, rule in before.items():
            editor.set_rule(index, rule.with_targets(lambda _, __, old: join.targets if old.name == task else [old]))
    elif join.trigger.kind in ("and", "some of"):
        # The join still waits for each branch that started the task, if that also starts another of its tasks.
        others = join.trigger.tasks - {task}
        ways = ({target.name for target in branch.targets} for rule in before.values() for branch in rule.branches)
        if not all(any(leads_to(editor, name, others) for name in way - {task}) for way in ways if task in way):
            return False
    else:
        return False
    _drop(editor, task)
    return True


def _drop(editor: GraphEditor, task: str) -> None:
    for index, rule in editor.rules_about([task]).items():
        remainder = _without(rule, {task}, set())
        editor.set_rule(index, remainder)
        if rule.choice and remainder is None:
            editor.transaction.warnings.append(lost_choice(rule))
        _warn_of_lost_conditions(editor, rule, remainder, {task})
    editor.remove_task(task)


def _merge_rules_around(editor: GraphEditor, task: str) -> bool:
    rules = editor.rules_about([task])
    done = leaf(task)
    before = {index: rule for index, rule in rules.items() if _starts(rule, task)}
    after = {index: rule for index, rule in rules.items() if any(part == done for _, part in rule.trigger.parts())}
    if all(rule.is_plain and rule.trigger == done for rule in after.values()):
        for index, rule in before.items():
            _lead_past(editor, index, rule, task, list(after.values()))
    elif not all(rule.is_plain for rule in before.values()):
        return False
    elif before:
        earlier = joined("or", *(rule.trigger for rule in before.values()))
        for index, rule in after.items():
            takes_name = len(before) == 1 and rule.trigger == done and not (rule.choice or rule.branches[0].label)
            named = _named_as(rule, *before.values()) if takes_name else rule
            editor.set_rule(index, named.with_trigger(rule.trigger.mapped(lambda _, p: earlier if p == done else p)))
    return True


def _lead_past(editor: GraphEditor, index: int, rule: RuleSpec, task: str, after: list[RuleSpec]) -> None:
    """Leads a rule to what follows a task. If its arrow has no name, it takes those of the arrows `after` the task."""
    is_nameless = not (rule.choice or rule.branches[0].label)
    if is_nameless and len(rule.targets) == len(after) == 1:
        rule = _named_as(rule, after[0])
    elif is_nameless and rule.is_plain and rule.trigger.kind == "leaf":
        # A name belongs to all the arrows of its rule, so a named arrow keeps a rule of its own.
        for named in (one for one in after if one.branches[0].label):
            editor.add_rule(replace(named, trigger=rule.trigger))
        after = [one for one in after if not one.branches[0].label]
    following = [target for one in after for target in one.targets if target.name != task]
    editor.set_rule(index, rule.with_targets(lambda _, __, old: following if old.name == task else [old]))


def _named_as(rule: RuleSpec, other: RuleSpec) -> RuleSpec:
    return rule.with_branch(0, replace(rule.branches[0], label=other.branches[0].label))


def _starts(rule: RuleSpec, task: str) -> bool:
    """Tells whether a rule starts a task, and is not triggered by that task itself."""
    is_target = any(target.name == task and not target.state for target in rule.targets)
    return is_target and rule.verb == "enables" and task not in rule.trigger.tasks


def _inner_first(gate: RulePart) -> tuple[int, int, Path]:
    return gate.rule, -len(gate.path) if gate.path is not None else 1, gate.path or ()


def _remove_gate(editor: GraphEditor, gate: RulePart) -> None:
    if (rule := editor.rule(gate.rule)) is None:
        return
    if gate.path is None:
        editor.set_rule(gate.rule, _without_choice(rule))
        return
    removed = rule.trigger.at(gate.path)
    operands = removed.operands
    if removed.kind in SEVERAL and removed.kind != "or" and rule.targets:
        editor.transaction.warnings.append(
            f"nothing waits for `{removed}` now, so each of these arrows goes on to {_targets_of(rule)} by itself"
        )
    if gate.path or rule.choice or not operands:
        each = TriggerSpec("or", operands=operands) if len(operands) > 1 else next(iter(operands), None)
        editor.set_rule(gate.rule, rule.with_trigger(rule.trigger.with_part(gate.path, each)))
        return
    first, *rest = (
        replace(rule, trigger=operand.operands[0] if operand.kind == "once" else operand) for operand in operands
    )
    editor.set_rule(gate.rule, first)
    for other in rest:
        editor.add_rule(other)


def _without_choice(choice: RuleSpec) -> RuleSpec | None:
    """Returns the plain rule that always takes a choice's one way, with the delay that it has."""
    if _has_several_ways(choice):
        raise BadEdit(
            f"without this choice, {_targets_of(choice)} would all follow every time; "
            "first delete the branches that should go"
        )
    if not choice.branches:
        return None
    return RuleSpec(choice.trigger, (replace(choice.branches[0], guard="", condition="", label=""),))


def _without(rule: RuleSpec, names: set[str], parts: set[RulePart]) -> RuleSpec | None:
    paths = {part.path for part in parts if part.branch is None}
    places = {(part.branch, part.target) for part in parts}

    def kept_target(branch: int, place: int, target: TargetSpec) -> list[TargetSpec]:
        return [] if target.key in names or (branch, place) in places else [target]

    def kept_part(path: Path, part: TriggerSpec) -> TriggerSpec | None:
        return None if path in paths or (part.kind == "leaf" and part.name in names) else part

    if None in paths or (remainder := rule.with_targets(kept_target)) is None:
        return None
    if remainder.only_while and remainder.only_while.name in names:
        remainder = replace(remainder, only_while=None)
    return remainder.with_trigger(remainder.trigger.mapped(kept_part))
