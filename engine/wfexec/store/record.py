"""One stored run, as any process may read it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import ColumnElement, Connection, func, select

from wfexec import wire
from wfexec.kernel.messages import Event, Input, Phase
from wfexec.store import schema
from wfexec.store.database import Database
from wfexec.store.portable import Portable
from wfsl.values import Values

ENDED = ("done", "failed", "cancelled")
_PAGE = 5_000  # events
_EVENTS = schema.events.c


@dataclass(frozen=True, slots=True)
class Setup:
    """All that decides a run, besides what happens in it."""

    sources: dict[Path, str]
    inputs: Values
    seed: int
    jobs: int
    site: str


def lock_of(folder: Path) -> BaseFileLock:
    """Whoever holds it is the run's engine. The system frees it when that process dies."""
    return FileLock(folder / "engine.lock", thread_local=False)


class Record:
    def __init__(self, database: Database, file: Path, number: int, id: str, workflow: str, started: float) -> None:
        self.database, self.file = database, file
        self.number, self.id, self.workflow, self.started = number, id, workflow, started
        self.folder = database.runs_folder / id
        self.portable = Portable(file.parent)

    def write_setup(self, connection: Connection, setup: Setup) -> None:
        sources = [[os.path.relpath(path, self.file.parent), text] for path, text in setup.sources.items()]
        row = {"run": self.number, "seed": str(setup.seed), "jobs": setup.jobs, "site": setup.site}
        row |= {"inputs": self.portable.write(setup.inputs), "sources": json.dumps(sources)}
        connection.execute(schema.setups.insert(), row)

    def setup(self) -> Setup:
        with self.database.transaction() as connection:
            row = connection.execute(select(schema.setups).where(schema.setups.c.run == self.number)).one()
        sources = {Path(os.path.realpath(self.file.parent / name)): text for name, text in json.loads(row.sources)}
        return Setup(sources, self.portable.read(row.inputs), int(row.seed), row.jobs, row.site)

    def has_engine(self) -> bool:
        with self.database.explained():
            try:
                with lock_of(self.folder).acquire(timeout=0):
                    return False
            except Timeout:
                return True

    def state(self) -> str:
        stored = self.stored_state()
        if stored != "running" or self.has_engine():
            return stored
        stored = self.stored_state()  # the engine may have ended properly between the two questions
        return "interrupted" if stored == "running" else stored

    def events(self, after: int = 0, kinds: Sequence[str] = (), task: str | None = None) -> Iterator[Event]:
        """In order, a page at a time. `task` also gives the events of the tasks inside it."""
        conditions: list[ColumnElement[bool]] = [_EVENTS.kind.in_(kinds)] if kinds else []
        if task is not None:
            conditions.append((_EVENTS.task == task) | (func.substr(_EVENTS.task, 1, len(task) + 1) == f"{task}/"))
        while page := self.page(after, _PAGE, *conditions):
            yield from page
            if len(page) < _PAGE:
                return
            after = page[-1].seq

    def page(self, after: int, limit: int | None, *conditions: ColumnElement[bool]) -> list[Event]:
        query = select(schema.events).where(_EVENTS.run == self.number, _EVENTS.seq > after, *conditions)
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(_EVENTS.seq).limit(limit)).all()
        return [
            Event(time, kind, task, state, phase, activation, self.portable.read(data) if data else {}, seq)
            for _, seq, time, kind, task, state, phase, activation, data in rows
        ]

    def latest_seq(self) -> int:
        with self.database.transaction() as connection:
            return connection.scalar(select(func.max(_EVENTS.seq)).where(_EVENTS.run == self.number)) or 0

    def endings(self) -> dict[str, dict[str, int]]:
        """How many activations of each task ended in each state, in the order in which the tasks first did."""
        is_ending = (_EVENTS.run == self.number) & (_EVENTS.kind == "state") & _EVENTS.phase.in_(Phase.FINAL)
        query = select(_EVENTS.task, _EVENTS.state, func.count()).where(is_ending)
        query = query.group_by(_EVENTS.task, _EVENTS.state).order_by(func.min(_EVENTS.seq))
        counts: dict[str, dict[str, int]] = {}
        with self.database.transaction() as connection:
            for task, state, count in connection.execute(query):
                counts.setdefault(task, {})[state] = count
        return counts

    def request(self, message: Input) -> None:
        """Leaves an input for the engine to take up."""
        with self.database.transaction() as connection:
            row = {"run": self.number, "input": self.portable.write(wire.to_json(message))}
            connection.execute(schema.requests.insert(), row)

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
