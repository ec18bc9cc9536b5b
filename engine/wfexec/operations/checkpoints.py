"""Saves an object's state as JSON, and restores it.

Types that JSON lacks are tagged, and state that could not be restored exactly is refused.
"""

from __future__ import annotations

import base64
import json
import math
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, dict, set)}


class Unsavable(Exception):
    """An object's state cannot be saved exactly."""


def _random_with_state(state: Any) -> Random:
    random = Random()
    random.setstate(state)
    return random


# For each type: how to take it apart into simpler values, and how to put it together.
_KINDS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **{kind: (list, kind) for kind in (tuple, set, frozenset)},
    **{kind: (lambda item: list(map(list, item.items())), kind) for kind in (dict, OrderedDict)},
    **{kind: (str, kind) for kind in (float, complex, Decimal, Fraction)},
    type(Path()): (str, Path),
    Counter: (dict, Counter),
    defaultdict: (
        lambda item: [{kind: name for name, kind in _FACTORIES.items()}[item.default_factory], dict(item)],
        lambda parts: defaultdict(_FACTORIES[parts[0]], parts[1]),
    ),
    deque: (lambda item: [list(item), item.maxlen], lambda parts: deque(*parts)),
    bytes: (lambda item: base64.b64encode(item).decode(), base64.b64decode),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    timedelta: (lambda item: [item.days, item.seconds, item.microseconds], lambda parts: timedelta(*parts)),
    Random: (Random.getstate, _random_with_state),
}
_DECODERS = {kind.__name__: make for kind, (_, make) in _KINDS.items()} | dict.fromkeys(
    ("PosixPath", "WindowsPath"), Path
)
_MUTABLE = (list, dict, set, deque, Random)


def save(instance: Any) -> str:
    """Returns an object's state as JSON.

    The state is what `__getstate__` returns, which by default is the attributes that `transient` does not name.
    """
    state = instance.__getstate__() if hasattr(instance, "__getstate__") else _default_state(instance)
    if not hasattr(instance, "__setstate__"):
        parts = state if type(state) is tuple else (state,)  # with `__slots__` there are two
        transient = getattr(instance, "transient", ())
        transient = [transient] if type(transient) is str else transient
        state = {name: value for part in parts for name, value in (part or {}).items() if name not in transient}
    try:
        return json.dumps(_to_json(state, {}, "its state"))
    except (RecursionError, ValueError, KeyError) as error:
        raise Unsavable(f"its state cannot be written ({type(error).__name__}: {error})") from None


def _default_state(instance: Any) -> Any:
    """Returns what `object.__getstate__` would, which Python has only from 3.11 on."""
    reduced = instance.__reduce_ex__(2)
    return reduced[2] if len(reduced) > 2 else None


def restore(instance: Any, text: str) -> None:
    """Restores saved state into a new object, whose constructor has already set the transient attributes."""
    state = json.loads(text, object_hook=_from_json)
    if hasattr(instance, "__setstate__"):
        instance.__setstate__(state)
    else:
        for name, value in state.items():
            object.__setattr__(instance, name, value)


def _to_json(value: Any, seen: dict[int, object], place: str) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    is_numpy = _is_numeric_numpy(value)
    if isinstance(value, _MUTABLE) or (is_numpy and value.ndim):
        if id(value) in seen:
            raise Unsavable(f"{place} is shared with another part, and would be restored as a copy")
        seen[id(value)] = value
    if kind is list:
        return [_to_json(item, seen, place) for item in value]
    if kind is dict and all(type(name) is str and not name.startswith("@") for name in value):
        return {name: _to_json(item, seen, f"`{name}`" if len(seen) == 1 else place) for name, item in value.items()}
    if is_numpy:
        parts = [value.dtype.str, list(value.shape) if kind is sys.modules["numpy"].ndarray else None, value.tobytes()]
        return {"@numpy": _to_json(parts, seen, place)}
    if kind not in _KINDS:
        raise Unsavable(f"{place} holds a `{kind.__name__}`")
    return {f"@{kind.__name__}": _to_json(_KINDS[kind][0](value), seen, place)}


def _is_numeric_numpy(value: Any) -> bool:
    return type(value).__module__ == "numpy" and hasattr(value, "tobytes") and value.dtype.kind in "biufc"


def _from_json(record: dict[str, Any]) -> Any:
    tag = next(iter(record), "")
    parts: Any = record.get(tag)
    if tag == "@numpy":
        numbers = import_module("numpy").frombuffer(parts[2], parts[0])
        return numbers[0] if parts[1] is None else numbers.reshape(parts[1]).copy()
    return _DECODERS[tag[1:]](parts) if tag.startswith("@") else record
