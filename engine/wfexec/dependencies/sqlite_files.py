"""Reads SQLite's files without harm to the connections that a step has open."""

import os
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from io import FileIO
from pathlib import Path

from wfexec import system

_HEADER = b"SQLite format 3\0"
_LARGEST_IN_MEMORY = 500_000_000  # bytes
_connected: set[str] = set()
_in_turn = threading.Lock()
_kept_open: dict[int, FileIO] = {}  # by the file's number


def note_connection(path: str) -> None:
    if system.HAS_POSIX_LOCKS:
        _connected.add(os.path.realpath(path))


@contextmanager
def opened(path: str) -> Iterator[FileIO]:
    """Opens any file for reading. A database that this process has connected to is never closed again.

    Closing any descriptor of a file drops all of the process's POSIX locks on it, and SQLite counts on those.
    """
    if not (_connected and os.path.realpath(path) in _connected):
        with FileIO(path) as file:
            yield file
        return
    if (number := os.stat(path).st_ino) not in _kept_open:
        _kept_open[number] = FileIO(path)
    with _in_turn:
        _kept_open[number].seek(0)
        yield _kept_open[number]


def is_sqlite_file(path: str) -> bool:
    try:
        with opened(path) as file:
            return file.read(len(_HEADER)) == _HEADER
    except OSError:
        return False


def has_write_ahead_log(path: str) -> bool:
    """Tells whether it is a database some of whose committed rows are not in the file itself yet."""
    return os.access(path + "-wal", os.F_OK)


def committed_content(path: str) -> bytes | None:
    """Gives what the file will hold once its write-ahead log has been moved into it, if that can be told."""
    import sqlite3

    if os.path.getsize(path) + os.path.getsize(path + "-wal") > _LARGEST_IN_MEMORY:
        return None
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
            return connection.serialize()
    except sqlite3.Error:
        return None


def digests_of_tables(path: str, names: Collection[str]) -> dict[str, str]:
    """Takes names as `SqlText` spells them. It leaves out what is not a table of an SQLite database."""
    if not (names and is_sqlite_file(path)):
        return {}
    import sqlite3

    digests = {}
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = bytes
        query = "SELECT name, replace(lower(name), ' ', '_') FROM sqlite_master WHERE type = 'table'"
        for table, name in connection.execute(query).fetchall():
            if name.decode() in names:
                quoted = table.decode().replace('"', '""')
                digest = sha256()
                for row in connection.execute(f'SELECT * FROM "{quoted}"'):
                    digest.update(repr(row).encode())
                digests[name.decode()] = digest.hexdigest()[:16]
    return digests


def copy_file(source: str | Path, target: Path) -> None:
    """Copies the content of any file. That of a database includes its write-ahead log. Raises `OSError`."""
    if not has_write_ahead_log(str(source)):
        shutil.copyfile(source, target)
        return
    if (content := committed_content(str(source))) is not None:
        target.write_bytes(content)
        return
    import sqlite3

    try:
        with closing(sqlite3.connect(source)) as database, closing(sqlite3.connect(target)) as copy:
            database.backup(copy)
    except sqlite3.Error as error:
        raise OSError(f"the database {source} cannot be copied: {error}") from None
