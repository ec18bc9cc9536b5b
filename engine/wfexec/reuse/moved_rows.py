"""Decides whether a load may be reused although a later task of its run has moved its rows to other tables.

A move cannot be made again by itself, since its source is gone. Whatever would call for that must therefore be known
when the load is decided. If the move can safely follow a second load, the two are reused only where they demonstrably
have nothing to do.
"""

from wfexec.dependencies.sqlite_files import digests_of_tables
from wfexec.kernel.messages import Change
from wfexec.reuse.changes_since import later_changes
from wfexec.reuse.results import EarlierResult, RunResults, is_idle


def is_safe_after_a_new_load(change: Change) -> bool:
    """Tells whether a change adds no row twice if it is made again, once the tables that it reads are loaded anew."""
    only_replaces = change.overwrites and change.filled and set(change.filled) <= set(change.cleared)
    return change.is_repeatable or change.is_derived or bool(only_replaces)


def doubt_about_moved_rows(result: EarlierResult, run: RunResults) -> str | None:
    """Returns why a load must run again so that its rows can be moved again, or None if they need not or must not."""
    load = result.change
    assert load
    holding = set(load.filled)  # the tables that have the rows, after each move in turn
    other_sources = set[str]()
    moves: list[tuple[str, Change]] = []
    for address, later in later_changes(result, run):
        if later.is_repeatable or holding.isdisjoint(later.cleared):
            continue
        if not is_safe_after_a_new_load(later):
            return None
        other_sources |= {*later.works_on, *later.cleared} - holding - set(later.filled)
        holding = holding.difference(later.cleared).union(later.filled)
        moves.append((address, later))
    if not moves:
        return None
    mover, move = moves[0]
    if not (load.is_repeatable or set(load.filled) <= set(move.cleared)):
        return None
    if other_sources:
        return f"`{mover}` combines its rows with those of the table {min(other_sources)}, which may have changed"
    if reader := _reader_before(mover, result, run):
        return f"`{reader}` may need its rows before `{mover}` moves them"
    if table := _table_without_the_loaded_rows(load, holding):
        return f"`{mover}` moves its rows, and the table {table} is not known to hold exactly those"
    return None


def _reader_before(mover: str, load: EarlierResult, run: RunResults) -> str | None:
    """Returns a task that used a database between the load and the move, and changed nothing there."""
    end = max((launch.key for launch, _ in run.side_effect_attempts if launch.task == mover), default=0)
    between = (attempt for attempt in run.side_effect_attempts if load.order < attempt[0].key < end)
    return next((launch.task for launch, report in between if is_idle(launch, report)), None)


def _table_without_the_loaded_rows(load: Change, tables: set[str]) -> str | None:
    """Returns one of the tables that is no exact copy of a loaded one. Only tables of SQLite can be compared."""
    loaded = load.rebuilt_digests.values()
    now = digests_of_tables(load.databases[0], tables) if loaded else {}
    return min((table for table in tables if now.get(table) not in loaded), default=None)
