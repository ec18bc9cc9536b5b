"""Keeps one Python task's environment variables and working folder from affecting another task."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from typing import Optional

_Change = tuple[Optional[str], Optional[str]]  # a variable and its value, or None and a working folder
_made_on_import: dict[str, list[_Change]] = {}  # by the module's file


class _ProcessStateLock:
    """Lets tasks in threads share one process.

    A task that changes the process waits for the others, and they wait for it.
    """

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._running: set[ProcessState] = set()
        self._owner: ProcessState | None = None

    def acquire(self, state: ProcessState, is_exclusive: bool) -> None:
        with self._condition:
            self._running.discard(state)
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._owner in (None, state) and not (is_exclusive and self._running))
            self._running.add(state)
            if is_exclusive:
                self._owner = state

    def release(self, state: ProcessState) -> None:
        with self._condition:
            self._running.discard(state)
            if self._owner is state:
                self._owner = None
            self._condition.notify_all()


_lock = _ProcessStateLock()


class ProcessState:
    """Tracks the changes that one task makes to its process, and undoes them whenever the task is not running."""

    def __init__(self, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._original: dict[str | None, str | None] = {}
        self._changes: list[_Change] = []
        self._is_abandoned = False

    def begin(self, variables: dict[str, str], modules: Iterable[str]) -> None:
        """Sets the variables, and repeats the changes that these modules made on import, as a new process would."""
        self._changes = list(variables.items())
        if _made_on_import:
            self._changes += (change for module in modules for change in _made_on_import.get(module, ()))
        self.resume()

    @property
    def changed_variables(self) -> Iterable[str]:
        return filter(None, self._original)

    def resume(self) -> None:
        if self._is_shared and not self._is_abandoned:
            _lock.acquire(self, is_exclusive=bool(self._changes))
        for name, value in self._changes:
            self._original.setdefault(name, _current(name))
            _set(name, value)

    def suspend(self) -> None:
        if self._original:
            self._changes = [(name, _current(name)) for name in self._original]
            for name, value in self._original.items():
                _set(name, value)
            self._original = {}
        if self._is_shared:
            _lock.release(self)

    def abandon(self) -> None:
        """Undoes the changes from another thread, when the task's own thread may never end."""
        self._is_abandoned = True
        self.suspend()

    def note_change(self, name: str | None, value: str | None, importing: list[str]) -> None:
        """Notes that the task is about to set a variable or, if `name` is None, its working folder."""
        if self._is_shared and not self._original and not self._is_abandoned:
            _lock.acquire(self, is_exclusive=True)
        self._original.setdefault(name, _current(name))
        for module in importing:
            _made_on_import.setdefault(module, []).append((name, value if name else os.path.abspath(value or "")))


def forget_changes_made_on_import() -> None:
    _made_on_import.clear()


def _current(name: str | None) -> str | None:
    return os.getcwd() if name is None else os.environ.get(name)


def _set(name: str | None, value: str | None) -> None:
    if name is None:
        os.chdir(value or os.curdir)
    elif value is None:
        os.environ.pop(name, None)
        os.unsetenv(name)
    else:
        os.environ[name] = value
