"""Turns Python objects into values and back, without pickle. It refuses what could not be restored exactly."""

from __future__ import annotations

import base64
import os
import re
import sys
from collections import Counter, OrderedDict, defaultdict, namedtuple
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from wfexec.operations.folders import make_folder
from wfsl.types import ANY, PATHS, Type
from wfsl.values import LONGEST_PATH, MAPPING, PATH_LIKE_TEXT, BadValue, TaggedValue, Value, as_text, json_text

_LARGEST_INLINE = 64_000  # bytes of an array or a table that travel in the journal
_SCALARS = frozenset((type(None), bool, int, float, Decimal))
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
# These mappings keep their class, since they behave differently from a `dict`. A `Counter` adds on `update`.
_MAPPING_CLASSES: dict[str, Callable[..., Any]] = {
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    **{f"defaultdict({kind.__name__})": partial(defaultdict, kind) for kind in (int, float, str, list, set, dict)},
}
_FILE_ENDINGS = {"bytes": ".bin", "array": ".npy"}  # the other kinds are archives of arrays
_FILE_OF_A_VALUE = re.compile(r"[/\\]values[/\\][\da-f]{32}(\.bin|\.npy|\.npz)$")
_OF_ANY_NAMED_TUPLE = frozenset(dir(namedtuple("_OF_ANY_NAMED_TUPLE", ())))


class ValueEncoder:
    """Turns Python objects into values. Big arrays and tables go into files in `folder`, if there is one."""

    def __init__(self, folder: str | None = None, known_files: Callable[[], Mapping[str, str]] = dict) -> None:
        """`known_files` returns the files of existing values by name, so that none is written twice."""
        self._folder = folder
        self._known_files = known_files

    def encode(self, item: Any, declared: Type = ANY) -> Value:
        """Returns the value for an object, converted to the `declared` type where possible. Raises `BadValue`."""
        kind = type(item)
        if kind in _SCALARS or kind is TaggedValue:
            return item
        if kind is str:
            return _text(item, declared)
        if declared.base == "any" and isinstance(item, os.PathLike) and Path(item).is_file():
            return str(Path(item).absolute())  # the next task may have another working folder
        if declared.base == "list" and kind is not list:
            item = _as_list(item)
        if type(item) is list:
            if _SCALARS.issuperset(map(type, item)):
                return list(item)
            return [self.encode(part, declared.item or ANY) for part in item]
        if declared.base == "record" and hasattr(item, "_asdict"):
            item = item._asdict()
        if isinstance(item, Mapping):
            return self._mapping(item)
        return self._other(item)

    def _mapping(self, item: Mapping[Any, Any]) -> Value:
        class_name = _mapping_class_of(item)
        if not class_name and all(type(key) is str for key in item):
            return {key: self.encode(part) for key, part in item.items()}
        keys = [self.encode(key) for key in item]
        view = {as_text(key): self.encode(part) for key, part in zip(keys, item.values())}
        if len(view) < len(keys):
            raise BadValue('two keys of a mapping would be written alike, as 1 and "1" are; use keys of one type')
        if class_name:
            return TaggedValue(MAPPING, view, {"keys": keys, "class": class_name})
        return view if all(type(key) is str for key in keys) else TaggedValue(MAPPING, view, keys)

    def _other(self, item: Any) -> Value:
        kind = type(item)
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if isinstance(item, Enum):
            return TaggedValue("enum", self.encode(item.value), [kind.__module__, kind.__qualname__])
        if isinstance(item, tuple) and hasattr(item, "_fields"):
            return self._named_tuple(item)
        if _is_scientific(item):
            from wfexec.operations import array_values

            return array_values.encode(item, self)
        if kind in _COLLECTIONS.values():
            parts = self.encode(list(item))
            return TaggedValue(kind.__name__, parts if kind is tuple else _in_a_fixed_order(parts))
        if kind is bytes:
            return self.binary("bytes", item, lambda: base64.b64encode(item).decode())
        if is_dataclass(item) and not isinstance(item, type):
            return {field.name: self.encode(getattr(item, field.name)) for field in fields(item)}
        if base := next((base for base in kind.__mro__ if base in (str, int, float, list)), None):
            return self.encode(base(item))
        return _small_object(item)

    def _named_tuple(self, item: Any) -> TaggedValue:
        """One that has more than its fields, as SciPy's results do, is stored with its class and its attributes."""
        kind = type(item)
        attributes = getattr(item, "__dict__", {})
        additions = set(dir(kind)).difference(item._fields, _OF_ANY_NAMED_TUPLE)
        if not attributes and all(name.startswith("_") for name in additions):
            return TaggedValue("named tuple", self.encode(list(item)), [kind.__name__, *item._fields])
        try:
            if _class_named(kind.__module__, kind.__qualname__) is not kind:
                raise BadValue("its class cannot be imported by name")
            details = [kind.__module__, kind.__qualname__, self.without_files().encode(attributes)]
        except BadValue:
            cause = "it has attributes or methods besides its fields, and they cannot all be restored"
            advice = "declare the output as a `record`, or return the parts that are needed"
            raise BadValue(f"a `{kind.__name__}` cannot be stored whole, since {cause}; {advice}") from None
        return TaggedValue("tuple object", self.encode(list(item)), details)

    def without_files(self) -> ValueEncoder:
        """Returns an encoder for the objects inside an array or a table, whose one file must hold all of them."""
        return ValueEncoder()

    def binary(self, kind: str, content: bytes, view: Callable[[], Value]) -> TaggedValue:
        """Keeps an object's bytes in the value if they are few, and otherwise in a file that is named by their hash."""
        if len(content) <= _LARGEST_INLINE or self._folder is None:
            return TaggedValue(kind, view(), base64.b64encode(content).decode())
        name = sha256(content).hexdigest()[:32] + _FILE_ENDINGS.get(kind, ".npz")
        if known := self._known_files().get(name):
            return TaggedValue(kind, None, file=known)
        path = Path(self._folder, "values", name)
        make_folder(path.parent, self._folder)
        if not path.exists():
            path.write_bytes(content)
        return TaggedValue(kind, None, file=str(path))


def to_python(value: Value) -> Any:
    """Returns the Python object that a value was made from. Lists and records are copies. Raises `BadValue`."""
    kind = type(value)
    if kind is list:
        return list(value) if _SCALARS.issuperset(map(type, value)) else [to_python(item) for item in value]
    if kind is dict:
        return {name: to_python(item) for name, item in value.items()}
    if kind is not TaggedValue:
        return value
    if value.kind in _COLLECTIONS:
        return _COLLECTIONS[value.kind](to_python(value.view))
    if value.kind in _DECODERS:
        return _DECODERS[value.kind](to_python(value.view), to_python(value.details))
    content = Path(value.file).read_bytes() if value.file else base64.b64decode(value.details)
    if value.kind == "bytes":
        return content
    from wfexec.operations import array_values

    return array_values.decode(value.kind, content, to_python)


def value_in_file(text: str) -> TaggedValue | None:
    """Returns the big value whose file has this path, or None for any other text."""
    if len(text) > LONGEST_PATH or not (found := _FILE_OF_A_VALUE.search(text)) or not Path(text).is_file():
        return None
    kind = next((kind for kind, ending in _FILE_ENDINGS.items() if ending == found[1]), None)
    if kind is None:
        from wfexec.operations import array_values

        kind = array_values.kind_of_archive(text)
    return TaggedValue(kind, None, file=text)


def _text(text: str, declared: Type) -> Value:
    """Tags text that only looks like a path.

    If no type says which it is, an absolute path that exists counts as a file.
    """
    if declared.base in PATHS or len(text) > LONGEST_PATH or not os.path.isabs(text):  # noqa: PTH117
        return text
    return TaggedValue(PATH_LIKE_TEXT, text) if declared.base == "text" or not os.path.lexists(text) else text


def _mapping_class_of(item: Mapping[Any, Any]) -> str:
    name = type(item).__name__
    if type(item) is defaultdict:
        name += f"({getattr(item.default_factory, '__name__', '')})"
    return name if name in _MAPPING_CLASSES and type(item).__module__ == "collections" else ""


def _mapping(record: dict[str, Any], details: Any) -> Any:
    keys = details["keys"] if type(details) is dict else details
    mapping = dict(zip(keys, record.values()))
    return _MAPPING_CLASSES[details["class"]](mapping) if type(details) is dict else mapping


def _is_scientific(item: object) -> bool:
    """Tells whether an object comes from NumPy or pandas, without importing either."""
    return any(kind.__module__.partition(".")[0] in ("numpy", "pandas") for kind in type(item).__mro__)


def _as_list(item: Any) -> Any:
    if type(item) is tuple:
        return list(item)
    if not (_is_scientific(item) and hasattr(item, "tolist")):
        return item
    # NumPy's `tolist` would turn times in nanoseconds into bare numbers.
    return list(item) if item.dtype.kind in "mM" and item.ndim else item.tolist()


def _in_a_fixed_order(parts: list[Value]) -> list[Value]:
    try:
        return sorted(parts)
    except TypeError:
        return sorted(parts, key=json_text)


def _small_object(item: Any) -> TaggedValue:
    kind = type(item)
    if isinstance(item, datetime):
        details = [getattr(item.tzinfo, "key", None), item.fold] if item.tzinfo else None
        return TaggedValue("datetime", item.isoformat(), details)
    if isinstance(item, (date, time)):
        return TaggedValue("date" if isinstance(item, date) else "time", item.isoformat())
    if isinstance(item, timedelta):
        return TaggedValue("timedelta", item.total_seconds(), [item.days, item.seconds, item.microseconds])
    # These go by name, because their modules are slow to import.
    if (kind.__module__, kind.__name__) in (("uuid", "UUID"), ("fractions", "Fraction"), ("builtins", "complex")):
        return TaggedValue(kind.__name__.lower(), str(item))
    supported = "numbers, text, dates, lists, mappings, arrays and pandas tables"
    raise BadValue(f"a `{kind.__name__}` cannot be stored; return {supported}, or write it to a file")


def _datetime(text: str, details: list[Any] | None) -> datetime:
    moment = datetime.fromisoformat(text)
    zone, fold = details or (None, 0)
    if zone is None:
        return moment
    return moment.replace(tzinfo=import_module("zoneinfo").ZoneInfo(zone), fold=fold)


def _class_named(module: str, qualified_name: str) -> Any:
    """Returns the class of this name, or None if it cannot be imported."""
    try:
        found: Any = sys.modules.get(module) or import_module(module)
        for name in qualified_name.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError, ValueError):
        return None
    return found if isinstance(found, type) else None


def _tuple_object(items: list[Any], details: list[Any]) -> Any:
    module, qualified_name, attributes = details
    kind = _class_named(module, qualified_name)
    if not (kind and issubclass(kind, tuple)):
        raise BadValue(f"`{module}` has no named tuple `{qualified_name}`")
    item = tuple.__new__(kind, items)  # its own constructor may want other arguments
    if attributes:
        vars(item).update(attributes)
    return item


def _enum_member(value: Any, names: list[str]) -> Enum:
    module, qualified_name = names
    kind = _class_named(module, qualified_name)
    if kind and issubclass(kind, Enum):
        with suppress(ValueError):
            member: Enum = kind(value)
            return member
    raise BadValue(f"`{module}` has no enumeration `{qualified_name}` with the value {value!r}")


def _pandas_time(kind: str) -> Callable[[Any, Any], Any]:
    def decode(_: Any, details: list[Any]) -> Any:
        from wfexec.operations import array_values

        return array_values.decode_time(kind, *details)

    return decode


# Each makes the object from the view and the details of a value of that kind.
_DECODERS: dict[str, Callable[[Any, Any], Any]] = {
    PATH_LIKE_TEXT: lambda text, _: text,
    MAPPING: _mapping,
    "named tuple": lambda items, names: namedtuple(names[0], names[1:], rename=True)(*items),
    "tuple object": _tuple_object,
    "enum": _enum_member,
    "datetime": _datetime,
    "date": lambda text, _: date.fromisoformat(text),
    "time": lambda text, _: time.fromisoformat(text),
    "timedelta": lambda _, parts: timedelta(*parts),
    "uuid": lambda text, _: import_module("uuid").UUID(text),
    "fraction": lambda text, _: import_module("fractions").Fraction(text),
    "complex": lambda text, _: complex(text),
    **{kind: _pandas_time(kind) for kind in ("timestamp", "pandas timedelta", "missing value")},
}
