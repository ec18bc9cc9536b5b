"""Tells what kind of change an attempt has made to a database or a service.

Reuse needs that, because a change that adds something must not be made twice, and one that sets or empties something
counts as made only until another undoes it.
"""

import os
import re

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.sql_schema import IndirectWork
from wfexec.dependencies.sql_text import SqlText, executed_part_of, final_query_of, only_defines_anew
from wfexec.kernel.messages import Change, Launch
from wfsl import tagged_json
from wfsl.values import with_paths_replaced

ANY_TABLE = "*"
_SETTING_METHODS = ("PUT", "PATCH", "DELETE")
# These are the ways in which pandas, R and SQLite's shell load a table without SQL.
_LOADS = re.compile(r"\bto_sql\b|\bdbWriteTable\b|\.import\s|^(?:append|replace)$", re.MULTILINE)
_LOADS_A_FRAME = re.compile(r"""\bto_sql\(\s*(?:name\s*=\s*)?["']([\w ]+)["']((?:[^()]|\([^()]*\))*)""")
_LOADS_BY_VARIABLE = re.compile(r"\bto_sql\(\s*(?:name\s*=\s*)?(\w+)\s*,")
_ASSIGNS_A_TEXT = re.compile(r"""^\s*(\w+)\s*=\s*["']([\w ]+)["']\s*(?:#.*)?$""", re.MULTILINE)
_IMPORTS = re.compile(r"""\.import\s+(?:--(?:skip|schema)\s+\S+\s+|-\S+\s+)*(?:"[^"]*"|'[^']*'|\S+)\s+(\w+)""")
_REPLACES_A_VIEW = re.compile(r"\bcreate\s+or\s+replace\s+view\s+(\S+)", re.IGNORECASE)
_DROPS_OR_CREATES_A_VIEW = re.compile(r"\b(drop|create)\s+view\b", re.IGNORECASE)
_LOAD_REPLACES = re.compile(
    r"""if_exists\s*=\s*["']replace|^replace$|\s--(?:overwrite|truncate)\b|\boverwrite\s*=\s*T""", re.MULTILINE
)
_LOAD_APPENDS = re.compile(r"""\bappend\b["']|^append$|\bappend\s*=|\.import\s""", re.MULTILINE)


def request_of(launch: Launch) -> str:
    """Gives a digest of what is asked, which stays the same when code or declared outputs change."""
    asked = with_paths_replaced([dict(sorted(launch.inputs.items())), launch.arguments], os.path.basename)
    return digest_of([launch.kind, launch.text, tagged_json.dumps(asked)])


def statements_of(launch: Launch, sources: list[str]) -> str:
    """Gives the SQL of an `sql` task, or else all the `sources` of its program, with SQL in place of each load."""
    if launch.kind == "sql":
        return executed_part_of(launch.text, _is_for_sqlite(launch))
    sources = _with_tables_named(sources, launch)
    statements = [_with_views_as_tables(_IMPORTS.sub(r"; insert into \1;", source)) for source in sources]
    loads = _LOADS_A_FRAME.findall("\n;\n".join(sources))
    drops = [f'drop table "{table}"' for table, options in loads if "replace" in options]
    return "\n;\n".join([*drops, *statements, *(f'insert into "{table}"' for table, _ in loads)])


def change_of_a_service(launch: Launch, subject: str, requests: list[tuple[str, str]]) -> Change:
    """Takes the method and the address of each request that has changed something, as far as they are known."""
    change = Change(subject, request_of(launch))
    if requests and all(method in _SETTING_METHODS for method, _ in requests):
        change.overwrites = digest_of(sorted({address for _, address in requests}))
    return change


def change_made_by(launch: Launch, subject: str, sources: list[str], indirect: IndirectWork) -> Change:
    change = Change(subject, request_of(launch))
    if launch.kind == "sql" and not indirect.routines and only_defines_anew(launch.text, _is_for_sqlite(launch)):
        change.is_repeatable = change.is_derived = True
        return change
    source = ";\n".join([statements_of(launch, sources), *indirect.routines])
    sql = SqlText(source)
    has_unnamed_load = launch.kind != "sql" and _has_unnamed_load(source)
    change.created = sorted(sql.created)
    change.filled = sorted(sql.filled | {ANY_TABLE} if has_unnamed_load or not sql.changed else sql.filled)
    change.emptied = sorted(sql.emptied | indirect.emptied)
    change.cleared = sorted(sql.cleared)
    change.purged = sorted(sql.purged)
    change.triggered = sorted(indirect.changed)
    only_sets = sql.sets_columns and not sql.added_to and not sql.uses_old_values
    if has_unnamed_load and _LOAD_REPLACES.search(source):
        change.emptied.append(ANY_TABLE)
    if sql.emptied or only_sets or sql.replaces_rows or _LOAD_REPLACES.search(source):
        _describe_overwriting(change, launch, sql, appends=has_unnamed_load and bool(_LOAD_APPENDS.search(source)))
    elif sql.adds_missing_rows and not (sql.added_to or sql.uses_old_values or has_unnamed_load):
        change.is_repeatable = True
        change.is_derived = bool(sql.read - sql.filled)
    # What a routine or a program does with its inputs is not known, so they are taken to pick its rows.
    is_plain_sql = launch.kind == "sql" and not indirect.routines
    picks_by_input = sql.picks_by_parameter if is_plain_sql else bool(launch.inputs)
    if change.is_repeatable or not (launch.inputs and picks_by_input):
        change.works_on = sorted(sql.read | sql.updated | indirect.read)
    return change


def other_table_asked_by(launch: Launch, change: Change) -> str | None:
    """Gives a table that the task's outputs come from, if they say nothing of the change that it makes first."""
    if launch.kind != "sql" or not launch.outputs or ANY_TABLE in change.filled:
        return None
    read = SqlText(final_query_of(launch.text, _is_for_sqlite(launch))).read
    return min(read) if read and read.isdisjoint([*change.tables, *change.created]) else None


def _with_tables_named(sources: list[str], launch: Launch) -> list[str]:
    """Puts the name of a frame's table in place of the variable or the input that holds it, if it has only one."""
    assigned: dict[str, set[str]] = {name: {value} for name, value in launch.inputs.items() if type(value) is str}
    for name, value in _ASSIGNS_A_TEXT.findall("\n".join(sources)):
        assigned.setdefault(name, set()).add(value)

    def named(found: re.Match[str]) -> str:
        tables = assigned.get(found[1], set())
        return f"to_sql({min(tables)!r}," if len(tables) == 1 else found[0]

    return [_LOADS_BY_VARIABLE.sub(named, source) for source in sources]


def _with_views_as_tables(source: str) -> str:
    """A view that a program defines anew is like a table that it rebuilds."""
    source = _REPLACES_A_VIEW.sub(r"drop view \1; create view \1", source)
    return _DROPS_OR_CREATES_A_VIEW.sub(r"\1 table", source)


def _is_for_sqlite(launch: Launch) -> bool:
    return "".join(launch.arguments).startswith("sqlite")


def _has_unnamed_load(source: str) -> bool:
    named_loads = len(_LOADS_A_FRAME.findall(source))
    return bool(_LOADS.search(source)) and not (named_loads and named_loads == source.count("to_sql"))


def _describe_overwriting(change: Change, launch: Launch, sql: SqlText, appends: bool) -> None:
    """Two attempts set the same if they pick their rows by the same values."""
    is_sql = launch.kind == "sql"
    names = [] if sql.cleared else re.findall(r":(\w+)" if is_sql else r"\w+", sql.conditions)
    picked_by = [launch.inputs[name] for name in names if name in launch.inputs]
    change.overwrites = digest_of([launch.arguments if is_sql else "", picked_by])
    change.is_repeatable = sql.added_to <= sql.refilled | sql.logs and not sql.uses_old_values and not appends
    picks_by_content = is_sql and sql.sets_columns and bool(sql.conditions) and not names
    follows_from_rows = bool(sql.read) or sql.copies_a_file or picks_by_content
    change.is_derived = change.is_repeatable and (is_sql or bool(sql.refilled)) and follows_from_rows
