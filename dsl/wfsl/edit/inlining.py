"""Puts the contents of a compound task in its place.

Two tasks that do nothing stand for the inner `start` and `end` at first, and are then bypassed where one rule can
say what two did.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from textwrap import dedent

from wfsl.diagram.columns import in_flow_order
from wfsl.diagram.geometry import Point
from wfsl.diagram.layout import arrange
from wfsl.diagram.node_keys import is_gate_key, renamed_gates
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import layout, renaming, scenario_mentions
from wfsl.edit.annotations import AnnotationSpec, add_missing, change_annotations
from wfsl.edit.connecting import arrows_into, without_target
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.inlining_limits import refuse_changing_arguments, refuse_shared_rounds
from wfsl.edit.layout_upkeep import follow_nodes
from wfsl.edit.references import Reference, ReferenceFinder, statements_of
from wfsl.edit.removing import bypass
from wfsl.edit.rule_specs import RuleSpec, TargetSpec, joined, plain_rule
from wfsl.edit.scenarios import scenarios_of
from wfsl.edit.specs import HeadSpec, TaskSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, unused
from wfsl.model.declarations import Task, Workflow
from wfsl.model.layouts import Annotation
from wfsl.model.program import Program
from wfsl.model.rules import ending_of
from wfsl.syntax.tree import LINE_END

_TERMINAL_GAP = 170  # from `start` to a card right after it, and from a last card to `end`
_ATOM = re.compile(r'[\w.]+|"[^"]*"')


def inline(transaction: EditTransaction, workflow: str, name: str, shown: Mapping[str, Point]) -> list[str]:
    """Replaces a compound task by its workflow's contents, and returns the names of the new tasks."""
    program = transaction.program
    outer = transaction.workflow(workflow)
    task = outer.task(name)
    if task is None or task.uses is None or task.uses.name not in program.workflows:
        raise BadEdit("only a compound task can be inlined; select a card that has steps inside")
    if properties := TaskSpec.of(task).properties:
        raise BadEdit(f"`{properties[0].word}` applies to `{name}` as a whole, and would be lost; remove it first")
    if outer in program.workflows_used_by(transaction.workflow(task.uses.name)):
        raise BadEdit(f"`{task.uses.name}` uses itself, so inlining it would never end; leave it as a task")
    refuse_shared_rounds(program, outer, task.name, program.workflows[task.uses.name])
    refuse_changing_arguments(program, outer, task)
    transaction.keep_details(except_of=[name])
    body = _InlinedBody(program, outer, task, task.uses.name)
    is_last_use = sum(bool(other.uses and other.uses.name == task.uses.name) for other in program.all_tasks) == 1
    _redirect(transaction, outer, task, body)
    inner = program.workflows[task.uses.name]
    if is_last_use and program.main is not inner and not scenarios_of(program, inner):
        block = transaction.block_of(transaction.program.workflows[task.uses.name])
        transaction.remove(block.head, block.close, moved="\n".join(body.lines))
        layout.remove_layout(transaction, task.uses.name)
    transaction.add_member(transaction.block_of(transaction.workflow(workflow)), "task", body.lines)
    transaction.apply()
    editor = GraphEditor(transaction, workflow, shown)
    shift = _make_room(editor, name, body)
    _join_endings(editor, body.last)
    for step in (name, body.last):
        bypass(editor, step)
    editor.commit()
    keys = _new_keys(program, transaction.program, workflow, body)
    if shift:
        others = {new: body.positions[old].moved(shift) for old, new in keys.items() if new not in editor.positions}
        layout.place(transaction, workflow, others)
    _keep_annotations(transaction, workflow, name, body, keys, shift)
    return [member.name for member in transaction.workflow(workflow).tasks if member.name in body.names]


def _new_keys(before: Program, after: Program, workflow: str, body: "_InlinedBody") -> dict[str, str]:
    """Maps each node of the inner workflow that is now a node of the outer one, and was none before, to its key."""
    old = workflow_diagram(before, before.workflows[workflow])
    new = workflow_diagram(after, after.workflows[workflow])
    others = {key for key in body.diagram.nodes if is_gate_key(key) or ending_of(key) == "fail"}
    same = body.names | ((others & new.nodes.keys()) - old.nodes.keys())
    taken = {*same, *old.nodes, *renamed_gates(old, new, ignored=same).values()}
    return {key: key for key in sorted(same)} | renamed_gates(body.diagram, new, ignored=taken)


def _keep_annotations(
    transaction: EditTransaction,
    workflow: str,
    task: str,
    body: "_InlinedBody",
    keys: Mapping[str, str],
    shift: Point | None,
) -> None:
    """Passes what the outer layout says of the compound task on to its steps, and copies the inner layout's lines."""

    def passed_on(line: Annotation) -> AnnotationSpec:
        spec = AnnotationSpec.of(line)
        if task not in line.keys or line.kind not in ("frame", "note", "pause") or not body.order:
            return spec
        heirs = body.order if line.kind == "frame" else body.order[:1]
        return replace(spec, keys=tuple(new for key in line.keys for new in (heirs if key == task else [key])))

    change_annotations(transaction, workflow, passed_on)
    carried = []
    for line in body.layout.annotations if body.layout else ():
        # A free note's place may be taken here, so it gets a new one, as does a note whose node is gone.
        is_free = line.kind == "note" and not keys.keys() & line.keys
        free = AnnotationSpec("note", text=line.text, colour=line.colour)
        carried.append(free if is_free else AnnotationSpec.of(line).carried(keys, shift))
    add_missing(transaction, workflow, filter(None, carried))


class _InlinedBody:
    """The body of the inner workflow, rewritten to fit into the outer one."""

    def __init__(self, program: Program, outer: Workflow, task: Task, inner: str) -> None:
        self._scratch = EditTransaction(program)
        self._inner = inner
        self._avoid_clashes(outer)
        self._refuse_hiding(outer)
        flow = self._scratch.workflow(inner)
        self.names = {member.name for member in flow.tasks}
        self.last = unused(f"{task.name}_done", {*self.names, *(member.name for member in outer.tasks)})
        self.diagram = workflow_diagram(self._scratch.program, flow)
        self.positions = arrange(self.diagram).centres
        self.order = [key for key in in_flow_order(self.diagram) if key in self.names]
        self.layout = self._scratch.program.layouts.get(inner)
        self._substitute(_arguments(outer, task, HeadSpec.of(flow)))
        self.outputs = self._outputs()
        for reference in self._references():
            if reference.kind == "arrow" and reference.name.type in ("START", "END"):
                self._scratch.replace(reference.at, task.name if reference.name.type == "START" else self.last)
        self._scratch.apply()
        text = "".join(p if isinstance(p, str) else p.text for p in self._scratch.block_of(self._flow).body)
        self.lines = [f"task {self.last}", *_dedented(text)]

    @property
    def _flow(self) -> Workflow:
        return self._scratch.workflow(self._inner)

    def _references(self) -> list[Reference]:
        return list(ReferenceFinder(self._scratch.program, self._flow).in_workflow(self._flow))

    def _avoid_clashes(self, outer: Workflow) -> None:
        flow = self._flow
        program = self._scratch.program
        for rename, own, others in (
            (renaming.rename_task, flow.tasks, outer.tasks),
            (renaming.rename_value, flow.variables, (*program.run_inputs(outer), *outer.variables)),
            (renaming.rename_resource, flow.resources, (*outer.resources, *program.resources.values())),
        ):
            taken = {member.name for member in (*own, *others, *flow.inputs)}
            for name in {member.name for member in own} & {member.name for member in others}:
                before = self._scratch.program
                taken.add(rename(self._scratch, self._inner, name, unused(name, taken)))
                follow_nodes(self._scratch, before, {})

    def _refuse_hiding(self, outer: Workflow) -> None:
        """Refuses if a name of the outer workflow would hide a param or a shared resource that the inner one uses."""
        flow = self._flow
        hidden = {("value", value.name) for value in (*outer.inputs, *outer.variables)}
        hidden -= {("value", value.name) for value in flow.inputs}
        hidden |= {("resource", resource.name) for resource in outer.resources}
        if name := next((one.subject for one in self._references() if (one.kind, one.subject) in hidden), ""):
            raise BadEdit(f"`{flow.name}` uses the file's `{name}`, and `{outer.name}` has its own; rename one first")

    def _substitute(self, arguments: dict[str, str]) -> None:
        for reference in self._references():
            if reference.kind == "value" and reference.subject in arguments:
                self._scratch.replace(reference.at, _as_operand(arguments[reference.subject]))
        self._scratch.apply()

    def _outputs(self) -> dict[str, set[str]]:
        """Returns the different expressions that give each output."""
        targets = [target for rule in self._flow.rules for target in RuleSpec.of(rule).targets]
        if any(target.name == "stop" for target in targets):
            raise BadEdit(
                f"`{self._inner}` has a `stop`, which would stop the outer workflow too; make it an `end` first"
            )
        given = [pair for target in targets if target.name == "end" for pair in target.arguments]
        outputs = HeadSpec.of(self._flow).outputs
        return {o.name: {pair.value for pair in given if pair.name == o.name} or {o.value} for o in outputs}


def _arguments(outer: Workflow, task: Task, head: HeadSpec) -> dict[str, str]:
    targets = {t.arguments for rule in outer.rules for t in RuleSpec.of(rule).targets if t.name == task.name}
    if len(targets) > 1:
        raise BadEdit(f"the arrows into `{task.name}` give it different inputs; give them in its own form first")
    given = {pair.name: pair.value for pair in (*TaskSpec.of(task).arguments, *next(iter(targets), ()))}
    arguments: dict[str, str] = {}
    for declared in head.inputs:
        reads_another = not arguments.keys().isdisjoint(re.findall(r"\w+", declared.value))
        if declared.name not in given and (reads_another or not declared.value):
            raise BadEdit(f"give `{task.name}` a value for `{declared.name}` first")
        arguments[declared.name] = given.get(declared.name, declared.value)
    return arguments


def _redirect(transaction: EditTransaction, outer: Workflow, task: Task, body: _InlinedBody) -> None:
    """Makes the task stand for the inner `start`, and makes what followed the task follow the inner `end`."""
    gates = layout.gate_positions(transaction, outer.name)
    statements = [statement for statement in statements_of(outer) if statement is not task.at.statement]
    if any(rule.verb == "cancels" and target.name == task.name for rule in outer.rules for target in rule.targets):
        raise BadEdit(f"`{task.name}` is cancelled as a whole; remove that arrow first")
    if any(scenario_mentions.timings_of(transaction.program, outer, task.name)):
        raise BadEdit(f"a scenario times `{task.name}` as a whole; point its measure or target at another task first")
    scenario_mentions.refuse_if_cases_begin_at(transaction.program, outer, [task.name])
    measured = scenario_mentions.reads(transaction.program, outer)
    for reference in (*ReferenceFinder(transaction.program, outer).mentioning(task.name, statements), *measured):
        if reference.subject != task.name or reference.kind not in ("output", "history", "arrow"):
            continue
        values = body.outputs.get(reference.part, set()) - {""}
        if reference.kind == "output" and len(values) == 1:
            transaction.replace(reference.at, _as_operand(values.pop()))
        elif reference.kind == "output" and len(values) > 1:
            raise BadEdit(
                f"`{reference.at.text}` gets different values at the ends of `{task.name}`, and no one step gives it; "
                "leave it as a task, or give that output in one place"
            )
        elif reference.detail or reference.kind == "history":
            raise BadEdit(
                f"`{reference.at.text}` speaks of `{task.name}` as a whole, and would lose its meaning; change it first"
            )
        elif reference.at.kind == "leaf":
            transaction.replace(reference.at, body.last)
    transaction.rewrite(task.at.statement, [f"task {task.name}"])
    layout.place_gates(transaction, outer.name, gates)
    transaction.apply()


def _make_room(editor: GraphEditor, name: str, body: _InlinedBody) -> Point | None:
    """Places the steps where the task stood, and returns how far they have moved. An automatic layout needs neither."""
    if (origin := editor.positions.get(name)) is None:
        return None
    left = body.positions["start"].x + _TERMINAL_GAP
    width = max(0, max(at.x for at in body.positions.values()) - _TERMINAL_GAP - left)
    editor.make_room(origin.x + 1, width)
    shift = Point(left, body.positions["start"].y).offset_to(origin)
    for inner in sorted(body.names):
        editor.positions[inner] = body.positions[inner].moved(shift)
    del editor.positions[name]
    return shift


def _join_endings(editor: GraphEditor, last: str) -> None:
    """Joins the arrows into the inner `end`, since a workflow ends only once, however many reach it."""
    endings = arrows_into(editor, last)
    rules = [editor.existing_rule(index) for index, *_ in endings]
    if len(rules) > 1 and all(rule.is_plain for rule in rules):
        for index, branch, place in reversed(endings):
            editor.set_rule(index, without_target(editor.existing_rule(index), branch, place))
        editor.add_rule(plain_rule(joined("some of", *(rule.trigger for rule in rules)), TargetSpec(last)))


def _as_operand(expression: str) -> str:
    return expression if _ATOM.fullmatch(expression) else f"({expression})"


def _dedented(body: str) -> list[str]:
    return dedent(LINE_END.sub("\n", body)).strip().split("\n")
