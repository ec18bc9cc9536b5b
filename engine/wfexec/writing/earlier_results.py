"""Compares an `--out` folder with its receipt, to tell the earlier results that may go from all that must stay."""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH118, PTH119, PTH123, PTH208

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path

from wfexec.errors import Refusal
from wfexec.writing.file_signatures import signature_text
from wfexec.writing.guard import OverwriteGuard
from wfexec.writing.receipt import FOLDER, Contents, Receipt, folders_above
from wfexec.writing.result_names import RESERVED
from wfsl.problems import short_path

SHORT_DIGEST = 32  # the digits of a SHA-256 that the journal keeps
_FILE_MANAGER_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")  # file managers leave these wherever someone has looked


@dataclass(frozen=True, slots=True)
class KnownFile:
    """A file whose content was known when it had this status."""

    path: str
    digest: str
    status: os.stat_result


class EarlierResults:
    """The results that a folder holds now. Creating one refuses if a person has changed any of them."""

    def __init__(self, folder: Path, guard: OverwriteGuard) -> None:
        self.receipt = Receipt.read(folder)
        self.files: dict[str, KnownFile] = {}  # those that may be removed
        self.folders = set(self.receipt.parents)  # those that may be removed once they are empty
        self.litter: list[str] = []  # the files that a file manager has left among them
        self.kept: dict[str, Contents] = {}  # the results that must stay because they are read
        self._folder = folder
        self._prefix = os.path.join(folder, "")
        self._guard = guard
        self._parent_statuses: dict[str, os.stat_result | None] = {}
        self._removable: set[str] = set()
        self._is_folder_read = bool(self.receipt.entries) and guard.is_read(folder, folder, for_sure=True)
        for name, contents in self.receipt.entries.items():
            self._sort(name, contents)
        self.folders = set(filter(self._is_real_folder, self.folders))

    def has_room(self, name: str, is_parent: bool, is_first_choice: bool) -> bool:
        """Tells whether a result, or with `is_parent` a folder above results, can take this name.

        If the name belongs to a file that the workflow reads, the result gets a numbered name instead. Any other file
        that has a result's own name is refused, since a reader would take it for the result.
        """
        if name in self._removable or name in self.files or (status := _status_of(self._prefix + name)) is None:
            return True
        if stat.S_ISDIR(status.st_mode):
            if is_parent and name not in self.kept and not self._guard.is_file_read(status):
                return True
            if all(path in self.files or path in self.folders for path, _ in self._walk(name)):
                return True
        if is_first_choice:
            self._require_read(name)
        return False

    def require_room(self, name: str) -> None:
        """Refuses if a file of the user's stands where a result of this name belongs."""
        if all(self.has_room(parent, True, True) for parent in folders_above(name)):
            self.has_room(name, False, True)

    def may_be_read(self) -> bool:
        """Tells whether the workflow reads one of these results, or its code merely names one or their folder."""
        if self.kept or self.receipt.kept:
            return True
        if not (self.files or self.receipt.cases):
            return False
        is_named = any(self._guard.is_file_named(file.status) for file in self.files.values())
        return is_named or self._guard.may_be_read(self._folder)

    def _require_read(self, name: str) -> None:
        path = self._folder / name
        if name in RESERVED and self._guard.is_read(path, self._folder):
            raise Refusal(f"`{short_path(path)}` is read by this run, so it is not replaced; name another folder")
        inner_paths = (self._folder / inner for inner, _ in self._walk(name))
        if name in RESERVED or not any(self._guard.may_be_read(inner, self._folder) for inner in inner_paths):
            fix = "move it away, or name another folder"
            raise Refusal(f"`{short_path(path)}` is not on record as an earlier result, so it is not replaced; {fix}")

    def _sort(self, name: str, contents: Contents) -> None:
        # A task that is given this whole folder reads its results, and not the receipt or the index.
        is_read = self._is_folder_read and name not in RESERVED
        for parent in folders_above(name):
            if (status := self._status_of_parent(parent)) is None:
                return  # a deletion loses nothing
            if not stat.S_ISDIR(status.st_mode):
                self._require_taken_over(name, parent, "changed")
                return
            is_read = is_read or self._guard.is_file_read(status)
        found = dict(self._walk(name))
        litter = {path for path in found if path not in contents and os.path.basename(path) in _FILE_MANAGER_FILES}
        for path, status in found.items():
            if path not in litter and not is_as_delivered(self._folder, self.receipt, path, contents.get(path), status):
                self._require_taken_over(name, path, "changed" if path in contents else "added")
                return
        if found and (is_read or any(map(self._guard.is_file_read, found.values()))):
            self.kept[name] = contents
            return
        self._removable.add(name)
        self.litter += (self._prefix + path for path in litter)
        for path in found.keys() - litter:
            if contents[path] == FOLDER:
                self.folders.add(path)
            else:
                self.files[path] = KnownFile(self._prefix + path, contents[path], found[path])

    def _require_taken_over(self, name: str, change: str, how: str) -> None:
        """Refuses a changed result, unless it is read too, by which it has become the user's own."""
        within = self._folder / name if name in RESERVED else self._folder
        if not any(self._guard.is_read(self._folder / path, within, for_sure=True) for path, _ in self._walk(name)):
            place = short_path(self._folder / change)
            fix = "move it out of that folder, or name another"
            raise Refusal(f"`{place}` was {how} after the last delivery, and would be lost; {fix}")

    def _is_real_folder(self, name: str) -> bool:
        statuses = map(self._status_of_parent, (*folders_above(name), name))
        return all(status and stat.S_ISDIR(status.st_mode) for status in statuses)

    def _status_of_parent(self, name: str) -> os.stat_result | None:
        if name not in self._parent_statuses:
            self._parent_statuses[name] = _status_of(self._prefix + name)
        return self._parent_statuses[name]

    def _walk(self, name: str) -> Iterator[tuple[str, os.stat_result]]:
        """Yields a path and all that it contains, each folder before its contents, without following links."""
        if status := _status_of(self._prefix + name):
            yield name, status
            for inner in sorted(os.listdir(self._prefix + name)) if stat.S_ISDIR(status.st_mode) else ():
                yield from self._walk(f"{name}/{inner}")


def is_as_delivered(folder: Path, receipt: Receipt, name: str, digest: str | None, status: os.stat_result) -> bool:
    """Tells whether a path still has the content with which it was delivered. It is read only if it may not."""
    if stat.S_ISDIR(status.st_mode):
        return digest == FOLDER
    if not isinstance(digest, str) or digest == FOLDER or not stat.S_ISREG(status.st_mode):
        return False
    signature = signature_text(status)
    if receipt.signatures.get(name) == signature:
        return True
    return _digest_of_version(os.path.join(folder, name), signature)[:SHORT_DIGEST] == digest[:SHORT_DIGEST]


def sha256_of(path: str) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=100_000)
def _digest_of_version(path: str, signature: str) -> str:
    """Hashes one version of a file. It is cached, since earlier results are compared before and after a run."""
    return sha256_of(path)


def _status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
