"""Works out which declaration each name in an expression or a script means, by the checker's rules of scope."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from wfsl.check.problem_list import Named
from wfsl.edit.specs import node_of, unquoted
from wfsl.loader.expressions import first_name, identifier
from wfsl.model.declarations import ModelParameter, Resource, Task, Workflow
from wfsl.model.expressions import names_in
from wfsl.model.functions import FUNCTIONS
from wfsl.model.policies import ALLOWANCES, Monitor, Planner
from wfsl.model.policy_scope import PolicyTarget, targets_of
from wfsl.model.program import Definition, Program
from wfsl.model.scenarios import CASE_FACTS, Scenario
from wfsl.sql import parameters_in
from wfsl.syntax.tree import Statement, Syntax, SyntaxNode, SyntaxToken
from wfsl.types import PATHS

PARAM = "the param"
_INPUT = "the task's input"
_OUTPUT = "the task's output"
_ITEM = "the task's item"
_WORD = re.compile(r"[A-Za-z_]\w*")
_SHELL_VARIABLE = re.compile(r"(?<!\\)\$(?:\{[#!]?)?([A-Za-z_]\w*)")
_SHELL_ARITHMETIC = re.compile(r"\(\(.*?\)\)", re.DOTALL)


class Meaning(NamedTuple):
    kind: str  # as a message says it
    declared_at: Syntax | None = None


_BUILT_IN = Meaning("the built-in name")


class Binding(NamedTuple):
    """A use of a name. In a script, the `token` is the whole script. A name that nothing declares has no `meaning`."""

    token: SyntaxToken
    name: str
    meaning: Meaning | None
    visible: Mapping[str, Meaning]  # all that a name in its place could mean
    part: str  # tells the use from those in other parts of its statement, where other names are visible


class Reading(NamedTuple):
    """The bindings of a statement. A planner is read once for each of its tasks, and a monitor for each workflow."""

    statement: Statement
    applied_to: Statement | None
    owner: str  # the task or workflow, by a name that outlasts an edit
    bindings: list[Binding]


def readings_with(program: Program, words: Collection[str]) -> Iterator[Reading]:
    """Yields the readings of each statement that may contain one of these words."""

    def is_wanted(statement: Statement) -> bool:
        text = statement.text
        if not text.isascii():  # Its accents may be encoded in another way than those of the words.
            return True
        return any(word in text for word in words) and any(word in words for word in _WORD.findall(text))

    top = _Scope(
        program,
        ChainMap(_meanings(PARAM, program.params.values()), {"here": _BUILT_IN}),
        _meanings("the shared resource", program.resources.values()),
        {},
    )
    inside = {name: top.inside(workflow) for name, workflow in program.workflows.items()}
    for workflow in program.workflows.values():
        for member in (workflow, *workflow.variables, *workflow.resources, *workflow.tasks, *workflow.rules):
            if is_wanted(statement := member.at.statement):
                owner = f"{workflow.name}.{member.name}" if isinstance(member, Task) else workflow.name
                yield Reading(statement, None, owner, list(_in_member(top, inside[workflow.name], workflow, statement)))
    for one in program.declarations:
        if not isinstance(one, ModelParameter | Resource | Task | Scenario | Planner | Monitor):
            continue
        if not is_wanted(statement := one.at.statement):
            continue
        node = node_of(statement)
        if isinstance(one, Task):
            yield Reading(statement, None, one.name, list(_in_task(top, one)))
        elif isinstance(one, Planner):
            targets = [target for subject in one.subjects for target in targets_of(program, subject)]
            for target in targets:
                scope = inside[target.workflow.name] if target.workflow else top
                task = target.definition.layers[0].at.statement
                yield Reading(statement, task, target.title, list(_in_planner(scope.with_monitors(), node, target)))
            if not targets:
                yield Reading(statement, None, "", list(top.with_monitors().walk(node)))
        elif isinstance(one, Monitor):
            for name, scope in inside.items():
                workflow_head = program.workflows[name].at.statement
                yield Reading(statement, workflow_head, name, list(scope.with_monitors().within("monitor").walk(node)))
        elif isinstance(one, Scenario):
            yield Reading(statement, None, one.name, list(_in_scenario(top, node, program.workflow_of(one))))
        else:
            yield Reading(statement, None, one.name, list(top.walk(node)))


@dataclass(frozen=True, slots=True)
class _Scope:
    program: Program
    values: ChainMap[str, Meaning]  # its last two maps hold the params and the built-in names
    resources: Mapping[str, Meaning]
    tasks: Mapping[str, Task]
    part: str = ""

    def with_values(self, values: dict[str, Meaning]) -> Self:
        return replace(self, values=self.values.new_child(values))

    def with_fallbacks(self, values: dict[str, Meaning]) -> Self:
        """Adds names that hide only params, and give way to all other values."""
        return replace(self, values=ChainMap(*self.values.maps[:-2], values, *self.values.maps[-2:]))

    def with_monitors(self) -> Self:
        return self.with_fallbacks(_meanings("the monitor", self.program.monitors.values()))

    def within(self, part: str) -> Self:
        return replace(self, part=part)

    def inside(self, workflow: Workflow) -> Self:
        return replace(
            self.with_values(_values_of(workflow)),
            resources={**self.resources, **_meanings("the workflow's own resource", workflow.resources)},
            tasks={task.name: task for task in reversed(workflow.tasks)},
        )

    def bind(self, token: SyntaxToken, visible: Mapping[str, Meaning], role: str = "") -> Binding:
        return Binding(token, identifier(token), visible.get(identifier(token)), visible, f"{self.part} {role}")

    def walk(self, node: SyntaxNode) -> Iterator[Binding]:
        inner = node.nodes()
        word = node.first.keyword if node.kind == "call" and inner else ""
        scope = self
        if node.kind == "name":
            yield self.bind(node.first, self.values)
        elif node.kind == "field" and inner and (task := self._task_read(inner[0], identifier(first_name(node)))):
            definition = self.program.define(self.tasks[identifier(task)])
            fields = dict.fromkeys(definition.fields, _BUILT_IN) | _meanings(_OUTPUT, definition.outputs)
            yield self._bind_task(task)
            yield self.bind(first_name(node), fields, f"of {identifier(task)}")
            return
        elif word in ("runs", "last", "started", "waited"):
            # The last two may time a task inside a subworkflow, so their argument is left to the scenario's edits.
            yield from [self._bind_task(inner[0].first)] if word in ("runs", "last") else ()
            return
        elif word in FUNCTIONS and FUNCTIONS[word].reads_resource:
            yield self.bind(inner.pop(0).first, self.resources, "resource")
        elif node.kind == "claim":
            yield self.bind(first_name(node), self.resources, "resource")
        elif node.kind == "setup":
            yield from self.with_values({"previous": _BUILT_IN}).walk(inner.pop(0))
        elif node.kind == "comprehension":
            for loop in inner[1:]:
                source, *condition = loop.nodes()
                variable = first_name(loop)
                yield from scope.walk(source)
                scope = scope.with_values({identifier(variable): Meaning("the loop variable", variable)})
                yield from (binding for part in condition for binding in scope.walk(part))
            inner = inner[:1]
        elif node.kind == "step" and node.first.keyword in ("run", "use"):
            yield from self._bind_call(node)
        for part in inner:
            yield from scope.walk(part)

    def _bind_task(self, token: SyntaxToken) -> Binding:
        task = self.tasks.get(identifier(token))
        return self.bind(token, _meanings("the task", [task] if task else []))

    def _bind_call(self, step: SyntaxNode) -> Iterator[Binding]:
        name = identifier(first_name(step))
        called = self.program.tasks.get(name) or self.program.workflows.get(name)
        yield self.bind(first_name(step), _meanings("the task", [called] if called else []), "call")
        inputs = _meanings(_INPUT, self.program.define_use(name).inputs) if called else {}
        for given in arguments.nodes() if (arguments := step.node("arguments")) else ():
            yield self.bind(given.first, inputs, f"of {name}")

    def _task_read(self, subject: SyntaxNode, field: str) -> SyntaxToken | None:
        """Returns the task whose output is read. A value of the same name keeps the fields that the task lacks."""
        is_last = subject.kind == "call" and subject.first.keyword == "last" and bool(subject.nodes())
        token = subject.nodes()[0].first if is_last else subject.first
        if (task := self.tasks.get(identifier(token))) is None or not (is_last or subject.kind == "name"):
            return None
        return token if is_last or task.name not in self.values or field in self.program.define(task).fields else None


def _meanings(kind: str, declared: Iterable[Named | None]) -> dict[str, Meaning]:
    return {one.name: Meaning(kind, one.at) for one in declared if one}


def _values_of(workflow: Workflow) -> dict[str, Meaning]:
    return _meanings("the workflow's input", workflow.inputs) | _meanings("the variable", workflow.variables)


def _in_member(top: _Scope, inside: _Scope, workflow: Workflow, statement: Statement) -> Iterator[Binding]:
    node = node_of(statement)
    if isinstance(statement.meaning, Task):
        yield from _in_task(inside, statement.meaning)
        return
    for part in node.nodes():
        if part.kind in ("inputs", "parameter"):
            for declared in part.nodes() if part.kind == "inputs" else [part]:
                yield from _in_order(top, declared, _values_of(workflow))
        else:
            yield from inside.walk(part)


def _in_order(scope: _Scope, declared: SyntaxNode, values: dict[str, Meaning]) -> Iterator[Binding]:
    """Yields the bindings in a value that may read only those of the `values` that come before it."""
    name = identifier(declared.first)
    earlier = dict(list(values.items())[: list(values).index(name)])
    yield from scope.with_values(earlier).within(f"value of {name}").walk(declared)


def _in_task(outer: _Scope, task: Task) -> Iterator[Binding]:
    definition = outer.program.define(task)
    item = _meanings(_ITEM, [task.each])
    inputs = _meanings(_INPUT, definition.inputs)
    outputs = _meanings(_OUTPUT, definition.outputs)
    # The item takes the place of the value that an input of its name is declared with.
    inputs |= {given.name: item[given.name] for given in task.inputs if given.value and given.name in item}
    for part in node_of(task.at.statement).nodes():
        if part.kind == "inputs" and not outer.tasks:
            for declared in part.nodes():
                yield from _in_order(outer.with_values(item), declared, inputs)
        elif part.kind in ("inputs", "use"):
            yield from outer.with_values(item).within("inputs").walk(part)
        elif part.kind != "properties":
            yield from outer.with_values(item | inputs).within(part.kind).walk(part)
        for line in part.nodes() if part.kind == "properties" else ():
            line = line.nodes()[0] if line.kind == "in_state" else line
            scope = outer.with_values(item | inputs).within(line.kind)
            if line.kind == "each":
                scope = outer.with_values(_same_for_every_copy(task, inputs)).within(line.kind)
            elif line.kind in ("check", "set"):
                scope = scope.with_values(outputs)
            if line.kind == "set":
                yield from (scope.bind(given.first, outer.values, "target") for given in line.nodes())
            elif line.kind == "temporary":
                yield from (scope.bind(token, outputs) for token in line.tokens("NAME"))
            if line.kind in ("operation", "stand_in"):
                yield from _in_work(scope, line, definition, item | inputs)
            else:
                yield from scope.walk(line)


def _same_for_every_copy(task: Task, inputs: dict[str, Meaning]) -> dict[str, Meaning]:
    assert task.each
    given = {one.name: one.value for one in task.inputs} | {one.name: one.value for one in task.arguments}
    per_copy = {task.each.name, *(name for name, value in given.items() if value and task.each.name in names_in(value))}
    return {name: meaning for name, meaning in inputs.items() if name not in per_copy}


def _in_work(scope: _Scope, line: SyntaxNode, definition: Definition, inputs: dict[str, Meaning]) -> Iterator[Binding]:
    """Yields the bindings in an operation or a stand-in, which may read the outputs that have been given before it."""
    word = line.first.keyword
    outputs = _meanings(_OUTPUT, definition.outputs)
    paths = _meanings(_OUTPUT, (one for one in definition.outputs if scope.program.resolve(one.type).base in PATHS))
    states = definition.operations.keys() | (definition.stand_ins.keys() if line.kind == "stand_in" else ())
    earlier = outputs if len(states) > 1 else {}
    scope = scope.with_fallbacks(earlier).with_values(paths if word == "command" else {}).within(word)
    if word in ("shell", "sql") and (script := line.token("STRING")):
        environment = _meanings("the environment variable", definition.layers[0].env)
        visible = earlier | (environment | paths if word == "shell" else {}) | inputs
        for name in (_variables_in if word == "shell" else parameters_in)(unquoted(script.text)):
            yield Binding(script, name, visible.get(name), visible, "script")
    for part in line.nodes():
        yield from scope.walk(part)
        if part.kind == "assignment":
            yield (given := scope.bind(part.first, outputs, "target"))
            scope = scope.with_fallbacks({given.name: given.meaning} if given.meaning else {})


def _variables_in(script: str) -> list[str]:
    in_arithmetic = (word for sum in _SHELL_ARITHMETIC.findall(script) for word in re.findall(r"\w+", sum))
    return [*_SHELL_VARIABLE.findall(script), *in_arithmetic]


def _in_planner(outer: _Scope, planner: SyntaxNode, target: PolicyTarget) -> Iterator[Binding]:
    definition = target.definition
    inputs = _meanings(_ITEM, [definition.each]) | _meanings(_INPUT, definition.inputs)
    allowances = dict.fromkeys(ALLOWANCES, _BUILT_IN)
    checks = outer.with_values(inputs | _meanings(_OUTPUT, definition.outputs)).within("planner's check")
    remedies = outer.with_fallbacks(allowances).with_values(inputs | {"fault": _BUILT_IN}).within("remedy")
    for line in planner.nodes():
        yield from (checks if line.kind == "check" else remedies).walk(line)
        for step in line.nodes():
            if step.kind == "step" and step.first.keyword == "set":
                yield from (remedies.bind(given.first, allowances | inputs, "target") for given in step.nodes())


def _in_scenario(top: _Scope, scenario: SyntaxNode, workflow: Workflow | None) -> Iterator[Binding]:
    of_case = top
    if workflow:
        outputs = _meanings("the workflow's output", workflow.outputs)
        facts = dict.fromkeys(CASE_FACTS, _BUILT_IN)
        of_case = replace(top.with_values(facts | outputs).inside(workflow), resources=top.resources, part="measure")
    for line in scenario.nodes():
        yield from (of_case if line.kind == "measure" else top).walk(line)
