"""Defines the things on disk that a result can depend on, and the ways in which an attempt can use them."""

import os
import re
from collections.abc import Container
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from wfsl.problems import short_path

# These are the aspects of a path. Any other aspect is a pattern for the files under that folder.
CONTENT = ""
EXISTENCE = ":exists"
NAMES = ":names"  # the names of a folder's entries
STATUS = ":status"  # the size and the modification time
PERMISSIONS = ":permissions"  # whether this user may read, write and execute it
LINK = ":link"  # where the path really leads
APPENDED = ":until "  # followed by a size: the last bytes before that position in a file that only grows
TABLE = ":table "  # followed by a name; the path is that of a database, or the address of one on a server
SIBLINGS = ":siblings"  # the data files directly in a folder
PROGRAM = ":program"  # the path is only a name, and this is the program that `PATH` gives for it
SOME_SERVER = "a database"  # stands for an address that is not known
ANY_TABLE = "*"  # in a `Change`, this stands for a table whose name is not known
EVERYTHING = "**"  # in a pattern it stands for any text, and `*` for any text within one name
_SEPARATOR = "//"


class FileTarget(NamedTuple):
    """Names one aspect of a file or a folder that a result can depend on, such as its content or its existence."""

    path: str
    aspect: str = CONTENT

    @property
    def key(self) -> str:
        """Returns the target as text.

        That begins with the path, so that the store keeps it relative to the workflow.
        """
        return self.path + _SEPARATOR + self.aspect if self.aspect else self.path

    @classmethod
    def from_key(cls, key: str) -> "FileTarget":
        path, separator, aspect = key.rpartition(_SEPARATOR)
        return cls(path or os.sep, aspect) if separator and (path or aspect.startswith((":", "*"))) else cls(key)

    @property
    def is_pattern(self) -> bool:
        return bool(self.aspect) and not self.aspect.startswith(":")

    @property
    def table(self) -> str:
        """The name of the table that this target is, or empty text if it is none."""
        return self.aspect.removeprefix(TABLE) if self.aspect.startswith(TABLE) else ""

    def contains(self, path: str) -> bool:
        """Tells whether a change to this path may be a change to the target."""
        return path == self.path or is_inside(path, self.path)

    def matches(self, path: str) -> bool:
        """Tells whether the target's pattern matches a path under its folder."""
        return bool(self.matcher().fullmatch(os.path.relpath(path, self.path).replace(os.sep, "/")))

    def matcher(self) -> re.Pattern[str]:
        """Returns the expression for the relative paths that the pattern covers, with all that lies inside them."""
        return re.compile(as_regex(self.aspect) + "(/.*)?", re.DOTALL)

    def __str__(self) -> str:
        from pathlib import Path

        name = short_path(Path(self.path))
        if self.table:
            return f"the table {self.table} of {name if os.path.isabs(self.path) else self.path}"
        if self.aspect == LINK:
            return f"the link {name}"
        if self.aspect in (EVERYTHING, NAMES) or (self.aspect == CONTENT and os.path.isdir(self.path)):
            return f"the folder {name}"
        return f"a file matching {os.path.join(name, self.aspect)}" if self.is_pattern else f"the file {name}"


class Access(Enum):
    """The ways in which an attempt can use a target."""

    READ = "it is only read"
    WRITE = "it is written or removed before anything reads it"
    APPEND = "it is added to, and never read"
    UPDATE = "it is read, and then written"
    UNKNOWN = "it is given to a program that may read or write it"

    def followed_by(self, later: "Access") -> "Access":
        """Returns the one kind of access that sums up this one and a later one."""
        if self in (later, Access.WRITE):
            return self
        if {self, later} == {Access.READ, Access.UNKNOWN}:
            return Access.UPDATE if self is Access.READ else Access.UNKNOWN
        return Access.WRITE if (self, later) == (Access.APPEND, Access.WRITE) else Access.UPDATE


def table_key(database: str, table: str) -> str:
    return FileTarget(database, TABLE + table).key


def as_regex(pattern: str) -> str:
    return re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)


def is_at_or_inside(path: str, places: Container[str]) -> bool:
    return any(place in places for place in (path, *parents_of(path)))


@lru_cache(maxsize=1_000)
def parents_of(path: str) -> tuple[str, ...]:
    """Returns the folders above a path, the nearest first."""
    parent = os.path.dirname(path)
    return () if parent == path else (parent, *parents_of(parent))


def absolute(path: str, start: str) -> str:
    """Returns a path made absolute from `start`. After a symbolic link, `..` leads to the parent of its destination."""
    joined = os.path.join(start, path)
    before, separator, after = joined.rpartition(os.sep + os.pardir)
    if separator and after[:1] in ("", os.sep):
        joined = os.path.realpath(before + separator) + after
    return os.path.normpath(joined)
