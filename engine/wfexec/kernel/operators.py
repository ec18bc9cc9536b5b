"""What the operators do."""

import math
import operator
from collections.abc import Callable

from wfsl import limits
from wfsl.values import LARGEST_INTEGER, BadValue, Value, describe, require_room

NUMBER_TYPES = (int, float)


class NotThere(BadValue):
    """What `??` catches."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise BadValue(message)


def truth(value: Value) -> bool:
    if type(value) is not bool:
        raise BadValue(f"expected `true` or `false`, but got {describe(value)}")
    return value


def number(value: Value) -> float:
    if type(value) not in NUMBER_TYPES:
        raise BadValue(f"expected a number, but got {describe(value)}")
    return value  # type: ignore[no-any-return]


def in_range(value: Value) -> Value:
    if type(value) is int and abs(value) >= LARGEST_INTEGER:
        raise BadValue(f"a whole number would have more digits than the limit of {limits.INTEGER_DIGITS:,}")
    if type(value) is float and not math.isfinite(value):
        raise BadValue("the result is too large a number")
    return value


def field(subject: Value, name: str) -> Value:
    if type(subject) is dict and name in subject:
        return subject[name]
    raise (NotThere if subject is None or type(subject) is dict else BadValue)(f"{describe(subject)} has no `{name}`")


def item(subject: Value, index: Value) -> Value:
    if type(index) is str or subject is None:
        return field(subject, index)
    if type(subject) not in (list, str) or type(index) is not int:
        raise BadValue(f"cannot take item {describe(index)} of {describe(subject)}")
    if not -len(subject) <= index < len(subject):
        raise NotThere(f"there is no item {index} among {len(subject)}; the first is item 0")
    return subject[index]


def _arithmetic(apply: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def checked(left: Value, right: Value) -> Value:
        try:
            return in_range(apply(number(left), number(right)))
        except ZeroDivisionError:
            raise BadValue("division by zero") from None
        except OverflowError:
            raise BadValue("the result is too large a number") from None

    return checked


_add_numbers = _arithmetic(operator.add)


def _add(left: Value, right: Value) -> Value:
    if type(left) is str and type(right) is str:
        require_room(size=len(left) + len(right))
        return left + right
    if str in (type(left), type(right)):
        raise BadValue(f"`+` cannot take {describe(left)} and {describe(right)}; `text(…)` turns a value into text")
    return _add_numbers(left, right)


def _power(base: float, exponent: float) -> Value:
    if abs(base) > 1 and exponent > limits.INTEGER_DIGITS / math.log10(abs(base)):
        raise BadValue(f"`**` would give more digits than the limit of {limits.INTEGER_DIGITS:,}")
    if base < 0 and exponent != int(exponent):
        raise BadValue("a negative number has no fractional power")
    return base**exponent


def _equal(left: Value, right: Value) -> bool:
    return bool(left == right) and (type(left) is bool) == (type(right) is bool)


def _ordering(compare: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    def checked(left: Value, right: Value) -> bool:
        if (type(left) in NUMBER_TYPES and type(right) in NUMBER_TYPES) or (type(left) is type(right) is str):
            return compare(left, right)
        raise BadValue(f"cannot compare {describe(left)} with {describe(right)}")

    return checked


def _within(part: Value, whole: Value) -> bool:
    if type(whole) is list or (type(whole) in (str, dict) and type(part) is str):
        return part in whole
    raise BadValue(f"cannot look for {describe(part)} in {describe(whole)}")


ARITHMETIC = {
    "+": _add,
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(operator.truediv),
    "**": _arithmetic(_power),
}
COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": _within,
    "not in": lambda part, whole: not _within(part, whole),
}
