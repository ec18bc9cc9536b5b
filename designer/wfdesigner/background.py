"""Does slow work off the interface thread, or later and less often on it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot

_Result = TypeVar("_Result")


class Throttle(QTimer):
    """Does a deed a while after it is first asked for, and once, however often it is asked meanwhile."""

    def __init__(self, parent: QObject, milliseconds: int, deed: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(deed)

    def ask(self, *_: object) -> None:
        if not self.isActive():
            self.start()


class Background(QObject):
    """One job at a time. A newer request replaces one that waits, and silences the one under way."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_busy = self._is_wanted = False
        self._waiting: Callable[[], None] | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def ask(
        self, work: Callable[[], _Result], then: Callable[[_Result], None], otherwise: Callable[[Exception], None]
    ) -> None:
        """`then` or `otherwise` is called on the interface thread."""

        def job() -> None:
            try:
                answer = partial(then, work())
            except Exception as error:
                answer = partial(otherwise, error)
            with suppress(RuntimeError):  # the window has gone meanwhile
                self._finished.emit(answer)

        self._waiting = job
        if not self.is_busy:
            self._begin()

    def drop(self) -> None:
        """Nothing that has been asked so far is answered."""
        self._waiting, self._is_wanted = None, False

    def _begin(self) -> None:
        self.is_busy = self._is_wanted = True
        Thread(target=self._waiting, daemon=True).start()  # a daemon, so that quitting never waits for it
        self._waiting = None

    @Slot(object)
    def _deliver(self, answer: Callable[[], None]) -> None:
        self.is_busy = False
        if self._waiting:
            self._begin()
        elif self._is_wanted:
            answer()
