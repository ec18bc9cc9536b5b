"""Reads one run from the store, and leaves requests for its engine. Any process may do either."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from wfexec.kernel import wire
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import FREQUENT_EVENTS, Event, Input, Phase, SetOptions, StandIn
from wfexec.store import schema, task_paths
from wfexec.store.database import Database
from wfexec.store.locks import Lock
from wfexec.store.portable_json import PortableJson
from wfsl import tagged_json
from wfsl.values import Values

_OPENING_EVENTS = 20  # the first inputs are among these, so that no search for them reads a long journal
ENDED = ("done", "failed", "cancelled")
_PAGE = 5_000  # events
_EVENTS = schema.events.c
_NOTES = schema.notes.c
_SNAPSHOTS = schema.snapshots.c


@dataclass(frozen=True, slots=True)
class RunSetup:
    """The text, inputs and options with which a run began."""

    sources: dict[Path, str]
    inputs: Values
    seed: int
    jobs: int
    site: str
    reuses: list[str] | None = None  # the ids of the runs whose results it may reuse


class StoredRun:
    def __init__(
        self, database: Database, file: Path, number: int, id: str, workflow: str, started: float, folder: str
    ) -> None:
        self.database = database
        self.file = file
        self.number = number
        self.id = id
        self.workflow = workflow
        self.started = started
        self.folder = database.runs_folder / folder
        self.portable = PortableJson(file.parent, self.folder / "values")

    def write_setup(self, connection: Connection, setup: RunSetup) -> None:
        sources = [[os.path.relpath(path, self.file.parent), text] for path, text in setup.sources.items()]
        row = {
            "run": self.number,
            "seed": str(setup.seed),
            "jobs": setup.jobs,
            "site": setup.site,
            "inputs": self.portable.write(setup.inputs),
            "sources": json.dumps(sources),
            "reuses": None if setup.reuses is None else json.dumps(setup.reuses),
        }
        connection.execute(schema.setups.insert(), row)

    def setup(self) -> RunSetup:
        (row,) = self.database.fetch_rows(select(schema.setups).where(schema.setups.c.run == self.number))
        (_, main_text), *imported = json.loads(row.sources)  # the main file may have had another name then
        sources = {self.file: main_text}
        for name, text in imported:
            sources.setdefault(Path(os.path.realpath(self.file.parent / name)), text)
        return RunSetup(
            sources, self.portable.read(row.inputs), int(row.seed), row.jobs, row.site, json.loads(row.reuses or "null")
        )

    def stand_in(self) -> StandIn:
        """Returns the run's choice of stand-ins and speed."""
        return next((message for message in self.first_inputs() if isinstance(message, StandIn)), StandIn([]))

    def options(self) -> SetOptions:
        return next((message for message in self.first_inputs() if isinstance(message, SetOptions)), SetOptions())

    def first_inputs(self) -> list[Input]:
        """Returns the inputs that may give stand-ins, options and a policy, which come before all others."""
        first = self.pending_requests()[:3]  # read first, since an engine may move them to the events at any moment
        opening = self.event_page(0, 4, _EVENTS.kind == "input", _EVENTS.seq <= _OPENING_EVENTS)
        return first + [wire.from_json(event.data) for event in opening]

    def lock(self) -> Lock:
        return self.database.engine_lock(self.folder)

    def has_engine(self) -> bool:
        with self.database.translating_errors():
            return self.database.has_engine(self.folder)

    def state(self) -> str:
        """Returns the run's state, which is `interrupted` if it is stored as running but has no engine."""
        stored = self.stored_state()
        if stored != "running" or self.has_engine():
            return stored
        stored = self.stored_state()  # the engine may have ended properly between the two questions
        return "interrupted" if stored == "running" else stored

    def events(
        self, after: int = 0, kinds: Sequence[str] = (), task: str | None = None, truncate_values: bool = False
    ) -> Iterator[Event]:
        """Yields the run's events in order. A `task` selects its own events and those of the tasks inside it.

        With `truncate_values`, only the start of each big value is read.
        """
        query = select(schema.events)
        keys = _EVENTS
        if kinds and set(kinds).isdisjoint(FREQUENT_EVENTS):
            # An outer join fixes the order of its tables. Left to choose, SQLite reads the whole journal.
            noted = schema.notes.outerjoin(schema.events, (_EVENTS.run == _NOTES.run) & (_EVENTS.seq == _NOTES.seq))
            query = query.select_from(noted)
            keys = _NOTES
        if kinds:
            query = query.where(keys.kind.in_(kinds))
        if task is not None:
            start = task_paths.plain_start_of(task)
            query = query.where(func.substr(_EVENTS.task, 1, len(start)) == start)
        query = query.where(keys.run == self.number).order_by(keys.seq).limit(_PAGE)
        while page := self.database.fetch_rows(query.where(keys.seq > after)):
            for row in page:
                if task is None or f"{task_paths.unpacked(row.task)}/".startswith(f"{task}/"):
                    yield self.event_from_row(row, truncate_values)
            if len(page) < _PAGE:
                return
            after = page[-1].seq

    def event_page(self, after: int, limit: int | None, *conditions: ColumnElement[bool]) -> list[Event]:
        """Returns up to `limit` events whose `seq` is greater than `after`."""
        query = select(schema.events).where(_EVENTS.run == self.number, _EVENTS.seq > after, *conditions)
        return [self.event_from_row(row) for row in self.database.fetch_rows(query.order_by(_EVENTS.seq).limit(limit))]

    def event_from_row(self, row: Sequence[Any], truncate_values: bool = False) -> Event:
        """Decodes a row of `events`. The kernel's inputs keep their exact values, and other events get plain ones."""
        _, seq, time, kind, task, state, phase, activation, text = row
        loads = tagged_json.loads if kind in ("input", "held") else tagged_json.loads_plain
        data = self.portable.read(text, loads, truncate_values) if text else {}
        if task:
            task = task_paths.unpacked(task)
            data = task_paths.with_paths(data, task_paths.unpacked)
        return Event(time, kind, task, state, phase, activation, data, seq)

    def latest_event(self, kinds: Sequence[str]) -> Event | None:
        """Returns the latest event of these kinds, none of which may be frequent."""
        seq = self.database.fetch_value(
            select(func.max(_NOTES.seq)).where(_NOTES.run == self.number, _NOTES.kind.in_(kinds))
        )
        return next(iter(self.event_page(seq - 1, 1)), None) if seq else None

    def latest_seq(self) -> int:
        return self.database.fetch_value(select(func.max(_EVENTS.seq)).where(_EVENTS.run == self.number)) or 0

    def time_of_latest_event(self) -> float:
        """Returns when the run last did anything, in seconds since 1970."""
        return self.started + sum(event.time for event in self.event_page(self.latest_seq() - 1, 1))

    def final_state_counts(self) -> dict[str, dict[str, int]]:
        """Counts the activations of each task by their final state.

        Tasks are in the order in which they first ended.
        """
        with self.database.transaction() as connection:
            saved = connection.execute(
                select(_SNAPSHOTS.seq, _SNAPSHOTS.endings).where(_SNAPSHOTS.run == self.number)
            ).first()
            stored: dict[str, dict[str, int]] = json.loads(saved.endings) if saved else {}
            counts = {task_paths.unpacked(task): states for task, states in stored.items()}
            is_counted = ((_EVENTS.kind == "state") & _EVENTS.phase.in_(Phase.FINAL)) | (_EVENTS.kind == "again")
            query = select(_EVENTS.task, _EVENTS.state, _EVENTS.kind, func.count())
            query = query.where(_EVENTS.run == self.number, _EVENTS.seq > (saved.seq if saved else 0), is_counted)
            query = query.group_by(_EVENTS.task, _EVENTS.state, _EVENTS.kind).order_by(func.min(_EVENTS.seq))
            for task, state, kind, count in connection.execute(query):
                states = counts.setdefault(task_paths.unpacked(task), {})
                states[state] = states.get(state, 0) + (-count if kind == "again" else count)
        nonzero = {task: {state: count for state, count in states.items() if count} for task, states in counts.items()}
        return {task: states for task, states in nonzero.items() if states}

    def snapshot_seq(self) -> int:
        return self.database.fetch_value(select(_SNAPSHOTS.seq).where(_SNAPSHOTS.run == self.number)) or 0

    def snapshot(self) -> tuple[int, Values] | None:
        """Returns the `seq` of the last event that the latest snapshot covers, and that snapshot of the kernel."""
        rows = self.database.fetch_rows(select(_SNAPSHOTS.seq, _SNAPSHOTS.kernel).where(_SNAPSHOTS.run == self.number))
        return next(((row.seq, self.portable.read(row.kernel)) for row in rows if row.kernel), None)

    def write_history(self, launch: Launch, uses_checkpoint: bool) -> str:
        """Writes the file from which a stateful task's object is rebuilt: its last checkpoint, and each call since."""
        calls = schema.calls.c
        saved = schema.checkpoints.c
        path = Path(launch.folder, ".history")
        with self.database.transaction() as connection:
            path.parent.mkdir(exist_ok=True)
            query = select(saved.number, saved.state).where(saved.run == self.number, saved.actor == launch.actor)
            checkpoint = connection.execute(query).first() if uses_checkpoint else None
            is_later = (
                (calls.run == self.number)
                & (calls.actor == launch.actor)
                & (calls.number > (checkpoint.number if checkpoint else 0))
            )
            later = select(calls.number, calls.data).where(is_later).order_by(calls.number)
            with path.open("w", encoding="ascii") as file:
                if checkpoint:
                    print(
                        json.dumps(
                            {"number": checkpoint.number, "checkpoint": self.portable.absolute(checkpoint.state)}
                        ),
                        file=file,
                    )
                for number, data in connection.execute(later.execution_options(yield_per=_PAGE)):
                    print(tagged_json.dumps({"number": number} | self.portable.read(data)), file=file)
        return str(path)

    def add_request(self, message: Input) -> None:
        """Leaves an input in the store, for the run's engine to process."""
        with self.database.transaction() as connection:
            self.write_requests(connection, [message])

    def write_requests(self, connection: Connection, messages: Sequence[Input]) -> None:
        for message in messages:
            row = {"run": self.number, "input": self.portable.write(wire.to_json(message))}
            connection.execute(schema.requests.insert(), row)

    def withdraw_request(self, message: Input) -> bool:
        """Removes a request, and returns False if an engine has processed it already."""
        table = schema.requests.c
        is_this_request = (table.run == self.number) & (table.input == self.portable.write(wire.to_json(message)))
        return self.database.execute(schema.requests.delete().where(is_this_request)) > 0

    def pending_requests(self) -> list[Input]:
        """Returns the requests that no engine has processed yet."""
        table = schema.requests.c
        rows = self.database.fetch_rows(select(table.input).where(table.run == self.number).order_by(table.number))
        return [wire.from_json(self.portable.read(row.input)) for row in rows]

    def stored_state(self) -> str:
        """Returns the state as the store has it, which stays `running` if the engine is killed."""
        return str(self.database.fetch_value(select(schema.runs.c.state).where(schema.runs.c.number == self.number)))
