"""Lets runs follow a workflow file that has been renamed, or whose folder has moved.

Runs follow only the very file that made them, and never a copy. Where that cannot be shown they stay under the old
name, and `notes` says so.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sqlalchemy import ColumnElement, func, select

from wfexec import system
from wfexec.store import schema
from wfexec.store.database import Database
from wfexec.store.file_names import Identity, file_named, identity_of, stored_name
from wfexec.store.record import ENDED
from wfsl.problems import InvalidWorkflow, counted, short_path
from wfsl.reading.files import read_text

_RUNS = schema.runs.c
_MOST_NOTES = 3


@dataclass(frozen=True, slots=True)
class _Origin:
    """The runs that one version of a file has made under another name."""

    name: str  # as it is stored
    file: Path
    identity: Identity | None  # runs from before format 3 have none
    latest: int  # the number of the latest of these runs
    run_folder: str  # of any of them
    workflow: str


class Following:
    def __init__(self, file: Path, database: Database) -> None:
        self._file = file
        self._database = database
        self._name = stored_name(file, database)
        self._identity = identity_of(file)

    def follow(self) -> None:
        """Gives the file the runs that it is known to have made under another name."""
        for origin in self._origins():
            if self._is_gone(origin) and self._is_same_file(origin):
                self._take(_RUNS.file == origin.name)
            elif origin.identity and self._has_moved_with_its_runs(origin):  # and another file has taken its place
                self._take((_RUNS.file == origin.name) & (_RUNS.file_identity == origin.identity.to_text()))

    def take_from(self, old_file: Path) -> int:
        """Gives the file all the runs of another, on its user's word. It returns how many there were."""
        return self._take(_RUNS.file == stored_name(old_file, self._database))

    def notes(self, has_runs: bool, only_of_its_workflow: bool) -> list[str]:
        """Says where there are runs that may be this file's, and how to reach them."""
        names: dict[str, Path] = {}
        for origin in self._origins():
            if only_of_its_workflow and not _declares(self._text, origin.workflow):
                continue
            if origin.name not in names and self._may_be_same_file(origin, has_runs):
                names[origin.name] = origin.file
        return [note for name, file in names.items() for note in self._note(name, file, has_runs)][:_MOST_NOTES]

    # ---- What is known

    def _is_same_file(self, origin: _Origin) -> bool:
        then, now = origin.identity, self._identity
        assert now
        if self._has_moved_with_its_runs(origin):
            return True
        is_in_place = origin.file.parent == self._file.parent
        if not (is_in_place or self._database.path or self._has_run_folder(origin)):
            return False  # beside a server, the files of its runs have stayed behind
        if then is None:
            return is_in_place and self._has_same_text(origin) and not self._has_twin()
        is_saved_again = is_in_place and then.inode == now.inode and self._has_same_text(origin)
        return then == now or is_saved_again

    def _has_moved_with_its_runs(self, origin: _Origin) -> bool:
        """Beside a server, the runs' own folders show where the project is now, whatever has been edited since."""
        assert self._identity
        return (
            self._database.path is None
            and origin.file.name == self._file.name
            and (origin.identity is None or origin.identity.folder_inode == self._identity.folder_inode)
            and self._has_run_folder(origin)
            and not self._is_same_folder(origin.file.parent)
        )

    def _may_be_same_file(self, origin: _Origin, has_runs: bool) -> bool:
        is_near = origin.file.parent == self._file.parent or (not self._database.path and self._has_run_folder(origin))
        if self._is_gone(origin):
            return (is_near and not has_runs) or _declares(self._text, origin.workflow)
        # Another workflow may have been given the old name.
        return is_near and not has_runs and self._has_same_text(origin) and _text_of(origin.file) != self._text

    def _is_gone(self, origin: _Origin) -> bool:
        return not os.path.lexists(origin.file) or Path(os.path.realpath(origin.file)) == self._file

    def _is_same_folder(self, folder: Path) -> bool:
        """A folder that is mounted in two places has not moved."""
        with suppress(OSError):
            return folder.samefile(self._file.parent)
        return False

    def _has_run_folder(self, origin: _Origin) -> bool:
        return os.access(self._database.runs_folder / origin.run_folder, os.F_OK)

    def _has_same_text(self, origin: _Origin) -> bool:
        with self._database.transaction() as connection:
            sources = connection.scalar(select(schema.setups.c.sources).where(schema.setups.c.run == origin.latest))
        return sources is not None and bool(json.loads(sources)[0][1] == self._text)

    def _has_twin(self) -> bool:
        others = (other for other in self._file.parent.glob(f"*{self._file.suffix}") if other != self._file)
        return any(_text_of(other) == self._text for other in others if other.is_file())

    @cached_property
    def _text(self) -> str:
        return _text_of(self._file)

    # ---- The store

    def _origins(self) -> list[_Origin]:
        """The latest comes first. A file that does not exist has none."""
        if self._identity is None:
            return []
        latest = func.max(_RUNS.number)
        query = select(_RUNS.file, _RUNS.file_identity, latest, func.max(_RUNS.folder), func.max(_RUNS.workflow))
        query = query.where(_RUNS.file != self._name).group_by(_RUNS.file, _RUNS.file_identity).order_by(latest.desc())
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return [
            _Origin(name, file_named(name, self._database), Identity.from_text(identity) if identity else None, *rest)
            for name, identity, *rest in rows
        ]

    def _take(self, condition: ColumnElement[bool]) -> int:
        with self._database.transaction() as connection:
            return connection.execute(schema.runs.update().where(condition).values(file=self._name)).rowcount

    def _note(self, name: str, old_file: Path, has_runs: bool) -> Iterator[str]:
        with self._database.transaction() as connection:
            states = connection.scalars(select(_RUNS.state).where(_RUNS.file == name)).all()
        unfinished = sum(state not in ENDED for state in states)
        if unfinished or not has_runs:
            old, new = short_path(old_file), short_path(self._file)
            command = system.command_to_type(["wfexec", "runs", new, "--moved-from", old, *self._database.option])
            yield (
                f"the store has {counted(len(states), 'run')} of `{old}` ({unfinished} unfinished); "
                f"if that file is now `{new}`, bring them over with: {command}"
            )


def _text_of(file: Path) -> str:
    try:
        return read_text(file)
    except InvalidWorkflow:
        return ""


def _declares(text: str, workflow: str) -> bool:
    """Roughly, since it only decides whether a note is worth showing."""
    return re.search(rf"\bworkflow\s+{re.escape(workflow)}\b", text) is not None
