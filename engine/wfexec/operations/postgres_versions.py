"""Reads the versions of tables on PostgreSQL, which show whether anything has written to them between two runs."""

from collections.abc import Collection, Mapping
from contextlib import closing, suppress

from sqlalchemy import Connection, text
from sqlalchemy.exc import SQLAlchemyError

from wfexec.dependencies.child_observer.wfexec_sql_observer import address_of
from wfexec.dependencies.digests import UNKNOWN
from wfexec.kernel.faults import FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.sql import connect, uses_postgres

TablesByServer = Mapping[str, Collection[str]]

_PATIENCE = 3  # seconds to connect, and for each table; the engine waits for this
# The names are spelled as `SqlText` spells them.
_TABLES_NAMED = text("""
    SELECT pg_class.oid::regclass::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'm') AND nspname NOT LIKE 'pg\\_temp%'
        AND :name IN (replace(lower(relname), ' ', '_'), replace(lower(nspname || '.' || relname), ' ', '_'))
    ORDER BY 1
""")
# Each row holds the number of the transaction that wrote it, in `xmin`, and a vacuum leaves that as it is.
_VERSION = "SELECT count(*) || ':' || coalesce(sum(xmin::text::bigint), 0) FROM {table}"


def table_versions(launch: Launch, wanted: TablesByServer) -> dict[str, dict[str, str]]:
    """Returns the versions of the wanted tables of the launch's database, under its address.

    The result is empty if that is no PostgreSQL database, or cannot be reached.
    """
    with suppress(FaultError):
        if uses_postgres(launch):
            with closing(connect(launch, _PATIENCE)) as connection:
                address = address_of(connection.connection.driver_connection)
                return {address: {name: _version_of(connection, name) for name in wanted.get(address, ())}}
    return {}


def _version_of(connection: Connection, name: str) -> str:
    """Returns `UNKNOWN` for a table that is too large, is locked, or may not be read."""
    try:
        with connection.begin():
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{_PATIENCE}s'")
            tables = connection.scalars(_TABLES_NAMED, {"name": name}).all()  # PostgreSQL has quoted these
            unformatted = connection.execution_options(no_parameters=True)
            return " ".join(unformatted.exec_driver_sql(_VERSION.format(table=one)).scalar_one() for one in tables)
    except SQLAlchemyError:
        return UNKNOWN
