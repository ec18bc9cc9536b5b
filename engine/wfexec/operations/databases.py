"""`sql`: statements in one transaction, which stays open or prepared until the kernel has checked its result."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, TextClause, bindparam, create_engine, event, make_url, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.types import NullType

from wfexec.kernel.messages import Fault, Faulty, Launch
from wfexec.operations.results import storable
from wfexec.operations.secrets import unveil_url
from wfsl.model.faults import IN_DOUBT
from wfsl.problems import listing, shortened
from wfsl.spelling import read_json
from wfsl.sql import parameters_in, statements_in
from wfsl.types import Type
from wfsl.values import BadValue, Value, Values

_PATIENCE = 30  # seconds to connect, or to wait for SQLite's lock
_ROW_COUNT = "rowcount"
_CHANGES_ROWS = re.compile(r"(insert|update|delete|merge|replace)\b", re.IGNORECASE)
_FOREIGN_KEYS = re.compile(r"pragma\s+foreign_keys\s*[=(]", re.IGNORECASE)
_NO_SUCH_OBJECT = "42704"  # PostgreSQL's SQLSTATE
_QUESTIONS_ABOUT_CHANGES = {
    "postgresql": ["SELECT txid_current_if_assigned()"],
    "sqlite": ["SELECT total_changes()", "PRAGMA schema_version", "PRAGMA user_version"],
}


class Transaction:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._connection = _connect(launch)
        self.can_prepare = self._connection.dialect.name == "postgresql"
        self.has_changed = False  # whether `execute` has changed rows or the schema, as opposed to only reading
        self._driver = self._connection.connection.driver_connection
        self._status: str | None = None  # PostgreSQL's word for what the last statement did, such as `UPDATE 3`
        event.listen(self._connection, "after_cursor_execute", self._note_status)
        if self.can_prepare:  # or the statement of a worker that is killed would run on, with its locks
            with suppress(DBAPIError), self._connection.begin():  # before version 14, and on Windows, it cannot
                self._connection.exec_driver_sql("SET client_connection_check_interval = 250")

    def interrupt(self) -> None:
        """From any thread."""
        if stop := getattr(self._driver, "cancel" if self.can_prepare else "interrupt", None):
            with suppress(Exception):  # it may have ended meanwhile
                stop()

    def execute(self) -> Values:
        launch, connection, statements = self._launch, self._connection, statements_in(self._launch.text)
        columns: Values | None = None
        changed = 0
        with _as_faults():
            if connection.dialect.name == "sqlite":  # its driver would begin only at the first change of a row
                while statements and _FOREIGN_KEYS.match(statements[0]):  # inside a transaction, SQLite ignores it
                    connection.exec_driver_sql(statements.pop(0))
                only_reads = all(statement[:6].lower() == "select" for statement in statements)
                connection.exec_driver_sql("BEGIN" if only_reads else "BEGIN IMMEDIATE")
            mark = self._mark_of_changes()
            for statement in statements:
                before = getattr(self._driver, "total_changes", None)  # only SQLite's has it
                result = connection.execute(_bound(statement, launch, self.can_prepare))
                count, verb = result.rowcount, self._status or statement
                if result.returns_rows:
                    row = result.mappings().first()
                    columns = None if row is None else dict(row)
                if before is None:
                    changed += max(0, count) if _CHANGES_ROWS.match(verb) else 0
                elif before != getattr(self._driver, "total_changes", None):  # its `rowcount` misses RETURNING and WITH
                    changed += connection.exec_driver_sql("SELECT changes()").scalar_one()
            self.has_changed = changed > 0 or self._mark_of_changes() != mark
        return _outputs(launch, columns, changed)

    def _mark_of_changes(self) -> list[object]:
        """Asks the database for something that differs once this transaction has written."""
        questions = _QUESTIONS_ABOUT_CHANGES.get(self._connection.dialect.name, [])
        return [self._connection.exec_driver_sql(question).scalar() for question in questions]

    def _note_status(self, _: Connection, cursor: object, *rest: object) -> None:
        self._status = getattr(cursor, "statusmessage", None)

    def number(self) -> str:
        """By which PostgreSQL can tell, later, what became of it."""
        with _as_faults():
            return str(self._connection.scalar(text("SELECT txid_current()")))

    def prepare(self) -> None:
        with _as_faults():
            self._connection.exec_driver_sql(f"PREPARE TRANSACTION '{_name(self._launch, self._launch.key)}'")
        self.abort()  # of the connection, which no longer has the transaction

    def commit(self, insists: bool) -> None:
        if self._connection.closed:
            raise Faulty(Fault(IN_DOUBT, "the database refused to commit, and the transaction is gone"))
        try:
            with _as_faults():
                self._connection.commit()
        except Faulty as faulty:
            if faulty.fault.kind == "unreachable":
                raise Faulty(Fault(IN_DOUBT, f"its commit may not have happened: {faulty.fault.message}")) from None
            raise
        finally:
            self.abort()

    def abort(self) -> None:
        with suppress(SQLAlchemyError):  # a connection that is broken has rolled back by itself
            self._connection.close()


def settle_prepared(launch: Launch) -> None:
    """It may be repeated. `launch.pledge` is the transaction's number, if that is known."""
    if _url(launch).get_backend_name() != "postgresql":
        return
    order = f"{'COMMIT' if launch.commits else 'ROLLBACK'} PREPARED '{_name(launch, launch.settles)}'"
    try:
        with closing(_connect(launch).execution_options(isolation_level="AUTOCOMMIT")) as connection, _as_faults():
            try:
                connection.exec_driver_sql(order)
            except DBAPIError as error:
                if _state_of(error) != _NO_SUCH_OBJECT:
                    raise
                _require_settled(connection, launch)
    except Faulty as faulty:
        if faulty.fault.kind == IN_DOUBT:
            raise
        raise Faulty(Fault(faulty.fault.kind, f"{faulty.fault.message} (by hand, it is `{order}`)")) from None


def _require_settled(connection: Connection, launch: Launch) -> None:
    """An earlier try may have settled it, or someone else may have, the other way."""
    if launch.pledge:
        status = connection.scalar(text("SELECT txid_status(:number)"), {"number": int(launch.pledge)})
        if status != ("committed" if launch.commits else "aborted"):
            raise Faulty(Fault(IN_DOUBT, f"its prepared transaction is gone; the database says it is {status}"))


def _name(launch: Launch, key: int) -> str:
    return f"wfexec-{sha256(launch.identity.encode()).hexdigest()[:24]}-{key}"


def _url(launch: Launch) -> URL:
    try:
        url = make_url(unveil_url(launch.arguments))
    except (SQLAlchemyError, ValueError):
        example = '"sqlite:///data.db" or "postgresql://user@host/name"'
        raise Faulty(Fault("rejected", f"its URL names no database; write one such as {example}")) from None
    if url.drivername.lower() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:") and "uri" not in url.query:
        return url.set(database=str(Path(launch.here, str(url.database))))
    return url


def _connect(launch: Launch) -> Connection:
    url = _url(launch)
    is_file = url.get_backend_name() == "sqlite" and Path(url.database or "").is_absolute()
    if is_file and not Path(str(url.database)).exists() and "create" not in launch.text.lower():
        raise Faulty(Fault("unreachable", f"there is no database {url.database}, and the task creates nothing"))
    option = {"sqlite": "timeout", "postgresql": "connect_timeout"}.get(url.get_backend_name())
    options = {option: _PATIENCE} if option and option not in url.query else {}
    try:
        return create_engine(url, poolclass=NullPool, connect_args=options).connect()
    except DBAPIError as error:
        raise Faulty(Fault("unreachable", f"cannot reach {url}: {_words_of(error)}")) from None
    except (SQLAlchemyError, ImportError) as error:
        raise Faulty(Fault("rejected", f"there is no driver for `{url.drivername}` here: {error}")) from None


def _bound(statement: str, launch: Launch, has_arrays: bool) -> TextClause:
    """A list after `in` stands for its items. Elsewhere it is an array or else JSON, as a record is."""
    parameters = []
    for name in dict.fromkeys(parameters_in(statement.replace("\\:", "  "))):
        value = (launch.earlier_outputs | launch.inputs).get(name)
        expands = type(value) is list and bool(re.search(rf"\bin\s+:{name}\b", statement, re.IGNORECASE))
        is_json = type(value) is dict or (type(value) is list and not expands and not has_arrays)
        parameters.append(bindparam(name, json.dumps(value) if is_json else value, NullType(), expanding=expands))
    return text(statement).bindparams(*parameters)


def _outputs(launch: Launch, columns: Values | None, changed: int) -> Values:
    wanted = {name: held for name, held in launch.outputs.items() if name != _ROW_COUNT}
    if columns is None and wanted and not launch.is_partial:
        raise Faulty(Fault("output", f"the statement gave no row to take {listing(wanted)} from"))
    spellings = {name.lower(): name for name in launch.outputs}
    if columns and len(columns) == len(wanted) == 1 and not launch.is_partial and not _is_named(columns):
        columns = dict(zip(wanted, columns.values(), strict=True))
    found = {spellings.get(name.lower(), name): value for name, value in (columns or {}).items()}
    found = ({_ROW_COUNT: changed} if _ROW_COUNT in launch.outputs else {}) | found
    return storable({name: _as_held(value, launch.outputs.get(name)) for name, value in found.items()}, launch)


def _is_named(columns: Values) -> bool:
    """`count(*)` has no name of its own, or has only the function's."""
    name = next(iter(columns))
    return name.isidentifier() and name not in ("count", "sum", "avg", "min", "max", "coalesce", "exists")


def _as_held(value: Value, held: Type | None) -> Value:
    """Not every database has truth values and JSON."""
    if held and held.base == "bool" and value in (0, 1):
        return bool(value)
    if held and held.base in ("list", "record") and type(value) is str:
        with suppress(BadValue):
            return read_json(value)
    return value


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        kind = "unreachable" if error.connection_invalidated else "service_error"
        raise Faulty(Fault(kind, f"the database says: {_words_of(error)}", status=_state_of(error))) from None
    except (SQLAlchemyError, OverflowError, UnicodeError) as error:
        raise Faulty(Fault("rejected", f"the statement cannot be sent: {_words_of(error)}")) from None


def _state_of(error: DBAPIError) -> str | None:
    return getattr(error.orig, "sqlstate", None)


def _words_of(error: Exception) -> str:
    return shortened(" ".join(str(getattr(error, "orig", None) or error).split()), 1_000)
