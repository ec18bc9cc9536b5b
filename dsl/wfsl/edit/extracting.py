"""Moves some tasks into a workflow of their own, which a compound task then uses in their place."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import mean

from wfsl.diagram.geometry import Point
from wfsl.edit import layout, scenario_mentions
from wfsl.edit.references import Finder, Reference, statements_of
from wfsl.edit.revision import Revision
from wfsl.edit.rule_specs import RuleSpec, TargetSpec, TriggerSpec, joined, leaf, plain_rule
from wfsl.edit.specs import HeadSpec, Pair, TaskSpec
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit, name_from, title_from, unused
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import listing
from wfsl.syntax.formatter import INDENT
from wfsl.types import ANY, list_of

_END = TargetSpec("end")


def extract(revision: Revision, workflow: str, names: set[str], label: str, shown: Mapping[str, Point]) -> str:
    """Gives the compound task's name. The tasks must have one way in and one way out."""
    program, wiring = revision.program, Wiring(revision, workflow, shown)
    if not (names := names & wiring.tasks.keys()):
        raise BadEdit("select the tasks to extract first")
    inner = new_workflow_name(program, label)
    positions = {name: wiring.positions[name] for name in wiring.tasks if name in names and name in wiring.positions}
    centre = Point(*(round(mean(axis)) for axis in zip(*positions.values(), strict=True))) if positions else None
    task = wiring.add_task(TaskSpec(name_from(label), uses=inner), centre)
    rules = _Split(wiring, names, task).inner_lines()
    tasks = [line for name in wiring.tasks if name in names for line in wiring.cut_task(name)]
    wiring.commit()
    revision.add_declaration([f"workflow {inner} {{", *(line and INDENT + line for line in [*tasks, "", *rules]), "}"])
    revision.settle()
    layout.place(revision, inner, positions)
    _pass_values(revision, program, wiring.workflow, names, task, inner)
    return task


def new_workflow_name(program: Program, label: str) -> str:
    return unused(
        title_from(label, "Steps"), {*program.workflows, *program.tasks, *program.structures, *program.layouts}
    )


def input_for(program: Program, workflow: Workflow, read: Reference) -> Pair:
    """The input through which another workflow can have a value or an output of this one, with its argument."""
    is_doubted = read.at.statement.text[read.at.end :].lstrip().startswith("??")
    if read.kind == "value":
        declared = next(value for value in (*workflow.inputs, *workflow.variables) if value.name == read.subject)
        may_be_none = declared.value is not None and declared.value.at.text.lower() == "none"
        held = ANY if may_be_none else program.resolve(declared.type)
        return Pair(read.subject, read.subject, str(held) * (held != ANY))
    task = program.define(found) if (found := workflow.task(read.subject)) else None
    output = next((output for output in task.outputs if output.name == read.part), None) if task else None
    held = program.resolve(output.type) if output and not is_doubted else ANY
    held = list_of(held) if task and task.each and not is_doubted else held
    return Pair(f"{read.subject}_{read.part}", read.at.text + " ?? none" * is_doubted, str(held) * (held != ANY))


class _Split:
    """Sorts the rules into those that stay and those that move, and cuts those that cross in two."""

    def __init__(self, wiring: Wiring, names: set[str], task: str) -> None:
        self._wiring, self._names, self._task = wiring, names, task
        self._entries: dict[int, RuleSpec] = {}
        self._exits: dict[int, RuleSpec] = {}
        self._inner: dict[int, RuleSpec] = {}
        for index, rule in wiring.rules_about(names).items():
            leaves_inside = bool(rule.trigger.tasks & names)
            crosses = not rule.trigger.tasks <= names or any(map(self._leads_out, rule.targets))
            (self._entries if not leaves_inside else self._exits if crosses else self._inner)[index] = rule
            reaches_in = rule.verb == "cancels" or any(target.state for target in rule.targets if target.name in names)
            guard_crosses = rule.only_while and (rule.only_while.name in names) != (index in self._inner)
            if guard_crosses or (reaches_in and index in self._entries):
                raise BadEdit(f"`{rule.lines()[0]}` reaches into the selection from outside; select both its ends")

    def inner_lines(self) -> list[str]:
        opening, closing = self._enter(), self._leave()
        moved = [line for index in self._inner for line in self._wiring.cut_rule(index)]
        return [*opening.lines(), *moved, *(line for rule in closing for line in rule.lines())]

    def _leads_out(self, target: TargetSpec) -> bool:
        return target.name not in self._names and target.name != "fail"

    def _enter(self) -> RuleSpec:
        rules, names, compound = list(self._entries.values()), self._names, TargetSpec(self._task)
        if len(rules) == 1 and rules[0].choice and not any(map(self._leads_out, rules[0].targets)):
            self._wiring.set_rule(next(iter(self._entries)), plain_rule(rules[0].trigger, compound))
            return replace(rules[0], trigger=leaf("start"))
        ways = [tuple(t for t in branch.targets if t.name in names) for rule in rules for branch in rule.branches]
        is_one_moment = all(rule.is_plain and rule.trigger == rules[0].trigger for rule in rules)
        firsts = list(dict.fromkeys(target for way in ways for target in way))
        if len({frozenset(way) for way in ways if way}) > 1 and not is_one_moment:
            entered = listing(dict.fromkeys(target.name for target in firsts))
            raise BadEdit(f"the selection has several ways in, to {entered}; add the task where they part")
        for count, (index, rule) in enumerate(self._entries.items()):
            new = [] if is_one_moment and count else [compound]
            self._wiring.set_rule(index, rule.with_targets(lambda _, __, old: new if old.name in names else [old]))  # noqa: B023
        reached = {target.name for rule in self._inner.values() for target in rule.targets}
        return plain_rule(leaf("start"), *(firsts or map(TargetSpec, sorted(names - reached or names))))

    def _leave(self) -> list[RuleSpec]:
        if not self._exits:
            followed = {name for rule in self._inner.values() for name in rule.trigger.tasks}
            return [plain_rule(joined("some of", *map(leaf, sorted(self._names - followed or self._names))), _END)]
        halves = {index: self._halves(rule) for index, rule in self._exits.items()}
        loops_back = any(target.name in self._names for rule in self._exits.values() for target in rule.targets)
        if len(lasts := {inside for inside, _ in halves.values()}) == 1 and not loops_back:
            for index, (_, outside) in halves.items():
                self._wiring.set_rule(index, self._exits[index].with_trigger(outside))
            return [plain_rule(lasts.pop(), _END)]
        rules = list(self._exits.values())
        ways = {tuple(filter(self._leads_out, branch.targets)) for rule in rules for branch in rule.branches} - {()}
        if len(ways) != 1 or any(rule.verb == "cancels" or not rule.trigger.tasks <= self._names for rule in rules):
            exits = listing(str(rule.trigger) for rule in rules)
            raise BadEdit(f"the selection has several ways out: {exits}; add the task where they meet")
        for count, index in enumerate(self._exits):
            self._wiring.set_rule(index, None if count else plain_rule(leaf(self._task), *next(iter(ways))))
        closing = (rule.with_targets(lambda _, __, old: [_END if self._leads_out(old) else old]) for rule in rules)
        return list(filter(None, closing))

    def _halves(self, rule: RuleSpec) -> tuple[TriggerSpec, TriggerSpec]:
        """The part of a trigger that will end the new workflow, and what is left of it outside."""
        trigger, names = rule.trigger, self._names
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


def _pass_values(revision: Revision, before: Program, outer: Workflow, names: set[str], task: str, inner: str) -> None:
    """What crosses the new boundary becomes an input or an output."""
    program, finder = revision.settle(), Finder(before, outer)
    values, local = {v.name for v in (*outer.inputs, *outer.variables)}, {held.name for held in outer.resources}
    inputs: dict[str, Pair] = {}
    outputs: dict[str, Pair] = {}
    for read in (one for statement in statements_of(program.workflows[inner]) for one in finder.within(statement)):
        is_outer = read.subject not in names
        if (read.kind == "value" and read.subject in values) or (read.kind == "output" and is_outer):
            given = input_for(before, outer, read)
            revision.replace(read.at, inputs.setdefault(given.name, given).name)
        elif (
            read.kind == "variable"
            or (read.kind == "history" and is_outer)
            or (read.kind == "resource" and read.subject in local)
        ):
            raise BadEdit(f"`{read.at.text}` needs `{read.subject}`, which a subworkflow could not reach; select less")
    measured = list(scenario_mentions.reads(program, outer, before))
    if counted := [read.at.text for read in measured if read.kind == "history" and read.subject in names]:
        raise BadEdit(
            f"a scenario measures `{counted[0]}`, which could not see into a subworkflow; leave that task out"
        )
    outside = (one for statement in statements_of(program.workflows[outer.name]) for one in finder.within(statement))
    for read in (*outside, *measured):
        if read.kind == "history" and read.subject in names:
            raise BadEdit(f"`{read.at.text}` could not see into a subworkflow; select the rule's other tasks too")
        if read.kind == "output" and read.subject in names and read.detail:
            given = input_for(before, outer, read)
            name = unused(read.part, {"fault", *(output.name for output in outputs.values())})
            revision.replace(read.name, task)
            revision.replace(read.detail, outputs.setdefault(given.value, replace(given, name=name)).name)
    head = HeadSpec(inner, "", tuple(replace(given, value="") for given in inputs.values()), tuple(outputs.values()))
    use = TaskSpec(task, uses=inner, arguments=tuple(replace(given, type="") for given in inputs.values()))
    revision.rewrite(program.workflows[inner].at.statement, head.lines())
    revision.rewrite(next(t for t in program.workflows[outer.name].tasks if t.name == task).at.statement, use.lines())
    revision.settle()
