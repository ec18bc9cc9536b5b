"""Asks a database what statements do indirectly, through routines, views, triggers and foreign keys."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from wfexec.dependencies.sql_text import SqlText, executed_part_of
from wfexec.dependencies.unique_keys import RunQuery, keyless_tables

_POSTGRES_OWN = "NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"
# By dialect and kind of use, a query for each `name` and the SQL `body` that runs when the name is used in that way.
_DEFINITIONS = {
    "postgresql": {
        "call": f"""
            SELECT proname AS name, CASE prosrc WHEN '' THEN pg_get_functiondef(oid) ELSE prosrc END AS body
            FROM pg_proc WHERE pronamespace {_POSTGRES_OWN}""",
        "read": """
            SELECT relname AS name, pg_get_viewdef(oid) AS body FROM pg_class WHERE relkind IN ('v', 'm')
            UNION ALL SELECT relname, 'select from ' || inhrelid::regclass
            FROM pg_inherits JOIN pg_class ON oid = inhparent
            UNION ALL SELECT relname, 'select from ' || inhparent::regclass
            FROM pg_inherits JOIN pg_class ON oid = inhrelid""",
        "change": """
            SELECT relname AS name, prosrc AS body
            FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid JOIN pg_proc ON pg_proc.oid = tgfoid""",
        "delete": """
            SELECT relname AS name, 'delete from ' || conrelid::regclass AS body
            FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid WHERE confdeltype = 'c'""",
        "truncate": """
            SELECT relname AS name, 'delete from ' || conrelid::regclass AS body
            FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid""",
    },
    "sqlite": {
        "read": "SELECT name, sql AS body FROM sqlite_master WHERE type = 'view'",
        "change": "SELECT tbl_name AS name, sql AS body FROM sqlite_master WHERE type = 'trigger'",
        "delete": """
            SELECT reference."table" AS name, 'delete from "' || child.name || '"' AS body
            FROM sqlite_master child, pragma_foreign_key_list(child.name) reference
            WHERE child.type = 'table' AND reference.on_delete = 'CASCADE'""",
    },
}


@dataclass(slots=True)
class IndirectWork:
    routines: list[str] = field(default_factory=list)  # the bodies of the procedures and functions that are called
    read: set[str] = field(default_factory=set)  # the tables behind views
    changed: set[str] = field(default_factory=set)  # the tables that triggers change
    emptied: set[str] = field(default_factory=set)  # the tables from which foreign keys delete rows
    keyless: set[str] = field(default_factory=set)  # the tables in which no key stops a second equal upsert


def indirect_work_of(statements: str, dialect: str, run_query: RunQuery, has_null_inputs: bool = True) -> IndirectWork:
    queries = _DEFINITIONS.get(dialect, {})

    def follow(use: str, names: set[str], names_in: Callable[[SqlText], set[str]]) -> tuple[set[str], list[str]]:
        """Returns the further names that these lead to, directly or indirectly, and the SQL on the way."""
        found = set(names)
        bodies: list[str] = []
        new = names
        while new and use in queries:
            listed = ", ".join(f"'{name.rpartition('.')[2]}'" for name in new)  # names need no escaping
            rows = run_query(
                f"SELECT body FROM ({queries[use]}) one WHERE replace(lower(name), ' ', '_') IN ({listed})"
            )
            texts = [_body_of(row[0], dialect) for row in rows]
            bodies += texts
            new = names_in(SqlText(";".join(texts))) - found
            found |= new
        return found - names, bodies

    _, routines = follow("call", SqlText(statements).calls, lambda sql: sql.calls)
    whole = SqlText(";".join([statements, *routines]))
    read, _ = follow("read", whole.read, lambda sql: sql.read)
    changed, _ = follow("change", whole.changed, lambda sql: sql.changed)
    emptied, _ = follow("truncate" if "truncate" in whole.text else "delete", whole.emptied, lambda sql: sql.emptied)
    return IndirectWork(routines, read, changed, emptied, keyless_tables(whole, dialect, run_query, has_null_inputs))


def indirect_work_in_file(statements: str, path: str) -> IndirectWork:
    """Returns the indirect work of the statements that a program has run on an SQLite file."""
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
            return indirect_work_of(statements, "sqlite", connection.execute)
    except sqlite3.Error:  # the file is another kind of database
        return IndirectWork()


def _body_of(definition: str, dialect: str) -> str:
    """Returns the SQL that a definition runs.

    The catalogue may hold the whole `create` statement, which would otherwise count as only defining code.
    """
    body = definition.partition(" ")[2] if definition.lower().startswith("create ") else definition
    return executed_part_of(body, is_sqlite=dialect == "sqlite")
