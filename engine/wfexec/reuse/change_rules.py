"""Decides whether an earlier change to a database or a service must be made again.

A change is not made twice, unless its effect is gone or out of date. Each rule returns the reason to repeat it, or
None. docs/guides/reuse.md lists the rules. A *load* is a change that inserts rows. A later task *posts* those rows if
it copies them elsewhere and clears their table.
"""

import re
from collections.abc import Iterator

from wfexec.dependencies.changes import other_table_queried_by, statements_of
from wfexec.dependencies.dependency_set import MAY_ONLY_HAVE_READ
from wfexec.dependencies.sql_text import SqlText
from wfexec.dependencies.sqlite_files import digests_of_tables
from wfexec.dependencies.targets import ANY_TABLE, FileTarget
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Finished
from wfexec.reuse.changes_since import (
    adjusts_what_is_reset,
    alteration_of_rebuilt_table,
    is_undone_by,
    later_changes,
    table_that_lost_rows,
    tables_that_may_lose_rows,
    undoing_by_another_task,
)
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.empty_deletions import earlier_deletion, would_have_deleted
from wfexec.reuse.moved_rows import doubt_about_moved_rows, is_safe_after_a_new_load
from wfexec.reuse.outside_changes import OutsideChanges
from wfexec.reuse.overlapping_copies import OverlappingCopies
from wfexec.reuse.playback import origin_of
from wfexec.reuse.results import EarlierResult, RunResults, identity_of_change, is_idle, summary_of
from wfexec.reuse.source_tables import SourceTables
from wfsl.model.paths import without_indices
from wfsl.sql import statements_in
from wfsl.values import as_text


class ChangeRules:
    """Keeps track of the changes that one run makes or reuses, and applies the rules to the next one."""

    def __init__(
        self, earlier_runs: EarlierRuns, copies: OverlappingCopies, sources: SourceTables, outside: OutsideChanges
    ) -> None:
        self._outside = outside
        self._sources = sources
        self._copies = copies
        self._earlier_runs = earlier_runs
        # By table, the attempts that have deleted from it or created it.
        self._emptiers: dict[str, list[tuple[Launch, Change]]] = {}
        self._emptied: set[str] = set()  # the tables from which this run may have taken rows
        self._replacers: dict[str, str] = {}  # by file, the task that has written it anew
        self._replacers_of_unknown_tables: dict[str, Change] = {}  # by task path
        # By table and databases, the task that made the latest change, and that change.
        self._changes: dict[tuple[str, ...], tuple[str, Change]] = {}
        self._loads: dict[tuple[str, str], dict[str, Change]] = {}  # by table and task path, and then by identity
        # By task path, columns and databases, the latest change that has set those columns afresh.
        self._resets: dict[tuple[str, ...], Change] = {}
        self._idle: dict[str, dict[str, Launch]] = {}  # by copy and address, the attempts that changed no rows
        self._posted_loads: dict[str, str] = {}  # by table, a reused load whose rows have been posted
        self._posted_by: dict[str, set[str]] = {}  # by task path, the tables of such loads that it has posted
        self._wipers: set[str] = set()  # the tasks that have run, and may have emptied tables which they do not name
        self._reused_resets: list[str] = []  # the reused tasks that may have emptied tables which they do not name
        self._reused_backups: dict[str, str] = {}  # by the task that changes the original rows, their reused backup

    def note(self, launch: Launch, report: Finished) -> None:
        """Notes the report of a finished attempt, whether it ran or was reused."""
        change = report.change
        if change and change.is_of_a_database and (change.filled or launch.inputs):
            for table in change.tables:
                self._loads.setdefault((table, without_indices(launch.task)), {})[identity_of_change(report)] = change
        if is_idle(launch, report):
            self._idle.setdefault(_copy_of(launch), {})[launch.task] = launch
        if report.is_reused:
            return
        self._copies.note_work(launch)
        for key in (*report.made, *(change.new_databases if change else ())):
            if not FileTarget.from_key(key).aspect:
                self._replacers[key] = launch.task
        if change is None:
            return
        if change.is_of_a_database:
            for table in change.tables:
                self._changes[table, *change.databases] = launch.task, change
                self._posted_loads.pop(table, None)
        self._emptied |= tables_that_may_lose_rows(change)
        if change.may_reset:
            self._wipers.add(without_indices(launch.task))
        self._copies.note(launch, change)
        self._sources.note(launch, report)
        if change.reset:
            self._resets[without_indices(launch.task), *change.reset, *change.databases] = change
        if ANY_TABLE in change.emptied:
            self._replacers_of_unknown_tables[without_indices(launch.task)] = change
        for table in set(change.emptied).difference(change.purged, [ANY_TABLE]).union(change.created):
            self._emptiers.setdefault(table, []).append((launch, change))

    def note_reused(self, result: EarlierResult, run: RunResults) -> None:
        """Notes that a change is reused, although a later task of its run may have posted or changed its rows."""
        if (change := result.change) is None:
            return
        if change.may_reset or (change.may_overwrite and ANY_TABLE in change.filled):
            self._reused_resets.append(without_indices(result.address))
        for table in change.cleared:
            self._posted_loads.pop(table, None)
        if changer := self._later_changer_of_source(result, run):
            self._reused_backups[changer] = result.address
        for address, later in later_changes(result, run):
            for table in set(change.filled).intersection(later.cleared):
                self._posted_loads[table] = result.address
                if table not in later.filled:
                    self._posted_by.setdefault(without_indices(address), set()).add(table)

    def refusal_to_run(self, launch: Launch) -> str:
        """Returns why a task must not run because an earlier task was reused, or empty text if it may run."""
        if backup := self._reused_backups.get(without_indices(launch.task)):
            return f"the backup `{backup}` was reused, and holds the rows from before an earlier run of this task"
        if reset := self._reused_reset_before(launch):
            return f"it changes a database that `{reset}` may have to empty first, but `{reset}` was reused"
        if not self._posted_loads:
            return ""
        if launch.kind == "sql":
            read = SqlText(statements_of(launch, [])).read
        else:  # a program's SQL is known only from what it did before
            read = self._posted_by.get(without_indices(launch.task), set())
        for table in self._posted_loads.keys() & read:
            loader = self._posted_loads[table]
            return f"it reads the table {table}, but `{loader}` was reused and an earlier run has cleared its rows"
        return ""

    def _reused_reset_before(self, launch: Launch) -> str | None:
        """Returns a reused task that may empty the database, if this task has added to one in an earlier run."""
        path = without_indices(launch.task)
        resets = [task for task in self._reused_resets if task != path]
        changes = (run.last_changes[path].change for run in self._earlier_runs if path in run.last_changes)
        change = next(changes, None) if resets else None
        rebuilds = change and change.filled and set(change.filled) <= set(change.cleared)
        return resets[0] if change and change.is_of_a_database and change.filled and not rebuilds else None

    def refusal_to_reuse(self, launch: Launch, result: EarlierResult, run: RunResults) -> str:
        """Returns why an earlier change can be neither reused nor made again, or empty text if it can be reused."""
        if result.change is None:
            return ""
        if launch.outputs and getattr(result.reports[-1], "doubt", "") == MAY_ONLY_HAVE_READ:
            return f"{MAY_ONLY_HAVE_READ}, so its outputs may be out of date; split it into two tasks"
        if table := other_table_queried_by(launch, result.change):
            return f"it changes one table and takes its outputs from another, {table}; split it into two tasks"
        if table := _source_changed_elsewhere(result.change, run):
            return f"it changes a database, and its outputs depend on the table {table}, which has changed"
        if later := self._later_unknown_change(result, run):
            return f"it changed the database again in run {later}, which may have overwritten the earlier change"
        adds_rows = result.change.is_of_a_database and result.change.filled and ANY_TABLE not in result.change.emptied
        if adds_rows and (wipers := self._wipers - {without_indices(launch.task)}):
            return f"`{min(wipers)}` has run, and may have emptied the tables that this task filled"
        for task, change in self._replacers_of_unknown_tables.items():
            if adds_rows and task != without_indices(launch.task) and change.may_share_a_database(result.change):
                return f"`{task}` has replaced a table with a computed name, which may have held this task's rows"
        for table, other in self._emptiers_of(launch, result.change):
            if _has_deleted_rows_of(other, launch) is None:
                return f"`{other.task}` has deleted rows of the table {table}, which may include this task's rows"
        if table := self._table_that_lost_rows(result, run):
            return f"the table {table} has lost its latest rows outside any run, which may include this task's rows"
        if why := self._sources.other_contents(launch, result, run):
            return f"{why}, and running it again may change the same rows twice"
        return ""

    def reason_to_repeat(self, launch: Launch, result: EarlierResult, run: RunResults) -> str | None:
        """Returns why a change must be made again, given the `result` of the same request in an earlier `run`."""
        assert result.change
        return (
            self._new_data(launch, result.change, run)
            or self._copies.reason_to_repeat(launch, result, run)
            or self._derived_data(result, result.change, run)
            or self.undoing_by_this_run(launch, result, result.change)
            or self._absence_of_its_rows(launch, result, result.change, run)
            or _undoing_by_its_own_run(result, result.change, run)
            or doubt_about_moved_rows(result, run)
            or self._overwriting_by_a_later_run(result, result.change, run)
            or self._unfinished_repetition(launch, result.change, run)
            or self._deletion_by_a_later_run(result.change, run)
            or self._clearing_by_a_later_run(result, result.change, run)
            or self._loss_of_database(result, run)
            or undoing_by_another_task(result, run, self._earlier_runs)
            or alteration_of_rebuilt_table(result, run)
            or self._loss_of_repeatable_rows(result, result.change, run)
            or self._other_contents_of_a_source(launch, result, result.change, run)
            or self._alteration_of_database(result, result.change, run)
        )

    def undoing_by_this_run(self, launch: Launch, result: EarlierResult, change: Change) -> str | None:
        if change.emptied and not change.filled:
            return "it only deletes rows, and later tasks may rely on the deletion"
        for table, other in self._emptiers_of(launch, change):
            if _has_deleted_rows_of(other, launch):
                return f"`{other.task}` has created or deleted from the table {table}"
        for (task, *_), load in self._resets.items():
            if change.may_share_a_database(load) and adjusts_what_is_reset(change, load):
                return f"`{task}` has set the values that it adjusts afresh"
        for path in _files_changed_by(result):
            if writer := self._replacers.get(path):
                return f"`{writer}` has replaced its database"
        return None

    def _absence_of_its_rows(self, launch: Launch, result: EarlierResult, load: Change, run: RunResults) -> str | None:
        """Applies when a deletion shows that the load's rows are gone, unless a later task of its run posted them."""
        if not load.filled or any(set(load.filled) & set(later.emptied) for _, later in later_changes(result, run)):
            return None
        copy = _copy_of(launch)
        later_runs = list(self._earlier_runs.latest_after(run)) if self._idle else []
        for idle in (other for end in range(len(copy) + 1) for other in self._idle.get(copy[:end], {}).values()):
            if would_have_deleted(idle, launch, load):
                return f"its rows are gone, since `{idle.task}` found nothing to delete"
            if (deleter := earlier_deletion(idle, load, later_runs)) and _has_deleted_rows_of(idle, launch):
                return f"`{idle.task}` deleted its rows in run {deleter}"
        return None

    def _emptiers_of(self, launch: Launch, change: Change) -> Iterator[tuple[str, Launch]]:
        """Yields each table that the change fills, with each other attempt of this run that emptied or created it."""
        may_fill_any = ANY_TABLE in change.filled and change.is_of_a_database
        for table in self._emptiers if may_fill_any else change.filled:
            for other, deletion in self._emptiers.get(table, ()):
                if change.databases and deletion.databases:
                    is_elsewhere = not change.may_share_a_database(deletion)
                else:
                    is_elsewhere = other.kind == launch.kind == "sql" and other.arguments != launch.arguments
                if not is_elsewhere and other.task != launch.task and _copy_of(launch).startswith(_copy_of(other)):
                    yield table, other

    def _changers_in_same_database(self, change: Change) -> dict[str, str]:
        """Returns each table that this run has changed in the same database, with the latest task that did so."""
        return {key[0]: task for key, (task, other) in self._changes.items() if change.may_share_a_database(other)}

    def _new_data(self, launch: Launch, change: Change, run: RunResults) -> str | None:
        """Applies when another task of this run has put new data into a table that the change works on."""
        tables = set(change.works_on)
        changers = [
            key
            for key, loads in self._loads.items()
            if tables and any(change.may_share_a_database(loads[new]) for new in loads.keys() - run.changes)
        ]
        if is_safe_after_a_new_load(change):
            tables |= change.tables
            changers += self._changers_in_same_database(change).items()
        for table, task in changers:
            is_another = without_indices(task) != without_indices(launch.task)
            if is_another and (table in tables or ANY_TABLE in (table, *tables)):
                return f"`{task}` has changed data that it works on"
        return None

    def _derived_data(self, result: EarlierResult, change: Change, run: RunResults) -> str | None:
        """Applies to an idempotent change that is derived from other data, unless those are gone or it is a backup."""
        if not (change.is_derived and change.is_repeatable):
            return None
        if self._later_changer_of_source(result, run) or self._lacks_source(result, change, run):
            return None
        return "it is derived from data that may have changed, and is safe to repeat"

    def _other_contents_of_a_source(
        self, launch: Launch, result: EarlierResult, change: Change, run: RunResults
    ) -> str | None:
        """Applies if the change is safe to repeat. Otherwise `refusal_to_reuse` gives the same reason."""
        if not change.is_repeatable or self._later_changer_of_source(result, run):
            return None
        return None if self._lacks_source(result, change, run) else self._sources.other_contents(launch, result, run)

    def _alteration_of_database(self, result: EarlierResult, change: Change, run: RunResults) -> str | None:
        """Applies to an idempotent change, unless a later task has moved its rows or changed those that it backs up."""
        altered = self._outside.alteration_of(change, run) if change.is_repeatable else None
        if not altered or self._later_changer_of_source(result, run) or self._lacks_source(result, change, run):
            return None
        if any(
            not later.is_repeatable and set(change.filled) & set(later.cleared)
            for _, later in later_changes(result, run)
        ):
            return None
        return f"{altered}, and the task is safe to repeat"

    def _lacks_source(self, result: EarlierResult, change: Change, run: RunResults) -> bool:
        """Tells whether a later task cleared a table that the change reads, which this run has not filled again."""
        emptied = {table for _, later in later_changes(result, run) for table in set(later.cleared) - set(later.filled)}
        changers = self._changers_in_same_database(change)
        gone = emptied.intersection(change.works_on) - change.tables - changers.keys()
        return bool(gone) and ANY_TABLE not in changers

    def _later_changer_of_source(self, result: EarlierResult, run: RunResults) -> str | None:
        """Returns the later task that changed the rows which this result backs up.

        A second backup would no longer hold the old values.
        """
        if not (result.change and result.change.is_derived and result.change.is_repeatable):
            return None
        sources = set(result.change.works_on) - result.change.tables
        loaders = {task for _, task in self._loads}
        for address, later in later_changes(result, run):
            if sources & later.tables and not later.is_repeatable and without_indices(address) not in loaders:
                return without_indices(address)
        return None

    def _overwriting_by_a_later_run(self, result: EarlierResult, change: Change, run: RunResults) -> str | None:
        """Applies to an update or a PUT when the same task has since set the same thing to another value."""
        if not change.overwrites:
            return None
        for later in self._earlier_runs.latest_after(run):
            if summaries := later.overwritten.get((without_indices(result.address), change.overwrites)):
                return None if summary_of(result) in summaries else f"run {later.run} may have overwritten its change"
        return None

    def _later_unknown_change(self, result: EarlierResult, run: RunResults) -> str | None:
        """Returns a later run in which the same task made another change whose SQL is not known."""
        report = result.reports[-1]
        if not (isinstance(report, Finished) and result.change and result.change.may_overwrite):
            return None
        path = without_indices(result.address)
        for later in self._earlier_runs.latest_after(run):
            last = later.last_changes.get(path)
            if last and last.change and last.change.may_share_a_database(result.change):
                if identity_of_change(report) in later.changes:
                    return None
                is_same_request = (path, result.change.request) in later.requests
                if is_same_request or not self._earlier_runs.has_inputs_of_a_row(later):
                    return later.run
        return None

    def _unfinished_repetition(self, launch: Launch, change: Change, run: RunResults) -> str | None:
        """Applies when a later run may have left the change half done. That never happens to an `sql` task."""
        if change.is_repeatable and launch.kind != "sql":
            for later in self._earlier_runs.latest_after(run):
                if without_indices(launch.task) in later.unsuccessful_tasks:
                    return f"run {later.run} started it again, and may have left its change half done"
        return None

    def _deletion_by_a_later_run(self, change: Change, run: RunResults) -> str | None:
        """Applies to a load of only the missing rows, which is harmless to repeat if its rows are still there."""
        if change.overwrites or not change.is_repeatable:
            return None
        for later in self._earlier_runs.latest_after(run):
            others = filter(None, (result.change for result in later.last_changes.values()))
            deletions = (other for other in others if other.is_repeatable and change.may_share_a_database(other))
            emptied = (table for deletion in deletions for table in deletion.emptied)
            for table in set(change.filled).intersection(emptied):
                return f"run {later.run} has since deleted rows of the table {table}"
        return None

    def _clearing_by_a_later_run(self, result: EarlierResult, change: Change, run: RunResults) -> str | None:
        """Applies when the task created its tables the first time, and has since replaced them with other rows."""
        path = without_indices(result.address)
        last = next(
            (one.last_changes[path] for one in self._earlier_runs.latest_after(run) if path in one.last_changes), None
        )
        if last is None or last.change is None or origin_of(last, "") == origin_of(result, run.run):
            return None
        is_replaced = change.created and set(change.filled) <= set(change.created) & set(last.change.cleared)
        if is_replaced and change.may_share_a_database(last.change):
            return "it has since replaced its tables with other rows"
        return None

    def _loss_of_repeatable_rows(self, result: EarlierResult, change: Change, run: RunResults) -> str | None:
        table = self._table_that_lost_rows(result, run) if change.is_repeatable else None
        return table and f"the table {table} has lost rows since it ran"

    def _table_that_lost_rows(self, result: EarlierResult, run: RunResults) -> str | None:
        table = table_that_lost_rows(result, run, self._earlier_runs)
        return None if table in self._emptied else table

    def _loss_of_database(self, result: EarlierResult, run: RunResults) -> str | None:
        for path in _files_changed_by(result):
            maker = self._earlier_runs.creator_of_database(path)
            if maker and maker.number > run.number:
                return f"its database was missing, and run {maker.id} created a new one"
        return None


def _undoing_by_its_own_run(result: EarlierResult, change: Change, run: RunResults) -> str | None:
    for address, later in later_changes(result, run):
        if is_undone_by(change, later):
            return f"`{address}` undid or altered its change in run {run.run}"
    return None


def _source_changed_elsewhere(change: Change, run: RunResults) -> str | None:
    """Returns a table that the change read, that no task of its run changed, and that now holds other rows."""
    if not change.source_digests:
        return None
    changes = (
        report.change for _, report in run.side_effect_attempts if report.change and report.change.is_of_a_database
    )
    changed = {table for other in changes if change.may_share_a_database(other) for table in other.tables}
    sources = set() if ANY_TABLE in changed else change.source_digests.keys() - changed
    now = digests_of_tables(change.databases[0], sources)
    return min((table for table in now if now[table] != change.source_digests[table]), default=None)


def _has_deleted_rows_of(deleter: Launch, loader: Launch) -> bool | None:
    """Tells whether a deletion has removed a load's rows, or returns None if that is not known.

    Only a deletion that selects rows by string literals may concern other rows.
    """
    if deleter.kind != "sql":
        return True
    deletion = SqlText(statements_of(deleter, []))
    if deletion.cleared or deletion.created or deletion.filled or deletion.selects_by_parameter:
        return True
    tokens = (token for statement in statements_in(deleter.text) for token in statement)
    literals = [token.text.strip("'%") for token in tokens if token.text.startswith("'")]
    given = loader.text + as_text(loader.inputs)
    if not literals or any(text in given for text in literals):
        return True
    shows_its_rows = loader.kind == "sql" and not SqlText(statements_of(loader, [])).read
    return False if shows_its_rows else None


def _files_changed_by(result: EarlierResult) -> list[str]:
    report = result.reports[-1]
    assert isinstance(report, Finished)
    return [FileTarget.from_key(key).path for key in report.made]


def _copy_of(launch: Launch) -> str:
    """Returns the indices of the `for each` copies that the launch belongs to, such as `[2][0]`."""
    return "".join(re.findall(r"\[\d+\]", launch.task))
