"""Notices what has happened to a change's rows since its run, in later runs or outside any workflow."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from operator import attrgetter

from wfexec.dependencies.sqlite_files import digests_of_tables, last_row_numbers
from wfexec.dependencies.targets import ANY_TABLE
from wfexec.kernel.messages import Change, Finished
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.results import EarlierResult, RunResults, identity_of_change
from wfsl.model.paths import without_indices


def later_changes(result: EarlierResult, run: RunResults) -> Iterator[tuple[str, Change]]:
    """Yields the address and the last change of each other task that changed the same database later in that run."""
    assert result.change
    for path, later in run.last_changes.items():
        is_later = later.order > result.order and path != without_indices(result.address)
        if is_later and later.change and later.change.may_share_a_database(result.change):
            yield later.address, later.change


def is_undone_by(earlier: Change, later: Change) -> bool:
    filled = set(earlier.filled) - {ANY_TABLE}
    if filled.intersection(later.cleared):
        # Rows that the later task has posted must not come back, since that task will not run again to clear them.
        return later.is_repeatable
    if earlier.is_repeatable and later.tables.intersection(earlier.cleared):
        return True  # a table that is rebuilt must reach the later tasks as it was built
    if adjusts_what_is_reset(later, earlier):
        return True  # otherwise the later task, if it ran again, would adjust values that are adjusted already
    return earlier.is_repeatable and bool(later.overwrites) and bool(filled & later.tables)


def adjusts_what_is_reset(adjusting: Change, resetting: Change) -> bool:
    return any(fnmatchcase(column, pattern) for column in adjusting.adjusted for pattern in resetting.reset)


def undoing_by_another_task(result: EarlierResult, run: RunResults, earlier_runs: EarlierRuns) -> str | None:
    """Applies when another task has undone the change in a later run, in which this task did not make it again.

    That may be a task that was added since, another file's task, or a reload while this task was left out.
    """
    report = result.reports[-1]
    assert isinstance(report, Finished) and report.change
    change = report.change
    if not change.is_of_a_database or any(
        set(change.filled) & set(one.cleared) for _, one in later_changes(result, run)
    ):
        return None
    for later_run, task, later in _changes_after(run, change, earlier_runs):
        assert later.change
        if identity_of_change(later) == identity_of_change(report):
            return None  # it was made again after all that came before
        own = run.last_changes.get(without_indices(task)) if later_run.file == run.file else None
        is_known_to_its_run = own is not None and _does_the_same(own.change, later.change)
        is_safe = change.is_repeatable or (change.databases and later.change.databases)
        is_itself = later_run.file == run.file and without_indices(task) == without_indices(result.address)
        is_undone = not is_known_to_its_run and is_undone_by(change, later.change)
        if is_safe and not is_itself and (is_undone or _is_wiped_by(change, later.change)):
            return f"`{task}` undid or altered its change in run {later_run.run}"
    return None


def _does_the_same(one: Change | None, other: Change) -> bool:
    """Tells whether two changes do the same kind of thing to the same tables, whatever their values."""
    kind_of = attrgetter("filled", "emptied", "cleared", "adjusted", "reset")
    return one is not None and kind_of(one) == kind_of(other)


def _is_wiped_by(earlier: Change, later: Change) -> bool:
    is_cleared = bool(earlier.filled) and set(earlier.filled) <= set(later.cleared)
    return later.is_repeatable and (is_cleared or adjusts_what_is_reset(earlier, later))


def alteration_of_rebuilt_table(result: EarlierResult, run: RunResults) -> str | None:
    """Applies when a table that the task rebuilt in an SQLite file no longer holds the rows that it left there."""
    assert result.change
    left = result.change.rebuilt_digests
    tables = left.keys() - {table for _, later in later_changes(result, run) for table in later.tables}
    now = digests_of_tables(result.change.databases[0], tables) if tables else {}
    altered = min((table for table in tables if now.get(table) != left[table]), default=None)
    return altered and f"the table {altered} is no longer as it left it"


def table_that_lost_rows(result: EarlierResult, run: RunResults, earlier_runs: EarlierRuns) -> str | None:
    """Returns a table of an SQLite file that has lost the last row that the task left, though no run deleted any.

    That is the sign of a file that was restored from a backup. Archiving older rows does not give it. For a change that
    is safe to repeat, it does not matter who has deleted the row.
    """
    change = result.change
    assert change
    if not change.last_rows:
        return None
    now = last_row_numbers(change.databases[0], change.last_rows)
    lost = {table for table, last in change.last_rows.items() if now.get(table, 0) < last}
    if not lost or change.is_repeatable:
        return min(lost, default=None)
    reports = [report for _, report in run.side_effect_attempts]
    reports += (report for _, _, report in _changes_after(run, change, earlier_runs))
    deletions = (other.change for other in reports if other.change and other.change.may_share_a_database(change))
    emptied = {table for other in deletions for table in tables_that_may_lose_rows(other)}
    return None if ANY_TABLE in emptied else min(lost - emptied, default=None)


def tables_that_may_lose_rows(change: Change) -> set[str]:
    """Returns the tables from which a change may have taken rows. An upsert may replace a row with a new one."""
    return change.tables if change.overwrites else {*change.emptied, *change.triggered}


def _changes_after(
    run: RunResults, change: Change, earlier_runs: EarlierRuns
) -> Iterator[tuple[RunResults, str, Finished]]:
    """Yields the run, the task and the report of each change to the same database since that run, the latest first."""
    for later_run in earlier_runs.of_any_file_after(run):
        for launch, report in reversed(later_run.side_effect_attempts):
            if report.change and not report.is_reused and report.change.may_share_a_database(change):
                yield later_run, launch.task, report
