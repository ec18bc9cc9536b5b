"""The paths by which a run names its tasks."""

import re

_INDEX = re.compile(r"\[\d+\]")


def without_indices(path: str) -> str:
    """All copies of a `for each` task share one card."""
    return _INDEX.sub("", path)
