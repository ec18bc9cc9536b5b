"""Looks into a store and deletes runs from it, for the designer."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import func, select

from wfexec.history.run import Run
from wfexec.runtime.cancelling import cancel
from wfexec.store import cleaning, schema
from wfexec.store.database import Database, format_location, parse_location
from wfexec.store.file_names import file_named
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun


def look_into_store(store: str) -> tuple[str, list[Path]]:
    """Returns a store's full location, and the existing files that have runs in it, with the latest first.

    Raises `Refusal` if the store cannot be read.
    """
    database = Database(Path.cwd() / "any.wfsl", store)
    if not database.is_ready():
        return database.location, []
    runs = schema.runs.c
    rows = database.fetch_rows(select(runs.file).group_by(runs.file).order_by(func.max(runs.number).desc()))
    return database.location, [file for row in rows if (file := file_named(row.file, database)).is_file()]


def store_without_password(store: str) -> str:
    """Returns a store's location in a form that may be shown or written to a file."""
    location = parse_location(store)
    return str(location) if isinstance(location, Path) else format_location(location)


def stored_run_of(run: Run) -> StoredRun:
    """Returns what lies behind a public handle, which keeps it from other programs."""
    return run._stored_run


def delete_runs(file: Path, store: str | None, run_ids: Collection[str]) -> cleaning.CleaningResult:
    """Deletes runs as `wfexec clean` does, after cancelling those that are unfinished."""
    repository = RunRepository(file, store)
    wanted = set(run_ids)

    def choose() -> list[StoredRun]:
        return [stored_run for stored_run in repository.all() if stored_run.id in wanted]

    for stored_run in choose():
        cancel(stored_run)
    with repository.database.translating_errors():
        return cleaning.clean(repository.database, choose, is_dry=False)
