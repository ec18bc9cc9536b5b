"""Asks the Python programs that a step starts to note what they open, and reads their notes when the step has ended."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from wfexec.dependencies.child_observer import sitecustomize
from wfexec.dependencies.targets import CONTENT, EXISTENCE, LINK, NAMES, STATUS, Access, Target, absolute
from wfexec.kernel.messages import Launch

_USES = {
    "read": (CONTENT, Access.READ),
    "run": (CONTENT, Access.READ),
    "write": (CONTENT, Access.WRITE),
    "append": (CONTENT, Access.APPEND),
    "update": (CONTENT, Access.UPDATE),
    "database": (CONTENT, Access.UNKNOWN),
    "list": (NAMES, Access.READ),
    "look": (EXISTENCE, Access.UNKNOWN),
    "follow": (LINK, Access.READ),
    "make folder": (EXISTENCE, Access.WRITE),
    "package": (STATUS, Access.READ),
}


class Note(NamedTuple):
    action: str
    path: str
    state: str  # of the path, when it was noted
    detail: str

    @property
    def use(self) -> tuple[Target, Access] | None:
        if self.action not in _USES or self.path.endswith(":memory:") or (self.action == "read" and self.was_folder):
            return None
        aspect, access = _USES[self.action]
        return Target(absolute(self.path, os.sep), aspect), access

    @property
    def was_folder(self) -> bool:
        return self.state.startswith(f"{stat.S_IFDIR >> 12} ")

    @property
    def is_unchanged(self) -> bool:
        return sitecustomize.state_of(self.path) == self.state


def log_of_program(launch: Launch) -> str:
    return os.path.join(launch.folder, ".observed") if launch.kind in ("shell", "command") else ""


def variables_for_children(log: str, environment: Mapping[str, str]) -> dict[str, str]:
    ours = os.path.dirname(sitecustomize.__file__)
    theirs = [folder for folder in environment.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", ours)]
    return {sitecustomize.LOG_VARIABLE: log, "PYTHONPATH": os.pathsep.join([ours, *theirs])}


def take_notes(log: str) -> Iterator[Note]:
    """Gives them in order, and empties the log."""
    with suppress(FileNotFoundError), open(log, "r+b") as file:
        fields = os.fsdecode(file.read()).split("\0")
        file.truncate(0)
        yield from (Note(*fields[start : start + 4]) for start in range(0, len(fields) - 4, 4))
