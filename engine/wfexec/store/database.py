"""Finds, makes and opens a store's database."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, NullPool, create_engine, event, inspect, make_url, select
from sqlalchemy.exc import SQLAlchemyError

from wfexec import system
from wfexec.refusal import Refusal
from wfexec.store import schema
from wfsl.problems import short_path

_DEFAULT_FOLDER, _DEFAULT_FILE = ".wfexec", "runs.db"
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_PATIENCE = 60  # seconds to wait for another writer


class Database:
    """`place` is a folder, a database file or an `sqlite:///` URL. Without one, it lies beside the workflow file."""

    def __init__(self, workflow_file: Path, place: str | os.PathLike[str] | None) -> None:
        self.path = workflow_file.parent / _DEFAULT_FOLDER / _DEFAULT_FILE if place is None else _file_at(place)
        is_in_own_folder = self.path.name == _DEFAULT_FILE
        self.runs_folder = self.path.with_name("runs" if is_in_own_folder else f"{self.path.name}-runs")
        url = URL.create("sqlite", database=str(self.path))
        self._engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": _PATIENCE})
        event.listen(self._engine, "connect", _make_durable)

    def connect(self) -> Connection:
        return self._engine.connect()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.explained(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            raise Refusal(f"cannot use the store `{short_path(self.path)}`: {cause}") from error

    def is_ready(self) -> bool:
        """False if it has yet to be made. Refuses a database that is not ours, or is of a later release."""
        with self.explained():
            if not self.path.exists():
                return False
        with self.transaction() as connection:
            tables = set(inspect(connection).get_table_names())
            if tables and schema.store_format.name not in tables:
                raise Refusal(f"`{short_path(self.path)}` is another program's database, not a store of runs")
            version = connection.scalar(select(schema.store_format.c.version)) if tables else None
        if version and version > schema.VERSION:
            formats = f"is in format {version}, and this release reads {schema.VERSION}"
            raise Refusal(f"the store `{short_path(self.path)}` {formats}; upgrade wfstudio")
        return version is not None

    def prepare(self) -> None:
        if self.is_ready():
            return
        with self.explained():
            self.runs_folder.mkdir(parents=True, exist_ok=True)
            if self.path.parent.name == _DEFAULT_FOLDER:
                self.path.with_name(".gitignore").write_text("*\n")
            with FileLock(self.runs_folder / "making.lock", timeout=_PATIENCE):
                if not self.is_ready():
                    self._make()

    def _make(self) -> None:
        with self.transaction() as connection:
            # WAL needs shared memory, which machines that share a disk do not have.
            if not system.is_on_network(self.path):
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # by itself, sqlite3 would commit each table alone
            schema.metadata.create_all(connection)
            connection.execute(schema.store_format.insert().values(version=schema.VERSION))


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous=FULL")


def _file_at(place: str | os.PathLike[str]) -> Path:
    text = os.fspath(place)
    if "://" in text:
        scheme = text.partition("://")[0]
        if scheme.partition("+")[0].lower() != "sqlite":
            raise Refusal(f"runs are kept in SQLite, not in `{scheme}`; give a folder, a file or sqlite:///FILE")
        try:
            name = make_url(text).database
        except (SQLAlchemyError, ValueError):
            name = None
        if name in (None, "", ":memory:"):
            raise Refusal(f"`{text}` names no file; write sqlite:///FILE")
        return Path(os.path.realpath(str(name)))
    path = Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111
    is_database = os.path.isfile(path) or (path.suffix.lower() in _DATABASE_ENDINGS and not os.path.isdir(path))  # noqa: PTH112, PTH113
    return path if is_database else path / _DEFAULT_FILE
