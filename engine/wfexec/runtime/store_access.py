"""How an engine reaches its store: only while the run is still its own, and patiently when the server is away."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from wfexec.refusal import Refusal
from wfexec.store import leases
from wfexec.store.database import ENGINE_LOCK, StoreTrouble
from wfexec.store.locks import Lock
from wfexec.store.record import Record

Result = TypeVar("Result")


class FolderGone(Refusal):
    """The paths that the engine and its attempts hold lead nowhere, so nothing that they report can be trusted."""


class StoreAccess:
    def __init__(self, record: Record, lock: Lock, is_interrupted: Callable[[], bool]) -> None:
        self._store_name = record.database.name
        self._lock = lock
        self._is_interrupted = is_interrupted
        # Files, where there are any, because an attempt that writes to an old path may make its folders again.
        self._folder_of = {str(record.folder / ENGINE_LOCK): record.folder}
        if record.file.parent.is_dir() and not record.folder.is_relative_to(record.file.parent):
            self._folder_of[str(record.file.parent)] = record.file.parent

    def call(self, action: Callable[[], Result]) -> Result:
        """Calls `action` again after a passing loss of the store, so it must be safe to repeat."""
        deadline = None
        while True:
            self._require_run()
            try:
                return action()
            except StoreTrouble:
                self._require_run()
                deadline = deadline or time.monotonic() + leases.PATIENCE
                if time.monotonic() > deadline or not self._lock.await_reconnection(self._is_interrupted):
                    raise

    def _require_run(self) -> None:
        for path, folder in self._folder_of.items():
            if not os.access(path, os.F_OK):
                raise FolderGone(f"the folder `{folder}` has been moved or removed")
        if self._lock.is_lost:
            raise StoreTrouble(f"the connection to the store `{self._store_name}` is lost, and the run's lock with it")
