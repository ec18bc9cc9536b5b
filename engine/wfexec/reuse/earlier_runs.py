"""Chooses and reads the runs in which a new one looks for results."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Row, Select, select

from wfexec.dependencies.changes import request_of
from wfexec.kernel.messages import Launch
from wfexec.reuse.results import RunResults
from wfexec.store import schema
from wfexec.store.record import Record
from wfsl.values import Values

_MOST_EQUAL = 50
_MOST = 10  # of the runs that are most like it, and again of the latest
_CHANGES = schema.changes.c


def runs_to_reuse(records: list[Record], workflow: str, inputs: Values) -> list[Record]:
    """Takes all the file's runs, oldest first. Those whose inputs are most alike come first, and then the latest."""
    if not records:
        return []
    with records[0].database.transaction() as connection:
        query = select(schema.setups.c.run, schema.setups.c.inputs).where(schema.setups.c.run >= records[0].number)
        stored = {row.run: row.inputs for row in connection.execute(query)}
    given = {record: record.portable.read(stored.get(record.number, "{}")) for record in records}
    shared = {record: [name for name in inputs if one.get(name) == inputs[name]] for record, one in given.items()}
    holders = Counter(name for names in shared.values() for name in names)

    def likeness(record: Record) -> tuple[bool, bool, float, int]:
        """A value that few runs share, such as an order's number, says more than one that all of them have."""
        weight = sum(1 / holders[name] for name in shared[record])
        return record.workflow == workflow, given[record] == inputs, weight, record.number

    ranked = sorted(records, key=likeness, reverse=True)
    # A table may have many equal rows, each of which needs its own earlier run.
    equal = sum(given[record] == inputs for record in ranked[:_MOST_EQUAL])
    return list(dict.fromkeys([*ranked[: max(_MOST, equal)], *reversed(records[-_MOST:])]))


class EarlierRuns:
    """The runs before one run of a file. Each is read only if those before it lack something."""

    def __init__(self, record: Record, likely: list[str], runs: list[Record], asked_at: float) -> None:
        """Results are sought in the `likely` runs, and changes in all `runs`.

        A run that began after this one was `asked_at` is another row of the same table, and so another request.
        """
        self._record = record
        self._by_number = {one.number: one for one in runs if one.number < record.number}
        by_id = {one.id: one for one in self._by_number.values()}
        self._searched = [by_id[run] for run in likely if run in by_id]
        self._other_rows = {one.id for one in by_id.values() if one.started >= asked_at}
        self._results_of = cache(_results_of)

    def __bool__(self) -> bool:
        return bool(self._searched)

    def __iter__(self) -> Iterator[RunResults]:
        """The likeliest comes first."""
        return map(self._results_of, self._searched)

    def is_another_row(self, run: RunResults) -> bool:
        return run.run in self._other_rows

    def other_rows(self) -> Iterator[RunResults]:
        return (self._results_of(record) for record in self._searched if record.id in self._other_rows)

    def latest_after(self, run: RunResults) -> Iterator[RunResults]:
        """Gives the runs that came after that one, the latest first."""
        later = [record for record in self._searched if record.number > run.number]
        return map(self._results_of, sorted(later, key=lambda record: -record.number))

    def include_makers_of(self, launch: Launch) -> Iterator[RunResults]:
        """Adds the runs that made a change for this request to those that are searched.

        Gives them, except for the other rows of this run's table.
        """
        if not self._has_changes:
            return iter(())
        query = select(_CHANGES.run).where(_CHANGES.request == request_of(launch)).distinct()
        makers = [self._by_number[row.run] for row in self._rows(query) if row.run in self._by_number][:_MOST]
        self._searched += [record for record in makers if record not in self._searched]
        return (self._results_of(record) for record in makers if record.id not in self._other_rows)

    def maker_of_database(self, path: str) -> Record | None:
        """Gives the latest run that found this file missing."""
        return self._makers_of_databases.get(path)

    @cached_property
    def _has_changes(self) -> bool:
        with self._record.database.transaction() as connection:
            return connection.execute(select(_CHANGES.run).limit(1)).first() is not None

    @cached_property
    def _makers_of_databases(self) -> dict[str, Record]:
        makers: dict[str, Record] = {}
        for row in self._rows(select(_CHANGES.run, _CHANGES.new_databases).where(_CHANGES.new_databases.is_not(None))):
            if record := self._by_number.get(row.run):
                for path in record.portable.read(row.new_databases):
                    makers.setdefault(path, record)
        return makers

    def _rows(self, query: Select[Any]) -> Sequence[Row[Any]]:
        """Those of the latest run come first."""
        with self._record.database.transaction() as connection:
            return connection.execute(query.order_by(_CHANGES.run.desc())).all()


def _results_of(record: Record) -> RunResults:
    results = RunResults.replayed(record)
    results.close()
    return results
