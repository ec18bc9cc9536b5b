"""Makes the Python programs that a task starts log the files that they open, and reads that log afterwards."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from wfexec.dependencies.child_observer import sitecustomize
from wfexec.dependencies.targets import (
    CONTENT,
    EXISTENCE,
    LINK,
    NAMES,
    PERMISSIONS,
    STATUS,
    Access,
    FileTarget,
    absolute,
)
from wfexec.kernel.launch import Launch

_USES = {
    "read": (CONTENT, Access.READ),
    "run": (CONTENT, Access.READ),
    "write": (CONTENT, Access.WRITE),
    "remove": (CONTENT, Access.WRITE),
    "append": (CONTENT, Access.APPEND),
    "update": (CONTENT, Access.UPDATE),
    "database": (CONTENT, Access.UNKNOWN),
    "list": (NAMES, Access.READ),
    "look": (EXISTENCE, Access.UNKNOWN),
    "status": (STATUS, Access.READ),
    "permissions": (PERMISSIONS, Access.READ),
    "seek": (EXISTENCE, Access.READ),
    "seek installed": (EXISTENCE, Access.READ),
    "follow": (LINK, Access.READ),
    "make folder": (EXISTENCE, Access.WRITE),
    "package": (STATUS, Access.READ),
}


class FileAccessNote(NamedTuple):
    """Holds one entry of the log that `child_observer/sitecustomize.py` writes."""

    action: str
    path: str
    state: str  # the path's state when the note was written, or empty if it did not exist
    detail: str

    @property
    def use(self) -> tuple[FileTarget, Access] | None:
        """Returns what the program has used and how, or None if the note is not about a file that counts."""
        if self.action not in _USES or self.path.endswith(":memory:") or (self.action == "read" and self.was_folder):
            return None
        aspect, access = _USES[self.action]
        return FileTarget(absolute(self.path, os.sep), aspect), access

    @property
    def was_folder(self) -> bool:
        return self.state.startswith(f"{stat.S_IFDIR >> 12} ")

    @property
    def is_unchanged(self) -> bool:
        return sitecustomize.state_of(self.path) == self.state


def log_of_program(launch: Launch) -> str:
    """Returns the path of the log for a `shell` or `command` attempt. Other kinds of attempt get an empty path."""
    return os.path.join(launch.folder, ".observed") if launch.kind in ("shell", "command") else ""


def variables_for_children(log: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment variables that make a Python program write its notes to this log."""
    ours = os.path.dirname(sitecustomize.__file__)
    theirs = [folder for folder in environment.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", ours)]
    return {sitecustomize.LOG_VARIABLE: log, "PYTHONPATH": os.pathsep.join([ours, *theirs])}


def take_notes(log: str) -> Iterator[FileAccessNote]:
    """Yields the log's notes in order, and empties the log."""
    with suppress(FileNotFoundError), open(log, "r+b") as file:
        fields = os.fsdecode(file.read()).split("\0")
        file.truncate(0)
        yield from (FileAccessNote(*fields[start : start + 4]) for start in range(0, len(fields) - 4, 4))
