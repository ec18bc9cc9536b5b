"""Adds and finds the runs of one workflow file in one store."""

import math
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.exc import IntegrityError

from wfexec.errors import Refusal
from wfexec.kernel.messages import Input
from wfexec.store import schema
from wfexec.store.database import Database, StoreError
from wfexec.store.file_names import identity_of, in_ascii, stored_name
from wfexec.store.locks import Lock
from wfexec.store.moved_files import MovedFileTracker
from wfexec.store.stored_run import ENDED, RunSetup, StoredRun
from wfsl.loader.files import read_text
from wfsl.problems import did_you_mean, listing, short_path

_RUNS = schema.runs.c
_LATEST_EVENT = select(func.max(schema.events.c.seq)).where(schema.events.c.run == _RUNS.number).scalar_subquery()
_LATEST_REQUEST = (
    select(func.max(schema.requests.c.number)).where(schema.requests.c.run == _RUNS.number).scalar_subquery()
)
_COARSEST_STAMP = 3 * 10**9  # nanoseconds; some file systems keep a file's time only to two seconds


class KeyTaken(Exception):
    """Another process has just added a run with the same key."""


class RunRepository:
    def __init__(self, file: str | os.PathLike[str], store: str | os.PathLike[str] | None) -> None:
        self.file = Path(os.path.realpath(file))
        self.database = Database(self.file, store)
        self._name = stored_name(self.file, self.database)
        self._has_followed_moves = False

    def add(
        self,
        workflow: str,
        setup: RunSetup,
        first_inputs: Sequence[Input],
        key: str | None = None,
        replaces: StoredRun | None = None,
    ) -> tuple[StoredRun, Lock]:
        """Adds a run, and returns it with its lock, which is taken first so that nobody sees it without an engine.

        Its `first_inputs` are stored with it, so that it can be resumed however early its engine dies. It gets the id
        and the key of the run that it `replaces`, if any. May raise `KeyTaken`.
        """
        self.database.prepare()
        self._follow_moves()
        identity = identity_of(self.file)
        started = time.time()
        name = time.strftime(f"%Y%m%d-%H%M%S-{os.urandom(3).hex()}", time.localtime(started))
        row = {
            "id": name,
            "folder": name,
            "file": self._name,
            "workflow": workflow,
            "started": started,
            "state": "running",
            "key": key and in_ascii(key),
            "file_identity": identity and identity.to_text(),
        }
        with self.database.translating_errors():
            lock = self.database.engine_lock(self.database.runs_folder / name)
            lock.acquire(0)
        try:
            with self.database.transaction() as connection:
                if replaces:
                    is_replaced = _RUNS.number == replaces.number
                    row |= {"id": replaces.id, "key": connection.scalar(select(_RUNS.key).where(is_replaced))}
                    connection.execute(
                        schema.runs.update().where(is_replaced), {"id": f"{replaces.id}.{replaces.number}", "key": None}
                    )
                number = connection.execute(schema.runs.insert().returning(_RUNS.number), row).scalar_one()
                run = StoredRun(self.database, self.file, number, str(row["id"]), workflow, started, name)
                run.write_setup(connection, setup)
                run.write_requests(connection, first_inputs)
        except StoreError as error:
            lock.release()
            shutil.rmtree(self.database.runs_folder / name, ignore_errors=True)
            raise KeyTaken if key and isinstance(error.__cause__, IntegrityError) else error from error.__cause__
        return run, lock

    def all(self) -> list[StoredRun]:
        """Returns the file's runs, oldest first."""
        runs = self._runs_where(_RUNS.file == self._name)
        if not runs and not os.path.isfile(self.file):  # noqa: PTH113
            read_text(self.file)  # raises an error that says why the file cannot be read
        return runs

    def running(self) -> list[StoredRun]:
        """Returns the file's runs that are stored as running, some of which may have lost their engines."""
        return self._runs_where((_RUNS.file == self._name) & (_RUNS.state == "running"))

    def first_start_after(self, moment: float) -> float:
        """Returns when the first of the file's runs after that moment began, or infinity if none has."""
        query = select(func.min(_RUNS.started)).where(_RUNS.file == self._name, _RUNS.started > moment)
        return self.database.fetch_value(query) or math.inf

    def numbers(self) -> set[int]:
        """Returns the row numbers of the file's runs."""
        return {run.number for run in self._runs_where(_RUNS.file == self._name)}

    def with_key(self, key: str) -> StoredRun | None:
        """Returns the run that has this key. Keys are unique in a store, so one of another file's run is refused."""
        has_key = _RUNS.key == in_ascii(key)
        if others := self._runs_where(has_key & (_RUNS.file != self._name)):
            raise Refusal(f"the key `{key}` belongs to run {others[0].id}, which is of another file; use a new key")
        return next(iter(self._runs_where(has_key & (_RUNS.file == self._name))), None)

    def find(self, wanted: str | None) -> StoredRun:
        """Returns the run whose id is, begins with or ends with `wanted`, or the latest run if that is None."""
        runs = self.all()
        name = short_path(self.file)
        if not runs:
            advice = "; ".join(self.runs_elsewhere()) or "run it first, or name its store with --store"
            raise Refusal(f"`{name}` has no runs in `{self.database.name}`; {advice}")
        if wanted is None:
            return runs[-1]
        found = [run for run in runs if run.id == wanted or run.id.endswith(f"-{wanted}")]
        found = found or [run for run in runs if run.id.startswith(wanted)]
        if len(found) > 1:
            raise Refusal(
                f"`{wanted}` could mean {listing((run.id for run in found), 'or', most=5)}; give more of the id"
            )
        if not found:
            hint = did_you_mean(wanted, (run.id for run in runs)) or f"the latest is `{runs[-1].id}`"
            raise Refusal("; ".join([f"`{name}` has no run `{wanted}`", hint, *self.runs_elsewhere()]))
        return found[0]

    def unfinished(self) -> list[StoredRun]:
        return self._runs_where((_RUNS.file == self._name) & _RUNS.state.not_in(ENDED))

    def with_numbers(self, numbers: set[int]) -> list[StoredRun]:
        if not numbers:
            return []
        near = self._runs_where((_RUNS.file == self._name) & _RUNS.number.between(min(numbers), max(numbers)))
        return [run for run in near if run.number in numbers]

    def progress(self) -> dict[int, tuple[object, ...]]:
        """Returns each run's id, stored state, latest event and latest request, by its number."""
        if not self.database.is_ready():
            return {}
        self._follow_moves()
        query = select(_RUNS.number, _RUNS.id, _RUNS.state, _LATEST_EVENT, _LATEST_REQUEST)
        return {row[0]: tuple(row[1:]) for row in self.database.fetch_rows(query.where(_RUNS.file == self._name))}

    def change_mark(self) -> object:
        """Returns a value that changes whenever a run is added, removed, moved or sent something, or gets on."""
        path = self.database.path
        files = [self.file, *([path, path.with_name(f"{path.name}-wal")] if path else [])]
        stamps = [_stamp_of(file) for file in files]
        if path and not any(stamp and abs(time.time_ns() - stamp[0]) < _COARSEST_STAMP for stamp in stamps[1:]):
            return stamps  # nobody has written for a while, so the next write is sure to change a file's time
        if not self.database.is_ready():
            return stamps[0]
        requests = schema.requests.c
        totals = select(func.count(), func.max(_RUNS.number), func.sum(_LATEST_EVENT)).where(_RUNS.file == self._name)
        sent = select(func.count(), func.max(requests.number))
        return stamps[0], *(tuple(self.database.fetch_rows(query)[0]) for query in (totals, sent))

    def runs_elsewhere(self, only_of_its_workflow: bool = False) -> list[str]:
        """Returns notes on runs under another file name that may be this file's, but could not safely be moved."""
        if not self.database.is_ready():
            return []
        has_runs = bool(self.numbers())
        return MovedFileTracker(self.file, self.database).notes(has_runs, only_of_its_workflow)

    def take_runs_of(self, old_file: str | os.PathLike[str]) -> int:
        """Gives this file the runs of its old path, when the move could not be detected, and returns their number."""
        read_text(self.file)  # raises an error that says why the file cannot be read
        old = Path(os.path.realpath(old_file))
        count = MovedFileTracker(self.file, self.database).take_from(old) if self.database.is_ready() else 0
        if not count:
            advice = "; ".join(self.runs_elsewhere()) or "give the path that the file had when it was run"
            raise Refusal(f"`{short_path(old)}` has no runs in `{self.database.name}`; {advice}")
        return count

    def _follow_moves(self) -> None:
        if not self._has_followed_moves:
            MovedFileTracker(self.file, self.database).follow()
            self._has_followed_moves = True

    def _runs_where(self, condition: ColumnElement[bool]) -> list[StoredRun]:
        if not self.database.is_ready():
            return []
        self._follow_moves()
        query = select(_RUNS.number, _RUNS.id, _RUNS.workflow, _RUNS.started, _RUNS.folder).where(condition)
        return [
            StoredRun(self.database, self.file, *row) for row in self.database.fetch_rows(query.order_by(_RUNS.number))
        ]


def _stamp_of(file: Path) -> tuple[int, int] | None:
    """Returns the time and the size of a file, or None if it is missing or empty."""
    try:
        found = file.stat()
    except OSError:
        return None
    return (found.st_mtime_ns, found.st_size) if found.st_size else None
