"""The things on disk that a result can depend on, and the ways in which an attempt can use them."""

import os
from enum import Enum
from typing import NamedTuple, Self

from wfsl.problems import short_path

# The aspects of a path. Any other aspect is a pattern for the files under that folder.
CONTENT = ""
EXISTENCE = ":exists"
NAMES = ":names"  # of what is in a folder
STATUS = ":status"  # its size and time
LINK = ":link"  # where it really leads
APPENDED = ":until "  # with a size: the last bytes before that point of a file that only grows
EVERYTHING = "**"  # in a pattern it stands for any text, and `*` for any text within one name
_SEPARATOR = "//"


class Target(NamedTuple):
    """One aspect of a file or a folder."""

    path: str
    aspect: str = CONTENT

    @property
    def key(self) -> str:
        """It begins with the path, so that the store keeps it relative to the workflow's folder."""
        return self.path + _SEPARATOR + self.aspect if self.aspect else self.path

    @classmethod
    def from_key(cls, key: str) -> Self:
        path, separator, aspect = key.rpartition(_SEPARATOR)
        return cls(path or os.sep, aspect) if separator and (path or aspect.startswith((":", "*"))) else cls(key)

    @property
    def is_pattern(self) -> bool:
        return bool(self.aspect) and not self.aspect.startswith(":")

    def contains(self, path: str) -> bool:
        """Whether a change of this path may be a change of the target."""
        return path == self.path or is_inside(path, self.path)

    def __str__(self) -> str:
        from pathlib import Path

        name = short_path(Path(self.path))
        if self.aspect == LINK:
            return f"the link {name}"
        if self.aspect in (EVERYTHING, NAMES) or (self.aspect == CONTENT and os.path.isdir(self.path)):
            return f"the folder {name}"
        return f"a file matching {os.path.join(name, self.aspect)}" if self.is_pattern else f"the file {name}"


class Access(Enum):
    READ = "it is only read"
    WRITE = "it is written or removed before anything reads it"
    APPEND = "it is added to, and never read"
    UPDATE = "it is read, and then written"
    UNKNOWN = "it is given to a program that may read or write it"

    def followed_by(self, later: "Access") -> "Access":
        if self in (later, Access.WRITE):
            return self
        if {self, later} == {Access.READ, Access.UNKNOWN}:
            return Access.UPDATE if self is Access.READ else Access.UNKNOWN
        return Access.WRITE if (self, later) == (Access.APPEND, Access.WRITE) else Access.UPDATE


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)


def parents_of(path: str) -> list[str]:
    """The nearest comes first."""
    parents = []
    while (parent := os.path.dirname(path)) != path:
        parents.append(path := parent)
    return parents


def absolute(path: str, start: str) -> str:
    """After a symbolic link, `..` leads to the parent of what it points at."""
    joined = os.path.join(start, path)
    before, separator, after = joined.rpartition(os.sep + os.pardir)
    if separator and after[:1] in ("", os.sep):
        joined = os.path.realpath(before + separator) + after
    return os.path.normpath(joined)
