"""Notes which run last wrote each file outside the store, so that two runs at once do not take each other's content."""

import json
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from wfexec.dependencies.digests import digest_of
from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.kernel.launch import Launch
from wfsl.values import json_text

_MOST_FILES = 1_000  # of one attempt


class Writer(NamedTuple):
    run: str  # the name of its folder
    request: str  # equal for attempts that are taken to write the same content
    process: int  # the id of the process that is writing, or 0 once the attempt has ended


class WriteClaims:
    """Claims the files that one attempt writes, and finds those that another run has written meanwhile."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._runs_folder = runs_folder_of(launch)
        self._rivals: dict[str, str] = {}  # by claimed file, another run that was writing it, or empty text

    def claim(self, path: str) -> None:
        """Is called before the attempt may write the file."""
        if len(self._rivals) < _MOST_FILES and path not in self._rivals:
            other = last_writer_of(path, self._runs_folder)
            self._rivals[path] = other.run if other and self._is_rival(other) and _is_writing(other) else ""
            self._record(path, self._own._replace(process=os.getpid()))

    def release(self) -> dict[str, str]:
        """Ends the claims. Returns the files that another run has been writing too, each with that run."""
        for path in self._rivals:
            if (other := last_writer_of(path, self._runs_folder)) and self._is_rival(other):
                self._rivals[path] = other.run
            self._record(path, self._own)
        return {path: run for path, run in self._rivals.items() if run}

    @cached_property
    def _own(self) -> Writer:
        launch = self._launch
        request = json_text([launch.text, launch.arguments, launch.inputs]).replace(json_text(launch.folder)[1:-1], "")
        return Writer(Path(launch.folder).parent.name, digest_of(request), 0)

    def _is_rival(self, other: Writer) -> bool:
        return other.run != self._own.run and other.request != self._own.request

    def _record(self, path: str, writer: Writer) -> None:
        with suppress(OSError):  # a site may not share the store's disk
            record = _record_of(path, self._runs_folder)
            record.parent.mkdir(exist_ok=True)
            draft = record.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_text(json.dumps(writer), "ascii")
            draft.replace(record)


def last_writer_of(path: str, runs_folder: str) -> Writer | None:
    try:
        return Writer(*json.loads(_record_of(path, runs_folder).read_bytes()))
    except (OSError, ValueError):
        return None


def _record_of(path: str, runs_folder: str) -> Path:
    return Path(runs_folder, ".writers", digest_of(path))


def _is_writing(writer: Writer) -> bool:
    import psutil  # most attempts start sooner without it

    return bool(writer.process) and psutil.pid_exists(writer.process)
