"""Chooses the runs in which a new one looks for results."""

from collections import Counter

from sqlalchemy import select

from wfexec.store import schema
from wfexec.store.record import Record
from wfsl.values import Values

_MOST_EQUAL = 50
_MOST = 10  # of the runs that are most like it, and again of the latest
_PAGE = 500  # runs in one query
_BEFORE_REQUEST = '"change":{"request":"'  # as a report is journalled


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


class ChangeIndex:
    """Where in all of a file's runs each change was made, so that none is missed for its run's inputs."""

    def __init__(self, records: list[Record]) -> None:
        self.runs_by_request: dict[str, list[Record]] = {}  # the latest come first
        self.makers_of_databases: dict[str, Record] = {}  # by file, the latest run that found it missing
        by_number, events = {record.number: record for record in records}, schema.events.c
        for page in (records[start : start + _PAGE] for start in range(0, len(records), _PAGE)):
            query = select(events.run, events.data).where(events.run.in_([record.number for record in page]))
            query = query.where(events.kind == "input", events.data.contains(_BEFORE_REQUEST)).order_by(events.run)
            with page[0].database.transaction() as connection:
                for number, data in connection.execute(query):
                    self._add(by_number[number], data)

    def _add(self, record: Record, report: str) -> None:
        request = report.partition(_BEFORE_REQUEST)[2].partition('"')[0]
        self.runs_by_request[request] = [record, *self.runs_by_request.get(request, ())][:_MOST]
        if '"new_databases"' in report and '"is_reused":true' not in report:
            files = record.portable.read(report)["change"].get("new_databases", ())
            self.makers_of_databases |= dict.fromkeys(files, record)
