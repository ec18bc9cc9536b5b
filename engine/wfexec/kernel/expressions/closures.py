"""Builds the closure that evaluates each kind of expression, from the closures of its parts."""

from collections.abc import Callable
from decimal import Decimal

from wfexec.kernel import editions
from wfexec.kernel.compiled import Assigned, Evaluator
from wfexec.kernel.expressions import distributions, functions, operators
from wfexec.kernel.expressions.operators import NotThere, in_range, truth
from wfexec.kernel.inlining import harmless, inline
from wfexec.kernel.recording.statistics import TIME_DIGITS, timing_key
from wfexec.kernel.state.instances import Scope
from wfsl import limits
from wfsl.types import FILE, Type
from wfsl.values import BadValue, Value, Values, as_type, describe, is_numeral, require_room, view_of

Arguments = list[tuple[Evaluator, Type]]
Operator = Callable[[Value, Value], Value]
_NUMBERS = ("real", "duration")
_RESULT_IF_DIFFERENT = {"==": False, "!=": True, "in": False, "not in": True}
_MOST_DRAWS = 1_000  # of a duration that keeps coming out negative, which is then an error

# ---- Values and names


def constant(value: Value) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return value

    return evaluate


def list_of(items: list[Evaluator]) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        values = []
        for item in items:
            values.append(item(scope))
        return values

    return evaluate


def record_of(fields: Assigned) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        record = {}
        for name, value in fields:
            record[name] = value(scope)
        return record

    return evaluate


def local(name: str) -> Evaluator:
    return _entry(_local_values, name, f"`{name}` has no value yet")


def param(name: str) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return scope.instance.kernel.params[name]

    return evaluate


def last(task: str) -> Evaluator:
    return _entry(_last_outputs, task, f"`{task}` has not succeeded yet")


def timing(function: str, task: str) -> Evaluator:
    """Builds `started` or `waited`. A case that left the queue has neither, since its wait would flatter."""
    started = timing_key("started", task)
    key = timing_key(function, task)
    message = f"`{task}` has not started in this case"

    @inline
    def evaluate(scope: Scope) -> Value:
        timings = scope.instance.case.timings
        if started not in timings:
            raise NotThere(message)
        return round(timings[key], TIME_DIGITS)

    return evaluate


def _entry(table_of: Callable[[Scope], Values], key: str, message: str) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        try:
            return table_of(scope)[key]
        except KeyError:
            raise NotThere(message) from None

    return evaluate


@inline
def _local_values(scope: Scope) -> Values:
    return scope.local


@inline
def _last_outputs(scope: Scope) -> Values:
    return scope.instance.last_outputs


def variable(name: str) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return scope.instance.values[name]

    return evaluate


def signal(scope: Scope) -> Value:
    if not scope.token_outputs or "signal" not in scope.token_outputs:
        raise NotThere("no signal opened this rule")
    return scope.token_outputs["signal"]


def output(task: str, name: str) -> Evaluator:
    """Builds a read of a task's output.

    It reads the rule's tokens if the trigger names the task, and otherwise the task's latest success.
    """

    @inline
    def evaluate(scope: Scope) -> Value:
        is_named = scope.rule is not None and task in scope.rule.named
        try:
            return (scope.token_outputs if is_named else scope.instance.last_outputs)[task][name]  # type: ignore[index]
        except (KeyError, TypeError):
            raise _missing_output_error(scope, task, name, is_named) from None

    return evaluate


@harmless
def _missing_output_error(scope: Scope, task: str, name: str, is_named: bool) -> NotThere:
    outputs = scope.token_outputs if is_named else scope.instance.last_outputs
    fix = "`??` gives a fallback"
    if outputs is not None and task not in outputs:
        cause = "did not open this rule" if is_named else "has not succeeded yet"
    elif outputs is not None and "fault" in outputs[task]:
        cause = "failed"
    else:
        cause = "did not give it"
        if scope.instance.kernel.stand_ins:
            fix = f"for its stand-in, add `gives {name} = …`"
    return NotThere(f"`{task}.{name}` is not there, because `{task}` {cause} ({fix})")


@inline
def now(scope: Scope) -> Value:
    kernel = scope.instance.kernel
    return kernel.now * kernel.speed


def runs(keys: list[tuple[str, str]]) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        count = 0
        for key in keys:
            count += scope.instance.runs.get(key, 0)
        return count

    return evaluate


# ---- Operators


def applied(operator: Operator, left: Evaluator, right: Evaluator) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return operator(left(scope), right(scope))

    return evaluate


def negation(operand: Evaluator) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return not truth(operand(scope))

    return evaluate


def conditional(then: Evaluator, condition: Evaluator, otherwise: Evaluator) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        return then(scope) if truth(condition(scope)) else otherwise(scope)

    return evaluate


def chain(operands: list[Evaluator], signs: tuple[str, ...]) -> Evaluator:
    """Builds a chain of operands that are joined by operators of one precedence."""
    if signs[0] in ("and", "or"):
        return _logic(operands, deciding=signs[0] == "or")
    if signs[0] == "??":
        return _first_present(operands[:-1], operands[-1])
    is_arithmetic = signs[0] in operators.ARITHMETIC
    table: dict[str, Operator] = operators.ARITHMETIC if is_arithmetic else operators.COMPARISONS
    steps = [(table[sign], operand) for sign, operand in zip(signs, operands[1:], strict=True)]
    if len(steps) == 1 and signs[0] in _RESULT_IF_DIFFERENT:
        return _equality(signs[0], *operands)
    if len(steps) == 1:
        return applied(table[signs[0]], *operands)
    return _calculation(operands[0], steps) if is_arithmetic else _comparisons(operands[0], steps)


def _equality(sign: str, first: Evaluator, second: Evaluator) -> Evaluator:
    holds = operators.COMPARISONS[sign]
    result_if_different = _RESULT_IF_DIFFERENT[sign]
    is_search = sign in ("in", "not in")

    @inline
    def evaluate(scope: Scope) -> Value:
        left = first(scope)
        right = second(scope)
        result = holds(left, right)
        if type(left) is not type(right) and result is result_if_different:
            _refuse_numerals(scope, left, right if is_search and type(right) is list else [right])
        return result

    return evaluate


@harmless
def _refuse_numerals(scope: Scope, value: Value, others: list[Value]) -> None:
    """Raises if `1` was compared with `"1"`. Whether a table's cell is the one or the other depends on its column."""
    for other in others:
        is_doubtful = type(other) is not type(value) and (_spells(value, other) or _spells(other, value))
        if is_doubtful and scope.instance.kernel.edition >= editions.NUMERALS_ARE_NOT_COMPARED:
            fix = "convert one of them with `text(…)` or `real(…)`"
            raise BadValue(f"{describe(value)} is compared with {describe(other)}, which it can never equal; {fix}")


def _spells(text: Value, number: Value) -> bool:
    return type(number) in operators.NUMBER_TYPES and is_numeral(text) and Decimal(text) == operators.as_decimal(number)


def _logic(operands: list[Evaluator], deciding: bool) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        for operand in operands:
            if truth(operand(scope)) is deciding:
                return deciding
        return not deciding

    return evaluate


def _first_present(operands: list[Evaluator], fallback: Evaluator) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        for operand in operands:
            try:
                value = operand(scope)
            except NotThere:
                value = None
            if value is not None:
                return value
        return fallback(scope)

    return evaluate


def _calculation(first: Evaluator, steps: list[tuple[Operator, Evaluator]]) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        value = first(scope)
        for operator, operand in steps:
            value = operator(value, operand(scope))
        return value

    return evaluate


def _comparisons(first: Evaluator, steps: list[tuple[Operator, Evaluator]]) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        left = first(scope)
        for holds, operand in steps:
            right = operand(scope)
            if not holds(left, right):
                return False
            left = right
        return True

    return evaluate


# ---- Comprehensions and functions


def comprehension(
    name: str, source: Evaluator, item: Evaluator, condition: Evaluator | None, is_flattened: bool
) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        values = _list_after_in(source(scope))
        _count_steps(scope, len(values))
        inner = scope.with_local(scope.local.copy())
        results = []
        for value in values:
            inner.local[name] = value
            if condition is None or truth(condition(inner)):
                result = item(inner)
                if is_flattened:
                    results.extend(result)
                    require_room(len(results))
                else:
                    results.append(result)
                if type(result) is str:
                    _count_steps(scope, len(result) // 8)
        return results

    return evaluate


@harmless
def _list_after_in(value: Value) -> list[Value]:
    values = view_of(value)
    if type(values) is not list:
        raise BadValue(f"expected a list after `in`, but got {describe(values)}")
    return values


def call(name: str, arguments: Arguments, is_repeated: bool) -> Evaluator:
    """Builds a call of a pure function.

    One that `is_repeated` is in a comprehension, and counts against the step limit.
    """
    function = functions.PURE[name]

    @inline
    def evaluate(scope: Scope) -> Value:
        given = [argument(scope) for argument, _ in arguments]
        try:
            converted = [_as_argument(value, arguments[index][1]) for index, value in enumerate(given)]
            result = function(*converted)
        except (BadValue, OverflowError, TypeError) as error:
            raise _error_of_function(name, error) from None
        if is_repeated and name != "len":
            _count_steps_of_call(scope, converted, result)
        return in_range(result)

    return evaluate


def random_call(name: str, arguments: Arguments, stream: str, is_repeated: bool) -> Evaluator:
    distribution = distributions.DISTRIBUTIONS[name]

    @inline
    def evaluate(scope: Scope) -> Value:
        given = [argument(scope) for argument, _ in arguments]
        try:
            converted = [_as_argument(value, arguments[index][1]) for index, value in enumerate(given)]
            parameters = distribution.parameters(*converted)
            result = distribution.draw(scope.instance.kernel.random_stream(stream), parameters)
        except (BadValue, OverflowError, TypeError) as error:
            raise _error_of_function(name, error) from None
        if is_repeated:
            _count_steps_of_call(scope, converted, result)
        return in_range(result)

    return evaluate


def draw(stream: str, distribution: distributions.Distribution, parameters: Value) -> Evaluator:
    """Builds a random draw whose arguments are constants, and have been checked already."""

    @inline
    def evaluate(scope: Scope) -> Value:
        return distribution.draw(scope.instance.kernel.random_stream(stream), parameters)

    return evaluate


def cut_off_at_zero(drawn: Evaluator) -> Evaluator:
    """Builds a duration that is drawn again while it is negative, which truncates its distribution."""

    @inline
    def evaluate(scope: Scope) -> Value:
        value = drawn(scope)
        return _drawn_again(drawn, scope, value) if type(value) is float and value < 0 else value

    return evaluate


@harmless
def _drawn_again(drawn: Evaluator, scope: Scope, value: Value) -> Value:
    if scope.instance.kernel.edition >= editions.NORMAL_DURATIONS_ARE_CUT_OFF:
        for _ in range(_MOST_DRAWS):
            if (value := drawn(scope)) >= 0:
                break
    return value


def table(file: Evaluator, folder: str) -> Evaluator:
    @harmless
    def evaluate(scope: Scope) -> Value:
        kernel = scope.instance.kernel
        path = as_type(file(scope), FILE, folder)
        if kernel.table_reader and (read := kernel.table_reader(path)):
            kernel.tables[path] = read
        known = kernel.tables.get(path)
        if known is None or known.problem:
            raise BadValue(known.problem if known else "this table has not been read")
        return known.rows

    return evaluate


def sample(key: str, stream: str) -> Evaluator:
    @inline
    def evaluate(scope: Scope) -> Value:
        kernel = scope.instance.kernel
        assert kernel.stand_ins
        return kernel.random_stream(stream).choice(kernel.stand_ins.samples[key])

    return evaluate


@inline
def _as_argument(value: Value, expected: Type) -> Value:
    is_number = type(value) is float or type(value) is int
    return value if expected.base in _NUMBERS and is_number else as_type(value, expected, "")


@harmless
def _error_of_function(name: str, error: Exception) -> BadValue:
    return BadValue(f"`{name}`: {error}")


def _count_steps_of_call(scope: Scope, arguments: list[Value], result: Value) -> None:
    _count_steps(scope, sum([len(value) for value in (*arguments, result) if type(value) in (list, str)]) // 8)


def _count_steps(scope: Scope, steps: int) -> None:
    kernel = scope.instance.kernel
    kernel.expression_steps_left -= steps
    if kernel.expression_steps_left < 0:
        raise BadValue(f"this takes more steps than the limit of {limits.EXPRESSION_STEPS:,}; use a `python` task")
