"""The one place where the engine waits for all its sites."""

import selectors
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import IO

from wfexec.kernel.messages import Faulted, Finished, Health, Lost, MetricRead, PlanFound, Reached, Started

News = Started | Reached | Finished | Faulted | Lost | MetricRead | PlanFound | Health
Call = Callable[[], object]


class Exchange:
    """Every call that it is given is made by the thread that waits."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._news: list[News] = []
        self._calls: deque[Call] = deque()
        self._timers: list[tuple[float, int, Call]] = []
        self._serials = count()
        self._bell, self._button = socket.socketpair()
        self._button.setblocking(False)
        self.watch(self._bell, self._answer_bell)

    def watch(self, source: socket.socket | IO[bytes], when_readable: Call) -> None:
        self._selector.register(source, selectors.EVENT_READ, when_readable)

    def forget(self, source: socket.socket | IO[bytes]) -> None:
        with suppress(KeyError, ValueError):
            self._selector.unregister(source)

    def post(self, news: News) -> None:
        self._news.append(news)

    def call_later(self, seconds: float, call: Call) -> None:
        heappush(self._timers, (time.monotonic() + seconds, next(self._serials), call))

    def call_soon(self, call: Call) -> None:
        """The only method for other threads and for signal handlers."""
        self._calls.append(call)
        with suppress(OSError):  # a bell that is full rings anyway, and a closed one has nobody to wake
            self._button.send(b"!")

    def wait(self, timeout: float) -> list[News]:
        """May come back early with nothing."""
        if timers := self._timers:
            timeout = min(timeout, timers[0][0] - time.monotonic())
        for key, _ in self._selector.select(0 if self._news else timeout):
            key.data()
        now = time.monotonic()
        while timers and timers[0][0] <= now:
            heappop(timers)[2]()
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
