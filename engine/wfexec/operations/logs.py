"""Keeps what an attempt prints, within bounds."""

import os
import re
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wfexec.operations.secrets import Veil

LOG_NAME = "attempt.log"
HEAD_BYTES, TAIL_BYTES = 20_000_000, 1_000_000
_EXCERPT_BYTES = 4_000
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Tail:
    """The last bytes of a stream."""

    def __init__(self, size: int = _EXCERPT_BYTES) -> None:
        self._size, self._held = size, 0
        self._chunks: deque[bytes] = deque()
        self.seen = 0

    def write(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._held += len(chunk)
        self.seen += len(chunk)
        while self._held - len(self._chunks[0]) >= self._size:
            self._held -= len(self._chunks.popleft())

    def content(self) -> bytes:
        return b"".join(self._chunks.copy())[-self._size :]


class Log:
    """An attempt's log file, made when the first byte comes. Of a flood it keeps the beginning and the end."""

    def __init__(self, folder: str, secrets: Sequence[str] = ()) -> None:
        self.folder = folder
        self._sieves = (Veil(secrets).sieve(), Veil(secrets).sieve()) if secrets else None
        self.errors = Tail()
        self._file: BinaryIO | None = None
        self._overflow = Tail(TAIL_BYTES)
        self._room = HEAD_BYTES
        self._lock = threading.Lock()

    @property
    def path(self) -> str | None:
        return self._file.name if self._file else None

    def write(self, chunk: bytes) -> None:
        self._keep(self._sieves[0](chunk) if self._sieves else chunk)

    def write_error(self, chunk: bytes) -> None:
        chunk = self._sieves[1](chunk) if self._sieves else chunk
        self.errors.write(chunk)
        self._keep(chunk)

    def _keep(self, chunk: bytes) -> None:
        # A full disk or a late writer costs the log, and never the attempt.
        with self._lock, suppress(OSError, ValueError):
            head, rest = chunk[: self._room], chunk[self._room :]
            self._room -= len(head)
            if rest:
                self._overflow.write(rest)
            if self._file is None:
                Path(self.folder).mkdir(exist_ok=True)
                self._file = Path(self.folder, LOG_NAME).open("ab", buffering=0)  # noqa: SIM115
            self._file.write(head)

    def close(self) -> None:
        if self._file is None:
            return
        if self._sieves:
            self.write(b"")
            self.write_error(b"")
        with self._lock, suppress(OSError, ValueError), self._file as file:
            end = self._overflow.content()
            if left_out := self._overflow.seen - len(end):
                file.write(f"\n[{left_out:,} bytes of output are left out here]\n".encode())
            file.write(end)


def excerpt(content: bytes, lines: int = 20) -> str:
    """The last lines, without the codes that would act on a terminal."""
    text = content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    return "\n".join(printable(text).rstrip().split("\n")[-lines:])


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def end_of_log(path: str | Path, lines: int) -> str:
    """Empty if there is no such log."""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 200 * lines))
            return excerpt(file.read(200 * lines), lines)
    except OSError:
        return ""
