"""Compiles a task, with all that it uses, into a `CompiledTask`."""

from collections.abc import Iterable, Sequence
from functools import cache

from wfexec.kernel.compile.resource_use import add_resource_use
from wfexec.kernel.compile.stand_ins import add_stand_ins
from wfexec.kernel.compiled import (
    CompiledCheck,
    CompiledForEach,
    CompiledGoal,
    CompiledInput,
    CompiledOperation,
    CompiledTask,
    Evaluator,
    StateTable,
    reads_of,
)
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Finish, Names
from wfexec.kernel.expressions.functions import SECRET_MARK
from wfexec.kernel.expressions.operators import number, truth
from wfexec.kernel.messages import Phase
from wfsl.composition.goals import goal_of
from wfsl.model.declarations import SITE_OPERATIONS, Declared, Operation, Parameter, Task
from wfsl.model.expressions import Assignment, Call, Expression, Literal, names_in, walk
from wfsl.model.policy_scope import PolicyTarget
from wfsl.model.program import constant
from wfsl.model.structures import CANCELLED, COMMITTED, EMITTED, ENOUGH, SIMPLE, Structure
from wfsl.model.task_properties import SETTINGS, ValueKind
from wfsl.types import ANY, PATHS
from wfsl.values import BadValue, Value

# A setting of a kind that has None here is not evaluated during a run.
_SETTING_COERCIONS: dict[ValueKind, Finish | None] = {
    "duration": coercions.duration,
    "count": coercions.count,
    "count or share": coercions.count_or_share,
    "number": number,
    "size": coercions.size,
    "interpreter": coercions.text,
    "constant": None,
    "constant size": None,
    "flag": None,
}
_OPERATION_VALUES: dict[str, Finish] = {"command": coercions.words, "wait": coercions.duration}


@cache
def state_table_of(structure: Structure, marks_enough: bool = False) -> StateTable:
    phases = dict.fromkeys(structure.states, Phase.EXECUTING) | {structure.initial: Phase.QUEUED}
    phases |= dict.fromkeys(structure.success, Phase.SUCCEEDED) | dict.fromkeys(structure.failure, Phase.FAILED)
    phases[CANCELLED] = Phase.CANCELLED
    anywhere = {CANCELLED, EMITTED, *structure.failure}
    ahead = {
        state: frozenset(() if structure.is_final(state) else structure.reachable_from(state) | anywhere)
        for state in structure.states
    }
    if marks_enough:
        ahead = {state: later | {ENOUGH} if later else later for state, later in ahead.items()}
        phases[ENOUGH] = Phase.EXECUTING
        ahead[ENOUGH] = frozenset(anywhere | {*structure.success})
    onward = {state: structure.onward(state) for state in structure.states}
    return StateTable(
        initial=structure.initial,
        phases=phases,
        successors=structure.successors,
        onward=onward,
        ahead=ahead,
        success=structure.success,
        failure=structure.failure,
        is_user_defined=structure.at is not None,
        is_simple=structure is SIMPLE,
        defers_commit=structure.at is None or COMMITTED in structure.success,
        marks_enough=marks_enough,
    )


def compile_defaults(names: Names, parameters: Sequence[Parameter]) -> list[CompiledInput]:
    """Compiles parameters whose default values may each read the parameters before them."""
    compiled: list[CompiledInput] = []
    for parameter in parameters:
        value = names.with_local(earlier.name for earlier in compiled).compile_if_given(parameter.value)
        declared_type = names.program.resolve(parameter.type)
        compiled.append(
            CompiledInput(
                parameter.name, declared_type, value, names.folder, _is_optional(parameter), reads_inputs=True
            )
        )
    return compiled


def compile_task(around: Names, target: PolicyTarget) -> CompiledTask:
    return _TaskCompiler(around, target).compile()


def compile_check(names: Names, check: Assignment, outputs: Iterable[str]) -> CompiledCheck:
    read = sorted(names_in(check.value) & names.local)
    holds = names.compile(check.value, truth)
    return CompiledCheck(check.name, holds, check.value.at.text, read, frozenset(read).intersection(outputs))


class _TaskCompiler:
    def __init__(self, around: Names, target: PolicyTarget) -> None:
        self.policy_target = target
        self.definition = definition = target.definition
        self.task = definition.layers[0]
        self.source = definition.workflow or definition.layers[-1]  # it declares the inputs and outputs
        self.around = around.of_task(self.task.name)
        self.outputs = {output.name: around.program.resolve(output.type) for output in definition.outputs}
        self.item = [definition.each.name] if definition.each else []  # the variable of its `for each`
        self.inputs = [*(given.name for given in definition.inputs), *self.item]

    def names(self, writer: Declared, *local: str) -> Names:
        """Returns the names that a declaration's expressions see.

        A top-level one sees nothing of the using workflow.
        """
        around = self.around
        if writer is not self.task:
            around = Names(around.program, around.owner, str(writer.folder), streams=around.streams)
        return around.with_local(local)

    def compile(self) -> CompiledTask:
        definition = self.definition
        states = state_table_of(definition.structure, definition.marks_enough)
        inputs: list[CompiledInput] = []
        for parameter in definition.inputs:
            inputs.append(self.compile_input(parameter, inputs))
        task = CompiledTask(
            self.task.name, self.policy_target, states, inputs, self.outputs, self.compile_operations(states), {}
        )
        for layer in reversed(definition.layers):
            self.add_properties(task, layer)
        if any(layer.setting("stateful") for layer in definition.layers):
            task.is_stateful = True
            task.settings["limit"] = lambda scope: 1
        if inputs or task.each or task.sets:
            _index_inputs(task)
        task.origins = self.around.program.origins_of(definition)
        task.goal = self.compile_goal() if definition.is_composed else None
        for output in definition.outputs:
            if self.outputs[output.name].base in PATHS and not definition.workflow:
                names = self.names(self.source, *self.inputs)
                task.file_names[output.name] = names.compile_if_given(output.value, coercions.text)
        add_resource_use(task, self.around.program, definition, lambda layer: self.names(layer, *self.inputs))
        add_stand_ins(task, definition, lambda layer: self.names(layer, *self.inputs))
        if states.is_simple and task.operations.keys() | task.stand_ins.keys() == {SIMPLE.working_state}:
            task.working_state = SIMPLE.working_state
        task.starts_externally = _starts_externally(task)
        return task

    def compile_goal(self) -> CompiledGoal:
        facts = [
            (fact.subject, fact.name, self.names(layer, *self.inputs).compile(fact.value, coercions.fact))
            for layer, fact in self.definition.facts
        ]
        branches = {branch.name: branch for branch in self.definition.contingencies}
        return CompiledGoal(goal_of(self.around.program, self.policy_target), facts, branches)

    def compile_input(self, parameter: Parameter, earlier: list[CompiledInput]) -> CompiledInput:
        """Compiles an input from the outermost use that gives it an argument, or else from its default."""
        name = parameter.name
        given = [(layer, one.value) for layer in self.definition.layers for one in layer.arguments if one.name == name]
        default = None if name in self.item else parameter.value
        writer, value = given[0] if given else (self.source, default)
        reads_inputs = not given and writer is not self.task
        if reads_inputs:
            readable = [other.name for other in earlier]
            per_copy = {other.name for other in earlier if other.is_per_copy}
        else:
            readable = self.item if getattr(writer, "each", None) else []
            per_copy = set(readable)
        names = self.names(writer, *readable)
        declared_type = names.program.resolve(parameter.type)
        return CompiledInput(
            name,
            declared_type,
            names.compile_if_given(value),
            names.folder,
            _is_optional(parameter),
            reads_inputs,
            is_per_copy=bool(per_copy & names_in(value)) if value else name in self.item,
            is_real=declared_type.base == "real" or (declared_type is ANY and names.is_declared_real(value)),
            is_checked_already=names.is_known_to_be(value, declared_type) and not declared_type.holds_paths,
        )

    def compile_operations(self, states: StateTable) -> dict[str, CompiledOperation]:
        definition = self.definition
        written = definition.operations
        if not written:
            inner = definition.workflow.name if definition.workflow else ""
            operation = CompiledOperation("workflow" if inner else "nothing", self.around.folder, workflow=inner)
            return {definition.structure.working_state: operation}
        operations = {state: self.compile_operation(*found, len(written) > 1) for state, found in written.items()}
        for state, operation in operations.items():
            operation.is_last = not (states.ahead[state] - set(states.failure)) & operations.keys()
        return operations

    def compile_operation(self, layer: Task, operation: Operation, has_siblings: bool) -> CompiledOperation:
        names = self.names(layer, *self.inputs)
        if has_siblings:
            names = names.with_local([name for name in self.outputs if not names.has(name)])
        if operation.kind == "command":
            names = names.with_local(
                name for name, declared_type in self.outputs.items() if declared_type.base in PATHS
            )
        compiled = CompiledOperation(
            operation.kind, names.folder, operation.text or "", is_external=operation.kind in SITE_OPERATIONS
        )
        if operation.kind in ("sql", "http") and operation.value:
            compiled.value = _compile_with_secrets(names, operation.value)
        else:
            compiled.value = names.compile_if_given(
                operation.value, _OPERATION_VALUES.get(operation.kind, coercions.text)
            )
        for assignment in operation.assignments:
            is_readable = assignment.name not in self.inputs and assignment.name not in names.values
            is_read = is_readable and any(assignment.name in names_in(one.value) for one in operation.assignments)
            compiled.assignments.append((assignment.name, names.compile(assignment.value), is_read))
            names = names.with_local([assignment.name] if is_readable else [])
        if compiled.value or compiled.assignments:
            compiled.reads = reads_of(compiled.value, *(value for _, value, _ in compiled.assignments))
        return compiled

    def add_properties(self, task: CompiledTask, layer: Task) -> None:
        names = self.names(layer, *self.inputs)
        if layer.each:
            shared = [given.name for given in task.inputs if not given.is_per_copy]
            items = self.names(layer, *shared).compile(layer.each.value, coercions.items)
            task.each = CompiledForEach(layer.each.name, items, is_input=not self.task.uses)
        for setting in layer.settings:
            if coercion := _SETTING_COERCIONS[SETTINGS[setting.name].kind]:
                task.settings[setting.name] = names.compile(setting.value, coercion)
        if layer.setting("interpreter"):
            task.interpreter_folder = names.folder
        task.temporary += [output.name for output in layer.temporary]
        for escalation in layer.escalations:
            within = names.compile(escalation.within, coercions.duration)
            task.escalations.append((within, names.compile(escalation.priority, number)))
        task.env += [(entry.name, _compile_with_secrets(names, entry.value)) for entry in layer.env]
        task.headers += [(entry.name, _compile_with_secrets(names, entry.value)) for entry in layer.headers]
        task.carry += layer.carry
        task.site = layer.site.name if layer.site else task.site
        if layer.checks or layer.sets:
            names = names.with_local(self.outputs)
            task.sets += [(assignment.name, names.compile(assignment.value)) for assignment in layer.sets]
            task.checks += [compile_check(names, check, self.outputs) for check in layer.checks]


def _index_inputs(task: CompiledTask) -> None:
    """Records what the task's inputs and `set` lines read, and which inputs may hold paths or real numbers."""
    reads = {given.name: given.reads for given in task.inputs}
    reads[""] = reads_of(task.each.items if task.each else None)
    task.reads = {name: read for name, read in reads.items() if read}
    types = ({task.each.variable: ANY} if task.each else {}) | {given.name: given.type for given in task.inputs}
    task.file_inputs = [name for name, declared_type in types.items() if declared_type.holds_paths]
    task.untyped_inputs = [name for name, declared_type in types.items() if declared_type.may_hide_paths]
    task.real_inputs = [given.name for given in task.inputs if given.is_real]
    task.set_reads = reads_of(*(value for _, value in task.sets))


def _starts_externally(task: CompiledTask) -> bool:
    """Tells whether the task's first step is certain to be an operation at a site."""
    initial = task.states.initial
    first = (initial,) if initial in task.operations else task.states.onward[initial]
    return len(first) == 1 and first[0] in task.operations and task.operations[first[0]].is_external


def _is_optional(parameter: Parameter) -> bool:
    return isinstance(parameter.value, Literal) and parameter.value.value is None


def _compile_with_secrets(names: Names, expression: Expression) -> Evaluator:
    """Compiles an expression that gives `TextWithSecrets`. Only secrets that the expression itself names may appear."""
    calls = [part for part in walk(expression) if isinstance(part, Call) and part.function == "secret"]
    named = {constant(call.arguments[0]) for call in calls}

    def parts(value: Value) -> list[str]:
        pieces = coercions.word(value).split(SECRET_MARK)
        if len(pieces) % 2 == 0 or not named.issuperset(pieces[1::2]):
            raise BadValue("this text cannot hold the character NUL")
        return pieces

    return names.compile(expression, parts)
