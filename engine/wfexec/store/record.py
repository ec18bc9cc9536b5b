"""One stored run, as any process may read it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, func, select

from wfexec.kernel import wire
from wfexec.kernel.messages import FREQUENT_EVENTS, Event, Input, Launch, Phase, StandIn
from wfexec.store import schema, task_paths
from wfexec.store.database import Database
from wfexec.store.locks import Lock
from wfexec.store.portable import Portable
from wfsl import tagged_json
from wfsl.values import Values

ENDED = ("done", "failed", "cancelled")
_PAGE = 5_000  # events
_EVENTS, _NOTES, _SNAPSHOTS = schema.events.c, schema.notes.c, schema.snapshots.c


@dataclass(frozen=True, slots=True)
class Setup:
    """All that decides a run, besides what happens in it."""

    sources: dict[Path, str]
    inputs: Values
    seed: int
    jobs: int
    site: str
    reuses: list[str] | None = None  # the runs whose results it may take over


class Record:
    def __init__(
        self, database: Database, file: Path, number: int, id: str, workflow: str, started: float, folder: str
    ) -> None:
        self.database, self.file = database, file
        self.number, self.id, self.workflow, self.started = number, id, workflow, started
        self.folder = database.runs_folder / folder
        self.portable = Portable(file.parent, self.folder / "values")

    def write_setup(self, connection: Connection, setup: Setup) -> None:
        sources = [[os.path.relpath(path, self.file.parent), text] for path, text in setup.sources.items()]
        row = {"run": self.number, "seed": str(setup.seed), "jobs": setup.jobs, "site": setup.site}
        row |= {"inputs": self.portable.write(setup.inputs), "sources": json.dumps(sources)}
        row |= {"reuses": None if setup.reuses is None else json.dumps(setup.reuses)}
        connection.execute(schema.setups.insert(), row)

    def setup(self) -> Setup:
        with self.database.transaction() as connection:
            row = connection.execute(select(schema.setups).where(schema.setups.c.run == self.number)).one()
        (_, main_text), *imported = json.loads(row.sources)  # the main file may have had another name then
        sources = {self.file: main_text}
        for name, text in imported:
            sources.setdefault(Path(os.path.realpath(self.file.parent / name)), text)
        return Setup(
            sources, self.portable.read(row.inputs), int(row.seed), row.jobs, row.site, json.loads(row.reuses or "null")
        )

    def stand_in(self) -> StandIn:
        """What of it is not real. That is its first input, unless a policy was revised before an engine took it up."""
        first = self.requests()[:1]  # before the events, among which it goes next
        first += [wire.from_json(event.data) for event in self.page(0, 2, _EVENTS.kind == "input")]
        return next((message for message in first if isinstance(message, StandIn)), StandIn([]))

    def lock(self) -> Lock:
        return self.database.engine_lock(self.folder)

    def has_engine(self) -> bool:
        with self.database.explained():
            return self.database.has_engine(self.folder)

    def state(self) -> str:
        stored = self.stored_state()
        if stored != "running":
            return stored
        if self.has_engine():
            return stored
        stored = self.stored_state()  # the engine may have ended properly between the two questions
        return "interrupted" if stored == "running" else stored

    def events(
        self, after: int = 0, kinds: Sequence[str] = (), task: str | None = None, abridges: bool = False
    ) -> Iterator[Event]:
        """Yields them in order. `task` also gives the events of the tasks inside it.

        If it `abridges`, only the start of each big value is given.
        """
        query, keys = select(schema.events), _EVENTS
        if kinds and set(kinds).isdisjoint(FREQUENT_EVENTS):
            # An outer join fixes the order of its tables. Left to choose, SQLite reads the whole journal.
            noted = schema.notes.outerjoin(schema.events, (_EVENTS.run == _NOTES.run) & (_EVENTS.seq == _NOTES.seq))
            query, keys = query.select_from(noted), _NOTES
        if kinds:
            query = query.where(keys.kind.in_(kinds))
        if task is not None:
            start = task_paths.plain_start_of(task)
            query = query.where(func.substr(_EVENTS.task, 1, len(start)) == start)
        query = query.where(keys.run == self.number).order_by(keys.seq).limit(_PAGE)
        while page := self.rows_of(query.where(keys.seq > after)):
            for row in page:
                if task is None or f"{task_paths.unpacked(row.task)}/".startswith(f"{task}/"):
                    yield self.event_in(row, abridges)
            if len(page) < _PAGE:
                return
            after = page[-1].seq

    def page(self, after: int, limit: int | None, *conditions: ColumnElement[bool]) -> list[Event]:
        query = select(schema.events).where(_EVENTS.run == self.number, _EVENTS.seq > after, *conditions)
        return [self.event_in(row) for row in self.rows_of(query.order_by(_EVENTS.seq).limit(limit))]

    def rows_of(self, query: Executable) -> Sequence[Any]:
        with self.database.transaction() as connection:
            return connection.execute(query).all()

    def event_in(self, row: Sequence[Any], abridges: bool = False) -> Event:
        """The kernel's inputs keep their values exactly. The other events are for readers, and have plain ones."""
        _, seq, time, kind, task, state, phase, activation, text = row
        loads = tagged_json.loads if kind == "input" else tagged_json.loads_plain
        data = self.portable.read(text, loads, abridges) if text else {}
        if task:
            task = task_paths.unpacked(task)
            data = task_paths.with_paths(data, task_paths.unpacked)
        return Event(time, kind, task, state, phase, activation, data, seq)

    def latest_seq(self) -> int:
        with self.database.transaction() as connection:
            return connection.scalar(select(func.max(_EVENTS.seq)).where(_EVENTS.run == self.number)) or 0

    def endings(self) -> dict[str, dict[str, int]]:
        """How many activations of each task have ended in each state, in the order in which the tasks first did."""
        with self.database.transaction() as connection:
            saved = connection.execute(
                select(_SNAPSHOTS.seq, _SNAPSHOTS.endings).where(_SNAPSHOTS.run == self.number)
            ).first()
            stored: dict[str, dict[str, int]] = json.loads(saved.endings) if saved else {}
            counts = {task_paths.unpacked(task): states for task, states in stored.items()}
            counts_here = ((_EVENTS.kind == "state") & _EVENTS.phase.in_(Phase.FINAL)) | (_EVENTS.kind == "again")
            query = select(_EVENTS.task, _EVENTS.state, _EVENTS.kind, func.count())
            query = query.where(_EVENTS.run == self.number, _EVENTS.seq > (saved.seq if saved else 0), counts_here)
            query = query.group_by(_EVENTS.task, _EVENTS.state, _EVENTS.kind).order_by(func.min(_EVENTS.seq))
            for task, state, kind, count in connection.execute(query):
                states = counts.setdefault(task_paths.unpacked(task), {})
                states[state] = states.get(state, 0) + (-count if kind == "again" else count)
        return {task: left for task, states in counts.items() if (left := {s: n for s, n in states.items() if n})}

    def snapshot_seq(self) -> int:
        with self.database.transaction() as connection:
            return connection.scalar(select(_SNAPSHOTS.seq).where(_SNAPSHOTS.run == self.number)) or 0

    def snapshot(self) -> tuple[int, Values] | None:
        """The kernel's latest, with the last event that it covers."""
        with self.database.transaction() as connection:
            row = connection.execute(
                select(_SNAPSHOTS.seq, _SNAPSHOTS.kernel).where(_SNAPSHOTS.run == self.number)
            ).first()
        return (row.seq, self.portable.read(row.kernel)) if row and row.kernel else None

    def write_history(self, launch: Launch, uses_checkpoint: bool) -> str:
        """Writes the file from which a stateful task's object is rebuilt: its last checkpoint, and each call since."""
        calls, saved, path = schema.calls.c, schema.checkpoints.c, Path(launch.folder, ".history")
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

    def request(self, message: Input) -> None:
        """Leaves an input for the engine to take up."""
        with self.database.transaction() as connection:
            self.write_requests(connection, [message])

    def write_requests(self, connection: Connection, messages: Sequence[Input]) -> None:
        for message in messages:
            row = {"run": self.number, "input": self.portable.write(wire.to_json(message))}
            connection.execute(schema.requests.insert(), row)

    def withdraw(self, message: Input) -> bool:
        """Takes a request back. It is false if an engine has taken it up already."""
        table = schema.requests.c
        is_it = (table.run == self.number) & (table.input == self.portable.write(wire.to_json(message)))
        with self.database.transaction() as connection:
            return connection.execute(schema.requests.delete().where(is_it)).rowcount > 0

    def requests(self) -> list[Input]:
        """Those that no engine has taken up yet."""
        table = schema.requests.c
        with self.database.transaction() as connection:
            rows = connection.scalars(select(table.input).where(table.run == self.number).order_by(table.number)).all()
        return [wire.from_json(self.portable.read(row)) for row in rows]

    def stored_state(self) -> str:
        """It stays `running` if the engine is killed."""
        with self.database.transaction() as connection:
            return str(connection.scalar(select(schema.runs.c.state).where(schema.runs.c.number == self.number)))
