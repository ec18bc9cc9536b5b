"""Removes old runs from a store. An attempt's folder stays for as long as another run refers to a file in it."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import select

from wfexec.store import schema
from wfexec.store.database import Database
from wfexec.store.stored_run import ENDED, StoredRun
from wfsl.graphs import breadth_first

_LEFT_OVER = ".kept for other runs"  # a file that marks the folder of a run whose rows are gone
_KEPT_WITH_ATTEMPTS = (_LEFT_OVER, ".contents")  # The latter tells an attempt's own files from those put beside them.
_REFERENCE = re.compile(r"(\d{8}-\d{6}-[0-9a-f]{6})(?:\\?/|\\\\)(\d+)-")  # a run's folder, and an attempt's key
_LOCK_TIMEOUT = 60  # seconds
_EVENTS_WITH_PATHS = ("reuse", "answer", "signal")


@dataclass(frozen=True, slots=True)
class CleaningResult:
    removed: list[str]
    spared: dict[str, str]  # the reason, by run id
    kept: list[Path]  # the attempts' folders that other runs refer to
    freed: int  # bytes of files


def clean(database: Database, choose: Callable[[], list[StoredRun]], is_dry: bool) -> CleaningResult:
    """Removes the runs that `choose` returns, except those that are unfinished or may yet be reused.

    Cleanings of one store take turns, so `choose` is called only once the cleaning before has finished.
    """
    lock = database.lock("cleaning.lock")
    while not lock.acquire(_LOCK_TIMEOUT):
        continue
    try:
        return _clean(database, choose(), is_dry)
    finally:
        lock.release()


def _clean(database: Database, wanted: list[StoredRun], is_dry: bool) -> CleaningResult:
    with ExitStack() as locks:
        needed = _being_reused(database)
        spared = {run.id: reason for run in wanted if (reason := _reason_to_spare(run, needed, locks))}
        removed = [run for run in wanted if run.id not in spared]
        used = _with_targets_of_links(database, _references(database, {run.number for run in removed}))
        if not is_dry:
            for run in removed:
                _mark(run.folder)
            _delete_rows(database, removed)
    folders = {run.folder for run in removed} | {mark.parent for mark in database.runs_folder.glob(f"*/{_LEFT_OVER}")}
    if not is_dry:
        folders -= _folders_with_rows(database)
    kept, freed = _free_folders(folders, used, is_dry)
    return CleaningResult([run.id for run in removed], spared, kept, freed)


def _reason_to_spare(run: StoredRun, needed: str, locks: ExitStack) -> str | None:
    """Says why a run must stay, if it must. The run's lock, once taken, is held until `locks` is closed."""
    if run.stored_state() not in ENDED and not run.has_engine():  # its lease need not be waited for
        return "it is unfinished; cancel it first"
    if not (lock := run.lock()).acquire(0.2):
        return "it is still going; cancel it first"
    locks.callback(lock.release)
    if run.stored_state() not in ENDED:
        return "it is unfinished; cancel it first"
    return "an unfinished run may yet reuse its results; finish or cancel that first" if run.id in needed else None


def _free_folders(folders: set[Path], used: set[tuple[str, str]], is_dry: bool) -> tuple[list[Path], int]:
    """Deletes runs' folders except the attempts that are `used`, and returns the paths kept and the bytes freed."""
    kept = list[Path]()
    freed = 0
    for folder in sorted(filter(Path.is_dir, folders)):
        in_use = [part for part in folder.iterdir() if (folder.name, part.name.partition("-")[0]) in used]
        unused = [part for part in folder.iterdir() if part not in in_use and part.name not in _KEPT_WITH_ATTEMPTS]
        for part in unused if in_use else [folder]:
            freed += _bytes_freed_by(part)
            if not is_dry:
                delete = shutil.rmtree if part.is_dir() and not part.is_symlink() else Path.unlink
                delete(part)
        kept += sorted(in_use)
    return kept, freed


def _bytes_freed_by(removed: Path) -> int:
    """Leaves out the files that have another link, such as a big result in an `--out` folder, since those stay."""
    statuses = [path.lstat() for path in (removed, *removed.rglob("*")) if path.is_file()]
    links = Counter(status.st_ino for status in statuses)
    return sum(
        {status.st_ino: status.st_size for status in statuses if links[status.st_ino] >= status.st_nlink}.values()
    )


def _mark(folder: Path) -> None:
    """Marks a run's folder before its rows go, so that a later cleaning removes it even if this one is killed."""
    if folder.is_dir():
        (folder / _LEFT_OVER).touch()


def _being_reused(database: Database) -> str:
    """Returns a text that contains the id of every run whose results an unfinished run may reuse."""
    runs = schema.runs.c
    setups = schema.setups.c
    query = select(setups.reuses).where(setups.run == runs.number, runs.state.not_in(ENDED))
    return " ".join(row.reuses for row in database.fetch_rows(query) if row.reuses)


def _references(database: Database, removed: set[int]) -> Iterator[tuple[str, str]]:
    """Yields the run folder and the attempt key of each path that a remaining run refers to.

    A path reaches a run as an input, in an answer or a signal, or by reuse. Runs of the store's other workflow files
    count too.
    """
    events = schema.events.c
    notes = schema.notes.c
    setups = schema.setups.c
    is_noted = (notes.run == events.run) & (notes.seq == events.seq) & notes.kind.in_(_EVENTS_WITH_PATHS)
    queries = [
        select(setups.run, setups.inputs),
        select(setups.run, setups.sources),
        select(schema.requests.c.run, schema.requests.c.input),
        select(events.run, events.data).where(is_noted),
    ]
    with database.transaction() as connection:
        for run, text in (row for query in queries for row in connection.execute(query)):
            if run not in removed:
                yield from _REFERENCE.findall(text or "")


def _with_targets_of_links(database: Database, references: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Returns these attempts, and those into whose folders their symbolic links lead, directly or indirectly."""
    folders = cache(lambda run: {part.name.partition("-")[0]: part for part in (database.runs_folder / run).glob("*")})

    def linked_from(attempt: tuple[str, str]) -> Iterator[tuple[str, str]]:
        folder = folders(attempt[0]).get(attempt[1])
        for link in filter(Path.is_symlink, folder.rglob("*") if folder else ()):
            yield from _REFERENCE.findall(os.path.abspath(link.parent / link.readlink()))  # noqa: PTH100

    return set(breadth_first(list(dict.fromkeys(references)), linked_from))


def _delete_rows(database: Database, stored_runs: list[StoredRun]) -> None:
    with database.transaction() as connection:
        for stored_run in stored_runs:
            for table in (table for table in schema.metadata.tables.values() if "run" in table.c):
                connection.execute(table.delete().where(table.c.run == stored_run.number))
            connection.execute(schema.runs.delete().where(schema.runs.c.number == stored_run.number))


def _folders_with_rows(database: Database) -> set[Path]:
    return {database.runs_folder / row.folder for row in database.fetch_rows(select(schema.runs.c.folder))}
