"""How a store names a workflow file, and how it knows the file again under another name."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from wfexec.store.database import Database


@dataclass(frozen=True, slots=True)
class Identity:
    """What renaming or moving keeps of a file and its folder, and copying does not."""

    inode: int
    modified: int  # nanoseconds; a new file often gets the inode of one that has just been deleted
    folder_inode: int

    def to_text(self) -> str:
        return f"{self.inode} {self.modified} {self.folder_inode}"

    @classmethod
    def from_text(cls, text: str) -> "Identity":
        return cls(*map(int, text.split()))


def identity_of(file: Path) -> Identity | None:
    """None if there is no such file."""
    try:
        found = file.stat()
        return Identity(found.st_ino, found.st_mtime_ns, file.parent.stat().st_ino)
    except (OSError, ValueError):
        return None


def stored_name(file: Path, database: Database) -> str:
    """Relative to an SQLite store, so that the two can move together."""
    if database.path and file.drive == database.path.drive:
        return in_ascii(Path(os.path.relpath(file, database.path.parent)).as_posix())
    return in_ascii(file.as_posix())


def file_named(name: str, database: Database) -> Path:
    path = Path(json.loads(f'"{name}"'))
    return Path(os.path.normpath(database.path.parent / path)) if database.path else path


def in_ascii(text: str) -> str:
    """Any database takes this."""
    return json.dumps(text)[1:-1]
