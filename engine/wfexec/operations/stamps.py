"""Digests of the code and the files that a result rests on, by which a later run knows whether it may take it over."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path

from wfexec.kernel.messages import Launch
from wfexec.operations.code_digests import CodeReader
from wfsl.values import Values, paths_in

CODE, UNKNOWN = "code", "unknown"
_LARGEST, _MOST_FILES = 2 * 10**9, 20_000  # past these, sizes and times stand for content, and then nothing does
_WORD = re.compile(r"[\w.+/-]{1,250}")
_UNDER_HERE = re.compile(r"""\$\{?here\}?"?/([\w.+/*?"-]{1,250})""")
_CHANGE_OF_FOLDER = re.compile(rf"""\b(?:cd|pushd)\s+"?{_UNDER_HERE.pattern}""")
_WILDCARD = re.compile("[*?]")
_UNREADABLE = OSError, ValueError, RecursionError  # generated code may be nested deeper than can be walked

_Look = tuple[int, int, int]


class Stamper:
    """It reads each module once, as the worker that it serves imports each once."""

    def __init__(self) -> None:
        self._code = CodeReader()
        self._digests: dict[tuple[str, _Look], str] = {}

    def before(self, launch: Launch) -> dict[str, str]:
        """Of its code and its input files, and of the files beside the workflow that a program names."""
        stamps = {CODE: self.of_code(launch)} if launch.kind == "python" else {}
        for path in (*declared_files(launch), *likely_files(launch), *_patterns(launch)):
            stamps[path] = self.of(path)
        return stamps

    def after(self, launch: Launch, before: dict[str, str], outputs: Values) -> dict[str, str]:
        """A file that is only likely to be read, and that the attempt has changed, is its log or its product."""
        if len(before) <= (CODE in before) and not launch.paths and not outputs:
            return before
        declared = set(declared_files(launch))
        now = {path: stamp if path == CODE else self.of(path) for path, stamp in before.items()}
        kept = {path: stamp for path, stamp in now.items() if path in declared or stamp == before[path]}
        return kept | {path: self.of(path) for path in made_files(launch, outputs)}

    def of_code(self, launch: Launch) -> str:
        try:
            return self._code.of_function(launch.text, launch.here)
        except _UNREADABLE:
            return UNKNOWN

    def of(self, path: str) -> str:
        try:
            if _WILDCARD.search(path) and not os.path.lexists(path):
                return self._of_pattern(path)
            status = os.stat(path)  # noqa: PTH116
            return self._of_folder(path) if stat.S_ISDIR(status.st_mode) else self._of_file(path, status)
        except _UNREADABLE:
            return UNKNOWN

    def _of_file(self, path: str, status: os.stat_result, by_content: bool = True) -> str:
        if not stat.S_ISREG(status.st_mode):
            return UNKNOWN
        if status.st_size > _LARGEST or not by_content or not status.st_size:
            return f"{status.st_size}@{status.st_mtime_ns}" if status.st_size else "empty"
        if path.endswith(".py"):
            return CodeReader().of_script(Path(path))
        key = path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if key not in self._digests:
            if len(self._digests) > _MOST_FILES:
                self._digests.clear()
            with open(path, "rb") as file:  # noqa: PTH123
                self._digests[key] = file_digest(file, "sha256").hexdigest()[:32]
        return self._digests[key]

    def _of_pattern(self, pattern: str) -> str:
        paths = sorted(islice(glob.iglob(pattern.replace("[", "[[]")), _MOST_FILES + 1))  # noqa: PTH207
        if len(paths) > _MOST_FILES:
            return UNKNOWN
        files = [(path, os.stat(path)) for path in paths if os.path.isfile(path)]  # noqa: PTH113, PTH116
        return self._of_files(os.path.dirname(_WILDCARD.split(pattern)[0]), files)  # noqa: PTH120

    def _of_folder(self, top: str) -> str:
        files: list[tuple[str, os.stat_result]] = []
        for visited, (folder, inner, names) in enumerate(os.walk(top)):
            inner[:] = sorted(name for name in inner if name not in (".wfexec", ".git", "__pycache__"))
            if len(files) + len(names) + visited > _MOST_FILES:
                return UNKNOWN
            files += ((path := os.path.join(folder, name), os.stat(path)) for name in sorted(names))  # noqa: PTH116, PTH118
        return self._of_files(top, files)

    def _of_files(self, top: str, files: list[tuple[str, os.stat_result]]) -> str:
        by_content = sum(status.st_size for _, status in files) <= _LARGEST
        parts = [(path.removeprefix(top), self._of_file(path, status, by_content)) for path, status in files]
        return sha256(repr(parts).encode()).hexdigest()[:32]


def declared_files(launch: Launch) -> Iterator[str]:
    for name in launch.file_inputs:
        yield from paths_in(launch.inputs[name])


def likely_files(launch: Launch) -> Iterator[str]:
    """What untyped inputs and a program's words name, if that is a file, or a folder that some task has made."""
    if launch.kind == "python" and not launch.untyped_inputs:
        return
    store = store_of(launch)
    for path in (path for name in launch.untyped_inputs for path in paths_in(launch.inputs.get(name))):
        if os.path.isfile(path) or (path.startswith(store) and os.path.isdir(path)):  # noqa: PTH112, PTH113
            yield path
    words = _words_in(launch.text) if launch.kind == "shell" else launch.arguments if launch.kind == "command" else ()
    for path in (os.path.normpath(os.path.join(launch.here, word)) for word in words):  # noqa: PTH118
        if path.startswith(launch.here) and not path.startswith(store) and os.path.isfile(path):  # noqa: PTH113
            yield path


def _patterns(launch: Launch) -> list[str]:
    found = _under_here(launch.text) if launch.kind == "shell" else ()
    return [os.path.join(launch.here, path) for path in found if _WILDCARD.search(path)]  # noqa: PTH118


def store_of(launch: Launch) -> str:
    return os.path.dirname(os.path.dirname(launch.folder))  # noqa: PTH120


def made_files(launch: Launch, outputs: Values) -> Iterator[str]:
    for name, held in launch.outputs.items():
        yield from paths_in(outputs.get(name)) if held.holds_paths else ()


@lru_cache(maxsize=256)
def _words_in(script: str) -> list[str]:
    """As paths from the workflow's folder, and from each folder in there that it changes to."""
    words = dict.fromkeys(word.removeprefix("here/").lstrip("/") for word in _WORD.findall(script))
    folders = ["", *(found.replace('"', "") + "/" for found in _CHANGE_OF_FOLDER.findall(script))]
    return [folder + word for folder in folders for word in words]


@lru_cache(maxsize=256)
def _under_here(script: str) -> list[str]:
    return [path.replace('"', "") for path in _UNDER_HERE.findall(script)]
