"""Moves some tasks into a workflow of their own, which a compound task then uses in their place."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import mean

from wfsl.diagram.geometry import Point
from wfsl.diagram.node_keys import is_gate_key, renamed_gates
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import layout, scenario_mentions
from wfsl.edit.annotations import AnnotationSpec, add_missing, annotations_of, change_annotations
from wfsl.edit.concurrency import Concurrency
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.references import Reference, ReferenceFinder, statements_of
from wfsl.edit.rule_specs import RuleSpec, TargetSpec, TriggerSpec, joined, leaf, plain_rule
from wfsl.edit.specs import HeadSpec, NamedValueSpec, Pairs, TaskSpec, node_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, name_from, title_from, unused
from wfsl.loader.expressions import identifier
from wfsl.model.declarations import Task, Workflow
from wfsl.model.layouts import Annotation
from wfsl.model.program import Program
from wfsl.model.rules import ENDINGS, ending_of
from wfsl.problems import listing
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.tree import SyntaxToken
from wfsl.types import ANY, Type, list_of

_END = TargetSpec("end")


def extract(
    transaction: EditTransaction, workflow: str, names: set[str], label: str, shown: Mapping[str, Point]
) -> str:
    """Extracts tasks that have one way in and one way out, and returns the name of the new compound task."""
    program = transaction.program
    transaction.keep_details()
    editor = GraphEditor(transaction, workflow, shown)
    if not (names := names & editor.tasks.keys()):
        raise BadEdit("select the tasks to extract first")
    scenario_mentions.refuse_if_cases_begin_at(program, editor.workflow, names)
    inner = new_workflow_name(program, label)
    positions = {name: editor.positions[name] for name in editor.tasks if name in names and name in editor.positions}
    centre = Point(*(round(mean(axis)) for axis in zip(*positions.values(), strict=True))) if positions else None
    task = editor.add_task(TaskSpec(name_from(label), uses=inner), centre)
    rules = _RuleSplitter(editor, names, task).inner_lines()
    tasks = [line for name in editor.tasks if name in names for line in editor.cut_task(name)]
    editor.commit()
    transaction.add_declaration(
        [f"workflow {inner} {{", *(line and INDENT + line for line in [*tasks, "", *rules]), "}"]
    )
    moved = _moved_nodes(program, transaction.apply(), workflow, inner) | {name: name for name in names}
    program = transaction.program
    others = {moved[key]: shown[key] for key in sorted(moved.keys() - names) if positions and key in shown}
    layout.place(transaction, inner, positions | others)
    _move_annotations(transaction, workflow, inner, moved, task)
    _pass_values(transaction, program, editor.workflow, names, task, inner)
    return task


def _moved_nodes(before: Program, after: Program, workflow: str, inner: str) -> dict[str, str]:
    """Maps each gate and each `fail` that has moved into the new workflow to its key there."""
    old = workflow_diagram(before, before.workflows[workflow])
    outside = workflow_diagram(after, after.workflows[workflow])
    inside = workflow_diagram(after, after.workflows[inner])
    reached = {arrow.target for arrow in outside.arrows}
    same = {key for key in inside.nodes if is_gate_key(key) or ending_of(key) == "fail"} & old.nodes.keys()
    same -= {key for key in outside.nodes if is_gate_key(key) or key in reached}
    staying = {*outside.nodes, *renamed_gates(old, outside, ignored=same)}
    return {key: key for key in same} | renamed_gates(old, inside, ignored=same | staying)


def _move_annotations(
    transaction: EditTransaction, workflow: str, inner: str, moved: Mapping[str, str], task: str
) -> None:
    """Moves the annotations that are only about moved nodes. In any other frame, the compound task stands for them."""

    def moves(line: Annotation) -> bool:
        return bool(line.keys) and moved.keys() >= set(line.keys) and line.kind != "lanes"

    def left(line: Annotation) -> AnnotationSpec | None:
        spec = AnnotationSpec.of(line)
        if line.kind == "frame" and not moves(line):
            return replace(spec, keys=tuple(dict.fromkeys(task if key in moved else key for key in line.keys)))
        return None if moves(line) else spec

    transaction.apply()
    lines = filter(moves, annotations_of(transaction, workflow))
    carried = [AnnotationSpec.of(line).carried(moved, Point(0, 0)) for line in lines]
    change_annotations(transaction, workflow, left)
    add_missing(transaction, inner, filter(None, carried))


def new_workflow_name(program: Program, label: str) -> str:
    return unused(
        title_from(label, "Steps"), {*program.workflows, *program.tasks, *program.structures, *program.layouts}
    )


def input_for(program: Program, workflow: Workflow, read: Reference) -> NamedValueSpec:
    """Returns an input, with its argument, through which another workflow can get a value of this one."""
    has_fallback = read.has_fallback
    if read.kind == "value":
        declared = next(value for value in (*workflow.inputs, *workflow.variables) if value.name == read.subject)
        may_be_none = declared.value is not None and declared.value.at.text.lower() == "none"
        value_type = ANY if may_be_none else program.resolve(declared.type)
        return NamedValueSpec(read.subject, read.subject, _type_text(value_type))
    task = program.define(found) if (found := workflow.task(read.subject)) else None
    output = next((output for output in task.outputs if output.name == read.part), None) if task else None
    value_type = program.resolve(output.type) if output and not has_fallback else ANY
    value_type = list_of(value_type) if task and task.each and not has_fallback else value_type
    argument = f"{read.at.text} ?? none" if has_fallback else read.at.text
    return NamedValueSpec(unused(f"{read.subject}_{read.part}", program.params), argument, _type_text(value_type))


def _type_text(value_type: Type) -> str:
    return "" if value_type == ANY else str(value_type)


class _RuleSplitter:
    """Sorts the rules into those that stay and those that move, and cuts those that cross in two."""

    def __init__(self, editor: GraphEditor, names: set[str], task: str) -> None:
        self._editor = editor
        self._names = names
        self._task = task
        self._entries: dict[int, RuleSpec] = {}
        self._exits: dict[int, RuleSpec] = {}
        self._inner: dict[int, RuleSpec] = {}
        for index, rule in editor.rules_about(names).items():
            if not rule.trigger.tasks & names:
                self._entries[index] = rule
            elif not rule.trigger.tasks <= names or any(map(self._leads_out, rule.targets)):
                self._exits[index] = rule
            else:
                self._inner[index] = rule
            reaches_in = rule.verb == "cancels" or any(target.state for target in rule.targets if target.name in names)
            guard_crosses = rule.only_while and (rule.only_while.name in names) != (index in self._inner)
            if guard_crosses or (reaches_in and index in self._entries):
                raise BadEdit(f"`{rule.lines()[0]}` reaches into the selection from outside; select both its ends")

    def inner_lines(self) -> list[str]:
        opening = self._enter()
        closing = self._leave()
        moved = [line for index in self._inner for line in self._editor.cut_rule(index)]
        return [*opening.lines(), *moved, *(line for rule in closing for line in rule.lines())]

    def _leads_out(self, target: TargetSpec) -> bool:
        return target.name not in self._names and target.name != "fail"

    def _enter(self) -> RuleSpec:
        """Points the rules that enter the selection at the compound task, and returns the inner `start` rule."""
        rules = list(self._entries.values())
        names = self._names
        compound = TargetSpec(self._task)
        if len(rules) == 1 and rules[0].choice and not any(map(self._leads_out, rules[0].targets)):
            self._editor.set_rule(next(iter(self._entries)), plain_rule(rules[0].trigger, compound))
            return replace(rules[0], trigger=leaf("start"))
        is_one_moment = all(rule.is_plain and rule.trigger == rules[0].trigger for rule in rules)
        firsts = self._entered_targets(is_one_moment)
        for count, (index, rule) in enumerate(self._entries.items()):
            new = [] if is_one_moment and count else [compound]
            self._editor.set_rule(index, rule.with_targets(lambda _, __, old: new if old.name in names else [old]))  # noqa: B023
        reached = {target.name for rule in self._inner.values() for target in rule.targets}
        return plain_rule(leaf("start"), *(firsts or map(TargetSpec, sorted(names - reached or names))))

    def _entered_targets(self, is_one_moment: bool) -> list[TargetSpec]:
        """Returns the selected tasks that outer rules enable. They must always be enabled together."""
        branches = [branch for rule in self._entries.values() for branch in rule.branches]
        ways = [[target for target in branch.targets if target.name in self._names] for branch in branches]
        firsts = list(dict.fromkeys(target for way in ways for target in way))
        if len({frozenset(way) for way in ways if way}) > 1 and not is_one_moment:
            entered = listing(dict.fromkeys(target.name for target in firsts))
            raise BadEdit(f"the selection has several ways in, to {entered}; also select the task where they split")
        return firsts

    def _leave(self) -> list[RuleSpec]:
        """Makes the rules that leave the selection follow the compound task, and returns the inner `end` rules."""
        if not self._exits:
            followed = {name for rule in self._inner.values() for name in rule.trigger.tasks}
            return [plain_rule(joined("some of", *map(leaf, sorted(self._names - followed or self._names))), _END)]
        halves = {index: self._halves(rule) for index, rule in self._exits.items()}
        loops_back = any(target.name in self._names for rule in self._exits.values() for target in rule.targets)
        if len(lasts := {inside for inside, _ in halves.values()}) == 1 and not loops_back:
            for index, (_, outside) in halves.items():
                self._editor.set_rule(index, self._exits[index].with_trigger(outside))
            return [plain_rule(lasts.pop(), _END)]
        return self._merge_exits()

    def _merge_exits(self) -> list[RuleSpec]:
        """Replaces exits that all lead to the same targets by one outer rule, and returns the inner `end` rules."""
        rules = list(self._exits.values())
        ways = {tuple(filter(self._leads_out, branch.targets)) for rule in rules for branch in rule.branches} - {()}
        if len(ways) != 1 or any(rule.verb == "cancels" or not rule.trigger.tasks <= self._names for rule in rules):
            exits = listing(str(rule.trigger) for rule in rules)
            advice = "also select the task where they meet"
            if any(target.name in ENDINGS for way in ways for target in way):  # Nothing follows an end.
                advice = "a compound task has only one, so select the tasks before the ways part, or those on one way"
            raise BadEdit(f"the selection has several ways out: {exits}; {advice}")
        for count, index in enumerate(self._exits):
            self._editor.set_rule(index, None if count else plain_rule(leaf(self._task), *next(iter(ways))))
        closing = (rule.with_targets(lambda _, __, old: [_END if self._leads_out(old) else old]) for rule in rules)
        return list(filter(None, closing))

    def _halves(self, rule: RuleSpec) -> tuple[TriggerSpec, TriggerSpec]:
        """Splits a trigger into the part that will end the new workflow, and the part that stays outside."""
        trigger = rule.trigger
        names = self._names
        if trigger.tasks <= names:
            return trigger, leaf(self._task)
        inside = [part for part in trigger.operands if part.tasks & names]
        if any(not part.tasks <= names for part in inside) or (trigger.kind == "of" and len(inside) > 1):
            raise BadEdit(f"the gate `{trigger}` cannot be cut in two; select all of its tasks or none")
        compound = leaf(self._task)
        if all(part.kind == "once" for part in inside):
            compound = TriggerSpec("once", operands=(compound,))
        last = joined(trigger.kind, *(part.operands[0] if compound.operands else part for part in inside))
        outside = dict.fromkeys(compound if part in inside else part for part in trigger.operands)
        return last, replace(trigger, operands=tuple(outside))


def _pass_values(
    transaction: EditTransaction, before: Program, outer: Workflow, names: set[str], task: str, inner: str
) -> None:
    """Turns each value that crosses the new workflow's boundary into an input or an output."""
    program = transaction.apply()
    inputs = _pass_inputs(transaction, before, outer, names, inner)
    outputs = _pass_outputs(transaction, before, outer, names, task)
    head = HeadSpec(inner, "", tuple(replace(given, value="") for given in inputs), outputs)
    use = TaskSpec(task, uses=inner, arguments=tuple(replace(given, type="") for given in inputs))
    transaction.rewrite(program.workflows[inner].at.statement, head.lines())
    transaction.rewrite(
        next(t for t in program.workflows[outer.name].tasks if t.name == task).at.statement, use.lines()
    )
    transaction.apply()


def _pass_inputs(transaction: EditTransaction, before: Program, outer: Workflow, names: set[str], inner: str) -> Pairs:
    """Makes the moved statements read outer values through inputs, and returns those inputs."""
    values = {value.name for value in (*outer.inputs, *outer.variables)}
    resources = {resource.name for resource in outer.resources}
    inputs: dict[str, NamedValueSpec] = {}
    concurrency = Concurrency(before, outer)
    taken = {*before.params, *values, *_names_within(transaction.program.workflows[inner])}
    for read in ReferenceFinder(before, outer).in_workflow(transaction.program.workflows[inner]):
        is_outer = read.subject not in names
        if (read.kind == "value" and read.subject in values) or (read.kind == "output" and is_outer):
            may_change = concurrency.is_set_beside if read.kind == "value" else concurrency.are_parallel
            if any(may_change(read.subject, name) for name in names) and not _is_read_on_entry(outer, names, read):
                raise BadEdit(
                    f"`{read.at.text}` can change while these tasks run, and a subworkflow would get it only as it "
                    "begins; leave out the task that reads it"
                )
            given = input_for(before, outer, read)
            if (source := f"{read.subject}.{read.part}") not in inputs:
                inputs[source] = replace(given, name=unused(given.name, taken)) if read.kind == "output" else given
                taken.add(inputs[source].name)
            transaction.replace(read.at, inputs[source].name)
        elif (
            read.kind == "variable"
            or (read.kind == "history" and is_outer)
            or (read.kind == "resource" and read.subject in resources)
        ):
            raise BadEdit(f"`{read.at.text}` needs `{read.subject}`, which a subworkflow could not reach; select less")
    return tuple(inputs.values())


def _names_within(workflow: Workflow) -> set[str]:
    """Returns every name that a workflow's statements declare or use, any of which might hide a new input."""
    parts = (part for statement in statements_of(workflow) for _, part in node_of(statement).walk())
    return {identifier(part) for part in parts if isinstance(part, SyntaxToken) and part.type == "NAME"}


def _is_read_on_entry(outer: Workflow, names: set[str], read: Reference) -> bool:
    """Tells whether a read is an input of a task that only rules from outside the selection enable."""
    task = read.at.statement.meaning
    if not isinstance(task, Task):
        return False
    given = [one.at for one in task.arguments] + [one.value.at for one in task.inputs if one.value]
    rules = (rule for rule in outer.rules if any(target.name == task.name for target in rule.targets))
    is_input = any(at.start <= read.at.start < at.end for at in given)
    return is_input and all(RuleSpec.of(rule).trigger.tasks.isdisjoint(names) for rule in rules)


def _pass_outputs(transaction: EditTransaction, before: Program, outer: Workflow, names: set[str], task: str) -> Pairs:
    """Makes what reads the moved tasks' outputs read the compound task's instead, and returns those outputs."""
    measured = list(scenario_mentions.reads(transaction.program, outer, before))
    if counted := [read.at.text for read in measured if read.kind == "history" and read.subject in names]:
        raise BadEdit(
            f"a scenario measures `{counted[0]}`, which could not see into a subworkflow; leave that task out"
        )
    outputs: dict[str, NamedValueSpec] = {}
    for read in (*ReferenceFinder(before, outer).in_workflow(transaction.program.workflows[outer.name]), *measured):
        if read.kind == "history" and read.subject in names:
            raise BadEdit(f"`{read.at.text}` could not see into a subworkflow; select the rule's other tasks too")
        if read.kind == "output" and read.subject in names and read.detail:
            given = input_for(before, outer, read)
            name = unused(read.part, {"fault", *(output.name for output in outputs.values())})
            transaction.replace(read.name, task)
            transaction.replace(read.detail, outputs.setdefault(given.value, replace(given, name=name)).name)
    return tuple(outputs.values())
