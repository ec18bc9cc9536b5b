"""The paths by which a run names its tasks."""

import re

_INDEX = re.compile(r"\[\d+\]")


def without_indices(path: str) -> str:
    """The task's own path, which all its `for each` copies share."""
    return _INDEX.sub("", path)
