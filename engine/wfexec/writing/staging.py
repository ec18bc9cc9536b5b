"""Prepares files in a hidden folder, from which they are moved into the tree only when they are whole and checked.

A big file shares its disk space with the stored one. Earlier results wait here too, in case the run gives them again.
"""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH101, PTH104, PTH108, PTH116, PTH118

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from wfexec import system
from wfexec.dependencies.digests import signature
from wfexec.dependencies.sqlite_files import copy_file, has_write_ahead_log, is_sqlite_file
from wfexec.writing.earlier_results import SHORT_DIGEST, KnownFile, sha256_of
from wfexec.writing.file_signatures import LinkingHasher, await_settling, is_same_version
from wfexec.writing.recorded_files import RecordedFiles

BIG_FILE = 10_000_000  # bytes; people edit smaller files, and an edit of a hard link costs the stored result


class Staging:
    """The hidden folder of one command. Its caller holds the lock of the `--out` folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._has_begun = False
        own_prefix = os.path.join(path, os.urandom(4).hex())
        self._free_paths = (f"{own_prefix}-{number}" for number in count())
        self._set_aside: dict[str, list[KnownFile]] = {}  # by their short digest

    def prepare(self, runs_folder: Path) -> None:
        """Begins a delivery from a store. Another run's delivery may have removed this folder since the last one."""
        self._hasher = LinkingHasher(str(runs_folder))
        if self._path.is_symlink():
            self._path.unlink()
        if not self._has_begun:  # a link that a crash has left here would keep its file from being linked again
            self.remove()
            self._has_begun = True
        self._path.mkdir(exist_ok=True)

    def remove(self) -> None:
        """Deletes what is left here, also by a command that has crashed."""
        self._set_aside.clear()
        shutil.rmtree(self._path, ignore_errors=True)

    def add_text(self, content: bytes) -> KnownFile:
        path = next(self._free_paths)
        Path(path).write_bytes(content)
        return KnownFile(path, sha256(content).hexdigest(), os.stat(path))

    def add_result(
        self, source: str, status: os.stat_result, files: RecordedFiles, delivered_inodes: Collection[int]
    ) -> KnownFile:
        """Prepares a result's file in the cheapest way that is safe. It refuses one that has been damaged."""
        digest = files.digest_of(source)
        if digest and (earlier := self._take_back(digest, status)):
            return earlier
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"`{source}` is neither a file nor a folder")
        await_settling(status)
        # Only the recorded digest lets the engine notice an edit, so a file that has none is never linked.
        if digest and status.st_size >= BIG_FILE and not is_sqlite_file(source):
            if (digest_now := self._hasher.digest_path(source)) != digest:
                raise files.damage_refusal(source, digest_now)
            # Any further link may be a file of the user's, or a result in another folder.
            is_unshared = status.st_nlink == 1 or (status.st_nlink == 2 and status.st_ino in delivered_inodes)
            may_link = is_unshared and files.is_made_by_an_attempt(source) and _lies_in_store(source, files)
            if shared := self._share(source, status, digest, may_link):
                return shared
        copy = self._copy(source, status)
        if digest and not copy.digest.startswith(digest) and not self._is_whole_database(source, digest):
            raise files.damage_refusal(source, copy.digest)
        return copy

    def set_aside(self, file: KnownFile) -> None:
        """Takes an earlier result out of the tree."""
        moved = self.move(file, next(self._free_paths))
        self._set_aside.setdefault(file.digest[:SHORT_DIGEST], []).append(moved)

    def move(self, file: KnownFile, path: str) -> KnownFile:
        """Renames a file. If it has been written to meanwhile, it keeps its old status, which then matches nothing."""
        is_unchanged = signature(os.lstat(file.path)) == signature(file.status)
        os.rename(file.path, path)
        status = os.lstat(path)
        if not (is_unchanged and is_same_version(file.status, status)):
            return KnownFile(path, file.digest, file.status)
        if status.st_nlink > 1 and status.st_size >= BIG_FILE:
            self._hasher.note_relinking(file.status, status, file.digest[:SHORT_DIGEST])
        return KnownFile(path, file.digest, status)

    def _take_back(self, digest: str, source_status: os.stat_result) -> KnownFile | None:
        candidates = self._set_aside.get(digest, [])
        for position in reversed(range(len(candidates))):
            if can_stand_for(candidates[position], digest, source_status):
                file = candidates.pop(position)
                with suppress(FileNotFoundError):
                    if signature(os.lstat(file.path)) == signature(file.status):
                        return file
        return None

    def _share(self, source: str, status: os.stat_result, digest: str, may_link: bool) -> KnownFile | None:
        """Makes a reflink, or else a hard link, without reading the file. It returns None if neither can be had."""
        path = next(self._free_paths)
        if signature(os.stat(source)) != signature(status):
            return None
        if system.reflink(source, path):
            _make_like(path, status)
            is_as_checked = signature(os.stat(source)) == signature(status)
            return KnownFile(path, digest, os.stat(path)) if is_as_checked else None
        if not may_link:
            return None
        ordinary_mode = _with_execute_bits(stat.S_IMODE(os.stat(path).st_mode), status)
        os.unlink(path)
        try:
            os.link(source, path)
            os.chmod(path, ordinary_mode)
        except OSError:  # the store is on another disk or another user's, or the disk has no links
            return None
        linked = os.stat(path)
        self._hasher.note_relinking(status, linked, digest)
        return KnownFile(path, digest, linked) if is_same_version(status, linked) else None

    def _copy(self, source: str, status: os.stat_result) -> KnownFile:
        path = next(self._free_paths)
        copy_file(source, Path(path))
        _make_like(path, status)
        return KnownFile(path, sha256_of(path), os.stat(path))

    def _is_whole_database(self, source: str, digest: str) -> bool:
        """Tells whether this is an unchanged database, whose copy differs because its log has been merged into it."""
        return has_write_ahead_log(source) and self._hasher.digest_path(source) == digest


def can_stand_for(file: KnownFile, digest: str, source_status: os.stat_result) -> bool:
    """Tells whether a file that was delivered earlier is as good as a new copy of a source with this digest."""
    if file.digest[:SHORT_DIGEST] != digest[:SHORT_DIGEST]:
        return False
    # A link to another run's file would double the disk space as soon as that run is cleaned away.
    is_linked_elsewhere = file.status.st_nlink > 1 and not os.path.samestat(file.status, source_status)
    return not is_linked_elsewhere and not (file.status.st_mode ^ source_status.st_mode) & stat.S_IXUSR


def _lies_in_store(source: str, files: RecordedFiles) -> bool:
    """Tells whether no symbolic link leads from this path to another file, such as one of the user's inputs."""
    return files.path_in_store(os.path.realpath(source)) == files.path_in_store(source)


def _make_like(path: str, source_status: os.stat_result) -> None:
    """Gives a copy the time of its source, by which programs judge an index, and lets it run if the source can."""
    if source_status.st_mode & stat.S_IXUSR:
        os.chmod(path, _with_execute_bits(stat.S_IMODE(os.stat(path).st_mode), source_status))
    os.utime(path, ns=(source_status.st_atime_ns, source_status.st_mtime_ns))


def _with_execute_bits(mode: int, source_status: os.stat_result) -> int:
    """Lets whoever may read a file run it, if its source is a program."""
    return mode | (mode & 0o444) >> 2 if source_status.st_mode & stat.S_IXUSR else mode
