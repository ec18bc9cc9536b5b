"""Turns Python's objects into outputs that can be stored."""

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from wfexec.kernel.messages import Fault, Faulty, Launch
from wfexec.operations.surroundings import with_real_paths
from wfsl.values import BadValue, Value, Values, size_of


def storable(outputs: Mapping[Any, object], launch: Launch) -> Values:
    """Of what the task does not declare, only the names are kept, for a message."""
    wanted = {name: _as_json(name, value) for name, value in outputs.items() if name in (*launch.outputs, "next")}
    return with_real_paths(dict.fromkeys(map(str, outputs)) | wanted, launch, os.getcwd())  # noqa: PTH109


def without_outputs(launch: Launch, reported: Collection[str]) -> Launch:
    """Those that came with a reported state are not owed again."""
    if not reported:
        return launch
    return replace(launch, outputs={name: held for name, held in launch.outputs.items() if name not in reported})


def as_record(value: Any) -> dict[str, Value] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else None


def _as_json(name: str, value: object) -> Value:
    try:
        size_of(value)  # before the work of encoding it
        plain = json.loads(json.dumps(value, default=_plain))
        size_of(plain)
    except (BadValue, TypeError, ValueError, RecursionError) as error:
        raise Faulty(Fault("output", f"the output `{name}`: {error}")) from None
    return plain


def _plain(value: Any) -> Value:
    match value:
        case os.PathLike():
            return os.fspath(value)
        case Enum():
            return value.value
        case timedelta():
            return value.total_seconds()
        case date() | time():
            return value.isoformat()
        case Decimal():
            return int(value) if value.as_tuple().exponent == 0 else float(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if type(value).__name__ == "UUID":  # by name, as its module is slow to import
        return str(value)
    if (record := as_record(value)) is None:
        raise BadValue(f"a `{type(value).__name__}` cannot be stored; return numbers, text, lists and mappings")
    return record
