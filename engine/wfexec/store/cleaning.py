"""Frees old runs. An attempt's folder stays for as long as another run refers to a file in it."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from wfexec.store import schema
from wfexec.store.database import Database
from wfexec.store.record import ENDED, Record

_LEFT_OVER = ".kept for other runs"
_REFERENCE = re.compile(r"(\d{8}-\d{6}-[0-9a-f]{6})(?:\\?/|\\\\)(\d+)-")  # a run's folder, and an attempt's key
_PATIENCE = 60  # seconds
_BRING_PATHS = ("reuse", "answer", "signal")


@dataclass(frozen=True, slots=True)
class Cleaning:
    removed: list[str]
    spared: dict[str, str]  # with the reason
    kept: list[Path]
    freed: int  # bytes of files


def clean(database: Database, choose: Callable[[], list[Record]], is_dry: bool) -> Cleaning:
    """Cleanings of one store take turns, and each chooses its runs from those that the one before has left."""
    lock = database.lock("cleaning.lock")
    while not lock.acquire(_PATIENCE):
        continue
    try:
        return _clean(database, choose(), is_dry)
    finally:
        lock.release()


def _clean(database: Database, wanted: list[Record], is_dry: bool) -> Cleaning:
    spared, locks = {}, {}
    try:
        needed = _being_reused(database)
        for record in wanted:
            if record.stored_state() not in ENDED and not record.has_engine():  # its lease need not be waited for
                spared[record.id] = "it is unfinished; cancel it first"
                continue
            if not (lock := record.lock()).acquire(0.2):
                spared[record.id] = "it is still going; cancel it first"
                continue
            locks[record] = lock
            if record.stored_state() not in ENDED:
                spared[record.id] = "it is unfinished; cancel it first"
            elif record.id in needed:
                spared[record.id] = "an unfinished run may yet reuse its results; finish or cancel that first"
        doomed = [record for record in wanted if record.id not in spared]
        used = set(_references(database, [record.number for record in doomed]))
        if not is_dry:
            for record in doomed:
                _mark(record.folder)
            _delete_rows(database, doomed)
    finally:
        for lock in locks.values():
            lock.release()
    folders = {
        *(record.folder for record in doomed),
        *(mark.parent for mark in database.runs_folder.glob(f"*/{_LEFT_OVER}")),
    }
    folders -= set() if is_dry else _folders_with_rows(database)
    kept, freed = list[Path](), 0
    for folder in sorted(filter(Path.is_dir, folders)):
        own = [part for part in folder.iterdir() if (folder.name, part.name.partition("-")[0]) in used]
        for part in (
            [part for part in folder.iterdir() if part not in own and part.name != _LEFT_OVER] if own else [folder]
        ):
            freed += sum(path.lstat().st_size for path in (part, *part.rglob("*")) if path.is_file())
            if not is_dry:
                shutil.rmtree(part) if part.is_dir() and not part.is_symlink() else part.unlink()
        kept += sorted(own)
    return Cleaning([record.id for record in doomed], spared, kept, freed)


def _mark(folder: Path) -> None:
    """Before its rows go, so that a later cleaning finishes the job whatever happens to this one."""
    if folder.is_dir():
        (folder / _LEFT_OVER).touch()


def _being_reused(database: Database) -> str:
    runs, setups = schema.runs.c, schema.setups.c
    query = select(setups.reuses).where(setups.run == runs.number, runs.state.not_in(ENDED))
    with database.transaction() as connection:
        return " ".join(filter(None, connection.scalars(query)))


def _references(database: Database, doomed: list[int]) -> Iterator[tuple[str, str]]:
    """A path reaches a run as an input, in an answer or a signal, or by reuse. The store's other files count too."""
    events, notes, setups, requests = schema.events.c, schema.notes.c, schema.setups.c, schema.requests.c
    is_noted = (notes.run == events.run) & (notes.seq == events.seq) & notes.kind.in_(_BRING_PATHS)
    queries = [
        select(setups.run, setups.inputs),
        select(setups.run, setups.sources),
        select(requests.run, requests.input),
        select(events.run, events.data).where(is_noted),
    ]
    going = set(doomed)
    with database.transaction() as connection:
        for run, text in (row for query in queries for row in connection.execute(query)):
            yield from _REFERENCE.findall(text or "") if run not in going else ()


def _delete_rows(database: Database, records: list[Record]) -> None:
    with database.transaction() as connection:
        for record in records:
            for table in (table for table in schema.metadata.tables.values() if "run" in table.c):
                connection.execute(table.delete().where(table.c.run == record.number))
            connection.execute(schema.runs.delete().where(schema.runs.c.number == record.number))


def _folders_with_rows(database: Database) -> set[Path]:
    with database.transaction() as connection:
        return {database.runs_folder / name for name in connection.scalars(select(schema.runs.c.folder))}
