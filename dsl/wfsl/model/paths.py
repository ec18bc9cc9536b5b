"""The paths by which a run names its tasks."""

import re

_INDEX = re.compile(r"\[\d+\]")
_ENDS_SHOWN = 4


def abridged(path: str) -> str:
    """For a message. The path of a deep recursion would bury what is said about it."""
    names = path.split("/")
    if (hidden := len(names) - 2 * _ENDS_SHOWN) <= _ENDS_SHOWN:
        return path
    return "/".join([*names[:_ENDS_SHOWN], f"…{hidden:,} more…", *names[-_ENDS_SHOWN:]])


def without_indices(path: str) -> str:
    """The task's own path, which all its `for each` copies share."""
    return _INDEX.sub("", path)
