"""Reads the headings of sample sheets for forms and completion, once for each version of a file."""

from functools import lru_cache
from pathlib import Path

from wfexec import internal_api

_MOST_BYTES = 5_000_000  # a larger file would hold the window up while the user types


def sheet_headings(path: Path) -> list[str]:
    """Returns a table's headings, or none if it is missing, unreadable or very large."""
    file, _ = internal_api.split_sheet(path)
    try:
        status = file.stat()
    except (OSError, ValueError):
        return []
    return _headings_of_version(path, status.st_mtime_ns, status.st_size) if status.st_size <= _MOST_BYTES else []


@lru_cache(maxsize=32)
def _headings_of_version(path: Path, modified: int, size: int) -> list[str]:
    return internal_api.headings_in(path)
