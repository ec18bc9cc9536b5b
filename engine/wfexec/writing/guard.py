"""Keeps every command from replacing a file that the workflow reads."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from wfexec.dependencies.targets import CONTENT, EVERYTHING, FileTarget
from wfexec.errors import Refusal
from wfexec.writing.named_files import MOST_MATCHES, NamedPath, existing_paths, paths_named_by
from wfsl.atomic_write import save
from wfsl.decoding import encode_like
from wfsl.loader.files import read_text
from wfsl.model.program import Program
from wfsl.problems import describe_file_error, short_path
from wfsl.values import Value, paths_in

if TYPE_CHECKING:  # the store is slow to load, and several commands do without it
    from wfexec.store.stored_run import StoredRun

_Identity = tuple[int, int]  # the device and the inode, which all paths and links to a file share
_RECENT_RUNS = 100


class OverwriteGuard:
    """Knows which files a workflow and its runs read, and refuses to write over them.

    It searches for them only when an existing file is at stake. `given` are the files named on the command line.
    """

    def __init__(self, program: Program | None, given: Iterable[Path | None] = ()) -> None:
        self._program = program
        self._certain: set[_Identity] = set()
        self._possible: set[_Identity] = set()
        self._reachable: set[_Identity] = set()  # the whole folders that a script could have read, by its source
        self._unsearched_runs: list[Iterable[StoredRun]] = []
        self._unsearched: list[Iterable[NamedPath]] = [paths_named_by(program)] if program else []
        self._unsearched.append(_as_certain_paths(str(path.absolute()) for path in given if path))

    def add_inputs(self, inputs: Value) -> None:
        self._unsearched.append(_as_certain_paths(paths_in(inputs)))

    def add_run(self, stored_run: StoredRun) -> None:
        """Adds a run's inputs, and the files that its tasks were seen to read."""
        self._unsearched_runs.append([stored_run])

    def add_stored_runs(self, store: str | None = None, run_id: str | None = None) -> None:
        """Adds the inputs of the workflow's recent runs, and all that the latest and the named one have read."""
        if self._program:
            self._unsearched_runs.append(self._runs_to_search(self._program.path, store, run_id))

    def is_read(self, path: Path, within: Path | None = None, for_sure: bool = False) -> bool:
        """Tells whether a path is read, or lies in a folder that is read. No folder above `within` counts.

        With `for_sure`, neither does a folder that the workflow does not name and that a script merely could reach.
        """
        if (identity := _identity(path)) is None:
            return False
        self._search()
        real = Path(os.path.realpath(path))
        folders = [folder for folder in real.parents if within is None or folder.is_relative_to(within)]
        # A task that is given the whole project would otherwise block every export into it.
        candidates = {identity, *map(_identity, folders)} - self._project_folders
        return bool(candidates & self._certain or (not for_sure and candidates & self._reachable))

    def may_be_read(self, path: Path, within: Path | None = None) -> bool:
        """Tells whether a path `is_read`, or its name merely occurs in a script or a module."""
        return self.is_read(path, within) or _identity(path) in self._possible

    def is_file_read(self, status: os.stat_result) -> bool:
        """Tells whether the very file or folder with this status is read for sure. It does not touch the disk."""
        self._search()
        identity = status.st_dev, status.st_ino
        return identity in self._certain and identity not in self._project_folders

    def is_file_named(self, status: os.stat_result) -> bool:
        """Tells whether the name of the file with this status occurs in a script or a module."""
        self._search()
        return (status.st_dev, status.st_ino) in self._possible

    def require_replaceable(self, path: Path) -> None:
        if self.may_be_read(path):
            cause = "is read by the workflow or by this command" if self.is_read(path) else "is named in a step's code"
            raise Refusal(f"`{short_path(path)}` {cause}, so it is not replaced; choose another name or folder")

    def write(self, path: Path, content: bytes) -> None:
        self.require_replaceable(path)
        _save(path, content)

    @cached_property
    def _project_folders(self) -> set[_Identity | None]:
        return {_identity(folder) for folder in self._program.path.parents} if self._program else set()

    def _runs_to_search(self, file: Path, store: str | None, run_id: str | None) -> Iterator[StoredRun]:
        """Yields the latest run and the named one, and adds the inputs of the recent ones."""
        from wfexec.store.run_repository import RunRepository

        if not file.is_file():  # a workflow that the designer has never saved has no runs
            return
        stored_runs = RunRepository(file, store).all()
        self.add_inputs([stored_run.setup().inputs for stored_run in stored_runs[-_RECENT_RUNS:]])
        yield from (one for one in stored_runs if one is stored_runs[-1] or one.id == run_id)

    def _search_run(self, stored_run: StoredRun) -> None:
        self.add_inputs(stored_run.setup().inputs)
        targets = set(_read_by_run(stored_run))
        self._unsearched.append(_as_certain_paths(target.path for target in targets if target.aspect == CONTENT))
        for folder in (Path(target.path) for target in targets if target.aspect == EVERYTHING):
            if (identity := _identity(folder)) and identity not in self._reachable | self._project_folders:
                self._reachable.update(filter(None, map(_identity, [folder, *_links_in(folder)])))

    def _search(self) -> None:
        while self._unsearched_runs:
            for stored_run in self._unsearched_runs.pop():
                self._search_run(stored_run)
        while self._unsearched:
            for path, is_certain in self._unsearched.pop():
                identity = _identity(path)
                if identity is None or identity in self._certain:
                    continue
                (self._certain if is_certain else self._possible).add(identity)
                if is_certain and identity not in self._project_folders:
                    self._certain.update(filter(None, map(_identity, _links_in(path))))


def require_own_table(path: Path, header: bytes, kind: str) -> None:
    """Refuses to replace a CSV file that has another header.

    Such a file is the user's data. It may be a `--cases` file, which no run remembers.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(len(BOM_UTF8) + len(header)).removeprefix(BOM_UTF8)
    if start and not start.startswith(header.removeprefix(BOM_UTF8)):
        raise Refusal(f"`{short_path(path)}` is not {kind}, so it is not replaced; choose another name or folder")


def edit_in_place(path: Path, before: str, after: str) -> None:
    """Saves an edit of a workflow file in its own encoding, unless someone else has changed the file meanwhile."""
    if read_text(path) != before:
        raise _changed_meanwhile(path)
    _save(path, encode_like(after, path.read_bytes()))


def extend(path: Path, content: bytes) -> None:
    """Saves content that begins with all that the file holds, so that nothing of it is lost."""
    if path.exists() and not content.startswith(path.read_bytes()):
        raise _changed_meanwhile(path)
    _save(path, content)


def _changed_meanwhile(path: Path) -> Refusal:
    return Refusal(f"`{short_path(path)}` was changed meanwhile, so it is not replaced; run the command again")


def _save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, content)
    except OSError as error:
        raise Refusal(f"cannot write `{short_path(path)}`: {describe_file_error(error)}") from None


def _identity(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _links_in(folder: Path) -> Iterator[Path]:
    """Yields the links in a folder, since whatever they lead to is read along with the folder."""
    entries = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    for entry in islice(entries, MOST_MATCHES):
        with suppress(OSError):
            if entry.is_symlink() or entry.stat().st_nlink > 1:
                yield entry


def _as_certain_paths(texts: Iterable[str]) -> Iterator[NamedPath]:
    for text in dict.fromkeys(texts):
        for path in existing_paths(text, Path()):
            yield NamedPath(path, True)


def _read_by_run(stored_run: StoredRun) -> Iterator[FileTarget]:
    # The store's files are many, nothing is written among them, and a result may be a hard link to one of them.
    runs_folder = stored_run.database.runs_folder
    own_files = (f"{runs_folder}{os.sep}", f"{os.path.realpath(runs_folder)}{os.sep}")
    for event in stored_run.events(kinds=["input"]):
        keys = event.data.get("stamps", ())
        yield from (FileTarget.from_key(key) for key in keys if not key.startswith(own_files))
