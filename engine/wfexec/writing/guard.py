"""The guard that every command's writing goes through. It refuses to replace a file that the workflow reads."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from wfexec.dependencies.targets import Target
from wfexec.refusal import Refusal
from wfexec.writing.named_files import MOST_MATCHES, NamedPath, existing_paths, paths_named_by
from wfsl.decoding import encode_like
from wfsl.model.program import Program
from wfsl.problems import file_trouble, short_path
from wfsl.reading.files import read_text
from wfsl.saving import save
from wfsl.values import Value, paths_in

if TYPE_CHECKING:  # the store is slow to load, and several commands do without it
    from wfexec.store.record import Record

_Identity = tuple[int, int]  # the device and the inode, which every link to a file and every spelling of it share
_RECENT_RUNS = 100


class Guard:
    """It searches for what is read only when an existing file is at stake. `given` are files on the command line."""

    def __init__(self, program: Program | None, given: Iterable[Path | None] = ()) -> None:
        self._program = program
        self._certain: set[_Identity] = set()
        self._possible: set[_Identity] = set()
        self._unsearched: list[Iterable[NamedPath]] = [paths_named_by(program)] if program else []
        self._unsearched.append(_certainly(str(path.absolute()) for path in given if path))

    def add_inputs(self, inputs: Value) -> None:
        self._unsearched.append(_certainly(paths_in(inputs)))

    def add_run(self, record: Record) -> None:
        """Adds its inputs, and what its steps were seen to read."""
        self._unsearched.append(_certainly(_read_by_run(record)))

    def add_stored_runs(self, store: str | None = None, run_id: str | None = None) -> None:
        """Adds the inputs of the workflow's recent runs, and all that the latest and the named one have read."""
        if self._program:
            self._unsearched.append(_certainly(_read_by_stored_runs(self._program.path, store, run_id)))

    def is_read(self, path: Path, within: Path | None = None) -> bool:
        """Tells whether it is read, or lies in a folder that is read. No folder above `within` counts."""
        if (identity := _identity(path)) is None:
            return False
        self._search()
        real = Path(os.path.realpath(path))
        folders = [folder for folder in real.parents if within is None or folder.is_relative_to(within)]
        # A step that is given the whole project would otherwise bar every export from it.
        candidates = {identity, *map(_identity, folders)} - self._project_folders
        return not self._certain.isdisjoint(candidates)

    def may_be_read(self, path: Path, within: Path | None = None) -> bool:
        """Also counts a file whose name merely occurs in a script or a module."""
        return self.is_read(path, within) or _identity(path) in self._possible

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

    def _search(self) -> None:
        while self._unsearched:
            for path, is_certain in self._unsearched.pop():
                identity = _identity(path)
                if identity is None or identity in self._certain:
                    continue
                (self._certain if is_certain else self._possible).add(identity)
                if is_certain and identity not in self._project_folders:
                    self._certain.update(filter(None, map(_identity, _links_in(path))))


def require_own_table(path: Path, header: bytes, kind: str) -> None:
    """A CSV file with another header is the user's data. It may be a `--cases` file, which no run remembers."""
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
        raise Refusal(f"cannot write `{short_path(path)}`: {file_trouble(error)}") from None


def _identity(path: Path) -> _Identity | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _links_in(folder: Path) -> Iterator[Path]:
    """What a link in a folder leads to is read with the folder, wherever it lies."""
    entries = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    for entry in islice(entries, MOST_MATCHES):
        with suppress(OSError):
            if entry.is_symlink() or entry.stat().st_nlink > 1:
                yield entry


def _certainly(spellings: Iterable[str]) -> Iterator[NamedPath]:
    for spelling in dict.fromkeys(spellings):
        for path in existing_paths(spelling, Path()):
            yield NamedPath(path, True)


def _read_by_run(record: Record) -> Iterator[str]:
    yield from paths_in(record.setup().inputs)
    own_files = str(record.database.runs_folder)  # they are many, and nothing is written among them
    for event in record.events(kinds=["input"]):
        stamped = (
            target.path for target in map(Target.from_key, event.data.get("stamps", ())) if target.aspect in ("", "**")
        )
        yield from (path for path in stamped if not path.startswith(own_files + os.sep))


def _read_by_stored_runs(file: Path, store: str | None, run_id: str | None) -> Iterator[str]:
    from wfexec.store.catalogue import Catalogue

    if not file.is_file():  # a window's workflow that has never been saved has no runs
        return
    records = Catalogue(file, store).all()
    for record in records[-_RECENT_RUNS:]:
        yield from paths_in(record.setup().inputs)
    for record in records:
        if record is records[-1] or record.id == run_id:
            yield from _read_by_run(record)
