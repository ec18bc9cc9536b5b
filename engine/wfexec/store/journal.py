"""Writes one run's history. Only the holder of the run's lock may."""

import json
from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, func, select

from wfexec.kernel import wire
from wfexec.kernel.messages import FREQUENT_EVENTS, Event, Finished, Input, StoreCall
from wfexec.store import task_paths
from wfexec.store.direct import DirectConnection, Row, Write
from wfexec.store.record import Record
from wfexec.store.schema import calls, changes, checkpoints, events, notes, requests, runs, snapshots
from wfsl.values import Values

_STATE_SETTERS = ("end", "pause", "resume")
_FREQUENT = frozenset(FREQUENT_EVENTS)

_RUN = bindparam("of_run", type_=runs.c.number.type)
_ADD_EVENT, _ADD_NOTE, _ADD_CALL = events.insert(), notes.insert(), calls.insert()
_ADD_CHECKPOINT, _ADD_SNAPSHOT = checkpoints.insert(), snapshots.insert()
_ADD_CHANGE = changes.insert()
_DROP_CHECKPOINT = checkpoints.delete().where(checkpoints.c.run == _RUN, checkpoints.c.actor == bindparam("actor"))
_DROP_SNAPSHOT = snapshots.delete().where(snapshots.c.run == _RUN)
_DROP_REQUEST = requests.delete().where(requests.c.number == bindparam("number"))
_SET_STATE = runs.update().values(state=bindparam("state")).where(runs.c.number == _RUN)
_REQUESTS = select(requests.c.number, requests.c.input).where(requests.c.run == _RUN).order_by(requests.c.number)
_LATEST_SEQ = select(func.max(events.c.seq)).where(events.c.run == _RUN)


class Journal:
    """After `StoreTrouble`, a commit or a look at the requests may be made again, with the same arguments."""

    def __init__(self, record: Record) -> None:
        self._record, self.seq = record, record.latest_seq()
        self._connection = DirectConnection(record.database)
        self._is_in_doubt = False  # the last commit failed, perhaps only after the store had made it
        self._taken: list[int] = []

    def commit(
        self, events: list[Event], calls: Iterable[tuple[StoreCall, str | None]] = (), changers: Sequence[Finished] = ()
    ) -> None:
        """All or nothing, and on disk when this returns. Gives each event its `seq`.

        A call may have a checkpoint. The `changers` are the reports among the events that tell of a change.
        """
        run = self._record.number
        for seq, event in enumerate(events, start=self.seq + 1):
            event.seq = seq
        writes: list[Write] = [(_ADD_EVENT, map(self._row_of_event, events))]
        if noted := [event for event in events if event.kind not in _FREQUENT]:
            writes.append((_ADD_NOTE, [(run, event.kind, event.seq) for event in noted]))
            writes += [(_SET_STATE, [(event.state, run)]) for event in noted if event.kind in _STATE_SETTERS]
        for call, checkpoint in calls:
            writes += self._keeping(call, checkpoint)
        if changers:
            writes.append((_ADD_CHANGE, [self._row_of_change(report) for report in changers]))
        if self._taken:
            writes.append((_DROP_REQUEST, [(number,) for number in self._taken]))
        if not (self._is_in_doubt and self._connection.fetch(_LATEST_SEQ, (run,))[0][0] == self.seq + len(events)):
            self._is_in_doubt = True
            self._connection.commit(writes)
        self._is_in_doubt = False
        self._taken = []
        self.seq += len(events)

    def save_snapshot(self, kernel: Values | None) -> None:
        """Of the kernel as all that has been committed leaves it. It replaces the one before."""
        record = self._record
        endings = {task_paths.packed(task): states for task, states in record.endings().items()}
        row = record.number, self.seq, json.dumps(endings), kernel and record.portable.write(kernel)
        self._connection.commit([(_DROP_SNAPSHOT, [(record.number,)]), (_ADD_SNAPSHOT, [row])])

    def take_requests(self) -> list[Input]:
        """They go from the store with the next commit, which should journal them."""
        waiting = self._connection.fetch(_REQUESTS, (self._record.number,))
        new = {number: text for number, text in waiting if number not in self._taken}
        self._taken += new
        return [wire.from_json(self._record.portable.read(text)) for text in new.values()]

    def close(self) -> None:
        self._connection.close()

    def _row_of_event(self, event: Event) -> Row:
        record, task, data = self._record, event.task, event.data
        if task:
            task = task_paths.packed(task)
            data = task_paths.with_paths(data, task_paths.packed)
        text = record.portable.write_event(data) if data else None
        return record.number, event.seq, event.time, event.kind, task, event.state, event.phase, event.activation, text

    def _row_of_change(self, report: Finished) -> tuple[int, str, str | None]:
        assert report.change
        made = [] if report.is_reused else report.change.new_databases
        return self._record.number, report.change.request, self._record.portable.write(made) if made else None

    def _keeping(self, call: StoreCall, checkpoint: str | None) -> list[Write]:
        portable, whose = self._record.portable, (self._record.number, call.actor)
        data = portable.write_event({"inputs": call.inputs, "outputs": call.outputs})
        writes: list[Write] = [(_ADD_CALL, [(*whose, call.number, data)])]
        if checkpoint is not None:
            row = *whose, call.number, portable.relative(checkpoint)
            writes += [(_DROP_CHECKPOINT, [whose]), (_ADD_CHECKPOINT, [row])]
        return writes
