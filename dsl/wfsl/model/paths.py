"""The paths by which a run names its tasks."""

import re

_INDEX = re.compile(r"\[[^][]+\]")  # a copy's number, or the name of its item
_PART = re.compile(rf"(?:{_INDEX.pattern}|[^/])+")
_ENDS_SHOWN = 4


def abridged(path: str) -> str:
    """Leaves out the middle of a long path, since that of a deep recursion would bury the rest of a message."""
    names = parts_of(path)
    if (hidden := len(names) - 2 * _ENDS_SHOWN) <= _ENDS_SHOWN:
        return path
    return "/".join([*names[:_ENDS_SHOWN], f"…{hidden:,} more…", *names[-_ENDS_SHOWN:]])


def parts_of(path: str) -> list[str]:
    """Splits a path at each slash that is not in the name of an item."""
    return _PART.findall(path)


def without_indices(path: str) -> str:
    """Returns the path without its `[…]`, which is the path that all copies of a `for each` task share."""
    return _INDEX.sub("", path)
