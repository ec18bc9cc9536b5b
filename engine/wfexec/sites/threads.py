"""Runs attempts in threads of the engine. A function that is halted can only be abandoned."""

import json
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TextIO

from wfexec import wire
from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Launch, Started
from wfexec.operations.attempt import Report, with_log
from wfexec.operations.bench import Bench
from wfexec.operations.logs import Log
from wfexec.sites.site import Exchange, presumed_pledge

_current = threading.local()


class Threads:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._environment = dict(os.environ)
        self._idle: list[_Thread] = []
        self._busy: dict[int, tuple[_Thread, Launch, Log]] = {}
        self._holding: dict[int, _Thread] = {}  # hooks and connections are used by the thread that made them
        self._has_abandoned = False
        self._streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = _Diverted(sys.stdout), _Diverted(sys.stderr)

    def submit(self, launch: Launch) -> None:
        # A copy, so that a function which changes its inputs changes nobody else's.
        launch, log = wire.from_json(json.loads(json.dumps(wire.to_json(launch)))), Log(launch.folder, launch.secrets)
        thread = self._holding.pop(launch.settles, None) or (self._idle.pop() if self._idle else self._new_thread())
        self._busy[launch.key] = thread, launch, log
        thread.errands.put((log, thread.bench.lay_out(launch, _write_error)))
        if launch.is_timed:
            self._exchange.post(Started(launch.key))

    def proceed(self, key: int) -> None:
        if key in self._busy:
            self._busy[key][0].bench.proceed()

    def halt(self, key: int, grace: float) -> None:
        if key in self._busy and not self._busy[key][0].bench.halt(grace):
            thread, launch, log = self._busy.pop(key)
            thread.errands.put(None)
            self._has_abandoned = True
            report = Faulted(key, Fault("lost", "its thread was abandoned"), presumed_pledge(launch))
            self._exchange.post(with_log(report, log))

    def close(self) -> None:
        for thread in (*self._idle, *self._holding.values(), *(busy[0] for busy in self._busy.values())):
            thread.errands.put(None)
        # An abandoned thread may still print, and must not be heard.
        if not self._busy and not self._has_abandoned:
            sys.stdout, sys.stderr = self._streams

    def _new_thread(self) -> "_Thread":
        soon = self._exchange.call_soon
        bench = Bench(self._environment, lambda reached: soon(partial(self._exchange.post, reached)))
        return _Thread(bench, lambda report: soon(partial(self._returned, report)))

    def _returned(self, report: Report) -> None:
        if report.key in self._busy:
            thread, launch, log = self._busy.pop(report.key)
            if report.pledge == IN_WORKER:
                self._holding[launch.settles or launch.key] = thread
            else:
                self._idle.append(thread)
            self._exchange.post(with_log(report, log))


class _Thread:
    def __init__(self, bench: Bench, deliver: Callable[[Report], None]) -> None:
        self.bench, self._deliver = bench, deliver
        self.errands: SimpleQueue[tuple[Log, Callable[[], Report]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while errand := self.errands.get():
            _current.log, carry_out = errand
            self._deliver(carry_out())
        self.bench.clear()


def _write_error(chunk: bytes) -> None:
    _current.log.write_error(chunk)


class _Diverted:
    """Sends what an attempt's thread prints to that attempt's log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not hasattr(_current, "log"):
            return self._stream.write(text)
        if text:
            _write_error(text.encode(errors="backslashreplace"))
        return len(text)

    def close(self) -> None:
        """The stream is the engine's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
