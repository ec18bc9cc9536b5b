"""Compiles an expression into a closure over a `Scope`. Every name is looked up once, here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from wfexec.kernel.compiled import HISTORY, Evaluator
from wfexec.kernel.expressions import (
    closures,
    coercions,
    distributions,
    operators,
    resource_counts,
    system_metrics,
    urls,
)
from wfexec.kernel.expressions.operators import NotThere
from wfexec.kernel.expressions.stream_names import StreamNames
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.state.instances import Scope
from wfsl import limits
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
    walk,
)
from wfsl.model.faults import ANY_FAULT
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Definition, Program, constant
from wfsl.model.stand_ins import sample_key
from wfsl.model.urls import url_joins
from wfsl.problems import shortened
from wfsl.types import ANY, FOLDER, Type
from wfsl.values import BadValue, Value, as_type

Finish = Callable[[Value], Value]


class Absent(FaultError):
    """An expression has read something that is not there."""


@dataclass(frozen=True, slots=True)
class Names:
    """The names that are visible at one place in a program. It compiles the expressions that stand there."""

    program: Program
    owner: str  # the workflow or task, which names its random streams
    folder: str
    tasks: Mapping[str, Definition] = field(default_factory=dict)
    values: frozenset[str] = frozenset()
    local: frozenset[str] = frozenset()
    is_repeated: bool = False  # inside a comprehension
    streams: StreamNames = field(default_factory=StreamNames)
    reads: list[tuple[str, str, str]] = field(default_factory=list)  # what the expression that is being compiled reads
    workflow: Workflow | None = None
    locals: set[str] = field(default_factory=set)  # the local names that it reads
    loops: list[Comprehension] = field(default_factory=list)  # the comprehensions that have been compiled

    def of_task(self, name: str) -> "Names":
        """Returns the names inside a task.

        It avoids `replace`, which would be a tenth of the work of compiling a task.
        """
        own = self.program, f"{self.owner}.{name}", self.folder, self.tasks, self.values, self.local
        return Names(*own, self.is_repeated, self.streams, self.reads, self.workflow, self.locals, self.loops)

    def with_local(self, names: Iterable[str]) -> "Names":
        local = self.local.union(names)
        return self if local == self.local else replace(self, local=local)

    def has(self, name: str) -> bool:
        return name in self.local or name in self.values

    def is_declared_real(self, expression: Expression | None) -> bool:
        """Tells whether an expression just names an input, a variable or an output of the type `real`."""
        match expression:
            case Name(name=name) if self.workflow and name not in self.local:
                declared = [*self.workflow.inputs, *self.workflow.variables]
            case Field(subject=Name(name=task), name=name) if task in self.tasks:
                declared = list(self.tasks[task].outputs)
            case _:
                return False
        return any(one.name == name and self.program.resolve(one.type).base == "real" for one in declared)

    def is_known_to_be(self, expression: Expression | None, expected: Type) -> bool:
        """Tells whether an expression just names an input of the workflow that has been checked for this type."""
        if not (isinstance(expression, Name) and self.workflow) or expression.name in self.local:
            return False
        inputs = [one for one in self.workflow.inputs if one.name == expression.name]
        may_be_none = any(isinstance(one.value, Literal) and one.value.value is None for one in inputs)
        return any(
            expected is ANY or (self.program.resolve(one.type) == expected and not may_be_none) for one in inputs
        )

    def new_random_stream(self, text: str, purpose: str) -> str:
        """Returns a new name for the random stream of the expression with this text."""
        return self.streams.new(self.owner, text, purpose)

    def compile(self, expression: Expression, finish: Finish | None = None) -> Evaluator:
        """Returns a closure that evaluates the expression, and raises only `FaultError`.

        `finish` may convert the value, or refuse it with `BadValue`.
        """
        loops_before = len(self.loops)
        evaluate = self._compile(expression)
        if _is_normal_duration(expression, finish):
            evaluate = closures.cut_off_at_zero(evaluate)
        program = self.program
        has_loop = len(self.loops) > loops_before

        @inline
        def evaluated(scope: Scope) -> Value:
            if has_loop:
                scope.instance.kernel.expression_steps_left = limits.EXPRESSION_STEPS
            try:
                return finish(evaluate(scope)) if finish else evaluate(scope)
            except BadValue as error:
                raise _fault_in(program, expression, error) from None

        if self.reads:
            evaluated.reads = tuple(self.reads)  # type: ignore[attr-defined]
            self.reads.clear()
        if self.locals:
            evaluated.locals = frozenset(self.locals)  # type: ignore[attr-defined]
            self.locals.clear()
        return evaluated

    def compile_if_given(self, expression: Expression | None, finish: Finish | None = None) -> Evaluator | None:
        return self.compile(expression, finish) if expression else None

    def _compile(self, expression: Expression) -> Evaluator:
        match expression:
            case Literal(value=value):
                return closures.constant(value)
            case Name():
                return self._name(expression.name)
            case Field():
                return self._field(expression)
            case Chain() if operation := url_joins(self.program).get(id(expression)):
                return urls.compile_join(expression, operation, self._compile)
            case Chain():
                return closures.chain([self._compile(operand) for operand in expression.operands], expression.operators)
            case Call():
                return self._call(expression)
            case Comprehension():
                return self._comprehension(expression)
            case ListOf():
                return closures.list_of([self._compile(item) for item in expression.items])
            case RecordOf():
                return closures.record_of([(entry.name, self._compile(entry.value)) for entry in expression.fields])
            case Index():
                return closures.applied(
                    operators.item, self._compile(expression.subject), self._compile(expression.index)
                )
            case Unary(operator=sign):
                operand = self._compile(expression.operand)
                return (
                    closures.negation(operand)
                    if sign == "not"
                    else closures.applied(operators.signed, operand, closures.constant(sign))
                )
            case Conditional():
                return closures.conditional(
                    *map(self._compile, (expression.then, expression.condition, expression.otherwise))
                )

    def _name(self, name: str) -> Evaluator:
        if name in self.local:
            self.locals.add(name)
            return closures.local(name)
        if name in self.values:
            self.reads.append(("value", name, ""))
            return closures.variable(name)
        if name in self.program.params:
            return closures.param(name)
        if name == "signal":
            self.reads.append(("signal", name, ""))
            return closures.signal
        return closures.constant(self.folder)

    def _field(self, read: Field) -> Evaluator:
        name = read.name
        if isinstance(read.subject, Name) and (task := read.subject.name) in self.tasks:  # noqa: SIM102
            if not (self.has(task) or task in self.program.params) or name in self.tasks[task].fields:
                self.reads.append(("output", task, name))
                return closures.output(task, name)
        subject = self._compile(read.subject)
        if isinstance(read.subject, Call) and read.subject.function == "last":
            self.reads[-1] = (*self.reads[-1][:2], name)
        return closures.applied(operators.field, subject, closures.constant(name))

    def _comprehension(self, expression: Comprehension) -> Evaluator:
        self.loops.append(expression)
        inner = replace(self.with_local([expression.variable]), is_repeated=True)
        source = self._compile(expression.source)
        item = inner._compile(expression.item)
        condition = inner._compile(expression.condition) if expression.condition else None
        return closures.comprehension(expression.variable, source, item, condition, expression.is_flattened)

    def _call(self, call: Call) -> Evaluator:
        name = call.function
        signature = FUNCTIONS[call.function]
        if name == "now":
            return closures.now
        if name in ("runs", "started", "waited") or signature.reads_resource:
            self.locals.add(HISTORY)
        if signature.reads_resource:
            return resource_counts.reader(name, call.arguments[0].name)  # type: ignore[union-attr]
        if name in ("runs", "last"):
            task, *state = (argument.name for argument in call.arguments if isinstance(argument, Name))
            if name == "last":
                self.reads.append(("last", task, ""))
                return closures.last(task)
            return closures.runs([(task, counted) for counted in state or self.tasks[task].structure.success])
        if name == "faults":
            return self._fault_count(call)
        if name in ("started", "waited"):
            return closures.timing(name, call.arguments[0].name)  # type: ignore[union-attr]
        if name == "sample":
            return closures.sample(sample_key(self.program, call), self.new_random_stream(call.at.text, name))
        if name == "table":
            return closures.table(self._compile(call.arguments[0]), self.folder)
        if signature.reads_metric:
            return self._system_metric(call)
        takes = signature.takes + signature.takes[-1:] * len(call.arguments)
        arguments = list(zip(map(self._compile, call.arguments), takes, strict=False))
        stream = self.new_random_stream(call.at.text, name) if signature.is_random else None
        if stream and (parameters := distributions.fixed_parameters(call)) is not None:
            return closures.draw(stream, distributions.DISTRIBUTIONS[name], parameters)
        if stream:
            return closures.random_call(name, arguments, stream, self.is_repeated)
        return closures.call(name, arguments, self.is_repeated)

    def _fault_count(self, call: Call) -> Evaluator:
        words = [
            self._compile(
                Literal(word.at, word.name, "text") if isinstance(word, Name) and not self.has(word.name) else word
            )
            for word in call.arguments
        ]

        def count(scope: Scope, kind: str = ANY_FAULT, task: str | None = None) -> int:
            counts = scope.instance.kernel.fault_counts
            by_task = counts.values() if kind == ANY_FAULT else [counts.get(kind, {})]
            return sum(some.get(task, 0) if task else sum(some.values()) for some in by_task)

        return lambda scope: count(scope, *(coercions.text(word(scope)) for word in words))

    def _system_metric(self, call: Call) -> Evaluator:
        path = self._compile(call.arguments[0]) if call.arguments else None
        return lambda scope: system_metrics.read(
            scope.instance.kernel, call.function, as_type(path(scope), FOLDER, self.folder) if path else ""
        )


def _is_normal_duration(expression: Expression, finish: Finish | None) -> bool:
    """Tells whether an expression draws a duration from a normal distribution, which could make it negative."""
    if finish is coercions.duration:
        return any(isinstance(part, Call) and part.function == "normal" for part in walk(expression))
    if finish is coercions.offset or not (isinstance(expression, Call) and expression.function == "normal"):
        return False
    mean = constant(expression.arguments[0])
    is_noise = isinstance(mean, int | float) and mean <= 0
    return not is_noise and any(isinstance(one, Literal) and one.type == "duration" for one in expression.arguments)


@harmless
def _fault_in(program: Program, expression: Expression, error: BadValue) -> FaultError:
    at = program.locate(expression.at)
    text = " ".join(expression.at.text.split())
    fault = Fault("expression", f"{error}, in `{shortened(text, 80)}` at {at.path.name}:{at.line}")
    return Absent(fault) if isinstance(error, NotThere) else FaultError(fault)
