"""Compiles a task, with all that it uses, into a `CompiledTask`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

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
from wfsl.composing.goals import goal_of
from wfsl.model.declarations import Declared, Operation, Parameter, Task
from wfsl.model.expressions import Assignment, Call, Expression, Literal, names_in, walk
from wfsl.model.program import constant
from wfsl.model.structures import CANCELLED, COMMITTED, EMITTED, ENOUGH, SIMPLE, Structure
from wfsl.model.wards import Ward
from wfsl.types import ANY, PATHS
from wfsl.values import BadValue, Value

EXTERNAL = ("python", "shell", "command", "sql", "http")
_SETTINGS: dict[str, Finish] = {
    **dict.fromkeys(("timeout", "patience", "deadline"), coercions.duration),
    **dict.fromkeys(("enough", "at least"), coercions.count_or_share),
    **dict.fromkeys(("limit", "cores", "buffer", "checkpoint every"), coercions.count),
    "memory": coercions.size,
    "priority": number,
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
        phases[ENOUGH], ahead[ENOUGH] = Phase.EXECUTING, frozenset(anywhere | {*structure.success})
    onward = {state: structure.onward(state) for state in structure.states}
    finals = structure.success, structure.failure
    is_drawn = structure.at is not None
    traits = is_drawn, structure is SIMPLE, not is_drawn or COMMITTED in structure.success, marks_enough
    return StateTable(structure.initial, phases, structure.successors, onward, ahead, *finals, *traits)


def compile_defaults(names: Names, parameters: Sequence[Parameter]) -> list[CompiledInput]:
    """Parameters whose values may each read those before it."""
    plans: list[CompiledInput] = []
    for parameter in parameters:
        value = names.with_local(plan.name for plan in plans).compile_if_given(parameter.value)
        held = names.program.resolve(parameter.type)
        plans.append(
            CompiledInput(parameter.name, held, value, names.folder, _is_optional(parameter), reads_inputs=True)
        )
    return plans


def compile_task(around: Names, ward: Ward) -> CompiledTask:
    return _TaskCompiler(around, ward).compile()


def compile_check(names: Names, check: Assignment, outputs: Iterable[str]) -> CompiledCheck:
    read = sorted(names_in(check.value) & names.local)
    holds = names.compile(check.value, truth)
    return CompiledCheck(check.name, holds, check.value.at.text, read, frozenset(read).intersection(outputs))


class _TaskCompiler:
    def __init__(self, around: Names, ward: Ward) -> None:
        self.ward = ward
        self.definition = definition = ward.definition
        self.task = definition.layers[0]
        self.around = around.of_task(self.task.name)
        self.outputs = {output.name: around.program.resolve(output.type) for output in definition.outputs}
        self.each = definition.each
        self.inputs = [*(given.name for given in definition.inputs), *([self.each.name] if self.each else [])]

    def names(self, writer: Declared, *local: str) -> Names:
        """What a declaration's own expressions see: a top-level one sees nothing of the workflow that uses it."""
        around = self.around
        if writer is not self.task:
            around = Names(around.program, around.owner, str(writer.folder), streams=around.streams)
        return around.with_local(local)

    def compile(self) -> CompiledTask:
        definition, states = self.definition, state_table_of(self.definition.structure, self.definition.marks_enough)
        inputs, operations = self.compile_inputs(), self.compile_operations(states)
        plan = CompiledTask(self.task.name, self.ward, states, inputs, self.outputs, operations, {})
        for layer in reversed(definition.layers):
            self.add_properties(plan, layer)
        if any(layer.setting("stateful") for layer in definition.layers):
            plan.is_stateful, plan.settings["limit"] = True, lambda scope: 1
        if inputs or plan.each or plan.sets:
            reads = {given.name: given.reads for given in inputs} | {
                "": reads_of(plan.each.items if plan.each else None)
            }
            plan.reads = {name: some for name, some in reads.items() if some}
            types = ({plan.each.variable: ANY} if plan.each else {}) | {given.name: given.type for given in inputs}
            plan.file_inputs = [name for name, held in types.items() if held.holds_paths]
            plan.untyped_inputs = [name for name, held in types.items() if held.may_hide_paths]
            plan.real_inputs = [given.name for given in inputs if given.is_real]
            plan.set_reads = reads_of(*(value for _, value in plan.sets))
        plan.origins = self.around.program.origins_of(definition)
        plan.goal = self.compile_goal() if definition.is_composed else None
        source = definition.workflow or definition.layers[-1]
        for output in definition.outputs:
            if self.outputs[output.name].base in PATHS and not definition.workflow:
                names = self.names(source, *self.inputs)
                plan.file_names[output.name] = names.compile_if_given(output.value, coercions.text)
        add_stand_ins(plan, definition, lambda layer: self.names(layer, *self.inputs))
        if states.is_simple and plan.operations.keys() | plan.stand_ins.keys() == {SIMPLE.working_state}:
            plan.working_state = SIMPLE.working_state
        first = states.initial if states.initial in plan.operations else (states.onward[states.initial] or ("",))[0]
        is_certain = first == states.initial or len(states.onward[states.initial]) == 1
        plan.starts_externally = is_certain and first in plan.operations and plan.operations[first].is_external
        return plan

    def compile_goal(self) -> CompiledGoal:
        facts = [
            (fact.subject, fact.name, self.names(layer, *self.inputs).compile(fact.value, coercions.fact))
            for layer, fact in self.definition.facts
        ]
        branches = {branch.name: branch for branch in self.definition.contingencies}
        return CompiledGoal(goal_of(self.around.program, self.ward), facts, branches)

    def compile_inputs(self) -> list[CompiledInput]:
        definition, item = self.definition, [self.each.name] if self.each else []
        source = definition.workflow or definition.layers[-1]
        plans: list[CompiledInput] = []
        for parameter in definition.inputs:
            given = [
                (layer, a.value) for layer in definition.layers for a in layer.arguments if a.name == parameter.name
            ]
            writer, value = given[0] if given else (source, parameter.value)
            if parameter.name in item and not given:
                value = None
            reads_inputs = not given and writer is not self.task
            readable = [plan.name for plan in plans] if reads_inputs else item if getattr(writer, "each", None) else []
            per_copy = {plan.name for plan in plans if plan.is_per_copy} if reads_inputs else set(readable)
            names = self.names(writer, *readable)
            plans.append(
                CompiledInput(
                    parameter.name,
                    held := names.program.resolve(parameter.type),
                    names.compile_if_given(value),
                    names.folder,
                    _is_optional(parameter),
                    reads_inputs,
                    is_per_copy=bool(per_copy & names_in(value)) if value else parameter.name in item,
                    is_real=held.base == "real" or (held is ANY and names.is_declared_real(value)),
                    is_checked_already=names.is_known_to_be(value, held) and not held.holds_paths,
                )
            )
        return plans

    def compile_operations(self, states: StateTable) -> dict[str, CompiledOperation]:
        definition = self.definition
        written = definition.operations
        if not written:
            inner = definition.workflow.name if definition.workflow else ""
            operation = CompiledOperation("workflow" if inner else "nothing", self.around.folder, workflow=inner)
            return {definition.structure.working_state: operation}
        plans = {state: self.compile_operation(*found, len(written) > 1) for state, found in written.items()}
        for state, plan in plans.items():
            plan.is_last = not (states.ahead[state] - set(states.failure)) & plans.keys()
        return plans

    def compile_operation(self, layer: Task, operation: Operation, has_siblings: bool) -> CompiledOperation:
        names = self.names(layer, *self.inputs)
        if has_siblings:
            names = names.with_local([name for name in self.outputs if not names.has(name)])
        if operation.kind == "command":
            names = names.with_local(name for name, held in self.outputs.items() if held.base in PATHS)
        plan = CompiledOperation(
            operation.kind, names.folder, operation.text or "", is_external=operation.kind in EXTERNAL
        )
        if operation.kind in ("sql", "http") and operation.value:
            plan.value = _veiled(names, operation.value)
        else:
            plan.value = names.compile_if_given(operation.value, _OPERATION_VALUES.get(operation.kind, coercions.text))
        for assignment in operation.assignments:
            is_readable = assignment.name not in self.inputs and assignment.name not in names.values
            is_read = is_readable and any(assignment.name in names_in(one.value) for one in operation.assignments)
            plan.assignments.append((assignment.name, names.compile(assignment.value), is_read))
            names = names.with_local([assignment.name] if is_readable else [])
        if plan.value or plan.assignments:
            plan.reads = reads_of(plan.value, *(value for _, value, _ in plan.assignments))
        return plan

    def add_properties(self, plan: CompiledTask, layer: Task) -> None:
        names = self.names(layer, *self.inputs)
        if layer.each:
            shared = [given.name for given in plan.inputs if not given.is_per_copy]
            items = self.names(layer, *shared).compile(layer.each.value, coercions.items)
            plan.each = CompiledForEach(layer.each.name, items, is_input=not self.task.uses)
        for setting in layer.settings:
            if setting.name in _SETTINGS:
                plan.settings[setting.name] = names.compile(setting.value, _SETTINGS[setting.name])
        for escalation in layer.escalations:
            within = names.compile(escalation.within, coercions.duration)
            plan.escalations.append((within, names.compile(escalation.priority, number)))
        plan.env += [(entry.name, _veiled(names, entry.value)) for entry in layer.env]
        plan.headers += [(entry.name, _veiled(names, entry.value)) for entry in layer.headers]
        plan.carry += layer.carry
        plan.site = layer.site.name if layer.site else plan.site
        if layer.checks or layer.sets:
            names = names.with_local(self.outputs)
            plan.sets += [(assignment.name, names.compile(assignment.value)) for assignment in layer.sets]
            plan.checks += [compile_check(names, check, self.outputs) for check in layer.checks]
        for claim in layer.claims:
            if claim.verb == "releases":
                plan.releases += ((claim.resource, claim.count),)
                continue
            amount = (claim.resource, claim.count or 1)
            plan.claims = tuple(sorted((Counter(dict(plan.claims)) + Counter(dict([amount]))).items()))
            plan.keeps += (amount,) if claim.verb == "keeps" else ()


def _is_optional(parameter: Parameter) -> bool:
    return isinstance(parameter.value, Literal) and parameter.value.value is None


def _veiled(names: Names, expression: Expression) -> Evaluator:
    """Gives text and the names of secrets in turn. Only the secrets that the expression itself names may appear."""
    calls = [part for part in walk(expression) if isinstance(part, Call) and part.function == "secret"]
    named = {constant(call.arguments[0]) for call in calls}

    def parts(value: Value) -> list[str]:
        pieces = coercions.word(value).split(SECRET_MARK)
        if len(pieces) % 2 == 0 or not named.issuperset(pieces[1::2]):
            raise BadValue("this text cannot hold the character NUL")
        return pieces

    return names.compile(expression, parts)
