"""Whoever holds a run's lock is its engine. The lock goes when that process does, so none is ever cleared by hand."""

import time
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


class LockOnFile:
    def __init__(self, path: Path) -> None:
        self._lock = FileLock(path, thread_local=False)

    def acquire(self, patience: float) -> bool:
        try:
            self._lock.acquire(timeout=patience, poll_interval=_POLL)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release()


class LockOnServer:
    """PostgreSQL's advisory lock, which belongs to a connection and so holds between machines."""

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine, self._number = engine, int.from_bytes(sha256(name.encode()).digest()[:8], signed=True)
        self._connection: Connection | None = None

    def acquire(self, patience: float) -> bool:
        deadline = time.monotonic() + patience
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        while not connection.scalar(select(func.pg_try_advisory_lock(cast(self._number, BigInteger)))):
            if time.monotonic() >= deadline:
                connection.close()
                return False
            time.sleep(_POLL)
        self._connection = connection
        return True

    def release(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(SQLAlchemyError), connection:  # a connection that is broken has let go already
                connection.execute(select(func.pg_advisory_unlock_all()))
