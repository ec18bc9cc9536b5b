"""Does slow work off the interface thread, or later and less often on it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot
from shiboken6 import isValid

from wfdesigner import workers

_Result = TypeVar("_Result")


class Throttle(QTimer):
    """Does a deed a while after it is first asked for, and once, however often it is asked meanwhile."""

    def __init__(self, parent: QObject, milliseconds: int, deed: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(deed)

    def ask(self, *_: object) -> None:
        if not self.isActive():
            self.start()


class _Request(NamedTuple):
    job: workers.Job
    then: Callable[[Any], None]
    otherwise: Callable[[Exception], None]


class Background(QObject):
    """One job at a time. A newer request replaces one that waits, and silences the one under way."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_busy = self._is_wanted = False
        self._waiting: _Request | None = None
        # Queued, so that an answer which opens a dialog holds up no other.
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def ask(
        self, work: Callable[[], _Result], then: Callable[[_Result], None], otherwise: Callable[[Exception], None]
    ) -> None:
        """`work` must use nothing of Qt's. `then` or `otherwise` is called on the interface thread."""
        self._waiting = _Request(workers.Job(work), then, otherwise)
        if not self.is_busy:
            self._begin(self._waiting)

    def ask_after(
        self,
        milliseconds: int,
        work: Callable[[], _Result],
        then: Callable[[_Result], None],
        otherwise: Callable[[Exception], None],
    ) -> None:
        """As `ask`, but a job that would begin at once waits this long, and then until the interface thread is free."""
        self._waiting = _Request(workers.Job(work), then, otherwise)
        if not self.is_busy:
            self.is_busy = True
            QTimer.singleShot(milliseconds, self, lambda: self._deliver(lambda: None))

    def drop(self) -> None:
        """Nothing that has been asked so far is answered."""
        self._waiting, self._is_wanted = None, False

    def _begin(self, request: _Request) -> None:
        self._waiting, self.is_busy, self._is_wanted = None, True, True
        workers.start(request.job, partial(self._announce, request))

    def _announce(self, request: _Request) -> None:
        if isValid(self):  # its window may have gone meanwhile
            self._finished.emit(partial(_answer, request))

    @Slot(object)
    def _deliver(self, answer: Callable[[], None]) -> None:
        self.is_busy = False
        if self._waiting:
            self._begin(self._waiting)
        elif self._is_wanted:
            answer()


def _answer(request: _Request) -> None:
    job = request.job
    request.otherwise(job.error) if job.error else request.then(job.result)
