"""Records what code may have found by looking around: the program behind a name, and the files beside an input.

Such a *lookup* stands among a report's variables, under a key like that of a file. Only reuse compares it, since it is
a bound on what the code may have used, which must not make a run fail.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from wfexec.dependencies.digests import FileHasher, digest_of, is_by_product
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import PROGRAM, FileTarget

_LARGEST_READ = 1_000_000  # bytes; a larger file is compared by its size, time and inode
_ENDINGS_OF_NO_DATA = (".py", "-wal", "-shm", "-journal")
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_FRESH_FOR = 1.0  # seconds


class Sibling(NamedTuple):
    """A data file in the folder of an input."""

    name: str
    version: object
    changed: float  # when it was last created or changed


def program_named(name: str) -> str:
    """Returns the program that this process would find under a name, or empty text if there is none."""
    path = shutil.which(name)
    return os.path.realpath(path) if path else ""


def siblings_in(folder: str, hasher: FileHasher) -> list[Sibling]:
    """Returns the data files in a folder. Code and SQLite files are left out, since they have rules of their own."""
    siblings = []
    for name in hasher.names_in(folder):
        path = os.path.join(folder, name)
        if name.startswith(".") or name.endswith(_ENDINGS_OF_NO_DATA):
            continue
        with suppress(OSError):
            status = os.stat(path)
            is_database = name.endswith(_DATABASE_ENDINGS) and is_sqlite_file(path)
            if stat.S_ISREG(status.st_mode) and not is_database and not is_by_product(path, status):
                is_small = status.st_size <= _LARGEST_READ
                version = hasher.digest_path(path) if is_small else (status.st_size, status.st_mtime_ns, status.st_ino)
                siblings.append(Sibling(name, version, status.st_ctime))
    return siblings


def stored_form_of(siblings: list[Sibling]) -> str:
    """Returns the digest of the files, after a time that tells them from those which are added later."""
    return f"{max((sibling.changed for sibling in siblings), default=0)}:{_digest_of(siblings)}"


def _digest_of(siblings: Iterable[Sibling]) -> str:
    return digest_of([(sibling.name, sibling.version) for sibling in siblings])


class RepeatedLookups:
    """Makes the lookups of earlier attempts again. It keeps each answer briefly, since many tasks ask the same."""

    def __init__(self, hasher: FileHasher) -> None:
        self._hasher = hasher
        self._programs: dict[str, str] = {}
        self._folders: dict[str, tuple[list[Sibling], str]] = {}
        self._expires = 0.0

    def forget(self) -> None:
        self._expires = 0.0

    def is_unchanged(self, lookup: FileTarget, stored: str) -> bool:
        if time.monotonic() >= self._expires:
            self._programs.clear()
            self._folders.clear()
        if not (self._programs or self._folders):
            self._expires = time.monotonic() + _FRESH_FOR
        if lookup.aspect != PROGRAM:
            return self._siblings_and_digest(lookup.path)[1] == stored.partition(":")[2]
        if lookup.path not in self._programs:
            self._programs[lookup.path] = program_named(lookup.path)
        return self._programs[lookup.path] == stored

    def has_only_gained_others(self, folder: str, stored: str, inputs: Iterable[str]) -> bool:
        """Tells whether a folder's files are as they were, but for new ones that are not named after an input."""
        latest, _, digest = stored.partition(":")
        stems = tuple(os.path.splitext(os.path.basename(path))[0] for path in inputs)
        siblings, _ = self._siblings_and_digest(folder)
        kept = (one for one in siblings if one.changed <= float(latest) or one.name.startswith(stems))
        return _digest_of(kept) == digest

    def _siblings_and_digest(self, folder: str) -> tuple[list[Sibling], str]:
        if folder not in self._folders:
            siblings = siblings_in(folder, self._hasher)
            self._folders[folder] = siblings, _digest_of(siblings)
        return self._folders[folder]
