"""Describes the change that an attempt has made to a database or a service.

Reuse needs the description, because a change that adds something must not be made twice, and a change that sets or
deletes something counts as made only until another one undoes it.
"""

import os
import re

from wfexec.dependencies.dependency_set import DependencySet
from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.orm_calls import OrmChange, row_change_in
from wfexec.dependencies.sql_schema import IndirectWork
from wfexec.dependencies.sql_text import SqlText, executed_part_of, final_query_of, only_redefines
from wfexec.dependencies.targets import ANY_TABLE
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change
from wfsl import tagged_json
from wfsl.values import with_paths_replaced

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
_READS_THE_CATALOGUE = re.compile(
    r"pragma\s[\w.]*table_x?info|(?:select|with)\b.*\b(?:sqlite_\w*(?:master|schema)|pg_catalog|information_schema)\b",
    re.IGNORECASE | re.DOTALL,
)
_REMOVES_A_TABLE = re.compile(r"\b(?:drop\s+(?:table|schema|database)|truncate)\b", re.IGNORECASE)
_REWRITES = "wfexec rewrites"  # It stands among the statements, before the name of a table.
_ONLY_COUNTS = re.compile(r"\s*select\s+count\s*\([^)]*\)\s*(?:as\s+\w+\s+)?from\b")
_KEEPS_A_TABLE = re.compile(r"create\s+table\s+if\s+not\s+exists", re.IGNORECASE)
# These statements remove rows of tables that they do not name.
_WIPES_TABLES = re.compile(
    r"\bdrop\s+(?:schema|database|owned)\b|\bexecute\s+(?:format\b|'')"
    r"|\b(?:truncate(?:\s+table)?|drop\s+table(?:\s+if\s+exists)?|delete\s+from)\s+(?:[{%$]|[\"'])(?![\w .]+\")",
    re.IGNORECASE,
)
_WIPES_ALL_TABLES = re.compile(r"\bdrop\s+(?:database|schema\s+(?:if\s+exists\s+)?public)\b", re.IGNORECASE)
_LOAD_APPENDS = re.compile(r"""\bappend\b["']|^append$|\bappend\s*=|\.import\s""", re.MULTILINE)


def request_of(launch: Launch) -> str:
    """Returns a digest of the operation and its inputs, which stays the same when code or declared outputs change."""
    request = with_paths_replaced([dict(sorted(launch.inputs.items())), launch.arguments], os.path.basename)
    return digest_of([launch.kind, launch.text, tagged_json.dumps(request)])


def sql_sources(launch: Launch, dependencies: DependencySet) -> list[str]:
    """Returns the texts that show what a program did to a database.

    What Python was seen to execute takes the place of its source, which also holds SQL that it did not run.
    """
    seen = [statement for statement in dependencies.statements if not _READS_THE_CATALOGUE.match(statement)]
    has_seen_a_change = any(SqlText(statement).changed or _WIPES_TABLES.search(statement) for statement in seen)
    if dependencies.may_hide_statements or not has_seen_a_change:
        return [*dependencies.sources, *dependencies.python_sources, *seen]
    if _reads_before_writing(seen):
        # Another time it may find a row and update it, which only its source shows.
        python_sources = _without_unseen_removals(dependencies.python_sources, seen)
        return [*dependencies.sources, *python_sources, *_rewritings_in(seen)]
    # A load that replaces a table has nothing to drop the first time.
    source = "\n".join(_with_tables_named(dependencies.python_sources, launch))
    replaced = {table for table, options in _LOADS_A_FRAME.findall(source) if "replace" in options}
    created = SqlText(";".join(statement for statement in seen if not _KEEPS_A_TABLE.match(statement))).created
    if _LOAD_REPLACES.search(source) and not _LOAD_APPENDS.search(source):
        replaced = created
    drops = [f"drop table {table}" for table in sorted(created & {name.lower().replace(" ", "_") for name in replaced})]
    return [*dependencies.sources, *drops, *seen]


def _reads_before_writing(statements: list[str]) -> bool:
    """Tells whether a table was queried before it was first changed, as an upsert that is written by hand does."""
    queried = set[str]()
    changed = set[str]()
    for sql in map(SqlText, statements):
        if sql.filled & queried:
            return True
        changed |= sql.changed
        queried |= set() if sql.changed else sql.read - changed
    return False


def _rewritings_in(statements: list[str]) -> list[str]:
    """Returns a mark for each table whose rows were fetched and then replaced, since the new ones may hold the old."""
    fetched = set[str]()
    changed = set[str]()
    rewritten = set[str]()
    for sql in map(SqlText, statements):
        rewritten |= sql.cleared & fetched
        changed |= sql.changed
        fetched |= set() if sql.changed or _ONLY_COUNTS.match(sql.text) else sql.read - changed
    return [f"{_REWRITES} {table}" for table in sorted(rewritten)]


def _without_unseen_removals(sources: list[str], seen: list[str]) -> list[str]:
    """Returns the sources without their statements that remove whole tables, unless such a one was executed."""
    if any(map(_REMOVES_A_TABLE.search, seen)):
        return sources
    return [_REMOVES_A_TABLE.sub("", source) for source in sources]


def adds_rows(sources: list[str]) -> bool:
    """Tells whether a program's SQL inserts rows into a table that it does not empty first."""
    sql = SqlText(";\n".join(sources))
    return bool(sql.added_to - sql.refilled)


def only_sets_up_tables(change: Change, dependencies: DependencySet) -> bool:
    """Tells whether a program has looked which tables there are, and then done nothing but create some.

    What it does the next time depends on what it finds, as when it drops the tables first, so it must run again.
    """
    has_looked = any(map(_READS_THE_CATALOGUE.match, dependencies.statements))
    is_unconditional = not any(map(_KEEPS_A_TABLE.match, dependencies.statements))
    return has_looked and is_unconditional and bool(change.created) and not change.filled


def statements_of(launch: Launch, sources: list[str]) -> str:
    """Returns the SQL of an `sql` task, or else the `sources` of the task's program with each load written as SQL."""
    if launch.kind == "sql":
        return executed_part_of(launch.text, _is_for_sqlite(launch))
    sources = _with_tables_named(sources, launch)
    statements = [_with_views_as_tables(_IMPORTS.sub(r"; insert into \1;", source)) for source in sources]
    loads = _LOADS_A_FRAME.findall("\n;\n".join(sources))
    drops = [f'drop table "{table}"' for table, options in loads if "replace" in options]
    return "\n;\n".join([*drops, *statements, *(f'insert into "{table}"' for table, _ in loads)])


def change_of_a_service(launch: Launch, subject: str, requests: list[tuple[str, str]]) -> Change:
    """Describes a change to a service, from the method and the address of each known request that changed it."""
    change = Change(subject, request_of(launch))
    if requests and all(method in _SETTING_METHODS for method, _ in requests):
        change.overwrites = digest_of(sorted({address for _, address in requests}))
    return change


def change_made_by(launch: Launch, subject: str, sources: list[str], indirect: IndirectWork) -> Change:
    """Describes a change to a database or to another `subject`, from the task's SQL or its program's `sources`."""
    is_plain_sql = launch.kind == "sql" and not indirect.routines
    if is_plain_sql and only_redefines(launch.text, _is_for_sqlite(launch)):
        return Change(subject, request_of(launch), is_repeatable=True, is_derived=True)
    source = ";\n".join([statements_of(launch, sources), *indirect.routines])
    sql = SqlText(source)
    if _WIPES_ALL_TABLES.search(source):  # so those that it creates take the place of older ones
        sql = SqlText("".join(f"drop table {table};" for table in sorted(sql.created)) + source)
    sql.added_to |= indirect.keyless
    has_unnamed_load = launch.kind != "sql" and _has_unnamed_load(source)
    change = Change(
        subject,
        request_of(launch),
        created=sorted(sql.created),
        filled=sorted(sql.filled | {ANY_TABLE} if has_unnamed_load or not sql.changed else sql.filled),
        emptied=sorted(sql.emptied | indirect.emptied),
        cleared=sorted(sql.cleared),
        purged=sorted(sql.purged),
        triggered=sorted(indirect.changed),
    )
    if has_unnamed_load and _LOAD_REPLACES.search(source):
        change.emptied.append(ANY_TABLE)
    _describe_repetition(change, launch, source, sql, has_unnamed_load)
    if _REWRITES in source:
        change.is_repeatable = change.is_derived = False
    change.may_reset = bool(_WIPES_TABLES.search(source))
    is_idempotent = change.is_repeatable
    if is_idempotent and sql.drained:  # it is a move, which gives the same rows again only after the same load
        change.is_repeatable = False
        change.is_derived = bool(change.filled)
    if change.overwrites and is_idempotent:
        change.reset = sorted(sql.written_columns) if sql.changed else [f"{ANY_TABLE}.*"]
    elif sql.uses_old_values and sql.changed == sql.updated and not sql.added_to:
        change.adjusted = sorted(sql.written_columns)
    # What a routine or a program does with its inputs is not known, so they are assumed to select its rows.
    selects_by_input = not is_plain_sql or sql.selects_by_parameter
    if is_idempotent or not (launch.inputs and selects_by_input):
        change.works_on = sorted(sql.read | sql.updated | indirect.read)
    return change


def other_table_queried_by(launch: Launch, change: Change) -> str | None:
    """Returns a table that the task's outputs are read from, if they come from none of the tables that it changes."""
    if launch.kind != "sql" or not launch.outputs or ANY_TABLE in change.filled:
        return None
    read = SqlText(final_query_of(launch.text, _is_for_sqlite(launch))).read
    return min(read) if read and read.isdisjoint([*change.tables, *change.created]) else None


def _with_tables_named(sources: list[str], launch: Launch) -> list[str]:
    """Replaces the variable or input in `to_sql(table, …)` with its value, if it can have only one."""
    assigned: dict[str, set[str]] = {name: {value} for name, value in launch.inputs.items() if type(value) is str}
    for name, value in _ASSIGNS_A_TEXT.findall("\n".join(sources)):
        assigned.setdefault(name, set()).add(value)

    def with_table_name(found: re.Match[str]) -> str:
        tables = assigned.get(found[1], set())
        return f"to_sql({min(tables)!r}," if len(tables) == 1 else found[0]

    return [_LOADS_BY_VARIABLE.sub(with_table_name, source) for source in sources]


def _with_views_as_tables(source: str) -> str:
    """Rewrites the definitions of views as those of tables, since redefining a view is like rebuilding a table."""
    source = _REPLACES_A_VIEW.sub(r"drop view \1; create view \1", source)
    return _DROPS_OR_CREATES_A_VIEW.sub(r"\1 table", source)


def _is_for_sqlite(launch: Launch) -> bool:
    return "".join(launch.arguments).startswith("sqlite")


def _has_unnamed_load(source: str) -> bool:
    """Tells whether the source loads a table whose name cannot be read from it."""
    named_loads = len(_LOADS_A_FRAME.findall(source))
    return bool(_LOADS.search(source)) and not (named_loads and named_loads == source.count("to_sql"))


def _describe_repetition(change: Change, launch: Launch, source: str, sql: SqlText, has_unnamed_load: bool) -> None:
    """Fills in what would happen if the change were made a second time."""
    only_sets = sql.sets_columns and not sql.added_to and not sql.uses_old_values
    if sql.emptied or only_sets or sql.replaces_rows or _LOAD_REPLACES.search(source):
        _describe_overwriting(change, launch, sql, appends=has_unnamed_load and bool(_LOAD_APPENDS.search(source)))
    elif sql.adds_missing_rows and not (sql.added_to or sql.uses_old_values or has_unnamed_load):
        change.is_repeatable = True
        change.is_derived = bool(sql.read - sql.filled)
    elif launch.kind != "sql" and change.is_of_a_database and not (sql.filled or has_unnamed_load):
        _describe_change_without_sql(change, launch, source)
    elif launch.kind != "sql" and sql.updated & sql.added_to:  # it may update a row if it finds one, and else insert it
        change.may_overwrite = True


def _describe_change_without_sql(change: Change, launch: Launch, source: str) -> None:
    kind = row_change_in(source)
    change.may_overwrite = kind is OrmChange.UNKNOWN
    if kind is OrmChange.UPSERTS:
        change.overwrites = digest_of(launch.text)
        change.is_repeatable = True


def _describe_overwriting(change: Change, launch: Launch, sql: SqlText, appends: bool) -> None:
    """Describes a change that sets or deletes rows.

    Two attempts overwrite each other if they select rows by the same values.
    """
    is_sql = launch.kind == "sql"
    names = [] if sql.cleared else re.findall(r":(\w+)" if is_sql else r"\w+", sql.conditions)
    change.is_repeatable = sql.added_to <= sql.refilled | sql.logs and not sql.uses_old_values and not appends
    # A range or a list may overlap that of another attempt, which matters only if this one can safely be repeated.
    keys = [name for name in names if name in sql.key_words] if change.is_repeatable else names
    selected_by = [launch.inputs[name] for name in keys if name in launch.inputs]
    change.overwrites = digest_of([launch.arguments if is_sql else "", selected_by])
    selects_by_content = is_sql and sql.sets_columns and bool(sql.conditions) and not names
    follows_from_rows = bool(sql.read) or sql.copies_a_file or selects_by_content
    reads_other_tables = bool(sql.read - sql.changed)
    change.is_derived = (
        change.is_repeatable and (is_sql or bool(sql.refilled) or reads_other_tables) and follows_from_rows
    )
