"""Stores the path of a task deep in a recursion in a short form, or a store would grow with the square of the depth."""

import base64
import zlib
from collections.abc import Callable

from wfsl.values import Values

_LONGEST_PLAIN = 200  # characters
_PLAIN_START = 100  # characters that a packed path keeps, so that a query can still select by a prefix
_MARK = "~"  # no task's name contains it


def packed(path: str) -> str:
    """Compresses a long path. Equal paths give equal text, so that a query can still group by it."""
    if len(path) <= _LONGEST_PLAIN:
        return path
    rest = zlib.compress(path[_PLAIN_START:].encode())
    return f"{path[:_PLAIN_START]}{_MARK}{base64.b64encode(rest).decode()}"


def unpacked(stored: str) -> str:
    if stored[_PLAIN_START : _PLAIN_START + 1] != _MARK:
        return stored
    return stored[:_PLAIN_START] + zlib.decompress(base64.b64decode(stored[_PLAIN_START + 1 :])).decode()


def with_paths(data: Values, convert: Callable[[str], str]) -> Values:
    """Returns an event's data with its task's path, and that of its fault, passed through `convert`."""
    for name in ("path", "title"):
        if type(path := data.get(name)) is str and len(path) > _PLAIN_START:
            data = data | {name: convert(path)}
    if type(fault := data.get("fault")) is dict and len(fault.get("task") or "") > _PLAIN_START:
        data = data | {"fault": fault | {"task": convert(fault["task"])}}
    return data


def plain_start_of(path: str) -> str:
    """Returns the start of a path that packing leaves as it is."""
    return path[:_PLAIN_START]
