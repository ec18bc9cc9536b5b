"""Reports the SQL that a Python program executes through sqlite3, psycopg or psycopg2, also by way of an ORM.

It serves workers and the programs that tasks start. Like `sitecustomize.py`, it must run on any Python from 3.8 on, and
imports nothing until a driver is used.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from importlib.machinery import ModuleSpec
    from typing import Any

    # It is given a statement without its values, and the address of the server's database if that has been changed.
    Report = Callable[[str, str], None]

# A use of SQLite's backup API is reported as two statements, each of which is one of these and a path.
COPIES_FROM = ".restore "
COPIES_TO = ".save "
_CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP", "ALTER", "TRUNCATE", "COPY", "CALL", "DO")
_VALUES = r"'[^']*(?:''[^']*)*'|(--[^\n]*|/\*[\s\S]*?\*/)|\b\d+(?:\.\d+)?\b"
_FURTHER_ROWS = r"(?<=\))(?:\s*,\s*\([^()]*\))+"
_LOCKS_ROWS = r"(?i)\bfor\s+(?:no\s+key\s+|key\s+)?(?:update|share)\b"
_IN_A_TRANSACTION = 2  # libpq's PQTRANS_INTRANS
_TRANSACTION_NUMBER = "SELECT txid_current_if_assigned()"
_MOST_REMEMBERED = 500
_LONGEST_REMEMBERED = 5_000
_shapes: dict[str, str] = {}
_subclasses: dict[tuple[type, type], type] = {}


def observe_drivers(report: Report) -> None:
    """Makes each driver report its statements, whether it has been imported already or is imported later."""
    wrappers = {"sqlite3.dbapi2": _wrap_sqlite, "psycopg": _wrap_psycopg, "psycopg2": _wrap_psycopg2}
    wrappers["duckdb"] = _wrap_duckdb
    for name in wrappers.keys() & sys.modules.keys():
        wrappers.pop(name)(sys.modules[name], report)
    sys.meta_path.insert(0, _DriverFinder(wrappers, report))


def address_of(connection: Any) -> str:
    """Returns the address of a connection's database, without credentials, and with `localhost` for this machine."""
    info = connection.info
    is_local = info.host in ("127.0.0.1", "::1") or info.host.startswith(("/", "@"))
    return f"{'localhost' if is_local else info.host.lower()}:{info.port}/{info.dbname}"


def shape_of(statement: str) -> str:
    """Returns a statement without its comments and its values, which may be secret and differ from row to row."""
    if statement in _shapes:
        return _shapes[statement]
    import re

    shape = re.sub(_VALUES, lambda found: " " if found[1] else "''" if found[0][0] == "'" else "0", statement)
    shape = re.sub(_FURTHER_ROWS, "", shape).replace("\0", "").strip()
    if len(_shapes) > _MOST_REMEMBERED:
        _shapes.clear()
    if len(statement) <= _LONGEST_REMEMBERED:
        _shapes[statement] = shape
    return shape


class _DriverFinder:
    """Wraps a driver as soon as it has been imported. The other finders do the finding."""

    def __init__(self, wrappers: Mapping[str, Callable[[Any, Report], None]], report: Report) -> None:
        self._wrappers = wrappers
        self._report = report

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in self._wrappers:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _DriverFinder))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            spec.loader = _WrappingLoader(spec.loader, self._wrappers[name], self._report)  # type: ignore[assignment]
        return spec


class _WrappingLoader:
    def __init__(self, loader: Any, wrap: Callable[[Any, Report], None], report: Report) -> None:
        self._loader = loader
        self._wrap = wrap
        self._report = report

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._wrap(module, self._report)


def _observing(chosen: Any, observed: type) -> Any:
    """Returns the class that the program has chosen, with the observing subclass of the driver's own beneath it."""
    if chosen is None or chosen is observed.__base__:
        return observed
    if not isinstance(chosen, type) or issubclass(chosen, observed) or not issubclass(chosen, observed.__mro__[1]):
        return chosen
    if (chosen, observed) not in _subclasses:
        _subclasses[chosen, observed] = type(chosen.__name__, (chosen, observed), {})
    return _subclasses[chosen, observed]


def _reporting(method: Callable[..., Any], after: Callable[[Any, Any], None]) -> Callable[..., Any]:
    """Returns a method that calls `after` with its object and its statement, once it has succeeded."""

    def observed(owner: Any, *arguments: Any, **options: Any) -> Any:
        result = method(owner, *arguments, **options)
        after(owner, arguments[0] if arguments else options.get("query") or options.get("sql") or "")
        return result

    return observed


def _wrap_sqlite(driver: Any, report: Report) -> None:
    def after(owner: Any, statement: str) -> None:
        report(shape_of(statement), "")

    def subclass_of(base: type, **more: Any) -> type:
        methods = {name: _reporting(getattr(base, name), after) for name in ("execute", "executemany", "executescript")}
        return type(base.__name__, (base,), {**methods, **more, "__module__": base.__module__})

    def cursor(connection: Any, factory: Any = None) -> Any:
        return driver.Connection.cursor(connection, _observing(factory, cursor_class))

    def execute_with_a_cursor(name: str) -> Callable[..., Any]:
        # The cursor that these return may be used for further statements, so it must be one that reports.
        return lambda connection, *arguments: getattr(cursor(connection), name)(*arguments)

    def file_of(connection: Any) -> str:
        asking = driver.Cursor(connection)
        asking.row_factory = None
        name = asking.execute("pragma database_list").fetchall()[0][2]
        return name.decode() if isinstance(name, bytes) else str(name)

    def backup(connection: Any, target: Any, **options: Any) -> None:
        driver.Connection.backup(connection, target, **options)
        report(COPIES_FROM + file_of(connection), "")
        report(COPIES_TO + file_of(target), "")

    cursor_class = subclass_of(driver.Cursor)
    shortcuts = {name: execute_with_a_cursor(name) for name in ("execute", "executemany", "executescript")}
    connection_class = subclass_of(driver.Connection, cursor=cursor, backup=backup, **shortcuts)
    real_connect = driver.connect

    def connect(*arguments: Any, **options: Any) -> Any:
        if len(arguments) < 6:  # the sixth is the factory
            options["factory"] = _observing(options.get("factory"), connection_class)
        return real_connect(*arguments, **options)

    driver.connect = sys.modules["sqlite3"].connect = connect  # type: ignore[attr-defined]


def _wrap_duckdb(driver: Any, report: Report) -> None:
    """Raises an audit event before a file is opened. The statements are not observed."""
    real_connect = driver.connect

    def connect(database: Any = ":memory:", *arguments: Any, **options: Any) -> Any:
        if not str(database).startswith(":"):
            sys.audit("duckdb.connect", database)
        return real_connect(database, *arguments, **options)

    driver.connect = connect


def _wrap_psycopg(driver: Any, report: Report) -> None:
    def after(cursor: Any, query: Any) -> None:
        shape = _shape_of_query(query, cursor)
        link = cursor.connection.pgconn
        may_ask = link.transaction_status == _IN_A_TRANSACTION and not link.pipeline_status and _may_call(shape)
        has_changed = (cursor.statusmessage or "").startswith(_CHANGES) or _begins_with_a_change(shape)
        has_changed = has_changed or (may_ask and link.exec_(_TRANSACTION_NUMBER.encode()).get_value(0, 0) is not None)
        report(shape, address_of(cursor.connection) if has_changed else "")

    def after_copy(cursor: Any, query: Any) -> None:
        shape = _shape_of_query(query, cursor)
        report(shape, address_of(cursor.connection) if _begins_with_a_change(shape) else "")

    for name, follow in (("execute", after), ("executemany", after), ("copy", after_copy)):
        setattr(driver.Cursor, name, _reporting(getattr(driver.Cursor, name), follow))


def _wrap_psycopg2(driver: Any, report: Report) -> None:
    plain_cursor = driver.extensions.cursor
    plain_connection = driver.extensions.connection

    def has_written(connection: Any) -> bool:
        with plain_cursor(connection) as asking:
            asking.execute(_TRANSACTION_NUMBER)
            return asking.fetchone()[0] is not None

    def after(cursor: Any, query: Any) -> None:
        shape = _shape_of_query(query, cursor)
        connection = cursor.connection
        may_ask = connection.get_transaction_status() == _IN_A_TRANSACTION and _may_call(shape)
        status = cursor.statusmessage or ""
        has_changed = (status.startswith(_CHANGES) and not status.startswith("COPY")) or _begins_with_a_change(shape)
        report(shape, address_of(connection) if has_changed or (may_ask and has_written(connection)) else "")

    def copy_from(cursor: Any, file: Any, table: str, *arguments: Any, **options: Any) -> None:
        plain_cursor.copy_from(cursor, file, table, *arguments, **options)
        after(cursor, f"copy {table} from stdin")

    def cursor(connection: Any, name: Any = None, cursor_factory: Any = None, *arguments: Any, **options: Any) -> Any:
        chosen = _observing(cursor_factory or connection.cursor_factory, cursor_class)
        return plain_connection.cursor(connection, name, chosen, *arguments, **options)

    methods = {
        name: _reporting(getattr(plain_cursor, name), after) for name in ("execute", "executemany", "copy_expert")
    }
    methods["callproc"] = _reporting(plain_cursor.callproc, lambda cursor, name: after(cursor, f"call {name}()"))
    cursor_class = type("cursor", (plain_cursor,), {**methods, "copy_from": copy_from})
    connection_class = type("connection", (plain_connection,), {"cursor": cursor})
    real_connect = driver._connect

    def connect(address: str, connection_factory: Any = None, **options: Any) -> Any:
        is_asynchronous = any(options.values())  # its only options are the two spellings of that
        chosen = connection_factory if is_asynchronous else _observing(connection_factory, connection_class)
        return real_connect(address, connection_factory=chosen, **options)

    driver._connect = connect


def _shape_of_query(query: Any, cursor: Any) -> str:
    if isinstance(query, bytes):
        return shape_of(query.decode("latin-1"))
    return shape_of(query.as_string(cursor) if hasattr(query, "as_string") else str(query))


def _begins_with_a_change(shape: str) -> bool:
    words = shape[:200].upper().split()
    if words[:1] == ["COPY"]:
        return "STDIN" in shape.upper()
    return bool(words) and words[0] in _CHANGES


def _may_call(shape: str) -> bool:
    """Tells whether to ask the server if a query has called a function that writes.

    PostgreSQL then gives the transaction a number. It also does so after locking rows, so a query that locks rows does
    not count.
    """
    import re

    return "(" in shape and not re.search(_LOCKS_ROWS, shape)
