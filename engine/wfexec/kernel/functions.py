"""What the built-in functions do. Their arguments have been held to `wfsl.model.functions` already."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import chain

from wfexec.kernel.operators import NUMBER_TYPES, require
from wfsl import limits
from wfsl.values import BadValue, Value, as_text, describe, last_part, require_room, size_of

SECRET_MARK = "\0"  # around a secret's name; nothing that reaches a program may hold this character


def _length(value: Value) -> int:
    if type(value) not in (list, str, dict):
        raise BadValue(f"{describe(value)} has no length")
    return len(value)


def _comparable(values: list[Value]) -> list[Value]:
    kinds = set(map(type, values))
    require(kinds <= {*NUMBER_TYPES} or kinds in ({str}, {list}), "expected all numbers or all text")
    return values


def _extreme(choose: Callable[[list[Value]], Value]) -> Callable[..., Value]:
    def extreme(*values: Value) -> Value:
        among = values[0] if len(values) == 1 and type(values[0]) is list else list(values)
        require(among, "the list is empty")
        return choose(_comparable(among))

    return extreme


def _mean(values: list[float]) -> float:
    require(values, "the list is empty")
    return math.fsum(values) / len(values)


def _round(value: float, digits: int | None = None) -> float:
    """Halves go away from zero, as in a spreadsheet."""
    require(abs(digits or 0) <= 300, "too many digits")
    exact = Context(prec=2 * limits.INTEGER_DIGITS, rounding=ROUND_HALF_UP)
    rounded = exact.quantize(Decimal(repr(value)), Decimal(1).scaleb(-(digits or 0)))
    return int(rounded) if digits is None or type(value) is int else float(rounded)


def _root(value: float) -> float:
    require(value >= 0, "a negative number has no square root")
    return math.sqrt(value)


def _remainder(value: float, divisor: float) -> float:
    require(divisor, "division by zero")
    return value % divisor


def _range(*bounds: int) -> list[int]:
    require(bounds[2:] != (0,), "the step cannot be 0")
    numbers = range(*bounds)
    require_room(len(numbers[: limits.LIST_ITEMS + 1]))
    return list(numbers)


def _concat(*lists: list[Value]) -> list[Value]:
    require_room(sum(map(len, lists)))
    return list(chain(*lists))


def _zip(*lists: list[Value]) -> list[Value]:
    require(len(set(map(len, lists))) == 1, "the lists differ in length")
    return list(map(list, zip(*lists, strict=True)))


def _join(items: list[Value], separator: str = "") -> str:
    require_room(size=size_of(items) + len(items) * len(separator))
    return separator.join(map(as_text, items))


def _split(text: str, separator: str | None = None) -> list[str]:
    require(separator != "", "the separator is empty")
    parts = text.split(separator, limits.LIST_ITEMS)
    require_room(len(parts))
    return parts


def _replace(text: str, old: str, new: str) -> str:
    require_room(size=len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _text(value: Value) -> str:
    size_of(value)
    return as_text(value)


def _converter(convert: Callable[[Value], Value], kind: str) -> Callable[[Value], Value]:
    def converted(value: Value) -> Value:
        try:
            return convert(value)
        except (TypeError, ValueError):
            raise BadValue(f"{describe(value)} is not {kind}") from None

    return converted


PURE: dict[str, Callable[..., Value]] = {
    "len": _length,
    "sum": sum,
    "min": _extreme(min),
    "max": _extreme(max),
    "mean": _mean,
    "abs": abs,
    "round": _round,
    "sqrt": _root,
    "mod": _remainder,
    "range": _range,
    "sorted": lambda values: sorted(_comparable(values)),
    "concat": _concat,
    "zip": _zip,
    "join": _join,
    "split": _split,
    "replace": _replace,
    "text": _text,
    "int": _converter(int, "a whole number"),
    "real": _converter(float, "a number"),
    "name": last_part,
    "raw": lambda text: text,
    "secret": lambda name: f"{SECRET_MARK}{name}{SECRET_MARK}",
}
