"""A change of a database is not made twice, unless it has since been undone or its data have changed."""

import re
from collections.abc import Iterator

from wfexec.dependencies.changes import ANY_TABLE, tables_read_by
from wfexec.dependencies.targets import Target
from wfexec.kernel.messages import Finished, Launch
from wfexec.reuse.results import Result, RunResults, identity_of_change
from wfsl.model.paths import without_indices


class UndoneEffects:
    """Hears of the changes that one run makes or takes over."""

    def __init__(self) -> None:
        self._tables: dict[str, list[Launch]] = {}  # each with the attempts that have emptied or made it
        self._files: dict[str, str] = {}
        self._changers: dict[str, str] = {}  # by table, the latest task that has changed it
        self._loads: dict[tuple[str, str], set[str]] = {}  # by table and task path, the identities of its changes
        self._used_up: dict[str, str] = {}  # by table, a task that was taken over although its rows are gone

    def note(self, launch: Launch, report: Finished) -> None:
        """Takes the report of any attempt, also one that was taken over."""
        if "database" in report.effect and (report.change.get("filled") or launch.inputs):
            for table in tables_changed_by(report):
                self._loads.setdefault((table, without_indices(launch.task)), set()).add(identity_of_change(report))
        if report.is_reused:
            return
        if "database" in report.effect:
            changed = dict.fromkeys(tables_changed_by(report), launch.task)
            self._changers |= changed
            self._used_up = {table: task for table, task in self._used_up.items() if table not in changed}
        emptied = set(report.change.get("emptied", ())).difference(report.change.get("purged", ()))
        for table in (*emptied, *report.change.get("created", ())):
            self._tables.setdefault(table, []).append(launch)
        files = report.change.get("new_databases", ()) if report.effect else report.made
        self._files |= {key: launch.task for key in files if not Target.from_key(key).aspect}

    def note_taken_over(self, result: Result, run: RunResults) -> None:
        report = result.reports[-1]
        if isinstance(report, Finished) and report.effect:
            for table in report.change.get("cleared", ()):
                self._used_up.pop(table, None)
            for _, later in _later_changes(result, run):
                cleared = set(report.change.get("filled", ())).intersection(later.change.get("cleared", ()))
                self._used_up |= dict.fromkeys(cleared, result.address)

    def missing_rows_for(self, launch: Launch) -> str:
        """Tells of a query that would find a table empty only because its load was not done twice."""
        for table in self._used_up.keys() & tables_read_by(launch.text) if launch.kind == "sql" else ():
            loader = self._used_up[table]
            return f"it reads the table {table}, whose rows from `{loader}` an earlier run has already passed on"
        return ""

    def undoing_of(self, launch: Launch, earlier: Finished) -> str | None:
        """Tells why a change that was made earlier must be made again."""
        filled = earlier.change.get("filled", [])
        if earlier.change.get("emptied") and not filled:
            return "it empties a table, and what follows may count on that"
        for table in self._tables if ANY_TABLE in filled and "database" in earlier.effect else filled:
            for other in self._tables.get(table, ()):
                is_elsewhere = other.kind == launch.kind == "sql" and other.arguments != launch.arguments
                if not is_elsewhere and other.task != launch.task and _copy_of(launch).startswith(_copy_of(other)):
                    return f"`{other.task}` has emptied or made the table {table}"
        for key in earlier.made:
            if writer := self._files.get(Target.from_key(key).path):
                return f"`{writer}` has replaced its database"
        return None

    def change_in_data_of(self, launch: Launch, earlier: Finished, run: RunResults) -> str | None:
        """Tells why a statement that was made in that run would now work on other rows."""
        tables = set(earlier.change.get("works_on", ()))
        own = without_indices(launch.task)
        others = (key for key in self._loads if tables and key[1] != own)
        changers = [key for key in others if not self._loads[key] <= run.changes]
        if earlier.change.get("repeatable"):
            tables |= tables_changed_by(earlier)
            changers += self._changers.items()
        for table, task in changers:
            if without_indices(task) != own and (table in tables or ANY_TABLE in (table, *tables)):
                return f"`{task}` has changed data that it works on"
        if earlier.change.get("derived"):
            return "it works from rows that may have changed, and does no harm twice"
        return None


def tables_changed_by(report: Finished) -> set[str]:
    return {*report.change.get("filled", ()), *report.change.get("emptied", ())}


def later_undoing_of(result: Result, report: Finished, run: RunResults) -> str | None:
    """Tells of another task that has undone a change in the run that made it."""
    for address, later in _later_changes(result, run):
        if _is_undone_by(report, later):
            return f"`{address}` undid or altered its change in run {run.run}"
    return None


def _later_changes(result: Result, run: RunResults) -> Iterator[tuple[str, Finished]]:
    for path, later in run.last_changes.items():
        is_another = later.order > result.order and path != without_indices(result.address)
        if is_another and isinstance(report := later.reports[-1], Finished):
            yield later.address, report


def _is_undone_by(earlier: Finished, later: Finished) -> bool:
    filled = set(earlier.change.get("filled", ())) - {ANY_TABLE}
    if filled.intersection(later.change.get("cleared", ())):
        # Rows that it passed on must stay away, since it will not be made again to take them.
        return bool(later.change.get("repeatable"))
    if earlier.change.get("repeatable") and tables_changed_by(later).intersection(earlier.change.get("cleared", ())):
        return True  # a table that is rebuilt must reach the later steps as it was built
    only_sets = earlier.change.get("repeatable") and not earlier.change.get("emptied")
    return bool(only_sets and "overwrites" in later.change and filled & tables_changed_by(later))


def _copy_of(launch: Launch) -> str:
    return "".join(re.findall(r"\[\d+\]", launch.task))
