"""Defines values, and checks them against their types and the limits as they enter and leave tasks.

A value is one of JSON's, an exact `Decimal`, or a `TaggedValue`. It is never changed in place.
"""

from __future__ import annotations

import json
import math
import os.path
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from wfsl import limits
from wfsl.types import PATHS, Type

Value = Any
Values = dict[str, Value]

LARGEST_INTEGER = 10**limits.INTEGER_DIGITS
LONGEST_PATH = 4_096
TAG = "\0"  # the key that marks a tagged value in JSON, and that no record may therefore have
PATH_LIKE_TEXT = "text"  # the kind of text that would otherwise be taken for a path when its folder moves
MAPPING = "mapping"  # the kind of a record whose keys are not all text, or that Python holds in a special class
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "real": (int, float, Decimal),
    "duration": (int, float),
    "bool": (bool,),
    "text": (str,),
    "file": (str,),
    "folder": (str,),
    "list": (list,),
    "record": (dict,),
}
_ARTICLES = dict.fromkeys((int, float, Decimal), "the number") | {str: "the text", list: "the list", dict: "the record"}


class BadValue(Exception):
    """A value is of the wrong type, or past a limit, or cannot be computed."""


@dataclass(frozen=True)
class TaggedValue:
    """A value that JSON would change, such as a date, a tuple or an array. It reaches Python steps as it was.

    Expressions, scripts and people see its `view`: ISO text for a date, a list for an array. A big one has no view,
    and lies in a `file`.
    """

    kind: str
    view: Value
    details: Value = None  # what it takes, besides the view, to make the Python object again
    file: str | None = None


def view_of(value: Value) -> Value:
    """Gives the value as an expression sees it. The items inside it stay as they are."""
    if type(value) is not TaggedValue:
        return value
    if value.file:
        advice = "read it in a `python` task, or declare the output as a list"
        raise BadValue(f"this {value.kind} is too large to look into here; {advice}")
    return value.view


def plain(value: Value) -> Value:
    """Gives the value with no `TaggedValue` left in it. One that lies in a file is given as that file's path."""
    kind = type(value)
    if kind is TaggedValue:
        return value.file or plain(value.view)
    if kind is dict:
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if kind is list else value


def full_view(value: Value) -> Value:
    """Gives the value with no `TaggedValue` left in it. Unlike `plain`, it refuses one that lies in a file."""
    if type(value) is TaggedValue:
        return full_view(view_of(value))
    if type(value) is dict:
        return {name: full_view(item) for name, item in value.items()}
    return [full_view(item) for item in value] if type(value) is list else value


def conform(value: Value, expected: Type, folder: str) -> Value:
    """Checks a value against a type and the limits, and converts it. Relative paths start from the `folder`."""
    if type(value) is not bool and value is not None:
        size_of(value)
    converted = as_type(value, expected, folder)
    return _kept_as_text(converted, value, expected, folder) if expected.holds_text else converted


def _kept_as_text(converted: Value, given: Value, expected: Type, folder: str) -> Value:
    """Tags any text that begins with the folder's path, so that it is not rewritten when the folder moves."""
    if expected.item:
        pairs = zip(converted, view_of(given))
        return [_kept_as_text(item, original, expected.item, folder) for item, original in pairs]
    if type(given) is TaggedValue and given.kind == PATH_LIKE_TEXT:
        return given
    return TaggedValue(PATH_LIKE_TEXT, converted) if folder and converted.startswith(folder) else converted


def as_type(value: Value, expected: Type, folder: str) -> Value:
    """Checks a value against a type and converts it, as `conform` does, but without checking the limits."""
    base = expected.base
    if type(value) is TaggedValue:
        if base == "any" or (base == "record" and value.kind == MAPPING):
            return value
        value = view_of(value)
    if base == "int" and type(value) in (float, Decimal) and math.isfinite(value) and value == int(value):
        value = int(value)
    elif base == "duration" and type(value) is Decimal:
        value = float(value)
    if base != "any" and type(value) not in _PYTHON_TYPES[base]:
        raise BadValue(f"expected `{expected}`, but got {describe(value)}{_conversion_hint(value, base)}")
    if expected.choices is not None and value not in expected.choices:
        raise BadValue(f"`{expected}` is one of {show(list(expected.choices))}, but got {describe(value)}")
    if base in PATHS:
        return _as_path(value, base, folder)
    if (item := expected.item) and not _need_no_conversion(value, item):
        return [as_type(element, item, folder) for element in value]
    return value


def _conversion_hint(value: Value, base: str) -> str:
    is_mistaken = (base == "text" and type(value) in (int, float)) or (base in ("int", "real") and is_numeral(value))
    return f"; in an expression, `{base}(…)` converts it" if is_mistaken else ""


def is_numeral(value: Value) -> bool:
    """Tells whether a value is a text that spells a plain number, such as "12" or "-0.5"."""
    return type(value) is str and len(value) < 100 and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value) is not None


def _as_path(text: str, base: str, folder: str) -> str:
    if not text or "\0" in text:
        raise BadValue(f"expected the path of a {base}, but got {describe(text)}")
    return path_in(folder, text)


def _need_no_conversion(items: list[Value], expected: Type) -> bool:
    is_plain = expected.base != "any" and expected.base not in PATHS and not expected.item and expected.choices is None
    return is_plain and set(map(type, items)).issubset(_PYTHON_TYPES[expected.base])


def size_of(value: Value) -> int:
    """Measures a value, and refuses it as soon as it is seen to pass a limit or to hold NaN or infinity."""
    if type(value) is list and value and _are_moderate_numbers(value):
        size = 8 + 8 * len(value)
        require_room(len(value), size)
        return size
    size = 0
    level = [value]
    for _ in range(limits.NESTING + 1):
        below: list[Value] = []
        for item in level:
            kind = type(item)
            size += len(item) if kind is str else 8
            if kind is list or kind is dict:
                below += item
                if kind is dict:
                    below += item.values()
                    if TAG in item:
                        raise BadValue("a record cannot have the character NUL as the name of a field")
                require_room(len(item), size + len(below))
            elif kind is TaggedValue:
                below += item.view, item.details
            elif kind is Decimal:
                _require_valid_decimal(item, value)
            elif kind is float and not math.isfinite(item):
                raise _invalid_number(item, value)
            elif kind is int and abs(item) >= LARGEST_INTEGER:
                raise BadValue(f"a whole number has more digits than the limit of {limits.INTEGER_DIGITS:,}")
        require_room(0, size)
        if not below:
            return size
        level = below
    raise BadValue(f"a value nests deeper than the limit of {limits.NESTING}")


def _are_moderate_numbers(items: list[Value]) -> bool:
    try:
        return {int, float}.issuperset(map(type, items)) and math.isfinite(math.fsum(items))
    except (OverflowError, ValueError):
        return False


def _invalid_number(number: float | Decimal, whole: Value) -> BadValue:
    """Returns the error for NaN or infinity, which says where in the `whole` value it stands."""
    places = deque([(whole, "")])  # level by level, so that the search also ends in a list that holds itself
    while places:
        item, place = places.popleft()
        if item is number and place:
            return BadValue(f"{number} is not a valid number, at `{place}`; use `None` for a missing value")
        if type(item) is TaggedValue:
            places.append((item.view, place))
        elif type(item) in (list, dict):
            parts = item.items() if type(item) is dict else enumerate(item)
            places.extend((part, f"{place}[{show(key)}]") for key, part in parts)
    return BadValue(f"{number} is not a valid number")


def _require_valid_decimal(number: Decimal, whole: Value) -> None:
    if not number.is_finite():
        raise _invalid_number(number, whole)
    if max(abs(number.adjusted()), len(number.as_tuple().digits)) > limits.INTEGER_DIGITS:
        raise BadValue(f"a decimal has more digits than the limit of {limits.INTEGER_DIGITS:,}")


def require_room(items: int = 0, size: int = 0) -> None:
    """Raises `BadValue` if a list of so many items, or a value of this size, would pass the limits."""
    if items > limits.LIST_ITEMS:
        raise BadValue(f"a list is longer than the limit of {limits.LIST_ITEMS:,} items")
    if size > limits.VALUE_SIZE:
        raise BadValue(f"a value is larger than the limit of {limits.VALUE_SIZE // 10**6} MB; pass it as a file")


def path_in(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))  # noqa: PTH118


def paths_in(value: Value) -> Iterator[str]:
    """Yields each absolute path that stands anywhere in a value, and the file of each big value."""
    kind = type(value)
    if kind is str:
        if len(value) < LONGEST_PATH and os.path.isabs(value):  # noqa: PTH117
            yield value
    elif kind is TaggedValue:
        if value.kind != PATH_LIKE_TEXT:
            yield from paths_in(value.file or value.view)
    elif kind is list or kind is dict:
        for item in value.values() if kind is dict else value:
            if type(item) in (str, list, dict, TaggedValue):
                yield from paths_in(item)


def texts_in(value: Value) -> Iterator[str]:
    """Yields each text that stands anywhere in a `plain` value."""
    if type(value) is str:
        yield value
    elif type(value) in (list, dict):
        for item in value.values() if type(value) is dict else value:
            yield from texts_in(item)


def with_paths_replaced(value: Value, replacement: Callable[[str], str]) -> Value:
    """Gives the value with another path in place of each that `paths_in` finds."""
    kind = type(value)
    if kind is str:
        return replacement(value) if len(value) < LONGEST_PATH and os.path.isabs(value) else value  # noqa: PTH117
    if kind is list:
        return [with_paths_replaced(item, replacement) for item in value]
    if kind is dict:
        return {name: with_paths_replaced(item, replacement) for name, item in value.items()}
    if kind is not TaggedValue or value.kind == PATH_LIKE_TEXT:
        return value
    file = value.file and replacement(value.file)
    return TaggedValue(value.kind, with_paths_replaced(value.view, replacement), value.details, file)


def last_part(path: str) -> str:
    return os.path.basename(os.path.normpath(path))  # noqa: PTH119


def json_text(value: Value, indent: int | None = None, ensure_ascii: bool = True) -> str:
    """Writes JSON for people and other programs. A decimal is a number with all its digits."""
    try:
        return json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)
    except TypeError:
        return "".join(_json_pieces(value, indent, ensure_ascii))


def _json_pieces(value: Value, indent: int | None, ensure_ascii: bool, depth: int = 0) -> Iterator[str]:
    """Yields a value's JSON bit by bit. Unlike the `json` module, it writes all the digits of a decimal."""
    if type(value) is TaggedValue:
        value = value.file or value.view
    if isinstance(value, Decimal):
        yield format(value, "f")
        return
    if not (value and isinstance(value, (dict, list, tuple))):
        yield json.dumps(value, ensure_ascii=ensure_ascii, default=repr)
        return

    def new_line(level: int) -> str:
        return "" if indent is None else "\n" + " " * indent * level

    is_record = isinstance(value, dict)
    yield "{" if is_record else "["
    for position, item in enumerate(value):
        if position:
            yield ", " if indent is None else ","
        yield new_line(depth + 1)
        if is_record:
            yield json.dumps(str(item), ensure_ascii=ensure_ascii) + ": "
        yield from _json_pieces(value[item] if is_record else item, indent, ensure_ascii, depth + 1)
    yield new_line(depth)
    yield "}" if is_record else "]"


def as_text(value: Value) -> str:
    """Gives text as it is, and anything else as JSON."""
    if type(value) is TaggedValue:
        value = value.file or value.view
    return value if type(value) is str else json_text(value, ensure_ascii=False)


def show(value: Value, width: int = 80) -> str:
    """Gives the start of a value, for a message."""
    shown = ""
    for piece in _json_pieces(value, None, False):
        shown += piece
        if len(shown) > width:
            return shown[: width - 1] + "…"
    return shown


def describe(value: Value) -> str:
    if value is None:
        return "`none`"
    if type(value) is TaggedValue:
        return f"a large {value.kind}" if value.file else f"the {value.kind} {show(value)}"
    return f"{_ARTICLES[type(value)]} {show(value)}" if type(value) in _ARTICLES else f"`{show(value)}`"


def timestamp(text: str) -> float:
    """Parses ISO 8601 text with a time zone into seconds since 1970."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise BadValue(f'{describe(text)} is not a time such as "2030-01-31T09:00:00+01:00"') from None
    if moment.tzinfo is None:
        raise BadValue(f'the time "{text}" has no zone; end it with Z or an offset such as +01:00')
    return moment.timestamp()
