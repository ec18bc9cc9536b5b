"""Writes one run's history. Only the holder of the run's lock may."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import Table, select
from sqlalchemy.exc import SQLAlchemyError

from wfexec import wire
from wfexec.kernel.messages import FREQUENT_EVENTS, Event, Input, Keep
from wfexec.store import schema
from wfexec.store.record import Record
from wfsl.values import Values

_ROWS_AT_ONCE = 5_000
_STATE_SETTERS = ("end", "pause", "resume")
_FREQUENT = frozenset(FREQUENT_EVENTS)


class Journal:
    def __init__(self, record: Record) -> None:
        self._record, self.seq = record, record.latest_seq()
        with record.database.explained():
            self._connection = connection = record.database.connect()
        # Compiled once, since a chain of quick tasks commits thousands of times a second.
        tables = schema.events, schema.notes, schema.calls
        self._inserts = {table: str(table.insert().compile(connection)) for table in tables}
        self._taken: list[int] = []

    def commit(self, events: Iterable[Event], calls: Iterable[tuple[Keep, str | None]] = ()) -> None:
        """All or nothing, and on disk when this returns. Gives each event its `seq`. A call may have a checkpoint."""
        record, rows, notes = self._record, list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        number, write = record.number, record.portable.write
        with record.database.explained():
            for event in events:
                event.seq = self.seq = self.seq + 1
                data = write(event.data) if event.data else None
                rows.append(
                    (
                        number,
                        event.seq,
                        event.time,
                        event.kind,
                        event.task,
                        event.state,
                        event.phase,
                        event.activation,
                        data,
                    )
                )
                if event.kind not in _FREQUENT:
                    notes.append((number, event.kind, event.seq))
                    if event.kind in _STATE_SETTERS:
                        self._connection.execute(
                            schema.runs.update().where(schema.runs.c.number == number), {"state": event.state}
                        )
                if len(rows) >= _ROWS_AT_ONCE:
                    self._flush(schema.events, rows)
            self._flush(schema.events, rows)
            self._flush(schema.notes, notes)
            for call, checkpoint in calls:
                self._keep(call, checkpoint)
            if self._taken:
                self._connection.execute(schema.requests.delete().where(schema.requests.c.number.in_(self._taken)))
                self._taken = []
            self._connection.commit()

    def save_snapshot(self, kernel: Values | None) -> None:
        """Of the kernel as all that has been committed leaves it. It replaces the one before."""
        record, table = self._record, schema.snapshots
        row = {"run": record.number, "seq": self.seq, "endings": json.dumps(record.endings())}
        with record.database.explained():
            self._connection.execute(table.delete().where(table.c.run == record.number))
            self._connection.execute(table.insert(), row | {"kernel": kernel and record.portable.write(kernel)})
            self._connection.commit()

    def take_requests(self) -> list[Input]:
        """They go from the store with the next commit, which should journal them."""
        record, requests = self._record, schema.requests.c
        query = select(requests.number, requests.input).where(requests.run == record.number).order_by(requests.number)
        with record.database.explained():
            rows = [row for row in self._connection.execute(query) if row.number not in self._taken]
            self._connection.rollback()
        self._taken += (row.number for row in rows)
        return [wire.from_json(record.portable.read(row.input)) for row in rows]

    def close(self) -> None:
        with suppress(SQLAlchemyError):  # what is wrong with it has been told already
            self._connection.close()

    def _keep(self, call: Keep, checkpoint: str | None) -> None:
        run, write, table = self._record.number, self._record.portable.write, schema.checkpoints
        self._flush(
            schema.calls, [(run, call.actor, call.number, write({"inputs": call.inputs, "outputs": call.outputs}))]
        )
        if checkpoint is not None:
            self._connection.execute(table.delete().where(table.c.run == run, table.c.actor == call.actor))
            state = self._record.portable.relative(checkpoint)
            self._connection.execute(
                table.insert(), {"run": run, "actor": call.actor, "number": call.number, "state": state}
            )

    def _flush(self, table: Table, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            self._connection.exec_driver_sql(self._inserts[table], rows)
            rows.clear()
