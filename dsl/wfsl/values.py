"""Values are JSON's. This holds them to their types and to the limits as they cross a task's boundary."""

import json
import math
import os.path
from datetime import datetime
from typing import Any

from wfsl import limits
from wfsl.types import PATHS, Type

Value = Any  # None, bool, int, float, str, or lists and records (dicts) of them; never changed in place
Values = dict[str, Value]

LARGEST_INTEGER = 10**limits.INTEGER_DIGITS
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "real": (int, float),
    "duration": (int, float),
    "bool": (bool,),
    "text": (str,),
    "file": (str,),
    "folder": (str,),
    "list": (list,),
    "record": (dict,),
}
_ARTICLES = {int: "the number", float: "the number", str: "the text", list: "the list", dict: "the record"}


class BadValue(Exception):
    """A value is of the wrong type, or past a limit, or cannot be computed."""


def conform(value: Value, expected: Type, folder: str) -> Value:
    """The value as its type holds it. Relative paths start from the folder."""
    if type(value) is not bool and value is not None:
        size_of(value)
    return as_type(value, expected, folder)


def as_type(value: Value, expected: Type, folder: str) -> Value:
    base = expected.base
    if base == "int" and type(value) is float and value.is_integer():
        value = int(value)
    if base != "any" and type(value) not in _PYTHON_TYPES[base]:
        raise BadValue(f"expected `{expected}`, but got {describe(value)}")
    if expected.choices is not None and value not in expected.choices:
        raise BadValue(f"`{expected}` is one of {show(list(expected.choices))}, but got {describe(value)}")
    if base in PATHS:
        if not value or "\0" in value:
            raise BadValue(f"expected the path of a {base}, but got {describe(value)}")
        return path_in(folder, value)
    if item := expected.item:
        is_plain = item.base != "any" and item.base not in PATHS and not item.item and item.choices is None
        if not (is_plain and set(map(type, value)).issubset(_PYTHON_TYPES[item.base])):
            return [as_type(element, item, folder) for element in value]
    return value


def size_of(value: Value) -> int:
    """Measures a value, and refuses it as soon as it is seen to pass a limit or to hold NaN or infinity."""
    size, level = 0, [value]
    for _ in range(limits.NESTING + 1):
        below: list[Value] = []
        for item in level:
            kind = type(item)
            size += len(item) if kind is str else 8
            if kind is list or kind is dict:
                below += item
                if kind is dict:
                    below += item.values()
                require_room(len(item), size + len(below))
            elif kind is float and not math.isfinite(item):
                raise BadValue(f"{item} is not a valid number")
            elif kind is int and abs(item) >= LARGEST_INTEGER:
                raise BadValue(f"a whole number has more digits than the limit of {limits.INTEGER_DIGITS:,}")
        require_room(0, size)
        if not below:
            return size
        level = below
    raise BadValue(f"a value nests deeper than the limit of {limits.NESTING}")


def require_room(items: int = 0, size: int = 0) -> None:
    if items > limits.LIST_ITEMS:
        raise BadValue(f"a list is longer than the limit of {limits.LIST_ITEMS:,} items")
    if size > limits.VALUE_SIZE:
        raise BadValue(f"a value is larger than the limit of {limits.VALUE_SIZE // 10**6} MB; pass it as a file")


def path_in(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))  # noqa: PTH118


def last_part(path: str) -> str:
    return os.path.basename(os.path.normpath(path))  # noqa: PTH119


def as_text(value: Value) -> str:
    """Text as it is, and anything else as JSON."""
    return value if type(value) is str else json.dumps(value, ensure_ascii=False)


def show(value: Value, width: int = 80) -> str:
    """The start of a value, for a message."""
    shown = ""
    for piece in json.JSONEncoder(ensure_ascii=False, default=repr).iterencode(value):
        shown += piece
        if len(shown) > width:
            return shown[: width - 1] + "…"
    return shown


def describe(value: Value) -> str:
    if value is None:
        return "`none`"
    return f"{_ARTICLES[type(value)]} {show(value)}" if type(value) in _ARTICLES else f"`{show(value)}`"


def timestamp(text: str) -> float:
    """Seconds since 1970, from ISO 8601 text with a zone."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise BadValue(f'{describe(text)} is not a time such as "2030-01-31T09:00:00+01:00"') from None
    if moment.tzinfo is None:
        raise BadValue(f'the time "{text}" has no zone; end it with Z or an offset such as +01:00')
    return moment.timestamp()
