"""The runs of one workflow file in one store."""

import json
import os
import time
from pathlib import Path

from filelock import BaseFileLock
from sqlalchemy import select

from wfexec.refusal import Refusal
from wfexec.store import schema
from wfexec.store.database import Database
from wfexec.store.record import Record, Setup, lock_of
from wfsl.problems import did_you_mean, listing, short_path
from wfsl.reading.files import read_text


class Catalogue:
    def __init__(self, file: str | os.PathLike[str], store: str | os.PathLike[str] | None) -> None:
        self.file = Path(os.path.realpath(file))
        self.place = None if store is None else os.fspath(store)
        self.database = Database(self.file, store)
        self._key = json.dumps(_relative(self.file, self.database.path.parent))[1:-1]

    def add(self, workflow: str, setup: Setup) -> tuple[Record, BaseFileLock]:
        """A new run with its lock, which is taken first so that nobody sees the run without an engine."""
        self.database.prepare()
        started = time.time()
        run_id = time.strftime(f"%Y%m%d-%H%M%S-{os.urandom(3).hex()}", time.localtime(started))
        folder = self.database.runs_folder / run_id
        with self.database.transaction() as connection:
            folder.mkdir(parents=True)
            (lock := lock_of(folder)).acquire()
            row = {"id": run_id, "file": self._key, "workflow": workflow, "started": started, "state": "running"}
            number = connection.execute(schema.runs.insert().returning(schema.runs.c.number), row).scalar_one()
            record = Record(self.database, self.file, number, run_id, workflow, started)
            record.write_setup(connection, setup)
        return record, lock

    def all(self) -> list[Record]:
        """Oldest first."""
        rows = []
        if self.database.is_ready():
            runs = schema.runs.c
            query = select(runs.number, runs.id, runs.workflow, runs.started).where(runs.file == self._key)
            with self.database.transaction() as connection:
                rows = list(connection.execute(query.order_by(runs.number)))
        if not rows and not os.path.isfile(self.file):  # noqa: PTH113
            read_text(self.file)  # for its complaint about the name
        return [Record(self.database, self.file, *row) for row in rows]

    def find(self, wanted: str | None) -> Record:
        """The latest run, or the one whose id is, begins with or ends with `wanted`."""
        records, name = self.all(), short_path(self.file)
        if not records:
            raise Refusal(f"`{name}` has no runs in `{short_path(self.database.path)}`")
        if wanted is None:
            return records[-1]
        found = [record for record in records if record.id.startswith(wanted) or record.id.endswith(f"-{wanted}")]
        if len(found) > 1:
            raise Refusal(f"`{wanted}` could mean {listing((record.id for record in found), 'or', most=5)}")
        if not found:
            hint = did_you_mean(wanted, (record.id for record in records)) or f"the latest is `{records[-1].id}`"
            raise Refusal(f"`{name}` has no run `{wanted}`; {hint}")
        return found[0]


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix() if path.drive == start.drive else path.as_posix()
