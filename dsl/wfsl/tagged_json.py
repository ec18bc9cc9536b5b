"""Writes values as JSON that gives them back exactly, for the store and for workers.

JSON has no exact decimals and none of Python's richer types, so each is written as a record under the key `TAG`.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from decimal import Decimal

from wfsl.values import PATH_LIKE_TEXT, TAG, TaggedValue, Value, Values, plain

_DECIMAL = "decimal"
_WRITTEN_TAG = json.dumps(TAG) + ":"
# Paths are recognised and rewritten as JSON text when a folder moves. This goes before text that only looks like one.
_NOT_A_PATH_PREFIX = "t"


def _tagged(value: object) -> Values:
    if isinstance(value, Decimal):
        return {TAG: _DECIMAL, "view": str(value)}
    if not isinstance(value, TaggedValue):
        raise TypeError(f"a `{type(value).__name__}` cannot be stored")
    view = _NOT_A_PATH_PREFIX + value.view if value.kind == PATH_LIKE_TEXT else value.view
    parts = {TAG: value.kind, "view": view, "details": value.details, "file": value.file}
    return {name: part for name, part in parts.items() if part is not None}


def _untagged(record: Values) -> Value:
    kind = record.get(TAG)
    if kind is None:
        return record
    if kind == _DECIMAL:
        return Decimal(record["view"])
    view = record["view"].removeprefix(_NOT_A_PATH_PREFIX) if kind == PATH_LIKE_TEXT else record.get("view")
    return TaggedValue(kind, view, record.get("details"), record.get("file"))


dumps: Callable[[Value], str] = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_tagged).encode


def loads(text: str | bytes | bytearray) -> Value:
    """Gives back what `dumps` was given."""
    text = text if isinstance(text, str) else text.decode()
    return json.loads(text, object_hook=_untagged) if _WRITTEN_TAG in text else json.loads(text)


def loads_plain(text: str) -> Value:
    """Gives the value as people and other programs see it, with no `TaggedValue` in it."""
    return plain(loads(text)) if _WRITTEN_TAG in text else json.loads(text)
