"""Compiles an expression into a closure over a `Scope`. Every name is looked up once, here."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from wfexec.kernel import chances, functions, gauges, operators, quantities, urls
from wfexec.kernel.messages import Fault, Faulty
from wfexec.kernel.operators import NotThere, in_range, truth
from wfexec.kernel.plan import Evaluator
from wfexec.kernel.state import Scope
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
    Record,
    Unary,
)
from wfsl.model.faults import ANY_FAULT
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Definition, Program
from wfsl.model.stand_ins import sample_key
from wfsl.model.urls import url_joins
from wfsl.problems import shortened
from wfsl.types import FOLDER
from wfsl.values import BadValue, Value, Values, as_type, describe, view_of

Finish = Callable[[Value], Value]


class Absent(Faulty):
    """An expression has read something that is not there."""


@dataclass(frozen=True, slots=True)
class Names:
    """The names in reach at one place in a program."""

    program: Program
    owner: str  # the workflow or task, which names its random streams
    folder: str
    tasks: Mapping[str, Definition] = field(default_factory=dict)
    values: frozenset[str] = frozenset()
    local: frozenset[str] = frozenset()
    is_repeated: bool = False  # inside a comprehension
    streams: Counter[str] = field(default_factory=Counter)
    reads: list[tuple[str, str, str]] = field(default_factory=list)  # of the expression that is being compiled
    workflow: Workflow | None = None

    def of_task(self, name: str) -> "Names":
        """Spelled out, as `replace` would be a tenth of the work of compiling a task."""
        own = self.program, f"{self.owner}.{name}", self.folder, self.tasks, self.values, self.local
        return Names(*own, self.is_repeated, self.streams, self.reads, self.workflow)

    def with_local(self, names: Iterable[str]) -> "Names":
        local = self.local.union(names)
        return self if local == self.local else replace(self, local=local)

    def has(self, name: str) -> bool:
        return name in self.local or name in self.values

    def is_declared_real(self, expression: Expression | None) -> bool:
        """Tells whether it just names an input, a variable or an output of that type."""
        match expression:
            case Name(name=name) if self.workflow and name not in self.local:
                declared = [*self.workflow.inputs, *self.workflow.variables]
            case Field(subject=Name(name=task), name=name) if task in self.tasks:
                declared = list(self.tasks[task].outputs)
            case _:
                return False
        return any(one.name == name and self.program.resolve(one.type).base == "real" for one in declared)

    def new_stream(self, text: str) -> str:
        name = f"{self.owner}/{''.join(text.split())}"
        self.streams[name] += 1
        return f"{name}/{self.streams[name]}"

    def compile(self, expression: Expression, finish: Finish | None = None) -> Evaluator:
        """The closure raises only `Faulty`. `finish` may refuse or convert the value."""
        evaluate, program = self._compile(expression), self.program

        def evaluated(scope: Scope) -> Value:
            scope.instance.world.fuel = limits.EXPRESSION_STEPS
            try:
                return finish(evaluate(scope)) if finish else evaluate(scope)
            except BadValue as error:
                at, text = program.locate(expression.at), " ".join(expression.at.text.split())
                fault = Fault("expression", f"{error}, in `{shortened(text, 80)}` at {at.path.name}:{at.line}")
                raise (Absent if isinstance(error, NotThere) else Faulty)(fault) from None

        if source := getattr(evaluate, "source", None):
            evaluated.source = source  # type: ignore[attr-defined]
        if self.reads:
            evaluated.reads = tuple(self.reads)  # type: ignore[attr-defined]
            self.reads.clear()
        return evaluated

    def compile_if_given(self, expression: Expression | None, finish: Finish | None = None) -> Evaluator | None:
        return self.compile(expression, finish) if expression else None

    def _compile(self, expression: Expression) -> Evaluator:
        match expression:
            case Literal(value=value):
                return lambda scope: value
            case Name():
                return self._name(expression.name)
            case Field():
                return self._field(expression)
            case Chain() if operation := url_joins(self.program).get(id(expression)):
                return urls.compile_join(expression, operation, self._compile)
            case Chain():
                return _chain([self._compile(operand) for operand in expression.operands], expression.operators)
            case Call():
                return self._call(expression)
            case Comprehension():
                return self._comprehension(expression)
            case ListOf():
                items = [self._compile(item) for item in expression.items]
                return lambda scope: [item(scope) for item in items]
            case Record():
                fields = [(entry.name, self._compile(entry.value)) for entry in expression.fields]
                return lambda scope: {name: value(scope) for name, value in fields}
            case Index():
                subject, index = self._compile(expression.subject), self._compile(expression.index)
                return lambda scope: operators.item(subject(scope), index(scope))
            case Unary(operator=sign):
                operand = self._compile(expression.operand)
                if sign == "not":
                    return lambda scope: not truth(operand(scope))
                return lambda scope: operators.signed(operand(scope), sign)
            case Conditional():
                then, condition, otherwise = map(
                    self._compile, (expression.then, expression.condition, expression.otherwise)
                )
                return lambda scope: then(scope) if truth(condition(scope)) else otherwise(scope)

    def _name(self, name: str) -> Evaluator:
        if name in self.local:
            return lambda scope: _there(scope.local, name, f"`{name}` has no value yet")
        if name in self.values:
            self.reads.append(("value", name, ""))
            return lambda scope: scope.instance.values[name]
        if name == "signal":
            self.reads.append(("signal", name, ""))
            return lambda scope: _there(scope.seen, name, "no signal opened this rule")
        folder = self.folder
        return lambda scope: folder

    def _field(self, read: Field) -> Evaluator:
        name = read.name
        if isinstance(read.subject, Name) and (task := read.subject.name) in self.tasks:  # noqa: SIM102
            if not self.has(task) or name in self.tasks[task].fields:
                self.reads.append(("output", task, name))
                return _output(task, name)
        subject = self._compile(read.subject)
        if isinstance(read.subject, Call) and read.subject.function == "last":
            self.reads[-1] = (*self.reads[-1][:2], name)
        return lambda scope: operators.field(subject(scope), name)

    def _comprehension(self, expression: Comprehension) -> Evaluator:
        inner = replace(self.with_local([expression.variable]), is_repeated=True)
        source, item, variable = self._compile(expression.source), inner._compile(expression.item), expression.variable
        condition = inner._compile(expression.condition) if expression.condition else None

        def comprehension(scope: Scope) -> list[Value]:
            values = view_of(source(scope))
            if type(values) is not list:
                raise BadValue(f"expected a list after `in`, but got {describe(values)}")
            _spend(scope, len(values))
            scope, results = scope.with_local(dict(scope.local)), []
            for scope.local[variable] in values:
                if condition is None or truth(condition(scope)):
                    results.append(result := item(scope))
                    if type(result) is str:
                        _spend(scope, len(result) // 8)
            return results

        return comprehension

    def _call(self, call: Call) -> Evaluator:
        name, signature = call.function, FUNCTIONS[call.function]
        if name == "now":
            return lambda scope: scope.instance.world.now * scope.instance.world.speed
        if name in ("runs", "last"):
            task, *state = (argument.name for argument in call.arguments if isinstance(argument, Name))
            if name == "last":
                self.reads.append(("last", task, ""))
                return lambda scope: _there(scope.instance.last, task, f"`{task}` has not succeeded yet")
            keys = [(task, counted) for counted in state or self.tasks[task].structure.success]
            return lambda scope: sum([scope.instance.runs.get(key, 0) for key in keys])
        if name == "faults":
            return self._fault_count(call)
        if name in ("started", "waited"):
            return _timing(name, call.arguments[0].name)  # type: ignore[union-attr]
        if name == "sample":
            return _sample(sample_key(self.program, call), self.new_stream(call.at.text))
        if signature.is_gauge:
            return self._gauge(call)
        takes = signature.takes + signature.takes[-1:] * len(call.arguments)
        arguments = list(zip(map(self._compile, call.arguments), takes, strict=False))
        stream = self.new_stream(call.at.text) if signature.is_random else None
        if stream and (sampler := chances.fixed_sampler(call)):
            return _draw(stream, sampler)
        function, is_repeated = (chances.SAMPLERS if stream else functions.PURE)[name], self.is_repeated

        def called(scope: Scope) -> Value:
            given = [argument(scope) for argument, _ in arguments]
            try:
                given = [as_type(value, held, "") for value, (_, held) in zip(given, arguments, strict=True)]
                if stream:
                    given = chances.without_decimals(name, given)
                result: Value = function(*given)(scope.instance.world.stream(stream)) if stream else function(*given)
            except (BadValue, OverflowError, TypeError) as error:
                raise BadValue(f"`{name}`: {error}") from None
            if is_repeated and name != "len":
                _spend(scope, sum([len(value) for value in (*given, result) if type(value) in (list, str)]) // 8)
            return in_range(result)

        return called

    def _fault_count(self, call: Call) -> Evaluator:
        words = [
            self._compile(
                Literal(word.at, word.name, "text") if isinstance(word, Name) and not self.has(word.name) else word
            )
            for word in call.arguments
        ]

        def count(scope: Scope, kind: str = ANY_FAULT, task: str | None = None) -> int:
            counts = scope.instance.world.fault_counts
            by_task = counts.values() if kind == ANY_FAULT else [counts.get(kind, {})]
            return sum(some.get(task, 0) if task else sum(some.values()) for some in by_task)

        return lambda scope: count(scope, *(quantities.text(word(scope)) for word in words))

    def _gauge(self, call: Call) -> Evaluator:
        gauge, folder = call.function, self.folder
        place = self._compile(call.arguments[0]) if call.arguments else None
        return lambda scope: gauges.read(
            scope.instance.world, gauge, as_type(place(scope), FOLDER, folder) if place else ""
        )


def _draw(stream: str, sampler: chances.Sampler) -> Evaluator:
    def draw(scope: Scope) -> Value:
        return sampler(scope.instance.world.stream(stream))

    draw.source = stream, sampler  # type: ignore[attr-defined]
    return draw


def _sample(key: str, stream: str) -> Evaluator:
    def sample(scope: Scope) -> Value:
        world = scope.instance.world
        assert world.stand_ins
        return world.stream(stream).choice(world.stand_ins.samples[key])

    return sample


def _timing(what: str, task: str) -> Evaluator:
    def timing(scope: Scope) -> Value:
        if (seconds := scope.instance.case.timings.get((what, task))) is None:
            raise NotThere(f"`{task}` has not {'started' if what == 'started' else 'been enabled'} in this case")
        return seconds

    return timing


def _there(values: Values, name: str, otherwise: str) -> Value:
    if name not in values:
        raise NotThere(otherwise)
    return values[name]


def _spend(scope: Scope, steps: int) -> None:
    world = scope.instance.world
    world.fuel -= steps
    if world.fuel < 0:
        raise BadValue(f"this takes more steps than the limit of {limits.EXPRESSION_STEPS:,}; use a `python` task")


def _output(task: str, name: str) -> Evaluator:
    def output(scope: Scope) -> Value:
        is_named = scope.rule is not None and task in scope.rule.named
        values = (scope.seen if is_named else scope.instance.last).get(task)
        if values is not None and name in values:
            return values[name]
        cause = "did not open this rule" if is_named else "has not succeeded yet"
        cause = cause if values is None else "failed" if "fault" in values else "did not give it"
        fix = "`??` gives a fallback"
        if cause == "did not give it" and scope.instance.world.stand_ins:
            fix = f"for its stand-in, add `gives {name} = …`"
        raise NotThere(f"`{task}.{name}` is not there, because `{task}` {cause} ({fix})")

    return output


def _chain(operands: list[Evaluator], signs: tuple[str, ...]) -> Evaluator:
    first, *rest = operands
    if signs[0] == "and":
        return lambda scope: all(truth(operand(scope)) for operand in operands)
    if signs[0] == "or":
        return lambda scope: any(truth(operand(scope)) for operand in operands)
    if signs[0] == "??":
        return lambda scope: _first_there(operands, scope)
    table = operators.ARITHMETIC | operators.COMPARISONS
    steps = [(table[sign], operand) for sign, operand in zip(signs, rest, strict=True)]

    def calculated(scope: Scope) -> Value:
        value = first(scope)
        for apply, operand in steps:
            value = apply(value, operand(scope))
        return value

    def compared(scope: Scope) -> bool:
        left = first(scope)
        for holds, operand in steps:  # noqa: SIM110 (each operand is read once, and serves two comparisons)
            if not holds(left, left := operand(scope)):
                return False
        return True

    return calculated if signs[0] in operators.ARITHMETIC else compared


def _first_there(operands: list[Evaluator], scope: Scope) -> Value:
    for operand in operands[:-1]:
        try:
            if (value := operand(scope)) is not None:
                return value
        except NotThere:
            continue
    return operands[-1](scope)
