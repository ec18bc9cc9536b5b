"""Chooses the runs in which a new one looks for results."""

from sqlalchemy import select

from wfexec.store import schema
from wfexec.store.record import Record
from wfsl.values import Values

_MOST_EQUAL = 50
_MOST = 10  # of the runs that are most like it, and again of the latest


def runs_to_reuse(records: list[Record], workflow: str, inputs: Values) -> list[Record]:
    """Takes all the file's runs, oldest first. Those that share the most inputs come first, and then the latest."""
    if not records:
        return []
    with records[0].database.transaction() as connection:
        query = select(schema.setups.c.run, schema.setups.c.inputs).where(schema.setups.c.run >= records[0].number)
        stored = {row.run: row.inputs for row in connection.execute(query)}

    def likeness(record: Record) -> tuple[bool, int, int]:
        given = record.portable.read(stored.get(record.number, "{}"))
        differences = sum(given.get(name) != inputs.get(name) for name in {*given, *inputs})
        return record.workflow == workflow, -differences, record.number

    ranked = sorted(((likeness(record), record) for record in records), key=lambda pair: pair[0], reverse=True)
    # A table may have many equal rows, each of which needs its own earlier run.
    equal = sum(differences == 0 for (_, differences, _), _ in ranked[:_MOST_EQUAL])
    most_alike = [record for _, record in ranked[: max(_MOST, equal)]]
    return list(dict.fromkeys([*most_alike, *reversed(records[-_MOST:])]))
