"""Finds the inserts whose `on conflict`, `or ignore` or `or replace` does not keep them from adding a row twice."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from wfexec.dependencies.sql_text import SqlText

RunQuery = Callable[[str], Iterable[Sequence[Any]]]  # runs a query, and returns its rows

_RELIES_ON_A_KEY = re.compile(r"\bon\s+conflict\b|\bor\s+(?:ignore|replace)\s+into\b|\breplace\s+into\b")
_INSERT = re.compile(r"\binto\s+([\w.]+)(?:\s+as\s+\w+)?\s*(?:\((?!\s*select\b)([^()]*)\))?")
# By dialect, a query for the columns of each unique key. It gives the quoted table, the key, the column, which is
# null for an expression, the quoted column, and whether that may hold nulls.
_KEY_COLUMNS = {
    "postgresql": """
        SELECT indrelid::regclass::text, indexrelid::text, attname, quote_ident(attname), NOT attnotnull
        FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
        CROSS JOIN unnest((indkey::int2[])[0 : indnkeyatts - 1]) number
        LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
        WHERE (indisunique OR indisexclusion) AND replace(lower(relname), ' ', '_') = '{table}'""",
    "sqlite": """
        WITH one AS (SELECT name FROM sqlite_master WHERE replace(lower(name), ' ', '_') = '{table}')
        SELECT printf('"%w"', one.name), list.name, part.name, printf('"%w"', part.name), 1
        FROM one, pragma_index_list(one.name) list, pragma_index_info(list.name) part WHERE list."unique"
        UNION ALL SELECT printf('"%w"', one.name), '', part.name, printf('"%w"', part.name), 1
        FROM one, pragma_table_info(one.name) part WHERE part.pk""",
}


def keyless_tables(sql: SqlText, dialect: str, run_query: RunQuery, has_null_inputs: bool) -> set[str]:
    """Returns the tables into which the SQL, which has just run, inserts rows that need not conflict with themselves.

    That is so if it leaves a column of each unique key to be generated, or if that column holds nulls.
    """
    tables = set()
    for statement in filter(_RELIES_ON_A_KEY.search, sql.text.split(";") if dialect in _KEY_COLUMNS else ()):
        # Looking for nulls may scan the table, which would be too slow for each single row.
        may_give_nulls = has_null_inputs or bool(re.search(r"\b(?:null|select)\b", statement))
        for table, listed in _INSERT.findall(statement):
            keys = _keys_of(table, dialect, run_query)
            given = set(re.findall(r"\w+", listed))
            if table in sql.filled and not any(_conflicts(key, given, run_query, may_give_nulls) for key in keys):
                tables.add(table)
    return tables


def _keys_of(table: str, dialect: str, run_query: RunQuery) -> list[list[Sequence[Any]]]:
    keys: dict[str, list[Sequence[Any]]] = {}
    for row in list(run_query(_KEY_COLUMNS[dialect].format(table=table.rpartition(".")[2]))):
        keys.setdefault(row[1], []).append(row)
    return list(keys.values())


def _conflicts(key: list[Sequence[Any]], given: set[str], run_query: RunQuery, may_give_nulls: bool) -> bool:
    """Tells whether a second equal row would conflict on this key. No `given` columns stand for all."""
    for table, _, name, column, is_nullable in key:
        if name is None:
            continue
        if given and not given.issuperset(re.findall(r"\w+", name.lower().replace(" ", "_"))):
            return False
        if is_nullable and may_give_nulls and list(run_query(f"SELECT 1 FROM {table} WHERE {column} IS NULL LIMIT 1")):
            return False
    return True
