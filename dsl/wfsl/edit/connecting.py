"""Edits that add and change arrows: between tasks, out of choices and into joins."""

from dataclasses import dataclass, replace
from math import inf

from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import RulePart
from wfsl.edit.ending_values import values_at_ending
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import SEVERAL, BranchSpec, RuleSpec, TargetSpec, TriggerSpec, joined, leaf, plain_rule
from wfsl.edit.specs import NamedValueSpec, TaskSpec, unquoted
from wfsl.edit.user_input import BadEdit, quoted
from wfsl.graphs import descendants
from wfsl.model.rules import ENDINGS, ending_of

End = str | RulePart  # a task or a terminal by its name, or a gate or a signal by its place in a rule
JOINS = {"all": "and", "any": "or", "taken": "some of"}
_FIRST_DELAY = "10 min"
_JOIN_GAP = 144  # from the centre of a card to a gate beside it


@dataclass(frozen=True, slots=True)
class ArrowStyle:
    """The kind of arrow to add.

    `stroke` is `plain`, `failure`, `delay` or `cancel`. `join` says how it meets other arrows into the same target.
    """

    stroke: str = "plain"
    join: str = "any"


def connect(editor: GraphEditor, source: End, target: End, style: ArrowStyle = ArrowStyle()) -> None:
    if ending_of(source):
        raise BadEdit(f"nothing comes after `{source}`; begin the arrow at a task")
    if target == "start":
        raise BadEdit("nothing comes before `start`; draw the arrow the other way")
    if style.stroke == "cancel" and (isinstance(target, RulePart) or ending_of(target)):
        raise BadEdit("only a task can be cancelled; end the arrow at one")
    if isinstance(source, RulePart) and style.stroke in ("failure", "cancel") and source.path is None:
        raise BadEdit("a choice has only plain and delayed branches; pick one of those pens under the palette")
    editor.transaction.keep_details()
    joins = style.join != "any" and isinstance(target, str) and style.stroke != "cancel"
    if (joins or isinstance(target, RulePart)) and (style.stroke == "delay" or _is_choice(source)):
        # A gate takes only states, so a branch or a delay reaches it through a task that does nothing.
        step = _add_empty_task(editor, _position(editor, source), _position(editor, target))
        connect(editor, source, step, ArrowStyle(style.stroke))
        connect(editor, step, target, ArrowStyle(join=style.join))
    elif isinstance(target, RulePart):
        _connect_to_gate(editor, target, _trigger_at(editor, source, style), style.join, source)
    elif joins:
        _join(editor, target, _trigger_at(editor, source, style), JOINS[style.join], source)
    else:
        _connect_to_target(editor, source, target, style)


def arrows_into(editor: GraphEditor, target: str) -> list[tuple[int, int, int]]:
    """Returns the indices of the rule, the branch and the target for each arrow that starts a task."""
    return [
        (rule_index, branch_index, target_index)
        for rule_index, rule in editor.rules_about([target]).items()
        if rule.verb == "enables"
        for branch_index, branch in enumerate(rule.branches)
        for target_index, spec in enumerate(branch.targets)
        if spec.key == target and not spec.state
    ]


def leads_to(editor: GraphEditor, source: str, wanted: set[str]) -> bool:
    """Tells whether the source is one of the wanted tasks, or can be followed by one."""
    graph = editor.transaction.program.task_graph(editor.workflow).enabling
    return source in wanted or not wanted.isdisjoint(descendants(graph, [source]))


def add_choice(
    editor: GraphEditor, source: End, kind: str, at: Point | None, takes_over: RulePart | None = None
) -> None:
    """Adds a choice after the source. The arrow that it `takes_over` becomes its `else` branch."""
    if ending_of(source):
        raise BadEdit(f"nothing comes after `{source}`; put the choice after a task")
    if _is_choice(source):
        raise BadEdit("a choice follows a task, not another choice; put a task between them")
    editor.transaction.keep_details()
    trigger = _trigger_at(editor, source, ArrowStyle())
    branches = []
    if takes_over and takes_over.branch is None and takes_over.path:
        # A gate takes only states, so the branch reaches it through a task that does nothing.
        gate = RulePart(takes_over.rule, takes_over.path[:-1])
        step = _add_empty_task(editor, at, _position(editor, gate))
        insert(editor, step, takes_over)
        takes_over = RulePart(arrows_into(editor, step)[0][0], (), 0, 0)
    if takes_over:
        rule = editor.existing_rule(takes_over.rule)
        if takes_over.branch is None or not rule.is_plain:
            raise BadEdit("a choice can stand only on a plain arrow to a task; add it after a task instead")
        trigger = rule.trigger
        branches = [
            BranchSpec((rule.branches[0].targets[takes_over.target or 0],), "else", label=rule.branches[0].label)
        ]
        editor.set_rule(takes_over.rule, without_target(rule, 0, takes_over.target or 0))
    choice = RuleSpec(trigger, tuple(branches), choice=kind, position=at)
    if takes_over and editor.rule(takes_over.rule) is None:
        editor.set_rule(takes_over.rule, choice)
    else:
        editor.add_rule(choice)


def add_signal(editor: GraphEditor, target: str, at: Point | None) -> None:
    if target == "start":
        raise BadEdit("nothing comes before `start`; put it after `start`")
    editor.add_rule(plain_rule(TriggerSpec("signal", '"go"', position=at), TargetSpec.at_node(target)))


def insert(editor: GraphEditor, task: str, arrow: RulePart) -> None:
    """Puts a task between the two ends of an arrow."""
    editor.keeps_reads = True
    editor.transaction.keep_details()
    rule = editor.existing_rule(arrow.rule)
    if arrow.branch is None:
        before = rule.trigger.at(arrow.path or ())
        if before.kind == "once":
            raise BadEdit("`once` must stay next to its `and`; put the task on another arrow")
        editor.set_rule(arrow.rule, rule.with_trigger(rule.trigger.with_part(arrow.path or (), leaf(task))))
        editor.add_rule(plain_rule(before, TargetSpec(task)))
    elif rule.verb == "cancels":
        raise BadEdit("a task cannot stand on an arrow that cancels; put it on another arrow")
    else:
        editor.set_rule(arrow.rule, with_target(rule, arrow.branch, arrow.target or 0, TargetSpec(task)))
        editor.add_rule(plain_rule(leaf(task), rule.branches[arrow.branch].targets[arrow.target or 0]))


def isolate(editor: GraphEditor, arrow: RulePart) -> RulePart:
    """Gives an arrow a rule or a branch of its own, so that a condition or a delay on it affects no other."""
    rule = editor.existing_rule(arrow.rule)
    if arrow.branch is None or rule.choice or rule.trigger.kind != "leaf" or len(rule.targets) == 1:
        return arrow
    own = replace(rule.branches[0], targets=(rule.targets[arrow.target or 0],))
    editor.set_rule(arrow.rule, without_target(rule, 0, arrow.target or 0))
    return RulePart(editor.add_rule(replace(rule, branches=(own,))), (), 0, 0)


def restyle(editor: GraphEditor, arrow: RulePart, stroke: str) -> None:
    arrow = isolate(editor, arrow)
    rule = editor.existing_rule(arrow.rule)
    tail = None if arrow.path is None else rule.trigger.at(arrow.path)
    if tail and editor.has_task(tail.name) and tail.kind == "leaf":
        failure = _failure_of(editor, tail.name)
        state = failure if stroke == "failure" else tail.state
        if stroke == "plain" and state == failure:
            state = ""
        rule = rule.with_trigger(rule.trigger.with_part(arrow.path or (), leaf(tail.name, state))) or rule
    elif stroke == "failure":
        raise BadEdit("only a task can fail; choose an arrow that begins at one")
    if arrow.branch is not None:
        rule = _with_restyled_branch(rule, arrow.branch, stroke)
    elif stroke in ("delay", "cancel"):
        raise BadEdit("an arrow into a gate can neither wait nor cancel; change the one that leaves the gate")
    editor.set_rule(arrow.rule, rule)


def _with_restyled_branch(rule: RuleSpec, index: int, stroke: str) -> RuleSpec:
    branch = rule.branches[index]
    if stroke == "cancel":
        if rule.choice or any(target.name in ENDINGS for target in branch.targets):
            raise BadEdit("only a task can be cancelled, and not by a choice; draw an arrow of its own to the task")
        branch = replace(branch, targets=tuple(TargetSpec(target.name) for target in branch.targets))
    elif stroke == "plain":
        branch = replace(branch, delay="", time="")
    elif stroke == "delay" and not branch.delay:
        branch = replace(branch, delay="after", time=_FIRST_DELAY)
    return replace(rule.with_branch(index, branch), verb="cancels" if stroke == "cancel" else "enables")


def with_target(rule: RuleSpec, branch: int, target: int, new: TargetSpec) -> RuleSpec | None:
    return rule.with_targets(lambda b, t, old: [new if (b, t) == (branch, target) else old])


def without_target(rule: RuleSpec, branch: int, target: int) -> RuleSpec | None:
    return rule.with_targets(lambda b, t, old: [] if (b, t) == (branch, target) else [old])


def _connect_to_target(editor: GraphEditor, source: End, target: str, style: ArrowStyle) -> None:
    values = values_at_ending(editor.transaction, editor.workflow, target, _trigger_at(editor, source, style))
    spec = replace(TargetSpec.at_node(target), arguments=values)
    branch = BranchSpec((spec,))
    if style.stroke == "delay":
        branch = replace(branch, delay="after", time=_FIRST_DELAY)
    if isinstance(source, RulePart):
        rule = editor.existing_rule(source.rule)
        if source.path is None:
            editor.set_rule(source.rule, _with_new_branch(rule, branch))
            return
        if source.path == () and rule.is_plain and style.stroke == "plain":
            targets = tuple(dict.fromkeys((*rule.targets, spec)))
            editor.set_rule(source.rule, rule.with_branch(0, replace(rule.branches[0], targets=targets)))
            return
    new = RuleSpec(_trigger_at(editor, source, style), (branch,), "cancels" if style.stroke == "cancel" else "enables")
    alike = (r for r in editor.rules_about([target]).values() if r.is_plain and r.trigger == new.trigger)
    if not (new.is_plain and any(old.key == target and not old.state for rule in alike for old in rule.targets)):
        editor.add_rule(new)


def _with_new_branch(rule: RuleSpec, branch: BranchSpec) -> RuleSpec:
    guards = [old.guard for old in rule.branches]
    if guards and "else" not in guards and rule.choice == "one":
        return replace(rule, branches=(*rule.branches, replace(branch, guard="else")))
    new = replace(branch, guard="chance", condition="0%") if "chance" in guards else replace(branch, guard="if")
    # A new branch is never taken until the user gives it a condition, unless it is the only one.
    new = replace(new, condition=new.condition or ("false" if guards else "true"))
    at = guards.index("else") if "else" in guards else len(guards)
    return replace(rule, branches=(*rule.branches[:at], new, *rule.branches[at:]))


def _connect_to_gate(editor: GraphEditor, gate: RulePart, trigger: TriggerSpec, join: str, source: End) -> None:
    rule = editor.existing_rule(gate.rule)
    old = rule.trigger.at(gate.path or ())
    if isinstance(source, RulePart) and source.rule == gate.rule:
        raise BadEdit("these two gates are parts of one rule already; change it in the rule's form")
    if gate.path is None:
        new = joined(JOINS[join], old, trigger)
    elif old.kind == "signal":
        raise BadEdit("nothing comes before a signal; end the arrow at the task that follows it")
    elif old.kind in SEVERAL:
        new = replace(old, operands=tuple(dict.fromkeys((*old.operands, trigger))))
    else:
        new = replace(old, operands=(joined("or", old.operands[0], trigger),))
    editor.set_rule(gate.rule, rule.with_trigger(rule.trigger.with_part(gate.path or (), new)))


def _join(editor: GraphEditor, target: str, trigger: TriggerSpec, kind: str, source: End) -> None:
    """Joins a new arrow with the others into a target.

    Arrows that loop back or that carry a failure stay out of the join, which would otherwise wait for ever.
    """
    triggers = []
    names = []
    emptied_rule = None
    spot = _room_for_gate(editor, target, kind)
    arguments: dict[str, NamedValueSpec] = {}
    for index, branch_index, target_index in reversed(arrows_into(editor, target)):
        rule = editor.existing_rule(index)
        is_failure = any(p.state and p.state == _failure_of(editor, p.name) for _, p in rule.trigger.parts())
        if is_failure or (leads_to(editor, target, rule.trigger.tasks) and not ending_of(target)):
            continue
        for pair in rule.branches[branch_index].targets[target_index].arguments:
            if (other := arguments.get(pair.name, pair)) != pair:
                editor.transaction.warnings.append(f"the joined arrows give `{pair}`, so `{other}` is gone")
            arguments[pair.name] = pair
        if rule.is_plain:
            triggers.append(rule.trigger)
            names.append(unquoted(rule.branches[0].label))
            remainder = without_target(rule, branch_index, target_index)
            editor.set_rule(index, remainder)
            emptied_rule = emptied_rule if remainder else index
        else:
            step = _add_empty_task(editor, rule.position or _position(editor, source), editor.positions.get(target))
            editor.set_rule(index, with_target(rule, branch_index, target_index, TargetSpec(step)))
            triggers.append(leaf(step))
    gate = joined(kind, *reversed(triggers), trigger)
    gate = replace(gate, position=gate.position or spot)
    new = plain_rule(gate, replace(TargetSpec.at_node(target), arguments=tuple(arguments.values())))
    if name := " and ".join(dict.fromkeys(filter(None, reversed(names)))):  # An arrow into a gate can have none.
        new = new.with_branch(0, replace(new.branches[0], label=quoted(name)))
    if emptied_rule is None:
        editor.add_rule(new)
    else:
        editor.set_rule(emptied_rule, new)


def _room_for_gate(editor: GraphEditor, target: str, kind: str) -> Point | None:
    is_there = any(editor.existing_rule(index).trigger.kind == kind for index, *_ in arrows_into(editor, target))
    if is_there or (at := editor.positions.get(target)) is None:
        return None
    spot = Point(at.x - _JOIN_GAP + (40 if ending_of(target) else 0), at.y)
    crowding = [other.x for other in editor.positions.values() if other.x < at.x and abs(other.y - at.y) < 200]
    width = max(0, max(crowding, default=-inf) + _JOIN_GAP - spot.x)
    editor.make_room(at.x, width)
    return Point(spot.x + width, spot.y)


def _trigger_at(editor: GraphEditor, source: End, style: ArrowStyle) -> TriggerSpec:
    if style.stroke == "failure":
        if not (isinstance(source, str) and editor.has_task(source)):
            raise BadEdit("only a task can fail; begin the arrow at one")
        return leaf(source, _failure_of(editor, source))
    if isinstance(source, str):
        return leaf(source)
    part = editor.existing_rule(source.rule).trigger.at(source.path or ())
    copy = (part.operands[0] if part.kind == "once" else part).mapped(lambda _, inner: replace(inner, position=None))
    return copy or part


def _failure_of(editor: GraphEditor, name: str) -> str:
    task = editor.tasks.get(name)
    return editor.transaction.program.define(task).structure.failure[0] if task else "failed"


def _is_choice(end: End) -> bool:
    return isinstance(end, RulePart) and end.path is None


def _position(editor: GraphEditor, end: End) -> Point | None:
    return editor.positions.get(end) if isinstance(end, str) else editor.existing_rule(end.rule).positions.get(end.path)


def _add_empty_task(editor: GraphEditor, after: Point | None, before: Point | None) -> str:
    editor.keeps_reads = True
    at = Point((after.x + before.x) // 2, max(after.y, before.y) + 120) if after and before else None
    return editor.add_task(TaskSpec("go_on", '"Go on"'), at)
