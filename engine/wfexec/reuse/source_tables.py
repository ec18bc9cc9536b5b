"""Notices that a table from which a change derives its rows has been given other contents since that change.

Such a change is never skipped, whatever its SQL looks like. If the table holds the original rows again, the rows that
the task has meanwhile derived from the others may still stand in their place.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from wfexec.dependencies.changes import request_of, statements_of
from wfexec.dependencies.launch_files import files_by_content
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.places import FilePlaces
from wfexec.dependencies.python_code import CodeReader
from wfexec.dependencies.python_literals import texts_used_by
from wfexec.dependencies.sql_text import SqlText
from wfexec.dependencies.targets import ANY_TABLE
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Finished
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.results import EarlierResult, RunResults, identity_of_change
from wfsl.model.paths import without_indices

_Contents = tuple[str, ...]  # stands for what one attempt has put into a table
_Attempt = tuple[Launch, Finished]
_ENDINGS_WITH_SQL = (".sql", ".py", ".sh", ".r")


@dataclass(slots=True)
class _TableInRun:
    """What the attempts of one run have done to the tables of one name."""

    contents: set[_Contents] = field(default_factory=set)
    settings: set[str] = field(default_factory=set)  # the `overwrites` of each change
    sources: set[str] = field(default_factory=set)  # the tables from which it was filled
    is_cleared: bool = False


class SourceTables:
    """Follows the changes of one run, and compares those since an earlier run with that run's own."""

    def __init__(self, earlier_runs: EarlierRuns, places: FilePlaces) -> None:
        self._earlier_runs = earlier_runs
        self._places = places
        self._code = CodeReader()
        # By table and databases, the attempts of this run that have changed the table since it was last cleared.
        self._writers: dict[tuple[str, ...], list[_Attempt]] = {}
        self._tables_of_runs: dict[tuple[str, int], dict[str, _TableInRun]] = {}
        self._idle_requests_of = cache(_idle_requests_of)
        self._read_by_operation: dict[tuple[str, ...], set[str]] = {}

    def note(self, launch: Launch, report: Finished) -> None:
        """Notes an attempt that has really run."""
        if report.change and report.change.is_of_a_database:
            for table in report.change.tables:
                key = table, *report.change.databases
                if table in report.change.cleared:
                    self._writers.pop(key, None)
                self._writers.setdefault(key, []).append((launch, report))

    def other_contents(self, launch: Launch, result: EarlierResult, run: RunResults) -> str | None:
        """Says which of a change's source tables has been given other contents since its `run`, if one has."""
        report = result.reports[-1]
        assert isinstance(report, Finished) and report.change
        change = report.change
        if not change.is_of_a_database or not (sources := self._sources_of(launch, report, change, run)):
            return None
        own_tasks = {without_indices(launch.task), without_indices(result.address)}
        writers = (attempts for key, attempts in self._writers.items() if key[0] in sources or key[0] == ANY_TABLE)
        for attempt in chain.from_iterable(writers):
            is_own = without_indices(attempt[0].task) in own_tasks
            if not is_own and (table := self._table_changed_by(attempt, sources, change, run)):
                return f"it derives rows from the table {table}, to which `{attempt[0].task}` has given other contents"
        for later, attempt in self._attempts_after(run):
            is_own = later.file == run.file and without_indices(attempt[0].task) in own_tasks
            if not is_own and (table := self._table_changed_by(attempt, sources, change, run)):
                return f"it derives rows from the table {table}, to which run {later.run} has given other contents"
        return None

    def _attempts_after(self, run: RunResults) -> Iterator[tuple[RunResults, _Attempt]]:
        """Yields the attempts that really ran since, except for the other rows of an unchanged `--cases` table."""
        for later in self._earlier_runs.of_any_file_after(run):
            if not self._earlier_runs.are_different_rows(later, run):
                yield from ((later, attempt) for attempt in later.side_effect_attempts if not attempt[1].is_reused)

    def _sources_of(self, launch: Launch, report: Finished, change: Change, run: RunResults) -> set[str]:
        """Returns the other tables that a change reads, and those from which its run has filled them in turn."""
        sources = set(change.works_on or self._tables_read_by(launch, report)).difference(change.filled)
        unvisited = list(sources)
        while unvisited:
            known = self._tables_of(run).get(unvisited.pop(), _TableInRun())
            further = known.sources.difference(sources, change.filled)
            sources |= further
            unvisited += further
        return sources

    def _tables_read_by(self, launch: Launch, report: Finished) -> set[str]:
        """Searches the text of a task whose inputs may select its rows, since its report lists no tables then."""
        scripts = [key for key in report.used_digests if key.lower().endswith(_ENDINGS_WITH_SQL)]
        operation = (launch.kind, launch.text, launch.here, *launch.arguments, *scripts)
        if operation not in self._read_by_operation:
            texts = [launch.text, *launch.arguments, *filter(None, map(small_text, scripts))]
            if launch.kind == "python":
                texts += texts_used_by(self._code.code_of(launch.text, launch.here))
            self._read_by_operation[operation] = SqlText(statements_of(launch, texts)).read
        return self._read_by_operation[operation]

    def _table_changed_by(self, attempt: _Attempt, sources: set[str], change: Change, run: RunResults) -> str | None:
        other = attempt[1].change
        if not (other and other.is_of_a_database and other.may_share_a_database(change)):
            return None
        for table in sorted(other.tables & {*sources, ANY_TABLE}):
            known = self._tables_of(run).get(table, _TableInRun())
            if known.contents and not other.filled and other.request in self._idle_requests_of(run):
                continue  # it only makes room for a load, and found nothing to delete in that run
            # Rows that are only added to a table leave alone those that an input selects.
            is_replaced = known.is_cleared or table in other.cleared or other.overwrites in known.settings
            if (change.works_on or is_replaced) and self._contents_of(attempt, table) not in known.contents:
                return min(sources) if table == ANY_TABLE else table
        return None

    def _tables_of(self, run: RunResults) -> dict[str, _TableInRun]:
        key = run.run, len(run.side_effect_attempts)  # the run may still be going
        if key not in self._tables_of_runs:
            tables = self._tables_of_runs[key] = {}
            for launch, report in run.side_effect_attempts:
                if (change := report.change) is None:
                    continue
                for name in change.tables:
                    table = tables.setdefault(name, _TableInRun())
                    table.contents.add(self._contents_of((launch, report), name))
                    table.settings.update(filter(None, [change.overwrites]))
                    table.sources.update(change.works_on if name in change.filled else ())
                    table.is_cleared |= name in change.cleared
        return self._tables_of_runs[key]

    def _contents_of(self, attempt: _Attempt, table: str) -> _Contents:
        """Returns the digest of the table's rows if that is known, and otherwise all that they were made from."""
        launch, report = attempt
        assert report.change
        if digest := report.change.rebuilt_digests.get(table):
            return (digest,)
        return identity_of_change(report), *map(self._places.place_of, files_by_content(launch))


def _idle_requests_of(run: RunResults) -> set[str]:
    return {request_of(launch) for launch, report in run.side_effect_attempts if not report.change}
