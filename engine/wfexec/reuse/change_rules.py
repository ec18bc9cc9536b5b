"""A change of a database or a service is not made twice, unless it has since been undone or its data have changed.

Each rule gives the reason why an earlier change must be made again. The table in docs/reuse.md lists them.
"""

import re
from collections.abc import Iterator

from wfexec.dependencies.changes import ANY_TABLE, other_table_asked_by, statements_of
from wfexec.dependencies.sql_text import SqlText
from wfexec.dependencies.sqlite_files import digests_of_tables
from wfexec.dependencies.targets import Target
from wfexec.kernel.messages import Change, Finished, Launch
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.idle_deletions import earlier_deletion, would_have_deleted
from wfexec.reuse.results import Result, RunResults, identity_of_change, is_idle, summary_of
from wfsl.model.paths import without_indices
from wfsl.sql import statements_in
from wfsl.values import as_text


class ChangeRules:
    """It hears of the changes that one run makes or takes over."""

    def __init__(self, earlier_runs: EarlierRuns) -> None:
        self._earlier_runs = earlier_runs
        self._emptiers: dict[str, list[tuple[Launch, Change]]] = {}  # by table, those that have emptied or made it
        self._replacers: dict[str, str] = {}  # by file, the task that has written it anew
        self._replacers_of_unknown_tables: dict[str, Change] = {}  # by task path
        self._changes: dict[tuple[str, ...], tuple[str, Change]] = {}  # by table and databases, the latest and its task
        self._loads: dict[tuple[str, str], dict[str, Change]] = {}  # by table and task path, and then by identity
        self._idle: dict[str, dict[str, Launch]] = {}  # by copy and address, the attempts that changed no rows
        self._passed_on: dict[str, str] = {}  # by table, a task that was taken over although its rows are gone
        self._snapshots: dict[str, str] = {}  # by the task that went on to change its rows, a copy that was taken over

    def note(self, launch: Launch, report: Finished) -> None:
        """Takes the report of any attempt, also one that was taken over."""
        change = report.change
        if change and change.is_of_a_database and (change.filled or launch.inputs):
            for table in change.tables:
                self._loads.setdefault((table, without_indices(launch.task)), {})[identity_of_change(report)] = change
        if is_idle(launch, report):
            self._idle.setdefault(_copy_of(launch), {})[launch.task] = launch
        if report.is_reused:
            return
        for key in change.new_databases if change else report.made:
            if not Target.from_key(key).aspect:
                self._replacers[key] = launch.task
        if change is None:
            return
        for table in change.tables if change.is_of_a_database else ():
            self._changes[table, *change.databases] = launch.task, change
            self._passed_on.pop(table, None)
        if ANY_TABLE in change.emptied:
            self._replacers_of_unknown_tables[without_indices(launch.task)] = change
        for table in set(change.emptied).difference(change.purged, [ANY_TABLE]).union(change.created):
            self._emptiers.setdefault(table, []).append((launch, change))

    def note_taken_over(self, result: Result, run: RunResults) -> None:
        if (change := result.change) is None:
            return
        for table in change.cleared:
            self._passed_on.pop(table, None)
        if changer := self._later_changer_of_source(result, run):
            self._snapshots[changer] = result.address
        for _, later in _later_changes(result, run):
            for table in set(change.filled).intersection(later.cleared):
                self._passed_on[table] = result.address

    def refusal_to_run(self, launch: Launch) -> str:
        """Tells why running it would not give what a fresh run does, since an earlier step has been taken over."""
        if snapshot := self._snapshots.get(without_indices(launch.task)):
            return f"`{snapshot}` was taken over, and holds the rows as they were before an earlier run of this task"
        if launch.kind != "sql" or not self._passed_on:
            return ""
        for table in self._passed_on.keys() & SqlText(statements_of(launch, [])).read:
            loader = self._passed_on[table]
            return f"it reads the table {table}, whose rows from `{loader}` an earlier run has already passed on"
        return ""

    def refusal_to_take_over(self, launch: Launch, result: Result, run: RunResults) -> str:
        """Tells why an earlier change can neither be made again nor be trusted."""
        if result.change is None:
            return ""
        if table := other_table_asked_by(launch, result.change):
            return f"it changes a database and then asks for the table {table}; make those two tasks"
        if table := _source_changed_elsewhere(result.change, run):
            return f"it has changed a database, and its outputs rest on the table {table}, which has changed since"
        adds_rows = result.change.is_of_a_database and result.change.filled and ANY_TABLE not in result.change.emptied
        for task, change in self._replacers_of_unknown_tables.items() if adds_rows else ():
            if task != without_indices(launch.task) and change.may_share_a_database(result.change):
                return f"`{task}` has replaced a table whose name it works out, and it cannot be told if that was its"
        for table, other in self._emptiers_of(launch, result.change):
            if _has_deleted_rows_of(other, launch) is None:
                return f"`{other.task}` has deleted rows of the table {table}, and it cannot be told if they were its"
        return ""

    def reason_to_repeat(self, launch: Launch, result: Result, run: RunResults) -> str | None:
        """Takes the `result` of the same request in an earlier `run`."""
        assert result.change
        return (
            self._new_data(launch, result.change, run)
            or self._derivation(result, result.change, run)
            or self.undoing_by_this_run(launch, result)
            or self._absence_of_its_rows(launch, result, run)
            or _undoing_by_its_own_run(result, result.change, run)
            or self._overwriting_by_a_later_run(result, result.change, run)
            or self._unfinished_repetition(launch, result.change, run)
            or self._deletion_by_a_later_run(result.change, run)
            or self._loss_of_database(result, run)
        )

    def undoing_by_this_run(self, launch: Launch, result: Result) -> str | None:
        change = result.change
        assert change
        if change.emptied and not change.filled:
            return "it only deletes rows, and what follows may count on that"
        for table, other in self._emptiers_of(launch, change):
            if _has_deleted_rows_of(other, launch):
                return f"`{other.task}` has emptied or made the table {table}"
        for path in _files_changed_by(result):
            if writer := self._replacers.get(path):
                return f"`{writer}` has replaced its database"
        return None

    def _absence_of_its_rows(self, launch: Launch, result: Result, run: RunResults) -> str | None:
        """Rows that a later task of its run has passed on are meant to be gone."""
        load = result.change
        assert load
        if not load.filled or any(set(load.filled) & set(later.emptied) for _, later in _later_changes(result, run)):
            return None
        copy = _copy_of(launch)
        later_runs = list(self._earlier_runs.latest_after(run)) if self._idle else []
        for idle in (one for end in range(len(copy) + 1) for one in self._idle.get(copy[:end], {}).values()):
            if would_have_deleted(idle, launch, load):
                return f"`{idle.task}` found none of its rows to delete"
            if (deleter := earlier_deletion(idle, load, later_runs)) and _has_deleted_rows_of(idle, launch):
                return f"`{idle.task}` deleted its rows in run {deleter}"
        return None

    def _emptiers_of(self, launch: Launch, change: Change) -> Iterator[tuple[str, Launch]]:
        """Gives each table that it fills, with each other attempt of this run that has emptied or made that."""
        may_fill_any = ANY_TABLE in change.filled and change.is_of_a_database
        for table in self._emptiers if may_fill_any else change.filled:
            for other, deletion in self._emptiers.get(table, ()):
                if change.databases and deletion.databases:
                    is_elsewhere = not change.may_share_a_database(deletion)
                else:
                    is_elsewhere = other.kind == launch.kind == "sql" and other.arguments != launch.arguments
                if not is_elsewhere and other.task != launch.task and _copy_of(launch).startswith(_copy_of(other)):
                    yield table, other

    def _changers_beside(self, change: Change) -> dict[str, str]:
        """Gives each table that this run has changed in the same database, with the latest task that did so."""
        return {key[0]: task for key, (task, other) in self._changes.items() if change.may_share_a_database(other)}

    def _new_data(self, launch: Launch, change: Change, run: RunResults) -> str | None:
        tables = set(change.works_on)
        changers = [
            key
            for key, loads in (self._loads.items() if tables else ())
            if any(change.may_share_a_database(loads[new]) for new in loads.keys() - run.changes)
        ]
        only_replaces = change.overwrites and change.filled and set(change.filled) <= set(change.cleared)
        if change.is_repeatable or only_replaces:
            tables |= change.tables
            changers += self._changers_beside(change).items()
        for table, task in changers:
            is_another = without_indices(task) != without_indices(launch.task)
            if is_another and (table in tables or ANY_TABLE in (table, *tables)):
                return f"`{task}` has changed data that it works on"
        return None

    def _derivation(self, result: Result, change: Change, run: RunResults) -> str | None:
        if change.is_derived and not (self._later_changer_of_source(result, run) or self._lacks_source(result, run)):
            return "it works from rows that may have changed, and does no harm twice"
        return None

    def _lacks_source(self, result: Result, run: RunResults) -> bool:
        """Tells whether a later task emptied a table that it works from, which this run has not filled again."""
        assert result.change
        emptied = {
            table for _, later in _later_changes(result, run) for table in set(later.cleared) - set(later.filled)
        }
        changers = self._changers_beside(result.change)
        gone = emptied.intersection(result.change.works_on) - result.change.tables - changers.keys()
        return bool(gone) and ANY_TABLE not in changers

    def _later_changer_of_source(self, result: Result, run: RunResults) -> str | None:
        """Gives the task for which it has saved rows as they were before, which a second copy would not hold."""
        if not (result.change and result.change.is_derived):
            return None
        sources = set(result.change.works_on) - result.change.tables
        loaders = {task for _, task in self._loads}
        for address, later in _later_changes(result, run):
            if sources & later.tables and not later.is_repeatable and without_indices(address) not in loaders:
                return without_indices(address)
        return None

    def _overwriting_by_a_later_run(self, result: Result, change: Change, run: RunResults) -> str | None:
        """An update or a PUT counts as done only until the same task sets the same thing to something else."""
        for later in self._earlier_runs.latest_after(run) if change.overwrites else ():
            if rivals := later.overwritten.get((without_indices(result.address), change.overwrites)):
                return None if summary_of(result) in rivals else f"run {later.run} has since overwritten its change"
        return None

    def _unfinished_repetition(self, launch: Launch, change: Change, run: RunResults) -> str | None:
        """A program that fails or is killed may have done half of its work, which an `sql` task never does."""
        path = without_indices(launch.task)
        for later in self._earlier_runs.latest_after(run) if change.is_repeatable and launch.kind != "sql" else ():
            if path in later.begun_in_vain:
                return f"run {later.run} began it again, and did not finish it"
        return None

    def _deletion_by_a_later_run(self, change: Change, run: RunResults) -> str | None:
        """It concerns only an insert of missing rows, which does no harm if its rows are still there."""
        for later in self._earlier_runs.latest_after(run) if change.is_repeatable and not change.overwrites else ():
            deletions = (one.change for one in later.last_changes.values() if one.change and one.change.is_repeatable)
            emptied = (table for one in deletions if change.may_share_a_database(one) for table in one.emptied)
            for table in set(change.filled).intersection(emptied):
                return f"run {later.run} has since deleted rows of the table {table}"
        return None

    def _loss_of_database(self, result: Result, run: RunResults) -> str | None:
        for path in _files_changed_by(result):
            maker = self._earlier_runs.maker_of_database(path)
            if maker and maker.number > run.number:
                return f"its database was gone, and run {maker.id} made a new one"
        return None


def _undoing_by_its_own_run(result: Result, change: Change, run: RunResults) -> str | None:
    for address, later in _later_changes(result, run):
        if _is_undone_by(change, later):
            return f"`{address}` undid or altered its change in run {run.run}"
    return None


def _later_changes(result: Result, run: RunResults) -> Iterator[tuple[str, Change]]:
    """Gives each other task that changed the same database after it in that run: its address and its last change."""
    assert result.change
    for path, later in run.last_changes.items():
        is_later = later.order > result.order and path != without_indices(result.address)
        if is_later and later.change and later.change.may_share_a_database(result.change):
            yield later.address, later.change


def _source_changed_elsewhere(change: Change, run: RunResults) -> str | None:
    """Gives a table that it read, that no task of its run has changed, and that now holds other rows."""
    if not change.source_digests:
        return None
    changes = (report.change for _, report in run.carried_out if report.change and report.change.is_of_a_database)
    changed = {table for other in changes if change.may_share_a_database(other) for table in other.tables}
    sources = set() if ANY_TABLE in changed else change.source_digests.keys() - changed
    now = digests_of_tables(change.databases[0], sources)
    return min((table for table in now if now[table] != change.source_digests[table]), default=None)


def _is_undone_by(earlier: Change, later: Change) -> bool:
    filled = set(earlier.filled) - {ANY_TABLE}
    if filled.intersection(later.cleared):
        # Rows that it passed on must stay away, since it will not be made again to take them.
        return later.is_repeatable
    if earlier.is_repeatable and later.tables.intersection(earlier.cleared):
        return True  # a table that is rebuilt must reach the later steps as it was built
    only_sets = earlier.is_repeatable and not earlier.emptied
    return only_sets and bool(later.overwrites) and bool(filled & later.tables)


def _has_deleted_rows_of(deleter: Launch, loader: Launch) -> bool | None:
    """Gives nothing if that cannot be told. Only a deletion by fixed texts may be meant for other rows."""
    if deleter.kind != "sql":
        return True
    deletion = SqlText(statements_of(deleter, []))
    if deletion.cleared or deletion.created or deletion.filled or deletion.picks_by_parameter:
        return True
    tokens = (token for statement in statements_in(deleter.text) for token in statement)
    texts = [token.text.strip("'%") for token in tokens if token.text.startswith("'")]
    given = loader.text + as_text(loader.inputs)
    if not texts or any(text in given for text in texts):
        return True
    shows_its_rows = loader.kind == "sql" and not SqlText(statements_of(loader, [])).read
    return False if shows_its_rows else None


def _files_changed_by(result: Result) -> list[str]:
    report = result.reports[-1]
    assert isinstance(report, Finished)
    return [Target.from_key(key).path for key in report.made]


def _copy_of(launch: Launch) -> str:
    """Gives the indices of the `for each` copies that it is in."""
    return "".join(re.findall(r"\[\d+\]", launch.task))
