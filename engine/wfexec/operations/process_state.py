"""Keeps one Python step's environment and working folder from reaching another."""

import os
import threading
from collections.abc import Iterable

_Change = tuple[str | None, str | None]  # a variable and its value, or nothing and a working folder
_made_on_import: dict[str, list[_Change]] = {}  # by the module's file


class _Turns:
    """Steps in threads share one process. One that changes it waits for the others, and they wait for it."""

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._running: set[ProcessState] = set()
        self._owner: ProcessState | None = None

    def take(self, state: "ProcessState", is_exclusive: bool) -> None:
        with self._condition:
            self._running.discard(state)
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._owner in (None, state) and not (is_exclusive and self._running))
            self._running.add(state)
            if is_exclusive:
                self._owner = state

    def give_up(self, state: "ProcessState") -> None:
        with self._condition:
            self._running.discard(state)
            if self._owner is state:
                self._owner = None
            self._condition.notify_all()


_turns = _Turns()


class ProcessState:
    """What one step has changed of its process. It is undone whenever the step is not running."""

    def __init__(self, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._before: dict[str | None, str | None] = {}
        self._own: list[_Change] = []
        self._is_abandoned = False

    def begin(self, variables: dict[str, str], modules: Iterable[str]) -> None:
        """What these modules set when they were imported holds again, as it would in a new process."""
        self._own = list(variables.items())
        if _made_on_import:
            self._own += (change for module in modules for change in _made_on_import.get(module, ()))
        self.resume()

    @property
    def changed_variables(self) -> Iterable[str]:
        return filter(None, self._before)

    def resume(self) -> None:
        if self._is_shared and not self._is_abandoned:
            _turns.take(self, is_exclusive=bool(self._own))
        for name, value in self._own:
            self._before.setdefault(name, _current(name))
            _set(name, value)

    def suspend(self) -> None:
        if self._before:
            self._own = [(name, _current(name)) for name in self._before]
            for name, value in self._before.items():
                _set(name, value)
            self._before = {}
        if self._is_shared:
            _turns.give_up(self)

    def abandon(self) -> None:
        """For another thread, when this step's own may never end."""
        self._is_abandoned = True
        self.suspend()

    def note_change(self, name: str | None, value: str | None, importing: list[str]) -> None:
        """The step is about to make this change."""
        if self._is_shared and not self._before and not self._is_abandoned:
            _turns.take(self, is_exclusive=True)
        self._before.setdefault(name, _current(name))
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
