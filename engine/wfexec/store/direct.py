"""A connection for a writer that commits thousands of times a second: SQLAlchemy spells its statements, and no more."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from sqlalchemy import ClauseElement
from sqlalchemy.exc import SQLAlchemyError

from wfexec.store.database import Database

Row = tuple[Any, ...]
Write = tuple[ClauseElement, Iterable[Row]]


class DirectConnection:
    """Statements are constants, and a row has their parameters in order. Each method may raise `StoreTrouble`.

    The call after that makes a new connection.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connect()

    def _connect(self) -> None:
        with self._database.explained():
            self._connection = connection = self._database.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._cursor: Any = connection.connection.cursor()  # both drivers take rows from any iterable
        self._driver_error: type[Exception] = connection.dialect.loaded_dbapi.Error
        self._spell: Callable[[ClauseElement], str] = cache(lambda statement: str(statement.compile(connection)))
        self._is_broken = False

    def commit(self, writes: Iterable[Write]) -> None:
        """All or nothing: each statement, for each of its rows."""
        if self._is_broken:
            self._connect()
        cursor = self._cursor
        try:
            cursor.execute("BEGIN")
            for statement, rows in writes:
                cursor.executemany(self._spell(statement), rows)
            cursor.execute("COMMIT")
        except self._driver_error as error:
            raise self._given_up(error) from error

    def fetch(self, query: ClauseElement, parameters: Row) -> Sequence[Row]:
        if self._is_broken:
            self._connect()
        try:
            self._cursor.execute(self._spell(query), parameters)
            return list(self._cursor.fetchall())
        except self._driver_error as error:
            raise self._given_up(error) from error

    def close(self) -> None:
        with suppress(SQLAlchemyError):  # what is wrong with it has been told already
            self._connection.close()

    def _given_up(self, error: Exception) -> Exception:
        """Closing rolls back, and keeps the connection from going back to the pool."""
        self._connection.invalidate()
        self.close()
        self._is_broken = True
        return self._database.trouble(error)
