"""Digests of files and folders. A big file is hashed once, and known again by its size, its times and its number."""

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
from wfexec.dependencies.targets import APPENDED, CONTENT, EVERYTHING, EXISTENCE, LINK, NAMES, STATUS, Target

MISSING, UNKNOWN = "missing", "unknown"
MOST_FILES = 20_000  # of a folder or a pattern that a script names
_MOST_DECLARED_FILES = 500_000  # of a folder that is an input or an output
_MOST_BYTES = 200_000_000  # past these, sizes and times stand for the content of a folder that a script only names
_BIG = 1_000_000  # bytes from which a digest is kept in the store
_END_OF_LOG = 4_096  # bytes
_MOST_REMEMBERED = 100_000
# For so many seconds after a change, another could leave a file's times as they are. Some disks count in two seconds.
_FINE_TICK, _COARSE_TICK = 0.02, 2.0
_IGNORED_FOLDERS = (".wfexec", ".git", "__pycache__")
_ENGINE_FILES = re.compile(r"attempt\.log|\.inputs\.sh|\.states|\.entered|\.history|\.observed|\.(claim|slurm)-\d+")
_START_OF_PROGRESS = re.compile(rb"^run \d{8}-\d{6}-\w+ of ", re.MULTILINE)  # as `wfexec` prints it
# Files that programs find beside a data file by changing its ending: indexes, and the parts of a map or an image.
_COMPANION_ENDINGS = (".bai", ".crai", ".dict", ".dbf", ".shx", ".prj", ".cpg", ".hdr", ".bim", ".fam")

Files = dict[str, os.stat_result]
Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def digest_of(content: object) -> str:
    return sha256(repr(content).encode(errors="backslashreplace")).hexdigest()[:32]


class TooManyFiles(OSError):
    pass


class FileHasher:
    """Digests targets for the runs of one store, whose own files never count as a part of another folder."""

    def __init__(self, runs_folder: str) -> None:
        self._runs_folder = runs_folder
        database = runs_folder.removesuffix("-runs") if runs_folder.endswith("-runs") else runs_folder + ".db"
        self._store_paths = {runs_folder, *(database + ending for ending in ("", "-wal", "-shm", "-journal"))}
        self._digests: dict[Signature, str] = {}
        self._listings: dict[str, tuple[Signature, list[str]]] = {}

    def of(self, target: Target) -> str:
        """Gives `MISSING` if it is not there, and `UNKNOWN` if it cannot be compared."""
        try:
            return self._digest(target, os.stat(target.path))
        except (OSError, ValueError):
            return UNKNOWN if os.path.exists(target.path) else MISSING

    def of_path(self, path: str) -> str:
        return self.of(Target(path))

    def files_of(self, target: Target) -> Files:
        """Gives the file itself, or those under a folder that the target covers. May raise `OSError`."""
        if not os.path.isdir(target.path):
            return {target.path: os.stat(target.path)} if os.path.exists(target.path) else {}
        return {path: status for path, status in self._entries_of(target).items() if not stat.S_ISDIR(status.st_mode)}

    def companions_of(self, path: str) -> list[str]:
        """Gives the files that a program may find by a file's name alone, such as `ref.fa.fai` beside `ref.fa`."""
        folder, name = os.path.split(path)
        try:
            status = os.stat(folder)
            known, names = self._listings.get(folder, (None, []))
            if known != signature(status):
                names = sorted(os.listdir(folder))
                if _seconds_until_settled(status) <= 0:
                    self._listings[folder] = signature(status), names
        except (OSError, ValueError):
            return []
        stem = os.path.splitext(name)[0] + "."
        alike = takewhile(lambda other: other.startswith(stem), islice(names, bisect_left(names, stem), None))
        found = (
            other for other in alike if other.startswith(name + ".") or other[len(stem) - 1 :] in _COMPANION_ENDINGS
        )
        paths = (os.path.join(folder, other) for other in found if other != name)
        return [path for path in paths if os.path.isfile(path)]

    def _digest(self, target: Target, status: os.stat_result) -> str:
        is_folder = stat.S_ISDIR(status.st_mode)
        if target.aspect == EXISTENCE:
            return "folder" if is_folder else "file"
        if target.aspect == STATUS:
            return f"{status.st_size}@{status.st_mtime_ns}"
        if target.aspect == LINK:
            return digest_of(os.path.relpath(os.path.realpath(target.path), os.path.dirname(target.path)))
        if target.aspect == NAMES:
            names = (name for name in os.listdir(target.path) if not self._is_ignored(target.path, name))
            return digest_of(sorted(names))
        if target.aspect.startswith(APPENDED):
            return _digest_before(target.path, int(target.aspect.removeprefix(APPENDED)))
        return self._of_folder(target) if is_folder else self._of_file(target.path, status)

    def _of_folder(self, target: Target) -> str:
        entries = self._entries_of(target)
        is_by_content = len(entries) <= MOST_FILES
        if target.aspect != CONTENT:
            is_by_content = sum(status.st_size for status in entries.values()) <= _MOST_BYTES
        parts = []
        for path, status in sorted(entries.items()):
            if not stat.S_ISREG(status.st_mode):
                state: object = "no file"
            elif is_by_content:
                state = self._of_file(path, status)
            else:
                state = status.st_size, status.st_mtime_ns, 0 if target.aspect == CONTENT else status.st_ctime_ns
            parts.append((path[len(target.path) :].replace(os.sep, "/"), state))
        return digest_of(parts)

    def _of_file(self, path: str, status: os.stat_result) -> str:
        if not stat.S_ISREG(status.st_mode):
            return UNKNOWN
        if has_write_ahead_log(path):
            content = committed_content(path)
            return UNKNOWN if content is None else sha256(content).hexdigest()[:32]
        known_by, is_big = signature(status), status.st_size >= _BIG
        if digest := self._digests.get(known_by) or (is_big and self._stored_digest(status)):
            return digest
        unsettled = _seconds_until_settled(status)
        if is_big and 0 < unsettled <= _FINE_TICK:
            time.sleep(unsettled)
            unsettled = 0
        with opened(path) as file:
            digest = file_digest(file, "sha256").hexdigest()[:32]
            is_steady = unsettled <= 0 and signature(os.fstat(file.fileno())) == known_by
        if is_steady:
            if len(self._digests) > _MOST_REMEMBERED:
                self._digests.clear()
            self._digests[known_by] = digest
            if is_big:
                self._store_digest(status, digest)
        return digest

    def _stored_digest(self, status: os.stat_result) -> str | None:
        with suppress(OSError, ValueError):
            known_by, _, digest = self._digest_file(status).read_text("ascii").partition("\n")
            if known_by == repr(signature(status)) and len(digest) == 32:
                return digest
        return None

    def _store_digest(self, status: os.stat_result, digest: str) -> None:
        with suppress(OSError):  # it only saves time
            (file := self._digest_file(status)).parent.mkdir(exist_ok=True)
            file.write_text(f"{signature(status)!r}\n{digest}", "ascii")

    def _digest_file(self, status: os.stat_result) -> Path:
        return Path(self._runs_folder, ".digests", str(status.st_ino))

    def _entries_of(self, target: Target) -> Files:
        most = _MOST_DECLARED_FILES if target.aspect == CONTENT else MOST_FILES
        parts = [] if target.aspect in (CONTENT, EVERYTHING) else target.aspect.split("/")
        visited = dict(islice(self._walk(target.path, parts, frozenset(), target.aspect == EVERYTHING), most + 1))
        if len(visited) > most:
            raise TooManyFiles(target.path)
        if not any(EVERYTHING in part for part in parts):
            return visited
        pattern = re.compile(_as_regex(target.aspect) + "(/.*)?", re.DOTALL)
        start = len(target.path.rstrip(os.sep)) + 1
        return {path: one for path, one in visited.items() if pattern.fullmatch(path[start:].replace(os.sep, "/"))}

    def _walk(
        self, folder: str, parts: list[str], above: frozenset[str], is_named_only: bool
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Follows symbolic links, except those that lead back up. The first of the `parts` picks the names."""
        real = os.path.realpath(folder)
        if real in above:
            return
        if parts and EVERYTHING in parts[0]:
            parts = []
        wanted = re.compile(_as_regex(parts[0]), re.DOTALL) if parts else None
        for name in os.listdir(folder):
            if self._is_ignored(folder, name) or (wanted and not wanted.fullmatch(name)):
                continue
            path = os.path.join(folder, name)
            try:
                status = os.stat(path)
            except FileNotFoundError:  # a link that leads nowhere
                continue
            if is_named_only and _is_no_material(path, status):
                continue
            if len(parts) <= 1:
                yield path, status
            if stat.S_ISDIR(status.st_mode):
                yield from self._walk(path, parts[1:], above | {real}, is_named_only)

    def _is_ignored(self, folder: str, name: str) -> bool:
        if name in _IGNORED_FOLDERS or os.path.join(folder, name) in self._store_paths:
            return True
        is_of_attempt = os.path.dirname(os.path.dirname(folder)) == self._runs_folder
        return is_of_attempt and bool(_ENGINE_FILES.fullmatch(name))


def _is_no_material(path: str, status: os.stat_result) -> bool:
    """Workflows, their runs' progress and results, and installed environments are no part of a folder around them."""
    if stat.S_ISREG(status.st_mode) and path.endswith((".log", ".out", ".err")):
        with suppress(OSError), open(path, "rb") as file:
            return bool(_START_OF_PROGRESS.search(file.read(200)))
    if not stat.S_ISDIR(status.st_mode):
        return path.endswith(".wfsl")
    return any(os.path.exists(os.path.join(path, name)) for name in ("wfexec-run.json", "pyvenv.cfg", "conda-meta"))


def _as_regex(pattern: str) -> str:
    return re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")


def _seconds_until_settled(status: os.stat_result) -> float:
    changed = max(status.st_ctime_ns, status.st_mtime_ns if status.st_mtime_ns < time.time_ns() else 0)
    tick = _FINE_TICK if changed % 1_000_000_000 else _COARSE_TICK
    return tick - (time.time_ns() - changed) / 1e9


def _digest_before(path: str, size: int) -> str:
    with open(path, "rb") as file:
        start = file.seek(max(0, size - _END_OF_LOG))
        return digest_of(file.read(size - start))
