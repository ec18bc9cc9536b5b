"""Gives versions to the tables that a run uses, so that it notices when one of them has been reloaded.

Tables are shared, and other runs may add and update rows at any time, so most cannot be compared by content. Their
version is their latest reload, which every run records in its journal. Only an SQLite table that the run has just
rebuilt is compared by its rows, which also shows a change that was made outside the store.
"""

import os
from itertools import product

from sqlalchemy import select

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.sqlite_files import digests_of_tables
from wfexec.dependencies.targets import ANY_TABLE, SOME_SERVER, FileTarget, table_key
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Finished
from wfexec.store import schema
from wfexec.store.file_names import file_named
from wfexec.store.stored_run import StoredRun

AS_LOADED = "as loaded"  # stands in place of a digest, for a table whose rows may change until it is reloaded
_RUNS = schema.runs.c
_NOTES = schema.notes.c
_EVENTS = schema.events.c


def tables_left_by(report: Finished) -> dict[str, str]:
    """Returns the version of each table that an attempt has changed."""
    if not (change := report.change):
        return {}
    digests = {} if report.is_reused else change.rebuilt_digests  # the rest of the earlier run may have altered them
    tables = product(change.databases or [SOME_SERVER], sorted(change.tables - {ANY_TABLE}))
    return {table_key(database, table): digests.get(table, AS_LOADED) for database, table in tables}


def reloads_by(report: Finished, launch: Launch) -> dict[str, str]:
    """Returns the tables whose rows an attempt has discarded, each with a digest that is equal for equal reloads.

    A task that moves the rows to another table does not discard them.
    """
    if report.is_reused or not (change := report.change):
        return {}
    discarded = {
        table for table in change.cleared if table in change.filled or change.is_repeatable or not change.filled
    }
    discarded.update(change.created if change.new_databases else ())
    follows_from_request = change.filled and not (change.is_derived or change.works_on)
    source = [change.request, report.code, sorted(report.used_digests.values())]
    load = digest_of(source if follows_from_request else launch.folder)
    tables = product(change.databases or [SOME_SERVER], sorted(discarded))
    return {table_key(database, table): change.rebuilt_digests.get(table, load) for database, table in tables}


def may_be_same_table(key: str, other_key: str) -> bool:
    one, other = FileTarget.from_key(key), FileTarget.from_key(other_key)
    are_on_servers = not (os.path.isabs(one.path) or os.path.isabs(other.path))
    is_same_database = one.path == other.path or (are_on_servers and SOME_SERVER in (one.path, other.path))
    return one.aspect == other.aspect and is_same_database


def has_table_changed(record: StoredRun, key: str, digest: str, since: float) -> bool:
    """Tells whether a table differs from the version that the run first used at the time `since`."""
    target = FileTarget.from_key(key)
    if digest != AS_LOADED:
        return digests_of_tables(target.path, [target.table]).get(target.table) != digest
    database = record.database
    moment = _RUNS.started + _EVENTS.time
    columns = _RUNS.file, _RUNS.number, _RUNS.id, _RUNS.workflow, _RUNS.started, _RUNS.folder
    query = (
        select(moment, _EVENTS.data, *columns)
        .join_from(schema.notes, schema.events, (_EVENTS.run == _NOTES.run) & (_EVENTS.seq == _NOTES.seq))
        .join(schema.runs, _RUNS.number == _NOTES.run)
        .where(_NOTES.run.in_(select(schema.changes.c.run)), _NOTES.kind == "files")
        .where(_EVENTS.data.contains('"reloaded":'))
        .order_by(moment.desc(), _EVENTS.seq.desc())
    )
    latest = None
    for time, data, file, *row in database.fetch_rows(query):
        if time <= since and latest is None:
            return False
        reloads = StoredRun(database, file_named(file, database), *row).portable.read(data).get("reloaded", {})
        if load := next((reloads[other] for other in reloads if may_be_same_table(key, other)), None):
            if time <= since:
                return bool(load != latest)
            latest = latest or load
    return latest is not None
