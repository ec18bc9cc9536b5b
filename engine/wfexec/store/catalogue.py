"""The runs of one workflow file in one store."""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.exc import IntegrityError

from wfexec.kernel.messages import Input
from wfexec.refusal import Refusal
from wfexec.store import schema
from wfexec.store.database import Database, StoreTrouble
from wfexec.store.file_names import identity_of, in_ascii, stored_name
from wfexec.store.following import Following
from wfexec.store.locks import Lock
from wfexec.store.record import ENDED, Record, Setup
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.reading.files import read_text

_RUNS = schema.runs.c


class KeyTaken(Exception):
    pass


class Catalogue:
    def __init__(self, file: str | os.PathLike[str], store: str | os.PathLike[str] | None) -> None:
        self.file = Path(os.path.realpath(file))
        self.database = Database(self.file, store)
        self._name = stored_name(self.file, self.database)
        self._has_followed = False

    def add(
        self,
        workflow: str,
        setup: Setup,
        first: Sequence[Input],
        key: str | None = None,
        replaces: Record | None = None,
    ) -> tuple[Record, Lock]:
        """A new run with its lock, which is taken first so that nobody sees the run without an engine.

        Its `first` inputs are stored with it, so that it can be resumed however early its engine dies. It takes over
        the id and the key of a run that it `replaces`. May raise `KeyTaken`.
        """
        self.database.prepare()
        self._follow()
        identity = identity_of(self.file)
        started = time.time()
        name = time.strftime(f"%Y%m%d-%H%M%S-{os.urandom(3).hex()}", time.localtime(started))
        row = {"id": name, "folder": name, "file": self._name, "workflow": workflow, "started": started}
        row |= {"state": "running", "key": key and in_ascii(key), "file_identity": identity and identity.to_text()}
        with self.database.explained():
            lock = self.database.engine_lock(self.database.runs_folder / name)
            lock.acquire(0)
        try:
            with self.database.transaction() as connection:
                if replaces:
                    old = _RUNS.number == replaces.number
                    row |= {"id": replaces.id, "key": connection.scalar(select(_RUNS.key).where(old))}
                    connection.execute(
                        schema.runs.update().where(old), {"id": f"{replaces.id}.{replaces.number}", "key": None}
                    )
                number = connection.execute(schema.runs.insert().returning(_RUNS.number), row).scalar_one()
                record = Record(self.database, self.file, number, str(row["id"]), workflow, started, name)
                record.write_setup(connection, setup)
                record.write_requests(connection, first)
        except StoreTrouble as trouble:
            lock.release()
            shutil.rmtree(self.database.runs_folder / name, ignore_errors=True)
            raise KeyTaken if key and isinstance(trouble.__cause__, IntegrityError) else trouble from trouble.__cause__
        return record, lock

    def all(self) -> list[Record]:
        """Oldest first."""
        records = self._where(_RUNS.file == self._name)
        if not records and not os.path.isfile(self.file):  # noqa: PTH113
            read_text(self.file)  # for its complaint about the name
        return records

    def numbers(self) -> set[int]:
        """The numbers of the file's runs."""
        return {record.number for record in self._where(_RUNS.file == self._name)}

    def with_key(self, key: str) -> Record | None:
        """A key names one run in the whole store."""
        has_it = _RUNS.key == in_ascii(key)
        if others := self._where(has_it & (_RUNS.file != self._name)):
            raise Refusal(f"the key `{key}` belongs to run {others[0].id}, which is of another file; use a new key")
        return next(iter(self._where(has_it & (_RUNS.file == self._name))), None)

    def find(self, wanted: str | None) -> Record:
        """The latest run, or the one whose id is, begins with or ends with `wanted`."""
        records, name = self.all(), short_path(self.file)
        if not records:
            advice = "; ".join(self.runs_elsewhere()) or "run it first, or name its store with --store"
            raise Refusal(f"`{name}` has no runs in `{self.database.name}`; {advice}")
        if wanted is None:
            return records[-1]
        found = [record for record in records if record.id == wanted or record.id.endswith(f"-{wanted}")]
        found = found or [record for record in records if record.id.startswith(wanted)]
        if len(found) > 1:
            raise Refusal(
                f"`{wanted}` could mean {listing((record.id for record in found), 'or', most=5)}; give more of the id"
            )
        if not found:
            hint = did_you_mean(wanted, (record.id for record in records)) or f"the latest is `{records[-1].id}`"
            raise Refusal("; ".join([f"`{name}` has no run `{wanted}`", hint, *self.runs_elsewhere()]))
        return found[0]

    def unfinished(self) -> dict[Record, tuple[object, ...]]:
        """The runs that have not ended, each with a value that changes whenever its journal or its requests do."""
        is_unfinished = (_RUNS.file == self._name) & _RUNS.state.not_in(ENDED)
        if not (records := self._where(is_unfinished)):
            return {}
        events, requests = schema.events.c, schema.requests.c
        latest_event = select(func.max(events.seq)).where(events.run == _RUNS.number).scalar_subquery()
        latest_request = select(func.max(requests.number)).where(requests.run == _RUNS.number).scalar_subquery()
        query = select(_RUNS.number, _RUNS.state, latest_event, latest_request).where(is_unfinished)
        with self.database.transaction() as connection:
            progress = {row.number: tuple(row) for row in connection.execute(query)}
        return {record: progress[record.number] for record in records if record.number in progress}

    def runs_elsewhere(self, only_of_its_workflow: bool = False) -> list[str]:
        """Notes on runs under another name that may be this file's, and could not safely follow it."""
        if not self.database.is_ready():
            return []
        has_runs = bool(self.numbers())
        return Following(self.file, self.database).notes(has_runs, only_of_its_workflow)

    def take_runs_of(self, old_file: str | os.PathLike[str]) -> int:
        """For a file that has been renamed or moved in a way that could not be followed. It returns their number."""
        read_text(self.file)  # for its complaint about the name
        old = Path(os.path.realpath(old_file))
        count = Following(self.file, self.database).take_from(old) if self.database.is_ready() else 0
        if not count:
            advice = "; ".join(self.runs_elsewhere()) or "give the path that the file had when it was run"
            raise Refusal(f"`{short_path(old)}` has no runs in `{self.database.name}`; {advice}")
        return count

    def _follow(self) -> None:
        if not self._has_followed:
            Following(self.file, self.database).follow()
            self._has_followed = True

    def _where(self, condition: ColumnElement[bool]) -> list[Record]:
        if not self.database.is_ready():
            return []
        self._follow()
        query = select(_RUNS.number, _RUNS.id, _RUNS.workflow, _RUNS.started, _RUNS.folder).where(condition)
        with self.database.transaction() as connection:
            return [Record(self.database, self.file, *row) for row in connection.execute(query.order_by(_RUNS.number))]
