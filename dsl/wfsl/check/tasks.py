"""Checks a task: its inputs, its operation and its properties."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

from wfsl.check.composition import check_composition
from wfsl.check.expressions import ExpressionScope
from wfsl.check.parameters import check_assignments, check_declared, check_in_order, types_of
from wfsl.check.problem_list import ProblemList
from wfsl.check.resource_use import check_resource_use
from wfsl.check.shell import check_output_name, check_shell
from wfsl.model.declarations import Declared, Operation, Resource, Task
from wfsl.model.expressions import Assignment, names_in
from wfsl.model.program import Definition, constant
from wfsl.model.structures import CANCELLED
from wfsl.model.task_properties import SETTINGS, ValueKind
from wfsl.problems import listing
from wfsl.sql import parameters_in, transaction_word_in
from wfsl.types import ANY, BOOL, DURATION, INT, LIST, PATHS, REAL, TEXT, Type
from wfsl.values import show

HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")

_SETTING_TYPES: dict[ValueKind, Type] = {
    "duration": DURATION,
    "count": INT,
    "count or share": REAL,
    "number": REAL,
    "size": REAL,
    "interpreter": TEXT,
    "constant": REAL,
    "constant size": REAL,
    "flag": BOOL,
}
_OPERATION_VALUES = {"command": LIST, "wait": DURATION, "takes": DURATION, "emits": INT}
_OPERATION_VALUES |= dict.fromkeys(("fails", "burns", "holds"), REAL)


@dataclass(frozen=True, slots=True)
class TaskContext:
    """The variables and resources that a task may use. A top-level task has no variables."""

    variables: dict[str, Type]
    resources: dict[str, Resource]
    releasable: Collection[str]


def check_task(scope: ExpressionScope, definition: Definition, context: TaskContext) -> None:
    report = scope.report
    task = definition.layers[0]
    check_declared(report, task.inputs, "the input")
    check_declared(report, task.outputs, "the output")
    if task.structure and task.structure.name not in report.program.structures:
        report.unknown(task.structure, "structure", report.program.structures)
    _check_not_from_policy(report, definition)
    inputs = _check_inputs(scope, definition)
    with_inputs = scope.with_values(inputs)
    outputs = types_of(report.program, definition.outputs)
    with_outputs = with_inputs.with_values(outputs)
    _check_operations(with_inputs, definition, inputs, outputs)
    _check_outputs(with_inputs, task, outputs)
    _check_temporary(report, definition, outputs)
    for operation in task.operations:
        if operation.kind == "shell":
            check_shell(report, operation, _shell_variables(scope, task, inputs, outputs))
    _check_settings(with_inputs, definition)
    check_resource_use(with_inputs, definition, context.resources, context.releasable)
    check_composition(with_inputs, definition)
    report.require_distinct(task.checks, "the check")
    for check in task.checks:
        with_outputs.expect(check.value, BOOL, "a check")
    for assignment in task.sets:
        _check_set(with_outputs, assignment, context.variables, inputs | outputs)
    for entry in (*task.env, *task.headers):
        replace(with_inputs, allows_secrets=True).type_of(entry.value)
    for pattern in task.carry:
        if (path := PureWindowsPath(pattern)).anchor or ".." in path.parts:  # Windows's paths take both slashes
            message = f"`carry` copies from within the attempt's folder, and {show(pattern)} leaves it"
            report.error(task.at, "bad-property", message, 'write a pattern such as "*.chk"')
    if task.site and not report.program.has_place(task.site.name):
        report.unknown(task.site, "site", report.program.site_names)


def _check_not_from_policy(report: ProblemList, definition: Definition) -> None:
    """Refuses a use of the policy file's declarations, since that file may change or go during a run."""
    task = definition.layers[0]
    policy = report.program.policy_files
    if policy and task.at.statement.path not in policy:
        used = (report.program.tasks.get(task.uses.name) or definition.workflow) if task.uses else None
        homes = [(task.uses, used.at if used else None), (task.structure, definition.structure.at)]
        for mention, declared in homes:
            if mention and declared and declared.statement.path in policy:
                message = f"`{mention.name}` is declared in the policy, and only remedies and plans can use that"
                report.error(mention.at, "unknown-task", message, "move it to this file, or to one that it imports")


def _check_inputs(scope: ExpressionScope, definition: Definition) -> dict[str, Type]:
    """Checks the values of a task's inputs, and returns the types of the inputs and of the `for each` item."""
    program = scope.report.program
    task = definition.layers[0]
    inputs = types_of(program, definition.inputs)
    if each := task.each:
        item = _check_for_each(scope, task, each, inputs)
        scope = scope.with_values({each.name: item})
        if inputs.get(each.name, ANY) == ANY:
            inputs[each.name] = item
    if task.uses and definition.is_known:
        check_assignments(scope, task.arguments, types_of(program, definition.inputs), "input", task.uses.name)
    elif task.uses and task.uses.name not in program.tasks:
        scope.report.unknown(task.uses, "task or workflow", [*program.tasks, *program.workflows])
    elif not scope.tasks:
        check_in_order(scope, task.inputs)
    else:
        for declared in task.inputs:
            scope.expect(declared.value, inputs[declared.name], f"the input `{declared.name}`")
    return inputs


def _check_for_each(scope: ExpressionScope, task: Task, each: Assignment, inputs: dict[str, Type]) -> Type:
    """Checks the list of a `for each`, and returns the type of its items."""
    # The list may read the inputs that are the same for every copy.
    given = {p.name: p.value for p in task.inputs} | {a.name: a.value for a in task.arguments}
    per_copy = {name for name, value in given.items() if value and each.name in names_in(value)}
    shared = {name: inputs[name] for name in inputs if name != each.name and name not in per_copy}
    item = scope.with_values(shared).expect(each.value, LIST, "what follows `in`").item or ANY
    is_input = each.name in inputs and all(argument.name != each.name for argument in task.arguments)
    if is_input and not inputs[each.name].may_hold(item):
        message = f"the input `{each.name}` must be `{inputs[each.name]}`, but these items are `{item}`"
        scope.report.error(each.value.at, "type-mismatch", message, "change the input's type")
    return item


def _check_operations(
    scope: ExpressionScope, definition: Definition, inputs: dict[str, Type], outputs: dict[str, Type]
) -> None:
    report = scope.report
    task = definition.layers[0]
    structure = definition.structure
    seen = set()
    for operation in (*task.operations, *task.stand_ins):
        state = operation.state.name if operation.state else structure.working_state
        role = "an operation" if operation in task.operations else operation.kind
        if operation.state:
            scope.state_named(operation.state, definition)
        elif len(structure.onward(structure.initial)) > 1:
            message = f"`{structure.initial}` leads to several states, so this must say which it belongs to"
            report.error(operation.at, "bad-operation", message, f"begin it with `in {state}`")
        if state == CANCELLED:
            report.error(operation.at, "bad-operation", "nothing runs in `cancelled`", "use a rule on that state")
        if (state, role) in seen and role not in ("gives", "fails"):
            report.error(operation.at, "duplicate", f"`{task.name}` already has {role} in `{state}`", "keep one")
        if task.uses and role == "an operation":
            report.error(
                operation.at,
                "bad-operation",
                f"`{task.name}` does what `{task.uses.name}` does, and no more",
                "move this to a task of its own",
            )
        seen.add((state, role))
        if role == "an operation":
            _check_operation(scope, operation, definition, inputs, outputs)
        else:
            _check_operation(replace(scope, may_sample=True), operation, definition, inputs, outputs)
            _check_stand_in_amount(report, task, operation)


def _check_stand_in_amount(report: ProblemList, task: Task, part: Operation) -> None:
    amount = constant(part.value)
    if isinstance(amount, int | float) and amount < 0:
        report.error(part.at, "bad-value", f"what `{task.name}` {part.kind} cannot be negative", "write 0 or more")
    elif isinstance(amount, int | float) and part.kind == "fails" and amount > 1:
        report.error(part.at, "bad-value", "a chance is 100% at most", f"did you mean `{amount}%`?")


def _check_outputs(scope: ExpressionScope, task: Task, outputs: dict[str, Type]) -> None:
    for output in task.outputs:
        if outputs[output.name].base in PATHS:
            scope.expect(output.value, TEXT, "a file's name")
            check_output_name(scope.report, output.value, scope.values)
        elif output.value:
            fix = f"write `compute {output.name} = …` in the task"
            scope.report.error(output.value.at, "bad-output", "only a `file` or `folder` output has a value here", fix)
    if task.operations and all(operation.kind in ("compute", "wait", "send") for operation in task.operations):
        given = {assignment.name for operation in task.operations for assignment in operation.assignments}
        if given <= outputs.keys() and (never := [output for output in task.outputs if output.name not in given]):
            message = f"nothing in `{task.name}` gives {listing(output.name for output in never)}"
            scope.report.warning(never[0].at, "missing-output", message, "`compute` it")


def _check_temporary(report: ProblemList, definition: Definition, outputs: dict[str, Type]) -> None:
    for output in definition.layers[0].temporary if definition.is_known else ():
        if output.name not in outputs:
            report.unknown(output, "output", outputs)
        elif not outputs[output.name].holds_paths:
            message = f"only files and folders can be temporary, and `{output.name}` is `{outputs[output.name]}`"
            report.error(output.at, "bad-property", message, "remove it from this line")
        elif definition.workflow:
            message = f"`{output.name}` is made by a task inside `{definition.workflow.name}`"
            report.error(output.at, "bad-property", message, "write `temporary` in that task")


def _check_operation(
    scope: ExpressionScope,
    operation: Operation,
    definition: Definition,
    inputs: dict[str, Type],
    outputs: dict[str, Type],
) -> None:
    report = scope.report
    task = definition.layers[0]
    paths = {name: value_type for name, value_type in outputs.items() if value_type.base in PATHS}
    # An operation reads what those of earlier states gave, and a program reads the paths that it must create.
    readable = paths if operation.kind == "command" else {}
    if len(definition.operations.keys() | (definition.stand_ins.keys() if scope.may_sample else ())) > 1:
        readable = {name: value_type for name, value_type in outputs.items() if name not in scope.values} | readable
    scope = scope.with_values(readable)
    if operation.kind in ("sql", "http"):
        scope = replace(scope, allows_secrets=True)
    scope.expect(operation.value, _OPERATION_VALUES.get(operation.kind, TEXT), f"the value of `{operation.kind}`")
    report.require_distinct(operation.assignments, "the output")
    for assignment in operation.assignments:
        known = outputs | {"next": outputs.get("next", TEXT)} if assignment.name == "next" else outputs
        if definition.is_known:
            check_assignments(scope, [assignment], known, "output", task.name)
        if assignment.name not in scope.values:
            scope = scope.with_values({assignment.name: known.get(assignment.name, ANY)})
    _check_operation_text(report, task, operation, inputs | readable)
    if operation.kind in ("shell", "command"):
        for output in task.outputs:
            if output.name in paths and output.name in inputs:
                message = f"`{output.name}` names both an input and a path that the program must create"
                report.error(output.at, "duplicate", message, "rename one of them")


def _check_operation_text(report: ProblemList, task: Task, operation: Operation, known: Collection[str]) -> None:
    """Checks the quoted part of a `python`, `http` or `sql` operation. SQL may have the `known` parameters."""
    text = operation.text or ""
    if operation.kind == "python":
        module, _, function = text.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), *function.split("."))) or module[-3:] == ".py":
            fix = 'for `solve` in steps.py, write "steps:solve"'
            report.error(operation.at, "bad-operation", 'expected "module:function"', fix)
    elif operation.kind == "http" and text.upper() not in HTTP_METHODS:
        fix = f"write {listing(HTTP_METHODS, 'or')}"
        report.error(operation.at, "bad-operation", f"{show(operation.text)} is not a method of HTTP", fix)
    elif operation.kind == "sql":
        if word := transaction_word_in(text):
            message = f"the task is one transaction already, so `{word}` has no place in it"
            report.error(operation.at, "bad-operation", message, "leave it out")
        for name in dict.fromkeys(name for name in parameters_in(text) if name not in known):
            fix = report.suggest(name, known) or "add it to the task's inputs"
            report.error(operation.at, "unknown-input", f"`{task.name}` has no input for `:{name}`", fix)


def _shell_variables(
    scope: ExpressionScope, task: Task, inputs: dict[str, Type], outputs: dict[str, Type]
) -> list[tuple[Declared, Type]]:
    variables: list[tuple[Declared, Type]] = [
        (output, outputs[output.name]) for output in task.outputs if outputs[output.name].base in PATHS
    ]
    scope = scope.with_values({task.each.name: inputs[task.each.name]} if task.each else {})
    for given in task.inputs:
        value_type = (
            scope.type_of(given.value) if given.value and not given.type and scope.tasks else inputs[given.name]
        )
        variables.append((given, value_type))
    if task.each and all(given.name != task.each.name for given in task.inputs):
        variables.append((Declared(task.each.at, task.each.name), inputs[task.each.name]))
    return variables


def _check_settings(scope: ExpressionScope, definition: Definition) -> None:
    report = scope.report
    task = definition.layers[0]
    report.require_distinct(task.settings, "the property")
    for setting in task.settings:
        name = setting.name
        value = constant(setting.value)
        kind = SETTINGS[name].kind
        scope.expect(setting.value, _SETTING_TYPES[kind], f"`{name}`")
        least = 1 if kind == "count" else 0
        if isinstance(value, int | float) and value < least and kind != "number":
            report.error(setting.value.at, "bad-value", f"`{name}` must be {least} or more")
        _check_special_setting(report, definition, setting)
    for escalation in task.escalations:
        scope.expect(escalation.priority, REAL, "a priority")
        scope.expect(escalation.within, DURATION, "what follows `within`")
    if task.each and any(layer.each for layer in definition.layers[1:]):
        report.error(task.each.at, "duplicate", "the task that this uses has a `for each` already", "use a workflow")


def _check_special_setting(report: ProblemList, definition: Definition, setting: Assignment) -> None:
    """Checks what certain settings require beyond their type and range."""
    name = setting.name
    value = constant(setting.value)
    if name == "stateful" and [operation.kind for _, operation in definition.operations.values()] != ["python"]:
        report.error(setting.at, "bad-property", '`stateful` needs one operation, `python "module:Class"`')
    elif name == "checkpoint every" and not definition.setting("stateful"):
        report.warning(setting.at, "bad-property", "only a `stateful` task has a state to save", "add `stateful`")
    elif name == "interpreter" and definition.workflow:
        fix = 'declare a site, as in `site lab { processes; python "env" }`, and write `on lab` here'
        report.error(setting.at, "bad-property", "a compound task runs no code of its own", fix)
    elif name == "memory" and isinstance(value, int | float) and 0 <= value < 10**6:
        report.warning(setting.value.at, "bad-value", "no job fits in so few bytes", "add a unit, as in `4 GB`")
    elif name in ("enough", "at least"):
        if not definition.each:
            report.error(setting.at, "bad-property", f"`{name}` needs a `for each`", "add one, or remove this")
        elif name == "enough" and definition.layers[0].setting("at least"):
            report.error(setting.at, "bad-property", "`enough` and `at least` exclude each other", "keep one")
        elif isinstance(value, float) and value > 1:
            report.error(setting.value.at, "bad-value", "expected a whole count, or a share of up to 100%")


def _check_set(
    scope: ExpressionScope, assignment: Assignment, variables: dict[str, Type], own: dict[str, Type]
) -> None:
    name = assignment.name
    if name not in variables:
        scope.report.unknown(assignment, "variable", variables, fix=f"declare it in the workflow: `var {name} = …`")
    elif name in own:
        message = f"the task's own `{name}` hides the variable of that name"
        scope.report.error(assignment.at, "hidden-variable", message, "rename one of them")
    scope.expect(assignment.value, variables.get(name, ANY), f"the variable `{name}`")
