"""What every site offers, and the one place where the engine waits for all of them."""

import selectors
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Protocol

from wfexec.kernel.messages import Faulted, Finished, Launch, Measured, Reached, Started

News = Started | Reached | Finished | Faulted | Measured


class Objects(Protocol):
    """Those of stateful tasks that a site holds."""

    def has_object(self, launch: Launch) -> bool:
        """As this launch needs it. If not, the launch is given a `history`."""

    def dismiss(self, actor: int) -> None: ...


class Site(Protocol):
    def submit(self, launch: Launch) -> None:
        """Exactly one `Finished` or `Faulted` follows, after a `Started` if the launch is timed and does start.

        One that settles a pledge goes to the worker that holds it.
        """

    def proceed(self, key: int) -> None:
        """Lets an attempt go on after its `Reached`."""

    def halt(self, key: int, grace: float) -> None:
        """Ends an attempt, by force after `grace` seconds. Its report comes when nothing of it is left."""

    @property
    def objects(self) -> Objects: ...

    def close(self) -> None: ...


class Exchange:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._news: list[News] = []
        self._calls: deque[Callable[[], object]] = deque()
        self._bell, self._button = socket.socketpair()
        self._button.setblocking(False)
        self.watch(self._bell, self._answer_bell)

    def watch(self, source: socket.socket | IO[bytes], when_readable: Callable[[], object]) -> None:
        self._selector.register(source, selectors.EVENT_READ, when_readable)

    def forget(self, source: socket.socket | IO[bytes]) -> None:
        with suppress(KeyError, ValueError):
            self._selector.unregister(source)

    def post(self, news: News) -> None:
        self._news.append(news)

    def call_soon(self, call: Callable[[], object]) -> None:
        """The only method for other threads and for signal handlers."""
        self._calls.append(call)
        with suppress(OSError):  # a bell that is full rings anyway, and a closed one has nobody to wake
            self._button.send(b"!")

    def wait(self, timeout: float) -> list[News]:
        """May come back early with nothing."""
        for key, _ in self._selector.select(0 if self._news else timeout):
            key.data()
        news, self._news = self._news, []
        return news

    def is_ready(self) -> bool:
        return bool(self._news or self._selector.select(0))

    def close(self) -> None:
        self._selector.close()
        self._bell.close()
        self._button.close()

    def _answer_bell(self) -> None:
        self._bell.recv(4096)
        while self._calls:
            self._calls.popleft()()
