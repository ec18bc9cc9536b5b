"""Checks the names in an expression and works out its type, as far as that can be known before a run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from wfsl.check.kind_tables import warn_of_missing_entries
from wfsl.check.problem_list import ProblemList
from wfsl.check.units import is_duration, lacks_unit, warn_of_seconds
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import (
    Call,
    Chain,
    Comprehension,
    Conditional,
    Expression,
    Field,
    Index,
    ListOf,
    Literal,
    Name,
    RecordOf,
    Unary,
)
from wfsl.model.faults import ANY_FAULT, FAULT_FIELDS
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Definition, Program, constant
from wfsl.problems import counted, did_you_mean, listing
from wfsl.types import (
    ANY,
    BOOL,
    BUILT_IN_TYPES,
    DURATION,
    FOLDER,
    INT,
    LIST,
    NUMBERS,
    REAL,
    RECORD,
    TEXT,
    TEXTS,
    Type,
    list_of,
)
from wfsl.values import show

_RECORDS = {"fault": FAULT_FIELDS}
_OF_ONE_UNIT = ("uniform", "normal", "lognormal", "triangular", "gamma")
_CONVERSIONS = {
    ("int", "real"): "use `round(…)` or `int(…)`",
    ("int", "text"): "use `int(…)`",
    ("real", "text"): "use `real(…)`",
    **{("text", number): "use `text(…)`" for number in NUMBERS},
}


@dataclass(frozen=True, slots=True)
class ExpressionScope:
    """The names and functions that an expression may use at one place in a file."""

    report: ProblemList
    values: Mapping[str, Type] = field(default_factory=dict)
    tasks: Mapping[str, Definition] = field(default_factory=dict)
    batched: frozenset[str] = frozenset()  # tasks under a `times`, whose outputs may read as lists here
    allows_secrets: bool = False
    may_read_metrics: bool = False
    may_sample: bool = False
    may_read_params: bool = True
    resources: Collection[str] | None = None  # those whose queues it may read; None where it may read no queue
    measured: Workflow | None = None  # in a scenario's measure, the workflow of its cases
    records: Mapping[str, Mapping[str, Type]] = field(default_factory=lambda: _RECORDS)  # those whose fields are known

    def with_values(self, values: Mapping[str, Type]) -> "ExpressionScope":
        return replace(self, values={**self.values, **values}) if values else self

    def expect(self, expression: Expression | None, expected: Type, what: str) -> Type:
        """Returns an expression's type, and reports it if `expected` cannot hold it. `what` names it in messages."""
        if expression is None:
            return ANY
        found = self.type_of(expression)
        if isinstance(expression, ListOf) and expected.item:
            for item in expression.items:
                self.expect(item, expected.item, f"an item of {what}")
        elif not expected.may_hold(found):
            message = f"{what} must be `{expected}`, but this is `{found}`"
            self.report.error(expression.at, "type-mismatch", message, _CONVERSIONS.get((expected.base, found.base)))
        elif expected.choices and (value := constant(expression)) is not None and value not in expected.choices:
            choices = [str(choice) for choice in expected.choices]
            fix = did_you_mean(str(value), choices) or f"it may be {listing(choices, 'or')}"
            self.report.error(expression.at, "type-mismatch", f"{show(value)} is not a `{expected}`", fix)
        return found

    def type_of(self, expression: Expression) -> Type:
        match expression:
            case Literal():
                return BUILT_IN_TYPES[expression.type]
            case Name():
                return self._type_of_name(expression)
            case Field():
                return self._type_of_field(expression)
            case Chain():
                return self._type_of_chain(expression)
            case Call():
                return self._type_of_call(expression)
            case ListOf():
                return list_of(_common_type([self.type_of(item) for item in expression.items]))
            case Comprehension():
                item = self.expect(expression.source, LIST, "what follows `in`").item or ANY
                inner = self.with_values({expression.variable: item})
                inner.expect(expression.condition, BOOL, "a condition")
                result = inner.type_of(expression.item)
                return result if expression.is_flattened else list_of(result)
            case RecordOf():
                self.report.require_distinct(expression.fields, "the field")
                for entry in expression.fields:
                    self.type_of(entry.value)
                return RECORD
            case Index():
                subject = self.type_of(expression.subject)
                if subject.base in (*NUMBERS, "bool"):
                    self.report.error(
                        expression.at,
                        "type-mismatch",
                        f"`{subject}` has no items",
                        "remove the brackets, or make it a list",
                    )
                index = self.expect(
                    expression.index, {"list": INT, "record": TEXT}.get(subject.base, ANY), "this index"
                )
                warn_of_missing_entries(self.report, expression, index)
                return subject.item or ANY
            case Unary(operator="not"):
                self.expect(expression.operand, BOOL, "what follows `not`")
                return BOOL
            case Unary():
                return self.expect(expression.operand, REAL, f"what follows `{expression.operator}`")
            case Conditional():
                self.expect(expression.condition, BOOL, "a condition")
                return _common_type([self.type_of(expression.then), self.type_of(expression.otherwise)])

    def task_named(self, mention: Expression) -> Definition | None:
        if not isinstance(mention, Name):
            self.report.error(mention.at, "unknown-task", "expected the name of a task")
        elif mention.name in self.tasks:
            return self.tasks[mention.name]
        else:
            is_top_level = mention.name in self.report.program.tasks or mention.name in self.report.program.workflows
            fix = f"use it first: `task {mention.name.lower()} = {mention.name}`" if is_top_level else None
            self.report.unknown(mention, "task", self.tasks, fix=fix)
        return None

    def state_named(self, mention: Expression, task: Definition, *also: str) -> None:
        states = (*task.structure.states, *also)
        if not isinstance(mention, Name):
            self.report.error(mention.at, "unknown-state", "expected the name of a state")
        elif task.is_known and mention.name not in states:
            self.report.unknown(mention, "state", states, owner=task.layers[0].name)

    def _is_param(self, name: str) -> bool:
        return self.may_read_params and name in self.report.program.params

    def _has_value(self, name: str) -> bool:
        return name in self.values or self._is_param(name)

    def _type_of_name(self, name: Name) -> Type:
        if name.name in self.values:
            return self.values[name.name]
        if self._is_param(name.name):
            return type_of_param(self.report.program, name.name)
        if name.name == "here":
            return FOLDER
        if name.name == "signal":
            return RECORD
        if task := self.tasks.get(name.name):
            fix = f"read one of its outputs, as in `{name.name}.{task.fields[0]}`"
            self.report.error(name.at, "unknown-name", f"`{name.name}` is a task, not a value", fix)
        else:
            self.report.unknown(
                name,
                "name",
                [*self.values, *self.tasks, *filter(self._is_param, self.report.program.params), "here"],
                fix="if it is text, quote it",
            )
        return ANY

    def _type_of_field(self, read: Field) -> Type:
        match read.subject:
            case Name(name=name) if name in self.tasks and (
                not self._has_value(name) or read.name in self.tasks[name].fields
            ):
                found = self._type_of_output(self.tasks[name], read)
                return ANY if name in self.batched else found
            case Call(function="last", arguments=(task,)):
                return self._type_of_output(definition, read) if (definition := self.task_named(task)) else ANY
            case Name(name=name) if not self._has_value(name) and name not in ("signal", "here") and self.tasks:
                self.report.unknown(read.subject, "task", [*self.tasks, *self.values])
                return ANY
        subject = self.expect(read.subject, RECORD, f"what comes before `.{read.name}`")
        if not subject.lineage or (fields := self.records.get(str(subject))) is None:
            return ANY
        if read.name not in fields:
            self.report.unknown(_field_name(read), "field", fields, owner=str(subject))
        return fields.get(read.name, ANY)

    def _type_of_output(self, task: Definition, read: Field) -> Type:
        for output in task.outputs:
            if output.name == read.name:
                found = self.report.program.resolve(output.type)
                return list_of(found) if task.each else found
        if read.name in task.fields:
            return replace(RECORD, lineage=("fault",)) if read.name == "fault" else LIST
        if task.is_known:
            self.report.unknown(_field_name(read), "output", task.fields, owner=task.layers[0].name)
        return ANY

    def _type_of_chain(self, chain: Chain) -> Type:
        if chain.operators[0] in ("and", "or"):
            for operand in chain.operands:
                self.expect(operand, BOOL, f"each side of `{chain.operators[0]}`")
            return BOOL
        result, *rest = types = [self.type_of(operand) for operand in chain.operands]
        if chain.operators[0] == "??":
            return _common_type(types)
        for left, operator, right in zip(types, chain.operators, rest, strict=False):
            is_arithmetic = operator in ("+", "-", "*", "/", "**")
            left = result if is_arithmetic else left
            combined = _arithmetic(left, operator, right) if is_arithmetic else _comparison(left, operator, right)
            if combined is None:
                fix = None
                if operator == "+" and "list" in (left.base, right.base):
                    fix = "`concat(a, b)` joins lists"
                elif operator == "+" and "text" in (left.base, right.base):
                    fix = "`text(…)` turns a value into text"
                self.report.error(chain.at, "type-mismatch", f"`{operator}` cannot take `{left}` and `{right}`", fix)
            result = combined or ANY
        return result

    def _type_of_call(self, call: Call) -> Type:
        name = call.function
        arguments = call.arguments
        signature = FUNCTIONS.get(name)
        if signature is None:
            self.report.unknown(Name(call.at, name), "function", FUNCTIONS)
            return ANY
        if not signature.accepts(len(arguments)):
            message = f"`{name}` cannot take {counted(len(arguments), 'argument')}"
            self.report.error(call.at, "wrong-arguments", message, f"write {signature.usage}")
        elif name in ("runs", "last"):
            if (task := self.task_named(arguments[0])) and len(arguments) > 1:
                self.state_named(arguments[1], task, "emitted")
        elif name == "secret" and not self.allows_secrets:
            self.report.error(
                call.at,
                "misplaced-secret",
                "a secret may stand only in a URL, `header` or `env`",
                "hand it over with `env NAME = secret(…)`",
            )
        elif name == "secret" and not isinstance(constant(arguments[0]), str):
            self.report.error(call.at, "wrong-arguments", "a secret's name is plain text", f"write {signature.usage}")
        elif name == "sample":
            self._check_sample(call)
        elif name in ("started", "waited"):
            self._check_timing(call)
        elif signature.reads_resource:
            self._check_resource_reading(call)
        elif name == "faults":
            self._check_faults(arguments)
        elif signature.reads_metric and not self.may_read_metrics:
            message = f"only a monitor or a remedy can ask the machine for `{name}`"
            self.report.error(call.at, "misplaced-gauge", message, "let a monitor `set` a reading")
        else:
            for position, argument in enumerate(arguments):
                expected = signature.takes[min(position, len(signature.takes) - 1)]
                self.expect(argument, expected, f"argument {position + 1} of {signature.usage}")
            if name in _OF_ONE_UNIT and any(map(is_duration, arguments)):
                for argument in filter(lacks_unit, arguments):
                    warn_of_seconds(self.report, argument)
        return signature.gives

    def _check_sample(self, call: Call) -> None:
        """Checks a `sample` call. Its table is read before anything runs, so its arguments must be constants."""
        file, column, *unit = map(constant, call.arguments)
        is_unit = all(isinstance(size, int | float) and size > 0 for size in unit)
        if not self.may_sample:
            self.report.error(
                call.at,
                "misplaced-sample",
                "only a stand-in or a scenario can draw from a table",
                "for a real run, read the file in a task",
            )
        elif not (isinstance(file, str) and isinstance(column, str) and is_unit):
            fix = f"write {FUNCTIONS['sample'].usage}"
            self.report.error(call.at, "wrong-arguments", "the file, the column and the unit are plain values", fix)

    def _check_timing(self, call: Call) -> None:
        """Checks a `started` or `waited` call, which may name a task at any depth."""
        task = call.arguments[0]
        if self.measured is None:
            self.report.error(
                call.at, "misplaced-timing", f"only a scenario's `measure` can use `{call.function}`", "move it there"
            )
        elif not isinstance(task, Name):
            self.report.error(task.at, "unknown-task", "expected the name of a task")
        else:
            known = [
                inner.name
                for workflow in self.report.program.workflows_used_by(self.measured)
                for inner in workflow.tasks
            ]
            if task.name not in known:
                self.report.unknown(task, "task", known)

    def _check_resource_reading(self, call: Call) -> None:
        resource = call.arguments[0]
        if self.resources is None:
            message = f"only a task, a rule or a measure can use `{call.function}`"
            self.report.error(call.at, "misplaced-queue", message, "move it to one of those")
        elif not isinstance(resource, Name):
            self.report.error(resource.at, "unknown-resource", "expected the name of a resource")
        elif resource.name not in self.resources:
            self.report.unknown(resource, "resource", self.resources)

    def _check_faults(self, arguments: tuple[Expression, ...]) -> None:
        """Checks the arguments of `faults`. Each is text, or a bare word that stands for itself."""
        program = self.report.program
        known = {"fault": [*program.fault_kinds, ANY_FAULT], "task": [task.name for task in program.all_tasks]}
        for argument, (kind, names) in zip(arguments, known.items(), strict=False):
            if not isinstance(argument, Name) or argument.name in self.values:
                self.expect(argument, TEXT, f"the {kind}'s name")
            elif argument.name not in names:
                self.report.unknown(argument, kind, names)


def type_of_param(program: Program, name: str) -> Type:
    return program.resolve(program.params[name].type)


def _field_name(read: Field) -> Name:
    return Name(getattr(read.at, "children", [read.at])[-1], read.name)


def _common_type(types: list[Type]) -> Type:
    return types[0] if len(set(types)) == 1 else ANY


def _arithmetic(left: Type, operator: str, right: Type) -> Type | None:
    bases = {left.base, right.base}
    if operator == "+" and bases - {"any"} and bases <= {*TEXTS, "any"}:
        return TEXT
    if not bases <= {*NUMBERS, "any"}:
        return None
    if operator == "/":
        return REAL
    return next((kind for kind in (ANY, DURATION, REAL) if kind.base in bases), INT)


def _comparison(left: Type, operator: str, right: Type) -> Type | None:
    bases = {left.base, right.base} - {"any"}
    if operator in ("in", "not in"):
        fits = right.base in ("any", "list") or (right.base in (*TEXTS, "record") and left.base in (*TEXTS, "any"))
    else:
        fits = bases <= {*NUMBERS} or bases <= {*TEXTS} or (operator in ("==", "!=") and len(bases) == 1)
    return BOOL if fits else None
