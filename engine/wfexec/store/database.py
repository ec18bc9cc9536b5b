"""Finds, makes, upgrades and opens a store's database."""

import errno
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, event, inspect, make_url, select
from sqlalchemy.exc import SQLAlchemyError

from wfexec import system
from wfexec.refusal import Refusal
from wfexec.store import schema
from wfexec.store.folders import PRIVATE, SHARED, make_folders, make_private_file
from wfexec.store.leases import Lease
from wfexec.store.locks import Lock, LockOnFile, LockOnServer
from wfexec.store.server import server_at
from wfsl.problems import short_path

_DEFAULT_FOLDER, _DEFAULT_FILE = ".wfexec", "runs.db"
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_PATIENCE = 60  # seconds to wait for another writer
_GLANCE = 0.03  # seconds; others who ask whether a run has an engine hold its lock for less
ENGINE_LOCK = "engine.lock"


class StoreTrouble(Refusal):
    """The store cannot be read or written."""


class Database:
    """`place` is a folder, a database file, or a URL. Without one, it lies beside the workflow file."""

    def __init__(self, workflow_file: Path, place: str | os.PathLike[str] | None) -> None:
        beside = workflow_file.parent / _DEFAULT_FOLDER
        found = beside / _DEFAULT_FILE if place is None else _located(os.fspath(place))
        self.path = found if isinstance(found, Path) else None  # a server has none
        if isinstance(found, Path):
            self.place, self.name = str(found), short_path(found)
            self.runs_folder = found.with_name("runs" if found.name == _DEFAULT_FILE else f"{found.name}-runs")
            url = URL.create("sqlite", database=self.place)
            self._engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": _PATIENCE})
            event.listen(self._engine, "connect", _make_durable)
        else:
            self.place, self.name = found.render_as_string(hide_password=False), str(found.set(query={}))
            self.runs_folder, self._engine = beside / "runs", server_at(self.place).engine
        self._project = workflow_file.parent
        self.option = [] if found == beside / _DEFAULT_FILE else ["--store", _to_type(found)]  # for printed commands

    def connect(self) -> Connection:
        return self._engine.connect()

    def lock(self, name: str) -> Lock:
        """A lock for a short piece of work."""
        return LockOnFile(self.runs_folder / name, self.make_folder) if self.path else LockOnServer(self._engine, name)

    def engine_lock(self, folder: Path) -> Lock:
        """Whoever holds it is the engine of the run that has this folder."""
        on_file = LockOnFile(folder / ENGINE_LOCK, self.make_folder)
        if self.path:
            return on_file
        on_server = LockOnServer(self._engine, f"{folder.name}/{ENGINE_LOCK}")
        return Lease(folder, on_file, on_server, server_at(self.place).disconnect)

    def has_engine(self, folder: Path) -> bool:
        locks: list[Lock] = []
        if os.access(folder / ENGINE_LOCK, os.F_OK):  # beside a server, the folder may be another user's
            locks.append(LockOnFile(folder / ENGINE_LOCK, self.make_folder))
        if not self.path:
            locks.append(LockOnServer(self._engine, f"{folder.name}/{ENGINE_LOCK}"))
        for lock in locks:
            if not lock.acquire(_GLANCE):
                return True
            lock.release()
        return False

    def make_folder(self, folder: Path) -> None:
        """Makes a folder of the store. A store that has gone since it was opened is not made again."""
        make_folders(folder, self.path.parent if self.path else self._project, SHARED if self._is_shared() else PRIVATE)

    def _is_shared(self) -> bool:
        """Whether its owner has opened it to others: by the database's permissions, or by a group's folder of runs."""
        if self.path:
            return bool(self.path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))
        of_a_group = stat.S_ISGID | stat.S_IWGRP
        return self.runs_folder.is_dir() and self.runs_folder.stat().st_mode & of_a_group == of_a_group

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.explained(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            raise self.trouble(getattr(error, "orig", None) or error) from error

    def trouble(self, cause: Exception) -> StoreTrouble:
        words = str(getattr(cause, "strerror", None) or cause).split()
        advice = _advice(cause) or ("" if self.path or isinstance(cause, OSError) else "; check its server and its URL")
        return StoreTrouble(f"cannot use the store `{self.name}`: {' '.join(words)}{advice}")

    def is_ready(self) -> bool:
        """False if it has yet to be made. One of an earlier release is upgraded."""
        version = self._version()
        if version is not None and version < schema.VERSION:
            self._set_up()
        return version is not None

    def prepare(self) -> None:
        with self.explained():
            if self._version() != schema.VERSION:
                self._set_up()
            self.make_folder(self.runs_folder)
            if (
                self.runs_folder.parent.name == _DEFAULT_FOLDER
                and not (path := self.runs_folder.with_name(".gitignore")).exists()
            ):
                path.write_text("*\n")

    def _version(self) -> int | None:
        """Refuses, untouched, a database that is not ours or is of a later release."""
        with self.explained():
            if self.path and not self.path.exists():
                return None
        with self.transaction() as connection:
            tables = set(inspect(connection).get_table_names())
            if schema.store_format.name in tables:
                version: int | None = connection.scalar(select(schema.store_format.c.version))
            elif tables if self.path else tables & schema.metadata.tables.keys():
                raise Refusal(
                    f"`{self.name}` is another program's database, not a store of runs; name another with --store"
                )
            else:
                return None
        if version and version > schema.VERSION:
            formats = f"is in format {version}, and this release reads {schema.VERSION}"
            raise Refusal(f"the store `{self.name}` {formats}; upgrade wfstudio")
        return version

    def _set_up(self) -> None:
        with self.explained():
            if self.path:
                make_folders(self.path.parent, Path(self.path.anchor), PRIVATE)
                make_private_file(self.path)
            if not (lock := self.lock("making.lock")).acquire(_PATIENCE):
                raise StoreTrouble(
                    f"another process is still setting the store `{self.name}` up; try again when it has finished"
                )
        try:
            if (version := self._version()) != schema.VERSION:
                self._make(version)
        finally:
            lock.release()

    def _make(self, version: int | None) -> None:
        with self.transaction() as connection:
            if self.path:
                # WAL needs shared memory, which machines that share a disk do not have.
                if version is None and not system.is_on_network(self.path):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # by itself, sqlite3 would commit each table alone
            if version is None:
                schema.metadata.create_all(connection)
                connection.execute(schema.store_format.insert().values(version=schema.VERSION))
            else:
                from wfexec.store.upgrading import upgrade

                upgrade(connection, version)


def _to_type(place: Path | URL) -> str:
    """Without the password, which would otherwise be in logs and messages."""
    if isinstance(place, Path):
        return short_path(place)
    query = {name: value for name, value in place.query.items() if "password" not in name}
    return str(URL.create("postgresql", place.username, None, place.host, place.port, place.database, query))


def _advice(cause: BaseException) -> str:
    code = getattr(cause, "sqlite_errorcode", 0) & 0xFF  # an extended code has its primary one in the low byte
    number = getattr(cause, "errno", None)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "; it is damaged, so put a backup in its place, or move it aside to begin a new one"
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY) or number in (errno.EROFS, errno.EACCES):
        return "; its folder must be writable, so copy that elsewhere, or name another with --store"
    return "; free some space there" if code == sqlite3.SQLITE_FULL or number == errno.ENOSPC else ""


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous=EXTRA")  # without WAL, FULL may lose the last commit in a power cut
    connection.execute("PRAGMA fullfsync=ON")  # on macOS a plain fsync stops at the drive's cache; ignored elsewhere


def _located(text: str) -> Path | URL:
    if "://" not in text:
        path = Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111
        is_database = os.path.isfile(path) or (path.suffix.lower() in _DATABASE_ENDINGS and not os.path.isdir(path))  # noqa: PTH112, PTH113
        return path if is_database else path / _DEFAULT_FILE
    scheme = text.partition("://")[0]
    if (kind := scheme.partition("+")[0].lower()) not in ("sqlite", "postgres", "postgresql"):
        raise Refusal(
            f"runs are kept in SQLite or PostgreSQL, not in `{scheme}`; name a folder, or a URL of one of those"
        )
    try:
        url = make_url(text)
    except (SQLAlchemyError, ValueError):
        raise Refusal("the store's URL cannot be read; write sqlite:///FILE or postgresql://USER@HOST/NAME") from None
    if kind != "sqlite":
        return url.set(drivername="postgresql+psycopg")
    if url.database in (None, "", ":memory:"):
        raise Refusal(f"`{text}` names no file; write sqlite:///FILE")
    return Path(os.path.realpath(str(url.database)))
