"""Notices when a Python step changes a database through psycopg."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

_CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP", "ALTER", "TRUNCATE", "COPY", "CALL", "DO")
_LOCKS_ROWS = re.compile(r"\bfor\s+(?:no\s+key\s+|key\s+)?(?:update|share)\b", re.IGNORECASE)
_COPIES_IN = re.compile(r"\bfrom\s+stdin\b", re.IGNORECASE)
_IN_A_TRANSACTION = 2  # libpq's PQTRANS_INTRANS


def address_of(connection: Any) -> str:
    """Names the database of a connection, without credentials, and in one way for all the names of this machine."""
    info = connection.info
    is_local = info.host in ("127.0.0.1", "::1") or info.host.startswith(("/", "@"))
    return f"{'localhost' if is_local else info.host.lower()}:{info.port}/{info.dbname}"


def wrap_cursors(cursor_class: Any, note_change: Callable[[str], None]) -> None:
    """`note_change` is given the address of the database."""

    def wrap_execution(execute: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(execute)
        def observed(cursor: Any, query: Any, *arguments: Any, **options: Any) -> Any:
            result = execute(cursor, query, *arguments, **options)
            if (cursor.statusmessage or "").startswith(_CHANGES) or _query_has_written(cursor, str(query)):
                note_change(address_of(cursor.connection))
            return result

        return observed

    real_copy = cursor_class.copy

    @wraps(real_copy)
    def copy(cursor: Any, statement: Any, *arguments: Any, **options: Any) -> Any:
        if _COPIES_IN.search(str(statement)):
            note_change(address_of(cursor.connection))
        return real_copy(cursor, statement, *arguments, **options)

    cursor_class.execute = wrap_execution(cursor_class.execute)
    cursor_class.executemany = wrap_execution(cursor_class.executemany)
    cursor_class.copy = copy


def _query_has_written(cursor: Any, query: str) -> bool:
    """A query may call a function that writes. The transaction then has a number, as it has after locking rows."""
    connection = cursor.connection.pgconn
    if "(" not in query or _LOCKS_ROWS.search(query):
        return False
    if connection.transaction_status != _IN_A_TRANSACTION or connection.pipeline_status:
        return False
    return connection.exec_(b"SELECT txid_current_if_assigned()").get_value(0, 0) is not None
