"""Locks between processes. A lock goes when its process does, so none is ever cleared by hand."""

import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from sqlalchemy import BigInteger, Connection, Engine, cast, func, select
from sqlalchemy.exc import SQLAlchemyError

_POLL = 0.02  # seconds


class Lock(Protocol):
    def acquire(self, patience: float) -> bool: ...

    def release(self) -> None: ...

    @property
    def is_lost(self) -> bool:
        """Whether its holder must stop, because another process may soon have it."""
        return False

    def await_reconnection(self, is_given_up: Callable[[], bool]) -> bool:
        """Waits until the store answers again and the lock is known to be held. It is false if that will not be."""
        return False


class LockOnFile(Lock):
    """`make_folder` makes the file's folder, which the library would make with all its parents, and for all to read."""

    def __init__(self, path: Path, make_folder: Callable[[Path], None]) -> None:
        self._path = path
        self._make_folder = make_folder
        self._lock = FileLock(path, thread_local=False)

    def acquire(self, patience: float) -> bool:
        self._make_folder(self._path.parent)
        try:
            self._lock.acquire(timeout=patience, poll_interval=_POLL)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release()


class LockOnServer(Lock):
    """PostgreSQL's advisory lock, which belongs to a connection and so holds between machines."""

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self._number = int.from_bytes(sha256(f"wfexec {name}".encode()).digest()[:8], signed=True)
        self._connection: Connection | None = None

    @property
    def connection(self) -> Connection:
        """The connection that holds the lock. A statement that succeeds on it proves that the lock is still held."""
        assert self._connection
        return self._connection

    def acquire(self, patience: float) -> bool:
        deadline = time.monotonic() + patience
        self._connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        is_held = False
        try:
            while not (is_held := self._try_to_lock()) and time.monotonic() < deadline:
                time.sleep(_POLL)
        finally:
            if not is_held:
                self.release()
        return is_held

    def release(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(SQLAlchemyError), connection:  # a connection that is broken has let go already
                connection.execute(select(func.pg_advisory_unlock_all()))

    def _try_to_lock(self) -> bool:
        return bool(self.connection.scalar(select(func.pg_try_advisory_lock(cast(self._number, BigInteger)))))
