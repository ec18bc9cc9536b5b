"""Carries out an `sql` operation in one transaction, which stays pending until the kernel has checked its result."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from functools import partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, Connection, NullPool, create_engine, event, make_url, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from wfexec.dependencies.changes import statements_of
from wfexec.dependencies.child_observer.wfexec_sql_observer import address_of
from wfexec.dependencies.sql_schema import IndirectWork, indirect_work_of
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.secrets import fill_secrets_in_url, refuse_escaped_host
from wfexec.operations.sql_changes import watch_changes
from wfexec.operations.sql_parameters import bind
from wfexec.operations.sql_rows import ResultColumn, outputs_from, read_columns
from wfsl import tagged_json
from wfsl.model.faults import IN_DOUBT
from wfsl.parse_value import parse_json
from wfsl.problems import shortened
from wfsl.sql import Statement, statements_in, words_of
from wfsl.values import BadValue, Value, Values

_TIMEOUT = 30  # seconds to connect, or to wait for SQLite's lock
_CHANGES_ROWS = re.compile(r"(insert|update|delete|merge|replace)\b", re.IGNORECASE)
_FOREIGN_KEYS = re.compile(r"pragma (\w+ \. )?foreign_keys [=(]")
_FOREIGN_KEYS_OFF = re.compile(rf"{_FOREIGN_KEYS.pattern} (off|no|false|0)\b")
_SERVER = re.compile(r"[\w+]+://(?:[^:/]*(?::[^@]*)?@)?([^/?]*)")  # as SQLAlchemy reads it
_NO_SUCH_OBJECT = "42704"  # PostgreSQL's SQLSTATE


class SqlTransaction:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.is_new_file = not Path(_url(launch).database or "").exists()
        self._connection = connect(launch)
        self.indirect_work = IndirectWork()
        self.can_prepare = self._connection.dialect.name == "postgresql"
        self.has_changed = False  # whether `execute` has changed rows or the schema, as opposed to only reading
        self.file = self._connection.engine.url.database if self._connection.dialect.name == "sqlite" else None
        self._driver = self._connection.connection.driver_connection
        self.sqlite_connection = self._driver if self._connection.dialect.name == "sqlite" else None
        self.address = address_of(self._driver) if self._connection.dialect.driver == "psycopg" else None
        self._status: str | None = None  # PostgreSQL's word for what the last statement did, such as `UPDATE 3`
        event.listen(self._connection, "after_cursor_execute", self._note_status)
        if self._driver and self._connection.dialect.driver == "psycopg":
            from wfexec.operations.postgres_intervals import ExactIntervalLoader

            self._driver.adapters.register_loader("interval", ExactIntervalLoader)
        if self.can_prepare:  # otherwise the statement of a killed worker would run on, with its locks
            with suppress(DBAPIError), self._connection.begin():  # this fails before version 14, and on Windows
                self._connection.exec_driver_sql("SET client_connection_check_interval = 250")

    def interrupt(self) -> None:
        """Cancels the running statement. It may be called from any thread."""
        if stop := getattr(self._driver, "cancel" if self.can_prepare else "interrupt", None):
            with suppress(Exception):  # it may have ended meanwhile
                stop()

    def execute(self) -> Values:
        launch = self._launch
        connection = self._connection
        is_sqlite = connection.dialect.name == "sqlite"
        statements = statements_in(launch.text, is_sqlite)
        inputs = launch.earlier_outputs | launch.inputs
        inputs |= {name: Decimal(inputs[name]) for name in launch.real_inputs if type(inputs.get(name)) is int}
        columns: list[ResultColumn] = []
        changed_rows = 0
        with _as_faults():
            if is_sqlite:
                statements = self._begin_on_sqlite(statements)
            has_changed = watch_changes(connection, statements)
            for statement in statements:
                before = getattr(self._driver, "total_changes", None)  # only SQLite's has it
                result = connection.execute(bind(statement, inputs, connection))
                count = result.rowcount
                verb = self._status or statement[0].word
                if result.returns_rows:
                    columns = read_columns(result, launch)
                if before is None:
                    changed_rows += max(0, count) if _CHANGES_ROWS.match(verb) else 0
                elif before != getattr(self._driver, "total_changes", None):  # its `rowcount` misses RETURNING and WITH
                    changed_rows += connection.exec_driver_sql("SELECT changes()").scalar_one()
            self.has_changed = has_changed()
            if self.has_changed:
                dialect = connection.dialect.name
                run_query = partial(connection.exec_driver_sql, execution_options={"no_parameters": True})
                has_nulls = "null" in tagged_json.dumps(inputs)
                self.indirect_work = indirect_work_of(statements_of(launch, []), dialect, run_query, has_nulls)
        return outputs_from(columns, changed_rows, launch)

    def _begin_on_sqlite(self, statements: list[Statement]) -> list[Statement]:
        """Runs the leading `pragma foreign_keys`, begins the transaction, and returns the remaining statements.

        SQLite would ignore that pragma inside a transaction.
        """
        connection = self._connection
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")
        settings = list(takewhile(lambda statement: _FOREIGN_KEYS.match(words_of(statement)), statements))
        remaining = statements[len(settings) :]
        if any(_FOREIGN_KEYS_OFF.match(words_of(statement)) for statement in remaining):
            cause = "SQLite cannot turn off foreign keys inside a transaction"
            raise FaultError(Fault("rejected", f"{cause}; make `pragma foreign_keys = off` the first statement"))
        for setting in settings:
            connection.execute(bind(setting, {}, connection))
        # The driver would begin only at the first change of a row.
        only_reads = all(statement[0].word == "select" for statement in remaining)
        connection.exec_driver_sql("BEGIN" if only_reads else "BEGIN IMMEDIATE")
        return remaining

    def _note_status(self, _: Connection, cursor: object, *rest: object) -> None:
        self._status = getattr(cursor, "statusmessage", None)

    def number(self) -> str:
        """Returns the transaction's number, by which PostgreSQL can later tell what became of it."""
        with _as_faults():
            return str(self._connection.scalar(text("SELECT txid_current()")))

    def prepare(self) -> None:
        with _as_faults():
            self._connection.exec_driver_sql(
                f"PREPARE TRANSACTION '{_transaction_name(self._launch, self._launch.key)}'"
            )
        self.abort()  # this closes the connection, which no longer has the transaction

    def commit(self, will_retry: bool) -> None:
        if self._connection.closed:
            raise FaultError(Fault(IN_DOUBT, "the database refused to commit, and the transaction is gone"))
        try:
            with _as_faults():
                self._connection.commit()
        except FaultError as error:
            if error.fault.kind == "unreachable":
                raise FaultError(Fault(IN_DOUBT, f"its commit may not have happened: {error.fault.message}")) from None
            raise
        finally:
            self.abort()

    def abort(self) -> None:
        with suppress(SQLAlchemyError):  # a connection that is broken has rolled back by itself
            self._connection.close()


def settle_prepared(launch: Launch) -> None:
    """Commits or rolls back a prepared transaction.

    It is safe to repeat. The launch carries the transaction's number, if that is known.
    """
    if _url(launch).get_backend_name() != "postgresql":
        return
    statement = f"{'COMMIT' if launch.commits else 'ROLLBACK'} PREPARED '{_transaction_name(launch, launch.settles)}'"
    try:
        with closing(connect(launch).execution_options(isolation_level="AUTOCOMMIT")) as connection, _as_faults():
            try:
                connection.exec_driver_sql(statement)
            except DBAPIError as error:
                if _sqlstate_of(error) != _NO_SUCH_OBJECT:
                    raise
                _require_settled(connection, launch)
    except FaultError as error:
        if error.fault.kind == IN_DOUBT:
            raise
        raise FaultError(
            Fault(error.fault.kind, f"{error.fault.message} (to settle it by hand, run `{statement}`)")
        ) from None


def _require_settled(connection: Connection, launch: Launch) -> None:
    """Checks that a transaction which is no longer prepared was settled as the launch asks.

    An earlier attempt may have settled it, or someone else may have settled it the other way.
    """
    if launch.transaction_name:
        status = connection.scalar(text("SELECT txid_status(:number)"), {"number": int(launch.transaction_name)})
        if status != ("committed" if launch.commits else "aborted"):
            raise FaultError(Fault(IN_DOUBT, f"its prepared transaction is gone; the database says it is {status}"))


def _transaction_name(launch: Launch, key: int) -> str:
    return f"wfexec-{sha256(launch.identity.encode()).hexdigest()[:24]}-{key}"


def database_file_of(launch: Launch) -> str:
    """Returns the real path of the launch's SQLite file, or empty text if it has none. May raise `FaultError`."""
    url = _url(launch)
    path = (url.database or "") if url.get_backend_name() == "sqlite" else ""
    return os.path.realpath(path) if Path(path).is_absolute() else ""


def _url(launch: Launch) -> URL:
    written = fill_secrets_in_url(launch.arguments)
    if server := _SERVER.match(written):
        refuse_escaped_host(server[1])
    try:
        url = make_url(written)
        # Only from 2.1 on does SQLAlchemy unescape the database's name, so the escapes are kept from it.
        if database := make_url(written.replace("%", "\0")).database:
            url = url.set(database=unquote(database.replace("\0", "%"), errors="strict"))
    except (SQLAlchemyError, ValueError):
        example = '"sqlite:///data.db" or "postgresql://user@host/name"'
        raise FaultError(Fault("rejected", f"its URL names no database; write one such as {example}")) from None
    if url.drivername.lower() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:") and "uri" not in url.query:
        return url.set(database=str(Path(launch.here, str(url.database))))
    return url


def uses_postgres(launch: Launch) -> bool:
    """Tells whether the launch is of an `sql` task on PostgreSQL. May raise `FaultError`."""
    return launch.kind == "sql" and _url(launch).drivername == "postgresql+psycopg"


def connect(launch: Launch, timeout: int = _TIMEOUT) -> Connection:
    url = _url(launch)
    is_file = url.get_backend_name() == "sqlite" and Path(url.database or "").is_absolute()
    if is_file and not Path(str(url.database)).exists() and "create" not in launch.text.lower():
        raise FaultError(Fault("unreachable", f"there is no database {url.database}, and the task creates nothing"))
    option = {"sqlite": "timeout", "postgresql": "connect_timeout"}.get(url.get_backend_name())
    defaults: dict[str, object] = {option: timeout} if option else {}
    readers = {}
    if url.get_backend_name() == "postgresql":
        defaults["client_encoding"] = "utf8"  # the server then converts, and refuses what it cannot
        readers["json_deserializer"] = _read_json_column
    options = {name: value for name, value in defaults.items() if name not in url.query}
    try:
        return create_engine(url, poolclass=NullPool, connect_args=options, **readers).connect()
    except DBAPIError as error:
        raise FaultError(Fault("unreachable", f"cannot reach {url}: {_message_of(error)}")) from None
    except (SQLAlchemyError, ImportError) as error:
        raise FaultError(Fault("rejected", f"there is no driver for `{url.drivername}` here: {error}")) from None


def _read_json_column(content: bytes | str) -> Value:
    """Parses a JSON column exactly, since the driver's own reader would round long numbers."""
    return parse_json(content if isinstance(content, str) else content.decode())


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        kind = "unreachable" if error.connection_invalidated else "service_error"
        raise FaultError(Fault(kind, f"the database says: {_message_of(error)}", status=_sqlstate_of(error))) from None
    except (BadValue, UnicodeDecodeError) as error:
        raise FaultError(Fault("output", f"what the database gave cannot be read: {error}")) from None
    except (SQLAlchemyError, OverflowError, UnicodeError) as error:
        raise FaultError(Fault("rejected", f"the statement cannot be sent: {_message_of(error)}")) from None


def _sqlstate_of(error: DBAPIError) -> str | None:
    return getattr(error.orig, "sqlstate", None)


def _message_of(error: Exception) -> str:
    return shortened(" ".join(str(getattr(error, "orig", None) or error).split()), 1_000)
