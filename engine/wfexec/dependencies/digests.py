"""Computes digests of files and folders. A big file is hashed once, and then recognised by size, times and inode."""

import os
import re
import stat
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from itertools import islice, takewhile
from pathlib import Path

from wfexec.dependencies.sqlite_files import committed_content, has_write_ahead_log, opened
from wfexec.dependencies.targets import (
    APPENDED,
    CONTENT,
    EVERYTHING,
    EXISTENCE,
    LINK,
    NAMES,
    PERMISSIONS,
    STATUS,
    FileTarget,
    as_regex,
)

MISSING = "missing"
UNKNOWN = "unknown"
MIXED = "mixed"  # stands for a file that changed while it was read, and so agrees with no version
MOST_FILES = 20_000  # the limit for a folder or a pattern that a script names
_MOST_DECLARED_FILES = 500_000  # the limit for a folder that is an input or an output
# A larger folder that a script only names is compared by sizes and times, and not by content.
_MOST_BYTES = 200_000_000
_BIG = 1_000_000  # bytes; the digest of a file this large is kept in the store
_END_OF_LOG = 4_096  # bytes that are compared at the end of an appended file
_MOST_REMEMBERED = 100_000
# For this many seconds after a change, a second change could leave a file's times as they are. Some disks record times
# in steps of two seconds.
_FINE_TICK = 0.02
_COARSE_TICK = 2.0
_IGNORED_FOLDERS = (".wfexec", ".git", "__pycache__")
_ENGINE_FILES = re.compile(r"attempt\.log|\.inputs\.sh|\.states|\.entered|\.history|\.observed|\.(claim|slurm)-\d+")
_START_OF_PROGRESS = re.compile(rb"^run \d{8}-\d{6}-\w+ of ", re.MULTILINE)  # as `wfexec` prints it
# Files that programs find beside a data file by changing its ending: indexes, and the parts of a map or an image.
_SAME_STEM_ENDINGS = (".bai", ".crai", ".dict", ".dbf", ".shx", ".prj", ".cpg", ".hdr", ".bim", ".fam")

Files = dict[str, os.stat_result]
Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def digest_of(content: object) -> str:
    return sha256(repr(content).encode(errors="backslashreplace")).hexdigest()[:32]


class TooManyFiles(OSError):
    """A folder or a pattern covers too many files to be compared."""


class FileHasher:
    """Computes digests for the runs of one store. The store's own files never count as part of a folder around them."""

    def __init__(self, runs_folder: str) -> None:
        self.runs_folder = runs_folder
        database = runs_folder.removesuffix("-runs") if runs_folder.endswith("-runs") else runs_folder + ".db"
        self._store_paths = {runs_folder, *(database + ending for ending in ("", "-wal", "-shm", "-journal"))}
        self._digests: dict[Signature, str] = {}
        self._listings: dict[str, tuple[Signature, list[str]]] = {}

    def digest(self, target: FileTarget) -> str:
        """Returns the target's digest, or `MISSING` if it does not exist, or `UNKNOWN` if it cannot be compared."""
        try:
            return self._digest_existing(target, os.stat(target.path))
        except (OSError, ValueError):
            return UNKNOWN if os.path.exists(target.path) else MISSING

    def digest_path(self, path: str) -> str:
        return self.digest(FileTarget(path))

    def files_of(self, target: FileTarget) -> Files:
        """Returns the file itself, or the files that the target covers under a folder. May raise `OSError`."""
        if not os.path.isdir(target.path):
            return {target.path: os.stat(target.path)} if os.path.exists(target.path) else {}
        return {path: status for path, status in self._entries_of(target).items() if not stat.S_ISDIR(status.st_mode)}

    def names_in(self, folder: str) -> list[str]:
        """Returns the sorted names in a folder, without those of the engine's own files."""
        try:
            return sorted(name for name in os.listdir(folder) if not self._is_ignored(folder, name))
        except OSError:
            return []

    def companions_of(self, path: str) -> list[str]:
        """Returns the files that a program may find from a file's name alone, such as `ref.fa.fai` beside `ref.fa`."""
        folder, name = os.path.split(path)
        try:
            status = os.stat(folder)
            listed_signature, names = self._listings.get(folder, (None, []))
            if listed_signature != signature(status):
                names = sorted(os.listdir(folder))
                if _seconds_until_settled(status) <= 0:
                    self._listings[folder] = signature(status), names
        except (OSError, ValueError):
            return []
        stem = os.path.splitext(name)[0] + "."
        same_stem = takewhile(lambda other: other.startswith(stem), islice(names, bisect_left(names, stem), None))
        found = (
            other for other in same_stem if other.startswith(name + ".") or other[len(stem) - 1 :] in _SAME_STEM_ENDINGS
        )
        paths = (os.path.join(folder, other) for other in found if other != name)
        return [path for path in paths if os.path.isfile(path)]

    def link(self, path: str, new_path: str) -> bool:
        """Makes a hard link if the disk allows, and tells whether it has. A big file is not hashed again for that."""
        try:
            before = os.stat(path)
            digest = self._stored_digest(before)
            os.link(path, new_path)
            after = os.stat(new_path)
        except OSError:
            return False
        if digest and (after.st_size, after.st_mtime_ns) == (before.st_size, before.st_mtime_ns):
            self._store_digest(after, digest)
        return True

    def _digest_existing(self, target: FileTarget, status: os.stat_result) -> str:
        is_folder = stat.S_ISDIR(status.st_mode)
        if target.aspect == EXISTENCE:
            return "folder" if is_folder else "file"
        if target.aspect == STATUS:
            return f"{status.st_size}@{status.st_mtime_ns}"
        if target.aspect == PERMISSIONS:
            return "".join(str(int(os.access(target.path, mode))) for mode in (os.R_OK, os.W_OK, os.X_OK))
        if target.aspect == LINK:
            return digest_of(os.path.relpath(os.path.realpath(target.path), os.path.dirname(target.path)))
        if target.aspect == NAMES:
            names = (name for name in os.listdir(target.path) if not self._is_ignored(target.path, name))
            return digest_of(sorted(names))
        if target.aspect.startswith(APPENDED):
            return _digest_before(target.path, int(target.aspect.removeprefix(APPENDED)))
        return self._digest_folder(target) if is_folder else self._digest_content(target.path, status)

    def _digest_folder(self, target: FileTarget) -> str:
        entries = self._entries_of(target)
        is_by_content = len(entries) <= MOST_FILES
        if target.aspect != CONTENT:
            is_by_content = sum(status.st_size for status in entries.values()) <= _MOST_BYTES
        parts = []
        for path, status in sorted(entries.items()):
            if not stat.S_ISREG(status.st_mode):
                state: object = "no file"
            elif is_by_content:
                state = self._digest_content(path, status)
            else:
                state = status.st_size, status.st_mtime_ns, 0 if target.aspect == CONTENT else status.st_ctime_ns
            parts.append((path[len(target.path) :].replace(os.sep, "/"), state))
        return digest_of(parts)

    def _digest_content(self, path: str, status: os.stat_result) -> str:
        if not stat.S_ISREG(status.st_mode):
            return UNKNOWN
        if has_write_ahead_log(path):
            content = committed_content(path)
            return UNKNOWN if content is None else sha256(content).hexdigest()[:32]
        file_signature = signature(status)
        is_big = status.st_size >= _BIG
        if digest := self._digests.get(file_signature) or (is_big and self._stored_digest(status)):
            return digest
        unsettled = _seconds_until_settled(status)
        if is_big and 0 < unsettled <= _FINE_TICK:
            time.sleep(unsettled)
            unsettled = 0
        with opened(path) as file:
            digest = (file_digest(file, "sha256") if is_big else sha256(file.read())).hexdigest()[:32]
            is_stable = unsettled <= 0 and signature(os.fstat(file.fileno())) == file_signature
        if is_stable:
            if len(self._digests) > _MOST_REMEMBERED:
                self._digests.clear()
            self._digests[file_signature] = digest
            if is_big:
                self._store_digest(status, digest)
        return digest

    def _stored_digest(self, status: os.stat_result) -> str | None:
        with suppress(OSError, ValueError):
            stored_signature, _, digest = self._cache_file(status).read_text("ascii").partition("\n")
            if stored_signature == repr(signature(status)) and len(digest) == 32:
                return digest
        return None

    def _store_digest(self, status: os.stat_result, digest: str) -> None:
        with suppress(OSError):  # the stored digest only saves time
            file = self._cache_file(status)
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"{signature(status)!r}\n{digest}", "ascii")

    def _cache_file(self, status: os.stat_result) -> Path:
        return Path(self.runs_folder, ".digests", str(status.st_ino))

    def _entries_of(self, target: FileTarget) -> Files:
        limit = _MOST_DECLARED_FILES if target.aspect == CONTENT else MOST_FILES
        parts = [] if target.aspect in (CONTENT, EVERYTHING) else target.aspect.split("/")
        visited = dict(islice(self._walk(target.path, parts, frozenset(), target.aspect == EVERYTHING), limit + 1))
        if len(visited) > limit:
            raise TooManyFiles(target.path)
        if not any(EVERYTHING in part for part in parts):
            return visited
        pattern = target.matcher()
        start = len(target.path.rstrip(os.sep)) + 1
        return {
            path: status for path, status in visited.items() if pattern.fullmatch(path[start:].replace(os.sep, "/"))
        }

    def _walk(
        self, folder: str, parts: list[str], ancestors: frozenset[str], skips_by_products: bool
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Yields the entries under a folder that match the `parts` of a pattern.

        It follows symbolic links, except those that lead back to one of the `ancestors`.
        """
        real = os.path.realpath(folder)
        if real in ancestors:
            return
        if parts and EVERYTHING in parts[0]:
            parts = []
        wanted = re.compile(as_regex(parts[0]), re.DOTALL) if parts else None
        for name in os.listdir(folder):
            if self._is_ignored(folder, name) or (wanted and not wanted.fullmatch(name)):
                continue
            path = os.path.join(folder, name)
            try:
                status = os.stat(path)
            except FileNotFoundError:  # a link that leads nowhere
                continue
            if skips_by_products and is_by_product(path, status):
                continue
            if len(parts) <= 1:
                yield path, status
            if stat.S_ISDIR(status.st_mode):
                yield from self._walk(path, parts[1:], ancestors | {real}, skips_by_products)

    def _is_ignored(self, folder: str, name: str) -> bool:
        if name in _IGNORED_FOLDERS or os.path.join(folder, name) in self._store_paths:
            return True
        is_of_attempt = os.path.dirname(os.path.dirname(folder)) == self.runs_folder
        return is_of_attempt and bool(_ENGINE_FILES.fullmatch(name))


def is_by_product(path: str, status: os.stat_result) -> bool:
    """Tells whether this is a workflow file, a log or results folder of `wfexec`, or an installed environment.

    These do not count when a script names a folder around them.
    """
    if stat.S_ISREG(status.st_mode) and path.endswith((".log", ".out", ".err")):
        with suppress(OSError), open(path, "rb") as file:
            return bool(_START_OF_PROGRESS.search(file.read(200)))
    if not stat.S_ISDIR(status.st_mode):
        return path.endswith(".wfsl")
    return any(os.path.exists(os.path.join(path, name)) for name in ("wfexec-run.json", "pyvenv.cfg", "conda-meta"))


def _seconds_until_settled(status: os.stat_result) -> float:
    """Returns how long it will be until a further change is sure to alter the file's times."""
    changed = max(status.st_ctime_ns, status.st_mtime_ns if status.st_mtime_ns < time.time_ns() else 0)
    tick = _FINE_TICK if changed % 1_000_000_000 else _COARSE_TICK
    return tick - (time.time_ns() - changed) / 1e9


def _digest_before(path: str, size: int) -> str:
    """Returns a digest of the last bytes before that position in a file."""
    with open(path, "rb") as file:
        start = file.seek(max(0, size - _END_OF_LOG))
        return digest_of(file.read(size - start))
