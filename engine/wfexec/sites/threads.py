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
from wfexec.kernel.messages import Fault, Faulted, Launch, Started
from wfexec.operations import functions
from wfexec.operations.attempt import Report, report_of, with_log
from wfexec.operations.logs import Log
from wfexec.operations.programs import Program
from wfexec.sites.site import Exchange
from wfsl.values import Values

_current = threading.local()


class Threads:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._errands: SimpleQueue[tuple[int, Log, Callable[[], Values]] | None] = SimpleQueue()
        self._running: dict[int, tuple[Log, Program | None]] = {}
        self._environment = dict(os.environ)
        self._threads = self._busy = 0
        self._streams = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = _Diverted(sys.stdout), _Diverted(sys.stderr)

    def submit(self, launch: Launch) -> None:
        # A copy, so that a function which changes its inputs changes nobody else's.
        launch, log = wire.from_json(json.loads(json.dumps(wire.to_json(launch)))), Log(launch.folder)
        program = None if launch.kind == "python" else Program(launch, log, self._environment)
        self._running[launch.key] = log, program
        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()
        operation = program.run if program else partial(functions.call, launch, log.write_error)
        self._errands.put((launch.key, log, operation))
        if launch.is_timed:
            self._exchange.post(Started(launch.key))

    def halt(self, key: int, grace: float) -> None:
        _, program = self._running.get(key, (None, None))
        if program:
            program.halt(grace)
        else:
            self._report(Faulted(key, Fault("lost", "its thread was abandoned")))

    def close(self) -> None:
        for _ in range(self._threads):
            self._errands.put(None)
        # An abandoned thread may still print, and must not be heard.
        if not self._busy:
            sys.stdout, sys.stderr = self._streams

    def _serve(self) -> None:
        while errand := self._errands.get():
            key, _current.log, operation = errand
            self._exchange.call_soon(partial(self._returned, report_of(key, operation)))

    def _returned(self, report: Report) -> None:
        self._busy -= 1
        self._report(report)

    def _report(self, report: Report) -> None:
        if running := self._running.pop(report.key, None):
            self._exchange.post(with_log(report, running[0]))


class _Diverted:
    """Sends what an attempt's thread prints to that attempt's log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not hasattr(_current, "log"):
            return self._stream.write(text)
        _current.log.write_error(text.encode(errors="backslashreplace"))
        return len(text)

    def close(self) -> None:
        """The stream is the engine's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
