"""Chooses and reads the earlier runs in which a new run looks for results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Row, Select, select

from wfexec.dependencies.changes import request_of
from wfexec.errors import Refusal
from wfexec.kernel.launch import Launch
from wfexec.reuse.playback import origin_of
from wfexec.reuse.results import EarlierResult, RunResults
from wfexec.store import schema
from wfexec.store.file_names import file_named, stored_name
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import InvalidWorkflow
from wfsl.values import Values

_MOST_EQUAL = 50  # the limit for runs whose inputs are equal
_MOST_RUNS = 10  # the limit for the most similar runs, and also for the latest ones
_CHANGES = schema.changes.c


def runs_to_reuse(records: list[StoredRun], workflow: str, inputs: Values) -> list[StoredRun]:
    """Chooses among a file's runs, given oldest first.

    It returns those with the most similar inputs, then the latest.
    """
    if not records:
        return []
    with records[0].database.transaction() as connection:
        query = select(schema.setups.c.run, schema.setups.c.inputs).where(schema.setups.c.run >= records[0].number)
        stored = {row.run: row.inputs for row in connection.execute(query)}
    given = {record: record.portable.read(stored.get(record.number, "{}")) for record in records}
    shared = {record: [name for name in inputs if values.get(name) == inputs[name]] for record, values in given.items()}
    share_counts = Counter(name for names in shared.values() for name in names)

    def similarity(record: StoredRun) -> tuple[bool, bool, float, int]:
        """Returns a sort key. A value that few runs share, such as an order number, weighs more than a common one."""
        weight = sum(1 / share_counts[name] for name in shared[record])
        return record.workflow == workflow, given[record] == inputs, weight, record.number

    ranked = sorted(records, key=similarity, reverse=True)
    # A table may have many equal rows, each of which needs its own earlier run.
    equal = sum(given[record] == inputs for record in ranked[:_MOST_EQUAL])
    return list(dict.fromkeys([*ranked[: max(_MOST_RUNS, equal)], *reversed(records[-_MOST_RUNS:])]))


class EarlierRuns:
    """The runs of a file that came before one run, or go on beside it.

    Each is read from the store only when the search gets to it.
    """

    def __init__(
        self,
        record: StoredRun,
        likely: list[str],
        runs: list[StoredRun],
        table: Sequence[Values],
        follows_others: bool = True,
    ) -> None:
        """Prepares to search the `likely` runs for results, and all `runs` for changes.

        If the run is one of `--cases`, the `table` holds the inputs of all the rows.
        """
        self._table = table
        self._record = record
        self._by_number = {other.number: other for other in runs if other.number != record.number}
        self._by_id = by_id = {other.id: other for other in self._by_number.values()}
        later = [other for other in runs if other.number > record.number]  # if this one is being resumed
        self._searched = [by_id[run] for run in likely if run in by_id] + later[::-1][:_MOST_RUNS]
        self._options_of = cache(lambda run: run.options())
        self._results: dict[StoredRun, RunResults] = {}
        self._requests_of = cache(self._requests_noted_by)
        self._has_seen_changes: bool | None = None
        self._follows_others = follows_others
        self._newest_number = max((other.number for other in runs), default=0)
        # The numbers of the other runs that were going at the last look.
        self._going = {other.number for other in self._searched if other.stored_state() == "running"}

    def __bool__(self) -> bool:
        return bool(self._searched)

    def __iter__(self) -> Iterator[RunResults]:
        """Yields the results of each searched run, the most similar run first."""
        return map(self._results_of, self._searched)

    def that_may_hold(self, key: str, has_reason: Callable[[], bool]) -> Iterator[RunResults]:
        """Is like iterating, but does not replay a run that never made the request with this key.

        Such a run can only tell why the task runs, so it is skipped once the caller `has_reason`.
        """
        for record in self._searched:
            may_skip = record not in self._results and has_reason()
            if not may_skip or (requests := self._requests_of(record)) is None or key in requests:
                yield self._results_of(record)

    def _requests_noted_by(self, record: StoredRun) -> set[str] | None:
        """Returns the keys of a run's requests. Only a run that reused has noted them, and a change may have two."""
        query = select(_CHANGES.run).where(_CHANGES.run == record.number).limit(1)
        if record.setup().reuses is None or self._rows(query):
            return None
        return {note.data["print"] for note in record.events(kinds=["reuse"])}

    def _results_of(self, record: StoredRun) -> RunResults:
        if record not in self._results:
            results = RunResults.replayed(record)
            results.follow_orphans(has_engine=bool(results.jobs_in_flight) and record.has_engine())
            results.keep_unfinished_changes()
            self._results[record] = results
        return self._results[record]

    def catch_up(self) -> list[RunResults]:
        """Takes in what the file's other runs have done since the last call, and returns those that are going."""
        if not self._follows_others:
            return []
        runs = schema.runs.c
        database = self._record.database
        is_new = (runs.state == "running") | (runs.number > self._newest_number) | runs.number.in_(self._going)
        query = select(runs.number, runs.id, runs.workflow, runs.started, runs.folder).where(
            runs.file == stored_name(self._record.file, database), runs.number != self._record.number, is_new
        )
        going: dict[int, RunResults] = {}
        for row in database.fetch_rows(query):
            is_known = row.number in self._by_number
            record = self._by_number.get(row.number) or StoredRun(database, self._record.file, *row)
            has_engine = record.has_engine()
            if (has_engine or row.number in self._going or not is_known) and self._is_readable(record):
                self._search_too(record)
                results = self._results_of(record)
                results.catch_up()
                results.follow_orphans(has_engine)
                results.keep_unfinished_changes()
                going |= {row.number: results} if has_engine or results.jobs_in_flight else {}
            self._newest_number = max(self._newest_number, row.number)
        self._going = set(going)
        self._has_seen_changes = self._has_seen_changes or None
        return list(going.values())

    def _search_too(self, record: StoredRun) -> None:
        self._by_number[record.number] = record
        self._by_id[record.id] = record
        if record not in self._searched:
            self._searched.append(record)

    def is_another_row(self, run: RunResults) -> bool:
        """Tells whether that run is of the same `--cases` table as this one, and so is another request."""
        return run.number in self._by_number and self._is_of_same_table(self._by_number[run.number])

    def _is_of_same_table(self, other: StoredRun) -> bool:
        own_table = self._options_of(self._record).table_id
        return bool(own_table) and self._options_of(other).table_id == own_table

    def has_inputs_of_a_row(self, run: RunResults) -> bool:
        """Tells whether the current `--cases` table has a row with the inputs of that run."""
        return bool(self._table) and self._by_number[run.number].setup().inputs in self._table

    def are_different_rows(self, one: RunResults, other: RunResults) -> bool:
        """Tells whether two runs of this file have the inputs of different rows of the current `--cases` table."""
        if not self._table or one.number not in self._by_number:
            return False
        inputs = [self._by_number[run.number].setup().inputs for run in (one, other)]
        return inputs[0] != inputs[1] and all(row in self._table for row in inputs)

    def belongs_to_another_row(self, result: EarlierResult, run: RunResults) -> bool:
        """Tells whether a change or an answer belongs to another of several equal rows of `--cases`."""
        if self.is_another_row(run):
            return True
        request = without_indices(result.address), result.fingerprint.key
        taken = (other for row in self.other_rows() for other in row.by_request.get(request, ()))
        return any(origin_of(other, "") == origin_of(result, run.run) for other in taken)

    def other_rows(self) -> Iterator[RunResults]:
        return (self._results_of(record) for record in self._searched if self._is_of_same_table(record))

    def latest_after(self, run: RunResults) -> Iterator[RunResults]:
        """Yields the runs that came after that one, the latest first."""
        later = [record for record in self._searched if record.number > run.number]
        return map(self._results_of, sorted(later, key=lambda record: -record.number))

    def of_any_file_after(self, run: RunResults) -> Iterator[RunResults]:
        """Is like `latest_after`, and includes the latest runs of the store's other files that changed something."""
        later = [record for record in (*self._searched, *self._changers_of_other_files) if record.number > run.number]
        return map(self._results_of, sorted(later, key=lambda record: -record.number))

    def include_runs_that_made(self, launch: Launch) -> Iterator[RunResults]:
        """Adds to the search the runs that made a change for this request, and yields them.

        It does not yield the other rows of the current table.
        """
        if not self.has_changes():
            return iter(())
        query = select(_CHANGES.run).where(_CHANGES.request == request_of(launch)).distinct()
        makers = [self._by_number[row.run] for row in self._rows(query) if row.run in self._by_number][:_MOST_RUNS]
        self._searched += [record for record in makers if record not in self._searched]
        for record in makers:
            if record in self._results and self._results[record].unfinished:  # it may have been resumed meanwhile
                self._results[record].catch_up()
        return (self._results_of(record) for record in makers if not self._is_of_same_table(record))

    def run_forced_to_replace(self, result: EarlierResult, run: RunResults) -> str | None:
        """Returns a run that has since been forced to make this very result again."""
        request = without_indices(result.address), result.fingerprint.key
        for record in (record for record in self._searched if self._options_of(record).forced):
            maker = self._by_id.get(origin_of(result, run.run))
            table = self._options_of(record).table_id
            if maker and (maker.number >= record.number or (table and self._options_of(maker).table_id == table)):
                continue
            for newer in self._results_of(record).by_request.get(request, ()):
                is_forced = any(covers(path, newer.address, newer.title) for path in self._options_of(record).forced)
                if is_forced and origin_of(result, run.run) != record.id:
                    return record.id
        return None

    def endings(self) -> dict[int, Values]:
        """Returns the data of the searched runs' `end` events by run number, in the order in which they ended.

        It is empty unless some run has changed a database or a service.
        """
        ends = {run: run.latest_event(["end"]) for run in self._searched} if self.has_changes() else {}
        ended = sorted((run.started + end.time, run.number, end.data) for run, end in ends.items() if end)
        return {number: data for _, number, data in ended}

    def are_of_one_table(self, number: int, run: RunResults) -> bool:
        """Tells whether the run with this number and the other were started together, by one `--cases`."""
        tables = {self._options_of(self._by_number[one]).table_id for one in (number, run.number)}
        return len(tables) == 1 and all(tables)

    def killed_run_with(self, launch: Launch) -> str | None:
        """Returns a run whose engine was killed while a cluster had this job, which may have gone on by itself."""
        killed = (run for run in self._results.values() if run.remote_orphans)
        return next((run.run for run in killed if request_of(launch) in run.remote_orphans), None)

    def creator_of_database(self, path: str) -> StoredRun | None:
        """Returns the latest run that found this database file missing, and created it."""
        return self._creators_of_databases.get(path)

    def has_changes(self) -> bool:
        """Tells whether any run has recorded a change, as of the last look at the other runs."""
        if self._has_seen_changes is None:
            is_asked = bool(self._by_number)  # the store may not exist yet
            self._has_seen_changes = is_asked and bool(self._rows(select(_CHANGES.run).limit(1)))
        return self._has_seen_changes

    @cached_property
    def _changers_of_other_files(self) -> list[StoredRun]:
        database = self._record.database
        runs = schema.runs.c
        query = (
            select(runs.file, runs.number, runs.id, runs.workflow, runs.started, runs.folder)
            .where(runs.file != stored_name(self._record.file, database), runs.number.in_(select(_CHANGES.run)))
            .order_by(runs.number.desc())
            .limit(_MOST_RUNS)
        )
        records = (StoredRun(database, file_named(name, database), *row) for name, *row in database.fetch_rows(query))
        return [record for record in records if self._is_readable(record)]

    def _is_readable(self, record: StoredRun) -> bool:
        """Tells whether another file's run can be replayed, since a fault of that run must not stop this one."""
        try:
            self._results_of(record)
        except (Refusal, InvalidWorkflow):
            return False
        return True

    @cached_property
    def _creators_of_databases(self) -> dict[str, StoredRun]:
        makers: dict[str, StoredRun] = {}
        for row in self._rows(select(_CHANGES.run, _CHANGES.new_databases).where(_CHANGES.new_databases.is_not(None))):
            if record := self._by_number.get(row.run):
                for path in record.portable.read(row.new_databases):
                    makers.setdefault(path, record)
        return makers

    def _rows(self, query: Select[Any]) -> Sequence[Row[Any]]:
        """Returns the rows of a query on the changes, those of the latest run first."""
        with self._record.database.transaction() as connection:
            return connection.execute(query.order_by(_CHANGES.run.desc())).all()
