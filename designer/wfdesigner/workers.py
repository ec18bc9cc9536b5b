"""The threads that work for the window. Qt crashes if one of them touches or destroys an object of the interface.

So a worker only fills in a plain `Job`, which the interface thread holds and looks at until that worker has ended.
Python collects garbage on whichever thread happens to allocate, so meanwhile the interface thread alone does that.
"""

import gc
from collections.abc import Callable
from functools import cache
from threading import Thread
from time import monotonic

from PySide6.QtCore import QCoreApplication, QTimer

_LONGEST_PAUSE_MS = 25


class Job:
    def __init__(self, work: Callable[[], object]) -> None:
        self.result: object = None
        self.error: Exception | None = None
        self._work = work

    def do(self) -> None:
        try:
            self.result = self._work()
        except Exception as error:
            self.error = error


def start(job: Job, when_done: Callable[[], None]) -> None:
    """Both this and `when_done` are called on the interface thread."""
    _foreman().begin(job, when_done)


class _Foreman(QTimer):
    """It outlives every window, as a worker may."""

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self._at_work: dict[Thread, tuple[Job, Callable[[], None]]] = {}
        self._latest_start = 0.0
        self.timeout.connect(self._look)

    def begin(self, job: Job, when_done: Callable[[], None]) -> None:
        gc.disable()
        worker = Thread(target=job.do, daemon=True)  # a daemon, so that quitting never waits for it
        self._at_work[worker], self._latest_start = (job, when_done), monotonic()
        self.start(1)
        worker.start()

    def _look(self) -> None:
        for worker in [one for one in self._at_work if not one.is_alive()]:
            self._at_work.pop(worker)[1]()
        if self._at_work:
            _collect_young_garbage()
            # Looking adds at most a tenth to the time that a job takes.
            self.setInterval(min(_LONGEST_PAUSE_MS, 1 + int((monotonic() - self._latest_start) * 100)))
        else:
            self.stop()
            gc.enable()


@cache
def _foreman() -> _Foreman:
    return _Foreman()


def _collect_young_garbage() -> None:
    (new, rounds, _), (most_new, most_rounds, _) = gc.get_count(), gc.get_threshold()
    if new > most_new:
        gc.collect(1 if rounds > most_rounds else 0)
