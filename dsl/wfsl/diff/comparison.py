"""Lists what has been added, removed and changed between two versions of a program."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from wfsl.diff.parts import format_changes, on_one_line, parts_of
from wfsl.edit.renaming import rename_declaration, rename_resource, rename_task
from wfsl.edit.rule_specs import RuleSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import names_in
from wfsl.model.program import Program
from wfsl.model.rules import Gate, InState, Rule, Trigger, leaves
from wfsl.problems import InvalidWorkflow
from wfsl.syntax.tree import Statement

Change = Literal["added", "removed", "changed"]
_Named = Mapping[str, tuple[object, Statement]]  # each declaration's model, and where it is written
_LONGEST_RULE = 160


@dataclass(frozen=True, slots=True)
class Difference:
    change: Change
    kind: str  # the keyword of what differs, such as `task`, or else `rule` or `variable`
    name: str  # for a rule, its text
    workflow: str | None = None  # that holds it
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f" in {self.workflow}" if self.workflow else ""
        name = f"`{self.name}`" if self.kind == "rule" else self.name
        return f"{self.change} {self.kind} {name}{where}"


@dataclass(frozen=True)
class Comparison:
    old: Program  # with all that has been renamed under its new name
    new: Program
    differences: tuple[Difference, ...]
    old_names: Mapping[str, Mapping[str, str]]  # of the renamed tasks, by workflow and by new name

    @cached_property
    def changed_params(self) -> set[str]:
        """The params that both versions have with other values, and those that are worked out from them."""
        changed = set[str]()
        for name, param in self.new.params.items():  # A param reads only those before it.
            was = self.old.params.get(name)
            if was and (was.value != param.value or (param.value and names_in(param.value) & changed)):
                changed.add(name)
        return changed


def compare(old: Program, new: Program) -> Comparison:
    """Compares two programs with their imports. Raises `InvalidWorkflow` if some of either cannot be read."""
    for program in (old, new):
        if program.reading_problems:
            raise InvalidWorkflow(list(program.reading_problems))
    old, old_declarations = _with_new_declaration_names(old, new)
    old, old_resources = _with_new_resource_names(old, new)
    old, old_names = _with_new_names(old, new)
    if old_names:  # a resource is known by its tasks, which may have been renamed too
        old, further_resources = _with_new_resource_names(old, new)
        old_resources |= further_resources
    differences = []
    if old.main and new.main and old.main.name != new.main.name and old.main.name in new.workflows:
        differences.append(Difference("changed", "main workflow", new.main.name, None, (f"it was {old.main.name}",)))
    for name in new.workflows | old.workflows:
        if name in old.workflows and name in new.workflows:
            was = {name: old_declarations[name]} if name in old_declarations else {}
            heading = _in_heading(old.workflows[name], new.workflows[name])
            differences += _with_renamings(heading, "workflow", was, None)
            differences += _in_workflow(old.workflows[name], new.workflows[name], old_names[name])
        else:
            differences.append(Difference("added" if name in new.workflows else "removed", "workflow", name))
    before, after = _top_level(old), _top_level(new)
    old_tasks = {name: was for name, was in old_declarations.items() if name in new.tasks}
    renamed = {"resource": old_resources, "task": old_tasks}
    for kind in before:
        differences += _with_renamings(_by_name(kind, before[kind], after[kind]), kind, renamed.get(kind, {}), None)
    return Comparison(old, new, tuple(differences), old_names)


def _top_level(program: Program) -> dict[str, _Named]:
    planners = {
        f"for {subject}{f' ({number})' if number > 1 else ''}": (planner, planner.at.statement)
        for subject, planners in program.planners.items()
        for number, planner in enumerate(planners, 1)
    }
    return {
        "task": {name: (one, one.at.statement) for name, one in program.tasks.items()},
        "resource": {name: (one, one.at.statement) for name, one in program.resources.items()},
        "param": {name: (one, one.at.statement) for name, one in program.params.items()},
        "type": {name: (one, one.at.statement) for name, one in program.types.items()},
        "structure": {name: (one, one.at.statement) for name, one in program.structures.items() if one.at},
        "scenario": {name: (one, one.at.statement) for name, one in program.scenarios.items()},
        "planner": planners,
        "monitor": {name: (one, one.at.statement) for name, one in program.monitors.items()},
        "site": {name: (one, one.at.statement) for name, one in program.site_declarations.items()},
    }


def _by_name(kind: str, old: _Named, new: _Named, workflow: str | None = None) -> Iterator[Difference]:
    for name in {**new, **old}:
        if name not in old or name not in new:
            yield Difference("added" if name in new else "removed", kind, name, workflow)
        elif old[name][0] != new[name][0]:
            details = format_changes(old[name][1], new[name][1])
            if details or not _is_only_reordered(old[name][0], new[name][0]):
                whole = " → ".join(on_one_line(version[name][1].text) for version in (old, new))
                yield Difference("changed", kind, name, workflow, tuple(details or [whole]))


def _is_only_reordered(old: object, new: object) -> bool:
    """Tells whether two declarations with the same parts are tasks whose properties stand in another order."""
    return isinstance(old, Task) and isinstance(new, Task) and (old.inputs, old.outputs) == (new.inputs, new.outputs)


def _in_heading(old: Workflow, new: Workflow) -> Iterator[Difference]:
    heads = [{flow.name: ((flow.label, flow.inputs, flow.outputs), flow.at.statement)} for flow in (old, new)]
    return _by_name("workflow", heads[0], heads[1])


def _in_workflow(old: Workflow, new: Workflow, old_names: Mapping[str, str]) -> Iterator[Difference]:
    for kind, field in (("variable", "variables"), ("resource", "resources"), ("task", "tasks")):
        before, after = ({one.name: (one, one.at.statement) for one in getattr(flow, field)} for flow in (old, new))
        found = _by_name(kind, before, after, new.name)
        yield from _with_renamings(found, kind, old_names, new.name) if kind == "task" else found
    yield from _in_rules(old, new)


def _with_renamings(
    differences: Iterable[Difference], kind: str, old_names: Mapping[str, str], workflow: str | None
) -> Iterable[Difference]:
    found = {difference.name: difference for difference in differences}
    for name, was in old_names.items():
        details = found[name].details if name in found else ()
        found[name] = Difference("changed", kind, name, workflow, (f"renamed from {was}", *details))
    return found.values()


def _in_rules(old: Workflow, new: Workflow) -> Iterator[Difference]:
    before, after = _single_rules(old), _single_rules(new)
    removed = list((Counter(rule for rule, _ in before) - Counter(rule for rule, _ in after)).elements())
    added = list((Counter(rule for rule, _ in after) - Counter(rule for rule, _ in before)).elements())
    texts = dict(before) | dict(after)
    earlier = defaultdict(list)
    for rule in removed:
        earlier[_subject_of(rule)].append(rule)
    for rule in added:
        if partners := earlier[_subject_of(rule)]:
            was = partners.pop(0)
            details = _changes_of_choice(was, rule) if rule.choice == was.choice is not None else []
            yield Difference("changed", "rule", texts[rule], new.name, tuple(details or [f"it was `{texts[was]}`"]))
        else:
            moved = _choice_with_another_trigger(rule, removed) if rule.choice else None
            details = _changes_of_choice(moved, rule) if moved and moved.branches != rule.branches else []
            yield Difference("added", "rule", texts[rule], new.name, tuple(details))
    yield from (Difference("removed", "rule", texts[rule], new.name) for rules in earlier.values() for rule in rules)
    kept = set(dict(before)) & set(dict(after))
    old_order, new_order = (_by_trigger(rule for rule, _ in rules if rule in kept) for rules in (before, after))
    for task in (task for task in new_order if old_order[task] != new_order[task]):
        why = "work that is enabled at the same instant starts in this order"
        yield Difference("changed", "order", f"of the rules after {task}", new.name, (why,))


def _changes_of_choice(old: Rule, new: Rule) -> list[str]:
    details = format_changes(old.at.statement, new.at.statement)
    is_reordered = old.branches != new.branches and Counter(old.branches) == Counter(new.branches)
    return [*details, "its branches are tried in another order"] if is_reordered else details


def _choice_with_another_trigger(choice: Rule, removed: list[Rule]) -> Rule | None:
    """Returns the removed choice that is most like this one, by its label and then by its targets, if any is."""

    def likeness(other: Rule) -> tuple[bool, int]:
        shared = {target.name for target in choice.targets} & {target.name for target in other.targets}
        return other.label is not None and other.label == choice.label, len(shared)

    return max((rule for rule in removed if rule.choice and any(likeness(rule))), key=likeness, default=None)


def _single_rules(workflow: Workflow) -> list[tuple[Rule, str]]:
    """Returns the rules with their texts. One that is no choice is split into a rule for each of its targets."""
    found = []
    for written_rule in workflow.rules:
        spec = RuleSpec.of(written_rule)
        rule = replace(written_rule, trigger=in_fixed_order(written_rule.trigger))
        if rule.choice:
            found.append((rule, f"{spec.trigger} enables {spec.choice} of {spec.label}".rstrip()))
            continue
        for target, written in zip(rule.targets, spec.targets, strict=True):
            single = replace(rule, branches=(replace(rule.branches[0], targets=(target,)),))
            text = on_one_line(spec.with_branch(0, replace(spec.branches[0], targets=(written,))).lines()[0])
            found.append((single, text if len(text) <= _LONGEST_RULE else f"{text[:_LONGEST_RULE]}…"))
    return found


def in_fixed_order(trigger: Trigger) -> Trigger:
    """Sorts the operands of each gate, since their order has no meaning."""
    if not isinstance(trigger, Gate):
        return trigger
    return replace(trigger, operands=tuple(sorted(map(in_fixed_order, trigger.operands), key=repr)))


def _subject_of(rule: Rule) -> object:
    """Returns what stays the same when a rule is only changed: a choice's trigger, or an arrow's two ends."""
    return rule.trigger if rule.choice else (rule.trigger, rule.targets[0].name)


def _by_trigger(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    groups = defaultdict(list)
    for rule in dict.fromkeys(rules):
        for leaf in leaves(rule.trigger):
            groups[leaf.task.name if isinstance(leaf, InState) else leaf.at.text.lower()].append(rule)
    return groups


def _with_new_declaration_names(old: Program, new: Program) -> tuple[Program, dict[str, str]]:
    """Renames the old workflows and top-level tasks as the new version has. Returns the old names by the new."""
    old_names = {}
    for was, now in _sole_pairs(_declarations_by_likeness(old, new), _declarations_by_likeness(new, old)):
        transaction = EditTransaction(old)
        with suppress(BadEdit):  # an imported declaration cannot be edited, so it counts as removed
            old_names[rename_declaration(transaction, was, now)] = was
            old = transaction.program
    return old, old_names


def _declarations_by_likeness(program: Program, other: Program) -> dict[Hashable, list[str]]:
    """Groups the workflows and top-level tasks that the other version lacks, by each thing that a renaming keeps."""
    groups = defaultdict[Hashable, list[str]](list)
    known = {*other.workflows, *other.tasks}
    for flow in (flow for name, flow in program.workflows.items() if name not in known):
        users = frozenset(task.name for task in program.all_tasks if task.uses and task.uses.name == flow.name)
        groups["steps", frozenset(task.name for task in flow.tasks) or flow.rules].append(flow.name)
        for task in flow.tasks:
            groups["users and a step", users, task.name].append(flow.name)
    for task in (task for name, task in program.tasks.items() if name not in known):
        if body := _body_of(task):
            groups["body", body].append(task.name)
    return groups


def _body_of(task: Task, left_out: Container[str] = ()) -> frozenset[tuple[str, ...]]:
    """Returns the words of all of a task but its name, its label and the names that are `left_out`."""
    parts = parts_of(task.at.statement)
    lines = (part.words for group in parts if group != "label" for part in parts[group])
    return frozenset(tuple(word for word in words if word not in left_out) for words in lines)


def _sole_pairs(removed: Mapping[Hashable, list[str]], added: Mapping[Hashable, list[str]]) -> list[tuple[str, str]]:
    """Returns the old and new names that are alone in a group, unless another group gives either a second partner."""
    pairs = {
        (removed[alike][0], added[alike][0])
        for alike in removed
        if len(removed[alike]) == len(added.get(alike, ())) == 1
    }
    uses = Counter(key for pair in pairs for key in pair)
    return [(was, now) for was, now in sorted(pairs) if uses[was] == uses[now] == 1]


def _with_new_resource_names(old: Program, new: Program) -> tuple[Program, dict[str, str]]:
    """Renames each old resource whose tasks all need one new resource instead. Returns the old names by the new."""

    def by_users(program: Program, other: Program) -> dict[frozenset[str], list[str]]:
        groups = defaultdict(list)
        for name in (name for name in program.resources if name not in other.resources):
            users = (task.name for task in program.all_tasks if any(claim.resource == name for claim in task.claims))
            groups[frozenset(users)].append(name)
        return groups

    transaction = EditTransaction(old)
    old_names = {}
    added = by_users(new, old)
    for users, removed in by_users(old, new).items():
        if users and len(removed) == len(added.get(users, ())) == 1:
            with suppress(BadEdit):  # an imported resource cannot be edited, so it counts as removed
                old_names[rename_resource(transaction, None, removed[0], added[users][0])] = removed[0]
    return transaction.apply(), old_names


def _with_new_names(old: Program, new: Program) -> tuple[Program, dict[str, dict[str, str]]]:
    """Renames the old tasks as the new version has, and returns their old names by workflow and by new name."""
    transaction = EditTransaction(old)
    old_names = defaultdict[str, dict[str, str]](dict)
    for name in old.workflows.keys() & new.workflows.keys():
        for was, now in _renamed_tasks(old, new, name):
            with suppress(BadEdit):  # an imported workflow cannot be edited, so its task counts as removed
                old_names[name][rename_task(transaction, name, was, now)] = was
    return transaction.program, old_names


def _renamed_tasks(old: Program, new: Program, name: str) -> Iterator[tuple[str, str]]:
    """Yields the pairs of tasks that differ only in name and label, and that follow or lead to the same tasks."""
    before, after = ({task.name: task for task in program.workflows[name].tasks} for program in (old, new))
    shared = before.keys() & after.keys()
    may_be_renamed = (before.keys() ^ after.keys()) | (old.resources.keys() ^ new.resources.keys())

    def signatures(program: Program, tasks: Mapping[str, Task]) -> dict[Hashable, list[str]]:
        sources = defaultdict[str, set[str]](set)
        targets = defaultdict[str, set[str]](set)
        for rule in program.workflows[name].rules:
            triggers = {leaf.task.name if isinstance(leaf, InState) else "start" for leaf in leaves(rule.trigger)}
            for target in rule.targets:
                sources[target.name] |= triggers - (tasks.keys() - shared)
                for trigger in triggers if target.name in shared or target.is_ending else ():
                    targets[trigger].add(target.name)
        groups = defaultdict[Hashable, list[str]](list)
        for key in (key for key in tasks if key not in shared):
            body = _body_of(tasks[key], may_be_renamed)
            groups[body, frozenset(sources[key]), frozenset(targets[key])].append(key)
            for side, neighbours in (("before", sources[key]), ("after", targets[key])) if body else ():
                groups[body, side, frozenset(neighbours)].append(key)
        return groups

    if before.keys() - shared and after.keys() - shared:
        yield from _sole_pairs(signatures(old, before), signatures(new, after))
