"""Writes one run's history. Only the holder of the run's lock may."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import select

from wfexec import wire
from wfexec.kernel.messages import Event, Input
from wfexec.store import schema
from wfexec.store.record import Record

_ROWS_AT_ONCE = 5_000
_STATE_SETTERS = ("end", "pause", "resume")


class Journal:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._rows: list[tuple[Any, ...]] = []
        with record.database.explained():
            self._connection = connection = record.database.connect()
        self._seq = record.latest_seq()
        # Compiled once, since a chain of quick tasks commits thousands of times a second.
        self._insert = str(schema.events.insert().compile(connection))

    def commit(self, events: Iterable[Event]) -> None:
        """All or nothing, and on disk when this returns. Gives each event its `seq`."""
        record, rows = self._record, self._rows
        number, write = record.number, record.portable.write
        with record.database.explained():
            for event in events:
                event.seq = self._seq = self._seq + 1
                data = write(event.data) if event.data else None
                subject = event.task, event.state, event.phase, event.activation
                rows.append((number, event.seq, event.time, event.kind, *subject, data))
                if event.kind in _STATE_SETTERS:
                    self._connection.execute(
                        schema.runs.update().where(schema.runs.c.number == number), {"state": event.state}
                    )
                if len(rows) >= _ROWS_AT_ONCE:
                    self._flush()
            self._flush()
            self._connection.commit()

    def take_requests(self) -> list[Input]:
        """They are gone from the store once the next commit, which should journal them, is through."""
        record, requests = self._record, schema.requests.c
        query = select(requests.number, requests.input).where(requests.run == record.number).order_by(requests.number)
        with record.database.explained():
            if rows := self._connection.execute(query).all():
                are_taken = (requests.run == record.number) & (requests.number <= rows[-1].number)
                self._connection.execute(schema.requests.delete().where(are_taken))
        return [wire.from_json(record.portable.read(row.input)) for row in rows]

    def close(self) -> None:
        self._connection.close()

    def _flush(self) -> None:
        if self._rows:
            self._connection.exec_driver_sql(self._insert, self._rows)
            self._rows.clear()
