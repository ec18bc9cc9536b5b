"""Puts the contents of a compound task in its place.

Two tasks that do nothing stand for the inner `start` and `end` at first, and are then bypassed where one rule can
say what two did.
"""

import re
from collections.abc import Mapping
from textwrap import dedent

from wfsl.diagram.geometry import Point
from wfsl.diagram.picture import arrange
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import layout, renaming, scenario_mentions
from wfsl.edit.connecting import arrivals, without_target
from wfsl.edit.references import Finder, Reference, statements_of
from wfsl.edit.removing import bypass
from wfsl.edit.revision import Revision
from wfsl.edit.rule_specs import RuleSpec, TargetSpec, joined, plain_rule
from wfsl.edit.scenarios import scenarios_of
from wfsl.edit.specs import HeadSpec, TaskSpec
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit, unused
from wfsl.model.declarations import Task, Workflow
from wfsl.model.program import Program
from wfsl.syntax.tree import LINE_END

_LEAD = 200  # from `start` to a card right after it, and from a last card to `end`
_ATOM = re.compile(r'[\w.]+|"[^"]*"')


def inline(revision: Revision, workflow: str, name: str, shown: Mapping[str, Point]) -> list[str]:
    """Gives the names of the tasks that have come in."""
    program, outer = revision.program, revision.workflow(workflow)
    task = outer.task(name)
    if task is None or task.uses is None or task.uses.name not in program.workflows:
        raise BadEdit("only a compound task can be inlined; select a card that has steps inside")
    if properties := TaskSpec.of(task).properties:
        raise BadEdit(f"`{properties[0].word}` applies to `{name}` as a whole, and would be lost; remove it first")
    if outer in program.workflows_used_by(revision.workflow(task.uses.name)):
        raise BadEdit(f"`{task.uses.name}` uses itself, so it would never be done being inlined; leave it as a task")
    copy = _Copy(program, outer, task, task.uses.name)
    is_last_use = sum(bool(other.uses and other.uses.name == task.uses.name) for other in program.all_tasks) == 1
    _redirect(revision, outer, task, copy)
    inner = program.workflows[task.uses.name]
    if is_last_use and program.main is not inner and not scenarios_of(program, inner):
        block = revision.block_of(revision.program.workflows[task.uses.name])
        revision.remove(block.head, block.close, moved="\n".join(copy.lines))
        layout.remove_layout(revision, task.uses.name)
    revision.add_member(revision.block_of(revision.workflow(workflow)), "task", copy.lines)
    revision.settle()
    wiring = Wiring(revision, workflow, shown)
    _make_room(wiring, name, copy)
    _join_endings(wiring, copy.last)
    for step in (name, copy.last):
        bypass(wiring, step)
    wiring.commit()
    return [one.name for one in revision.workflow(workflow).tasks if one.name in copy.names]


class _Copy:
    """The body of the inner workflow, reworded for the outer one."""

    def __init__(self, program: Program, outer: Workflow, task: Task, inner: str) -> None:
        self._scratch, self._inner = Revision(program), inner
        self._avoid_clashes(outer)
        flow = self._scratch.workflow(inner)
        self.names = {one.name for one in flow.tasks}
        self.last = unused(f"{task.name}_done", {*self.names, *(one.name for one in outer.tasks)})
        self.positions = arrange(workflow_diagram(self._scratch.program, flow)).centres
        self._substitute(_arguments(outer, task, HeadSpec.of(flow)))
        self.outputs = self._outputs()
        for one in self._references():
            if one.kind == "wire" and one.name.type in ("START", "END"):
                self._scratch.replace(one.at, task.name if one.name.type == "START" else self.last)
        self._scratch.settle()
        body = "".join(p if isinstance(p, str) else p.text for p in self._scratch.block_of(self._flow).body)
        self.lines = [f"task {self.last}", *_dedented(body)]

    @property
    def _flow(self) -> Workflow:
        return self._scratch.workflow(self._inner)

    def _references(self) -> list[Reference]:
        finder = Finder(self._scratch.program, self._flow)
        return [one for statement in statements_of(self._flow) for one in finder.within(statement)]

    def _avoid_clashes(self, outer: Workflow) -> None:
        flow = self._flow
        for rename, own, others in (
            (renaming.rename_task, flow.tasks, outer.tasks),
            (renaming.rename_value, flow.variables, (*outer.inputs, *outer.variables)),
            (renaming.rename_resource, flow.resources, outer.resources),
        ):
            taken = {one.name for one in (*own, *others, *flow.inputs)}
            for name in {one.name for one in own} & {one.name for one in others}:
                taken.add(rename(self._scratch, self._inner, name, unused(name, taken)))

    def _substitute(self, arguments: dict[str, str]) -> None:
        for one in self._references():
            if one.kind == "value" and one.subject in arguments:
                self._scratch.replace(one.at, _as_operand(arguments[one.subject]))
        self._scratch.settle()

    def _outputs(self) -> dict[str, set[str]]:
        """Each output's expressions."""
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


def _redirect(revision: Revision, outer: Workflow, task: Task, copy: _Copy) -> None:
    """The task itself becomes the inner `start`. What followed it follows the inner `end`."""
    gates = layout.gate_positions(revision, outer.name)
    statements = [one for one in statements_of(outer) if one is not task.at.statement]
    if any(rule.verb == "cancels" and target.name == task.name for rule in outer.rules for target in rule.targets):
        raise BadEdit(f"`{task.name}` is cancelled as a whole; remove that arrow first")
    if any(scenario_mentions.timings_of(revision.program, outer, task.name)):
        raise BadEdit(f"a scenario times `{task.name}` as a whole; point its measure or target at another task first")
    measured = scenario_mentions.reads(revision.program, outer)
    for one in (*Finder(revision.program, outer).mentioning(task.name, statements), *measured):
        if one.subject != task.name or one.kind not in ("output", "history", "wire"):
            continue
        values = copy.outputs.get(one.part, set()) - {""}
        if one.kind == "output" and len(values) == 1:
            revision.replace(one.at, _as_operand(values.pop()))
        elif one.detail or one.kind == "history":
            raise BadEdit(
                f"`{one.at.text}` speaks of `{task.name}` as a whole, and would lose its meaning; change it first"
            )
        elif one.at.kind == "leaf":
            revision.replace(one.at, copy.last)
    revision.rewrite(task.at.statement, [f"task {task.name}"])
    layout.place_gates(revision, outer.name, gates)
    revision.settle()


def _make_room(wiring: Wiring, name: str, copy: _Copy) -> None:
    if (home := wiring.positions.get(name)) is None:
        return
    left = copy.positions["start"].x + _LEAD
    width = max(0, max(at.x for at in copy.positions.values()) - _LEAD - left)
    wiring.make_room(home.x + 1, width)
    level = copy.positions["start"].y
    for one in sorted(copy.names):
        wiring.positions[one] = Point(home.x + copy.positions[one].x - left, home.y + copy.positions[one].y - level)
    del wiring.positions[name]


def _join_endings(wiring: Wiring, last: str) -> None:
    """A workflow ends once, however many arrows reach its `end`."""
    endings = arrivals(wiring, last)
    rules = [wiring.existing_rule(index) for index, *_ in endings]
    if len(rules) > 1 and all(rule.is_plain for rule in rules):
        for index, branch, place in reversed(endings):
            wiring.set_rule(index, without_target(wiring.existing_rule(index), branch, place))
        wiring.add_rule(plain_rule(joined("some of", *(rule.trigger for rule in rules)), TargetSpec(last)))


def _as_operand(expression: str) -> str:
    return expression if _ATOM.fullmatch(expression) else f"({expression})"


def _dedented(body: str) -> list[str]:
    return dedent(LINE_END.sub("\n", body)).strip().split("\n")
