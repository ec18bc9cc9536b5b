"""Keeps what an attempt prints, up to a limit on its size."""

from __future__ import annotations

import os
import re
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wfexec.operations.secrets import SecretRedactor

LOG_NAME = "attempt.log"
HEAD_BYTES = 20_000_000
TAIL_BYTES = 1_000_000
_EXCERPT_BYTES = 4_000
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class OutputTail:
    """Keeps the last bytes of a stream."""

    def __init__(self, size: int = _EXCERPT_BYTES) -> None:
        self._size = size
        self._buffered = 0
        self._chunks: deque[bytes] = deque()
        self.seen = 0

    def write(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._buffered += len(chunk)
        self.seen += len(chunk)
        while self._buffered - len(self._chunks[0]) >= self._size:
            self._buffered -= len(self._chunks.popleft())

    def content(self) -> bytes:
        return b"".join(self._chunks.copy())[-self._size :]


class AttemptLog:
    """Writes an attempt's log file, which is made when the first byte comes.

    If there is too much output, it keeps the beginning and the end.
    """

    def __init__(self, folder: str, secrets: Sequence[str] = ()) -> None:
        self.folder = folder
        self._filters = [SecretRedactor(secrets).stream_filter() for _ in ("stdout", "stderr")] if secrets else None
        self.errors = OutputTail()
        self._file: BinaryIO | None = None
        self._overflow = OutputTail(TAIL_BYTES)
        self._head_left = HEAD_BYTES
        self._lock = threading.Lock()

    @property
    def path(self) -> str | None:
        return self._file.name if self._file else None

    def write(self, chunk: bytes) -> None:
        self._append(self._filters[0](chunk) if self._filters else chunk)

    def write_error(self, chunk: bytes) -> None:
        chunk = self._filters[1](chunk) if self._filters else chunk
        self.errors.write(chunk)
        self._append(chunk)

    def _append(self, chunk: bytes) -> None:
        # A full disk, or a write after the log is closed, must not make the attempt fail.
        with self._lock, suppress(OSError, ValueError):
            head = chunk[: self._head_left]
            rest = chunk[self._head_left :]
            self._head_left -= len(head)
            if rest:
                self._overflow.write(rest)
            if self._file is None:
                Path(self.folder).mkdir(exist_ok=True)
                self._file = Path(self.folder, LOG_NAME).open("ab", buffering=0)  # noqa: SIM115
            self._file.write(head)

    def close(self) -> None:
        if self._file is None:
            return
        if self._filters:
            self.write(b"")
            self.write_error(b"")
        with self._lock, suppress(OSError, ValueError), self._file as file:
            end = self._overflow.content()
            if left_out := self._overflow.seen - len(end):
                file.write(f"\n[{left_out:,} bytes of output are left out here]\n".encode())
            file.write(end)


def excerpt(content: bytes, lines: int = 20) -> str:
    """Returns the last lines of some output, without the control codes that would act on a terminal."""
    text = content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    return "\n".join(printable(text).rstrip().split("\n")[-lines:])


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def end_of_log(path: str | Path, lines: int) -> str:
    """Returns the last lines of a log, or empty text if there is no such file."""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 200 * lines))
            return excerpt(file.read(200 * lines), lines)
    except OSError:
        return ""
